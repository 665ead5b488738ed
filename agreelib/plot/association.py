"""A scatter plot that shows every pair of subjects."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .. import _validation
from .._types import Array, VectorLike
from . import style
from .style import get_axes

MAX_SUBJECTS = 60
_PAIR_STYLES: dict[str, dict[str, Any]] = {
    "concordant": {"color": style.BLUE, "ls": "-", "lw": 1.0, "alpha": 0.7},
    "discordant": {"color": style.ORANGE, "ls": "--", "lw": 1.8},
    "tied marker": {"color": style.GREEN, "ls": ":", "lw": 2.6},
    "tied outcome": {"color": style.GREY, "ls": "-.", "lw": 1.2},
    "tied both": {"color": style.INK, "ls": "", "marker": "o", "ms": 14, "mfc": "none"},
}


def all_pairs(
    outcome: VectorLike,
    marker: VectorLike,
    *,
    subject: int | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A scatter plot with a segment for each pair of subjects, styled by the kind of pair.

    Concordant pairs slope up and discordant ones down. Tied markers make a vertical segment and
    tied outcomes a horizontal one; subjects tied on both are ringed. The limit is 60 subjects.

    Parameters
    ----------
    outcome, marker : array-like
        As for `agreelib.concordance`. They go on the vertical and the horizontal axis. A
        variable with infinite values is drawn by its ranks.
    subject : int, optional
        Draw only the pairs of the subject at this index among the complete rows.
    legend : bool
        Whether to list the kinds of pair that occur, with their counts.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.all_pairs([1, 2, 3, 4], [10, 30, 20, 30])
    """
    rows, (y, x) = _validation.select_complete_rows(
        _validation.read_ranks("outcome", outcome), _validation.read_ranks("marker", marker)
    )
    style.validate_size("outcome", rows.n, "complete rows", MAX_SUBJECTS, "use concordance")
    pairs = np.column_stack(np.triu_indices(rows.n, 1))
    if subject is not None:
        if _validation.validate_count("subject", subject, 0) >= rows.n:
            raise ValueError(f"subject must be an index from 0 to {rows.n - 1}, not {subject}")
        pairs = pairs[(pairs == subject).any(axis=1)]
    (y, y_label), (x, x_label) = _convert_to_floats(y, "Outcome"), _convert_to_floats(x, "Marker")
    dx, dy = (np.sign(np.diff(values[pairs]).ravel()) for values in (x, y))
    kinds = np.select([dx * dy > 0, dx * dy < 0, dy != 0, dx != 0], [0, 1, 2, 3], 4)

    ax = get_axes(ax, (7.4, 4.2))
    for kind, (name, properties) in enumerate(_PAIR_STYLES.items()):
        if len(ends := pairs[kinds == kind]):
            # One line, broken by NaN after each segment, is much faster to draw than many.
            path = (np.insert(values[ends], 2, np.nan, axis=1).ravel() for values in (x, y))
            ax.plot(*path, label=f"{len(ends)} {name}", **properties)
    ax.plot(x, y, "o", color=style.INK, ms=7, mec="white")
    if subject is not None:
        ax.plot(x[subject], y[subject], "D", color=style.INK, ms=11, mec="white")
    if legend and len(pairs):
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    ax.set(xlabel=x_label, ylabel=y_label)
    return ax


def _convert_to_floats(values: Array, name: str) -> tuple[Array, str]:
    """Return floats and their axis label; ranks if floats would overflow or create ties."""
    distinct, ranks = np.unique(values, return_inverse=True)
    floats = distinct.astype(float)
    if (abs(floats) < 1e300).all() and (np.diff(floats) > 0).all():
        return values.astype(float), name
    return ranks + 1.0, f"{name} (rank)"
