"""Limits of agreement, the CCC, MSD, TDI and coverage probability."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy import optimize, stats
from support import compute_numerical_influence, load_reference_rows, parametrize_reference

import agreelib as ag
from agreelib.continuous import compute_coverage_probability, compute_tdi

METHODS = ag.simulate.Methods(shift=4, scale=1.1, noise=(6, 3))
# Each measure, and the exponent of the readings' unit in its own.
MEASURES = {
    "bias": (lambda x, y, unit=1: ag.bland_altman(x, y).bias, 1),
    "lower": (lambda x, y, unit=1: ag.bland_altman(x, y).lower, 1),
    "upper": (lambda x, y, unit=1: ag.bland_altman(x, y).upper, 1),
    "slope": (lambda x, y, unit=1: ag.bland_altman(x, y).proportional_bias, 0),
    "ccc": (lambda x, y, unit=1: ag.lin_ccc(x, y), 0),
    "msd": (lambda x, y, unit=1: ag.mean_squared_deviation(x, y), 2),
    "tdi": (lambda x, y, unit=1: ag.total_deviation_index(x, y), 1),
    "cp": (lambda x, y, unit=1: ag.coverage_probability(x, y, tolerance=10 * unit), 0),
}
parametrize_measures = pytest.mark.parametrize("name", MEASURES)


def load_pair(entry):
    return [load_reference_rows(entry)[column] for column in entry["inputs"]["columns"]]


@parametrize_reference("ccc", "epiR")
def test_ccc_equals_r(entry):
    ccc = ag.lin_ccc(*load_pair(entry))
    actual = (ccc.estimate, ccc.precision, ccc.accuracy, *ccc.confidence_interval(method="lin"))
    names = ("estimate", "precision", "accuracy", "ci_low", "ci_high")
    assert actual == approx([entry["values"][name] for name in names])


@parametrize_reference("bland_altman", "epiR", "stats", "pyCompare")
def test_limits_equal_other_software(entry):
    result = ag.bland_altman(*load_pair(entry))
    actual = {
        "bias": result.bias.estimate,
        "sd": result.sd,
        "lower": result.lower.estimate,
        "upper": result.upper.estimate,
        "bias_se": result.bias.standard_error,
        "bias_ci": result.bias.confidence_interval(),
        "t": result.bias.test(method="wald").statistic,
        "p_value": result.bias.test().pvalue,
        "lower_ci": result.lower.confidence_interval(method="bland-altman"),
        "upper_ci": result.upper.confidence_interval(method="bland-altman"),
    }
    for name, value in entry["values"].items():
        assert actual[name] == approx(value), name


@parametrize_reference("bland_altman_replicates", "stats")
def test_replicates_equal_r(entry):
    data = load_reference_rows(entry)
    result = ag.bland_altman(
        data.filter(like="universal"), data.filter(like="lamoreux"), linked=False
    )
    for name, value in entry["values"].items():
        assert np.asarray(getattr(result, name), dtype=float) == approx(value)


@parametrize_reference("tdi", "stats")
def test_tdi_equals_r_and_inverts_the_coverage_probability(entry):
    for coverage, value in zip(
        *map(entry["values"].get, ("coverage", "normal_exact")), strict=True
    ):
        assert float(ag.total_deviation_index(*load_pair(entry), coverage=coverage)) == approx(
            value
        )
        assert float(ag.coverage_probability(*load_pair(entry), tolerance=value)) == approx(
            coverage
        )


def test_limits_are_not_the_interval_for_the_bias():
    result = ag.bland_altman([10, 12, 15, 19, 24], [11, 11, 17, 18, 27])
    assert result.bias.confidence_interval() == approx((-3.0211560842, 1.4211560842))
    assert (result.lower.estimate, result.upper.estimate) == approx((-4.3060901623, 2.7060901623))
    with pytest.raises(ValueError, match="null"):
        result.upper.test()


def test_proportional_bias_is_a_regression():
    x, y = METHODS.sample(30, rng=1)
    slope, line = ag.bland_altman(x, y).proportional_bias, stats.linregress((x + y) / 2, x - y)
    assert (slope.estimate, slope.test(method="ols").pvalue) == approx((line.slope, line.pvalue))


@parametrize_measures
def test_influence_is_the_derivative(name):
    n = 20
    x, y = METHODS.sample(n, rng=1)
    d = x - y

    def compute_statistic(w):
        # The factor √(n/(n - 1)) gives the mean the standard error sd/√n.
        mean = d.mean() + (np.average(d, weights=w) - d.mean()) * np.sqrt(n / (n - 1))
        normal = stats.norm(mean, np.sqrt(np.cov(d, aweights=w, ddof=0) * n / (n - 1)))
        (var_x, covariance), (_, var_y) = np.cov(x, y, aweights=w, ddof=0)
        return {
            "bias": lambda: mean,
            "lower": lambda: normal.ppf(0.025),
            "upper": lambda: normal.ppf(0.975),
            "slope": lambda: np.polyfit((x + y) / 2, d, 1, w=np.sqrt(w))[0],
            "ccc": lambda: 2 * covariance / (var_x + var_y + np.average(d, weights=w) ** 2),
            "msd": lambda: np.average(d**2, weights=w),
            "tdi": lambda: optimize.brentq(lambda t: normal.cdf(t) - normal.cdf(-t) - 0.9, 0, 99),
            "cp": lambda: normal.cdf(10) - normal.cdf(-10),
        }[name]()

    result = MEASURES[name][0](x, y)
    assert result.estimate == approx(compute_statistic(np.ones(n)))
    assert result.influence == approx(
        compute_numerical_influence(compute_statistic, n, 1e-4), abs=1e-6
    )


def test_unequal_numbers_of_unpaired_replicates():
    n = 12
    x, y = METHODS.sample(n, replicates=3, rng=1)
    x[[0, 0, 3], [0, 1, 2]], y[5, 0] = np.nan, np.nan

    def compute_sd(w):
        d = np.nanmean(x, axis=1) - np.nanmean(y, axis=1)
        variance = np.cov(d, aweights=w, ddof=0) * n / (n - 1)
        for table in (x, y):
            m = (~np.isnan(table)).sum(axis=1)
            within = w @ (m * np.nanvar(table, axis=1)) / (w @ (m - 1))
            variance += np.average(1 - 1 / m, weights=w) * within
        return np.sqrt(variance)

    result = ag.bland_altman(x, y, linked=False)
    assert (result.sd, result.n) == approx((compute_sd(np.ones(n)), n))
    sd_influence = (result.upper.influence - result.bias.influence) / stats.norm.ppf(0.975)
    assert sd_influence == approx(compute_numerical_influence(compute_sd, n), abs=1e-7)
    shuffled = ag.bland_altman(pd.DataFrame(x), pd.DataFrame(y[:, ::-1]), linked=False)
    assert shuffled.sd == approx(result.sd)
    one_sided = ag.bland_altman(x, y[:, 0])
    assert one_sided.n_dropped == 1 and np.isnan(one_sided.within_sd[1])


@parametrize_measures
def test_interval_is_equivariant_in_unit_and_origin(name):
    measure, power = MEASURES[name]
    x, y = np.round(METHODS.sample(30, rng=1)).astype(np.int64)
    expected = np.array(measure(x, y).confidence_interval())
    for unit in (1e-100, 1e-12, 1e100):
        actual = measure(x * unit, y * unit, unit).confidence_interval()
        assert actual == approx(expected * unit**power, abs=0, rel=1e-6)
    for origin in (1e9, 2**60):
        assert measure(x + origin, y + origin).confidence_interval() == approx(expected)


@parametrize_measures
def test_results_pickle_compare_and_invert_their_interval(name):
    measure = MEASURES[name][0]
    first = pickle.loads(pickle.dumps(measure(*METHODS.sample(40, rng=1))))
    difference = ag.compare(first, measure(*METHODS.sample(30, rng=2)), paired=False)
    for result in (first, first.clustered(np.arange(40) // 2), difference):
        for limit in result.confidence_interval():
            assert result.test(limit).pvalue == approx(0.05)


@parametrize_measures
@pytest.mark.parametrize("shift", [0, 2])
def test_constant_difference_gives_no_zero_width_interval(name, shift):
    x = np.array([1.0, 4, 2, 8, 5])
    result = MEASURES[name][0](x + shift, x)
    low, high = result.confidence_interval()
    assert (np.isnan(low) and "standard error is 0" in repr(result)) or high - low > 0.01


@parametrize_measures
def test_no_complete_rows_raises(name):
    with pytest.raises(ag.UndefinedError, match=r"x and y.*0 of 2"):
        MEASURES[name][0]([1, None], [None, 2])


def test_result_copies_its_input_and_clusters_every_estimate():
    x, y = METHODS.sample(20, rng=1)
    result, slope = ag.bland_altman(x, y), float(ag.bland_altman(x, y).proportional_bias)
    copies = ag.bland_altman(x.repeat(3), y.repeat(3)).clustered(np.arange(20).repeat(3))
    x[:] = 0
    assert float(result.proportional_bias) == slope
    assert "20 clusters" in repr(copies)
    for name in ("bias", "upper", "proportional_bias"):
        ratio = getattr(copies, name).standard_error / getattr(result, name).standard_error
        assert ratio == approx(1, abs=0.03)


def test_intervals_cover_the_true_values():
    truth = dict(zip(["lower", "upper"], METHODS.limits(), strict=True))
    truth |= {"ccc": METHODS.ccc, "msd": METHODS.msd, "tdi": METHODS.total_deviation_index()}
    truth |= {"cp": METHODS.coverage_probability(10)}
    estimators = {name: lambda xy, name=name: MEASURES[name][0](*xy) for name in truth}
    study = ag.simulate.study(
        lambda rng: METHODS.sample(30, rng=rng), estimators, truth=truth, n_runs=400, rng=1
    )
    assert study.summary()["coverage"].between(0.92, 0.99).all()


def test_bland_altman_is_a_table_of_estimates_without_pvalues():
    result = pickle.loads(pickle.dumps(ag.bland_altman(*METHODS.sample(30, rng=1))))
    assert list(result) == ["bias", "lower", "upper"]
    assert all(result[name] is getattr(result, name) for name in result)
    frame = result.to_frame()
    assert "pvalue" not in frame
    assert frame.loc["upper", ["low", "high"]].tolist() == list(result.upper.confidence_interval())
    report = result.upper.format_report()
    assert report.startswith("Upper 95% limit of agreement was")
    assert not any(text in report + repr(result.upper) for text in ("p =", "p <", "first"))


@pytest.mark.parametrize("mean", [0, 1e-9, 0.5, -3, 10, 39.99, 40, -1e3, 1e8])
@pytest.mark.parametrize("coverage", [1e-6, 0.01, 0.5, 0.9, 1 - 1e-6])
def test_tdi_inverts_the_coverage_probability_at_any_bias(mean, coverage):
    expected = optimize.brentq(
        lambda t: compute_coverage_probability(mean, 1, t) - coverage, 0, abs(mean) + 9, xtol=1e-15
    )
    assert compute_tdi(mean, 1, coverage) == approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("create_table", [pl.DataFrame, pa.table])
def test_table_libraries_give_the_same_result(create_table):
    x, y = METHODS.sample(20, replicates=3, rng=1)
    x, y = dict(zip("abc", x.T, strict=True)), dict(zip("cab", y.T, strict=True))
    x["a"][0] = np.nan
    for measure in (ag.bland_altman, ag.mean_squared_deviation, ag.total_deviation_index):
        expected = measure(pd.DataFrame(x), pd.DataFrame(y))
        assert repr(measure(create_table(x), create_table(y))) == repr(expected)
    expected = ag.icc(pd.DataFrame(x), model="agreement")
    assert repr(ag.icc(create_table(x), model="agreement")) == repr(expected)
    expected = ag.lin_ccc(x["a"], x["b"])
    assert repr(ag.lin_ccc(create_table(x)["a"], create_table(x)["b"])) == repr(expected)


@pytest.mark.parametrize("name", ["ccc", "slope"])
def test_error_after_deletion_counts_the_dropped_rows(name):
    with pytest.raises(ag.UndefinedError, match="1 of 4 rows"):
        MEASURES[name][0]([1, 1, 1, 5], [2, 2, 2, None])
