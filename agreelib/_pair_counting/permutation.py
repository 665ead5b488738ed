"""For each entry of a permutation, count the entries that are both earlier and smaller.

Split the sequence into blocks. An earlier entry lies either in an earlier block, and one sweep
from left to right counts all of those, or in the same block, which is the same problem again
on a shorter sequence. Blocks of one length are stacked as rows and processed together.

Consider 4 0 3 | 1 5 2. The sweep records 0, 3 and 4, of which 1, 3 and 1 are below the
entries of the second block. Within the blocks the counts are 0 0 1 and 0 1 1. Adding the two
gives the answer, 0 0 1 1 4 2.

A weight is None (every entry counts once), a mask (only the marked entries count) or an
array of int64.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._types import Array

# Up to these lengths, pairwise comparison (weights) and bitsets (masks) are faster than blocks.
PAIRWISE_THRESHOLD, BITSET_THRESHOLD = 256, 1200
# The maximum length of a block that is compared pairwise, and the number of blocks at which a
# sweep's cumulative sums cost as much as the rest of it.
MASK_BLOCK_TUNING = (64, 500)
WEIGHT_BLOCK_TUNING = (20, 24)
# The entries in one step of a sweep, and in one batch of pairwise comparisons: enough to hide the
# overhead of a NumPy call, and few enough for the CPU cache.
SWEEP_SIZE, PAIRWISE_SIZE = 2**13, 2**17


def sum_earlier_smaller(rank: Array, weights: Sequence[Array | None]) -> list[Array]:
    """For each weight w and each index i, the sum of w[j] over j < i with rank[j] < rank[i]."""
    n, is_weighted = len(rank), any(get_sum_dtype(w) is np.int64 for w in weights)
    if n <= BITSET_THRESHOLD and not is_weighted:
        return _intersect_bitsets(rank, weights)
    if n <= PAIRWISE_THRESHOLD:
        mask = (rank < rank[:, None]) & np.tri(n, k=-1, dtype=bool)
        return [(mask if w is None else mask * w).sum(1, dtype=get_sum_dtype(w)) for w in weights]

    block_count, depth = choose_blocks(n, is_weighted)
    padding = -n % block_count**depth
    # Padding comes last, so it adds nothing to the sums of the real entries.
    rows = np.concatenate((rank, np.arange(n, n + padding)), dtype=np.int32)[None]
    weights = [w if w is None else np.append(w, np.zeros(padding, w.dtype))[None] for w in weights]
    sums: list[Array] = [np.zeros(rows.shape, get_sum_dtype(w)) for w in weights]
    _add_within_rows(rows, weights, sums, block_count, depth)
    return [total[0, :n] for total in sums]


def choose_blocks(n: int, is_weighted: bool) -> tuple[int, int]:
    """Return the blocks in a row and the levels of splitting, by an estimate of the time.

    A level costs one unit for each entry, and for each block a cumulative sum and some calls.
    """
    max_length, break_even = WEIGHT_BLOCK_TUNING if is_weighted else MASK_BLOCK_TUNING
    options = [(math.ceil((n / max_length) ** (1 / depth)), depth) for depth in range(1, 8)]
    return min(options, key=lambda x: x[1] * (1 + x[0] * (1 / break_even + 1400 / n)))


def _add_within_rows(
    rows: Array, weights: Sequence[Array | None], sums: list[Array], block_count: int, depth: int
) -> None:
    """Add each row's result to ``sums``, splitting the row into blocks ``depth`` times."""
    length = rows.shape[1] // block_count if depth else rows.shape[1]
    step = max((SWEEP_SIZE if depth else PAIRWISE_SIZE) // length, 1)
    for start in range(0, len(rows), step):
        batch = slice(start, start + step)
        batch_weights = [w if w is None else w[batch] for w in weights]
        batch_sums = [total[batch] for total in sums]
        if not depth:
            _compare_within_rows(rows[batch], batch_weights, batch_sums)
            continue
        _sweep_blocks(rows[batch], batch_weights, batch_sums, length, rerank=depth > 1)
        blocks, *block_sums = (x.reshape(-1, length) for x in (rows[batch], *batch_sums))
        block_weights = [w if w is None else w.reshape(-1, length) for w in batch_weights]
        _add_within_rows(blocks, block_weights, block_sums, block_count, depth - 1)


class _RankSet:
    """The ranks seen so far in each row: 64 to a word, with the count up to each word's end."""

    def __init__(self, row_count: int, word_count: int) -> None:
        self.words = np.zeros((row_count, word_count), np.uint64)
        self.cumulative = np.zeros((row_count, word_count), np.int32)

    def add_ranks(self, word: Array, bits: Array) -> None:
        np.add.at(self.words.ravel(), word.ravel(), bits.ravel())
        self.cumulative[:] = np.bitwise_count(self.words)
        self.cumulative.cumsum(1, out=self.cumulative)

    def count_smaller(self, word: Array, shift: Array) -> Array:
        """The count to the end of the word, less its bits from ``shift`` upwards."""
        return self.cumulative.take(word) - np.bitwise_count(self.words.take(word) >> shift)


def _sweep_blocks(
    rows: Array, weights: Sequence[Array | None], sums: list[Array], length: int, rerank: bool
) -> None:
    """Add to ``sums`` the weight of the smaller entries in earlier blocks of the same row.

    The weights of the processed blocks are stored by rank, so one cumulative sum gives the result
    for the whole next block. For weights of 0 and 1, a `_RankSet` makes that sum 64 times shorter.

    With ``rerank``, each entry is replaced by its rank within its block. That is the number of
    smaller entries that the block added, so it needs no sort.
    """
    row_count, word_count = len(rows), math.ceil(rows.shape[1] / 64)
    row_start = np.arange(row_count)[:, None] * 64 * word_count
    all_seen = _RankSet(row_count, word_count)
    seen_by_weight: list[Any] = [
        _RankSet(row_count, word_count)
        if get_sum_dtype(w) is np.int32
        else np.zeros((2, row_count, 64 * word_count), np.int64)
        for w in weights
    ]
    for start in range(0, rows.shape[1], length):
        block = np.s_[:, start : start + length]
        index = rows[block].astype(np.intp)
        if row_count > 1:
            index += row_start
        word, shift = index >> 6, (index & 63).view(np.uint64)
        bits = np.uint64(1) << shift
        smaller = all_seen.count_smaller(word, shift)
        all_seen.add_ranks(word, bits)
        if rerank:
            rows[block] = all_seen.count_smaller(word, shift) - smaller
        for weight, seen, total in zip(weights, seen_by_weight, sums, strict=True):
            if weight is None:
                total[block] += smaller
            elif weight.dtype == bool:
                total[block] += seen.count_smaller(word, shift)
                seen.add_ranks(word, bits * weight[block])
            else:
                if start:
                    total[block] += seen[0].cumsum(1, out=seen[1]).take(index)
                seen[0].ravel()[index] = weight[block]


def _compare_within_rows(rows: Array, weights: Sequence[Array | None], sums: list[Array]) -> None:
    """Count pairwise within short rows, and add the result to ``sums``.

    One step compares entry j of every row with all later entries. Transposed, the integers are
    narrow and contiguous, so the comparisons use SIMD instructions.
    """
    columns = rows.T.astype(np.min_scalar_type(rows.max()), order="C")
    weights = [w if w is None else w.T.copy() for w in weights]
    counts = [np.zeros(columns.shape, "u1" if x.dtype == np.int32 else "i8") for x in sums]
    for j in range(len(columns) - 1):
        larger = columns[j + 1 :] > columns[j]
        for count, w in zip(counts, weights, strict=True):
            count[j + 1 :] += (larger if w is None else larger * w[j]).view(count.dtype)
    for total, count in zip(sums, counts, strict=True):
        total += count.T


def get_sum_dtype(weight: Array | None) -> type:
    """Return the narrowest integer dtype that holds any sum of ``weight``."""
    return np.int32 if weight is None or weight.dtype == bool else np.int64


def _intersect_bitsets(rank: Array, masks: Sequence[Array | None]) -> list[Array]:
    """Count in a short sequence, with no loop over blocks.

    Each entry has two bitsets of ranks: the earlier ranks and the smaller ranks. Its count is
    the size of their intersection.
    """
    n = len(rank)
    word, bit = rank >> 6, np.uint64(1) << (rank & 63).astype(np.uint64)
    bits_below = np.maximum(rank - np.arange(0, n, 64)[:, None], 0).view(np.uint64)
    below = (np.uint64(1) << bits_below) - np.uint64(1)  # a shift of 64 or more fills the word
    counts = []
    for mask in masks:
        seen = np.zeros_like(below)
        seen[word, np.arange(n)] = bit if mask is None else bit * mask
        counts.append(np.bitwise_count(seen.cumsum(1) & below).sum(0, dtype=np.int32))
    return counts
