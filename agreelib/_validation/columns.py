"""Validated columns, their alignment by row label, and listwise deletion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._types import Array, Bools, Floats
from .messages import format_value, format_values


@dataclass(slots=True)  # not frozen, which would slow the validation of a small sample
class Column:
    """One validated argument. ``values`` has a row for each subject, and is 2-D for a table."""

    name: str
    values: Array
    missing: Bools | None = None  # rows with any missing value; None when there are none
    index: pd.Index | None = None
    labels: Sequence[Any] = ()  # a table's column labels, or the label of each code
    ordered: bool = False  # the labels have a declared order
    duration: bool = False  # passed as timedeltas, and stored in days
    # The input is origin + unit * value. These differ from 0 and 1 only for numbers whose
    # squares or differences would overflow, underflow or be rounded.
    origin: int = 0
    unit: float = 1.0
    bounds: tuple[float, float] = (0, 0)  # the minimum and maximum of numeric input
    source: Column | None = None  # as for `Rows`
    sums: Floats | None = None  # of a complete table's columns, if they were requested

    def reject_rows(self, invalid: Bools, values: Any, problem: str) -> None:
        """Raise a ValueError that names the first row in which ``invalid`` is true, if any."""
        if invalid.any():
            position = int(invalid.argmax())
            row = position if self.index is None else self.index[position]
            value = format_value(values[position])
            raise ValueError(f"{self.name} has {value} in row {format_value(row)}: {problem}")

    def reject_labels(self, is_invalid: Callable[[Any], Any], problem: str) -> None:
        """Raise a ValueError for the first row whose label satisfies ``is_invalid``, if any."""
        if any(flags := [bool(is_invalid(label)) for label in self.labels]):
            self.reject_rows(np.append(flags, False)[self.values], self.decode_labels(), problem)

    def decode_labels(self) -> Array:
        """Return each row's label, or None where it is missing."""
        return np.fromiter([*self.labels, None], dtype=object)[self.values]

    def get_used_labels(self) -> Sequence[Any]:
        """Return the labels that occur. Only ordered labels can be unused."""
        if not self.ordered:
            return self.labels
        return [self.labels[code] for code in pd.unique(self.values) if code >= 0]


@dataclass(frozen=True)
class Rows:
    """The input rows that a measure used."""

    total: int
    index: pd.Index | None = None
    used: Bools | None = None  # None when all are used
    source: Column | None = None  # for long data: the row that each of its readings went to, or -1

    @property
    def n(self) -> int:
        return self.total if self.used is None else int(np.count_nonzero(self.used))

    def restrict_to(self, used: Bools) -> Rows:
        """Return the same input rows with a new mask."""
        return replace(self, used=None if used.all() else used)

    def select(self, values: Any) -> Any:
        """Return the entries of an array or index that belong to the used rows."""
        return values if self.used is None else values[self.used]

    def get_labels(self) -> pd.Index:
        """Return the labels of the used rows, or their positions if the input had no index."""
        return self.select(pd.RangeIndex(self.total) if self.index is None else self.index)


def align_columns(*columns: Column) -> tuple[Rows, list[Column]]:
    """Reorder the rows of every column to match the first column that has an index."""
    reference = next((column for column in columns if column.index is not None), columns[0])
    aligned = [_reorder_rows(column, reference) for column in columns]
    is_reordered = any(new is not old for new, old in zip(aligned, columns, strict=True))
    if is_reordered and (names := [column.name for column in columns if column.index is None]):
        raise ValueError(
            f"{names[0]} has no row labels, and the other arguments have theirs in different "
            "orders, so its rows cannot be paired: pass it as a Series too"
        )
    return Rows(len(reference.values), reference.index, source=reference.source), aligned


def _reorder_rows(column: Column, reference: Column) -> Column:
    if len(column.values) != len(reference.values):
        raise ValueError(
            f"{reference.name} has {len(reference.values)} rows but {column.name} has "
            f"{len(column.values)}: pass one value for each subject, missing ones included"
        )
    if reference.index is None or column.index is None or column.index.equals(reference.index):
        return column
    names = f"{reference.name} and {column.name}"
    if (order := find_matching_order(reference.index, column.index, names)) is None:
        raise ValueError(
            f"{names} have different row labels ({format_values(reference.index, 3)} against "
            f"{format_values(column.index, 3)}): take both from one DataFrame, or pass "
            ".to_numpy() if the rows correspond by position"
        )
    missing = None if column.missing is None else column.missing[order]
    return replace(column, values=column.values[order], missing=missing, index=reference.index)


def find_matching_order(target: pd.Index, source: pd.Index, names: str = "a and b") -> Array | None:
    """Return the positions that reorder ``source`` as ``target``, or None if the labels differ."""
    can_match = len(target) == len(source) and target.is_unique and source.is_unique
    if not can_match or ((order := source.get_indexer(target)) < 0).any():
        return None
    if (is_default_index(target) or is_default_index(source)) and not target.equals(source):
        raise ValueError(
            f"{names} cannot be paired: one has the default index and the other a permutation of "
            "it. Apply .sort_index() to pair by label, or .to_numpy() to pair by position"
        )
    return order


def is_default_index(index: pd.Index) -> bool:
    """Return whether ``index`` is an unnamed 0, 1, …, which may be positions and not labels."""
    return not index.name and index.equals(pd.RangeIndex(len(index)))


def select_complete_rows(*columns: Column | None) -> tuple[Rows, list[Any]]:
    """Align the columns, and return their values in the rows where none is missing.

    None, for an omitted optional argument, is returned as None.
    """
    rows, aligned = align_columns(*(column for column in columns if column is not None))
    if masks := [column.missing for column in aligned if column.missing is not None]:
        rows = rows.restrict_to(~np.logical_or.reduce(masks))
    values = (rows.select(column.values) for column in aligned)
    return rows, [None if column is None else next(values) for column in columns]


def drop_empty_mask(missing: Bools) -> Bools | None:
    """Return a mask of missing rows as `Column` stores it: None if no entry is true."""
    return missing if missing.any() else None


def compute_nan_bounds(values: Array) -> tuple[Any, Any]:
    """Return the minimum and maximum, ignoring NaN."""
    return np.fmin.reduce(values), np.fmax.reduce(values)
