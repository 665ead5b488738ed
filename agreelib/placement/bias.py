"""The bias from a small reference sample: a fitted model, or clusters within a group.

Both cause a bias of order 1/m that more groups do not reduce. Its leading term is corrected, and a
design is rejected if the remainder could reach half a standard error.
"""

import numpy as np
import pandas as pd

from .._types import Floats
from .design import create_undefined_error
from .sample import Sample

# Each multiplies the order of the remaining bias. They were calibrated by simulation, with
# log-normal errors and with a correlation of 0.6 within clusters.
LEVERAGE_BIAS, CLUSTER_BIAS = 0.4, 2.5


def compute_leverages(sample: Sample) -> Floats:
    """Return two rows: each case's leverage h, and the mean leverage h̄ of its controls.

    A fitted model adds h to the variance of a case's residual, and subtracts h̄ from the controls'.
    The intercept is omitted, because it changes no rank.
    """
    leverages = np.zeros((2, len(sample.z)))
    if not sample.references:
        return leverages
    for reference in sample.references:
        m, cases = reference.m, reference.cases
        designs = [x[:, 1:] for x in (reference.mean, reference.log_sd) if x is not None]
        squares = np.hstack(designs) ** 2
        leverages[0, cases] = squares[m:] @ (1 / squares[:m].sum(axis=0))  # orthogonal columns
        leverages[1, cases] = min(squares.shape[1] / max(m - 1, 1), 0.9)
    cause = (
        f"the {squares.shape[1]} terms of adjust and scale, which are fitted within each group of "
        "by. Use fewer terms, merge groups, or drop by and put its column in adjust; each changes "
        "the reference model"
    )
    _validate_bias(sample, LEVERAGE_BIAS * np.minimum(leverages.mean(axis=0), 1), cause)
    return leverages


def has_clustered_controls(sample: Sample) -> bool:
    """Whether clusters link some of a case's controls, though not all, to it or to each other."""
    if sample.cluster is None:
        return False
    n0, stride = sample.n0, sample.cluster.max() + 1
    keys, group = sample.group * stride + sample.cluster, sample.group[n0:]
    control_keys = pd.Index(pd.unique(keys[:n0]))
    cluster_counts = np.bincount(control_keys // stride)[group]  # among each case's controls
    is_shared = control_keys.get_indexer(keys[n0:]) >= 0
    is_linked, is_matched = is_shared & (cluster_counts > 1), is_shared & (cluster_counts == 1)
    excess = np.where(is_matched, 0, 1 / cluster_counts - 1 / sample.control_counts[group])
    cause = (
        "a group to have enough independent clusters. Keep one row of each cluster among the "
        "controls, or merge groups of by, which changes the reference model"
    )
    _validate_bias(sample, CLUSTER_BIAS * excess**2, cause)
    return bool(is_linked.any() or excess.any())


def _validate_bias(sample: Sample, bias: Floats, cause: str) -> None:
    sizes = sample.control_counts[sample.control_counts > 0]
    if bias.mean() > np.sqrt(1 / len(sample.z) + 1 / sizes.sum()):
        raise create_undefined_error(
            f"the estimate would be biased: {sizes.sum():,} controls in {len(sizes):,} group(s), "
            f"the smallest of {sizes.min():,}, are too few for {cause}",
            sample.rows,
        )
