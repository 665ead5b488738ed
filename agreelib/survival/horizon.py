"""The outcome at a horizon: the indicator D, its censoring weight W, and the operator K."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._types import Array, Bools, Floats, VectorLike
from .censoring_option import (
    Censoring,
    WeightModel,
    create_follow_up_error,
    describe_censoring,
    find_incomplete_row,
    fit_censoring_model,
    read_censoring,
)
from .cox_censoring import CoxCensoringModel
from .survival_data import (
    Horizon,
    format_cause,
    format_time,
    read_event_codes,
    read_horizon,
    validate_censored_rows,
)


def compute_horizon_weights(is_observed: Bools, G: Floats) -> Floats:
    """W = 1/G(min(time, τ)-) if the status at τ is observed, and 0 otherwise."""
    return is_observed / np.where(is_observed, G, 1.0)


@dataclass(frozen=True, eq=False)
class HorizonOutcome:
    """Each complete row's status at the horizon. A binary outcome has W = 1 and no model."""

    rows: _validation.Rows
    D: Bools  # the event of interest occurred at or before the horizon
    W: Floats
    horizon: float | None = None  # in days if the times are durations
    label: str = ""  # such as " for cause 2 at horizon 1,826", to follow a measure's name
    conventions: str = ""  # such as "censoring within strata; "
    is_follow_up_complete: bool = True  # False if a subset ends in a censoring before the horizon
    _model: WeightModel | None = None

    def add_censoring_influence(self, terms: Floats) -> Floats:
        """K(a): each row's influence on Σa, for terms a ∝ W. A 2-D ``terms`` is done by column."""
        if self._model is None:
            return terms
        if terms.ndim == 2:
            return np.array([self.add_censoring_influence(column) for column in terms.T]).T
        return terms + self._model.compute_influence(terms, power=1)

    def restrict_to(self, mask: Bools) -> Self:
        """Return the same rows with W = 0 outside ``mask``, and Ĝ refitted inside it.

        A Cox model is not refitted, since a small subset would not identify it.
        """
        if self._model is None or isinstance(self._model, CoxCensoringModel):
            return replace(self, W=self.W * mask)
        model = self._model.restrict_to(mask)
        W = compute_horizon_weights((self.W > 0) & mask, model.compute_survival())
        # ΣW is the number of rows, less at least 1 for each curve that reaches 0.
        is_complete = bool(W.sum() > np.count_nonzero(mask) - 0.5)
        return replace(self, W=W, is_follow_up_complete=is_complete, _model=model)

    def count_statuses(self) -> tuple[int, int]:
        """Return the numbers of cases and of controls."""
        case_count = int(np.count_nonzero(self.D))
        return case_count, int(np.count_nonzero(self.W)) - case_count

    def format_details(self) -> dict[str, str]:
        """Return the display's fields: the rows of each status, and the largest weight."""
        case_count, control_count = self.count_statuses()
        counts = f"{case_count:,} cases, {control_count:,} controls"
        if self.horizon is None:
            return {"outcome": counts}
        return {
            "at the horizon": f"{counts}, {np.count_nonzero(self.W == 0):,} censored earlier",
            "weights": f"up to {self.W.max():,.1f}",
        }


def read_horizon_outcome(
    outcome: VectorLike,
    *columns: _validation.Column,
    time: VectorLike | None = None,
    horizon: Horizon = None,
    cause: Any = None,
    censoring: Censoring = None,
    positive: Any = None,
    name: str = "outcome",
) -> tuple[HorizonOutcome, list[Array]]:
    """Validate and align the arguments, and return the outcome and the values of ``columns``.

    Without ``time`` the outcome is binary. ``name`` is the caller's name for ``outcome``.
    """
    if time is None:
        for option, value in {"horizon": horizon, "cause": cause, "censoring": censoring}.items():
            if value is not None:
                raise ValueError(f"{option} requires time: pass time, or omit {option}")
        statuses = _validation.read_statuses(name, outcome, positive)
        rows, (D, *values) = _select_rows(statuses, *columns)
        return HorizonOutcome(rows, D, np.ones(rows.n)), values
    if positive is not None:
        raise ValueError("positive is for a binary outcome: with time, name the event in cause")

    times, events = _validation.read_times("time", time), read_event_codes(name, outcome, cause)
    if (tau := read_horizon(horizon, times)) is None:
        raise ValueError(f"horizon is {horizon}: pass the finite time at which to assess {name}")
    covariates = read_censoring(censoring)
    rows, (Y, codes, Z, *values) = _select_rows(times, events, covariates, *columns)
    if rows.n < rows.total and codes.all():
        validate_censored_rows(times, events)
    event, strata = codes > 0, Z if Z is not None and Z.ndim == 1 else None
    horizon_text = format_time(tau, times.duration)
    if (row := find_incomplete_row(Y, event, strata, tau)) is not None:
        stratum = covariates.labels[Z[row]] if covariates and strata is not None else None
        raise create_follow_up_error(
            horizon_text, format_time(Y[row], times.duration), stratum, rows
        )

    is_observed, truncated = event | (tau <= Y), np.minimum(Y, float(tau))
    # Truncation makes a curve's Ĝ(time-) equal Ĝ(τ-) beyond τ. A Cox fit uses all follow-up.
    is_cox = Z is not None and Z.ndim == 2 and not is_observed.all()
    model = fit_censoring_model(*((Y, event) if is_cox else (truncated, is_observed)), Z, tau)
    result = HorizonOutcome(
        rows,
        D=(codes == 1) & (tau >= Y),
        W=compute_horizon_weights(is_observed, model.compute_survival()),
        horizon=tau,
        label=f"{format_cause(cause)} at horizon {horizon_text}",
        conventions=describe_censoring(Z),
        _model=model,
    )
    return result, values


def _select_rows(*columns: _validation.Column | None) -> tuple[_validation.Rows, list[Any]]:
    rows, values = _validation.select_complete_rows(*columns)
    if rows.n < 2:
        names = ", ".join(column.name for column in columns if column is not None)
        raise UndefinedError(
            f"{names} are complete in {rows.n} of {rows.total} rows: at least 2 are required"
        )
    return rows, values
