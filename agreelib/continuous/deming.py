"""Deming regression: a line between two methods that both have error."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _inference, _validation
from .._errors import UndefinedError
from .._inference import Estimate, InferenceOptions, IntervalMethod, StudentInterval
from .._moments import center_columns
from .._types import Floats, VectorLike
from .method_regression import (
    MethodRegression,
    SubstitutedInfluenceRule,
    create_method_regression,
    read_regression_pairs,
    require_variation,
)
from .readings import Readings


def compute_deming_slope(s_xx: Any, s_yy: Any, s_xy: Any, ratio: float) -> Any:
    """The root b of λ s_xy b² - (λ s_yy - s_xx) b - s_xy = 0 that has the sign of s_xy."""
    g = ratio * s_yy - s_xx
    root = np.hypot(g, 2 * np.sqrt(ratio) * s_xy)
    # The two forms are equal; each avoids cancellation for one sign of g.
    return np.where(g < 0, 2 * s_xy, g + root) / np.where(g < 0, root - g, 2 * ratio * s_xy)


def deming_regression(
    x: VectorLike, y: VectorLike, *, error_variance_ratio: float = 1.0
) -> MethodRegression:
    r"""The line between two methods' true values, when both are read with error.

    With :math:`g = \lambda s_{yy} - s_{xx}`,

    .. math:: b = \frac{g + \sqrt{g^2 + 4\lambda s_{xy}^2}}{2\lambda s_{xy}},
        \qquad a = \bar y - b\bar x.

    The default intervals use the leave-one-out fits, with fewer degrees of freedom if a few
    subjects dominate, so the errors may grow with the level. They take λ as known.
    ``method="jackknife"`` gives Linnet's interval, with n - 2 degrees of freedom.

    Parameters
    ----------
    x, y : array-like
        Each subject's reading by the comparative method, and by the new one.
    error_variance_ratio : float
        λ, the error variance of x divided by that of y; some texts use the reciprocal. Estimate it
        from replicates. As it falls to 0, the line becomes that of least squares.

    Returns
    -------
    MethodRegression
        An `EstimateTable` of ``"slope"`` and ``"intercept"``, with ``predict_bias(level)``.

    References
    ----------
    Linnet K (1990). Estimation of the linear relationship between the measurements of two methods
    with proportional errors. Statistics in Medicine 9:1463–1473.

    Examples
    --------
    >>> import agreelib as ag
    >>> creatinine = ag.datasets.load("creatinine")
    >>> fit = ag.deming_regression(creatinine["serum"], creatinine["plasma"])
    >>> round(fit["slope"], 4), round(fit["intercept"], 4)
    (1.0545, -0.0589)
    """
    ratio = _validation.validate_number("error_variance_ratio", error_variance_ratio, 1e-100, 1e100)
    line = fit_deming_line(read_regression_pairs(x, y), ratio)
    return create_method_regression("Deming", line, {"error variance ratio": f"{ratio:g} (x to y)"})


@dataclass(frozen=True, eq=False)
class DemingLine:
    """In the unit of ``readings``. Each pair of rows is influence values, then jackknife values."""

    readings: Readings
    slope: float
    center: tuple[float, float]  # the means of x and y
    slope_changes: Floats
    height_changes: Floats  # of the line, at the mean of x
    y_sd: float

    def estimate_slope(self) -> Estimate:
        return self._create_estimate(
            self.slope, self.slope_changes, 1.0, abs(self.slope), "Deming slope"
        )

    def estimate_bias(self, level: float, description: str) -> Estimate:
        unit, (x_mean, y_mean) = self.readings.unit, self.center
        distance = (level - self.readings.origin) / unit - x_mean
        bias = y_mean - x_mean + (self.slope - 1) * distance
        changes = (self.height_changes + distance * self.slope_changes) * unit
        magnitude = (self.y_sd + abs(self.slope * distance)) * unit
        return self._create_estimate(bias * unit, changes, 0.0, magnitude, description)

    def _create_estimate(
        self, value: float, changes: Floats, null: float, magnitude: float, description: str
    ) -> Estimate:
        (influence, jackknife), rows = changes, self.readings.rows
        interval: _inference.IntervalRule | IntervalMethod = SubstitutedInfluenceRule(jackknife)
        error = _inference.Uncertainty(jackknife).standard_error * math.sqrt(rows.n / (rows.n - 1))
        if not math.isfinite(error):
            interval = _inference.UnavailableInterval("the slope depends on a single subject")
        linnet = StudentInterval(value, error, rows.n - 2, name="jackknife")
        options = InferenceOptions(
            null=null,
            interval=interval,
            named_intervals={"jackknife": linnet},
            prefers_mover=True,
            zero_tolerance=1e-12 * magnitude,
        )
        return _inference.create_estimate(value, influence, rows, options, description=description)


def fit_deming_line(readings: Readings, ratio: float) -> DemingLine:
    """Fit the line, and the n lines that each omit one subject."""
    require_variation(readings, "x", readings.x)
    (u, x_mean), (v, y_mean) = center_columns(readings.x), center_columns(readings.y)
    n, s_xx, s_yy, s_xy = len(u), float(u @ u), float(v @ v), float(u @ v)
    if abs(s_xy) <= 1e-14 * math.sqrt(s_xx) * math.sqrt(s_yy):
        raise UndefinedError(
            f"x and y have a covariance of 0 over the {n} subjects, so no line relates their true "
            "values: sample the whole measuring range"
            + _validation.format_dropped_rows(n, readings.rows.total)
        )
    slope = float(compute_deming_slope(s_xx, s_yy, s_xy, ratio))
    residuals = v - slope * u
    root = s_xy / slope + ratio * slope * s_xy  # equal to the root in compute_deming_slope
    influence = residuals * ((u + ratio * slope * v) / root)

    factor = n / (n - 1)  # omitting a subject subtracts this multiple of its product from a sum
    cross_products = s_xy - factor * u * v
    cross_products[abs(cross_products) <= 1e-13 * abs(s_xy)] = np.nan
    slopes = compute_deming_slope(s_xx - factor * u**2, s_yy - factor * v**2, cross_products, ratio)
    heights = (slopes * u - v) / (n - 1)
    return DemingLine(
        readings,
        slope,
        (float(x_mean), float(y_mean)),
        np.array([influence, (slopes.mean() - slopes) / factor]),
        np.array([residuals / n, (heights.mean() - heights) / factor]),
        math.sqrt(s_yy / n),
    )
