"""The accuracy of a test at one threshold."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _inference, _validation
from .._errors import UndefinedError
from .._inference import Estimate, EstimateTable, InferenceOptions, LogitScale
from .._types import Array, Bools, Floats, VectorLike
from .threshold_data import Direction, ThresholdData, create_cell_uncertainty
from .two_proportions import KoopmanInterval

_TN, _FP, _FN, _TP = np.eye(4)  # indicators of the cells
_NAMES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "positive_likelihood_ratio": "Positive likelihood ratio",
    "negative_likelihood_ratio": "Negative likelihood ratio",
}


class ConfusionCounts(NamedTuple):
    """The four cells of the table of disease status by test result."""

    true_negatives: int
    false_positives: int
    false_negatives: int
    true_positives: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DiagnosticAccuracy(EstimateTable):
    """The result of `diagnostic_accuracy`: an `EstimateTable` that also has ``counts``."""

    counts: ConfusionCounts

    def __contains__(self, name: object) -> bool:
        return name in self.estimates

    def get(self, name: Hashable, default: Any = None) -> Any:
        """The estimate, or ``default`` if ``name`` is unknown or its value is 0/0."""
        return self.estimates.get(name, default)

    def __getitem__(self, name: Hashable) -> Estimate:
        if name in _NAMES and name not in self:
            raise UndefinedError(f"{name} is 0/0, because {self.details['undefined']}")
        return super().__getitem__(name)


class Proportion(NamedTuple):
    """A proportion θ of m subjects, and the influence value of a subject in each cell."""

    theta: float
    m: float
    phi: Floats


class _Entry(NamedTuple):
    value: float
    phi: Floats
    options: InferenceOptions


def compute_proportion(counts: Array, success: Floats, failure: Floats) -> Proportion:
    """The proportion in cell ``success``, among the m subjects in that cell or in ``failure``."""
    m = counts @ (success + failure)
    theta = counts @ success / m
    return Proportion(float(theta), float(m), (success * (1 - theta) - failure * theta) / m)


def compute_likelihood_ratio(cases: Proportion, controls: Proportion) -> tuple[float, Floats]:
    """P(result | case) / P(result | control), and its influence values by the quotient rule."""
    LR = np.divide(cases.theta, controls.theta)  # infinite if no control has the result
    return LR, (cases.phi - LR * controls.phi) / controls.theta


def diagnostic_accuracy(
    status: VectorLike,
    marker: VectorLike,
    *,
    threshold: Any = None,
    prevalence: float | None = None,
    direction: Direction = "higher",
    positive: Any = None,
) -> DiagnosticAccuracy:
    r"""Sensitivity, specificity, predictive values and likelihood ratios of a yes/no test.

    .. math::

        LR_+ = \frac{Se}{1 - Sp}, \quad LR_- = \frac{1 - Se}{Sp}, \quad
        \frac{PPV}{1 - PPV} = \frac{\pi_D}{1 - \pi_D}\,LR_+

    The intervals assume that the threshold was chosen before the data were seen. A proportion has
    Agresti and Coull's interval, and a likelihood ratio has Koopman's. Nothing is added to an
    empty cell, so a likelihood ratio can be 0 or infinite. If no result is positive, or none is
    negative, the table omits that result's predictive value and likelihood ratio, and their keys
    raise `UndefinedError`.

    Parameters
    ----------
    status, positive
        As for `roc_curve`.
    marker : array-like
        Numbers or an ordered Categorical; or the test's result, as 1 or True and 0 or False.
    threshold : float or category, optional
        The test is positive where marker ≥ threshold. Omit it for a yes/no result.
    prevalence : float, optional
        The known prevalence at which to compute the predictive values, whose limits then come
        from the likelihood ratios. By default it is the sample's, which is wrong if cases and
        controls were recruited separately.
    direction : {"higher", "lower"}
        With ``"lower"``, the test is positive where marker ≤ threshold.

    Returns
    -------
    DiagnosticAccuracy
        An `EstimateTable` with the keys ``"sensitivity"``, ``"specificity"``, ``"ppv"``,
        ``"npv"``, ``"positive_likelihood_ratio"`` and ``"negative_likelihood_ratio"``, and the
        2 × 2 table as ``counts``.

    Examples
    --------
    >>> import agreelib as ag
    >>> asah = ag.datasets.load("asah")
    >>> result = ag.diagnostic_accuracy(asah["poor_outcome"], asah["s100b"], threshold=0.22)
    >>> sensitivity = result["sensitivity"]
    >>> f"{sensitivity:.3f} ({sensitivity.low:.3f} to {sensitivity.high:.3f})"
    '0.634 (0.481 to 0.765)'
    """
    if prevalence is not None:
        prevalence = _validation.validate_number("prevalence", prevalence, 0, 1)
    data = ThresholdData(status, marker, positive, direction)
    c = data.encode_threshold(threshold)
    cells = data.classify_rows(c)
    counts = np.bincount(cells, minlength=4)
    with np.errstate(divide="ignore", invalid="ignore"):
        entries = _compute_entries(counts, prevalence, data.is_case)
    rule = f"positive if {data.format_rule(c)}"
    estimates: dict[str, _inference.Estimate] = {}
    for (key, name), (value, phi, options) in zip(_NAMES.items(), entries, strict=True):
        if math.isnan(value):
            continue
        if prevalence is not None and key in ("ppv", "npv"):
            name += f" at a prevalence of {prevalence:g}"
        phi = phi if math.isfinite(value) else np.full(4, math.nan)
        uncertainty = create_cell_uncertainty(phi, cells, counts)
        estimates[key] = _inference.create_estimate(
            value, uncertainty, data.rows, options, description=f"{name}: {rule}"
        )
    table = ConfusionCounts(*counts.tolist())
    details = {
        "positive": f"{table.true_positives:,} of {data.n1:,} cases, "
        f"{table.false_positives:,} of {data.n0:,} controls",
        "prevalence": f"{prevalence:g} (given)"
        if prevalence
        else f"{data.n1 / data.rows.n:.3g} (the sample's; for another, pass prevalence=)",
    }
    if len(estimates) < len(_NAMES):
        details["undefined"] = f"no result is {'negative' if 'ppv' in estimates else 'positive'}"
    description = f"Diagnostic accuracy: {rule}"
    return DiagnosticAccuracy(
        description=description, estimates=estimates, details=details, counts=table
    )


def _compute_entries(counts: Array, prevalence: float | None, is_case: Bools) -> list[_Entry]:
    """Return an entry for each key of `_NAMES`, in that order."""
    cell_pairs = (_TP, _FN), (_TN, _FP), (_TP, _FP), (_TN, _FN), (_FN, _TP), (_FP, _TN)
    Se, Sp, PPV, NPV, FNR, FPR = (compute_proportion(counts, *x) for x in cell_pairs)
    entries = [_create_proportion_entry(x) for x in (Se, Sp, PPV, NPV)]
    if prevalence is not None:
        odds = prevalence / (1 - prevalence)
        entries[2] = _create_bayes_entry(Se, FPR, odds, is_case)
        entries[3] = _create_bayes_entry(Sp, FNR, 1 / odds, is_case)
    return [*entries, _create_ratio_entry(Se, FPR, is_case), _create_ratio_entry(FNR, Sp, is_case)]


def _create_proportion_entry(x: Proportion) -> _Entry:
    rule = _inference.ProportionRule(x.m)
    return _Entry(x.theta, x.phi, InferenceOptions(scale=LogitScale(0, 1), interval=rule))


def _create_ratio_entry(a: Proportion, b: Proportion, is_case: Bools) -> _Entry:
    rule = KoopmanInterval(a.theta, a.m, b.theta, b.m, is_case).adjust_for_clusters
    scale = _inference.LogScale(0)
    options = InferenceOptions(scale=scale, null=1.0, interval=rule, prefers_mover=True)
    return _Entry(*compute_likelihood_ratio(a, b), options)


def _create_bayes_entry(a: Proportion, b: Proportion, odds: float, is_case: Bools) -> _Entry:
    """The probability whose odds are ``odds`` × a/b."""
    total = np.float64(odds * a.theta + b.theta)
    phi = odds / total * (b.theta * a.phi - a.theta * b.phi) / total
    rule = KoopmanInterval(
        a.theta, a.m, b.theta, b.m, is_case, pretest_odds=odds
    ).adjust_for_clusters
    options = InferenceOptions(
        scale=LogitScale(0, 1), null=odds / (1 + odds), interval=rule, prefers_mover=True
    )
    return _Entry(odds * a.theta / total, phi, options)
