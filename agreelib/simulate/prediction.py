"""A risk model with known calibration, Brier score and net benefit."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from .._types import Floats, Seed
from .._validation import validate_count, validate_number, validate_range

_GRID = np.linspace(-8, 8, 3201)
_WEIGHTS = np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum()


@dataclass(frozen=True)
class RiskModel:
    r"""Subjects with known risks, and a model that ranks them correctly but may be miscalibrated.

    For standard normal Z, the true risk r of the event by time 1 and the prediction p are

    .. math::

        \operatorname{logit} r = m + sZ, \qquad
        \operatorname{logit} p = m + \text{shift} + sZ / \text{slope}.

    Parameters
    ----------
    median_risk, spread : float
        expit(m), and the standard deviation s of the true log odds.
    shift : float
        The error in the median subject's predicted log odds. If positive, p is too high.
    slope : float
        The calibration slope. Below 1, p is too extreme.
    dropout : float
        The rate of independent, exponential censoring.
    competing : float
        The probability of a competing event by time 1, among those who do not have the event.

    Examples
    --------
    >>> import agreelib as ag
    >>> model = ag.simulate.RiskModel(0.2, slope=0.5)
    >>> sample = model.sample(100_000, rng=1)
    >>> estimate = ag.brier_score(sample["outcome"], sample["probability"])
    >>> f"{model.brier_score:.2f}, estimated as {estimate:.2f}"
    '0.17, estimated as 0.17'
    """

    median_risk: float = 0.3
    spread: float = 1.2
    shift: float = 0.0
    slope: float = 1.0
    dropout: float = 0.0
    competing: float = 0.0

    def __post_init__(self) -> None:
        validate_number("median_risk", self.median_risk, 0, 1)
        validate_number("spread", self.spread, 0)
        validate_number("shift", self.shift)
        validate_number("slope", self.slope, 0)
        validate_number("dropout", self.dropout, 0, math.inf, "[)")
        validate_number("competing", self.competing, 0, 1, "[)")

    @property
    def incidence(self) -> float:
        """The true probability of the event by time 1."""
        return float(_WEIGHTS @ self._compute_risks(_GRID)[0])

    @property
    def auc(self) -> float:
        """The true AUC, which depends on neither ``shift`` nor ``slope``."""
        cases = _WEIGHTS * self._compute_risks(_GRID)[0]
        controls = _WEIGHTS - cases
        return float(cases @ (controls.cumsum() - controls / 2) / cases.sum() / controls.sum())

    @property
    def brier_score(self) -> float:
        """The true Brier score."""
        r, p = self._compute_risks(_GRID)
        return float(_WEIGHTS @ (r * (1 - r) + (p - r) ** 2))

    @property
    def calibration(self) -> dict[str, float]:
        """The true values of the estimates in `agreelib.calibration`."""
        incidence, log_odds = self.incidence, self._compute_log_odds(_GRID)[1]
        intercept = scipy.optimize.brentq(
            lambda a: _WEIGHTS @ scipy.special.expit(a + log_odds) - incidence, -700, 700
        )
        ratio = incidence / float(_WEIGHTS @ scipy.special.expit(log_odds))
        return {"observed_expected_ratio": ratio, "intercept": intercept, "slope": self.slope}

    def calibration_curve(self, probability: float | Floats) -> Floats:
        """The true risk of the subjects with each predicted probability."""
        return self._compute_risks(self._find_score("probability", probability))[0]

    def net_benefit(self, threshold: float | Floats) -> Floats:
        """The true net benefit of treating the subjects with p ≥ ``threshold``."""
        score, t = self._find_score("threshold", threshold), np.asarray(threshold)
        cases = (_WEIGHTS * self._compute_risks(_GRID)[0])[::-1]
        true_positives = np.interp(score, _GRID, (cases.cumsum() - cases / 2)[::-1])
        return (true_positives - t * scipy.special.ndtr(-score)) / (1 - t)

    def sample(self, n: int, *, rng: Seed = None) -> pd.DataFrame:
        """Draw ``n`` subjects, who are followed until time 1 at most.

        The columns are ``probability``, the true ``risk``, the uncensored 0/1 ``outcome``, and the
        observed ``time`` and ``event`` (0 for censoring, 1 for the event, 2 for a competing one).
        """
        normals = np.random.default_rng(rng).standard_normal((validate_count("n", n), 4))
        return pd.DataFrame(self.transform_normals(normals))

    def transform_normals(self, normals: Floats) -> dict[str, Floats]:
        """Return the columns of `sample`, from four standard normal values for each subject."""
        r, p = self._compute_risks(normals[:, 0])
        u, event_time, v = scipy.special.ndtr(normals[:, 1:].T)
        code = np.where(u < r, 1, np.where(u < r + self.competing * (1 - r), 2, 0))
        end = np.minimum(-np.log(v) / self.dropout, 1) if self.dropout else np.ones(len(r))
        event = code * (event_time <= end)
        time = np.where(event > 0, event_time, end)
        return {"probability": p, "risk": r, "outcome": 1 * (u < r), "time": time, "event": event}

    def _compute_log_odds(self, z: Floats) -> tuple[Floats, Floats]:
        m = scipy.special.logit(self.median_risk)
        return m + self.spread * z, m + self.shift + self.spread * z / self.slope

    def _compute_risks(self, z: Floats) -> Floats:
        return scipy.special.expit(self._compute_log_odds(z))

    def _find_score(self, name: str, probability: float | Floats) -> Floats:
        """Return the Z at which the prediction equals ``probability``."""
        log_odds = scipy.special.logit(validate_range(name, probability, 0, 1))
        center = scipy.special.logit(self.median_risk) + self.shift
        return (log_odds - center) * self.slope / self.spread
