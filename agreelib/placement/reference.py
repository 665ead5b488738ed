"""The reference model: the mean and SD of the controls' marker."""

from dataclasses import dataclass

import numpy as np

from .._blocks import split_rows
from .._types import Floats
from .linalg import compute_cross_products, compute_linear_predictor, solve_systems

ITERATION_LIMIT = 300
_RESIDUAL_UNIT = 2.0**-40  # the controls' markers are scaled to at most 1


@dataclass(frozen=True)
class Reference:
    """One group's markers, controls first, with the design matrices of their mean and log-SD."""

    controls: slice  # indices among the sample's rows
    cases: slice  # indices among the sample's cases
    marker: Floats
    mean: Floats
    log_sd: Floats | None = None

    @property
    def m(self) -> int:
        """The number of controls."""
        return self.controls.stop - self.controls.start

    def compute_residuals(self, weights: Floats) -> Floats:
        """Return (X − μ)/σ for controls and cases, with μ and σ fitted to the weighted controls.

        A row of `weights` that has no fit gives a row of NaN.
        """
        return self._fit_model(weights)[0]

    def compute_estimating_functions(self) -> Floats:
        """Return a row for each control, with a column for each equation that the fit solves."""
        r, sigma = (x[0, : self.m, None] for x in self._fit_model(np.ones((1, self.m))))
        scale_terms = [] if self.log_sd is None else [self.log_sd[: self.m] * (r**2 - 1)]
        return np.hstack([self.mean[: self.m] * r / sigma, *scale_terms])

    @np.errstate(all="ignore")
    def _fit_model(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the residuals and σ, which is 1 without a model for the log-SD."""
        m, marker = self.m, self.marker
        residuals = self._subtract_mean(_fit_least_squares(self.mean[:m], marker[:m], weights))
        errors = residuals[:, :m]
        variance = np.einsum("bi,bi,bi->b", weights, errors, errors) / weights.sum(axis=1)
        residuals[~(variance > 1e-22)] = np.nan  # an exact fit leaves only rounding error
        if self.log_sd is None:
            return residuals, np.ones((1, 1))
        gamma, zeta = _fit_location_scale(
            self.mean[:m], self.log_sd[:m], marker[:m], weights, variance
        )
        sigma = np.exp(compute_linear_predictor(zeta, self.log_sd))
        return self._subtract_mean(gamma) / sigma, sigma

    def _subtract_mean(self, gamma: Floats) -> Floats:
        """Round the residuals, so that rounding error breaks no tie between covariate patterns."""
        residuals = np.empty((len(gamma), len(self.marker)))
        for block in split_rows(len(self.marker)):
            mean = compute_linear_predictor(gamma, self.mean[block])
            units = np.subtract(self.marker[block], mean, out=mean)
            units *= 1 / _RESIDUAL_UNIT
            np.multiply(np.rint(units, out=units), _RESIDUAL_UNIT, out=residuals[:, block])
        return residuals


def _fit_least_squares(x: Floats, y: Floats, weights: Floats) -> Floats:
    moments = sum(weights[:, i] @ (x[i] * y[i, None]) for i in split_rows(len(x)))
    return solve_systems(compute_cross_products(x, weights), np.asarray(moments))


def _fit_location_scale(
    x: Floats, w: Floats, y: Floats, weights: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """Solve Σ x r/σ = 0 and Σ w (r² − 1) = 0 alternately, for μ = γᵀx and log σ = ζᵀw."""
    gamma, zeta = np.zeros((len(weights), x.shape[1])), np.zeros((len(weights), w.shape[1]))
    zeta[:, 0] = np.log(variance) / 2 / w[0, 0]
    active = np.arange(len(weights))
    for _ in range(ITERATION_LIMIT):
        precision = weights[active] * np.exp(-2 * zeta[active] @ w.T)
        gamma[active] = _fit_least_squares(x, y, precision)
        squares = precision * (y - gamma[active] @ x.T) ** 2
        information = 2 * compute_cross_products(w, squares)
        step = solve_systems(information, (squares - weights[active]) @ w)
        size = np.abs(step).sum(axis=1)
        zeta[active] += step / np.maximum(size, 1)[:, None]  # σ changes at most e-fold
        active = active[size > 1e-8]
        if not active.size:
            break
    zeta[active] = np.nan
    return gamma, zeta
