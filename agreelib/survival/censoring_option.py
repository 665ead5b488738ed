"""The ``censoring`` argument of the IPCW measures: strata, or the covariates of a Cox model."""

from typing import Any

import numpy as np
import pandas as pd

from .. import _validation
from .._errors import UndefinedError
from .._types import Array, Bools, TableLike, VectorLike
from .._validation.containers import read_table, split_columns
from .censoring import CensoringModel, StratifiedCensoringModel, split_strata
from .cox import read_design_matrix, validate_fitted_model
from .cox_censoring import CoxCensoringModel

type Censoring = VectorLike | TableLike | tuple[Any, TableLike] | None
type WeightModel = CensoringModel | StratifiedCensoringModel | CoxCensoringModel

MAX_CENSORING_STRATA = 1000
_COX_HINT = "For a Cox model of continuous covariates, pass a table, as in data[['age']]"


def read_censoring(censoring: Censoring) -> _validation.Column | None:
    """Return stratum codes (1-D), covariates (2-D), or None for one curve for all rows."""
    if censoring is None:
        return None
    if _is_model(censoring):
        raise TypeError(
            f"censoring is a {type(censoring).__name__} alone, which does not hold the covariates: "
            "write censoring=(model, data), with a fitted lifelines CoxPHFitter and the DataFrame "
            "of the rows being analysed. For one Kaplan-Meier curve, omit censoring"
        )
    if isinstance(censoring, str):
        raise TypeError(
            f"censoring must be data, not a str: write censoring=data[{censoring!r}] for strata, "
            f"or censoring=data[[{censoring!r}]] for a Cox model"
        )
    if isinstance(censoring, tuple | list) and any(map(_is_model, censoring[:2])):
        if len(censoring) != 2 or _is_model(censoring[1]):
            types = ", ".join(type(x).__name__ for x in censoring[:5])
            raise TypeError(f"censoring is ({types}): write censoring=(model, data)")
        return _read_model_covariates(*censoring)
    values = _validation.convert_to_pandas(censoring)
    if isinstance(values, dict) or np.ndim(values[:1] if isinstance(values, list) else values) == 2:
        return _read_covariates(censoring)
    column = _validation.read_groups("censoring", censoring)
    if len(column.labels) > MAX_CENSORING_STRATA:
        raise ValueError(
            f"censoring has {len(column.labels):,} strata, above MAX_CENSORING_STRATA = "
            f"{MAX_CENSORING_STRATA:,}. {_COX_HINT}"
        )
    return column


def fit_censoring_model(time: Array, event: Bools, Z: Array | None, horizon: float) -> WeightModel:
    """Fit the model that ``Z`` selects. It gives Ĝ(time-) for the times up to ``horizon``."""
    if Z is None or (event | (time >= horizon)).all():  # without censoring, every Ĝ is 1
        return CensoringModel(time, event)
    if Z.ndim == 1:
        return StratifiedCensoringModel(time, event, Z)
    return CoxCensoringModel(time, event, Z, horizon)


def describe_censoring(values: Array | None) -> str:
    """Return the convention for a result's description, with its separator; "" by default."""
    if values is None:
        return ""
    return "censoring within strata; " if values.ndim == 1 else "censoring by a Cox model; "


def find_incomplete_row(
    time: Array, event: Bools, strata: Array | None, horizon: float
) -> int | None:
    """Return a row censored before ``horizon`` at the last time of its stratum: there Ĝ is 0."""
    if strata is None:
        end = time.max()
        if end >= horizon:
            return None
    else:
        end = np.full(len(time), np.inf)
        for indices in split_strata(strata):
            end[indices] = time.take(indices).max()
    is_last = (time == end) & ~event & (time < horizon)
    return int(np.where(is_last, time, np.inf).argmin()) if is_last.any() else None


def create_follow_up_error(
    horizon: str, end: str, stratum: Any, rows: _validation.Rows
) -> UndefinedError:
    """Return the error for a horizon at which Ĝ is 0: in ``stratum``, or overall for None."""
    scope = "" if stratum is None else f" of censoring stratum {_validation.format_value(stratum)}"
    return UndefinedError(
        f"horizon={horizon} is beyond the follow-up{scope}, which ends with a censoring at {end}: "
        "set horizon to that time or earlier, in the unit of time"
        + (f", or merge strata. {_COX_HINT}" if scope else "")
        + _validation.format_dropped_rows(rows.n, rows.total)
    )


def _is_model(value: Any) -> bool:
    return hasattr(type(value), "fit")  # a DataFrame has an attribute for each of its columns


def _read_covariates(data: TableLike) -> _validation.Column:
    table = read_table("censoring", data, min_columns=1)
    try:
        columns = [
            _validation.read_numbers(x.name, pd.Series(x.values, x.index, copy=False))
            for x in split_columns(table)
        ]
    except ValueError as error:
        raise ValueError(
            f"{error}. For a factor in censoring, pass its column alone, as strata, or encode it "
            "with pd.get_dummies(…, drop_first=True)"
        ) from None
    values = np.array([column.values for column in columns]).T
    return _validation.Column("censoring", values, np.isnan(values).any(axis=1), table.index)


def _read_model_covariates(model: Any, data: TableLike) -> _validation.Column:
    """Return the design matrix of a lifelines model, with NaN in the incomplete rows."""
    validate_fitted_model(model, "censoring[0]")
    for option, is_used in {
        "strata": model.strata is not None,
        "weights_col": model.weights_col is not None,
        "entry_col": model.entry_col is not None,
        "a penalizer": np.any(model.penalizer),
        "a parametric baseline": model.baseline_estimation_method != "breslow",
        "no covariates": model.params_.empty,
    }.items():
        if is_used:
            raise ValueError(
                f"censoring has a model fitted with {option}, which is not supported: refit it "
                "with covariates and the default options"
            )
    rows, matrix = read_design_matrix(model, data)
    values = np.full((rows.total, matrix.shape[1]), np.nan)
    values[slice(None) if rows.used is None else rows.used] = matrix
    index = rows.index if isinstance(data, pd.DataFrame) else None  # others have no row labels
    return _validation.Column("censoring", values, np.isnan(values[:, 0]), index)
