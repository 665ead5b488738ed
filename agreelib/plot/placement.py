"""Plots of placement values and of their distribution."""

import numpy as np
from matplotlib.axes import Axes

from .. import _validation
from .._errors import UndefinedError
from .._types import VectorLike
from ..placement import AdjustedROC
from . import style
from .roc_curves import roc
from .style import get_axes

MAX_DOTS = 400
_BIN_COUNT = 40


def case_among_controls(controls: VectorLike, case: float, *, ax: Axes | None = None) -> Axes:
    """A dot for each control, filled if it lies above the case: their proportion is its U.

    A tied control counts a half. Above 400 controls the dots are evenly spaced quantiles, but the
    placement value still counts them all.

    Parameters
    ----------
    controls : array-like
        The controls' markers, or their residuals from a reference model.
    case : float
        The case's, on the same scale.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> pima = ag.datasets.load("pima")
    >>> ax = ag.plot.case_among_controls(pima.query("diabetes == 0")["glucose"], 140)
    """
    column = _validation.read_numbers("controls", controls)
    case = _validation.validate_number("case", case)
    values = np.sort(column.values[~np.isnan(column.values)]) * column.unit + float(column.origin)
    if not values.size:
        raise UndefinedError("controls has no values: a placement value requires at least one")
    u = np.mean(values > case) + np.mean(values == case) / 2
    n_dots = min(len(values), MAX_DOTS)
    dots = values[((np.arange(n_dots) + 0.5) * len(values) / n_dots).astype(int)]
    bins, above = np.floor((dots - dots[0]) / (np.ptp(dots) or 1) * _BIN_COUNT), dots > case
    _, first, stack = np.unique(bins + above, return_index=True, return_inverse=True)
    x = (np.bincount(stack, dots) / np.bincount(stack))[stack]  # no stack spans the case
    height = 1 + np.arange(n_dots) - first[stack]
    top = 1.25 * np.bincount(bins.astype(int)).max(initial=6)  # independent of case

    ax = get_axes(ax, (7, 3.4))
    size = min(7, 210 / top)
    ax.plot(x[~above], height[~above], "o", ls="", ms=size, color=style.BLUE, mfc="white")
    ax.plot(x[above], height[above], "o", ls="", ms=size, color=style.BLUE)
    ax.axvline(case, color=style.ORANGE, ls="-")
    side = "right" if case > (dots[0] + dots[-1]) / 2 else "left"
    ax.text(case, top, f"  case: U = {u:.2f}  \n  ● controls above  ", ha=side, va="top", size=11)
    label = style.get_column_label(controls, "Marker")
    ax.set(ylim=(0, top), yticks=[], xlabel=label, ylabel="Number of controls")
    return ax


def adjusted_roc(curve: AdjustedROC, *, label: str = "adjusted", ax: Axes | None = None) -> Axes:
    """The distribution function of the placement values. Call it again to add a curve.

    Parameters
    ----------
    curve : AdjustedROC
        The result of `agreelib.adjusted_roc`.
    label : str
        Its name in the legend, before its AUC and 95% confidence interval.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> pima = ag.datasets.load("pima")
    >>> curve = ag.adjusted_roc(pima, status="diabetes", marker="bmi", adjust="age", rng=1)
    >>> ax = ag.plot.adjusted_roc(curve)
    """
    style.validate_type("curve", curve, AdjustedROC, "adjusted_roc")
    return roc({label: curve}, ax=ax)
