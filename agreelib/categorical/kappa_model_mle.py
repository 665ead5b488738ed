"""The kappa model for two binary ratings with a common prevalence."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy

from .. import _validation
from .._types import Floats, VectorLike
from .coefficient import Fit, Kappa, create_kappa, linearize_kappa
from .patterns import PatternSample
from .ratings import read_two_raters

# Those of `create_pseudocount_table`, for the subjects with 0, 1 and 2 positive ratings.
_PSEUDOCOUNTS = np.array([3 / 4, 1 / 2, 3 / 4])


def compute_kappa_model(n_00: float, s: float, n_11: float) -> tuple[float, float]:
    """Return the maximum-likelihood π and κ, where s = n_10 + n_01 counts the disagreements."""
    n = n_00 + s + n_11
    prevalence = (2 * n_11 + s) / (2 * n)
    kappa = 1 - (s / n) / (2 * prevalence * (1 - prevalence))
    return prevalence, kappa


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KappaModel(Kappa):
    """The fitted kappa model.

    Attributes
    ----------
    prevalence : float
        The estimate of the probability that a rating is ``positive``.
    positive
        That category.
    """

    prevalence: float
    positive: Any
    _counts: tuple[float, ...]  # of the subjects with 0, 1 and 2 positive ratings

    def log_likelihood(self, prevalence: Any, kappa: Any) -> Any:
        """The log-likelihood at numbers or arrays; -inf where a cell's probability is negative."""
        pi = _validation.validate_range("prevalence", prevalence, 0, 1, "[]")
        p_10 = pi * (1 - pi) * (1 - _validation.validate_range("kappa", kappa, -1, 1, "[]"))
        cells = (1 - pi - p_10, p_10, pi - p_10)
        total = sum(
            scipy.special.xlogy(n, abs(p)) for n, p in zip(self._counts, cells, strict=True)
        )
        return np.where(np.minimum(pi, 1 - pi) - p_10 > -1e-12, total, -np.inf)[()]


def kappa_model(a: VectorLike, b: VectorLike, *, positive: Any = None) -> KappaModel:
    r"""Fit the kappa model, in which two binary ratings share a prevalence, by maximum likelihood.

    With :math:`s = n_{10} + n_{01}` disagreements,

    .. math:: \hat\pi = \frac{2n_{11} + s}{2n}, \qquad
        \hat\kappa = 1 - \frac{s/n}{2\hat\pi(1 - \hat\pi)}.

    This is Scott's π, which is Fleiss' kappa for two raters. It is below Cohen's kappa unless the
    raters' margins are equal. The standard error is Bloch and Kraemer's. The default interval is
    that of `cohen_kappa`, and the named method is ``"wald"``.

    Parameters
    ----------
    a, b : array-like
        The two ratings of each subject. Subjects that lack either are dropped.
    positive : optional
        The category whose prevalence is reported, which does not affect κ. By default it is the
        higher one or, for text without an order, the rarer.

    Returns
    -------
    Estimate
        With the further fields ``prevalence``, ``positive``, ``observed`` and ``chance``, and the
        method ``log_likelihood(prevalence, kappa)``.

    References
    ----------
    Mak TK (1988). Analysing intraclass correlation for dichotomous variables. Applied Statistics
    37:344–352.

    Examples
    --------
    >>> import agreelib as ag
    >>> fit = ag.kappa_model(*ag.ratings_from_table([[30, 5], [25, 40]]))
    >>> f"{fit:.4f} (SE {fit.standard_error:.5f}), prevalence {fit.prevalence:.3f}"
    '0.3939 (SE 0.09233), prevalence 0.550'
    """
    data = read_two_raters(a, b)
    totals = np.bincount(np.concatenate(data.codes))
    used_codes = np.flatnonzero(totals)
    labels = [data.categories[code] for code in used_codes]
    suffix = _validation.format_dropped_rows(data.rows.n, data.rows.total)
    if len(labels) > 2:
        raise ValueError(
            f"a and b must be binary, but have {len(labels)} categories "
            f"({_validation.format_values(labels)}): use fleiss_kappa, which extends this model, "
            f"or merge them into two, which changes the estimand{suffix}"
        )
    if positive is None or len(labels) == 1:
        positive = labels[totals[used_codes].argmin() if data.scores is None else -1]
    (positive,) = _validation.read_labels("positive", [positive]).labels or [positive]
    if positive not in labels:
        raise ValueError(
            f"positive={_validation.format_value(positive)} is not a category of a and b: choose "
            f"from {_validation.format_values(labels)}{suffix}"
        )
    code = used_codes[labels.index(positive)]
    positive_counts = (data.codes[0] == code).astype(np.intp) + (data.codes[1] == code)
    counts = np.bincount(positive_counts, minlength=3).astype(float)
    prevalence = float(totals[code] / totals.sum())
    return create_kappa(
        "a and b",
        _fit_kappa_model,
        PatternSample(partial(np.take, indices=positive_counts), counts, _PSEUDOCOUNTS),
        data.rows,
        result_type=KappaModel,
        description="Kappa in the common-prevalence model: by maximum likelihood (Scott's pi)",
        details={"prevalence": f"{prevalence:.3f} (of {_validation.format_value(positive)})"},
        prevalence=prevalence,
        positive=positive,
        _counts=tuple(counts.tolist()),
    )


def _fit_kappa_model(counts: Floats) -> Fit:
    pi, kappa = compute_kappa_model(*counts)
    return linearize_kappa(kappa, counts, np.array([1.0, 0, 1]), np.array([1 - pi, 1 / 2, pi]))
