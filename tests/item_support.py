"""R's values for the item models, and brute-force estimators with case weights."""

import json

import numpy as np
from support import ROOT

REFERENCE = json.loads((ROOT / "tests/reference/items.json").read_text(encoding="utf-8"))


def delete_cells(table):
    """Delete the same cells as tests/reference/items.R."""
    i, j = np.indices(table.shape)
    return table.astype(float).mask((i * i + 3 * i * j + j) % 7 == 0)


def draw_items(n, loadings, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.exponential(size=(n, 1)) * loadings + rng.normal(size=(n, len(loadings)))
    x[:, 1:][rng.random((n, len(loadings) - 1)) < missing] = np.nan
    return x


def compute_weighted_em(x, weights):
    """EM by the regression of each row's missing scores on its observed ones."""
    mean, covariance = np.nanmean(x, axis=0), np.diag(np.nanvar(x, axis=0))
    is_observed, previous = ~np.isnan(x), 0
    while abs(covariance - previous).max() > 1e-13:
        blocks = is_observed[:, :, None] & is_observed[:, None, :]
        slopes = covariance @ (
            np.linalg.inv(np.where(blocks, covariance, np.eye(len(mean)))) * blocks
        )
        filled = mean + np.matvec(slopes, np.nan_to_num(x - mean))
        conditional = np.average(covariance - slopes @ covariance, axis=0, weights=weights)
        mean, previous = np.average(filled, axis=0, weights=weights), covariance
        covariance = np.cov(filled.T, aweights=weights, ddof=0) + conditional
    return mean, covariance
