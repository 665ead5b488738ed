"""The Rasch model for yes/no items, and Andersen's test."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
import scipy

from .. import _inference, _validation
from .._errors import UndefinedError
from .._types import Bools, TableLike, VectorLike
from ..reliability import ItemData, read_items
from .abilities import compute_rasch_probabilities, estimate_abilities, estimate_separation
from .conditional_likelihood import ConditionalFit, fit_difficulties
from .parallel import GoodnessOfFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RaschModel(_inference.EstimateTable):
    """A fitted Rasch model: an `EstimateTable` of the items' difficulties, keyed by label.

    Attributes
    ----------
    log_likelihood : float
        The maximum of the conditional log-likelihood.
    """

    log_likelihood: float
    _fit: ConditionalFit
    _labels: pd.Index

    @property
    def difficulties(self) -> pd.Series:
        """The items' difficulties in logits, with a sum of 0."""
        return pd.Series(self._fit.difficulties, self._labels, copy=True)

    @property
    def standard_errors(self) -> pd.Series:
        """Those of the difficulties: from the information matrix, unless there are clusters."""
        return pd.Series([x.standard_error for x in self.values()], self._labels)

    @property
    def abilities(self) -> pd.DataFrame:
        """Each person's raw ``score``, maximum-likelihood ``ability`` and ``standard_error``.

        A zero or perfect score has an infinite ability and standard error. The standard error
        treats the difficulties as known.
        """
        (theta, p), groups = estimate_abilities(self._fit), self._fit.groups
        with np.errstate(divide="ignore"):
            errors = 1 / np.sqrt(np.sum(p * (1 - p), axis=1))
        table = pd.DataFrame({"score": groups.scores, "ability": theta, "standard_error": errors})
        return table.take(groups.codes).set_axis(self._first.rows.get_labels())

    @cached_property
    def person_separation_reliability(self) -> _inference.Estimate:
        """1 - mean(SE²) / variance of the abilities, among persons whose ability is finite."""
        options = _inference.InferenceOptions(
            scale=_inference.LogScale(high=1), interval=_inference.InfluenceRule(skewed=True)
        )
        result: _inference.Estimate = _inference.create_estimate(
            *estimate_separation(self._fit),
            self._first.rows,
            options,
            description=f"Person separation reliability: {len(self)} items",
            details=self.details,
        )
        return result.with_clusters(self._first.uncertainty.clusters)

    def compute_information(self, abilities: VectorLike) -> pd.DataFrame:
        """Each item's information p(1 - p), with a row for each ability. Sum a row for the test."""
        theta = np.ravel(_validation.validate_range("abilities", abilities, -np.inf, np.inf, "[]"))
        p = compute_rasch_probabilities(theta, self._fit.difficulties)
        return pd.DataFrame(p * (1 - p), pd.Index(theta, name="ability"), self._labels)

    def test_goodness_of_fit(self, groups: VectorLike | None = None) -> GoodnessOfFit:
        """Andersen's likelihood-ratio test that groups of persons have the same difficulties.

        It assumes independent persons, and raises `UndefinedError` if a group has no finite
        estimate, as is common below 100 persons.

        Parameters
        ----------
        groups : array-like, optional
            A label for each row that was passed to `rasch_model`. By default the groups are the
            raw scores above the median, and the rest.

        Returns
        -------
        GoodnessOfFit
            With ``statistic``, ``df`` and ``pvalue``.
        """
        if self._first.uncertainty.clusters is not None:
            raise ValueError("Andersen's test requires independent rows, but this fit is clustered")
        fit, column, log_likelihoods = self._fit, self._read_groups(groups), []
        is_missing = ~fit.groups.patterns[fit.groups.pattern_codes[fit.groups.codes]]
        for code, rows in pd.Series(column.values).groupby(column.values).indices.items():
            try:
                part = fit_difficulties(fit.responses[rows], is_missing[rows], self._labels)
            except UndefinedError as error:
                label = _validation.format_value(column.labels[code])
                raise UndefinedError(f"groups: in group {label}, {error}") from None
            log_likelihoods.append(part.log_likelihood)
        if not (df := (len(log_likelihoods) - 1) * (len(self) - 1)):
            label = _validation.format_value(column.labels[column.values[0]])
            raise UndefinedError(f"groups: every row is in group {label}, and the test needs 2")
        statistic = max(2 * (sum(log_likelihoods) - self.log_likelihood), 0.0)
        return GoodnessOfFit(statistic, df, float(scipy.special.chdtrc(df, statistic)))

    def _read_groups(self, groups: VectorLike | None) -> _validation.Column:
        """Return the group codes of the analysed rows."""
        if groups is None:
            scores = self._fit.groups.scores[self._fit.groups.codes]
            median = np.median(scores)
            labels = f"score ≤ {median:g}", f"score > {median:g}"
            return _validation.Column("groups", (scores > median).astype(int), labels=labels)
        rows = self._first.rows
        reference = _validation.Column("items", np.empty(rows.total), index=rows.index)
        _, (_, column) = _validation.align_columns(
            reference, _validation.read_groups("groups", groups)
        )
        if (codes := rows.select(column.values)).min() < 0:
            row = _validation.format_value(rows.get_labels()[codes.argmin()])
            raise ValueError(f"groups is missing at row {row}; each analysed row requires a group")
        return replace(column, values=codes)


def rasch_model(items: TableLike) -> RaschModel:
    r"""Fit the Rasch model to yes/no items, by conditional maximum likelihood.

    .. math:: \operatorname{logit} P(X_{ij} = 1) = \theta_i - \beta_j, \qquad \sum_j \beta_j = 0

    Conditioning on each person's raw score removes the ability :math:`\theta_i`, so nothing is
    assumed about its distribution. A person with missing answers contributes the items that they
    answered. The difficulties have Wald intervals, or t intervals with clusters.

    Parameters
    ----------
    items : table
        A row for each person and a column for each of up to 300 items, with 0 and 1 or booleans.

    Returns
    -------
    RaschModel
        With ``difficulties``, ``standard_errors``, ``abilities``,
        ``person_separation_reliability`` and ``test_goodness_of_fit()``.

    References
    ----------
    Andersen EB (1973). A goodness of fit test for the Rasch model. Psychometrika 38:123–140.

    Examples
    --------
    >>> import agreelib as ag
    >>> fit = ag.rasch_model(ag.datasets.load("verbal_aggression").filter(regex="^s[1-4]_"))
    >>> round(fit["s1_want_curse"], 3), round(fit.person_separation_reliability, 3)
    (-1.383, 0.848)
    """
    data = read_items(items, ())
    responses, is_missing = data.values == 1, np.isnan(data.values)
    _validate_responses(data, ~(responses | is_missing | (data.values == 0)))
    try:
        fit = fit_difficulties(responses, is_missing, data.labels)
    except UndefinedError as error:
        raise data.create_undefined_error(str(error)) from None
    options = _inference.InferenceOptions(null=0.0, interval=_create_interval)
    estimates: dict[Hashable, _inference.Estimate] = {}
    for j, (label, gradient) in enumerate(zip(data.labels, np.eye(len(data.labels)), strict=True)):
        uncertainty = _inference.Uncertainty(
            partial(fit.compute_influence, gradient), float(np.sqrt(fit.covariance[j, j]))
        )
        description = f"The Rasch difficulty of {_validation.format_value(label)}"
        estimates[label] = _inference.create_estimate(
            fit.difficulties[j], uncertainty, data.rows, options, description=description
        )
    groups = fit.groups
    is_extreme = groups.scores % groups.patterns.sum(axis=1)[groups.pattern_codes] == 0
    return RaschModel(
        description=f"Rasch model: difficulties of {len(estimates)} items, in logits",
        estimates=estimates,
        details={"extreme scores": f"{groups.counts @ is_extreme:,} (no finite ability)"},
        log_likelihood=fit.log_likelihood,
        _fit=fit,
        _labels=data.labels,
    )


def _validate_responses(data: ItemData, is_invalid: Bools) -> None:
    if not data.labels.is_unique:
        names = _validation.format_values(data.labels[data.labels.duplicated()])
        raise ValueError(f"items has duplicate column labels ({names}): rename them")
    column = data.column
    if is_invalid.any() or (column.origin, column.unit) != (0, 1):
        i, j = np.unravel_index(is_invalid.argmax(), is_invalid.shape)
        value = column.origin + column.unit * data.values[i, j]
        label, row = map(_validation.format_value, (data.labels[j], data.rows.get_labels()[i]))
        raise ValueError(
            f"items has {value:g} in column {label}, row {row}, but the Rasch model requires 0 "
            "or 1. Recode the answers, or use mcdonald_omega for graded items"
        )


def _create_interval(result: _inference.Estimate) -> _inference.IntervalMethod:
    is_clustered = result.uncertainty.clusters is not None
    return (_inference.InfluenceRule() if is_clustered else _inference.WaldRule())(result)
