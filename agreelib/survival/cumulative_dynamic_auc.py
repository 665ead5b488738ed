"""The cumulative/dynamic AUC: cases by a horizon against controls, with censoring weights."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._inference import Estimate, LogitScale, create_estimate
from .._pair_counting.counts import SubjectLayout
from .._types import Array, Bools, Floats, VectorLike
from ..association import TIE_RULES, PairScores, create_score_options
from ..roc import ROCCurve, compute_roc_curve
from .censoring_option import Censoring
from .horizon import HorizonOutcome, read_horizon_outcome
from .ordering import rank_rows
from .survival_data import Horizon


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TimeDependentAUC(Estimate):
    """The result of `time_dependent_auc`."""

    horizon: float
    weights: Floats
    _is_case: Bools
    _risk: Array

    @cached_property
    def curve(self) -> ROCCurve:
        """The ROC curve at the horizon, whose area is the estimate."""
        is_observed = self.weights > 0
        values, ranks = np.unique(self._risk[is_observed], return_inverse=True)
        W, D = self.weights[is_observed], self._is_case[is_observed]
        rates = compute_roc_curve(np.bincount(ranks, W * D)[::-1], np.bincount(ranks, W * ~D)[::-1])
        return ROCCurve(*rates, np.append(np.inf, values[::-1]), self.n, self.n_dropped)


def compute_time_dependent_auc(ranks: Array, D: Bools, W: Floats) -> tuple[float, Floats]:
    """The weighted AUC, and each subject's influence on it if the weights were known."""
    cases, controls = np.bincount(ranks, W * D), np.bincount(ranks, W * ~D)  # weight at each rank
    S1, S0 = cases.sum(), controls.sum()
    V1 = (controls.cumsum() - controls / 2) / S0  # the proportion of controls that a case outranks
    V0 = 1 - (cases.cumsum() - cases / 2) / S1  # the proportion of cases that outrank a control
    auc = cases @ V1 / S1
    return auc, W * np.where(D, (V1[ranks] - auc) / S1, (V0[ranks] - auc) / S0)


def time_dependent_auc(
    time: VectorLike,
    event: VectorLike,
    *,
    risk: VectorLike,
    horizon: Horizon,
    cause: Any = None,
    censoring: Censoring = None,
) -> TimeDependentAUC:
    r"""The cumulative/dynamic AUC: does the risk separate events by a horizon τ from the rest?

    A case, :math:`D_i = 1`, has the event at or before τ. A control is event-free at τ, or has had
    a competing event. A subject censored before τ has weight 0, and one censored at τ is a control.

    .. math::

        \widehat{\mathrm{AUC}}_\tau =
        \frac{\sum_{i,j} W_i D_i W_j (1 - D_j) [1(R_i > R_j) + \tfrac12 1(R_i = R_j)]}
             {\sum_{i,j} W_i D_i W_j (1 - D_j)},
        \qquad W_i = \frac{1(\text{status at τ observed})}{\hat G(\min(Y_i, \tau)-)}

    The standard error accounts for the estimation of G. The value is that of R's
    ``riskRegression::Score``, unless a subject is censored exactly at τ: R omits those.

    Parameters
    ----------
    time, event, risk
        As for `harrell_c`. A larger ``risk`` means that the event is more probable by τ.
    horizon : float or duration
        The time τ, within the follow-up.
    cause : optional
        For competing risks: the code in ``event`` of the event of interest. Then 0 is censoring,
        and every other code is a competing event. With text codes, label censoring
        ``"censored"`` or ``"alive"``.
    censoring : array-like, table or tuple, optional
        What the censoring time depends on. By default it is independent of the outcome and of
        ``risk``, and Ĝ is one Kaplan-Meier curve. One column of labels gives a curve for each
        stratum. A table of numeric covariates, such as ``data[["age"]]``, gives a Cox model.
        ``(model, data)``, with a fitted lifelines ``CoxPHFitter``, gives a Cox model with that
        model's terms; the coefficients are estimated again, from the analysed rows. Include
        whatever predicts both the censoring and the outcome or ``risk``.

    Returns
    -------
    Estimate
        With ``horizon`` (in days for durations), ``weights`` (:math:`W_i` for each row used) and
        ``curve``, the `ROCCurve` at the horizon.

    Notes
    -----
    The default interval is the score interval; ``method`` can be ``"wald"``.

    References
    ----------
    Blanche P, Dartigues J-F, Jacqmin-Gadda H (2013). Estimating and comparing time-dependent areas
    under receiver operating characteristic curves for censored event times with competing risks.
    *Statistics in Medicine* 32:5381-5397.

    Examples
    --------
    >>> import agreelib as ag
    >>> pbc = ag.datasets.load("pbc")
    >>> time, status = pbc["time"], pbc["status"]  # 1 is a transplant, and 2 is death
    >>> result = ag.time_dependent_auc(time, status, risk=pbc["bili"], horizon=1826, cause=2)
    >>> f"{result:.4f} (SE {result.standard_error:.4f})"
    '0.8496 (SE 0.0219)'
    """
    options = {"time": time, "horizon": horizon, "cause": cause, "censoring": censoring}
    column = _validation.read_ranks("risk", risk)
    data, (scores,) = read_horizon_outcome(event, column, name="event", **options)
    _validate_groups(data)
    layout, ranks = rank_rows(scores)
    D, W = layout.to_entry_order(data.D), layout.to_entry_order(data.W)
    value, terms = compute_time_dependent_auc(ranks, D, W)
    data.W.flags.writeable = False
    compute_scores = partial(_compute_pair_scores, layout, ranks, D, W, value, terms)
    conventions = f"{data.conventions}larger risk, event by the horizon; {TIE_RULES['half']}"
    is_at_bound = min(value, 1 - value) < 1e-12  # sums of weights leave a rounding error
    return create_estimate(
        round(value) if is_at_bound else value,
        data.add_censoring_influence(layout.to_subject_order(terms)),
        data.rows,
        create_score_options(compute_scores, scale=LogitScale(0, 1), null=0.5),
        result_type=TimeDependentAUC,
        description=f"Cumulative/dynamic AUC{data.label}: {conventions}",
        details=data.format_details(),
        horizon=data.horizon,
        weights=data.W,
        _is_case=data.D,
        _risk=scores.copy(),
    )


def _compute_pair_scores(
    layout: SubjectLayout, ranks: Array, D: Bools, W: Floats, auc: float, terms: Floats
) -> PairScores:
    """Each row's weighted pairs. As for `ipcw_c`, the score interval treats W as known."""
    S1, S0 = W @ D, W @ ~D
    comparable = W / np.where(D, S1, S0)
    untied_weight = S1 * S0 - np.bincount(ranks, W * D) @ np.bincount(ranks, W * ~D)
    return PairScores(
        concordant=np.clip(terms + auc * comparable, 0, comparable),
        comparable=comparable,
        outcome_ranks=W * (D - S1 / (S1 + S0)),
        tied_proportion=1 - untied_weight / math.comb(len(W), 2),
        to_row_order=layout.to_subject_order,
    )


def _validate_groups(data: HorizonOutcome) -> None:
    case_count, control_count = data.count_statuses()
    if not (case_count and control_count):
        remedy = "an earlier horizon" if case_count else "a later horizon, or check event's codes"
        raise UndefinedError(
            f"event has {case_count:,} cases and {control_count:,} controls{data.label}, and both "
            f"are required: set {remedy}"
            + _validation.format_dropped_rows(data.rows.n, data.rows.total)
        )
