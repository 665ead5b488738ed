"""Rating patterns: the number of a subject's ratings in each category.

Subjects with one pattern have one influence value, which is computed once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._types import Array, Floats, Ints

_ENUMERATION_THRESHOLD = 24  # a pattern with more entries is summed on its own


class PatternSample(NamedTuple):
    """A sample of subjects, grouped by rating pattern."""

    expand: Callable[[Floats], Floats]  # from a value for each pattern to one for each row
    counts: Floats  # the number of subjects with each pattern
    pseudocounts: Floats  # what the default interval adds to counts


@dataclass(frozen=True)
class RatingPatternCounts:
    """The sparse matrix r_ij of pattern i's ratings in category j: its entries, in order of i."""

    pattern: Ints
    category: Ints
    count: Array
    category_count: int

    @cached_property
    def sizes(self) -> Floats:
        """r_i, the number of ratings in each pattern."""
        return self.sum_by_pattern(1.0)

    def sum_by_pattern(self, x: Floats | float) -> Array:
        """Return Σ_j r_ij x_ij."""
        return np.bincount(self.pattern, self.count * x)

    def sum_by_category(self, x: Floats) -> Array:
        """Return Σ_i r_ij x_ij."""
        return np.bincount(self.category, self.count * x, self.category_count)

    def count_disagreements(self) -> Floats:
        """Return each pattern's number of ordered pairs of ratings in different categories."""
        return self.sizes**2 - self.sum_by_pattern(self.count)

    def sum_distances(
        self,
        compute_distance: Callable[[Ints, Ints], Floats],
        sum_pattern_distances: Callable[[Ints, Floats], float],
    ) -> Floats:
        """Return each pattern's sum of a symmetric distance over ordered pairs of its ratings.

        ``sum_pattern_distances`` computes that from the categories and counts of one long pattern.
        """
        sums, lengths = np.zeros(len(self.sizes)), np.bincount(self.pattern)
        is_long, stops = lengths > _ENUMERATION_THRESHOLD, lengths.cumsum()
        for i in np.flatnonzero(is_long):
            entries = slice(stops[i] - lengths[i], stops[i])
            sums[i] = sum_pattern_distances(self.category[entries], self.count[entries] * 1.0)
        first = np.flatnonzero(~is_long[self.pattern])
        for lag in range(1, lengths[~is_long].max(initial=0)):
            first = first[first + lag < len(self.pattern)]
            first = first[self.pattern[first] == self.pattern[first + lag]]
            pair_counts = 2.0 * self.count[first] * self.count[first + lag]
            distances = compute_distance(self.category[first], self.category[first + lag])
            sums += np.bincount(self.pattern[first], pair_counts * distances, len(sums))
        return sums


def create_pseudocount_table(is_used: Array, is_weighted: bool, rating_count: float = 2) -> Floats:
    """Return a two-rater table of two pseudo-subjects: one rated at random, one in agreement.

    Each has weight 1 for two nominal ratings. A larger mean ``rating_count``, or weights on more
    than two categories, make the coefficient less discrete, so a smaller weight is enough.
    """
    category_count = np.count_nonzero(is_used)
    weight = min(max(2 / rating_count, 1 / 2), 2 / 3 if is_weighted and category_count > 2 else 1)
    margin = is_used / category_count
    return weight * (np.outer(margin, margin) + np.diag(margin))


def count_patterns(
    codes: list[Ints], category_count: int, is_weighted: bool, has_pseudocounts: bool = True
) -> tuple[RatingPatternCounts, PatternSample]:
    """Group the subjects by each rater's ``codes`` (-1 if missing). Pseudo-subjects come last."""
    row_patterns, table = _factorize_rows(codes, category_count)
    counts, is_rated = np.bincount(row_patterns).astype(float), table >= 0
    cells = (table + category_count * np.arange(len(counts)))[is_rated]
    pseudocounts = np.zeros(len(counts))
    if has_pseudocounts:
        is_used = np.bincount(table[is_rated], minlength=category_count) > 0
        is_used |= np.count_nonzero(is_used) == 1
        rating_count = (is_rated @ counts).sum() / len(row_patterns)
        weights = create_pseudocount_table(is_used, is_weighted, rating_count)
        first, second = weights.nonzero()
        offsets = category_count * np.arange(len(counts), len(counts) + len(first))
        cells = np.concatenate([cells, offsets + first, offsets + second])
        counts = np.concatenate([counts, np.zeros(len(first))])
        pseudocounts = np.concatenate([pseudocounts, weights[first, second]])
    if category_count * len(counts) <= 4 * len(cells):  # counting is then faster than sorting
        cells = (cell_counts := np.bincount(cells)).nonzero()[0]
        cell_counts = cell_counts[cells]
    else:
        cells, cell_counts = np.unique(cells, return_counts=True)
    pattern, category = np.divmod(cells, category_count)
    patterns = RatingPatternCounts(pattern, category, cell_counts, category_count)
    return patterns, PatternSample(partial(np.take, indices=row_patterns), counts, pseudocounts)


def _factorize_rows(codes: list[Ints], category_count: int) -> tuple[Ints, Ints]:
    """Return each row's pattern index, and each rater's code in one row with each pattern."""
    n, base = len(codes[0]), len(codes) + 1
    if n <= 1000 or category_count * np.log2(base) >= 62:
        return np.arange(n), np.array(codes)
    # A row's counts by category are the digits of one integer; a missing rating adds 0.
    powers = np.append(base ** np.arange(category_count, dtype=np.int64), 0)
    row_patterns, keys = pd.factorize(sum(powers.take(rater) for rater in codes))
    representatives = np.empty(len(keys), dtype=np.intp)
    representatives[row_patterns] = np.arange(n)
    return row_patterns, np.array([rater[representatives] for rater in codes])
