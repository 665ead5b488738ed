"""ROC curves that depend on covariates."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from .._types import TableLike
from ..roc_model import ROCRegression, read_new_data
from . import style
from .roc_curves import draw_roc_curve, get_roc_axes
from .style import escape_label

MAX_CURVES = 12


def roc_by_covariate(
    fit: ROCRegression,
    new_data: TableLike = None,
    *,
    labels: Mapping[Any, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A fitted ROC curve for each row of covariates, over the range that the model was fitted to.

    Parameters
    ----------
    fit : ROCRegression
        The result of `agreelib.roc_regression`.
    new_data : DataFrame or dict
        Up to 12 rows of covariates. The legend gives the columns in which they differ.
    labels : dict, optional
        The text to show for a column's name.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        ``ax``, or new axes if it is None.

    Examples
    --------
    >>> import agreelib as ag
    >>> fit = ag.roc_regression(ag.datasets.load("pima"), status="diabetes", marker="bmi",
    ...                         adjust="age", covariates="age", n_resamples=0)
    >>> ax = ag.plot.roc_by_covariate(fit, {"age": [25, 40, 55]})
    """
    style.validate_type("fit", fit, ROCRegression, "roc_regression")
    rows = read_new_data(new_data)
    style.validate_size("new_data", len(rows), "rows", MAX_CURVES, "pass a dict of a few values")
    curves, areas = fit.curve(rows), fit.auc(rows)
    covariates = rows[fit.covariate_labels].rename(columns=labels or {})
    varying = covariates.loc[:, covariates.nunique() > 1] if len(rows) > 1 else covariates
    cells = [
        [f"{name} = {f'{x:.4g}' if isinstance(x, float) else x}" for x in values]
        for name, values in varying.items()
    ]
    ax = get_roc_axes(ax)
    for j, auc in enumerate(areas):
        label = escape_label(", ".join(cell[j] for cell in cells) or "fitted")
        draw_roc_curve(ax, curves.index, curves.iloc[:, j], f"{label}: AUC {auc:.2f}")
    style.draw_legend(ax, "lower right")
    return ax
