"""The six intraclass correlations."""

import pickle
import re

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats
from support import compute_numerical_influence, load_reference_rows, parametrize_reference

import agreelib as ag
from benchmarks.coverage import continuous

MODELS = ["oneway", "agreement", "consistency"]
parametrize_forms = pytest.mark.parametrize(
    "form", [{"model": m, "average": a} for m in MODELS for a in (False, True)], ids=str
)


def sample_items(n=15):
    return ag.simulate.parallel_items(n, 3, 0.6, rng=2) + np.array([0, 0.5, 1])


@parametrize_reference("icc", "psych")
def test_equals_psych(entry):
    number, size = entry["inputs"]["form"].split("_")
    table = load_reference_rows(entry)[entry["inputs"]["columns"]]
    result = ag.icc(table, model=MODELS[int(number) - 1], average=size == "k")
    # For absolute agreement, psych reports the F test of the consistency model.
    tested = ag.icc(table, model="consistency", average=size == "k") if number == "2" else result
    p = tested.test(method="f", alternative="greater").pvalue
    expected = [entry["values"][x] for x in ("estimate", "ci_low", "ci_high", "p_value")]
    assert (result.estimate, *result.confidence_interval(method="f"), p) == approx(
        expected, 1e-6, 0
    )
    assert f"ICC({number},{size})" in repr(result)


def test_shrout_and_fleiss_worked_table():
    table = ag.datasets.load("shrout_fleiss")
    actual = [float(ag.icc(table, model=m, average=a)) for a in (False, True) for m in MODELS]
    assert actual == approx([0.17, 0.29, 0.71, 0.44, 0.62, 0.91], abs=0.005)
    result = ag.icc(table, model="agreement")
    components = result.subject_variance, result.rater_variance, result.error_variance
    assert components[0] / sum(components) == approx(result.estimate)


def test_average_consistency_is_alpha():
    result, alpha = (
        ag.icc(sample_items(), model="consistency", average=True),
        ag.cronbach_alpha(sample_items()),
    )
    assert result.estimate == approx(alpha.estimate)
    assert result.influence == approx(alpha.influence)
    assert result.confidence_interval() == approx(alpha.confidence_interval())


@pytest.mark.parametrize("model", MODELS)
def test_spearman_brown_links_the_single_and_average_forms(model):
    single, mean = (ag.icc(sample_items(40), model=model, average=a) for a in (False, True))
    stepped_up = ag.spearman_brown([single.estimate, *single.confidence_interval()], 3)
    assert stepped_up == approx([mean.estimate, *mean.confidence_interval()])


@parametrize_forms
def test_influence_is_the_derivative(form):
    x, n = sample_items(), 15
    if form["model"] == "oneway":
        x[[0, 1, 1, 4], [0, 1, 2, 2]] = np.nan

    def compute_icc(w):
        w = w / w.mean()
        sizes, means = (~np.isnan(x)).sum(axis=1), np.nanmean(x, axis=1)
        grand_mean = (w * sizes) @ means / (w @ sizes)
        between = (w * sizes) @ (means - grand_mean) ** 2 / (n - 1)
        k = (w @ sizes - w @ sizes**2 / (w @ sizes)) / (n - 1)
        within = x - means[:, None]
        residual, raters = w @ np.nansum(within**2, axis=1) / (w @ (sizes - 1)), 0
        if form["model"] != "oneway":
            effects = w @ within / n
            residual = w @ ((within - effects) ** 2).sum(axis=1) / (2 * (n - 1))
            raters = (effects @ effects / 2 - residual / n) * (form["model"] == "agreement")
        subject_variance = (between - residual) / k
        return subject_variance / (
            subject_variance + (raters + residual) / (k if form["average"] else 1)
        )

    result = ag.icc(x, **form)
    assert result.estimate == approx(compute_icc(np.ones(n)))
    assert result.influence == approx(compute_numerical_influence(compute_icc, n), abs=1e-8)


def test_each_subject_rated_by_two_of_three_raters():
    table = [[4, 5, None], [None, 8, 7], [2, None, 3], [6, 6, None], [None, 9, 10], [1, None, 3]]
    result = ag.icc(table, model="oneway")
    assert (result.estimate, result.n) == approx((0.9242424242, 6))
    assert [ag.icc(table, model=model).n for model in MODELS[1:]] == [6, 6]


@parametrize_forms
def test_interval_is_invariant_to_unit_and_origin(form):
    integers = (10 * sample_items()).round().astype(np.int64)
    expected = pickle.loads(pickle.dumps(ag.icc(integers, **form)))
    for changed in (integers * 1e-200, integers * 1e200, integers + 1e9, integers + 2**60):
        assert ag.icc(changed, **form).confidence_interval() == approx(
            expected.confidence_interval()
        )


@parametrize_forms
def test_no_variance_and_no_error(form):
    for table in (np.full((5, 3), 0.1), np.ones((1, 3)), np.ones((0, 3))):
        with pytest.raises(ag.UndefinedError):
            ag.icc(table, **form)
    perfect = ag.icc(np.tile(sample_items()[:, :1], 3), **form)
    assert perfect.estimate == approx(1) and np.isnan(perfect.confidence_interval()).all()
    assert np.isnan(perfect.test(method="f").pvalue)


def sample_ratings(n, offsets, seed=0):
    rng = np.random.default_rng(seed)
    return 3 * rng.normal(size=(n, 1)) + rng.normal(size=(n, len(offsets))) + offsets


@pytest.mark.parametrize(("k", "expected"), [(2, "fixed"), (3, "random")])
def test_default_design_depends_on_the_column_count(k, expected):
    table = sample_ratings(30, np.arange(k))
    assert repr(ag.icc(table, model="agreement")) == repr(
        ag.icc(table, model="agreement", raters=expected)
    )


@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.parametrize("raters", ["fixed", "random"])
def test_title_interval_and_clusters_keep_the_design(raters, k):
    result = ag.icc(sample_ratings(200, np.linspace(0, 2, k)), model="agreement", raters=raters)
    singletons = result.clustered(np.arange(200))
    assert singletons.confidence_interval() == approx(result.confidence_interval(), abs=0.01)
    assert singletons.standard_error == approx(result.standard_error)
    for x in (result, singletons):
        assert x.raters == raters and f"{raters} raters" in x.description
        assert x.confidence_interval() == x.confidence_interval(method=f"{raters}-raters")
        fixed, random = (x.confidence_interval(method=f"{r}-raters") for r in ("fixed", "random"))
        assert random.low < fixed.low - 0.2
        assert f"{fixed.low:.3f}" in repr(x) and f"{random.low:.3f}" in repr(x)


@pytest.mark.parametrize("paired", [False, True])
def test_only_fixed_rater_intervals_shrink_with_the_subject_count(paired):
    def compute_widths(n, raters):
        a, b = (
            ag.icc(sample_ratings(n, [0, 1, 2], seed), model="agreement", raters=raters)
            for seed in (1, 2)
        )
        difference = ag.compare(a, b, paired=paired)
        clustered = difference.clustered(np.arange(difference.n) // 2)
        nested = ag.compare(difference, difference, paired=False)
        return np.array(
            [np.ptp(x.confidence_interval()) for x in (a, difference, clustered, nested)]
        )

    assert compute_widths(10_000, "fixed") / compute_widths(400, "fixed") == approx(0.2, abs=0.04)
    assert compute_widths(10_000, "random") / compute_widths(400, "random") == approx(1, abs=0.1)


@pytest.mark.parametrize("average", [False, True])
@pytest.mark.parametrize("raters", ["fixed", "random"])
def test_standard_error_matches_the_sampling_sd(raters, average):
    rng, k = np.random.default_rng(1), 30
    offsets = rng.normal(size=(300 if raters == "random" else 1, k)) * np.ones((300, 1))
    results = [
        ag.icc(sample_ratings(300, row, seed), model="agreement", raters=raters, average=average)
        for seed, row in enumerate(offsets)
    ]
    mean_error = np.mean([x.standard_error for x in results])
    assert mean_error == approx(np.std([x.estimate for x in results]), rel=0.1)


def test_invalid_designs_raise():
    with pytest.raises(ValueError, match=r"raters.*'mixed'"):
        ag.icc(sample_items(), model="agreement", raters="mixed")
    with pytest.raises(ValueError, match=r"raters='fixed'.*oneway"):
        ag.icc(sample_items(), model="oneway", raters="fixed")
    with pytest.raises(ValueError, match=r"method.*random-raters"):
        ag.icc(sample_items(), model="consistency").confidence_interval(method="random-raters")


def test_consistency_is_the_same_under_both_designs():
    fixed, random = (
        ag.icc(sample_items(), model="consistency", raters=r) for r in ("fixed", "random")
    )
    assert repr(fixed) == repr(random)


@pytest.mark.parametrize("k", [2, 3, 6])
@pytest.mark.parametrize("subject_sd", [0, 0.4, 3])
@pytest.mark.parametrize("z", [-3, -1.96, -0.5, 0.5, 1.96, 3])
def test_random_rater_limit_is_the_root_of_the_mover_bound(k, subject_sd, z):
    n, rng = 20, np.random.default_rng(k)
    x = subject_sd * rng.normal(size=(n, 1)) + rng.normal(size=(n, k)) + np.linspace(0, 1, k)
    residuals = x - x.mean(axis=0) - x.mean(axis=1, keepdims=True) + x.mean()
    df = np.array([n - 1, k - 1, (n - 1) * (k - 1)])
    squares = [k * x.mean(axis=1).var(ddof=1), n * x.mean(axis=0).var(ddof=1)]
    squares.append((residuals**2).sum() / df[2])

    def compute_bound(omega):
        terms = np.array([1, -omega / n, -1 - omega * (n - 1) / n]) * squares
        margins = terms * (df / stats.chi2.isf(stats.norm.cdf(z * np.sign(terms)), df) - 1)
        return terms.sum() + np.sign(z) * np.linalg.norm(np.maximum(np.sign(z) * margins, 0))

    omega = optimize.brentq(compute_bound, -n / (n - 1) + 1e-9, 1e9)
    *_, mover = ag.icc(x, model="agreement", raters="random").get_interval_method().method.methods
    limit = mover.compute_limit(z)
    assert limit == approx(omega / (k + omega))


def test_f_test_does_not_reject_a_value_inside_the_f_interval():
    result = ag.icc(sample_ratings(30, [0, 20]), model="agreement")
    assert result.confidence_interval(method="f").low < 0
    assert result.test(method="f").pvalue > 0.05 > result.test().pvalue


@pytest.mark.parametrize(
    ("measure", "condition", "n", "max_width"),
    [
        ("ICC, fixed raters", "3 raters who differ", 300, 0.08),
        ("ICC, fixed raters", "2 raters far apart", 35, 0.22),
        ("ICC, random raters", "2 raters, variance 1 of the error's", 300, 0.85),
        ("ICC, random raters", "3 raters, variance 1 of the error's; clusters of 1–6", 100, 0.7),
        ("Difference of agreement ICCs", "3 random raters; unpaired", 300, 1.2),
        ("Difference of agreement ICCs", "10 random raters each; paired", 100, 0.42),
    ],
)
def test_coverage_and_width(measure, condition, n, max_width):
    (case,) = (
        x for x in continuous.list_cases() if (x.measure, x.condition) == (measure, condition)
    )
    cell = case.simulate(300, 0, [n]).iloc[0]
    assert 91 <= cell["coverage"] <= 99 and cell["width"] < max_width


@pytest.mark.parametrize(
    ("model", "average", "names"),
    [
        ("oneway", False, ["ICC(1,1)", "ICC1", "ICC(1)"]),
        ("oneway", True, ["ICC(1,k)", "ICC1k", "icc(K)"]),
        ("agreement", False, ["ICC(2,1)", "ICC2", "ICC(A,1)", " icc ( a, 1 ) "]),
        ("agreement", True, ["ICC(2, k)", "ICC2k", "ICC(A,k)"]),
        ("consistency", False, ["ICC(3,1)", "icc3", "ICC(C,1)", "ICC 3,1"]),
        ("consistency", True, ["ICC(3,k)", "ICC3K", "ICC(C,k)"]),
    ],
)
def test_literature_names_select_the_form(model, average, names):
    table = sample_items()
    expected = repr(ag.icc(table, model=model, average=average))
    for name in names:
        assert repr(ag.icc(table, model=name)) == expected
        assert repr(ag.icc(table, model=name, average=average)) == expected
        with pytest.raises(ValueError, match=f"average={not average}.*{re.escape(name)}"):
            ag.icc(table, model=name, average=not average)


@pytest.mark.parametrize("name", ["ICC", "ICC(2)", "ICC(A)", "ICC(4,1)", "ICC(2,3)", "twoway", 2])
def test_ambiguous_or_unknown_model_raises(name):
    with pytest.raises(ValueError, match=f"model.*not {re.escape(repr(name))}"):
        ag.icc(sample_items(), model=name)


@pytest.mark.parametrize("table", [[[1, None], [None, 2], [3, None]], [[1, 2], [None, None]]])
def test_one_way_requires_two_subjects_and_a_replicate(table):
    with pytest.raises(ag.UndefinedError, match="ratings"):
        ag.icc(table, model="oneway")
