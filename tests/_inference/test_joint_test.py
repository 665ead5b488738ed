"""`compare` for three or more estimates."""

import json
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats
from support import ROOT

import agreelib as ag
from agreelib._inference import InferenceOptions, create_estimate
from agreelib._inference.joint_test import compute_holm_pvalues
from agreelib._validation import Rows

REFERENCE = json.loads((ROOT / "tests/reference/accuracy.json").read_text(encoding="utf-8"))
ASAH, NAMES = ag.datasets.load("asah"), ["s100b", "ndka", "wfns"]
AREAS = [ag.auc(ASAH["poor_outcome"], ASAH[name]) for name in NAMES]


def estimate_mean(x):
    influence = (x - x.mean()) / len(x)
    return create_estimate(
        x.mean(), influence, Rows(len(x)), InferenceOptions(), description="Mean"
    )


@pytest.mark.parametrize("entry", REFERENCE["joint"], ids=lambda entry: entry["dataset"])
def test_wald_statistic_equals_proc_in_any_order(entry):
    data = ag.datasets.load(entry["dataset"])
    areas = [ag.auc(data[entry["status"]], data[name]) for name in entry["markers"]]
    expected = entry["statistic"], stats.chi2.sf(entry["statistic"], len(areas) - 1)
    assert ag.compare(*areas, paired=True).test(method="wald") == approx(expected)
    assert ag.compare(*areas[::-1], paired=True).test(method="delong") == approx(expected)


@pytest.mark.parametrize("unit", [1, 1e-150, 1e150])
def test_paired_test_of_means_is_hotellings(unit):
    # Light tails leave the degrees of freedom at n - 1.
    x = np.random.default_rng(1).choice([-1, 1], size=(15, 4)) + np.array([0, 0.2, 0.5, 0])
    d = np.diff(x)
    F = 15 * d.mean(0) @ np.linalg.solve(np.cov(d.T), d.mean(0)) * 12 / (3 * 14)
    result = ag.compare(*map(estimate_mean, unit * x.T), paired=True)
    assert result.test() == approx((F, stats.f.sf(F, 3, 12)))


def test_rows_without_influence_add_few_degrees_of_freedom():
    x = np.random.default_rng(1).normal([0, 0.5, 1], size=(8, 3))
    padded = np.vstack([x, np.tile(x.mean(axis=0), (1000, 1))]) - x.mean(axis=0)
    padded += x.mean(axis=0) * len(x) / len(padded)  # the same Wald statistic as x has
    small, large = (ag.compare(*map(estimate_mean, y.T), paired=True) for y in (x, padded))
    assert large.test(method="wald") == approx(small.test(method="wald"))
    assert large.test(method="wald").pvalue * 3 < large.test().pvalue < small.test().pvalue


def test_unpaired_test_of_means_is_welchs():
    # Two-point samples have the least kurtosis, so their degrees of freedom are n - 1.
    samples = [np.tile([-s, s], n) + m for m, s, n in [(0, 1, 5), (1, 3, 8), (0.5, 2, 20)]]
    estimates = [estimate_mean(x) for x in samples]
    result = ag.compare(*estimates, paired=False)
    assert result.test() == approx(tuple(stats.f_oneway(*samples, equal_var=False)))
    theta, w = np.array(estimates, float), np.array([x.standard_error**-2 for x in estimates])
    cochran = w @ (theta - np.average(theta, weights=w)) ** 2
    assert result.test(method="wald").statistic == approx(cochran)
    assert result.n == 66


def test_entries_are_the_pairwise_differences():
    result = pickle.loads(pickle.dumps(ag.compare(*AREAS, paired=True, names=NAMES)))
    assert list(result) == [("s100b", "ndka"), ("s100b", "wfns"), ("ndka", "wfns")]
    assert repr(result["ndka", "wfns"]) == repr(ag.compare(*AREAS[1:], paired=True))
    assert result.to_frame()["pvalue"].iloc[0] == result["s100b", "ndka"].test().pvalue
    for text in (repr(result), result._repr_html_(), result.format_report()):
        assert "ndka − wfns" in text and f"p = {result.test().pvalue:.3f}" in text


def test_holm_adjustment_equals_hand_calculation():
    adjusted = compute_holm_pvalues(np.array([0.04, 0.01, 0.03, 0.6]))
    assert_allclose(adjusted, [0.09, 0.04, 0.09, 0.6])


def test_repeated_estimate_reduces_the_rank():
    expected = ag.compare(*AREAS[:2], paired=True).test(method="wald").pvalue
    result = ag.compare(*AREAS[:2], AREAS[0], paired=True)
    assert result.test(method="wald").pvalue == approx(expected)


@pytest.mark.filterwarnings("error")
def test_there_is_no_test_without_a_valid_covariance():
    status, pefr = ASAH["poor_outcome"], ag.datasets.load("pefr")
    perfect, constant = ag.auc(status, status), ag.auc(status, 0 * status)
    bounded = ag.bland_altman(pefr["wright"], pefr["mini_wright"]).proportional_bias
    for estimates in ([AREAS[0]] * 3, [perfect, constant, AREAS[0]], [perfect] * 3, [bounded] * 3):
        result = ag.compare(*estimates, paired=True)
        assert math.isnan(result.test().pvalue) and "no joint test" in repr(result)


def test_clusters_follow_the_rows_of_each_estimate():
    data = ASAH.set_axis(ASAH.index + 1000).assign(site=np.arange(len(ASAH)) // 4)
    frames = data, data.sample(frac=1, random_state=1), data[::-1]
    areas = [ag.auc(x["poor_outcome"], x[name]) for x, name in zip(frames, NAMES, strict=True)]
    after = ag.compare(*areas, paired=True).clustered(data["site"].to_numpy())
    before = ag.compare(*(x.clustered(data["site"]) for x in areas), paired=True)
    assert after.test() == approx(before.test())
    assert_allclose(after.to_frame(), before.to_frame())


def test_duplicated_rows_in_clusters_give_the_original_test():
    x, ids = np.random.default_rng(1).normal(size=(20, 3)), np.arange(20).repeat(3)
    result = ag.compare(*map(estimate_mean, x[ids].T), paired=True).clustered(ids)
    assert result.test() == approx(ag.compare(*map(estimate_mean, x.T), paired=True).test())


@pytest.mark.parametrize(
    ("call", "pattern"),
    [
        (lambda: ag.compare(*AREAS, 0.7, paired=True), r"others\[1\].*float"),
        (lambda: ag.compare(*AREAS, paired=True, names=["a", "a", "b"]), "names.*3"),
        (lambda: ag.compare(*AREAS[:2], paired=True, names=["a", "b"]), "names"),
        (lambda: ag.compare(*AREAS * 11, paired=True), "30.*33"),
        (lambda: ag.compare(*AREAS, paired=True).test(method="f"), "method.*'f'"),
        (lambda: ag.compare(*AREAS, paired=False).clustered(ASAH["age"]), "paired=False"),
        (lambda: ag.compare(*AREAS, estimate_mean(np.arange(5)), paired=True), "paired=True"),
    ],
)
def test_invalid_arguments_are_rejected(call, pattern):
    with pytest.raises((TypeError, ValueError), match=pattern):
        call()


def test_classical_hotelling_test_has_n_minus_q_degrees_of_freedom():
    result = ag.compare(*AREAS, paired=True)
    assert result.test(method="hotelling").pvalue == approx(0.00294, abs=5e-6)
    for x, n in ((result, 113), (result.clustered(np.arange(113) % 20), 20)):
        F = x.test(method="wald").statistic * (n - 2) / (2 * n)
        assert tuple(x.test(method="hotelling")) == approx((F, stats.f.sf(F, 2, n - 2)))
    with pytest.raises(ValueError, match=r"method .*'hotelling'"):
        ag.compare(*AREAS, paired=False).test(method="hotelling")


@pytest.mark.parametrize("names", [3, [[1], [2], [3]]])
def test_names_must_be_a_list_of_hashable_labels(names):
    with pytest.raises(ValueError, match="names"):
        ag.compare(*AREAS, paired=True, names=names)
