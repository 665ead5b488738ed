"""Net benefit at risk thresholds: the decision curve."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from .. import _inference, _validation
from .._types import Array, Bools, Floats, VectorLike
from ..survival import Censoring, Horizon, HorizonOutcome
from .prediction_data import CensoringOperator, compute_incidence, read_predictions

MAX_CELLS = 200_000_000  # rows × thresholds; each has an influence value


def compute_net_benefit(
    D: Array, is_treated: Bools, t: float, W: Floats, K: CensoringOperator
) -> tuple[float, Floats]:
    """Return net benefit, and its influence values. W is 0 for the untreated."""
    benefits = (K(W * D) - t * is_treated) / (1 - t)  # 1 for a case, -t/(1 - t) for a control
    NB = float(benefits.mean())
    return NB, (benefits - NB) / len(D)


@dataclass(frozen=True)
class NetBenefitRule:
    """The general interval, with the variance of one more true and one more false positive.

    With few positives of either kind the standard error is too small. Two models often disagree
    on few subjects, so their difference gets half a subject of each kind: a quarter from each.
    """

    threshold: float
    treated_count: int

    def __call__(self, result: _inference.Estimate) -> _inference.IntervalMethod:
        uncertainty, odds = result.uncertainty, self.threshold / (1 - self.threshold)
        pseudo_variance = (1 + odds**2) / result.n**2
        method: _inference.IntervalMethod = _inference.UnavailableInterval("nobody is treated")
        if self.treated_count:
            method = _inference.create_influence_interval(
                result.estimate,
                uncertainty.require_influence("an interval"),
                result.options.scale,
                uncertainty.clusters,
                pseudo_variance=pseudo_variance,
            )
            method.name = "t with pseudocounts"
        method.pseudo_variance = pseudo_variance / 4
        return method


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _ThresholdTable(_inference.EstimateTable):
    def __getitem__(self, name: Hashable) -> _inference.Estimate:
        is_number = isinstance(name, float | np.floating)
        return super().__getitem__(_round_threshold(name) if is_number else name)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NetBenefit(_ThresholdTable):
    """The result of `net_benefit`, with an estimate for each threshold.

    Attributes
    ----------
    incidence : float
        The overall risk, which is the largest net benefit that any model can have.
    """

    incidence: float
    incidence_influence: Floats

    @cached_property
    def treat_all(self) -> _inference.EstimateTable:
        """The net benefit of treating everyone, at the same thresholds."""
        estimates: dict[float, _inference.Estimate] = {}
        for t, model in self.items():
            influence = partial(np.divide, self.incidence_influence, 1 - t)
            uncertainty = _inference.Uncertainty(influence, clusters=model.uncertainty.clusters)
            estimates[t] = _inference.create_estimate(
                (self.incidence - t) / (1 - t),
                uncertainty,
                model.rows,
                _create_options(t, model.n),
                description=f"{model.name}, treating all",
            )
        return _ThresholdTable(description="Net benefit of treating all", estimates=estimates)


def net_benefit(
    outcome: VectorLike,
    probability: VectorLike,
    *,
    thresholds: float | Sequence[float] | Floats,
    positive: Any = None,
    time: VectorLike | None = None,
    horizon: Horizon = None,
    cause: Any = None,
    censoring: Censoring = None,
) -> NetBenefit:
    r"""The net benefit of treating the subjects whose predicted probability is at least t.

    .. math:: \mathrm{NB}(t) = \frac{\mathrm{TP}}{n} - \frac{\mathrm{FP}}{n} \cdot \frac{t}{1 - t}

    It is in true positives per subject, and treating nobody scores 0 (Vickers and Elkin 2006). With
    censoring, the risk of the treated is their own cumulative incidence at the horizon.

    Parameters
    ----------
    outcome, probability, positive, time, horizon, cause, censoring
        As for `brier_score`.
    thresholds : float or list of float
        Each is a risk, strictly between 0 and 1, at which treating and not treating are equally
        good.

    Returns
    -------
    NetBenefit
        An `EstimateTable` whose keys are the thresholds. Its ``treat_all`` is another. To compare
        two models, or a model with treating all, pass `compare` their estimates at one threshold.

    Examples
    --------
    >>> import numpy as np
    >>> import agreelib as ag
    >>> pima = ag.datasets.load("pima").query("split == 'test'")
    >>> odds = np.exp(-9.4 + 0.031 * pima["glucose"] + 0.092 * pima["bmi"] + 0.053 * pima["age"])
    >>> result = ag.net_benefit(pima["diabetes"], odds / (1 + odds), thresholds=[0.2, 0.3])
    >>> gain = ag.compare(result[0.3], result.treat_all[0.3], paired=True)
    >>> f"{result[0.3]:.2f}, which is {gain:.2f} more than treating all"
    '0.18, which is 0.14 more than treating all'
    """
    values = _validation.validate_range("thresholds", thresholds, 0, 1).ravel()
    data, p, notes = read_predictions(
        outcome,
        probability,
        positive=positive,
        time=time,
        horizon=horizon,
        cause=cause,
        censoring=censoring,
    )
    if not 0 < len(values) <= MAX_CELLS // len(p):
        raise ValueError(
            f"thresholds has {len(values):,} values: with {len(p):,} rows it must have 1 to "
            f"{MAX_CELLS // len(p):,}"
        )
    keys = dict.fromkeys(map(_round_threshold, values.tolist()))
    F, F_influence = compute_incidence(data)
    return NetBenefit(
        description=f"Net benefit{data.label}: {data.conventions}treat if probability ≥ threshold",
        estimates={t: _estimate_at_threshold(data, p, t, notes) for t in keys},
        details={"overall risk": f"{F:.3g}", **data.format_details()},
        incidence=F,
        incidence_influence=F_influence,
    )


def _estimate_at_threshold(
    data: HorizonOutcome, p: Floats, t: float, notes: tuple[str, ...]
) -> _inference.Estimate:
    is_treated = p >= _validation.match_precision(t, p)
    treated, treated_count = data.restrict_to(is_treated), int(np.count_nonzero(is_treated))
    if not treated.is_follow_up_complete:
        notes += (
            f"At threshold {t:g} the follow-up of the treated ends before the horizon. Their last "
            "risk is carried forward, so the net benefit may be too low.",
        )
    return _inference.create_estimate(
        *compute_net_benefit(data.D, is_treated, t, treated.W, treated.add_censoring_influence),
        data.rows,
        _create_options(t, treated_count),
        description=f"Net benefit at threshold {t:g}{data.label}: {data.conventions}per subject",
        details={"treated": f"{treated_count:,} of {len(p):,}"},
        notes=notes,
    )


def _create_options(t: float, treated_count: int) -> _inference.InferenceOptions:
    return _inference.InferenceOptions(
        scale=_inference.Scale(-t / (1 - t), 1), null=0.0, interval=NetBenefitRule(t, treated_count)
    )


def _round_threshold(t: Any) -> float:
    """Remove the rounding error of np.arange or float32, so that 0.1 + 0.2 is the key 0.3."""
    t, rounded = float(t), round(float(t), 6)
    is_close = math.isclose(t, rounded, rel_tol=1e-14)
    return rounded if is_close or (0 < t < 1 and t == float(np.float32(rounded))) else t
