"""Results work as numbers, in pandas and scikit-learn, in tables and in a sentence."""

import operator
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_val_score

import agreelib as ag

ASAH, PEFR = ag.datasets.load("asah"), ag.datasets.load("pefr")
ITEMS = ag.datasets.load("bfi").loc[:, "n1":"n5"]
S100B, WFNS = (ag.auc(ASAH["poor_outcome"], ASAH[name]) for name in ("s100b", "wfns"))
DIFFERENCE = ag.compare(WFNS, S100B, paired=True)
LIMITS = ag.bland_altman(PEFR["wright"], PEFR["mini_wright"])


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "pow", "lt", "le", "gt", "ge", "eq", "ne"]
)
@pytest.mark.parametrize("other", [2, 0.7, np.float64(0.7), S100B, WFNS])
def test_binary_operators_match_float(name, other):
    function = getattr(operator, name)
    for a, b in [(S100B, other), (other, S100B)]:
        actual = function(a, b)
        assert actual == function(float(a), float(b))
        assert isinstance(actual, float | bool | np.bool_)


def test_builtins_and_numpy_accept_an_estimate():
    value = S100B.estimate
    assert (round(S100B, 2), round(S100B), abs(S100B), -S100B) == (0.73, 1, value, -value)
    assert max(S100B, WFNS) is WFNS and sorted([WFNS, S100B])[0] is S100B
    assert sum([S100B, WFNS]) == value + WFNS.estimate
    assert np.asarray(S100B).dtype == np.asarray([S100B, WFNS]).dtype == float
    assert_allclose(np.log(S100B), np.log(value))
    assert_allclose(S100B * np.arange(3), value * np.arange(3))
    assert hash(S100B) == hash(value)
    assert WFNS.test(S100B) == WFNS.test(value)


def test_auc_is_a_scikit_learn_scorer():
    arguments = LogisticRegression(), ASAH[["s100b", "age"]], ASAH["poor_outcome"]
    scorer = make_scorer(ag.auc, response_method="predict_proba")
    expected = cross_val_score(*arguments, scoring="roc_auc")
    assert_allclose(cross_val_score(*arguments, scoring=scorer), expected)


def test_low_and_high_are_the_default_limits():
    clustered = S100B.clustered(np.arange(113) // 5)
    for result in (S100B, clustered, DIFFERENCE):
        assert (result.low, result.high) == result.confidence_interval(0.95)
    assert clustered.low != S100B.low


def test_report_gives_delongs_test_as_proc_does():
    assert DIFFERENCE.format_report(method="DeLong") == (
        "Paired difference in AUC was 0.092 (95% CI 0.010 to 0.174; method: DeLong; p = 0.027; "
        "n = 113)."
    )


def test_report_follows_the_level_and_the_clusters():
    result = S100B.clustered(np.arange(113) // 5)
    low, high = result.confidence_interval(0.9)
    report = result.format_report(0.9)
    assert f"90% CI {low:.3f} to {high:.3f}" in report and "113 in 23 clusters" in report
    assert "p =" not in report


def test_default_method_is_accepted_by_its_reported_name():
    assert "method: score" in S100B.format_report()
    assert S100B.confidence_interval(method="score") == S100B.confidence_interval()


def test_only_a_difference_has_a_p_value():
    table = ag.summarize({"s100b": S100B, "difference": DIFFERENCE}, method="wald")
    expected = 2 * stats.norm.sf(DIFFERENCE.estimate / DIFFERENCE.standard_error)
    assert_allclose(table["pvalue"], [np.nan, expected])
    assert "pvalue" not in ag.summarize([S100B]) and "pvalue" not in ag.summarize(LIMITS)
    assert f"p = {DIFFERENCE.test().pvalue:.3f}" in repr(DIFFERENCE)
    assert "p =" not in repr(S100B)


def test_summarize_keeps_the_index_of_a_groupby_result():
    keys = [pd.Index(np.arange(len(ITEMS)) % k, name=f"mod_{k}") for k in (2, 3)]
    table = ag.summarize(ITEMS.groupby(keys).apply(ag.cronbach_alpha))
    assert table.index.names == ["mod_2", "mod_3"] and len(table) == 6
    assert_allclose(table.loc[(1, 2), "estimate"], ag.cronbach_alpha(ITEMS[5::6]).estimate)


def test_summarize_expands_an_estimate_table():
    expected = [LIMITS.bias.estimate, LIMITS.lower.estimate, LIMITS.upper.estimate]
    assert LIMITS.to_frame()["estimate"].tolist() == expected
    table = ag.summarize({"pefr": LIMITS, "auc": S100B})
    assert table.loc["pefr"].index.tolist() == ["bias", "lower", "upper"]
    assert table["estimate"].tolist() == [*expected, S100B.estimate]
    grouped = PEFR.groupby(np.arange(17) % 2).apply(
        lambda data: ag.bland_altman(data["wright"], data["mini_wright"])
    )
    assert ag.summarize(grouped)["n"].tolist() == [9, 9, 9, 8, 8, 8]


def test_summarize_labels_a_list_by_measure():
    assert ag.summarize([S100B, DIFFERENCE]).index.tolist() == ["AUC", "Paired difference in AUC"]


def test_estimate_table_is_a_picklable_mapping():
    assert LIMITS["bias"] is LIMITS.bias and list(LIMITS) == ["bias", "lower", "upper"]
    assert repr(pickle.loads(pickle.dumps(LIMITS))) == repr(LIMITS)
    ids = np.arange(17) // 2
    assert LIMITS.clustered(ids)["upper"].low == LIMITS.upper.clustered(ids).low
    with pytest.raises(KeyError, match=r"slope.*bias"):
        LIMITS["slope"]


def list_subclasses(base):
    return [x for child in base.__subclasses__() for x in (child, *list_subclasses(child))]


@pytest.mark.parametrize("subclass", list_subclasses(ag.Estimate))
def test_subclasses_of_estimate_override_nothing(subclass):
    inherited = {name for name in dir(ag.Estimate) if not name.startswith("__")}
    assert inherited & vars(subclass).keys() == set()


def test_summarize_accepts_a_data_frame_of_results():
    results = ITEMS.groupby(np.arange(len(ITEMS)) % 2).apply(
        lambda data: pd.Series({"alpha": ag.cronbach_alpha(data), "AC1": ag.gwet_ac(data)})
    )
    table = ag.summarize(results)
    assert table.index.tolist() == [(0, "alpha"), (0, "AC1"), (1, "alpha"), (1, "AC1")]
    assert table.loc[(1, "alpha"), "estimate"] == ag.cronbach_alpha(ITEMS[1::2]).estimate


def test_summarize_accepts_a_generator_and_dict_values():
    for results in (LIMITS.values(), (x for x in LIMITS.values())):
        assert ag.summarize(results)["estimate"].tolist() == [x.estimate for x in LIMITS.values()]


def test_a_difference_keeps_only_the_capitals_of_eponyms_and_acronyms():
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    for measure, name in [(ag.lin_ccc, "Lin's"), (ag.mean_squared_deviation, "mean squared")]:
        difference = ag.compare(measure(x, y), measure(x, 2 * y), paired=True)
        assert difference.name.startswith(f"Paired difference in {name}")
