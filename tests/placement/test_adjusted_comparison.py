"""`compare` for adjusted AUCs, against DeLong's variance, the bootstrap and simulation."""

import pickle

import numpy as np
import pytest
from pytest import approx

import agreelib as ag
from benchmarks.coverage.accuracy import draw_two_markers
from benchmarks.coverage.case import Rows

PIMA = ag.datasets.load("pima")


def adjust_marker(marker, data=PIMA, status="diabetes", n_resamples=0, **options):
    return ag.adjusted_roc(
        data, status=status, marker=marker, n_resamples=n_resamples, rng=1, **options
    )


@pytest.mark.parametrize("paired", [True, False])
def test_without_adjustment_the_variance_is_delongs(paired):
    markers = "pregnancies", "bmi"
    expected = ag.compare(*(ag.auc(PIMA["diabetes"], PIMA[x]) for x in markers), paired=paired)
    result = ag.compare(*(adjust_marker(x).auc for x in markers), paired=paired)
    assert result.estimate == approx(expected.estimate)
    assert result.influence == approx(expected.influence)


@pytest.mark.parametrize(
    "options", [{}, {"scale": "age"}, {"cluster": "person"}, {"ties": "exclude"}], ids=str
)
def test_standard_error_agrees_with_the_paired_bootstrap(options):
    # The cases are much older, so the fitted slope causes most of the variance.
    data = draw_two_markers(Rows(150, np.random.default_rng(1)), visits=2)
    data["age"] += 2 * data["disease"]
    data[["a", "b"]] += np.outer(data["disease"], [2, -1])
    curves = [adjust_marker(x, data, "disease", 600, adjust="age", **options) for x in "ab"]
    result = ag.compare(curves[0].auc, curves[1].auc, paired=True)
    expected = (curves[0].resamples - curves[1].resamples).std()
    assert result.standard_error == approx(expected, rel=0.12)


@pytest.mark.parametrize(("cases", "controls"), [(1, 1), (4, 1), (2, 2), (5, 5)])
def test_standard_error_within_groups_agrees_with_variation_between_them(cases, controls):
    data = draw_two_markers(Rows(400, np.random.default_rng(1)), cases, controls, age_effect=0)
    first, second = (adjust_marker(x, data, "disease", by="centre") for x in "ab")
    differences = first.placement_values - second.placement_values
    expected = differences.groupby(data["centre"]).mean().sem()
    assert 0.9 < ag.compare(first.auc, second.auc, paired=True).standard_error / expected < 1.2


def test_different_adjustments_and_row_orders_are_paired_by_label():
    data = PIMA.set_axis(PIMA.index + 1000)
    pooled, by_split = ag.auc(data["diabetes"], data["bmi"]), adjust_marker("bmi", data, by="split")
    ordered, shuffled = (
        ag.compare(pooled, by_split.auc, adjust_marker("bmi", x, adjust="age").auc, paired=True)
        for x in (data, data.sample(frac=1, random_state=1))
    )
    assert ordered[0, 1].standard_error < pooled.standard_error / 4
    assert shuffled[0, 2].standard_error == approx(ordered[0, 2].standard_error, rel=1e-6)
    assert repr(pickle.loads(pickle.dumps(by_split.auc)).linearize()) == repr(
        by_split.auc.linearize()
    )


def test_paired_areas_require_the_same_clusters():
    with pytest.raises(ValueError, match=r"paired=True.*clusters"):
        ag.compare(adjust_marker("bmi").auc, adjust_marker("bmi", cluster="age").auc, paired=True)


def test_a_level_with_one_control_leaves_the_error_independent_of_the_unit():
    data = ag.simulate.pepe_cai_design(40, 40, rng=3).sort_values("disease")
    data["level"] = ["a2", *np.resize(["a", "b", "c"], 78), "a2"]
    data["second"] = data["marker"] + np.random.default_rng(3).normal(size=80)
    errors = []
    for unit in (1, 3, 0.7):
        scaled = data.assign(marker=unit * data["marker"], second=unit * data["second"])
        options = {"status": "disease", "adjust": ["level"], "n_resamples": 0}
        first, second = (ag.adjusted_roc(scaled, marker=x, **options) for x in ("marker", "second"))
        errors.append(ag.compare(first.auc, second.auc, paired=True).standard_error)
    assert errors == pytest.approx([errors[0]] * 3, rel=1e-9)
