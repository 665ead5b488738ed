"""The concordance probability C, and the result that it shares with Harrell's C and the IPCW C."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._inference import Estimate, InferenceOptions, InfluenceRule, LogitScale, create_estimate
from .._pair_counting import ComparableCounts, PairCounts, Pairs
from .._types import Floats, VectorLike
from .pairs import PairEstimate, compute_ratio_influence, create_pair_estimate, read_pair_counts
from .score_interval import PairScores, create_pair_scores, create_score_options

Ties = Literal["half", "strict", "drop"]
TIE_RULES = {
    "half": "tied markers score ½",
    "strict": "tied markers score 0",
    "drop": "tied markers are excluded",
}

# Maps (a, b) to each entry's influence, through estimated weights, on a·N + b·M. It must be
# picklable.
type WeightInfluence = Callable[[float, float], Floats]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Concordance(PairEstimate):
    """A concordance probability, which also gives its unconditional form, as ``joint``."""

    _create_joint: Callable[[Concordance], Estimate]

    @cached_property
    def joint(self) -> Estimate:
        """P(the second of two subjects has the larger outcome, and the larger marker)."""
        return self._create_joint(self).with_clusters(self.uncertainty.clusters)


def compute_ratio_terms(pairs: Pairs | ComparableCounts, ties: Ties = "half") -> tuple[Any, Any]:
    """The numerator N and the denominator M of C, for the whole sample or for each subject."""
    untied = pairs.concordant + pairs.discordant
    if ties == "half":
        return pairs.concordant + 0.5 * pairs.tied_marker, untied + pairs.tied_marker
    if ties == "strict":
        return pairs.concordant, untied + pairs.tied_marker
    return pairs.concordant, untied


def compute_concordance(pairs: Pairs, ties: Ties = "half") -> float:
    """C = N/M: the proportion of comparable pairs that are concordant."""
    N, M = compute_ratio_terms(pairs, ties)
    return N / M if M else math.nan


def concordance(outcome: VectorLike, marker: VectorLike, *, ties: Ties = "half") -> Concordance:
    r"""The probability that a marker puts two subjects in the order of their outcomes.

    .. math:: C = P(X_2 > X_1 \mid Y_2 > Y_1) + \tfrac12 P(X_2 = X_1 \mid Y_2 > Y_1)

    A larger marker X is taken to mean a larger outcome Y, and is never flipped. Pairs with equal
    outcomes are not comparable. Only the order of each variable matters.

    Parameters
    ----------
    outcome, marker : array-like
        Numbers, or ordered Categoricals.
    ties : {"half", "strict", "drop"}
        A comparable pair with equal markers scores ½, scores 0, or is excluded. Under
        ``"strict"`` no fixed value means "no association", so ``test`` needs ``null``.

    Returns
    -------
    Estimate
        With ``pairs``, the numbers ``concordant``, ``discordant``, ``tied_marker``,
        ``tied_outcome`` and ``tied_both``; and ``joint``, the `Estimate` of the unconditional
        probability :math:`P(X_2 > X_1, Y_2 > Y_1)`, in which ties score ½ under ``"half"`` and
        otherwise 0.

    Notes
    -----
    The default interval is the score interval; ``method`` can be ``"wald"``.

    References
    ----------
    Jin Z, Mesbah M. Unidimensionality, agreement and concordance probability (book chapter).

    Examples
    --------
    >>> import agreelib as ag
    >>> result = ag.concordance([1, 2, 3, 4], [10, 30, 20, 30])
    >>> result.estimate, result.joint.estimate
    (0.75, 0.375)
    >>> result.pairs
    Pairs(concordant=4, discordant=1, tied_marker=1, tied_outcome=0, tied_both=0)
    """
    rows, counts = read_pair_counts(outcome=outcome, marker=marker)
    return create_concordance_estimate(
        compute_concordance(counts.totals, ties),
        counts,
        rows,
        ties,
        result_type=Concordance,
        description="Concordance C: larger marker, larger outcome",
        no_pairs_message="outcome is constant, so there are 0 comparable pairs",
    )


def create_concordance_estimate[Result: PairEstimate](
    value: float,
    counts: PairCounts,
    rows: _validation.Rows,
    ties: Ties,
    *,
    result_type: type[Result],
    description: str,
    no_pairs_message: str,
    weight_influence: WeightInfluence | None = None,
    pair_total: float | None = None,
    **fields: Any,
) -> Result:
    """Add the influence values and the score interval to the ``value`` of `compute_concordance`.

    ``pair_total`` is the weight of all pairs, comparable or not, if that is not n(n - 1)/2.
    ``fields`` are passed to `create_estimate`.
    """
    _validation.validate_choice("ties", ties, TIE_RULES)
    pairs = counts.totals
    if not (M := compute_ratio_terms(pairs, ties)[1]):
        all_tied = "ties='drop' leaves no pairs, as every comparable pair is tied on the marker"
        message = all_tied if pairs.tied_marker else no_pairs_message
        raise UndefinedError(message + _validation.format_dropped_rows(rows.n, rows.total))
    influence = counts.map_subjects(
        lambda x: compute_ratio_influence(value, *compute_ratio_terms(x.as_either, ties), M)
    )
    if weight_influence is not None:
        influence += weight_influence(1 / M, -value / M)
    if issubclass(result_type, Concordance):
        fields["_create_joint"] = partial(_create_joint_estimate, counts, ties, weight_influence)
    compute_scores = partial(_compute_scores, counts, ties, pair_total)
    null = None if ties == "strict" else 0.5
    options = create_score_options(compute_scores, scale=LogitScale(0, 1), null=null)
    fields |= {"result_type": result_type, "description": f"{description}; {TIE_RULES[ties]}"}
    return create_pair_estimate(value, influence, counts, rows, options, **fields)


def _compute_scores(counts: PairCounts, ties: Ties, pair_total: float | None) -> PairScores:
    N_k, M_k = compute_ratio_terms(counts.as_either, ties)
    return create_pair_scores(counts, N_k, M_k, pair_total)


def _create_joint_estimate(
    counts: PairCounts, ties: Ties, weight_influence: WeightInfluence | None, result: Concordance
) -> Estimate:
    """C's numerator over all n(n - 1) ordered pairs, of which each subject has 2(n - 1)."""
    n, layout = result.n, counts.layout
    N, M = compute_ratio_terms(result.pairs, ties)
    N_k, M_k = compute_ratio_terms(counts.as_either, ties)
    value = N / (n * (n - 1))
    influence = layout.to_subject_order(N_k) / (n * (n - 1)) - 2 * value / n
    if weight_influence is not None:
        influence += layout.to_subject_order(weight_influence(1 / (n * (n - 1)), 0))
    # At most one of a pair's two orders counts, but weights can take the value above ½.
    if isinstance(result.pairs.concordant, int):
        compute_scores = partial(create_pair_scores, counts, N_k, np.full(len(N_k), n - 1.0))
        options = create_score_options(compute_scores, scale=LogitScale(0, 0.5))
    else:
        rule = InfluenceRule(trial_count=max(1, int(M / M_k.max() + 1e-9)))
        options = InferenceOptions(scale=LogitScale(0, max(1, 2 * value)), interval=rule)
    description = f"Joint probability of a comparable, concordant pair; from {result.description}"
    return create_estimate(value, influence, result.rows, options, description=description)
