"""Alpha, item analysis and the reliability curve on rows with missing items."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from item_support import REFERENCE, compute_weighted_em, delete_cells, draw_items
from numpy.testing import assert_allclose
from support import compute_numerical_influence

import agreelib as ag
from agreelib.reliability import em, find_missing_patterns

BFI = ag.datasets.load("bfi")


def compute_alpha(covariance):
    return len(covariance) / (len(covariance) - 1) * (1 - covariance.trace() / covariance.sum())


def test_em_equals_lavaan():
    alpha = ag.cronbach_alpha(BFI.loc[:, "n1":"n5"])
    assert (alpha.n, alpha.n_dropped) == (2800, 0) and "106 rows" in repr(alpha)
    assert_allclose(alpha.estimate, REFERENCE["neuroticism"]["alpha"], atol=1e-6)
    items, expected = delete_cells(BFI.loc[:, "a1":"a5"].head(300)), REFERENCE["agreeableness"]
    assert_allclose(ag.cronbach_alpha(items, reverse="a1").estimate, expected["alpha"], atol=1e-5)
    sd = ag.item_analysis(items, reverse="a1")["sd"]
    assert_allclose(sd * np.sqrt(299 / 300), expected["sd"], atol=1e-4)


def test_em_and_its_influence_equal_brute_force():
    x, signs = draw_items(25, [1, 1.5, -1, 0.7], 0.2), np.array([1, 1, -1, 1])
    mean, covariance = compute_weighted_em(x * signs, np.ones(25))
    alpha, table = ag.cronbach_alpha(x, reverse=[2]), ag.item_analysis(x, reverse=[2])
    assert_allclose(alpha.estimate, compute_alpha(covariance), atol=1e-8)
    assert_allclose(table["mean"], mean + (signs < 0) * (np.nanmin(x) + np.nanmax(x)), atol=1e-7)
    assert_allclose(table["alpha_if_deleted"][0], compute_alpha(covariance[1:, 1:]), atol=1e-7)
    curve = ag.backward_reliability_curve(x, reverse=[2])
    assert_allclose(curve.table["alpha"].iloc[0], alpha.estimate)
    for step in 1e-4 * np.random.default_rng(1).normal(size=(4, 25)):
        upper, lower = (compute_weighted_em(x * signs, 1 + s)[1] for s in (step, -step))
        expected = (compute_alpha(upper) - compute_alpha(lower)) / 2
        assert_allclose(alpha.influence @ step, expected, atol=1e-10)


def test_em_is_consistent_when_items_are_missing_at_random():
    x = ag.simulate.parallel_items(20_000, 4, 0.5, rng=1)
    x[x[:, 0] > 0, 3] = np.nan
    assert abs(ag.cronbach_alpha(x).estimate - 0.8) < 0.01
    assert ag.cronbach_alpha(pd.DataFrame(x).dropna()).estimate < 0.7


def test_pairwise_fallback_equals_psych():
    items = delete_cells(BFI[["n1", "n2", "n3", "n4", "n5", "e1", "e2", "c4", "c5"]].head(12))
    alpha = ag.cronbach_alpha(items)
    assert_allclose(alpha.estimate, REFERENCE["pairwise_alpha"], rtol=1e-10)
    assert "pairwise" in repr(alpha) and "pairwise" in repr(ag.backward_reliability_curve(items))


def test_pairwise_influence_is_the_derivative_in_each_weight(monkeypatch):
    monkeypatch.setattr(em, "MAX_EM_CELLS", 100)
    x = draw_items(20, [1, 1, 2], 0.2)

    def compute_pairwise_alpha(weights):
        covariance = np.empty((3, 3))
        for pair in np.ndindex(3, 3):
            used = ~np.isnan(x[:, pair]).any(axis=1)
            value = np.cov(x[used][:, pair].T, aweights=weights[used], ddof=0)[0, 1]
            covariance[pair] = value * used.sum() / (used.sum() - 1)
        return compute_alpha(covariance)

    alpha = ag.cronbach_alpha(x)
    assert "size limit" in repr(alpha)
    assert_allclose(
        alpha.influence, compute_numerical_influence(compute_pairwise_alpha, 20), atol=1e-8
    )


def test_nonconvergence_and_a_constant_item_give_pairwise_covariances():
    x = draw_items(3000, [1, 1, 1])
    x[np.argsort(x[:, 0])[20:], 2] = np.nan
    assert "did not converge" in repr(ag.cronbach_alpha(x))
    constant = np.column_stack([draw_items(30, [1, 1], 0.2), np.full(30, 0.1)])
    assert ag.item_analysis(constant)["sd"][2] == 0


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: x * 1e-150,
        lambda x: x * 1e150,
        lambda x: x + 1e12,
        pl.DataFrame,
        np.asfortranarray,
    ],
)
def test_units_containers_and_row_order_preserve_the_result(transform):
    x = np.round(draw_items(60, [1, 2, 1, 1], 0.15))
    original, expected = x.copy(), ag.cronbach_alpha(x)
    result = pickle.loads(pickle.dumps(ag.cronbach_alpha(transform(x[::-1]))))
    assert_allclose([result.estimate, result.low], [expected.estimate, expected.low], rtol=1e-10)
    assert_allclose(result.influence[::-1], expected.influence, atol=1e-10)
    np.testing.assert_array_equal(x, original)


def test_only_empty_rows_are_dropped():
    x = draw_items(30, [1, 1, 1])
    alpha = ag.cronbach_alpha(np.vstack([x, np.full(3, np.nan)]))
    assert (alpha.n, alpha.n_dropped) == (30, 1) and "incomplete" not in repr(alpha)
    assert_allclose(alpha.estimate, ag.cronbach_alpha(x).estimate)


def test_feldt_uses_the_mean_pairwise_count():
    items = pd.DataFrame(draw_items(40, [1, 1, 1], 0.2))
    counts = items.notna().T.astype(int) @ items.notna().astype(int)
    expected = counts.to_numpy()[np.triu_indices(3, 1)].mean()
    assert_allclose(ag.cronbach_alpha(items).get_interval_method("feldt").n, expected)


def test_unidentified_covariances_are_named():
    items = pd.DataFrame(draw_items(30, [1, 1, 1]), columns=list("abc"))
    with pytest.raises(ag.UndefinedError, match=r"items.*empty.*'c'"):
        ag.cronbach_alpha(items.assign(c=np.nan))
    with pytest.raises(ag.UndefinedError, match=r"items 'b', 'c'"):
        ag.cronbach_alpha(items.assign(b=items["b"][:15], c=items["c"][15:]))


def test_parallel_model_refuses_to_drop_over_half_of_the_rows():
    items = pd.DataFrame(draw_items(30, [1, 1, 1])).reindex(range(70))
    items.loc[:14, 0] = np.nan
    assert ag.parallel_model(items).n == 15
    items.loc[15, 0] = np.nan
    with pytest.raises(ValueError, match=r"items has 14 .* 30 .*dropna"):
        ag.parallel_model(items)
    assert ag.parallel_model(items.dropna()).n == 14


def test_patterns_of_many_columns_are_distinguished():
    is_missing = np.tile(np.eye(100, dtype=bool), (2, 1))
    patterns, codes = find_missing_patterns(is_missing)
    assert len(patterns) == 100 and (patterns[codes] == is_missing).all()


@pytest.mark.parametrize(("n", "k"), [(12, 301), (320, 301), (6, 30_000)])
def test_alpha_of_many_items_equals_that_of_the_pairwise_matrix(n, k):
    items = draw_items(n, np.ones(301), 0.02)
    copy_count = -(-k // 301)
    covariance = pd.DataFrame(items).cov().to_numpy()
    alpha = ag.cronbach_alpha(np.tile(items, copy_count))
    ratio, size = covariance.trace() / covariance.sum() / copy_count, 301 * copy_count
    assert_allclose(1 - alpha.estimate, 1 - size / (size - 1) * (1 - ratio), rtol=1e-8)
    assert "pairwise" in repr(alpha) and alpha.low < alpha.estimate < alpha.high


def test_pairwise_sums_equal_the_pairwise_matrix(monkeypatch):
    monkeypatch.setattr(em, "MAX_EM_CELLS", 100)
    items = draw_items(20, [1, 1, 2, -1, 1], 0.2)
    items[:, 4] = items[:, 0] ** 2  # two items with the same missing rows
    expected = ag.cronbach_alpha(items, reverse=[3])
    monkeypatch.setattr("agreelib.reliability.alpha.MAX_EM_ITEMS", 2)
    actual = ag.cronbach_alpha(items, reverse=[3])
    assert_allclose(actual.estimate, expected.estimate, rtol=1e-12)
    assert_allclose(actual.influence, expected.influence, atol=1e-12)
    assert repr(actual) == repr(expected)


def test_many_items_must_be_observed_together():
    items = draw_items(10, np.ones(400), 0)
    items[:5, 7] = items[5:, 390] = np.nan
    with pytest.raises(ag.UndefinedError, match="items 7, 390"):
        ag.cronbach_alpha(items)


def test_negative_pairwise_variance_is_not_reported_as_constant_totals():
    items = [[9, -9], [-9, 9], [0, np.nan], [0, np.nan], [np.nan, 0]]
    with pytest.raises(ag.UndefinedError, match=r"items.*pairwise.*negative"):
        ag.cronbach_alpha(items)


def test_unidentified_em_covariance_falls_back_to_pairwise():
    items = np.array([[-38, 209], [-38, 208], [-40, np.nan]])
    alpha, rescaled = ag.cronbach_alpha(items), ag.cronbach_alpha(items / 10)
    assert "pairwise" in repr(alpha)
    assert_allclose(rescaled.influence, alpha.influence, atol=1e-10)


def test_compressed_patterns_give_the_same_fit(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1)) + rng.normal(size=(600, 4))
    x[(rng.random(x.shape) < 0.15) | (x[:, [0]] > 1) & (np.arange(4) == 1)] = np.nan
    monkeypatch.setattr(em, "_MIN_COMPRESSED_ROWS", len(x))
    expected, expected_table = ag.cronbach_alpha(x), ag.item_analysis(x)
    monkeypatch.setattr(em, "_MIN_COMPRESSED_ROWS", 0)
    monkeypatch.setattr("agreelib._blocks.BLOCK_SIZE", 28)
    actual = ag.cronbach_alpha(x)
    assert actual.details == expected.details
    assert "EM covariances" in actual.details["incomplete"]
    assert actual.influence == pytest.approx(expected.influence, abs=1e-10)
    pd.testing.assert_frame_equal(ag.item_analysis(x), expected_table, rtol=1e-9)
