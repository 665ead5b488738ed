"""The plot of variance components."""

import numpy as np
from matplotlib.axes import Axes

from .. import _validation
from .._inference import Estimate, EstimateTable
from ..continuous import COMPONENTS, Intraclass
from . import style


def variance_components(
    result: EstimateTable | Estimate, confidence_level: float = 0.95, *, ax: Axes | None = None
) -> Axes:
    """A bar for each source of variance, with its percentage of the total.

    An arrow marks a confidence interval that extends beyond twice the total variance.

    Parameters
    ----------
    result
        From `agreelib.variance_components`, or from `agreelib.icc`, whose components have no
        intervals.
    confidence_level : float
        Of the intervals.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> data = ag.simulate.RaterStudy().sample(40, 6, replicates=2, rng=1)
    >>> result = ag.variance_components(data, value="value", subject="subject", rater="rater")
    >>> ax = ag.plot.variance_components(result)
    """
    level = _validation.validate_number("confidence_level", confidence_level, 0, 1)
    estimates: dict[str, Estimate] = {}
    if isinstance(result, EstimateTable) and set(COMPONENTS) <= set(result):
        estimates = {name: result[name] for name in COMPONENTS}
        variances = {name: x.estimate for name, x in estimates.items()}
    elif isinstance(result, Intraclass):
        variances = {"subject": result.subject_variance}
        variances |= {"rater": result.rater_variance} if result.rater_variance else {}
        variances |= {"residual": result.error_variance}
    else:
        raise TypeError(
            f"result must be the result of variance_components or icc, not {type(result).__name__}"
        )
    values, rows = np.array(list(variances.values())), np.arange(len(variances))
    ax = style.get_axes(ax, (7.4, 1.3 + 0.45 * len(values)))
    ax.barh(rows[:1], values[:1], 0.62, color=style.BLUE, alpha=0.55)
    ax.barh(rows[1:], values[1:], 0.62, color=style.ORANGE, alpha=0.55)
    total, right = float(values.sum()), float(values.max())
    for row, estimate in enumerate(estimates.values()):
        low, high = estimate.confidence_interval(level)
        if np.isnan(high):
            continue
        end = min(high, 2 * total)
        ax.plot([low, end], [row, row], color=style.INK, ls="-", lw=1.5)
        ax.plot(low, row, "|", end, row, ">" if end < high else "|", color=style.INK, ms=8)
        right = max(right, end)
    for row, value in enumerate(values):
        text = f"   {value:.3g} ({value / total:.1%})".replace(" -", " −").replace("(-", "(−")
        ax.annotate(text, (1, row), xycoords=("axes fraction", "data"), va="center", size=11)
    style.set_ticks(ax.yaxis, rows, [name.title() for name in variances])
    ax.tick_params(axis="y", length=0)
    ax.set(xlim=(min(values.min(), 0), 1.03 * right), ylim=(len(values) - 0.5, -0.5))
    ax.set_xlabel("Variance" + f" and {100 * level:g}% confidence interval" * bool(estimates))
    return ax
