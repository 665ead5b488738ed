"""The result that Deming and Passing–Bablok regression share."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import pandas as pd

from .. import _inference, _validation
from .._errors import UndefinedError
from .._inference import Estimate, InfluenceRule, IntervalMethod
from .._types import Floats, VectorLike
from .readings import Readings, read_pairs


class Line(Protocol):
    """A fitted line of y on x."""

    @property
    def readings(self) -> Readings: ...
    def estimate_slope(self) -> Estimate: ...
    def estimate_bias(self, level: float, description: str) -> Estimate: ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MethodRegression(_inference.EstimateTable):
    """The ``"slope"`` and ``"intercept"`` of the line y = a + bx between two methods' true values.

    By default ``test()`` tests a slope of 1, or an intercept of 0.

    Attributes
    ----------
    name : str
        The estimator's name.
    """

    name: str
    _line: Line

    @property
    def points(self) -> pd.DataFrame:
        """Each analysed subject's ``x`` and ``y``."""
        readings = self._line.readings
        table = {"x": readings.x, "y": readings.y}
        return pd.DataFrame(table, readings.rows.get_labels()) * readings.unit + readings.origin

    @property
    def method_names(self) -> tuple[Any, Any]:
        """The names of x and y, or None for an input without one."""
        return self._line.readings.names

    def predict_bias(self, level: float) -> Estimate:
        """The systematic difference y - x at a decision level: a + (b - 1) × level.

        Parameters
        ----------
        level : float
            A true value of x, such as a clinical threshold.

        Returns
        -------
        Estimate
            In the readings' unit, with this result's clusters.

        Examples
        --------
        >>> import agreelib as ag
        >>> creatinine = ag.datasets.load("creatinine")
        >>> fit = ag.deming_regression(creatinine["serum"], creatinine["plasma"])
        >>> round(fit.predict_bias(2.0), 3)
        0.05
        """
        level = _validation.validate_number("level", level)
        bias = self._line.estimate_bias(level, f"{self.name} bias at {level:g}: y - x")
        notes = note_extrapolation("x", level, self._line.readings, self._line.readings.x)
        bias = replace(bias, notes=bias.notes + notes)
        return bias.with_clusters(self["slope"].uncertainty.clusters)


def create_method_regression(name: str, line: Line, details: dict[str, str]) -> MethodRegression:
    """Tabulate a line. Its intercept is its bias at 0."""
    intercept = line.estimate_bias(0.0, f"{name} intercept")
    return MethodRegression(
        description=f"{name} regression: y = intercept + slope × x",
        estimates={"slope": line.estimate_slope(), "intercept": intercept},
        details=details,
        name=name,
        _line=line,
    )


def read_regression_pairs(x: VectorLike, y: VectorLike) -> Readings:
    """Read at least 3 pairs, as copies, since a result refers to them later."""
    readings = read_pairs(x, y, 3)
    return replace(readings, x=readings.x.copy(), y=readings.y.copy())


def require_variation(readings: Readings, name: str, values: Floats) -> None:
    """Reject a constant regressor."""
    if values.min() == values.max():
        rows = readings.rows
        raise UndefinedError(
            f"{name} is constant over the {rows.n} subjects, so no slope is defined: sample "
            "the whole measuring range" + _validation.format_dropped_rows(rows.n, rows.total)
        )


def note_extrapolation(
    name: str, value: float, readings: Readings, observed: Floats
) -> tuple[str, ...]:
    """Return a note if ``value`` is outside the range of ``observed``, which is scaled."""
    low, high = (readings.origin + readings.unit * v for v in (observed.min(), observed.max()))
    note = f"This is an extrapolation: {name} ranges from {low:g} to {high:g}."
    return () if low <= value <= high else (note,)


@dataclass(frozen=True, eq=False)
class SubstitutedInfluenceRule:
    """``rule``, with ``values`` (leave-one-out changes, say) for the influence values."""

    values: Floats
    rule: _inference.IntervalRule = field(default_factory=InfluenceRule)

    def __call__(self, result: Estimate) -> IntervalMethod:
        uncertainty = replace(result.uncertainty, influence_source=self.values)
        return self.rule(replace(result, uncertainty=uncertainty))
