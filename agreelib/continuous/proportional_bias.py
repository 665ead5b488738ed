"""The slope of two methods' true difference on their true mean.

If the true value of x is a + b times that of y, the slope is 2(b - 1)/(b + 1).
"""

import math
from dataclasses import replace

from .. import _inference, _validation
from .._errors import UndefinedError
from .._inference import Estimate, InferenceOptions, InfluenceRule, Scale, StudentInterval
from .._moments import center_columns, compute_mean_square
from .._types import Floats
from .readings import Readings

_DESCRIPTION = "Proportional bias: the slope of x - y on (x + y)/2"


def estimate_proportional_bias(readings: Readings) -> Estimate:
    """The corrected slope if both methods have replicates; otherwise its identification bounds."""
    rows, x, y = readings.rows, center_columns(readings.x)[0], center_columns(readings.y)[0]
    mean, difference = (x + y) / 2, x - y
    if rows.n < 3 or not mean @ mean > 1e-26 * (x @ x):
        raise UndefinedError(
            f"proportional_bias requires at least 3 subjects (n is {rows.n}), and variation in "
            "(x + y)/2" + _validation.format_dropped_rows(rows.n, rows.total)
        )
    ols = _fit_slope(rows, mean, difference, mean, Scale())
    if (corrected := _correct_slope(readings, mean, difference, ols)) is not None:
        return corrected
    if x @ y > 0:  # y is a valid instrument if all error is in x, and vice versa
        lower, upper = (_fit_slope(rows, mean, difference, v, Scale(-2, 2)) for v in (y, x))
    else:  # every b > 0 is compatible with the data
        limit = max(2, abs(ols.estimate))
        rule = InfluenceRule(trial_count=rows.n)
        options = InferenceOptions(scale=Scale(-limit, limit), interval=rule)
        lower, upper = (
            _inference.create_estimate(bound, 0 * x, rows, options, description=_DESCRIPTION)
            for bound in (-limit, limit)
        )
    note = (
        f"The slope of the true values is bounded by {ols.format_value(lower.estimate)} "
        f"(all error in x) and {ols.format_value(upper.estimate)} (all error in y)."
    )
    return replace(ols, options=replace(ols.options, bounds=(lower, upper)), notes=(note,))


def _fit_slope(
    rows: _validation.Rows, mean: Floats, difference: Floats, instrument: Floats, scale: Scale
) -> Estimate:
    """The instrumental-variable slope of the centered ``difference`` on the centered ``mean``."""
    df, weights = rows.n - 2, instrument / float(instrument @ mean)
    slope = float(instrument @ difference) / float(instrument @ mean)
    residuals = difference - slope * mean
    standard_error = math.sqrt(residuals @ residuals * (weights @ weights) / df)
    if standard_error < 1e-14:  # the points are collinear, up to rounding error
        standard_error, residuals = 0.0, 0 * residuals
    ols = StudentInterval(slope, standard_error, df, scale, "least squares")
    options = InferenceOptions(
        scale=scale, null=0.0, interval=InfluenceRule(union_with=ols), named_intervals={"ols": ols}
    )
    influence = weights * residuals
    return _inference.create_estimate(slope, influence, rows, options, description=_DESCRIPTION)


def _correct_slope(
    readings: Readings, mean: Floats, difference: Floats, ols: Estimate
) -> Estimate | None:
    """The slope after subtracting the errors' contribution to both of its moments.

    None unless both methods have replicates, and the true means' estimated variance is positive.
    """
    if not (readings.replicates and all(method.df for method in readings.replicates)):
        return None
    covariance, covariance_influence = compute_mean_square(mean * difference)
    variance, variance_influence = compute_mean_square(mean**2)
    # Cov((x + y)/2, x - y) = (Var x - Var y)/2 and Var((x + y)/2) = (Var x + Var y)/2 -
    # Var(x - y)/4, for the errors as for any two variables.
    terms = [(readings.replicates[0], 0.5, 0.5), (readings.replicates[1], -0.5, 0.5)]
    terms += [(source, 0, -0.25) for source in readings.difference_components]
    for source, covariance_weight, variance_weight in terms:
        error, error_influence = source.scale_within_variance(1 / source.counts)
        covariance -= covariance_weight * error
        covariance_influence -= covariance_weight * error_influence
        variance -= variance_weight * error
        variance_influence -= variance_weight * error_influence
    if variance <= 1e-12 * (mean @ mean) / len(mean):  # not positive, up to rounding error
        return None
    n, slope = len(mean), covariance / variance
    influence = (covariance_influence - slope * variance_influence) / variance
    residuals = difference - slope * mean
    scaled_product = mean @ mean / variance * (residuals @ residuals / variance)
    standard_error = math.sqrt(scaled_product / (n - 2)) / (n - 1)
    if abs(influence).max() < 1e-14:  # rounding error
        influence, standard_error = 0 * influence, 0.0
    normal = StudentInterval(slope, standard_error, n - 2, name="normal theory")
    options = InferenceOptions(
        null=0.0,
        interval=InfluenceRule(skewed=True, union_with=normal),
        named_intervals={"normal": normal, **ols.options.named_intervals},
        prefers_mover=True,
    )
    description = f"{_DESCRIPTION}, corrected for measurement error"
    return _inference.create_estimate(slope, influence, ols.rows, options, description=description)
