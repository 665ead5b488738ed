"""Long data give the results of the same data in a wide table."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from measure_cases import GRADES, assert_rejected, assert_results_equal

import agreelib as ag
from agreelib._validation import long_format

NAMES = {"value": "score", "subject": "patient", "rater": "reader"}
MEASURES = {
    "fleiss": ag.fleiss_kappa,
    "gwet": partial(ag.gwet_ac, weights="linear"),
    "nominal": partial(ag.krippendorff_alpha, level="nominal"),
    "interval": partial(ag.krippendorff_alpha, level="interval"),
    "oneway": partial(ag.icc, model="oneway"),
    "agreement": partial(ag.icc, model="agreement"),
    "consistency": partial(ag.icc, model="consistency", average=True),
}


def create_tables(missing=0.15, *, is_continuous=False, rater_count=4):
    rng = np.random.default_rng(3)
    values = rng.normal(size=(30, 1)) + rng.normal(0, 0.7, (30, rater_count))
    values = values if is_continuous else np.digitize(values, [-1, 0, 1]).astype(float)
    values[:, 1:][rng.random((30, rater_count - 1)) < missing] = np.nan
    index = pd.Index([f"p{i:02}" for i in range(30)], name="patient")
    wide = pd.DataFrame(values, index, pd.Index(range(rater_count), name="reader"))
    long = wide.melt(value_name="score", ignore_index=False).reset_index().dropna()
    long["clinic"] = long["patient"].str[1:].astype(int) % 7
    return wide, long.sample(frac=1, random_state=0).astype({"reader": int})


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_long_and_wide_data_agree(name, missing, convert):
    wide, long = create_tables(missing)
    result, expected = MEASURES[name](convert(long), **NAMES), MEASURES[name](wide)
    assert_results_equal(result, expected)
    assert abs(ag.compare(result, expected, paired=True).influence).max() < 1e-9


@pytest.mark.parametrize("name", MEASURES)
def test_clusters_are_given_by_reading_or_by_subject(name):
    wide, long = create_tables(is_continuous=name == "interval")
    expected = MEASURES[name](wide).clustered(np.arange(30) % 7)
    result = pickle.loads(pickle.dumps(MEASURES[name](long, **NAMES)))
    by_subject = long.groupby("patient")["clinic"].first().iloc[::-1]
    for ids in (long["clinic"], long["clinic"].sort_index(), list(long["clinic"]), by_subject):
        assert_results_equal(result.clustered(ids), expected)
    assert_rejected(lambda: result.clustered(long["reader"]), "ids", "subject")


@pytest.mark.parametrize("name", ["fleiss", "gwet", "nominal", "interval", "oneway"])
def test_exchangeable_raters_need_no_column_and_may_be_sparse(name):
    wide, long = create_tables()
    expected = MEASURES[name](wide)
    assert_results_equal(MEASURES[name](long, value="score", subject="patient"), expected)
    assert_results_equal(MEASURES[name](long.assign(reader=range(len(long))), **NAMES), expected)


def test_data_as_typed_give_the_clean_result():
    wide, long = create_tables()
    typed = long.assign(score=long["score"].map(dict(enumerate(GRADES))))
    typed["patient"] += np.resize(["", " "], len(typed))
    blank = pd.DataFrame({"patient": [None, "p00"], "reader": [None, 0], "score": [None, " "]})
    typed = pd.concat([typed, blank], ignore_index=True).rename(columns={"score": "Score "})
    result = ag.fleiss_kappa(
        typed.set_index("patient"), weights="linear", categories=GRADES, **NAMES
    )
    assert_results_equal(result, ag.fleiss_kappa(wide, weights="linear"))


def test_ordered_categories_survive_the_pivot():
    wide, long = create_tables()
    grades = pd.Categorical.from_codes(long["score"].astype(int), GRADES, ordered=True)
    result = ag.fleiss_kappa(long.assign(score=grades), weights="linear", **NAMES)
    assert_results_equal(result, ag.fleiss_kappa(wide, weights="linear"))


def test_invalid_long_data_are_rejected():
    _, long = create_tables()
    first = long.iloc[0]
    for data, names, substrings in [
        (pd.concat([long, long[:1]]), {}, [repr(first["patient"]), "variance_components"]),
        (long.assign(patient=long["patient"].mask(long.index == 5)), {}, ["subject", "row 5"]),
        (long.assign(patient=long["patient"].mask(long.index == 5, "P05")), {}, ["'P05'"]),
        (long, {"value": "grade"}, ["'grade'", "value="]),
        (long, {"value": None}, ["value="]),
        (long, {"rater": "patient"}, ["rater", "'patient'"]),
        (long, {"subject": long["patient"]}, ["subject", "Series"]),
        (long[long["reader"] == 0], {}, ["subject='patient'"]),
    ]:
        assert_rejected(partial(ag.fleiss_kappa, data, **NAMES | names), *substrings)


def test_pivot_ratings_equals_pandas():
    wide, long = create_tables()
    pd.testing.assert_frame_equal(ag.pivot_ratings(long, **NAMES), wide)
    twice = pd.concat([long.assign(day=2), long.assign(day=1, score=-long["score"])])
    expected = twice.pivot(index="patient", columns=["reader", "day"], values="score")
    result = ag.pivot_ratings(twice, **NAMES, replicate="day")
    pd.testing.assert_frame_equal(result, expected.sort_index(axis=1))
    assert_rejected(lambda: ag.pivot_ratings(twice, **NAMES), "replicate=")


def test_a_nearly_empty_wide_table_is_rejected_before_it_is_allocated():
    count = int(long_format.MAX_WIDE_CELLS**0.5) + 1
    data = pd.DataFrame({"patient": range(count), "reader": range(count), "score": 1.0})
    assert_rejected(lambda: ag.pivot_ratings(data, **NAMES), f"{long_format.MAX_WIDE_CELLS:,}")
