"""The AUC: the area under the whole ROC curve."""

from functools import partial
from typing import Any

from .._inference import LogitScale, WaldRule
from .._pair_counting import count_smaller_values
from .._types import Floats, VectorLike
from ..association import TIE_RULES, PairScores, create_score_options
from .delong import Area, create_area_estimate, create_area_scores
from .diagnostic_data import DIRECTION, DiagnosticData


def compute_auc(data: DiagnosticData) -> tuple[float, Floats, Floats]:
    """The proportion of concordant case–control pairs, and DeLong's centred components."""
    controls_below, cases_below = count_smaller_values(data.cases, data.controls)  # a tie counts ½
    area = float(data.cases.apply_counts(controls_below).sum()) / (data.n1 * data.n0)
    V10 = controls_below / data.n0 - area
    V01 = (data.n1 - cases_below) / data.n1 - area
    return area, V10, V01


def auc(status: VectorLike, marker: VectorLike, *, positive: Any = None) -> Area:
    r"""The area under the ROC curve: the probability that a case's marker exceeds a control's.

    .. math:: \mathrm{AUC} = P(X_{case} > X_{control}) + \tfrac12 P(X_{case} = X_{control})

    This is `concordance` with a binary outcome. A larger marker is taken to mean disease, and is
    never flipped. The standard error is DeLong's, so DeLong's test of two AUCs is
    ``compare(a, b, paired=True).test(method="delong")``.

    Parameters
    ----------
    status, marker, positive
        As for `roc_curve`.

    Returns
    -------
    Estimate
        With ``pairs``, as for `concordance`.

    Notes
    -----
    The default interval is the score interval; ``method`` can be ``"delong"``, or its synonym
    ``"wald"``.

    References
    ----------
    Jin Z, Mesbah M. Unidimensionality, agreement and concordance probability (book chapter).

    Examples
    --------
    >>> import agreelib as ag
    >>> asah = ag.datasets.load("asah")
    >>> result = ag.auc(asah["poor_outcome"], asah["s100b"])
    >>> f"{result:.4f} (SE {result.standard_error:.4f})"
    '0.7314 (SE 0.0517)'
    """
    return create_auc_estimate(DiagnosticData(status, marker, positive))


def create_auc_estimate(data: DiagnosticData) -> Area:
    """Return the result of `auc` for validated ``data``."""
    area, V10, V01 = compute_auc(data)
    options = create_score_options(
        partial(_compute_scores, data, area, V10, V01),
        scale=LogitScale(0, 1),
        null=0.5,
        named_intervals={"delong": WaldRule("DeLong")},
    )
    description = f"AUC: {DIRECTION}; {TIE_RULES['half']}"
    return create_area_estimate(area, V10, V01, data, options, description)


def _compute_scores(data: DiagnosticData, area: float, V10: Floats, V01: Floats) -> PairScores:
    _, cases, controls = data.tabulate_markers()
    return create_area_scores(data, area, V10, V01, data.n1 * data.n0 - int(cases @ controls))
