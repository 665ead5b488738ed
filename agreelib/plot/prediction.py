"""The calibration plot and the decision curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._inference import EstimateTable
from .._types import Floats
from .._validation import format_values, validate_number
from ..prediction import Calibration, NetBenefit
from . import style
from .style import escape_label, get_axes

MAX_MODELS = len(style.COLOURS)
_CURVE_POINT_COUNT = 40
_HISTOGRAM_HEIGHT = 0.14  # as a proportion of the range of the axes


def calibration(
    result: Calibration | Mapping[Any, Calibration],
    confidence_level: float = 0.95,
    *,
    max_risk: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Observed against predicted risk, with a pointwise band, above a histogram of the predictions.

    The curve spans the central 99% of the predictions.

    Parameters
    ----------
    result : Calibration or dict
        From `agreelib.calibration`, or a dict of up to six, by the models' names.
    confidence_level : float
        The level of the band.
    max_risk : float, optional
        The upper end of both axes. By default they include every curve.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> sample = ag.simulate.RiskModel(slope=0.6).sample(500, rng=1)
    >>> ax = ag.plot.calibration(ag.calibration(sample["outcome"], sample["probability"]))
    """
    models = _read_models(result, Calibration, "calibration")
    curves = [_compute_curve(model, confidence_level) for model in models.values()]
    if max_risk is None:
        max_risk = min(1.0, 1.15 * max(curve[:2].max() for curve in curves))
    top = validate_number("max_risk", max_risk, 0, 1, "(]")
    ax, edges = get_axes(ax, (5.4, 5.4)), np.linspace(0, top, 41)
    counts = [np.histogram(x.probability, edges)[0] / x.n for x in models.values()]
    bottom = -_HISTOGRAM_HEIGHT * top
    heights = bottom * (1 - 0.9 * np.array(counts) / (np.max(counts) or 1))
    ax.plot([0, top], [0, top], **style.REFERENCE, label="perfect calibration")
    for index, (label, (p, risk, low, high)) in enumerate(zip(models, curves, strict=True)):
        line = _get_line_style(index)
        ax.fill_between(p, low, high, color=line["color"], **style.BAND)
        ax.plot(p, risk, label=label, **line)
        ax.stairs(heights[index], edges, baseline=bottom, lw=1, **line)
        ax.stairs(heights[index], edges, baseline=bottom, fill=True, **line, **style.BAND)
    ax.axhline(0, color=style.GREY, ls="-", lw=0.8)
    locator = MaxNLocator(6, steps=[1, 2, 5, 10])
    ticks = [x for x in locator.tick_values(0, top) if 0 <= x <= top * (1 + 1e-9)]
    style.set_ticks(ax.xaxis, ticks)
    style.set_ticks(ax.yaxis, ticks)
    ax.set(xlim=(0, top), ylim=(bottom, top))
    ax.set_xlabel("Predicted risk, and its distribution")
    ax.set_ylabel(f"Observed risk, with {100 * confidence_level:g}% CI")
    style.draw_legend(ax, "upper left")
    return ax


def decision_curve(
    result: NetBenefit | Mapping[Any, NetBenefit],
    confidence_level: float | None = 0.95,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Net benefit against the threshold, beside that of treating all and of treating none.

    Bands overlap even where two models differ reliably: use `agreelib.compare` for that.

    Parameters
    ----------
    result : NetBenefit or dict
        From `agreelib.net_benefit`, or a dict of up to six on the same subjects, by the models'
        names.
    confidence_level : float or None
        The level of the pointwise bands. None omits them.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import numpy as np
    >>> import agreelib as ag
    >>> sample = ag.simulate.RiskModel().sample(500, rng=1)
    >>> grid = np.arange(5, 61) / 100
    >>> result = ag.net_benefit(sample["outcome"], sample["probability"], thresholds=grid)
    >>> ax = ag.plot.decision_curve(result)
    """
    models = _read_models(result, NetBenefit, "net_benefit")
    F, *others = (model.incidence for model in models.values())
    if not np.allclose(others, F):
        raise ValueError(
            f"result has models with different overall risks ({format_values([F, *others])}), so "
            "treating all has no single curve: compute each on the same rows and outcome"
        )
    ax, values = get_axes(ax), []
    for index, (label, model) in enumerate(models.items()):
        t, line = sorted(model), _get_line_style(index)
        values += [[model[x].estimate for x in t]]
        marker = style.MARKERS[index] if len(t) < 10 else None
        ax.plot(t, values[-1], label=label, marker=marker, **line)
        if confidence_level is not None:
            limits = np.transpose([model[x].confidence_interval(confidence_level) for x in t])
            values += [limits.ravel().tolist()]
            if len(t) == 1:
                ax.vlines(t, *limits, **line)
            ax.fill_between(t, *limits, color=line["color"], **style.BAND)
    thresholds = [t for model in models.values() for t in model]
    low, high = min(thresholds), max(thresholds)
    grid = np.linspace(low, high, 100) if low < high else np.linspace(low / 2, (1 + low) / 2, 100)
    ax.plot(grid, (F - grid) / (1 - grid), **style.EXPECTED, label="treat all")
    ax.axhline(0, **style.REFERENCE, label="treat none")
    drawn = np.concatenate(values)
    top = max(1.2 * (F or 0.05), 1.05 * np.nanmax(drawn))
    bottom = np.clip(1.1 * np.nanmin(drawn), -0.5 * top, -0.12 * top)  # losses have no useful bound
    ax.set(xlabel="Risk threshold", ylabel="Net benefit per subject", ylim=(bottom, top))
    style.draw_legend(ax, "upper right")
    return ax


def _read_models(result: Any, expected_type: type, source: str) -> dict[str, Any]:
    """Return the results by their labels in the legend."""
    is_collection = isinstance(result, Mapping) and not isinstance(result, EstimateTable)
    models = result if is_collection and result else {"model": result}
    style.validate_size("result", len(models), "models", MAX_MODELS, "use several axes")
    for model in models.values():
        style.validate_type("result", model, expected_type, source)
    return {escape_label(name): model for name, model in models.items()}


def _get_line_style(index: int) -> dict[str, Any]:
    return {"color": style.COLOURS[index], "ls": style.DASHES[index]}


def _compute_curve(model: Calibration, confidence_level: float) -> Floats:
    """Return rows of predictions, observed risks, lower limits and upper limits."""
    # Evenly spaced angles put more points near both ends, where the curve bends most.
    low, high = np.quantile(model.probability, [0.005, 0.995])
    grid = low + (high - low) * np.sin(np.linspace(0, np.pi / 2, _CURVE_POINT_COUNT)) ** 2
    risks = map(model.curve, grid)  # one at a time, since each has n influence values
    rows = [(x.estimate, *x.confidence_interval(confidence_level)) for x in risks]
    return np.vstack([grid, np.transpose(rows)])
