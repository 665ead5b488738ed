"""Number the distinct values of a vector in order of first appearance."""

from typing import Any

import numpy as np
import pandas as pd

from .._types import Ints

_MIN_ID_RANGE = 2**15  # a hash table with fewer ids fits in the CPU cache


def renumber_codes(codes: Ints) -> Ints:
    """Return the same grouping, numbered 0, 1, … in order of first appearance."""
    return factorize_vector(codes)[0]


def is_integer_array(vector: Any) -> bool:
    return isinstance(vector, np.ndarray) and vector.dtype.kind == "i"


def factorize_vector(vector: Any) -> tuple[Ints, Any]:
    """As ``pd.factorize``. Many dense integer ids index an array, which is faster than hashing."""
    n = len(vector)
    may_be_ids = is_integer_array(vector) and n > _MIN_ID_RANGE <= vector[:: n // 100 + 1].max()
    if not (may_be_ids and vector.min() >= 0 and (size := int(vector.max()) + 1) <= 2 * n):
        return pd.factorize(vector)
    table = np.full(size, n, np.min_scalar_type(n))  # each id's first row, and then its code
    np.minimum.at(table, vector, np.arange(n, dtype=table.dtype))
    levels = vector[np.sort(table[table < n])]
    table[levels] = np.arange(len(levels))
    return table.take(vector).astype(np.intp), levels
