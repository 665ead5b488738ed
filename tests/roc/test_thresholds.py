"""Accuracy at a threshold, and areas between two rates, against R and their definitions."""

import json
import math
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats
from support import ROOT, compute_numerical_influence

import agreelib as ag

REFERENCE = json.loads((ROOT / "tests/reference/accuracy.json").read_text(encoding="utf-8"))
ASAH = ag.datasets.load("asah")
STATUS, S100B = ASAH["poor_outcome"], ASAH["s100b"]


def draw_sample(seed, n=30):
    rng = np.random.default_rng(seed)
    status = rng.permutation(n) < rng.integers(3, n - 3)
    return status, np.round(rng.normal(status) * [1, 3, 1000][seed % 3])


def expand_table(tn, fp, fn, tp):
    return np.repeat([0, 0, 1, 1], [tn, fp, fn, tp]), np.repeat([0, 1, 0, 1], [tn, fp, fn, tp])


@pytest.mark.parametrize("entry", REFERENCE["markers"], ids=lambda entry: entry["marker"])
def test_values_and_limits_equal_r(entry):
    data, direction = ag.datasets.load(entry["dataset"]), entry["direction"]
    status, marker = data[entry["status"]], data[entry["marker"]]
    table = ag.diagnostic_accuracy(
        status, marker, threshold=entry["threshold"], direction=direction
    ).to_frame()
    assert_allclose(table["estimate"], entry["estimates"])
    assert_allclose(table[["low", "high"]][:4], entry["limits"][:4])
    assert_allclose(table[["low", "high"]][4:], entry["limits"][4:], atol=1e-3)  # R's root finder
    youden = ag.youden_index(status, marker, direction=direction)
    smirnov_margin = math.sqrt(math.log(40) / 2 * (1 / status.value_counts()).sum())
    low, high = entry["youden_limits"]
    expected = entry["youden"], min(low, 1.2 * (entry["youden"] - smirnov_margin)), high
    assert (youden.estimate, youden.low, youden.high) == approx(expected)
    for specificity, expected in zip((0.7, 0.9, 0.95), entry["sensitivities"], strict=True):
        options = {"specificity": specificity, "direction": direction}
        assert ag.sensitivity_at_specificity(status, marker, **options) == approx(expected)
    marker = marker if direction == "higher" else -marker
    for standardize, expected in zip((False, True), entry["partial_areas"], strict=True):
        area = ag.partial_auc(status, marker, min_fpr=0.1, max_fpr=0.35, standardize=standardize)
        assert area.estimate == approx(expected)


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_accuracy_influence_equals_numerical_derivative(prevalence):
    status, marker = draw_sample(1)

    def compute_entries(w):
        Se, Sp = (np.average((marker >= 1) == x, weights=w * (status == x)) for x in (True, False))
        pi = prevalence or np.average(status, weights=w)
        PPV = pi * Se / (pi * Se + (1 - pi) * (1 - Sp))
        NPV = (1 - pi) * Sp / ((1 - pi) * Sp + pi * (1 - Se))
        return np.array([Se, Sp, PPV, NPV, Se / (1 - Sp), (1 - Se) / Sp])

    result = ag.diagnostic_accuracy(status, marker, threshold=1, prevalence=prevalence)
    expected = compute_numerical_influence(compute_entries, len(status))
    assert_allclose([x.estimate for x in result.values()], compute_entries(np.ones(len(status))))
    assert_allclose(np.transpose([x.influence for x in result.values()]), expected, atol=1e-7)
    assert_allclose(result.to_frame()["standard_error"], np.hypot.reduce(expected), atol=1e-7)


def test_predictive_limits_at_a_prevalence_follow_from_the_likelihood_ratios():
    result = ag.diagnostic_accuracy(STATUS, S100B, threshold=0.22, prevalence=0.1)
    positive = np.array(result["positive_likelihood_ratio"].confidence_interval()) / 9
    negative = np.array(result["negative_likelihood_ratio"].confidence_interval()) / 9
    assert_allclose(result["ppv"].confidence_interval(), positive / (1 + positive))
    assert_allclose(result["npv"].confidence_interval(), 1 / (1 + negative[::-1]))
    assert "Positive predictive value at a prevalence of 0.1 was 0.266" in result.format_report()


def test_koopman_test_of_no_information_is_pearson_chi_squared():
    result = ag.diagnostic_accuracy(*expand_table(20, 9, 7, 11))
    assert result.counts == (20, 9, 7, 11)
    expected = stats.chi2_contingency([[20, 9], [7, 11]], correction=False).pvalue
    for key in ("positive_likelihood_ratio", "negative_likelihood_ratio"):
        assert result[key].test().pvalue == approx(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("prevalence", [None, 0.2])
def test_every_small_table_has_nested_intervals_that_contain_the_estimate(prevalence):
    for counts in product([0, 3], [0, 1], [0, 2], [0, 9]):
        if sum(counts[:2]) and sum(counts[2:]):
            columns = expand_table(*counts)
            result = ag.diagnostic_accuracy(*columns, prevalence=prevalence)
            clustered = result.clustered(np.arange(result.n) % 3)
            assert "nan" not in repr(result) + repr(clustered)
            for x in [*result.values(), *clustered.values(), ag.youden_index(*columns)]:
                low, high = x.confidence_interval(0.999)
                assert low <= x.low <= x.estimate <= x.high <= high and x.low < x.high


def test_empty_cells_give_infinite_or_undefined_entries():
    ratio = ag.diagnostic_accuracy(*expand_table(30, 0, 5, 5))["positive_likelihood_ratio"]
    assert 1 < ratio.low < ratio.estimate == ratio.high == math.inf
    finite = ag.diagnostic_accuracy(*expand_table(29, 1, 5, 5))["positive_likelihood_ratio"]
    assert math.isnan(ag.compare(ratio, finite, paired=True).test().pvalue)
    result = ag.diagnostic_accuracy(STATUS, S100B, threshold=10)
    assert result["sensitivity"].estimate == 0 and "ppv" not in result and len(result) == 4
    with pytest.raises(ag.UndefinedError, match=r"ppv.*positive"):
        result["ppv"]


def test_results_markers_and_categories_give_one_table():
    expected = ag.diagnostic_accuracy(STATUS, ASAH["wfns"], threshold=4).counts
    grades = ASAH["wfns"].astype(pd.CategoricalDtype([1, 2, 3, 4, 5], ordered=True))
    letters = grades.cat.rename_categories(list("edcba"))
    for marker, options in [
        (ASAH["wfns"] >= 4, {}),
        (ASAH["wfns"] < 4, {"direction": "lower"}),
        (-ASAH["wfns"], {"threshold": -4, "direction": "lower"}),
        (ASAH["wfns"] + 2**60, {"threshold": 2**60 + 4}),
        (grades, {"threshold": 4}),
        (letters, {"threshold": "b"}),
    ]:
        assert ag.diagnostic_accuracy(STATUS, marker, **options).counts == expected
    assert ag.youden_index(STATUS, letters).threshold == "b"
    with pytest.raises(ValueError, match=r"threshold.*not 4"):
        ag.diagnostic_accuracy(STATUS, letters, threshold=4)


def test_duplicated_rows_in_clusters_give_about_the_original_intervals():
    ids = np.arange(len(ASAH)).repeat(4)
    for compute in [
        lambda *columns: ag.diagnostic_accuracy(*columns, threshold=0.22),
        lambda *columns: ag.diagnostic_accuracy(*columns, threshold=0.6),
        ag.youden_index,
    ]:
        result = compute(STATUS.to_numpy()[ids], S100B.to_numpy()[ids]).clustered(ids)
        actual, expected = (
            ag.summarize(x)[["low", "high"]] for x in (result, compute(STATUS, S100B))
        )
        assert_allclose(actual, expected, rtol=0.08)


@pytest.mark.parametrize("seed", range(12))
def test_youden_index_equals_brute_force(seed):
    status, marker = draw_sample(seed)
    J, threshold = max(
        (round((marker[status] >= c).mean() - (marker[~status] >= c).mean(), 12), c) for c in marker
    )
    result = ag.youden_index(status, marker)
    assert (result.estimate, result.threshold) == (approx(J), threshold)
    table = ag.diagnostic_accuracy(status, marker, threshold=threshold)
    assert_allclose(
        result.influence, table["sensitivity"].influence + table["specificity"].influence
    )
    assert ag.youden_index(status, -marker, direction="lower").threshold == -threshold


def test_youden_test_allows_for_the_choice_of_threshold():
    data = ag.simulate.Binormal(0.1).sample(400, 400, rng=1)
    result = ag.youden_index(data["status"], data["marker"])
    cases, controls = data["marker"][:400], data["marker"][400:]
    smirnov = stats.ks_2samp(controls, cases, alternative="greater")
    assert result.estimate == approx(smirnov.statistic)
    assert result.test(alternative="greater").pvalue == approx(smirnov.pvalue, rel=0.02)


@pytest.mark.parametrize("seed", range(12))
def test_sensitivity_at_specificity_is_the_height_of_the_roc_curve(seed):
    status, marker = draw_sample(seed)
    curve = ag.roc_curve(status, marker)
    for u in (0.013, 0.31, 0.99, 2 / np.sum(~status)):  # the last can be at a vertical step
        result = ag.sensitivity_at_specificity(status, marker, specificity=1 - u)
        assert result.estimate == approx(np.interp(u + 1e-12, curve.fpr, curve.tpr), abs=1e-9)
        assert result.threshold == curve.thresholds[curve.fpr <= u + 1e-12].min()
        assert result.influence.sum() == approx(0, abs=1e-8)
        assert result.standard_error == approx(np.hypot.reduce(result.influence))


def test_sensitivity_standard_error_includes_the_threshold():
    data = ag.simulate.Binormal(1).sample(100_000, 100_000, rng=1)
    result = ag.sensitivity_at_specificity(data["status"], data["marker"], specificity=0.9)
    c = stats.norm.ppf(0.9)
    Se, slope = stats.norm.sf(c - 1), math.exp(c - 0.5)
    expected = math.sqrt((Se * (1 - Se) + slope**2 * 0.09) / 100_000)
    assert result.standard_error == approx(expected, rel=0.05)


@pytest.mark.parametrize(("specificity", "count"), [(0.8, 17), (0.9, 36), (0.95, 72), (0.05, 72)])
def test_sensitivity_has_an_interval_only_with_enough_controls(specificity, count):
    for n0 in (count - 1, count):
        data = ag.simulate.Binormal(1).sample(50, n0, rng=1)
        result = ag.sensitivity_at_specificity(*data.T.to_numpy(), specificity=specificity)
        assert math.isnan(result.low) == (f"{count} controls, not" in repr(result)) == (n0 < count)


@pytest.mark.parametrize("seed", range(6))
def test_area_between_two_rates_is_a_difference_of_partial_areas(seed):
    status, marker = draw_sample(seed)
    lower, upper = (ag.partial_auc(status, marker, max_fpr=u) for u in (0.15, 0.6))
    result = ag.partial_auc(status, marker, min_fpr=0.15, max_fpr=0.6)
    assert result.estimate == approx(upper.estimate - lower.estimate)
    assert_allclose(result.influence, upper.influence - lower.influence, atol=1e-12)
    assert 0 <= result.low <= result.estimate <= result.high <= 0.45


def test_area_between_two_rates_has_the_null_and_maximum_of_its_range():
    options = {"min_fpr": 0.1, "max_fpr": 0.3}
    useless = ag.partial_auc(STATUS, 0 * S100B, **options)
    assert useless.estimate == approx(0.04) and useless.test().pvalue == approx(1)
    perfect = ag.partial_auc(STATUS, STATUS, **options, standardize=True)
    assert 0.5 < perfect.low < perfect.estimate == approx(1)


def test_results_can_be_pickled_and_compared():
    for compute in [
        lambda x: ag.diagnostic_accuracy(STATUS, x, threshold=x.median())["ppv"],
        lambda x: ag.diagnostic_accuracy(STATUS, x, threshold=x.median(), prevalence=0.1)["npv"],
        lambda x: ag.youden_index(STATUS, x),
        lambda x: ag.sensitivity_at_specificity(STATUS, x, specificity=0.8),
    ]:
        first, second = compute(S100B), compute(ASAH["ndka"])
        assert repr(pickle.loads(pickle.dumps(first))) == repr(first)
        difference = ag.compare(first, second, paired=True)
        assert difference.low < first.estimate - second.estimate < difference.high


@pytest.mark.parametrize(
    ("function", "options", "pattern"),
    [
        (ag.diagnostic_accuracy, {}, r"threshold.*0\.13"),
        (ag.diagnostic_accuracy, {"threshold": math.nan}, "threshold.*nan"),
        (ag.diagnostic_accuracy, {"threshold": 0.2, "prevalence": 10}, "prevalence.*10"),
        (ag.youden_index, {"direction": "<"}, "direction.*<"),
        (ag.sensitivity_at_specificity, {"specificity": 95}, "specificity.*95"),
        (ag.partial_auc, {"min_fpr": 0.3, "max_fpr": 0.2}, r"min_fpr.*0\.3"),
    ],
)
def test_invalid_options_are_rejected(function, options, pattern):
    with pytest.raises(ValueError, match=pattern):
        function(STATUS, S100B, **options)


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("threshold", [0.1, 0.22])  # float32 rounds one up and the other down
def test_a_float32_marker_equals_its_threshold(threshold, direction):
    narrow, wide = (
        ag.diagnostic_accuracy(STATUS, x, threshold=threshold, direction=direction)
        for x in (S100B.astype("float32"), S100B)
    )
    assert (narrow.counts, narrow.description) == (wide.counts, wide.description)
    expected = ag.roc_curve(STATUS, S100B).at(threshold)
    assert ag.roc_curve(STATUS, S100B.astype("float32")).at(threshold) == expected


def test_a_threshold_just_above_a_marker_value_excludes_it():
    result = ag.diagnostic_accuracy([0, 1, 1], np.float32([1, 2, 3]), threshold=2 + 1e-9)
    assert result.counts.true_positives == 1


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("origin", [np.timedelta64(5, "D"), pd.Timestamp("2020", tz="UTC")])
@pytest.mark.parametrize("is_arrow", [False, True])
def test_dates_and_durations_have_thresholds_of_their_type(origin, unit, is_arrow):
    days = ASAH["wfns"].where(ASAH["age"] > 25)
    marker = (origin + pd.to_timedelta(days, "D")).dt.as_unit(unit)
    marker = marker.convert_dtypes(dtype_backend="pyarrow") if is_arrow else marker
    threshold, expected = ag.youden_index(STATUS, marker).threshold, ag.youden_index(STATUS, days)
    assert threshold == origin + np.timedelta64(int(expected.threshold), "D")
    assert (
        ag.diagnostic_accuracy(STATUS, marker, threshold=threshold).counts
        == ag.diagnostic_accuracy(STATUS, days, threshold=expected.threshold).counts
    )
    for invalid in (4, pd.NaT, pd.Timestamp("2020")):
        with pytest.raises(TypeError, match="threshold"):
            ag.diagnostic_accuracy(STATUS, marker, threshold=invalid)


def test_an_infinite_threshold_of_an_ordered_marker_has_no_positives():
    marker = pd.Categorical(ASAH["wfns"], ordered=True)
    threshold = ag.sensitivity_at_specificity(STATUS, marker, specificity=0.999).threshold
    result = ag.diagnostic_accuracy(STATUS, marker, threshold=threshold)
    assert result.counts == (72, 0, 41, 0)
    assert result.get("ppv") is None
