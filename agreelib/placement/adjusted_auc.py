"""The covariate-adjusted ROC curve and its area."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import _inference, _validation
from .._blocks import split_rows
from .._inference import Estimate, EstimateTable, IntervalMethod
from .._types import Floats, Seed
from .bias import compute_leverages
from .bootstrap import run_bootstrap
from .design import Terms
from .influence import compute_area_influence
from .jackknife import Counts, create_jackknife, get_counts
from .reading import read_sample
from .sample import Placements, Sample
from .values import compute_placement_values

NO_INFLUENCE_REASON = "for clusters, pass cluster= to adjusted_roc"


def compute_adjusted_auc(u: Floats, weights: Floats) -> Floats:
    """AAUC = 1 − E U, where `weights` holds each case's frequency in each resample."""
    mean_placement_value = np.vecdot(weights, u) / weights.sum(axis=-1)
    return 1 - mean_placement_value


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AdjustedROC(EstimateTable):
    """The result of `adjusted_roc`: an `EstimateTable` whose one key is ``"auc"``.

    Attributes
    ----------
    fpr, tpr : ndarray
        The vertices of the curve, a step function from (0, 0) to (1, 1). Where cases tie with
        controls it has a step, and `roc_curve` a diagonal with the same area beneath.
    placement_values : Series
        As `placement_values` returns them.
    resamples : ndarray
        The AUC of each bootstrap resample that did not fail. Calls with the same rows, groups,
        clusters and seed draw the same resamples, so if none failed, two markers' can be
        subtracted for a paired comparison. With a jackknife they are multiplier resamples.
    n_failed : int
        The number of resamples dropped because the reference model could not be fitted to them.

    Examples
    --------
    >>> import agreelib as ag
    >>> pima = ag.datasets.load("pima")
    >>> curve = ag.adjusted_roc(pima, status="diabetes", marker="glucose", adjust="age", rng=1)
    >>> f"{curve.tpr[curve.fpr <= 0.1].max():.2f}"
    '0.45'
    """

    fpr: Floats
    tpr: Floats
    placement_values: pd.Series
    resamples: Floats
    n_failed: int

    @property
    def auc(self) -> Estimate:
        """The area under the curve, which `compare` accepts."""
        return self["auc"]


def adjusted_roc(
    data: pd.DataFrame,
    *,
    status: Hashable,
    marker: Hashable,
    adjust: Terms = None,
    scale: Terms = None,
    by: Hashable = None,
    positive: Any = None,
    ties: Literal["half", "exclude"] = "half",
    cluster: Hashable = None,
    n_resamples: int = 500,
    rng: Seed = None,
) -> AdjustedROC:
    r"""The ROC curve when each case is compared with controls who share its covariates.

    It is the distribution function of the placement values, and so the average, over the cases'
    covariates, of the covariate-specific curves:

    .. math:: AROC(u) = P(U \le u), \qquad AAUC = 1 - E\,U.

    The AUC's interval is a t interval on the logit scale, whose lower limit is at most that of a
    perfectly separated sample of the same size. Its standard error is from a bootstrap
    that draws cases from the cases and controls from the controls, and refits the reference model.
    That fails when a case's reference has few controls, so a jackknife of the controls is used
    with `by`, and when `adjust` and `scale` have :math:`p > 4` terms with
    :math:`4p/n_0 > \sqrt{1/n_0 + 1/n_1}`. The inference is about the groups in the data; to
    generalise to other groups, pass their column as `cluster` too.

    ``compare(first.auc, second.auc, paired=True)`` compares two markers, or two adjustments. It
    uses influence values that allow for the fit of the reference model, and no resamples.

    With m controls in a group, the curve's height at j/m is the sensitivity of a rule whose
    false-positive rate is (j + 1)/(m + 1). So small groups raise its left end, though not its
    area. For a sensitivity at a given rate, use `roc_regression`.

    Parameters
    ----------
    data, status, marker, adjust, scale, by, positive, ties
        As for `placement_values`.
    cluster : str, optional
        A column or index level of ids, for repeated measurements. Whole clusters are resampled.
    n_resamples : int
        The number of bootstrap resamples; 0 gives the estimate alone.
    rng : int or Generator, optional
        The source of randomness.

    Returns
    -------
    AdjustedROC
        The curve and its area. The area's only named interval method is ``"wald"``.

    Raises
    ------
    UndefinedError
        If a group has no controls, or the groups are too small for the terms of `adjust` and
        `scale` to be fitted without bias.

    References
    ----------
    Pepe MS, Cai T (2004). The analysis of placement values for evaluating discriminatory
    measures. *Biometrics*.

    Examples
    --------
    >>> import agreelib as ag
    >>> pima = ag.datasets.load("pima")
    >>> curve = ag.adjusted_roc(pima, status="diabetes", marker="diastolic_bp", adjust="age", rng=1)
    >>> f"{curve.auc:.3f}", f"{ag.auc(pima['diabetes'], pima['diastolic_bp']):.3f}"
    ('0.544', '0.617')
    """
    _validation.validate_count("n_resamples", n_resamples, 0)
    sample = read_sample(data, status, marker, adjust, scale, by, positive, ties, cluster)
    above, tied, m, weights = sample.observed
    if sample.uses_jackknife:
        compute_leverages(sample)  # raises if the reference model is too large for the controls

    u = compute_placement_values(above, tied, m)[0]
    area = compute_adjusted_auc(u, weights).item()
    resamples, standard_error, df = _resample_area(sample, area, n_resamples, rng)
    steps, counts = np.unique(u, return_counts=True)
    fpr = np.concatenate([[0], steps.repeat(2), [1]])
    tpr = np.append(0, counts.cumsum() / len(u)).repeat(2)
    fpr.flags.writeable = tpr.flags.writeable = resamples.flags.writeable = False

    n_failed = n_resamples - len(resamples)
    rule = partial(_create_interval, df=df, trial_count=sample.unit_count)
    options = _inference.InferenceOptions(
        scale=_inference.LogitScale(0, 1), null=0.5, interval=rule
    )
    uncertainty = _inference.Uncertainty(
        known_standard_error=standard_error, no_influence_reason=NO_INFLUENCE_REASON
    )
    labels: dict[str, Any] = {
        "description": f"Adjusted AUC of {marker}: larger means disease",
        "details": sample.format_details(n_resamples, n_failed),
    }
    auc = _inference.create_estimate(
        area,
        uncertainty,
        sample.rows,
        options,
        result_type=_inference.ResampledEstimate,
        linearize=partial(_linearize_area, sample, area, labels["description"]),
        **labels,
    )
    return AdjustedROC(
        estimates={"auc": auc},
        fpr=fpr,
        tpr=tpr,
        placement_values=sample.create_case_series(u),
        resamples=resamples,
        n_failed=n_failed,
        **labels,
    )


def _create_interval(result: Estimate, df: int, trial_count: int) -> IntervalMethod:
    if math.isnan(result.standard_error):
        return _inference.UnavailableInterval("fewer than 2 resamples")
    if result.is_degenerate:
        return _inference.BoundaryInterval(result.estimate, trial_count, result.options.scale)
    standard_error = result.standard_error * math.sqrt(1 + 1 / df)
    student = _inference.StudentInterval(result.estimate, standard_error, df, result.options.scale)
    return _CappedInterval(student, trial_count, result.options.scale)


class _CappedInterval(IntervalMethod):
    """Another interval, with no limit more extreme than that of a perfectly separated sample."""

    def __init__(self, method: IntervalMethod, trial_count: int, scale: _inference.Scale) -> None:
        self.method, self.trial_count, self.scale = method, trial_count, scale
        self.name = method.name

    def compute_limit(self, z: float) -> float:
        perfect = _inference.BoundaryInterval(float(z < 0), self.trial_count, self.scale)
        return (min if z < 0 else max)(self.method.compute_limit(z), perfect.compute_limit(z))


def _resample_area(
    sample: Sample, area: float, n_resamples: int, rng: Seed
) -> tuple[Floats, float, int]:
    """Return resamples of the area, its standard error, and the degrees of freedom."""

    def compute_area(drawn: Placements) -> Floats:
        return compute_adjusted_auc(compute_placement_values(*drawn[:3]), drawn.weights)[:, None]

    if n_resamples == 0:
        return np.empty(0), math.nan, 0
    if not sample.uses_jackknife:
        areas = run_bootstrap(sample, compute_area, n_resamples, rng).ravel()
        return areas, areas.std(ddof=1) if len(areas) > 1 else math.nan, sample.unit_count - 1
    totals, standard_error, df = _run_jackknife(sample, area)
    # A seed gives a unit the same multipliers for every marker, which keeps resamples paired.
    totals = totals.ravel() * standard_error / (np.linalg.norm(totals) or 1)
    generator = np.random.default_rng(rng)
    shapes = [(x.stop - x.start, len(totals)) for x in split_rows(n_resamples, len(totals))]
    errors = [generator.standard_normal(shape) @ totals for shape in shapes]
    return np.clip(area + np.concatenate(errors), 0, 1), standard_error, df


def _run_jackknife(sample: Sample, area: float) -> tuple[Floats, float, int]:
    """Return each unit's total score, the area's standard error, and the degrees of freedom."""

    def compute_scores(counts: Counts) -> Floats:
        u = compute_placement_values(counts.above, counts.tied, np.maximum(counts.m, 1))
        return (1 - u - area)[:, None]

    jackknife = create_jackknife(sample, np.arange(len(sample.group)))
    scores = compute_scores(get_counts(sample))
    variance, totals = jackknife.compute_variance(scores, compute_scores)
    return totals, math.sqrt(variance.item() / (1 + 1 / jackknife.df)) / len(scores), jackknife.df


def _linearize_area(sample: Sample, area: float, description: str) -> Estimate:
    """Return the area with influence values, and with its clusters, in the input's row order."""
    sample.validate_unit_count()
    order = np.argsort(sample.positions)
    u = compute_placement_values(*sample.observed[:3])[0]
    influence = compute_area_influence(sample, u)[order]
    clusters = None if sample.cluster is None else _validation.renumber_codes(sample.cluster[order])
    uncertainty = _inference.Uncertainty(influence, clusters=clusters)
    if sample.uses_jackknife and uncertainty.standard_error > 1e-12:
        # In a small group, part of the variance is in both the cases' and the controls' values.
        factor = _run_jackknife(sample, area)[1] / uncertainty.standard_error
        uncertainty = _inference.Uncertainty(factor * influence, clusters=clusters)
    rule = _inference.InfluenceRule(trial_count=sample.unit_count)
    options = _inference.InferenceOptions(
        scale=_inference.LogitScale(0, 1), null=0.5, interval=rule
    )
    return _inference.create_estimate(
        area, uncertainty, sample.rows, options, description=description
    )
