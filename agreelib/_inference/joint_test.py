"""The joint test that three or more estimates have one true value."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from .. import _validation
from .._types import Floats, Ints, VectorLike
from .estimate import Estimate
from .formatting import Display, format_pvalue
from .intervals import Significance
from .proportion import compute_cluster_df
from .rules import create_influence_interval
from .table import EstimateTable

MAX_ESTIMATES = 30  # every pair's difference is stored
RANK_TOLERANCE = 1e-10


def compute_wald_statistic(d: Floats, V: Floats) -> tuple[float, int]:
    """Q = dᵀV⁺d and the rank q of V; Q is NaN if a contrast that is not 0 has no variance."""
    eigenvalues, eigenvectors = np.linalg.eigh(V)
    has_variance = eigenvalues > RANK_TOLERANCE * eigenvalues[-1]
    contrasts, q = d @ eigenvectors, int(has_variance.sum())
    if q == 0 or (abs(contrasts[~has_variance]) > 1e-3 * max(abs(d).max(), 1)).any():
        return math.nan, q
    return float(np.sum(contrasts[has_variance] ** 2 / eigenvalues[has_variance])), q


def compute_wishart_df(q: int, Phi: Floats) -> float:
    """The degrees of freedom of a Wishart matrix as variable as V = ΦΦᵀ, whose rank is q.

    ``Phi`` has a row for each difference and a column for each unit. The degrees of freedom are
    few if few units dominate V, as a small group of cases does.
    """
    inverse = np.linalg.pinv(Phi @ Phi.T, RANK_TOLERANCE, hermitian=True)
    leverages = np.sum(Phi * (inverse @ Phi), axis=0)
    return q * (q + 1) / max(float(leverages @ leverages) - q / Phi.shape[1], 1e-300)


def compute_hotelling_test(Q: float, q: int, n: int, df: float) -> Significance:
    """Hotelling's F from n units, where V has ``df`` degrees of freedom: classically n - 1."""
    F = float(Q * (n - 1) / n * (df - q + 1) / (q * df)) if 0 < q < df + 1 else math.nan
    return Significance(F, float(scipy.special.fdtrc(q, df - q + 1, F)))


def compute_welch_test(theta: Floats, variances: Floats, df: Floats) -> Significance:
    """Welch's analysis of variance, for k independent estimates whose variances are estimated."""
    k, w = len(theta), 1 / variances
    Q = w @ (theta - w @ theta / w.sum()) ** 2
    correction = np.sum((1 - w / w.sum()) ** 2 / df) / (k * k - 1)
    F = float(Q / (k - 1) / (1 + 2 * (k - 2) * correction))
    return Significance(F, float(scipy.special.fdtrc(k - 1, 1 / (3 * correction), F)))


def compute_holm_pvalues(pvalues: Floats) -> Floats:
    """Holm's adjustment, which bounds the probability of any false rejection."""
    order, adjusted = np.argsort(pvalues), np.empty(len(pvalues))
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JointComparison(EstimateTable):
    """The result of `compare` for three or more estimates.

    It is an `EstimateTable` of the pairwise differences: ``result[0, 2]`` is the first estimate
    minus the third or, with ``names``, ``result["wfns", "ndka"]``. The intervals are for one
    difference at a time; the display also gives Holm's adjusted p-values.
    """

    paired: bool
    _operands: Mapping[Hashable, Estimate]
    _row_orders: Mapping[Hashable, Ints | slice]  # if paired, each aligns its rows with the first's

    @property
    def n(self) -> int:
        """The number of rows analysed, in all the samples."""
        return super().n if self.paired else sum(x.n for x in self._operands.values())

    @property
    def n_dropped(self) -> int:
        """The number of rows dropped for missing values, in all the samples."""
        operands = self._operands.values()
        return super().n_dropped if self.paired else sum(x.n_dropped for x in operands)

    def test(self, *, method: str | None = None) -> Significance:
        """Test that all the true values are equal. Both fields are NaN without a valid variance.

        Parameters
        ----------
        method : str, optional
            By default an F test: Welch's if the estimates are unpaired, and otherwise Hotelling's,
            with fewer degrees of freedom if few subjects dominate V. ``"hotelling"``, for paired
            estimates, refers Q(n - q)/(qn) to F(q, n - q), where q is the rank of V and n counts
            subjects or clusters. ``"wald"`` refers Q = dᵀV⁺d to χ². Both reject too often in small
            samples. For AUCs, ``"delong"`` is a synonym of ``"wald"``.
        """
        method = method.lower() if isinstance(method, str) else method
        synonyms = set.intersection(*(set(x.options.named_intervals) for x in self.values()))
        choices = [None, "wald", *sorted(synonyms), *["hotelling"] * bool(self.paired)]
        _validation.validate_choice("method", method, choices)
        operands = list(self._operands.values())
        errors = np.array([x.standard_error for x in operands])
        unit = errors.max()
        is_unsupported = any(x.options.bounds or x.uncertainty.external_variance for x in operands)
        if is_unsupported or not unit > max(x.zero_tolerance for x in operands):
            return Significance(math.nan, math.nan)
        d = np.array([operands[0].estimate - x.estimate for x in operands[1:]]) / unit
        if not self.paired:
            if method is None:
                variances, df = np.array([_compute_variance(x, unit) for x in operands]).T
                return compute_welch_test(np.append(0, d), variances, df)
            V = np.diag((errors[1:] / unit) ** 2) + (errors[0] / unit) ** 2
        else:
            differences = [x.uncertainty for x in self.values()][: len(d)]  # from the first
            Phi = np.array([x.sum_by_cluster(x.require_influence("test")) for x in differences])
            Phi /= unit
            V = Phi @ Phi.T
        Q, q = compute_wald_statistic(d, V)
        if method == "hotelling":
            return compute_hotelling_test(Q, q, Phi.shape[1], Phi.shape[1] - 1)
        if method is not None:
            return Significance(Q, float(scipy.special.chdtrc(q, Q)))
        max_df = compute_cluster_df(np.ones(self.n), self._first.uncertainty.get_cluster_codes())
        return compute_hotelling_test(Q, q, Phi.shape[1], min(compute_wishart_df(q, Phi), max_df))

    def clustered(self, ids: VectorLike) -> Self:
        """The same paired comparison, allowing rows with one id to be dependent."""
        if not self.paired:
            raise ValueError(
                "ids cannot be matched to several samples when paired=False: call .clustered(ids) "
                "on each estimate, and compare those"
            )
        codes, clusters = self._first.clustered(ids).uncertainty.get_cluster_codes(), {}
        for name, order in self._row_orders.items():
            reordered = np.empty_like(codes)
            reordered[order] = codes
            clusters[name] = _validation.renumber_codes(reordered)
        return replace(
            self,
            estimates={key: x.with_clusters(clusters[key[0]]) for key, x in self.items()},
            _operands={k: x.with_clusters(clusters[k]) for k, x in self._operands.items()},
        )

    def format_report(self, confidence_level: float = 0.95) -> str:
        """A sentence for the joint test, and one for each difference."""
        sentences = [f"{self.description}: {self._format_test()}."]
        for (first, second), x in self.items():
            named = replace(x, description=f"{x.name} ({first} − {second})")
            sentences.append(named.format_report(confidence_level))
        return " ".join(sentences)

    def _format_test(self) -> str:
        F, pvalue = self.test()
        if math.isnan(pvalue):
            return "no joint test, as these estimates have no valid covariance matrix"
        return f"{'Hotelling' if self.paired else 'Welch'}'s F = {F:.2f}, {format_pvalue(pvalue)}"

    def _create_display(self) -> Display:
        table = [("", "difference", "SE", "95% interval", "Holm-adjusted")]
        pvalues = compute_holm_pvalues(np.array([x.test().pvalue for x in self.values()]))
        for ((first, second), x), pvalue in zip(self.items(), pvalues, strict=True):
            cells = x.format_value(x.estimate), x.format_standard_error(), x.format_limits()
            test = "none" if math.isnan(pvalue) else format_pvalue(pvalue)
            table.append((f"{first} − {second}", *cells, test))
        operands = self._operands.items()
        samples = [self._first] if self.paired else self._operands.values()
        fields = {
            "estimates": "; ".join(f"{k}: {x.format_value(x.estimate)}" for k, x in operands),
            "all equal": self._format_test(),
            "n": "; ".join(x.format_sample_size() for x in samples),
        }
        notes = dict.fromkeys(note for x in self.values() for note in x.notes)
        return Display(self.description, fields, list(notes), table)


def _compute_variance(x: Estimate, unit: float) -> tuple[float, float]:
    """Return the variance, in ``unit``², and its df, as the interval of a difference takes them."""
    pseudo_variance = x.get_interval_method().pseudo_variance or 0.0
    if x.is_degenerate and not pseudo_variance:
        return math.nan, math.nan
    influence, clusters = x.uncertainty.require_influence("test"), x.uncertainty.clusters
    interval = create_influence_interval(
        x.estimate, influence, x.options.scale, clusters, pseudo_variance=pseudo_variance
    )
    return (interval.standard_error / unit) ** 2, interval.df
