"""The Brier score, calibration and net benefit, against R, brute force and their identities."""

import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from scipy import optimize
from scipy.special import expit, logit

import agreelib as ag
from tests.support import ROOT, compute_numerical_influence

REFERENCE = json.loads((ROOT / "tests/reference/prediction.json").read_text(encoding="utf-8"))
MEASURES = [ag.brier_score, ag.calibration, partial(ag.net_benefit, thresholds=[0.2, 0.4])]
parametrize_measures = pytest.mark.parametrize("measure", MEASURES, ids=["brier", "cal", "benefit"])
SAMPLE = ag.simulate.RiskModel(0.35, dropout=0.6).sample(120, rng=1)
SAMPLE.index += 500
D, P = SAMPLE["outcome"], SAMPLE["probability"]


def list_estimates(result):
    """Return every estimate that a result exposes."""
    if isinstance(result, ag.Estimate):
        return [result, result.scaled]
    others = [result.curve(0.3)] if "slope" in result else result.treat_all.values()
    return [*result.values(), *others]


def extract_numbers(result):
    return ag.summarize(list_estimates(result)).iloc[:, :4].to_numpy()


def assert_matches_reference(expected, outcome, p, **options):
    brier = ag.brier_score(outcome, p, **options)
    calibration = ag.calibration(outcome, p, **options)
    benefit = ag.net_benefit(outcome, p, thresholds=expected["thresholds"], **options)
    actual = {
        "brier": brier,
        "scaled": brier.scaled,
        **calibration,
        "curve": [calibration.curve(x) for x in (0.2, 0.5, 0.9)],
        "net_benefit": list(benefit.values()),
        "treat_all": list(benefit.treat_all.values()),
    }
    for name, value in actual.items():
        assert_allclose(np.array(value, dtype=float), expected[name], atol=2e-6, err_msg=name)
    assert_allclose(convert_to_r_error(brier), expected["brier_se"], rtol=1e-3)


def convert_to_r_error(result):
    return result.standard_error * np.sqrt(result.n / (result.n - 1))


def test_cox_models_fitted_on_rotterdam_and_validated_on_gbsg_equal_r():
    rotterdam, gbsg = ag.datasets.load("rotterdam").query("nodes > 0"), ag.datasets.load("gbsg")
    basic = "np.log(nodes) + size_group + grade"
    time, event, areas, scores = gbsg["rfs_time"], gbsg["rfs_event"], [], []
    for name, formula in {"extended": basic + " + np.log(pgr + 1)", "basic": basic}.items():
        cox = CoxPHFitter().fit(rotterdam, "rfs_time", "rfs_event", formula=formula)
        risk = 1 - cox.predict_survival_function(gbsg, times=[1826])
        expected = REFERENCE["gbsg"][name]
        assert_matches_reference(expected, event, risk, time=time, horizon=1826)
        areas.append(ag.time_dependent_auc(time, event, risk=risk.T, horizon=1826))
        scores.append(ag.brier_score(event, risk, time=time, horizon=1826))
        assert_allclose(areas[-1].estimate, expected["auc"], atol=1e-9)
        assert_allclose(convert_to_r_error(areas[-1]), expected["auc_se"], rtol=1e-3)
    for name, pair in {"auc": areas, "brier": scores}.items():
        difference = ag.compare(*pair, paired=True)
        actual = difference.estimate, convert_to_r_error(difference)
        assert_allclose(actual, REFERENCE["differences"][name], rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "divisor", "horizon", "cause"), [("pbc", 1, 1826, 2), ("pbc_transplant", 5, 3000, 1)]
)
def test_competing_risks_equal_r(name, divisor, horizon, cause):
    pbc = ag.datasets.load("pbc")
    p = expit(-1.8 + 1.5 * np.log(pbc["bili"])) / divisor
    options = {"time": pbc["time"], "horizon": horizon, "cause": cause}
    assert_matches_reference(REFERENCE[name], pbc["status"], p, **options)


def test_binary_outcome_equals_glm_with_sandwich_errors_and_worked_values():
    pima = ag.datasets.load("pima").query("split == 'test'")
    data = pima["diabetes"], expit(pima.eval("-9.4 + 0.031*glucose + 0.092*bmi + 0.053*age"))
    calibration, brier = ag.calibration(*data), ag.brier_score(*data)
    for name, expected in REFERENCE["pima"].items():
        assert_allclose(
            [calibration[name].estimate, calibration[name].standard_error], expected, 1e-6
        )
    results = [brier, brier.scaled, calibration["observed_expected_ratio"], calibration.curve(0.2)]
    table = ag.summarize([*results, ag.net_benefit(*data, thresholds=0.3)[0.3]])
    assert_allclose(table["estimate"], [0.1471, 0.3329, 1.0051, 0.2111, 0.1803], atol=5e-5)
    assert_allclose(table["standard_error"], [0.0115, 0.0476, 0.0644, 0.0325, 0.0273], atol=5e-5)


def compute_brute_force_values(w, time, event, p):
    """Return the values of list_estimates for the three measures, at case weights w."""

    def compute_weights(w):  # case weight / G, with G fitted to the rows of positive weight
        G = np.ones(len(w))
        for s in np.unique(time[(event == 0) & (time < 1) & (w > 0)]):
            censored, remaining = w[(time == s) & (event == 0)].sum(), w[time > s].sum()
            G[time > s] *= remaining / (remaining + censored)
        return w * ((event > 0) | (time >= 1)) / G

    def solve_score(x, offset=0):
        x = np.array(x)
        score = lambda beta: x @ (W * (case - expit(offset + beta @ x)))  # noqa: E731
        return optimize.root(score, np.zeros(len(x)), tol=1e-14).x

    def create_basis(x):
        a, b, c = np.quantile(logit(p), [0.1, 0.5, 0.9])
        first, second, third = (np.maximum(x - knot, 0) ** 3 for knot in (a, b, c))
        return [x * 0 + 1, x, first - (second * (c - a) - third * (b - a)) / (c - b)]

    W, case, x, n = compute_weights(w), event == 1, logit(p), w.sum()
    B, F = W @ (case - p) ** 2 / n, W @ case / n
    return [
        *(B, 1 - B / (F * (1 - F)), F * n / (w @ p)),
        *(solve_score([x * 0 + 1], x)[0], solve_score([x * 0 + 1, x])[1]),
        expit(solve_score(create_basis(x)) @ create_basis(logit(0.3))),
        *(
            (compute_weights(w * (p >= t)) @ case - t * w @ (p >= t)) / (1 - t) / n
            for t in (0.2, 0.4)
        ),
        *((F - t) / (1 - t) for t in (0.2, 0.4)),
    ]


def test_values_and_influence_equal_brute_force_with_ties_and_competing_events():
    sample = ag.simulate.RiskModel(0.35, dropout=0.8, competing=0.2).sample(50, rng=3)
    time, event = np.ceil(8 * sample["time"].to_numpy()) / 8, sample["event"].to_numpy()
    p = sample["probability"].round(2).to_numpy()
    results = [
        x for f in MEASURES for x in list_estimates(f(event, p, time=time, horizon=1, cause=1))
    ]
    statistic = lambda w: np.array(compute_brute_force_values(w, time, event, p))  # noqa: E731
    assert_allclose([x.estimate for x in results], statistic(np.ones(50)), atol=1e-9)
    expected = compute_numerical_influence(statistic, 50, step=1e-4)
    assert_allclose(np.transpose([x.influence for x in results]), expected, atol=1e-7)


@parametrize_measures
def test_uncensored_times_equal_binary_outcome(measure):
    result = measure(np.ones(len(D)), P, time=2 - D, horizon=1.5)
    assert_allclose(extract_numbers(result), extract_numbers(measure(D, P)))


@parametrize_measures
def test_every_derived_estimate_follows_clusters(measure):
    single = extract_numbers(measure(D, P))
    doubled = measure(np.tile(D, 2), np.tile(P, 2))
    list_estimates(doubled)  # fills the caches, which clustering must not reuse
    clustered = extract_numbers(doubled.clustered(np.tile(D.index, 2)))
    assert_allclose(clustered[:, :2], single[:, :2], rtol=5e-3)  # the knots move slightly


@parametrize_measures
def test_censoring_strata_are_forwarded(measure):
    strata = (P.median() < P).to_numpy()
    options = {"time": SAMPLE["time"], "horizon": 1}
    result = measure(SAMPLE["event"], P, **options, censoring=strata)
    halves = [
        measure(x["event"], x["probability"], time=x["time"], horizon=1)
        for _, x in SAMPLE.groupby(strata)
    ]
    if isinstance(result, ag.Estimate):
        assert_allclose(result.estimate, np.mean(halves))
    elif "slope" in result:
        risks = [x["observed_expected_ratio"].estimate * x.probability.mean() for x in halves]
        assert_allclose(result["observed_expected_ratio"].estimate * P.mean(), np.mean(risks))
    else:
        assert_allclose(result[0.2].estimate, np.mean([x[0.2] for x in halves]))


def test_cox_censoring_model_removes_bias_from_dropout_that_depends_on_risk():
    model, rng = ag.simulate.RiskModel(0.4, 2), np.random.default_rng(2)
    sample = model.sample(8000, rng=rng)
    z = logit(sample[["probability"]])
    end = rng.exponential(np.exp(-0.4 * z["probability"]))
    event, time = sample["event"] * (sample["time"] <= end), np.minimum(sample["time"], end)
    run = partial(lambda f, **x: f(event, sample["probability"], time=time, horizon=1, **x))
    assert run(ag.calibration)["observed_expected_ratio"].high < 1
    results = [run(f, censoring=z) for f in MEASURES]
    estimates = results[0], results[1]["observed_expected_ratio"], results[2][0.2]
    for x, truth in zip(estimates, (model.brier_score, 1, model.net_benefit(0.2)), strict=True):
        assert abs(x.estimate - truth) < 3 * x.standard_error


@parametrize_measures
def test_result_is_invariant_to_container_and_order(measure):
    expected = extract_numbers(measure(D, P))
    shuffled = P.sample(frac=1, random_state=1)
    for p in (shuffled.to_frame().T, shuffled.to_frame(), P.to_numpy()[None], pl.Series(list(P))):
        assert_allclose(extract_numbers(measure(D, p)), expected)


@parametrize_measures
def test_result_pickles_displays_and_does_not_share_input(measure):
    outcome, p = D.to_numpy() == 1, P.to_numpy(copy=True)
    result = measure(outcome, p)
    outcome[:], p[:] = True, 0.5
    assert_allclose(extract_numbers(result), extract_numbers(measure(D, P)))
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert len({x.format_report().split(" was ")[0] for x in list_estimates(result)}) == len(
        list_estimates(result)
    )


@parametrize_measures
@pytest.mark.parametrize(
    ("p", "pattern"),
    [
        (100 * P, r"probability.* in row 500.*percentages"),
        (logit(P), r"probability.*\[0, 1\].*linear predictor"),
        (np.column_stack([1 - P, P]), r"probability has shape \(120, 2\).*predict_proba"),
        (pd.DataFrame([P, P]), r"probability has shape \(2, 120\).*times="),
    ],
)
def test_invalid_probability_is_rejected_with_its_cause(measure, p, pattern):
    with pytest.raises(ValueError, match=pattern):
        measure(D, p)


@parametrize_measures
def test_survival_probabilities_and_another_horizon_get_notes(measure):
    assert "1 - probability" in repr(measure(D, 1 - P))
    assert "1 - probability" not in repr(measure(D, P**0.1))  # too high, but not reversed
    options = {"time": SAMPLE["time"], "horizon": 1}
    assert "time 0.5" in repr(measure(SAMPLE["event"], P.to_frame(0.5).T, **options))
    assert not list_estimates(measure(SAMPLE["event"], P.to_frame(1.0).T, **options))[0].notes


@pytest.mark.parametrize(
    ("outcome", "p", "pattern"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], "separates"),
        ([0, 0, 1, 1], [0.1, 0.3, 0.3, 0.4], "separates"),
        ([1, 1, 0, 0, 1], [0.1, 0.1, 0.3, 0.3, 0.3], "separates"),
        ([0, 1, 0, 1], [0.3] * 4, "probability is 0.3"),
        ([0, 0, 0], [0.1, 0.2, 0.3], "outcome has 0 cases"),
    ],
)
def test_unidentified_calibration_is_undefined(outcome, p, pattern):
    with pytest.raises(ag.UndefinedError, match=pattern):
        ag.calibration(outcome, p)


def test_two_predicted_values_have_a_slope_but_no_curve():
    result = ag.calibration([0, 0, 1, 0, 1, 1], [0.2] * 3 + [0.8] * 3)
    assert_allclose(result["slope"].estimate, 0.5)
    with pytest.raises(ag.UndefinedError, match="probability"):
        result.curve(0.5)


def test_certain_predictions_are_rejected_by_calibration_only():
    assert ag.brier_score([0, 1, 1], [0, 1, 0]).estimate == pytest.approx(1 / 3)
    assert 0 < ag.brier_score([0, 1, 1], [0, 1, 1]).high < 1
    with pytest.raises(ValueError, match=r"probability has 1(\.0)? in row 1"):
        ag.calibration([0, 1, 1], [0.5, 1, 0.2])


@pytest.mark.parametrize(("shift", "factor"), [(-300, 1), (12, 1), (0, 1e-6), (-200, 40)])
def test_calibration_is_equivariant_in_log_odds(shift, factor):
    expected, result = ag.calibration(D, P), ag.calibration(D, expit(shift + factor * logit(P)))
    assert_allclose(result["slope"].estimate * factor, expected["slope"].estimate, rtol=1e-6)
    if factor == 1:
        assert_allclose(result["intercept"].estimate + shift, expected["intercept"].estimate, 1e-6)


def test_scaled_score_is_undefined_without_cases():
    result = ag.brier_score([0, 0, 0], [0.1, 0.2, 0.3])
    assert "undefined" in repr(result)
    with pytest.raises(ag.UndefinedError, match="0 cases"):
        _ = result.scaled


def test_thresholds_are_inclusive_and_free_of_rounding_error():
    thresholds = np.arange(1, 4) * 0.1
    result = ag.net_benefit([1, 0, 0, 1], [0.3, 0.3, 0.1, 0.1], thresholds=thresholds)
    assert list(result) == [0.1, 0.2, 0.3]
    assert result[thresholds[2]].estimate == pytest.approx((1 - 3 / 7) / 4)
    assert result.treat_all[0.1].estimate == pytest.approx(result[0.1].estimate)


@pytest.mark.parametrize("thresholds", [0, 1, [0.1, 20], [], np.nan])
def test_invalid_thresholds_are_rejected(thresholds):
    with pytest.raises(ValueError, match="thresholds"):
        ag.net_benefit(D, P, thresholds=thresholds)


def test_treating_nobody_has_no_interval_but_can_be_compared():
    result = ag.net_benefit(D, P / 2, thresholds=0.6)
    assert result[0.6].estimate == 0
    assert np.isnan(result[0.6].low)
    difference = ag.compare(result[0.6], result.treat_all[0.6], paired=True)
    assert 0 < difference.low < difference.estimate


def test_incomplete_follow_up_of_the_treated_is_carried_forward():
    p, time = [0.8, 0.8, 0.1, 0.1], [1, 2, 6, 7]
    result = ag.net_benefit([1, 0, 0, 1], p, thresholds=0.25, time=time, horizon=5)[0.25]
    assert result.estimate == pytest.approx(0.5 * (0.5 - 0.25) / 0.75)
    assert "carried forward" in repr(result)


def test_simulated_model_has_its_stated_true_values():
    model = ag.simulate.RiskModel(0.2, 1.5, shift=0.5, slope=0.7, dropout=0.5, competing=0.3)
    sample = model.sample(40_000, rng=1)
    options = {"time": sample["time"], "horizon": 1, "cause": 1}
    brier, fit, benefit = (f(sample["event"], sample["probability"], **options) for f in MEASURES)
    pairs = [
        (ag.auc(sample["outcome"], sample["probability"]), model.auc),
        (brier, model.brier_score),
        (fit.curve(0.5), model.calibration_curve(0.5)),
        (benefit[0.4], model.net_benefit(0.4)),
        *((fit[name], value) for name, value in model.calibration.items()),
    ]
    assert max(abs(x.estimate - truth) / x.standard_error for x, truth in pairs) < 3


def test_float32_probabilities_and_thresholds_equal_float64():
    p = P.round(1)
    expected = ag.net_benefit(D, p, thresholds=0.7)[0.7].estimate
    assert ag.net_benefit(D, p.astype("float32"), thresholds=0.7)[0.7].estimate == expected
    result = ag.net_benefit(D, p, thresholds=np.float32([0.7]))
    assert result[0.7].estimate == result[np.float32(0.7)].estimate == expected


def test_calibration_follows_the_input_rules():
    p = (P.clip(0.02, 0.98) * 64).round() / 64  # exact in every float dtype
    expected = ag.calibration(D, p).to_frame().iloc[:, :4]
    conversions = [list, tuple, np.array, pl.from_pandas, pd.Series.to_frame, lambda x: x.array]
    conversions += [lambda x: np.ma.array(x.to_numpy()), lambda x: x.sample(frac=1, random_state=1)]
    dtypes = ["float16", "Float32", "double[pyarrow]", "category", object, str]
    conversions += [partial(pd.Series.astype, dtype=dtype) for dtype in dtypes]
    for convert in conversions:
        for arguments in ((convert(D.astype(int)), p), (D, convert(p))):
            assert_allclose(ag.calibration(*arguments).to_frame().iloc[:, :4], expected)
    for missing in (None, np.nan, pd.NA, " "):
        outcome = [*np.where(D, "ill", "well"), missing, "ill"]
        result = ag.calibration(outcome, [*p, 0.5, missing], positive="ill")
        assert result.n_dropped == 2
        assert_allclose(result.to_frame().iloc[:, :4], expected)


def test_calibration_is_independent_of_later_changes_to_its_input():
    outcome, p = D.to_numpy(bool, copy=True), P.to_numpy(copy=True)
    result = ag.calibration(outcome, p)
    assert_allclose(p, P)
    outcome[:], p[:] = False, 0.5
    assert result.curve(0.3).estimate == ag.calibration(D, P).curve(0.3).estimate
