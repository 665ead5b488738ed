"""The Rasch model's conditional likelihood, and its maximisation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from .. import _validation
from .._errors import UndefinedError
from .._types import Bools, Floats, Ints
from ..reliability import find_missing_patterns

MAX_RASCH_ITEMS = 300
MAX_RASCH_OPERATIONS = 2_000_000_000  # patterns of missing answers × items³
MAX_RASCH_ITERATIONS = 100
_BLOCK_CELLS = 2**19


class ScoreGroups(NamedTuple):
    """Persons grouped by the items that they answered and by their raw score."""

    patterns: Bools  # patterns × items: which are answered
    pattern_codes: Ints  # of each group, in increasing order
    scores: Ints  # of each group
    counts: Ints  # of each group
    codes: Ints  # the group of each person


@dataclass(frozen=True)
class ConditionalFit:
    """The maximum of the conditional likelihood."""

    responses: Bools  # false where missing
    groups: ScoreGroups
    difficulties: Floats
    covariance: Floats  # J⁺, the pseudoinverse of the information matrix
    expected: Floats  # groups × items: E(x | raw score)
    log_likelihood: float

    def compute_influence(self, gradient: Floats) -> Floats:
        """Return the influence values of a statistic with this gradient in the difficulties."""
        weights = self.covariance @ gradient
        return (self.expected @ weights)[self.groups.codes] - self.responses @ weights


def fit_difficulties(responses: Bools, is_missing: Bools, labels: pd.Index) -> ConditionalFit:
    """Maximise the conditional likelihood by Newton's method, with Σβ = 0."""
    groups, k = _group_scores(responses, is_missing), len(labels)
    if k > MAX_RASCH_ITEMS or len(groups.patterns) * k**3 > MAX_RASCH_OPERATIONS:
        raise ValueError(
            f"items has {k:,} columns and {len(groups.patterns):,} patterns of missing answers. "
            f"The limits are {MAX_RASCH_ITEMS} columns, and {MAX_RASCH_OPERATIONS:,} for "
            "patterns × columns³: fit one subscale at a time"
        )
    # [j, l]: the number of persons with 1 on item j and 0 on item l
    links = responses.T.astype(np.float32) @ (~(responses | is_missing)).astype(np.float32)
    _validate_connected(links > 0, labels)
    totals = np.count_nonzero(responses, axis=0)
    log_odds = np.log((links.T + 0.5) / (links + 0.5), dtype=float).mean(axis=1)
    beta, step, previous = log_odds - log_odds.mean(), np.zeros(k), -np.inf
    for _ in range(MAX_RASCH_ITERATIONS):
        log_gamma_sum, expected, information = _compute_conditional_moments(beta + step, groups)
        log_likelihood = float(-totals @ (beta + step) - log_gamma_sum)
        if not log_likelihood >= previous - 1e-10 * abs(previous):
            step /= 2
            continue
        beta, previous = beta + step, log_likelihood
        constant = information.trace() / k**2  # added along the null vector, then removed
        covariance = np.linalg.inv(information + constant) - 1 / (constant * k**2)
        step = covariance @ (groups.counts @ expected - totals)
        if (size := abs(step).max()) < 1e-10:
            return ConditionalFit(responses, groups, beta, covariance, expected, log_likelihood)
        step /= max(1, size / 2)
    raise UndefinedError(
        f"items: the Rasch model did not converge in {MAX_RASCH_ITERATIONS} iterations"
    )


def _group_scores(responses: Bools, is_missing: Bools) -> ScoreGroups:
    keys, size = np.count_nonzero(responses, axis=1), responses.shape[1] + 1
    patterns = is_missing[:1]
    if is_missing.any():
        patterns, pattern_codes = find_missing_patterns(is_missing)
        keys += size * pattern_codes
    codes, keys = pd.factorize(keys, sort=True)
    return ScoreGroups(~patterns, keys // size, keys % size, np.bincount(codes), codes)


def _validate_connected(links: Bools, labels: pd.Index) -> None:
    """Require a strongly connected graph of items, without which no finite maximum exists."""
    reachable = links | np.eye(len(links), dtype=bool)
    for _ in range(len(links).bit_length()):
        reachable = reachable.astype(float) @ reachable > 0
    if not (connected := reachable & reachable.T).all():
        names = _validation.format_values(labels[~connected[connected.sum(axis=1).argmax()]])
        raise UndefinedError(
            f"items: the difficulties of {names} have no finite estimate, because they are not "
            "connected to the other items. That requires a person with 1 on one of them and 0 on "
            "another item, and a person with the reverse"
        )


def _compute_conditional_moments(beta: Floats, groups: ScoreGroups) -> tuple[float, Floats, Floats]:
    """Return Σ log γ over persons, E(x | r) for each group, and J = Σ Cov(x | r).

    Given r, the answers do not depend on the ability. So they are computed at ability 0, where γ
    is proportional to the probability of r, which cannot overflow. A missing item has p = 0.
    """
    k, p = len(beta), groups.patterns.T * scipy.special.expit(-beta)[:, None]
    log_gammas = (groups.patterns @ np.logaddexp(0, -beta))[groups.pattern_codes]
    expected, products = np.empty((len(log_gammas), k)), np.zeros((k, k))
    for start in range(0, p.shape[1], size := _BLOCK_CELLS // k**2):
        block = p[:, start : start + size]
        rows = slice(*np.searchsorted(groups.pattern_codes, [start, start + size]))
        scores, columns = groups.scores[rows], groups.pattern_codes[rows] - start
        distribution = np.zeros((k + 1, block.shape[1]))
        distribution[0] = 1
        for j in range(k):
            _add_item(distribution, block[j])
        probabilities, weights = distribution[scores, columns], np.zeros_like(distribution)
        weights[scores, columns] = groups.counts[rows] / probabilities
        joint, pair_sums = _sum_item_pairs(block, weights)
        expected[rows] = (joint[:, scores, columns] / probabilities).T
        products += pair_sums + pair_sums.T
        log_gammas[rows] += np.log(probabilities)
    information = products + np.diag(groups.counts @ expected)
    information -= expected.T * groups.counts @ expected
    return float(groups.counts @ log_gammas), expected, information


def _add_item(distribution: Floats, p: Floats) -> Floats:
    """Add an item to the score on axis -2, in place. Return the part in which the answer is 1."""
    positive = distribution[..., :-1, :] * p
    distribution *= 1 - p
    distribution[..., 1:, :] += positive
    return positive


def _sum_item_pairs(p: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return P(xⱼ = 1, r) by pattern, and for j < l the sum of weights × P(xⱼ = xₗ = 1, r)."""
    k, tails = len(p), [weights]
    for j in range(k - 1, 0, -1):  # the expected weight, given the score before item j
        tails.append((1 - p[j]) * tails[-1][:-1] + p[j] * tails[-1][1:])
    # Row 0 is the distribution of the score so far, and row j + 1 its part with xⱼ = 1.
    joint, pair_sums = np.zeros((k + 1, *weights.shape)), np.zeros((k, k))
    joint[0, 0] = 1
    for j in range(k):
        positive = _add_item(joint[: j + 1, : j + 2], p[j])
        joint[j + 1, 1 : j + 2] = positive[0]
        pair_sums[:j, j] = positive.reshape(j + 1, -1)[1:] @ tails.pop()[1:].ravel()
    return joint[1:], pair_sums
