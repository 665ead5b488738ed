"""The partial AUC: the area under the ROC curve over a range of false-positive rates."""

from functools import partial
from typing import Any

import numpy as np

from .. import _validation
from .._inference import LogitScale
from .._types import Array, Floats, VectorLike
from ..association import PairScores, create_score_options
from .delong import Area, create_area_estimate, create_area_scores
from .diagnostic_data import DIRECTION, DiagnosticData


def compute_partial_auc(
    case_counts: Array, control_counts: Array, u0: float
) -> tuple[float, Floats, Floats, Floats]:
    """E[max(u0 - U, 0)], and by distinct marker the centred components and P(U < u0)."""
    n1, n0 = case_counts.sum(), control_counts.sum()
    p1, p0 = case_counts / n1, control_counts / n0
    # A case's U is uniform on an interval of length p0, which starts `gap` below u0.
    gap = np.maximum(u0 - (n0 - control_counts.cumsum()) / n0, 0)
    within = np.divide(gap, p0, out=np.sign(gap), where=p0 > 0).clip(max=1)
    V10 = within * (gap - within * p0 / 2)
    area = u0 if V10[p1 > 0].min() == u0 else float(p1 @ V10)  # exact at perfect separation
    # A control reduces the area through the cases below it whose U is less than u0.
    V01 = p1 * within * (1 - within / 2) - (p1 * within).cumsum()
    return area, V10 - area, V01 - p0 @ V01, within


def compute_range_area(
    case_counts: Array, control_counts: Array, min_fpr: float, max_fpr: float
) -> tuple[float, Floats, Floats, Floats]:
    """`compute_partial_auc` at ``max_fpr``, less its area and components at ``min_fpr``."""
    area, V10, V01, within = compute_partial_auc(case_counts, control_counts, max_fpr)
    if min_fpr > 0:
        lower = compute_partial_auc(case_counts, control_counts, min_fpr)
        area = min(max(area - lower[0], 0), max_fpr - min_fpr)
        V10, V01 = V10 - lower[1], V01 - lower[2]
    return area, V10, V01, within


def partial_auc(
    status: VectorLike,
    marker: VectorLike,
    *,
    max_fpr: float,
    min_fpr: float = 0.0,
    standardize: bool = False,
    positive: Any = None,
) -> Area:
    r"""The area under the ROC curve, up to a false-positive rate of ``max_fpr``.

    .. math:: \mathrm{pAUC}(u_0) = \int_0^{u_0} \mathrm{ROC}(u)\,du = E[\max(u_0 - U, 0)],

    where U is the proportion of controls above a case. An uninformative marker scores
    :math:`u_0^2/2`, and a perfect one :math:`u_0`. The standard error accounts for the estimated
    threshold at :math:`u_0`, and is DeLong's when :math:`u_0 = 1`.

    The area depends on the :math:`n_0 u_0` highest controls, and with five or fewer the standard
    error is often far too small. The default interval is the AUC's score interval for the cases
    against those controls, which is conservative when they are so few. ``method`` can be
    ``"wald"``.

    Parameters
    ----------
    status, marker, positive
        As for `roc_curve`.
    max_fpr : float
        The largest false-positive rate of interest, :math:`u_0`; that is, 1 - specificity.
    min_fpr : float
        The smallest rate of interest. The area to its left is subtracted.
    standardize : bool
        Whether to rescale the area as McClish does, so that uninformative is ½ and perfect is 1.

    Returns
    -------
    Estimate
        With ``pairs``, for the whole sample.

    References
    ----------
    The value equals that of ``auc(partial.auc=…)`` in the R package pROC, whose
    ``partial.auc.correct`` is ``standardize``.

    Examples
    --------
    >>> import agreelib as ag
    >>> status, marker = [0] * 5 + [1] * 5, [1, 2, 3, 5, 8, 4, 6, 7, 9, 10]
    >>> f"{ag.partial_auc(status, marker, max_fpr=0.4):.2f}"
    '0.24'
    >>> f"{ag.partial_auc(status, marker, max_fpr=0.4, standardize=True):.2f}"
    '0.75'
    """
    u0 = _validation.validate_number("max_fpr", max_fpr, 0, 1, "(]")
    start = _validation.validate_number("min_fpr", min_fpr, 0, u0, "[)")
    _validation.validate_flag("standardize", standardize)
    data = DiagnosticData(status, marker, positive)
    case_counts, control_counts = data.tabulate_markers()[1:]
    area, V10, V01, _ = compute_range_area(case_counts, control_counts, start, u0)

    width = u0 - start
    null, maximum, slope = (u0**2 - start**2) / 2, width, 1.0
    if standardize:
        null, maximum, slope = 0.5, 1, 0.5 / (width - null)
        area = 1 - slope * (width - area)
    scale = LogitScale(maximum - slope * width, maximum)
    compute_scores = partial(compute_area_scores, data, u0, start)
    options = create_score_options(compute_scores, scale=scale, null=null)
    units = "McClish's scale" if standardize else "raw area"
    span = (
        f"between false-positive rates of {start:g} and" if start else "to a false-positive rate of"
    )
    description = f"Partial AUC {span} {u0:g} ({units}): {DIRECTION}"
    V10, V01 = slope * V10[case_counts > 0], slope * V01[control_counts > 0]
    return create_area_estimate(area, V10, V01, data, options, description)


def compute_area_scores(data: DiagnosticData, u0: float, start: float = 0.0) -> PairScores:
    """The scores of the mean sensitivity on [start, u0], from the cases and the top m controls."""
    n1, n0, m = data.n1, data.n0, data.n0 * u0
    case_counts, control_counts = data.tabulate_markers()[1:]
    area, V10, V01, within = compute_range_area(case_counts, control_counts, start, u0)
    untied_count = n1 * m - float(case_counts @ (control_counts * within))
    V10 = V10.compress(case_counts > 0)
    V01, within = (x.compress(control_counts > 0) for x in (V01, within))
    scores = create_area_scores(data, area, V10, V01, untied_count, u0, start, within)
    if u0 == 1:
        return scores
    # The threshold is estimated too, so the unobserved subject is of the smaller group. The
    # pseudo-variance is that of a quarter of a control above all cases. It outranks those down to
    # the true threshold, which can be well below the estimated one: hence the sensitivity at 3·u0.
    sensitivity = max(case_counts[n0 - control_counts.cumsum() < 3 * m].sum(), 1) / n1
    return scores._replace(
        residual_factor=2 * max(n1, m) / (n1 + m), pseudo_variance=float(sensitivity / m) ** 2 / 4
    )
