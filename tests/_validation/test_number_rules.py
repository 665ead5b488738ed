"""The rules of docs/inputs.md on numbers, for every measure that reads them."""

import math

import numpy as np
import pandas as pd
import pytest
from measure_cases import (
    BINARY,
    MOMENTS,
    NUMBERS,
    RANKS,
    RATINGS,
    assert_rejected,
    assert_results_equal,
    extract_numbers,
    parametrize_measures,
    replace_cell,
    uses_columns,
)

import agreelib as ag

pytestmark = pytest.mark.filterwarnings("error")


@parametrize_measures(uses_columns(*NUMBERS, *RATINGS, *BINARY))
def test_text_among_numbers_is_rejected_with_its_row(measure, data):
    for name in measure.filter_columns((*NUMBERS, *RATINGS, *BINARY)):
        for text in ("3,5", "<0.1", "n/a", "12 kg"):
            invalid = replace_cell(data, name, 5, text)
            assert_rejected(
                lambda invalid=invalid: measure(invalid), repr(text), "row 115", f"{name}"
            )
            if len(name) == 1 and name not in "abxy":  # those are also the names of arguments
                assert_rejected(lambda invalid=invalid: measure(invalid), f"column {name!r}")


@parametrize_measures(uses_columns(*NUMBERS))
def test_decimal_commas_are_rejected_with_a_remedy(measure, data):
    names = measure.filter_columns(NUMBERS)
    commas = data.assign(**{name: data[name].astype(str) + ",5" for name in names})
    assert_rejected(lambda: measure(commas), "decimal=','")


@parametrize_measures(uses_columns("time"))
def test_durations_are_accepted_and_negative_times_rejected(measure, data):
    durations = {
        name: pd.to_timedelta(data[name], unit="D")
        for name in measure.filter_columns(("time", "entry"))
    }
    assert_results_equal(measure(data.assign(**durations)), measure(data))
    for name in durations:
        assert_rejected(
            lambda name=name: measure(replace_cell(data, name, 5, -1.0)), name, "-1", "row 115"
        )
    dates = pd.Timestamp("2020-01-01") + durations["time"]
    assert_rejected(lambda: measure(data.assign(time=dates)), "time", "Subtract dates")


@parametrize_measures(uses_columns(*RANKS))
def test_rank_measures_accept_infinities(measure, data):
    for name in measure.filter_columns(RANKS):
        with_infinities = replace_cell(replace_cell(data, name, 4, math.inf), name, 5, -math.inf)
        assert_results_equal(
            measure(with_infinities),
            measure(replace_cell(replace_cell(data, name, 4, 500.0), name, 5, -500.0)),
        )


@parametrize_measures(uses_columns(*MOMENTS, "age", "weight"))
def test_moment_measures_reject_infinities(measure, data):
    for name in measure.filter_columns((*MOMENTS, "age", "weight")):
        for value in (math.inf, -math.inf):
            invalid = replace_cell(data, name, 5, value)
            assert_rejected(lambda invalid=invalid: measure(invalid), "inf", "row 115")


@parametrize_measures(uses_columns(*MOMENTS, *RANKS, *RATINGS))
def test_results_are_shift_invariant(measure, data):
    names = measure.filter_columns(MOMENTS + RANKS + RATINGS)
    for shift in (1e9, 2**60):
        if measure.function is ag.roc_regression:
            names = ["x"]  # shifting a covariate changes the intercept
        result, expected = (
            measure(data.assign(**{x: data[x] + shift for x in names})),
            measure(data),
        )
        if measure.function is ag.item_analysis:
            result, expected = result.drop(columns="mean"), expected.drop(columns="mean")
        assert_results_equal(result, expected, rtol=1e-7)


@parametrize_measures(uses_columns(*MOMENTS, *RANKS))
def test_results_are_scale_equivariant(measure, data):
    powers = {ag.bland_altman: 1, ag.total_deviation_index: 1, ag.mean_squared_deviation: 2}
    powers[ag.measurement_error] = 1
    powers[ag.item_analysis] = np.tile([1, 1, 0, 0], 3)
    names = (
        ["x"] if measure.function is ag.roc_regression else measure.filter_columns(MOMENTS + RANKS)
    )
    for unit in (1e-12, 1e12, 1e-120, 1e120):
        options = {"tolerance": 8 * unit} if measure.function is ag.coverage_probability else {}
        result = measure(data.assign(**{name: data[name] * unit for name in names}), **options)
        in_old_units = extract_numbers(result) / unit ** powers.get(measure.function, 0)
        np.testing.assert_allclose(
            in_old_units, extract_numbers(measure(data)), rtol=1e-6, atol=1e-12
        )
        repr(result)


@parametrize_measures(uses_columns(*RANKS))
def test_integers_that_would_be_rounded_are_rejected(measure, data):
    large_integers = pd.Series([10**30 + int(value) for value in data["u"]], data.index, object)
    assert_rejected(lambda: measure(data.assign(u=large_integers)), "rounded", "row 100")
