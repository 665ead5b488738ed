"""The matrix products of a table of cells, with a column for each subject, in two layouts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._types import Array, Ints


class DenseLayout:
    """Row j holds the cells of rater j."""

    def select_subjects(self, columns: Any) -> DenseLayout:
        return self

    def expand(self, rater_values: Array) -> Array:
        return rater_values[:, None]

    def sum_by_rater(self, table: Array, weights: Array) -> Array:
        return table @ weights

    def sum_outer_products(self, table: Array, weights: Array) -> Array:
        return (table * weights) @ table.T

    def multiply(self, matrix: Array, table: Array) -> Array:
        return matrix @ table


@dataclass(frozen=True)
class PackedLayout:
    """The same products of a table that omits empty cells, given the rater of each of the rest."""

    raters: Ints
    rater_count: int

    def select_subjects(self, columns: Any) -> PackedLayout:
        return PackedLayout(self.raters[:, columns], self.rater_count)

    def expand(self, rater_values: Array) -> Array:
        return rater_values[self.raters]

    def sum_by_rater(self, table: Array, weights: Array) -> Array:
        sums = np.zeros(self.rater_count, table.dtype)
        np.add.at(sums, self.raters.ravel(), (table * weights).ravel())
        return sums

    def sum_outer_products(self, table: Array, weights: Array) -> Array:
        k = self.rater_count
        sums = np.zeros(k * k, table.dtype)
        for raters, row in zip(self.raters, table * weights, strict=True):
            np.add.at(sums, (k * raters + self.raters).ravel(), (row * table).ravel())
        return sums.reshape(k, k)

    def multiply(self, matrix: Array, table: Array) -> Array:
        return np.array([(matrix[row, self.raters] * table).sum(axis=0) for row in self.raters])
