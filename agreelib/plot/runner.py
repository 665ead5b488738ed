"""The performance measures of a simulation study."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .. import _validation
from ..simulate import Study
from . import style
from .style import escape_label, get_axes

_LABELS = {
    "bias": "Bias",
    "empirical_se": "Empirical SE",
    "estimated_se": "Mean estimated SE",
    "mse": "Mean squared error",
    "coverage": "Coverage",
    "width": "Mean interval width",
}
MAX_SERIES = 12
_UNNAMED_KEYS = ("estimator", "parameter", "interval")  # their values need no prefix


def study(
    results: Study | pd.DataFrame,
    measure: str = "bias",
    *,
    x: str | None = None,
    nominal: float = 0.95,
    labels: Mapping[Any, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One measure of performance, with bars of two Monte Carlo standard errors each way.

    Parameters
    ----------
    results : Study or DataFrame
        The result of `agreelib.simulate.study`, or some rows of its ``summary()``.
    measure : {"bias", "empirical_se", "estimated_se", "mse", "coverage", "width"}
        The column of the summary to plot.
    x : str, optional
        The key on the horizontal axis: a name in ``vary``, ``"estimator"``, ``"parameter"``
        or ``"interval"``. By default, the first of these. The rest make up to 12 series.
    nominal : float
        The nominal coverage, drawn as a line.
    labels : dict, optional
        The text to show for a key or its value, such as ``{"z1": "β₁"}``.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> def design(n, rng):
    ...     return rng.normal(size=n)
    >>> estimators = {"SD": lambda x: x.std(), "SD with n - 1": lambda x: x.std(ddof=1)}
    >>> results = ag.simulate.study(design, estimators, truth=1, vary={"n": [5, 10, 20]}, rng=1)
    >>> ax = ag.plot.study(results, "bias")
    """
    _validation.validate_choice("measure", measure, _LABELS)
    table = results.summary() if isinstance(results, Study) else results
    if not isinstance(table, pd.DataFrame) or f"{measure}_mc_error" not in table:
        raise TypeError("results must be a Study, or rows of its summary() with all their columns")
    keys = table.index.to_frame(index=False)
    x = keys.columns[0] if x is None else x
    _validation.validate_choice("x", x, keys.columns)

    def get_label(value: Any) -> str:
        return escape_label((labels or {}).get(value, value))

    prefixes = {key: "" if key in _UNNAMED_KEYS else f"{get_label(key)} = " for key in keys}
    others = [key for key in keys if key != x and keys[key].nunique(dropna=False) > 1]
    parts = [[prefixes[key] + get_label(value) for value in keys[key]] for key in others]
    series, names = pd.factorize(pd.Series([", ".join(p[i] for p in parts) for i in keys.index]))
    style.validate_size("results", len(names), "series", MAX_SERIES, "use summary().xs")

    ax = get_axes(ax)
    if is_numeric := keys[x].dtype.kind in "iuf":
        position = keys[x].to_numpy(dtype=float)
    else:
        codes, levels = pd.factorize(keys[x], use_na_sentinel=False)
        position = codes + (series - (len(names) - 1) / 2) * min(0.2, 0.7 / len(names))
        ax.set_xticks(range(len(levels)), map(get_label, levels))
        ax.set_xlim(-0.5, len(levels) - 0.5)
    value, error = table[[measure, f"{measure}_mc_error"]].to_numpy().T
    styles = zip(
        names,
        cycle(style.COLOURS),
        cycle(style.DASHES if is_numeric else [""]),
        cycle(style.MARKERS),
    )
    for j, (name, colour, dash, marker) in enumerate(styles):
        rows = np.flatnonzero(series == j)
        rows = rows[position[rows].argsort()]
        y, margin, face = (
            value[rows],
            2 * error[rows],
            colour if j < len(style.COLOURS) else "white",
        )
        ax.vlines(position[rows], y - margin, y + margin, color=colour, lw=1.4)
        ax.plot(position[rows], y, marker, ls=dash, color=colour, mfc=face, label=name)
    if measure == "bias":
        style.draw_reference_line(ax, 0)
    if measure == "coverage":
        style.draw_reference_line(ax, nominal, f"nominal\n{100 * nominal:g}%")
    ax.set_xlabel(prefixes[x].removesuffix(" = "))
    ax.set_ylabel(f"{_LABELS[measure]}\n(±2 Monte Carlo SE)")
    if others:
        ax.legend(
            frameon=True, edgecolor=style.PALE
        )  # the frame separates its markers from the data
    return ax
