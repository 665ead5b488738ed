"""Work on long arrays in blocks that fit in the CPU cache.

Each step of a NumPy formula allocates a temporary array. For millions of rows, most of the time
goes on page faults and memory traffic. A block's temporaries stay in the cache, and are reused.
"""

from collections.abc import Callable

import numpy as np

from ._types import Array

BLOCK_SIZE = 2**15  # values


def split_rows(row_count: int, column_count: int = 1) -> list[slice]:
    """Return consecutive slices of rows, each with about `BLOCK_SIZE` values."""
    step = BLOCK_SIZE // column_count or 1
    if 0 < row_count <= step:
        return [slice(0, row_count)]
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]


def map_blocks(function: Callable[..., Array], *arrays: Array) -> Array:
    """Return ``function(*arrays)``, for a function that maps each row to one result row."""
    if arrays[0].size <= BLOCK_SIZE:
        return function(*arrays)
    first, *blocks = split_rows(len(arrays[0]), arrays[0][:1].size)
    head = function(*(array[first] for array in arrays))
    result = np.empty((len(arrays[0]), *head.shape[1:]), head.dtype)
    result[first] = head
    for block in blocks:
        result[block] = function(*(array[block] for array in arrays))
    return result
