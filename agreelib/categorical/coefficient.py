"""The influence values and the default interval that the chance-corrected coefficients share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import _inference, _validation
from .._errors import UndefinedError
from .._types import Floats
from .patterns import PatternSample


class Fit(NamedTuple):
    """A coefficient (NaN if undefined), the influence of each rating pattern, and p_o and p_e."""

    value: float
    influence: Floats
    observed: float = math.nan
    chance: float = math.nan


type Model = Callable[[Floats], Fit]  # of the number of subjects with each rating pattern


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Kappa(_inference.Estimate):
    """An `Estimate` of (observed - chance)/(1 - chance).

    Attributes
    ----------
    observed, chance : float
        The observed and the chance agreement, p_o and p_e. Both are weighted if the coefficient is.
    """

    observed: float
    chance: float


def linearize_kappa(
    kappa: float, counts: Floats, observed: Floats, chance: Floats, has_pair: Any = True
) -> Fit:
    """Differentiate ``kappa`` = (p_o - p_e)/(1 - p_e) in ``counts``.

    For each rating pattern, ``observed`` is the agreement among its ratings, which exists where
    ``has_pair``, and ``chance`` is their agreement with an independent rating from the margins.
    """
    n, paired_counts = counts.sum(), counts * has_pair
    p_o, p_e = paired_counts @ observed / paired_counts.sum(), counts @ chance / n
    # The formula does not give exactly 0/0 or 1 in floating point.
    kappa = math.nan if p_e > 1 - 1e-14 else 1.0 if p_o == 1 else kappa
    p_o_influence = has_pair * (observed - p_o) / paired_counts.sum()
    influence = (p_o_influence - (1 - kappa) * 2 / n * (chance - p_e)) / (1 - p_e)
    return Fit(float(kappa), influence, float(p_o), float(p_e))


def fit_coefficient(
    name: str, model: Model, sample: PatternSample, rows: _validation.Rows
) -> tuple[Fit, _inference.Uncertainty]:
    """Fit ``model`` without pseudocounts. ``name`` is the parameter that holds the ratings."""
    with np.errstate(divide="ignore", invalid="ignore"):
        fit = model(sample.counts)
    if not math.isfinite(fit.value):
        raise UndefinedError(
            f"{name}: all ratings are in one category (or in categories with agreement weight 1), "
            "so chance agreement is 1 and the coefficient is 0/0. Report the counts"
            + _validation.format_dropped_rows(rows.n, rows.total)
        )
    if abs(fit.value) < 1e-12:  # otherwise the p-value would depend on the sign of a rounding error
        fit = fit._replace(value=0.0)
    standard_error = math.sqrt(sample.counts @ fit.influence**2)
    influence = partial(sample.expand, fit.influence)
    return fit, _inference.Uncertainty(influence, standard_error if standard_error > 1e-14 else 0.0)


def create_kappa(
    name: str,
    model: Model,
    sample: PatternSample,
    rows: _validation.Rows,
    is_weighted: bool = False,
    **fields: Any,
) -> Any:
    """Fit ``model``, and return a `Kappa`. ``fields`` are passed to `create_estimate`."""
    fit, uncertainty = fit_coefficient(name, model, sample, rows)
    label = "weighted agreement" if is_weighted else "agreement"
    agreement = {label: f"{fit.observed:.3f} observed, {fit.chance:.3f} by chance"}
    fields["details"] = agreement | fields.get("details", {})
    fields |= {"observed": fit.observed, "chance": fit.chance}
    fields.setdefault("result_type", Kappa)
    options = create_pseudocount_options(fit.value, model, sample)
    return _inference.create_estimate(fit.value, uncertainty, rows, options, **fields)


def create_pseudocount_options(
    value: float, model: Model, sample: PatternSample, multiplier: float = 1.0
) -> _inference.InferenceOptions:
    """Return the options of a coefficient. ``multiplier`` scales the sample's pseudocounts."""
    # With weights or missing ratings, a coefficient can be below -1.
    scale = _inference.ArcsineScale(-1, 1) if value >= -1 else _inference.LogScale(high=1)
    rule = partial(_create_pseudocount_interval, model, sample, multiplier)
    return _inference.InferenceOptions(scale=scale, null=0.0, interval=rule, prefers_mover=True)


def _create_pseudocount_interval(
    model: Model, sample: PatternSample, multiplier: float, result: _inference.Estimate
) -> _inference.IntervalMethod:
    """Return the t interval of a refit with pseudocounts.

    Without them, few disagreements or a rare category make the standard error too small, or 0.
    """
    scale, clusters = result.options.scale, result.uncertainty.clusters
    if clusters is not None:
        # A sample without the rare cluster of disagreements underestimates the design effect, so
        # use the geometric mean of its estimate and its maximum.
        maximum = result.uncertainty.compute_max_design_effect()
        effect = maximum if result.is_degenerate else result.uncertainty.compute_design_effect()
        multiplier *= math.sqrt(np.clip(effect, 1, maximum) * maximum)
    fit = model(sample.counts + multiplier * sample.pseudocounts)
    df, variance = result.n - 1.0, float(sample.counts @ fit.influence**2)
    if clusters is not None:
        influence, df = sample.expand(fit.influence), float(clusters.max())
        variance = float(np.sum(np.bincount(clusters, influence) ** 2)) * (df + 1) / df
        if variance and not result.is_degenerate:
            clustered = _inference.create_influence_interval(0, influence, scale, clusters)
            df, variance = clustered.df, clustered.standard_error**2
    variance += multiplier**2 * float(sample.pseudocounts @ fit.influence**2)
    if df < 1 or fit.value >= 1:
        return _inference.UnavailableInterval("the variance cannot be estimated from these data")
    link = scale if fit.value > -1 else _inference.LogScale(high=1)
    name = f"{link.name} with pseudocounts"
    interval = _inference.StudentInterval(fit.value, math.sqrt(variance), df, link, name)
    return _inference.ClippedInterval(interval, result.estimate, scale)
