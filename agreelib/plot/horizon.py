"""Plots of a measure against the horizon."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import _validation
from .._errors import UndefinedError
from .._inference import Estimate
from .._types import Array, VectorLike
from ..survival import (
    Censoring,
    CensoringModel,
    SurvivalData,
    read_censoring,
    read_event_codes,
    read_survival_data,
    time_dependent_auc,
)
from . import style
from .style import escape_label, get_axes

_STEP_COUNT = 2000


def auc_by_horizon(
    time: VectorLike,
    event: VectorLike,
    *,
    risk: VectorLike,
    horizons: Sequence[Any] | None = None,
    cause: Any = None,
    censoring: Censoring = None,
    confidence_level: float | None = 0.95,
    label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The cumulative/dynamic AUC against the horizon τ, with a band of pointwise intervals.

    Call it again with the same ``ax`` to add a marker. For the ROC curve at one horizon, pass
    ``time_dependent_auc(...).curve`` to `roc`.

    Parameters
    ----------
    time, event, risk, cause, censoring
        As for `agreelib.time_dependent_auc`.
    horizons : list, optional
        By default 25, evenly spaced from the first twentieth of the events until a twentieth of
        the subjects remain; or 8 for more than 20,000 subjects. Each costs one estimate.
    confidence_level : float or None
        None for no band.
    label : str, optional
        The curve's name in the legend; by default, the name of ``risk``.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> pbc = ag.datasets.load("pbc")
    >>> ax = ag.plot.auc_by_horizon(pbc["time"], pbc["status"], risk=pbc["bili"], cause=2)
    """
    data = read_plotted_data(time, event, risk, cause, censoring)
    end = np.quantile(data.time, 0.95, method="lower")
    text = style.get_column_label(risk, "risk") if label is None else escape_label(label)
    ax = draw_by_horizon(ax, time_dependent_auc, data, horizons, end, confidence_level, text)
    ax.set(xlabel="Horizon τ" + " (days)" * data.is_duration, ylabel="Cumulative/dynamic AUC at τ")
    return ax


def cumulative_incidence(
    time: VectorLike,
    event: VectorLike,
    *,
    cause: Any = None,
    label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The probability of the event by each time: `agreelib.cumulative_incidence` as a curve.

    Call it again with the same ``ax`` to add a cause or a group, named by ``label``.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> pbc = ag.datasets.load("pbc")
    >>> ax = ag.plot.cumulative_incidence(pbc["time"], pbc["status"], cause=2, label="death")
    """
    column = _validation.read_times("time", time)
    rows, (times, codes) = _validation.select_complete_rows(
        column, read_event_codes("event", event, cause)
    )
    if not rows.n:
        raise UndefinedError(f"time and event are complete in 0 of {rows.total} rows")
    G = CensoringModel(times, codes > 0).compute_survival()
    order = np.flatnonzero(codes == 1)[times[codes == 1].argsort()]
    x = np.r_[0, times[order], times.max()]
    F = np.r_[0, 1 / G[order], 0].cumsum() / rows.n
    is_visible = np.append(np.diff(np.rint(F[:-1] / (F[-1] or 1) * _STEP_COUNT), prepend=-1), 1) > 0
    ax = get_axes(ax)
    default_label = "event" if cause is None else f"cause {cause}"
    text = escape_label(default_label if label is None else label)
    ax.step(x[is_visible], F[is_visible], where="post", label=text)[0].sticky_edges.y.append(0)
    ax.set(xlabel="Time" + " (days)" * column.duration, ylabel="Cumulative incidence")
    ax.margins(x=0)
    ax.legend(loc="best")
    return ax


def read_plotted_data(
    time: VectorLike, event: VectorLike, risk: VectorLike, cause: Any, censoring: Censoring
) -> SurvivalData:
    """Return the complete rows, with the labels of censoring strata, which errors then name."""
    column = read_censoring(censoring)
    data = read_survival_data(time, event, risk, cause=cause, censoring=column)
    data = data.sort_by_time()[0]  # once, and not at every horizon
    if column is None or column.values.ndim == 2:
        return data
    return replace(data, censoring=pd.Categorical.from_codes(data.censoring, column.labels))


def draw_by_horizon(
    ax: Axes | None,
    measure: Callable[..., Estimate],
    data: SurvivalData,
    horizons: Sequence[Any] | None,
    end: float,
    confidence_level: float | None,
    label: str,
) -> Axes:
    """Draw ``measure`` and its band at each horizon at which it is defined."""
    event, options = data.event.astype(np.int8), dict[str, Any]()
    if data.competing is not None:
        event[data.competing], options = 2, {"cause": 1}
    if data.censoring is not None:
        options["censoring"] = data.censoring
    grid = _create_grid(data, horizons, end)
    points: list[tuple[float, ...]] = []
    for horizon in grid:
        try:
            result = measure(data.time, event, risk=data.risk, horizon=horizon, **options)
        except UndefinedError:
            if horizon == grid[-1] and (horizons is not None or not points):
                raise
            continue
        limits = () if confidence_level is None else result.confidence_interval(confidence_level)
        points.append((horizon, result.estimate, *limits))
    x, estimates, *band = np.array(points).T
    ax = get_axes(ax)
    (line,) = ax.plot(x, estimates, label=label, marker="o" if np.ptp(x) == 0 else "")
    title = legend.get_title().get_text() if (legend := ax.get_legend()) else None
    if confidence_level is not None:
        ax.fill_between(x, band[0], band[1], color=line.get_color(), **style.BAND)
        title = f"Band: pointwise {100 * confidence_level:g}% CI"
    ax.legend(title=title, title_fontsize=10)
    return ax


def _create_grid(data: SurvivalData, horizons: Sequence[Any] | None, end: float) -> Array:
    """Return ``horizons`` sorted, or a default grid up to ``end`` or the last event."""
    if horizons is None:
        events = data.time[data.event & np.isfinite(data.time)]
        start = np.quantile(events, 0.05)
        return np.linspace(start, np.clip(end, start, events.max()), 8 if data.rows.n > 2e4 else 25)
    column = data.validate_time_type(_validation.read_times("horizons", horizons))
    if column.missing is not None or not len(column.values):
        raise ValueError("horizons is empty or has a missing value: list times, or pass None")
    return np.sort(column.values)
