"""The validated input of a measure that classifies each subject by a threshold."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import _validation
from .._inference import Estimate, Uncertainty
from .._types import Array, Floats, Ints, VectorLike
from .._validation.containers import read_vector
from .._validation.numbers import convert_arrow_times
from .diagnostic_data import DiagnosticData

type Direction = Literal["higher", "lower"]

_TIME_TYPES = datetime, timedelta, np.datetime64, np.timedelta64


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ThresholdEstimate(Estimate):
    """An `Estimate` that also gives the marker value that it selected, as ``threshold``."""

    threshold: Any


class ThresholdData(DiagnosticData):
    """Cases and controls, with the end of the marker's range that indicates disease."""

    def __init__(
        self, status: VectorLike, marker: VectorLike, positive: Any, direction: Direction
    ) -> None:
        _validation.validate_choice("direction", direction, ("higher", "lower"))
        marker = list(marker) if isinstance(marker, Iterator) else marker  # it is read twice
        super().__init__(status, marker, positive)
        self.is_higher = direction == "higher"
        vector: Any = read_vector("marker", marker).values
        self.categories: list[Any] = []  # of an ordered Categorical, whose codes are `marker`
        self.origin: Any = None  # the earliest date or duration; `marker` counts its ``unit``
        if isinstance(vector, pd.Categorical) and vector.ordered:
            self.categories = list(_validation.read_labels("marker", vector).labels)
        elif vector.dtype.kind in "mM":
            times = pd.Index(convert_arrow_times(vector))
            self.origin = times.min()
            self.marker -= times.dropna().asi8.min()

    def encode_threshold(self, threshold: Any) -> Any:
        """Return the user's ``threshold`` on the scale of `marker`."""
        if threshold is None:
            values = np.array(self.categories)[self.marker] if self.categories else self.marker
            for value in values[~np.isin(values, (0, 1))][:1].tolist():
                raise ValueError(
                    f"threshold is required, because marker has {_validation.format_value(value)}:"
                    " only a test result of 0 and 1, or False and True, can be passed without one"
                )
            threshold = int(self.is_higher)
        if isinstance(threshold, float) and math.isinf(threshold):  # no row is positive, or all are
            return threshold
        if self.origin is not None:
            return self._encode_time(threshold)
        if not self.categories:
            _validation.validate_number("threshold", threshold, ends="[]")
            return _validation.match_precision(threshold, self.marker)
        if threshold not in self.categories:
            raise ValueError(
                f"threshold must be a category of marker, which is an ordered Categorical "
                f"({_validation.format_values(self.categories)}), not {threshold!r}"
            )
        return self.categories.index(threshold)

    def _encode_time(self, threshold: Any) -> int:
        if isinstance(threshold, _TIME_TYPES) and not pd.isna(threshold):
            with suppress(TypeError):  # a date against a duration, or a missing time zone
                return (threshold - self.origin) // np.timedelta64(1, self.origin.unit)
        raise TypeError(
            f"threshold must be of the type of marker's values, such as {self.origin!r}, not "
            f"{threshold!r}"
        )

    def decode_threshold(self, c: Any) -> Any:
        """Return a value of `marker` on the user's scale."""
        value = np.asarray(c).item()
        if not math.isfinite(value):
            return value
        if self.origin is not None:
            return self.origin + np.timedelta64(value, self.origin.unit)
        return self.categories[value] if self.categories else value

    def tabulate_thresholds(self) -> tuple[Array, Array, Array]:
        """Return the distinct markers, most abnormal first, with their case and control counts."""
        markers, cases, controls = self.tabulate_markers()
        step = -1 if self.is_higher else 1
        return markers[::step], cases[::step], controls[::step]

    def classify_rows(self, c: Any) -> Ints:
        """Return each row's cell of the 2 × 2 table: 0 to 3 for TN, FP, FN and TP."""
        return 2 * self.is_case + (self.marker >= c if self.is_higher else self.marker <= c)

    def format_rule(self, c: Any) -> str:
        """Return text such as "marker ≥ 0.22"."""
        value = self.decode_threshold(c)
        if isinstance(value, float) and abs(value) < 2**24 and float(np.float32(value)) == value:
            value = float(str(np.float32(value)))  # 0.22, not 0.2199999988
        text = f"{value:.10g}" if isinstance(value, float) else str(value)
        return f"marker {'≥' if self.is_higher else '≤'} {text}"


def create_cell_uncertainty(phi: Floats, cells: Ints, counts: Array) -> Uncertainty:
    """Return the uncertainty when the ``counts[j]`` rows of cell j all have influence phi[j]."""
    return Uncertainty(partial(np.take, phi, cells), math.sqrt(counts @ phi**2))
