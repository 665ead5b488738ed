"""Read a fitted lifelines Cox model: its coefficients, their covariance, and its design matrix."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from .. import _validation
from .._errors import UndefinedError
from .._types import Floats
from .._validation import format_value, format_values


def validate_fitted_model(model: Any, name: str, remedy: str = "") -> None:
    """Require a fitted CoxPHFitter. ``remedy`` is appended to the error for another type."""
    from lifelines import CoxPHFitter

    if not isinstance(model, CoxPHFitter):
        raise TypeError(
            f"{name} must be a fitted lifelines CoxPHFitter, not {type(model).__name__}{remedy}"
        )
    if not hasattr(model, "params_"):
        raise ValueError(f"{name} has not been fitted: call model.fit(data, …) first")


def read_coefficients(model: Any) -> tuple[Floats, Floats]:
    """Return β̂ and its covariance, from a fit for which lifelines reports both correctly."""
    remedy = (
        ". For any other model, pass its risk score to harrell_c or ipcw_c, whose estimands differ"
    )
    validate_fitted_model(model, "model", remedy)
    naive_covariance = "lifelines then still reports the naive covariance of the coefficients"
    baseline = model.baseline_estimation_method
    for option, is_used, reason in [
        (f"a {baseline} baseline", baseline != "breslow", "params_ includes its parameters"),
        ("strata", model.strata is not None, "K requires one baseline hazard for all subjects"),
        ("weights_col", model.weights_col is not None, "K gives every row the same weight"),
        ("cluster_col", getattr(model, "cluster_col", None) is not None, naive_covariance),
        ("robust=True", getattr(model, "robust", False), naive_covariance),
        ("a penalizer", np.any(model.penalizer), "it shrinks the coefficients and their variance"),
    ]:
        if is_used:
            raise ValueError(
                f"model was fitted with {option}, which gonen_heller does not support: {reason}. "
                "Refit without it, or pass the risk score to harrell_c; either changes the estimand"
            )
    if model.params_.empty:
        raise ValueError("model has no covariates: at least 1 is required")
    beta, covariance = model.params_.to_numpy(float), model.variance_matrix_.to_numpy(float)
    if not (np.isfinite(covariance).all() and (np.diag(covariance) > 0).all()):
        raise UndefinedError(
            "model has coefficients without a variance, so its fit failed: remove constant or "
            "collinear covariates, and refit"
        )
    return beta, covariance


def read_design_matrix(model: Any, data: Any) -> tuple[_validation.Rows, Floats]:
    """Return the complete rows of ``data``, and their covariates as ``model`` encodes them."""
    data = _validation.convert_to_pandas(data)
    if not isinstance(data, pd.DataFrame):
        raise TypeError(f"data must be a DataFrame of the covariates, not {type(data).__name__}")
    spec = model.regressors.mappings["beta_"]  # a list of columns, or a formulaic ModelSpec
    names = spec if isinstance(spec, list) else sorted(map(str, spec.required_variables))
    for name in names:
        if (column_count := list(data.columns).count(name)) != 1:
            raise ValueError(
                f"data has {column_count or 'no'} columns named {format_value(name)}: model "
                f"requires one each of {format_values(names, 20)}"
            )
    rows, values = _validation.select_complete_rows(*(_read_column(model, data[x]) for x in names))
    if rows.n < 2:
        raise UndefinedError(f"data has {rows.n} of {rows.total} rows complete: 2 are required")
    if isinstance(spec, list):
        matrix = np.array(values, dtype=float).T
    else:
        frame = pd.DataFrame(dict(zip(names, values, strict=True)), copy=False)
        matrix = _apply_formula(model, spec, frame)
    labels = rows.get_labels()
    for term, x in zip(model.params_.index, matrix.T, strict=True):
        column = _validation.Column(f"data's term {format_value(term)}", x, index=labels)
        column.reject_rows(~np.isfinite(x), x, "correct the value, or mark it as missing")
    return rows, matrix


def _read_column(model: Any, series: pd.Series) -> _validation.Column:
    """Read one covariate. Labels are not normalised, since they must equal the fitted levels."""
    name = f"data column {format_value(series.name)}"
    if series.dtype.kind in "iuf":
        return _validation.read_ranks(name, series)
    if series.name in model.params_.index:  # it has its own coefficient, so it is numeric
        return _validation.read_ranks(name, series.astype(object))
    labels: Any = series.array if series.dtype == "category" else series.to_numpy()
    return _validation.Column(
        name, labels, _validation.read_labels(name, series).missing, series.index
    )


def _apply_formula(model: Any, spec: Any, frame: pd.DataFrame) -> Floats:
    from formulaic.errors import DataMismatchWarning, FormulaicError

    # formulaic encodes a column by its current dtype, so each is cast to its dtype in the fit.
    levels = {str(factor): state.levels for factor, state in spec.factor_contrasts.items()}
    for name, x in frame.items():
        if name in levels:
            frame[name] = _cast_to_levels(x, levels[name])
        elif name in spec.encoder_state:  # a bare name that is not a factor is numeric
            frame[name] = _validation.read_ranks(f"data column {name!r}", x.astype(object)).values
        elif x.dtype == "category" and x.cat.categories.dtype.kind in "iuf":
            frame[name] = x.to_numpy()
    frame = frame.infer_objects()
    try:
        # By default formulaic encodes an unknown level as the reference level, with a warning.
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", DataMismatchWarning)
            matrix = spec.get_model_matrix(frame, na_action="ignore")
    except (DataMismatchWarning, FormulaicError) as error:
        for factor, state in spec.factor_contrasts.items():
            for name in spec.factor_variables[factor] & set(frame.columns):
                if str(factor).removeprefix("C(").lstrip("`").startswith(name):
                    _cast_to_levels(frame[name], state.levels)
        raise ValueError(
            f"data cannot be encoded by the model's formula, {model.formula!r}: give each column "
            f"the type and levels that it had in the fit. ({error})"
        ) from None
    return matrix[list(model.params_.index)].to_numpy(float)


def _cast_to_levels(series: pd.Series, levels: list[Any]) -> pd.Categorical:
    """Return ``series`` as a factor with the fitted ``levels``, and reject any other value."""
    codes, values = pd.factorize(series)
    indices = {level: index for index, level in enumerate(levels)}
    if unknown := [x for x in values if x not in indices]:
        raise ValueError(
            f"data column {format_value(str(series.name))} has {format_values(unknown)}, not among "
            f"the model's levels ({format_values(levels)}): recode those rows, or drop them, which "
            "changes the population"
        )
    return pd.Categorical.from_codes(np.array([indices[x] for x in values])[codes], levels)
