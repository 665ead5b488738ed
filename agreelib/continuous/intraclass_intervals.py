"""The intervals of an ICC: from the F distribution, and for fixed or random raters."""

import math
from dataclasses import dataclass, replace

from .. import _inference
from .._inference import Estimate, IntervalMethod
from .anova import MeanSquares
from .chi_square import compute_margin


@dataclass
class FInterval(IntervalMethod):
    """The ICC's formula, with the subjects' mean square multiplied by a quantile of F."""

    ms: MeanSquares
    error_variance: float  # of the rating or mean of ratings, with any raters' variance
    error_df: float
    name: str = "F"

    def compute_limit(self, z: float) -> float:
        factor = min(_inference.compute_f_quantile(self.error_df, self.ms.subject_df, z), 1e100)
        subject_variance = (factor * self.ms.subjects - self.ms.error) / self.ms.k
        total = subject_variance + self.error_variance
        return subject_variance / total if total > 0 else -math.inf


@dataclass
class RandomRaterInterval(IntervalMethod):
    """For absolute agreement between random raters: MOVER on the three mean squares.

    With c = 1 - 1/n, the combination subjects - ω·raters/n - (1 + cω)·error has expectation 0 at
    the true ω = k·σθ²/(σβ² + σ²). A limit is the ω at which its confidence bound is 0.
    """

    name = "MOVER on the mean squares"
    ms: MeanSquares
    m: float  # the number of ratings in the mean
    design_effect: float  # of clustered subjects; it divides their degrees of freedom

    def compute_limit(self, z: float) -> float:
        subjects, raters, error, n, k, subject_df, rater_df, error_df = self.ms
        c, sign = 1 - 1 / n, math.copysign(1, z)
        unit = raters / n + c * error  # of all terms below
        estimate = (subjects - error) / unit
        b = compute_margin(subjects / unit, subject_df / self.design_effect, z)
        e = compute_margin(error / unit, error_df / self.design_effect, -z)
        is_positive = estimate + sign * math.hypot(b, e) > 0  # the sign of ω at the limit
        r = compute_margin(raters / n / unit, rater_df, -z if is_positive else z)

        # Solve (estimate - ω)² = b² + (1 + cω)²·e² + ω²·r², in a form without cancellation.
        quadratic, half_linear = 1 - (c * e) ** 2 - r**2, estimate + c * e**2
        discriminant = (e * (1 + c * estimate)) ** 2 + r**2 * (estimate**2 - e**2)
        root = sign * math.sqrt(max(discriminant + quadratic * b**2, 0))
        if sign * half_linear < 0:
            omega = (estimate**2 - b**2 - e**2) / (half_linear - root)
        else:
            omega = (half_linear + root) / quadratic if quadratic else sign * math.inf
        divisor = k / self.m
        return 1 - divisor / (divisor + omega) if divisor + omega > 0 else -math.inf


def create_icc_interval(
    result: Estimate, f_interval: FInterval, m: float, raters: str | None
) -> IntervalMethod:
    """The default rule: the interval for the sampling of subjects, extended for random raters."""
    if result.uncertainty.external_variance:  # the MOVER interval accounts for it
        result = replace(result, uncertainty=replace(result.uncertainty, external_variance=0.0))
    interval = _inference.InfluenceRule(skewed=True, union_with=f_interval)(result)
    if not isinstance(interval, _inference.UnavailableInterval):
        design_effect = max(result.uncertainty.compute_design_effect(), 1)
    elif result.estimate == 0 and (ms := f_interval.ms).error:  # REML's bound: no influence values
        design_effect = result.uncertainty.compute_max_design_effect()
        ms = ms._replace(subject_df=ms.subject_df / design_effect)
        interval = replace(f_interval, ms=ms, error_df=f_interval.error_df / design_effect)
    else:
        return interval
    if raters == "random":
        mover = RandomRaterInterval(f_interval.ms, m, design_effect)
        interval = _inference.UnionInterval(interval, mover)
    return _inference.ClippedInterval(interval, result.estimate, result.options.scale)


def compute_agreement_df(ms: MeanSquares, raters: str) -> float:
    """Satterthwaite's df for the sum of two mean squares whose expectation is the subjects'."""
    excess, rater_df = ms.subjects - ms.error, ms.rater_df
    if raters == "fixed":  # match the mean and variance of the raters' noncentral chi-square
        ratio = max(ms.raters / ms.error, 1) if ms.raters < 1e8 * ms.error else 1e8
        excess, rater_df = max(excess, 0), rater_df * ratio**2 / (2 * ratio - 1)
    within_variance = (ms.raters + (ms.n - 1) * ms.error) / ms.n
    omega = excess / within_variance if within_variance else 0.0
    rater_term, error_term = omega * ms.raters / ms.n, (1 + omega * (ms.n - 1) / ms.n) * ms.error
    variance = rater_term**2 / rater_df + error_term**2 / ms.error_df
    return max((rater_term + error_term) ** 2 / variance, 1e-3) if variance else ms.rater_df
