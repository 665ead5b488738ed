"""Count the controls above each case, and those tied with it."""

import numpy as np

from .._blocks import split_rows
from .._pair_counting.sorting import sort_stably
from .._types import Array, Floats, Ints


def count_higher_values(values: Array, queries: Array) -> tuple[Ints, Ints]:
    """Return the number of `values` above each query, and the number equal to it.

    The queries are visited in sorted order, so each block searches a short window of `values`.
    """
    values, order = np.sort(values), sort_stably(queries)[0]
    above, tied = np.empty(len(queries), np.intp), np.zeros(len(queries), np.intp)
    for block in split_rows(len(queries)):
        indices = order[block]
        keys = queries.take(indices)
        start, stop = values.searchsorted(keys[0]), values.searchsorted(keys[-1], "right")
        window = values[start:stop]
        ends = start + window.searchsorted(keys, "right")
        above[indices] = len(values) - ends
        if (values.take(ends - 1) == keys).any():
            tied[indices] = ends - start - window.searchsorted(keys)
    return above, tied


def count_within_groups(
    ranks: Ints, groups: Ints, query_ranks: Ints, query_groups: Ints
) -> tuple[Ints, Ints]:
    """As `count_higher_values`, among the nonnegative `ranks` that are in each query's group.

    Offsetting the ranks by group lets one search serve all groups. It also counts every value of a
    later group as higher, so their number is subtracted.
    """
    stride = max(ranks.max(), query_ranks.max()) + 1
    above, tied = count_higher_values(groups * stride + ranks, query_groups * stride + query_ranks)
    later_counts = len(groups) - np.bincount(groups, minlength=query_groups.max() + 1).cumsum()
    return above - later_counts[query_groups], tied


def compute_row_ranks(values: Floats) -> Ints:
    """Return the dense ranks within each row. Those of a row of NaN are arbitrary."""
    batch_size, n = values.shape
    offsets = n * np.arange(batch_size)[:, None]
    order = _find_approximate_order(values) + offsets
    sorted_values = values.take(order)
    if (sorted_values[:, 1:] < sorted_values[:, :-1]).any():
        # NumPy's stable sort takes one pass over nearly sorted rows.
        order = order.take(np.argsort(sorted_values, axis=1, stable=True) + offsets)
        sorted_values = values.take(order)
    sorted_ranks = np.zeros(values.shape, np.intp)
    sorted_ranks[:, 1:] = sorted_values[:, 1:] != sorted_values[:, :-1]
    ranks = np.empty(values.size, np.intp)
    ranks[order.ravel()] = sorted_ranks.cumsum(axis=1, out=sorted_ranks).ravel()
    return ranks.reshape(values.shape)


def _find_approximate_order(values: Floats) -> Ints:
    """Return each row's sorting order, except among values that differ only in their last bits.

    As in `sort_stably`, those bits carry the index through a sort, which is faster than `argsort`.
    """
    mask, bits = 2 ** values.shape[1].bit_length() - 1, values.view(np.int64)
    keys = (bits >> 63) & (2**63 - 1)
    keys ^= bits  # reverses the order of the negative values' bit patterns
    keys &= ~mask
    keys |= np.arange(values.shape[1])
    keys.sort(axis=1)
    keys &= mask
    return keys


def count_higher_controls(ranks: Ints, weights: Floats, counts_ties: bool) -> tuple[Ints, Ints]:
    """Return the total weight of the controls above each case, and of those tied with it.

    Each row of `ranks` lists the controls and then the cases; a single row is broadcast against
    `weights`. The tied counts are 0 unless `counts_ties` is true.
    """
    (batch_size, m), width = weights.shape, ranks.max() + 1
    offsets = width * np.arange(batch_size)[:, None]
    controls, cases = ranks[:, :m] + offsets, ranks[:, m:] + offsets
    at_rank = np.bincount(controls.ravel(), weights.ravel(), batch_size * width).astype(np.intp)
    at_or_below = at_rank.reshape(batch_size, width).cumsum(axis=1)
    tied = at_rank.take(cases) if counts_ties else np.zeros_like(cases)
    return at_or_below[:, -1:] - at_or_below.take(cases), tied
