"""Censored lifetimes with a known concordance, AUC and incidence."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy

from .._types import Floats, Ints, Seed
from .._validation import (
    validate_choice,
    validate_count,
    validate_number,
    validate_range,
)

Marker = Literal["risk", "rival"]

# The standard normal risk score, on a grid that is fine enough for |beta| <= 4.
_RISKS = np.linspace(-7, 7, 141)
_MASS = np.exp(-(_RISKS**2) / 2) / np.exp(-(_RISKS**2) / 2).sum()


@dataclass(frozen=True)
class Cohort:
    """A population with a standard normal risk score R, and a way of following it up.

    The hazard is exp(beta·R), so the average patient has hazard 1. The true values are computed
    by numerical integration, to about five decimals.

    Parameters
    ----------
    beta : float
        The log hazard ratio for one standard deviation of R, from -4 to 4.
    lasts : float
        How long R matters. After that everybody has hazard 1, and hazards are not proportional.
    follow_up : float
        The length of a study that recruits evenly until it closes, and so censors each subject at
        a time uniform between 0 and this.
    dropout : float
        The hazard of being lost to follow-up.
    dropout_beta : float
        The effect of R on the log of that hazard. Unless it is 0, censoring depends on the score.
    correlation : float
        That of R with a second standard normal score, the rival, which has no effect of its own.
    competing, competing_beta : float
        The hazard of a competing event, whose code is 2, and the effect of R on its log.

    Examples
    --------
    >>> import agreelib as ag
    >>> cohort = ag.simulate.Cohort(beta=1, follow_up=0.5)
    >>> [round(c, 3) for c in (cohort.concordance(), cohort.concordance(horizon=0.5))]
    [0.725, 0.737]
    >>> round(cohort.harrell_limit(), 3)
    0.745
    >>> list(cohort.sample(100, rng=1))
    ['time', 'event', 'risk', 'rival', 'lifetime', 'censoring_survival']
    """

    beta: float = 1.0
    lasts: float = math.inf
    follow_up: float = math.inf
    dropout: float = 0.0
    dropout_beta: float = 0.0
    correlation: float = 0.6
    competing: float = 0.0
    competing_beta: float = 0.0

    def __post_init__(self) -> None:
        validate_number("beta", self.beta, -4, 4, "[]")
        validate_number("lasts", self.lasts, 0, math.inf, "(]")
        validate_number("follow_up", self.follow_up, 0, math.inf, "(]")
        validate_number("dropout", self.dropout, 0, math.inf, "[)")
        validate_number("dropout_beta", self.dropout_beta, -4, 4, "[]")
        validate_number("correlation", self.correlation, -1, 1)
        validate_number("competing", self.competing, 0, math.inf, "[)")
        validate_number("competing_beta", self.competing_beta, -4, 4, "[]")

    def sample(self, n: int, *, rng: Seed = None) -> pd.DataFrame:
        """Draw n subjects. One seed gives the same subjects under every setting.

        Besides ``time``, ``event``, ``risk`` and ``rival`` there are two columns that no real
        study has: the uncensored ``lifetime``, to the first event of either kind, and
        ``censoring_survival``, the subject's true probability of being uncensored at ``time``.
        """
        generator, n = np.random.default_rng(rng), validate_count("n", n)
        risk, error = generator.standard_normal((2, n))
        event_draw, dropout_draw = generator.exponential(size=(2, n))
        study_end = self.follow_up * (1 - generator.random(n))

        # The event comes when the cumulative hazard reaches an exponential draw.
        hazard = np.exp(self.beta * risk)
        early = np.minimum(event_draw / hazard, self.lasts)
        lifetime = early + np.maximum(event_draw - hazard * self.lasts, 0)
        codes: Ints | int = 1
        if self.competing:
            competing_time = generator.exponential(size=n) / self._compute_competing_hazard(risk)
            codes, lifetime = 1 + (competing_time < lifetime), np.minimum(lifetime, competing_time)
        dropout = dropout_draw / self._compute_dropout_hazard(risk) if self.dropout else math.inf
        time = np.minimum(lifetime, np.minimum(study_end, dropout))
        columns = {
            "time": time,
            "event": (time == lifetime).astype(int) * codes,
            "risk": risk,
            "rival": self.correlation * risk + math.sqrt(1 - self.correlation**2) * error,
            "lifetime": lifetime,
            "censoring_survival": self._compute_uncensored(time, risk),
        }
        return pd.DataFrame(columns, copy=False)

    def concordance(self, horizon: float = math.inf, *, marker: Marker = "risk") -> float:
        """The true C: P(R₁ > R₂ | T₁ < T₂, T₁ ≤ horizon). Censoring plays no part in it.

        After a competing event, T is infinite.
        """
        times, events, at_risk = self._compute_states(horizon)
        if self.competing:
            at_risk = _MASS * (1 - self._compute_incidence(times, _RISKS))
        return _compute_concordance(events, at_risk, self._compare_markers(marker))

    def auc(self, horizon: float, *, marker: Marker = "risk") -> float:
        """The true cumulative/dynamic AUC: P(R₁ > R₂ | T₁ ≤ horizon < T₂)."""
        cases = _MASS[None] * self.incidence(horizon, _RISKS)
        return _compute_concordance(cases, _MASS - cases, self._compare_markers(marker))

    def incidence(self, horizon: float, risk: Any = None) -> Any:
        """The true probability of the event by ``horizon``: overall, or for each given ``risk``."""
        validate_number("horizon", horizon, 0, math.inf)
        if risk is None:
            return float(_MASS @ self._compute_incidence(horizon, _RISKS))
        return self._compute_incidence(horizon, validate_range("risk", risk, -math.inf, math.inf))

    def harrell_limit(self, horizon: float = math.inf, *, marker: Marker = "risk") -> float:
        """What Harrell's C converges to: the same, among pairs that censoring leaves comparable."""
        times, events, at_risk = self._compute_states(min(horizon, self.follow_up))
        uncensored = self._compute_uncensored(times, _RISKS)
        exceeds = self._compare_markers(marker)
        return _compute_concordance(events * uncensored, at_risk * uncensored, exceeds)

    def censored_share(self) -> float:
        """The probability that a subject's time is censored."""
        times, events, _ = self._compute_states(self.follow_up)
        if self.competing:
            hazard = np.where(times < self.lasts, np.exp(self.beta * _RISKS), 1)
            events = events * (1 + self._compute_competing_hazard(_RISKS) / hazard)
        return max(0.0, 1 - float((events * self._compute_uncensored(times, _RISKS)).sum()))

    def _compute_dropout_hazard(self, risk: Floats) -> Floats:
        return self.dropout * np.exp(self.dropout_beta * risk)

    def _compute_competing_hazard(self, risk: Floats) -> Floats:
        return self.competing * np.exp(self.competing_beta * risk)

    def _compute_incidence(self, time: Floats | float, risk: Floats) -> Floats:
        """Sum, before and after ``lasts``, P(a first event) times the event's share of hazard."""
        hazard, other = np.exp(self.beta * risk), self._compute_competing_hazard(risk)
        early = np.minimum(time, self.lasts)
        first = -np.expm1(-(hazard + other) * early)
        second = -np.expm1(-(1 + other) * (time - early)) * (1 - first)
        return first * hazard / (hazard + other) + second / (1 + other)

    def _compute_uncensored(self, time: Floats, risk: Floats) -> Floats:
        return (1 - time / self.follow_up) * np.exp(-self._compute_dropout_hazard(risk) * time)

    def _compute_states(self, horizon: float) -> tuple[Floats, Floats, Floats]:
        """Return times, and by risk the probabilities of an event near each and of survival."""
        validate_number("horizon", horizon, 0, math.inf, "(]")
        hazard, other = np.exp(self.beta * _RISKS), self._compute_competing_hazard(_RISKS)
        log_range = 5 * abs(self.beta)  # covers the log hazard of all but 1 in 10⁶ subjects
        end = min(horizon, self.lasts, math.exp(log_range + 4))
        times, widths = _create_log_nodes(end, -log_range - math.log1p(other.max()))
        at_risk = _MASS * np.exp(-(hazard + other) * times)
        events = at_risk * hazard * widths
        if horizon <= self.lasts:
            return times, events, at_risk
        elapsed, widths = _create_log_nodes(min(horizon - self.lasts, 50), 0)
        survivors = _MASS * np.exp(-(hazard + other) * self.lasts) * np.exp(-(1 + other) * elapsed)
        return (
            np.vstack([times, self.lasts + elapsed]),
            np.vstack([events, survivors * widths]),
            np.vstack([at_risk, survivors]),
        )

    def _compare_markers(self, marker: Marker) -> Floats:
        """Return P(the row's marker > the column's), for each pair of grid risks."""
        validate_choice("marker", marker, ("risk", "rival"))
        if marker == "risk":
            return _create_step_matrix()
        sd = math.sqrt(2 * (1 - self.correlation**2))
        return scipy.special.ndtr(self.correlation * (_RISKS[:, None] - _RISKS) / sd)


def _compute_concordance(events: Floats, at_risk: Floats, exceeds: Floats) -> float:
    return float(np.vdot(events @ exceeds, at_risk) / (events.sum(1) @ at_risk.sum(1)))


@cache
def _create_step_matrix() -> Floats:
    """1(row > column), in the band-limited form that integrates smooth functions accurately."""
    indices = np.arange(len(_RISKS))
    return 0.5 + scipy.special.sici(np.pi * (indices[:, None] - indices))[0] / np.pi


@cache
def _get_legendre_nodes() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(128)
    return (nodes[:, None] + 1) / 2, weights[:, None] / 2


def _create_log_nodes(end: float, log_min_time: float) -> tuple[Floats, Floats]:
    """Times up to ``end``, and their widths, for integrating over many orders of magnitude."""
    nodes, weights = _get_legendre_nodes()
    span = 16 + max(math.log(end) - log_min_time, 0)
    times = end * np.exp(-span * nodes)
    return times, times * span * weights
