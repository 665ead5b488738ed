"""Estimates that are functions of independent mean squares, and their MOVER intervals."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .. import _inference, _validation
from .._inference import Estimate, IntervalMethod
from .._types import Floats
from .chi_square import compute_margin
from .rater_design import FIXED_CAVEAT, RATER_DESIGNS, format_rater_intervals


@dataclass(frozen=True, eq=False)
class MeanSquareTable:
    """The mean squares of subjects, raters, their interaction and any replicates, in that order."""

    values: Floats
    df: Floats
    influence: Floats  # a row for each mean square
    rows: _validation.Rows
    raters: str | None  # None if the model has no rater effects


@dataclass
class MeanSquareInterval(IntervalMethod):
    """MOVER for a combination q·MS: its margin is the root sum of squares of the terms' margins.

    A limit of a ratio in [0, 1] is the ρ at which that of numerator - ρ·denominator is 0.
    """

    name = "MOVER on the mean squares"
    numerator: Floats  # the terms q·MS
    denominator: Floats | None
    df: Floats
    unit: float | None  # if given, the estimate is unit·√(q·MS)
    fixed_rater_error: float | None = None  # the standard error of √MS for fixed raters, over √MS

    def compute_limit(self, z: float) -> float:
        margins = [(compute_margin(1, df, z), compute_margin(1, df, -z)) for df in self.df.tolist()]
        if self.fixed_rater_error is not None:  # a noncentral chi-square's root is nearly normal
            t = max(min(_inference.compute_t_quantile(self.df[2], z), 1e15), -1e15)
            step = t * self.fixed_rater_error
            margins[1] = abs(max(1 + step, 0) ** 2 - 1), abs(max(1 - step, 0) ** 2 - 1)

        def compute_bound(terms: Floats) -> float:
            values = terms.tolist()
            margin = math.hypot(*(x * pair[x < 0] for x, pair in zip(values, margins, strict=True)))
            return sum(values) + math.copysign(margin, z)

        if self.denominator is None:
            bound = max(compute_bound(self.numerator), 0)
            return bound if self.unit is None else self.unit * math.sqrt(bound)
        low, high = 0.0, 1.0
        for _ in range(45):
            middle = (low + high) / 2
            is_below_limit = compute_bound(self.numerator - middle * self.denominator) > 0
            low, high = (middle, high) if is_below_limit else (low, middle)
        return low


def create_mean_square_estimate(
    table: MeanSquareTable,
    value: float,
    numerator: Floats,
    denominator: Floats | None = None,
    *,
    unit: float | None = None,
    description: str,
    **fields: Any,
) -> Estimate:
    """Infer ``value``: a combination of mean squares, or a ratio of two.

    With ``unit``, ``value`` is the combination's square root, and the result is unit × value.
    """
    scale: _inference.Scale
    if denominator is not None:
        total = denominator @ table.values
        gradient, scale = (numerator - value * denominator) / total, _inference.LogitScale(0, 1)
    elif unit is None:
        gradient, scale = numerator, _inference.Scale(0)
    else:
        gradient, scale = numerator * (value and unit / (2 * value)), _inference.LogScale(0)
        value *= unit
    raters = table.raters if numerator[1] or (denominator is not None and denominator[1]) else None
    external_variance = 0.0
    if raters == "random":  # the delta method, for a mean square with k - 1 degrees of freedom
        external_sd = float(gradient[1] * table.values[1] * math.sqrt(2 / table.df[1]))
        external_variance = external_sd * external_sd
        if external_sd and not 1e-305 < external_variance < 1e305:
            raise ValueError(
                f"the standard error for random raters is about {abs(external_sd):.0e}, and its "
                "square is outside the range of a float: change the readings' unit"
            )
    mover = MeanSquareInterval(
        numerator * table.values,
        None if denominator is None else denominator * table.values,
        table.df,
        unit,
    )
    rule = partial(_create_interval, mover=mover, mean_squares=table.values)
    designs = {f"{x}-raters": partial(rule, raters=x) for x in RATER_DESIGNS if raters}
    return _inference.create_estimate(
        value,
        _inference.Uncertainty(gradient @ table.influence, external_variance=external_variance),
        table.rows,
        _inference.InferenceOptions(
            scale=scale,
            interval=partial(rule, raters=raters),
            named_intervals={"mover": _set_design(mover, table.values, raters, 1), **designs},
            influence_caveat=FIXED_CAVEAT if raters == "fixed" else None,
        ),
        description=description + (f" for {raters} raters" if raters else ""),
        details=format_rater_intervals,
        **fields,
    )


def _set_design(
    mover: MeanSquareInterval, mean_squares: Floats, raters: str | None, design_effect: float
) -> MeanSquareInterval:
    df = mover.df / design_effect
    df[1] = mover.df[1]
    if raters != "fixed" or not mean_squares[1]:
        return replace(mover, df=df)
    error = math.sqrt(mean_squares[2] / mean_squares[1] * design_effect / df[1])
    return replace(mover, df=df, fixed_rater_error=error)


def _create_interval(
    result: Estimate, mover: MeanSquareInterval, mean_squares: Floats, raters: str | None
) -> IntervalMethod:
    """The wider of the influence interval and MOVER; at a bound of the range, MOVER alone."""
    uncertainty = replace(result.uncertainty, external_variance=0.0)
    interval = _inference.InfluenceRule(skewed=True)(replace(result, uncertainty=uncertainty))
    if isinstance(interval, _inference.UnavailableInterval):
        interval = _set_design(mover, mean_squares, raters, uncertainty.compute_max_design_effect())
        if not interval.compute_limit(1) - interval.compute_limit(-1) > 2 * result.zero_tolerance:
            return _inference.UnavailableInterval("the standard error is 0")
    else:
        ratio = uncertainty.standard_error / replace(uncertainty, clusters=None).standard_error
        mover = _set_design(mover, mean_squares, raters, max(ratio**2, 1))
        interval = _inference.UnionInterval(interval, mover)
    return _inference.ClippedInterval(interval, result.estimate, result.options.scale)
