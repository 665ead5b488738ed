"""The cumulative incidence: the probability of the event by a horizon."""

from typing import Any

import numpy as np

from .._inference import Estimate, InferenceOptions, InfluenceRule, LogitScale, create_estimate
from .._types import Bools, Floats, VectorLike
from .censoring_option import Censoring
from .horizon import read_horizon_outcome
from .survival_data import Horizon


def compute_cumulative_incidence(D: Bools, W: Floats) -> tuple[float, Floats]:
    """The weighted proportion of cases, and each subject's influence if the weights were known."""
    F = (W * D).sum() / W.sum()
    return F, W * (D - F) / W.sum()


def cumulative_incidence(
    time: VectorLike,
    event: VectorLike,
    *,
    horizon: Horizon,
    cause: Any = None,
    censoring: Censoring = None,
) -> Estimate:
    r"""The probability of having the event by a horizon τ.

    .. math:: \hat F(\tau) = \sum_i W_i D_i \Big/ \sum_i W_i

    with the D and W of `time_dependent_auc`. By default this equals the Aalen-Johansen estimate,
    which is one minus the Kaplan-Meier estimate if there are no competing events. ΣW is then
    n, as it is within strata. With a Cox model it is only near n, so the result differs slightly
    from ΣWD/n, the overall risk in `brier_score`, `calibration` and `net_benefit`.

    Parameters
    ----------
    time, event, horizon, cause, censoring
        As for `time_dependent_auc`.

    Returns
    -------
    Estimate
        The default interval is a t interval on the logit scale; ``method`` can be ``"wald"``.

    Examples
    --------
    >>> import agreelib as ag
    >>> pbc = ag.datasets.load("pbc")
    >>> result = ag.cumulative_incidence(pbc["time"], pbc["status"], horizon=1826, cause=2)
    >>> f"{result:.4f} (SE {result.standard_error:.4f})"
    '0.2917 (SE 0.0232)'
    """
    options = {"time": time, "horizon": horizon, "cause": cause, "censoring": censoring}
    data, _ = read_horizon_outcome(event, name="event", **options)
    value, terms = compute_cumulative_incidence(data.D, data.W)
    rule = InfluenceRule(trial_count=int(np.count_nonzero(data.W)))
    return create_estimate(
        value,
        data.add_censoring_influence(terms),
        data.rows,
        InferenceOptions(scale=LogitScale(0, 1), interval=rule),
        description=f"Cumulative incidence{data.label}: {data.conventions}weighted for censoring",
        details=data.format_details(),
    )
