"""Krippendorff's alpha."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import _inference, _validation
from .._errors import UndefinedError
from .._moments import summarize_replicates
from .._types import Floats, TableLike
from .coefficient import Fit, create_pseudocount_options, fit_coefficient
from .distances import DistanceSums, sum_distances, sum_squared_differences
from .patterns import PatternSample, RatingPatternCounts, count_patterns
from .ratings import rescale_scores, select_rated_rows

_MAX_DISCRETE_VALUES = 12  # a scale with more values is treated as continuous

type _Distances = Callable[[Floats], DistanceSums]  # of the number of subjects with each pattern
type _Input = tuple[_validation.Rows, PatternSample, Floats, _Distances]  # with the patterns' sizes


def compute_krippendorff_alpha(
    within_distances: Floats, total_distance: float, rating_counts: Floats, subject_counts: Floats
) -> float:
    """Return 1 - D_o/D_e, from distances summed over pairs within a subject, and over all pairs."""
    n = subject_counts @ rating_counts
    observed_disagreement = subject_counts @ (within_distances / (rating_counts - 1)) / n
    expected_disagreement = total_distance / (n * (n - 1))
    return 1 - observed_disagreement / expected_disagreement


def krippendorff_alpha(
    ratings: TableLike,
    *,
    level: Literal["nominal", "ordinal", "interval", "ratio"],
    categories: Any = None,
    value: Hashable = None,
    subject: Hashable = None,
    rater: Hashable = None,
) -> _inference.Estimate:
    r"""Krippendorff's alpha, for any number of raters and any level of measurement.

    .. math:: \hat\alpha = 1 - (N - 1)\,
        \frac{\sum_i \sum_{j,l} r_{ij} r_{il} d_{jl} / (r_i - 1)}{\sum_{j,l} n_j n_l d_{jl}}

    Subject i has :math:`r_i` ratings, :math:`r_{ij}` of them in category j; the totals are
    :math:`n_j` and N. Subjects with fewer than two ratings are dropped. Except at the nominal
    level the ratings may be continuous, and time and memory stay linear. With up to 12 different
    values, or nominal ones, the default interval is that of `cohen_kappa`; with more, that of
    `icc`. The named methods are ``"wald"`` and, in the second case, ``"f"``.

    Parameters
    ----------
    ratings : table
        A row for each subject and a column for each rater: the transpose of what R's
        ``irr::kripp.alpha`` takes.
    level : {"nominal", "ordinal", "interval", "ratio"}
        The distance d between two different ratings a and b: 1; the squared difference of their
        mid-ranks; (a - b)²; or ((a - b)/(a + b))².
    categories : list, optional
        All the categories, in order. At the interval level numbers keep their values, and text is
        equally spaced.
    value, subject, rater : optional
        For long data, as for `fleiss_kappa`.

    Returns
    -------
    Estimate

    References
    ----------
    The value equals that of the Python package krippendorff.

    Examples
    --------
    >>> import agreelib as ag
    >>> scores = ag.datasets.load("lung")[["karnofsky_physician", "karnofsky_patient"]]
    >>> alpha = ag.krippendorff_alpha(scores, level="interval")
    >>> f"{alpha:.3f}", alpha.n, alpha.n_dropped
    ('0.504', 224, 4)
    """
    _validation.validate_choice("level", level, ("nominal", "ordinal", "interval", "ratio"))
    ratings = _validation.pivot_long_table(
        "ratings", ratings, value=value, subject=subject, rater=rater, exchangeable=True
    )
    ratings = _validation.convert_to_pandas(ratings)
    if level != "nominal" and categories is None and _is_continuous(ratings):
        rows, sample, sizes, distances = _read_continuous_ratings(ratings, level)
    else:
        rows, sample, sizes, distances = _read_coded_ratings(ratings, level, categories)
    model = partial(_fit_alpha, sizes, distances)
    fit, uncertainty = fit_coefficient("ratings", model, sample, rows)
    k = float(sample.counts @ sizes / rows.n)
    if sample.pseudocounts.any():
        # The factor N - 1 raises alpha, which would make the lower limit anticonservative.
        # Alpha weights a subject by its k ratings, and a pseudo-subject has two.
        model = partial(model, with_replacement=True)
        options = create_pseudocount_options(fit.value, model, sample, multiplier=k / 2)
    else:
        f_interval = OneWayInterval(fit.value, rows.n, k) if rows.n > 1 else None
        options = _inference.InferenceOptions(
            scale=_inference.LogitScale(-1, 1),
            null=0.0,
            interval=_inference.InfluenceRule(True, f_interval, trial_count=rows.n),
            named_intervals={"f": f_interval} if f_interval else {},
        )
    name = f"Krippendorff's alpha: {level} level"
    return _inference.create_estimate(fit.value, uncertainty, rows, options, description=name)


@dataclass
class OneWayInterval(_inference.IntervalMethod):
    """The F interval of the one-way ICC, which alpha approximates on a continuous scale."""

    name = "F"
    estimate: float
    n: int
    k: float  # the mean number of ratings of a subject

    def compute_limit(self, z: float) -> float:
        quantile = _inference.compute_f_quantile(self.n * (self.k - 1), self.n - 1, z)
        between = min(quantile, 1e100) * max(1 + (self.k - 1) * self.estimate, 0)
        within = 1 - self.estimate
        return (between - within) / (between + (self.k - 1) * within)


def _fit_alpha(
    sizes: Floats, distances: _Distances, counts: Floats, with_replacement: bool = False
) -> Fit:
    n, (within, total, within_gradient, total_gradient) = counts @ sizes, distances(counts)
    ratio, divisor = 1 - compute_krippendorff_alpha(within, total, sizes, counts), n - 1
    if with_replacement:
        ratio, divisor = ratio * n / (n - 1), n
    influence = ratio * (total_gradient / total - sizes / n) - divisor * within_gradient / total
    return Fit(float(1 - ratio), influence)


def _is_continuous(ratings: TableLike) -> bool:
    """Return whether a table has many distinct floats, which need not be encoded as labels."""
    ratings = ratings.values if isinstance(ratings, _validation.Column) else ratings
    dtypes = ratings.dtypes if isinstance(ratings, pd.DataFrame) else [getattr(ratings, "dtype", 0)]
    if type(ratings) not in (pd.DataFrame, np.ndarray) or set(dtypes) != {np.dtype(float)}:
        return False
    values = np.asarray(ratings)
    if values.ndim != 2 or np.isinf(values).any():
        return False
    subsample = values[:: 1 + len(values) // 1000]
    has_pair = np.count_nonzero(~np.isnan(subsample), axis=1) > 1
    return len(np.unique(subsample[has_pair])) > _MAX_DISCRETE_VALUES + 1  # one may be NaN


def _read_continuous_ratings(ratings: TableLike, level: str) -> _Input:
    """Make each subject a pattern."""
    table = _validation.read_number_table("ratings", ratings)
    rows = _validation.Rows(len(table.values), table.index, source=table.source)
    if table.missing is not None:
        rows = rows.restrict_to(np.count_nonzero(~np.isnan(table.values), axis=1) > 1)
    values = rows.select(table.values)
    sample = PatternSample(np.asarray, np.ones(rows.n), np.zeros(rows.n))
    if level == "interval":
        subjects = summarize_replicates(values, origin=np.nanmax(values[0]))
        return rows, sample, subjects.counts, partial(sum_squared_differences, subjects)
    is_rated = ~np.isnan(values)
    values, category = np.unique(values[is_rated], return_inverse=True)
    pattern = np.arange(rows.n).repeat(np.count_nonzero(is_rated, axis=1))
    patterns = RatingPatternCounts(pattern, category, np.ones(len(category)), len(values))
    return _bind_distances(rows, patterns, sample, values, level)


def _read_coded_ratings(ratings: TableLike, level: str, categories: Any) -> _Input:
    order_for = f"level={level!r}" if (is_ordered := level != "nominal") else None
    data = _validation.read_rating_table("ratings", ratings, categories, order_for, is_ordered)
    data = select_rated_rows("ratings", data, 2)
    labels, k = data.categories, len(data.categories)
    values = np.arange(k, dtype=float)
    if level in ("interval", "ratio") and all(isinstance(x, Real) for x in labels):
        # Subtracting before the conversion to float keeps large integers distinct.
        origin = labels[0] if level == "interval" and isinstance(labels[0], int) else 0
        values = np.array([label - origin for label in labels], dtype=float)
    elif level == "ratio":
        raise ValueError(
            f"level='ratio' needs numbers, but ratings has {_validation.format_values(labels)}: "
            "replace the labels by their values, or use level='ordinal', which changes the estimand"
        )
    is_used = np.zeros(k + 1, dtype=bool)  # the last element is for the missing code, -1
    for codes in data.codes if k > _MAX_DISCRETE_VALUES else ():
        is_used[codes] = True
    is_discrete = not is_ordered or int(is_used[:-1].sum()) <= _MAX_DISCRETE_VALUES
    patterns, sample = count_patterns(data.codes, k, is_ordered, is_discrete)
    return _bind_distances(data.rows, patterns, sample, values, level)


def _bind_distances(
    rows: _validation.Rows,
    patterns: RatingPatternCounts,
    sample: PatternSample,
    values: Floats,
    level: str,
) -> _Input:
    """Validate and rescale the categories' ``values``, and bind them to `sum_distances`."""
    if level == "ratio" and values.min() < 0:
        raise ValueError(
            f"level='ratio' needs ratings of 0 or more, but one is {values.min():g}: correct it, "
            "or use level='interval', which changes the estimand"
        )
    if level in ("interval", "ratio"):
        values = rescale_scores(np.append(values, 0 if level == "ratio" else values[0]))[:-1]
    if not np.ptp(values[patterns.category[sample.counts[patterns.pattern] > 0]]):
        suffix = _validation.format_dropped_rows(rows.n, rows.total)
        raise UndefinedError(f"ratings are all equal, so alpha is 0/0. Report the counts{suffix}")
    return rows, sample, patterns.sizes, partial(sum_distances, patterns, level, values)
