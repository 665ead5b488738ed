"""The sensitivity at a fixed specificity: one point of the ROC curve."""

import math
from typing import Any

import numpy as np

from .. import _inference, _validation
from .._types import Array, Floats, VectorLike
from .threshold_data import Direction, ThresholdData, ThresholdEstimate, create_cell_uncertainty

MISS_PROBABILITY_BOUND = 0.025  # that every control lies on one side of the true threshold


def compute_roc_point(
    case_counts: Array, control_counts: Array, u: float
) -> tuple[float, int, float]:
    """ROC(u) for u < 1, from the counts at each marker value, highest first.

    The values before index k are positive, and so is a proportion h of the subjects at k.
    """
    false_positives = control_counts.cumsum()
    allowed = round(float(false_positives[-1] * u), 9)
    k = int(np.searchsorted(false_positives, min(allowed, false_positives[-1] - 1), side="right"))
    h = float(1 - (false_positives[k] - allowed) / control_counts[k])
    return float((case_counts[:k].sum() + h * case_counts[k]) / case_counts.sum()), k, h


def compute_roc_slope(case_counts: Array, control_counts: Array, u: float) -> float:
    """The slope of the ROC curve over u ± 2 standard errors of a false-positive rate."""
    margin = 2 * math.sqrt(u * (1 - u) / control_counts.sum())
    u1, u2 = max(u - margin, 0), min(u + margin, 1)
    low, high = (
        compute_roc_point(case_counts, control_counts, x)[0] if x < 1 else 1.0 for x in (u1, u2)
    )
    return (high - low) / (u2 - u1 or 1)


def sensitivity_at_specificity(
    status: VectorLike,
    marker: VectorLike,
    *,
    specificity: float,
    direction: Direction = "higher",
    positive: Any = None,
) -> ThresholdEstimate:
    r"""The sensitivity of the rule that has a given specificity: ROC(u) at u = 1 − specificity.

    The threshold is a quantile of the controls, and its error adds a term in the curve's slope:

    .. math::

        \operatorname{Var} \widehat{ROC}(u)
        = \frac{Se(1 - Se)}{n_1} + ROC'(u)^2\,\frac{u(1 - u)}{n_0}.

    Where cases tie with controls at the threshold, the curve is interpolated linearly. The
    interval is Agresti and Coull's, at the effective sample size. It requires 17 controls for a
    specificity of 0.8, 36 for 0.9, 72 for 0.95 and 368 for 0.99. With fewer, the controls all lie
    on one side of the true threshold in over 2.5% of samples, so the limits are NaN.

    For the specificity at a given sensitivity, pass the controls' label as ``positive``, reverse
    ``direction``, and pass that sensitivity as ``specificity``.

    Parameters
    ----------
    status, marker, positive
        As for `roc_curve`.
    specificity : float
        Between 0 and 1.
    direction : {"higher", "lower"}
        The marker values that indicate disease.

    Returns
    -------
    Estimate
        With ``threshold``: the observed value that gives the most positives at a specificity of
        at least ``specificity``, or an infinity if there is none.

    Examples
    --------
    >>> import agreelib as ag
    >>> asah = ag.datasets.load("asah")
    >>> result = ag.sensitivity_at_specificity(asah["poor_outcome"], asah["s100b"], specificity=0.9)
    >>> f"{result:.4f} (SE {result.standard_error:.4f})"
    '0.3902 (SE 0.0898)'
    """
    u = 1 - _validation.validate_number("specificity", specificity, 0, 1)
    data = ThresholdData(status, marker, positive, direction)
    markers, case_counts, control_counts = data.tabulate_thresholds()
    theta, k, h = compute_roc_point(case_counts, control_counts, u)
    slope = compute_roc_slope(case_counts, control_counts, u)

    # The cells are the controls and then the cases that are negative, at index k, and positive.
    is_at_k = data.marker == markers[k]
    cells = data.classify_rows(markers[k]) * 2 - is_at_k - data.is_case
    scores: Floats = np.array([0, h, 1])
    phi = np.append(-slope * (scores - u) / data.n0, (scores - theta) / data.n1)
    rule = _select_rule(data, u, theta, slope)
    c = markers[k - 1] if k else math.inf if data.is_higher else -math.inf
    return _inference.create_estimate(
        theta,
        create_cell_uncertainty(phi, cells, np.bincount(cells, minlength=6)),
        data.rows,
        _inference.InferenceOptions(scale=_inference.LogitScale(0, 1), null=u, interval=rule),
        result_type=ThresholdEstimate,
        description=f"Sensitivity at a specificity of {specificity:g}: "
        f"{direction} marker means disease",
        details={"groups": data.format_group_sizes(), "nearest rule": data.format_rule(c)},
        threshold=data.decode_threshold(c),
    )


def _select_rule(
    data: ThresholdData, u: float, theta: float, slope: float
) -> _inference.IntervalRule | _inference.IntervalMethod:
    tail = max(min(u, 1 - u), 1e-16)
    required_count = math.ceil(math.log(MISS_PROBABILITY_BOUND) / math.log1p(-tail))
    if data.n0 < required_count:
        return _inference.UnavailableInterval(
            f"bounding the threshold requires {required_count:,} controls, not {data.n0:,}"
        )
    # The effective sample size at Agresti and Coull's centre includes the threshold's error even
    # when theta is 0 or 1.
    center = (data.n1 * theta + 2) / (data.n1 + 4)
    threshold_term = slope**2 * u * (1 - u) / data.n0 / (center * (1 - center))
    return _inference.ProportionRule(1 / (1 / data.n1 + threshold_term))
