"""Fleiss' kappa and Gwet's AC1 and AC2, which differ only in their chance agreement."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._types import Floats, TableLike
from .coefficient import Fit, Kappa, create_kappa, linearize_kappa
from .patterns import RatingPatternCounts, count_patterns
from .ratings import read_agreement_weights, resolve_categories, select_rated_rows

type Formula = Callable[[float, Floats, Floats], float]


def compute_fleiss_kappa(observed_agreement: float, pi: Floats, agreement_weights: Floats) -> float:
    """Return (p_o - p_e)/(1 - p_e), where p_e draws both ratings from the pooled margin π."""
    expected_agreement = pi @ agreement_weights @ pi
    return (observed_agreement - expected_agreement) / (1 - expected_agreement)


def compute_gwet_ac(observed_agreement: float, pi: Floats, agreement_weights: Floats) -> float:
    """Return (p_o - p_e)/(1 - p_e), where p_e falls as the pooled margin π concentrates."""
    k = len(pi)
    expected_agreement = agreement_weights.sum() / (k * (k - 1)) * np.sum(pi * (1 - pi))
    return (observed_agreement - expected_agreement) / (1 - expected_agreement)


def fleiss_kappa(
    ratings: TableLike,
    *,
    weights: Any = None,
    categories: Any = None,
    value: Hashable = None,
    subject: Hashable = None,
    rater: Hashable = None,
) -> Kappa:
    r"""Fleiss' kappa, for any number of raters who are treated as interchangeable.

    .. math:: \hat\kappa = \frac{p_o - p_e}{1 - p_e}, \qquad p_e = \sum_{j,l} w_{jl}\,\pi_j \pi_l

    Here :math:`p_o` is the mean, over subjects, of the agreement between two of a subject's
    ratings, and :math:`\pi_j` is the mean proportion of a subject's ratings in category j. Every
    rating is used (Gwet's generalisation): a subject rated once contributes only to π. The standard
    error holds at any κ, unlike the one under no agreement that R's ``irr::kappam.fleiss`` uses.
    The default interval is that of `cohen_kappa`, and is conservative with 35 subjects or fewer.
    The named method is ``"wald"``.

    Parameters
    ----------
    ratings : table
        A row for each subject and a column for each rater, in which ratings may be missing.
        It is never read as a table of counts.
    weights, categories
        As for `cohen_kappa`.
    value, subject, rater : optional
        For long data, with a row for each rating: the names of the columns that hold the rating,
        the subject's id and the rater. ``rater`` may be omitted; it only detects a repeated row.

    Returns
    -------
    Estimate
        With the further fields ``observed`` and ``chance``.

    References
    ----------
    Fleiss JL (1971). Measuring nominal scale agreement among many raters. Psychological Bulletin
    76:378–382.

    Examples
    --------
    >>> import agreelib as ag
    >>> f"{ag.fleiss_kappa(ag.datasets.load('diagnoses')):.3f}"
    '0.430'
    """
    ratings = _validation.pivot_long_table(
        "ratings", ratings, value=value, subject=subject, rater=rater, exchangeable=True
    )
    return _estimate_coefficient(
        "Fleiss' kappa", compute_fleiss_kappa, ratings, weights, categories
    )


def gwet_ac(
    ratings: TableLike,
    *,
    weights: Any = None,
    categories: Any = None,
    value: Hashable = None,
    subject: Hashable = None,
    rater: Hashable = None,
) -> Kappa:
    r"""Gwet's AC1, or with weights his AC2: `fleiss_kappa` with another model of chance.

    .. math:: p_e = \frac{\sum_{j,l} w_{jl}}{K(K-1)} \sum_j \pi_j (1 - \pi_j)

    Chance agreement falls as one category comes to dominate, so the coefficient stays near the
    observed agreement where kappa drops. It is not 0 for independent raters, so ``test()`` is no
    test of independence. It depends on the number of categories K: list unused ones in
    ``categories``. The parameters and the interval methods are those of `fleiss_kappa`.

    Returns
    -------
    Estimate
        With the further fields ``observed`` and ``chance``.

    References
    ----------
    The definitions are those of Gwet's package irrCAC, for R and Python.

    Examples
    --------
    >>> import agreelib as ag
    >>> f"{ag.gwet_ac(ag.datasets.load('diagnoses')):.3f}"
    '0.448'
    """
    ratings = _validation.pivot_long_table(
        "ratings", ratings, value=value, subject=subject, rater=rater, exchangeable=True
    )
    name = "Gwet's AC1" if weights is None else "Gwet's AC2"
    return _estimate_coefficient(name, compute_gwet_ac, ratings, weights, categories)


def _estimate_coefficient(
    name: str, formula: Formula, ratings: TableLike, weights: Any, categories: Any
) -> Kappa:
    categories, order_for = resolve_categories(weights, categories)
    data = _validation.read_rating_table("ratings", ratings, categories, order_for)
    data, is_weighted = select_rated_rows("ratings", data, 1), weights is not None
    if (k := len(data.categories)) < 2:
        raise UndefinedError(
            f"ratings are all {_validation.format_value(data.categories[0])}, so chance agreement "
            "is 1. Report the counts; gwet_ac is defined if categories=[…] lists the others"
            + _validation.format_dropped_rows(data.rows.n, data.rows.total)
        )
    agreement_weights, weighting = read_agreement_weights(weights, data)
    patterns, sample = count_patterns(data.codes, k, is_weighted)
    observed = _compute_observed_agreement(patterns, agreement_weights if is_weighted else None)
    model = partial(_fit_coefficient, formula, patterns, agreement_weights, observed)
    description = f"{name}{weighting}: {len(data.codes)} columns of ratings, {k} categories"
    return create_kappa("ratings", model, sample, data.rows, is_weighted, description=description)


def _compute_observed_agreement(patterns: RatingPatternCounts, weights: Floats | None) -> Floats:
    """Return the mean agreement between two of each pattern's ratings."""
    if weights is None:
        distances = patterns.count_disagreements()
    else:
        matrix = 1 - (weights + weights.T) / 2
        distances = patterns.sum_distances(
            lambda a, b: matrix[a, b], lambda a, counts: (counts @ matrix[a])[a] @ counts
        )
    return 1 - distances / np.maximum(patterns.sizes * (patterns.sizes - 1), 1)


def _fit_coefficient(
    formula: Formula,
    patterns: RatingPatternCounts,
    weights: Floats,
    observed: Floats,
    counts: Floats,
) -> Fit:
    sizes, has_pair, k = patterns.sizes, patterns.sizes > 1, len(weights)
    pi = patterns.sum_by_category((counts / sizes)[patterns.pattern]) / counts.sum()
    value = formula(counts @ (observed * has_pair) / (counts @ has_pair), pi, weights)
    # Each p_e is a quadratic form in π; this is half of its gradient.
    if formula is compute_gwet_ac:
        gradient = weights.sum() / (k * (k - 1)) * (1 - pi)
    else:
        gradient = (weights @ pi + pi @ weights) / 2
    chance = patterns.sum_by_pattern(gradient[patterns.category]) / sizes
    return linearize_kappa(value, counts, observed, chance, has_pair)
