"""The series for large samples equals the sum of logarithms, or declines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

import agreelib as ag
from agreelib.association import score_interval
from agreelib.association.empirical_likelihood import LikelihoodSeries

N = 100_003


def maximize_directly(residuals):
    bounds = 0, -0.99 / residuals.min()
    root = optimize.brentq(lambda x: (residuals / (1 + x * residuals)).sum(), *bounds, xtol=1e-14)
    return np.log1p(root * residuals).sum()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("unit", [1, 1e-60])
def test_the_series_equals_direct_maximization_or_declines(sign, unit):
    rng = np.random.default_rng(0)
    D_k = rng.uniform(0, 1, N)
    N_k = D_k * rng.beta(5, 2, N)
    series, thetas = LikelihoodSeries(unit * N_k, unit * D_k), N_k.sum() / D_k.sum()
    thetas -= sign * np.array([1e-5, 1e-3, 2e-3, 0.02, 0.2, -1e-3])
    ratios = [series.compute_ratio(theta, sign, np.inf) for theta in thetas]
    expected = [maximize_directly(sign * (N_k - theta * D_k)) for theta in thetas[:3]]
    assert_allclose(ratios[:3], expected, rtol=0, atol=1e-9)
    assert ratios[3:] == [None] * 3
    assert series.compute_ratio(thetas[1], sign, max_multiplier=1e-9 / unit) is None


@pytest.mark.parametrize("noise", [0, 1e-3, 1])
@pytest.mark.parametrize("cutoff", [0, 3.5])
def test_the_interval_does_not_depend_on_the_series(noise, cutoff, monkeypatch):
    score, error = np.random.default_rng(1).normal(size=(2, N))

    def compute_summary():
        result = ag.auc(score > cutoff, score + noise * error)
        return [*result.confidence_interval(), *result.confidence_interval(0.5), *result.test()]

    with_series = compute_summary()
    monkeypatch.setattr(score_interval, "_SERIES_THRESHOLD", np.inf)
    assert_allclose(with_series, compute_summary(), rtol=0, atol=1e-11)
