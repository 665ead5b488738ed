"""The two estimators of ROC(u | z) = Φ(α₀ + βᵀz + α₁Φ⁻¹(u)), and the one solver they share.

Here θ = (α₀, β, α₁): the slope comes last. In both likelihoods `z` has a row for each case and
starts with a constant, and `above` and `weights` have a row for each resample and a column for
each case, whose placement value is above/m. All cases share their controls, so `m` has one column.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from .._blocks import split_rows
from .._types import Array, Floats, Seed
from ..placement import Placements, Sample, compute_cross_products, run_bootstrap, solve_systems

ROUNDING_TOLERANCE = 1e-12  # a·m is compared with integers, and 0.07 × 100 > 7 in floating point
ITERATION_LIMIT = 50
MAX_BINARY_CELLS = 20_000_000
SQRT_TWO_PI = np.sqrt(2 * np.pi)


def compute_pepe_cai_terms(
    censored_eta: Floats, eta_sum_of_squares: Floats, n: Floats, slope: Floats
) -> tuple[Floats, Floats]:
    """The log-likelihood of each case outside [a, b], and its sum over the n cases inside."""
    censored = compute_log_normal_cdf(censored_eta)  # at η(a) if Û < a, and at −η(b) if Û > b
    uncensored = scipy.special.xlogy(n, slope) - eta_sum_of_squares / 2  # Σ (log α₁ − η(Û)²/2)
    return censored, uncensored


def compute_log_normal_cdf(x: Floats) -> Floats:
    """Return log Φ(x), by the faster plain logarithm where Φ cannot underflow."""
    return np.log(scipy.special.ndtr(x)) if x.min() > -30 else scipy.special.log_ndtr(x)


def fit_placements(
    sample: Sample,
    z: Floats,
    fpr_range: tuple[float, float],
    method: str,
    continuity_correction: bool,
    n_resamples: int,
    rng: Seed,
) -> Floats:
    """Return (α₀, β, α₁) for the sample, NaN if not finite, and for each bootstrap resample."""
    point_count = int(sample.observed.m.max() * (fpr_range[1] - fpr_range[0])) + 1
    cell_count, p = 0 if method == "pepe-cai" else len(z) * point_count, z.shape[1] + 1
    if cell_count * p > MAX_BINARY_CELLS:
        raise ValueError(
            f"method='alonzo-pepe' requires {len(z):,} cases × {point_count:,} grid points × {p} "
            f"coefficients, and the limit is {MAX_BINARY_CELLS:,}: use method='pepe-cai', whose "
            "memory is linear"
        )

    def fit_model(drawn: Placements, start: Floats, tolerance: float) -> Floats:
        arguments = z, drawn.above + drawn.tied / 2, drawn.m, drawn.weights, fpr_range
        if method == "pepe-cai":
            model = create_pepe_cai_likelihood(*arguments, continuity_correction)
        else:
            model = create_alonzo_pepe_likelihood(*arguments)
        return maximize_likelihood(model, start, tolerance)

    with np.errstate(all="ignore"):
        fits = fit_model(sample.observed, np.eye(p)[-1], 1e-7)
    if n_resamples == 0 or np.isnan(fits).any():
        return fits
    # Newton's last step squares the error, so resamples are accurate to about four digits.
    refit_model = partial(fit_model, start=fits[0], tolerance=1e-2)
    return np.vstack([fits, run_bootstrap(sample, refit_model, n_resamples, rng, cell_count)])


class Likelihood(NamedTuple):
    """ℓ(θ) = Σ w log Φ(xᵀθ) + n log α₁ − θᵀSθ/2, for each resample. It is concave."""

    x: Array  # resample, coefficient, probit term
    w: Array
    n: Array
    s: Array

    def compute_newton_step(self, theta: Array) -> tuple[Array, Array]:
        """Return the log-likelihood at θ, and Newton's step from there."""
        s_theta: Array = np.matvec(self.s, theta)
        n, slope = self.n, theta[:, -1]
        squares, total, score, information = np.vecdot(theta, s_theta), 0, -s_theta, self.s.copy()
        score[:, -1] += n / slope
        information[:, -1, -1] += n / slope**2
        for block in split_rows(self.w.shape[1], 2):
            x, w = self.x[:, :, block], self.w[:, block]
            eta: Array = np.vecmat(theta, x)
            log_p, uncensored = compute_pepe_cai_terms(eta, squares, n, slope)
            mills = np.exp(-0.5 * eta**2 - log_p) / SQRT_TWO_PI
            weighted = w * mills
            total += np.vecdot(w, log_p)
            score += np.matvec(x, weighted)
            information += (x * (weighted * (mills + eta))[:, None]) @ x.mT
        return total + uncensored, solve_systems(information, score)


def create_pepe_cai_likelihood(
    z: Array,
    above: Array,
    m: Array,
    weights: Array,
    fpr_range: tuple[float, float],
    continuity_correction: bool,
) -> Likelihood:
    """Pepe and Cai's pseudo-likelihood: a normal regression of Φ⁻¹(U), censored outside [a, b]."""
    low, high = fpr_range[0] * m, fpr_range[1] * m
    if continuity_correction:
        low = np.minimum(np.floor(low * (1 + ROUNDING_TOLERANCE)) + 0.5, high)
    blocks = split_rows(len(z))
    parts = [_create_pepe_cai_block(z[i], above[:, i], m, weights[:, i], low, high) for i in blocks]
    if len(parts) > 1:
        x, w, n, s = zip(*parts, strict=True)
        parts = [Likelihood(np.concatenate(x, axis=2), np.hstack(w), np.sum(n, 0), np.sum(s, 0))]
    parts[0].s[parts[0].n == 0] = np.nan
    return parts[0]


def _create_pepe_cai_block(
    z: Array, above: Array, m: Array, weights: Array, low: Array, high: Array
) -> Likelihood:
    is_below = above < low * (1 - ROUNDING_TOLERANCE)
    is_above = above > high * (1 + ROUNDING_TOLERANCE)
    probit = _compute_probits(above, m, low, high)

    # A case inside [a, b] adds log α₁ − η²/2, so these cases enter through cross-products alone.
    inside = weights * ~(is_below | is_above)
    s = np.empty((len(weights), z.shape[1] + 1, z.shape[1] + 1))
    s[:, :-1, :-1] = compute_cross_products(z, inside)
    weighted = inside * probit
    s[:, -1, :-1] = s[:, :-1, -1] = weighted @ z
    s[:, -1, -1] = np.vecdot(weighted, probit)

    # A case below a adds log Φ(η(a)), and a case above b adds log Φ(−η(b)).
    censored = weights - inside
    case, index = _find_nonzero_weights(censored)
    x = np.concatenate([z.T.take(case, axis=1), probit.take(index)[None]])
    x *= 1 - 2.0 * is_above.take(index)
    return Likelihood(x.swapaxes(0, 1), censored.take(index), inside.sum(axis=1), s)


def _compute_probits(above: Array, m: Array, low: Array, high: Array) -> Array:
    """Return Φ⁻¹(Û), with Û clipped to [a, b]. A lookup table is used if m is constant."""
    if 2 * m[0, 0] > above.size or (m != m[0, 0]).any():
        return scipy.special.ndtri(np.minimum(np.maximum(above, low), high) / m)
    counts = np.arange(0, m[0, 0] + 0.5, 0.5)  # a tie counts a half
    table = scipy.special.ndtri(np.clip(counts, low[0, 0], high[0, 0]) / m[0, 0])
    return table.take((2 * above).astype(np.intp))


def create_alonzo_pepe_likelihood(
    z: Array, above: Array, m: Array, weights: Array, fpr_range: tuple[float, float]
) -> Likelihood:
    """Alonzo and Pepe's probit regression of 1{U ≤ u}, for every case and u = j/m in [a, b]."""
    case, index = _find_nonzero_weights(weights)
    above, weights = above.take(index)[:, :, None], weights.take(index)[:, :, None]
    m = m[:, :, None]
    first = np.ceil(fpr_range[0] * m * (1 - ROUNDING_TOLERANCE))
    last = np.minimum(np.floor(fpr_range[1] * m * (1 + ROUNDING_TOLERANCE)), m - 1)
    j = first + np.arange(int((last - first).max(initial=0)) + 1)
    is_on_grid = j <= last
    side = np.where(above <= j, 1.0, -1.0)
    batch_size, size = len(weights), z.shape[1] + 1
    x = np.empty((batch_size, size, *side.shape[1:]))
    np.multiply(z[case].mT[..., None], side[:, None], out=x[:, :-1])
    np.multiply(scipy.special.ndtri(np.where(is_on_grid, j / m, 0.5)), side, out=x[:, -1])
    s = np.zeros((batch_size, size, size))
    s[~(weights * (first < above) * (above <= last)).any(axis=(1, 2))] = np.nan  # a flat curve
    terms = (weights * is_on_grid).reshape(batch_size, -1)
    return Likelihood(x.reshape(batch_size, size, -1), terms, np.zeros(batch_size), s)


def _find_nonzero_weights(weights: Array) -> tuple[Array, Array]:
    """Return the indices of each row's nonzero weights, padded with zero weights to one width.

    They are returned twice: as column indices, and as indices into the flattened array.
    """
    (batch_size, case_count), is_zero = weights.shape, weights == 0
    width = max(1, case_count - is_zero.sum(axis=1).min())
    columns = np.argsort(is_zero, axis=1, kind="stable")[:, :width]
    return columns, columns + case_count * np.arange(batch_size)[:, None]


def maximize_likelihood(likelihood: Likelihood, start: Array, tolerance: float) -> Array:
    """Newton's method with step halving; NaN where there is no finite maximum.

    Convergence is judged on the step. Under separation the score tends to 0 as at a
    maximum, but the steps stay large until the information is singular.
    """
    batch_size = len(likelihood.n)
    result = np.full((batch_size, len(start)), np.nan)
    active, theta = np.arange(batch_size), start[None].repeat(batch_size, axis=0)
    value, step = likelihood.compute_newton_step(theta)
    for _ in range(ITERATION_LIMIT):
        size = np.abs(step).max(axis=1)
        is_active = size > tolerance
        if not is_active.all():
            has_converged = size <= tolerance
            result[active[has_converged]] = (theta + step)[has_converged]
            if not is_active.any():
                break
            likelihood = Likelihood(*(part[is_active] for part in likelihood))
            active, theta, value, step = (x[is_active] for x in (active, theta, value, step))
        new_theta = theta + step
        new_value, new_step = likelihood.compute_newton_step(new_theta)
        is_rejected = ~(new_value >= value - 1e-11 * np.abs(value))
        if is_rejected.any():
            new_theta[is_rejected], new_value[is_rejected] = theta[is_rejected], value[is_rejected]
            new_step[is_rejected] = step[is_rejected] / 2
        theta, value, step = new_theta, new_value, new_step
    return result
