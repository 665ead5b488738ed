"""Placement values, against R, brute force and identities."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.optimize import minimize
from support import load_reference_rows, parametrize_reference

import agreelib as ag
from agreelib.placement.counting import count_higher_controls

COLUMNS = {"status": "disease", "marker": "marker"}


@pytest.fixture
def data():
    sample = ag.simulate.pepe_cai_design(60, 80, curvature=3, spread=1, rng=1)
    sample["centre"] = np.resize(["north", "south", "west"], len(sample))
    return sample.sample(frac=1, random_state=1)


def compute_values(data, **options):
    return ag.placement_values(data, **COLUMNS, **options)


def compute_by_brute_force(residuals, disease, tie=0.5):
    cases, controls = residuals[disease == 1], residuals[disease == 0].to_numpy()
    return cases.map(lambda x: np.mean(controls > x) + tie * np.mean(controls == x))


def assert_same(actual, expected):
    pd.testing.assert_series_equal(actual, expected, check_names=False)


@parametrize_reference("placement", "stats")
def test_equals_r(entry):
    status, marker = entry["inputs"]["columns"][:2]
    options = {"status": status, "marker": marker, "adjust": entry["inputs"]["control_terms"]}
    data, values = load_reference_rows(entry), entry["values"]
    strict = ag.adjusted_roc(data, **options, ties="exclude", n_resamples=0)
    assert strict.placement_values.head(5).tolist() == pytest.approx(values["first_five_u"])
    assert strict.auc.estimate == pytest.approx(values["auc_strict"], abs=1e-12)
    assert np.interp(values["fpr"], strict.fpr, strict.tpr) == pytest.approx(values["roc"])
    half = 1 - ag.placement_values(data, **options).mean()
    assert half == pytest.approx(values["auc_half_ties"], abs=1e-12)


@pytest.mark.parametrize(("ties", "score"), [("half", 0.5), ("exclude", 0)])
def test_pooled_and_grouped_values_equal_brute_force(data, ties, score):
    data["marker"] = data["marker"].round()
    assert_same(
        compute_values(data, ties=ties),
        compute_by_brute_force(data["marker"], data["disease"], score),
    )
    parts = [
        compute_by_brute_force(g["marker"], g["disease"], score) for _, g in data.groupby("centre")
    ]
    assert_same(
        compute_values(data, by="centre", ties=ties).sort_index(), pd.concat(parts).sort_index()
    )


def test_weighted_counts_equal_brute_force():
    rng = np.random.default_rng(1)
    for row_count in (1, 6):
        values, weights = rng.integers(5, size=(row_count, 20)), rng.integers(3, size=(6, 12))
        differences = values[:, None, :12] - values[:, 12:, None]
        above, tied = count_higher_controls(values, weights, counts_ties=True)
        assert (above == ((differences > 0) * weights[:, None]).sum(axis=2)).all()
        assert (tied == ((differences == 0) * weights[:, None]).sum(axis=2)).all()


def test_location_scale_model_equals_a_direct_normal_fit(data):
    x = np.column_stack([np.ones(len(data)), data["z2"], data["z2"] ** 2])

    def compute_residuals(p):
        return (data["marker"] - x @ p[:3]) / np.exp(x[:, :2] @ p[3:])

    def compute_loss(p):
        return (compute_residuals(p) ** 2 / 2 + x[:, :2] @ p[3:])[data["disease"] == 0].sum()

    expected = compute_by_brute_force(
        compute_residuals(minimize(compute_loss, np.zeros(5)).x), data["disease"]
    )
    assert_same(compute_values(data, adjust="z2 + I(z2**2)", scale="z2"), expected)


def test_models_are_fitted_within_each_group(data):
    parts = [compute_values(part, adjust="z2", scale="z2") for _, part in data.groupby("centre")]
    actual = compute_values(data, adjust="z2", scale="z2", by="centre")
    assert_same(actual.sort_index(), pd.concat(parts).sort_index())


def test_a_case_ties_exactly_with_an_identical_control(data):
    controls = data.query("disease == 0")
    duplicated = pd.concat([controls, controls.assign(disease=1)], ignore_index=True)
    u = compute_values(duplicated, adjust="bs(z2, df=4) + centre", scale="z2")
    assert np.sort(u) == pytest.approx((np.arange(80) + 0.5) / 80)


@pytest.mark.parametrize("options", [{}, {"adjust": ["z2", "centre"], "scale": ["z2"]}])
@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.convert_dtypes(),
        lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
        lambda d: d.astype({"disease": bool, "centre": "category", "z2": object}),
        lambda d: d.assign(centre=np.where(d["z1"], " ", "") + d["centre"]),
        lambda d: d.assign(marker=d["marker"] * 1e-200, z2=d["z2"] * 1e-12),
        lambda d: d.assign(marker=d["marker"] + 1e9, z2=d["z2"] + 1e9),
        lambda d: d.assign(marker=(d["marker"] * 1e6).astype("int64") + 2**60),
    ],
)
def test_values_are_invariant_to_dtypes_and_units(data, change, options):
    changed = change(data)
    before = changed.copy()
    assert_same(compute_values(changed, **options), compute_values(data, **options))
    pd.testing.assert_frame_equal(changed, before)


def test_incomplete_rows_are_dropped_and_counted(data):
    incomplete = data.astype({"disease": float}).assign(unused=np.nan)
    for row, name in enumerate(["disease", "marker", "z2", "centre"]):
        incomplete.loc[data.index[row], name] = None
    curve = ag.adjusted_roc(incomplete, **COLUMNS, adjust="z2", by="centre", n_resamples=0)
    assert (curve.auc.n, curve.auc.n_dropped) == (136, 4)
    assert_same(curve.placement_values, compute_values(data.iloc[4:], adjust="z2", by="centre"))


def test_text_statuses_require_positive_and_marker_direction_is_fixed(data):
    text = data.assign(disease=data["disease"].map({0: "well", 1: "ill"}))
    with pytest.raises(ValueError, match="positive"):
        compute_values(text)
    assert_same(compute_values(text, positive="ill"), compute_values(data))
    assert compute_values(text, positive="well").mean() == pytest.approx(
        1 - compute_values(data).mean()
    )


def test_infinite_markers_rank_but_cannot_be_modelled(data):
    data.loc[0, "marker"] = np.inf
    assert compute_values(data)[0] == 0
    with pytest.raises(ValueError, match="marker column 'marker' has inf in row 0"):
        compute_values(data, adjust="z2")


@pytest.mark.parametrize("options", [{"by": "centre"}, {"adjust": "centre"}, {"scale": "centre"}])
def test_a_group_without_controls_is_named(data, options):
    with pytest.raises(ag.UndefinedError, match=r"no controls where .*'west'"):
        compute_values(data.query("centre != 'west' or disease == 1"), **options)


@pytest.mark.parametrize("rows", ["disease == 0", "disease == 1", "disease == 2"])
def test_cases_and_controls_are_required(data, rows):
    with pytest.raises(
        ag.UndefinedError, match=r"'disease' has (0 cases|\d+ cases and 0 controls)"
    ):
        compute_values(data.query(rows))


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_input_equals_pandas(data, convert):
    data, options = data.reset_index(drop=True), {"adjust": "z2", "by": "centre"}
    assert_same(compute_values(convert(data), **options), compute_values(data, **options))


@pytest.mark.parametrize("options", [{"by": "centre"}, {"adjust": "centre"}, {"adjust": "disease"}])
def test_errors_report_dropped_rows(data, options):
    is_dropped = (data["disease"] == 0) & (data["centre"] == "west")
    with pytest.raises(ag.UndefinedError, match=f"{is_dropped.sum()} of {len(data)} rows"):
        compute_values(data.assign(marker=data["marker"].mask(is_dropped)), **options)


@pytest.mark.parametrize("unit", [1, 0.1, 3, 1e-7])
def test_residuals_that_tie_between_levels_count_as_ties(unit):
    rng = np.random.default_rng(0)
    levels, disease = np.tile(np.arange(6), 20), np.repeat([0, 1], 60)
    marker = rng.integers(0, 6, 120) + disease
    # Each level has 10 controls, so 10 times a residual is an integer.
    residuals = 10 * marker - np.bincount(levels[:60], marker[:60])[levels]
    differences = residuals[:60] - residuals[60:, None]
    assert ((differences == 0) & (levels[:60] != levels[60:, None])).any()
    data = pd.DataFrame(
        {"disease": disease, "marker": unit * marker, "level": pd.Categorical(levels)}
    )
    values = compute_values(data, adjust=["level"], ties="half")
    np.testing.assert_allclose(values, (np.sign(differences).mean(1) + 1) / 2, atol=1e-12)
