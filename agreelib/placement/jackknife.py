"""A jackknife of the controls, for estimators that solve Σ score(case) = 0.

A bootstrap of a small reference sample adds its sampling error a second time, which biases every
resample. Deleting one control does not: the others remain a sample from the same distribution.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._types import Floats, Ints
from .counting import compute_row_ranks, count_higher_controls, count_within_groups
from .reference import Reference
from .sample import Sample

BLOCK_RANGE = (20, 100)  # the number of blocks of a large group, within TARGET_SCORE_CELLS
TARGET_SCORE_CELLS = 2_000_000  # cases × blocks × coefficients
MAX_SCORE_CELLS = 100_000_000


class Counts(NamedTuple):
    """For each entry: a case's index, and how many of its m controls are above it and tied."""

    case: Ints
    above: Ints
    tied: Ints
    m: Ints


@dataclass(frozen=True)
class Jackknife:
    """Each case's counts with all its controls, and with each unit of its controls deleted.

    A unit is a row or a cluster, or in a large group a block of them.
    """

    observed: Counts
    replicates: Counts
    deleted_unit: Ints  # of each replicate
    factor: Floats  # (c − 1)/c for each replicate, where its group has c units of controls
    case_unit: Ints
    df: int

    def compute_differences(self, score_function: Callable[[Counts], Floats]) -> Floats:
        """Return the change in a case's score at each deletion. With m = 0 the score is 0."""
        case, _, _, m = self.replicates
        replicate_scores = np.where(m[:, None] > 0, score_function(self.replicates), 0)
        differences = score_function(self.observed).T.take(case, axis=1).T - replicate_scores
        return differences * (self.case_unit[case] != self.deleted_unit)[:, None]

    def compute_variance(
        self, scores: Floats, score_function: Callable[[Counts], Floats]
    ) -> tuple[Floats, Floats]:
        """Return the covariance matrix of Σ scores, and each unit's contribution to that sum.

        The variance that the controls cause in one case's score is in its squared score and again
        in its squared differences. As in two-way clustering, it is subtracted once.
        """
        weights = np.sqrt(np.where(self.factor > 0, self.factor, 1))[:, None]
        differences = weights * self.compute_differences(score_function)
        size = int(max(self.case_unit.max(), self.deleted_unit.max())) + 1
        totals = sum_by_index(self.case_unit, scores - scores.mean(axis=0), size)
        totals += sum_by_index(self.deleted_unit, differences, size)
        overlap = differences
        if (np.diff(self.case_unit) <= 0).any():  # cases may share a unit
            pairs = self.deleted_unit * size + self.case_unit[self.replicates.case]
            overlap = sum_by_index(pd.factorize(pairs)[0], differences)
        # At most half of the total is counted twice, in any direction; the cap keeps it positive.
        ratios, directions = np.linalg.eig(overlap.T @ overlap @ np.linalg.pinv(totals.T @ totals))
        shrinkage = (directions * np.maximum(1 - ratios.real, 0.5)) @ np.linalg.pinv(directions)
        return shrinkage.real @ compute_covariance(totals, len(scores), self.df), totals


def compute_covariance(totals: Floats, n: int, df: int) -> Floats:
    """Return Σ t tᵀ over the units' totals of n scores, with the small-sample corrections."""
    return totals.T @ totals * (1 + 1 / df) * (n - 1) / max(n - totals.shape[1], 1)


def sum_by_index(index: Ints, values: Floats, size: int = 0) -> Floats:
    """Return the sum of the rows of `values` at each index."""
    return np.column_stack([np.bincount(index, column, size) for column in values.T])


def get_counts(sample: Sample) -> Counts:
    """Return the observed counts, with an entry for each case."""
    above, tied, m = (x[0].astype(np.intp) for x in np.broadcast_arrays(*sample.observed[:3]))
    return Counts(np.arange(len(above)), above, tied, m)


def create_jackknife(
    sample: Sample, row_order: Ints, coefficient_count: int = 1, *, refit: bool = True
) -> Jackknife:
    """Count the controls again without each unit. `row_order` determines the blocks."""
    sample.validate_unit_count(coefficient_count)
    observed, cell_count = get_counts(sample), len(sample.z) * coefficient_count
    limit = int(np.clip(TARGET_SCORE_CELLS // cell_count, *BLOCK_RANGE))
    if cell_count * min(limit, observed.m.mean()) > MAX_SCORE_CELLS:
        raise ValueError(
            f"the jackknife requires {len(sample.z):,} cases × {coefficient_count} coefficients × "
            f"{limit} blocks, and the limit is {MAX_SCORE_CELLS:,}: use fewer covariates"
        )
    unit, block_count = _assign_units(sample, row_order, limit)
    # A deletion is a unit of one group's controls. A case has a replicate for each of its group's.
    n0, stride = sample.n0, unit.max() + 1
    keys, deletion = np.unique(sample.group[:n0] * stride + unit[:n0], return_inverse=True)
    edges = keys.searchsorted(stride * np.add.outer([0, 1], sample.group[n0:]))
    sizes = edges[1] - edges[0]
    case = observed.case.repeat(sizes)
    deleted = np.arange(len(case)) + (edges[1] - sizes.cumsum())[case]
    if refit and sample.references:
        above, tied, has_fit = np.hstack(
            [_refit_group(sample, x, deletion) for x in sample.references]
        )
    else:
        ranks, has_fit = sample.ranks, True
        above, tied = count_within_groups(ranks[:n0], deletion, ranks[n0:][case], deleted)
        above, tied = observed.above[case] - above, observed.tied[case] - tied * sample.counts_ties
    replicates = Counts(case, above, tied, observed.m[case] - np.bincount(deletion)[deleted])
    if not np.all(has_fit):  # such a deletion keeps the observed counts
        is_failed = (has_fit == 0) & (sizes[case] > 1)
        for new, old in zip(replicates[1:], observed[1:], strict=True):
            new[is_failed] = old[case[is_failed]]
    factor, df = (1 - 1 / sizes)[case], min(sample.unit_count, block_count) - 1
    return Jackknife(observed, replicates, (keys % stride)[deleted], factor, unit[n0:], df)


def _refit_group(sample: Sample, reference: Reference, deletion: Ints) -> Ints:
    """Return three rows for a group's replicates: above, tied, and whether the model has a fit."""
    codes = deletion[reference.controls]
    weights = 1.0 * (codes != np.arange(codes.min(), codes.max() + 1)[:, None])
    residuals = reference.compute_residuals(weights)
    above, tied = count_higher_controls(compute_row_ranks(residuals), weights, sample.counts_ties)
    has_fit = np.broadcast_to(~np.isnan(residuals[:, :1]), above.shape)
    return np.array([above.T, tied.T, has_fit.T]).reshape(3, -1)


def _assign_units(sample: Sample, row_order: Ints, limit: int) -> tuple[Ints, int]:
    """Return each row's unit, and the number of blocks (of rows, if no group exceeds `limit`)."""
    unit = np.arange(len(sample.group)) if sample.cluster is None else sample.cluster
    labels, generator, block_count = np.arange(unit.max() + 1), np.random.default_rng(0), 0
    for code in np.flatnonzero(sample.control_counts > limit):
        start, stop = sample.group[: sample.n0].searchsorted([code, code + 1])
        units = pd.unique(unit[row_order[start:stop]])
        if len(units) > limit:
            # Clusters can span groups, so all groups must then have the same blocks.
            block_count = block_count + limit if sample.cluster is None else limit
            labels[units] = len(unit) + block_count - 1 - generator.permutation(len(units)) % limit
    return labels[unit], block_count or len(unit)
