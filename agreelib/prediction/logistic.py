"""Weighted logistic regression, for calibration."""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from .._blocks import split_rows
from .._errors import UndefinedError
from .._types import Floats

_MAX_ITERATIONS = 100
_LARGEST_STEP = 10.0  # in log odds; a full step from probabilities near 0 or 1 can overflow
_STEP_TOLERANCE = 1e-10
_MIN_INFORMATION = 1e-11  # the smallest eigenvalue of H that is not a result of separation
MIN_WARM_START_ROWS, SUBSAMPLE_STRIDE = 50_000, 13


def compute_expit(eta: Floats) -> Floats:
    """Return 1 / (1 + exp(-η)), in less time than scipy.special.expit."""
    return 1 / (1 + np.exp(np.minimum(-eta, 700)))


def fit_logistic(
    columns: list[Floats], D: Floats, W: Floats, offset: Floats | None = None
) -> tuple[Floats, Floats]:
    """Solve Σ W (D - μ) x = 0 for μ = expit(offset + βᵀx). The first column of x is 1.

    Return β, and the terms W (D - μ) H⁻¹x with a row for each coefficient, where
    H = Σ W μ (1 - μ) x xᵀ. D must have both values, and the other columns must vary.
    """
    x, transform = np.array(columns, float), np.eye(len(columns))
    for j in range(1, len(x)):  # standardised, so that the tolerances do not depend on units
        x[j] -= (mean := x[j].mean())
        x[j] /= (sd := math.sqrt(x[j] @ x[j] / len(D)))
        transform[0, j], transform[j, j] = -mean / sd, 1 / sd
    offset = np.broadcast_to(0.0, len(D)) if offset is None else offset
    start, case_weight = np.zeros(len(x)), W @ D
    start[0] = math.log(case_weight / (W.sum() - case_weight)) - offset.mean()
    beta, H, residuals = _maximize_likelihood(start, x, D, W, offset)
    matrix = transform @ np.linalg.inv(H)
    for rows in split_rows(len(D), len(x)):  # the terms overwrite x
        x[:, rows] = np.dot(matrix, x[:, rows]) * residuals[rows]
    return transform @ beta, x


def _compute_derivatives(
    x: Floats, D: Floats, W: Floats, offset: Floats, residuals: Floats, beta: Floats
) -> tuple[Floats, Floats]:
    """Return the score and H at β, summed by block, and write W (D - μ) to ``residuals``."""
    score, H = np.zeros(len(x)), np.zeros((len(x), len(x)))
    for rows in split_rows(len(D), len(x)):
        block = x[:, rows]
        mu = compute_expit(offset[rows] + np.dot(beta, block))
        score += block @ np.multiply(W[rows], D[rows] - mu, out=residuals[rows])
        H += np.vecdot(block[:, None], block * (W[rows] * mu * (1 - mu)))
    return score, H


def _compute_warm_start(beta: Floats, *arrays: Floats) -> Floats:
    """Return the fit to a subsample, from which Newton's method needs about three passes."""
    if arrays[0].shape[-1] >= MIN_WARM_START_ROWS:
        with suppress(UndefinedError):  # a subsample can be separated when the sample is not
            subsample = (values[..., ::SUBSAMPLE_STRIDE].copy() for values in arrays)
            return _maximize_likelihood(beta, *subsample)[0]
    return beta


def _maximize_likelihood(
    beta: Floats, x: Floats, D: Floats, W: Floats, offset: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return β, H and the residuals W (D - μ), by Newton's method with step halving."""
    beta, residuals = _compute_warm_start(beta, x, D, W, offset), np.empty(len(D))
    compute_derivatives = partial(_compute_derivatives, x, D, W, offset, residuals)
    score, H = compute_derivatives(beta)
    for _ in range(_MAX_ITERATIONS):
        eigenvalues, eigenvectors = np.linalg.eigh(H)
        step = eigenvectors @ (score @ eigenvectors / np.maximum(eigenvalues, 1e-100))
        size, magnitude = abs(step).max(), max(1, abs(beta).max())
        if size < _STEP_TOLERANCE * magnitude:
            if eigenvalues[0] < _MIN_INFORMATION * len(D) ** 0.5:
                break
            return beta + step, H, residuals
        step *= min(1, _LARGEST_STEP * magnitude / size)
        previous_score = score
        # The log likelihood is concave, so its derivative along the step detects an overshoot.
        for _ in range(60):
            score, H = compute_derivatives(beta + step)
            if step @ score >= -(step @ previous_score) / 2:
                break
            step /= 2
        beta = beta + step
    raise UndefinedError(
        "the calibration model has no finite estimate, because probability separates the subjects "
        "with the event from those without it: more subjects are required"
    )
