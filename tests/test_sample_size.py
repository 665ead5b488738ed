"""A study of the planned size has an interval of about the planned width."""

import math

import numpy as np
import pytest
from scipy import special

import agreelib as ag


def estimate_in_simulated_study(rng, measure, n, expected, k=2, prevalence=0.5):
    if measure == "kappa":  # with probability kappa, the second rating copies the first
        a, other = rng.random((2, n)) < prevalence
        return ag.cohen_kappa(a, np.where(rng.random(n) < expected, a, other))
    if measure == "auc":
        status = np.arange(n) < round(prevalence * n)
        return ag.auc(status, rng.normal(status * math.sqrt(2) * special.ndtri(expected)))
    if measure == "limits_of_agreement":
        return ag.bland_altman(rng.normal(0, expected, n) + (y := rng.normal(0, 30, n)), y).upper
    rho = expected if measure == "icc" else ag.spearman_brown(expected, 1 / k)
    table = rng.normal(0, math.sqrt(rho), (n, 1)) + rng.normal(0, math.sqrt(1 - rho), (n, k))
    return ag.icc(table, model="consistency") if measure == "icc" else ag.cronbach_alpha(table)


@pytest.mark.parametrize(
    ("measure", "width", "design"),
    [
        ("kappa", 0.3, {"expected": 0.7, "prevalence": 0.3}),
        ("kappa", 0.2, {"expected": 0.4}),
        ("kappa", 0.3, {"expected": 0.9, "prevalence": 0.15}),
        ("icc", 0.2, {"expected": 0.8, "k": 3}),
        ("icc", 0.3, {"expected": 0.5}),
        ("icc", 0.1, {"expected": 0.95, "k": 5}),
        ("alpha", 0.1, {"expected": 0.8, "k": 10}),
        ("alpha", 0.25, {"expected": 0.7, "k": 4}),
        ("auc", 0.2, {"expected": 0.8, "prevalence": 0.3}),
        ("auc", 0.1, {"expected": 0.9, "prevalence": 0.1}),
        ("auc", 0.15, {"expected": 0.65}),
        ("limits_of_agreement", 4, {"expected": 5}),
        ("limits_of_agreement", 0.4, {"expected": 1}),
    ],
)
def test_mean_width_is_near_the_target(measure, width, design):
    n, rng = ag.compute_sample_size(measure, width=width, **design), np.random.default_rng(0)
    results = [estimate_in_simulated_study(rng, measure, n, **design) for _ in range(150)]
    assert 0.85 < np.mean([x.high - x.low for x in results]) / width < 1.07


def test_worked_values():
    assert ag.compute_sample_size("kappa", width=0.3, expected=0.7, prevalence=0.3) == 105
    assert ag.compute_sample_size("icc", width=0.2, expected=0.8, k=3) == 49


def test_size_follows_the_level_and_not_the_unit():
    sizes = [
        ag.compute_sample_size("kappa", width=0.01, expected=0.5, confidence_level=level)
        for level in (0.95, 0.99)
    ]
    assert sizes[1] / sizes[0] == pytest.approx((2.575829 / 1.959964) ** 2, rel=1e-4)
    units = (1e-200, 1, 1e200)
    assert (
        len({ag.compute_sample_size("limits_of_agreement", width=x, expected=x) for x in units})
        == 1
    )


@pytest.mark.parametrize(
    ("measure", "options", "pattern"),
    [
        ("ccc", {}, "measure.*'ccc'"),
        ("auc", {"expected": 80}, r"expected.*0\.8"),
        ("icc", {"expected": 1}, "expected.*1"),
        ("icc", {"width": 0}, "width.*0"),
        ("icc", {"width": 1e-200}, "width.*1e-200"),
        ("alpha", {"k": 1}, "k.*1"),
        ("kappa", {"k": 3}, "k=3"),
        ("icc", {"prevalence": 0.2}, r"prevalence=0\.2"),
    ],
)
def test_invalid_design_is_rejected(measure, options, pattern):
    with pytest.raises(ValueError, match=pattern):
        ag.compute_sample_size(measure, **{"width": 0.2, "expected": 0.7} | options)


@pytest.mark.parametrize(
    ("measure", "name", "value"),
    [("kappa", "prevalence", 1e-310), ("auc", "expected", 1e-310), ("icc", "k", 10**200)],
)
def test_argument_that_would_overflow_is_rejected(measure, name, value):
    with pytest.raises(ValueError, match=f"{name}.*{value}"):
        ag.compute_sample_size(measure, **{"width": 0.1, "expected": 0.8, name: value})


def test_confidence_level_next_to_one_gives_a_finite_size():
    sizes = [
        ag.compute_sample_size("icc", width=0.1, expected=0.8, confidence_level=1 - tail)
        for tail in (1e-15, 1e-16)
    ]
    assert sizes[0] < sizes[1] < 2 * sizes[0]
