"""Estimate: its interval rules, tests, clusters, comparison and display."""

import copy
import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import agreelib as ag
from agreelib import _validation
from agreelib._inference import (
    ArcsineScale,
    InferenceOptions,
    InfluenceRule,
    LogitScale,
    LogScale,
    Scale,
    create_estimate,
    format_number,
)

N = 40
ITEMS = pd.DataFrame(
    ag.simulate.parallel_items(N, 5, 0.4, true_scores="exponential", rng=1), columns=list("abcde")
)
INFLUENCE = np.random.default_rng(1).standard_t(4, N) / 150
INFLUENCE -= INFLUENCE.mean()


def create_result(value, scale, influence=INFLUENCE, trial_count=0, null=None):
    rows = _validation.Rows(len(influence))
    options = InferenceOptions(
        scale=scale, null=null, interval=InfluenceRule(trial_count=trial_count)
    )
    return create_estimate(value, influence, rows, options, description="m")


def compute_half_width(influence, level=0.95):
    n, total = len(influence), (influence**2).sum()
    df = 2 / max((influence**4).sum() / total**2 - 1 / n, 2 / (n - 1))
    return stats.t.isf((1 - level) / 2, df) * np.sqrt(total * n / (n - 1))


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
@pytest.mark.parametrize(
    ("scale", "g", "slope", "inverse"),
    [
        (Scale(), lambda x: x, 1, lambda x: x),
        (LogitScale(0, 1), special.logit, 1 / (0.7 * 0.3), special.expit),
        (LogitScale(-1, 1), np.arctanh, 1 / 0.51, np.tanh),
        (LogScale(high=1), lambda x: -np.log(1 - x), 1 / 0.3, lambda x: 1 - np.exp(-x)),
        (LogScale(low=0), np.log, 1 / 0.7, np.exp),
        (ArcsineScale(-1, 1), np.arcsin, 0.51**-0.5, np.sin),
    ],
)
def test_influence_rule_matches_its_formula(scale, g, slope, inverse, level):
    step = slope * compute_half_width(INFLUENCE, level)
    expected = inverse(g(0.7) + np.array([-step, step]))
    assert_allclose(create_result(0.7, scale).confidence_interval(level), expected, rtol=1e-9)


@pytest.mark.parametrize(
    "scale", [Scale(0, 1), LogitScale(0, 1), ArcsineScale(-1, 1), LogScale(high=1)]
)
@pytest.mark.parametrize("value", [1e-9, 0.5, 1 - 1e-9])
def test_limits_stay_in_range(scale, value):
    low, high = create_result(value, scale, 30 * INFLUENCE).confidence_interval(1 - 1e-12)
    assert scale.low <= low <= value <= high <= scale.high


def test_alpha_takes_the_wider_limit_on_each_side():
    alpha = ag.cronbach_alpha(ITEMS)
    complement = 1 - alpha.estimate
    skewness = stats.skew(alpha.influence) / np.sqrt(N)
    extension = skewness * stats.norm.isf(0.025) ** 2 / 2 * np.sqrt(N * alpha.influence.var(ddof=1))
    assert extension > 0
    steps = np.array([-1, 1]) * compute_half_width(alpha.influence) + [0, extension]
    general = 1 - complement * np.exp(-steps / complement)
    feldt = 1 - complement * stats.f.ppf([0.975, 0.025], N - 1, 4 * (N - 1))
    expected = [min(general[0], feldt[0]), max(general[1], feldt[1])]
    assert_allclose(alpha.confidence_interval(), expected)
    wald = stats.norm.interval(0.9, alpha.estimate, np.linalg.norm(alpha.influence))
    assert_allclose(alpha.confidence_interval(0.9, method="wald"), wald)


def test_unequal_clusters_get_more_variance_and_fewer_degrees_of_freedom():
    sizes = np.array([1, 1, 2, 2, 3, 3, 4, 4, 20])
    ids = np.arange(9).repeat(sizes)
    effects = np.array([1, -1, 1, -1, 1, -1, 1, 1, -0.4]) / 100  # rows of a cluster are copies
    sums = sizes * effects / (1 - sizes / N) * 8 / 9
    influence = effects[ids]
    cross = sum(influence[i] * influence[j] for i in range(N) for j in range(i) if ids[i] == ids[j])
    correlation = cross / special.comb(sizes, 2).sum() / np.mean(influence**2)
    variances = sizes + correlation * sizes * (sizes - 1)
    df = max(variances.sum() ** 2 / (variances**2).sum() - 1, 1)
    result = create_result(0.5, Scale(), influence)
    expected = stats.t.interval(0.95, df, 0.5, np.sqrt(sums @ sums * 9 / 8))
    assert_allclose(result.clustered(ids).confidence_interval(), expected)
    assert_allclose(result.clustered(range(N)).confidence_interval(), result.confidence_interval())


def test_a_zero_standard_error_gets_a_boundary_interval_or_none():
    perfect = create_result(1, LogitScale(0, 1), np.zeros(30), trial_count=15, null=0.5)
    assert_allclose(perfect.confidence_interval(), [0.025 ** (1 / 15), 1])
    assert_allclose(perfect.test(alternative="greater").pvalue, 0.5**15)
    assert perfect.test(1).pvalue == 1
    assert np.isnan(perfect.confidence_interval(method="wald")).all()
    assert perfect.clustered(np.arange(30) // 3).confidence_interval().low < 0.5
    assert np.isnan(create_result(1, LogitScale(0, 1), np.zeros(30)).confidence_interval()).all()


ALPHA, SHORTER = ag.cronbach_alpha(ITEMS), ag.cronbach_alpha(ITEMS[["a", "b", "c"]])
INVERTED = {
    "alpha": (ALPHA, None),
    "Feldt": (ALPHA, "feldt"),
    "Wald": (create_result(0.5, LogitScale(0, 1)), "wald"),
    "logit": (create_result(0.9, LogitScale(0, 1)), None),
    "boundary": (create_result(0.5, LogitScale(0, 1), np.zeros(9), trial_count=4), None),
    "clustered": (ALPHA.clustered(np.arange(N) // 4), None),
    "difference": (ag.compare(ALPHA, SHORTER, paired=True), None),
}


@pytest.mark.parametrize(("result", "method"), INVERTED.values(), ids=INVERTED)
@pytest.mark.parametrize("p", [0.5, 0.05, 1e-4])
def test_a_test_inverts_its_interval(result, method, p):
    low, high = result.confidence_interval(1 - p, method=method)
    z = stats.norm.isf(p / 2)
    assert_allclose(result.test(low, method=method), [z, p], rtol=1e-6)
    assert_allclose(result.test(high, method=method), [-z, p], rtol=1e-6)
    assert_allclose(result.test(low, alternative="greater", method=method).pvalue, p / 2, rtol=1e-6)
    assert_allclose(result.test(low, alternative="less", method=method).pvalue, 1 - p / 2)
    assert_allclose(result.test(result.estimate, method=method).pvalue, 1, atol=0.3)


def test_tiny_p_values_keep_relative_precision():
    alpha = ag.cronbach_alpha(ag.simulate.parallel_items(200, 5, 0.6, rng=1))
    expected = stats.f.sf(1 / (1 - alpha.estimate), 199, 796)
    assert expected < 1e-80
    assert_allclose(alpha.test(method="feldt", alternative="greater").pvalue, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ALPHA.confidence_interval(95), "confidence_level.*95.*0.95"),
        (lambda: ALPHA.confidence_interval(method="lin"), "None, 'wald', 'feldt', not 'lin'"),
        (lambda: ALPHA.test(2), "null.*2"),
        (lambda: ALPHA.test(alternative="two.sided"), "alternative.*two.sided"),
        (lambda: create_result(0.5, Scale()).test(), "null is required"),
        (lambda: ALPHA.clustered([1, 2]), "40.*ids.*2"),
        (lambda: ALPHA.clustered([1] * N), "ids.*one cluster"),
        (lambda: ALPHA.clustered([None, *range(N - 1)]), "ids.*None.*row 0"),
        (lambda: ALPHA.clustered(range(N)).test(method="feldt"), "'wald', not 'feldt'"),
        (lambda: ag.compare(ALPHA, 0.5, paired=True), "^b .*float"),
        (lambda: ag.compare(ALPHA, ALPHA, paired="no"), "paired.*'no'"),
        (lambda: ag.compare(ALPHA, ALPHA), "paired"),
        (lambda: ag.summarize(0.5), "estimates.*float"),
        (lambda: ag.summarize({"x": 1}), r"estimates\['x'\].*int"),
    ],
)
def test_error_names_the_invalid_argument(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_clustering_corrects_for_duplicated_rows():
    tripled = ag.cronbach_alpha(np.repeat(ITEMS.to_numpy(), 3, axis=0))
    clustered = tripled.clustered(np.repeat([f"s{i}" for i in range(N)], 3))
    assert_allclose(tripled.standard_error * np.sqrt(3), ALPHA.standard_error)
    assert_allclose(clustered.standard_error, ALPHA.standard_error)
    assert_allclose(
        clustered.confidence_interval(), ALPHA.clustered(range(N)).confidence_interval()
    )
    assert len(clustered.influence) == 3 * N and "120 in 40 clusters" in repr(clustered)


def test_cluster_ids_pair_by_label_and_skip_dropped_rows():
    items, ids = ITEMS.copy(), pd.Series(np.arange(N) // 4, dtype=float)
    items.loc[5] = ids[5] = np.nan
    items.index = ids.index = range(1, N + 1)
    alpha = ag.cronbach_alpha(items)
    sums = pd.Series(alpha.influence).groupby(ids.dropna().to_numpy()).sum()
    shuffled = ids.sample(frac=1, random_state=1)
    assert_allclose(alpha.clustered(shuffled).standard_error, np.linalg.norm(sums))


def test_paired_influence_values_subtract_in_any_row_order():
    items = ITEMS.set_axis(range(1, N + 1))
    shorter = items[["a", "b", "c"]]
    for other in (shorter, shorter.sample(frac=1, random_state=1), shorter.to_numpy()):
        gain = ag.compare(ag.cronbach_alpha(items), ag.cronbach_alpha(other), paired=True)
        assert_allclose(gain.influence, ALPHA.influence - SHORTER.influence, atol=1e-14)
        expected = (
            ALPHA.estimate
            - SHORTER.estimate
            + np.array([-1, 1]) * compute_half_width(gain.influence)
        )
        assert_allclose(gain.confidence_interval(), expected)


def test_unpaired_variances_add():
    first, second = ag.cronbach_alpha(ITEMS[:24]), ag.cronbach_alpha(ITEMS[24:])
    for a in (first, first.clustered(np.arange(24) // 3)):
        difference = ag.compare(a, second, paired=False)
        assert difference.n == N
        assert_allclose(
            difference.standard_error, np.hypot(a.standard_error, second.standard_error)
        )


def test_clustering_and_comparing_commute():
    ids = np.arange(N) % 8
    before = ag.compare(ALPHA.clustered(ids), SHORTER.clustered(9 - ids), paired=True)
    after = ag.compare(ALPHA, SHORTER, paired=True).clustered(ids)
    assert_allclose(before.confidence_interval(), after.confidence_interval())
    with pytest.raises(ValueError, match="same clusters"):
        ag.compare(ALPHA.clustered(ids), SHORTER, paired=True)


@pytest.mark.parametrize("convert", [pd.DataFrame, np.array])
def test_pairing_different_rows_is_refused(convert):
    one, other = ITEMS.copy(), ITEMS.copy()
    one.iloc[0] = other.iloc[1] = np.nan
    with pytest.raises(ValueError, match=r"same rows.*dropna"):
        ag.compare(*(ag.cronbach_alpha(convert(x)) for x in (one, other)), paired=True)


def test_a_difference_with_a_zero_standard_error_uses_mover():
    a, b = (
        create_result(1, LogitScale(0, 1), np.zeros(N), trial_count=15),
        create_result(0.8, LogitScale(0, 1)),
    )
    (l1, u1), (l2, u2) = a.confidence_interval(), b.confidence_interval()
    expected = [0.2 - np.hypot(1 - l1, u2 - 0.8), 0.2 + np.hypot(u1 - 1, 0.8 - l2)]
    assert_allclose(ag.compare(a, b, paired=True).confidence_interval(), expected)
    same = ag.compare(b, b, paired=True)
    assert same.confidence_interval().high > 0.01 and same.test().pvalue == 1


def test_summarize_has_a_row_for_each_estimate():
    table = ag.summarize({"five": ALPHA, "three": SHORTER}, 0.9, method="feldt")
    limits = SHORTER.confidence_interval(0.9, method="feldt")
    assert table.loc["three"].tolist() == [SHORTER.estimate, SHORTER.standard_error, *limits, N, 0]
    assert ag.summarize({}).shape == (0, 6)


@pytest.mark.parametrize("result", [x for x, _ in INVERTED.values()], ids=INVERTED)
@pytest.mark.parametrize(
    "copy_result", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_results_are_immutable_and_copyable(result, copy_result):
    duplicate = copy_result(result)
    assert repr(duplicate) == repr(result) and float(duplicate) == result.estimate
    for name in ("estimate", "standard_error", "influence"):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(duplicate, name, 0)
    with pytest.raises(ValueError, match="read-only"):
        duplicate.influence[0] = 0


def test_result_is_independent_of_later_input_mutation():
    x, ids = ITEMS.to_numpy(copy=True), np.arange(N) // 2
    alpha = ag.cronbach_alpha(x).clustered(ids)
    x[:], ids[:] = 0, 0
    assert_allclose(alpha.test(), ALPHA.clustered(np.arange(N) // 2).test())


def test_labels_stay_text_in_html():
    items = ITEMS.rename(columns={"a": "<b>&", "b": "$x$"})
    for measure in (ag.cronbach_alpha, ag.parallel_model):
        html = measure(items, reverse=["<b>&", "$x$"])._repr_html_()
        assert "&lt;b&gt;&amp;" in html and "<b>" not in html and "$x$" not in html


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((0.71234, 0.05, 3), "0.712"),
        ((0.712345, 0.0002, 3), "0.7123"),
        ((-0.0001, 0.05, 3), "0.000"),
        ((1234.56, 120), "1235"),
        ((-2.1176, 9.4), "-2.12"),
        ((1.5e-12, 1e-13), "1.5e-12"),
        ((np.inf, 1), "inf"),
    ],
)
def test_digits_follow_the_standard_error(arguments, text):
    assert format_number(*arguments) == text
