"""ROC regression: how a marker's accuracy changes with covariates."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import _validation
from .._errors import UndefinedError
from .._pair_counting.sorting import find_run_edges, find_run_starts
from .._types import Seed
from ..placement import Sample, Terms, compute_placement_values, create_undefined_error, read_sample
from .count_fit import fit_counts
from .intervals import DELTA_STEP
from .likelihood import fit_placements
from .result import ROCRegression, create_coefficient_estimates

METHOD_NAMES = {"pepe-cai": "Pepe–Cai pseudo-likelihood", "alonzo-pepe": "Alonzo–Pepe regression"}


def roc_regression(
    data: pd.DataFrame,
    *,
    status: Hashable,
    marker: Hashable,
    covariates: Terms = None,
    adjust: Terms = None,
    scale: Terms = None,
    by: Hashable = None,
    positive: Any = None,
    ties: Literal["half", "exclude"] = "half",
    method: Literal["pepe-cai", "alonzo-pepe"] = "pepe-cai",
    fpr_range: tuple[float, float] = (0.01, 0.99),
    continuity_correction: bool = True,
    cluster: Hashable = None,
    n_resamples: int = 500,
    rng: Seed = None,
) -> ROCRegression:
    r"""Model the ROC curve of a continuous marker as a function of covariates.

    For false-positive rates :math:`u` in :math:`[a, b]`,

    .. math:: ROC(u \mid z) = P(U \le u \mid z) = \Phi(\eta(u)), \qquad
              \eta(u) = \alpha_0 + \alpha_1\Phi^{-1}(u) + \beta^T z,

    so a positive :math:`\beta` means a more accurate marker. Pepe and Cai maximise a
    pseudo-likelihood of the estimated placement values, to which a case adds
    :math:`\log\Phi(\eta(a))` if :math:`\hat U < a`, :math:`\log\Phi(-\eta(b))` if
    :math:`\hat U > b`, and otherwise :math:`\log\alpha_1 - \eta(\hat U)^2/2`. Alonzo and Pepe fit
    a probit regression to :math:`1\{\hat U \le u\}`, at every :math:`u = j/n_0` in the range.
    Inference is by the bootstrap of `adjusted_roc`. With 35 cases and 35 controls, Alonzo and
    Pepe's 95% intervals cover only 91–94%.

    Both treat :math:`\hat U` as exact, which biases them when a case has few controls. So with
    `by`, or with a reference model that is large for the controls (see `adjusted_roc`), each
    probability is replaced by that of the count :math:`K`, out of :math:`m`, of higher controls:

    .. math:: P(K = k \mid z) = \int \mathrm{Binomial}(k; m, u) \, dROC(u \mid z).

    This holds for any :math:`m`. Ties are broken in every possible way, and the bias of order
    :math:`1/m` from `adjust`, `scale` and `cluster` is corrected. The intervals are then t
    intervals, from a sandwich variance. Its scores are summed by group if there are ten or more
    groups of similar influence; otherwise a jackknife of the controls is added.

    Parameters
    ----------
    data, status, marker, adjust, scale, by, positive, ties
        As for `placement_values`.
    covariates : str or list of str, optional
        The terms :math:`z`, as a formula or a list of column names. They are read from the cases,
        and may be missing for controls. They require `adjust` or `by`, because with pooled controls
        an effect on the marker is confounded with one on accuracy; ``adjust=[]`` pools them.
    method : {"pepe-cai", "alonzo-pepe"}
        Pepe–Cai uses memory in proportion to the subjects. Alonzo–Pepe is limited to 20 million
        cases × grid points × coefficients: about 2,200 cases and as many controls with two terms.
    fpr_range : (float, float)
        :math:`a` and :math:`b`, with :math:`0 < a < b < 1`.
    continuity_correction : bool
        For Pepe–Cai, move :math:`a` to :math:`(\lfloor a n_0 \rfloor + 1/2)/n_0`, midway between
        two possible placement values. Without it, :math:`\alpha` is biased when :math:`a` is one
        of them. False gives the uncorrected estimator. The likelihood of counts has no such bias.
    cluster, n_resamples, rng
        As for `adjusted_roc`.

    Returns
    -------
    ROCRegression
        An `Estimate` for each coefficient, and the fitted curves and areas.

    Raises
    ------
    UndefinedError
        If the design is rank-deficient, a group has no controls, the groups are too small for
        `adjust`, `scale` or `cluster`, the marker is binary, or no finite estimate exists.

    References
    ----------
    Pepe MS, Cai T (2004). The analysis of placement values for evaluating discriminatory
    measures. *Biometrics*.

    Examples
    --------
    >>> import agreelib as ag
    >>> fit = ag.roc_regression(ag.datasets.load("pima"), status="diabetes", marker="bmi",
    ...                         adjust="age", covariates="age", rng=1)
    >>> f"{fit.coefficients['age']:.3f}", fit.n_failed
    ('-0.025', 0)
    """
    _validation.validate_choice("method", method, METHOD_NAMES)
    _validation.validate_flag("continuity_correction", continuity_correction)
    ends = _validation.validate_range("fpr_range", fpr_range, 0, 1, "[]")
    if ends.shape != (2,) or not 0 < ends[0] < ends[1] < 1:
        raise ValueError(
            f"fpr_range must be two rates (a, b) with 0 < a < b < 1, not {fpr_range!r}: for a "
            "range that starts at zero, use one such as (0.01, 0.2). Cases below it still count"
        )
    a, b = ends.tolist()
    _validation.validate_count("n_resamples", n_resamples, 0)
    sample = read_sample(
        data, status, marker, adjust, scale, by, positive, ties, cluster, covariates
    )
    if sample.covariates.labels and adjust is None and by is None:
        raise ValueError(
            "covariates requires adjust or by: with pooled controls, a covariate that only shifts "
            "the marker appears to change its accuracy. Pass the covariates that controls also "
            "have as adjust, or pass adjust=[] to pool the controls"
        )
    tie_details = _validate_continuity(sample, marker)

    z, basis = sample.covariates.orthogonalize_matrix(sample.z, len(sample.z), "cases", sample.rows)
    if sample.uses_jackknife:
        fits, root, df = fit_counts(sample, z, (a, b), method, n_resamples, rng)
        variants = np.vstack([fits[0], fits[0] + DELTA_STEP * root])
    else:
        fits = fit_placements(sample, z, (a, b), method, continuity_correction, n_resamples, rng)
        variants, df = fits, 0
    if np.isnan(fits[0]).any():
        raise _create_separation_error(sample, a, b)
    # From the orthogonal design's (α₀, β, α₁) to the covariates' own (α₀, α₁, β).
    transform = np.zeros((len(basis) + 1, len(basis) + 1))
    transform[:-1, 0], transform[-1, 1], transform[:-1, 2:] = basis[0], 1, basis[1:].T
    fits, variants, n_failed = fits @ transform, variants @ transform, n_resamples + 1 - len(fits)

    return ROCRegression(
        description=f"ROC regression of {marker}: larger means disease; "
        f"{METHOD_NAMES[method]} on [{a:g}, {b:g}]",
        estimates=create_coefficient_estimates(sample, variants, df),
        details=sample.format_details(n_resamples, n_failed) | tie_details,
        n_failed=n_failed,
        fpr_range=(a, b),
        _design=sample.covariates,
        _fits=fits,
        _variants=variants,
        _df=df,
    )


def _validate_continuity(sample: Sample, marker: Hashable) -> dict[str, str]:
    """Reject a binary marker, and return a display field if over 10% of pairs are tied."""
    n, starts = len(sample.marker), find_run_starts(np.sort(sample.marker))
    if n > 2 and starts.all():
        return {}
    counts = np.diff(find_run_edges(starts))
    if len(counts) < 3:
        raise create_undefined_error(
            f"marker column {_validation.format_value(marker)} has fewer than three different "
            "values: model its sensitivity and specificity by logistic regression",
            sample.rows,
        )
    proportion = counts @ (counts - 1) / (n * (n - 1))
    message = f"{proportion:.0%} of pairs tie on the marker, which the model assumes is continuous"
    return {"caution": message} if proportion > 0.1 else {}


def _create_separation_error(sample: Sample, a: float, b: float) -> UndefinedError:
    u = compute_placement_values(*sample.observed[:3])
    return create_undefined_error(
        f"no finite estimate exists (separation): {np.count_nonzero((a <= u) & (u <= b))} of "
        f"{u.size} placement values lie in fpr_range=({a:g}, {b:g}), and these are too few, too "
        "similar, or absent from some level of the covariates. Widen fpr_range, use fewer terms, "
        "or merge rare levels or small groups of by; each changes the model",
        sample.rows,
    )
