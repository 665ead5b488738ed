"""Item analysis: item–rest correlations, and alpha if an item is deleted."""

from typing import Any

import numpy as np
import pandas as pd

from .._types import TableLike
from .alpha import compute_alpha_if_deleted
from .items import read_items


def item_analysis(items: TableLike, *, reverse: Any = ()) -> pd.DataFrame:
    r"""Each item's relation to the rest of the scale.

    .. math:: r_j = \operatorname{corr}\Big(X_j, \sum_{l \ne j} X_l\Big), \qquad
        \hat\alpha_{-j} = \frac{k-1}{k-2}
        \left(1 - \frac{\sum_{l \ne j} S_l^2}{S_{\text{total}-j}^2}\right)

    The item is excluded from the sum, with which it would otherwise correlate by construction.
    With incomplete rows, every column comes from the means and covariance matrix that
    `cronbach_alpha` estimates for all the items.

    Parameters
    ----------
    items, reverse
        As for `cronbach_alpha`.

    Returns
    -------
    DataFrame
        A row for each item: its ``mean`` and ``sd`` after any reversal; ``item_rest_correlation``,
        with the sum of the other items; and ``alpha_if_deleted``. A cell is NaN where it is
        undefined: the correlation of a constant item, or the alpha of a single one.

    References
    ----------
    The last two columns are ``r.drop`` and ``alpha.drop`` of R's ``psych::alpha``.

    Examples
    --------
    >>> import agreelib as ag
    >>> ag.item_analysis(ag.datasets.load("bfi").loc[:, "a1":"a3"]).round(2)
          mean    sd  item_rest_correlation  alpha_if_deleted
    item
    a1    2.41  1.41                  -0.35              0.65
    a2    4.80  1.17                   0.09             -0.72
    a3    4.60  1.30                   0.13             -1.01
    """
    data = read_items(items, reverse)
    covariance = data.moments.covariance
    variances, n = covariance.diagonal(), data.rows.n
    if not variances.any():
        raise data.create_undefined_error("items: no item varies, so no correlation is defined")
    rest_covariances = covariance.sum(axis=1) - variances
    rest_variances = covariance.sum() - 2 * rest_covariances - variances
    is_defined = (variances > 0) & (rest_variances > 1e-12 * (variances.sum() - variances))
    sd_products = np.sqrt(np.where(is_defined, variances * rest_variances, np.nan))
    table = {
        "mean": data.compute_means(),
        "sd": data.column.unit * np.sqrt(variances * n / (n - 1)),
        "item_rest_correlation": np.clip(rest_covariances / sd_products, -1, 1),
        "alpha_if_deleted": compute_alpha_if_deleted(covariance),
    }
    return pd.DataFrame(table, index=data.labels.rename("item"))
