"""ROC regression on the count K of controls above each case, which is exact for any number m.

Given its true placement value Φ(x), a case has K ~ Binomial(m, Φ(x)), and x has the distribution
function Φ(η), with η = μ + α₁x and μ = α₀ + βᵀz. So

    P(K = k) = ∫ Binomial(k; m, Φ(x)) α₁ φ(η) dx,        P(K ≤ k) = E Φ(μ + α₁ X₍ₖ₊₁₎),

where X₍ₖ₊₁₎ is an order statistic of m standard normal values. Here θ = (α₀, β, log α₁).

If the reference model has terms, a case of leverage h is compared with controls of mean leverage
h̄. To first order, η is then (μ + α₁√(1 − h̄) x)/√(1 + α₁²h).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from .._blocks import split_rows
from .._types import Bools, Floats, Ints
from ..placement import Counts, sum_by_index
from .likelihood import ROUNDING_TOLERANCE, SQRT_TWO_PI, compute_log_normal_cdf

NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
GRID_POINT_COUNT = 20  # of thresholds, or of tie-breaks, for one case


@dataclass(frozen=True)
class CountLikelihood:
    """Pepe and Cai's censored likelihood, or Alonzo and Pepe's binary one, for the counts."""

    z: Floats
    observed: Counts
    leverages: Floats  # two rows: h and h̄
    fpr_range: tuple[float, float]
    method: str
    offsets: Floats  # shifts each case's thresholds, in standard deviations of a count

    def compute_derivatives(self, theta: Floats) -> tuple[float, Floats, Floats]:
        """Return the log-likelihood, its gradient and the observed information."""
        z = self.z
        value, mu, tau, mu_mu, mu_tau, tau_tau = self._differentiate_entries(theta, self.observed)
        hessian = np.block([[z.T * mu_mu @ z, (mu_tau @ z)[:, None]], [mu_tau @ z, tau_tau.sum()]])
        return value.sum(), np.append(mu @ z, tau.sum()), -hessian

    def compute_scores(self, theta: Floats, counts: Counts) -> Floats:
        """Return the gradient of each entry's log-likelihood."""
        derivatives = self._differentiate_entries(theta, counts)
        scores = np.empty((len(theta), len(counts.case)))  # by column, as `sum_by_index` reads it
        np.multiply(derivatives[1], self.z.T.take(counts.case, axis=1), out=scores[:-1])
        scores[-1] = derivatives[2]
        return scores.T

    def compute_thresholds(self) -> Floats:
        """Return, for each case, the counts that correspond to the two ends of `fpr_range`."""
        m = self.observed.m
        ends = np.minimum(np.floor(np.outer(self.fpr_range, m) * (1 + ROUNDING_TOLERANCE)), m - 1)
        width = np.minimum(np.sqrt(np.minimum(ends, m - 1 - ends)), (ends[1] - ends[0]) / 4)
        return ends + np.rint(self.offsets * width)

    def _differentiate_entries(self, theta: Floats, counts: Counts) -> Floats:
        """Return the columns of `integrate_terms` as rows, allowing for the leverages."""
        slope, (h, mean_h) = np.exp(theta[-1]), self.leverages
        shrinkage = 1 / np.sqrt(1 + slope**2 * h)
        intercepts = self.z @ theta[:-1] * shrinkage
        slopes, results = slope * shrinkage * np.sqrt(1 - mean_h), np.empty((6, len(counts.case)))
        rates = self.compute_thresholds() / self.observed.m
        for block in split_rows(len(counts.case), 4):
            chunk = Counts(*(x[block] for x in counts))
            mu, r = intercepts[chunk.case], shrinkage[chunk.case]
            terms = self._sum_terms(mu, slopes[chunk.case], rates.take(chunk.case, axis=1), chunk)
            value, a, b, aa, ab, bb = terms.T
            # The chain rule: p and q are the derivatives in log α₁ of the shrunken μ and log α₁.
            q = r**2
            p = (q - 1) * mu
            mu_tau = r * (p * aa + q * ab + (q - 1) * a)
            tau_tau = p * p * aa + 2 * p * q * ab + q * q * bb
            tau_tau += (3 * q - 1) * p * a + 2 * q * (q - 1) * b
            results[:, block] = value, r * a, p * a + q * b, q * aa, mu_tau, tau_tau
        return results

    def _sum_terms(self, mu: Floats, slope: Floats, rates: Floats, counts: Counts) -> Floats:
        """Sum `integrate_terms` over each entry's terms. Equal terms are integrated once."""
        entry, weight, k, side = self._create_terms(rates, counts)
        m = np.maximum(counts.m, 1)
        pattern = pd.factorize(pd.factorize(mu + 1j * slope)[0] * (m.max() + 1) + m)[0]
        term, first = _find_distinct_keys((pattern[entry] * (k.max() + 1) + k) * 3 + side)
        rows = entry[first]
        values = integrate_terms(mu[rows], slope[rows], k[first], m[rows], side[first])
        values = values.take(term, axis=0)
        return values if len(entry) == len(m) else sum_by_index(entry, weight[:, None] * values)

    def _create_terms(self, rates: Floats, counts: Counts) -> tuple[Ints, Floats, Ints, Ints]:
        """Each term's entry and weight, and its event: K ≤ k, K = k or K > k for side 1, 0, −1."""
        # Ties are broken in every possible way, with equal weights.
        entry, weight, k = _expand_ranges(counts.above, counts.above + counts.tied)
        m = np.maximum(counts.m, 1)
        first, last = np.minimum(np.rint(rates * m), m - 1).astype(np.intp).take(entry, axis=1)
        if self.method == "pepe-cai":
            return entry, weight, np.clip(k, first, last), 1 * (k <= first) - (k > last)
        parent, grid_weight, threshold = _expand_ranges(first, last)
        side = np.where(k[parent] <= threshold, 1, -1)
        return entry[parent], weight[parent] * grid_weight, threshold, side


def _expand_ranges(first: Ints, last: Ints) -> tuple[Ints, Floats, Ints]:
    """Equally spaced integers in each closed range: the range's index, a weight and the value."""
    if (first == last).all():
        return np.arange(len(first)), np.ones(len(first)), first
    sizes = np.minimum(last - first + 1, GRID_POINT_COUNT)
    index = np.arange(len(sizes)).repeat(sizes)
    quantile = (np.arange(len(index)) - (sizes.cumsum() - sizes)[index] + 0.5) / sizes[index]
    values = first[index] + (quantile * (last - first + 1)[index]).astype(int)
    return index, 1 / sizes[index], values


def _find_distinct_keys(keys: Ints) -> tuple[Ints, Ints]:
    """Return a code for each key, and the index of one key with each code."""
    codes, distinct = pd.factorize(keys)
    indices = np.empty(len(distinct), np.intp)
    indices[codes] = np.arange(len(codes))
    return codes, indices


def integrate_terms(mu: Floats, slope: Floats, k: Ints, m: Ints, side: Ints) -> Floats:
    """Return each term's log-probability up to a constant, and its derivatives.

    With τ = log α₁, the columns are ℓ, ℓ_μ, ℓ_τ, ℓ_μμ, ℓ_μτ and ℓ_ττ. The Gauss–Hermite nodes are
    centred on the factor that does not depend on θ, which narrows as m grows.
    """
    censored, results = side != 0, np.empty((len(side), 6))
    rule, first = _find_distinct_keys((m * (k.max() + 1) + k) * 2 + censored)
    nodes, log_weights = _create_rules(k[first], m[first], censored[first])
    for terms in (np.flatnonzero(censored), np.flatnonzero(~censored)):
        for i in (terms[block] for block in split_rows(len(terms), 2 * len(NODES))):
            x, log_p = nodes.take(rule[i], axis=1), log_weights.take(rule[i], axis=1)
            results[i] = _integrate_block(mu[i], slope[i], side[i], x, log_p)
    return results


def _create_rules(k: Ints, m: Ints, censored: Bools) -> tuple[Floats, Floats]:
    """Return the nodes, and log weights that include the factor that does not depend on θ."""
    u = (k + 0.625 * censored) / (m + 0.25 * censored)
    center = scipy.special.ndtri(u)
    width = np.sqrt(2 * np.pi * u * (1 - u) / (m + censored)) * np.exp(center**2 / 2)
    x = center + width * NODES[:, None]
    tail = scipy.special.ndtr(-np.abs(x))  # one evaluation gives both log Φ(x) and log Φ(−x)
    tail_count = np.where(x < 0, k, m - k - censored)
    log_p = tail_count * np.log(tail) + (m - censored - tail_count) * np.log1p(-tail)
    log_p -= censored * x**2 / 2
    return x, log_p + (np.log(NODE_WEIGHTS) + NODES**2 / 2)[:, None] - log_p.max(axis=0)


def _integrate_block(mu: Floats, slope: Floats, side: Ints, x: Floats, log_p: Floats) -> Floats:
    """As `integrate_terms`, where either all terms are censored or none is."""
    v = slope * x
    eta, is_censored = mu + v, side[0] != 0
    if is_censored:
        signed = side * eta
        log_g = compute_log_normal_cdf(signed)
        mills = np.exp(-0.5 * eta**2 - log_g) / SQRT_TWO_PI
        first, curvature = side * mills, -mills * signed  # g′/g and g″/g
    else:
        log_g, first, curvature = np.log(slope) - 0.5 * eta**2, -eta, eta**2 - 1

    log_p = log_p + log_g
    peak = log_p.max(axis=0)
    posterior = np.exp(log_p - peak)
    total, weighted = posterior.sum(axis=0), posterior * v
    moments = [(posterior, first), (weighted, first)]
    moments += [(posterior, curvature), (weighted, curvature), (weighted * v, curvature)]
    a, b, aa, ab, bb = (np.einsum("qi,qi->i", *factors) / total for factors in moments)
    return np.column_stack(
        [peak + np.log(total), a, b + (not is_censored), aa - a * a, ab - a * b, bb + b - b * b]
    )
