"""Cronbach's alpha, with Feldt's interval."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _inference, _validation
from .._types import Floats, TableLike
from .em import MAX_EM_ITEMS
from .items import ItemData, read_items


def compute_alpha(item_variance_sum: Any, total_variance: Any, k: int) -> Any:
    """Return alpha from the sum of k items' variances and the variance of their total."""
    return k / (k - 1) * (1 - item_variance_sum / total_variance)


def compute_alpha_if_deleted(covariance: Floats) -> Floats:
    """Return alpha without each item in turn, from a covariance matrix or a stack of them."""
    k = covariance.shape[-1]
    item_variances = covariance.diagonal(axis1=-2, axis2=-1)
    covariances_with_total = covariance.sum(axis=-1)
    total_variance = covariances_with_total.sum(axis=-1, keepdims=True)
    rest_variance_sums = item_variances.sum(axis=-1, keepdims=True) - item_variances
    rest_total_variances = total_variance - 2 * covariances_with_total + item_variances
    return compute_alpha_or_nan(rest_variance_sums, rest_total_variances, k - 1)


def compute_alpha_or_nan(item_variance_sum: Any, total_variance: Any, k: int) -> Floats:
    """As `compute_alpha`, but NaN for one item, or for a total variance of 0 up to rounding."""
    is_defined = (total_variance > 1e-13 * item_variance_sum) & (item_variance_sum > 0) & (k > 1)
    total_variance = np.where(is_defined, total_variance, np.nan)
    return np.minimum(compute_alpha(item_variance_sum, total_variance, max(k, 2)), 1)


def cronbach_alpha(items: TableLike, *, reverse: Any = ()) -> _inference.Estimate:
    r"""Cronbach's alpha: the reliability of the sum of the items, if they are parallel.

    .. math:: \hat\alpha = \frac{k}{k-1}\left(1 - \frac{\sum_j S_j^2}{S_\text{total}^2}\right)

    Here :math:`S_j^2` is the variance of item j, and :math:`S_\text{total}^2` that of the
    subjects' total scores. Alpha can be negative. The
    display names items that correlate negatively with the rest, but reverses none of them.
    The named interval methods are ``"wald"`` and the normal-theory ``"feldt"``. The default
    contains Feldt's, but with strongly skewed items and 35 subjects or fewer its coverage can
    still be only about 92%.

    Incomplete rows are used: the variances come from the normal maximum-likelihood covariance
    matrix, fitted by EM, which assumes that answers are missing at random. If that matrix is
    singular or EM does not converge, as is common in small samples, or if there are over 300 items,
    pairwise covariances replace it and the display says so. Pass ``items.dropna()`` for listwise
    deletion.

    Parameters
    ----------
    items : table
        A row for each subject and a column for each item.
    reverse : list, optional
        Labels of the columns that are reverse-scored. Each x becomes min + max - x, with
        the lowest and highest score in any item, as in R's ``psych::alpha``. Only the reported
        means depend on that range.

    Returns
    -------
    Estimate

    References
    ----------
    Cronbach LJ (1951). Coefficient alpha and the internal structure of tests. Psychometrika
    16:297–334.

    Examples
    --------
    >>> import agreelib as ag
    >>> ag.cronbach_alpha(ag.datasets.load("bfi").loc[:, "a1":"a5"], reverse=["a1"])
    Cronbach's alpha: 5 items, with 'a1' reversed
      estimate      0.702 (SE 0.011)
      95% interval  0.681 to 0.723 (wider of log t and Feldt)
      n             2,800
      incomplete    91 rows, used through EM covariances
    """
    data = read_items(items, reverse)
    analyse = _analyse_complete_rows if data.is_complete else _analyse_incomplete_rows
    if not data.is_complete and len(data.signs) > MAX_EM_ITEMS:
        analyse = _analyse_pairwise_sums
    alpha, influence, total_covariances, variances = analyse(data)
    feldt = FeldtInterval(alpha, data.effective_n, len(variances))
    options = _inference.InferenceOptions(
        scale=_inference.LogScale(high=1),
        null=0.0,
        interval=partial(_create_default_interval, feldt),
        named_intervals={"feldt": feldt},
    )
    return _inference.create_estimate(
        alpha,
        influence,
        data.rows,
        options,
        description=f"Cronbach's alpha: {data.description}",
        details=data.format_missing_data(),
        notes=tuple(_format_notes(data, total_covariances, variances)),
    )


def _analyse_complete_rows(data: ItemData) -> tuple[float, Floats, Floats, Floats]:
    """As `_analyse_incomplete_rows`, in O(nk) time, with sums of products for covariances."""
    totals, subject_squares, products_with_total, item_squares = data.compute_sums()
    k, total_sum, item_sum = len(data.signs), float(totals @ totals), float(item_squares.sum())
    data.require_variance(total_sum, item_sum)

    # Subject i adds subject_squares[i] to item_sum and totals[i]² to total_sum. The derivative
    # of alpha in that subject's weight is computed in place, to avoid a third array of length n.
    influence = np.square(totals, out=totals)
    influence *= item_sum / total_sum
    influence -= subject_squares
    influence *= k / (k - 1) / total_sum
    alpha = min(compute_alpha(item_sum, total_sum, k), 1)
    return alpha, influence, products_with_total, item_squares


def _analyse_incomplete_rows(data: ItemData) -> tuple[float, Floats, Floats, Floats]:
    """Return alpha, its influence values, and each item's covariance with the total and itself."""
    covariance, k = data.moments.covariance, len(data.signs)
    total_variance, variance_sum = float(covariance.sum()), float(covariance.trace())
    data.require_variance(total_variance, variance_sum)
    gradient = k / (k - 1) * (variance_sum / total_variance - np.eye(k)) / total_variance
    alpha = min(compute_alpha(variance_sum, total_variance, k), 1)
    influence = data.moments.compute_influence(gradient)
    return alpha, influence, covariance.sum(axis=1), covariance.diagonal()


def _analyse_pairwise_sums(data: ItemData) -> tuple[float, Floats, Floats, Floats]:
    """As `_analyse_incomplete_rows`, for many items: without their covariance matrix."""
    total_influence, sum_influence, total_covariances, variances = data.compute_pairwise_sums()
    k, total, variance_sum = len(variances), float(total_covariances.sum()), float(variances.sum())
    data.require_variance(total, variance_sum)
    influence = k / (k - 1) * (variance_sum / total * total_influence - sum_influence) / total
    return min(compute_alpha(variance_sum, total, k), 1), influence, total_covariances, variances


@dataclass
class FeldtInterval(_inference.IntervalMethod):
    """Exact in the normal parallel model, where (1 - α)/(1 - estimate) has an F distribution."""

    name = "Feldt"
    estimate: float
    n: float
    k: int

    def compute_limit(self, z: float) -> float:
        df = max(self.n - 1, 1)
        return 1 - (1 - self.estimate) * _inference.compute_f_quantile(df, df * (self.k - 1), -z)


def _create_default_interval(
    feldt: FeldtInterval, result: _inference.Estimate
) -> _inference.IntervalMethod:
    """Return the union of the t interval and Feldt's at the effective sample size."""
    interval = _inference.InfluenceRule(skewed=True)(result)
    if result.is_degenerate:
        return interval
    effective_n = feldt.n
    if result.uncertainty.clusters is not None:
        max_design_effect = result.uncertainty.compute_max_design_effect()
        effective_n /= np.clip(result.uncertainty.compute_design_effect(), 1, max_design_effect)
    return _inference.UnionInterval(interval, replace(feldt, n=effective_n))


def _format_notes(data: ItemData, products_with_total: Floats, squares: Floats) -> Iterator[str]:
    if (is_negative := products_with_total - squares < -1e-12 * squares.sum()).any():
        labels = _validation.format_values(data.labels[is_negative], 20)
        yield f"Negatively correlated with the rest: {labels}. Check the scoring key (reverse=)."
    *_, second, largest = np.argsort(squares)
    if squares[largest] > 9 * squares[second] > 0:
        yield (
            f"{_validation.format_value(data.labels[largest])} has over three times the SD of any "
            "other item. Check that it is an item, and has no missing-value code such as 99."
        )
