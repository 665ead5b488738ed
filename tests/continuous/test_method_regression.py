"""Deming and Passing–Bablok regression against R, enumeration and numerical derivatives."""

import json
import pickle
import tracemalloc
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from support import ROOT

import agreelib as ag
from agreelib.continuous.pairwise_slopes import PairwiseSlopes, list_inversions

REFERENCE = json.loads((ROOT / "tests/reference/method_comparison.json").read_text())["entries"]
parametrize_regressions = pytest.mark.parametrize(
    "regress", [ag.deming_regression, ag.passing_bablok_regression]
)


def load_pair(name):
    data = ag.datasets.load(name).dropna()
    return (data * (100 if name == "creatinine" else 1)).round().to_numpy().T


def enumerate_slopes(x, y):
    """The published rule: drop slopes of -1, and rank those below -1 last."""
    i, j = np.triu_indices(len(x), 1)
    dx, dy = x[j] - x[i], y[j] - y[i]
    with np.errstate(divide="ignore"):
        slopes = dy[dx + dy != 0] / dx[dx + dy != 0]
    return np.sort(np.where(slopes < -1, np.inf, slopes))


@pytest.mark.parametrize("name", REFERENCE)
@pytest.mark.parametrize("ratio", ["1", "0.25", "3"])
def test_deming_equals_mcr(name, ratio):
    fit = ag.deming_regression(*load_pair(name), error_variance_ratio=float(ratio))
    for key, result in {**fit, "bias": fit.predict_bias(300)}.items():
        estimate, _, *limits = REFERENCE[name]["deming"][ratio][key]
        assert result.estimate == approx(estimate)
        assert result.confidence_interval(method="jackknife") == approx(limits)


@pytest.mark.parametrize("name", REFERENCE)
def test_passing_bablok_equals_mcr(name):
    x, y = load_pair(name)
    fit, expected = ag.passing_bablok_regression(x, y), REFERENCE[name]["passing_bablok"]
    assert [fit[key].estimate for key in expected] == approx([v[0] for v in expected.values()])
    # mcr can average adjacent order statistics, so its limits are within one rank.
    slopes, limits = (
        enumerate_slopes(x, y),
        fit["slope"].confidence_interval(method="passing-bablok"),
    )
    n = len(x)
    rank = round((len(slopes) - 1.959964 * np.sqrt(n * (n - 1) * (2 * n + 5) / 18)) / 2)
    assert limits == approx((slopes[rank - 1], slopes[-rank]))
    assert slopes[rank - 2] <= expected["slope"][2] <= slopes[rank]
    assert slopes[-rank - 1] - 1e-9 <= expected["slope"][3] <= slopes[-rank + 1]


def test_deming_influence_is_the_derivative():
    x, y = ag.simulate.Assays(slope=1.3).sample(12, rng=1)

    def fit_weighted(weights):
        s = np.cov(x * 2**-0.5, y, aweights=weights)  # equal errors, for a ratio of 2
        direction = np.linalg.eigh(s)[1][:, -1]
        slope = direction[1] / direction[0] * 2**-0.5
        return np.array([slope, np.average(y + slope * (80 - x), weights=weights) - 80])

    derivatives = [(fit_weighted(1 + h) - fit_weighted(1 - h)) / 2e-5 for h in 1e-5 * np.eye(12)]
    fit = ag.deming_regression(x, y, error_variance_ratio=2)
    influence = np.c_[fit["slope"].influence, fit.predict_bias(80).influence]
    assert influence == approx(np.array(derivatives), rel=1e-5, abs=1e-9)


def test_deming_limits_are_the_least_squares_lines():
    x, y = ag.simulate.Assays().sample(30, rng=1)
    slopes = [ag.deming_regression(x, y, error_variance_ratio=r)["slope"] for r in (1e-30, 1e30)]
    assert np.array(slopes) == approx([np.polyfit(x, y, 1)[0], 1 / np.polyfit(y, x, 1)[0]])
    assert ag.deming_regression(x, -y)["slope"] < 0


def test_inversions_equal_enumeration():
    rng = np.random.default_rng(1)
    for noise in (0, 1, 3, 100):
        order = np.argsort(np.arange(40) + noise * rng.standard_cauchy(40))
        expected = [(i, j) for i, j in combinations(range(40), 2) if order[i] > order[j]]
        assert sorted(map(tuple, np.sort(list_inversions(order).T))) == expected


@pytest.mark.parametrize("step", [0, 0.1, 1, 10, 40])
@pytest.mark.parametrize("error_sd", [1, 30])
def test_selection_equals_enumeration(step, error_sd):
    rng = np.random.default_rng(error_sd)
    x, y = ag.simulate.Assays(slope=1.1, error_sd=(error_sd,) * 2, step=step).sample(330, rng=rng)
    expected = enumerate_slopes(*(np.rint(v / step) if step else v for v in (x, y)))
    slopes = PairwiseSlopes(x, y)
    ranks = [0, len(expected) - 1, *rng.integers(len(expected), size=25)]
    assert slopes.count == len(expected)
    assert [slopes.select_slope(rank) for rank in ranks] == approx(expected[ranks], rel=1e-9)


def test_decimal_ties_are_exact():
    for seed in range(10):
        x, y = np.round(np.array(ag.simulate.Assays(step=5).sample(20, rng=seed)) / 50, 1)
        exact = [np.array([float(10 * Fraction(str(v))) for v in values]) for values in (x, y)]
        slope = ag.passing_bablok_regression(x, y)["slope"].estimate
        assert slope == approx(np.median(enumerate_slopes(*exact)))


@parametrize_regressions
@pytest.mark.parametrize("step", [0, 1, 10])
def test_invariance_to_order_unit_and_offset(regress, step):
    x, y = ag.simulate.Assays(slope=1.05, step=step).sample(60, rng=2)

    def summarize(unit, offset, order):
        fit = regress((x[order] + offset) * unit, (y[order] + offset) * unit)
        results = {1: fit["slope"]}, {unit: fit.predict_bias((90 + offset) * unit)}
        return [v / k for r in results for k, e in r.items() for v in (e.estimate, e.low, e.high)]

    expected = summarize(1, 0, slice(None))
    for unit, offset in [(1e-150, 0), (1e150, 0), (88.4, 0), (0.1, 1e6)]:
        assert summarize(unit, offset, slice(None, None, -1)) == approx(expected, 1e-6, 1e-6)


@parametrize_regressions
@pytest.mark.parametrize("n", [10, 3000])
def test_collinear_points_have_no_interval(regress, n):
    x = np.random.default_rng(1).uniform(1, 9, n)
    fit = regress(x, 2 + 1.1 * x)
    assert fit.to_frame()["estimate"].tolist() == approx([1.1, 2])
    assert fit.to_frame()["low"].isna().all()


@parametrize_regressions
def test_clusters_comparison_and_pickling(regress):
    x, y = (np.repeat(v, 4) for v in ag.simulate.Assays(slope=1.1).sample(40, rng=1))
    fit = regress(x, y)
    clustered = pickle.loads(pickle.dumps(fit.clustered(np.arange(160) // 4)))
    bias = fit.predict_bias(100)
    assert clustered.predict_bias(100).standard_error == approx(2 * bias.standard_error)
    assert np.ptp(clustered["slope"].confidence_interval()) > 1.7 * (
        fit["slope"].high - fit["slope"].low
    )
    change = ag.compare(bias, fit["intercept"], paired=True)
    assert change.standard_error == approx(100 * fit["slope"].standard_error)
    assert "bias at 100 was" in bias.format_report()
    assert not bias.notes and "extrapolation" in fit.predict_bias(900).notes[0]
    x[:] = 0
    assert fit.points["x"].min() > 0


@pytest.mark.parametrize("step", [0, 10])
def test_rank_test_agrees_with_the_interval(step):
    x, y = ag.simulate.Assays(slope=1.05, step=step).sample(80, rng=1)
    slope = ag.passing_bablok_regression(x, y)["slope"]
    for limit, sign in ((slope.low, -1), (slope.high, 1)):
        assert (
            slope.test(limit + sign * 1e-9).pvalue < 0.05 < slope.test(limit - sign * 1e-9).pvalue
        )


def test_coarse_rounding_spans_the_deming_interval():
    x, y = ag.simulate.Assays(slope=1.05, step=10).sample(400, rng=1)
    slope = ag.passing_bablok_regression(x, y)["slope"]
    assert slope == 1 and "rounding" in slope.notes[0]
    assert (slope.low, slope.high) == approx((1, ag.deming_regression(x, y)["slope"].high))


def test_passing_bablok_resists_an_outlier():
    x, y = ag.simulate.Assays().sample(50, rng=1)
    before = ag.passing_bablok_regression(x, y)["slope"]
    y[x.argmax()] *= 100
    assert before.low < ag.passing_bablok_regression(x, y)["slope"] < before.high


def test_small_samples_have_unbounded_or_no_intervals():
    fit = ag.passing_bablok_regression([1, 2, 4], [1, 3, 4])
    assert fit["slope"].confidence_interval() == (-np.inf, np.inf)
    assert np.isnan(fit["intercept"].low) and "unbounded" in repr(fit)
    assert np.isnan(ag.deming_regression([1, 1, 1, 5], [1, 2, 3, 7])["slope"].low)


def test_passing_bablok_memory_is_linear():
    x, y = ag.simulate.Assays().sample(10_000, rng=1)
    tracemalloc.start()
    ag.passing_bablok_regression(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * len(x)  # the pairwise slopes would take 40,000 bytes per subject


@parametrize_regressions
def test_undefined_lines(regress):
    for x, y, pattern in [
        ([1, 2], [1, 2], "2 of 2"),
        ([3, 3, 3], [1, 2, 4], "x is constant"),
        ([1, 2, 4], [3, 3, 3], r"x and y.* 0"),
    ]:
        with pytest.raises(ag.UndefinedError, match=pattern):
            regress(x, y)
    with pytest.raises(ValueError, match=r"level.*nan"):
        regress([1, 2, 4], [1, 3, 4]).predict_bias(np.nan)


def test_invalid_ratio_and_negative_relation():
    with pytest.raises(ValueError, match=r"error_variance_ratio.*-1"):
        ag.deming_regression([1, 2, 4], [1, 3, 4], error_variance_ratio=-1)
    for n in (20, 300):
        for slope in (-2, -1, -0.5):
            with pytest.raises(ag.UndefinedError, match="deming_regression"):
                ag.passing_bablok_regression(np.arange(n), slope * np.arange(n))


@pytest.mark.parametrize(("factor", "outlier"), [(1e-18, 0), (1e18, 0), (1, 1e20), (1, -1e20)])
def test_passing_bablok_rejects_readings_beyond_float_precision(factor, outlier):
    x, y = np.random.default_rng(0).normal(size=(2, 30)) + np.arange(30)
    x[0] = y[0] = outlier
    with pytest.raises(ValueError, match=r"[xy] has an interquartile range.*1e\+11"):
        ag.passing_bablok_regression(x, y * factor)


@pytest.mark.parametrize("sign", [1, -1])
def test_passing_bablok_does_not_depend_on_the_size_of_an_outlier(sign):
    x, y = np.random.default_rng(0).normal(size=(2, 30)) + np.arange(30)
    expected, actual = (
        ag.summarize(ag.passing_bablok_regression(np.r_[x, sign * size], np.r_[y, 3]))
        for size in (1e5, 1e11)
    )
    np.testing.assert_allclose(actual, expected, rtol=1e-3)


def test_deming_rejects_a_ratio_that_would_overflow():
    with pytest.raises(ValueError, match=r"error_variance_ratio.*1e\+300"):
        ag.deming_regression([1e6, 2e6, 4e6], [1e6, 3e6, 4e6], error_variance_ratio=1e300)


@pytest.mark.parametrize("step", [0, 10])
def test_slopes_in_blocks_equal_enumeration(monkeypatch, step):
    monkeypatch.setattr("agreelib._blocks.BLOCK_SIZE", 200)
    x, y = ag.simulate.Assays(slope=1.1, step=step).sample(330, rng=0)
    expected = enumerate_slopes(*(np.rint(v / step) if step else v for v in (x, y)))
    slopes, ranks = PairwiseSlopes(x, y), [0, 20_000, 30_000]
    assert [slopes.select_slope(rank) for rank in ranks] == approx(expected[ranks], rel=1e-9)
    tie_count = slopes.count_pairs(np.ones(2)).totals.tied_marker
    assert slopes.has_more_ties(np.ones(2), tie_count - 1)
    assert not slopes.has_more_ties(np.ones(2), tie_count)
