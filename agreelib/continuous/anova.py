"""The mean squares of a table of ratings, and each subject's influence on them."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from .. import _validation
from .._errors import UndefinedError
from .._moments import center_columns, compute_mean_square, summarize_replicates
from .._types import Floats, Ints, TableLike
from .fitting_constants import fit_constants
from .rater_design import RATER_DESIGNS
from .reml import fit_reml, is_within_size_limit, validate_identified
from .reml_deviance import Cells

MAX_REML_OPERATIONS = 600_000_000  # subjects × raters², in a table without replicates


class MeanSquares(NamedTuple):
    """For n subjects with k ratings each. The one-way model sets ``raters`` to ``error``.

    On an incomplete table n and k are effective numbers: the multiples of the raters' and the
    subjects' variance in their expected mean squares.
    """

    subjects: float
    raters: float
    error: float
    n: float
    k: float
    subject_df: float
    rater_df: float
    error_df: float


class Anova(NamedTuple):
    rows: _validation.Rows
    mean_squares: MeanSquares
    influence: tuple[Floats, Floats, Floats, Floats | float]  # of subjects, raters, error and k
    notes: tuple[str, ...] = ()  # only an incomplete two-way table has any


def read_ratings(
    ratings: TableLike, model: str, raters: str | None, **columns: Hashable
) -> _validation.Column:
    """Read a wide table or, if ``columns`` names its value, subject and rater, a long one."""
    _validation.validate_choice("raters", raters, (None, *RATER_DESIGNS))
    if model == "oneway" and raters == "fixed":
        raise ValueError(
            "raters='fixed' contradicts model='oneway', in which each subject has different "
            "raters: omit raters, or use model='agreement'"
        )
    wide = _validation.pivot_long_table(
        "ratings", ratings, **columns, exchangeable=model == "oneway"
    )
    if model != "oneway" and columns["subject"] is not None and columns["rater"] is None:
        raise ValueError(
            f"model={model!r} requires rater=, the column that names each reading's rater or "
            "occasion. For exchangeable readings, use model='oneway'"
        )
    return _validation.read_number_table("ratings", wide)


def fit_ratings(table: _validation.Column, model: str) -> Anova:
    """Fit the one-way or the two-way model to every row that has a rating."""
    return fit_one_way(table) if model == "oneway" else fit_two_way(table)


def fit_one_way(table: _validation.Column) -> Anova:
    """Use every row that has a rating; k is then the effective number of ratings."""
    is_rated = np.count_nonzero(~np.isnan(table.values), axis=1) > 0
    rows = _validation.Rows(len(is_rated), table.index, source=table.source).restrict_to(is_rated)
    values, n = rows.select(table.values), rows.n
    subjects = summarize_replicates(values, origin=np.nanmax(values[:1], initial=-np.inf))
    counts, means, total = subjects.counts, subjects.means, float(subjects.counts.sum())
    if n < 2 or total == n:
        raise UndefinedError(
            f"ratings has {total:.0f} ratings of {n} subjects, and this model requires at least 2 "
            "subjects, one of them with two ratings. For long data, pass value= and subject="
            + _validation.format_dropped_rows(n, rows.total)
        )
    between, between_influence = compute_mean_square(counts * (means - counts @ means / total) ** 2)
    error, error_influence = subjects.compute_within_variance()
    weighted_count = float(counts @ counts) / total
    k = (total - weighted_count) / (n - 1)
    k_influence = (counts - total / n - counts * (counts - weighted_count) / total) / (n - 1)
    influence = between_influence, error_influence, error_influence, k_influence
    ms = MeanSquares(between, error, error, n, k, n - 1, k - 1, subjects.df)
    return Anova(rows, ms, influence)


def fit_two_way(table: _validation.Column) -> Anova:
    """Drop empty rows and columns. Use ANOVA if the rest is complete, and otherwise REML."""
    rows = _validation.Rows(len(table.values), table.index, source=table.source)
    values, is_complete, columns = table.values, table.missing is None, np.empty(0, dtype=int)
    if not is_complete:
        is_present = ~np.isnan(values.T, order="C")
        rows = rows.restrict_to(is_present.any(axis=0))
        columns = np.flatnonzero(is_present.any(axis=1))
        values = rows.select(values if len(columns) == len(is_present) else values[:, columns])
        is_complete = np.count_nonzero(is_present) == values.size
    n, k = values.shape
    if n < 2 or k < 2:
        raise UndefinedError(
            f"ratings has ratings of {n} subjects by {k} raters, and a two-way model requires at "
            "least 2 of each" + _validation.format_dropped_rows(n, rows.total)
        )
    if not is_complete:
        return _fit_incomplete_table(rows, values, [table.labels[j] for j in columns])
    residuals, rater_means = center_columns(shifted := values - values[0, 0], out=shifted)
    subject_effects, rater_effects = residuals @ np.ones(k) / k, rater_means - rater_means.mean()
    residuals -= subject_effects[:, None]
    between, between_influence = compute_mean_square(k * subject_effects**2)
    error, error_influence = compute_mean_square(
        np.einsum("ij,ij->i", residuals, residuals) / (k - 1)
    )
    raters = n * float(rater_effects @ rater_effects) / (k - 1)
    rater_influence = residuals @ (2 * rater_effects / (k - 1))
    if error < (rounding_error := 1e-28 * (between + raters / n)):  # as with identical columns
        error, error_influence, rater_influence = 0.0, np.zeros(n), np.zeros(n)
        raters *= raters / n > rounding_error
    influence = between_influence, rater_influence, error_influence, 0.0
    ms = MeanSquares(between, raters, error, n, k, n - 1, k - 1, (n - 1) * (k - 1))
    return Anova(rows, ms, influence)


def compute_expected_mean_squares(counts: Ints) -> tuple[Floats, Floats]:
    """Return the matrix that maps the four variances to mean squares, and their df.

    ``counts`` has a row for each rater. Both orders are subjects, raters, interaction, residual.
    For an unbalanced design, the effective sizes stand in for n, k and the number of replicates.
    """
    (k, n), sizes = counts.shape, counts[counts > 0]
    c = len(sizes)
    m, k0, n0 = c / np.sum(1 / sizes), (c - k) / (n - 1), (c - n) / (k - 1)
    expectation = [[m * k0, 0, m, 1], [0, m * n0, m, 1], [0, 0, m, 1], [0, 0, 0, 1]]
    return np.array(expectation), np.array([n - 1, k - 1, c - n - k + 1, sizes.sum() - c], float)


def format_zero_variances(variances: Mapping[str, float]) -> tuple[str, ...]:
    """Return a note for each variance that is at its bound."""
    return tuple(
        f"The {name} variance is at its bound of 0." for name, x in variances.items() if not x
    )


def _fit_incomplete_table(rows: _validation.Rows, values: Floats, labels: list[Hashable]) -> Anova:
    """Return the mean squares that REML implies or, in a large table, the method of moments."""
    (n, k), is_present = values.shape, ~np.isnan(values.T, order="C")
    count = int(np.count_nonzero(is_present))
    means = np.fmax(np.subtract(values.T, np.nanmin(values), order="C"), 0)  # 0 replaces NaN
    cells = Cells(means, is_present.astype(np.intp), np.zeros(n), np.zeros(n), np.ones(n))
    if is_within_size_limit(n, k, count) and n * k * k <= MAX_REML_OPERATIONS:
        variances, influence = fit_reml("ratings", cells, labels)
        method, assumption = "REML", "at random"
    else:
        validate_identified("ratings", is_present, labels)
        variances, influence = fit_constants(means, is_present)
        method, assumption = "Henderson's method III", "completely at random"
    expectation, df = compute_expected_mean_squares(cells.counts)
    subjects, raters, error, _ = (expectation @ variances).tolist()
    n0, k0 = float(expectation[1, 1]), float(expectation[0, 0])
    ms = MeanSquares(subjects, raters, error, n0, k0, *df[:3].tolist())
    notes = (
        f"Fitted by {method} to {count:,} of {n * k:,} cells, taking the rest as missing "
        f"{assumption}.",
        *format_zero_variances({"subject": variances[0], "rater": variances[1]}),
    )
    influence = expectation @ influence
    return Anova(rows, ms, (influence[0], influence[1], influence[2], 0.0), notes)
