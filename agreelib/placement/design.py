"""Design matrices, from a list of column names or from a formula."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .. import _validation
from .._blocks import split_rows
from .._errors import UndefinedError
from .._types import Array
from .._validation import format_value, format_values
from .limits import validate_level_count, validate_matrix_size
from .linalg import compute_linear_predictor, compute_triangular_factor

type Terms = str | Sequence[Hashable] | None
type Variables = dict[Any, Any]  # from a column's name to its floats, or a Categorical

_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def create_undefined_error(message: str, rows: _validation.Rows) -> UndefinedError:
    """Return an error about the analysed rows, which reports any that were dropped."""
    return UndefinedError(message + _validation.format_dropped_rows(rows.n, rows.total))


def get_column(data: pd.DataFrame, label: Any, argument: str) -> tuple[str, pd.Series]:
    """Return a column's name for error messages, and the column."""
    if not isinstance(label, Hashable):
        raise TypeError(
            f"{argument} must be the name of a column, not a {type(label).__name__}: put the "
            "values in data, and pass their column's name in quotes"
        )
    if label not in data.columns:
        raise ValueError(
            f"{argument} names {format_value(label)}, which is not a column of the data: choose "
            f"from {format_values(data.columns, 12)}"
        )
    name, series = f"{argument} column {format_value(label)}", data[label]
    if series.ndim > 1:
        raise ValueError(f"{name} is the name of {series.shape[1]} columns: rename all but one")
    return name, series


def read_variable(name: str, series: pd.Series) -> Any:
    """Return a covariate as floats, or as a Categorical if it is one or contains text."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        column = _validation.read_groups(name, series.cat.as_ordered())
        return pd.Categorical.from_codes(column.values, column.labels)
    if series.dtype.kind in "OU":
        column = _validation.read_groups(name, series)
        if not any(isinstance(x, Real) or _DECIMAL_COMMA.fullmatch(str(x)) for x in column.labels):
            levels = pd.Categorical.from_codes(column.values, column.labels)
            return levels.reorder_categories(sorted(column.labels, key=str))
    return _restore_units(_validation.read_numbers(name, series))


def _restore_units(column: _validation.Column) -> Array:
    is_rescaled = column.unit != 1 or column.origin
    return column.values * column.unit + float(column.origin) if is_rescaled else column.values


def _remove_unused_levels(values: pd.Categorical) -> pd.Categorical:
    is_used = np.bincount(values.codes, minlength=len(values.categories)).all()
    return values if is_used else values.remove_unused_categories()


@dataclass
class Design:
    """The terms given as one argument. `fit_matrix` stores the coding for `create_matrix`."""

    argument: str
    formula: str | None
    labels: list[Any]
    names: Sequence[str] = ()
    levels: Any = None
    spec: Any = None

    def __str__(self) -> str:
        return self.formula or ", ".join(map(str, self.labels))

    @classmethod
    def parse_terms(cls, argument: str, terms: Terms, data: pd.DataFrame) -> Design:
        """Parse `terms` as a formula only if it is a string that is not a column's name."""
        if isinstance(terms, str) and terms not in data.columns:
            from . import formula  # formulaic is slow to import

            return cls(argument, terms, formula.find_variables(terms, data.columns, argument))
        if not isinstance(terms, str | list | tuple | pd.Index | None):
            raise TypeError(
                f"{argument} must be a formula or a list of column names, such as ['age'], not a "
                f"{type(terms).__name__}"
            )
        labels = [] if terms is None else [terms] if isinstance(terms, str) else list(terms)
        return cls(argument, None, labels)

    def read_variables(self, data: pd.DataFrame, cache: Variables) -> Variables:
        """Return the variables that the terms use. `cache` holds those already read."""
        for label in self.labels:
            if not isinstance(label, Hashable) or label not in cache:
                cache[label] = read_variable(*get_column(data, label, self.argument))
        return {label: cache[label] for label in self.labels}

    def fit_matrix(self, variables: Variables, rows: Array) -> Array:
        """Return the design matrix of `rows`. Its first column is the constant."""
        variables = {label: values[rows] for label, values in variables.items()}
        self.levels = {}
        for label, values in variables.items():
            if isinstance(values, pd.Categorical):
                variables[label] = _remove_unused_levels(values)
                self.levels[label] = variables[label].categories
        return self._encode_variables(variables, len(rows))

    def create_matrix(self, new_data: pd.DataFrame) -> Array:
        """Return the design matrix of `new_data`, with the fitted levels and transformations."""
        variables: Variables = {}
        for label in self.labels:
            if label not in new_data.columns:
                raise ValueError(
                    f"new_data has no column {format_value(label)}: pass a DataFrame or a dict "
                    f"with values of {format_values(self.labels, 12)}"
                )
            name, series = get_column(new_data, label, "new_data")
            levels = self.levels.get(label)
            if levels is None:
                column = _validation.read_numbers(name, series)
                variables[label] = _restore_units(column)
                problem = "each covariate requires a value"
            else:
                column = _validation.read_groups(name, series)
                codes = np.append(levels.get_indexer(column.labels), -1)[column.values]
                variables[label] = pd.Categorical.from_codes(codes, levels)
                problem = f"the cases' levels are {format_values(levels)}"
            column.reject_rows(pd.isna(variables[label]), series.array, problem)
        return self._encode_variables(variables, len(new_data))

    def _encode_variables(self, variables: Variables, n: int) -> Array:
        if self.formula is None:
            for label, levels in self.levels.items():
                validate_level_count(self.argument, f"column {label!r}", len(levels))
            column_count = 1 + len(variables) + sum(len(x) - 2 for x in self.levels.values())
            validate_matrix_size(self.argument, n, column_count)
            columns = [("Intercept", np.ones(n, bool))]
            for label, values in variables.items():
                if label in self.levels:
                    levels = enumerate(self.levels[label][1:], 1)
                    columns += [(f"{label}[T.{level}]", values.codes == j) for j, level in levels]
                else:
                    columns.append((str(label), values))
            self.names = [name for name, _ in columns]
            return np.array([values for _, values in columns], dtype=float).T
        from . import formula

        frame = pd.DataFrame(variables, index=range(n))
        if self.spec is None:
            x, self.spec = formula.create_matrix(self.formula, frame, self.argument)
            self.names = self.spec.column_names
        else:
            validate_matrix_size("new_data", n, len(self.names))
            x, _ = formula.evaluate_formula(self.spec, frame, self.formula, self.argument)
        for name, count in zip(self.names, (~np.isfinite(x)).sum(axis=0), strict=True):
            if count:
                raise ValueError(
                    f"the term {name} of {self.argument} is not finite in {count} of {n} rows: "
                    "change the transformation, or drop those rows"
                )
        return x

    def orthogonalize_matrix(
        self, x: Array, n: int, subjects: str, rows: _validation.Rows
    ) -> tuple[Array, Array]:
        """Return xT and T, where the first `n` rows of xT have orthogonal columns within ±1.

        A fit to xT has tolerances that do not depend on the covariates' units or origins. It may
        overwrite `x`.
        """
        if n < x.shape[1]:
            raise create_undefined_error(
                f"{self.argument} has {x.shape[1]} coefficients but there are only {n} "
                f"{subjects}: use fewer terms",
                rows,
            )
        origin = x[0].copy()
        origin[0] = 0
        r = compute_triangular_factor(x[:n], origin)
        is_redundant = np.abs(r.diagonal()) <= 1e-7 * np.abs(r).max(axis=0)
        if is_redundant.any():
            raise create_undefined_error(
                f"{self.argument} is rank-deficient: among the {subjects}, the term "
                f"{self.names[int(is_redundant.argmax())]} is constant or is a linear combination "
                f"of those before it. Drop it, or merge any level that has no {subjects}",
                rows,
            )
        basis, columns = np.linalg.inv(r), np.require(x, requirements=["F", "W"]).T
        for block in split_rows(len(x), min(x.shape[1], 8)):
            shifted = np.subtract(x[block], origin, order="F")
            columns[:, block] = compute_linear_predictor(basis.T, shifted)
        bounds = np.maximum(columns[:, :n].max(axis=1), -columns[:, :n].min(axis=1))
        columns /= bounds[:, None]
        basis /= bounds
        basis[0] -= origin @ basis
        return columns.T, basis
