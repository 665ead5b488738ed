"""A multicentre case–control study with a known covariate-adjusted ROC curve."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._types import Seed
from .._validation import validate_count, validate_range

_SEXES = pd.CategoricalDtype(["female", "male"])


def centres(
    n: int,
    *,
    shift: float = 1.5,
    prevalence: Sequence[float] = (0.5, 0.5, 0.5),
    separation: float = 1,
    sex_effect: float = 0,
    rng: Seed = None,
) -> pd.DataFrame:
    r"""Draw a multicentre study in which each centre's assay reads higher than the last one's.

    The marker is normal with variance 1. Centre moves cases and controls alike, so it is a
    covariate of the reference distribution. Sex moves only the cases, so it is a covariate of
    the ROC curve. Within any centre, with :math:`d` the distance from controls to cases,

    .. math:: AUC = \Phi(d/\sqrt{2}).

    Parameters
    ----------
    n : int
        Subjects in each centre.
    shift : float
        The step in the marker from one centre to the next.
    prevalence : sequence of floats
        The proportion of cases in each centre; its length is the number of centres.
    separation, sex_effect : float
        :math:`d` is `separation` for women, and ``separation + sex_effect`` for men.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    DataFrame
        Columns ``disease``, ``marker``, ``centre`` (Categorical, from 1) and ``sex``.

    Examples
    --------
    >>> import agreelib as ag
    >>> data = ag.simulate.centres(100, prevalence=(0.2, 0.5, 0.8), rng=1)
    >>> data.groupby("centre", observed=True)["disease"].sum().tolist()
    [20, 50, 80]
    """
    proportions = validate_range("prevalence", prevalence, 0, 1, "[]").ravel()
    n = validate_count("n", n)
    rng = np.random.default_rng(rng)
    centre = np.repeat(np.arange(len(proportions)), n)
    disease = (np.arange(n) < np.round(n * proportions)[:, None]).ravel().astype(int)
    male = rng.integers(2, size=len(centre))
    mean = shift * centre + disease * (separation + sex_effect * male)
    columns = {
        "disease": disease,
        "marker": rng.normal(mean),
        "centre": pd.Categorical.from_codes(centre, np.arange(len(proportions)) + 1),
        "sex": pd.Categorical.from_codes(male, dtype=_SEXES),
    }
    return pd.DataFrame(columns, copy=False)
