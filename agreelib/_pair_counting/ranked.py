"""The general case: reduce the data to one permutation, and derive the counts from it.

Sort the subjects by outcome, breaking ties by marker, and rank them by marker, breaking ties by
sorted index. A pair is then an inversion of the ranks exactly when it is discordant. Tied pairs
are counted from run lengths, and the remaining pairs are concordant.

The stratum is the primary key of both orders, so subjects of different strata form no inversion.
"""

import numpy as np

from .._types import Array
from .counts import (
    ComparableCounts,
    PairCounts,
    Sample,
    SubjectLayout,
    create_zeros,
    is_zeros,
    scatter_values,
)
from .permutation import get_sum_dtype, sum_earlier_smaller
from .sorting import (
    LEXSORT_THRESHOLD,
    find_run_edges,
    find_run_starts,
    invert_permutation,
    is_increasing,
    mark_ties,
    sort_stably,
)

Weight = Array | None


def count_by_ranking(sample: Sample) -> PairCounts:
    """Sum the weights of the other member of each subject's pairs, by sorting."""
    layout, rank, is_event, stratum_starts, outcome_starts, marker_starts = _sort_by_outcome(sample)

    def reorder_weight(weight: Weight) -> Weight:
        if weight is None:
            return None
        return is_event if weight is sample.event else layout.to_entry_order(weight)

    earlier, later = map(reorder_weight, (sample.earlier_weight, sample.later_weight))
    tied_after = tied_before = tied_both = create_zeros(layout.n)
    if has_ties := not marker_starts.all():
        rank = rank.astype(np.int32)  # a copy, because the layout holds the original
        tied_after, tied_before, tied_both = _rank_tied_markers(
            rank, marker_starts, outcome_starts, earlier, later
        )
    smaller_after, larger_before = _sum_inversions(rank, earlier, later)
    del rank
    after, before, within = _sum_by_run(stratum_starts, outcome_starts, earlier, later)
    after -= smaller_after
    before -= larger_before
    if has_ties:
        after -= tied_after
        before -= tied_before
        if not is_zeros(within):
            within -= tied_both
    as_earlier = ComparableCounts(after, smaller_after, tied_after)
    as_later = ComparableCounts(before, larger_before, tied_before)
    counts = PairCounts(as_earlier, as_later, within, tied_both, layout)
    if is_event is not None:
        counts.clear_censored(is_event)
    return counts


def _sort_by_outcome(sample: Sample) -> tuple[SubjectLayout, Array, Weight, Array, Array, Array]:
    """Sort by stratum, outcome, censoring and marker, in that order of priority.

    Returns the layout, the marker rank and the event indicator at each sorted index, and the masks
    of run starts: of strata and outcomes in that order, and of markers in rank order.

    A subject censored at the time of an event sorts after the events and starts a new run. An
    event is then comparable with exactly the later runs.
    """
    outcome, marker, event, strata, *_ = sample
    n = len(marker)
    by_marker, marker_starts = sort_stably(marker)
    stratum_starts = np.zeros(n, bool)
    stratum_starts[0] = True
    if strata is not None:
        by_marker, marker_starts, stratum_starts = _group_by_stratum(
            by_marker, marker_starts, strata
        )
    elif n > LEXSORT_THRESHOLD and is_increasing(outcome):
        rank = invert_permutation(by_marker)
        return SubjectLayout(n), rank, event, stratum_starts, np.ones(n, bool), marker_starts
    censored = None if event is None else ~event.take(by_marker)
    rank, outcome_starts = sort_stably(outcome, censored, indices=by_marker)
    if strata is not None:
        rank, outcome_starts, _ = _group_by_stratum(rank, outcome_starts, strata.take(by_marker))
    if censored is not None:
        event = ~censored.take(rank)
        outcome_starts |= find_run_starts(event)
    layout = SubjectLayout(n, orders=[by_marker, rank])
    return layout, rank, event, stratum_starts, outcome_starts, marker_starts


def _rank_tied_markers(
    rank: Array, marker_starts: Array, outcome_starts: Array, earlier: Weight, later: Weight
) -> list[Array]:
    """Rank equal markers in outcome order, in place, and return the sums of their tied pairs.

    Each marker value is a group for `_sum_by_run`. Untied subjects are left out.
    """
    is_tied = mark_ties(marker_starts)
    tied = is_tied.take(rank).nonzero()[0]
    marker_codes = marker_starts.cumsum(dtype=np.int32)
    tied = tied.take(sort_stably(marker_codes, indices=rank.take(tied))[0])
    rank[tied] = is_tied.nonzero()[0]
    group_starts = marker_starts[is_tied]
    cell_starts = group_starts | find_run_starts(outcome_starts.cumsum(dtype=np.int32).take(tied))
    weights = [None if weight is None else weight.take(tied) for weight in (earlier, later)]
    sums = _sum_by_run(group_starts, cell_starts, *weights)
    return [scatter_values(values, tied, len(rank)) for values in sums]


def _group_by_stratum(order: Array, starts: Array, strata: Array) -> tuple[Array, Array, Array]:
    """Sort ``order`` stably by stratum; return it with the starts of its runs and strata."""
    regrouped, stratum_starts = sort_stably(strata, indices=order)
    run = starts.cumsum(dtype=np.int32).take(regrouped)
    return order.take(regrouped), stratum_starts | find_run_starts(run), stratum_starts


def _sum_inversions(rank: Array, earlier: Weight, later: Weight) -> tuple[Array, Array]:
    """Sum the weights of the smaller ranks after each index, and of the larger ranks before it.

    Subtract the earlier smaller ranks from all smaller ranks, and from all earlier ranks.
    """
    n = len(rank)
    in_order = sum_earlier_smaller(rank, [later] if earlier is later else [later, earlier])
    if later is not None:  # replace each rank by the weight of the smaller ranks
        rank = _accumulate_weights(later.take(invert_permutation(rank)), n).take(rank)
    larger_before = _accumulate_weights(earlier, n)[:-1]
    larger_before -= in_order[-1]
    return np.subtract(rank, in_order[0], out=in_order[0]), larger_before


def _sum_by_run(
    group_starts: Array, run_starts: Array, earlier: Weight, later: Weight
) -> tuple[Array, Array, Array]:
    """Sum the weights in each entry's group: in later runs, in earlier runs and in its own run."""
    n = len(run_starts)
    later_sum = _accumulate_weights(later, n)
    earlier_sum = later_sum if earlier is later else _accumulate_weights(earlier, n)
    lengths = None
    if not run_starts.all():  # work with one entry for each run
        edges = find_run_edges(run_starts)
        lengths, group_starts = np.diff(edges), group_starts.take(edges[:-1])
        later_sum, earlier_sum = later_sum.take(edges), earlier_sum.take(edges)
        del edges
    group_edges = find_run_edges(group_starts)
    runs_in_group = np.diff(group_edges)
    group_ends, group_offsets = later_sum.take(group_edges[1:]), earlier_sum.take(group_edges[:-1])
    if len(runs_in_group) > 1:
        group_ends, group_offsets = (x.repeat(runs_in_group) for x in (group_ends, group_offsets))
    after, before = group_ends - later_sum[1:], earlier_sum[:-1] - group_offsets
    if lengths is None:
        return after, before, create_zeros(n)
    within = np.diff(later_sum).repeat(lengths) - (1 if later is None else later)
    return after.repeat(lengths), before.repeat(lengths), within


def _accumulate_weights(weight: Weight, n: int) -> Array:
    """Return the total weight before each index 0, 1, …, n."""
    if weight is None:
        return np.arange(n + 1, dtype=np.int32)
    total: Array = np.zeros(n + 1, get_sum_dtype(weight))
    total[1:] = weight
    return total.cumsum(out=total)
