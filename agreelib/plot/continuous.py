"""Plots that compare two methods of measurement."""

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from .. import _validation, continuous
from .._types import Array, VectorLike
from . import style
from .style import get_axes

_POINT_THRESHOLD = 5000  # above this count, overlapping points are drawn once
_BAND_POINT_COUNT = 25
_LINE_NAMES = {"lower": "lower limit", "bias": "bias", "upper": "upper limit"}


def bland_altman(
    x: Any,
    y: Any = None,
    *,
    coverage: float | None = None,
    linked: bool | None = None,
    ratio: bool | None = None,
    confidence_level: float | None = 0.95,
    trend: bool = False,
    annotate: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Two methods' difference against their mean, with the bias and the limits of agreement.

    Parameters
    ----------
    x, y, coverage, linked, ratio
        As for `agreelib.bland_altman`. With replicates the points are the subjects' means, while
        the limits are for single readings. Ratios are drawn on a logarithmic axis. ``x`` may
        instead be the result of that function or of `agreelib.bland_altman_regression`, clustered
        or not: its own limits and intervals are drawn, and the other four are omitted.
    confidence_level : float or None
        That of the band around each line; None for no bands.
    trend : bool
        Whether to add the line whose slope is the estimate of the proportional bias. Regression
        limits always have a sloping bias.
    annotate : bool
        Whether to write each line's name and value beside it.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> pefr = ag.datasets.load("pefr")
    >>> ax = ag.plot.bland_altman(pefr["wright"], pefr["mini_wright"])
    """
    _validation.validate_flag("trend", trend)
    _validation.validate_flag("annotate", annotate)
    arguments = {"y": y, "coverage": coverage, "linked": linked, "ratio": ratio}
    arguments = {name: value for name, value in arguments.items() if value is not None}
    is_result = isinstance(x, continuous.BlandAltman | continuous.BlandAltmanRegression)
    if is_result and arguments:
        kind = type(x).__name__
        raise TypeError(f"x is a {kind}, which fixes {', '.join(arguments)}: pass x alone")
    if not is_result and y is None:
        raise TypeError(f"y is required unless x is a BlandAltman; x is {type(x).__name__}")
    result = x if is_result else continuous.bland_altman(x, **arguments)
    means, differences = result.points.to_numpy(dtype=float).T
    is_ratio = isinstance(result, continuous.BlandAltman) and result.ratio
    ax = get_axes(ax)
    if is_ratio:
        _set_ratio_axis(ax, np.r_[differences, result.lower.estimate, result.upper.estimate])
    _draw_points(ax, means, differences)
    if isinstance(result, continuous.BlandAltman):
        _draw_constant_limits(ax, result, confidence_level, annotate)
    else:
        _draw_regression_limits(ax, result, means, confidence_level, annotate)
    style.draw_reference_line(ax, 1 if is_ratio else 0)
    if trend and isinstance(result, continuous.BlandAltman):
        _draw_trend(ax, result, means)
    if ax.get_legend_handles_labels()[0]:
        style.draw_legend(ax, "upper left", ncols=2)
    first, second = _format_method_names(result.method_names)
    mean, operator = ("Geometric mean", "/") if is_ratio else ("Mean", "−")
    ax.set(xlabel=f"{mean} of {first} and {second}", ylabel=f"{first} {operator} {second}")
    return ax


def _draw_constant_limits(
    ax: Axes, result: continuous.BlandAltman, confidence_level: float | None, annotate: bool
) -> None:
    for key, name in _LINE_NAMES.items():
        line, name = result[key], "mean ratio" if result.ratio and key == "bias" else name
        text = f"{name}\n{line.format_value(line.estimate)}".replace("\n-", "\n−")
        label = text if annotate and (result.sd or key == "bias") else ""
        style.draw_reference_line(
            ax, line.estimate, label, color=style.INK, ls="-" if key == "bias" else "--"
        )
    if confidence_level is not None and result.sd:
        for key in _LINE_NAMES:
            limits = result[key].confidence_interval(confidence_level)
            band = ax.axhspan(*limits, color=style.SKY, **style.BAND)
        band.set_label(f"{100 * confidence_level:g}% confidence interval")
        ax.margins(y=0.14)  # space for the legend


def _draw_regression_limits(
    ax: Axes,
    result: continuous.BlandAltmanRegression,
    means: Array,
    confidence_level: float | None,
    annotate: bool,
) -> None:
    """The lines span the observed means at which the fitted SD is not negative."""
    low, high = means.min(), means.max()
    intercept, slope = (result[f"sd_{term}"].estimate for term in ("intercept", "slope"))
    if slope and low <= (root := -intercept / slope) <= high:
        margin = 1e-3 * (high - low)
        low, high = (root + margin, high) if slope > 0 else (low, root - margin)
    grid = np.linspace(low, high, 2 if confidence_level is None else _BAND_POINT_COUNT)
    tables = [result.predict_limits(mean) for mean in grid]
    for key, name in _LINE_NAMES.items():
        heights = [table[key].estimate for table in tables]
        ax.plot(grid, heights, "-" if key == "bias" else "--", color=style.INK, lw=1.3)
        if annotate and (intercept or slope or key == "bias"):
            position = (1, heights[-1]), (4, 0), ax.get_yaxis_transform(), "offset points"
            ax.annotate(name, *position, va="center", size=10)
        if confidence_level is not None:
            limits = [table[key].confidence_interval(confidence_level) for table in tables]
            band = ax.fill_between(grid, *np.transpose(limits), color=style.SKY, **style.BAND)
    if confidence_level is not None:
        band.set_label(f"{100 * confidence_level:g}% confidence interval")
        ax.margins(y=0.14)


def _draw_trend(ax: Axes, result: continuous.BlandAltman, means: Array) -> None:
    grid, slope = np.linspace(means.min(), means.max(), 50), result.proportional_bias.estimate
    if result.ratio:  # a straight line in the logarithms
        heights = result.bias.estimate * np.exp(slope * (np.log(grid) - np.log(means).mean()))
    else:
        heights = result.bias.estimate + slope * (grid - means.mean())
    ax.plot(grid, heights, "-.", color=style.ORANGE, label="proportional bias")


def _set_ratio_axis(ax: Axes, ratios: Array) -> None:
    """A logarithmic axis, on which the limits are symmetric, with plain numbers as labels."""
    ax.set_yscale("log")
    decades = np.ptp(np.log10(ratios))
    subdivisions = (1, 2, 5) if decades < 3 else (1,)
    locator = ticker.AutoLocator() if decades < 0.8 else ticker.LogLocator(subs=subdivisions)
    ax.yaxis.set(major_locator=locator, major_formatter="{x:g}", minor_locator=ticker.NullLocator())


def method_regression(
    fit: continuous.MethodRegression,
    *,
    confidence_level: float | None = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """The readings, and the fitted line with its confidence band, beside the line of identity.

    As in any regression plot, x is on the horizontal axis.

    Parameters
    ----------
    fit : MethodRegression
        From `agreelib.deming_regression` or `agreelib.passing_bablok_regression`, clustered or not.
    confidence_level : float or None
        That of the pointwise band, which is from ``fit.predict_bias``; None for no band.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> creatinine = ag.datasets.load("creatinine")
    >>> fit = ag.passing_bablok_regression(creatinine["serum"], creatinine["plasma"])
    >>> ax = ag.plot.method_regression(fit)
    """
    source = "deming_regression or passing_bablok_regression"
    style.validate_type("fit", fit, continuous.MethodRegression, source)
    x, y = fit.points.to_numpy(dtype=float).T
    ax = _draw_identity(ax, x, y, _format_method_names(fit.method_names))
    grid = np.linspace(x.min(), x.max(), _BAND_POINT_COUNT)
    intercept, slope = fit["intercept"].estimate, fit["slope"].estimate
    sign = "−" if intercept < 0 else "+"
    equation = f"y = {fit['slope'].format_value(slope)}x {sign} "
    label = f"{fit.name}\n{equation}{fit['intercept'].format_value(abs(intercept))}"
    ax.plot(
        grid,
        intercept + slope * grid,
        "-",
        color=style.INK,
        lw=1.3,
        label=label.replace("= -", "= −"),
    )
    if confidence_level is not None:
        limits = np.array([fit.predict_bias(v).confidence_interval(confidence_level) for v in grid])
        if np.isfinite(limits).all():
            label = f"{100 * confidence_level:g}% confidence band"
            ax.fill_between(grid, *grid + limits.T, color=style.SKY, alpha=0.35, lw=0, label=label)
    style.draw_legend(ax, "upper left")
    return ax


def identity(x: VectorLike, y: VectorLike, *, ax: Axes | None = None) -> Axes:
    """One method against the other, on equal scales, with the line on which they would agree.

    The first is on the vertical axis, so that a point above the line has x - y above 0.

    Parameters
    ----------
    x, y : array-like
        Each subject's reading by each method.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> pefr = ag.datasets.load("pefr")
    >>> ax = ag.plot.identity(pefr["wright"], pefr["mini_wright"])
    """
    readings = continuous.read_pairs(x, y, 1)
    first, second = (float(readings.origin) + readings.unit * v for v in (readings.x, readings.y))
    return _draw_identity(ax, second, first, _format_method_names(readings.names)[::-1])


def _draw_identity(ax: Axes | None, x: Array, y: Array, labels: list[str]) -> Axes:
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    margin = max(0.06 * (high - low), 1e-12 * abs(high)) if high > low else 0.06 * abs(high) or 1
    limits = (low - margin, high + margin)
    ax = get_axes(ax, (4.8, 4.6))
    ax.axline((limits[0], limits[0]), (limits[1], limits[1]), label="identity", **style.REFERENCE)
    _draw_points(ax, x, y)
    ax.set(xlim=limits, ylim=limits, aspect="equal", xlabel=labels[0], ylabel=labels[1])
    return ax


def _draw_points(ax: Axes, x: Array, y: Array) -> None:
    n = len(x)
    if (
        n > _POINT_THRESHOLD
    ):  # one point for each occupied cell of a fine grid, so no outlier is lost
        column, row = (((v - v.min()) / (np.ptp(v) or 1) * 399).astype(int) for v in (x, y))
        indices = np.full((400, 400), -1)
        indices[column, row] = np.arange(n)
        x, y = x[indices[indices >= 0]], y[indices[indices >= 0]]
    size = 6.5 if n <= 150 else 4 if n <= _POINT_THRESHOLD else 2
    ax.plot(x, y, "o", color=style.BLUE, ms=size, mew=0, alpha=0.7, rasterized=n > _POINT_THRESHOLD)


def _format_method_names(names: tuple[Any, Any]) -> list[str]:
    return [
        style.escape_label(name) if isinstance(name, str) and name else default
        for name, default in zip(names, ("Method A", "Method B"), strict=True)
    ]
