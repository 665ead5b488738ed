"""The input readers, on every container and dtype."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from agreelib._validation import (
    align_columns,
    read_events,
    read_groups,
    read_labels,
    read_number_table,
    read_numbers,
    read_ranks,
    read_rating_table,
    read_ratings,
    read_statuses,
    read_times,
    read_weights,
    select_complete_rows,
    validate_count,
    validate_number,
)

CONTAINERS_WITH_MISSING = {
    "None": [3, 1, None, 2],
    "NaN": np.array([3, 1, np.nan, 2], np.float32),
    "NA": (3, 1, pd.NA, 2),
    "NaT": [3, 1, pd.NaT, 2],
    "blank": ["3", " 1.0 ", " ", 2],
    "Decimal": [Decimal(3), Decimal(1), None, Decimal(2)],
    "masked": np.ma.array([3, 1, 99, 2], mask=[0, 0, 1, 0]),
    "Int8": pd.array([3, 1, None, 2], "Int8"),
    "Float64": pd.Series([3, 1, None, 2], dtype="Float64"),
    "string": pd.Series(["3", "1", None, "2"], dtype="string"),
    "Arrow": pd.Series([3, 1, None, 2], dtype="int64[pyarrow]"),
    "Arrow float": pd.Series([3, 1, None, 2], dtype="double[pyarrow]"),
    "Arrow text": pd.Series(["3", "1", "", "2"], dtype="string[pyarrow]"),
    "Polars": pl.Series([3, 1, None, 2]),
    "Polars float": pl.Series([3.0, 1.0, None, 2.0]),
    "Polars text": pl.Series(["3", "1", None, "2"], dtype=pl.Categorical),
    "Polars table": pl.DataFrame({"x": [3, 1, None, 2]}),
    "Arrow array": pa.array([3, 1, None, 2]),
    "Arrow dictionary": pa.chunked_array([[3, 1], [None, 2]]).dictionary_encode(),
    "NumPy scalars": [np.int64(3), np.float32(1), None, np.uint8(2)],
    "sparse": pd.Series([3, 1, np.nan, 2], dtype="Sparse[float]"),
    "Categorical": pd.Categorical([3, 1, None, 2]),
    "Categorical text": pd.Categorical(["3", "1", None, "2"]),
    "Index": pd.Index([3, 1, None, 2]),
    "one column": pd.DataFrame({"x": [3, 1, None, 2]}),
}
parametrize_containers = pytest.mark.parametrize(
    "data", CONTAINERS_WITH_MISSING.values(), ids=CONTAINERS_WITH_MISSING
)


@parametrize_containers
@pytest.mark.parametrize("read", [read_numbers, read_ranks, read_times, read_weights])
def test_every_container_gives_the_same_numbers(read, data):
    rows, (values,) = select_complete_rows(read("x", data))
    assert values.tolist() == [3, 1, 2] and (rows.n, rows.total) == (3, 4)


@parametrize_containers
def test_every_container_gives_the_same_ratings(data):
    ratings = read_ratings("a", [read_labels("a", data)])
    assert ratings.categories == [1, 2, 3] and ratings.codes[0].tolist() == [2, 0, -1, 1]


@pytest.mark.parametrize("dtype", [float, object, "Int64", "category", "int64[pyarrow]", "string"])
def test_every_dtype_gives_the_same_table(dtype):
    table = pd.DataFrame({"a": [1, 2, None], "b": [4, 5, 6]}, dtype="Int64")
    column = read_number_table("items", table.astype(dtype))
    assert_array_equal(column.values, [[1, 4], [2, 5], [np.nan, 6]])
    assert column.missing.tolist() == [False, False, True]


def test_series_are_aligned_by_label():
    x, y = pd.Series([1, 2, 3], list("abc")), pd.Series([30, None, 20], list("cab"))
    rows, values = select_complete_rows(read_numbers("x", x), None, read_numbers("y", y))
    assert rows.get_labels().tolist() == ["b", "c"] and values[1] is None
    assert_array_equal(values[::2], [[2, 3], [20, 30]])


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ([pd.Series([1, 2, 3], list("abd"))], "different row labels"),
        ([pd.Series([1, 2, 3], list("aab"))], "different row labels"),
        ([pd.Series([1, 2, 3], list("cba")), [1, 2, 3]], "has no row labels"),
        ([[1, 2]], "3 rows but y has 2"),
    ],
)
def test_rows_that_cannot_be_aligned_are_rejected(others, message):
    x = read_numbers("x", pd.Series([1, 2, 3], list("abc")))
    with pytest.raises(ValueError, match=message):
        align_columns(x, *(read_numbers("y", other) for other in others))


@pytest.mark.parametrize(
    "convert", [list, np.array, pd.Series, lambda x: [*x, None], lambda x: pl.Series([*x, None])]
)
def test_integers_beyond_floating_point_stay_distinct(convert):
    data = convert([2**60 + 1, 2**60, 2**60 + 3])
    assert (read_ranks("x", data).values[:3] - 2**60).tolist() == [1, 0, 3]
    column = read_numbers("x", data)
    assert column.origin == 2**60 and column.values[:3].tolist() == [1, 0, 3]


def test_ranks_accept_infinities_dates_and_ordered_labels():
    grades = pd.Categorical(["low", "high", "mid"], ["low", "mid", "high"], ordered=True)
    dates = pd.to_datetime(["2020-01-01", "2022-01-01", "2021-01-01"])
    for data in ([-np.inf, np.inf, 0], grades, dates, dates - dates[0], dates.tz_localize("UTC")):
        assert read_ranks("x", data).values.argsort().tolist() == [0, 2, 1]


def test_durations_become_days():
    durations = pd.to_timedelta(["36h", None, "2D"])
    for data in (
        durations,
        durations.to_numpy(),
        list(durations),
        pd.Series(durations, dtype="duration[ns][pyarrow]"),
    ):
        assert_array_equal(read_times("time", data).values, [1.5, np.nan, 2])


def encode_ratings(*raters, **options):
    return read_ratings("the ratings", [read_labels("a", x) for x in raters], **options)


def test_spaces_and_types_do_not_split_a_category():
    assert encode_ratings([" yes", "no "], ["yes", "no"]).categories == ["yes", "no"]
    assert encode_ratings([1, 2], [1.0, " 2"], [True, 2]).categories == [1, 2]
    assert encode_ratings(["Aa", "AA"], categories=["AA", "Aa"]).codes[0].tolist() == [1, 0]


def test_numbers_keep_their_distances_and_declared_categories_are_equally_spaced():
    assert encode_ratings([5, 1, 2], order_for="weights").scores.tolist() == [1, 2, 5]
    assert encode_ratings([5, 1, 2], categories=[1, 2, 5]).scores.tolist() == [0, 1, 2]
    grades = pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True)
    ratings = encode_ratings(grades, ["mid", "low"], order_for="weights")
    assert np.array(ratings.codes).tolist() == [[2, 0], [1, 0]]


@pytest.mark.parametrize(
    ("data", "positive"),
    [
        ([1, 0, 1], None),
        ([True, False, True], None),
        (pd.array([True, False, True], "boolean"), None),
        (["1", "0", "1.0"], None),
        (["case ", "control", "case"], "case"),
        (iter(["case", "control", "case"]), "case"),
        ([0, 1, 0], 0),
        ([2, 1, 2], 2.0),
        (pd.Categorical(["b", "a", "b"], ["a", "b", "c"], ordered=True), "b"),
    ],
)
def test_statuses_are_read_as_booleans(data, positive):
    column = read_statuses("status", data, positive)
    assert column.values.tolist() == [True, False, True]


SCORES = np.random.default_rng(1).integers(1, 6, (20, 3))
INVALID_INPUTS = [
    (lambda: read_numbers("x", pd.Series(["1", "3,5"], ["p", "q"])), "x has '3,5' in row 'q'"),
    (lambda: read_number_table("t", {"a": [1, 2], "b": [1, "<0.1"]}), "t column 'b' has '<0.1'"),
    (lambda: read_numbers("x", [1, np.inf]), "x has inf in row 1"),
    (lambda: read_number_table("t", [[1, 2], [3, -np.inf]]), "t column 1 has -inf in row 1"),
    (lambda: read_numbers("x", [1j, 2]), "x .*complex128"),
    (lambda: read_numbers("x", "age"), r"data\['column'\]"),
    (lambda: read_numbers("x", {1, 2}), "x must be a list"),
    (lambda: read_numbers("x", np.ones((3, 2))), r"x .*\(3, 2\)"),
    (lambda: read_number_table("t", [1, 2, 3]), "pivot_ratings"),
    (lambda: read_number_table("t", [[1, 2], [3]]), "different lengths"),
    (lambda: read_number_table("t", {"a": [1, 2], "b": [3]}), "t .*equal length"),
    (lambda: read_ranks("x", ["low", "high"]), "ordered Categorical"),
    (lambda: read_times("time", [1, -1]), "time has -1 in row 1"),
    (lambda: read_times("time", pd.to_datetime(["2020-01-01"])), "Subtract dates"),
    (lambda: read_weights("w", [1, -1]), "w has -1.0 in row 1"),
    (lambda: read_statuses("status", ["case", "control"]), "positive="),
    (lambda: read_statuses("status", [1, 2]), "positive="),
    (lambda: read_statuses("status", [0, 1, 2], 1), "status .*0, 1, 2"),
    (lambda: read_statuses("status", ["a", "b"], "c"), "choose from 'a', 'b'"),
    (lambda: read_events("event", [1, 2, 2]), "event .*1, 2.*event - 1"),
    (
        lambda: read_events("event", [0, 1, 2]),
        "0, 1, 2.*competing risks.*cause=.*event > 0.*cause-specific",
    ),
    (lambda: read_groups("ids", ["A", "a"]), "ids .*'A' and 'a'"),
    (lambda: encode_ratings(["Yes", "no"], ["yes", "no"]), "'Yes' and 'yes'"),
    (lambda: encode_ratings(["a", "c"], categories=["a", "b"]), "a has 'c' in row 1"),
    (lambda: encode_ratings(["a", "b"], categories=["a", "b", "a"]), "categories .*'a', 'b', 'a'"),
    (lambda: encode_ratings(["low", "high"], order_for="weights"), "weights .*'low', 'high'"),
    (lambda: encode_ratings(["yes", "N/A"]), "a has 'N/A' in row 1"),
    (lambda: encode_ratings([1, 2, "x"]), "a has 'x' in row 2"),
    (
        lambda: encode_ratings(*(pd.Categorical(x, x, True) for x in (["a", "b"], ["b", "a"]))),
        "ratings .*'b', 'a'",
    ),
    (lambda: read_number_table("t", {"Patient ID": [7, 3], "a": [1, 2]}), "set_index"),
    (lambda: read_number_table("t", np.c_[100:120, SCORES]), "t column 0 "),
    (lambda: read_rating_table("t", np.c_[SCORES, 100:120]), "t column 3 "),
    (lambda: validate_number("level", "0.95"), "level .*'0.95'"),
    (lambda: validate_count("n", 2.5), "n .*2.5"),
]


@pytest.mark.parametrize(
    ("call", "message"), INVALID_INPUTS, ids=[message for _, message in INVALID_INPUTS]
)
def test_error_names_the_parameter_or_value(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_valid_scores_are_not_rejected_as_ids():
    table = pd.DataFrame(SCORES, columns=["patient", "rapid", "timid"])
    assert_array_equal(read_number_table("t", table).values, SCORES)
    rankings = np.c_[1:21, np.arange(20, 0, -1)]
    assert_array_equal(read_number_table("t", rankings).values, rankings)
