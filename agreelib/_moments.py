"""Means and variances between and within subjects, with each subject's influence value."""

from dataclasses import dataclass

import numpy as np

from ._blocks import split_rows
from ._types import Floats


@dataclass(frozen=True)
class Replicates:
    """Each subject's number of readings, their mean, and their sum of squares about it."""

    counts: Floats
    means: Floats
    sums_of_squares: Floats

    @property
    def df(self) -> float:
        return float(self.counts.sum()) - len(self.counts)

    def compute_within_variance(self) -> tuple[float, Floats]:
        """Return the pooled within-subject variance and its influence values."""
        variance = float(self.sums_of_squares.sum()) / self.df
        return variance, (self.sums_of_squares - variance * (self.counts - 1)) / self.df

    def scale_within_variance(self, factors: Floats) -> tuple[float, Floats]:
        """Return the pooled variance times the mean of ``factors``, and its influence values."""
        variance, influence = self.compute_within_variance()
        factor = float(factors.mean())
        return factor * variance, factor * influence + variance * (factors - factor) / len(factors)


def summarize_replicates(values: Floats, origin: float = 0.0) -> Replicates:
    """Summarise ``values - origin``, with NaN for missing and at least one reading in each row."""
    counts, means, squares = np.empty((3, len(values)))
    for rows in split_rows(*values.shape):
        block, ones = values[rows] - origin, np.ones(values.shape[1])
        is_present = ~np.isnan(block)
        counts[rows] = is_present @ ones
        means[rows] = np.where(is_present, block, 0) @ ones / counts[rows]
        squares[rows] = np.where(is_present, block - means[rows, None], 0) ** 2 @ ones
    # Equal readings can differ from their mean by its rounding error.
    tied = np.flatnonzero((squares > 0) & (squares < 1e-24 * means**2))
    squares[tied] *= np.fmax.reduce(values[tied], axis=1) > np.fmin.reduce(values[tied], axis=1)
    return Replicates(counts, means, squares)


def compute_mean_square(squares: Floats) -> tuple[float, Floats]:
    """Return the sum of ``squares`` over n - 1, and overwrite them with its influence values."""
    total, n = float(squares.sum()), len(squares)
    squares -= total / n
    squares /= n - 1
    return total / (n - 1), squares


def center_columns(values: Floats, out: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the deviations from the column means, exactly 0 if constant, and those means."""
    first_row = values[0].copy()
    deviations = np.subtract(values, first_row, out=out)
    blocks = [deviations[rows] for rows in split_rows(len(values))]
    offset = sum(np.ones(len(block)) @ block for block in blocks) / len(values)
    deviations -= offset
    return deviations, first_row + offset
