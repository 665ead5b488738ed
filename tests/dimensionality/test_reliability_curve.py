"""The backward reliability curve, against R and simulation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import load_reference_rows, parametrize_reference

import agreelib as ag


@parametrize_reference("backward_curve", "psy")
def test_the_curve_equals_r(entry):
    inputs, values = entry["inputs"], entry["values"]
    items = load_reference_rows(entry)[inputs["columns"]].dropna()
    curve = ag.backward_reliability_curve(items, reverse=inputs.get("reverse", ()))
    assert curve.n == inputs["n"] and curve.table.index.tolist() == values["n_items"]
    assert_allclose(curve.table["alpha"], values["alpha"], rtol=1e-11)
    assert curve.table["removed"].tolist() == [*values["removed"], None]
    assert curve.items(2) == values["last_two"]
    assert curve.items(3) == [*values["last_two"], values["removed"][-1]]


def test_one_weak_item_lowers_alpha_without_a_second_dimension():
    items = ag.simulate.Questionnaire([0.9, 0.9, 0.3]).sample(20, exact=True, rng=1)
    assert_allclose(ag.backward_reliability_curve(items).table["alpha"], [0.711, 0.895], atol=5e-4)


def test_two_items_make_a_curve_of_one_point():
    x = ag.simulate.parallel_items(30, 2, 0.5, rng=1)
    curve = ag.backward_reliability_curve(x)
    assert_allclose(curve.table["alpha"], [ag.cronbach_alpha(x).estimate])
    assert curve.items(2) == [0, 1] and curve.envelope(rng=1).shape == (1, 3)


def test_the_envelope_starts_at_feldts_exact_distribution():
    x = ag.simulate.parallel_items(25, 5, 0.4, rng=2)
    envelope = ag.backward_reliability_curve(x).envelope(n_simulations=40_000, rng=1)
    alpha = ag.cronbach_alpha(x).estimate
    proportions = stats.f.cdf((1 - alpha) / (1 - envelope.loc[5]), 24, 96)
    assert_allclose(proportions, [0.025, 0.5, 0.975], atol=0.006)


@pytest.mark.parametrize("n", [4, 30])
def test_the_envelope_covers_the_curves_of_simulated_subjects(n):
    curve = ag.backward_reliability_curve(x := ag.simulate.parallel_items(n, 5, 0.6, rng=3))
    low, _, high = curve.envelope(coverage=0.6, n_simulations=5000, rng=1).to_numpy().T
    rho, rng = ag.parallel_model(x).reliability, np.random.default_rng(1)
    samples = (ag.simulate.parallel_items(n, 5, rho, rng=rng) for _ in range(600))
    alphas = np.array([ag.backward_reliability_curve(x).table["alpha"] for x in samples])
    assert_allclose([(alphas < low).mean(axis=0), (alphas > high).mean(axis=0)], 0.2, atol=0.055)


def test_a_curve_pickles_and_its_envelope_is_reproducible():
    curve = ag.backward_reliability_curve(ag.datasets.load("ehd"))
    copy = pickle.loads(pickle.dumps(curve))
    pd.testing.assert_frame_equal(copy.envelope(rng=1), curve.envelope(rng=1))
    assert not curve.envelope(rng=2).equals(curve.envelope(rng=1))


def test_an_envelope_of_too_many_items_is_rejected():
    curve = ag.backward_reliability_curve(ag.simulate.parallel_items(20, 101, 0.3, rng=1))
    with pytest.raises(ValueError, match=r"100.*101"):
        curve.envelope()
