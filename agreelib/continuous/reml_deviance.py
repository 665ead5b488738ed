"""The restricted likelihood of crossed subject and rater effects, and its gradient.

``variances`` are those of subjects, raters, the interaction and, with replicates, the residual.
Every expression is analytic, so complex variances give exact derivatives (the complex step).
"""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array, Floats, Ints
from .cell_layout import DenseLayout, PackedLayout


class Cells(NamedTuple):
    """Sufficient statistics. The tables have a row for each rater, a column for each subject."""

    means: Floats  # 0 in an empty cell
    counts: Ints
    within_squares: Floats  # each subject's sum of squares within cells
    within_df: Floats
    frequencies: Floats  # the number of subjects that each column represents
    layout: DenseLayout | PackedLayout = DenseLayout()  # which rater each row refers to

    def select_subjects(self, columns: Any) -> Cells:
        arrays = (x[..., columns] for x in self[:-1])
        return Cells._make([*arrays, self.layout.select_subjects(columns)])


class Evaluation(NamedTuple):
    deviance: float  # -2 × the restricted log likelihood, up to a constant
    gradient: Array
    rater_means: Array  # their best linear unbiased predictions
    covariance: Array  # of the errors of those predictions


class SubjectPrecision:
    """The inverse covariance of each subject's cell means, given the rater effects.

    By Sherman–Morrison it is diag(w) - (t - g)·ppᵀ, where w is the precision of each cell, t = Σw,
    p = w/t, and g is the precision of the weighted mean pᵀy.
    """

    def __init__(self, cells: Cells, variances: Array) -> None:
        residual = variances[3] if len(variances) > 3 else 0
        noise = variances[2] + residual / np.arange(1, cells.counts.max() + 1)
        self.w = np.append(0, 1 / noise)[cells.counts]
        self.t = self.w.sum(axis=0)
        self.p, self.g = self.w * (inverse_t := 1 / self.t), 1 / (variances[0] + inverse_t)
        # The part of each subject's deviance that does not involve the cell means.
        self.constant = np.append(0, np.log(noise))[cells.counts].sum(axis=0)
        self.constant += _compute_logarithm(1 + variances[0] * self.t)  # of t/g
        if residual:
            self.constant += cells.within_df * np.log(residual) + cells.within_squares * (
                1 / residual
            )

    def multiply(self, values: Array) -> tuple[Array, Array]:
        """Return V⁻¹·values and its column sums, which are computed without cancellation."""
        means = (self.p * values).sum(axis=0)
        sums = self.g * means
        return self.w * (values - means) + self.p * sums, sums


def _compute_logarithm(z: Array) -> Array:
    """As ``np.log`` if the imaginary part is an infinitesimal step, and several times faster."""
    return np.log(z.real) + 1j * (z.imag / z.real) if np.iscomplexobj(z) else np.log(z)


def evaluate_deviance(cells: Cells, variances: Array) -> Evaluation:
    """Integrate out the grand mean and the rater effects, with k × k matrices."""
    inverse, f, layout = SubjectPrecision(cells, variances), cells.frequencies, cells.layout
    w, t, p, g = inverse.w, inverse.t, inverse.p, inverse.g
    a = np.diag(layout.sum_by_rater(w, f)) - layout.sum_outer_products(p, f * (t - g))
    b = layout.sum_by_rater(inverse.multiply(cells.means)[0], f)
    m = np.eye(len(a)) + variances[1] * a
    m_inverse = np.linalg.inv(m)
    h, ah = m_inverse.sum(axis=1), m_inverse @ layout.sum_by_rater(p, f * g)
    mean_precision = ah.sum()
    covariance = variances[1] * m_inverse + np.outer(h, h) / mean_precision
    rater_means, rater_scores = covariance @ b, m_inverse @ b - ah * (h @ b / mean_precision)

    residuals = cells.means - layout.expand(rater_means)
    z, z_sums = inverse.multiply(residuals)
    rater_squares = rater_scores @ rater_scores
    deviance = (inverse.constant + (z * residuals).sum(axis=0)) @ f + variances[1] * rater_squares
    deviance += np.linalg.slogdet(m.real)[1] + np.log(mean_precision)

    # For a variance with covariance structure G, the derivative is tr(PG) - yᵀPGPy.
    cp, shrinkage = layout.multiply(covariance, p), variances[0] * g
    pcp = (p * cp).sum(axis=0)
    leverage = layout.expand(covariance.diagonal()) - 2 * shrinkage * cp + shrinkage**2 * pcp
    cell_terms = w * (1 - shrinkage * p - w * leverage) - z * z
    gradient = [
        (g - z_sums**2 - g * g * pcp) @ f,
        np.sum(a * m_inverse) - ah @ ah / mean_precision - rater_squares,
        cell_terms.sum(axis=0) @ f,
    ]
    if len(variances) > 3:
        within_terms = (cells.within_df - cells.within_squares / variances[3]) / variances[3]
        gradient.append(((cell_terms / np.maximum(cells.counts, 1)).sum(axis=0) + within_terms) @ f)
    return Evaluation(float(deviance.real), np.array(gradient), rater_means, covariance)


def compute_subject_deviances(cells: Cells, variances: Array, fit: Evaluation) -> Any:
    """Return the derivative of the deviance in each subject's frequency."""
    inverse, layout = SubjectPrecision(cells, variances), cells.layout
    residuals = cells.means - layout.expand(fit.rater_means)
    squares = (inverse.multiply(residuals)[0] * residuals).sum(axis=0)
    pcp = (inverse.p * layout.multiply(fit.covariance, inverse.p)).sum(axis=0)
    trace = (layout.expand(fit.covariance.diagonal()) * inverse.w).sum(axis=0)
    trace -= (inverse.t - inverse.g) * pcp
    return inverse.constant + squares + trace


def pack_cells(cells: Cells) -> Cells:
    """Drop the empty cells of a sparse design, in which they would take most of the time."""
    is_empty = cells.counts == 0
    if 6 * (size := len(is_empty) - is_empty.sum(axis=0).min()) > len(is_empty):
        return cells
    raters = np.argsort(is_empty, axis=0, kind="stable")[:size].copy()
    means = np.take_along_axis(cells.means, raters, axis=0)
    counts = np.take_along_axis(cells.counts, raters, axis=0)
    return cells._replace(means=means, counts=counts, layout=PackedLayout(raters, len(is_empty)))


def compress_cells(cells: Cells) -> Cells:
    """Replace many subjects that have the same counts by 2k with the same mean and covariance.

    The deviance depends on those moments only, so an iteration's cost does not grow with n.
    """
    (k, n), base = cells.counts.shape, int(cells.counts.max()) + 1
    if n < 300 or base**k > 2**62:
        return cells
    keys = base ** np.arange(k) @ cells.counts
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
    edges = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
    is_large = np.diff(edges) > 8 * k
    parts = [list(cells.select_subjects(order[~is_large.repeat(np.diff(edges))])[:-1])]
    for start, stop in zip(edges[:-1][is_large], edges[1:][is_large], strict=True):
        group = order[start:stop]
        means = cells.means.take(group, axis=1)
        center = means.mean(axis=1, keepdims=True)
        root = np.linalg.qr((means - center).T, mode="r").T * np.sqrt(k / len(group))
        totals = cells.within_squares[group].mean(), cells.within_df[group[0]], len(group) / (2 * k)
        counts = cells.counts[:, group[: 2 * k]]
        parts.append([center + np.c_[root, -root], counts, *(np.full(2 * k, x) for x in totals)])
    return Cells._make(
        [*(np.concatenate(x, axis=-1) for x in zip(*parts, strict=True)), cells.layout]
    )
