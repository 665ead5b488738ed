"""Two methods of measurement with known agreement."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from .._types import Floats, Seed
from .._validation import (
    format_value,
    validate_count,
    validate_flag,
    validate_number,
    validate_range,
)
from ..continuous import compute_coverage_probability, compute_tdi


@dataclass(frozen=True, kw_only=True)
class Methods:
    r"""Two methods that read a normal true value θ with independent normal errors.

    The reference is :math:`y = \theta + \varepsilon`, and the new method is
    :math:`x = \mu + \text{shift} + \text{scale}\,(\theta - \mu) + \varepsilon'`.

    Parameters
    ----------
    shift, scale : float
        The bias of x, and its slope on the true value.
    noise : float or (float, float)
        The standard deviation of the errors; or of x's, and of y's.
    mean, sd : float
        Of the true values: μ and their standard deviation.

    Examples
    --------
    >>> import agreelib as ag
    >>> methods = ag.simulate.Methods(shift=5, noise=5)
    >>> round(methods.ccc, 3), [round(limit, 1) for limit in methods.limits()]
    (0.857, [-8.9, 18.9])
    >>> x, y = methods.sample(100_000, rng=1)
    >>> f"{ag.lin_ccc(x, y):.2f}"
    '0.86'
    """

    shift: float = 0.0
    scale: float = 1.0
    noise: Any = 5.0
    mean: float = 100.0
    sd: float = 15.0

    def __post_init__(self) -> None:
        for name in ("shift", "scale", "mean"):
            validate_number(name, getattr(self, name))
        validate_number("sd", self.sd, 0)
        if validate_range("noise", self.noise, 0, np.inf, "[)").shape not in ((), (2,)):
            raise ValueError(f"noise must be one number or two, not {format_value(self.noise)}")

    @property
    def _error_sds(self) -> Floats:
        return np.broadcast_to(np.asarray(self.noise, dtype=float), 2)

    @property
    def covariance(self) -> Floats:
        """The covariance matrix of one reading by x and one by y."""
        slopes = np.array([self.scale, 1.0])
        return np.outer(slopes, slopes) * self.sd**2 + np.diag(self._error_sds**2)

    @property
    def difference_sd(self) -> float:
        """The standard deviation of x - y."""
        return math.hypot((self.scale - 1) * self.sd, *self._error_sds)

    @property
    def msd(self) -> float:
        """The mean squared deviation."""
        return self.shift**2 + self.difference_sd**2

    @property
    def ccc(self) -> float:
        """Lin's concordance correlation coefficient."""
        return float(1 - self.msd / (self.covariance.trace() + self.shift**2))

    def limits(self, coverage: float = 0.95) -> tuple[float, float]:
        """The lower and upper limits of agreement."""
        z = float(scipy.special.ndtri((1 + validate_number("coverage", coverage, 0, 1)) / 2))
        return self.shift - z * self.difference_sd, self.shift + z * self.difference_sd

    def total_deviation_index(self, coverage: float = 0.9) -> float:
        """The value below which this proportion of the absolute differences lie."""
        proportion = validate_number("coverage", coverage, 0, 1)
        return compute_tdi(self.shift, self.difference_sd, proportion)

    def coverage_probability(self, tolerance: float) -> float:
        """The probability that the absolute difference is within the tolerance."""
        limit = validate_number("tolerance", tolerance, 0)
        return compute_coverage_probability(self.shift, self.difference_sd, limit)

    def sample(self, n: int, *, replicates: int = 1, rng: Seed = None) -> tuple[Floats, Floats]:
        """Draw x and y for n subjects: two vectors or, with replicates, two tables."""
        generator = np.random.default_rng(rng)
        shape = validate_count("n", n), validate_count("replicates", replicates)
        theta = self.sd * generator.standard_normal((n, 1))
        x_error, y_error = (sd * generator.standard_normal(shape) for sd in self._error_sds)
        x, y = self.mean + self.shift + self.scale * theta + x_error, self.mean + theta + y_error
        return (x[:, 0], y[:, 0]) if replicates == 1 else (x, y)


@dataclass(frozen=True, kw_only=True)
class Assays:
    r"""A comparative method x and a new method y, for a true value θ that is uniform on a range.

    :math:`x = \theta + \varepsilon` and :math:`y = a + b\theta + \varepsilon'`, with independent
    normal errors.

    Parameters
    ----------
    intercept, slope : float
        The true line: a and b.
    error_sd : (float, float)
        The standard deviation of x's errors, and of y's.
    proportional : bool
        Whether the errors are proportional to θ. If so, ``error_sd`` applies at mid-range.
    low, high : float
        The range of θ.
    step : float
        The readings are rounded to multiples of this; 0 for no rounding.

    Examples
    --------
    >>> import agreelib as ag
    >>> x, y = ag.simulate.Assays(slope=1.2).sample(100_000, rng=1)
    >>> round(ag.deming_regression(x, y)["slope"], 2)
    1.2
    """

    intercept: float = 0.0
    slope: float = 1.0
    error_sd: tuple[float, float] = (5.0, 5.0)
    proportional: bool = False
    low: float = 50.0
    high: float = 150.0
    step: float = 0.0

    def __post_init__(self) -> None:
        for name in ("intercept", "slope", "low"):
            validate_number(name, getattr(self, name))
        validate_flag("proportional", self.proportional)
        validate_number("high", self.high, self.low)
        validate_number("step", self.step, 0, np.inf, "[)")
        if self.proportional:
            validate_number("low", self.low, 0, np.inf, "[)")
        if validate_range("error_sd", self.error_sd, 0, np.inf, "[)").shape != (2,):
            raise ValueError(f"error_sd must be two numbers, not {format_value(self.error_sd)}")

    def sample(self, n: int, *, rng: Seed = None) -> tuple[Floats, Floats]:
        """Draw x and y for n subjects."""
        generator = np.random.default_rng(rng)
        theta = generator.uniform(self.low, self.high, validate_count("n", n))
        factor = 2 * theta / (self.low + self.high) if self.proportional else 1
        x_error, y_error = (sd * factor * generator.standard_normal(n) for sd in self.error_sd)
        readings = np.array([theta + x_error, self.intercept + self.slope * theta + y_error])
        x, y = np.rint(readings / self.step) * self.step if self.step else readings
        return x, y
