"""Cohen's kappa, weighted or not."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._types import Floats, VectorLike
from .coefficient import Fit, Kappa, create_kappa, linearize_kappa
from .patterns import PatternSample, create_pseudocount_table
from .ratings import read_agreement_weights, read_two_raters, resolve_categories


def compute_kappa(joint_proportions: Floats, agreement_weights: Floats) -> float:
    """Return (p_o - p_e)/(1 - p_e), where p_e is the agreement of independent raters."""
    row_margins = joint_proportions.sum(axis=1)
    column_margins = joint_proportions.sum(axis=0)
    observed_agreement = np.sum(agreement_weights * joint_proportions)
    expected_agreement = row_margins @ agreement_weights @ column_margins
    return (observed_agreement - expected_agreement) / (1 - expected_agreement)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CohenKappa(Kappa):
    """A kappa of two raters, with their contingency table."""

    _counts: Floats
    _categories: list[Any]
    _rater_names: tuple[Any, Any]

    @property
    def table(self) -> pd.DataFrame:
        """The counts, with a row for each category of the first rater."""
        rows, columns = (pd.Index(self._categories, name=name) for name in self._rater_names)
        return pd.DataFrame(self._counts.reshape(len(rows), -1).astype(int), rows, columns)


def cohen_kappa(
    a: VectorLike, b: VectorLike, *, weights: Any = None, categories: Any = None
) -> CohenKappa:
    r"""Cohen's kappa for two raters, weighted or not.

    .. math:: \hat\kappa = \frac{p_o - p_e}{1 - p_e}, \qquad p_o = \sum_{j,l} w_{jl}\,p_{jl},
        \qquad p_e = \sum_{j,l} w_{jl}\,p_{j\cdot}\,p_{\cdot l}

    Subjects that lack either rating are dropped. The standard error does not assume that the
    raters are independent, and ``confidence_interval(method="wald")`` equals R's ``vcd::Kappa``.
    The default interval is a t interval for arcsin κ, after adding pseudocounts worth up to two
    subjects, so its width is positive even at perfect agreement. The limit is 1,000 categories.

    Parameters
    ----------
    a, b : array-like
        Each rater's category for each subject. For a table of counts, see `ratings_from_table`.
    weights : {"linear", "quadratic"} or matrix, optional
        Agreement weights: one minus the distance between two categories, or its square, as a
        proportion of the largest. A matrix gives the weights w, with 1 on its diagonal; a
        DataFrame's are matched by label.
    categories : list, optional
        All the categories, in order; they are equally spaced. Without it, numbers are scored by
        their values, and text has an order only as an ordered Categorical.

    Returns
    -------
    Estimate
        With the further fields ``observed`` (p_o), ``chance`` (p_e) and ``table``.

    References
    ----------
    Cohen J (1960). A coefficient of agreement for nominal scales. Educational and Psychological
    Measurement 20:37–46.

    Examples
    --------
    >>> import agreelib as ag
    >>> vision = ag.datasets.load("vision")
    >>> ag.cohen_kappa(vision["right_eye"], vision["left_eye"], weights="quadratic")
    Cohen's kappa with quadratic weights: 4 categories
      estimate            0.702 (SE 0.008)
      95% interval        0.686 to 0.719 (arcsine t with pseudocounts)
      n                   7,477
      weighted agreement  0.938 observed, 0.790 by chance
    """
    data = read_two_raters(a, b, *resolve_categories(weights, categories))
    agreement_weights, weighting = read_agreement_weights(weights, data)
    k, is_weighted = len(agreement_weights), weights is not None
    cells = data.codes[0] * k + data.codes[1]
    counts = np.bincount(cells, minlength=k * k).astype(float)
    counts.flags.writeable = False
    used_by_a, used_by_b = (counts.reshape(k, k).any(axis=axis) for axis in (1, 0))
    pseudocounts = create_pseudocount_table(used_by_a | used_by_b, is_weighted).ravel()
    notes = []
    if min(used_by_a.sum(), used_by_b.sum()) == 1:
        notes.append("One rater used a single category, which makes kappa 0 by construction.")
    elif not (used_by_a & used_by_b).any():
        notes.append("The raters have no category in common: check that they are coded alike.")
    return create_kappa(
        "a and b",
        partial(fit_kappa, agreement_weights),
        PatternSample(partial(np.take, indices=cells), counts, pseudocounts),
        data.rows,
        is_weighted,
        result_type=CohenKappa,
        description=f"Cohen's kappa{weighting}: {k} categories",
        notes=tuple(notes),
        _counts=counts,
        _categories=data.categories,
        _rater_names=(getattr(a, "name", None), getattr(b, "name", None)),
    )


def fit_kappa(weights: Floats, counts: Floats) -> Fit:
    """Fit kappa to ``counts``, in which each rating pattern is a cell of the table."""
    p = counts.reshape(weights.shape) / counts.sum()
    chance = np.add.outer(weights @ p.sum(axis=0) / 2, p.sum(axis=1) @ weights / 2)
    return linearize_kappa(compute_kappa(p, weights), counts, weights.ravel(), chance.ravel())
