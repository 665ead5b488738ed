"""McDonald's omega: the reliability of a sum of congeneric items."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _inference, _validation
from .._errors import UndefinedError
from .._types import Floats, TableLike
from ..reliability import MIN_EIGENVALUE, ItemData, read_items
from .one_factor import MIN_ERROR_VARIANCE, fit_one_factor, propagate_gradient

MAX_OMEGA_ITEMS = 300


def compute_omega(loadings: Floats, error_variances: Floats) -> float:
    """Return the proportion of the total score's variance that the factor explains."""
    true_variance = np.sum(loadings) ** 2
    return float(true_variance / (true_variance + np.sum(error_variances)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Omega(_inference.Estimate):
    """McDonald's omega, with the one-factor model that it comes from.

    Attributes
    ----------
    loadings, error_variances : Series
        In the items' units, after any reversal. The loadings have a positive sum.
    standardized_loadings : Series
        Each loading over its item's SD: the item's correlation with the factor.
    residual_correlations : DataFrame
        The items' correlations minus the model's. Large ones show that one factor is too few.
    """

    loadings: pd.Series
    error_variances: pd.Series
    standardized_loadings: pd.Series
    residual_correlations: pd.DataFrame


def mcdonald_omega(items: TableLike, *, reverse: Any = ()) -> Omega:
    r"""McDonald's omega: the reliability of the sum of items that measure one factor.

    .. math:: \omega = \frac{(\sum_j \lambda_j)^2}{(\sum_j \lambda_j)^2 + \sum_j \psi_j}

    The loadings :math:`\lambda_j` and error variances :math:`\psi_j` are fitted by normal maximum
    likelihood. Unlike alpha, omega allows unequal loadings; like alpha, it assumes uncorrelated
    errors, and does not test for one factor. An error variance is at least 0.5% of its item's
    variance, and the display notes any at that bound. Incomplete rows are used through the EM
    covariance matrix, and `UndefinedError` is raised if that is singular or does not converge.

    Parameters
    ----------
    items, reverse
        As for `cronbach_alpha`, with 3 to 300 items.

    Returns
    -------
    Omega
        An `Estimate`, with ``loadings``. Its standard error does not assume normality.

    References
    ----------
    McDonald RP (1999). Test Theory: A Unified Treatment. Erlbaum.

    Examples
    --------
    >>> import agreelib as ag
    >>> omega = ag.mcdonald_omega(ag.datasets.load("bfi").loc[:, "n1":"n5"])
    >>> round(omega, 3), omega.loadings.round(2).tolist()
    (0.813, [1.28, 1.23, 1.15, 0.87, 0.81])
    """
    data = read_items(items, reverse)
    correlations, sd = _compute_correlations(data)
    parameters = fit_one_factor(correlations)
    parameters[0] *= np.copysign(1, parameters[0] @ sd)
    loadings, error_variances = parameters * [sd, sd**2]
    omega = compute_omega(loadings, error_variances)
    influence = data.moments.compute_influence(_compute_gradient(parameters, correlations, sd))

    labels, unit = data.labels, data.column.unit
    residuals = correlations - np.outer(parameters[0], parameters[0])
    np.fill_diagonal(residuals, 0)
    options = _inference.InferenceOptions(scale=_inference.Scale(0, 1), interval=_create_interval)
    return _inference.create_estimate(
        omega,
        influence,
        data.rows,
        options,
        result_type=Omega,
        description=f"McDonald's omega: {data.description}",
        details=data.format_missing_data(),
        notes=tuple(_format_notes(labels, parameters)),
        loadings=pd.Series(loadings * unit, labels),
        error_variances=pd.Series(error_variances * unit * unit, labels),
        standardized_loadings=pd.Series(parameters[0], labels),
        residual_correlations=pd.DataFrame(residuals, labels, labels),
    )


def _compute_correlations(data: ItemData) -> tuple[Floats, Floats]:
    """Return the correlations and SDs, if the model can be fitted to them."""
    if not 3 <= (k := len(data.labels)) <= MAX_OMEGA_ITEMS:
        message = f"items has {k:,} columns, and omega requires 3 to {MAX_OMEGA_ITEMS}"
        raise (UndefinedError if k < 3 else ValueError)(f"{message}: use cronbach_alpha")
    correlations, sd = data.compute_correlations()
    if reason := data.moments.fallback_reason:
        raise data.create_undefined_error(
            f"items has incomplete rows, and omega is undefined because {reason}. Use "
            "cronbach_alpha, or pass items.dropna() if enough rows are complete"
        )
    if np.linalg.eigvalsh(correlations)[0] < MIN_EIGENVALUE:
        raise data.create_undefined_error(
            f"items: the covariance matrix of {k} items on {data.rows.n:,} rows is singular. "
            "Omega requires more rows than items, and no collinear item"
        )
    return correlations, sd


def _compute_gradient(parameters: Floats, correlations: Floats, sd: Floats) -> Floats:
    """Return omega's gradient in the covariance matrix, through the correlations and the SDs."""
    loading_sum, error_sum = parameters[0] @ sd, parameters[1] @ sd**2
    total = loading_sum**2 + error_sum
    gradient = np.array([2 * error_sum * sd, -loading_sum * sd**2]) / total * loading_sum / total
    by_correlation = propagate_gradient(gradient, parameters, correlations)
    by_log_variance = [0.5, 1] @ (gradient * parameters) - (by_correlation * correlations).sum(1)
    return (by_correlation + np.diag(by_log_variance)) / np.outer(sd, sd)


def _create_interval(result: _inference.Estimate) -> _inference.IntervalMethod:
    """Return the t interval on log(1 - ω), truncated at 0."""
    unbounded = replace(result, options=replace(result.options, scale=_inference.LogScale(high=1)))
    interval = _inference.InfluenceRule(skewed=True)(unbounded)
    if result.is_degenerate:
        return interval
    return _inference.ClippedInterval(interval, result.estimate, result.options.scale)


def _format_notes(labels: pd.Index, parameters: Floats) -> Iterator[str]:
    if len(negative := labels[parameters[0] < -1e-6]):
        names = _validation.format_values(negative, 20)
        yield f"Negative loading: {names}. Check the scoring key (reverse=)."
    if len(bounded := labels[parameters[1] <= MIN_ERROR_VARIANCE]):
        names = _validation.format_values(bounded, 20)
        yield f"Error variance at its lower bound (a Heywood case): {names}."
