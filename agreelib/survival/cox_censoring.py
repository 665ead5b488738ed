"""A Cox model of the censoring time, and each subject's influence through it."""

import math

import numpy as np

from .._errors import UndefinedError
from .._types import Array, Bools, Floats
from .censoring import count_earlier_censoring_times

MAX_ITERATIONS = 30


class CoxCensoringModel:
    """G(t | x) = exp(-Λ(t)·r), with r = exp(xβ), fitted on the whole follow-up.

    Events leave the risk set before censorings at the same time. Tied censorings follow Efron's
    rule: d of them are d increments of Λ, and each tied row is at risk for a fraction 1 - k/d of
    increment k. G is evaluated just before each row's time, or ``horizon`` if that is earlier.
    """

    def __init__(self, time: Array, event: Bools, X: Floats, horizon: float = math.inf) -> None:
        # At the last time the whole risk set is censored, which is no information about β.
        self._is_censored = ~event & (time < time.max())
        self._steps = count_earlier_censoring_times(time, self._is_censored)
        self._tie_counts = counts = np.bincount(self._steps[self._is_censored])
        self._increment_steps = steps = np.repeat(np.arange(len(counts)), counts)
        self._fractions = (counts.cumsum()[steps] - np.arange(len(steps))) / counts[steps]
        horizon_step = self._steps.max(initial=-1, where=self._is_censored & (time < horizon)) + 1
        self._evaluation_steps = np.minimum(self._steps, horizon_step)
        self._X = _standardize_columns(X)
        self._fit_coefficients()
        self.cumulative_hazard = self._accumulate(self._increments).take(self._evaluation_steps)

    def compute_survival(self) -> Floats:
        """Return Ĝ(time- | x) for each row."""
        return np.exp(-self.cumulative_hazard * self.relative_hazard)

    def compute_influence(self, terms: Floats, power: int) -> Floats:
        """Return each row's influence, through Ĝ, on a sum of ``terms`` ∝ Ĝ(time- | x)^(-power)."""
        scaled = power * terms * self.relative_hazard
        return self.propagate_gradients(scaled, scaled * self.cumulative_hazard)

    def propagate_gradients(self, hazard_gradient: Floats, predictor_gradient: Floats) -> Floats:
        """Return the influence on a statistic, from its derivatives in each row's Λ and log r.

        A row changes Λ directly, by its martingale residuals; and changes β by H⁻¹ times its score
        residual, which changes every r and, through the risk sets, Λ again.
        """
        direct = self._sum_beyond(hazard_gradient, self._evaluation_steps) * self._increments
        gradient = predictor_gradient @ self._X - direct @ self._means
        direction = np.linalg.solve(self._information, gradient)
        residuals = self._integrate_martingale(np.ones(len(direct)))
        influence = self._integrate_martingale(direct - self._means @ direction)
        return influence + residuals * (self._X @ direction)

    def _fit_coefficients(self) -> None:
        """Maximise the partial likelihood by Newton's method, with step halving."""
        beta = step = np.zeros(self._X.shape[1])
        best = -math.inf
        for _ in range(MAX_ITERATIONS):
            with np.errstate(all="ignore"):
                log_likelihood, score = self._set_coefficients(beta + step)
            if not best - 1e-10 * abs(best) <= log_likelihood < math.inf:
                step = step / 2
                continue
            beta, best = beta + step, log_likelihood
            if not np.linalg.eigvalsh(self._information)[0] > 1e-10 * len(self._increments):
                break
            step = np.linalg.solve(self._information, score)
            if abs(step).max() < 1e-9:
                return
        raise UndefinedError(
            f"censoring has no Cox fit from {len(self._increments):,} censored rows: a covariate "
            "is constant, is collinear with the others, or separates the censored rows. Remove "
            "it, or pass one column of labels, for strata"
        )

    def _set_coefficients(self, beta: Floats) -> tuple[float, Floats]:
        """Store the terms that depend on β, and return the log partial likelihood and its score."""
        X, predictor = self._X, self._X @ beta
        self.relative_hazard = r = np.exp(predictor)
        self._increments = increments = 1 / self._sum_at_risk(r)
        self._means = np.array([self._sum_at_risk(r * x) * increments for x in X.T]).T
        expected = r * self._integrate_at_risk(increments)
        self._information = (X.T * expected) @ X - self._means.T @ self._means
        log_likelihood = predictor @ self._is_censored + np.log(increments).sum()
        return log_likelihood, (self._is_censored - expected) @ X

    def _sum_beyond(self, values: Floats, steps: Array) -> Floats:
        """For each increment, sum ``values`` over the rows whose step is later."""
        sums = np.bincount(steps, values, len(self._tie_counts) + 1)
        return sums[::-1].cumsum()[::-1].take(self._increment_steps + 1)

    def _sum_at_risk(self, values: Floats) -> Floats:
        """For each increment, sum ``values`` over its risk set."""
        tied = np.bincount(self._steps, values * self._is_censored).take(self._increment_steps)
        return self._sum_beyond(values, self._steps) + self._fractions * tied

    def _accumulate(self, values: Floats) -> Floats:
        """For each step, sum ``values`` over the earlier increments."""
        return np.append(0, np.bincount(self._increment_steps, values).cumsum())

    def _sum_tied(self, values: Floats) -> Floats:
        """For each censored row, sum ``values`` over the increments at its time."""
        sums = np.append(np.bincount(self._increment_steps, values), 0)
        return sums.take(self._steps) * self._is_censored

    def _integrate_at_risk(self, values: Floats) -> Floats:
        """For each row, sum ``values`` over the increments at which it is at risk."""
        return self._accumulate(values).take(self._steps) + self._sum_tied(values * self._fractions)

    def _integrate_martingale(self, values: Floats) -> Floats:
        """For each row, sum ``values`` times its observed minus expected censorings."""
        observed = self._sum_tied(values / self._tie_counts.take(self._increment_steps))
        return observed - self.relative_hazard * self._integrate_at_risk(values * self._increments)


def _standardize_columns(X: Floats) -> Floats:
    """Give each column mean 0 and SD 1. A constant column becomes 0."""
    X = X - X[0]
    X -= X.mean(axis=0)
    deviations = X.std(axis=0)
    return X / np.where(deviations > 0, deviations, 1)
