"""Few distinct values: count from the table of outcome against marker, without sorting.

Subjects in one cell have the same counts. Those with a later outcome and a larger marker are in
the rectangle below and to the right of the cell; the other counts use the other rectangles.
"""

import numpy as np
import pandas as pd

from .._types import Array
from .counts import ComparableCounts, PairCounts, Sample, SubjectLayout

# Smaller samples are always sorted. Of larger ones, about this many values are inspected first.
PROBE_SIZE = 2000
CELLS_PER_SUBJECT = 3
UNUSED_CODE_THRESHOLD = 20


def estimate_distinct_count(values: Array) -> float:
    """Estimate the number of distinct values by Chao's method. An error affects only the speed."""
    _, frequencies = np.unique(values[:: len(values) // PROBE_SIZE + 1], return_counts=True)
    singletons, doubletons = np.count_nonzero(frequencies == 1), np.count_nonzero(frequencies == 2)
    return len(frequencies) + singletons**2 / (2 * doubletons + 1)


def encode_by_hashing(values: Array) -> tuple[Array, int]:
    """Return the dense rank of each value, and the number of distinct values."""
    as_integers = values.view(f"i{values.itemsize}")  # which hash twice as fast as floats
    codes, bits = pd.factorize(as_integers, size_hint=PROBE_SIZE)
    distinct, ranks = np.unique(bits.view(values.dtype), return_inverse=True)
    return ranks.take(codes), len(distinct)


def _encode_values(values: Array, distinct_count: float) -> tuple[Array, int]:
    """Apply `encode_by_hashing`, or use small integers with few gaps as their own codes."""
    low, high = values.min().item(), values.max().item()
    if (
        low % 1 == 0
        and max(-low, high) < 2**15
        and high - low < UNUSED_CODE_THRESHOLD + distinct_count
    ):
        integers = values.astype(np.int16)
        if (integers == values).all():
            return np.subtract(integers, int(low), dtype=np.intp), int(high - low) + 1
    return encode_by_hashing(values)


def count_by_tabulation(sample: Sample) -> PairCounts | None:
    """Return what `count_by_ranking` returns, or None if tabulation would not be faster."""
    outcome, marker, event, strata, earlier, later = sample
    n = len(outcome)
    rows_per_outcome = 1 if event is None else 2
    if n < PROBE_SIZE or strata is not None:
        return None
    outcome_count, marker_count = map(estimate_distinct_count, (outcome, marker))
    if outcome_count * marker_count * rows_per_outcome > 2 * n:
        return None
    cell, outcome_count = _encode_values(outcome, outcome_count)
    column, marker_count = _encode_values(marker, marker_count)
    shape = (outcome_count * rows_per_outcome, marker_count)
    if shape[0] * shape[1] > CELLS_PER_SUBJECT * n:
        return None
    if event is not None:  # censored subjects have their own row, after that time's events
        cell *= 2
        cell += ~event
    cell *= shape[1]
    cell += column

    size = np.bincount(cell, minlength=shape[0] * shape[1])
    occupied = size.nonzero()[0]
    entry = np.empty_like(size)
    entry[occupied] = np.arange(len(occupied))
    layout = SubjectLayout(n, cell=entry.take(cell), size=size.take(occupied))

    def tabulate_weights(weight: Array | None) -> Array:
        if weight is None:
            return size.reshape(shape)
        table = np.zeros_like(size)
        np.add.at(table, cell, weight.astype(np.int64, copy=False))
        return table.reshape(shape)

    def sum_row_segments(table: Array) -> tuple[Array, Array, Array]:
        """For each occupied cell, its row's sum to the left, to the right, and in the cell."""
        cumulative = table.cumsum(1)
        within, inclusive = table.take(occupied), cumulative.take(occupied)
        row_sums = cumulative[:, -1].take(occupied // shape[1])
        return inclusive - within, row_sums - inclusive, within

    later_table, earlier_table = tabulate_weights(later), tabulate_weights(earlier)
    below_left, below_right, below = sum_row_segments(later_table.sum(0) - later_table.cumsum(0))
    above = sum_row_segments(earlier_table.cumsum(0) - earlier_table)
    left, right, within = sum_row_segments(later_table)
    as_earlier = ComparableCounts(below_right, below_left, below)
    counts = PairCounts(as_earlier, ComparableCounts(*above), left + right, within, layout)
    if later is not None:  # a subject is not paired with itself, and weights differ within a cell
        counts = counts.to_subject_order()
    counts.tied_both[:] -= 1 if later is None else later
    if event is not None:
        counts.clear_censored(event if later is not None else occupied // shape[1] % 2 == 0)
    return counts
