"""The rules of docs/inputs.md on the layout of a table, for every measure that reads one."""

import numpy as np
import pandas as pd
import pytest
from measure_cases import (
    MOMENTS,
    RATINGS,
    ROW_COUNT,
    assert_rejected,
    assert_results_equal,
    create_sample,
    parametrize_measures,
    replace_cell,
)

import agreelib as ag

pytestmark = pytest.mark.filterwarnings("error")


@parametrize_measures(lambda measure: measure.form == "table")
def test_id_column_is_rejected(measure, data):
    shuffled = np.random.default_rng(0).permutation(ROW_COUNT)
    ids = [
        ("PatientID", np.arange(ROW_COUNT) // 2),
        ("Unnamed: 0", np.arange(ROW_COUNT)),
        ("subj", shuffled),
        ("knee", np.arange(ROW_COUNT) + 1),
        ("record_id", np.arange(ROW_COUNT) + np.arange(ROW_COUNT) // 9),
        ("Fallnummer", 50_000 + 17 * shuffled),
        ("name", [f"P{i}" for i in shuffled]),
    ]
    for header, values in ids:
        table = data[list(measure.columns)].assign(**{header: values})
        for source in (table, table.reindex([*data.index[:3], 0, *data.index[3:]])):
            assert_rejected(lambda source=source: measure.call(source), repr(header))


@parametrize_measures(lambda measure: measure.form == "table")
def test_valid_columns_are_not_rejected_as_ids(measure, data):
    table = data[list(measure.columns)].sort_values(measure.columns[0])
    for headers in (["afraid", "timid", "mean"], ["patient", "observer", "parent"]):
        assert_results_equal(measure.call(table.set_axis(headers, axis=1)), measure.call(table))
    ranks = data[list(MOMENTS)].head(15).rank(method="first").sort_values("x")
    assert_results_equal(measure.call(ranks), measure.call(ranks.to_numpy()))


@parametrize_measures(lambda measure: measure.form == "table")
def test_total_columns_and_long_format_are_rejected(measure, data):
    table = data[list(measure.columns)]
    assert_rejected(lambda: measure.call(table.assign(Total=table.sum(axis=1))), "'Total'", "drop")
    assert_rejected(lambda: measure.call(table.assign(mean=table.mean(axis=1).round(2))), "'mean'")
    assert_rejected(
        lambda: measure.call([table[name] for name in table]), "list of Series", "pd.concat"
    )
    long = table.set_axis([1, 2, 3], axis=1).reset_index(names="who").melt("who", var_name="when")
    assert_rejected(lambda: measure.call(long), "'who', 'when'", "pivot")
    assert_rejected(lambda: measure.call(table.iloc[:, 0]), "table", "pivot")


@parametrize_measures(
    lambda measure: (
        measure.form == "table" and measure.filter_columns(MOMENTS) and measure.label != "interval"
    )
)
def test_correlation_matrix_and_sum_row_are_rejected(measure, data):
    table = data[list(measure.columns)]
    assert_rejected(lambda: measure.call(table.corr()), "correlation")
    assert_rejected(lambda: measure.call(np.vstack([table, table.sum()])), "sum of all the others")


@parametrize_measures(
    lambda measure: (
        measure.form == "table" and measure.filter_columns(RATINGS) and measure.label != "ordinal"
    )
)
def test_column_with_disjoint_labels_is_rejected(measure, data):
    assert_rejected(lambda: measure.call(data[[*RATINGS]].assign(ward=data["site"] + 7)), "'ward'")


@parametrize_measures()
def test_summary_row_is_rejected(measure, data):
    assert_rejected(
        lambda: measure(data.rename(index={data.index[-1]: "Total"})), "'Total'", ".drop"
    )


def test_reverse_requires_a_list_of_item_names():
    items = create_sample()[list(MOMENTS)]
    for key in ({"x": 1, "y": -1}, [False, True, False], [["y"]]):
        assert_rejected(lambda key=key: ag.cronbach_alpha(items, reverse=key), "reverse names")


def test_alpha_notes_an_item_with_an_unconventional_missing_code():
    items = create_sample()[list(RATINGS)]
    assert "three times" not in repr(ag.cronbach_alpha(items))
    assert "'b' has over three times" in repr(ag.cronbach_alpha(replace_cell(items, "b", 3, 66.0)))


@parametrize_measures(lambda measure: measure.form == "table")
def test_row_counter_with_gaps_is_rejected(measure, data):
    filtered = data[list(measure.columns)].reset_index(drop=True).drop([3, 4, 17])
    assert_rejected(lambda: measure.call(filtered.reset_index()), "'index'", "row numbers")
    two_counters = filtered.reset_index().assign(number=filtered.index + 1)
    assert_rejected(lambda: measure.call(two_counters.to_numpy()), "row numbers")


@pytest.mark.parametrize("row_count", [12, 60])
def test_incomplete_rankings_are_accepted(row_count):
    rng = np.random.default_rng(0)
    ranks = np.array([rng.permutation(row_count) + 1.0 for _ in range(2)]).T
    ranks[np.isin(ranks[:, 1], [1, 2]), 1] = np.nan
    complete = ranks[~np.isnan(ranks[:, 1])]
    expected = 2 * np.cov(complete.T)[0, 1] / complete.var(axis=0, ddof=1).sum()
    assert ag.icc(complete, model="consistency").estimate == pytest.approx(expected)
    expected = ag.icc(ranks / 7, model="consistency").estimate  # fractions are never taken for ids
    assert ag.icc(ranks, model="consistency").estimate == pytest.approx(expected)


@pytest.mark.parametrize("code", [99999, -99999, 999999])
def test_long_missing_code_is_rejected(code):
    items = replace_cell(create_sample()[list(RATINGS)], "b", 3, float(code))
    assert_rejected(lambda: ag.cronbach_alpha(items), "items", str(code))


@pytest.mark.parametrize("labels", [["yes", "no"], ["True", "False"]])
@pytest.mark.parametrize("codes", [[1, 0], [True, False]])
def test_text_ratings_beside_numeric_codes_are_rejected(labels, codes):
    assert_rejected(lambda: ag.cohen_kappa(labels * 5, codes * 5), repr(labels[0]), "categories")


def test_dict_of_series_does_not_align_a_default_index_with_other_labels():
    data = create_sample()[list(MOMENTS)].reset_index(drop=True)
    subset = data.sample(len(data) - 5, random_state=0)
    columns = {"x": subset["x"], "y": subset["y"].reset_index(drop=True)}
    assert_rejected(lambda: ag.icc(columns, model="oneway"), "ratings", "default index")
    aligned = {"x": data["x"], "y": subset["y"]}
    assert ag.icc(aligned, model="consistency") == ag.icc(
        pd.DataFrame(aligned), model="consistency"
    )
