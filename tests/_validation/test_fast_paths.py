"""Each shortcut of the readers gives the result of the general path."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import agreelib as ag
from agreelib import _blocks, _validation
from agreelib._validation import categories, codes, containers


@pytest.mark.parametrize("first", [1, 1.5, True, "a", None])
@pytest.mark.parametrize("last", [2, 2.5, False, None, "1.10", 2**53 + 1, 2**70, np.nan, pd.NA])
def test_list_of_rows_is_converted_as_a_tuple_of_rows(monkeypatch, first, last):
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", 4)
    rows = [[first, 0], (3, 4), [5, 6], [7, 8], [9, last]]
    actual, expected = (containers.read_table("x", x, 2).values for x in (rows, tuple(rows)))
    assert actual.dtype == expected.dtype
    assert repr(actual.tolist()) == repr(expected.tolist())


def test_ragged_rows_with_a_rectangular_cell_count_raise():
    with pytest.raises(ValueError, match="items has rows of different lengths"):
        ag.cronbach_alpha([[1, 2], [3], [4, 5, 6]])


@pytest.mark.parametrize(
    "cells", [["1", " 2.5", None, "", "1", np.nan], [1.0, 2.5, None, pd.NA, 1.0, np.nan]]
)
def test_cells_of_one_type_are_parsed_as_numbers(cells):
    values = _validation.read_numbers("x", pd.Series(cells, dtype=object)).values
    assert_array_equal(values, [1, 2.5, np.nan, np.nan, 1, np.nan])


def test_invalid_text_is_reported_in_its_own_row():
    with pytest.raises(ValueError, match="x has 'two' in row 3"):
        _validation.read_numbers("x", ["1", "1", "1", "two", "three"])


@pytest.mark.parametrize("dtype", [float, np.float32, np.int64, np.int8, bool])
@pytest.mark.parametrize("offset", [0, 10**9])
def test_sums_from_validation_give_the_same_alpha(monkeypatch, dtype, offset):
    rng = np.random.default_rng(0)
    items = (rng.integers(3, size=(101, 1)) + rng.integers(40, size=(101, 4)) // 13).astype(dtype)
    expected = ag.cronbach_alpha(items)
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", 20)
    shifted = items + offset if dtype in (float, np.int64) else items
    actual = ag.cronbach_alpha(np.asfortranarray(shifted))
    assert actual.estimate == pytest.approx(expected.estimate, rel=1e-12)
    assert actual.influence == pytest.approx(expected.influence, abs=1e-7 * expected.standard_error)


def test_missing_code_in_the_last_block_is_found(monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", 20)
    items = np.asfortranarray(np.random.default_rng(0).integers(1, 6, size=(101, 4)))
    items[-1, -1] = 99
    with pytest.raises(ValueError, match=r"items.*\(99\)"):
        ag.cronbach_alpha(items)


@pytest.mark.parametrize("low", [0, 7, -3])
@pytest.mark.parametrize("n", [255, 256, 300])
def test_integer_ids_are_numbered_in_order_of_first_appearance(monkeypatch, low, n):
    monkeypatch.setattr(codes, "_MIN_ID_RANGE", 10)
    ids = np.random.default_rng(n).integers(low, 200, size=n)
    expected, levels = pd.factorize(ids)
    column = _validation.read_groups("ids", ids)
    assert_array_equal(column.values, expected)
    assert column.labels == levels.tolist()
    assert_array_equal(_validation.read_clusters("ids", ids, _validation.Rows(n)), expected)


def test_polars_enum_keeps_its_order_and_nulls():
    series = pl.Series(["low", None, "high"], dtype=pl.Enum(["low", "medium", "high"]))
    column = _validation.read_labels("x", series)
    assert (column.values.tolist(), column.labels) == ([0, -1, 2], ["low", "medium", "high"])


@pytest.mark.parametrize("convert", [pl.Series.clone, pl.Series.to_arrow])
@pytest.mark.parametrize("levels", [["b", "", " a", "é", "1"], ["b", None, "a"], [None]])
def test_repeated_text_is_converted_unchanged(convert, levels):
    cells = [*levels * 2100, levels[0] and "late"]
    assert (
        _validation.convert_to_pandas(convert(pl.Series(cells, dtype=pl.String))).tolist() == cells
    )


def read_outcome(table, options):
    try:
        data = _validation.read_rating_table("ratings", table, *options)
    except ValueError as error:
        return str(error)
    table = np.array(data.codes).tolist()
    return table, repr(data.categories), data.scores.tolist(), data.is_complete, data.rows.total


@pytest.mark.parametrize("seed", range(60))
def test_pooled_ratings_equal_those_read_by_column(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(rng.choice([2, 5, 12, 30]), size=(30, rng.integers(2, 6)))
    match seed % 6:
        case 0:
            table[:, 1] = 40 + table[:, 1] % 2  # no label in common
        case 1:
            table = np.where(rng.random(table.shape) < 0.3, np.nan, table / 2)
        case 2:
            table[5, 1] = 99
        case 3:
            table[:12, 0], table = np.arange(12), pd.DataFrame(table[:12], copy=False)
        case 4:
            table = table > 0
    for options in [(None, None), (None, "weights"), (range(12), None)]:
        actual = read_outcome(table, options)
        with monkeypatch.context() as patch:
            patch.setattr(categories, "_POOLING_THRESHOLD", 0)
            assert actual == read_outcome(table, options)
