"""Select the columns of an analysis from a table that was read from a file."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._types import Bools, Floats
from .containers import convert_to_pandas, validate_no_summary_row
from .labels import read_labels
from .messages import format_value, format_values
from .missing_codes import validate_missing_codes

_DIGITS = re.compile(r"\d+")


def select_columns(
    data: pd.DataFrame, columns: Sequence[Hashable], *, subject: Hashable = None
) -> pd.DataFrame:
    """Select columns as ``data[columns]`` does, and check that the file was read as intended.

    Names match regardless of letter case and spacing, with ``_`` for a space, and empty rows are
    dropped. These are rejected: a header that occurs twice, a row of totals or notes, thousands
    points (1.838 for 1838), and a missing-value code such as 99 far from the rest of its column.
    Blank text becomes missing, so that ``dropna`` sees it; no other value is changed.

    Parameters
    ----------
    data : DataFrame
        As read from a file, with a row for each subject.
    columns : list
        The names of the columns to keep.
    subject : optional
        The name of the column of ids, which becomes the index. Each row needs a unique id.

    Returns
    -------
    DataFrame
        The selected columns, under the names in ``columns``.

    Examples
    --------
    >>> import pandas as pd
    >>> import agreelib as ag
    >>> data = pd.DataFrame({"Patient": [7, 9], "Q1 ": [3, 4], "q2": [2, 4], "age": [61, 48]})
    >>> ag.select_columns(data, ["q1", "q2"], subject="patient")
             q1  q2
    patient
    7         3   2
    9         4   4
    """
    if not isinstance(data := convert_to_pandas(data), pd.DataFrame):
        raise TypeError(f"data must be a DataFrame, as from pd.read_csv, not {format_value(data)}")
    names = list(columns) if pd.api.types.is_list_like(columns) else [columns]
    names = names if subject is None else [subject, *names]
    remedy = (
        "Reshape long data with pivot_ratings. If the ids are absent or in the index, pass "
        "subject=None"
    )
    positions = [find_column(data, name, remedy) for name in names]
    if len(set(positions)) < len(positions):
        raise ValueError(f"columns and subject must name each column once: {names}")
    _validate_parsing(data, positions)
    is_blank = np.column_stack([find_blank_cells(cells) for _, cells in data.items()])
    has_data = ~is_blank.all(axis=1)
    table = data.iloc[:, positions].mask(is_blank[:, positions])
    table = table[has_data].set_axis(names, axis=1)
    if subject is None:  # a total is labelled in the first column, selected or not
        unique = data.iloc[has_data, 0].drop_duplicates(keep=False)
        validate_no_summary_row("data", pd.Index(unique[unique.index.isin(table.index[-4:])]))
    else:
        _validate_ids(table[subject])
        table = table.set_index(subject)
    for name, cells in table.items():
        if cells.dtype.kind in "iufO":
            cells = cells.astype(object) if cells.dtype.kind == "O" else cells
            values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
            column_name = f"data column {format_value(name)}"
            _validate_decimal_points(column_name, values[abs(values) < 1e15])
            validate_missing_codes(column_name, [values], values, "use data[[…]]")
    return table


def find_blank_cells(cells: pd.Series) -> Bools:
    """Return which cells are missing, or are text that has only whitespace."""
    is_blank = cells.isna().to_numpy()
    if cells.dtype.kind not in "OU":
        return is_blank
    return is_blank | np.array([isinstance(x, str) and not x.strip() for x in cells.tolist()], bool)


def _normalize_header(name: Any) -> str:
    return " ".join(str(name).lstrip("\ufeff").replace("_", " ").split()).strip('"').casefold()


def find_column(data: pd.DataFrame, name: Hashable, remedy: str) -> int:
    """Return the position of the one column that ``name`` matches, ignoring case and spacing."""
    matches = [j for j, x in enumerate(data) if _normalize_header(x) == _normalize_header(name)]
    matches = [j for j in matches if data.columns[j] == name] or matches
    if len(matches) == 1:
        return matches[0]
    raise ValueError(
        f"{format_value(name)} matches {len(matches) or 'none'} of the columns of data "
        f"({format_values(data.columns, 12)}). Check the spelling. If those are not the file's "
        "headers, pass read_csv the separator as sep=, or skiprows= for a title above the header. "
        + remedy
    )


def _validate_parsing(data: pd.DataFrame, positions: list[int]) -> None:
    """Reject a table that read_csv parsed incorrectly without raising an error."""
    headers = data.columns[positions]
    for header in headers:
        if (duplicate := f"{header}.1") in data.columns and duplicate not in headers:
            raise ValueError(
                f"data has columns {format_value(header)} and {duplicate!r}, which is how "
                "read_csv reads one header used twice: drop the column that you do not need"
            )
    has_implicit_index = not (data.index.name or data.index.equals(pd.RangeIndex(len(data))))
    if has_implicit_index and data.iloc[:, -1].isna().all():
        raise ValueError(
            f"data's last column, {format_value(data.columns[-1])}, is empty and its index holds "
            f"{format_values(data.index, 3)}, as when rows end in a separator: pass read_csv "
            "index_col=False or, if the values are in the right columns, drop the empty one"
        )
    text = data.select_dtypes([object, "string"])
    for cell in text.to_numpy().flat:
        lines = cell.splitlines()[1:-1] if isinstance(cell, str) else []
        if lines and any({x.count(sep) for x in lines} == {data.shape[1] - 1} for sep in ",;\t"):
            raise ValueError(
                f"data has a cell that holds rows of the file, such as {format_value(lines[0])}: "
                "remove the unmatched quotation mark above it, or pass read_csv quoting=3"
            )
    if len(headers) > 1 and headers.isin(text.columns).all():
        is_header = data.iloc[:, positions].map(_normalize_header) == headers.map(_normalize_header)
        for row in data.index[is_header.all(axis=1)]:
            raise ValueError(f"data repeats its header in row {format_value(row)}: delete that row")


def _validate_decimal_points(name: str, values: Floats) -> None:
    """Reject values such as 1.838 among integers in the hundreds, where 1838 was meant."""
    fractions = values[values % 1 > 0]
    if fractions.size and fractions.min() > 1 and (values > max(fractions.max(), 99)).sum() >= 3:
        decimals = fractions[fractions.round(2) != fractions]
        is_rounded = (fractions.round(3) == fractions).all()
        if values.max() < 1000 and is_rounded and 2 * len(decimals) > len(fractions):
            raise ValueError(
                f"{name} has {decimals[0]:g} among integers: pass read_csv thousands='.' and "
                "decimal=',' or, if that is a decimal point, use data[[…]]"
            )


def _validate_ids(ids: pd.Series) -> None:
    validate_no_summary_row("data", pd.Index(ids.iloc[-4:]))
    column = read_labels(f"subject column {format_value(ids.name)}", ids)
    cells = ids.to_numpy(dtype=object)
    is_invalid = column.values < 0
    if ids.dtype.kind == "O" and len(ids) >= 10:
        patterns = pd.Series([_DIGITS.sub("0", str(cell).strip()) for cell in cells])
        if "0" in (mode := patterns.mode()[0]) and (patterns == mode).mean() >= 0.8:
            is_invalid |= patterns.isin([x for x in patterns.unique() if "0" not in x]).to_numpy()
    problem = "give the row an id like the others or, if it is a total or a note, delete it"
    column.reject_rows(is_invalid, cells, problem)
    problem = (
        "an earlier row has that id. Delete rows entered twice, and reshape long data with "
        "pivot_ratings. For repeated visits, list the id in columns, and pass it to .clustered()"
    )
    column.reject_rows(pd.Index(column.values).duplicated(), cells, problem)
