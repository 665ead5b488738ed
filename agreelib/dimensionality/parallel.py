"""The parallel model, and its likelihood-ratio test."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from .. import _inference, _validation
from .._errors import UndefinedError
from .._types import Floats, TableLike
from ..reliability import ItemData, read_items


def compute_parallel_model(covariance: Floats) -> tuple[float, float]:
    """Return the maximum-likelihood true-score and error variances, σ_θ² and σ²."""
    k = len(covariance)
    mean_variance = float(covariance.trace()) / k
    mean_covariance = float(covariance.sum() - covariance.trace()) / (k * (k - 1))
    true_variance = min(max(mean_covariance, 0.0), mean_variance)
    return true_variance, mean_variance - true_variance


@dataclass(frozen=True)
class GoodnessOfFit:
    """A likelihood-ratio test. It unpacks as ``statistic, pvalue``, as other tests do."""

    statistic: float
    df: int
    pvalue: float

    def __iter__(self) -> Iterator[float]:
        return iter((self.statistic, self.pvalue))


@dataclass(frozen=True, eq=False, repr=False)
class ParallelModel(_inference.Displayable):
    """A fitted parallel model.

    Attributes
    ----------
    item_effects : Series
        The items' means.
    true_variance, error_variance : float
        The variances of the true score and of one item's error.
    reliability : float
        That of a single item.
    n, n_dropped : int
        The numbers of rows analysed, and dropped for missing values.
    """

    item_effects: pd.Series
    true_variance: float
    error_variance: float
    reliability: float
    n: int
    n_dropped: int
    description: str
    _sample_covariance: Floats  # in any unit
    _kurtosis_factor: float

    @property
    def covariance(self) -> pd.DataFrame:
        """The covariance matrix that the model implies."""
        labels = self.item_effects.index
        matrix = self.true_variance + np.diag(np.full(len(labels), self.error_variance))
        return pd.DataFrame(matrix, labels, labels)

    @property
    def goodness_of_fit(self) -> GoodnessOfFit:
        """The normal likelihood-ratio test against an unrestricted covariance matrix.

        It has ``statistic``, ``df`` and ``pvalue``, and is undefined if the items are collinear.
        For the p-value the statistic is multiplied by Box's factor for small samples, and divided
        by one for heavy tails. Without the second, it rejects a third of samples of skewed but
        parallel Likert items; with it, up to 8%.
        """
        covariance, k, rho = self._sample_covariance, len(self.item_effects), self.reliability
        eigenvalues = np.linalg.eigvalsh(covariance / covariance.diagonal().mean())
        if eigenvalues[0] < 1e-12:
            raise UndefinedError(
                "the fit test needs more subjects than items, and no constant or collinear item, "
                f"but the covariance matrix of {k} items on {self.n} subjects is singular"
                + _validation.format_dropped_rows(self.n, self.n + self.n_dropped)
            )
        fitted_log_determinant = np.log1p((k - 1) * rho) + (k - 1) * np.log1p(-rho)
        statistic = max(float(self.n * (fitted_log_determinant - np.log(eigenvalues).sum())), 0.0)
        df = k * (k + 1) // 2 - 2
        box_factor = (self.n - 1 - k * (k + 1) ** 2 * (2 * k - 3) / (12 * (k - 1) * df)) / self.n
        pvalue = scipy.special.chdtrc(df, statistic * box_factor / self._kurtosis_factor)
        return GoodnessOfFit(statistic, df, float(pvalue))

    def _create_display(self) -> _inference.Display:
        try:
            fit = self.goodness_of_fit
            pvalue = f"p = {fit.pvalue:.2g}" if fit.pvalue > 1e-15 else "p < 1e-15"
            test = f"χ² = {fit.statistic:.1f} on {fit.df} df, adjusted {pvalue}"
        except UndefinedError as error:
            test = f"none: {error}"
        fields = {
            "true variance": f"{self.true_variance:.4g}",
            "error variance": f"{self.error_variance:.4g}",
            "reliability of one item": f"{self.reliability:.3f}",
            "fit test": test,
            "n": _inference.format_sample_size(self.n, self.n_dropped),
        }
        return _inference.Display(self.description, fields)


def parallel_model(items: TableLike, *, reverse: Any = ()) -> ParallelModel:
    r"""Fit the parallel model by normal maximum likelihood.

    .. math:: X_{ij} = \beta_j + \theta_i + \varepsilon_{ij}, \qquad
        \rho = \frac{\sigma_\theta^2}{\sigma_\theta^2 + \sigma^2}

    With divisor n, :math:`\hat\sigma_\theta^2` is the mean covariance between items, or 0 if that
    is negative, and :math:`\hat\sigma_\theta^2 + \hat\sigma^2` is their mean variance.
    Incomplete rows are dropped. If they are over half of the rows with data, the table is refused:
    pass ``items.dropna()`` to fit the remainder.

    Parameters
    ----------
    items, reverse
        As for `cronbach_alpha`.

    Returns
    -------
    ParallelModel

    References
    ----------
    Jin Z, Mesbah M. Unidimensionality, agreement and concordance probability, section 1.2.

    Examples
    --------
    >>> import agreelib as ag
    >>> fit = ag.parallel_model(ag.datasets.load("bfi").loc[:, "n1":"n5"])
    >>> round(fit.reliability, 3), fit.goodness_of_fit.df
    (0.466, 13)
    """
    data = read_items(items, reverse, listwise=True)
    covariance, unit = data.moments.covariance, data.column.unit
    covariance.flags.writeable = False
    if not covariance.trace():
        raise data.create_undefined_error("items: no item varies, so every variance is 0")
    true_variance, error_variance = compute_parallel_model(covariance)
    return ParallelModel(
        item_effects=pd.Series(data.compute_means(), data.labels),
        true_variance=true_variance * unit * unit,
        error_variance=error_variance * unit * unit,
        reliability=true_variance / (true_variance + error_variance),
        n=data.rows.n,
        n_dropped=data.rows.total - data.rows.n,
        description=f"Parallel model: {data.description}",
        _sample_covariance=covariance,
        _kurtosis_factor=_compute_kurtosis_factor(data),
    )


def _compute_kurtosis_factor(data: ItemData) -> float:
    """Return the fit statistic's mean for items with these tails, over its mean for normal ones.

    A subject's standardised scores z have squared norm a along the items' mean and b orthogonal
    to it. The residual of zzᵀ from the parallel model has squared norm 2ab + b²(k - 2)/(k - 1),
    and the statistic's mean is half of the mean of that.
    """
    k, (totals, squares, _, _) = len(data.signs), data.compute_sums()
    between = totals**2 / k
    within = squares - between
    if not min(between.mean(), within.mean()) > 0:
        return 1.0
    a, b = between / between.mean(), (k - 1) * within / within.mean()
    return max(float(np.mean(2 * a * b + b * b * (k - 2) / (k - 1))) / (k * (k + 1) - 4), 1)
