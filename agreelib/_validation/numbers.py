"""Read numbers: for moments, for ranks, as times and as weights."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._blocks import split_rows
from .._types import Array, TableLike, VectorLike
from .columns import Column, compute_nan_bounds, drop_empty_mask
from .containers import LARGEST_EXACT_INTEGER, read_table, read_vector, split_columns
from .labels import encode_labels, validate_missing_markers
from .layout import validate_layout, validate_not_summary
from .messages import find_text_remedy
from .missing_codes import MISSING_CODES, validate_missing_codes

# Sums of fourth powers neither overflow nor underflow for magnitudes between these.
_SMALLEST_MAGNITUDE, _LARGEST_MAGNITUDE = 1e-50, 1e50


def read_ranks(name: str, data: VectorLike) -> Column:
    """Read values of which only the order matters, as float64, int64 or uint64, unrounded."""
    vector = (raw := read_vector(name, data)).values
    if isinstance(vector, pd.Categorical) and vector.ordered:
        column = encode_labels(raw)
        validate_missing_markers(column, any("+" in str(label) for label in column.labels))
        if vector.categories.dtype.kind in "iuf":
            _validate_codes(raw.name, _parse_numbers(raw))
        return Column(raw.name, column.values, column.missing, raw.index)
    if vector.dtype.kind in "mM":
        instants = pd.Index(convert_arrow_times(vector))
        return Column(raw.name, instants.asi8, drop_empty_mask(instants.isna()), raw.index)
    return _validate_codes(raw.name, _parse_numbers(raw))


def read_numbers(name: str, data: VectorLike) -> Column:
    """Read finite float64 values of which moments can be taken, with NaN for missing."""
    column = _parse_numbers(read_vector(name, data))
    return _validate_codes(column.name, _join_columns(column, [column]))


def read_number_table(
    name: str, data: TableLike, min_columns: int = 2, for_items: bool = False
) -> Column:
    """Apply `read_numbers` to a table.

    ``for_items`` keeps small int64 scores without a copy, and sums the columns during validation.
    """
    cells = (raw := read_table(name, data, min_columns)).values
    dtypes, table = set(cells.dtypes) if isinstance(cells, pd.DataFrame) else {cells.dtype}, None
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        values = np.asarray(cells, dtype=None if len(dtypes) == 1 else float)
        (low, high), sums = _scan_table(values) if for_items else (_compute_bounds(values), None)
        if _SMALLEST_MAGNITUDE < max(high, -low) < LARGEST_EXACT_INTEGER:  # false with NaN
            is_small = for_items and values.dtype == np.int64 and 0 <= low <= high < 2**31
            if not (is_small or values.dtype == float):
                values, sums = values.astype(float), None  # the sums may be rounded or overflow
            table = replace(raw, values=values, bounds=(low, high), sums=sums)
    table = table or _join_columns(raw, list(map(_parse_numbers, split_columns(raw))))
    if table.source is None:
        validate_not_summary(table)
        validate_layout(table, table.values.__getitem__)
    return _validate_codes(name, table)


def convert_to_common_scale(x: Column, y: Column) -> tuple[Column, Column]:
    """Give two columns from `read_numbers` one origin and unit, so that they can be subtracted."""
    _validate_codes(f"{x.name} or {y.name}", x, y)
    if (x.origin, x.unit) == (y.origin, y.unit):
        return x, y
    unit = max(x.unit, y.unit)
    y_values = y.values * (y.unit / unit) + (y.origin - x.origin) / unit
    x = replace(x, values=x.values * (x.unit / unit), unit=unit)
    return x, replace(y, values=y_values, origin=x.origin, unit=unit)


def read_times(name: str, data: VectorLike) -> Column:
    """Read lengths of follow-up, with timedeltas in days. Any non-negative time is valid."""
    vector = (column := read_vector(name, data)).values
    has_timedeltas = vector.dtype == object and "timedelta" in pd.api.types.infer_dtype(vector)
    if is_duration := has_timedeltas or vector.dtype.kind == "m":
        days = pd.to_timedelta(convert_arrow_times(vector)) / np.timedelta64(1, "D")
        column = replace(column, values=np.asarray(days, dtype=float))
    column = _parse_numbers(column)
    if column.bounds[0] < 0:
        problem = "a time cannot be negative. Correct its origin, or list a code in na_values"
        column.reject_rows(column.values < 0, column.values, problem)
    return replace(column, duration=True) if is_duration else column


def read_weights(name: str, data: VectorLike) -> Column:
    """Read finite, non-negative case weights as float64."""
    column = _parse_numbers(read_vector(name, data))
    values = np.asarray(column.values, dtype=float)
    column.reject_rows((values < 0) | np.isinf(values), values, "use finite weights of 0 or more")
    return replace(column, values=values)


def _validate_codes(name: str, *columns: Column) -> Column:
    """Check the pooled columns for missing-value codes, and return the first column."""
    if not MISSING_CODES.isdisjoint(extremes := [b for x in columns for b in x.bounds]):
        arrays = [
            x.values if x.missing is None or x.values.dtype == float else x.values[~x.missing]
            for x in columns
        ]
        validate_missing_codes(name, arrays, extremes, "add 1e-9 to the values")
    return columns[0]


def _compute_bounds(values: Array) -> tuple[float, float]:
    """Return the minimum and maximum, or NaN for both if any value is NaN."""
    flat = values.ravel(order="K")
    if len(blocks := split_rows(flat.size)) > 1:  # each maximum reads from the CPU cache
        flat = np.array([(flat[block].min(), flat[block].max()) for block in blocks]).ravel()
    return (flat.item(flat.argmin()), flat.item(flat.argmax())) if flat.size else (0, 0)


def _scan_table(values: Array) -> tuple[tuple[float, float], Array | None]:
    """Return the bounds and, of a table stored by column, the column sums: in one read of it."""
    if not values.flags.f_contiguous or len(blocks := split_rows(len(values))) < 2:
        return _compute_bounds(values), None
    parts = [[column[block] for block in blocks] for column in values.T]
    scans = np.array([[(np.einsum("i->", x), x.min(), x.max()) for x in part] for part in parts])
    return _compute_bounds(scans[..., 1:]), scans[..., 0].sum(axis=1)


def convert_arrow_times(vector: Any) -> Any:
    """Return Arrow-backed dates or durations in pandas' own dtype, and others unchanged."""
    if not isinstance(vector.dtype, pd.ArrowDtype):
        return vector
    return vector.__arrow_array__().to_pandas(date_as_object=False)


def _parse_numbers(column: Column) -> Column:
    """Convert to the widest dtype of the same kind. Missing floats are NaN; missing integers, 0."""
    name, vector = column.name, column.values
    if vector.dtype.kind in "mMc":
        raise TypeError(
            f"{name} must hold real numbers, not {vector.dtype}. Subtract dates to get durations, "
            "and divide durations by their unit"
        )
    if isinstance(vector, pd.Categorical) and vector.categories.dtype.kind in "iuf":
        vector = pd.array(vector.categories).take(vector.codes, allow_fill=True)
    if (kind := vector.dtype.kind) not in "biuf":
        return _parse_numbers(replace(column, values=_parse_cells(column)))
    dtype, missing = {"f": np.float64, "u": np.uint64}.get(kind, np.int64), None
    if isinstance(vector, np.ndarray):
        values: Array = vector.astype(dtype, copy=False)
    else:
        missing = drop_empty_mask(np.asarray(vector.isna()))
        fill_value = {"f": np.nan, "b": False}.get(kind, 0)
        values = np.asarray(vector.to_numpy(dtype=dtype, na_value=fill_value))
    if math.isnan((bounds := _compute_bounds(values))[0]):
        missing, bounds = np.isnan(values), compute_nan_bounds(values)
    return Column(name, values, missing, column.index, bounds=bounds)


def _parse_cells(column: Column) -> Any:
    """Parse cells of any type as numbers. Blank text is missing, and other text is rejected."""
    cells = np.array(column.values, dtype=object)
    kind, codes = pd.api.types.infer_dtype(cells), slice(None)
    if kind == "floating":
        return np.where(pd.isna(cells), np.nan, cells).astype(float)
    if kind == "string":  # each distinct text is parsed once
        codes, cells = pd.factorize(cells, use_na_sentinel=False)
    if kind not in ("integer", "boolean", "mixed-integer-float"):
        cells[:] = [cell.strip() or None if isinstance(cell, str) else cell for cell in cells]
    present = ~pd.isna(cells)
    parsed = pd.to_numeric(cells[present], errors="coerce")
    invalid = present.copy()
    invalid[present] = pd.isna(parsed)
    if invalid.any():
        remedy = find_text_remedy(cells[invalid.argmax()]) or (
            "Correct it or, if it marks a missing value, list it in read_csv's na_values. Ordered "
            "labels need scores from .map({…}) or, in a rank measure, an ordered Categorical"
        )
        column.reject_rows(invalid[codes], cells[codes], f"that is not a number. {remedy}")
    parsed = parsed.astype(float) if parsed.dtype == object else parsed
    if parsed.dtype.kind == "f" and (abs(parsed) >= LARGEST_EXACT_INTEGER).any():
        is_rounded = np.array([isinstance(x, int) and float(x) != x for x in cells])
        column.reject_rows(is_rounded, cells, "as a float it would be rounded. Subtract a constant")
    positions = np.where(present, present.cumsum() - 1, -1)[codes]
    return pd.array(parsed).take(positions, allow_fill=True)


def _join_columns(source: Column, parts: list[Column]) -> Column:
    """Join columns as floats, shifted and scaled exactly if their moments would lose precision."""
    extremes = [bound for part in parts for bound in part.bounds if bound == bound] or [0]
    bounds, magnitude = (min(extremes), max(extremes)), max(map(abs, extremes))
    origin, columns = 0, []
    if magnitude >= LARGEST_EXACT_INTEGER and all(x.values.dtype.kind != "f" for x in parts):
        present = [x.values if x.missing is None else x.values[~x.missing] for x in parts]
        origin = min(int(x.min()) for x in present if x.size)
    for part in parts:
        if magnitude == math.inf:
            part.reject_rows(np.isinf(part.values), part.values, "this measure needs finite values")
        values = part.values.astype(object) - origin if origin else part.values
        values = values.astype(float, copy=False)
        columns.append(values if part.missing is None else np.where(part.missing, np.nan, values))
    values = columns[0] if source.values.ndim == 1 else np.array(columns).T
    is_moderate = magnitude == 0 or _SMALLEST_MAGNITUDE < magnitude < _LARGEST_MAGNITUDE
    unit = 1.0 if is_moderate else 2.0 ** (math.frexp(magnitude)[1] - 1)
    masks = [part.missing for part in parts if part.missing is not None]
    missing = np.logical_or.reduce(masks) if masks else None
    values = values if unit == 1 else values / unit
    return replace(source, values=values, missing=missing, origin=origin, unit=unit, bounds=bounds)
