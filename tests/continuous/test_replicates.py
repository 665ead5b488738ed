"""Paired and unpaired replicates, and proportional bias under unequal error variances."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import compute_numerical_influence

import agreelib as ag
from benchmarks.coverage import continuous
from benchmarks.coverage.case import Rows
from benchmarks.coverage.continuous import ReplicatedReadings


def sample_tables(n, replicate_count=3, seed=1, **options):
    return ReplicatedReadings(replicate_count, **options)(Rows(n, np.random.default_rng(seed)))


def compute_measures(x, y, **options):
    results = [
        ag.bland_altman(x, y, **options).upper,
        ag.mean_squared_deviation(x, y, **options),
        ag.total_deviation_index(x, y, **options),
        ag.coverage_probability(x, y, tolerance=1, **options),
    ]
    return [result.estimate for result in results]


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize(("change_sd", "design"), [(0, None), (2, None), (0, False)])
def test_measures_are_consistent_for_single_readings(change_sd, design, missing):
    x, y = sample_tables(20_000, change_sd=change_sd, missing=missing)
    truth = ag.simulate.Methods(shift=0.3, noise=0.4)
    expected = [truth.limits()[1], truth.msd]
    expected += [truth.total_deviation_index(), truth.coverage_probability(1)]
    assert compute_measures(x, y, linked=design) == approx(expected, rel=0.02)


def test_paired_msd_equals_that_of_the_long_format():
    x, y = sample_tables(15, change_sd=2)
    assert ag.mean_squared_deviation(x, y).estimate == approx(np.mean((x - y) ** 2))


def test_change_between_occasions_does_not_affect_paired_limits():
    x, y = sample_tables(15, missing=0.2)
    change = np.random.default_rng(2).normal(size=x.shape)
    before, after = ag.bland_altman(x, y), ag.bland_altman(x + change, y + change)
    assert after.upper.confidence_interval() == approx(before.upper.confidence_interval())
    assert after.n == np.isfinite(x - y).any(axis=1).sum()
    assert "from linked replicates" in repr(after)


def test_columns_are_paired_by_label_or_else_by_position():
    x, y = (pd.DataFrame(table, columns=[1, 2, 3]) for table in sample_tables(15, change_sd=2))
    expected = ag.bland_altman(x.to_numpy(), y.to_numpy()).sd
    for other in (y[[3, 1, 2]], y.add_prefix("y"), y.to_numpy()):
        assert ag.bland_altman(x, other).sd == approx(expected)
    assert ag.bland_altman(x, y[[3, 2]]).sd == approx(ag.bland_altman(x[[2, 3]], y[[2, 3]]).sd)


def test_tables_without_pairs_are_unpaired():
    x, y = sample_tables(15, 4)
    disjoint = x * [1, 1, np.nan, np.nan], y * [np.nan, np.nan, 1, 1]
    for tables in ((x, y[:, :2]), (x, y[:, 0]), disjoint):
        assert repr(ag.bland_altman(*tables)) == repr(ag.bland_altman(*tables, linked=False))
        with pytest.raises(ValueError, match="linked=True"):
            ag.bland_altman(*tables, linked=True)
    with pytest.raises(TypeError, match=r"linked.*'paired'"):
        ag.bland_altman(x, y, linked="paired")


@pytest.mark.parametrize("name", ["sd", "msd", "slope"])
def test_paired_influence_is_the_derivative(name):
    n = 12
    x, y = sample_tables(n, change_sd=0.5, slope=1.2)
    x[[0, 0, 3], [0, 1, 2]], y[5, 0] = np.nan, np.nan
    d, mean = x - y, (x + y) / 2
    sizes = np.isfinite(d).sum(axis=1)

    def compute_statistic(w):
        def compute_covariances(a, b):
            a_mean, b_mean = np.nanmean(a, axis=1), np.nanmean(b, axis=1)
            products = np.nansum((a - a_mean[:, None]) * (b - b_mean[:, None]), axis=1)
            between = np.cov(a_mean, b_mean, aweights=w, ddof=0)[0, 1] * n / (n - 1)
            within = w @ products / (w @ (sizes - 1))
            return between - np.average(1 / sizes, weights=w) * within, within

        between, within = compute_covariances(d, d)
        squared_mean = np.average(np.nanmean(d, axis=1) ** 2, weights=w)
        return {
            "sd": np.sqrt(between + within),
            "msd": squared_mean + np.average(1 - 1 / sizes, weights=w) * within,
            "slope": compute_covariances(d, mean)[0] / compute_covariances(mean, mean)[0],
        }[name]

    limits, msd = ag.bland_altman(x, y), ag.mean_squared_deviation(x, y)
    estimate, influence = {
        "sd": (limits.sd, (limits.upper.influence - limits.bias.influence) / 1.959963985),
        "msd": (msd.estimate, msd.influence),
        "slope": (limits.proportional_bias.estimate, limits.proportional_bias.influence),
    }[name]
    assert estimate == approx(compute_statistic(np.ones(n)))
    assert influence == approx(compute_numerical_influence(compute_statistic, n), abs=1e-7)


@pytest.mark.parametrize(("change_sd", "design"), [(1, True), (0, False)])
def test_corrected_slope_is_consistent(change_sd, design):
    x, y = sample_tables(50_000, slope=1.5, error_sd=(0.2, 1), change_sd=change_sd, missing=0.2)
    slope = ag.bland_altman(x, y, linked=design).proportional_bias
    assert slope.estimate == approx(0.4, abs=0.01)
    assert slope.confidence_interval(method="ols").high < 0.35


def test_single_reading_interval_converges_to_the_two_regressions():
    x, y = ag.simulate.Methods(scale=1.2, noise=(2, 8)).sample(200_000, rng=1)
    ratios = np.array([np.polyfit(y, x, 1)[0], 1 / np.polyfit(x, y, 1)[0]])
    expected = 2 * (ratios - 1) / (ratios + 1)
    limits = ag.bland_altman(x, y)
    for result in (limits, limits.clustered(np.arange(len(x)) // 2)):
        assert result.proportional_bias.confidence_interval() == approx(expected, abs=0.005)
    reverse = ag.bland_altman(y, x).proportional_bias
    difference = ag.compare(limits.proportional_bias, reverse, paired=True)
    assert difference.confidence_interval() == approx(2 * expected, abs=0.01)


@pytest.mark.parametrize("y", [[3, 5, 1, 2, 0], [2, 2, 2, 2, 2]])
def test_slope_is_unidentified_without_positive_covariance(y):
    slope = ag.bland_altman([1.5, 2, 4, 7, 9], y).proportional_bias
    low, high = slope.confidence_interval()
    assert low <= min(slope.estimate, -2) and high >= max(slope.estimate, 2)
    assert slope.test().pvalue == 1


@pytest.mark.parametrize(
    ("design", "condition"),
    [
        ("single readings", "unequal noise"),
        ("single readings", "exact reference"),
        ("single readings", "unequal noise; clusters of 1–6"),
        ("single readings", "difference, opposite noise; unpaired"),
        ("replicates", "unequal noise"),
    ],
)
def test_unequal_noise_is_not_reported_as_proportional_bias(design, condition):
    key = f"Proportional bias, {design}", condition
    (case,) = (x for x in continuous.list_cases() if (x.measure, x.condition) == key)
    cell = case.simulate(300, 0, [100]).iloc[0]
    assert cell["size"] < 8 and cell["baseline"] < 70


@pytest.mark.parametrize(("replicates", "noise"), [(1, (2, 2)), (1, (8, 2)), (2, (2, 8))])
def test_proportional_bias_is_detected(replicates, noise):
    methods, rng = ag.simulate.Methods(scale=1.2, noise=noise), np.random.default_rng(1)
    samples = (methods.sample(200, replicates=replicates, rng=rng) for _ in range(100))
    lows = [ag.bland_altman(*xy).proportional_bias.confidence_interval().low for xy in samples]
    assert np.mean(np.array(lows) > 0) > 0.95


def test_slope_is_not_corrected_by_a_variance_that_is_rounding_error():
    # Tables of small integers often have a corrected variance of exactly 0.
    for table in np.random.default_rng(0).integers(3, size=(300, 3, 4)):
        if np.ptp(table.sum(axis=1)):
            assert abs(ag.bland_altman(table[:, :2], table[:, 2:]).proportional_bias) < 1e3
