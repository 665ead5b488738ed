"""The IPCW C (Uno's C): Harrell's pairs, with inverse-probability-of-censoring weights."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _validation
from .._pair_counting import PairCounts, count_pairs
from .._pair_counting.counts import SubjectLayout
from .._types import Array, Bools, Floats, VectorLike
from ..association import (
    TIE_RULES,
    Concordance,
    Ties,
    compute_concordance,
    create_concordance_estimate,
    format_pair_details,
)
from .censoring import CensoringModel
from .censoring_option import (
    Censoring,
    create_follow_up_error,
    describe_censoring,
    find_incomplete_row,
    fit_censoring_model,
    read_censoring,
)
from .harrell import NO_PAIRS_MESSAGE
from .survival_data import Horizon, SurvivalData, format_cause, read_survival_data
from .weighted_pairs import WeightDependence, count_weighted_pairs


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IPCWConcordance(Concordance):
    """The result of `ipcw_c`. ``time`` has each analysed row's time, in days if ``is_duration``."""

    horizon: float
    weights: Floats
    largest_share: float
    time: Array
    is_duration: bool
    _censoring: CensoringModel | None

    @property
    def censoring_curve(self) -> pd.Series | None:
        """Ĝ(t) at each distinct time; None with ``censoring`` or ``censoring_survival``."""
        return None if self._censoring is None else self._censoring.compute_curve()


def compute_ipcw_weights(event: Bools, G: Floats) -> Floats:
    """W = δ/G(time-)²: the inverse of the probability that a pair is uncensored at its event."""
    return event / np.where(event, G, 1.0) ** 2


def compute_ipcw_c(
    data: SurvivalData, weights: Floats, ties: Ties = "half"
) -> tuple[float, PairCounts]:
    """C with each comparable pair weighted by its earlier member's W, and the pair counts."""
    counts = count_pairs(
        data.time, data.marker, event=data.event_by_horizon, earlier_weight=weights
    )
    return compute_concordance(counts.totals, ties), counts


def ipcw_c(
    time: VectorLike,
    event: VectorLike,
    *,
    risk: VectorLike,
    ties: Ties = "half",
    horizon: Horizon = None,
    cause: Any = None,
    censoring: Censoring = None,
    censoring_survival: VectorLike | None = None,
) -> IPCWConcordance:
    r"""The concordance probability up to a horizon τ, corrected for censoring by weights.

    A pair whose first event is at t is observed only if both members are uncensored then,
    which has probability :math:`G(t-)^2`, where G is the survival function of the censoring time.
    So each of Harrell's comparable pairs is weighted by the inverse of that:

    .. math::

        \hat C_\tau = \frac{\sum_{i,j} W_i A_{ij} [1(R_i > R_j) + \tfrac12 1(R_i = R_j)]}
                           {\sum_{i,j} W_i A_{ij}},
        \qquad W_i = \frac{\delta_i 1(Y_i \le \tau)}{\hat G(Y_i-)^2}.

    It estimates :math:`P(R_1 > R_2 \mid T_1 < T_2, T_1 \le \tau)`, provided that censoring is
    independent of both the event time and the risk. Ĝ is the Kaplan-Meier curve of the censoring
    times, with events placed before censorings at the same time.

    The value is that of R's ``survival::concordance(timewt="n/G2", ymax=τ)``. The standard error
    also accounts for the estimation of G, which R's does not. scikit-survival uses Ĝ(t) and
    excludes events at τ, so it differs when times are tied.

    Parameters
    ----------
    time, event, risk, ties
        As for `harrell_c`. A larger ``risk`` means an earlier event.
    horizon : float or duration, optional
        The truncation time τ. Choose it in advance, with ten or more subjects at risk. By default,
        and at most, it is the end of follow-up, where large weights widen the interval.
    cause : optional
        As for `time_dependent_auc`. A case is then also paired with each subject who had a
        competing event earlier, and so will never be a case, with weight 1/[Ĝ(Yᵢ-)Ĝ(Yⱼ-)].
    censoring : array-like, table or tuple, optional
        As for `time_dependent_auc`. Each member of a pair then has its own Ĝ, as in R's
        ``pec::cindex``. Follow-up ends with that of the first stratum to end in a censoring. The
        cost is proportional to the number of strata or, with a Cox model, to the number of pairs.
    censoring_survival : array-like, optional
        Each row's G(time-), which replaces Ĝ and is treated as known. It must be
        above 0 for the events within the horizon. It is one curve for all rows, evaluated at each
        row's time: a pair's weight uses only its earlier member's value.

    Returns
    -------
    Estimate
        With these fields. Durations are reported in days.

        ``pairs``
            The total weight of each type of pair.
        ``joint``
            The `Estimate` of :math:`P(R_1 > R_2, T_1 < T_2, T_1 \le \tau)`. For two markers,
            ``compare(a.joint, b.joint, paired=True)`` is Liu, Jin and Graziano's Δ*.
        ``weights``
            :math:`W_i` for each row used: 0 if censored or past the horizon. With ``censoring``
            it is the weight of a pair whose members both have that row's covariates.
        ``censoring_curve``
            Ĝ(t), as a Series indexed by time; None with ``censoring`` or ``censoring_survival``.
        ``horizon``
            The effective τ.
        ``largest_share``
            The largest proportion of the pairs' total weight that belongs to one event.

    Notes
    -----
    The default interval is the score interval; ``method`` can be ``"wald"``.

    References
    ----------
    Liu X, Jin Z (2009). A non-parametric approach to scale reduction for uni-dimensional
    screening scales. *International Journal of Biostatistics* 5(1).

    Liu X, Jin Z, Graziano JH (2012). Comparing paired biomarkers in predicting quantitative health
    outcome subject to random censoring. *Statistical Methods in Medical Research*.

    Examples
    --------
    >>> import agreelib as ag
    >>> pbc = ag.datasets.load("pbc")
    >>> result = ag.ipcw_c(pbc["time"], pbc["death"], risk=pbc["bili"], horizon=3652)
    >>> f"{result:.3f} (SE {result.standard_error:.3f})"
    '0.759 (SE 0.020)'
    """
    _validation.validate_choice("ties", ties, TIE_RULES)
    covariates = read_censoring(censoring)
    column = _read_censoring_survival(censoring_survival, covariates)
    data = read_survival_data(
        time, event, risk, horizon, cause=cause, censoring_survival=column, censoring=covariates
    )
    times, end = data.time.copy(), _find_follow_up_end(data, covariates)
    tau = end if data.horizon is None else min(data.horizon, end)
    data = data if covariates is None else replace(data, horizon=tau)
    if column:
        _validate_censoring_survival(data, tau)
    value, counts, weights, dependence = _count_in_time_order(replace(data, time=times), tau, ties)

    times.flags.writeable = weights.flags.writeable = False
    name = "Uno's C" if cause is None else f"Competing-risks C{format_cause(cause)}"
    name += f" to horizon {data.format_time(tau)}" + " (the end of follow-up)" * (tau == end)
    conventions = "G known; " if column else describe_censoring(data.censoring)
    return create_concordance_estimate(
        value,
        counts,
        data.rows,
        ties,
        result_type=IPCWConcordance,
        description=f"{name}: {conventions}larger risk, earlier event",
        no_pairs_message=NO_PAIRS_MESSAGE.format(""),
        weight_influence=dependence.compute_influence if dependence else None,
        details=_format_details,
        horizon=tau,
        weights=weights,
        largest_share=_compute_largest_proportion(counts),
        time=times,
        is_duration=data.is_duration,
        _censoring=dependence.model if dependence and covariates is None else None,
    )


def _count_in_time_order(
    data: SurvivalData, tau: float, ties: Ties
) -> tuple[float, PairCounts, Floats, WeightDependence | None]:
    """Return C, the pairs, W and the dependence on Ĝ, all from one sort by time."""
    data, orders = data.sort_by_time()
    model, G = None, data.censoring_survival
    if G is None:
        model = fit_censoring_model(data.time, data.any_event, data.censoring, tau)
        G = model.compute_survival()
    weights = compute_ipcw_weights(data.any_event & (data.time <= tau), G)
    del G
    if data.competing is None and data.censoring is None:
        value, counts = compute_ipcw_c(data, weights, ties)
        dependence = (
            WeightDependence(model, ties, counts.layout, counts.as_earlier, 2) if model else None
        )
    else:
        counts, dependence = count_weighted_pairs(data, weights, model, ties)
        value = compute_concordance(counts.totals, ties)
        weights *= data.event
    if orders:
        weights = SubjectLayout(len(weights), orders).to_subject_order(weights)
        counts = replace(counts, layout=SubjectLayout(len(weights), orders + counts.layout.orders))
    return value, counts, weights, dependence


def _find_follow_up_end(data: SurvivalData, covariates: _validation.Column | None) -> float:
    """Return the last time at which every Ĝ(time-) is positive. It must not precede a horizon."""
    end = data.time.max().item()
    if covariates is None or covariates.values.ndim == 2:
        return end
    strata, tau = np.asarray(data.censoring), end if data.horizon is None else data.horizon
    if (row := find_incomplete_row(data.time, data.any_event, strata, min(tau, end))) is None:
        return end
    if data.horizon is None and (data.event & (data.time <= data.time[row])).any():
        return data.time[row].item()
    texts = data.format_time(tau), data.format_time(data.time[row])
    raise create_follow_up_error(*texts, covariates.labels[strata[row]], data.rows)


def _read_censoring_survival(
    values: VectorLike | None, covariates: _validation.Column | None
) -> _validation.Column | None:
    if values is None:
        return None
    if covariates is not None:
        raise ValueError("censoring and censoring_survival both specify G: pass only one of them")
    column = _validation.read_ranks("censoring_survival", values)
    reason = "it is not a probability. Pass G(time-) itself, not the weight"
    column.reject_rows((column.values < 0) | (column.values > 1), column.values, reason)
    return column


def _validate_censoring_survival(data: SurvivalData, horizon: float) -> None:
    G = np.asarray(data.censoring_survival)
    _validation.Column("censoring_survival", G, index=data.rows.get_labels()).reject_rows(
        data.any_event & (data.time <= horizon) & (G < 1e-50),
        G,
        "that row has an event, so G(time-) cannot be 0. Evaluate G just before each time, or "
        "set a horizon before G reaches 0, which changes the estimand",
    )


def _compute_largest_proportion(counts: PairCounts) -> float:
    event_totals = counts.as_earlier.comparable
    return float(event_totals.max()) / (counts.layout.sum_values(event_totals) or 1)


def _format_details(result: IPCWConcordance) -> dict[str, str]:
    maximum, proportion = result.weights.max(), result.largest_share
    return format_pair_details(result) | {
        "weights": f"up to {maximum:,.1f}; one event has {proportion:.1%} of the total",
        "at risk": f"{np.count_nonzero(result.time >= result.horizon):,} at the horizon",
    }
