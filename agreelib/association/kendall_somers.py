"""Kendall's τ and Somers' D: concordant minus discordant pairs, over three denominators."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._inference import LogitScale
from .._pair_counting import PairCounts, Pairs
from .._types import VectorLike
from .pairs import PairEstimate, compute_ratio_influence, create_pair_estimate, read_pair_counts
from .score_interval import PairScores, create_pair_scores, create_score_options

# Maps each column's name to a function that counts pairs. A denominator is their geometric mean.
type Divisors = dict[str, Callable[[Pairs], Any]]


def count_untied_outcomes(pairs: Pairs) -> Any:
    """The number of pairs whose outcomes differ."""
    return pairs.concordant + pairs.discordant + pairs.tied_marker


def count_untied_markers(pairs: Pairs) -> Any:
    """The number of pairs whose markers differ."""
    return pairs.concordant + pairs.discordant + pairs.tied_outcome


def compute_somers_d(pairs: Pairs) -> float:
    """Somers' D: concordant minus discordant pairs, over the pairs whose outcomes differ."""
    return (pairs.concordant - pairs.discordant) / count_untied_outcomes(pairs)


def compute_tau_a(pairs: Pairs) -> float:
    """Kendall's τ_a: concordant minus discordant pairs, over all pairs."""
    return (pairs.concordant - pairs.discordant) / sum(pairs)


def compute_tau_b(pairs: Pairs) -> float:
    """Kendall's τ_b: the same difference, over the geometric mean of the untied pair counts."""
    denominator = math.sqrt(count_untied_outcomes(pairs) * count_untied_markers(pairs))
    return (pairs.concordant - pairs.discordant) / denominator


def somers_d(outcome: VectorLike, marker: VectorLike) -> PairEstimate:
    r"""Somers' D: concordant minus discordant pairs, over the pairs whose outcomes differ.

    .. math:: D_{XY} = \frac{\tau_a}{P(Y_2 \ne Y_1)} = 2C - 1

    It is not symmetric: pairs tied on the marker count in the denominator, and pairs tied on the
    outcome do not. The order of the arguments is that of ``scipy.stats.somersd``.

    Parameters
    ----------
    outcome, marker : array-like
        Numbers, or ordered Categoricals.

    Returns
    -------
    Estimate
        With ``pairs``, as for `concordance`.

    Notes
    -----
    The default interval is the score interval; ``method`` can be ``"wald"``.

    References
    ----------
    Somers RH (1962). A new asymmetric measure of association for ordinal variables. *American
    Sociological Review* 27:799-811.

    Examples
    --------
    >>> import agreelib as ag
    >>> ag.somers_d([1, 2, 3, 4], [10, 30, 20, 30]).estimate
    0.5
    """
    rows, counts = read_pair_counts(outcome=outcome, marker=marker)
    description = "Somers' D: of the marker, over pairs whose outcomes differ"
    divisors: Divisors = {"outcome": count_untied_outcomes}
    return _create_correlation(compute_somers_d, divisors, counts, rows, description)


def kendall_tau(x: VectorLike, y: VectorLike, *, variant: Literal["a", "b"] = "b") -> PairEstimate:
    r"""Kendall's rank correlation: the excess of concordant over discordant pairs.

    .. math::

        \tau_a = E[\operatorname{sign}(X_2 - X_1) \operatorname{sign}(Y_2 - Y_1)], \qquad
        \tau_b = \frac{\tau_a}{\sqrt{P(X_2 \ne X_1)\, P(Y_2 \ne Y_1)}}

    Without ties both equal 2C - 1. The standard error does not assume independence, so ``test``
    is a test of τ = 0, and its p-value differs from that of ``scipy.stats.kendalltau``.

    Parameters
    ----------
    x, y : array-like
        Numbers, or ordered Categoricals.
    variant : {"b", "a"}
        Ties keep :math:`\tau_a` away from ±1 even when y = x; :math:`\tau_b` corrects for them.

    Returns
    -------
    Estimate
        With ``pairs``, as for `concordance`, with x as the outcome and y as the marker.

    Notes
    -----
    The default interval is the score interval; ``method`` can be ``"wald"``.

    References
    ----------
    Kendall MG (1938). A new measure of rank correlation. *Biometrika* 30:81-93.

    Examples
    --------
    >>> import agreelib as ag
    >>> x, y = [1, 1, 2, 2, 3, 3], [1, 2, 2, 3, 2, 3]
    >>> f"{ag.kendall_tau(x, y):.3f} and {ag.kendall_tau(x, y, variant='a'):.3f}"
    '0.522 and 0.400'
    """
    _validation.validate_choice("variant", variant, ("a", "b"))
    rows, counts = read_pair_counts(x=x, y=y)
    if variant == "a":
        return _create_correlation(compute_tau_a, {"x": sum}, counts, rows, "Kendall's tau-a")
    divisors: Divisors = {"x": count_untied_outcomes, "y": count_untied_markers}
    return _create_correlation(compute_tau_b, divisors, counts, rows, "Kendall's tau-b")


def _create_correlation(
    compute_value: Callable[[Pairs], float],
    divisors: Divisors,
    counts: PairCounts,
    rows: _validation.Rows,
    description: str,
) -> PairEstimate:
    for name, count in divisors.items():
        if not count(counts.totals):
            suffix = _validation.format_dropped_rows(rows.n, rows.total)
            raise UndefinedError(f"{name} is constant, so there are 0 comparable pairs{suffix}")
    value = min(max(compute_value(counts.totals), -1), 1)
    compute_terms = partial(_compute_terms, counts.totals, divisors)
    influence = counts.map_subjects(lambda x: compute_ratio_influence(value, *compute_terms(x)))
    compute_scores = partial(_compute_scores, counts, divisors)
    options = create_score_options(compute_scores, scale=LogitScale(-1, 1), null=0.0)
    return create_pair_estimate(value, influence, counts, rows, options, description=description)


def _compute_terms(pairs: Pairs, divisors: Divisors, counts: PairCounts) -> tuple[Any, Any, float]:
    """Return N_k, D_k and D. The relative change in a geometric mean is the mean of its terms'."""
    pairs_k = Pairs._make((*counts.as_either, counts.tied_outcome, counts.tied_both))
    D = math.prod(count(pairs) for count in divisors.values()) ** (1 / len(divisors))
    D_k: Any = 0
    for count in divisors.values():
        # A divisor that counts all pairs has n - 1 of them for every subject.
        pair_counts = counts.layout.n - 1 if count(pairs) == sum(pairs) else count(pairs_k)
        D_k += D / len(divisors) / count(pairs) * pair_counts
    return pairs_k.concordant - pairs_k.discordant, D_k, D


def _compute_scores(counts: PairCounts, divisors: Divisors) -> PairScores:
    """The scores of (1 + estimate)/2, in which a pair counts 1, ½ or 0."""
    N_k, D_k, _ = _compute_terms(counts.totals, divisors, counts)
    return create_pair_scores(counts, (D_k + N_k) / 2, np.full(len(N_k), D_k))
