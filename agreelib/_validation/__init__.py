"""Validate, encode and align the arguments of every measure.

A measure reads each argument into a `Column`, then keeps the rows that it can use::

    rows, (time, event, risk) = select_complete_rows(
        read_times("time", time), read_events("event", event), read_ranks("risk", risk)
    )

The arrays may share memory with the input: never write to them, and copy what a result keeps.
"""

# ruff: noqa: F401
from .categories import RatingData, read_rating_table, read_ratings
from .codes import renumber_codes
from .columns import Column, Rows, align_columns, find_matching_order, select_complete_rows
from .containers import convert_mapping, convert_to_pandas, match_precision, validate_no_summary_row
from .labels import (
    read_causes,
    read_clusters,
    read_events,
    read_groups,
    read_labels,
    read_statuses,
)
from .long_format import LongTable, pivot_long_table, read_long_table
from .messages import format_dropped_rows, format_value, format_values
from .numbers import (
    convert_to_common_scale,
    read_number_table,
    read_numbers,
    read_ranks,
    read_times,
    read_weights,
)
from .options import (
    validate_broadcast,
    validate_choice,
    validate_count,
    validate_flag,
    validate_number,
    validate_range,
)
