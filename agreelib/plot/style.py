"""The course's plot style: legible on a projector, and safe for colour-blind readers."""

from collections.abc import Iterable
from contextvars import ContextVar
from functools import partial
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter

# Okabe and Ito's palette. A series also differs in marker or dash, so colour is never the only cue.
BLUE, ORANGE, GREEN = "#0072B2", "#D55E00", "#009E73"
PURPLE, SKY, YELLOW = "#CC79A7", "#56B4E9", "#E69F00"
INK, GREY, PALE = "#222222", "#707070", "#E3E3E3"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, YELLOW, SKY)
DASHES = ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))
MARKERS = ("o", "s", "^", "D", "v", "P")

# One style for each kind of quantity, as keyword arguments of Matplotlib's functions.
OBSERVED: dict[str, Any] = {"color": BLUE, "ls": "-"}
EXPECTED: dict[str, Any] = {"color": GREY, "ls": "--", "lw": 1.5}  # under chance or a null model
REFERENCE: dict[str, Any] = {"color": GREY, "ls": ":", "lw": 1.3}  # a fixed value, or the diagonal
GUIDE: dict[str, Any] = {"color": INK, "ls": ":", "lw": 1.2, "marker": "o", "markevery": [1]}
BAND: dict[str, Any] = {"alpha": 0.13, "lw": 0}

STYLE: dict[Any, Any] = {
    "figure.figsize": (7, 4),
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 12,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=COLOURS, linestyle=DASHES),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.titlesize": 12,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "grid.color": PALE,
    "lines.linewidth": 2.2,
    "legend.fontsize": 11,
    "legend.frameon": False,
    "image.cmap": "cividis",
}

# True while an explorer's drawing function runs: a plot without ax= then draws on the current axes.
reuse_current_axes = ContextVar("reuse_current_axes", default=False)


def use_style() -> None:
    """Give every later Matplotlib figure the course's style.

    Examples
    --------
    >>> import agreelib as ag
    >>> ag.plot.use_style()
    """
    mpl.rcParams.update(STYLE)


def show(alt: str) -> None:
    """Show the current figure in a notebook, with alternative text for readers who cannot see it.

    Examples
    --------
    >>> import agreelib as ag
    >>> ax = ag.plot.spearman_brown(0.3)
    >>> ag.plot.show("Reliability rises with the number of items.")  # doctest: +ELLIPSIS
    {...Reliability rises with the number of items...}
    """
    import matplotlib.pyplot as plt
    from IPython.display import display

    stream = BytesIO()
    plt.gcf().savefig(stream, format="png")  # plt.savefig would then draw the figure again
    plt.close()
    bundle = {"image/png": stream.getvalue(), "text/plain": alt}
    display(bundle, metadata={"image/png": {"alt": alt}}, raw=True)


def get_axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """Return ``ax``, or new axes in the course's style if it is None."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    if reuse_current_axes.get():
        return plt.gca()
    # Loads the backend. The inline backend sets rcParams["interactive"] when it loads, and inside
    # rc_context that would be reverted, so that no later figure would be displayed.
    plt.draw_if_interactive()
    with mpl.rc_context(STYLE):
        return plt.subplots(figsize=size)[1]


def escape_label(label: Any) -> str:
    """Escape ``label`` so that Matplotlib neither typesets it nor hides it from a legend."""
    text = str(label).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def get_column_label(column: Any, default: str) -> str:
    """Return the escaped name of a named column, or ``default``."""
    name = getattr(column, "name", None)
    return escape_label(name) if isinstance(name, str) and name else default


def draw_reference_line(
    ax: Axes, value: float, label: str = "", *, vertical: bool = False, **properties: Any
) -> None:
    """Draw a line across ``ax``, labelled at its top or right end. ``properties`` set its style."""
    (ax.axvline if vertical else ax.axhline)(value, **REFERENCE | properties)
    point = (value, 1) if vertical else (1, value)
    transform = ax.get_xaxis_transform() if vertical else ax.get_yaxis_transform()
    alignment = "top" if vertical else "center"
    if label:
        ax.annotate(label, point, (4, 0), transform, "offset points", va=alignment, size=10)


def draw_legend(ax: Axes, location: Any, **properties: Any) -> None:
    """Draw a compact legend inside ``ax``. It is excluded from the layout, to render faster."""
    legend = ax.legend(loc=location, fontsize=10, handlelength=1.6, borderaxespad=0.1, **properties)
    legend.set_in_layout(False)


def set_ticks(axis: Axis, positions: Any, labels: Iterable[str] | None = None) -> None:
    """Like ``Axis.set_ticks``, for positions within the axis limits, which it does not expand.

    ``Axis.set_ticks`` creates every tick at once, at 1 ms each. Here they are created when the axis
    is drawn, which an explorer usually skips.
    """
    axis.set_major_locator(FixedLocator(positions))
    if labels is not None:
        by_position = dict(zip(positions, labels, strict=True))
        axis.set_major_formatter(FuncFormatter(partial(_get_tick_label, by_position)))


def _get_tick_label(labels: dict[float, str], position: float, _index: int | None) -> str:
    return labels.get(position, "")


def label_matrix(ax: Axes, names: list[str]) -> None:
    """Label the rows and columns of a square matrix, and hide the spines."""
    k = len(names)
    ax.tick_params(length=0, pad=6, labelsize=min(11, 240 / k))
    set_ticks(ax.xaxis, range(k), names)
    set_ticks(ax.yaxis, range(k), names)
    if k * max(map(len, names)) > 36:
        for label in ax.get_xticklabels():
            label.set(
                rotation=45 if k <= 12 else 90, ha="right", va="center", rotation_mode="anchor"
            )
    ax.spines[:].set_visible(False)


def validate_size(name: str, count: int, unit: str, limit: int, alternative: str) -> None:
    """Reject an argument with more elements than a plot can show."""
    if count > limit:
        remedy = f"plot a subset, or {alternative}"
        raise ValueError(f"{name} has {count:,} {unit}, and the limit is {limit}: {remedy}")


def validate_type(name: str, value: Any, expected_type: Any, source: str) -> None:
    """Require the result of the function named ``source``."""
    if not isinstance(value, expected_type):
        raise TypeError(f"{name} must be the result of {source}, not {type(value).__name__}")
