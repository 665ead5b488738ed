"""The Brier score, and its scaled form."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .. import _inference
from .._errors import UndefinedError
from .._types import Array, Floats, VectorLike
from ..survival import Censoring, Horizon, HorizonOutcome
from .prediction_data import (
    CensoringOperator,
    compute_incidence,
    read_predictions,
    validate_both_outcomes,
)


def compute_brier_score(
    D: Array, p: Floats, W: Floats, K: CensoringOperator
) -> tuple[float, Floats]:
    """Return the weighted mean squared error B, and its influence values."""
    losses = W * (D - p) ** 2
    B = float(losses.mean())
    return B, (K(losses) - B) / len(p)


def compute_scaled_brier_score(
    B: float, B_influence: Floats, F: float, F_influence: Floats
) -> tuple[float, Floats]:
    """Return 1 - B/B₀, where B₀ is the score of predicting the incidence F for everyone."""
    B0, B0_influence = F * (1 - F), (1 - 2 * F) * F_influence
    return 1 - B / B0, (B / B0 * B0_influence - B_influence) / B0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BrierScore(_inference.Estimate):
    """The result of `brier_score`."""

    outcome: HorizonOutcome

    @cached_property
    def scaled(self) -> _inference.Estimate:
        """1 - B/B₀: 1 is perfect, 0 is no better than the overall risk, and it can be negative."""
        data = self.outcome
        validate_both_outcomes(data, "the scaled Brier score")
        F, F_influence = compute_incidence(data)
        if F >= 1:
            raise UndefinedError(f"the weights from censoring give an incidence of {F:.3g} >= 1")
        influence = self.uncertainty.require_influence("scaled")
        return _inference.create_estimate(
            *compute_scaled_brier_score(self.estimate, influence, F, F_influence),
            self.rows,
            _inference.InferenceOptions(scale=_inference.LogScale(-math.inf, 1), null=0.0),
            description=f"Scaled Brier score{data.label}: {data.conventions}larger is better",
            notes=self.notes,
        ).with_clusters(self.uncertainty.clusters)


def brier_score(
    outcome: VectorLike,
    probability: VectorLike,
    *,
    positive: Any = None,
    time: VectorLike | None = None,
    horizon: Horizon = None,
    cause: Any = None,
    censoring: Censoring = None,
) -> BrierScore:
    r"""The mean squared error of predicted probabilities.

    .. math:: B = \frac1n \sum_i W_i (D_i - p_i)^2

    D is 1 for the event, by the horizon if there is one. W is 1 for a binary outcome, and otherwise
    the inverse probability of censoring weight (Graf et al. 1999). An event at the horizon counts,
    and a subject who is censored at the horizon, or has a competing event, has D = 0.

    Parameters
    ----------
    outcome : array-like
        0/1 or booleans. With ``time``, the event code, where 0 is censoring.
    probability : array-like
        The predicted probability of the event, in [0, 1]: not of survival. A table with one row
        or one column is accepted, such as lifelines'
        ``1 - model.predict_survival_function(data, times=[horizon])``.
    positive : optional
        The level of a binary ``outcome`` that is the event, unless it is 0/1 or boolean.
    time : array-like, optional
        The time of the event or of censoring.
    horizon : float or timedelta, optional
        The time to which ``probability`` refers. Required with ``time``.
    cause : optional
        The code of the event of interest, if there are competing events.
    censoring : optional
        As for `time_dependent_auc`. By default, censoring is assumed to be independent of both
        the outcome and the prediction.

    Returns
    -------
    BrierScore
        An `Estimate`, with the scaled score as the estimate ``scaled``.

    Examples
    --------
    >>> import agreelib as ag
    >>> result = ag.brier_score([0, 0, 0, 1, 1], [0.1, 0.2, 0.6, 0.5, 0.8])
    >>> f"{result:.3f}, scaled {result.scaled:.3f}"
    '0.140, scaled 0.417'
    """
    data, p, notes = read_predictions(
        outcome,
        probability,
        positive=positive,
        time=time,
        horizon=horizon,
        cause=cause,
        censoring=censoring,
    )
    rule = _inference.InfluenceRule(trial_count=data.rows.n)
    return _inference.create_estimate(
        *compute_brier_score(data.D, p, data.W, data.add_censoring_influence),
        data.rows,
        _inference.InferenceOptions(scale=_inference.LogitScale(0, 1), interval=rule),
        result_type=BrierScore,
        description=f"Brier score{data.label}: {data.conventions}smaller is better",
        details=_format_details,
        notes=notes,
        outcome=replace(data, D=data.D.copy()),
    )


def _format_details(result: BrierScore) -> dict[str, str]:
    try:
        scaled = result.scaled.format_value(result.scaled.estimate)
        scaled += f" ({result.scaled.format_limits()})"
    except UndefinedError:
        scaled = "undefined"
    return {"scaled": scaled, **result.outcome.format_details()}
