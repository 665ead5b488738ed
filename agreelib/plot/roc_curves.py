"""ROC curves, and the cases and controls that they summarise."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from .. import _validation
from .._types import Array, Floats, VectorLike
from ..placement import AdjustedROC
from ..roc import ROCCurve, roc_curve
from . import style
from .style import escape_label, get_axes

MAX_GROUP_SIZE = 500
_VERTEX_THRESHOLD = 2000  # more steps than a printed axis can resolve
_DOT_THRESHOLD = 1000
_TICK_THRESHOLD = 12
_ROC_LABELS = {"xlabel": "False-positive rate", "ylabel": "True-positive rate"}
_TILE_COLOURS = {"discordant": "white", "tied": "#CDEBDD", "concordant": "#5A9FCB"}


def roc(
    curves: ROCCurve | AdjustedROC | Mapping[Any, ROCCurve | AdjustedROC],
    *,
    threshold: float | None = None,
    max_fpr: float | None = None,
    min_fpr: float = 0.0,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """One or several ROC curves, with each AUC and its 95% confidence interval in the legend.

    Call it again with the same ``ax`` to add curves. The diagonal is the curve of a marker with
    no discrimination.

    Parameters
    ----------
    curves : ROCCurve, AdjustedROC or mapping
        From `agreelib.roc_curve` or `agreelib.adjusted_roc`; or a mapping from names to curves.
    threshold : float, optional
        Mark the point of the rule "positive if marker ≥ threshold" on each unadjusted curve.
    max_fpr : float, optional
        Shade the area under each curve up to this false-positive rate; 1 shades the AUC.
    min_fpr : float
        The rate at which the shading starts, as in `agreelib.partial_auc`. It requires ``max_fpr``.
    legend : bool
        Whether to draw the legend.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> asah = ag.datasets.load("asah")
    >>> ax = ag.plot.roc(ag.roc_curve(asah["poor_outcome"], asah["s100b"]), threshold=0.22)
    """
    is_named = isinstance(curves, Mapping) and not isinstance(curves, AdjustedROC)
    named: Any = curves if is_named else {"": curves}
    expected_type = ROCCurve | AdjustedROC if threshold is None else ROCCurve
    for curve in named.values():
        style.validate_type("curves", curve, expected_type, "roc_curve")
    if max_fpr is not None:
        max_fpr = _validation.validate_number("max_fpr", max_fpr, 0, 1, "(]")
        min_fpr = _validation.validate_number("min_fpr", min_fpr, 0, max_fpr, "[)")
    elif min_fpr:
        raise ValueError(f"min_fpr={min_fpr!r} requires max_fpr: pass max_fpr=1 for no upper bound")
    ax = get_roc_axes(ax)
    for name, curve in named.items():
        fpr, tpr = _downsample_curve(curve.fpr, curve.tpr)
        auc = np.trapezoid(curve.tpr, curve.fpr) if curve.auc is None else curve.auc
        label = f"{escape_label(name)}: ".removeprefix(": ") + f"AUC {auc:.2f}"
        if curve.auc is not None and not np.isnan(auc.low):
            label += f"\n(95% CI {auc.low:.2f} to {auc.high:.2f})"
        colour = draw_roc_curve(ax, fpr, tpr, label)
        if max_fpr is not None:
            ax.fill(*_compute_area_outline(fpr, tpr, min_fpr, max_fpr), color=colour, **style.BAND)
        if threshold is not None:
            x, y = curve.at(threshold)
            ax.plot([0, x, x], [y, y, 0], **style.GUIDE)
    if legend and named:
        style.draw_legend(ax, "lower right")
    return ax


def cases_and_controls(
    status: VectorLike,
    marker: VectorLike,
    *,
    threshold: float | None = None,
    positive: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The marker's values in each group, as two strips of dots.

    With a ``threshold``, the subjects at or above it are filled and the rest are hollow. The other
    arguments are those of `agreelib.auc`. A group of more than 1,000 is shown by that many evenly
    spaced quantiles, and infinite values are outside the axis.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> asah = ag.datasets.load("asah")
    >>> ax = ag.plot.cases_and_controls(asah["poor_outcome"], asah["s100b"], threshold=0.22)
    """
    groups = _split_groups(status, marker, positive)
    cutoff = -np.inf if threshold is None else _validation.validate_number("threshold", threshold)
    cutoff = _validation.match_precision(cutoff, np.concatenate(groups))
    ax = get_axes(ax, (7, 3))
    for level, group, shape, colour in zip(
        (1, 0), groups, "Do", (style.ORANGE, style.BLUE), strict=True
    ):
        indices = (
            np.linspace(0, len(group) - 1, min(len(group), _DOT_THRESHOLD)).round().astype(int)
        )
        x = np.sort(group)[indices]
        # Deterministic jitter: multiples of the golden ratio spread tied values evenly.
        y = level + 0.7 * (np.arange(len(x)) * 0.618034 % 1 - 0.5)
        for mask, face in ((x >= cutoff, colour), (x < cutoff, "none")):
            ax.plot(x[mask], y[mask], shape, color=colour, mfc=face, ms=5)
    if threshold is not None:
        ax.axvline(cutoff, color=style.INK, ls=":", lw=1.5)
        for text, side in ((" ○ negative ", "right"), (" ● positive ", "left")):
            ax.text(cutoff, 1.5, text, ha=side, size=10, clip_on=True)
    style.set_ticks(ax.yaxis, [0, 1], ["Controls", "Cases"])
    ax.set(ylim=(-0.55, 1.7), xlabel="Marker")
    return ax


def pair_grid(
    status: VectorLike, marker: VectorLike, *, positive: Any = None, ax: Axes | None = None
) -> Axes:
    """Every case against every control, as tiles of the unit square, under the ROC curve.

    Markers decrease upwards for the cases, and to the right for the controls. A tile is dark
    where the case's marker is larger, light where the two tie, and white otherwise. The dark area
    plus half the light area is the AUC. The arguments are those of `agreelib.auc`, and the limit
    is 500 subjects in each group. With up to 12 distinct values in each group, the ticks give
    those values; otherwise they give the rates.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.pair_grid([0, 0, 0, 1, 1], [1, 2, 4, 2, 5])
    """
    cases, controls = (np.sort(group)[::-1] for group in _split_groups(status, marker, positive))
    size = max(len(cases), len(controls))
    style.validate_size("status", size, "subjects in a group", MAX_GROUP_SIZE, "use plot.roc")
    curve = roc_curve(status, marker, positive=positive)
    scores = (cases[:, None] > controls) + (cases[:, None] == controls) / 2
    edges = [np.linspace(0, 1, len(group) + 1) for group in (controls, cases)]

    ax = get_axes(ax, (6.6, 4.8))
    ax.pcolormesh(*edges, scores, cmap=ListedColormap([*_TILE_COLOURS.values()]), vmin=0, vmax=1)
    ax.plot(curve.fpr, curve.tpr, "-", color=style.INK, clip_on=False, label="ROC curve")
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", **_ROC_LABELS)
    if max(len(set(cases)), len(set(controls))) <= _TICK_THRESHOLD:
        sides = (ax.xaxis, ax.vlines, controls, "Controls"), (ax.yaxis, ax.hlines, cases, "Cases")
        for axis, draw_lines, group, name in sides:
            values, starts, counts = np.unique(group, return_index=True, return_counts=True)
            boundaries = np.arange(len(group)) if size <= _TICK_THRESHOLD else starts
            draw_lines(boundaries / len(group), 0, 1, color=style.GREY, lw=0.5)
            axis.set_ticks((starts + counts / 2) / len(group), [f"{x:.4g}" for x in values])
            axis.set_label_text(f"{name}, by marker value")
    tiles = [Patch(fc=colour, ec=style.GREY, label=name) for name, colour in _TILE_COLOURS.items()]
    ax.legend(handles=[ax.lines[-1], *tiles[::-1]], loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def get_roc_axes(ax: Axes | None) -> Axes:
    """Return square axes for ROC curves, set up on the first call only."""
    ax = get_axes(ax, (5, 4.8))
    if not any(line.get_gid() == "diagonal" for line in ax.lines):
        ax.plot([0, 1], [0, 1], gid="diagonal", **style.REFERENCE)
        ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), box_aspect=1, **_ROC_LABELS)
    return ax


def draw_roc_curve(ax: Axes, fpr: Any, tpr: Any, label: str) -> str:
    """Draw a curve in the next style, and return its colour."""
    index = sum(line.get_gid() == "roc" for line in ax.lines) % len(style.COLOURS)
    ax.plot(fpr, tpr, color=style.COLOURS[index], ls=style.DASHES[index], label=label, gid="roc")
    return style.COLOURS[index]


def _split_groups(status: VectorLike, marker: VectorLike, positive: Any) -> tuple[Array, Array]:
    """Return the marker values of the cases, and of the controls."""
    _, (is_case, values) = _validation.select_complete_rows(
        _validation.read_statuses("status", status, positive),
        _validation.read_ranks("marker", marker),
    )
    return values[is_case], values[~is_case]


def _compute_area_outline(
    fpr: Floats, tpr: Floats, low: float, high: float
) -> tuple[Floats, Floats]:
    """Return the vertices of the region under the curve, between two false-positive rates."""
    i, j = np.searchsorted(fpr, [low, high])
    x = np.r_[fpr[i:j], high, high]
    y = np.r_[tpr[i:j], np.interp(high, fpr[j - 1 : j + 1], tpr[j - 1 : j + 1]), 0]
    if i == 0:
        return x, y
    return np.r_[low, low, x], np.r_[0, np.interp(low, fpr[i - 1 : i + 1], tpr[i - 1 : i + 1]), y]


def _downsample_curve(fpr: Floats, tpr: Floats) -> tuple[Floats, Floats]:
    """Remove the vertices that are too close to both neighbours to be visible."""
    if len(fpr) <= _VERTEX_THRESHOLD:
        return fpr, tpr
    after = np.searchsorted(fpr + tpr, np.linspace(0, 2, _VERTEX_THRESHOLD)[1:])
    indices = np.unique([0, *(after - 1), *after])
    return fpr[indices], tpr[indices]
