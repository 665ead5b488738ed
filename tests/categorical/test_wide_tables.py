"""The paths for many raters, many categories and continuous ratings equal the general ones."""

from functools import partial

import numpy as np
import pytest

import agreelib as ag
from agreelib.categorical import patterns


def draw_ratings(rater_count):
    rng = np.random.default_rng(0)
    ratings = rng.integers(20, size=(15, 1)) + rng.integers(1, 21, size=(15, rater_count)) * 1.0
    is_missing = rng.random(ratings.shape) < np.linspace(0, 0.9, 15)[:, None]
    return np.where(is_missing, np.nan, ratings)


def assert_equal_results(actual, expected):
    assert [actual.estimate, actual.standard_error] == pytest.approx(
        [expected.estimate, expected.standard_error], rel=1e-10
    )
    assert actual.influence == pytest.approx(expected.influence, abs=1e-12)


@pytest.mark.parametrize(
    "measure",
    [partial(ag.fleiss_kappa, weights="linear"), partial(ag.krippendorff_alpha, level="ratio")],
)
def test_long_patterns_equal_enumerated_pairs(monkeypatch, measure):
    expected = measure(ratings := draw_ratings(40))
    monkeypatch.setattr(patterns, "_ENUMERATION_THRESHOLD", 12)
    assert_equal_results(measure(ratings), expected)


def test_unweighted_kappa_equals_that_with_identity_weights():
    ratings, categories = draw_ratings(40), range(1, 40)
    expected = ag.fleiss_kappa(ratings, categories=categories, weights=np.eye(39))
    assert_equal_results(ag.fleiss_kappa(ratings, categories=categories), expected)


@pytest.mark.parametrize("offset", [0, 1e12])
def test_interval_alpha_from_moments_equals_that_of_coded_ratings(monkeypatch, offset):
    ratings = draw_ratings(4)
    expected = ag.krippendorff_alpha(ratings.astype(object), level="interval")
    monkeypatch.setattr("agreelib._blocks.BLOCK_SIZE", 16)
    assert_equal_results(ag.krippendorff_alpha(ratings + offset, level="interval"), expected)
