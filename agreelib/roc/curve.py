"""The empirical ROC curve."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .. import _validation
from .._inference import Display, Displayable, format_sample_size
from .._types import Array, Floats, VectorLike
from .area_under_curve import create_auc_estimate
from .delong import Area
from .diagnostic_data import DIRECTION, DiagnosticData


@dataclass(frozen=True, eq=False, repr=False)
class ROCCurve(Displayable):
    """The rates of the rules "positive if marker ≥ threshold", by decreasing threshold.

    Attributes
    ----------
    fpr, tpr : array
        The proportions of controls and of cases classified as positive, from (0, 0) to (1, 1).
    thresholds : array
        The distinct marker values, decreasing, after an infinite one at which no row is positive.
    n, n_dropped : int
        The numbers of rows analysed, and dropped for missing values.
    """

    fpr: Floats
    tpr: Floats
    thresholds: Floats
    n: int = 0
    n_dropped: int = 0
    _data: DiagnosticData | None = None

    def __post_init__(self) -> None:
        for values in (self.fpr, self.tpr, self.thresholds):
            values.flags.writeable = False

    @cached_property
    def auc(self) -> Area | None:
        """The area under the curve, as from `agreelib.auc`; None for a theoretical curve."""
        return None if self._data is None else create_auc_estimate(self._data)

    def at(self, threshold: float) -> tuple[float, float]:
        """The false- and true-positive rates of "positive if marker ≥ threshold"."""
        threshold = _validation.validate_number("threshold", threshold, ends="[]")
        threshold = _validation.match_precision(threshold, self.thresholds)
        index = np.count_nonzero(self.thresholds[1:] >= threshold)
        return float(self.fpr[index]), float(self.tpr[index])

    def _create_display(self) -> Display:
        fields = {"points": f"{len(self.fpr):,} (fpr, tpr, thresholds)"}
        if self.n:
            fields["n"] = format_sample_size(self.n, self.n_dropped)
        return Display(f"ROC curve: {DIRECTION}", fields)


def compute_roc_curve(case_counts: Array, control_counts: Array) -> tuple[Floats, Floats]:
    """The FPR and TPR at each threshold, from the counts at each marker value, highest first."""
    false_positives = np.append(0, control_counts).cumsum()
    true_positives = np.append(0, case_counts).cumsum()
    return false_positives / false_positives[-1], true_positives / true_positives[-1]


def roc_curve(status: VectorLike, marker: VectorLike, *, positive: Any = None) -> ROCCurve:
    r"""The empirical ROC curve: the true- against the false-positive rate, at every threshold.

    .. math::

        \mathrm{FPR}(c) = P(X \ge c \mid D = 0), \qquad \mathrm{TPR}(c) = P(X \ge c \mid D = 1)

    A larger marker X is taken to mean disease, and is never flipped. Joining the points with
    straight lines gives a curve whose area is `auc`.

    Parameters
    ----------
    status : array-like
        1 or True for a case, and 0 or False for a control; or any two labels, with ``positive``.
    marker : array-like
        Numbers, or an ordered Categorical, whose thresholds are then its codes 0, 1, ….
    positive : optional
        The label of the cases.

    Returns
    -------
    ROCCurve
        With the arrays ``fpr``, ``tpr`` and ``thresholds``, ``at(threshold)`` for one point, and
        ``auc``, the `Estimate` of its area.

    References
    ----------
    Jin Z, Mesbah M. Unidimensionality, agreement and concordance probability (book chapter).

    Examples
    --------
    >>> import agreelib as ag
    >>> curve = ag.roc_curve([0, 1, 0, 1], [1, 2, 3, 4])
    >>> curve.fpr.tolist(), curve.tpr.tolist(), curve.at(2.5)
    ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0], (0.5, 0.5))
    """
    data = DiagnosticData(status, marker, positive)
    markers, case_counts, control_counts = data.tabulate_markers()
    fpr, tpr = compute_roc_curve(case_counts[::-1], control_counts[::-1])
    thresholds, n = np.append(np.inf, markers[::-1]), data.rows.n
    return ROCCurve(fpr, tpr, thresholds, n, data.rows.total - n, data)
