"""Convert lists, arrays and pandas, Polars or Arrow objects to vectors and tables."""

import re
import struct
import sys
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from .._blocks import split_rows
from .._types import Array, TableLike, VectorLike
from .columns import Column, find_matching_order, is_default_index
from .messages import format_value

LARGEST_EXACT_INTEGER = 2**53

_TEXT_PROBE_SIZE = 2000
_SUMMARY_LABEL = re.compile(r"\W*((grand )?totals?|sum|mean|average|median|(?-i:All))\W*", re.I)


def convert_to_pandas(data: Any) -> Any:
    """Convert a Polars or Arrow table to a DataFrame, and a series to an array.

    Any other object is returned unchanged.
    """
    if hasattr(type(data), "__arrow_c_array__"):  # narwhals has no RecordBatch or unchunked Array
        pyarrow = sys.modules["pyarrow"]
        data = pyarrow.table(data) if hasattr(data, "schema") else pyarrow.chunked_array([data])
    if isinstance(data, pd.DataFrame | pd.Series) or not hasattr(type(data), "__arrow_c_stream__"):
        return data
    import narwhals as nw  # deferred, because pandas and NumPy input does not need it

    data = nw.from_native(data, allow_series=True, pass_through=True)
    if isinstance(data, nw.DataFrame):
        columns = {x.name: convert_to_pandas(x.to_native()) for x in data.iter_columns()}
        return pd.DataFrame(columns, copy=False)
    if not isinstance(data, nw.Series):
        return data
    if isinstance(data.dtype, nw.Enum):
        codes = data.to_native().to_physical().cast(int).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes, data.dtype.categories, ordered=True)
    if data.dtype == nw.Categorical and data.implementation.is_pyarrow():
        return data.to_native().to_pandas().array  # narwhals discards the order and the nulls
    is_long_text = data.dtype == nw.String and data.count() > _TEXT_PROBE_SIZE
    if is_long_text and 10 * data.head(_TEXT_PROBE_SIZE).n_unique() < _TEXT_PROBE_SIZE:
        # Each distinct text becomes one Python object, which its rows share.
        levels = data.drop_nulls().unique().to_list()
        codes = data.replace_strict(levels, list(range(len(levels))), return_dtype=nw.Int64())
        return np.array([*levels, None], object).take(codes.fill_null(-1).to_numpy())
    if data.dtype.is_integer() and data.null_count():  # to_numpy would round them to floats
        return pd.arrays.IntegerArray(data.fill_null(0).to_numpy(), data.is_null().to_numpy())
    return data.to_numpy()


def read_vector(name: str, data: VectorLike) -> Column:
    """Return a column of unparsed values, as a 1-D NumPy or pandas array.

    The name of a series is appended to the parameter's ``name``.
    """
    if isinstance(data, pd.DataFrame) and data.shape[1] == 1:
        data = data.iloc[:, 0]
    header = getattr(data, "name", None)
    if isinstance(header, str) and header not in (name, "") and " column " not in name:
        name = f"{name} column {format_value(header)}"
    index = data.index if isinstance(data, pd.Series) else None
    validate_no_summary_row(name, index)
    if isinstance(data, pd.Series | pd.Index):
        data = data.to_numpy() if isinstance(data.dtype, np.dtype) else data.array
    array = _convert_to_array(name, data)
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} has shape {array.shape}: pass a single column, as data['column']")
    return Column(name, array if array.ndim == 1 else np.ravel(array), index=index)


def read_table(name: str, data: TableLike, min_columns: int) -> Column:
    """Return a table of unparsed values, as a DataFrame or 2-D array, with its headers."""
    if isinstance(data, Column):  # from pivot_long_table
        return data
    if isinstance(data, Mapping):
        data = convert_mapping(name, data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], pd.Series):
        raise TypeError(
            f"{name} is a list of Series, each of which could be a row or a column: join columns "
            f"with pd.concat({name}, axis=1), or rows with pd.DataFrame({name})"
        )
    index = data.index if isinstance(data, pd.DataFrame) else None
    validate_no_summary_row(name, index)
    table = _convert_to_array(name, data)
    if table.ndim != 2 or table.shape[1] < min_columns:
        raise ValueError(
            f"{name} must be a table with a row for each subject and at least {min_columns} "
            f"columns, but has shape {table.shape}. Reshape long data with pivot_ratings; if a "
            "file was read as one column, pass read_csv its sep= or skiprows="
        )
    return Column(name, table, None, index, getattr(table, "columns", range(table.shape[1])))


def convert_mapping(name: str, data: Mapping[Any, Any]) -> pd.DataFrame:
    """Join a dict of columns. Series are aligned by label, unless the labels may be positions."""
    for a, b in pairwise(x.index for x in data.values() if isinstance(x, pd.Series)):
        is_ambiguous = len(a) == len(b) and is_default_index(a) != is_default_index(b)
        if find_matching_order(a, b, f"two columns of {name}") is None and is_ambiguous:
            raise ValueError(
                f"two columns of {name} cannot be paired: one has the default index and the other "
                "has different row labels. Pass .to_numpy() of each to pair by position, or "
                f"pd.DataFrame({name}) to pair by label"
            )
    try:
        return pd.DataFrame({label: convert_to_pandas(x) for label, x in data.items()})
    except ValueError as error:
        raise ValueError(f"{name} needs columns of equal length: {error}") from None


def split_columns(table: Column) -> list[Column]:
    """Return the unparsed columns of a table from `read_table`."""
    cells = table.values
    pairs = cells.items() if isinstance(cells, pd.DataFrame) else enumerate(cells.T)
    columns = [read_vector(f"{table.name} column {format_value(j)}", x) for j, x in pairs]
    # A DataFrame converted from Polars or Arrow has a default index, which holds no labels.
    return [Column(x.name, x.values, index=table.index) for x in columns]


def validate_no_summary_row(name: str, index: pd.Index | None) -> None:
    """Reject a label such as 'Total' in the last four rows."""
    for label in index[-4:] if index is not None and index.dtype.kind == "O" else ():
        if isinstance(label, str) and _SUMMARY_LABEL.fullmatch(label):
            raise ValueError(
                f"{name} has a summary row, {label!r}: remove it with .drop({label!r}) "
                "or read_csv's skipfooter. If it is a subject, rename it"
            )


def match_precision(threshold: Any, values: Array) -> Any:
    """Return ``threshold`` as float32 stores it, if ``values`` has it only in that form.

    The float32 nearest to 0.22 is below 0.22, and would otherwise fail the test "≥ 0.22".
    """
    if values.dtype.kind != "f" or not 1e-30 < abs(threshold) < 2**24:
        return threshold
    rounded = np.float32(threshold)
    if float(rounded) == threshold or float(str(rounded)) != threshold:
        return threshold
    is_rounded = (values == float(rounded)).any() and not (values == threshold).any()
    return float(rounded) if is_rounded else threshold


def _convert_to_array(name: str, data: Any) -> Any:
    if type(data) is pd.arrays.NumpyExtensionArray:  # from Series.array; pd.factorize warns on it
        data = np.asarray(data)
    if isinstance(data := convert_to_pandas(data), pd.DataFrame | pd.api.extensions.ExtensionArray):
        return data
    if isinstance(data, Iterator | KeysView | ValuesView):
        data = list(data)
    if isinstance(data, np.ma.MaskedArray):
        if data.dtype == float:
            return np.asarray(data.filled(np.nan))
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data.astype(object))
    try:
        array = _convert_rows(data) if _is_list_of_rows(data) else np.asarray(data)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths: pad them with None") from None
    if array.ndim == 0:
        raise TypeError(
            f"{name} must be a list, array, Series or DataFrame, not {format_value(data)}: read "
            "a file with pd.read_csv, and pass a column as data['column']"
        )
    # NumPy would convert NaN among text to 'nan', and round large integers beside a NaN.
    kind = array.dtype.kind if isinstance(data, list | tuple) else "O"
    if kind in "US" or (kind == "f" and (abs(array) >= LARGEST_EXACT_INTEGER).any()):
        return np.array(data, dtype=object)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _is_list_of_rows(data: Any) -> bool:
    """Return whether ``data`` is a list of lists or tuples that have one length, other than 0."""
    is_nested = type(data) is list and data and type(data[0]) in (list, tuple) and data[0]
    return (
        bool(is_nested) and set(map(type, data)) <= {list, tuple} and len(set(map(len, data))) == 1
    )


def _convert_rows(rows: list[Any]) -> Array:
    """As ``np.asarray``, but without inferring a shape and a dtype from every cell."""
    shape, first_type = (len(rows), len(rows[0])), type(rows[0][0])
    if first_type is str:
        return np.array(rows, dtype=object)
    for code in {int: "qd", float: "d"}.get(first_type, ""):
        with suppress(struct.error):  # a cell has another type
            array = np.empty(shape, np.int64 if code == "q" else float)
            for block in split_rows(*shape):
                cells = chain.from_iterable(rows[block])
                struct.pack_into(f"{array[block].size}{code}", array[block], 0, *cells)
            return array
    return np.asarray(rows)
