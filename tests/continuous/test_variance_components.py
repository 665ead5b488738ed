"""REML variance components, incomplete two-way ICCs, and measurement error."""

import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx
from scipy import optimize, stats
from support import ROOT

import agreelib as ag
from agreelib.continuous import COMPONENTS, reml

COLUMNS = {"value": "value", "subject": "subject", "rater": "rater"}
REFERENCE = json.loads((ROOT / "tests/reference/components.json").read_text(encoding="utf-8"))


def sample_long(n=12, k=3, replicates=2, missing=0.2, rng=1, **variances):
    study = ag.simulate.RaterStudy(**{"rater": 3, "interaction": 3} | variances)
    return study.sample(n, k, replicates=replicates, missing=missing, rng=rng)


def sample_wide(n=20, k=4, missing=0.25, **options):
    return ag.pivot_ratings(sample_long(n, k, 1, missing, **options), **COLUMNS)


def get_variances(result):
    if isinstance(result, ag.EstimateTable):
        return np.array([result[name].estimate for name in COMPONENTS])
    return np.array([result.subject_variance, result.rater_variance, result.error_variance])


def compute_dense_deviance(data, variances):
    """The textbook REML criterion, from the covariance matrix of all readings."""
    s, r = (np.equal.outer(*[data[name].to_numpy()] * 2) for name in ("subject", "rater"))
    v = np.tensordot(variances, [s, r, s & r, np.eye(len(data))], 1)
    inverse, y = np.linalg.inv(v), data["value"].to_numpy()
    residuals = y - (inverse @ y).sum() / inverse.sum()
    return np.linalg.slogdet(v)[1] + np.log(inverse.sum()) + residuals @ inverse @ residuals


@pytest.mark.parametrize("entry", REFERENCE["entries"], ids=lambda x: x["dataset"])
def test_equals_lme4(entry):
    wide = ag.datasets.load(entry["dataset"]).filter(regex=entry["columns"])
    data = wide.rename_axis("subject").reset_index().melt("subject", var_name="rater")
    if entry["period"]:
        data = data[np.arange(1, len(data) + 1) % entry["period"] != 0]
    expected = [entry["variances"].get(name) for name in ("s", "r", "s:r", "Residual")]
    if expected[2] is None:
        result = ag.icc(data, model="agreement", **COLUMNS)
    else:
        result = ag.variance_components(data.assign(rater=data["rater"].str[:-2]), **COLUMNS)
    assert get_variances(result) == approx([x for x in expected if x is not None], 1e-4, 1e-7)


def test_worked_values():
    judges = ag.datasets.load("shrout_fleiss").astype(float)
    judges.iloc[0, 0] = judges.iloc[1, 1] = np.nan
    actual = [ag.icc(judges, model=model).estimate for model in ("agreement", "consistency")]
    assert actual == approx([0.29950, 0.71457], abs=1e-5)
    error = ag.measurement_error(ag.datasets.load("goniometer").filter(like="universal"))
    assert [x.estimate for x in error.values()] == approx([0.85769, 2.37735, 2.37735], abs=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_minimizes_the_dense_deviance_including_at_bounds(seed):
    data = sample_long(7, rng=seed, subject=seed % 3, rater=seed % 2, interaction=seed // 3)
    variances = get_variances(ag.variance_components(data, **COLUMNS))
    bounds = [(0, None)] * 3 + [(1e-3, None)]
    best = optimize.minimize(lambda x: compute_dense_deviance(data, x), np.ones(4), bounds=bounds)
    assert compute_dense_deviance(data, variances) <= best.fun + 1e-9
    assert variances == approx(best.x, abs=2e-3)


def test_balanced_design_gives_the_anova_estimates_and_the_exact_residual_interval():
    data = sample_long(15, missing=0)
    x = data["value"].to_numpy().reshape(15, 3, 2)
    cells, residual = x.mean(axis=2), x.var(axis=2, ddof=1).mean()
    subject, rater, error = get_variances(ag.icc(cells, model="agreement"))
    result = ag.variance_components(data, **COLUMNS)
    assert get_variances(result) == approx([subject, rater, error - residual / 2, residual])
    expected = residual * 45 / stats.chi2.ppf([0.975, 0.025], 45)
    assert result["residual"].confidence_interval(method="mover") == approx(expected)


@pytest.mark.parametrize("replicates", [1, 2])
def test_influence_predicts_duplicating_and_deleting_a_subject(replicates):
    def fit(data):
        if replicates == 2:
            return list(ag.variance_components(data, **COLUMNS).values())
        errors = ag.measurement_error(data, **COLUMNS)
        return [ag.icc(data, model="agreement", **COLUMNS), *errors.values()]

    data = sample_long(1500, replicates=replicates)
    results = fit(data)
    for i in data["subject"].unique()[:3]:
        is_subject = data["subject"] == i
        added = fit(pd.concat([data, data[is_subject].assign(subject=-1)]))
        for result, more, fewer in zip(results, added, fit(data[~is_subject]), strict=True):
            position = result.rows.get_labels().get_loc(i)
            expected = (more.estimate - fewer.estimate) / 2
            assert result.influence[position] == approx(expected, abs=0.01 * result.influence.std())


def test_compression_changes_nothing(monkeypatch):
    data = sample_long(900, 2)
    expected = ag.variance_components(data, **COLUMNS).to_frame()
    monkeypatch.setattr(reml, "compress_cells", lambda cells: cells)
    pd.testing.assert_frame_equal(ag.variance_components(data, **COLUMNS).to_frame(), expected)


@pytest.mark.parametrize("raters", ["fixed", "random"])
@pytest.mark.parametrize("average", [False, True])
def test_one_empty_cell_barely_changes_a_large_table(raters, average):
    table = sample_wide(300, missing=0)
    options = {"model": "agreement", "raters": raters, "average": average}
    expected = ag.summarize(ag.icc(table, **options)).to_numpy()
    table.iloc[0, 0] = np.nan
    assert ag.summarize(ag.icc(table, **options)).to_numpy() == approx(expected, abs=0.002)


def test_empty_rows_and_columns_leave_a_complete_table_to_anova():
    table = sample_wide(missing=0)
    padded = table.reindex(index=range(22), columns=range(5))
    result, expected = (ag.icc(x, model="ICC(2,k)") for x in (padded, table))
    assert result.confidence_interval() == approx(expected.confidence_interval())
    assert (result.n, result.n_dropped, result.notes) == (20, 2, ())


def test_average_divides_by_the_column_count():
    single, mean = (ag.icc(sample_wide(), model=name) for name in ("ICC(3,1)", "ICC(3,k)"))
    assert mean.estimate == approx(ag.spearman_brown(single.estimate, 4))


@pytest.mark.parametrize(("factor", "offset"), [(1e-150, 0), (1e150, 0), (-1, 1e9)])
def test_invariance_to_unit_origin_and_order(factor, offset):
    data = sample_long().assign(value=lambda x: (10 * x["value"]).round())
    changed = data.assign(value=data["value"] * factor + offset).sample(frac=1, random_state=0)
    actual, expected = (
        ag.variance_components(x, **COLUMNS, raters="fixed").to_frame().iloc[:, :4].to_numpy()
        for x in (changed, data)
    )
    assert actual / np.array([factor**2] * 4 + [1, 1])[:, None] == approx(expected)
    table = (10 * sample_wide()).round()
    actual, expected = (
        ag.measurement_error(x).to_frame().iloc[:, :4].to_numpy()
        for x in (table[::-1] * factor + offset, table)
    )
    assert actual / abs(factor) == approx(expected)


def test_standard_error_that_a_float_cannot_square_raises():
    with pytest.raises(ValueError, match="unit"):
        ag.variance_components(sample_long().assign(value=lambda x: x["value"] * 1e100), **COLUMNS)


def test_containers_labels_missing_values_and_pickling():
    data = sample_long()
    expected = ag.variance_components(data, **COLUMNS)
    blank = pd.DataFrame({"subject": [0, 99], "rater": [7, 0], "value": np.nan})
    text = pd.concat([data, blank]).assign(rater=lambda x: "nurse " + x["rater"].astype(str))
    for x in (text, pa.Table.from_pandas(text, preserve_index=False), text.to_dict("list")):
        result = pickle.loads(pickle.dumps(ag.variance_components(x, **COLUMNS)))
        assert (result.n, result.n_dropped) == (12, 1)
        assert result.format_report() == expected.format_report()


@pytest.mark.parametrize("measure", [ag.icc, ag.measurement_error])
@pytest.mark.parametrize("model", ["oneway", "agreement", "consistency"])
def test_long_data_equal_wide_data_and_take_clusters_by_reading(measure, model):
    data = sample_long(20, 4, 1)
    wide = ag.pivot_ratings(data, **COLUMNS)
    expected = measure(wide, model=model).clustered(wide.index // 2)
    actual = measure(data, model=model, **COLUMNS).clustered(data["subject"] // 2)
    assert repr(actual) == repr(expected)
    if model == "oneway":
        result = measure(data, model=model, value="value", subject="subject")
        assert ag.summarize(result).to_numpy() == approx(ag.summarize(measure(wide, model=model)))
    else:
        with pytest.raises(ValueError, match=f"{model}.*rater="):
            measure(data, model=model, value="value", subject="subject")


@pytest.mark.parametrize("noise", [0, 1e-9, 1e-6, 1e-4, 1e-3])
def test_nearly_additive_ratings(noise):
    rng = np.random.default_rng(0)
    subjects, raters = rng.normal(size=(30, 1)), rng.normal(size=4)
    table = subjects + raters + noise * rng.normal(size=(30, 4))
    table[rng.integers(30, size=10), rng.integers(4, size=10)] = np.nan
    subject, rater, error = get_variances(ag.icc(table, model="agreement"))
    assert (subject, rater) == approx((subjects.var(ddof=1), raters.var(ddof=1)), 1e-3)
    assert error == approx(noise**2, rel=0.4, abs=0)


def test_identical_replicates_have_no_residual():
    data = sample_long(replicates=1)
    result = ag.variance_components(pd.concat([data] * 3), **COLUMNS)
    expected = get_variances(ag.icc(data, model="agreement", **COLUMNS))
    assert get_variances(result) == approx([*expected, 0])
    assert result["intra_rater_icc"] == 1 and np.isnan(result["residual"].low)


@pytest.mark.parametrize("model", ["agreement", "consistency"])
def test_zero_subject_variance_has_an_interval(model):
    table = sample_wide(subject=0)
    result = ag.icc(table.sub(table.mean(axis=1), axis=0), model=model)
    assert result.estimate == 0 and any("subject variance" in note for note in result.notes)
    assert result.low <= 0 < result.high < result.clustered(np.arange(20) // 4).high


def test_design_sets_the_interval_and_the_standard_error():
    fixed, random = (
        ag.variance_components(sample_long(200), **COLUMNS, raters=x) for x in ("fixed", "random")
    )
    assert repr(ag.variance_components(sample_long(200), **COLUMNS)) == repr(random)
    assert repr(fixed["residual"]) == repr(random["residual"])
    a, b = fixed["inter_rater_icc"], random["inter_rater_icc"]
    assert a.estimate == b.estimate and a.standard_error < b.standard_error and b.low < a.low - 0.2
    assert b.confidence_interval(method="fixed-raters") == a.confidence_interval()
    assert b.test(b.low).pvalue == approx(0.05)
    assert b.clustered(np.arange(200)).low == approx(b.low, abs=0.01)


def test_fixed_rater_limits_follow_the_interval_for_the_mean_difference():
    data = sample_long(400, 2, missing=0, rater=30)
    difference = data.pivot_table("value", "subject", "rater").diff(axis=1)[1]
    limits = np.abs(stats.ttest_1samp(difference, 0).confidence_interval())
    actual = ag.variance_components(data, **COLUMNS)["rater"].confidence_interval(method="mover")
    assert actual == approx((np.sort(limits**2) - difference.sem() ** 2) / 2, abs=1e-3)


def test_measurement_error_identities():
    table = sample_wide(missing=0)
    agreement, consistency, oneway = (
        ag.measurement_error(table, model=x) for x in ("agreement", "consistency", "oneway")
    )
    assert agreement["sem"].estimate == approx(table.var(axis=1).mean() ** 0.5)
    assert oneway["sem"].influence == approx(agreement["sem"].influence)
    assert consistency["repeatability_coefficient"].low == approx(agreement["sdc"].low)
    pair = ag.measurement_error(table[[0, 1]], model="consistency", coverage=0.9)["sdc"]
    assert pair.estimate == approx(stats.norm.ppf(0.95) * (table[0] - table[1]).std())
    expected = pair.estimate * np.sqrt(19 / stats.chi2.ppf([0.975, 0.025], 19))
    assert pair.confidence_interval(method="mover") == approx(expected)
    incomplete = sample_wide()
    assert ag.measurement_error(incomplete)["sem"].estimate ** 2 == approx(
        get_variances(ag.icc(incomplete, model="agreement"))[1:].sum()
    )
    assert ag.measurement_error(incomplete)["repeatability_coefficient"].estimate == approx(
        ag.measurement_error(incomplete, model="oneway")["sdc"].estimate
    )


def test_error_free_ratings_have_no_interval():
    sem = ag.measurement_error([[1, 1, None], [2, 2, 2], [None, 4, 4]])["sem"]
    assert sem.estimate == 0 and np.isnan(sem.low)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.kron(np.eye(2), [[1, 2], [4, 3], [6, 8]]), "disconnected.*0, 1.*2, 3"),
        ([[1, 2, 0], [0, 5, 4], [3, 0, 0]], "5 non-empty cells.*6"),
        ([[1, 0], [2, 0], [4, 0]], "1 raters"),
        ([[3, 3, 0], [3, 3, 3], [0, 3, 3]], "do not vary"),
    ],
)
def test_unidentified_table_raises(table, cause):
    with pytest.raises(ag.UndefinedError, match=cause):
        ag.icc(np.where(np.equal(table, 0), np.nan, table), model="agreement")


def test_unidentified_components_raise(monkeypatch):
    data = sample_long()
    for changed, cause in [
        (sample_long(replicates=1), "no replicates"),
        (data.assign(rater=data["subject"] % 2), "disconnected"),
        (data.assign(rater=1), "1 raters"),
        (data.assign(value=2.5), "total variance of 0"),
    ]:
        with pytest.raises(ag.UndefinedError, match=cause):
            ag.variance_components(changed, **COLUMNS)
    monkeypatch.setattr(reml, "_MAX_ITERATIONS", 1)
    with pytest.raises(ag.UndefinedError, match="converge"):
        ag.variance_components(data, **COLUMNS)


def test_invalid_arguments_raise():
    for options in ({"model": "twoway"}, {"coverage": 95}, {"raters": "mixed"}):
        ((name, value),) = options.items()
        with pytest.raises(ValueError, match=f"{name}.*{value}"):
            ag.measurement_error(sample_wide(), **options)
    with pytest.raises(ValueError, match="rater"):
        ag.variance_components(sample_long(), **COLUMNS | {"rater": None})
    with pytest.raises(ValueError, match="variance_components"):
        ag.icc(sample_long(), model="agreement", **COLUMNS)


def test_sparse_design_is_fitted_up_to_the_limit():
    data = sample_long(60, 40, 1, 0.88)
    variances = np.insert(get_variances(ag.icc(data, model="agreement", **COLUMNS)), 2, 0)
    factors = 1 + 1e-3 * np.r_[np.eye(4), -np.eye(4)][[0, 1, 3, 4, 5, 7]]
    nearby = [compute_dense_deviance(data, variances * x) for x in factors]
    assert compute_dense_deviance(data, variances) < min(nearby)
    data = sample_long(10, reml.MAX_RATERS + 1)
    with pytest.raises(ValueError, match=f"301 raters.*{reml.MAX_RATERS}"):
        ag.variance_components(data, **COLUMNS)


def test_simulated_study_has_its_variances():
    study = ag.simulate.RaterStudy(subject=9, rater=0, interaction=4, residual=1)
    result = ag.variance_components(study.sample(5000, 3, replicates=2, rng=0), **COLUMNS)
    assert get_variances(result) == approx([9, 0, 4, 1], rel=0.06, abs=0.01)
    assert result["intra_rater_icc"].estimate == approx(study.intra_rater_icc, abs=0.005)
    with pytest.raises(ValueError, match=r"rater.*-1"):
        ag.simulate.RaterStudy(rater=-1)


def fit_henderson(wide, weights):
    """Method III by weighted least squares, with a weight for each subject."""
    (n, k), (subjects, raters) = wide.shape, np.nonzero(~np.isnan(wide))
    root = np.sqrt(weights[subjects])
    y, mean_squares = wide[subjects, raters] * root, []
    blocks = np.eye(k)[raters], np.eye(n)[subjects]
    for design, rank in zip([*blocks, np.hstack(blocks)], [k, n, n + k - 1], strict=True):
        x = design * root[:, None]
        residuals = y - x @ np.linalg.lstsq(x, y)[0]
        df = root @ root - weights.sum() * (rank != k)
        initial_df = len(y) - n * (rank != k)
        mean_squares.append(residuals @ residuals / (len(y) - rank) * initial_df / df)
    return np.array(mean_squares) - np.array([1, 1, 0]) * mean_squares[2]


def test_large_table_is_fitted_by_hendersons_method(monkeypatch):
    monkeypatch.setattr(reml, "MAX_RATERS", 3)
    wide = sample_wide(15, 6).to_numpy()
    result = ag.icc(wide, model="agreement")
    assert "Henderson" in repr(result)
    assert get_variances(result) == approx(fit_henderson(wide, np.ones(15)), rel=1e-9)
    fits = np.array(
        [fit_henderson(wide, 1 + step) for step in 1e-5 * np.r_[np.eye(15), -np.eye(15)]]
    )
    iccs = fits[:, 0] / fits.sum(axis=1)
    assert result.influence == approx((iccs[:15] - iccs[15:]) / 2e-5, abs=1e-7)
    wide[:8, :3] = wide[8:, 3:] = np.nan
    with pytest.raises(ag.UndefinedError, match=r"ratings.*disconnected"):
        ag.icc(wide, model="agreement")


@pytest.mark.parametrize("model", ["agreement", "consistency"])
def test_one_empty_cell_barely_changes_a_table_of_many_raters(model):
    wide = sample_wide(10, 2000, 0).to_numpy(copy=True)
    complete = ag.icc(wide, model=model)
    wide[3, 5] = np.nan
    result = ag.icc(wide, model=model)
    assert [result.estimate, result.low, result.high] == approx(
        [complete.estimate, complete.low, complete.high], abs=1e-3
    )


@pytest.mark.parametrize("model", ["agreement", "consistency", "oneway"])
@pytest.mark.parametrize("first_cell", [0.1, np.nan])
def test_identical_decimal_ratings_have_no_error(model, first_cell):
    wide = np.tile([[0.1], [0.7], [1.3], [2.9], [0.3], [5.3]], 7)
    wide[0, 0] = first_cell
    for result in ag.measurement_error(wide, model=model).values():
        assert result.estimate == 0 and np.isnan(result.low)


@pytest.mark.parametrize("replicates", [1, 2])
def test_packed_cells_in_blocks_equal_dense_cells(monkeypatch, replicates):
    rng = np.random.default_rng(0)
    subjects = np.arange(90).repeat(rng.integers(1, 5, size=90))
    data = pd.DataFrame({"s": subjects, "r": rng.integers(25, size=len(subjects))})
    data = data.drop_duplicates()
    data["y"] = rng.normal(size=90)[data.s] + rng.normal(size=25)[data.r]
    data["y"] += rng.normal(size=len(data))
    data = data.loc[data.index.repeat(rng.integers(1, replicates + 1, size=len(data)))]
    data["y"] += rng.normal(size=len(data))

    def fit_model():
        columns = {"value": "y", "subject": "s", "rater": "r"}
        if replicates == 1:
            return ag.icc(data, model="agreement", **columns)
        return ag.variance_components(data, **columns)["inter_rater_icc"]

    with monkeypatch.context() as patch:
        patch.setattr("agreelib._blocks.BLOCK_SIZE", 28)
        actual = fit_model()
    monkeypatch.setattr(reml, "pack_cells", lambda cells: cells)
    expected = fit_model()
    assert actual.estimate == approx(expected.estimate, rel=1e-9)
    assert actual.influence == approx(expected.influence, abs=1e-10)
