"""The rules of docs/inputs.md on missing values, for every measure."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from measure_cases import (
    MOMENTS,
    RANKS,
    RATINGS,
    ROW_COUNT,
    assert_rejected,
    assert_results_equal,
    extract_numbers,
    is_regression_term,
    parametrize_measures,
    replace_cell,
    uses_columns,
)

import agreelib as ag

pytestmark = pytest.mark.filterwarnings("error")


@parametrize_measures()
def test_missing_representations_are_equivalent_and_counted(measure, data):
    row = np.flatnonzero(data["status"])[-1]  # a case, since controls may lack a covariate
    for name in measure.columns:
        incomplete = replace_cell(data, name, row, math.nan)
        expected = measure(incomplete)
        if measure.keeps_partial_rows and (measure.label, name) != ("replicates", "z"):
            if not isinstance(expected, pd.DataFrame):
                assert (expected.n, expected.n_dropped) == (ROW_COUNT, 0)
            assert not np.allclose(
                extract_numbers(expected), extract_numbers(measure(incomplete.dropna()))
            )
        else:
            assert_results_equal(expected, measure(incomplete.dropna()))
            counted = (
                getattr(expected, "auc", None) if measure.function is ag.adjusted_roc else expected
            )
            if not isinstance(counted, pd.Series | pd.DataFrame):
                assert (counted.n, counted.n_dropped) == (ROW_COUNT - 1, 1)
        for missing_value in (None, pd.NA, "", " \t", "\xa0"):
            assert_results_equal(measure(replace_cell(data, name, row, missing_value)), expected)
        for dtype in (
            "Int64",
            "int64[pyarrow]",
            "Float32" if is_regression_term(measure, name) else "category",
        ):
            assert_results_equal(measure(incomplete.astype({name: dtype})), expected)
        if measure.form != "frame":
            assert_results_equal(
                measure(incomplete, lambda x: np.ma.array(x.fillna(1), mask=x.isna())), expected
            )


@parametrize_measures()
def test_empty_rows_are_dropped(measure, data):
    assert_results_equal(
        measure(data.reindex([0, *data.index[:9], 1, *data.index[9:], 2])), measure(data)
    )


@parametrize_measures(uses_columns(*MOMENTS, *RANKS, *RATINGS, "age"))
def test_missing_value_codes_are_rejected(measure, data):
    for name in measure.filter_columns((*MOMENTS, *RANKS, *RATINGS, "age")):
        for code in (999, -999):
            coded = replace_cell(data, name, 5, float(code))
            assert_rejected(lambda coded=coded: measure(coded), f"({code})", "na_values")


@parametrize_measures(lambda measure: measure.filter_columns(["event"]) and measure.form != "frame")
def test_missing_values_for_all_censored_rows_are_rejected(measure, data):
    for name in ("time", "event"):
        masked = data.assign(**{name: data[name].where(data["event"] == 1)})
        assert_rejected(lambda masked=masked: measure(masked), "no censored rows")


@parametrize_measures()
def test_errors_after_row_deletion_report_the_dropped_rows(measure, data):
    constants = dict.fromkeys(measure.columns, 1) | {"time": 20, "entry": 0}
    subsets = [data.iloc[start : start + size] for size in (0, 1, 2, 3) for start in range(4)]
    subsets += [data.head(30).assign(**{name: constants[name]}) for name in measure.columns]
    subsets += [data.head(30).assign(**constants), data.head(30).assign(event=0, status=0)]
    error_count = 0
    for subset in subsets:
        pattern = f"{ROW_COUNT - len(subset)} of {ROW_COUNT} rows were dropped"
        if len(subset) < 2:  # an error about too few rows may give the complete count instead
            pattern += rf"|\b({len(subset) or '0|none'}) (complete rows )?of (the )?{ROW_COUNT}\b"
        try:
            measure(subset.reindex(data.index))
        except ValueError as error:
            assert re.search(pattern, str(error)), error
            error_count += 1
    assert error_count > 0
