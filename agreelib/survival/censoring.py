"""The reverse Kaplan–Meier curve, and each subject's influence through it."""

import copy
from typing import Self

import numpy as np
import pandas as pd

from .._blocks import map_blocks
from .._types import Array, Bools, Floats
from .ordering import MIN_SORTED_ROWS, rank_rows


def compute_reverse_kaplan_meier(censored_counts: Array, remaining_counts: Array) -> Floats:
    """Ĝ before the first censoring time and after each, from the counts at and beyond each."""
    hazard = censored_counts / (censored_counts + remaining_counts)
    return np.append(1.0, np.cumprod(1 - hazard))


def count_earlier_censoring_times(time: Array, is_censored: Bools) -> Array:
    """Return the number of distinct censoring times strictly before each row's time."""
    # A horizon truncates many times to one value. Those rows need no sorting, and would slow it.
    is_early = time < time.max()
    if len(time) < MIN_SORTED_ROWS or not 0 < np.count_nonzero(is_early) < 0.9 * len(time):
        return _count_steps(time, is_censored)
    rows = np.flatnonzero(is_early)
    is_censored = is_censored.take(rows)
    early_steps = _count_steps(time.take(rows), is_censored)
    steps = np.full(len(time), (early_steps + is_censored).max())
    steps[rows] = early_steps
    return steps


def _count_steps(time: Array, is_censored: Bools) -> Array:
    layout, ranks = rank_rows(time)
    is_step = np.zeros(ranks.max() + 1, bool)
    is_step[ranks.compress(layout.to_entry_order(is_censored))] = True
    steps = is_step.astype(np.int32)
    steps.cumsum(out=steps)
    steps -= is_step
    return layout.to_subject_order(steps.take(ranks))


class CensoringModel:
    """The Kaplan–Meier estimate of G(t) = P(censoring time > t), for inverse-probability weights.

    Events leave the risk set before censorings at the same time. The model keeps ``time`` without
    copying it.
    """

    def __init__(self, time: Array, event: Bools) -> None:
        self._time, self._is_censored = time, ~event
        self._is_member: Bools | None = None
        self._steps = count_earlier_censoring_times(time, self._is_censored)
        self._censored_counts = np.bincount(self._steps.compress(self._is_censored))
        self._remaining_counts = len(time) - self._accumulate_by_step(None)

    def restrict_to(self, is_member: Bools) -> Self:
        """Return Ĝ fitted to these rows alone, and still evaluated at the times of all rows.

        The steps are reused, so no sort is needed. One without a censored member has hazard 0.
        """
        model = copy.copy(self)
        model._refit(is_member)  # noqa: SLF001
        return model

    def compute_survival(self) -> Floats:
        """Return Ĝ(time-) for each row. It is never 0 for a member."""
        return map_blocks(self._compute_step_values().take, self._steps)

    def compute_curve(self) -> pd.Series:
        """Return Ĝ(t) at each distinct time."""
        values = self._compute_step_values().take(self._steps + self._is_censored)
        by_row = pd.Series(values, pd.Index(self._time, name="time"), name="censoring_survival")
        return by_row.groupby(level=0).min()

    def compute_influence(self, terms: Floats, power: int) -> Floats:
        """Return each row's influence, through Ĝ, on a sum of ``terms`` ∝ Ĝ(time-)^(-power).

        The step at s multiplies every later term by (1 + censored/remaining)^power. More weight on
        a row censored at s raises that factor, and more on a remaining row lowers it.
        """
        later_sums = power * (terms.sum() - self._accumulate_by_step(terms))
        increase = later_sums / (self._censored_counts + self._remaining_counts)
        decrease = increase * self._censored_counts / np.maximum(self._remaining_counts, 1)
        increase, decrease = np.append(increase, 0), np.append(0, decrease.cumsum())
        influence = map_blocks(
            lambda steps, is_censored: increase.take(steps) * is_censored - decrease.take(steps),
            self._steps,
            self._is_censored,
        )
        return influence if self._is_member is None else influence * self._is_member

    def _refit(self, is_member: Bools) -> None:
        self._is_member, self._is_censored = is_member, self._is_censored & is_member
        self._steps = self._steps.astype(np.intp)  # once, and not in every take and bincount
        steps = self._steps.compress(self._is_censored)
        self._censored_counts = counts = np.bincount(steps, minlength=len(self._censored_counts))
        remaining = np.count_nonzero(is_member) - self._accumulate_by_step(is_member)
        self._remaining_counts = np.maximum(remaining, counts == 0)  # prevents a hazard of 0/0

    def _accumulate_by_step(self, values: Array | None) -> Array:
        """Sum ``values``, or count the rows, up to and including each distinct censoring time."""
        return np.bincount(self._steps, values)[: len(self._censored_counts)].cumsum()

    def _compute_step_values(self) -> Floats:
        return compute_reverse_kaplan_meier(self._censored_counts, self._remaining_counts)


class StratifiedCensoringModel:
    """A `CensoringModel` within each stratum."""

    def __init__(self, time: Array, event: Bools, strata: Array) -> None:
        self._row_count = len(time)
        self._indices = split_strata(strata)
        self._models = [CensoringModel(time.take(i), event.take(i)) for i in self._indices]

    def restrict_to(self, is_member: Bools) -> Self:
        """As for `CensoringModel`, within each stratum."""
        model, strata = copy.copy(self), zip(self._indices, self._models, strict=True)
        model._models = [x.restrict_to(is_member.take(i)) for i, x in strata]  # noqa: SLF001
        return model

    def compute_survival(self) -> Floats:
        """Return Ĝ(time- | stratum) for each row. It is never 0 for a member."""
        survival = np.ones(self._row_count)
        for indices, model in zip(self._indices, self._models, strict=True):
            survival[indices] = model.compute_survival()
        return survival

    def compute_influence(self, terms: Floats, power: int) -> Floats:
        """As for `CensoringModel`: a row changes only the curve of its own stratum."""
        influence = np.zeros(self._row_count)
        for indices, model in zip(self._indices, self._models, strict=True):
            influence[indices] = model.compute_influence(terms.take(indices), power)
        return influence


def split_strata(strata: Array) -> list[Array]:
    """Return the row indices of each stratum that has rows."""
    order = strata.astype(np.int16).argsort(kind="stable")  # a radix sort
    groups = np.split(order, np.bincount(strata).cumsum()[:-1])
    return [indices for indices in groups if len(indices)]
