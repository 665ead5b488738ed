"""The normal maximum-likelihood covariance of incomplete rows, by EM, and its influence values.

With precision matrix Ω, a row's missing scores M have conditional covariance C = (Ω_MM)⁻¹. Only
that small block is inverted: the zero-padded inverse of the observed block is K = Ω - ΩCΩ.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .._blocks import map_blocks, split_rows
from .._errors import UndefinedError
from .._types import Bools, Floats, Ints
from .moments import Moments

MAX_EM_ITEMS = 300
MAX_EM_ITERATIONS = 1000
MAX_EM_CELLS = 500_000_000  # of the matrices that are inverted, over all rows and iterations
MIN_EIGENVALUE = 1e-6  # of the standardised items' covariance matrix
EM_ITEM_LIMIT_REASON = f"EM is limited to {MAX_EM_ITEMS} items"
_MIN_ITERATION_LIMIT = 20
_MIN_COMPRESSED_ROWS = 100


def find_missing_patterns(is_missing: Bools) -> tuple[Bools, Ints]:
    """Return the distinct rows of ``is_missing``, and the index of each row among them."""
    codes = np.zeros(len(is_missing), np.intp)
    for start in range(0, is_missing.shape[1], 30):
        bits = is_missing[:, start : start + 30]
        keys = np.einsum("ij,j->i", bits, 1 << np.arange(bits.shape[1], dtype=np.int32))
        codes = pd.factorize((codes << 30) + keys)[0]
    representatives = np.empty(codes.max() + 1, np.intp)
    representatives[codes] = np.arange(len(codes))
    return is_missing[representatives], codes


class _Batch(NamedTuple):
    """The rows that lack the same number of items, m."""

    rows: Ints
    cells: Ints  # rows × m: flat indices into the scores
    codes: Ints  # each row's pattern
    counts: Ints  # each pattern's number of subjects
    blocks: Ints  # patterns × m × m: flat indices into a k × k matrix


def _create_batches(patterns: Bools, codes: Ints, counts: Ints) -> list[_Batch]:
    """``codes`` is each row's index in ``patterns``, and ``counts`` their numbers of subjects."""
    k, sizes, batches = patterns.shape[1], patterns.sum(axis=1), []
    row_sizes = sizes[codes]
    for size in np.unique(sizes[sizes > 0]):
        rows, is_member = np.flatnonzero(row_sizes == size), sizes == size
        columns = patterns[is_member].nonzero()[1].reshape(-1, size)
        member_codes = (is_member.cumsum() - 1)[codes[rows]]
        cells = k * rows[:, None] + columns.take(member_codes, axis=0)
        blocks = k * columns[..., None] + columns[:, None]
        batches.append(_Batch(rows, cells, member_codes, counts[is_member], blocks))
    return batches


def _compress_rows(scores: Floats, codes: Ints, counts: Ints) -> tuple[Floats, Floats, Ints]:
    """Replace a frequent pattern's rows [1, x] by k + 1 rows [c, y] with the same Gram matrix.

    The likelihood depends on that matrix only, so an iteration's cost does not grow with n.
    Return c, y and each new row's pattern.
    """
    k = scores.shape[1]
    is_frequent = counts > max(4 * k, _MIN_COMPRESSED_ROWS)
    is_kept = ~is_frequent[codes]
    parts = [np.column_stack([np.ones(is_kept.sum()), scores[is_kept]])]
    order = np.argsort(codes.astype(np.min_scalar_type(len(counts))), kind="stable")
    for stop, count in zip(counts.cumsum()[is_frequent], counts[is_frequent], strict=True):
        group, gram = order[stop - count : stop], np.zeros((k + 1, k + 1))
        for block in split_rows(count, k // 8 + 1):
            rows = np.column_stack([np.ones(len(group[block])), scores.take(group[block], axis=0)])
            gram += rows.T @ rows
        eigenvalues, vectors = np.linalg.eigh(gram)
        parts.append((vectors * np.sqrt(np.maximum(eigenvalues, 0))).T)
    table = np.vstack(parts)
    new_codes = np.append(codes[is_kept], np.flatnonzero(is_frequent).repeat(k + 1))
    return table[:, 0].copy(), table[:, 1:].copy(), new_codes


class _ConditionalNormal:
    """The distribution of each row's missing scores, given its observed ones."""

    def __init__(self, covariance: Floats, batches: list[_Batch]) -> None:
        try:
            np.linalg.cholesky(covariance - MIN_EIGENVALUE * np.eye(len(covariance)))
        except np.linalg.LinAlgError:
            raise UndefinedError("the EM covariance matrix is singular") from None
        inverse = np.linalg.inv(covariance)
        self.covariance, self.precision = covariance, (inverse + inverse.T) / 2
        self.parts = [(x, np.linalg.inv(self.precision.take(x.blocks))) for x in batches]
        self.covariance_sum = self._sum_blocks([c for _, c in self.parts])

    def impute(self, residuals: Floats) -> Floats:
        """Overwrite the missing cells of C-contiguous ``residuals`` with their expectations."""
        products = residuals @ self.precision
        for batch, c in self.parts:
            shift = np.einsum("ijl,il->ij", c.take(batch.codes, 0), products.take(batch.cells))
            residuals.ravel()[batch.cells] -= shift
        return residuals

    def apply_information(self, direction: Floats, z: Floats, constants: Floats) -> Floats:
        """Multiply a change in the means (row 0) and covariances by the observed information."""
        m, v, precision, n = direction[0], direction[1:], self.precision, constants @ constants
        w, u = precision @ v @ precision, self.impute(constants[:, None] * m + z @ v)
        cwc = self._sum_blocks([c @ w.take(x.blocks) @ c for x, c in self.parts])
        kvk = n * w + precision @ (cwc @ precision - 2 * self.covariance_sum @ w)
        matrix = precision @ (u.T @ z) - kvk / 2
        return np.vstack([constants @ u @ precision, (matrix + matrix.T) / 2])

    def multiply_scores(self, residuals: Floats, direction: Floats) -> Floats:
        """Return the product of each imputed row's score vector and ``direction``."""
        m, v = direction[0], direction[1:]
        b, w = self.precision @ m, self.precision @ v @ self.precision
        influence = map_blocks(lambda x: np.einsum("ij,ij->i", x, b + x @ (w / 2)), residuals)
        influence -= np.vdot(self.precision, v) / 2
        for batch, c in self.parts:
            influence[batch.rows] += (c * w.take(batch.blocks)).sum(axis=(1, 2))[batch.codes] / 2
        return influence

    def solve_information(self, gradient: Floats, residuals: Floats, constants: Floats) -> Floats:
        """Conjugate gradients, preconditioned with the information of complete data."""
        z, residual = residuals @ self.precision, np.vstack([np.zeros(len(gradient)), gradient])
        solution, direction = np.zeros_like(residual), np.zeros_like(residual)
        s, norms = self.covariance, [np.inf]
        for _ in range(MAX_EM_ITERATIONS):
            step = np.vstack([residual[0], 2 * s @ residual[1:]]) @ s
            norms.append(float(np.vdot(residual, step)))
            if norms[-1] <= 1e-16 * norms[1]:
                return solution
            direction = step + norms[-1] / norms[-2] * direction
            product = self.apply_information(direction, z, constants)
            length = norms[-1] / np.vdot(direction, product)
            solution, residual = solution + length * direction, residual - length * product
        raise UndefinedError("items: the information matrix of the EM covariances is singular")

    def _sum_blocks(self, matrices: list[Floats]) -> Floats:
        """Return the sum over rows of each pattern's zero-padded matrix."""
        total = np.zeros(self.precision.size)
        for (batch, _), matrix in zip(self.parts, matrices, strict=True):
            weights = batch.counts[:, None, None] * matrix
            total += np.bincount(batch.blocks.ravel(), weights.ravel(), total.size)
        return total.reshape(self.precision.shape)


def compute_em_moments(scores: Floats) -> Moments:
    """Fit centred ``scores``, with NaN for missing. `UndefinedError` gives the cause of failure."""
    (n, k), is_missing = scores.shape, np.isnan(scores)
    if k > MAX_EM_ITEMS:
        raise UndefinedError(EM_ITEM_LIMIT_REASON)
    patterns, codes = find_missing_patterns(is_missing)
    counts = np.bincount(codes)
    scores = map_blocks(lambda x, mask: np.where(mask, 0, x), scores, is_missing)
    scores = np.ascontiguousarray(scores)
    sd = np.sqrt(np.einsum("ij,ij->j", scores, scores) / (counts @ ~patterns))
    if n <= k or not sd.all():
        raise UndefinedError("EM requires more rows than items, and no constant item")
    cell_count = int(counts @ patterns.sum(axis=1) ** 2) + 10 * k * k
    if (limit := min(MAX_EM_ITERATIONS, MAX_EM_CELLS // cell_count)) < _MIN_ITERATION_LIMIT:
        raise UndefinedError(f"{is_missing.sum():,} missing cells exceed the size limit of EM")
    scores /= sd
    constants, residuals, compressed_codes = _compress_rows(scores, codes, counts)
    _validate_identified(constants, residuals, 1.0 - patterns[compressed_codes])
    batches = _create_batches(patterns, compressed_codes, counts)
    means, covariance = np.zeros(k), np.eye(k)
    for _ in range(limit):
        model = _ConditionalNormal(covariance, batches)
        shift = constants @ model.impute(residuals) / n
        residuals -= constants[:, None] * shift
        means += shift
        covariance = (residuals.T @ residuals + model.covariance_sum) / n
        if max(abs(covariance - model.covariance).max(), abs(shift).max()) < 1e-9:
            break
    else:
        raise UndefinedError(f"EM did not converge in {limit:,} iterations")
    units = np.outer(sd, sd)

    def compute_influence(gradient: Floats) -> Floats:
        """Return each row's score vector, times the inverse information, times ``gradient``."""
        direction = model.solve_information(gradient * units, residuals, constants)
        if len(residuals) == n:  # not compressed
            return model.multiply_scores(residuals, direction)
        full = _ConditionalNormal(model.covariance, _create_batches(patterns, codes, counts))
        return full.multiply_scores(full.impute(scores - means), direction)

    return Moments(means * sd, (covariance + covariance.T) / 2 * units, compute_influence)


def _validate_identified(constants: Floats, residuals: Floats, observed: Floats) -> None:
    """Reject an item that is constant wherever another is observed: the likelihood is then flat."""
    counts = np.rint((observed.T * constants**2) @ observed)
    means = (observed.T * constants) @ residuals / counts
    variances = observed.T @ residuals**2 / counts - means**2
    if ((variances < 1e-12) & (counts == counts.diagonal()[:, None])).any():
        raise UndefinedError("an item is constant in all the rows that have another item")
