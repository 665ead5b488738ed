"""A fast stable sort, and runs of equal values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._blocks import map_blocks, split_rows
from .._types import Array

# Up to this length, the fixed cost of packing keys exceeds what it saves.
LEXSORT_THRESHOLD = 1000


def sort_stably(
    values: Array, last: Array | None = None, indices: Array | None = None
) -> tuple[Array, Array]:
    """Return the sorting order, and a mask of the indices in it where a new value starts.

    Equal values keep their order, except that those marked in `last` follow the others. With
    `indices`, the values to sort are ``values[indices]``.

    NumPy sorts numbers several times faster than it finds a stable order. So each value's
    index is written into its lowest bits, carried through a plain sort, and read back.
    """
    n = len(values if indices is None else indices)

    def get_values(rows: Any) -> Array:
        return values[rows] if indices is None else values.take(indices[rows])

    if n <= LEXSORT_THRESHOLD:
        selected = get_values(slice(None))
        order = np.lexsort((selected,) if last is None else (last, selected))
        return order, find_run_starts(selected.take(order))
    if last is None and indices is None and is_increasing(values, strict=False):
        return np.arange(n), find_run_starts(values)
    index_bits = (n - 1).bit_length()
    reserved_bits = index_bits + (last is not None)
    low, high = _map_to_integers(np.array([values.min(), values.max()])).tolist()
    width = (high - low).bit_length() + reserved_bits
    dropped_bits, used_bits = max(width - 62, 0), 0
    # Wide keys are sorted as floats, which is faster. The offset keeps those from being subnormal.
    keys, offset = (np.empty(n, np.int32), 0) if width < 32 else (np.empty(n, np.int64), 2**52)
    for block in split_rows(n):
        # Subtracting the minimum clears the bits that all values share. The difference may
        # wrap around, and is correct when read as unsigned.
        bits = (_map_to_integers(get_values(block)) - low).view(np.uint64)
        used_bits |= int(np.bitwise_or.reduce(bits))
        bits >>= dropped_bits
        bits <<= reserved_bits
        if last is not None:
            bits |= np.left_shift(last[block], index_bits, dtype=np.uint64)
        np.add(
            bits.view(np.int64), np.arange(block.start + offset, block.stop + offset), keys[block]
        )
    (keys.view(float) if offset else keys).sort()
    starts = np.ones(n, bool)
    starts[1:] = map_blocks(lambda a, b: a ^ b > 2**reserved_bits - 1, keys[1:], keys[:-1])
    keys &= 2**index_bits - 1
    order = keys.astype(np.int64, copy=False)
    if used_bits % 2**dropped_bits and not starts.all():
        _resolve_key_collisions(get_values, order, starts)
    return order, starts


def _map_to_integers(values: Array) -> Array:
    """Return 64-bit integers in the same order as ``values``."""
    if values.dtype.kind != "f":
        return values if values.dtype == np.uint64 else values.astype(np.int64, copy=False)
    # The bits of a positive float, read as an integer, rise with its value.
    integers, sign = np.abs(values).view(np.int64), values.view(np.int64) >> 63
    integers ^= sign  # these two steps negate the integer where sign is -1
    integers -= sign
    return integers


def _resolve_key_collisions(
    get_values: Callable[[Any], Array], order: Array, starts: Array
) -> None:
    """Correct ``order`` and ``starts`` in place where different values have the same key.

    Colliding keys are adjacent after the sort, so only those entries are sorted again.
    """
    colliding: Any = mark_ties(starts)
    is_sparse = 4 * np.count_nonzero(colliding) < len(colliding)
    colliding = colliding.nonzero()[0] if is_sparse else slice(None)
    full_values = get_values(order[colliding])
    if (full_values[1:] < full_values[:-1]).any():
        suborder = full_values.argsort(kind="stable")
        order[colliding], full_values = order[colliding].take(suborder), full_values.take(suborder)
    starts[colliding] = find_run_starts(full_values)


def find_run_starts(ordered: Array) -> Array:
    """Mark each entry that differs from the one before it."""
    starts = np.empty(len(ordered), bool)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def mark_ties(starts: Array) -> Array:
    """Mark each entry of a run that has more than one."""
    is_tied = ~starts
    is_tied[:-1] |= ~starts[1:]
    return is_tied


def is_increasing(values: Array, strict: bool = True) -> bool:
    """Whether the values rise, or without ``strict`` never fall. The first few usually decide."""
    compare = np.greater if strict else np.greater_equal
    return all(compare(x[1:], x[:-1]).all() for x in (values[:32], values))


def find_run_edges(starts: Array) -> Array:
    """The boundaries of the runs: run r occupies ``edges[r]:edges[r + 1]``."""
    return np.concatenate((starts, [True])).nonzero()[0]


def invert_permutation(order: Array) -> Array:
    """Return the index of each subject in ``order``."""
    inverse = np.empty(len(order), np.int32)
    inverse[order] = np.arange(len(order), dtype=np.int32)
    return inverse
