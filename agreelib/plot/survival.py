"""Plots for censored outcomes."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from .. import _validation
from .._types import Array, VectorLike
from ..survival import (
    Censoring,
    Horizon,
    IPCWConcordance,
    harrell_c,
    ipcw_c,
    read_survival_data,
)
from . import style
from .horizon import draw_by_horizon, read_plotted_data
from .style import escape_label, get_axes

MAX_SUBJECTS = 50
_GRID_SIZE = 1000
# The marker starts at the end of the line, so that a pair's marker at that time does not hide it.
_ARROWHEAD = [(0, -0.4), (1, 0), (0, 0.4), (0, -0.4)]


def follow_up(
    time: VectorLike,
    event: VectorLike,
    *,
    risk: VectorLike,
    horizon: Horizon = None,
    entry: VectorLike | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Each subject's follow-up as a line, highest risk on top, with each comparable pair marked.

    A dotted line through each event crosses the subjects who outlived it. Crossings below the
    event are concordant pairs, and those above are discordant. The arguments are those of
    `agreelib.harrell_c`, and the limit is 50 subjects. Lines are named by a Series' index.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.follow_up([2, 4, 5, 7], [1, 1, 0, 1], risk=[9, 4, 7, 5])
    """
    data = read_survival_data(time, event, risk, horizon, entry)
    n = data.rows.n
    style.validate_size("time", n, "subjects", MAX_SUBJECTS, "use concordance_by_horizon")
    order = np.argsort(data.risk, kind="stable")
    end, is_event, score = data.time[order], data.event[order], data.risk[order]
    start = np.zeros(n) if data.entry is None else data.entry[order]
    outlives = (end > end[:, None]) | ((end == end[:, None]) & ~is_event)
    at_risk = True if data.entry is None else start < end[:, None]
    i, j = np.nonzero(data.event_by_horizon[order][:, None] & outlives & at_risk)

    ax, rows, size = get_axes(ax), np.arange(n), min(7, 110 / n)
    lines = np.stack([np.c_[start, rows], np.c_[end, rows]], axis=1)
    links = [[(end[k], min(k, *j[i == k])), (end[k], max(k, *j[i == k]))] for k in np.unique(i)]
    ax.add_collection(LineCollection(list(lines), colors=style.GREY, linewidths=1.4))
    ax.add_collection(LineCollection(links, colors=style.GREY, linewidths=1, linestyles=":"))
    markers: list[tuple[str, Array, Array, Any, str, str]] = [
        ("event", end[is_event], rows[is_event], "s", style.INK, style.INK),
        ("censored", end[~is_event], rows[~is_event], _ARROWHEAD, style.INK, "white"),
        (
            "concordant",
            end[i],
            np.where(score[i] > score[j], j, np.nan),
            "o",
            style.BLUE,
            style.BLUE,
        ),
        (
            "discordant",
            end[i],
            np.where(score[i] < score[j], j, np.nan),
            "X",
            style.ORANGE,
            style.ORANGE,
        ),
        ("tied", end[i], np.where(score[i] == score[j], j, np.nan), "d", style.GREEN, "white"),
    ]
    for name, x, y, shape, edge, face in markers:
        if name != "tied" or np.isfinite(y).any():
            ms = 3 * size if name == "censored" else size
            ax.plot(x, y, ls="", marker=shape, ms=ms, color=edge, mfc=face, label=name)
    if data.horizon is not None:
        ax.axvline(data.horizon, **style.EXPECTED)
        ax.text(data.horizon, -0.6, " τ", size=10, clip_on=True)  # the legend is at the top
    style.set_ticks(ax.yaxis, rows, map(escape_label, data.rows.get_labels()[order]))
    ax.tick_params(axis="y", length=0, labelsize=min(11, 220 / n))
    ax.set(xlabel=_format_time_label(data.is_duration), ylabel="Subject, by increasing risk score")
    ax.set_xlim(start.min(), 1.04 * end[np.isfinite(end)].max() or 1)
    ax.set_ylim(-0.7, n - 0.3 + legend * (0.3 + n / 12))
    if legend:
        ax.legend(loc="upper center", ncols=5, borderaxespad=0, columnspacing=1, handletextpad=0.2)
    return ax


def censoring_curve(result: IPCWConcordance, *, ax: Axes | None = None) -> Axes:
    """The estimated probability Ĝ that a subject is uncensored, and Ĝ² for a pair.

    ``result`` comes from `agreelib.ipcw_c`. Its horizon is marked.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> pbc = ag.datasets.load("pbc")
    >>> ax = ag.plot.censoring_curve(ag.ipcw_c(pbc["time"], pbc["death"], risk=pbc["bili"]))
    """
    style.validate_type("result", result, IPCWConcordance, "ipcw_c")
    if (curve := result.censoring_curve) is None:
        raise ValueError(
            "result has no censoring_curve, since ipcw_c received censoring or censoring_survival"
        )
    steps = np.flatnonzero(np.diff(_round_to_grid(curve.to_numpy()), prepend=-1))
    curve = curve.iloc[np.append(steps, len(curve) - 1)]
    times, survival = np.append(0, curve.index), np.append(1, curve)
    ax = get_axes(ax)
    ax.step(times, survival, where="post", color=style.BLUE, ls="-", label="one subject, Ĝ")
    ax.step(times, survival**2, where="post", color=style.ORANGE, ls="--", label="a pair, Ĝ²")
    style.draw_reference_line(ax, result.horizon, "τ", vertical=True)
    ax.set(xlim=(0, None), ylim=(0, 1.03), ylabel="Probability of being uncensored")
    ax.set_xlabel(_format_time_label(result.is_duration))
    ax.legend(loc="best")
    return ax


def censoring_weights(result: IPCWConcordance, *, ax: Axes | None = None) -> Axes:
    """Each event's weight, 1/G(t-)², against its time.

    ``result`` comes from `agreelib.ipcw_c`. Overlapping points are drawn once.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> pbc = ag.datasets.load("pbc")
    >>> ax = ag.plot.censoring_weights(ag.ipcw_c(pbc["time"], pbc["death"], risk=pbc["bili"]))
    """
    style.validate_type("result", result, IPCWConcordance, "ipcw_c")
    times, weights = result.time[result.weights > 0], result.weights[result.weights > 0]
    cells = _round_to_grid(times) * (_GRID_SIZE + 1) + _round_to_grid(weights)
    is_visible = ~pd.Index(cells).duplicated()
    ax = get_axes(ax)
    style.draw_reference_line(ax, 1)
    ax.plot(times[is_visible], weights[is_visible], ls="", marker="o", ms=4, color=style.ORANGE)
    ax.set(xlim=(0, None), ylim=(0, None), ylabel="Weight of an event, 1/Ĝ²")
    ax.set_xlabel(_format_time_label(result.is_duration))
    return ax


def concordance_by_horizon(
    time: VectorLike,
    event: VectorLike,
    *,
    risk: VectorLike,
    horizons: Sequence[Any] | None = None,
    method: Literal["ipcw", "harrell"] = "ipcw",
    cause: Any = None,
    censoring: Censoring = None,
    confidence_level: float | None = 0.95,
    label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The C-index against the horizon τ, with a band of pointwise confidence intervals.

    Call it again with the same ``ax`` to add a marker or a method.

    Parameters
    ----------
    time, event, risk, cause, censoring
        As for `agreelib.ipcw_c`.
    horizons : list, optional
        By default 25, evenly spaced from the first twentieth of the events to the last event; or 8
        for more than 20,000 subjects. Each costs one estimate.
    method : {"ipcw", "harrell"}
        The estimator.
    confidence_level : float or None
        None for no band.
    label : str, optional
        The curve's name in the legend; by default, the estimator's.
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
    >>> ax = ag.plot.concordance_by_horizon(pbc["time"], pbc["death"], risk=pbc["bili"])
    """
    _validation.validate_choice("method", method, ("ipcw", "harrell"))
    if method == "harrell" and (cause is not None or censoring is not None):
        raise ValueError("cause and censoring require method='ipcw', not 'harrell'")
    data = read_plotted_data(time, event, risk, cause, censoring)
    measure, name = (ipcw_c, "Uno's C") if method == "ipcw" else (harrell_c, "Harrell's C")
    name = name if cause is None else "Competing-risks C"
    text = escape_label(name if label is None else label)
    ax = draw_by_horizon(ax, measure, data, horizons, np.inf, confidence_level, text)
    ax.set(xlabel="Truncation time τ" + " (days)" * data.is_duration, ylabel="C-index up to τ")
    return ax


def _format_time_label(is_duration: bool) -> str:
    return "Time (days)" if is_duration else "Time"


def _round_to_grid(values: Array) -> Array:
    """Round ``values`` to the finest grid that a plot can resolve."""
    top = values[np.isfinite(values)].max(initial=0) or 1
    return np.rint(np.minimum(values / top, 1) * _GRID_SIZE).astype(np.int64)
