"""Pepe and Cai's simulation design for ROC regression."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._types import Seed
from .._validation import validate_count


def pepe_cai_design(
    n_cases: int,
    n_controls: int,
    *,
    coefficients: Sequence[float] = (1, 1, 0.5, 0.7),
    curvature: float = 0,
    spread: float = 0,
    rng: Seed = None,
) -> pd.DataFrame:
    r"""Draw a sample from Pepe and Cai's simulation design, or from a misspecified variant of it.

    :math:`Z_1` is Bernoulli(½) and :math:`Z_2` is uniform on (0, 1). The marker is
    :math:`X = \mu(Z_2) + \sigma(Z_2)\,e`, with :math:`e = \varepsilon` for a control,
    :math:`e = (\alpha_0 + \beta_1 Z_1 + \beta_2 Z_2 + \varepsilon)/\alpha_1` for a case, and
    :math:`\varepsilon` standard normal. Whatever :math:`\mu` and :math:`\sigma` are,

    .. math:: ROC(u \mid z) = \Phi(\alpha_0 + \alpha_1\Phi^{-1}(u) + \beta_1 z_1 + \beta_2 z_2).

    Parameters
    ----------
    n_cases, n_controls : int
        The size of each group.
    coefficients : sequence of four floats
        :math:`\alpha_0, \alpha_1, \beta_1, \beta_2`, in the order of `roc_regression`.
    curvature : float
        :math:`c` in :math:`\mu(z) = z/2 + c\,(z - 1/2)^2`. The course's curved scenario has 8.
    spread : float
        :math:`s` in :math:`\log\sigma(z) = s\,(z - 1/2)`. Its heteroscedastic scenario has 1.5.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    DataFrame
        Columns ``disease``, ``marker``, ``z1`` and ``z2``.

    Examples
    --------
    >>> import agreelib as ag
    >>> data = ag.simulate.pepe_cai_design(20_000, 20_000, rng=1)
    >>> fit = ag.roc_regression(data, status="disease", marker="marker", adjust=["z2"],
    ...                         covariates=["z1", "z2"], n_resamples=0)
    >>> fit.coefficients.round(1).tolist()
    [1.0, 1.0, 0.5, 0.7]
    """
    if len(values := list(coefficients)) != 4 or not values[1] > 0:
        raise ValueError(
            "coefficients must be an intercept, a positive slope and the effects of z1 and z2; "
            f"received {coefficients!r}."
        )
    intercept, slope, beta_1, beta_2 = values
    rng = np.random.default_rng(rng)
    sizes = validate_count("n_cases", n_cases), validate_count("n_controls", n_controls)
    disease = np.repeat([1, 0], sizes)
    n = len(disease)
    z1, z2, error = rng.integers(2, size=n), rng.random(n), rng.normal(size=n)
    e = np.where(disease, (intercept + beta_1 * z1 + beta_2 * z2 + error) / slope, error)
    marker = z2 / 2 + curvature * (z2 - 0.5) ** 2 + np.exp(spread * (z2 - 0.5)) * e
    return pd.DataFrame({"disease": disease, "marker": marker, "z1": z1, "z2": z2}, copy=False)
