"""Plots of a scale's reliability and of its items."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import _validation
from .. import reliability as measures
from .._types import Floats, TableLike
from . import style
from .style import escape_label, get_axes

MAX_LABELLED_ITEMS = 60


def spearman_brown(
    reliability: float, *, mark: float | None = None, max_items: int = 30, ax: Axes | None = None
) -> Axes:
    """The reliability of a sum of parallel items, against their number.

    Parameters
    ----------
    reliability : float
        That of one item.
    mark : float, optional
        A number of items to mark.
    max_items : int
        The largest number of items on the curve.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.spearman_brown(0.3, mark=10)
    """
    rho = _validation.validate_number("reliability", reliability, 0, 1, "[]")
    end = max(_validation.validate_count("max_items", max_items, 2), mark or 0)
    k = np.linspace(1, end, 200)
    ax = get_axes(ax)
    ax.plot(k, measures.spearman_brown(rho, k), label=f"one item: {rho:.2f}")
    if mark is not None:
        height = measures.spearman_brown(rho, mark)
        ax.plot([0, mark, mark], [height, height, 0], **style.GUIDE)
    ax.set(xlim=(0, end + 0.5), ylim=(0, 1))
    ax.set(xlabel="Number of items", ylabel="Reliability of the total score")
    return ax


def item_correlations(items: TableLike, *, reverse: Any = (), ax: Axes | None = None) -> Axes:
    """The items' correlation matrix, with its values written in for up to 12 items.

    The arguments are those of `agreelib.cronbach_alpha`. The limit is 60 items.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.item_correlations(ag.datasets.load("bfi").loc[:, "n1":"n5"])
    """
    matrix, labels = compute_correlations(items, reverse)
    names, k = _format_item_labels(labels), len(labels)
    ax = get_axes(ax, (5.5, 4.8))
    image = ax.imshow(matrix, cmap="RdBu", vmin=-1, vmax=1)
    style.label_matrix(ax, names)
    if k > 12:
        ax.figure.colorbar(image, ax=ax, label="Correlation", shrink=0.8)
        return ax
    for (i, j), r in np.ndenumerate(matrix):
        text = f"{r:.2f}".replace("0.", ".").replace("-", "−") if i != j else "1"
        colour = "white" if abs(r) > 0.6 else style.INK
        ax.text(j, i, text, ha="center", va="center", color=colour, size=min(12, 100 / k))
    return ax


def alpha_if_deleted(items: TableLike, *, reverse: Any = (), ax: Axes | None = None) -> Axes:
    """Alpha without each item, against a line at the whole scale's alpha.

    The arguments are those of `agreelib.cronbach_alpha`. The limit is 60 items.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.alpha_if_deleted(ag.datasets.load("bfi").loc[:, "n1":"n5"])
    """
    deleted = measures.item_analysis(items, reverse=reverse)["alpha_if_deleted"]
    names, rows = _format_item_labels(deleted.index), np.arange(len(deleted))
    alpha = measures.cronbach_alpha(items, reverse=reverse).estimate
    ax = get_axes(ax, (7, 1.8 + 0.3 * len(names)))
    style.draw_reference_line(ax, alpha, f"all items: {alpha:.2f}", vertical=True, ls="--")
    ax.hlines(rows, alpha, deleted, color=style.GREY, lw=1)
    for mask, marker, colour in (
        (deleted <= alpha, "o", style.BLUE),
        (deleted > alpha, "D", style.ORANGE),
    ):
        ax.plot(deleted[mask], rows[mask], marker, color=colour, ms=8)
    ax.set_yticks(rows, names)
    ax.set(ylim=(len(names) - 0.5, -1.1), xlabel="Cronbach's alpha if the item is deleted")
    return ax


def compute_correlations(items: TableLike, reverse: Any) -> tuple[Floats, pd.Index]:
    """Return the items' correlation matrix and their labels."""
    data = measures.read_items(items, reverse)
    return data.compute_correlations()[0], data.labels


def _format_item_labels(labels: pd.Index) -> list[str]:
    style.validate_size("items", len(labels), "columns", MAX_LABELLED_ITEMS, "use item_analysis")
    return [escape_label(label) for label in labels]
