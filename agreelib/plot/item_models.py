"""Plots of the one-factor and Rasch models."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import _validation
from ..dimensionality import Omega, RaschModel, compute_rasch_probabilities
from . import style
from .reliability import MAX_LABELLED_ITEMS
from .style import escape_label, get_axes


def loadings(omega: Omega, *, ax: Axes | None = None) -> Axes:
    """The standardised loadings of a one-factor model. Up to 60 items are labelled.

    Parameters
    ----------
    omega : Omega
        From `agreelib.mcdonald_omega`.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.loadings(ag.mcdonald_omega(ag.datasets.load("bfi").loc[:, "n1":"n5"]))
    """
    style.validate_type("omega", omega, Omega, "mcdonald_omega")
    values = omega.standardized_loadings
    rows, is_negative = np.arange(k := len(values)), values.to_numpy() < 0
    ax = get_axes(ax, (7, 1.5 + 0.25 * k if k <= MAX_LABELLED_ITEMS else 6))
    ax.hlines(rows, 0, values, color=style.GREY, lw=min(1, 100 / k))
    for mask, marker, colour in ((~is_negative, "o", style.BLUE), (is_negative, "D", style.ORANGE)):
        ax.plot(values[mask], rows[mask], marker, color=colour, ms=np.clip(480 / k, 3, 8))
    if is_negative.any():
        style.draw_reference_line(ax, 0, vertical=True)
    _label_items(ax, rows, values.index)
    ax.set(xlim=(-1.03 * is_negative.any(), 1.03), ylim=(k - 0.5, -0.5))
    ax.set_xlabel("Standardised loading")
    return ax


def item_curves(
    model: RaschModel, *, items: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Item characteristic curves: the probability of a 1 against ability.

    Parameters
    ----------
    model : RaschModel
        From `agreelib.rasch_model`.
    items : list, optional
        The labels of the items to draw; by default, all. Of more than six, only the easiest and
        the hardest are labelled.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> fit = ag.rasch_model(ag.datasets.load("verbal_aggression").filter(regex="^s[1-4]_"))
    >>> ax = ag.plot.item_curves(fit, items=["s1_want_curse", "s3_do_shout"])
    """
    style.validate_type("model", model, RaschModel, "rasch_model")
    labels = list(model) if items is None else [items] if isinstance(items, str) else list(items)
    if not labels or any(label not in model for label in labels):
        raise ValueError(
            f"items must list labels from {_validation.format_values(list(model), 30)}, "
            f"not {_validation.format_value(items)}"
        )
    beta = model.difficulties.loc[labels].sort_values(kind="stable")
    theta = np.linspace(beta.min() - 4, beta.max() + 6, 200)
    curves = compute_rasch_probabilities(theta, beta.to_numpy())
    ax, labelled = get_axes(ax), range(k := len(beta))
    if k > len(style.COLOURS):
        ax.plot(theta, curves[:, 1:-1], color=style.GREY, ls="-", lw=0.6, alpha=min(0.7, 30 / k))
        labelled = range(0, k, k - 1)
    for j, colour, dash in zip(labelled, cycle(style.COLOURS), cycle(style.DASHES)):
        ax.plot(theta, curves[:, j], color=colour, ls=dash, label=escape_label(beta.index[j]))
    style.draw_reference_line(ax, 0.5)
    ax.set(xlim=theta[[0, -1]], ylim=(0, 1.01))
    ax.set(xlabel="Ability (logits)", ylabel="Probability of a 1")
    style.draw_legend(ax, "lower right")
    return ax


def person_item_map(model: RaschModel, *, ax: Axes | None = None) -> Axes:
    """A histogram of the persons' abilities, above the items' difficulties on the same scale.

    Each difficulty has its 95% interval, and up to 60 items are labelled. Persons with a zero or
    perfect score have no finite ability, and are counted in the legend.

    Parameters
    ----------
    model : RaschModel
        From `agreelib.rasch_model`.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> fit = ag.rasch_model(ag.datasets.load("verbal_aggression").filter(regex="^s[1-4]_"))
    >>> ax = ag.plot.person_item_map(fit)
    """
    style.validate_type("model", model, RaschModel, "rasch_model")
    table = model.to_frame().sort_values("estimate", kind="stable")
    theta, k = model.abilities["ability"].to_numpy(), len(table)
    finite = theta[np.isfinite(theta)]
    # Complete rows have one ability for each raw score, which equal bins would group unevenly.
    positions, counts = np.unique(finite, return_counts=True)
    width = 0.6 * np.diff(positions).min(initial=0.5)
    if len(positions) >= min(k, MAX_LABELLED_ITEMS):
        counts, edges = np.histogram(finite, min(k, 30))
        positions, width = (edges[1:] + edges[:-1]) / 2, 0.9 * (edges[1] - edges[0])
    ax = get_axes(ax, (7, 2.8 + 0.19 * k if k <= MAX_LABELLED_ITEMS else 7))
    height, rows = max(0.3 * k, 4), -np.arange(1, k + 1)
    label = f"{len(finite):,} persons"
    if len(finite) < len(theta):
        label += f" (not shown: {np.sum(theta == -np.inf):,} with a zero score, "
        label += f"{np.sum(theta == np.inf):,} with a perfect one)"
    ax.bar(positions, height * counts / counts.max(), width, color=style.BLUE, label=label)
    ax.axhline(0, color=style.GREY, lw=1)
    ax.hlines(rows, table["low"], table["high"], color=style.ORANGE, lw=min(1.5, 100 / k))
    ax.plot(table["estimate"], rows, "D", color=style.ORANGE, ms=np.clip(300 / k, 1.5, 5))
    _label_items(ax, rows, table.index)
    ax.set(ylim=(-1.02 * k - 0.7, 1.4 * height), xlabel="Ability and difficulty (logits)")
    ax.grid(axis="y", lw=0.5, color=style.PALE)
    style.draw_legend(ax, "upper left")
    return ax


def _label_items(ax: Axes, rows: Any, labels: pd.Index) -> None:
    if len(labels) <= MAX_LABELLED_ITEMS:
        ax.set_yticks(rows, [escape_label(label) for label in labels], size=10)
    else:
        ax.set(yticks=[], ylabel=f"{len(labels)} items")
