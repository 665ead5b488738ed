"""The measures at a horizon, with competing events and each censoring model."""

import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lifelines import CoxPHFitter
from scipy import optimize
from support import ROOT, compute_numerical_influence

import agreelib as ag
from agreelib import _blocks
from agreelib.survival import read_horizon_outcome, weighted_pairs
from agreelib.survival.cox_censoring import CoxCensoringModel

PBC = ag.datasets.load("pbc")
REFERENCE = json.loads((ROOT / "tests/reference/horizon.json").read_text(encoding="utf-8"))
MODELS = ["marginal", "strata", "cox"]
MEASURES = [ag.time_dependent_auc, ag.ipcw_c]
HORIZON = 12


def fit_pbc(measure=ag.time_dependent_auc, data=PBC, **options):
    options = {"event": data["status"], "horizon": 1826, "cause": 2} | options
    return measure(data["time"], risk=data["bili"], **options)


def create_sample(model, n=28):
    """Tied risks and times. For the Cox model, no two censorings are tied with each other."""
    rng = np.random.default_rng(3)
    time, event = rng.integers(1, 20, n), rng.choice(3, n, p=[0.35, 0.4, 0.25])
    time[:4], event[:4] = [30, 30, HORIZON, HORIZON], [1, 1, 0, 1]
    if model == "cox":
        event[(event == 0) & pd.DataFrame({"time": time, "event": event}).duplicated()] = 1
    censoring = {"marginal": None, "strata": np.arange(n) % 2, "cox": rng.normal(size=(n, 2))}
    return time, event, rng.integers(0, 6, n), censoring[model]


def compute_survival_matrix(time, event, Z, w):
    """G(min(Yᵢ, τ)- | Zⱼ) for case weights w, from the definitions."""
    steps = np.unique(time[event == 0])[:, None]
    is_censored = (time == steps) & (event == 0)
    at_risk, is_earlier = (time > steps) | is_censored, (steps < np.minimum(time, HORIZON)).T
    if Z is None or Z.ndim == 1:
        members = w[:, None] * (np.ones((len(w), len(w))) if Z is None else Z[:, None] == Z)
        factors = 1 - is_censored @ members / (at_risk @ members)
        return np.exp(is_earlier @ np.log(factors))

    def compute_score(beta):
        r = w * np.exp(Z @ beta)
        return (w * (event == 0)) @ Z - (is_censored @ w / (at_risk @ r)) @ (at_risk * r) @ Z

    r = np.exp(Z @ optimize.root(compute_score, [0, 0], tol=1e-14).x)
    return np.exp(-np.outer(is_earlier @ (is_censored @ w / (at_risk @ (w * r))), r))


def compute_by_enumeration(statistic, time, event, risk, Z, w):
    G = compute_survival_matrix(time, event, Z, w)
    D, v = (event == 1) & (time <= HORIZON), w / G.diagonal()
    W = v * ((event > 0) | (time >= HORIZON))
    scores = (np.sign(risk[:, None] - risk) + 1) / 2
    if statistic == "incidence":
        return W @ D / W.sum()
    if statistic == "auc":
        return np.average(scores, weights=np.outer(W * D, W * ~D))
    is_later = (time > time[:, None]) | ((time == time[:, None]) & (event == 0))
    is_competing = (time <= time[:, None]) & (event == 2)
    weights = (D * v)[:, None] * (is_later * w / G + is_competing * v)
    if statistic == "joint":
        return (weights * scores).sum() / w.sum() ** 2 * len(w) / (len(w) - 1)
    return np.average(scores, weights=weights)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("statistic", ["auc", "c", "joint", "incidence"])
def test_value_and_influence_equal_enumeration(statistic, model):
    time, event, risk, Z = create_sample(model)
    options = {"horizon": HORIZON, "cause": 1, "censoring": Z}
    if statistic == "incidence":
        result = ag.cumulative_incidence(time, event, **options)
    else:
        result = MEASURES[statistic != "auc"](time, event, risk=risk, **options)
    result = pickle.loads(pickle.dumps(result))
    result = result.joint if statistic == "joint" else result
    compute = partial(compute_by_enumeration, statistic, time, event, risk, Z)
    assert result.estimate == pytest.approx(compute(np.ones(len(time))), abs=1e-9)
    expected = compute_numerical_influence(compute, len(time), step=1e-4)
    np.testing.assert_allclose(result.influence, expected, atol=1e-7)


@pytest.mark.parametrize("entry", REFERENCE["entries"])
def test_values_equal_r(entry):
    time = PBC["time"] + np.arange(1, 419) / 1000
    event, cause = (PBC["death"], None) if entry["event"] == "death" else (PBC["status"], 2)
    models = {"marginal": None, "strata": PBC["trt"].notna(), "cox": PBC[["age", "albumin"]]}
    options = {"horizon": 1826, "cause": cause, "censoring": models[entry["censoring"]]}
    options |= {} if entry["measure"] == "cumulative_incidence" else {"risk": PBC["bili"]}
    result = getattr(ag, entry["measure"])(time, event, **options)
    assert result.estimate == pytest.approx(entry["estimate"], abs=1e-9)
    if "standard_error" in entry:
        factor = np.sqrt(418 / 417) if entry["call"] == "riskRegression::Score" else 1
        assert result.standard_error * factor == pytest.approx(entry["standard_error"], rel=1e-6)


def test_tied_times_equal_r_with_censorings_after_events():
    gbsg = ag.datasets.load("gbsg")  # two subjects are censored exactly at the horizon
    risk = 0.45 * np.log(gbsg["nodes"]) + 0.24 * gbsg["size_group"] + 0.25 * gbsg["grade"]
    auc = ag.time_dependent_auc(gbsg["rfs_time"], gbsg["rfs_event"], risk=risk, horizon=1826)
    assert (auc.estimate, auc.standard_error) == pytest.approx((0.6796, 0.0279), abs=5e-5)
    c = fit_pbc(ag.ipcw_c)
    assert (c.estimate, c.standard_error) == pytest.approx((0.7971, 0.0195), abs=5e-5)


def test_cox_model_with_tied_censorings_equals_lifelines():
    years = np.minimum(np.ceil(PBC["time"] / 365), 9) - 0.5 * (PBC["status"] > 0)
    is_censored = (PBC["status"] == 0) & (years < 9)
    data = PBC[["age", "albumin"]].assign(years=years, censored=is_censored)
    expected = CoxPHFitter().fit(data, "years", "censored").predict_partial_hazard(data)
    model = CoxCensoringModel(
        years.to_numpy(), PBC["status"].to_numpy() > 0, data.to_numpy(float)[:, :2]
    )
    np.testing.assert_allclose(model.relative_hazard, expected, rtol=1e-4)
    assert model.compute_influence(1 / model.compute_survival(), 1).sum() == pytest.approx(
        0, abs=1e-6
    )


def test_lifelines_model_supplies_its_terms():
    data = PBC.assign(censored=PBC["status"] == 0)
    model = CoxPHFitter().fit(data, "time", "censored", formula="age + sex")
    data.loc[5, "age"] = np.nan
    result = fit_pbc(censoring=(model, data))
    expected = fit_pbc(censoring=data[["age"]].assign(is_male=data["sex"] == data["sex"].iloc[0]))
    assert (result.estimate, result.n) == (pytest.approx(expected.estimate), 417)
    penalized = CoxPHFitter(penalizer=1).fit(PBC[["time", "death", "age"]], "time", "death")
    with pytest.raises(ValueError, match=r"censoring .*penalizer"):
        fit_pbc(censoring=(penalized, data))
    with pytest.raises(TypeError, match=r"censoring .*CoxPHFitter"):
        fit_pbc(censoring=model)


@pytest.mark.parametrize("measure", MEASURES)
def test_invariance_to_order_units_and_container(measure):
    covariates = PBC[["age", "albumin"]]
    expected = fit_pbc(measure, censoring=covariates)
    shuffled = PBC.sample(frac=1, random_state=1)
    labels = PBC["status"].map({0: "Censored", 1: "transplant", 2: "death"})
    for result in [
        fit_pbc(measure, shuffled, censoring=shuffled[["age", "albumin"]]),
        fit_pbc(measure, censoring=covariates * [1e150, 1e-150]),
        fit_pbc(measure, censoring=covariates + 1e6),
        fit_pbc(measure, censoring=pl.from_pandas(covariates)),
        fit_pbc(measure, censoring=covariates.to_numpy().tolist()),
        fit_pbc(measure, censoring=dict(covariates.items())),
        fit_pbc(measure, censoring=covariates, event=labels, cause="death"),
        fit_pbc(
            measure,
            PBC.assign(time=pd.to_timedelta(PBC["time"], unit="D")),
            horizon=pd.Timedelta(1826, "D"),
            censoring=covariates,
        ),
    ]:
        assert result.estimate == pytest.approx(expected.estimate)
        assert result.standard_error == pytest.approx(expected.standard_error)


@pytest.mark.parametrize("ties", ["half", "strict", "drop"])
@pytest.mark.parametrize("options", [{"cause": 1}, {"censoring": np.zeros(418)}])
def test_one_cause_or_stratum_reproduces_uno_c(options, ties):
    fit = partial(ag.ipcw_c, PBC["time"], PBC["death"], risk=PBC["bili"], ties=ties)
    result, expected = fit(**options), fit()
    np.testing.assert_allclose(result.pairs, expected.pairs)
    np.testing.assert_allclose(result.influence, expected.influence, atol=1e-12)
    np.testing.assert_allclose(result.confidence_interval(), expected.confidence_interval())


def test_cox_pairs_do_not_depend_on_block_size(monkeypatch):
    expected = fit_pbc(ag.ipcw_c, censoring=PBC[["age"]])
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", 1000)
    result = fit_pbc(ag.ipcw_c, censoring=PBC[["age"]])
    np.testing.assert_allclose(result.influence, expected.influence, atol=1e-12)
    monkeypatch.setattr(weighted_pairs, "MAX_COX_PAIRS", 1000)
    with pytest.raises(ValueError, match=r"censoring .*MAX_COX_PAIRS = 1,000"):
        fit_pbc(ag.ipcw_c, censoring=PBC[["age"]])


def test_known_curve_reproduces_the_competing_risks_c():
    time, event, risk, _ = create_sample("marginal")
    G = compute_survival_matrix(time, event, None, np.ones(len(time))).diagonal()
    fit = partial(ag.ipcw_c, time, event, risk=risk, horizon=HORIZON, cause=1)
    assert fit(censoring_survival=G).estimate == pytest.approx(fit().estimate)


@pytest.mark.parametrize("censoring", [None, PBC["sex"], PBC[["age"]]])
def test_censoring_at_the_horizon_gives_the_binary_auc(censoring):
    D = (PBC["time"] <= 1826) & (PBC["death"] == 1)
    data = PBC.assign(time=PBC["time"].where(D, 1826))
    result = fit_pbc(data=data, event=D, cause=None, censoring=censoring)
    expected = ag.roc_curve(D, PBC["bili"])
    assert result.estimate == pytest.approx(expected.auc.estimate)
    np.testing.assert_allclose(result.confidence_interval(), expected.auc.confidence_interval())
    np.testing.assert_allclose(result.curve.at(2), expected.at(2))


def test_area_of_the_curve_is_the_estimate():
    result = fit_pbc()
    assert np.trapezoid(result.curve.tpr, result.curve.fpr) == pytest.approx(result.estimate)
    assert "cause 2 at horizon 1,826" in result.format_report()


def test_perfect_separation_has_an_interval():
    result = ag.time_dependent_auc(PBC["time"], PBC["death"], risk=-PBC["time"], horizon=1826)
    assert 0.9 < result.low < result.estimate == result.high == 1


def test_restriction_refits_the_weights():
    data, _ = read_horizon_outcome(PBC["status"], time=PBC["time"], horizon=1826, cause=2)
    mask = (PBC["bili"] > 2).to_numpy()
    subset = data.restrict_to(mask)
    expected = fit_pbc(data=PBC[mask])
    np.testing.assert_allclose(subset.W[mask], expected.weights)
    assert subset.is_follow_up_complete
    assert not subset.add_censoring_influence(subset.W * subset.D)[~mask].any()
    assert not data.restrict_to(
        (PBC["time"] < 1500).to_numpy() & (data.W == 0)
    ).is_follow_up_complete


def test_cox_model_removes_the_bias_of_dependent_censoring():
    cohort = ag.simulate.Cohort(1, dropout=2, dropout_beta=0.7, competing=0.3)
    sample = cohort.sample(60_000, rng=1)
    for measure, truth in [
        (partial(ag.time_dependent_auc, risk=sample["risk"]), cohort.auc(0.5)),
        (ag.cumulative_incidence, cohort.incidence(0.5)),
    ]:
        fit = partial(measure, sample["time"], sample["event"], horizon=0.5, cause=1)
        adjusted, unadjusted = fit(censoring=sample[["risk"]]), fit()
        assert abs(adjusted - truth) < 3 * adjusted.standard_error
        assert abs(unadjusted - truth) > 6 * unadjusted.standard_error


@pytest.mark.parametrize("measure", MEASURES)
def test_strata_are_labels_in_any_container(measure):
    expected = fit_pbc(measure, censoring=pd.factorize(PBC["sex"])[0]).influence
    labels = PBC["sex"].astype(str)
    for strata in (labels.tolist(), pl.Series(labels.tolist()), labels.astype("category")[::-1]):
        np.testing.assert_allclose(fit_pbc(measure, censoring=strata).influence, expected)


SHORT_STRATUM = np.where((PBC["time"] < 1500) & (PBC["status"] == 0), "short", "long")


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(
    ("options", "error", "pattern"),
    [
        ({"cause": None}, ValueError, "event .*cause="),
        ({"cause": 3}, ValueError, "cause=3 .*2, 1"),
        ({"cause": 0}, ValueError, "cause=0"),
        ({"cause": [1, 2]}, TypeError, r"cause .*\[1, 2\]"),
        ({"event": PBC["status"].replace(1, -9)}, ValueError, "event .*-9"),
        (
            {"event": PBC["status"].map({0: "a", 1: "b", 2: "c"}), "cause": "c"},
            ValueError,
            "event .*censoring",
        ),
        (
            {"event": PBC["status"].map({0: "alive", 1: "lost", 2: "c"}), "cause": "c"},
            ValueError,
            "event .*'lost'",
        ),
        ({"horizon": 5}, ag.UndefinedError, "horizon.5"),
        ({"censoring": SHORT_STRATUM}, ag.UndefinedError, "horizon=1,826 .*'short'"),
        ({"censoring": PBC[["age"]].assign(constant=1)}, ag.UndefinedError, "censoring .*constant"),
        ({"censoring": PBC[["age", "age"]]}, ag.UndefinedError, "censoring .*collinear"),
        ({"censoring": PBC[["death"]]}, ag.UndefinedError, "censoring .*separates"),
        ({"censoring": "age"}, TypeError, "censoring .*str"),
    ],
)
def test_errors_name_the_parameter(measure, options, error, pattern):
    with pytest.raises(error, match=pattern):
        fit_pbc(measure, **options)


def test_horizon_errors():
    with pytest.raises(ag.UndefinedError, match=r"horizon=5,000 .*4,795"):
        fit_pbc(horizon=5000)
    with pytest.raises(ValueError, match="horizon is None"):
        fit_pbc(horizon=None)
    with pytest.raises(ValueError, match="cause requires time"):
        read_horizon_outcome([0, 1], cause=1)
    with pytest.raises(ValueError, match="censoring and censoring_survival"):
        fit_pbc(ag.ipcw_c, censoring=PBC["sex"], censoring_survival=np.ones(418))


def test_default_horizon_is_the_end_of_the_shortest_stratum():
    result = fit_pbc(ag.ipcw_c, horizon=None, censoring=SHORT_STRATUM)
    assert result.horizon == PBC["time"][SHORT_STRATUM == "short"].max()


def test_a_covariate_named_fit_is_not_a_model():
    renamed = PBC[["age"]].rename(columns={"age": "fit"})
    assert fit_pbc(censoring=renamed).estimate == fit_pbc(censoring=PBC[["age"]]).estimate


def test_a_censoring_model_is_accepted_with_its_data():
    data = PBC[["time", "age"]].assign(censored=PBC["status"] == 0)
    model, expected = CoxPHFitter().fit(data, "time", "censored"), fit_pbc(censoring=data[["age"]])
    for censoring in ([model, data], (model, pl.from_pandas(data))):
        assert fit_pbc(censoring=censoring).estimate == pytest.approx(expected.estimate)
    for censoring in (model, (model,), (data, model)):
        with pytest.raises(TypeError, match=r"censoring=\(model, data\)"):
            fit_pbc(censoring=censoring)


def test_a_text_covariate_is_reported_by_its_row_label():
    with pytest.raises(ValueError, match=r"censoring column 'sex' .* row 1:.*get_dummies"):
        fit_pbc(censoring=PBC[["age", "sex"]])


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (["graft lost", "death", "censored"], "graft lost"),
        (["death"] * 3, "death"),
        (pd.Categorical(["death", "relapse", "death"], ["censored", "death", "relapse"]), "death"),
        (pd.Categorical(["death", "alive", "alive"], ["alive", "death", "lost"]), "death"),
    ],
)
def test_text_causes_are_accepted_if_censoring_is_unambiguous(event, cause):
    result = ag.cumulative_incidence([1, 2, 3], event, horizon=1, cause=cause)
    assert result.estimate == pytest.approx(1 / 3)


def test_a_float32_event_at_the_horizon_is_a_case():
    time = np.float32([0.1, 0.3, 0.5])
    assert ag.cumulative_incidence(time, [1, 1, 0], horizon=0.3).estimate == pytest.approx(2 / 3)


@pytest.mark.parametrize("model", ["marginal", "strata"])
def test_a_restricted_outcome_equals_that_of_the_subset(model):
    rng = np.random.default_rng(2)
    time, event = rng.integers(1, 20, 200), rng.integers(0, 2, 200)
    strata, mask = np.arange(200) % 2 * (model == "strata"), rng.random(200) < 0.3
    whole, subset = (
        read_horizon_outcome(
            event[rows],
            time=time[rows],
            horizon=HORIZON,
            censoring=strata[rows] if model == "strata" else None,
        )[0]
        for rows in (slice(None), mask)
    )
    restricted = whole.restrict_to(mask)
    result, expected = (x.add_censoring_influence(x.W * x.D) for x in (restricted, subset))
    np.testing.assert_allclose(restricted.W[mask], subset.W)
    np.testing.assert_allclose(result[mask], expected, atol=1e-12)
