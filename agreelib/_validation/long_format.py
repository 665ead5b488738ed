"""Read long data: a row for each reading, with columns that name its subject and its rater."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._types import Ints, TableLike
from .columns import Column, Rows
from .containers import LARGEST_EXACT_INTEGER, convert_to_pandas, read_table
from .labels import read_groups, validate_missing_markers
from .messages import format_value
from .selection import find_blank_cells, find_column

MAX_WIDE_CELLS = 50_000_000  # in a table that is over 90% empty


@dataclass(frozen=True)
class LongTable:
    """The non-missing readings of a long table. Subjects and raters are coded in sorted order."""

    rows: Rows  # one for each subject, including those whose readings are all missing
    values: pd.Series  # unparsed, with the table's own row labels
    subject_codes: Ints
    rater_codes: Ints
    raters: pd.Index


def read_long_table(
    name: str, data: TableLike, *, value: Hashable, subject: Hashable, rater: Hashable
) -> LongTable:
    """Encode the subjects and the raters. With ``rater=None`` there is one rater."""
    if value is None or subject is None:
        raise ValueError(
            f"long data need value= and subject=, the names of two columns of {name}, but they are "
            f"{format_value(value)} and {format_value(subject)}. For a wide table, omit all three "
            "of value=, subject= and rater="
        )
    table = read_table(name, data, 1)
    frame = pd.DataFrame(table.values)
    keys = {"value": value, "subject": subject} | ({} if rater is None else {"rater": rater})
    columns = {role: _get_column(frame, role, key) for role, key in keys.items()}
    if len({column.name for column in columns.values()}) < len(columns):
        raise ValueError(f"value, subject and rater must name different columns: {keys}")
    values = columns["value"]
    is_present = ~find_blank_cells(values)
    subject_codes, subjects = _encode_keys("subject", columns["subject"], is_present)
    rater_codes, raters = np.zeros_like(subject_codes), pd.Index([0])
    if rater is not None:
        rater_codes, raters = _encode_keys("rater", columns["rater"], is_present)
    rows = Rows(len(subjects), subjects, source=Column(name, subject_codes, index=table.index))
    select = Rows(len(values)).restrict_to(is_present).select
    return LongTable(rows, select(values), select(subject_codes), select(rater_codes), raters)


def pivot_long_table(
    name: str,
    data: TableLike,
    *,
    value: Hashable,
    subject: Hashable,
    rater: Hashable,
    exchangeable: bool = False,
) -> TableLike:
    """Return long data in a form that the readers of wide tables accept; wide data, unchanged.

    Without ``rater``, a subject's readings fill its row from the left. ``exchangeable`` permits
    that for a sparse design too, since the measure does not depend on who gave a rating.
    """
    if value is subject is rater is None:
        return data
    long = read_long_table(name, data, value=value, subject=subject, rater=rater)
    codes, labels = long.rater_codes, long.raters
    if rater is not None:
        remedy = "use variance_components, or pivot_ratings with replicate="
        _validate_unique_cells(long, codes, labels, remedy)
    if rater is None or (exchangeable and long.rows.total * len(labels) > 4 * len(codes)):
        codes = _number_repeats(long.subject_codes)
        labels = pd.RangeIndex(1, codes.max(initial=0) + 2)
    table = read_table(name, _create_wide_table(long, codes, labels), 1)
    if len(labels) < 2:
        raise ValueError(
            f"no subject in {name} has two readings: check subject={format_value(subject)} and "
            f"rater={format_value(rater)}"
        )
    return replace(table, source=long.rows.source)


def pivot_ratings(
    data: TableLike,
    *,
    value: Hashable,
    subject: Hashable,
    rater: Hashable,
    replicate: Hashable = None,
) -> pd.DataFrame:
    """Reshape long data to a row for each subject, for any measure that takes columns.

    Unlike ``DataFrame.pivot`` it ignores stray spaces in labels, and it never averages repeated
    readings, as ``pivot_table`` does. Column names match as in `select_columns`.

    Parameters
    ----------
    data : table
        A row for each reading.
    value, subject, rater
        The names of the columns with the reading, the subject's id, and the rater, method or item.
    replicate : optional
        The name of the column that numbers or dates a rater's repeated readings of a subject.
        Readings with one label stay in matching columns, as linked replicates require.

    Returns
    -------
    DataFrame
        Indexed by subject, with a column for each rater, both in sorted order. With ``replicate``
        the columns have a second level, so that ``result[rater]`` is a table of replicates.

    Examples
    --------
    >>> import pandas as pd
    >>> import agreelib as ag
    >>> data = pd.DataFrame({"id": [7, 7, 9], "cuff": ["old", "new", "old"], "bp": [128, 131, 117]})
    >>> ag.pivot_ratings(data, value="bp", subject="id", rater="cuff")
    cuff    new    old
    id
    7     131.0  128.0
    9       NaN  117.0
    """
    if rater is None:
        raise ValueError("rater must name a column of data, not None")
    data = convert_to_pandas(data)
    long = read_long_table("data", data, value=value, subject=subject, rater=rater)
    codes, labels = long.rater_codes, long.raters
    if replicate is not None:
        repeats = read_long_table("data", data, value=value, subject=subject, rater=replicate)
        codes = codes * len(repeats.raters) + repeats.rater_codes
        labels = pd.MultiIndex.from_product([labels, repeats.raters])
    _validate_unique_cells(long, codes, labels, "name the column that numbers them in replicate=")
    return _create_wide_table(long, codes, labels)


def _get_column(frame: pd.DataFrame, role: str, key: Hashable) -> pd.Series:
    if not pd.api.types.is_hashable(key):
        raise TypeError(f"{role} must be the name of a column, not {type(key).__name__}")
    if key in frame.index.names and key not in frame.columns:
        return pd.Series(frame.index.get_level_values(key), frame.index)
    return frame.iloc[:, find_column(frame, key, f"Correct {role}=")]


def _encode_keys(role: str, cells: pd.Series, is_required: Any) -> tuple[Ints, pd.Index]:
    """Return each row's code, -1 if it is blank, and each code's label as first written."""
    column = read_groups(role, cells)
    validate_missing_markers(column, allow_dash=False)
    codes = column.values
    column.reject_rows(is_required & (codes < 0), cells.array, f"each reading needs its {role}")
    first_rows = np.full(len(column.labels) + 1, len(codes))  # the last element is for code -1
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    first_rows = first_rows[:-1][first_rows[:-1] < len(codes)]
    labels = pd.Index(cells.iloc[first_rows].to_numpy(), name=cells.name)
    ranks, labels = labels.factorize(sort=True)
    mapping = np.full(len(column.labels) + 1, -1)
    mapping[codes[first_rows]] = ranks
    return mapping[codes], labels.rename(cells.name)


def _number_repeats(codes: Ints) -> Ints:
    return pd.Series(codes).groupby(codes).cumcount().to_numpy()


def _validate_unique_cells(long: LongTable, codes: Ints, labels: pd.Index, remedy: str) -> None:
    keys = long.subject_codes * len(labels) + codes
    if not np.diff(np.sort(keys)).all():  # sorting is faster than hashing
        i = pd.Index(keys).duplicated().argmax()
        subject = long.rows.get_labels()[long.subject_codes[i]]
        raise ValueError(
            f"subject {format_value(subject)} has a second reading by rater "
            f"{format_value(labels[codes[i]])} in row {format_value(long.values.index[i])}. Delete "
            f"rows entered twice; for replicates, {remedy}"
        )


def _create_wide_table(long: LongTable, codes: Ints, labels: pd.Index) -> pd.DataFrame:
    shape = len(labels), long.rows.total
    if shape[0] * shape[1] > max(MAX_WIDE_CELLS, 10 * len(codes)):
        raise ValueError(
            f"{len(codes):,} readings of {shape[1]:,} subjects need {shape[0]:,} columns, which is "
            f"over the limit of {MAX_WIDE_CELLS:,} cells: check subject= and rater="
        )
    positions = np.full(shape, -1)
    positions[codes, long.subject_codes] = np.arange(len(codes))
    values = (
        long.values.to_numpy() if isinstance(long.values.dtype, np.dtype) else long.values.array
    )
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu" and len(codes) < positions.size:
        is_exact = (abs(values) < LARGEST_EXACT_INTEGER).all()
        values = values.astype(float) if is_exact else pd.array(values)
    columns = {
        j: pd.api.extensions.take(values, x, allow_fill=True) for j, x in enumerate(positions)
    }
    return pd.DataFrame(columns, long.rows.index, copy=False).set_axis(labels, axis=1)
