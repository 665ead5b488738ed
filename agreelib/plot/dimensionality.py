"""Plots that show whether items measure one latent variable."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._types import TableLike
from ..dimensionality import ReliabilityCurve
from . import style
from .reliability import MAX_LABELLED_ITEMS, compute_correlations
from .style import escape_label, get_axes


def scree(items: TableLike, *, reverse: Any = (), ax: Axes | None = None) -> Axes:
    """The eigenvalues of the items' correlation matrix, beside those of parallel items.

    The parallel items have the same mean correlation. The arguments are those of
    `agreelib.cronbach_alpha`.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.scree(ag.datasets.load("ehd"))
    """
    matrix, _ = compute_correlations(items, reverse)
    k = len(matrix)
    rho = (matrix.sum() - k) / (k * (k - 1))
    rank, parallel = np.arange(1, k + 1), [1 + (k - 1) * rho] + [1 - rho] * (k - 1)
    ax = get_axes(ax)
    ax.plot(rank, sorted(parallel, reverse=True), label="parallel model", **style.EXPECTED)
    ax.plot(rank, np.linalg.eigvalsh(matrix)[::-1], marker="o", label="observed", **style.OBSERVED)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Principal component", ylabel="Eigenvalue", ylim=(0, None))
    ax.legend(loc="upper right")
    return ax


def reliability_curve(
    curve: ReliabilityCurve,
    *,
    envelope: pd.DataFrame | None = None,
    name_items: bool = True,
    scales: Mapping[str, Sequence[Any]] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A backward reliability curve.

    Parameters
    ----------
    curve : ReliabilityCurve
        From `agreelib.backward_reliability_curve`.
    envelope : DataFrame, optional
        From ``curve.envelope()``, to draw as a band.
    name_items : bool
        Whether to label each point with the item deleted there, and the first with the remaining
        pair, for up to 60 items.
    scales : dict, optional
        From a scale's name to its items' labels. Each point gets the colour and marker of its
        item's scale; the first point does if both its items are in one scale.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> curve = ag.backward_reliability_curve(ag.datasets.load("ehd"))
    >>> ax = ag.plot.reliability_curve(curve, envelope=curve.envelope(rng=1))
    """
    style.validate_type("curve", curve, ReliabilityCurve, "backward_reliability_curve")
    sizes, alphas = curve.table.index.to_numpy(), curve.table["alpha"].to_numpy()
    point_items = [*([item] for item in curve.table["removed"].iloc[:-1]), curve.items(2)]
    ax = get_axes(ax)
    if envelope is not None:
        label = "envelope of the parallel model"
        ax.fill_between(
            sizes, envelope["low"], envelope["high"], color=style.GREY, label=label, **style.BAND
        )
    line = (
        {"color": style.GREY, "ls": "-", "ms": 3}
        if scales
        else style.OBSERVED | {"label": "observed"}
    )
    ax.plot(sizes, alphas, marker="o", **line)
    styles = zip(cycle(style.COLOURS), cycle(style.MARKERS), (scales or {}).items())
    for colour, marker, (name, members) in styles:
        mask = [set(items) <= set(members) for items in point_items]
        ax.plot(sizes[mask], alphas[mask], marker, color=colour, ms=8, label=escape_label(name))
    if name_items and len(sizes) < MAX_LABELLED_ITEMS:
        for size, alpha, items in zip(sizes, alphas, point_items, strict=True):
            text = "\n".join(map(escape_label, items))
            ax.annotate(text, (size, alpha), (0, 8), "data", "offset points", ha="center", size=10)
    if envelope is not None or scales:
        ax.legend(loc="lower right")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.margins(y=0.15)
    ax.set(xlabel="Number of items retained", ylabel="Cronbach's alpha")
    return ax
