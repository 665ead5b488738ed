"""Yes/no items from the two-parameter logistic model."""

from typing import Any

import numpy as np

from .._types import Ints, Seed
from .._validation import format_value, validate_count, validate_number, validate_range


def binary_items(
    n: int,
    difficulties: Any,
    *,
    discriminations: Any = 1.0,
    ability_sd: float = 1.0,
    rng: Seed = None,
) -> Ints:
    r"""Draw an n × k table of 0 and 1, with normal abilities of mean 0.

    .. math:: \operatorname{logit} P(X_{ij} = 1) = a_j (\theta_i - \beta_j)

    With the default discriminations this is the Rasch model.

    Parameters
    ----------
    n : int
        The number of persons.
    difficulties : list of float
        Each item's :math:`\beta_j`, in logits.
    discriminations : float or list of float
        The slope :math:`a_j` of all the items, or of each.
    ability_sd : float
        The SD of :math:`\theta_i`.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    ndarray
        A row for each person, and a column of 0s and 1s for each item.

    Examples
    --------
    >>> import agreelib as ag
    >>> items = ag.simulate.binary_items(50_000, [-1, 0.5, 0.5], rng=1)
    >>> ag.rasch_model(items).difficulties.round(1).tolist()
    [-1.0, 0.5, 0.5]
    """
    beta = validate_range("difficulties", difficulties, -np.inf, np.inf)
    slopes = validate_range("discriminations", discriminations, -np.inf, np.inf)
    if beta.ndim != 1 or slopes.shape not in ((), beta.shape):
        raise ValueError(
            "difficulties must list numbers, and discriminations must be one number or as many, "
            f"not {format_value(difficulties)} and {format_value(discriminations)}"
        )
    sd = validate_number("ability_sd", ability_sd, 0, np.inf, "[)")
    generator = np.random.default_rng(rng)
    theta = generator.normal(0, sd, (validate_count("n", n), 1))
    return (slopes * (theta - beta) > generator.logistic(size=(n, len(beta)))).astype(int)
