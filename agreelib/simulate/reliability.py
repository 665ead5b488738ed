"""Parallel items with a known reliability."""

from typing import Literal

import numpy as np

from .._types import Floats, Seed
from .._validation import validate_choice, validate_count, validate_number


def parallel_items(
    n: int,
    k: int,
    reliability: float,
    *,
    true_scores: Literal["normal", "exponential"] = "normal",
    rng: Seed = None,
) -> Floats:
    """Draw an n × k table from the parallel model, with items of mean 0 and variance 1.

    The true alpha is ``spearman_brown(reliability, k)``, whatever the shape of the true scores.

    Parameters
    ----------
    n, k : int
        The numbers of subjects and items.
    reliability : float
        That of one item.
    true_scores : {"normal", "exponential"}
        Their distribution. The errors are normal.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    ndarray
        A row for each subject, and a column for each item.

    Examples
    --------
    >>> import agreelib as ag
    >>> f"{ag.cronbach_alpha(ag.simulate.parallel_items(100_000, 4, 0.5, rng=1)):.2f}"
    '0.80'
    """
    rho = validate_number("reliability", reliability, 0, 1, "[]")
    validate_choice("true_scores", true_scores, ("normal", "exponential"))
    generator, shape = np.random.default_rng(rng), (validate_count("n", n), 1)
    normal = true_scores == "normal"
    theta = generator.standard_normal(shape) if normal else generator.exponential(1, shape) - 1
    errors = generator.standard_normal((validate_count("k", k), n)).T
    return np.sqrt(rho) * theta + np.sqrt(1 - rho) * errors
