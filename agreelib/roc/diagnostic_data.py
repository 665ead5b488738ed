"""The validated input of an ROC analysis."""

from functools import cached_property
from typing import Any

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._inference import format_count
from .._pair_counting import ValueCounts, compute_dense_ranks, tabulate_groups
from .._types import Array, Floats, VectorLike

DIRECTION = "larger marker means disease"


class DiagnosticData:
    """The marker among the ``n1`` cases and among the ``n0`` controls, in the complete rows."""

    def __init__(self, status: VectorLike, marker: VectorLike, positive: Any) -> None:
        self.rows, (is_case, values) = _validation.select_complete_rows(
            _validation.read_statuses("status", status, positive),
            _validation.read_ranks("marker", marker),
        )
        self.n1 = int(np.count_nonzero(is_case))
        self.n0 = len(is_case) - self.n1
        if not (self.n1 and self.n0):
            suffix = _validation.format_dropped_rows(self.rows.n, self.rows.total)
            raise UndefinedError(
                f"status has {self.format_group_sizes()}: at least 1 of each is required{suffix}"
            )
        self.is_case, self.marker = is_case.copy(), values.copy()

    @cached_property
    def cases(self) -> ValueCounts:
        """The cases' sorted markers."""
        return ValueCounts.from_mask(self.marker, self.is_case)

    @cached_property
    def controls(self) -> ValueCounts:
        """The controls' sorted markers."""
        return ValueCounts.from_mask(self.marker, ~self.is_case)

    def tabulate_markers(self) -> tuple[Array, Array, Array]:
        """Return the distinct markers, increasing, and the case and control counts at each."""
        return tabulate_groups(self.cases, self.controls)

    def expand_to_rows(self, case_values: Floats, control_values: Floats) -> Floats:
        """Return a value for each row, given one for each distinct marker of each group."""
        result = np.empty(len(self.marker))
        for (indices, ranks), values in zip(
            self._ranks, (case_values, control_values), strict=True
        ):
            result[indices] = values.take(ranks)
        return result

    def to_row_order(self, values: Floats) -> Floats:
        """`expand_to_rows` for the cases' values followed by the controls'."""
        return self.expand_to_rows(*np.split(values, [len(self.cases.values)]))

    @cached_property
    def _ranks(self) -> list[tuple[Array, Array]]:
        """Each group's rows, and the dense ranks of their markers."""
        groups = (mask.nonzero()[0] for mask in (self.is_case, ~self.is_case))
        return [(indices, compute_dense_ranks(self.marker.take(indices))) for indices in groups]

    def format_group_sizes(self) -> str:
        """Return text such as "41 cases and 72 controls"."""
        return f"{format_count(self.n1, 'case')} and {format_count(self.n0, 'control')}"
