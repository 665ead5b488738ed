"""The score interval of a ratio of pair counts, by empirical likelihood.

Subject k has concordant pairs N_k among comparable pairs D_k, and at the true ratio θ the
residuals N_k - θ·D_k have mean 0. The log-likelihood ratio against θ is::

    max Σ log(1 + λ·(N_k - θ·D_k)),    0 ≤ λ ≤ 1/r(θ)

Each pair is in two residuals, so this is compared with 2z² in place of z²/2. The bound on λ is
equivalent to allowing weight on one unobserved subject with residual -r(θ), which keeps the width
positive at perfect concordance. The ratio increases in every N_k and r is independent of them, so
making a pair discordant can neither raise the lower limit nor lower the p-value.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from .._inference import MAX_Z, Estimate, InferenceOptions, IntervalMethod, compute_t_quantile
from .._pair_counting import PairCounts
from .._types import Array, Floats
from .empirical_likelihood import LikelihoodSeries, compute_log_likelihood_ratio

_MIN_PROPORTION = 1e-30
_SERIES_THRESHOLD = 50_000  # with fewer units, the series is seldom accurate enough


class PairScores(NamedTuple):
    """Each row's pairs, as proportions of all comparable pairs, and the terms of r(θ)."""

    concordant: Floats  # N_k
    comparable: Floats  # D_k, which sums to 2
    outcome_ranks: Array  # centred at 0
    tied_proportion: float  # of all pairs: those that are neither concordant nor discordant
    residual_factor: float = 1.0  # multiplies r(θ)
    pseudo_variance: float | None = None  # replaces `ScoreInterval`'s default, on [0, 1]
    # Only clusters need the rows in order, so the arrays can have any order or shared entries.
    to_row_order: Callable[[Array], Array] | None = None
    size: Array | None = None  # the number of rows that share each entry


@dataclass(eq=False)
class ScoreInterval(IntervalMethod):
    """The values that the test does not reject."""

    name = "score"
    estimate: float
    low: float  # the measure's range
    high: float
    concordant: Floats  # by independent unit: a cluster if there are any, or else a row
    comparable: Floats
    unit_weight: float  # the D_k of the unobserved subject
    tied_proportion: float
    df: float  # infinite without clusters
    approximate_error: float  # on [0, 1]; it starts the search for a limit
    pseudo_variance: float  # the unobserved subject's term in the variance of a difference
    prefers_mover: bool

    def _orient_value(self, value: float, sign: float) -> float:
        """``value`` on [0, 1], measured from the end of the range that ``sign`` points to."""
        end = self.low if sign < 0 else self.high
        return abs(value - end) / (self.high - self.low)

    @cached_property
    def _series(self) -> LikelihoodSeries:
        return LikelihoodSeries(self.concordant, self.comparable)

    @cached_property
    def _discordant(self) -> Floats:
        return self.comparable - self.concordant

    def _compute_root_ratio(self, sign: float, null: float) -> float:
        """The test statistic at an oriented null value below the estimate."""
        null, ratio = max(null, _MIN_PROPORTION), None
        max_multiplier = 1 / (self.unit_weight * compute_score_sd(null, self.tied_proportion))
        if len(self.comparable) > _SERIES_THRESHOLD:
            ratio = self._series.compute_ratio(
                null if sign < 0 else 1 - null, -sign, max_multiplier
            )
        if ratio is None:
            counts = self.concordant if sign < 0 else self._discordant
            ratio = compute_log_likelihood_ratio(counts - null * self.comparable, max_multiplier)
        return math.sqrt(ratio / 2)

    def compute_limit(self, z: float) -> float:
        proportion, critical = (
            self._orient_value(self.estimate, z),
            compute_t_quantile(self.df, abs(z)),
        )
        if proportion == 0 or critical < 1e-7:
            return self.estimate

        @cache
        def compute_excess(null: float) -> float:
            if null == proportion:  # the statistic is 0, which needs no pass over the data
                return -critical
            return self._compute_root_ratio(math.copysign(1, z), null) - critical

        near, margin = proportion, 1.1 * critical * self.approximate_error
        while compute_excess(far := max(proportion - margin, 0)) < 0 and far > 0:
            near, margin = far, 2 * margin
        if compute_excess(far) > 0:
            far = scipy.optimize.brentq(compute_excess, far, near, xtol=1e-13)
        distance = far * (self.high - self.low)
        return self.low + distance if z < 0 else self.high - distance

    def compute_statistic(self, null: float) -> float:
        if null == self.estimate:
            return 0.0
        sign = math.copysign(1, null - self.estimate)
        t = self._compute_root_ratio(sign, self._orient_value(null, sign))
        return -sign * min(-float(scipy.special.ndtri(scipy.special.stdtr(self.df, -t))), MAX_Z)


def compute_score_sd(proportion: float, tied_proportion: float) -> float:
    """A model SD for one subject's N_k/D_k, which is exact for independent continuous variables.

    The second term is for ties and censoring, with which one change moves many pairs at once.
    """
    return math.sqrt(proportion * ((1 - proportion) / 9 + tied_proportion / 4))


def create_pair_scores(
    counts: PairCounts, N_k: Array, D_k: Array, pair_total: float | None = None
) -> PairScores:
    """The input of the score interval, from two arrays in the layout of ``counts``."""
    layout, pairs = counts.layout, counts.totals
    D = layout.sum_values(D_k) / 2
    return PairScores(
        N_k / D,
        D_k / D,
        counts.map_subjects(lambda x: x.as_later.comparable - x.as_earlier.comparable),
        1 - (pairs.concordant + pairs.discordant) / (pair_total or math.comb(layout.n, 2)),
        to_row_order=layout.to_subject_order,
        size=layout.size,
    )


def create_score_options(
    compute_scores: Callable[[], PairScores], **options: Any
) -> InferenceOptions:
    """Options with the score interval as the default. ``compute_scores`` runs on first use."""
    return InferenceOptions(interval=partial(_create_interval, compute_scores), **options)


def _create_interval(compute_scores: Callable[[], PairScores], result: Estimate) -> ScoreInterval:
    estimate, scale, clusters = result.estimate, result.options.scale, result.uncertainty.clusters
    scores = compute_scores()
    arrays, df = list(scores[:2] if clusters is None else scores[:3]), math.inf
    if clusters is not None and scores.to_row_order is not None:
        arrays = list(map(scores.to_row_order, arrays))
    elif scores.size is not None:
        arrays = [values.repeat(scores.size) for values in arrays]
    concordant, comparable = arrays[:2]
    row_weight = float(comparable @ comparable) / 2  # 2/n if all rows have as many pairs
    tied_proportion = max(scores.tied_proportion, 0) + row_weight / 2
    design_effect = 1.0
    if clusters is not None:
        concordant, comparable, rank_sums = (np.bincount(clusters, x) for x in arrays)
        df = len(comparable) - 1
        # Estimated from the outcome alone, so that it is independent of the N_k. The exponents
        # are calibrated by simulation; the size term is a floor for uncorrelated outcomes.
        ranks = arrays[2].astype(float)
        outcome_effect = float(rank_sums @ rank_sums / (ranks @ ranks or 1))
        cluster_size = float(comparable @ comparable) / 2 / row_weight
        design_effect = max(outcome_effect**0.75, cluster_size**0.25)
    span = scale.high - scale.low
    pseudo_variance = scores.pseudo_variance
    max_weight = float(scores.comparable.max())  # 1 / the number of independent pairs
    if pseudo_variance is None:
        proportion = 0.5 + abs((estimate - scale.low) / span - 0.5)
        score_sd = compute_score_sd(proportion, tied_proportion)
        pseudo_variance = (max_weight * score_sd / 2) ** 2
    return ScoreInterval(
        estimate,
        scale.low,
        scale.high,
        concordant,
        comparable,
        row_weight * design_effect * scores.residual_factor,
        tied_proportion,
        df,
        max(row_weight * design_effect / 4, result.standard_error / span),
        pseudo_variance * design_effect * span**2,
        prefers_mover=scores.pseudo_variance is None and max_weight > 1 / 9.99,
    )
