"""A validated case–control sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import _validation
from .._inference import format_sample_size
from .._pair_counting import compute_dense_ranks
from .._types import Array, Bools, Floats, Ints
from .counting import (
    compute_row_ranks,
    count_higher_controls,
    count_higher_values,
    count_within_groups,
)
from .design import Design, create_undefined_error
from .reference import Reference

FAILURE_RATE_THRESHOLD = 0.05


class Placements(NamedTuple):
    """Counts of controls, with a row for each resample and a column for each case."""

    above: Ints
    tied: Ints
    m: Floats  # a single column if all the cases have the same controls
    weights: Floats  # each case's frequency; all 0 if the reference model has no fit


@dataclass(frozen=True)
class Sample:
    """The analysed rows: the controls and then the cases, each sorted by group."""

    rows: _validation.Rows
    positions: Ints  # in the input
    marker: Array
    group: Ints
    control_counts: Ints  # by group; 0 for a group without cases, whose controls are not used
    cluster: Ints | None
    references: list[Reference]  # with a reference model, one for each group that has cases
    counts_ties: bool
    covariates: Design
    z: Floats  # the cases' design matrix, which `roc_regression` orthogonalizes in place
    description: str
    uses_jackknife: bool  # whether a case can have too few controls for a bootstrap

    @property
    def n0(self) -> int:
        """The number of controls, and so the index of the first case."""
        return len(self.marker) - len(self.z)

    @cached_property
    def is_case(self) -> Bools:
        """A mask of the cases."""
        return np.repeat([False, True], [self.n0, len(self.z)])

    def compute_residuals(self) -> Array:
        """Return the values by which the rows of a group are ranked."""
        if not self.references:
            return self.marker
        parts = [x.compute_residuals(np.broadcast_to(1.0, (1, x.m)))[0] for x in self.references]
        if any(np.isnan(part[0]) for part in parts):
            raise create_undefined_error(
                "the reference model leaves no residual variance among some or all controls: use "
                "fewer terms in adjust and scale, and check that marker varies and is not a term",
                self.rows,
            )
        if len(self.control_counts) == 1:
            return parts[0]
        residuals = np.zeros(len(self.marker))
        for x, part in zip(self.references, parts, strict=True):
            residuals[x.controls], residuals[self.n0 :][x.cases] = part[: x.m], part[x.m :]
        return residuals

    @cached_property
    def ranks(self) -> Ints:
        """The dense ranks of the residuals."""
        return compute_dense_ranks(self.compute_residuals()).astype(np.intp, copy=False)

    @cached_property
    def observed(self) -> Placements:
        """The counts with unit weights."""
        n0, group, m = self.n0, self.group, self.control_counts.astype(float)
        if len(m) == 1:
            residuals = self.compute_residuals()
            above, tied = count_higher_values(residuals[:n0], residuals[n0:])
        else:
            ranks, m = self.ranks, m[group[n0:]]
            above, tied = count_within_groups(ranks[:n0], group[:n0], ranks[n0:], group[n0:])
        tied = tied if self.counts_ties else np.zeros_like(tied)
        return Placements(above[None], tied[None], m[None], np.broadcast_to(1.0, (1, len(tied))))

    @cached_property
    def unit_count(self) -> int:
        """The number of independent cases or of independent controls, whichever is smaller."""
        if self.cluster is None:
            return min(len(self.z), self.n0)
        return int(min(np.count_nonzero(np.bincount(x)) for x in np.split(self.cluster, [self.n0])))

    def count_controls(self, weights: Floats) -> Placements:
        """Fit the reference model to each row of `weights`, and rank the cases. For one group."""
        control_weights, case_weights = weights[:, : self.n0], weights[:, self.n0 :]
        if self.references:
            residuals = self.references[0].compute_residuals(control_weights)
            case_weights = case_weights * ~np.isnan(residuals[:, :1])
        ranks = compute_row_ranks(residuals) if self.references else self.ranks[None]
        above, tied = count_higher_controls(ranks, control_weights, self.counts_ties)
        return Placements(above, tied, control_weights.sum(axis=1, keepdims=True), case_weights)

    def create_case_series(self, values: Floats) -> pd.Series:
        """Return a placement value for each case, in the input's order and with its labels."""
        positions = self.positions[self.n0 :]
        if len(self.control_counts) > 1:
            order = np.argsort(positions, stable=True)
            positions, values = positions[order], values[order]
        assert self.rows.index is not None
        index = self.rows.index.take(positions)
        return pd.Series(values, index, name="placement_value", copy=False)

    def validate_unit_count(self, coefficient_count: int = 1) -> None:
        """Require enough independent units for a variance."""
        if self.unit_count <= coefficient_count:
            raise create_undefined_error(
                f"an interval requires at least {coefficient_count + 1} cases and as many "
                f"controls, from different clusters if cluster is given, not {self.unit_count}: "
                "pass n_resamples=0 for the estimate alone",
                self.rows,
            )

    def format_details(self, n_resamples: int, n_failed: int) -> dict[str, str]:
        """Return the display's fields for the sample and the source of the variance."""
        n, case_count = self.rows.n, len(self.z)
        cluster_count = 0 if self.cluster is None else int(self.cluster.max()) + 1
        size = format_sample_size(n, self.rows.total - n, cluster_count)
        details = {"n": f"{size}: {case_count:,} cases and {n - case_count:,} controls"}
        details["reference"] = self.description
        if self.uses_jackknife and n_resamples:
            return details | {"variance": "sandwich, allowing for the sampling of the controls"}
        bootstrap = f"{n_resamples:,} resamples, {n_failed:,} failed"
        if n_failed > FAILURE_RATE_THRESHOLD * n_resamples:
            bootstrap += ": too many for valid intervals. Use fewer terms, or merge rare levels"
        return details | {"bootstrap": bootstrap if n_resamples else "none"}
