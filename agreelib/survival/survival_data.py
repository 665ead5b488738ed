"""The validated input of the measures for a censored outcome."""

import math
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Real
from typing import Any, Self

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._pair_counting.sorting import sort_stably
from .._types import Array, Bools, VectorLike
from .ordering import needs_sorting

type Horizon = float | timedelta | np.timedelta64 | None


@dataclass(frozen=True)
class SurvivalData:
    """The complete rows. Durations are in days. The arrays may share memory with the input."""

    rows: _validation.Rows
    is_duration: bool
    horizon: float | None
    time: Array
    event: Bools
    risk: Array
    entry: Array | None = None
    strata: Array | None = None
    sample_weight: Array | None = None
    censoring_survival: Array | None = None
    censoring: Array | None = None  # stratum codes, or a table of covariates
    competing: Bools | None = None  # these rows have ``event`` False; None without ``cause``

    @property
    def any_event(self) -> Bools:
        """Whether each row's follow-up ended in the event or in a competing event."""
        return self.event if self.competing is None else self.event | self.competing

    @property
    def marker(self) -> Array:
        """The risk in reverse order, so that a larger value means a later event."""
        return -self.risk if self.risk.dtype.kind == "f" else ~self.risk  # ~ cannot overflow

    @property
    def event_by_horizon(self) -> Bools:
        """Whether each row has an event at or before the horizon."""
        return self.event if self.horizon is None else self.event & (self.time <= self.horizon)

    def sort_by_time(self) -> tuple[Self, list[Array]]:
        """Return the data in time order if `needs_sorting`, and the order if one was applied.

        ``rows`` is unchanged.
        """
        if not needs_sorting(self.time):
            return self, []
        order = sort_stably(self.time)[0]
        arrays: dict[str, Any] = {
            name: values.take(order, axis=0)
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray)
        }
        return replace(self, **arrays), [order]

    def validate_time_type(self, column: _validation.Column) -> _validation.Column:
        """Return ``column`` if it and ``time`` are both durations or both numbers."""
        return _validate_time_type(column, self.is_duration)

    def format_time(self, time: float) -> str:
        """Return ``time`` as text, with its unit if that is known."""
        return format_time(time, self.is_duration)


def format_time(time: float, is_duration: bool) -> str:
    """Return ``time`` as text, in days if it is a duration."""
    return f"{time:,.{6 if time < 1e5 else 15}g}" + " days" * is_duration


def format_cause(cause: Any) -> str:
    """Return the text that follows a measure's name; "" without ``cause``."""
    return "" if cause is None else f" for cause {_validation.format_value(cause)}"


def read_event_codes(name: str, event: VectorLike, cause: Any) -> _validation.Column:
    """Return 0 for censoring, 1 for the event of interest, and 2 for a competing event."""
    if cause is not None:
        return _validation.read_causes(name, event, cause)
    column = _validation.read_events(name, event)
    return replace(column, values=column.values.view(np.int8))


def read_survival_data(
    time: VectorLike,
    event: VectorLike,
    risk: VectorLike,
    horizon: Horizon = None,
    entry: VectorLike | None = None,
    cause: Any = None,
    **columns: _validation.Column | None,
) -> SurvivalData:
    """Validate and align the arguments. ``columns`` are further fields of `SurvivalData`."""
    times, events = _validation.read_times("time", time), read_event_codes("event", event, cause)
    is_duration = times.duration
    if entry is not None:
        columns["entry"] = _validate_time_type(_validation.read_times("entry", entry), is_duration)
    columns = {
        "time": times,
        "event": events,
        "risk": _validation.read_ranks("risk", risk),
    } | columns
    rows, values = _validation.select_complete_rows(*columns.values())
    arrays = dict(zip(columns, values, strict=True))
    codes = arrays["event"]
    arrays |= {"event": codes == 1, "competing": None if cause is None else codes == 2}
    data = SurvivalData(rows, is_duration, read_horizon(horizon, times), **arrays)
    if 0 < rows.n < rows.total and codes.all():
        validate_censored_rows(times, events)
    if (entries := columns.get("entry")) and (is_late := arrays["entry"] >= data.time).any():
        exit_time = _validation.format_value(data.time[is_late.argmax()])
        reason = (
            f"it is not before its time, {exit_time}. A subject is at risk on (entry, time]: "
            "measure both from the same origin, and drop subjects who were never at risk"
        )
        replace(entries, index=rows.get_labels()).reject_rows(is_late, arrays["entry"], reason)
    if reason := _find_undefined_reason(data):
        suffix = _validation.format_dropped_rows(rows.n, rows.total)
        raise UndefinedError(f"{reason}, so there are 0 comparable pairs{suffix}")
    return data


def _find_undefined_reason(data: SurvivalData) -> str:
    if data.rows.n < 2:
        return f"time, event and risk are complete in {data.rows.n} of {data.rows.total} rows"
    if not data.event.any():
        is_censored = not data.any_event.any()
        return "event is 0 (censored) in every row" if is_censored else "event never equals cause"
    if data.horizon is not None and not data.event_by_horizon.any():
        horizon, first = map(data.format_time, (data.horizon, data.time[data.event].min()))
        return f"horizon={horizon} is before the first event, at time {first}"
    return ""


def validate_censored_rows(times: _validation.Column, events: _validation.Column) -> None:
    """Reject data that record ``event``, or ``time``, only for the rows with an event."""
    times, events = _validation.align_columns(times, events)[1]
    no_time, no_event = (False if x.missing is None else x.missing for x in (times, events))
    if (row_count := np.count_nonzero((no_time ^ no_event) & (events.values == 0))) >= 3:
        raise ValueError(
            f"time or event is missing in {row_count:,} rows without an event, which leaves no "
            "censored rows. A censored row requires event 0, as from .fillna(0), and its last "
            "follow-up time. If those values are unknown, drop the rows first"
        )


def _validate_time_type(column: _validation.Column, is_duration: bool) -> _validation.Column:
    if column.duration != is_duration:
        duration_name, number_name = ("time", column.name) if is_duration else (column.name, "time")
        raise TypeError(
            f"{duration_name} is a duration but {number_name} is a number, whose unit is unknown: "
            "pass both as durations, as in pd.to_timedelta(…, unit='D'), or as numbers in one unit"
        )
    return column


def read_horizon(horizon: Any, times: _validation.Column) -> float | None:
    """Return ``horizon`` in the unit of the times, or None for the whole follow-up."""
    if horizon is None or (isinstance(horizon, float) and horizon == math.inf):
        return None
    if isinstance(horizon, bool) or not isinstance(horizon, Real | timedelta | np.timedelta64):
        value = _validation.format_value(horizon)
        raise TypeError(f"horizon must be one number or duration, in time's units, not {value}")
    column = _validate_time_type(_validation.read_times("horizon", [horizon]), times.duration)
    if column.missing is not None:
        raise ValueError(f"horizon is {horizon}: pass a time, or None for the whole follow-up")
    return _validation.match_precision(column.values.item(), times.values)
