"""Compare pair counting with enumeration of all pairs."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from agreelib import _blocks
from agreelib._pair_counting import (
    ValueCounts,
    compute_dense_ranks,
    count_pairs,
    count_smaller_values,
    permutation,
    sorting,
    table,
    tabulate_groups,
)
from agreelib._pair_counting.counts import Sample
from agreelib._pair_counting.sorting import sort_stably

EXTREMES = [-np.inf, -1.7e308, -1.0, -5e-324, -0.0, 0.0, 5e-324, 1.0, 1.7e308, np.inf]
VECTOR_GENERATORS = {
    "continuous": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.arange(n),
    "reversed": lambda rng, n: -np.arange(n, dtype=float),
    "sorted with ties": lambda rng, n: np.sort(rng.integers(0, n // 2 + 1, n)) / 7,
    "constant": lambda rng, n: np.ones(n),
    "heavy ties": lambda rng, n: rng.integers(-2, 3, n),
    "light ties": lambda rng, n: rng.integers(0, n + 1, n) / 7,
    "zeros and infinities": lambda rng, n: rng.choice(EXTREMES, n),
    "neighbouring floats": lambda rng, n: (
        rng.choice([-1e300, -1.0, 1.0], n) * (1 + rng.integers(0, 6, n) * 2.0**-52)
    ),
    "a few close floats": lambda rng, n: np.where(
        rng.random(n) < 0.1, 1 + rng.integers(0, 99, n) * 2.0**-52, rng.normal(size=n)
    ),
    "whole floats": lambda rng, n: rng.normal(
        0, rng.choice([1, table.UNUSED_CODE_THRESHOLD / 3]), n
    ).round(),
    "int64 above 2**53": lambda rng, n: (
        rng.choice([-(2**63), 2**53, 2**63 - 9], n) + rng.integers(0, 9, n)
    ),
    "uint64": lambda rng, n: (
        rng.choice(np.array([0, 2**63 - 4, 2**64 - 9], np.uint64), n)
        + rng.integers(0, 9, n, np.uint64)
    ),
}
THRESHOLDS = [
    permutation.PAIRWISE_THRESHOLD,
    permutation.BITSET_THRESHOLD,
    sorting.LEXSORT_THRESHOLD,
    table.PROBE_SIZE,
]
OPTIONS = ["event", "horizon", "strata", "entry", "earlier_weight", "later_weight"]


def count_by_brute_force(outcome, marker, **options):
    """The eight counts of each subject, from n-by-n matrices whose rows are the earlier member."""
    n = len(outcome)
    event = options.get("event", np.ones(n, bool))
    if "horizon" in options:
        event = event & (outcome <= options["horizon"])
    strata = options.get("strata", np.zeros(n))
    allowed = event[:, None] & (strata[:, None] == strata) & ~np.eye(n, dtype=bool)
    if "entry" in options:
        allowed &= options["entry"] < outcome[:, None]
    same_time = outcome[:, None] == outcome
    comparable = allowed & ((outcome[:, None] < outcome) | (same_time & ~event))
    tied = allowed & same_time & event
    is_less, is_greater, is_equal = (
        marker[:, None] < marker,
        marker[:, None] > marker,
        marker[:, None] == marker,
    )
    u, v = (1.0 * options.get(name, np.ones(n)) for name in ("earlier_weight", "later_weight"))
    kinds = [comparable & is_less, comparable & is_greater, comparable & is_equal]
    return [
        *(u * (kind @ v) for kind in kinds),
        *(v * (u @ kind) for kind in kinds),
        *(u * (kind @ v) for kind in (tied & ~is_equal, tied & is_equal)),
    ]


def assert_matches_brute_force(n, outcome_kind, marker_kind, names, seed):
    rng = np.random.default_rng(seed)
    outcome, marker = (
        VECTOR_GENERATORS[outcome_kind](rng, n),
        VECTOR_GENERATORS[marker_kind](rng, n),
    )
    if "entry" in names:
        outcome = np.unique(outcome, return_inverse=True)[1] + 1
    generators = {
        "event": lambda: rng.random(n) < rng.choice([0.1, 0.6, 1.0]),
        "horizon": lambda: rng.choice(outcome),
        "strata": lambda: rng.integers(0, rng.choice([1, 3, n // 3 + 1]), n),
        "entry": lambda: rng.integers(0, outcome),
        "earlier_weight": lambda: rng.exponential(size=n) * 10.0 ** rng.integers(-12, 12),
        "later_weight": lambda: rng.integers(0, 4, n) / 3 if seed % 3 else rng.random(n) < 0.5,
    }
    options = {name: generators[name]() for name in sorted(names)}
    for values in (outcome, marker, *options.values()):
        if isinstance(values, np.ndarray):
            values.flags.writeable = False
    counts = count_pairs(outcome, marker, **options)
    expected = count_by_brute_force(outcome, marker, **options)
    for by_entry, by_subject, expected_counts in zip(
        counts.arrays, counts.to_subject_order().arrays, expected, strict=True
    ):
        assert_allclose(by_subject, expected_counts, rtol=1e-9)  # no atol: "no pairs" is exactly 0
        assert_allclose(counts.layout.sum_values(by_entry), expected_counts.sum(), rtol=1e-9)


kinds = st.sampled_from(list(VECTOR_GENERATORS))
options = st.sets(st.sampled_from(OPTIONS))
seeds = st.integers(0, 2**32)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.integers(1, 40), kinds, kinds, options, seeds)
def test_small_samples_equal_brute_force(n, outcome, marker, names, seed):
    assert_matches_brute_force(n, outcome, marker, names, seed)


@pytest.mark.parametrize("n", [size + step for size in THRESHOLDS for step in (-1, 0, 1)])
@settings(derandomize=True, deadline=None, max_examples=10)
@given(kinds, kinds, options, seeds)
def test_both_sides_of_each_threshold_equal_brute_force(n, outcome, marker, names, seed):
    assert_matches_brute_force(n, outcome, marker, names, seed + n)


@pytest.mark.parametrize("names", [[], *([name] for name in OPTIONS), set(OPTIONS) - {"strata"}])
def test_the_table_equals_brute_force(names):
    assert_matches_brute_force(
        table.PROBE_SIZE, "heavy ties", "zeros and infinities", names, seed=1
    )


@pytest.mark.parametrize(
    "levels",
    [[0, 0.5, 3], [-0.0, 0, 1], [-20, 1], [-20, 2], range(40), [32766, 32767], [32767, 32768]],
)
def test_tabulation_matches_brute_force_for_integer_and_hashed_codes(levels):
    outcome, marker = np.random.default_rng(0).choice(levels, (2, table.PROBE_SIZE))
    counts = table.count_by_tabulation(Sample(outcome, marker))
    assert_array_equal(counts.to_subject_order().arrays, count_by_brute_force(outcome, marker))


def test_a_table_with_too_many_cells_is_not_built():
    values = np.random.default_rng(0).integers(0, 300, (2, 50 * table.PROBE_SIZE))
    count = table.PROBE_SIZE - 100
    values[:, 1::51][:, :count] = np.arange(count)  # at indices that the probe skips
    assert table.count_by_tabulation(Sample(*values)) is None


def generate_depth_boundaries():
    """Yield the lengths on both sides of each change in the number of levels."""
    lengths = np.geomspace(permutation.PAIRWISE_THRESHOLD + 1, 2e5, 200).astype(int).tolist()
    for is_weighted in (False, True):
        for pair in pairwise(lengths):
            if len({permutation.choose_blocks(n, is_weighted)[1] for n in pair}) > 1:
                yield from pair
    yield from (64 * 40**2, 64 * 40**2 + 1, 2**20 + 1)  # no padding, the most, and long rows


@pytest.mark.parametrize("n", sorted(set(generate_depth_boundaries())))
def test_long_permutations_equal_direct_sums(n):
    rng = np.random.default_rng(n)
    rank = rng.permutation(n).astype(np.int32)
    mask, weights_int64 = rng.random(n) < 0.5, rng.integers(-(10**9), 10**9, n)
    indices = [0, n - 1, *rng.integers(0, n, 40)]
    for weights in [[None, mask], [mask, weights_int64]][: 1 if n > 10**6 else 2]:
        for w, sums in zip(weights, permutation.sum_earlier_smaller(rank, weights), strict=True):
            w = np.ones(n, bool) if w is None else w
            assert [sums[i] for i in indices] == [
                (w[:i] * (rank[:i] < rank[i])).sum() for i in indices
            ]


@pytest.mark.parametrize("batch", [1, 500, 4000])
def test_sums_do_not_depend_on_the_size_of_a_batch(batch, monkeypatch):
    rng = np.random.default_rng(batch)
    rank = rng.permutation(13_001).astype(np.int32)
    for weights in ([None, rng.random(len(rank)) < 0.5], [rng.integers(0, 10**9, len(rank))]):
        expected = permutation.sum_earlier_smaller(rank, weights)
        with monkeypatch.context() as patch:
            patch.setattr(permutation, "SWEEP_SIZE", batch)
            patch.setattr(permutation, "PAIRWISE_SIZE", batch)
            assert_array_equal(permutation.sum_earlier_smaller(rank, weights), expected)


@pytest.mark.parametrize("marker_kind", ["continuous", "light ties", "heavy ties"])
@pytest.mark.parametrize("names", [[], ["event"], ["event", "earlier_weight", "later_weight"]])
def test_sorted_outcomes_equal_brute_force(marker_kind, names):
    assert_matches_brute_force(sorting.LEXSORT_THRESHOLD + 1, "sorted", marker_kind, names, seed=2)


@pytest.mark.parametrize("kind", VECTOR_GENERATORS)
@pytest.mark.parametrize("block_size", [1000, 2**15])
def test_the_packed_sort_is_numpys_stable_sort(kind, block_size, monkeypatch):
    monkeypatch.setattr(_blocks, "BLOCK_SIZE", block_size)
    rng = np.random.default_rng(0)
    values, last = VECTOR_GENERATORS[kind](rng, 4096), rng.random(4096) < 0.5
    assert_array_equal(sort_stably(values)[0], values.argsort(kind="stable"))
    assert_array_equal(sort_stably(values, last)[0], np.lexsort((last, values)))
    indices = rng.integers(0, 4096, 3001)
    order, starts = sort_stably(values, indices=indices)
    assert_array_equal(order, values[indices].argsort(kind="stable"))
    assert_array_equal(values[indices][order][starts], np.unique(values[indices]))


@pytest.mark.parametrize("kind", VECTOR_GENERATORS)
@pytest.mark.parametrize("n", [2, 30, 3000])
def test_two_groups_are_tabulated_by_value(kind, n):
    rng = np.random.default_rng(n)
    marker, is_case = VECTOR_GENERATORS[kind](rng, n), rng.permutation(n) < n // 2
    distinct, codes = np.unique(marker, return_inverse=True)
    groups = ValueCounts.from_mask(marker, is_case), ValueCounts.from_mask(marker, ~is_case)
    others = marker[~is_case], marker[is_case]
    for group, other, below in zip(groups, others, count_smaller_values(*groups), strict=True):
        group_values = group.values[:, None]
        assert_array_equal(
            below, (other < group_values).sum(1) + (other == group_values).sum(1) / 2
        )
    values, cases, controls = tabulate_groups(*groups)
    assert_array_equal(values, distinct)
    assert_array_equal(cases, np.bincount(codes, is_case))
    assert_array_equal(controls, np.bincount(codes, ~is_case))
    assert_array_equal(compute_dense_ranks(marker), codes)
