"""Calibration: the observed/expected ratio, the intercept, the slope and a smooth curve."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import _inference, _validation
from .._blocks import map_blocks
from .._errors import UndefinedError
from .._types import Floats, VectorLike
from ..survival import Censoring, Horizon, HorizonOutcome
from .logistic import compute_expit, fit_logistic
from .prediction_data import (
    CensoringOperator,
    compute_incidence,
    read_predictions,
    validate_both_outcomes,
)

_KNOT_QUANTILES = (0.1, 0.5, 0.9)


def compute_calibration(
    D: Floats, log_odds: Floats, W: Floats, K: CensoringOperator
) -> tuple[tuple[float, Floats], tuple[float, Floats]]:
    """Return the calibration intercept and slope, each with its influence values."""
    ones = np.ones(len(D))
    (intercept,), (intercept_terms,) = fit_logistic([ones], D, W, offset=log_odds)
    (_, slope), (_, slope_terms) = fit_logistic([ones, log_odds], D, W)
    return (intercept, K(intercept_terms)), (slope, K(slope_terms))


def _compute_logit(p: Floats) -> Floats:
    return np.log(p / (1 - p))


def compute_spline_basis(x: Floats, knots: Floats) -> list[Floats]:
    """Return 1, x, and a cubic spline with three knots that is linear outside them."""
    a, b, c = knots
    inner = x.clip(a, c)
    u, v = inner - a, np.maximum(inner - b, 0)
    cubic = u * u * u - v * v * v * (c - a) / (c - b)  # ``** 3`` calls the far slower pow
    return [np.ones(len(x)), x, cubic + 3 * (b - a) * (c - a) * np.maximum(x - c, 0)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibration(_inference.EstimateTable):
    """The result of `calibration`.

    Attributes
    ----------
    probability : ndarray
        The prediction for each analysed row.
    """

    probability: Floats
    outcome: HorizonOutcome

    def curve(self, probability: float) -> _inference.Estimate:
        """The observed risk among subjects with this prediction, from a smooth curve.

        The curve is a logistic regression on a restricted cubic spline of logit p, with knots at
        its 10%, 50% and 90% quantiles. The interval is pointwise, and assumes that shape.
        """
        p = _validation.validate_number("probability", probability, 0, 1)
        knots, beta, influence = self._spline_fit
        x = np.ravel(compute_spline_basis(_compute_logit(np.array([p])), knots))
        risk, slope = float(compute_expit(beta @ x)), self["slope"]
        return _inference.create_estimate(
            risk,
            influence @ (risk * (1 - risk) * x),
            slope.rows,
            _inference.InferenceOptions(scale=_inference.LogitScale(0, 1), null=p),
            description=f"Observed risk{self.outcome.label} at a predicted {p:g}: spline curve",
            notes=slope.notes,
        ).with_clusters(slope.uncertainty.clusters)

    @cached_property
    def _spline_fit(self) -> tuple[Floats, Floats, Floats]:
        data, log_odds = self.outcome, map_blocks(_compute_logit, self.probability)
        knots = np.quantile(log_odds, _KNOT_QUANTILES)
        if not np.diff(knots).all() or len(np.unique(log_odds[data.W > 0])) < 3:
            values = ", ".join(f"{x:.3g}" for x in compute_expit(knots))
            raise UndefinedError(
                "probability has too few different values for a curve: its 10%, 50% and 90% "
                f"quantiles are {values}. Tabulate the observed risk at each value instead"
            )
        beta, terms = fit_logistic(compute_spline_basis(log_odds, knots), 1.0 * data.D, data.W)
        return knots, beta, data.add_censoring_influence(terms.T)


def calibration(
    outcome: VectorLike,
    probability: VectorLike,
    *,
    positive: Any = None,
    time: VectorLike | None = None,
    horizon: Horizon = None,
    cause: Any = None,
    censoring: Censoring = None,
) -> Calibration:
    r"""Compare predicted probabilities with observed risks.

    The intercept a and the slope b come from two logistic regressions (Cox 1958),

    .. math::

        \operatorname{logit} P(D = 1) = a + \operatorname{logit} p, \qquad
        \operatorname{logit} P(D = 1) = a' + b \operatorname{logit} p,

    weighted for censoring as in `brier_score`, with sandwich standard errors. For a censored
    outcome b is therefore the slope at the horizon, and not that of a Cox regression.

    Parameters
    ----------
    outcome, probability, positive, time, horizon, cause, censoring
        As for `brier_score`, except that ``probability`` cannot be 0 or 1.

    Returns
    -------
    Calibration
        An `EstimateTable`, with the method ``curve``. ``"observed_expected_ratio"`` is over 1, and
        ``"intercept"`` over 0, if the predictions are too low. ``"slope"`` is under 1 if they are
        too extreme. Each estimate's ``test()`` is against its value under perfect calibration.

    Examples
    --------
    >>> import numpy as np
    >>> import agreelib as ag
    >>> pima = ag.datasets.load("pima").query("split == 'test'")
    >>> odds = np.exp(-9.4 + 0.031 * pima["glucose"] + 0.092 * pima["bmi"] + 0.053 * pima["age"])
    >>> result = ag.calibration(pima["diabetes"], odds / (1 + odds))
    >>> {name: round(estimate, 2) for name, estimate in result.items()}
    {'observed_expected_ratio': 1.01, 'intercept': 0.01, 'slope': 1.04}
    >>> round(result.curve(0.2), 2)
    0.21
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
    if not 0 < p.min() <= p.max() < 1:
        problem = (
            "its log odds are infinite. Pass unrounded predictions or, if the model gives 0 or 1, "
            "bound them as in np.clip(probability, 0.001, 0.999) and report the bounds"
        )
        column = _validation.Column("probability", p, index=data.rows.get_labels())
        column.reject_rows((p == 0) | (p == 1), p, problem)
    validate_both_outcomes(data, "calibration")
    log_odds = map_blocks(_compute_logit, p)
    if np.ptp(log_odds.compress(data.W > 0)) < 1e-10:
        raise UndefinedError(
            f"probability is {p[data.D][0]:g} in every row with a known outcome, so there is no "
            "calibration slope"
        )
    intercept, slope = compute_calibration(
        1.0 * data.D, log_odds, data.W, data.add_censoring_influence
    )
    F, F_influence = compute_incidence(data)
    mean_p = float(p.mean())
    ratio = F / mean_p, (F_influence - F * (p / mean_p - 1) / len(p)) / mean_p

    def create_entry(
        name: str, result: tuple[float, Floats], null: float, scale: _inference.Scale
    ) -> _inference.Estimate:
        options = _inference.InferenceOptions(scale=scale, null=null)
        description = f"{name}{data.label}: {data.conventions}ideally {null:g}"
        return _inference.create_estimate(
            *result, data.rows, options, description=description, notes=notes
        )

    positive, real = _inference.LogScale(0, math.inf), _inference.Scale()
    return Calibration(
        description=f"Calibration{data.label}: {data.conventions}ideally 1, 0 and 1",
        estimates={
            "observed_expected_ratio": create_entry("Observed/expected ratio", ratio, 1, positive),
            "intercept": create_entry("Calibration intercept", intercept, 0, real),
            "slope": create_entry("Calibration slope", slope, 1, real),
        },
        details={"risk": f"{F:.3g} observed, {mean_p:.3g} predicted", **data.format_details()},
        probability=p.copy(),
        outcome=replace(data, D=data.D.copy()),
    )
