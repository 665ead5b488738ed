"""Limits of agreement for ratios, and limits that are linear in the mean."""

import json
import pickle

import numpy as np
import pytest
from pytest import approx
from support import ROOT

import agreelib as ag

ASSAYS = ag.simulate.Assays(slope=1.1, proportional=True)


def test_ratio_limits_of_the_peak_flow_meters():
    result = ag.bland_altman(*ag.datasets.load("pefr").to_numpy().T, ratio=True)
    assert np.array(list(result.values())) == approx([0.98829, 0.77827, 1.25497], abs=1e-5)


@pytest.mark.parametrize(("replicates", "linked"), [(1, None), (3, True), (3, False)])
@pytest.mark.parametrize("unit", [1, 1e-150, 1e150])
def test_ratio_limits_exponentiate_those_of_logarithms(replicates, linked, unit):
    x, y = ag.simulate.Methods(shift=5).sample(30, replicates=replicates, rng=1)
    ratios = pickle.loads(
        pickle.dumps(ag.bland_altman(x * unit, y * unit, linked=linked, ratio=True))
    )
    logs, ids = ag.bland_altman(np.log(x), np.log(y), linked=linked), np.arange(30) // 2
    for a, b in ((ratios, logs), (ratios.clustered(ids), logs.clustered(ids))):
        columns = ["estimate", "low", "high"]
        assert a.to_frame()[columns].to_numpy() == approx(np.exp(b.to_frame()[columns].to_numpy()))
        assert a.upper.influence == approx(a.upper.estimate * b.upper.influence)
        assert a.bias.test().pvalue == approx(b.bias.test().pvalue)


@pytest.mark.parametrize("x", [[1, 0, 3], [[1, 2], [0, 1], [3, 4]]])
def test_ratio_requires_positive_readings(x):
    with pytest.raises(ValueError, match=r"ratio=True.* x .* 0"):
        ag.bland_altman(x, [1, 2, 3], ratio=True)


def test_regression_limits_equal_lm():
    entries = json.loads((ROOT / "tests/reference/method_comparison.json").read_text())["entries"]
    fit = ag.bland_altman_regression(*ag.datasets.load("pefr").to_numpy().T)
    assert np.array(list(fit.values())) == approx(entries["pefr"]["regression_limits"])


def test_regression_limit_influence_is_the_derivative():
    x, y = ASSAYS.sample(15, rng=1)

    def compute_upper_limit(weights):
        m, d, w = (x + y) / 2, x - y, np.sqrt(weights)
        line = np.polyfit(m, d, 1, w=w)
        spread = np.polyfit(m, abs(d - np.polyval(line, m)), 1, w=w)
        return np.polyval(line + 1.644853627 * np.sqrt(np.pi / 2) * spread, 120)

    upper = ag.bland_altman_regression(x, y, coverage=0.9).predict_limits(120)["upper"]
    changes = [compute_upper_limit(1 + h) - compute_upper_limit(1 - h) for h in 1e-5 * np.eye(15)]
    assert upper.estimate == approx(compute_upper_limit(np.ones(15)))
    assert upper.influence == approx(np.array(changes) / 2e-5, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize(("unit", "offset"), [(1e-150, 0), (1e150, 0), (1, 1e8)])
def test_regression_limits_are_equivariant(unit, offset):
    x, y = ASSAYS.sample(40, rng=1)
    fit = ag.bland_altman_regression((x + offset) * unit, (y + offset) * unit)
    limits = pickle.loads(pickle.dumps(fit)).predict_limits((80 + offset) * unit).to_frame()
    expected = ag.bland_altman_regression(x, y).predict_limits(80).to_frame()
    assert limits.to_numpy()[:, :4] / unit == approx(expected.to_numpy()[:, :4], rel=1e-5)


def test_predicted_limits_keep_the_clusters():
    fit = ag.bland_altman_regression(*(np.repeat(v, 4) for v in ASSAYS.sample(30, rng=1)))
    a, b = (f.predict_limits(90)["lower"] for f in (fit, fit.clustered(np.arange(120) // 4)))
    assert b.standard_error == approx(2 * a.standard_error)


def test_undefined_regression_limits():
    with pytest.raises(ag.UndefinedError, match="mean=-500"):
        ag.bland_altman_regression(*ASSAYS.sample(500, rng=1)).predict_limits(-500)
    with pytest.raises(ag.UndefinedError, match=r"\(x \+ y\)/2 is constant"):
        ag.bland_altman_regression([1, 2, 3], [3, 2, 1])
    exact = ag.bland_altman_regression([1, 2, 4], [2, 4, 8]).predict_limits(3)["upper"]
    assert exact.estimate == approx(-2) and np.isnan(exact.low)


@pytest.mark.parametrize("option", [{"step": -1}, {"high": 10}, {"error_sd": 3}])
def test_assays_reject_invalid_parameters(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        ag.simulate.Assays(**option)
