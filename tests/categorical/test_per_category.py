"""Specific agreement and the kappa of each category."""

import pickle

import numpy as np
import pytest
from scipy import stats

import agreelib as ag


@pytest.fixture(scope="module")
def ratings():
    data = ag.datasets.load("ms_patients")
    return data["new_orleans_neurologist"], data["winnipeg_neurologist"]


def test_values_equal_r(ratings):
    # DescTools::BinomCI(43, 104, method = "agresti-coull"), transformed, and irr::kappa2.
    result = ag.specific_agreement(*ratings)[1]
    assert (result.estimate, result.low, result.high) == pytest.approx(
        (0.58503, 0.4889, 0.6751), abs=5e-5
    )
    assert ag.category_kappa(*ratings)[1].estimate == pytest.approx(0.40007, abs=5e-6)


def test_specific_agreement_is_the_proportion_of_matched_ratings(ratings):
    a, b = (x.to_numpy() for x in ratings)

    def compute_matched_proportion(category, weights):
        own, other = np.append(a, b), np.append(b, a)
        return np.average(other == category, weights=np.tile(weights, 2) * (own == category))

    for category, result in ag.specific_agreement(a, b).items():
        assert result.estimate == pytest.approx(
            compute_matched_proportion(category, np.ones(len(a)))
        )
        steps = [compute_matched_proportion(category, 1 + 1e-6 * x) for x in np.eye(len(a))]
        derivative = (np.array(steps) - result.estimate) / 1e-6
        np.testing.assert_allclose(result.influence, derivative, atol=1e-7)
        assert result.standard_error == pytest.approx(np.linalg.norm(derivative), rel=1e-5)


def test_category_kappa_equals_the_kappa_of_the_indicators(ratings):
    a, b = ratings
    ids = np.arange(len(a)) % 31
    table = pickle.loads(pickle.dumps(ag.category_kappa(a, b)))
    for category in range(1, 5):
        expected = ag.cohen_kappa(a == category, b == category)
        np.testing.assert_allclose(table[category].influence, expected.influence, atol=1e-14)
        for x, y in [(table, expected), (table.clustered(ids), expected.clustered(ids))]:
            assert x[category].confidence_interval() == pytest.approx(y.confidence_interval())
    weights = [1 - x.chance for x in table.values()]
    assert np.average(list(map(float, table.values())), weights=weights) == pytest.approx(
        ag.cohen_kappa(a, b).estimate
    )


@pytest.mark.parametrize("trial_count", [5, 12, 30])
def test_enumerated_coverage_of_specific_agreement(trial_count):
    counts = np.arange(trial_count + 1)
    results = [
        ag.specific_agreement([1] * trial_count + [0], [1] * x + [0] * (trial_count + 1 - x))[1]
        for x in counts.tolist()
    ]
    for proportion in np.linspace(0.05, 0.95, 19):
        truth = 2 * proportion / (1 + proportion)
        covers = [x.low <= truth <= x.high for x in results]
        assert stats.binom.pmf(counts, trial_count, proportion) @ covers > 0.9


def test_duplicated_rows_in_clusters_add_no_precision(ratings):
    a, b = (np.repeat(x.to_numpy(), 3) for x in ratings)
    table = pickle.loads(pickle.dumps(ag.specific_agreement(a, b)))
    result = table.clustered(np.arange(len(a)) // 3)[1]
    expected = ag.specific_agreement(*ratings)[1]
    assert result.standard_error == pytest.approx(expected.standard_error)
    assert result.confidence_interval() == pytest.approx(expected.confidence_interval(), abs=0.005)


@pytest.mark.parametrize("measure", [ag.specific_agreement, ag.category_kappa])
def test_keys_are_the_used_categories_in_order(measure):
    a, b = ["no", "<b>", "no", "<b>", "rare"], ["no", "<b>", "<b>", "<b>", None]
    result = measure(a, b, categories=["<b>", "unused", "rare", "no"])
    assert list(result) == ["<b>", "no"] and result.n_dropped == 1
    assert "<b>" not in result._repr_html_()
    assert "'no'" in result["no"].format_report()


def test_one_category_has_a_specific_agreement_but_no_kappa():
    result = ag.specific_agreement([1] * 10, [1] * 10)[1]
    assert result.estimate == result.high == 1 and 0.75 < result.low < 0.85
    with pytest.raises(ag.UndefinedError, match=r"a and b.*1"):
        ag.category_kappa([1] * 10, [1] * 10)
