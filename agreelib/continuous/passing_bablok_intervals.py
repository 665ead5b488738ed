"""The interval methods and rules of Passing–Bablok regression."""

import math
from dataclasses import dataclass

import numpy as np

from .. import _inference
from .._inference import MAX_Z, Estimate, IntervalMethod, UnavailableInterval
from .pairwise_slopes import PairwiseSlopes


@dataclass
class RankInterval(IntervalMethod):
    """The slopes at which Kendall's score is within z standard deviations of 0."""

    name: str
    slopes: PairwiseSlopes
    score_sd: float

    def get_rank(self, z: float) -> int:
        """Return the rank of the limit at ``z``, counted from 0."""
        rank = round((self.slopes.count - abs(z) * self.score_sd) / 2) - 1
        return rank if z < 0 else self.slopes.count - 1 - rank

    def compute_limit(self, z: float) -> float:
        return self.slopes.select_slope(self.get_rank(z))

    def compute_statistic(self, null: float) -> float:
        totals = self.slopes.count_pairs(np.array([1, max(null, -1)])).totals
        score = totals.concordant - totals.discordant
        excess = max(abs(score) - totals.tied_marker - 1, 0)  # ties count against rejection
        return math.copysign(min(excess / self.score_sd, MAX_Z), score)


@dataclass(frozen=True, eq=False)
class RankRule:
    """The rank interval for independent rows, and otherwise that from the influence values."""

    interval: RankInterval

    def __call__(self, result: Estimate) -> IntervalMethod:
        is_degenerate = result.influence is not None and result.is_degenerate
        if result.uncertainty.clusters is None and not is_degenerate:
            return self.interval
        return _inference.InfluenceRule()(result)


class _UnionInterval(_inference.UnionInterval):
    """Its test uses those of its members, since a rank interval is slow to invert by search."""

    def compute_statistic(self, null: float) -> float:
        statistics = [method.compute_statistic(null) for method in self.methods]
        return float(np.median([0, min(statistics), max(statistics)]))


@dataclass(frozen=True, eq=False)
class RoundingRule:
    """For coarse rounding: also span Deming's interval, which rounding does not attract to 1."""

    passing_bablok: Estimate
    deming: Estimate

    def __call__(self, result: Estimate) -> IntervalMethod:
        own, deming = (
            x.with_clusters(result.uncertainty.clusters).get_interval_method()
            for x in (self.passing_bablok, self.deming)
        )
        if isinstance(deming, UnavailableInterval):
            return deming
        deming = _inference.ClippedInterval(deming, result.estimate, result.options.scale)
        deming.name = "Deming"
        return deming if isinstance(own, UnavailableInterval) else _UnionInterval(own, deming)
