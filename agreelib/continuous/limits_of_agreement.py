"""Bland and Altman's bias and limits of agreement."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import scipy

from .. import _inference, _validation
from .._blocks import map_blocks
from .._inference import Estimate, InferenceOptions, InfluenceRule, LogScale, StudentInterval
from .._types import Floats
from .chi_square import ChiSquareInterval
from .differences import Differences, summarize_differences
from .proportional_bias import estimate_proportional_bias
from .ratio import exponentiate_estimate
from .readings import Readings, read_readings


def compute_limits_of_agreement(mean: float, sd: float, coverage: float) -> tuple[float, float]:
    """The range of the central proportion ``coverage`` of normal differences."""
    z = -scipy.special.ndtri((1 - coverage) / 2)
    return mean - z * sd, mean + z * sd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BlandAltman(_inference.EstimateTable):
    """The estimates ``"bias"``, ``"lower"`` and ``"upper"`` for x - y, also as attributes.

    Attributes
    ----------
    sd : float
        The standard deviation of the difference between one reading by each method.
    within_sd : (float, float)
        That of each method's replicates about the subject's mean; NaN without replicates.
    coverage : float
        The proportion of differences that the limits should contain.
    ratio : bool
        Whether the estimates are for x/y. If so, ``sd``, ``within_sd`` and ``proportional_bias``
        are those of the natural logarithms.
    """

    sd: float
    within_sd: tuple[float, ...]
    coverage: float
    ratio: bool
    _readings: Readings

    @property
    def bias(self) -> Estimate:
        """The mean difference, or the geometric mean ratio."""
        return self["bias"]

    @property
    def lower(self) -> Estimate:
        """The lower limit of agreement."""
        return self["lower"]

    @property
    def upper(self) -> Estimate:
        """The upper limit of agreement."""
        return self["upper"]

    @property
    def points(self) -> pd.DataFrame:
        """Each subject's ``mean`` and ``difference`` of the methods, replicates averaged first.

        For ratios, the columns are the ``geometric_mean`` and the ``ratio``.
        """
        table = self._readings.tabulate_differences()
        return np.exp(table).set_axis(["geometric_mean", "ratio"], axis=1) if self.ratio else table

    @property
    def method_names(self) -> tuple[Any, Any]:
        """The names of x and y, or None for an input without one."""
        return self._readings.names

    @cached_property
    def proportional_bias(self) -> Estimate:
        """The slope of the methods' true difference on their true mean.

        It is 2(b - 1)/(b + 1) if the true value of x is a + b times that of y, with b > 0. The
        least-squares slope also reflects unequal error variances. If both methods have replicates,
        the estimate is corrected for those. Otherwise it is the least-squares slope, and the
        interval and test allow for any division of the error between x and y, so the interval does
        not shrink to a point. ``method="ols"`` gives the t interval and test of the regression;
        ``"normal"`` is the normal-theory interval of a corrected slope.
        """
        slope = estimate_proportional_bias(self._readings)
        return slope.with_clusters(self.bias.uncertainty.clusters)


def bland_altman(
    x: Any, y: Any, *, coverage: float = 0.95, linked: bool | None = None, ratio: bool = False
) -> BlandAltman:
    r"""Limits of agreement: where the difference between two methods falls for most subjects.

    .. math:: \bar d \pm \Phi^{-1}\!\left(\tfrac{1 + \text{coverage}}{2}\right) s_d,
        \qquad d = x - y

    The standard deviation has divisor n - 1, and the multiplier is 1.959964, not 1.96 or 2. With
    m replicates, the limits are still those for single readings:

    .. math:: s_d^2 = \operatorname{Var}(\bar x - \bar y) + (1 - 1/m)\,s_w^2,

    where :math:`s_w^2` is the within-subject variance of the paired differences, and 1/m is
    averaged over subjects if it varies. Unlinked replicates add one such term for each method, with
    that method's own m and within-subject variance. The limits have their nominal coverage only
    for nearly normal differences, with one mean and variance over the whole range. Otherwise
    see ``ratio`` and `bland_altman_regression`.

    The bias has the paired t interval. A limit's interval combines that with an interval for the
    standard deviation; ``method="bland-altman"`` gives the symmetric normal-theory one instead.

    Parameters
    ----------
    x, y : array-like or table
        Each subject's reading by each method. Either may be a table with a column for each
        replicate, and may have missing values.
    coverage : float
        The proportion of differences that the limits should contain.
    linked : bool, optional
        True uses the complete pairs of readings, matching columns by label if the tables
        share labels, and otherwise by position. It is valid whether or not the true value changes
        between occasions. False is Bland and Altman's (1999) estimator, which uses every
        reading and requires a constant true value. The default is True if the columns can
        be matched.
    ratio : bool
        Whether to analyse the logarithms of positive readings, and exponentiate the estimates and
        their intervals, which are then for x/y. It suits errors proportional to the level.

    Returns
    -------
    BlandAltman
        An `EstimateTable` of ``bias``, ``lower`` and ``upper``, with the further attributes ``sd``
        and ``proportional_bias``.

    References
    ----------
    Bland JM, Altman DG (1986). Statistical methods for assessing agreement between two methods of
    clinical measurement. The Lancet 327:307–310.

    Bland JM, Altman DG (1999). Measuring agreement in method comparison studies. Statistical
    Methods in Medical Research 8:135–160.

    Examples
    --------
    >>> import agreelib as ag
    >>> pefr = ag.datasets.load("pefr")
    >>> limits = ag.bland_altman(pefr["wright"], pefr["mini_wright"])
    >>> f"{limits.bias:.1f} ({limits.lower:.1f} to {limits.upper:.1f})"
    '-2.1 (-78.1 to 73.9)'
    """
    coverage = _validation.validate_number("coverage", coverage, 0, 1)
    _validation.validate_flag("ratio", ratio)
    readings = read_readings(x, y, linked, logarithms=ratio)
    d, unit = summarize_differences(readings), readings.unit
    lower, upper = compute_limits_of_agreement(d.mean * unit, d.sd * unit, coverage)

    bias: Estimate = _inference.create_estimate(
        d.mean * unit,
        d.mean_influence if unit == 1 else d.mean_influence * unit,
        readings.rows,
        InferenceOptions(null=0.0, interval=_create_bias_interval),
        description="Bias: the mean of x - y",
    )
    estimates, name = {"bias": bias}, f"{100 * coverage:g}% limit of agreement"
    z = float(compute_limits_of_agreement(0, 1, coverage)[1])
    normal_error = d.compute_normal_error(1, z) * unit
    for key, limit, multiplier in (("lower", float(lower), z), ("upper", float(upper), -z)):
        options = InferenceOptions(
            interval=partial(_create_limit_interval, bias, d, multiplier * unit),
            named_intervals={"bland-altman": StudentInterval(limit, normal_error, bias.n - 1)},
            zero_tolerance=max(bias.zero_tolerance, 1e-12 * z * unit * d.sd),
        )
        influence = partial(_compute_limit_influence, d, multiplier, unit)
        description = f"{key.title()} {name}: for x - y"
        estimates[key] = _inference.create_estimate(
            limit, _inference.Uncertainty(influence), bias.rows, options, description=description
        )
    contrast = "x/y" if ratio else "x - y"
    if ratio:
        descriptions = {key: f"{key.title()} {name}: for x/y" for key in estimates}
        descriptions["bias"] = "Geometric mean ratio: of x/y"
        estimates = {k: exponentiate_estimate(v, descriptions[k]) for k, v in estimates.items()}
    description = f"Bland–Altman {100 * coverage:g}% limits of agreement for {contrast}"
    if readings.difference_components:
        design = "linked" if readings.paired_differences else "unlinked"
        description += f": for single readings, from {design} replicates"
    return BlandAltman(
        description=description,
        estimates=estimates,
        details={"sd of log(x/y)" if ratio else "sd": bias.format_value(d.sd * unit)},
        sd=d.sd * unit,
        within_sd=readings.within_sd,
        coverage=coverage,
        ratio=ratio,
        _readings=replace(readings, x=readings.x.copy(), y=readings.y.copy()),
    )


def _create_bias_interval(bias: Estimate) -> _inference.IntervalMethod:
    """The interval of the paired t test, if the rows are independent."""
    if bias.is_degenerate or bias.uncertainty.clusters is not None:
        return InfluenceRule()(bias)
    return StudentInterval(bias.estimate, bias.standard_error, bias.n - 1)


def _compute_limit_influence(d: Differences, multiplier: float, unit: float) -> Floats:
    return map_blocks(lambda a, b: (a - multiplier * b) * unit, d.mean_influence, d.sd_influence)


def _create_limit_interval(
    bias: Estimate, d: Differences, multiplier: float, limit: Estimate
) -> _inference.IntervalMethod:
    """The MOVER interval for bias - multiplier × sd, from those of both terms."""
    value = multiplier * d.sd
    options = InferenceOptions(
        scale=LogScale(low=0) if multiplier > 0 else LogScale(high=0),
        interval=InfluenceRule(skewed=True, union_with=ChiSquareInterval(value, d.df, 0.5)),
        prefers_mover=True,
        zero_tolerance=1e-12 * abs(value),
    )
    multiple: Estimate = _inference.create_estimate(
        value, multiplier * d.sd_influence, bias.rows, options, description="Multiple of the SD"
    )
    difference = _inference.compare(bias, multiple, paired=True)
    return difference.with_clusters(limit.uncertainty.clusters).get_interval_method()
