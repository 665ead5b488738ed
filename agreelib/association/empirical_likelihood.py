"""The empirical log-likelihood ratio against a mean residual of 0.

It is the maximum of Σ log(1 + λ·residual) over 0 ≤ λ ≤ ``max_multiplier``.
"""

import math

import numpy as np
import scipy

from .._blocks import split_rows
from .._types import Floats

_DEGREE = 8  # of the series; even, so that its last term bounds the remainder
_SERIES_TOLERANCE = 1e-9


def compute_log_likelihood_ratio(residuals: Floats, max_multiplier: float) -> float:
    """Find the maximum by Newton's method, safeguarded by bisection."""
    total = float(residuals.sum())
    if total <= 0:
        return 0.0
    low, high = 0.0, -1 / min(residuals.item(residuals.argmin()), -1e-300)  # a pole of the sum
    multiplier = min(total / float(residuals.dot(residuals)), high / 2, max_multiplier)
    for _ in range(100):
        ratios = residuals / (1 + multiplier * residuals)
        gradient, curvature = float(ratios.sum()), float(ratios.dot(ratios))
        low, high = (multiplier, high) if gradient > 0 else (low, multiplier)
        if low == max_multiplier or gradient**2 < 1e-14 * curvature:
            break
        proposal = multiplier + gradient / curvature
        multiplier = min(proposal if low < proposal < high else (low + high) / 2, max_multiplier)
    return max(float(np.log1p(multiplier * residuals).sum()), 0.0)


class LikelihoodSeries:
    """The ratio for the residuals ±(N_k - θ·D_k) at any θ, after one pass over the data.

    In a large sample every λ·residual is small near the confidence limits, so the logarithm is
    its Taylor polynomial. The sum then needs only the sums of powers of the residuals, which the
    binomial theorem gives from the sums of (N_k - θ̂·D_k)^i · D_k^j.
    """

    def __init__(self, N_k: Floats, D_k: Floats) -> None:
        self._unit = float(D_k.max())  # keeps the powers far from underflow
        self._center, self._max_residual = float(N_k.sum() / D_k.sum()), 0.0
        self._moments = np.zeros((_DEGREE + 1, _DEGREE + 1))
        for block in split_rows(len(N_k), _DEGREE):
            powers = np.empty((_DEGREE + 1, 2, block.stop - block.start))
            powers[0], powers[1] = 1, (N_k[block] - self._center * D_k[block], D_k[block])
            powers[1] /= self._unit
            for i in range(2, _DEGREE + 1):
                np.multiply(powers[i - 1], powers[1], out=powers[i])
            self._moments += powers[:, 0] @ powers[:, 1].T
            self._max_residual = max(self._max_residual, float(abs(powers[1, 0]).max()))

    def compute_ratio(self, theta: float, sign: float, max_multiplier: float) -> float | None:
        """Return the ratio, or None where the error of the series may exceed its tolerance."""
        shift, p = self._center - theta, np.arange(1, _DEGREE + 1)
        i, j = p[:, None], np.arange(_DEGREE + 1)
        binomial_terms = scipy.special.binom(i, j) * shift**j * self._moments[abs(i - j), j]
        power_sums = sign**p * binomial_terms.sum(1)
        if power_sums[0] <= 0 or power_sums[1] <= 0:
            return None
        max_residual = self._max_residual + abs(shift)
        multiplier = power_sums[0] / power_sums[1]
        if multiplier * max_residual > 0.5:
            return None
        for _ in range(6):  # Newton's method; the terms are those of log(1 + x), times p
            terms = -power_sums * (-multiplier) ** p
            multiplier *= 1 - terms.sum() / (terms @ (p - 1))
        x = multiplier * max_residual
        error = abs(terms[-1]) * x / (1 - x) / (_DEGREE + 1) if 0 < x < 1 else math.inf
        is_valid = error < _SERIES_TOLERANCE and multiplier < max_multiplier * self._unit
        return float((terms / p).sum()) if is_valid else None
