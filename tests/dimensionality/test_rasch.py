"""The Rasch model, against psychotools and an enumeration of all answer patterns."""

import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from item_support import REFERENCE, delete_cells
from numpy.testing import assert_allclose
from scipy import optimize, special

import agreelib as ag
from agreelib.dimensionality import conditional_likelihood

AGGRESSION = ag.datasets.load("verbal_aggression")
ITEMS = AGGRESSION.filter(regex="^s[1-4]_")


def fit_by_enumeration(x, weights):
    """Return the difficulties, then the separation reliability, with case weights."""
    candidates = np.array(list(itertools.product([0, 1], repeat=x.shape[1])))
    answered, scores = ~np.isnan(x), np.nansum(x, axis=1)
    is_possible = (candidates.sum(axis=1) == scores[:, None]) & (~answered @ candidates.T == 0)

    def compute_score(beta):
        odds = is_possible * np.exp(-candidates @ beta)
        return weights @ (odds @ candidates / odds.sum(1)[:, None] - np.nan_to_num(x)) + beta.sum()

    beta = optimize.fsolve(compute_score, np.zeros(x.shape[1]), xtol=1e-12)
    used = (scores > 0) & (scores < answered.sum(axis=1))
    compute_p = lambda theta: answered[used] * special.expit(theta[:, None] - beta)  # noqa: E731
    theta = optimize.newton(
        lambda t: compute_p(t).sum(1) - scores[used], 0 * scores[used], tol=1e-12
    )
    p, m = compute_p(theta), used.sum()
    error_variance = np.average(1 / (p * (1 - p)).sum(axis=1), weights=weights[used])
    variance = np.cov(theta, aweights=weights[used], ddof=0) * m / (m - 1)
    return np.append(beta, 1 - error_variance / variance)


@pytest.mark.parametrize(
    ("name", "items"), [("rasch_complete", ITEMS), ("rasch_incomplete", delete_cells(ITEMS))]
)
def test_the_fit_equals_psychotools(name, items):
    fit, expected = ag.rasch_model(items), REFERENCE[name]
    assert_allclose(fit.difficulties, expected["difficulties"], atol=1e-5)
    assert_allclose(fit.standard_errors, expected["standard_errors"], atol=1e-6)
    assert_allclose(fit.log_likelihood, expected["log_likelihood"], atol=1e-6)
    by_score = fit.test_goodness_of_fit()
    by_gender = fit.test_goodness_of_fit(AGGRESSION["gender"][::-1])
    assert_allclose(by_score.statistic, expected["andersen_by_score"], atol=1e-5)
    assert_allclose(by_gender.statistic, expected["andersen_by_gender"], atol=1e-5)
    assert by_score.df == by_gender.df == 23


@pytest.mark.parametrize("missing", [0, 0.2])
def test_estimates_and_influence_equal_enumeration(missing, monkeypatch):
    monkeypatch.setattr(conditional_likelihood, "_BLOCK_CELLS", 75)  # 3 patterns to a block
    rng = np.random.default_rng(1)
    x = ag.simulate.binary_items(50, [-1, 0, 0, 0.5, 1], rng=rng).astype(float)
    x[:, 1:][rng.random((50, 4)) < missing] = np.nan
    fit = ag.rasch_model(x)
    results = [*fit.values(), fit.person_separation_reliability]
    assert_allclose([r.estimate for r in results], fit_by_enumeration(x, np.ones(50)), atol=1e-9)
    for step in 1e-4 * rng.normal(size=(3, 50)):
        expected = (fit_by_enumeration(x, 1 + step) - fit_by_enumeration(x, 1 - step)) / 2
        assert_allclose([r.influence @ step for r in results], expected, atol=1e-10)


def test_two_items_have_a_closed_form():
    fit = ag.rasch_model([[1, 0]] * 900 + [[0, 1]] * 3 + [[1, 1], [0, 0]])
    assert_allclose(fit[1].estimate - fit[0].estimate, np.log(300))
    assert_allclose(2 * fit.standard_errors, np.sqrt(1 / 900 + 1 / 3))
    with pytest.raises(ag.UndefinedError, match="same ability"):
        _ = fit.person_separation_reliability


def test_abilities_reproduce_the_raw_scores():
    fit = ag.rasch_model(ITEMS.set_axis(ITEMS.index + 5))
    persons = fit.abilities
    assert persons.index[0] == 6 and (persons["score"] == ITEMS.sum(axis=1).to_numpy()).all()
    p = ag.dimensionality.compute_rasch_probabilities(
        *map(np.array, (persons["ability"], fit.difficulties))
    )
    assert_allclose(p.sum(axis=1), persons["score"], atol=1e-9)
    information = fit.compute_information(persons["ability"]).sum(axis=1)
    assert_allclose(information, persons["standard_error"] ** -2)


def test_a_long_test_is_numerically_stable():
    beta = np.linspace(-4, 4, 150)
    fit = ag.rasch_model(ag.simulate.binary_items(600, beta, ability_sd=3, rng=1))
    assert 0.8 < np.std((fit.difficulties - beta) / fit.standard_errors) < 1.2


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.table, lambda x: x.astype("boolean"), lambda x: x[::-1]]
)
def test_containers_and_row_order_preserve_the_result(convert):
    items = delete_cells(ITEMS.iloc[:, :6]).reset_index(drop=True)
    fit, expected = (
        pickle.loads(pickle.dumps(ag.rasch_model(convert(items)))),
        ag.rasch_model(items),
    )
    pd.testing.assert_frame_equal(fit.to_frame(), expected.to_frame())
    assert "'s1_want_curse' was" in fit["s1_want_curse"].format_report()


def test_clusters_of_duplicates_give_the_original_robust_errors():
    fit, ids = ag.rasch_model(ITEMS), np.repeat(np.arange(316), 2)
    doubled = ag.rasch_model(ITEMS.to_numpy()[ids]).clustered(ids)
    assert_allclose(doubled.standard_errors, [np.linalg.norm(x.influence) for x in fit.values()])
    errors = [x.person_separation_reliability.standard_error for x in (doubled, fit)]
    assert_allclose(*errors, rtol=0.01)
    with pytest.raises(ValueError, match="clustered"):
        doubled.test_goodness_of_fit()


def test_invalid_items_are_named():
    with pytest.raises(ValueError, match=r"items has 2 in column 'x', row 7"):
        ag.rasch_model(ITEMS.assign(x=2 * (ITEMS.index == 7)))
    with pytest.raises(ag.UndefinedError, match=r"items.*'x'.*connected"):
        ag.rasch_model(ITEMS.assign(x=1))
    with pytest.raises(ag.UndefinedError, match="connected"):  # two booklets with no common item
        ag.rasch_model(pd.concat([ITEMS.iloc[:150, :4], ITEMS.iloc[150:, 4:7]]))
    with pytest.raises(ValueError, match="items has 301"):
        ag.rasch_model(ag.simulate.binary_items(9, np.zeros(301), rng=1))


def test_invalid_groups_are_named():
    fit, gender = ag.rasch_model(ITEMS), AGGRESSION["gender"]
    with pytest.raises(ValueError, match=r"groups.*row 3"):
        fit.test_goodness_of_fit(gender.mask(gender.index == 3))
    with pytest.raises(ag.UndefinedError, match=r"groups.*'other'"):
        fit.test_goodness_of_fit(gender.mask(gender.index == 3, "other"))
    with pytest.raises(ag.UndefinedError, match=r"groups.*'f'"):
        fit.test_goodness_of_fit(["f"] * 316)


def test_simulated_items_follow_the_logistic_curve():
    x = ag.simulate.binary_items(40_000, [-1, 1], discriminations=[1, 2], ability_sd=0, rng=1)
    assert_allclose(x.mean(axis=0), special.expit([1, -2]), atol=0.01)
    with pytest.raises(ValueError, match="discriminations"):
        ag.simulate.binary_items(5, [0, 1], discriminations=[1, 2, 3])
