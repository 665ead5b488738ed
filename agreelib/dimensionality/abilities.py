"""The persons' abilities in a Rasch model, and their separation reliability."""

import numpy as np
import scipy

from .._errors import UndefinedError
from .._types import Floats
from .conditional_likelihood import ConditionalFit


def compute_rasch_probabilities(abilities: Floats, difficulties: Floats) -> Floats:
    """Return P(x = 1), with a row for each ability θ and a column for each difficulty β."""
    return scipy.special.expit(np.subtract.outer(abilities, difficulties))


def compute_separation_reliability(abilities: Floats, information: Floats) -> float:
    """Return the proportion of the estimated abilities' variance that is not error."""
    error_variance = np.mean(1 / information)
    return float(1 - error_variance / np.var(abilities, ddof=1))


def estimate_abilities(fit: ConditionalFit) -> tuple[Floats, Floats]:
    """Return each score group's maximum-likelihood θ, and its p (0 for an unanswered item)."""
    answered, scores = fit.groups.patterns[fit.groups.pattern_codes], fit.groups.scores
    theta = scipy.special.logit(scores / answered.sum(axis=1))  # ±∞ for extreme scores
    while True:  # converges, since steps are at most 1 and |∂ log(information)/∂θ| ≤ 1
        p = answered * compute_rasch_probabilities(theta, fit.difficulties)
        residuals = scores - p.sum(axis=1)
        if abs(residuals).max() < 1e-11:
            return theta, p
        theta += np.clip(residuals / np.maximum((p * (1 - p)).sum(axis=1), 1e-300), -1, 1)


def estimate_separation(fit: ConditionalFit) -> tuple[float, Floats]:
    """Return the separation reliability, and influence values that allow for estimating β."""
    (theta, p), codes = estimate_abilities(fit), fit.groups.codes
    is_finite = np.isfinite(theta)
    if np.ptp(theta[is_finite]) < 1e-8:
        raise UndefinedError(
            "items: all persons with neither a zero nor a perfect score have the same ability, "
            "so the separation reliability is undefined"
        )
    counts, theta, variances = (
        fit.groups.counts * is_finite,
        np.where(is_finite, theta, 0),
        p - p**2,
    )
    information, used = np.where(is_finite, variances.sum(axis=1), 1), codes[is_finite[codes]]
    reliability = compute_separation_reliability(theta[used], information[used])

    # 1 - R is proportional to Σ(1/I) / Σ(θ - mean)². These are derivatives of its logarithm.
    deviations = theta - counts @ theta / len(used)
    error_sum, square_sum = counts @ (1 / information), counts @ deviations**2
    by_weight = is_finite * (1 / information / error_sum - deviations**2 / square_sum)
    theta_by_beta, slopes = variances / information[:, None], variances * (1 - 2 * p)
    information_by_beta = slopes.sum(axis=1, keepdims=True) * theta_by_beta - slopes
    by_beta = -(counts / information**2) @ information_by_beta / error_sum
    by_beta -= 2 * (counts * deviations) @ theta_by_beta / square_sum
    return reliability, (reliability - 1) * (by_weight[codes] + fit.compute_influence(by_beta))
