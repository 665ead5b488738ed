"""Variance components of an unbalanced two-way design, by restricted maximum likelihood (REML)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _validation
from .._blocks import split_rows
from .._errors import UndefinedError
from .._moments import Replicates, compute_mean_square
from .._types import Bools, Floats
from .reml_deviance import (
    Cells,
    compress_cells,
    compute_subject_deviances,
    evaluate_deviance,
    pack_cells,
)

MAX_RATERS = 300
MAX_SPARSE_CELLS = 2_000_000  # subjects × raters, in a design that is over 90% empty
_MAX_ITERATIONS = 100
_COMPLEX_STEP = 1e-30
_ONE_WAY_REMEDY = "icc with model='oneway', which counts rater differences as error"


def is_within_size_limit(n: int, k: int, reading_count: int) -> bool:
    """Whether n subjects and k raters are few enough for dense k × k and k × n matrices."""
    return k <= MAX_RATERS and n * k <= max(MAX_SPARSE_CELLS, 10 * reading_count)


def validate_design_size(name: str, n: int, k: int, reading_count: int) -> None:
    """Reject a design that is too wide or too sparse for REML."""
    if not is_within_size_limit(n, k, reading_count):
        raise ValueError(
            f"{name} has {reading_count:,} readings of {n:,} subjects by {k:,} raters, and REML is "
            f"limited to {MAX_RATERS} raters, and to {MAX_SPARSE_CELLS:,} cells if over 90% are "
            f"empty: analyse a subset, or use {_ONE_WAY_REMEDY}"
        )


def fit_reml(name: str, cells: Cells, raters: Sequence[Any]) -> tuple[Floats, Floats]:
    """Return the subject, rater, interaction and residual variances, and their influence values.

    Each subject and rater must have a reading. Without replicates the third variance includes the
    residual, and the fourth is 0. The influence values hold the raters fixed.
    """
    is_present = cells.counts > 0
    validate_identified(name, is_present, raters)
    unit = float(np.abs(cells.means).max()) or 1.0
    cells = cells._replace(means=cells.means / unit, within_squares=cells.within_squares / unit**2)
    variances, influence, offsets = _estimate_by_moments(cells, is_present)
    # With less noise the likelihood is lost to rounding, and the moment estimates are its limit.
    if variances[2:].sum() > 1e-9 * variances.sum():
        size = 4 if variances[3] else 3
        compressed, offsets = pack_cells(compress_cells(cells)), offsets[:size]
        variances[:size] = _minimize_deviance(name, compressed, variances[:size], offsets)
        influence[:size] = _compute_influence(
            pack_cells(cells), compressed, variances[:size], offsets
        )
    return variances * unit**2, influence * unit**2


def validate_identified(name: str, is_present: Bools, raters: Sequence[Any]) -> None:
    """Require a connected design, raters × subjects, with degrees of freedom for the error."""
    (k, n), cell_count = is_present.shape, np.count_nonzero(is_present)
    if n < 2 or k < 2:
        raise UndefinedError(
            f"{name} has readings of {n} subjects by {k} raters, and a two-way model requires at "
            "least 2 of each"
        )
    is_connected, is_visited, frontier = np.arange(k) == 0, np.zeros(n, bool), np.arange(k) == 0
    while frontier.any() and not is_connected.all():  # breadth-first search
        subjects = is_present[frontier].any(axis=0) & ~is_visited
        frontier = is_present.compress(subjects, axis=1).any(axis=1) & ~is_connected
        is_connected, is_visited = is_connected | frontier, is_visited | subjects
    if not is_connected.all():
        first, second = (
            _validation.format_values([raters[j] for j in np.flatnonzero(group).tolist()])
            for group in (is_connected, ~is_connected)
        )
        raise UndefinedError(
            f"{name} has a disconnected design: raters {first} share no subject with raters "
            f"{second}, so differences between raters are confounded with those between subjects. "
            f"Analyse each group alone, or use {_ONE_WAY_REMEDY}"
        )
    if cell_count < n + k:
        raise UndefinedError(
            f"{name} has {cell_count} non-empty cells for {n} subjects and {k} raters, which "
            f"leaves no degrees of freedom for disagreement: at least {n + k} are required. Add "
            f"readings, or use {_ONE_WAY_REMEDY}"
        )


def _estimate_by_moments(cells: Cells, is_present: Bools) -> tuple[Floats, Floats, Floats]:
    """Fit fixed effects. Return variances, influence values, and the noise in each effect."""
    (k, n), present = is_present.shape, is_present.astype(float)
    sizes = present.sum(axis=0)
    deviations = cells.means - present * (cells.means.sum(axis=0) / sizes)
    information = np.diag(present.sum(axis=1)) - (present / sizes) @ present.T
    rater_effects = np.linalg.solve(information + n / k, deviations.sum(axis=1))
    adjusted = cells.means - present * rater_effects[:, None]
    subject_effects = adjusted.sum(axis=0) / sizes
    squares = ((adjusted - present * subject_effects) ** 2).sum(axis=0)
    variances, influence = np.zeros(4), np.zeros((4, n))
    variances[0], influence[0] = compute_mean_square(
        (subject_effects - subject_effects.mean()) ** 2
    )
    variances[1] = rater_effects.var(ddof=1)
    dfs = (sizes - 1) * (1 - (k - 1) / (sizes.sum() - n))
    for j, (x, df) in enumerate([(squares, dfs), (cells.within_squares, cells.within_df)], 2):
        if df.any():
            variances[j], influence[j] = Replicates(df + 1, sizes, x).compute_within_variance()
    variances[variances < 1e-26] = 0  # rounding error, as the readings are at most 1 in size
    replicate_noise = variances[3] and variances[3] * np.mean(1 / cells.counts[is_present])
    noise = max(variances[2], replicate_noise)
    offsets = np.array([noise * n / sizes.sum(), noise * k / sizes.sum(), replicate_noise, 0])
    variances = np.maximum(variances - offsets, 0)
    return variances, influence * (variances > 0)[:, None], offsets


def _minimize_deviance(name: str, cells: Cells, variances: Floats, offsets: Floats) -> Floats:
    """Projected Newton steps in log(variance + offset), in which the deviance is nearly convex."""
    previous_decrement = np.inf
    for _ in range(_MAX_ITERATIONS):
        scales = variances + offsets
        fits = [evaluate_deviance(cells, x) for x in _perturb_variances(variances, scales)]
        gradient = fits[0].gradient.real * scales
        hessian = np.array([x.gradient.imag for x in fits]) * scales / _COMPLEX_STEP
        is_free = (variances > 0) | (gradient < 0)
        values, vectors = np.linalg.eigh((hessian + np.diag(gradient))[np.ix_(is_free, is_free)])
        step = np.zeros(len(scales))
        step[is_free] = -vectors @ (gradient[is_free] @ vectors / np.maximum(abs(values), 1e-8))
        decrement = -gradient @ step
        step /= max(abs(step).max() / 2, 1)
        for fraction in 0.5 ** np.arange(30):
            trial = np.maximum(variances + scales * np.expm1(fraction * step), 0)
            if decrement < 1e-3 or evaluate_deviance(cells, trial).deviance < fits[0].deviance:
                break
        # The second condition detects a gradient that consists of rounding error.
        if decrement < 1e-12 or previous_decrement <= decrement < 1e-6:
            return np.where(trial > 1e-10 * offsets, trial, 0)
        variances, previous_decrement = trial, decrement
    raise UndefinedError(
        f"REML did not converge on {name} in {_MAX_ITERATIONS} iterations: look for gross "
        f"outliers, or use {_ONE_WAY_REMEDY}"
    )


def _compute_influence(
    cells: Cells, compressed: Cells, variances: Floats, offsets: Floats
) -> Floats:
    """Differentiate ∇D = 0 in each subject's weight: φᵢ = -(∇²D)⁻¹∇Dᵢ, and 0 at a bound."""
    scales, is_free = variances + offsets, variances > 0
    points = _perturb_variances(variances, scales)[is_free]
    fits = [evaluate_deviance(compressed, point) for point in points]
    # The Hessian and the scores are both multiplied by the complex step, which cancels.
    hessian = [(fit.gradient.imag * scales)[is_free] for fit in fits]
    matrix = -scales[is_free, None] * np.linalg.inv(hessian)
    influence = np.zeros((len(variances), len(cells.frequencies)))
    for columns in split_rows(*cells.counts.T.shape):
        block = cells.select_subjects(columns)
        scores = [compute_subject_deviances(block, *x).imag for x in zip(points, fits, strict=True)]
        influence[is_free, columns] = matrix @ np.array(scores)
    influence -= influence.mean(axis=1, keepdims=True)
    return influence


def _perturb_variances(variances: Floats, scales: Floats) -> Any:
    """Row j has an imaginary step in variance j."""
    return variances + 1j * _COMPLEX_STEP * np.diag(scales)
