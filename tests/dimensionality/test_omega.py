"""Omega, against lavaan, closed forms and numerical derivatives."""

import pickle

import numpy as np
import pandas as pd
import pytest
from item_support import REFERENCE, compute_weighted_em, delete_cells, draw_items
from numpy.testing import assert_allclose
from scipy import optimize

import agreelib as ag
from agreelib.dimensionality import one_factor

BFI = ag.datasets.load("bfi")


def create_exact_sample(covariance):
    scores = ag.simulate.Questionnaire([0] * len(covariance)).sample(20, exact=True, rng=1)
    return scores.to_numpy() @ np.linalg.cholesky(covariance).T


@pytest.mark.parametrize(
    ("name", "items", "reverse"),
    [
        ("neuroticism", BFI.loc[:, "n1":"n5"], ()),
        ("agreeableness", delete_cells(BFI.loc[:, "a1":"a5"].head(300)), ["a1"]),
    ],
)
def test_omega_equals_lavaan(name, items, reverse):
    omega, expected = ag.mcdonald_omega(items, reverse=reverse), REFERENCE[name]
    assert_allclose(omega.estimate, expected["omega"], atol=1e-5)
    assert_allclose(omega.loadings, expected["loadings"], atol=1e-4)
    assert_allclose(omega.error_variances, expected["error_variances"], atol=2e-4)
    assert omega.loadings.index.equals(items.columns)


@pytest.mark.parametrize("loadings", [[0.9, 0.9, 0.3], [0.6] * 5, [0.8, 0.7, -0.4, 0.0, 0.5]])
def test_a_population_is_recovered(loadings):
    model = ag.simulate.Questionnaire(loadings)
    omega = ag.mcdonald_omega(model.sample(30, exact=True, rng=1))
    assert_allclose(omega.estimate, model.reliability, rtol=1e-10)
    assert_allclose(omega.standardized_loadings, loadings, atol=1e-9)
    assert_allclose(omega.residual_correlations, 0, atol=1e-9)
    assert ("Negative loading: 'X3'" in repr(omega)) == (min(loadings) < 0)


@pytest.mark.parametrize(
    ("loadings", "missing", "is_bounded"),
    [([1, 2, -1, 0.7, 1], 0, False), ([1, 2, -1, 0.7], 0.15, False), ([1, 1, -1, 1], 0, True)],
)
def test_influence_is_the_derivative_in_the_weights(loadings, missing, is_bounded):
    x = draw_items(40, loadings, missing, seed=2)
    if is_bounded:
        x[:, 0] = x[:, 0] / 2 + x[:, 1] - x[:, 2] + x[:, 3]
    omega, keyed = ag.mcdonald_omega(x, reverse=[2]), x * np.sign(loadings)
    assert ("Heywood" in repr(omega)) == is_bounded
    for direction in np.random.default_rng(1).normal(size=(3, 40)):
        upper, lower = (
            ag.mcdonald_omega(create_exact_sample(compute_weighted_em(keyed, 1 + step)[1]))
            for step in (1e-4 * direction, -1e-4 * direction)
        )
        expected = (upper.estimate - lower.estimate) / 2e-4
        assert_allclose(omega.influence @ direction, expected, atol=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_a_general_optimiser_finds_no_better_fit(seed):
    model = ag.simulate.Questionnaire([0.7] * 6, "AAABBB", 0.3)
    items, rng = model.sample(40, rng=seed), np.random.default_rng(seed)
    correlations, omega = items.corr().to_numpy(), ag.mcdonald_omega(items)

    def compute_discrepancy(x):
        covariance = np.outer(x[:6], x[:6]) + np.diag(x[6:])
        return np.linalg.slogdet(covariance)[1] + np.linalg.solve(covariance, correlations).trace()

    bounds = [(-1, 1)] * 6 + [(0.005, 2)] * 6
    fits = [optimize.minimize(compute_discrepancy, x, bounds=bounds) for x in rng.random((3, 12))]
    fitted = np.append(omega.standardized_loadings, omega.error_variances / items.var(ddof=0))
    assert compute_discrepancy(fitted) <= min(fit.fun for fit in fits) + 1e-9


@pytest.mark.parametrize(("unit", "offset"), [(1e-150, 0), (1e150, 0), (1, 1e12), (-1, 0)])
def test_units_and_order_preserve_the_result(unit, offset):
    x = np.round(draw_items(60, [1, 2, 1, 1], 0.1))
    expected = ag.mcdonald_omega(x)
    result = pickle.loads(pickle.dumps(ag.mcdonald_omega(x[::-1, ::-1] * unit + offset)))
    assert_allclose([result.estimate, result.low], [expected.estimate, expected.low], rtol=1e-8)
    assert_allclose(result.loadings[::-1] / abs(unit), expected.loadings, rtol=1e-8)


def test_interval_is_truncated_at_zero():
    omega = ag.mcdonald_omega(ag.simulate.Questionnaire([0.3] * 4).sample(12, exact=True, rng=1))
    assert omega.low == 0 and omega.estimate < omega.high < 1


def test_undefined_models_name_the_cause(monkeypatch):
    items = pd.DataFrame(draw_items(30, [1, 1, 1, 1]), columns=list("abcd"))
    for table, pattern in [
        (items[["a", "b"]], "2 columns"),
        (items.assign(d=1), "constant.*'d'"),
        (items.assign(d=items["a"]), "singular"),
        (items.assign(d=items["a"][3:]), "incomplete.*singular"),
        (create_exact_sample(np.eye(4)), "not identified"),
        (ag.simulate.Questionnaire([0.7, 0.7, 0]).sample(9, exact=True, rng=1), "not identified"),
    ]:
        with pytest.raises(ag.UndefinedError, match=f"items.*{pattern}"):
            ag.mcdonald_omega(table)
    with pytest.raises(ValueError, match="items has 301"):
        ag.mcdonald_omega(draw_items(5, [1] * 301))
    monkeypatch.setattr(one_factor, "MAX_NEWTON_ITERATIONS", 1)
    with pytest.raises(ag.UndefinedError, match="converge"):
        ag.mcdonald_omega(items)
