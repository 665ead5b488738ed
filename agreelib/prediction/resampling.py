"""The rows and clusters that `estimate_optimism` resamples."""

from typing import Any

import numpy as np
import pandas as pd

from .. import _inference, _validation
from .._errors import UndefinedError
from .._types import Ints, TableLike
from .._validation.columns import is_default_index


def take_rows(data: TableLike, indices: Ints) -> TableLike:
    """Return a copy of these rows, in the type of ``data`` and with a default index."""
    if isinstance(data, pd.DataFrame):
        return data.take(indices).reset_index(drop=True)
    return data.take(indices) if hasattr(data, "num_rows") else data[indices]  # Arrow; the others


def read_rows(data: TableLike, cluster: Any) -> tuple[_validation.Rows, Ints]:
    """Return the rows, and the code of each one's resampling unit."""
    table = _validation.convert_to_pandas(data)
    if not isinstance(table, pd.DataFrame | np.ndarray) or not table.ndim:
        raise TypeError(f"data must be a DataFrame or an array, not {type(data).__name__}")
    if len(table) < 2:
        raise UndefinedError(f"data must have at least 2 rows to resample, not {len(table)}")
    rows = _validation.Rows(len(table), data.index if isinstance(data, pd.DataFrame) else None)
    if cluster is None:
        return rows, np.arange(rows.n)
    if pd.api.types.is_scalar(cluster):
        frame = pd.DataFrame(table)
        if cluster in frame.index.names and cluster not in frame:
            frame = frame.index.to_frame()
        if cluster not in frame:
            raise ValueError(
                f"cluster={cluster!r} is not a column of data: choose from "
                f"{_validation.format_values(list(frame), 20)}, or pass an id for each row"
            )
        cluster = frame[cluster].to_numpy()
    return rows, _validation.read_clusters("cluster", cluster, rows)


def apply_clusters(
    result: _inference.Estimate, clusters: Ints, index: pd.Index | None
) -> _inference.Estimate:
    """Return ``result`` with the ``clusters`` of data's rows, which ``evaluate`` may reorder."""
    result = result.linearize() if isinstance(result, _inference.ResampledEstimate) else result
    rows = result.rows
    if result.influence is None:
        return result
    if rows.total != len(clusters):
        raise ValueError(
            f"evaluate passed {rows.total} of the {len(clusters)} rows of data to its measure, so "
            "cluster cannot be matched to them: select the rows before calling estimate_optimism"
        )
    has_labels = rows.index is not None and not is_default_index(rows.index)
    if has_labels and index is not None and index.is_unique:
        order = index.get_indexer(rows.index)
        clusters = clusters[order] if order.min() >= 0 else clusters
    return result.with_clusters(_validation.renumber_codes(rows.select(clusters)))
