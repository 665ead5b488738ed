"""The sums of distances in Krippendorff's alpha, in time and memory linear in the ratings."""

import numpy as np

from .._moments import Replicates
from .._types import Floats
from .patterns import RatingPatternCounts

type DistanceSums = tuple[Floats, float, Floats, Floats]


def sum_distances(
    patterns: RatingPatternCounts, level: str, values: Floats, counts: Floats
) -> DistanceSums:
    """Sum the distances over ordered pairs of ratings: within each pattern, and over all pairs.

    Also return the gradients in ``counts`` of Σ counts·within/(sizes - 1), and of the total.
    """
    totals, sizes = patterns.sum_by_category(counts[patterns.pattern]), patterns.sizes
    n = totals.sum()
    if level == "nominal":
        within, category_sums = patterns.count_disagreements(), n - totals
    elif level == "ratio":
        within = patterns.sum_distances(
            lambda a, b: _compute_ratio_distance(values[a], values[b]),
            lambda a, counts: counts @ _sum_ratio_distances(values[a], counts),
        )
        category_sums = _sum_ratio_distances(values, totals)
    else:
        values = totals.cumsum() - totals / 2 if level == "ordinal" else values
        values = values - totals @ values / n
        deviations = values[patterns.category]
        deviations -= (patterns.sum_by_pattern(deviations) / sizes)[patterns.pattern]
        within = 2 * sizes * patterns.sum_by_pattern(deviations**2)
        category_sums = n * values**2 + totals @ values**2
    within_gradient = within / (sizes - 1)
    total_gradient = 2 * patterns.sum_by_pattern(category_sums[patterns.category])
    if level == "ordinal":  # the mid-ranks also depend on the counts
        terms = (counts * sizes / (sizes - 1))[patterns.pattern] * deviations
        within_gradient += _propagate_rank_gradient(patterns, 4 * patterns.sum_by_category(terms))
        total_gradient += _propagate_rank_gradient(patterns, 4 * n * totals * values)
    return within, totals @ category_sums, within_gradient, total_gradient


def sum_squared_differences(subjects: Replicates, counts: Floats) -> DistanceSums:
    """As `sum_distances` at the interval level, from each subject's mean and sum of squares."""
    sizes, n = subjects.counts, counts @ subjects.counts
    deviations = subjects.means - (counts * sizes) @ subjects.means / n
    squares = subjects.sums_of_squares + sizes * deviations**2  # about the grand mean
    within, total_squares = 2 * sizes * subjects.sums_of_squares, counts @ squares
    total_gradient = 2 * (n * squares + sizes * total_squares)
    return within, 2 * n * total_squares, within / (sizes - 1), total_gradient


def _propagate_rank_gradient(patterns: RatingPatternCounts, gradient: Floats) -> Floats:
    """Apply the chain rule: a rating adds 1 to each higher mid-rank, and ½ to its own."""
    category_gradient = gradient.sum() - gradient.cumsum() + gradient / 2
    return patterns.sum_by_pattern(category_gradient[patterns.category])


def _compute_ratio_distance(a: Floats, b: Floats) -> Floats:
    return ((a - b) / np.where(a + b > 0, a + b, 1)) ** 2


def _sum_ratio_distances(values: Floats, totals: Floats) -> Floats:
    """Return Σ_l totals_l·distance(j, l) for each category j."""
    if len(values) <= 500:
        return _compute_ratio_distance(values[:, None], values) @ totals
    # ((a - b)/(a + b))² = ∫ (ta - tb)² exp(-ta) exp(-tb) d(log t). At each t the sum over b needs
    # only a mean and a variance, and steps of ¼ in log t give the integral to 13 digits.
    sums, step = np.zeros(len(values)), 0.25
    smallest = max(values[values > 0].min(), 1e-300)
    for t in np.exp(np.arange(-np.log(values.max()) - 17, 4 - np.log(smallest), step)):
        scaled = np.minimum(t * values, 300)
        decay = np.exp(-scaled)
        weights = totals * decay
        squares = (scaled - weights @ scaled / weights.sum()) ** 2
        sums += step * decay * (weights.sum() * squares + weights @ squares)
    return sums
