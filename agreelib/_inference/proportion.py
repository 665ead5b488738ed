"""The Agresti–Coull interval, for an estimate that is a proportion."""

import math
from dataclasses import dataclass

import numpy as np

from .._types import Floats, Ints
from .estimate import Estimate
from .intervals import IntervalMethod, compute_t_quantile


def compute_agresti_coull_limit(theta: float, m: float, z: float) -> float:
    """Add z²/2 successes and z²/2 failures to the m trials, then take the Wald limit."""
    center = (m * theta + z**2 / 2) / (m + z**2)
    return min(max(center + z * math.sqrt(center * (1 - center) / (m + z**2)), 0.0), 1.0)


@dataclass
class ProportionInterval(IntervalMethod):
    """Agresti and Coull's interval for ``trial_count`` independent trials."""

    name = "Agresti–Coull"
    prefers_mover = True
    estimate: float
    trial_count: float
    df: float = math.inf  # finite with clusters

    def __post_init__(self) -> None:
        self.pseudo_variance = 0.5 / self.trial_count**2  # half a discordant pair

    def compute_limit(self, z: float) -> float:
        t = min(max(compute_t_quantile(self.df, z), -1e100), 1e100)
        return compute_agresti_coull_limit(self.estimate, self.trial_count, t)


@dataclass(frozen=True)
class ProportionRule:
    """The Agresti–Coull interval at the effective sample size, θ(1 − θ)/SE².

    That size is at most ``trial_count``, the count in the proportion's denominator, which also
    replaces it if the standard error is 0. The estimate's scale must be [0, 1].
    """

    trial_count: float

    def __call__(self, result: Estimate) -> ProportionInterval:
        theta, uncertainty, df = result.estimate, result.uncertainty, math.inf
        if result.is_degenerate:
            design_effect = uncertainty.compute_max_design_effect()
            return ProportionInterval(theta, max(self.trial_count / design_effect, 1))
        variance = result.standard_error**2
        if uncertainty.clusters is not None:
            influence = uncertainty.require_influence("an interval")
            df = compute_cluster_df(influence, uncertainty.clusters)
            variance *= 1 + 1 / df
        return ProportionInterval(theta, min(theta * (1 - theta) / variance, self.trial_count), df)


def compute_cluster_df(influence: Floats, clusters: Ints) -> float:
    """Return the effective number of clusters among the rows that have influence, less 1."""
    sizes = np.bincount(clusters, influence != 0)
    return max(float(sizes.sum() ** 2 / (sizes @ sizes or 1)) - 1, 1.0)
