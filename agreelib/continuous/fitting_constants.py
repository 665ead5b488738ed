"""Variance components of a table that is too large for REML, by Henderson's method III."""

import numpy as np
import scipy

from .._errors import UndefinedError
from .._types import Bools, Floats


def fit_constants(values: Floats, is_present: Bools) -> tuple[Floats, Floats]:
    """As `fit_reml` without replicates, for a connected table of raters × subjects.

    The residual mean square of the additive fit estimates the error variance. The pooled variance
    within raters adds the subjects' variance to it, and that within subjects adds the raters'.
    """
    (k, n), (raters, subjects) = values.shape, is_present.nonzero()
    unit = float(abs(values).max()) or 1.0
    y = values[is_present] / unit
    subject_sizes, rater_sizes = np.bincount(subjects), np.bincount(raters)

    def center_subjects(x: Floats) -> Floats:
        return x - (np.bincount(subjects, x) / subject_sizes)[subjects]

    def apply_information(effects: Floats) -> Floats:
        """The normal equations of the rater effects; the last term fixes their sum at 0."""
        return np.bincount(raters, center_subjects(effects[raters])) + effects.mean()

    within_subjects = center_subjects(y)
    effects, status = scipy.sparse.linalg.cg(
        scipy.sparse.linalg.LinearOperator((k, k), apply_information, dtype=float),
        np.bincount(raters, within_subjects),
        rtol=1e-14,
        M=scipy.sparse.diags_array(1 / rater_sizes),
    )
    if status:
        raise UndefinedError(f"ratings: the effects of {k:,} raters did not converge")
    residuals = within_subjects - center_subjects(effects[raters])
    within_raters = y - (np.bincount(raters, y) / rater_sizes)[raters]
    squares = np.array(
        [np.bincount(subjects, x**2) for x in (within_raters, within_subjects, residuals)]
    )
    sizes = np.array([subject_sizes, subject_sizes - 1, subject_sizes - 1])
    df = len(y) - np.array([[k], [n], [n + k - 1]])
    totals = squares.sum(axis=1, keepdims=True)
    pooled_influence = (squares - totals * sizes / sizes.sum(axis=1, keepdims=True)) / df
    contrasts = np.array([[1, 0, -1], [0, 1, -1], [0, 0, 1], [0, 0, 0]])
    variances = contrasts @ (totals / df).ravel()
    is_positive = variances > 1e-26  # less is rounding error, as the readings are at most 1 in size
    influence = contrasts @ pooled_influence * is_positive[:, None]
    return np.where(is_positive, variances, 0) * unit**2, influence * unit**2
