"""The pairs of the IPCW C with competing events, or with censoring that depends on covariates.

Case i forms a pair with each j who is at risk at Yᵢ, with weight 1/[G(Yᵢ- | Zᵢ)·G(Yᵢ- | Zⱼ)], and
with each j who had a competing event earlier, with weight 1/[G(Yᵢ- | Zᵢ)·G(Yⱼ- | Zⱼ)]. In the
`PairCounts` of this module the case is always ``as_earlier``, and j is ``as_later``.
"""

from typing import Any, NamedTuple

import numpy as np

from .._blocks import map_blocks, split_rows
from .._pair_counting import ComparableCounts, PairCounts, count_pairs
from .._pair_counting.counts import SubjectLayout, create_zeros, is_zeros, scatter_values
from .._types import Array, Bools, Floats
from ..association import Ties, compute_ratio_terms
from .censoring import CensoringModel, StratifiedCensoringModel
from .censoring_option import WeightModel
from .cox_censoring import CoxCensoringModel
from .survival_data import SurvivalData

MAX_COX_PAIRS = 10**9  # cases times rows
_COMPARISONS: tuple[np.ufunc, ...] = (np.greater, np.less, np.equal)  # concordant, discordant, tied


class WeightDependence(NamedTuple):
    """How C's numerator N and denominator M depend on Ĝ."""

    model: WeightModel
    ties: Ties
    layout: SubjectLayout
    pairs: ComparableCounts  # each entry's pairs with a weight ∝ its own Ĝ(time-)^(-power)
    power: int
    partner_influence: Floats | None = None  # on N and M, through the partners' Ĝ; shape (2, n)

    def compute_influence(self, a: float, b: float) -> Floats:
        """Return each entry's influence, through Ĝ, on a·N + b·M."""

        def compute_terms(*counts: Array) -> Floats:
            N, M = compute_ratio_terms(ComparableCounts(*counts), self.ties)
            return a * N + b * M

        terms = self.layout.to_subject_order(map_blocks(compute_terms, *self.pairs))
        influence = self.model.compute_influence(terms, self.power)
        if self.partner_influence is not None:
            influence += np.dot((a, b), self.partner_influence)
        return self.layout.to_entry_order(influence)


def count_weighted_pairs(
    data: SurvivalData, W: Floats, model: WeightModel | None, ties: Ties
) -> tuple[PairCounts, WeightDependence | None]:
    """Count both kinds of pair. G is known without ``model``.

    W is v², where v = 1/G(time-) for an event of any cause by the horizon, and 0 otherwise.
    """
    power, influence = 1, None
    competing = _count_competing_pairs(data, W) if data.competing is not None else None
    if isinstance(model, CoxCensoringModel):
        counts, influence = _count_at_risk_by_block(data, np.sqrt(W), model, ties)
    elif isinstance(model, StratifiedCensoringModel):
        counts, influence = _count_at_risk_by_stratum(data, np.sqrt(W), ties)
    else:  # with one curve, the partner's factor is also the case's own v
        counts, power = _count_at_risk(data, W), 2
    own_pairs, arrays, layout = list(counts.as_earlier), list(counts.arrays), counts.layout
    del counts  # so that each array is freed as it is replaced
    for kind, pairs in enumerate(competing or ()):
        if not is_zeros(pairs):
            own_pairs[kind] = arrays[kind] + pairs / power
            arrays[kind] = arrays[kind] + pairs * data.event
            arrays[kind + 3] = arrays[kind + 3] + pairs * data.competing
    fields = ties, layout, ComparableCounts(*own_pairs), power, influence
    dependence = WeightDependence(model, *fields) if model else None
    return PairCounts.from_arrays(arrays, layout), dependence


def _count_competing_pairs(data: SurvivalData, W: Floats) -> ComparableCounts:
    """Pair each competing event with the later cases, with weight vᵢvⱼ. No row has both roles."""
    rows = np.flatnonzero(W > 0)  # no other row is in these pairs
    is_case = data.event.take(rows)
    counts = count_pairs(
        data.time.take(rows),
        data.risk.take(rows),  # the case is the later member, so a larger risk is concordant
        earlier_weight=np.sqrt(W.take(rows)) * ~is_case,
        later_weight=np.sqrt(W.take(rows)) * is_case,
    )
    rows = counts.layout.to_entry_order(rows)
    sums = (
        x if is_zeros(x) else x + y for x, y in zip(counts.as_earlier, counts.as_later, strict=True)
    )
    return ComparableCounts(*(scatter_values(values, rows, len(W)) for values in sums))


def _count_at_risk(
    data: SurvivalData, case_weight: Floats, partner_weight: Floats | None = None
) -> PairCounts:
    weights: dict[str, Any] = {"earlier_weight": case_weight, "later_weight": partner_weight}
    counts = count_pairs(data.time, data.marker, event=data.event_by_horizon, **weights)
    return counts.to_subject_order()


def _count_at_risk_by_stratum(
    data: SurvivalData, v: Floats, ties: Ties
) -> tuple[PairCounts, Floats]:
    """Count the partners in one stratum at a time, since they share G(Yᵢ- | Zⱼ)."""
    n, strata = len(v), np.asarray(data.censoring)
    is_case, any_event, marker = data.event_by_horizon, data.any_event, data.marker
    totals, influence = [create_zeros(n, float)] * 8, np.zeros((2, n))

    def add_pairs(rows: Array, is_member: Bools) -> None:
        time, event = data.time.take(rows), is_case.take(rows)
        model = CensoringModel(time, any_event.take(rows)).restrict_to(is_member)
        weights = v.take(rows) / np.where(event, model.compute_survival(), 1.0)
        counts = count_pairs(
            time, marker.take(rows), event=event, earlier_weight=weights, later_weight=is_member
        )
        entry_rows = counts.layout.to_entry_order(rows)
        for kind, values in enumerate(counts.arrays):
            if not is_zeros(values):
                totals[kind] = np.require(totals[kind], requirements="W")
                np.add.at(totals[kind], entry_rows, values)
        for total, terms in zip(
            influence, compute_ratio_terms(counts.as_earlier, ties), strict=True
        ):
            np.add.at(
                total, rows, model.compute_influence(counts.layout.to_subject_order(terms), 1)
            )

    for stratum in np.flatnonzero(np.bincount(strata)):
        rows = np.flatnonzero(is_case | (strata == stratum))  # no other row is in these pairs
        add_pairs(rows, strata.take(rows) == stratum)
    return PairCounts.from_arrays(totals, SubjectLayout(n)), influence


def _count_at_risk_by_block(
    data: SurvivalData, v: Floats, model: CoxCensoringModel, ties: Ties
) -> tuple[PairCounts, Floats]:
    """Enumerate the pairs, since 1/G(Yᵢ- | Zⱼ) = exp(Λᵢrⱼ) is not a product of two row weights."""
    n, is_case = len(v), data.event_by_horizon
    if (pair_count := n * int(np.count_nonzero(is_case))) > MAX_COX_PAIRS:
        raise ValueError(
            f"censoring by a Cox model requires {pair_count:,} pairs of a case and a row, above "
            f"MAX_COX_PAIRS = {MAX_COX_PAIRS:,}: pass strata, or use time_dependent_auc"
        )
    order = np.lexsort((~is_case, data.time))  # a case's partners then follow its tied cases
    time, risk = data.time[order], data.risk[order]
    cases = np.flatnonzero(is_case[order])
    starts = cases[np.searchsorted(time[cases], time[cases], "right") - 1] + 1
    hazard, r = model.cumulative_hazard[order], model.relative_hazard[order]
    # For each kind of pair: the sums of the weights, and of their derivatives in Λᵢ or in rⱼ.
    by_case, by_partner = np.zeros((2, 3, 2, n))
    case_factors, partner_factors = v[order] * [np.ones(n), hazard], np.array([np.ones(n), r])
    comparisons = _COMPARISONS[: 2 if len(np.unique(risk)) == n else 3]
    for block in split_rows(len(cases), n // 2):
        i, j = cases[block], slice(starts[block.start], n)
        # Only the first few partners can precede a case of the block.
        is_at_risk = np.arange(j.start, starts[block.stop - 1]) >= starts[block, None]
        weights = hazard[i, None] * r[j]
        weights[:, : is_at_risk.shape[1]][~is_at_risk] = -np.inf
        np.exp(weights, out=weights)
        for kind, compare in enumerate(comparisons):
            selected = weights * compare(risk[i, None], risk[j])
            by_case[kind][:, i] = case_factors[0, i] * (partner_factors[:, j] @ selected.T)
            by_partner[kind][:, j] += case_factors[:, i] @ selected
    by_case, by_partner = (x[..., order.argsort()] for x in (by_case, by_partner))
    tied = _count_at_risk(data, v, v)
    arrays = [*by_case[:, 0], *by_partner[:, 0], tied.tied_outcome, tied.tied_both]
    gradients = [
        compute_ratio_terms(ComparableCounts(*x), ties)
        for x in (by_case[:, 1], by_partner[:, 1] * model.relative_hazard)
    ]
    influence = np.array(list(map(model.propagate_gradients, *gradients, strict=True)))
    return PairCounts.from_arrays(arrays, tied.layout), influence
