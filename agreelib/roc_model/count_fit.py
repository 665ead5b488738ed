"""The maximum of the likelihood of counts, its bias correction and its sandwich variance."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from .. import placement
from .._types import Floats, Seed
from ..placement import Sample, sum_by_index
from .count_likelihood import CountLikelihood

ITERATION_LIMIT = 100


def fit_counts(
    sample: Sample,
    z: Floats,
    fpr_range: tuple[float, float],
    method: str,
    n_resamples: int,
    rng: Seed,
) -> tuple[Floats, Floats, int]:
    """Return (α₀, β, α₁) and normal draws of it, a root R of its covariance RᵀR, and the df.

    The estimate is NaN if no finite one exists. Without a variance, R has no rows and df is 0.
    """
    observed, leverages = placement.get_counts(sample), placement.compute_leverages(sample)
    model = CountLikelihood(z, observed, leverages, fpr_range, method, np.zeros(len(z)))
    is_clustered = placement.has_clustered_controls(sample)
    theta, information = _maximize_likelihood(model)
    root, df = np.empty((0, len(theta))), 0
    if np.isnan(theta).any():
        return theta[None], root, df
    # Blocks that follow the marker's order do not depend on the order of the input's rows.
    row_order = np.lexsort((sample.marker, sample.group, sample.is_case))
    # A score is discontinuous at a threshold, so its jackknife would depend on the few cases at
    # that count. Cycling the thresholds over neighbouring counts averages them.
    offsets = (np.argsort(row_order[-len(z) :]) % 7 - 3) / 3
    compute_smoothed_scores = partial(replace(model, offsets=offsets).compute_scores, theta)
    inverse, scores = np.linalg.inv(information), model.compute_scores(theta, observed)
    corrections = np.zeros_like(scores)
    if is_clustered:  # the counts are not binomial; Quenouille's correction removes the bias
        jackknife = placement.create_jackknife(sample, row_order, len(theta), refit=False)
        changes = jackknife.factor[:, None] * jackknife.compute_differences(compute_smoothed_scores)
        corrections = sum_by_index(jackknife.replicates.case, changes, len(z))
        theta = theta + inverse @ corrections.sum(axis=0)
    if n_resamples:
        if _has_many_similar_groups(sample, z):
            # The sums by group must include the variance that the correction adds.
            scores, df = scores + corrections, int(np.count_nonzero(sample.control_counts)) - 1
            totals = sum_by_index(sample.group[sample.is_case], scores - scores.mean(axis=0))
            variance = placement.compute_covariance(totals, len(z), df)
        else:
            jackknife = placement.create_jackknife(sample, row_order, len(theta))
            variance, df = (
                jackknife.compute_variance(scores, compute_smoothed_scores)[0],
                jackknife.df,
            )
        values, vectors = np.linalg.eigh(inverse @ variance @ inverse)
        root = (vectors * np.sqrt(np.maximum(values, 0))).T
    errors = np.random.default_rng(rng).standard_normal((n_resamples, len(root))) @ root
    fits = np.vstack([theta, theta + errors])
    fits[:, -1] = np.exp(np.minimum(fits[:, -1], 300))  # from log α₁
    root[:, -1] *= fits[0, -1]
    return fits, root, df


@np.errstate(all="ignore")
def _maximize_likelihood(model: CountLikelihood) -> tuple[Floats, Floats]:
    """Return θ and the information there. θ is NaN if there is no finite maximum."""
    theta = step = np.zeros(model.z.shape[1] + 1)
    value, information = -np.inf, np.eye(len(theta))
    if np.ptp(model.observed.m) == np.ptp(model.compute_thresholds()) == 0:
        return theta * np.nan, information  # one point of a curve does not identify its slope
    for _ in range(ITERATION_LIMIT):
        new_value, gradient, information = model.compute_derivatives(theta + step)
        if not new_value >= value - 1e-11 * abs(value):
            step = step / 2
            continue
        theta, value = theta + step, new_value
        # Newton's step, made an ascent direction where the likelihood is not concave.
        curvatures, directions = np.linalg.eigh(information)
        if np.abs(curvatures).min() < 1e-7:  # separation: the likelihood has become flat
            break
        step = directions @ (gradient @ directions / np.abs(curvatures))
        if np.abs(step).max() < 1e-5 and curvatures[0] > 0:
            return theta + step, information
        step /= max(np.abs(step).max(), 1)
    return np.full_like(theta, np.nan), information


def _has_many_similar_groups(sample: Sample, z: Floats) -> bool:
    """Whether groups can serve as the clusters, which avoids the jackknife's upward bias.

    They must be independent, and none may hold over a sixth of the information on any coefficient.
    """
    if np.count_nonzero(sample.control_counts) < max(10, 3 * z.shape[1]):
        return False
    cluster = sample.cluster
    if cluster is not None and pd.Series(sample.group).groupby(cluster).nunique().max() > 1:
        return False
    orthonormal, group = z / np.linalg.norm(z, axis=0), sample.group[sample.n0 :]
    # The sum of a group's squares bounds its squared spectral norm, so few groups require an SVD.
    codes = np.flatnonzero(np.bincount(group, np.vecdot(orthonormal, orthonormal)) > 0.16)
    return all(np.linalg.norm(orthonormal[group == code], 2) ** 2 <= 1 / 6 for code in codes)
