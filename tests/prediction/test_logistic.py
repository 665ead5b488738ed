"""The logistic fit does not depend on its blocks or on its warm start."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import agreelib as ag
from agreelib import _blocks
from agreelib.prediction import logistic

ROW_COUNT = 1301


@pytest.fixture(autouse=True)
def use_small_thresholds(monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", 200)
    monkeypatch.setattr(logistic, "MIN_WARM_START_ROWS", 100)


@pytest.mark.parametrize("has_offset", [False, True])
@pytest.mark.parametrize("subsample", ["typical", "separated", "reversed", "no cases", "no weight"])
def test_fit_solves_the_score_equation_whatever_the_subsample(subsample, has_offset):
    rng = np.random.default_rng(0)
    z, W = rng.normal(1, 2, ROW_COUNT), rng.uniform(0, 2, ROW_COUNT)
    D, rows = 1.0 * (rng.random(ROW_COUNT) < expit(z)), np.s_[:: logistic.SUBSAMPLE_STRIDE]
    replacements = {"separated": z > 0, "reversed": z + rng.normal(0, 0.2, len(z)) < 0}
    D[rows] = (replacements | {"no cases": 0 * D}).get(subsample, D)[rows]
    W[rows] *= subsample != "no weight"
    x, offset = np.array([np.ones(ROW_COUNT), z]), np.sin(z) * has_offset
    beta, terms = logistic.fit_logistic(list(x), D, W, offset if has_offset else None)
    mu = expit(offset + beta @ x)
    assert_allclose(x @ (W * (D - mu)), 0, atol=1e-9)
    H = (x * W * mu * (1 - mu)) @ x.T
    assert_allclose(terms, np.linalg.solve(H, x * W * (D - mu)), rtol=1e-7, atol=1e-12)


def test_separation_is_undefined_after_a_warm_start():
    p = np.random.default_rng(0).uniform(0.1, 0.9, ROW_COUNT)
    with pytest.raises(ag.UndefinedError, match="probability separates"):
        ag.calibration(p > 0.5, p)
