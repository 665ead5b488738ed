"""The backward reliability curve, and its simulation envelope."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import _inference, _validation
from .._types import Floats, Ints, Seed, TableLike
from ..reliability import compute_alpha_if_deleted, compute_alpha_or_nan, read_items
from .parallel import compute_parallel_model

MAX_ENVELOPE_ITEMS = 100


@dataclass(frozen=True, eq=False, repr=False)
class ReliabilityCurve:
    """A backward reliability curve.

    Attributes
    ----------
    table : DataFrame
        Indexed by the number of items, from k down to 2: ``alpha``, and ``removed``, the item
        that is dropped to reach the next row.
    n, n_dropped : int
        The numbers of rows analysed, and dropped for missing values.
    """

    table: pd.DataFrame
    n: int
    n_dropped: int
    _ranked_labels: tuple[Any, ...]  # in reverse order of deletion
    _variances: tuple[float, float]  # true-score and error, of the fitted parallel model
    _effective_n: int
    _details: Mapping[str, str]

    def items(self, k: int) -> list[Any]:
        """The labels of the k items that remain, in reverse order of deletion."""
        _validation.validate_count("k", k)
        _validation.validate_number("k", k, 2, len(self._ranked_labels), "[]")
        return list(self._ranked_labels[:k])

    def envelope(
        self, *, coverage: float = 0.95, n_simulations: int = 500, rng: Seed = None
    ) -> pd.DataFrame:
        """The range of the curves that the fitted normal parallel model produces.

        Each simulated sample has this one's size and goes through the same backward search, so
        the range allows for selecting the best items. It holds at each number of items separately.
        The model is fitted to this same sample, so the curve of parallel items leaves the range
        much less often than ``coverage`` suggests. The limit is 100 items. With incomplete
        rows, the simulated size is the mean number of rows in which a pair of items is observed.

        Parameters
        ----------
        coverage : float
            The proportion of simulated curves between ``low`` and ``high``.
        n_simulations : int
            How many samples to draw.
        rng : int or Generator, optional
            The source of randomness.

        Returns
        -------
        DataFrame
            Indexed like `table`, with ``low``, ``median`` and ``high``.
        """
        tail = (1 - _validation.validate_number("coverage", coverage, 0, 1)) / 2
        run_count = _validation.validate_count("n_simulations", n_simulations)
        if (k := len(self._ranked_labels)) > MAX_ENVELOPE_ITEMS:
            raise ValueError(
                f"the envelope is limited to {MAX_ENVELOPE_ITEMS} items, and this curve has {k}: "
                "compute it for one subscale at a time"
            )
        generator, batch_size, curves = np.random.default_rng(rng), 2**18 // k**2, []
        for start in range(0, run_count, batch_size):
            size = min(batch_size, run_count - start)
            curves.append(_eliminate_items(self._draw_covariances(size, generator))[0])
        limits = np.quantile(np.concatenate(curves), [tail, 0.5, 1 - tail], axis=0)
        return pd.DataFrame(limits.T, self.table.index, ["low", "median", "high"])

    def _draw_covariances(self, size: int, rng: np.random.Generator) -> Floats:
        """Draw Wishart matrices by Bartlett's decomposition, at a cost independent of n."""
        k, (true_variance, error_variance) = len(self._ranked_labels), self._variances
        diagonal = np.arange(rank := min(k, df := self._effective_n - 1))
        factor = np.tril(rng.standard_normal((size, k, rank)))
        factor[:, diagonal, diagonal] = np.sqrt(rng.chisquare(df - diagonal, (size, rank)))
        # The model's eigenvalues are kσ_θ² + σ² along the items' mean, and σ² orthogonal to it.
        mean = factor.mean(axis=1, keepdims=True)
        residuals = np.sqrt(error_variance) * (factor - mean)
        factor = np.sqrt(k * true_variance + error_variance) * mean + residuals
        return factor @ factor.swapaxes(1, 2)

    def __repr__(self) -> str:
        size = _inference.format_sample_size(self.n, self.n_dropped)
        details = "".join(f"{name}: {text}\n" for name, text in self._details.items())
        return f"Backward reliability curve, n = {size}\n{details}{self.table.round(3)}"


def backward_reliability_curve(items: TableLike, *, reverse: Any = ()) -> ReliabilityCurve:
    r"""Alpha under backward elimination: each step deletes the item that maximises it.

    .. math:: A_{m-1} = A_m \setminus \{j^*\}, \qquad
        j^* = \arg\max_{j \in A_m} \hat\alpha(A_m \setminus \{j\})

    Under the parallel model the population curve rises with the number of items. A decrease is
    evidence against that model; it does not prove that there are several dimensions, nor its
    absence that there is one. Every step uses one covariance matrix, which includes
    incomplete rows as in `cronbach_alpha`.

    Parameters
    ----------
    items, reverse
        As for `cronbach_alpha`.

    Returns
    -------
    ReliabilityCurve

    References
    ----------
    Mesbah M (2013). From measurement to analysis. In: Rasch Models in Health, chapter 13.

    Examples
    --------
    >>> import agreelib as ag
    >>> curve = ag.backward_reliability_curve(ag.datasets.load("bfi").loc[:, "n1":"n5"])
    >>> curve.table["alpha"].round(3).tolist(), curve.items(3)
    ([0.814, 0.812, 0.82, 0.828], ['n1', 'n2', 'n3'])
    """
    data = read_items(items, reverse)
    covariance = data.moments.covariance
    data.require_variance(covariance.sum(), float(covariance.trace()))
    (alphas,), (order,) = _eliminate_items(covariance[None])
    *removed, first, second = data.labels[order].tolist()
    index = pd.RangeIndex(len(order), 1, -1, name="n_items")
    return ReliabilityCurve(
        pd.DataFrame({"alpha": alphas, "removed": pd.Series([*removed, None], index, object)}),
        n=data.rows.n,
        n_dropped=data.rows.total - data.rows.n,
        _ranked_labels=(first, second, *removed[::-1]),
        _variances=compute_parallel_model(covariance),
        _effective_n=round(data.effective_n),
        _details=data.format_missing_data(),
    )


def _eliminate_items(covariances: Floats) -> tuple[Floats, Ints]:
    """Return the alphas, and the item indices in order of deletion, for a stack of matrices."""
    run_count, k, _ = covariances.shape
    run, variance_sums = np.arange(run_count)[:, None], covariances.trace(axis1=1, axis2=2)
    alphas = [compute_alpha_or_nan(variance_sums, covariances.sum(axis=(1, 2)), k)]
    remaining, removed = np.tile(np.arange(k), (run_count, 1)), []
    for size in range(k - 1, 1, -1):
        candidates = np.fmax(compute_alpha_if_deleted(covariances), -np.inf)  # NaN ranks last
        deleted = candidates.argmax(axis=1)[:, None]
        alphas.append(candidates.max(axis=1))
        removed.append(remaining[run, deleted])
        is_kept = np.arange(size + 1) != deleted
        remaining = remaining[is_kept].reshape(-1, size)
        covariances = covariances[is_kept[:, :, None] & is_kept[:, None]].reshape(-1, size, size)
    return np.column_stack(alphas), np.hstack([*removed, remaining])
