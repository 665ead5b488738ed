"""The rules of docs/inputs.md on containers, dtypes and alignment, for every measure."""

import inspect
import math
import pickle
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from measure_cases import (
    BINARY,
    FUNCTIONS_WITH_OTHER_DATA,
    FUNCTIONS_WITHOUT_DATA,
    MEASURES,
    ROW_COUNT,
    assert_rejected,
    assert_results_equal,
    is_regression_term,
    parametrize_measures,
    replace_cell,
    uses_columns,
)

import agreelib as ag

pytestmark = pytest.mark.filterwarnings("error")


@parametrize_measures(lambda measure: measure.form != "frame")
def test_containers_give_equal_results(measure, data):
    conversions = [
        np.array,
        lambda source: source.to_numpy().tolist(),
        lambda source: tuple(source.to_numpy().tolist()),
        lambda source: np.asfortranarray(source.to_numpy(dtype=float)),
        lambda source: np.ma.array(source.to_numpy()),
        lambda source: source.array if source.ndim == 1 else source,
        lambda source: source.to_numpy().astype(">f8"),
        lambda source: source.to_frame() if source.ndim == 1 else source.to_dict("list"),
        lambda source: pa.array(source) if source.ndim == 1 else pa.table(source.to_dict("list")),
        pl.from_pandas,
        lambda source: (
            list(source.to_numpy()) if source.ndim == 1 else list(map(list, source.values))
        ),
    ]
    for convert in conversions:
        assert_results_equal(measure(data, convert), measure(data))


@parametrize_measures()
def test_dtypes_give_equal_results(measure, data):
    dtypes = ["uint8", "int8", "uint64", "float16", "float32", "Int16", "UInt8", "Float64"]
    dtypes += ["int64[pyarrow]", "double[pyarrow]", "category", object, str, "string"]
    dtypes += [pd.SparseDtype(float), pd.ArrowDtype(pa.string())]
    for dtype in dtypes:
        names = [
            name
            for name in measure.columns
            if not (dtype == "category" and is_regression_term(measure, name))
        ]
        assert_results_equal(measure(data.astype(dict.fromkeys(names, dtype))), measure(data))
    assert_results_equal(measure(data.map(Decimal)), measure(data))


@parametrize_measures(uses_columns(*BINARY, "status", "event"))
def test_booleans_equal_zero_and_one(measure, data):
    for dtype in (bool, "boolean", "bool[pyarrow]"):
        names = measure.filter_columns((*BINARY, "status", "event"))
        assert_results_equal(measure(data.astype(dict.fromkeys(names, dtype))), measure(data))


@parametrize_measures()
def test_inputs_are_neither_modified_nor_aliased(measure, data):
    for dtype in (float, int):
        source = pd.DataFrame(data.to_numpy(dtype=dtype, copy=True), data.index, data.columns)
        passed = []
        result = measure(source, lambda part, passed=passed: passed.append(part) or part)
        pd.testing.assert_frame_equal(source, data.astype(dtype))
        for part in passed:
            with warnings.catch_warnings(action="ignore"):  # pandas warns of chained assignment
                part.iloc[:] = 0
        assert_results_equal(result, measure(data))
        if getattr(result, "influence", None) is not None:
            np.testing.assert_allclose(result.influence, measure(data).influence, atol=1e-12)
        assert_results_equal(pickle.loads(pickle.dumps(result)), result)


@parametrize_measures(lambda measure: measure.form == "vectors")
def test_series_are_aligned_by_label(measure, data):
    data = replace_cell(data, measure.columns[-1], 3, math.nan)
    for name in measure.columns[1:]:
        assert_results_equal(measure({**data, name: data[name].iloc[::-1]}), measure(data))
        other = {**data, name: data[name].reset_index(drop=True)}
        assert_rejected(lambda other=other: measure(other), "different row labels", "to_numpy")
        short = {**data, name: data[name].to_numpy()[1:]}
        assert_rejected(
            lambda short=short: measure(short), f"{ROW_COUNT} rows", f"has {ROW_COUNT - 1}"
        )


@parametrize_measures()
def test_duplicate_row_labels_are_accepted(measure, data):
    assert_results_equal(measure(data.set_axis(["p"] * ROW_COUNT)), measure(data))


@parametrize_measures(lambda measure: measure.form == "vectors")
def test_permuted_default_index_is_rejected(measure, data):
    data = data.reset_index(drop=True)
    for name in measure.columns:
        permuted = {**data, name: data[name].iloc[::-1]}
        assert_rejected(lambda permuted=permuted: measure(permuted), ".sort_index()", ".to_numpy()")


@parametrize_measures()
def test_arbitrary_column_names_are_accepted(measure, data):
    names = ["my score (mg/l)", "<b>", "$x$", "=1+1", "a + b", 7]

    def rename_columns(source):
        if source.ndim == 1:
            return source.rename(names[1])
        return source.set_axis(names[: source.shape[1]], axis=1)

    result = measure(data, rename_columns)
    assert_results_equal(result, measure(data))
    assert "<b>" not in getattr(result, "_repr_html_", str)()


@parametrize_measures(lambda measure: measure.form == "vectors")
def test_column_name_in_place_of_vector_is_rejected(measure, data):
    assert_rejected(lambda: measure(data, lambda source: source.name), "data['column']")


def test_every_public_measure_is_listed():
    public = {
        name for name in dir(ag) if inspect.isfunction(getattr(ag, name)) and name != "explore"
    }
    public -= FUNCTIONS_WITH_OTHER_DATA
    assert public - FUNCTIONS_WITHOUT_DATA == {measure.function.__name__ for measure in MEASURES}


@pytest.mark.parametrize("has_missing", [False, True])
@parametrize_measures()
def test_pandas_polars_and_arrow_give_equal_results(measure, data, has_missing):
    def convert_to_arrow(source):
        return pa.chunked_array([source]) if source.ndim == 1 else pa.table(source)

    if has_missing:
        data = replace_cell(data, measure.columns[-1], 3, math.nan)
    data = data.reset_index(drop=True)
    expected = measure(data)
    for convert in (pl.from_pandas, convert_to_arrow):
        result = measure(data, convert)
        assert_results_equal(result, expected)
        assert repr(result) == repr(expected)  # includes column names and row counts
