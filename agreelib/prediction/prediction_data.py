"""The validated input of the measures for predicted probabilities."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .. import _validation
from .._errors import UndefinedError
from .._types import Floats, VectorLike
from ..survival import HorizonOutcome, read_horizon_outcome

# K of the chapter: from terms a ∝ W to each row's influence on Σa, directly and through Ĝ.
type CensoringOperator = Callable[[Floats], Floats]

_ROUNDING_TOLERANCE = 1e-12


def read_predictions(
    outcome: VectorLike, probability: VectorLike, **options: Any
) -> tuple[HorizonOutcome, Floats, tuple[str, ...]]:
    """Return the outcome, the probabilities of the complete rows, and notes on likely mistakes."""
    vector, row_label = _convert_to_vector(probability)
    data, (p,) = read_horizon_outcome(outcome, _read_probabilities(vector), **options)
    notes = []
    is_time = isinstance(row_label, Real) and row_label != 0
    if is_time and data.horizon is not None and not np.isclose(row_label, data.horizon, 1e-6, 0):
        notes.append(
            f"probability is labelled as a prediction at time {row_label:g}, but horizon is "
            f"{data.horizon:g}: they must be the same time."
        )
    if _is_reversed(data, p):
        notes.append(
            "1 - probability predicts the outcome better than probability does. If these are "
            "survival probabilities, pass 1 - probability: the probability of the event."
        )
    return data, p, tuple(notes)


def compute_incidence(data: HorizonOutcome) -> tuple[float, Floats]:
    """Return F, the probability of the event, and its influence values."""
    terms = data.W * data.D
    F = float(terms.mean())
    return F, (data.add_censoring_influence(terms) - F) / len(terms)


def validate_both_outcomes(data: HorizonOutcome, measure: str) -> None:
    """Require a case and a control."""
    case_count, control_count = data.count_statuses()
    if not (case_count and control_count):
        raise UndefinedError(
            f"outcome has {case_count} cases and {control_count} controls{data.label}: {measure} "
            f"requires both{_validation.format_dropped_rows(data.rows.n, data.rows.total)}"
        )


def _convert_to_vector(probability: Any) -> tuple[VectorLike, Any]:
    """Return a one-row table as a vector, with its row's label. lifelines puts the time there."""
    probability = _validation.convert_to_pandas(probability)
    shape: tuple[int, ...] = getattr(probability, "shape", ())
    if len(shape) != 2 or shape[1] == 1:
        return probability, None
    if shape[0] != 1:
        raise ValueError(
            f"probability has shape {shape}: pass one value for each subject. From scikit-learn "
            "use predict_proba(X)[:, 1], and from lifelines "
            "1 - predict_survival_function(data, times=[horizon])"
        )
    if isinstance(probability, pd.DataFrame):
        return probability.iloc[0], probability.index[0]
    return np.ravel(probability), None


def _read_probabilities(vector: VectorLike) -> _validation.Column:
    column = _validation.read_numbers("probability", vector)
    (low, high), p = column.bounds, column.values
    if column.unit != 1 or column.origin:
        p = p * column.unit + column.origin
    if low < 0 or high > 1:
        problem = "it must lie in [0, 1]. "
        if low >= 0 and high <= 100:
            problem += "If these are percentages, divide them by 100. "
        problem += "A linear predictor, hazard or hazard ratio is not the probability of the event"
        column.reject_rows(abs(p - 0.5) > 0.5 + _ROUNDING_TOLERANCE, p, problem)
        p = p.clip(0, 1)
    return replace(column, values=p)


def _is_reversed(data: HorizonOutcome, p: Floats) -> bool:
    """Return whether cases have no larger p, and 1 - p has a significantly smaller Brier score."""
    weighted_cases = data.W * data.D
    if (weighted_cases @ p) * data.W.sum() > (data.W @ p) * weighted_cases.sum() * (1 + 1e-9):
        return False
    gains = data.W * (2 * data.D - 1) * (1 - 2 * p)
    return bool(gains.sum() > 2 * np.sqrt(gains @ gains))
