"""The differences between estimates."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import cast, overload

import numpy as np
from pandas.api.types import is_hashable, is_list_like

from .. import _validation
from .._types import Ints
from .estimate import Estimate, create_estimate
from .formatting import format_common_noun
from .intervals import IntervalMethod, MoverInterval, UnavailableInterval
from .joint_test import MAX_ESTIMATES, JointComparison
from .options import InferenceOptions
from .rules import InfluenceRule, WaldRule, create_influence_interval
from .scales import Scale
from .table import validate_estimate
from .uncertainty import Uncertainty


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ResampledEstimate(Estimate):
    """An `Estimate` whose standard error is from resampling, and that `compare` accepts."""

    linearize: Callable[[], Estimate]  # returns the same value, with influence values


@overload
def compare(a: Estimate, b: Estimate, *, paired: bool) -> Estimate: ...
@overload
def compare(
    a: Estimate,
    b: Estimate,
    c: Estimate,
    /,
    *others: Estimate,
    paired: bool,
    names: Sequence[Hashable] | None = None,
) -> JointComparison: ...
def compare(
    a: Estimate,
    b: Estimate,
    *others: Estimate,
    paired: bool,
    names: Sequence[Hashable] | None = None,
) -> Estimate | JointComparison:
    r"""Estimate the difference a - b between two measures, or test that several are equal.

    Influence values subtract just as the estimates do, so on the same subjects

    .. math:: \operatorname{Var}(\hat a - \hat b) = \sum_i (\varphi_i^a - \varphi_i^b)^2.

    For two AUCs this is DeLong's paired variance. On separate samples the variances add.

    With more estimates, the differences d from the first have a covariance matrix V, and the joint
    test is based on :math:`d^\top V^+ d`. It is invalid for nested models that were fitted to the
    same data, and is not given for random raters or for partially identified parameters.

    Parameters
    ----------
    a, b, *others : Estimate
        Up to 30 estimates that have influence values, or the ``auc`` of `adjusted_roc`.
    paired : bool
        True if all come from the same subjects, and False if from independent samples. Paired
        estimates must use the same rows, and the same clusters.
    names : list, optional
        A label for each of three or more estimates; by default 0, 1, 2, ….

    Returns
    -------
    Estimate or JointComparison
        For two estimates, their difference, whose display and report include the p-value against
        0. For more, an `EstimateTable` of the pairwise differences, with the joint ``test()``.

    Examples
    --------
    >>> import agreelib as ag
    >>> items = ag.datasets.load("bfi")[["n1", "n2", "n3", "n4", "n5"]].dropna()
    >>> five, four = ag.cronbach_alpha(items), ag.cronbach_alpha(items.drop(columns="n5"))
    >>> gain = ag.compare(five, four, paired=True)
    >>> f"{gain:.4f} (SE {gain.standard_error:.4f})"
    '0.0017 (SE 0.0034)'
    """
    _validation.validate_flag("paired", paired)
    arguments = {"a": a, "b": b} | {f"others[{i}]": x for i, x in enumerate(others)}
    if len(arguments) > MAX_ESTIMATES:
        raise ValueError(f"compare takes at most {MAX_ESTIMATES} estimates, not {len(arguments)}")
    operands = [validate_estimate(*item) for item in arguments.items()]
    operands = [x.linearize() if isinstance(x, ResampledEstimate) else x for x in operands]
    if others:
        return _compare_jointly(operands, paired, names)
    if names is not None:
        raise ValueError(f"names labels three or more estimates: with two, omit names={names!r}")
    return _subtract_estimates(operands[0], operands[1], paired)


def _compare_jointly(
    operands: list[Estimate], paired: bool, names: Sequence[Hashable] | None
) -> JointComparison:
    k, first = len(operands), operands[0]
    labels = list(range(k) if names is None else names if is_list_like(names) else [])
    if not (all(map(is_hashable, labels)) and len(labels) == len(set(labels)) == k):
        raise ValueError(f"names must be a list of {k} distinct labels, not {names!r}")
    named = dict(zip(labels, operands, strict=True))
    pairs = combinations(labels, 2)
    measure = f" ({first.name})" if all(x.name == first.name for x in operands) else ""
    return JointComparison(
        description=f"{'Paired' if paired else 'Unpaired'} comparison of {k} estimates{measure}",
        estimates={(i, j): _subtract_estimates(named[i], named[j], paired) for i, j in pairs},
        paired=paired,
        _operands=named,
        _row_orders={i: _find_row_order(first.rows, x.rows) for i, x in named.items() if paired},
    )


def _subtract_estimates(a: Estimate, b: Estimate, paired: bool) -> Estimate:
    a_influence, b_influence = (x.uncertainty.require_influence("compare") for x in (a, b))
    if paired:
        b_order = _find_row_order(a.rows, b.rows)
        rows, influence = a.rows, a_influence - b_influence[b_order]
    else:
        b_order, influence = slice(None), np.concatenate([a_influence, -b_influence])
        used = [np.ones(x.n, bool) if x.rows.used is None else x.rows.used for x in (a, b)]
        rows = _validation.Rows(a.rows.total + b.rows.total).restrict_to(np.concatenate(used))
    clusters = _combine_clusters(a.uncertainty, b.uncertainty, b_order, paired)
    external_variance = a.uncertainty.external_variance + b.uncertainty.external_variance
    rule = DifferenceRule(a, b, b_order, clusters)
    a_scale, b_scale = a.options.scale, b.options.scale
    options = InferenceOptions(
        scale=Scale(a_scale.low - b_scale.high, a_scale.high - b_scale.low),
        null=0.0,
        interval=rule,
        named_intervals={  # synonyms of "wald", such as "delong"
            name: method
            for name, method in a.options.named_intervals.items()
            if isinstance(method, WaldRule) and method == b.options.named_intervals.get(name)
        },
        zero_tolerance=max(a.zero_tolerance, b.zero_tolerance),
        bounds=_subtract_bounds(a, b, paired),
        reports_pvalue=True,
    )
    measure = f" in {format_common_noun(a.name)}" if a.name == b.name else ""
    return create_estimate(
        a.estimate - b.estimate,
        Uncertainty(influence, external_variance=external_variance, clusters=clusters),
        rows,
        options,
        description=f"{'Paired' if paired else 'Unpaired'} difference{measure}: first minus second",
        details=rule.format_operands,
        notes=tuple(dict.fromkeys(filter(None, (x.options.influence_caveat for x in (a, b))))),
    )


@dataclass(frozen=True, eq=False)
class DifferenceRule:
    """The interval rule of a - b: from its influence values, or by MOVER from both intervals."""

    a: Estimate
    b: Estimate
    b_order: Ints | slice  # puts the rows of b in the order of those of a
    clusters: Ints | None  # of the difference, when a and b were compared

    def __call__(self, result: Estimate) -> IntervalMethod:
        if not math.isfinite(result.estimate):
            return UnavailableInterval("an estimate is infinite")
        a, b = self._get_operands(result.uncertainty.clusters)
        first, second, scale = (
            a.get_interval_method(),
            b.get_interval_method(),
            result.options.scale,
        )
        correlation = 0.0
        if first.pseudo_variance is not None and second.pseudo_variance is not None:
            # The pseudo-variances keep the interval continuous as a standard error falls to 0.
            if not (first.prefers_mover or second.prefers_mover):
                return create_influence_interval(
                    result.estimate,
                    result.uncertainty.require_influence("an interval"),
                    scale,
                    result.uncertainty.clusters,
                    pseudo_variance=first.pseudo_variance + second.pseudo_variance,
                )
            correlation = _compute_correlation(
                a, b, result, (first.pseudo_variance, second.pseudo_variance)
            )
        elif not (result.is_degenerate or a.is_degenerate or b.is_degenerate):
            is_asymmetric = a.options.prefers_mover or b.options.prefers_mover
            if not (is_asymmetric or result.uncertainty.external_variance):
                return InfluenceRule()(result)
            correlation = _compute_correlation(a, b, result)
        for method in (first, second):
            if isinstance(method, UnavailableInterval):
                return method
        return MoverInterval(a.estimate, first, b.estimate, second, correlation, scale)

    def format_operands(self, result: Estimate) -> dict[str, str]:
        """Return the fields of the display that describe a and b."""
        operands = {"first": self.a, "second": self.b}
        return {k: f"{x.format_value(x.estimate)} ({x.description})" for k, x in operands.items()}

    def _get_operands(self, clusters: Ints | None) -> tuple[Estimate, Estimate]:
        if clusters is None or clusters is self.clusters:
            return self.a, self.b
        b_clusters = np.empty(self.b.n, dtype=np.intp)
        b_clusters[self.b_order] = clusters[-self.b.n :]
        return (
            self.a.with_clusters(_validation.renumber_codes(clusters[: self.a.n])),
            self.b.with_clusters(_validation.renumber_codes(b_clusters)),
        )


def _compute_correlation(
    a: Estimate, b: Estimate, difference: Estimate, added_variances: tuple[float, float] = (0, 0)
) -> float:
    """Solve Var(a - b) = Var a + Var b - 2 Cov(a, b), in units that cannot overflow."""
    unit = max(a.standard_error, b.standard_error) or 1
    x, y, z = (result.standard_error / unit for result in (a, b, difference))
    x_added, y_added = (math.sqrt(variance) / unit for variance in added_variances)
    return (x * x + y * y - z * z) / (2 * math.hypot(x, x_added) * math.hypot(y, y_added) or 1)


def _subtract_bounds(a: Estimate, b: Estimate, paired: bool) -> tuple[Estimate, Estimate] | None:
    if a.options.bounds is b.options.bounds is None:
        return None
    (a_low, a_high), (b_low, b_high) = (
        x.options.bounds or (x.with_clusters(None),) * 2 for x in (a, b)
    )
    return compare(a_low, b_high, paired=paired), compare(a_high, b_low, paired=paired)


def _combine_clusters(
    a: Uncertainty, b: Uncertainty, b_order: Ints | slice, paired: bool
) -> Ints | None:
    if a.clusters is b.clusters is None:
        return None
    a_codes, b_codes = a.get_cluster_codes(), b.get_cluster_codes()
    if not paired:
        return np.concatenate([a_codes, a_codes.max() + 1 + b_codes])
    if not np.array_equal(a_codes, _validation.renumber_codes(b_codes[b_order])):
        raise ValueError(
            "paired=True requires a and b to have the same clusters: compare the unclustered "
            "estimates, and call .clustered(ids) on the result"
        )
    return a.clusters


def _find_row_order(a: _validation.Rows, b: _validation.Rows) -> Ints | slice:
    """Return the order that aligns the rows of ``b`` with those of ``a``."""
    if a is b:
        return slice(None)
    same_positions = a.total == b.total and np.array_equal(cast(Ints, a.used), cast(Ints, b.used))
    if a.index is None or b.index is None:
        if same_positions:
            return slice(None)
    elif a.get_labels().equals(b.get_labels()) and (same_positions or a.get_labels().is_unique):
        return slice(None)
    elif (order := _validation.find_matching_order(a.get_labels(), b.get_labels())) is not None:
        return order
    raise ValueError(
        f"paired=True requires a and b to use the same rows, but a uses {a.n} of {a.total} and b "
        f"{b.n} of {b.total}. Compute both on the common rows, as in data.dropna(subset=[every "
        "column that either uses]); for independent samples pass paired=False"
    )
