"""The influence values of the adjusted AUC, by which two of them are compared."""

import numpy as np

from .._types import Floats
from .counting import compute_row_ranks, count_higher_controls, count_within_groups
from .linalg import compute_orthonormal_basis
from .reference import Reference
from .sample import Sample

# The change in the weights for a numerical derivative. It moves the model by about one standard
# error, which smooths the area's steps, and it keeps every weight positive.
WEIGHT_STEP = 0.9


def compute_area_influence(sample: Sample, u: Floats) -> Floats:
    """Return a value for each row of `sample`, given the cases' placement values `u`.

    A case acts through its own placement value. A control acts through its rank among the cases of
    its group, as in DeLong's variance, and through the fit of the reference model.
    """
    n0, n1, scores = sample.n0, len(u), u.mean() - u
    group, case_group, m = sample.group[:n0], sample.group[n0:], sample.control_counts
    reversed_ranks = sample.ranks.max() - sample.ranks
    below, tied = count_within_groups(reversed_ranks[n0:], case_group, reversed_ranks[:n0], group)
    totals = below + sample.counts_ties * tied / 2  # of the cases, for each control
    means = np.bincount(group, totals, len(m)) / np.maximum(m, 1)
    terms = (means[group] - totals) / np.sqrt(np.maximum(m * (m - 1), 1))[group]
    for reference in sample.references:
        terms[reference.controls] -= _compute_model_terms(reference, sample.counts_ties)
    # The effect of a group's only control cannot be separated from its cases'.
    terms = np.where(m[group] == 1, np.bincount(case_group, scores, len(m))[group], terms)
    return np.concatenate([terms / n1, scores / np.sqrt(n1 * (n1 - 1))])


def _compute_model_terms(reference: Reference, counts_ties: bool) -> Floats:
    """Return the derivative of Σ U in each control's weight, through the model's coefficients.

    To first order the fit depends only on the weights' projection on the estimating functions,
    so one central difference along each vector of their basis gives the whole gradient.
    """
    m, terms = reference.m, np.zeros(reference.m)
    for direction in compute_orthonormal_basis(reference.compute_estimating_functions()).T:
        residuals = reference.compute_residuals(1 + np.outer([1, -1], WEIGHT_STEP * direction))
        if np.isnan(residuals).any():  # no fit
            continue
        above, tied = count_higher_controls(
            compute_row_ranks(residuals), np.ones((2, m)), counts_ties
        )
        plus, minus = (above + tied / 2).sum(axis=1) / m
        terms += direction * (plus - minus) / (2 * WEIGHT_STEP)
    return terms
