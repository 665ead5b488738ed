"""Alpha and item analysis, against R, their definitions and ill-conditioned inputs."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from support import compute_numerical_influence, load_reference_rows, parametrize_reference

import agreelib as ag

FIVE_SUBJECTS = np.transpose([(1, 2, 3, 4, 5), (2, 1, 4, 3, 5), (1, 3, 2, 5, 4)])


def compute_weighted_alpha(x, weights=None):
    covariance, k = np.cov(x.T, aweights=weights, ddof=0), x.shape[1]
    return k / (k - 1) * (1 - covariance.trace() / covariance.sum())


def draw_likert_items(n, k, seed=0):
    return np.clip(np.round(3 + ag.simulate.parallel_items(n, k, 0.5, rng=seed)), 1, 5)


@parametrize_reference("alpha", "psych", complete_cases=True)
def test_alpha_and_item_analysis_equal_r(entry):
    inputs, values = entry["inputs"], entry["values"]
    items = load_reference_rows(entry)[inputs["columns"]].dropna()
    reverse = inputs.get("reverse", ())
    alpha, table = (
        ag.cronbach_alpha(items, reverse=reverse),
        ag.item_analysis(items, reverse=reverse),
    )
    assert alpha.n == inputs["n"]
    assert_allclose(alpha.estimate, values["estimate"], rtol=1e-12)
    limits = alpha.confidence_interval(method="feldt")
    assert_allclose(limits, [values["ci_low"], values["ci_high"]], rtol=1e-9)
    assert_allclose(table["alpha_if_deleted"], values["alpha_if_deleted"], rtol=1e-11)
    assert_allclose(table["item_rest_correlation"], values["item_rest_r"], rtol=1e-11)


def test_worked_examples():
    alpha = ag.cronbach_alpha(FIVE_SUBJECTS)
    assert_allclose(alpha.estimate, 0.8382, atol=5e-5)
    assert_allclose(alpha.confidence_interval(method="feldt"), [0.1827, 0.9820], atol=5e-5)
    assert_allclose(ag.cronbach_alpha([[1, 3], [2, 4], [3, 1], [4, 2]]).estimate, -3)


def test_an_unreversed_item_is_named_and_not_reversed():
    items = [[1, 2, 5], [2, 2, 4], [3, 4, 3], [4, 3, 1], [5, 5, 2], [4, 5, 1]]
    given, keyed = ag.cronbach_alpha(items), ag.cronbach_alpha(items, reverse=[2])
    assert_allclose([given.estimate, keyed.estimate], [-2.2875, 0.9261363636], rtol=1e-9)
    assert "with the rest: 0, 2." in repr(given) and "Negatively" not in repr(keyed)


@pytest.mark.parametrize("seed", range(3))
def test_influence_is_the_derivative_in_each_weight(seed):
    x = draw_likert_items(25, 4, seed)
    expected = compute_numerical_influence(
        lambda w: compute_weighted_alpha(x * [1, -1, 1, 1], w), len(x)
    )
    assert_allclose(ag.cronbach_alpha(x, reverse=[1]).influence, expected, atol=1e-8)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [float, int, np.uint8])
@pytest.mark.parametrize("shape", [(32768, 2), (32769, 2), (30_000, 5), (9000, 20), (5, 300)])
def test_blocks_and_memory_layouts_preserve_the_result(shape, dtype, order):
    x = draw_likert_items(*shape)
    given = np.array(x, dtype, order=order)
    alpha, centred = ag.cronbach_alpha(given), x - x.mean(axis=0)
    totals, squares, k = centred.sum(axis=1) ** 2, (centred**2).sum(axis=1), shape[1]
    influence = k / (k - 1) * (squares.sum() / totals.sum() * totals - squares) / totals.sum()
    assert_allclose(alpha.estimate, compute_weighted_alpha(x), rtol=1e-10)
    assert_allclose(alpha.influence, influence, atol=1e-12)
    assert_allclose(ag.item_analysis(given)["sd"], x.std(axis=0, ddof=1), rtol=1e-10)
    assert (given == x).all()


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: x * 1e-12,
        lambda x: x * 1e-200,
        lambda x: x * 1e200,
        lambda x: x + 1e9,
        lambda x: x + np.array([0, 1e15, -1e12]),
        lambda x: x.astype(np.int64) + 2**62,
        lambda x: x.astype(np.int64) - 2**62,
        lambda x: x.astype(np.uint64) + np.uint64(2**63),
    ],
)
def test_scale_and_origin_preserve_precision(transform):
    x = draw_likert_items(50, 3)
    original, transformed = ag.cronbach_alpha(x), ag.cronbach_alpha(transform(x))
    assert_allclose(transformed.estimate, original.estimate, rtol=1e-12)
    assert_allclose(transformed.influence, original.influence, atol=1e-13)
    columns = ["item_rest_correlation", "alpha_if_deleted"]
    assert_allclose(
        ag.item_analysis(transform(x))[columns], ag.item_analysis(x)[columns], rtol=1e-11
    )


def test_a_reversed_item_becomes_min_plus_max_minus_itself():
    items = pd.DataFrame(draw_likert_items(40, 3), columns=["a", "b b", "c"])
    reversed_items = items.assign(c=items["c"].min() + items["c"].max() - items["c"])
    for reverse in (["c"], "c", {"c"}, ["c", "c"]):
        pd.testing.assert_frame_equal(
            ag.item_analysis(items, reverse=reverse), ag.item_analysis(reversed_items)
        )
    with pytest.raises(ValueError, match=r"reverse.*'d'.*'a', 'b b', 'c'"):
        ag.cronbach_alpha(items, reverse=["d"])


def test_a_constant_item_has_no_correlation():
    table = ag.item_analysis(np.column_stack([draw_likert_items(30, 2), np.full(30, 0.1)]))
    assert table["sd"][2] == 0
    assert table["item_rest_correlation"].isna().tolist() == [False, False, True]


def test_identical_items_have_no_interval():
    alpha = ag.cronbach_alpha(np.repeat([[0.1], [0.7], [0.2], [0.9]], 3, axis=1))
    assert_allclose(alpha.estimate, 1)
    for method in (None, "wald", "feldt"):
        assert np.isnan(
            [*alpha.confidence_interval(method=method), *alpha.test(method=method)]
        ).all()
    assert "the standard error is 0" in repr(alpha)


@pytest.mark.parametrize(
    "items",
    [
        np.empty((0, 3)),
        np.empty((0, 3), dtype=int),
        [[1, 2, 3]],
        [[0.1, 0.3]] * 7,
        [[1, 2], [2, 1]],
        [[0.1, 0.9], [0.3, 0.7], [0.6, 0.4]],
        [[1, None], [2, None], [3, None]],
    ],
)
@pytest.mark.parametrize("measure", [ag.cronbach_alpha, ag.backward_reliability_curve])
def test_no_variance_is_undefined(measure, items):
    with pytest.raises(ag.UndefinedError, match="items"):
        measure(items)


def test_too_many_items_for_a_matrix_are_rejected():
    wide = draw_likert_items(4, 1001)
    assert_allclose(ag.cronbach_alpha(wide).estimate, compute_weighted_alpha(wide))
    with pytest.raises(ValueError, match=r"items.*1,001"):
        ag.item_analysis(wide)


@pytest.mark.parametrize("dtype", [int, float, np.int8, np.uint8])
@pytest.mark.parametrize("offset", [0, 120])
def test_reversed_mean_uses_the_range_of_all_items(dtype, offset):
    scores = {"q1": [1, 2, 1, 2, 1, 2], "q2": [5, 4, 5, 3, 4, 1], "q3": [5, 3, 4, 4, 5, 2]}
    items = (pd.DataFrame(scores) + offset).astype(dtype)
    expected = np.array([4.5, 22 / 6, 23 / 6]) + offset
    assert_allclose(ag.item_analysis(items, reverse=["q1"])["mean"], expected)
    assert_allclose(ag.parallel_model(items, reverse=["q1"]).item_effects, expected)


def test_range_for_reversal_includes_incomplete_rows():
    items = [[1, 3, 4], [2, 4, 4], [2, 2, 3], [1, 3, 2], [None, 5, 4]]
    assert_allclose(ag.parallel_model(items, reverse=[0]).item_effects[0], 6 - 1.5)


@pytest.mark.parametrize(
    "function",
    [
        ag.cronbach_alpha,
        ag.item_analysis,
        ag.parallel_model,
        ag.backward_reliability_curve,
        ag.plot.scree,
        ag.plot.item_correlations,
        ag.plot.alpha_if_deleted,
        lambda x: ag.parallel_model([*x[1:], [2, 1, 1]]).goodness_of_fit,
        lambda x: ag.cohen_kappa(*np.transpose(x)[:2]),
        lambda x: ag.kappa_model(*np.transpose(x)[:2]),
        lambda x: ag.krippendorff_alpha(np.array(x)[:, :2], level="nominal"),
    ],
)
def test_error_after_row_deletion_counts_the_dropped_rows(function):
    complete = [[1, 1, 1]] * 5
    with pytest.raises(ag.UndefinedError, match="2 of 7"):
        function([*complete, [None] * 3, [None] * 3])
    with pytest.raises(ag.UndefinedError) as error:
        function(complete)
    assert "dropped" not in str(error.value)


@pytest.mark.parametrize("seed", range(5))
def test_interval_is_unchanged_by_clusters_of_one_row(seed):
    alpha = ag.cronbach_alpha(draw_likert_items(20, 4, seed))
    assert_allclose(alpha.clustered(range(20)).confidence_interval(), alpha.confidence_interval())


def test_interval_is_unchanged_by_copies_within_clusters():
    items = draw_likert_items(20, 4)
    copies = ag.cronbach_alpha(items.repeat(3, axis=0)).clustered(np.arange(20).repeat(3))
    assert_allclose(copies.confidence_interval(), ag.cronbach_alpha(items).confidence_interval())


@pytest.mark.parametrize("create_table", [pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "measure",
    [ag.cronbach_alpha, ag.item_analysis, ag.parallel_model, ag.backward_reliability_curve],
)
def test_table_libraries_give_the_same_result(measure, create_table):
    columns = dict(zip("abc", draw_likert_items(20, 3).T.tolist(), strict=True))
    columns["a"][3] = None
    expected = measure(pd.DataFrame(columns), reverse=["b"])
    assert repr(measure(create_table(columns), reverse=["b"])) == repr(expected)
