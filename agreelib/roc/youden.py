"""Youden's index: the greatest height of the ROC curve above the diagonal."""

from typing import Any

import numpy as np

from .._inference import InferenceOptions, LogitScale, create_estimate
from .._types import Array, VectorLike
from .threshold_data import Direction, ThresholdData, ThresholdEstimate, create_cell_uncertainty
from .two_proportions import YoudenInterval


def compute_youden_index(case_counts: Array, control_counts: Array) -> tuple[float, int]:
    """The maximum J of TPR − FPR and its index, from the counts at each marker, highest first."""
    true_positives, false_positives = case_counts.cumsum(), control_counts.cumsum()
    n1, n0 = true_positives[-1], false_positives[-1]
    heights = true_positives * n0 - false_positives * n1  # integers, so that ties are exact
    best = int(heights.argmax())
    return float(heights[best] / (n1 * n0)), best


def youden_index(
    status: VectorLike, marker: VectorLike, *, direction: Direction = "higher", positive: Any = None
) -> ThresholdEstimate:
    r"""Youden's index, and the threshold that attains it.

    .. math:: J = \max_c \{Se(c) + Sp(c) - 1\}

    The maximum is over the observed marker values; of tied maxima, the one with the fewest
    positives is taken. The estimate is biased upwards, and so are the sensitivity and specificity
    at its threshold: validate that threshold in new subjects. The interval is for the population's
    maximum. It is Newcombe's, with a continuity correction, and with a wider lower margin for a
    weak marker: the test of J = 0 is the one-sided Kolmogorov–Smirnov test.

    Parameters
    ----------
    status, marker, positive
        As for `roc_curve`.
    direction : {"higher", "lower"}
        The marker values that indicate disease.

    Returns
    -------
    Estimate
        With ``threshold``, which `diagnostic_accuracy` accepts.

    Examples
    --------
    >>> import agreelib as ag
    >>> asah = ag.datasets.load("asah")
    >>> result = ag.youden_index(asah["poor_outcome"], asah["s100b"])
    >>> f"{result:.3f} at {result.threshold}"
    '0.440 at 0.22'
    """
    data = ThresholdData(status, marker, positive, direction)
    markers, case_counts, control_counts = data.tabulate_thresholds()
    J, best = compute_youden_index(case_counts, control_counts)
    cells = data.classify_rows(markers[best])
    counts, n1, n0 = np.bincount(cells, minlength=4), data.n1, data.n0
    tpr, fpr = float(counts[3] / n1), float(counts[1] / n0)
    phi = np.array([fpr / n0, (fpr - 1) / n0, -tpr / n1, (1 - tpr) / n1])
    rule = YoudenInterval(tpr, n1, fpr, n0, data.is_case).adjust_for_clusters
    return create_estimate(
        J,
        create_cell_uncertainty(phi, cells, counts),
        data.rows,
        InferenceOptions(scale=LogitScale(0, 1), null=0.0, interval=rule),
        result_type=ThresholdEstimate,
        description=f"Youden's index: {direction} marker means disease",
        details={
            "groups": data.format_group_sizes(),
            "maximum at": f"{data.format_rule(markers[best])}: "
            f"sensitivity {tpr:.3f}, specificity {1 - fpr:.3f}",
        },
        notes=("The threshold was chosen on these data, so the estimates are biased upwards.",),
        threshold=data.decode_threshold(markers[best]),
    )
