"""The counting and linear algebra under placement values, against brute force."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import rankdata

import agreelib as ag
from agreelib import _blocks
from agreelib.placement import counting, create_jackknife, linalg, read_sample

COLUMNS = {"status": "disease", "marker": "marker"}


@pytest.fixture
def data():
    rng = np.random.default_rng(1)
    sample = ag.simulate.pepe_cai_design(90, 110, rng=rng).sample(frac=1, random_state=1)
    return sample.assign(centre=rng.integers(4, size=200), id=rng.integers(70, size=200))


@pytest.mark.parametrize("block_size", [1, 7, 2**15])
@pytest.mark.parametrize("level_count", [3, 10_000])
def test_counts_within_groups_equal_brute_force(block_size, level_count, monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", block_size)
    rng = np.random.default_rng(1)
    ranks, query_ranks = rng.integers(level_count, size=60), rng.integers(level_count, size=50)
    groups, query_groups = rng.choice([1, 2, 4], 60), rng.integers(6, size=50)
    above, tied = counting.count_within_groups(ranks, groups, query_ranks, query_groups)
    is_same_group = groups == query_groups[:, None]
    assert (above == (is_same_group & (ranks > query_ranks[:, None])).sum(axis=1)).all()
    assert (tied == (is_same_group & (ranks == query_ranks[:, None])).sum(axis=1)).all()


@pytest.mark.parametrize("n", [8, 31, 32, 33])
def test_row_ranks_separate_adjacent_floats_and_tie_signed_zeros(n):
    rng = np.random.default_rng(n)
    steps = 1 + np.finfo(float).eps * rng.permutation(n)
    special = np.resize([0.0, -0.0, np.inf, -np.inf, 5e-324, -5e-324, 1], n)
    rows = [rng.normal(size=n), steps, -steps, special]
    for values in (*np.array(rows)[:, None], np.array([*rows, np.full(n, np.nan)])):
        expected = rankdata(values[:4], "dense", axis=1) - 1
        assert (counting.compute_row_ranks(values)[:4] == expected).all()


@pytest.mark.parametrize("ties", ["half", "exclude"])
@pytest.mark.parametrize("cluster", [None, "id"])
def test_jackknife_counts_equal_those_after_deleting_each_unit(data, cluster, ties):
    data = data.assign(marker=data["marker"].round()).query("centre > 0 or disease == 0")
    sample = read_sample(data, "disease", "marker", None, None, "centre", None, ties, cluster)
    row_indices = np.arange(len(data))
    jackknife = create_jackknife(sample, row_indices)
    unit, expected = row_indices if cluster is None else sample.cluster, []
    for case, row in enumerate(row_indices[sample.is_case]):
        is_control = ~sample.is_case & (sample.group == sample.group[row])
        for deleted_unit in np.unique(unit[is_control]):
            differences = sample.marker[is_control & (unit != deleted_unit)] - sample.marker[row]
            tied = (differences == 0).sum() * (ties == "half")
            expected.append([deleted_unit, case, (differences > 0).sum(), tied, len(differences)])
    assert np.column_stack([jackknife.deleted_unit, *jackknife.replicates]).tolist() == expected


@pytest.mark.parametrize("batch_size", [1, 3, 4])
def test_cross_products_equal_their_definition(batch_size, monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", 64)
    rng = np.random.default_rng(1)
    x, weights = rng.normal(size=(50, 3)), rng.random((batch_size, 50))
    expected = np.einsum("bi,ij,ik->bjk", weights, x, x)
    np.testing.assert_allclose(linalg.compute_cross_products(x, weights), expected)


def test_single_system_has_the_same_solution_and_failures_as_a_stack():
    matrices = np.array([[[1, r], [r, 1]] for r in (0.5, 1 - 1e-9, 1 - 1e-12, 1, 2, np.nan)])
    vectors = np.tile([1.0, 2.0], (len(matrices), 1))
    expected = linalg.solve_systems(matrices, vectors)
    assert np.isnan(expected).all(axis=1).tolist() == [False] * 2 + [True] * 4
    for i, solution in enumerate(expected):
        actual = linalg.solve_systems(matrices[[i]], vectors[[i]])[0]
        np.testing.assert_allclose(actual, solution, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"adjust": "z1 + z2", "scale": ["z2"]},
        {"adjust": ["z2"], "method": "alonzo-pepe"},
        {"by": "centre", "adjust": ["z2"]},
        {"by": "z1", "cluster": "id"},
    ],
)
def test_roc_regression_does_not_depend_on_the_block_size(data, options, monkeypatch):
    options = COLUMNS | options | {"covariates": ["z1", "z2"], "n_resamples": 6, "rng": 1}
    original, expected = data.copy(), ag.roc_regression(data, **options).summary()
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", 53)
    pd.testing.assert_frame_equal(ag.roc_regression(data, **options).summary(), expected, rtol=1e-8)
    pd.testing.assert_frame_equal(data, original)


@pytest.mark.parametrize("create_table", [pl.DataFrame, pa.table, pa.record_batch])
def test_unused_columns_of_an_arrow_table_change_no_result_or_error(data, create_table):
    table = create_table({name: values.to_numpy() for name, values in data.items()})
    for adjust in (["z1", "z2"], "z2", "z1 + z2"):
        options = COLUMNS | {"adjust": adjust, "by": "centre"}
        expected = ag.placement_values(data.reset_index(), **options)
        pd.testing.assert_series_equal(ag.placement_values(table, **options), expected)
    with pytest.raises(ValueError, match=r"adjust.*'z3'.*'centre'"):
        ag.placement_values(table, **COLUMNS, adjust=["z3"])
