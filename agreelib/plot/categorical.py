"""Plots of two raters' agreement on categories."""

from typing import Any

import numpy as np
import scipy
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from .. import _validation
from .._errors import UndefinedError
from .._types import Floats, TableLike
from ..categorical import KappaModel, read_square_table
from . import style
from .style import escape_label, get_axes

MAX_CATEGORIES = 30
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
_REGION_COLOURS = {0.5: style.BLUE, 0.95: style.SKY, 0.999: "#CFE8F7"}  # by confidence level


def agreement_table(
    table: TableLike, *, chance: bool = True, full: float | None = None, ax: Axes | None = None
) -> Axes:
    """Two raters' table, with a square in each cell whose area is in proportion to its count.

    Parameters
    ----------
    table : table
        Counts or probabilities for up to 30 categories, such as ``cohen_kappa(a, b).table``. The
        numbers are written in for up to 10.
    chance : bool
        Whether to outline the counts expected of independent raters with the same marginal
        distributions, and add a legend.
    full : float, optional
        The count that fills a cell, to put several tables on one scale. By default, the largest.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.agreement_table([[40, 25], [5, 30]])
    """
    _validation.validate_flag("chance", chance)
    cells, categories, _ = read_square_table("table", table)
    k = len(cells)
    style.validate_size("table", k, "categories", MAX_CATEGORIES, "use plot.identity")
    if not cells.any():
        raise UndefinedError("table has only zeros: at least one count must be positive")
    expected = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum()
    largest = max(cells.max(), expected.max())
    full = largest if full is None else _validation.validate_number("full", full, 0)
    ax = get_axes(ax, (6.2, 5))  # wide enough for long category names
    colours = np.where(np.eye(k).ravel(), style.SKY, style.PALE).tolist()
    _draw_squares(ax, cells / full, facecolors=colours, label="observed")
    if chance:
        outline = {"facecolors": "none", "edgecolors": style.GREY, "ls": "--", "lw": 1.2}
        _draw_squares(ax, expected / full, label="expected by chance", **outline)
        style.draw_legend(ax, "upper center", ncols=2)
    number_format = ".3f" if (cells % 1).any() and cells.max() <= 1 else ",.0f"
    for (i, j), count in np.ndenumerate(cells if k <= 10 else []):
        font = {"size": min(12, 64 / k + 2), "weight": "bold" if i == j else "normal"}
        text = format(count, number_format).replace("0.", ".")  # fits inside a small square
        ax.text(j, i, text, font, ha="center", va="center", color=style.INK if count else "#A0A0A0")
    style.label_matrix(ax, [escape_label(label) for label in categories])
    rows, columns = (axis.name for axis in table.axes) if hasattr(table, "axes") else (None, None)
    ax.set(xlim=(-0.5, k - 0.5), ylim=(k - 0.5, -0.5 - 0.1 * k * chance), aspect="equal")
    ax.set_xlabel(escape_label(columns or "Second rater"))
    ax.set_ylabel(escape_label(rows or "First rater"))
    return ax


def kappa_likelihood(fit: KappaModel, *, ax: Axes | None = None) -> Axes:
    """The kappa model's likelihood, as 50%, 95% and 99.9% confidence regions round its maximum.

    The regions are likelihood-ratio ones, for prevalence and kappa together. The hatched corners
    are impossible: a cell of the table would have a negative probability.

    Parameters
    ----------
    fit : KappaModel
        From `agreelib.kappa_model`.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> fit = ag.kappa_model(*ag.ratings_from_table([[30, 5], [25, 40]]))
    >>> ax = ag.plot.kappa_likelihood(fit)
    """
    style.validate_type("fit", fit, KappaModel, "kappa_model")
    # The grid is densest at the maximum, so that the regions are smooth at any sample size.
    steps = np.linspace(-1, 1, 101) ** 3
    pi = fit.prevalence + steps * np.where(steps < 0, fit.prevalence, 1 - fit.prevalence)
    kappa = fit.estimate + steps * np.where(steps < 0, 1 + fit.estimate, 1 - fit.estimate)
    surface = fit.log_likelihood(pi.clip(0, 1), kappa.clip(-1, 1)[:, None])
    deviance = np.minimum(2 * (fit.log_likelihood(fit.prevalence, fit.estimate) - surface), 100)
    cutoffs = scipy.special.chdtri(2, [1 - level for level in _REGION_COLOURS])
    ax = get_axes(ax, (5.5, 4.2))
    regions = ax.contourf(pi, kappa, deviance, [-1, *cutoffs], colors=[*_REGION_COLOURS.values()])
    # Each label points to its contour's outermost vertex, on the side that has more space.
    side, alignment = (1, "left") if fit.prevalence < 0.6 else (-1, "right")
    maximum: dict[str, Any] = {"color": "white", "mec": style.INK, "clip_on": False}
    ax.plot(fit.prevalence, fit.estimate, "o", label="maximum likelihood", **maximum)
    for level, path, slope in zip(_REGION_COLOURS, regions.get_paths(), (1, -0.3, -1), strict=True):
        if len(vertices := np.asarray(path.vertices)):
            x, y = vertices[np.argmax(vertices @ (side, slope / 2))]
            end = x + 0.1 * side, np.clip(y + 0.1 * slope, -0.95, 0.95)
            ax.plot((x, end[0]), (y, end[1]), "-", color=style.INK, lw=0.8)
            ax.text(*end, f"{100 * level:g}%", ha=alignment, va="center", size=10, clip_on=True)
    grid = np.linspace(0, 1, 101)
    min_kappa = -np.minimum(grid, 1 - grid) / np.maximum(grid, 1 - grid)
    hatching: dict[str, Any] = {"fc": "white", "ec": style.GREY, "hatch": "//", "lw": 0.8}
    ax.fill_between(grid, -1, min_kappa, label="impossible (π, κ)", **hatching)
    location = "lower center" if fit.estimate > 0 else "upper center"
    style.draw_legend(ax, location, ncols=2, frameon=True, framealpha=1, edgecolor=style.PALE)
    ax.set(xlim=(0, 1), ylim=(-1, 1), xlabel="Prevalence π", ylabel="Kappa κ")
    return ax


def _draw_squares(ax: Axes, areas: Floats, **properties: Any) -> None:
    squares = [(j, i) + 0.94 * np.sqrt(area) * _CORNERS for (i, j), area in np.ndenumerate(areas)]
    ax.add_collection(PolyCollection(squares, **properties), autolim=False)
