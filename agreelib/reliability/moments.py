"""The means and covariance matrix of items, and their pairwise estimates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._types import Floats


@dataclass(frozen=True)
class Moments:
    """Estimated means, and a covariance matrix S with divisor n."""

    means: Floats
    covariance: Floats
    # From a statistic's symmetric gradient in S to its influence values.
    compute_influence: Callable[[Floats], Floats]
    fallback_reason: str = ""  # why S is pairwise, if it is


def compute_pairwise_covariances(a: Floats, b: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Estimate each covariance from the rows with both columns, as R's ``cov(a, b, "pairwise")``.

    The columns are centred, with NaN for missing, and each pair has at least 2 rows. Return the
    matrix, rescaled to divisor n, and the map from a gradient in it to the influence values.
    """
    (has_x, x), (has_y, y) = ((1.0 - np.isnan(z), np.where(np.isnan(z), 0, z)) for z in (a, b))
    counts, n = has_x.T @ has_y, len(x)
    x_means, y_means = x.T @ has_y / counts, has_x.T @ y / counts
    products = x.T @ y / counts - x_means * y_means
    divisors = (counts - 1) * n / (n - 1)

    def compute_influence(gradient: Floats) -> Floats:
        weights = gradient / divisors
        constants = weights * (x_means * y_means - products)
        terms = (x @ weights - has_x @ (weights * x_means)) * y
        terms += (has_x @ constants - x @ (weights * y_means)) * has_y
        return terms.sum(axis=1)

    return products * counts / divisors, compute_influence
