"""Cases against controls: with two outcomes, only the marker needs sorting.

Each group is sorted by value, which needs no index array. NumPy's stable sort
then recognises two sorted halves, and merges them in one pass.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .sorting import LEXSORT_THRESHOLD, find_run_edges, find_run_starts, is_increasing, sort_stably
from .table import encode_by_hashing, estimate_distinct_count


class ValueCounts(NamedTuple):
    """A group's distinct values, increasing, and how often each occurs: None if only once."""

    values: Array
    counts: Array | None
    other_below: Array | None = None  # the other subjects below each value, if the input shows it

    @classmethod
    def from_mask(cls, marker: Array, mask: Array) -> ValueCounts:
        for step in (1, -1) if len(marker) > LEXSORT_THRESHOLD else ():
            if is_increasing(marker[::step]):  # a row's index is then its rank
                ranks = mask[::step].nonzero()[0]
                values = marker.take(ranks if step == 1 else len(marker) - 1 - ranks)
                ranks -= np.arange(len(ranks), dtype=np.int32)
                return cls(values, None, ranks)
        values = marker.compress(mask)
        values.sort()
        starts = find_run_starts(values)
        if starts.all():
            return cls(values, None)
        edges = find_run_edges(starts)
        return cls(values.take(edges[:-1]), np.diff(edges))

    def apply_counts(self, by_value: Array) -> Array:
        """Multiply a quantity by the number of subjects that share it."""
        return by_value if self.counts is None else by_value * self.counts

    def count_before(self, indices: Array) -> Array:
        """The number of subjects below each of these indices into ``values``."""
        return indices if self.counts is None else np.append(0, self.counts.cumsum()).take(indices)


def count_smaller_values(first: ValueCounts, second: ValueCounts) -> tuple[Array, Array]:
    """For each value of each group, the other group's subjects below it, plus half those at it."""
    if first.other_below is not None and second.other_below is not None:
        return first.other_below, second.other_below
    from_first = _merge_groups(first, second) < len(first.values)
    # A value's index in the merged order, minus its index in its own group, is its index in the
    # other group. Where the groups share a value, the first group's sorts first.
    in_second, in_first = from_first.nonzero()[0], (~from_first).nonzero()[0]
    in_second -= np.arange(len(in_second), dtype=np.int32)
    in_first -= np.arange(len(in_first), dtype=np.int32)
    shared = np.flatnonzero(second.values.take(in_second, mode="clip") == first.values)
    matches = in_second.take(shared)
    below_first = second.count_before(in_second).astype(float)
    below_second = first.count_before(in_first).astype(float)
    below_first[shared] += 0.5 if second.counts is None else second.counts.take(matches) / 2
    below_second[matches] -= 0.5 if first.counts is None else first.counts.take(shared) / 2
    return below_first, below_second


def tabulate_groups(first: ValueCounts, second: ValueCounts) -> tuple[Array, Array, Array]:
    """The distinct values of both groups, increasing, and each group's number at each."""
    merged = _merge_groups(first, second)
    values = np.concatenate((first.values, second.values)).take(merged)
    sizes = [group.apply_counts(np.ones(len(group.values), np.int64)) for group in (first, second)]
    counts = np.concatenate(sizes).take(merged)
    first_counts = counts * (merged < len(first.values))
    # A value that the groups share appears twice: for the first group, and then for the second.
    edges = find_run_edges(find_run_starts(values))
    starts, ends = edges[:-1], edges[1:] - 1
    return values.take(starts), first_counts.take(starts), (counts - first_counts).take(ends)


def compute_dense_ranks(values: Array) -> Array:
    """Return the dense rank of each value."""
    if 100 * estimate_distinct_count(values) < len(values):
        return encode_by_hashing(values)[0]
    order, starts = sort_stably(values)
    codes = np.empty_like(order)
    codes[order] = np.arange(len(order)) if starts.all() else starts.astype(np.intp).cumsum() - 1
    return codes


def _merge_groups(first: ValueCounts, second: ValueCounts) -> Array:
    return np.concatenate((first.values, second.values)).argsort(kind="stable")
