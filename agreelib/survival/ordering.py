"""Put the rows in order of one variable, so that later steps read memory sequentially."""

import numpy as np

from .._pair_counting.counts import SubjectLayout
from .._pair_counting.sorting import find_run_starts, is_increasing, sort_stably
from .._pair_counting.table import encode_by_hashing, estimate_distinct_count
from .._types import Array

MIN_SORTED_ROWS = 2000


def needs_sorting(values: Array) -> bool:
    """Whether a table indexed by the rank of ``values`` is large, and would be read at random."""
    n = len(values)
    return (
        n >= MIN_SORTED_ROWS
        and not is_increasing(values, strict=False)
        and 100 * estimate_distinct_count(values) >= n
    )


def rank_rows(values: Array) -> tuple[SubjectLayout, Array]:
    """Return a layout, which is sorted if `needs_sorting`, and each entry's rank.

    Equal values share a rank, and ranks may have gaps.
    """
    layout = SubjectLayout(len(values))
    if len(values) < MIN_SORTED_ROWS:
        return layout, np.sort(values).searchsorted(values)
    if needs_sorting(values):
        order, starts = sort_stably(values)
        layout = SubjectLayout(len(values), [order])
    elif is_increasing(values, strict=False):
        starts = find_run_starts(values)
    else:
        return layout, encode_by_hashing(values)[0]
    ranks = starts.astype(np.intp)
    ranks[0] = 0
    return layout, ranks.cumsum(out=ranks)
