"""Intervals for the ratio and the difference of two independent proportions."""

import math
from dataclasses import dataclass, replace
from typing import Self

import scipy

from .._inference import Estimate, IntervalMethod, compute_cluster_df, compute_t_quantile
from .._types import Bools

_LOG_RATIO_BOUND = 150.0
_SMIRNOV_FACTOR = 1.2  # calibrated by simulation, for AUCs from 0.55 to 0.75


@dataclass
class TwoProportions(IntervalMethod):
    """Proportions p1 of n1 trials and p0 of n0. `adjust_for_clusters` is its interval rule."""

    p1: float
    n1: float
    p0: float
    n0: float
    is_case: Bools  # of each row
    df: float = math.inf

    def adjust_for_clusters(self, result: Estimate) -> Self:
        """Return the same interval, with both sample sizes divided by the design effect."""
        uncertainty = result.uncertainty
        if uncertainty.clusters is None:
            return self
        if result.is_degenerate:
            effect, df = uncertainty.compute_max_design_effect(), math.inf
        else:
            groups = 1.0 * self.is_case, 1.0 - self.is_case
            df = min(compute_cluster_df(x, uncertainty.clusters) for x in groups)
            effect = max(uncertainty.compute_design_effect() * (1 + 1 / df), 1)
        return replace(self, n1=max(self.n1 / effect, 1), n0=max(self.n0 / effect, 1), df=df)


@dataclass
class KoopmanInterval(TwoProportions):
    """The ratios p1/p0 that the score test does not reject, or their post-test probabilities."""

    name = "Koopman"
    pretest_odds: float | None = None

    def _compute_score(self, ratio: float) -> float:
        """The statistic, with the variance at the maximum-likelihood proportions for ``ratio``."""
        p1, n1, p0, n0 = self.p1, self.n1, self.p0, self.n0
        a, b, c = (n1 + n0) * ratio, (n1 + n0 * p0) * ratio + n1 * p1 + n0, n1 * p1 + n0 * p0
        q0 = 2 * c / (b + math.sqrt(max(b * b - 4 * a * c, 0)))
        variance = ratio * q0 * (1 - ratio * q0) / n1 + ratio**2 * q0 * (1 - q0) / n0
        return (p1 - ratio * p0) / math.sqrt(max(variance, 1e-300))

    def compute_limit(self, z: float) -> float:
        if (self.p1 if z < 0 else self.p0) == 0:
            return 0.0 if z < 0 else 1.0 if self.pretest_odds else math.inf
        critical, low, high = -compute_t_quantile(self.df, z), -_LOG_RATIO_BOUND, _LOG_RATIO_BOUND
        for _ in range(55):  # bisection: the score decreases in the ratio
            middle = (low + high) / 2
            is_below = self._compute_score(math.exp(middle)) > critical
            low, high = (middle, high) if is_below else (low, middle)
        if self.pretest_odds is None:
            return math.exp(low)
        return float(scipy.special.expit(math.log(self.pretest_odds) + low))


@dataclass
class YoudenInterval(TwoProportions):
    """Newcombe's interval for p1 − p0, where the threshold was chosen to maximise it.

    A weak marker's maximum is mostly noise, which often exceeds Newcombe's margin. So the lower
    limit is at most a multiple of the Kolmogorov–Smirnov bound, which holds at all thresholds.
    """

    name = "Newcombe"
    prefers_mover = True

    def __post_init__(self) -> None:
        self.pseudo_variance = 0.5 / self.n1**2 + 0.5 / self.n0**2

    def compute_limit(self, z: float) -> float:
        J, t = self.p1 - self.p0, min(max(compute_t_quantile(self.df, z), -1e50), 1e50)
        margin = math.hypot(
            _compute_wilson_limit(self.p1, self.n1, t) - self.p1,
            _compute_wilson_limit(self.p0, self.n0, -t) - self.p0,
        )
        if z >= 0:
            return min(J + margin, 1.0)
        smirnov_margin = math.sqrt(-scipy.special.log_ndtr(t) * (1 / self.n1 + 1 / self.n0) / 2)
        return max(min(J - margin, _SMIRNOV_FACTOR * (J - smirnov_margin)), 0.0)


def _compute_wilson_limit(p: float, n: float, z: float) -> float:
    """Wilson's limit with the continuity correction, which moves p outwards by half a trial."""
    p = min(max(p + math.copysign(0.5 / n, z), 0), 1)
    return (n * p + z * z / 2 + z * math.sqrt(n * p * (1 - p) + z * z / 4)) / (n + z * z)
