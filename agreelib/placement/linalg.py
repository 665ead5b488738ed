"""Linear algebra for a stack of small regressions."""

from contextlib import suppress

import numpy as np

from .._blocks import split_rows
from .._types import Array

MIN_RELATIVE_PIVOT = 1e-10


def solve_systems(matrix: Array, vector: Array) -> Array:
    """Solve a stack of positive definite systems, with NaN for each singular one.

    This is Gauss–Jordan elimination. `numpy.linalg.solve` raises for the whole stack at one
    singular resample, and accepts a nearly singular one.
    """
    if len(matrix) == 1:
        return _solve_single_system(matrix[0], vector[0])[None]
    system = np.concatenate([matrix, vector[:, :, None]], axis=2).transpose(1, 2, 0).copy()
    for j in range(vector.shape[1]):
        pivot = system[j, j]
        row = system[j] / np.where(pivot > MIN_RELATIVE_PIVOT * matrix[:, j, j], pivot, np.nan)
        system -= system[:, j, None] * row
        system[j] = row
    return system[:, -1].T


def _solve_single_system(matrix: Array, vector: Array) -> Array:
    """The same by LAPACK, in fewer calls: the pivots are the Cholesky factor's squared diagonal."""
    with suppress(np.linalg.LinAlgError):
        pivots = np.linalg.cholesky(matrix).diagonal() ** 2
        if (pivots > MIN_RELATIVE_PIVOT * matrix.diagonal()).all():
            return np.linalg.solve(matrix, vector)
    return np.full(len(vector), np.nan)


def compute_cross_products(x: Array, weights: Array) -> Array:
    """Return Σ w x xᵀ for each row of weights.

    Two of the three factors are multiplied elementwise: those whose product is smaller.
    """
    batch_size, p = len(weights), x.shape[1]
    total = np.zeros((batch_size, p, p))
    for block in split_rows(len(x), min(p * min(batch_size, p), 64)):
        columns, w = x[block].T, weights[:, block]
        if batch_size <= p:
            total += (w[:, None] * columns) @ columns.T
        else:
            total += (w @ (columns[:, None] * columns).reshape(p * p, -1).T).reshape(total.shape)
    return total


def compute_triangular_factor(x: Array, origin: Array) -> Array:
    """Return the R of x − origin = QR. Replacing a block of rows by its own R leaves it unchanged.

    The first block is kept, because its rows determine the signs of R's rows.
    """
    first, *blocks = split_rows(len(x), 8)
    factors = [np.linalg.qr(x[block] - origin, "r") for block in blocks]
    return np.linalg.qr(np.concatenate([x[first] - origin, *factors]), "r")


def compute_orthonormal_basis(x: Array) -> Array:
    """Return the Q of x = QR, less the columns whose direction would be only rounding error."""
    q, r = np.linalg.qr(x)
    pivots = np.abs(r.diagonal())
    if len(dependent := np.flatnonzero(pivots < MIN_RELATIVE_PIVOT * pivots.max())):
        return compute_orthonormal_basis(np.delete(x, dependent[0], axis=1))
    return q


def compute_linear_predictor(coefficients: Array, x: Array) -> Array:
    """Return ``coefficients @ x.T``, such that equal rows of x give exactly equal values.

    A matrix product may round two equal rows differently, and so break a tie.
    """
    total = coefficients[:, :1] * x[:, 0]
    for j in range(1, x.shape[1]):
        total += coefficients[:, j, None] * x[:, j]
    return total
