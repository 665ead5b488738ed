"""Validate two methods' readings, and pair their replicates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _validation
from .._errors import UndefinedError
from .._moments import Replicates, summarize_replicates
from .._types import Floats, VectorLike


@dataclass(frozen=True)
class Readings:
    """The subjects that both methods measured. The input is origin + unit × these values."""

    rows: _validation.Rows
    x: Floats
    y: Floats
    origin: int
    unit: float
    replicates: tuple[Replicates, ...] = ()  # of x and y, if those are means of replicates
    paired_differences: Replicates | None = None  # of x - y, if the replicates are paired
    within_sd: tuple[float, ...] = (math.nan, math.nan)  # in the input's unit
    names: tuple[Any, Any] = (None, None)  # of x and y, if they are named vectors

    @property
    def difference_components(self) -> list[Replicates]:
        """The independent sources of the within-subject variance of x - y."""
        sources = [self.paired_differences] if self.paired_differences else self.replicates
        return [source for source in sources if source.df]

    def tabulate_differences(self) -> pd.DataFrame:
        """Return each subject's ``mean`` and ``difference`` of x and y, in the input's unit."""
        mean, difference = (self.x + self.y) / 2 * self.unit, (self.x - self.y) * self.unit
        table = {"mean": self.origin + mean, "difference": difference}
        return pd.DataFrame(table, index=self.rows.get_labels())


def read_pairs(
    x: VectorLike, y: VectorLike, min_subjects: int = 2, logarithms: bool = False
) -> Readings:
    """Read a vector of single readings for each method."""
    columns = _convert_columns(
        _validation.read_numbers("x", x), _validation.read_numbers("y", y), logarithms
    )
    rows, (x_values, y_values) = _validation.select_complete_rows(*columns)
    _require_subjects(rows, min_subjects)
    names = getattr(x, "name", None), getattr(y, "name", None)
    return Readings(rows, x_values, y_values, columns[0].origin, columns[0].unit, names=names)


def read_readings(
    x: Any, y: Any, linked: bool | None, min_subjects: int = 2, logarithms: bool = False
) -> Readings:
    """Read a vector, or a table of replicates, for each method."""
    if linked is not None:
        _validation.validate_flag("linked", linked)
    if not (_is_table(x) or _is_table(y)):
        return read_pairs(x, y, min_subjects, logarithms)
    scaled = _convert_columns(_read_method("x", x), _read_method("y", y), logarithms)
    rows, columns = _validation.align_columns(*scaled)
    origin, unit = columns[0].origin, columns[0].unit
    tables = [np.column_stack([column.values]) for column in columns]
    labels = [list(column.labels) for column in columns]
    pairs = _pair_replicates(tables, labels) if linked or linked is None else None
    if linked and pairs is None:
        raise ValueError(
            f"linked=True, but the {tables[0].shape[1]} columns of x and "
            f"{tables[1].shape[1]} of y do not give paired readings of at least 2 subjects: give "
            "each occasion a column in both tables, or pass linked=False"
        )
    rows = rows.restrict_to(~np.logical_or(*(np.isnan(t).all(axis=1) for t in pairs or tables)))
    _require_subjects(rows, min_subjects)
    methods = tuple(summarize_replicates(rows.select(table)) for table in tables)
    within_sd = tuple(
        math.sqrt(method.compute_within_variance()[0]) * unit if method.df else math.nan
        for method in methods
    )
    differences = None
    if pairs:
        methods = tuple(summarize_replicates(rows.select(table)) for table in pairs)
        differences = summarize_replicates(rows.select(pairs[0] - pairs[1]))
    x_means, y_means = (method.means for method in methods)
    return Readings(rows, x_means, y_means, origin, unit, methods, differences, within_sd)


def _convert_columns(
    x: _validation.Column, y: _validation.Column, logarithms: bool
) -> tuple[_validation.Column, _validation.Column]:
    """Give both columns one origin and unit, and take their logarithms if asked."""
    common = _validation.convert_to_common_scale(x, y)
    return (_take_logarithms(x), _take_logarithms(y)) if logarithms else common


def _take_logarithms(column: _validation.Column) -> _validation.Column:
    values = float(column.origin) + column.values * column.unit
    if (is_invalid := values <= 0).any():
        raise ValueError(
            f"ratio=True requires positive readings, but {column.name} has {is_invalid.sum()} that "
            f"are not, such as {values[is_invalid][0]:g}: use bland_altman_regression"
        )
    return replace(column, values=np.log(values), origin=0, unit=1.0)


def _read_method(name: str, data: Any) -> _validation.Column:
    if _is_table(data):
        return _validation.read_number_table(name, data, 1)
    return _validation.read_numbers(name, data)


def _pair_replicates(tables: list[Floats], labels: list[list[Any]]) -> list[Floats] | None:
    """Return both tables with NaN outside complete pairs; None if under 2 subjects have a pair."""
    if shared := _find_shared_labels(*labels):
        tables = [
            table[:, [table_labels.index(label) for label in shared]]
            for table, table_labels in zip(tables, labels, strict=True)
        ]
    if tables[0].shape != tables[1].shape:
        return None
    is_missing = np.isnan(tables[0]) | np.isnan(tables[1])
    if np.count_nonzero(~is_missing.all(axis=1)) < 2:
        return None
    return [np.where(is_missing, np.nan, table) for table in tables]


def _find_shared_labels(x: list[Any], y: list[Any]) -> list[Any]:
    """Return the column labels by which to pair replicates; empty to pair them by position."""
    are_unique = len(set(x)) == len(x) and len(set(y)) == len(y)
    has_default_labels = any(labels == list(range(len(labels))) for labels in (x, y))
    shared = [label for label in x if label in y]
    is_permutation = len(shared) == len(x) == len(y)
    is_usable = are_unique and len(shared) >= 2 and (is_permutation or not has_default_labels)
    return shared if is_usable else []


def _is_table(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return bool(data) and pd.api.types.is_list_like(data[0])
    return isinstance(data, Mapping) or len(getattr(data, "shape", ())) == 2


def _require_subjects(rows: _validation.Rows, min_subjects: int) -> None:
    if rows.n < min_subjects:
        raise UndefinedError(
            f"x and y: {rows.n} of {rows.total} subjects have a reading by both methods, and at "
            f"least {min_subjects} must. Put a subject's readings in one row, with DataFrame.pivot"
            + _validation.format_dropped_rows(rows.n, rows.total)
        )
