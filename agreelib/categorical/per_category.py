"""Agreement on each category: the specific agreement, and the kappa of its indicator."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _inference
from .._errors import UndefinedError
from .._types import Floats, Ints, VectorLike
from .._validation import RatingData, format_dropped_rows, format_value
from .coefficient import create_kappa
from .cohen import fit_kappa
from .patterns import PatternSample, create_pseudocount_table
from .ratings import read_two_raters


def compute_specific_agreement(both_count: float, one_count: float) -> float:
    """Return 2A/(2A + B): both raters assign the category to A subjects, and only one to B."""
    return 2 * both_count / (2 * both_count + one_count)


def specific_agreement(
    a: VectorLike, b: VectorLike, *, categories: Any = None
) -> _inference.EstimateTable:
    r"""For each category, the probability that a rating of it is matched by the other rater.

    .. math:: \hat p = \frac{2A}{2A + B}

    Both raters assign the category to A subjects, and only one of them to B. For yes/no ratings
    these are the positive and the negative agreement; the first is also Dice's coefficient. The
    default interval transforms the Agresti–Coull interval for A successes in A + B trials.

    Parameters
    ----------
    a, b : array-like
        Each rater's category for each subject. Subjects that lack either rating are dropped.
    categories : list, optional
        All the categories, in the order for the result.

    Returns
    -------
    EstimateTable
        Keyed by category. One that neither rater used has no entry.

    References
    ----------
    Cicchetti DV, Feinstein AR (1990). High agreement but low kappa: II. Resolving the paradoxes.
    Journal of Clinical Epidemiology 43:551–558.

    Examples
    --------
    >>> import agreelib as ag
    >>> ms = ag.datasets.load("ms_patients")
    >>> result = ag.specific_agreement(ms["new_orleans_neurologist"], ms["winnipeg_neurologist"])
    >>> {category: round(estimate, 2) for category, estimate in result.items()}
    {1: 0.59, 2: 0.34, 3: 0.2, 4: 0.61}
    """
    data = read_two_raters(a, b, categories)
    both_counts, first_counts, second_counts = _count_uses(data)
    one_counts = first_counts + second_counts
    estimates: dict[Any, _inference.Estimate] = {}
    for code, label in _find_used_categories(data, both_counts + one_counts).items():
        both, one = int(both_counts[code]), int(one_counts[code])
        p, rating_count = compute_specific_agreement(both, one), 2 * both + one
        influence = np.array([0, -p, -p, 2 - 2 * p]) / rating_count
        uncertainty = _inference.Uncertainty(
            partial(_expand_cells, data.codes, code, influence),
            math.sqrt(one * influence[1] ** 2 + both * influence[3] ** 2),
        )
        options = _inference.InferenceOptions(
            scale=_inference.Scale(0, 1),
            interval=partial(_create_dice_interval, both + one),
            prefers_mover=True,
        )
        name = f"Specific agreement on {format_value(label)}"
        estimates[label] = _inference.create_estimate(
            p, uncertainty, data.rows, options, description=name
        )
    return _inference.EstimateTable(description="Specific agreement", estimates=estimates)


def category_kappa(
    a: VectorLike, b: VectorLike, *, categories: Any = None
) -> _inference.EstimateTable:
    """For each category, Cohen's kappa for that category against all the others.

    Cohen's kappa of the whole table is the mean of these, weighted by their chance disagreements,
    so they show which categories lower it. The parameters are those of `specific_agreement`, and
    the intervals those of `cohen_kappa`.

    Returns
    -------
    EstimateTable
        Keyed by category. One that neither rater used has no entry.

    Examples
    --------
    >>> import agreelib as ag
    >>> ms = ag.datasets.load("ms_patients")
    >>> result = ag.category_kappa(ms["new_orleans_neurologist"], ms["winnipeg_neurologist"])
    >>> {category: round(estimate, 2) for category, estimate in result.items()}
    {1: 0.4, 2: 0.05, 3: 0.07, 4: 0.52}
    """
    data = read_two_raters(a, b, categories)
    both, first_only, second_only = _count_uses(data)
    if len(used := _find_used_categories(data, both + first_only + second_only)) < 2:
        raise UndefinedError(
            f"a and b are all {format_value(*used.values())}, so kappa is 0/0. Report the counts"
            + format_dropped_rows(data.rows.n, data.rows.total)
        )
    neither = data.rows.n - both - first_only - second_only
    tables = np.column_stack([neither, second_only, first_only, both]).astype(float)
    pseudocounts = create_pseudocount_table(np.ones(2), False).ravel()
    model, estimates = partial(fit_kappa, np.eye(2)), {}
    for code, label in used.items():
        sample = PatternSample(partial(_expand_cells, data.codes, code), tables[code], pseudocounts)
        name = f"Kappa for {format_value(label)}"
        estimates[label] = create_kappa("a and b", model, sample, data.rows, description=name)
    return _inference.EstimateTable(description="Kappa for each category", estimates=estimates)


def _find_used_categories(data: RatingData, uses: Ints) -> dict[int, Any]:
    codes = np.flatnonzero(uses)
    return {code: data.categories[code] for code in codes.tolist()}


def _count_uses(data: RatingData) -> tuple[Ints, Ints, Ints]:
    """Count the subjects that both raters put in each category, only the first, only the second."""
    k = len(data.categories)
    table = np.bincount(data.codes[0] * k + data.codes[1], minlength=k * k).reshape(k, k)
    both = table.diagonal()
    return both, table.sum(axis=1) - both, table.sum(axis=0) - both


def _expand_cells(codes: list[Ints], code: int, values: Floats) -> Floats:
    """Return each row's value, from those of the cells of the category's flattened 2 × 2 table."""
    return values[np.int8(2) * (codes[0] == code) + (codes[1] == code)]


@dataclass
class DiceInterval(_inference.IntervalMethod):
    """2J/(1 + J), from an interval for the proportion J = A/(A + B)."""

    name = "transformed Agresti–Coull"
    proportion_interval: _inference.IntervalMethod

    def compute_limit(self, z: float) -> float:
        limit = self.proportion_interval.compute_limit(z)
        return compute_specific_agreement(limit, 1 - limit)


def _create_dice_interval(trial_count: int, result: _inference.Estimate) -> DiceInterval:
    p, clusters = result.estimate, result.uncertainty.clusters
    if clusters is None:
        return DiceInterval(_inference.ProportionInterval(p / (2 - p), trial_count))
    influence = result.uncertainty.require_influence("an interval") * 2 / (2 - p) ** 2
    uncertainty = _inference.Uncertainty(influence, clusters=clusters)
    proportion = replace(result, estimate=p / (2 - p), uncertainty=uncertainty)
    return DiceInterval(_inference.ProportionRule(trial_count)(proportion))
