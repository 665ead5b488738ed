"""The forest plot of several estimates."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .. import _validation
from .._inference import flatten_estimates, summarize
from . import style
from .style import escape_label, get_axes

MAX_ESTIMATES = 60


def forest(
    estimates: Any,
    confidence_level: float = 0.95,
    *,
    method: str | None = None,
    reference: float | None = None,
    reference_label: str = "",
    numbers: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A forest plot: a dot and a confidence interval for each of up to 60 estimates.

    Parameters
    ----------
    estimates, confidence_level, method
        As for `agreelib.summarize`.
    reference : float, optional
        The position of a dashed line, such as ½ for AUCs or 0 for differences.
    reference_label : str
        The text beside that line.
    numbers : bool
        Whether to write each estimate and its limits at the right.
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
    >>> areas = {name: ag.auc(asah["poor_outcome"], asah[name]) for name in ("s100b", "ndka")}
    >>> ax = ag.plot.forest(areas, reference=0.5)
    """
    index, results = flatten_estimates(estimates)
    if not 0 < len(results) <= MAX_ESTIMATES:
        raise ValueError(
            f"estimates has {len(results)} entries, and forest takes 1 to {MAX_ESTIMATES}: "
            "plot a subset, or use summarize"
        )
    table = summarize(estimates, confidence_level, method=method)
    rows = np.arange(len(table))
    ax = get_axes(ax, (7.4, 1.2 + 0.42 * len(table)))
    if reference is not None:
        reference = _validation.validate_number("reference", reference)
        style.draw_reference_line(
            ax, reference, escape_label(reference_label), vertical=True, ls="--"
        )
    ax.hlines(rows, table["low"], table["high"], color=style.BLUE, lw=2.2)
    ax.plot(table["estimate"].to_numpy(), rows, "s", color=style.BLUE, ms=8)
    for row, (x, *limits) in enumerate(zip(results, table["low"], table["high"], strict=True)):
        interval = (
            "no interval" if np.isnan(limits[0]) else " to ".join(map(x.format_value, limits))
        )
        text = f"   {x.format_value(x.estimate)} ({interval})".replace("-", "−")
        if numbers:
            ax.annotate(text, (1, row), xycoords=("axes fraction", "data"), va="center", size=11)
    keys = [key if isinstance(key, tuple) else (key,) for key in index]
    labels = [escape_label(", ".join(filter(None, map(str, key)))) for key in keys]
    style.set_ticks(ax.yaxis, rows, labels)
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(table) - 0.4, -0.9 if reference_label else -0.6)
    ax.set_xlabel(f"Estimate and {100 * confidence_level:g}% confidence interval")
    return ax
