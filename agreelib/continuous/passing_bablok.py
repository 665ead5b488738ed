"""Passing–Bablok regression: a line between two methods that resists outliers."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .. import _inference, _validation
from .._errors import UndefinedError
from .._inference import Estimate, InferenceOptions, UnavailableInterval
from .._pair_counting.sorting import invert_permutation
from .._types import Floats, VectorLike
from .deming import DemingLine, fit_deming_line
from .method_regression import (
    MethodRegression,
    create_method_regression,
    read_regression_pairs,
    require_variation,
)
from .pairwise_slopes import PairwiseSlopes
from .passing_bablok_intervals import RankInterval, RankRule, RoundingRule
from .readings import Readings

_Z = 1.959963984540054
_MAX_RANGE_RATIO = 10**11  # of either method's range to either's interquartile range
_TIE_THRESHOLD = 0.5  # ties at one slope, in SDs of Kendall's score, above which rounding is coarse


def compute_passing_bablok(x: Floats, y: Floats, slopes: PairwiseSlopes) -> tuple[float, float]:
    """The median b of the pairwise slopes, with those below -1 ranked last, and the intercept."""
    middle_ranks = (slopes.count - 1) // 2, slopes.count // 2
    b = sum(slopes.select_slope(rank) for rank in middle_ranks) / 2
    return b, float(np.median(y - b * x)) if math.isfinite(b) else math.nan


def passing_bablok_regression(x: VectorLike, y: VectorLike) -> MethodRegression:
    r"""The line between two positively related methods, from the slopes of all pairs of subjects.

    The slope b makes Kendall's tau between x + y and y - bx zero, and the intercept is the median
    of y - bx. This is the estimator of 1983. It assumes that both methods have the same unit and
    similar errors, which may grow with the level and include outliers. Memory is linear in n.

    The slope's limits are order statistics of the pairwise slopes. The default allows for errors
    that depend on the level; ``method="passing-bablok"`` gives the published limits, which do not.

    Coarse rounding ties many slopes, usually at 1, and pulls the estimate there. The result then
    has a note, its standard errors are those of `deming_regression`, and each default interval
    also spans Deming's.

    Parameters
    ----------
    x, y : array-like
        Each subject's reading by the comparative method, and by the new one.

    Returns
    -------
    MethodRegression
        An `EstimateTable` of ``"slope"`` and ``"intercept"``, with ``predict_bias(level)``.

    References
    ----------
    Passing H, Bablok W (1983). A new biometrical procedure for testing the equality of
    measurements from two different analytical methods. Journal of Clinical Chemistry and Clinical
    Biochemistry 21:709–720.

    Examples
    --------
    >>> import agreelib as ag
    >>> creatinine = ag.datasets.load("creatinine")
    >>> fit = ag.passing_bablok_regression(creatinine["serum"], creatinine["plasma"])
    >>> round(fit["slope"], 4), round(fit["intercept"], 4)
    (1.0879, -0.117)
    """
    return create_method_regression("Passing–Bablok", _fit_line(read_regression_pairs(x, y)), {})


@dataclass(frozen=True, eq=False)
class PassingBablokLine:
    """In the unit of ``readings``. The influence values are NaN if a limit is infinite."""

    readings: Readings
    slope: float
    intercept: float
    slope_influence: Floats
    pivot: float  # the x about which the line turns as its slope changes
    height_influence: Floats  # of the line, at the pivot
    intervals: tuple[RankInterval, RankInterval]  # of the slope: the default, and the published
    deming: DemingLine | None  # if the rounding is coarse

    def estimate_slope(self) -> Estimate:
        options = InferenceOptions(
            null=1.0,
            interval=RankRule(self.intervals[0]),
            named_intervals={"passing-bablok": self.intervals[1]},
            zero_tolerance=1e-12 * self.slope,
        )
        deming = self.deming.estimate_slope() if self.deming else None
        description = "Passing–Bablok slope"
        return self._create_estimate(self.slope, self.slope_influence, options, description, deming)

    def estimate_bias(self, level: float, description: str) -> Estimate:
        unit = self.readings.unit
        x = (level - self.readings.origin) / unit
        bias = (self.intercept + (self.slope - 1) * x) * unit
        influence = (self.height_influence + (x - self.pivot) * self.slope_influence) * unit
        magnitude = float(np.ptp(self.readings.y)) + self.slope * abs(x - self.readings.x[0])
        options = InferenceOptions(null=0.0, zero_tolerance=1e-12 * magnitude * unit)
        if np.isnan(influence[0]):
            options = replace(options, interval=UnavailableInterval("the slope is unbounded"))
        deming = self.deming.estimate_bias(level, description) if self.deming else None
        return self._create_estimate(bias, influence, options, description, deming)

    def _create_estimate(
        self,
        value: float,
        influence: Floats,
        options: InferenceOptions,
        description: str,
        deming: Estimate | None,
    ) -> Estimate:
        uncertainty = _inference.Uncertainty(influence)
        if np.isnan(influence[0]):
            reason = "the slope's 95% interval is unbounded, so more subjects are required"
            uncertainty = _inference.Uncertainty(None, math.nan, no_influence_reason=reason)
        result: Estimate = _inference.create_estimate(
            value, uncertainty, self.readings.rows, options, description=description
        )
        if deming is None or result.influence is None or deming.is_degenerate:
            return result
        note = (
            "Coarse rounding ties many pairwise slopes, which biases this line. The standard "
            "errors are Deming's, and the intervals also span Deming's: see deming_regression."
        )
        options = replace(options, interval=RoundingRule(result, deming), prefers_mover=True)
        return replace(result, uncertainty=deming.uncertainty, options=options, notes=(note,))


def _fit_line(readings: Readings) -> PassingBablokLine:
    x, y, n = readings.x, readings.y, readings.rows.n
    require_variation(readings, "x", x)
    _validate_precision(readings)
    slopes = PairwiseSlopes(x, y)
    slope, intercept = compute_passing_bablok(x, y, slopes)
    if not 0 < slope < math.inf:
        raise UndefinedError(
            f"x and y must be positively related, but the median of their {slopes.count} pairwise "
            f"slopes other than -1 is {slope:g}: use deming_regression"
            + _validation.format_dropped_rows(n, readings.rows.total)
        )
    null_sd = math.sqrt(n * (n - 1) * (2 * n + 5) / 18)  # of Kendall's score, under independence
    published = RankInterval("Passing–Bablok", slopes, null_sd)
    middle = [slopes.select_direction((slopes.count - k) // 2) for k in (1, 0)]
    # Averaging just below and just above the median scores a tie as 0, despite rounding error.
    below, above = middle[0] * (1, 1 - 1e-11), middle[1] * (1, 1 + 1e-11)
    scores = (_compute_scores(slopes, below) + _compute_scores(slopes, above)) / 2
    default = RankInterval("rank", slopes, max(null_sd, math.sqrt(scores @ scores)))
    low, high = published.compute_limit(-_Z), published.compute_limit(_Z)

    pivot, slope_influence, deming = float(np.median(x)), np.full(n, np.nan), None
    if math.isfinite(high - low):
        slope_influence = (scores - scores.mean()) * (high - low) / (2 * _Z * null_sd)
        if high - low > 1e-9 * slope:
            u, v = x - pivot, y - np.median(y)
            pivot += float(np.median(v - low * u) - np.median(v - high * u)) / (high - low)
        limits = [slopes.select_direction(published.get_rank(z)) for z in (-_Z, _Z)]
        directions = (*limits, middle[0], np.ones(2))
        if any(slopes.has_more_ties(x, _TIE_THRESHOLD * null_sd) for x in directions):
            deming = fit_deming_line(readings, 1 / slope)  # the ratio that gives the same estimand
    height_influence = _compute_median_influence(slopes.y - slope * slopes.x)
    height_influence *= (np.ptp(x) + np.ptp(y)) / (slopes.x.max() + slopes.y.max())  # the grid step
    intervals, ranks = (default, published), invert_permutation(slopes.order)
    slope_influence, height_influence = slope_influence[ranks], height_influence[ranks]
    return PassingBablokLine(
        readings, slope, intercept, slope_influence, pivot, height_influence, intervals, deming
    )


def _validate_precision(readings: Readings) -> None:
    """Reject readings whose pairwise slopes cannot be ordered in floating-point arithmetic."""
    extent = max(np.ptp(readings.x), np.ptp(readings.y))
    for name, values in {"x": readings.x, "y": readings.y}.items():
        low, high = np.quantile(values, [0.25, 0.75], method="nearest")
        if 1e-14 * abs(high) < high - low < extent / _MAX_RANGE_RATIO:
            raise ValueError(
                f"{name} has an interquartile range of {(high - low) * readings.unit:g}, but x or "
                f"y has a range of {extent * readings.unit:g}, over {_MAX_RANGE_RATIO:g} times as "
                "large: give both one unit, and replace any missing-value code with NaN"
            )


def _compute_scores(slopes: PairwiseSlopes, direction: Floats) -> Floats:
    counts = slopes.count_pairs(direction)
    pairs = counts.as_either
    return counts.layout.to_subject_order(pairs.concordant - pairs.discordant).astype(float)


def _compute_median_influence(values: Floats) -> Floats:
    """sign(value - median)/(2nf), with the density f between the median's 95% limits."""
    n = len(values)
    margin = min(_Z / (2 * math.sqrt(n)), 0.5)
    low, median, high = np.quantile(values, [0.5 - margin, 0.5, 0.5 + margin])
    signs = np.sign(values - median) * (abs(values - median) > 1e-14 * abs(values).max())
    return (signs - signs.mean()) * (high - low) / (4 * margin * n)
