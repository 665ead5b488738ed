"""Fit one factor to a correlation matrix R by maximum likelihood.

The parameters are the k loadings λ, then the k error variances ψ. They minimise the discrepancy
F = log|C| + tr(RC⁻¹), where C = λλᵀ + diag ψ.
"""

import numpy as np

from .._errors import UndefinedError
from .._types import Floats

MIN_ERROR_VARIANCE = 0.005  # of a standardised item, as in R's factanal
MAX_NEWTON_ITERATIONS = 200


def fit_one_factor(correlations: Floats) -> Floats:
    """Return the parameters, as an array of shape (2, k)."""
    eigenvalues, vectors = np.linalg.eigh(correlations)
    # F can have local minima. The starting values are the first principal component, and the
    # correlations with the item that best predicts the others.
    residual_variances = 1 - correlations**2 + np.eye(len(correlations))
    best_item = np.log(residual_variances).sum(axis=1).argmin()
    starts = 0.9 * np.array([np.sqrt(eigenvalues[-1]) * vectors[:, -1], correlations[best_item]])
    fits = [_minimize_discrepancy(np.array([x, 1 - x**2]), correlations) for x in starts]
    return min(fits, key=lambda x: _compute_discrepancy(x, correlations))


def propagate_gradient(gradient: Floats, parameters: Floats, correlations: Floats) -> Floats:
    """Convert a gradient in the fitted parameters to one in R, by implicit differentiation."""
    is_free = np.append(np.ones(len(correlations), bool), parameters[1] > MIN_ERROR_VARIANCE)
    hessian = _compute_derivatives(parameters, correlations)[1][np.ix_(is_free, is_free)]
    if np.linalg.eigvalsh(hessian)[0] < 1e-7:
        raise UndefinedError(
            "items: the one-factor model is not identified, because different loadings fit "
            "equally well. It requires at least 3 items that correlate with each other"
        )
    direction = np.zeros(parameters.shape)
    direction.ravel()[is_free] = np.linalg.solve(hessian, gradient.ravel()[is_free])
    product = np.outer(direction[0], parameters[0])
    inverse = np.linalg.inv(_compute_covariance(parameters))
    return inverse @ (product + product.T + np.diag(direction[1])) @ inverse


def _compute_covariance(parameters: Floats) -> Floats:
    return np.outer(parameters[0], parameters[0]) + np.diag(parameters[1])


def _compute_discrepancy(parameters: Floats, correlations: Floats) -> float:
    loadings, variances = parameters
    weights = loadings / variances
    factor = 1 + weights @ loadings  # C is inverted by the Sherman–Morrison formula
    trace = np.sum(1 / variances) - weights @ correlations @ weights / factor
    return float(np.log(variances).sum() + np.log(factor) + trace)


def _compute_derivatives(parameters: Floats, correlations: Floats) -> tuple[Floats, Floats]:
    """Return the gradient and Hessian of F, in the flattened parameters."""
    loadings, p = parameters[0], np.linalg.inv(_compute_covariance(parameters))
    residual = p - p @ correlations @ p  # ∂F/∂C
    q = p - 2 * residual  # the Hessian is tr(P ∂C Q ∂C) + tr(residual ∂²C)
    u, v = p @ loadings, q @ loadings
    outer, mixed = np.outer(u, v), p * v + q * u
    corner = outer + outer.T + (v @ loadings) * p + (u @ loadings) * q + 2 * residual
    hessian = np.vstack([np.hstack([corner, mixed]), np.hstack([mixed.T, p * q])])
    return np.append(2 * residual @ loadings, residual.diagonal()), hessian


def _solve_modified(hessian: Floats, gradient: Floats) -> Floats:
    """Solve for Newton's step, with absolute eigenvalues so that it is a descent direction."""
    try:  # this test for positive eigenvalues is several times faster than computing them
        np.linalg.cholesky(hessian - 1e-8 * np.eye(len(hessian)))
    except np.linalg.LinAlgError:
        eigenvalues, vectors = np.linalg.eigh(hessian)
        return vectors @ (gradient @ vectors / np.maximum(abs(eigenvalues), 1e-8))
    return np.linalg.solve(hessian, gradient)


def _minimize_discrepancy(parameters: Floats, correlations: Floats) -> Floats:
    """Projected Newton steps, with a line search."""
    bounds = np.repeat([-np.inf, MIN_ERROR_VARIANCE], len(correlations))
    value = _compute_discrepancy(parameters, correlations)
    for _ in range(MAX_NEWTON_ITERATIONS):
        gradient, hessian = _compute_derivatives(parameters, correlations)
        start = parameters.ravel()
        is_free = (start > bounds + 1e-6) | (gradient < 0)
        step = start - bounds
        step[is_free] = _solve_modified(hessian[is_free][:, is_free], gradient[is_free])
        for length in 0.5 ** np.arange(40) / max(1, 2 * abs(step).max()):
            parameters = np.maximum(start - length * step, bounds).reshape(2, -1)
            if (new_value := _compute_discrepancy(parameters, correlations)) <= value + 1e-11:
                break
        value = new_value
        if gradient @ step < 1e-15:
            return parameters
    raise UndefinedError(
        f"items: the one-factor model did not converge in {MAX_NEWTON_ITERATIONS} iterations. "
        "Check that the items are correlated"
    )
