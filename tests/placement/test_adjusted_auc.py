"""The adjusted AUC and its bootstrap."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import agreelib as ag
from agreelib.placement.bootstrap import generate_weights

COLUMNS = {"status": "disease", "marker": "marker"}


@pytest.fixture
def data():
    sample = ag.simulate.pepe_cai_design(60, 80, curvature=3, spread=1, rng=1)
    sample["centre"] = np.resize(["north", "south", "west"], len(sample))
    return sample.sample(frac=1, random_state=1)


def test_the_area_is_the_auc_without_covariates(data):
    data["marker"] = data["marker"].round()
    curve = ag.adjusted_roc(data, **COLUMNS, n_resamples=4000, rng=1)
    plain = ag.auc(data["disease"], data["marker"])
    assert curve.auc.estimate == pytest.approx(plain.estimate)
    assert np.trapezoid(curve.tpr, curve.fpr) == pytest.approx(plain.estimate)
    assert curve.auc.standard_error == pytest.approx(plain.standard_error, rel=0.05)


def test_resamples_keep_each_stratum_at_its_size():
    is_case = np.arange(30) >= 20
    weights = np.vstack([*generate_weights(is_case, None, 900, 131, 1)])
    for stratum in (is_case, ~is_case):
        assert (weights[:, stratum].sum(axis=1) == stratum.sum()).all()
    assert weights.shape == (900, 30)
    assert weights.mean(axis=0) == pytest.approx(1, abs=0.12)
    assert weights.var(axis=0).mean() == pytest.approx((20 * 0.95 + 10 * 0.9) / 30, abs=0.03)


def test_clustered_standard_error_is_invariant_to_duplicate_rows(data):
    def compute_standard_error(rows, **options):
        return ag.adjusted_roc(rows, **COLUMNS, adjust="z2", **options).auc.standard_error

    copies, resampling = pd.concat([data] * 4).rename_axis("id"), {"n_resamples": 2000, "rng": 1}
    assert compute_standard_error(copies, cluster="id", **resampling) == pytest.approx(
        compute_standard_error(data, **resampling), rel=0.08
    )
    assert compute_standard_error(copies, **resampling) == pytest.approx(
        compute_standard_error(data, **resampling) / 2, rel=0.08
    )
    with pytest.raises(ValueError, match=r"cluster column 'id' has .* in row"):
        compute_standard_error(data.assign(id=np.nan), cluster="id")
    with pytest.raises(ValueError, match="pass cluster="):
        ag.adjusted_roc(data, **COLUMNS, rng=1).auc.clustered(data["centre"])


def test_resamples_without_a_factor_level_count_as_failed(data):
    data["rare"] = data.index.isin([0, 100])  # one case and one control
    curve = ag.adjusted_roc(data, **COLUMNS, adjust="rare", n_resamples=1000, rng=1)
    assert curve.n_failed / 1000 == pytest.approx((79 / 80) ** 80, abs=0.05)
    assert "too many" in repr(curve)


def test_interval_has_positive_width_for_a_perfect_marker(data):
    curve = ag.adjusted_roc(data.assign(marker=data["marker"] + 99 * data["disease"]), **COLUMNS)
    low, high = curve.auc.confidence_interval()
    assert 0.9 < low < 0.99 and high == 1 and curve.auc.test().pvalue > 0


def test_results_are_picklable_and_reproducible(data):
    curve = ag.adjusted_roc(data, **COLUMNS, adjust="z2", rng=1)
    assert repr(pickle.loads(pickle.dumps(curve))) == repr(curve)
    assert repr(ag.adjusted_roc(data, **COLUMNS, adjust="z2", rng=1)) == repr(curve)


def test_interval_has_nominal_coverage():
    results = ag.simulate.study(
        lambda rng: ag.simulate.centres(40, prevalence=(0.2, 0.5, 0.8), rng=rng),
        {"auc": lambda d, rng: ag.adjusted_roc(d, **COLUMNS, by="centre", rng=rng).auc},
        truth=ndtr(1 / np.sqrt(2)),
        n_runs=400,
        rng=1,
    )
    assert 0.92 <= results.summary().loc["auc", "coverage"] <= 0.98


def test_two_markers_are_compared_on_the_same_resamples():
    asah = ag.datasets.load("asah")
    first, second = (
        ag.adjusted_roc(asah, status="poor_outcome", marker=x, n_resamples=2000, rng=1)
        for x in ("wfns", "s100b")
    )
    areas = [ag.auc(asah["poor_outcome"], asah[x]) for x in ("wfns", "s100b")]
    delong = ag.compare(*areas, paired=True).standard_error
    assert (first.resamples - second.resamples).std() == pytest.approx(delong, rel=0.06)


def test_result_is_a_table_of_the_area(data):
    curve = ag.adjusted_roc(data, **COLUMNS, adjust="z2", rng=1)
    assert list(curve) == ["auc"] and curve["auc"] is curve.auc
    assert ag.summarize(curve).loc["auc", "low"] == curve.auc.low < curve.auc.estimate
    assert curve.format_report().startswith(f"Adjusted AUC of marker was {curve.auc:.3f}")
    assert not any(x.flags.writeable for x in (curve.fpr, curve.tpr, curve.resamples))


@pytest.mark.parametrize("sign", [1, -1])
def test_discordant_pair_does_not_narrow_the_interval_at_the_boundary(sign):
    widths = []
    for shift in (0, 1.5, 2.5, 5.5):
        marker = np.arange(200.0)
        marker[100] -= shift
        data = pd.DataFrame({"disease": np.arange(200) >= 100, "marker": sign * marker})
        area = ag.adjusted_roc(data, **COLUMNS, n_resamples=100, rng=0).auc
        widths.append(1 - area.low if sign == 1 else area.high)
    assert widths == sorted(widths)


def test_dict_of_columns_gives_the_area_of_the_data_frame(data):
    options = {**COLUMNS, "by": "centre", "n_resamples": 0}
    expected = ag.adjusted_roc(data, **options).auc.estimate
    assert ag.adjusted_roc(data.to_dict("list"), **options).auc.estimate == expected
