"""Intraclass correlations (ICC): the proportion of a rating's variance that is between subjects."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from .. import _inference, _validation
from .._errors import UndefinedError
from .._types import TableLike
from .anova import MeanSquares, fit_ratings, read_ratings
from .intraclass_forms import MODELS, parse_form
from .intraclass_intervals import FInterval, compute_agreement_df, create_icc_interval
from .rater_design import FIXED_CAVEAT, RATER_DESIGNS, format_rater_intervals, resolve_rater_design


def compute_variance_components(
    ms_subjects: Any, ms_raters: Any, ms_error: Any, n: float, k: float
) -> tuple[Any, Any]:
    """The subjects' and the raters' variance, from the mean squares of an n × k table."""
    return (ms_subjects - ms_error) / k, (ms_raters - ms_error) / n


def compute_icc(var_subjects: float, var_raters: float, var_error: float, m: float) -> float:
    """The ICC of the mean of m ratings; for consistency, var_raters is 0."""
    return var_subjects / (var_subjects + (var_raters + var_error) / m)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Intraclass(_inference.Estimate):
    """An ICC, with its variance components.

    Attributes
    ----------
    subject_variance, rater_variance, error_variance : float
        Analysis-of-variance estimates for a single rating; the first two can be negative. On an
        incomplete two-way table they are REML estimates, which cannot. The one-way model leaves
        the raters in the error, so its ``rater_variance`` is 0.
    raters : {"fixed", "random"} or None
        The design that inference assumes for absolute agreement; None in the other models.
    """

    subject_variance: float
    rater_variance: float
    error_variance: float
    raters: str | None


def icc(
    ratings: TableLike,
    *,
    model: str,
    average: bool | None = None,
    raters: Literal["fixed", "random"] | None = None,
    value: Hashable = None,
    subject: Hashable = None,
    rater: Hashable = None,
) -> Intraclass:
    r"""An intraclass correlation, in any of Shrout and Fleiss's six forms.

    .. math:: \text{ICC} = \frac{\sigma_\theta^2}{\sigma_\theta^2 + (\sigma_\beta^2 + \sigma^2)/m}

    The variances are those of subjects, raters and error, from an analysis of variance; m is 1,
    or k for the mean of k ratings. The consistency form leaves out :math:`\sigma_\beta^2`, and its
    average is Cronbach's alpha.

    Every rating is used. If a two-way table has empty cells, the variances are the REML estimates
    of R's ``lmer(y ~ (1|s) + (1|r))``, and k counts the non-empty columns. That assumes that
    ratings are missing at random, and requires shared subjects to connect all the raters. A table
    that is too large for REML, as with over 300 raters, is fitted by Henderson's method III, which
    assumes that they are missing completely at random; the display then says so.

    ``method="f"`` gives the intervals of R's ``psych::ICC``, and ``test(method="f")`` inverts them.
    psych's p-value is ``test(method="f", alternative="greater")``; for absolute agreement, psych
    reports that of ``model="consistency"``. The default interval is the wider of an F interval and
    one from the influence values; for random raters it also spans the MOVER interval from the three
    mean squares. On strongly skewed ratings of 20 subjects, a 95% interval covers about 91%.

    Parameters
    ----------
    ratings : table
        A row for each subject and a column for each rater.
    model : {"oneway", "agreement", "consistency"} or str
        ``"oneway"``, ICC(1, ·): each subject has raters of their own. Incomplete rows are used,
        and k is then the effective number of ratings. ``"agreement"``, ICC(2, ·): the same raters
        rate everyone, and differences between their means count as error. ``"consistency"``,
        ICC(3, ·): those differences do not count.
        A name from the literature, in any case and spacing, sets ``average`` too: ``"ICC(2,1)"``
        (Shrout and Fleiss), ``"ICC(A,1)"``, ``"ICC(C,k)"`` or ``"ICC(k)"`` (McGraw and Wong), or
        ``"ICC2k"`` (psych). It does not set ``raters``.
    average : bool, optional
        Whether the ICC is that of the mean of the k ratings. By default it is that of one rating.
    raters : {"fixed", "random"}, optional
        For absolute agreement: whether inference is about these raters only (McGraw and Wong's
        mixed model), or about a population from which they were sampled. The estimate is the same;
        the standard error, interval, test, clustering and comparisons follow the choice. The
        default is ``"fixed"`` for two columns and ``"random"`` for more. The display gives both
        intervals, as do ``method="fixed-raters"`` and ``method="random-raters"``. Consistency is
        the same under both designs, and the one-way model requires random raters.
    value, subject, rater : optional
        For long data, with a row for each rating: the names of its columns. Only the one-way model
        can omit ``rater``. If raters repeat their readings, use `variance_components`.

    Returns
    -------
    Estimate
        With the further fields ``subject_variance``, ``rater_variance``, ``error_variance`` and
        ``raters``.

    References
    ----------
    Shrout PE, Fleiss JL (1979). Intraclass correlations: uses in assessing rater reliability.
    Psychological Bulletin 86:420–428.

    McGraw KO, Wong SP (1996). Forming inferences about some intraclass correlation coefficients.
    Psychological Methods 1:30–46.

    Examples
    --------
    >>> import agreelib as ag
    >>> judges = ag.datasets.load("shrout_fleiss")
    >>> [f"{ag.icc(judges, model=m):.2f}" for m in ("oneway", "agreement", "consistency")]
    ['0.17', '0.29', '0.71']
    """
    model, average = parse_form(model, average)
    table = read_ratings(ratings, model, raters, value=value, subject=subject, rater=rater)
    rows, ms, influences, notes = fit_ratings(table, model)
    n, k, rating_count = ms.n, ms.k, ms.k if model == "oneway" else ms.rater_df + 1
    m = rating_count if average else 1
    design = resolve_rater_design(raters, rating_count) if model == "agreement" else None

    var_subjects, var_raters = compute_variance_components(ms.subjects, ms.raters, ms.error, n, k)
    rater_error = var_raters if design else 0.0
    error = (rater_error + ms.error) / m
    if not (total := var_subjects + error) > 1e-13 * (ms.subjects + ms.error):
        raise UndefinedError(
            "ratings: the subjects' means do not vary"
            + (" by enough to give their variance a positive estimate" if ms.subjects else "")
            + ", so this ICC is undefined. bland_altman describes the error in the ratings' unit"
            + _validation.format_dropped_rows(rows.n, rows.total)
        )
    rho = compute_icc(var_subjects, rater_error, ms.error, m)

    # The components are linear in the mean squares, so their influence values are too.
    subject_influence, rater_influence = compute_variance_components(*influences[:3], n, k)
    error_influence = influences[2] + rater_influence if design else influences[2]
    influence = error / total / total * subject_influence - rho / m / total * error_influence
    if not average:  # k cancels from the ICC of the mean
        influence -= error / total * rho / k * influences[3]
    external_variance = 0.0
    if design == "random":  # the delta method, for a mean square with k - 1 degrees of freedom
        external_variance = 2 * (rho * ms.raters / n / m / total) ** 2 / ms.rater_df

    number, title = MODELS[model]
    name = f"ICC({number},{'k' if average else 1})" + (f" for {design} raters" if design else "")
    size = f"{'up to ' * bool(notes)}{rating_count:.3g}"
    score = f"mean of {m:.3g} ratings" if average else f"single rating ({size} for each subject)"
    squared_unit = table.unit * table.unit
    return _inference.create_estimate(
        rho,
        _inference.Uncertainty(influence, external_variance=external_variance),
        rows,
        _create_options(ms, error, m, design, is_bounded=not average and rho >= -1 / (k - 1)),
        result_type=Intraclass,
        description=f"{name}: {title}, {score}",
        details=format_rater_intervals,
        notes=notes,
        subject_variance=var_subjects * squared_unit,
        rater_variance=var_raters * squared_unit if model != "oneway" else 0.0,
        error_variance=ms.error * squared_unit,
        raters=design,
    )


def _create_options(
    ms: MeanSquares, error: float, m: float, raters: str | None, is_bounded: bool
) -> _inference.InferenceOptions:
    f_interval = conditional = FInterval(ms, error, ms.error_df)
    if raters:
        f_interval = FInterval(ms, error, compute_agreement_df(ms, "random"))
        conditional = FInterval(ms, error, compute_agreement_df(ms, "fixed"), "fixed-rater F")
    rule = partial(create_icc_interval, f_interval=conditional, m=m)
    designs = {
        f"{design}-raters": partial(rule, raters=design) for design in RATER_DESIGNS if raters
    }
    return _inference.InferenceOptions(
        scale=_inference.LogitScale(-1 / (ms.k - 1), 1)
        if is_bounded
        else _inference.LogScale(high=1),
        null=0.0,
        interval=partial(rule, raters=raters),
        named_intervals={"f": f_interval, **designs},
        influence_caveat=FIXED_CAVEAT if raters == "fixed" else None,
    )
