"""Two markers with known concordances with one outcome."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._types import Floats, Seed
from .._validation import (
    validate_count,
    validate_number,
)


@dataclass(frozen=True)
class RivalMarkers:
    r"""A standard normal outcome, and two standard normal markers of it.

    Each marker is :math:`rY + \sqrt{1 - r^2}\,\varepsilon`, with r chosen from
    :math:`C = \tfrac12 + \arcsin(r)/\pi` to give the requested concordance.

    Parameters
    ----------
    first, second : float
        Each marker's true concordance with the outcome.
    error_correlation : float
        The correlation of the two markers' errors ε.
    cluster_correlation : float
        The proportion of the variance, in the outcome and in each error, that the rows of a cluster
        have in common. It leaves the true concordances as they are.

    Examples
    --------
    >>> import agreelib as ag
    >>> sample = ag.simulate.RivalMarkers(0.8, 0.7).sample(50_000, rng=1)
    >>> [f"{ag.concordance(sample['outcome'], sample[x]):.2f}" for x in ("first", "second")]
    ['0.80', '0.70']
    """

    first: float
    second: float = 0.5
    error_correlation: float = 0.0
    cluster_correlation: float = 0.0

    def __post_init__(self) -> None:
        for name in ("first", "second", "cluster_correlation"):
            validate_number(name, getattr(self, name), 0, 1, "[]")
        validate_number("error_correlation", self.error_correlation, -1, 1, "[]")

    def sample(self, n: int, *, cluster_size: int = 1, rng: Seed = None) -> pd.DataFrame:
        """Draw n rows of ``outcome``, ``first``, ``second`` and ``cluster``."""
        generator, icc = np.random.default_rng(rng), self.cluster_correlation
        cluster = np.arange(validate_count("n", n)) // validate_count("cluster_size", cluster_size)
        within, between = generator.standard_normal((2, 3, n))
        outcome, error, other = math.sqrt(1 - icc) * within + math.sqrt(icc) * between[:, cluster]
        errors = error, _correlate_with(self.error_correlation, error, other)
        first, second = (
            _correlate_with(math.sin(math.pi * (c - 0.5)), outcome, residual)
            for c, residual in zip((self.first, self.second), errors, strict=True)
        )
        columns = {"outcome": outcome, "first": first, "second": second, "cluster": cluster}
        return pd.DataFrame(columns, copy=False)


def _correlate_with(r: float, variable: Floats, residual: Floats) -> Floats:
    """Return a standard normal variable whose correlation with ``variable`` is r."""
    return r * variable + math.sqrt(1 - r * r) * residual
