"""The optimism bootstrap, against rms::validate and an exact result."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from joblib import parallel_config
from scipy.special import expit

import agreelib as ag
from agreelib.prediction.logistic import fit_logistic
from tests.support import ROOT

DATA = pd.DataFrame({"y": np.random.default_rng(1).normal(size=30), "id": np.arange(30)})


def fit_mean(sample):
    return np.mean(np.asarray(sample["y"]))


def compute_squared_error(mean, sample):
    return np.mean((np.asarray(sample["y"]) - mean) ** 2)


def correct_error(data=DATA, fit=fit_mean, evaluate=compute_squared_error, **options):
    return ag.estimate_optimism(data, fit, evaluate, **{"rng": 1, "n_resamples": 20} | options)


def test_logistic_model_agrees_with_rms_validate():
    expected = json.loads((ROOT / "tests/reference/prediction.json").read_bytes())["optimism"]
    pima = ag.datasets.load("pima").query("split == 'train'").drop(columns="split").to_numpy(float)

    def fit(sample):
        ones = np.ones(len(sample))
        return fit_logistic([ones, *sample.T[1:]], sample[:, 0], ones)[0]

    def evaluate(beta, sample):
        data = sample[:, 0], expit(beta[0] + sample[:, 1:] @ beta[1:])
        return {"auc": ag.auc(*data), "slope": ag.calibration(*data)["slope"]}

    result = ag.estimate_optimism(pima, fit, evaluate, n_resamples=300, rng=1)
    assert result["auc"].apparent.estimate == pytest.approx(expected["apparent"])
    assert result["auc"].estimate == pytest.approx(expected["corrected"], abs=0.005)
    assert result["slope"].estimate == pytest.approx(expected["slope"], abs=0.025)
    assert result["auc"].low < result["auc"].apparent.low - result["auc"].optimism
    assert result["auc"].test(result["auc"].low).pvalue == pytest.approx(0.05)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    with pytest.raises(ValueError, match="cluster="):
        result["auc"].clustered(np.arange(200) // 2)


def test_optimism_of_a_mean_is_twice_its_variance():
    result = correct_error(n_resamples=1500)
    error = result.replicates.diff(axis=1)["original"].sem()
    assert result.optimism == pytest.approx(-2 * DATA["y"].var(ddof=0) / 30, abs=3 * error)
    assert abs(result.optimism) > 6 * error
    assert np.isnan(result.low)


def test_duplicated_rows_in_clusters_give_the_original_result():
    result = correct_error(pd.concat([DATA] * 3), cluster="id")
    assert result.estimate == pytest.approx(correct_error().estimate)


def test_interval_uses_the_clusters():
    def evaluate(mean, sample):
        return ag.brier_score(sample["y"] > 0, expit(sample["y"] - mean))

    tripled = correct_error(pd.concat([DATA] * 3), evaluate=evaluate, cluster="id")
    assert tripled.low == pytest.approx(correct_error(evaluate=evaluate).low)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_functions_receive_the_type_of_data(convert):
    data, types = convert(DATA), set()
    result = correct_error(data, lambda x: types.add(type(x)) or fit_mean(x), cluster="id")
    assert types == {type(data)}
    assert result.estimate == pytest.approx(correct_error().estimate)


def test_seed_gives_one_result_for_any_workers():
    fit = lambda sample, rng: np.mean(sample["y"].to_numpy()) + rng.normal()  # noqa: E731
    evaluate = lambda mean, sample: float(((sample["y"] - mean) ** 2).mean())  # noqa: E731
    expected = correct_error(fit=fit, evaluate=evaluate).replicates
    for backend in ("threading", "loky"):
        with parallel_config(backend):
            assert correct_error(fit=fit, evaluate=evaluate, n_jobs=2).replicates.equals(expected)


def test_failed_fits_are_counted_and_reported():
    failures = []

    def fit(sample):
        if 0 not in sample["id"].to_numpy():
            failures.append(1)
            raise RuntimeError("singular design")
        return fit_mean(sample)

    result = correct_error(fit=fit, n_resamples=60)
    assert result.n_failed == len(failures) == 60 - len(result.replicates) > 0
    assert "RuntimeError: singular design" in repr(result)
    with pytest.raises(ag.UndefinedError, match="20 of 20"):
        correct_error(evaluate=lambda _, sample: 1.0 if sample["id"].is_unique else np.nan)


def test_fit_cannot_modify_data():
    data = DATA.copy()
    assert correct_error(data, lambda x: x.pop("y").mean()).n_failed == 0
    assert data.equals(DATA)


def test_progress_bar_is_optional(capsys):
    correct_error()
    assert not capsys.readouterr().out
    correct_error(progress=True)
    assert "0/2" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"data": [1, 2]}, "data.*list"),
        ({"fit": 3}, "fit.*int"),
        ({"n_resamples": 1}, "n_resamples.*1"),
        ({"cluster": "site"}, "cluster.*site"),
        ({"evaluate": lambda *_: None}, "evaluate.*None"),
    ],
)
def test_invalid_arguments_are_rejected(options, pattern):
    with pytest.raises((TypeError, ValueError), match=pattern):
        correct_error(**options)


def compute_auc(_, sample):
    return ag.auc(sample["status"], sample["y"])


CLUSTERED = DATA.assign(status=np.arange(30) % 2, id=np.arange(30) // 3)


def test_evaluate_cannot_modify_the_data():
    def evaluate(mean, sample):
        sample["y"] -= mean
        return np.mean(sample["y"] ** 2)

    data = DATA.copy()
    assert correct_error(data, evaluate=evaluate).estimate == correct_error().estimate
    assert data.equals(DATA)


def test_containers_and_cluster_arguments_give_equal_results():
    expected = correct_error(CLUSTERED, evaluate=compute_auc, cluster="id")
    labelled = CLUSTERED.set_axis(np.arange(30)[::-1] + 100)
    for data, cluster in [
        (CLUSTERED, CLUSTERED["id"].array),
        (CLUSTERED.set_index("id"), "id"),
        (CLUSTERED.rename(columns={"id": 0}), 0),
        (CLUSTERED.to_records(), "id"),
        (CLUSTERED.convert_dtypes(), CLUSTERED["id"].astype(str).tolist()),
        (pl.from_pandas(CLUSTERED), "id"),
        (pa.table(CLUSTERED), "id"),
        (labelled, labelled["id"].sort_index()),
    ]:
        result = correct_error(data, evaluate=compute_auc, cluster=cluster)
        assert (result.estimate, result.low) == pytest.approx((expected.estimate, expected.low))


def test_clusters_follow_rows_that_evaluate_reorders_or_drops():
    data = CLUSTERED.assign(y=CLUSTERED["y"].mask(CLUSTERED.index == 4))
    result = correct_error(
        data, evaluate=lambda _, sample: compute_auc(None, sample.sort_values("y")), cluster="id"
    )
    expected = compute_auc(None, data).clustered(data["id"])
    assert (result.standard_error, result.n_dropped) == pytest.approx((expected.standard_error, 1))


def test_clusters_apply_to_an_adjusted_auc():
    def evaluate(_, sample):
        return ag.adjusted_roc(sample, status="status", marker="y", n_resamples=0).auc

    result = correct_error(CLUSTERED, evaluate=evaluate, cluster="id", n_resamples=2)
    expected = compute_auc(None, CLUSTERED).clustered(CLUSTERED["id"])
    assert result.standard_error == pytest.approx(expected.standard_error)


def test_an_empty_mapping_from_evaluate_is_rejected():
    with pytest.raises(ValueError, match="evaluate"):
        correct_error(evaluate=lambda *_: {})
