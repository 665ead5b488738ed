"""Limits of agreement that are linear in the mean of the two readings."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import _inference, _validation
from .._errors import UndefinedError
from .._inference import Estimate, EstimateTable, InfluenceRule, StudentInterval
from .._moments import center_columns
from .._types import Floats, VectorLike
from .limits_of_agreement import compute_limits_of_agreement
from .method_regression import (
    SubstitutedInfluenceRule,
    note_extrapolation,
    read_regression_pairs,
    require_variation,
)
from .readings import Readings

_SD_FACTOR = math.sqrt(math.pi / 2)  # the SD of a normal variable over its mean absolute deviation


def compute_regression_limits(design: Floats, d: Floats) -> tuple[Floats, Floats]:
    """The coefficients of the mean and of the SD of d, from two least-squares fits."""
    mean_coefficients = np.linalg.lstsq(design, d)[0]
    residuals = d - design @ mean_coefficients
    sd_coefficients = np.sqrt(np.pi / 2) * np.linalg.lstsq(design, abs(residuals))[0]
    return mean_coefficients, sd_coefficients


def _create_limit_interval(result: Estimate, normal: StudentInterval) -> _inference.IntervalMethod:
    """With clusters, the skewness term replaces the normal-theory interval."""
    is_clustered = result.uncertainty.clusters is not None
    return InfluenceRule(skewed=is_clustered, union_with=normal)(result)


@dataclass(frozen=True, eq=False)
class _Fit:
    """In the unit of ``readings``. The design is 1 and the standardised mean: X'X = nI."""

    readings: Readings
    center: float
    spread: float
    design: Floats
    coefficients: tuple[Floats, Floats]
    residuals: Floats

    def get_design_row(self, mean: float) -> Floats:
        """Return the row of the design for ``mean``, times the unit."""
        unit = self.readings.unit
        return np.array([unit, (mean - self.readings.origin - self.center * unit) / self.spread])

    def estimate(self, row: Floats, multipliers: tuple[float, float], description: str) -> Estimate:
        """Estimate a combination of the fitted mean and SD at ``row``."""
        (p, q), design, e, n = multipliers, self.design, self.residuals, len(self.residuals)
        value = float(row @ (p * self.coefficients[0] + q * self.coefficients[1]))
        weights, sds = design @ row / n, design @ self.coefficients[1]
        # The first fit also changes the absolute residuals, unless they are symmetric.
        indirect = design @ ((weights * np.sign(e)) @ design) / n * e
        influence = p * weights * e + q * (
            weights * (_SD_FACTOR * abs(e) - sds) - _SD_FACTOR * indirect
        )
        retained = np.maximum(1 - (1 + design[:, 1] ** 2) / n, 1e-12)  # 1 - leverage
        normal_error = math.hypot(p, q * math.sqrt(math.pi / 2 - 1)) * math.sqrt(n / (n - 2))
        normal_error *= _inference.Uncertainty(weights * sds).standard_error
        normal = StudentInterval(value, normal_error, n - 2, name="normal theory")
        rule = partial(_create_limit_interval, normal=normal) if q else InfluenceRule()
        options = _inference.InferenceOptions(
            null=None if p and q else 0.0,
            interval=SubstitutedInfluenceRule(influence / retained, rule),
            named_intervals={"normal": normal},
            prefers_mover=True,
            zero_tolerance=1e-12 * self.spread * float(abs(row).max()),
        )
        rows = self.readings.rows
        return _inference.create_estimate(value, influence, rows, options, description=description)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BlandAltmanRegression(EstimateTable):
    """The lines of the mean and the SD of x - y on the mean of the two readings.

    The keys are ``"bias_intercept"``, ``"bias_slope"``, ``"sd_intercept"`` and ``"sd_slope"``.

    Attributes
    ----------
    coverage : float
        The proportion of differences that the limits should contain.
    """

    coverage: float
    _fit: _Fit

    @property
    def points(self) -> pd.DataFrame:
        """Each subject's ``mean`` and ``difference`` of the methods."""
        return self._fit.readings.tabulate_differences()

    @property
    def method_names(self) -> tuple[Any, Any]:
        """The names of x and y, or None for an input without one."""
        return self._fit.readings.names

    def predict_limits(self, mean: float) -> EstimateTable:
        """The bias and the limits of agreement for subjects whose two readings average ``mean``.

        Parameters
        ----------
        mean : float
            A value of (x + y)/2. `UndefinedError` is raised if the fitted SD is negative there.

        Returns
        -------
        EstimateTable
            Of ``"bias"``, ``"lower"`` and ``"upper"``, with this result's clusters.
        """
        mean = _validation.validate_number("mean", mean)
        row = self._fit.get_design_row(mean)
        if (sd := float(row @ self._fit.coefficients[1])) < 0:
            raise UndefinedError(
                f"the fitted SD at mean={mean:g} is {sd:.3g}, which is negative: if the SD is "
                "proportional to the mean, use bland_altman with ratio=True"
            )
        z = float(compute_limits_of_agreement(0, 1, self.coverage)[1])
        name = f"{100 * self.coverage:g}% limit of agreement"
        terms = {"bias": (0, "Bias"), "lower": (-z, f"Lower {name}"), "upper": (z, f"Upper {name}")}
        readings = self._fit.readings
        notes = note_extrapolation("(x + y)/2", mean, readings, (readings.x + readings.y) / 2)
        estimates = {}
        for key, (multiplier, title) in terms.items():
            result = self._fit.estimate(row, (1, multiplier), f"{title} at {mean:g}: for x - y")
            result = result.with_clusters(self["sd_slope"].uncertainty.clusters)
            estimates[key] = replace(result, notes=notes)
        return EstimateTable(
            description=f"{100 * self.coverage:g}% limits of agreement for x - y at {mean:g}",
            estimates=estimates,
            details={"sd": estimates["bias"].format_value(sd)},
        )


def bland_altman_regression(
    x: VectorLike, y: VectorLike, *, coverage: float = 0.95
) -> BlandAltmanRegression:
    r"""Limits of agreement that change linearly with the mean m of the two readings.

    Least squares gives the line :math:`b_0 + b_1 m` of d = x - y, and then the line
    :math:`c_0 + c_1 m` of the absolute residuals. For normal differences the 95% limits are

    .. math:: b_0 + b_1 m \pm 1.96 \sqrt{\pi/2}\,(c_0 + c_1 m).

    They describe the differences at an observed mean. Unequal error variances also give the bias a
    slope, so for the methods' true relation use `deming_regression`. The intervals allow for both
    fits and for leverage; ``method="normal"`` gives the symmetric normal-theory ones.

    Parameters
    ----------
    x, y : array-like
        Each subject's reading by each method. For repeated pairs, pass a row for each pair, and
        call ``clustered`` on the result.
    coverage : float
        The proportion of differences that the limits should contain.

    Returns
    -------
    BlandAltmanRegression
        An `EstimateTable` of both lines' coefficients, with ``predict_limits(mean)``. Those of the
        SD include the factor √(π/2).

    References
    ----------
    Bland JM, Altman DG (1999). Measuring agreement in method comparison studies. Statistical
    Methods in Medical Research 8:135–160.

    Examples
    --------
    >>> import agreelib as ag
    >>> creatinine = ag.datasets.load("creatinine")
    >>> fit = ag.bland_altman_regression(creatinine["plasma"], creatinine["serum"])
    >>> {name: round(limit, 2) for name, limit in fit.predict_limits(2.0).items()}
    {'bias': 0.05, 'lower': -0.24, 'upper': 0.34}
    """
    coverage = _validation.validate_number("coverage", coverage, 0, 1)
    readings = read_regression_pairs(x, y)
    means, d = (readings.x + readings.y) / 2, readings.x - readings.y
    require_variation(readings, "(x + y)/2", means)
    deviations, center = center_columns(means)
    spread = math.sqrt(deviations @ deviations / len(d))
    design = np.column_stack([np.ones(len(d)), deviations / spread])
    coefficients = compute_regression_limits(design, d)
    residuals = d - design @ coefficients[0]
    if abs(residuals).max() <= 1e-13 * (spread + abs(d).max()):  # collinear, up to rounding error
        residuals, coefficients = 0 * residuals, (coefficients[0], np.zeros(2))
    fit = _Fit(readings, float(center), spread, design, coefficients, residuals)
    rows = {"intercept": fit.get_design_row(0), "slope": np.array([0, 1 / spread])}
    estimates = {
        f"{line.lower()}_{term}": fit.estimate(row, multipliers, f"{term.title()} of the {line}")
        for line, multipliers in {"bias": (1, 0), "SD": (0, 1)}.items()
        for term, row in rows.items()
    }
    description = "Bland–Altman regression: the bias and the SD of x - y, as lines in (x + y)/2"
    return BlandAltmanRegression(
        description=description, estimates=estimates, coverage=coverage, _fit=fit
    )
