"""DeLong's variance, and the result that the AUC and the partial AUC share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from .._inference import (
    Estimate,
    InferenceOptions,
    UnavailableInterval,
    Uncertainty,
    create_estimate,
)
from .._pair_counting import Pairs
from .._types import Floats
from ..association import PairScores
from .diagnostic_data import DiagnosticData


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Area(Estimate):
    """An area under the ROC curve, which also gives the numbers of pairs, as ``pairs``."""

    _data: DiagnosticData

    @property
    def n_cases(self) -> int:
        """The number of cases among the analysed rows; the rest are controls."""
        return self._data.n1

    @cached_property
    def pairs(self) -> Pairs:
        """The pairs of each type in the whole sample; those within a group tie on the outcome."""
        n1, n0 = self._data.n1, self._data.n0
        _, cases, controls = self._data.tabulate_markers()
        tied = int(cases @ controls)
        concordant = int(cases @ controls.cumsum()) - tied
        tied_both = int(cases @ cases + controls @ controls - self.n) // 2
        tied_outcome = math.comb(n1, 2) + math.comb(n0, 2) - tied_both
        return Pairs(concordant, n1 * n0 - concordant - tied, tied, tied_outcome, tied_both)


def compute_delong_variance(data: DiagnosticData, V10: Floats, V01: Floats) -> float:
    """S10/n1 + S01/n0, from the centred structural components of the cases and the controls."""
    S10 = V10 @ data.cases.apply_counts(V10) / (data.n1 - 1)
    S01 = V01 @ data.controls.apply_counts(V01) / (data.n0 - 1)
    return float(S10 / data.n1 + S01 / data.n0)


def create_area_estimate(
    value: float,
    V10: Floats,
    V01: Floats,
    data: DiagnosticData,
    options: InferenceOptions,
    description: str,
) -> Area:
    """Create the result. ``V10`` and ``V01`` have a value for each distinct marker of a group."""
    if min(data.n1, data.n0) < 2:
        reason = "a standard error requires 2 cases and 2 controls"
        message = f"{reason}, but status has {data.format_group_sizes()}"
        uncertainty = Uncertainty(None, math.nan, no_influence_reason=message)
        options = replace(options, interval=UnavailableInterval(reason))
    else:
        standard_error = math.sqrt(compute_delong_variance(data, V10, V01))
        uncertainty = Uncertainty(partial(_compute_influence, data, V10, V01), standard_error)
    return create_estimate(
        value,
        uncertainty,
        data.rows,
        options,
        result_type=Area,
        description=description,
        details={"groups": data.format_group_sizes()},
        _data=data,
    )


def create_area_scores(
    data: DiagnosticData,
    area: float,
    V10: Floats,
    V01: Floats,
    untied_count: float,
    u0: float = 1.0,
    start: float = 0.0,
    within: Floats | float = 1.0,
) -> PairScores:
    """The score interval's input, for the mean sensitivity at false-positive rates in [start, u0].

    The cases are compared with the top m controls, and ``within`` is each control's share in those.
    """
    n1, n0, m = data.n1, data.n0, data.n0 * u0
    is_case = np.arange(len(V10) + len(V01)) < len(V10)
    comparable = np.full(len(is_case), 1 / n1)
    comparable[len(V10) :] = within / m
    size = None
    if len(is_case) < n1 + n0:
        groups = data.cases, data.controls
        size = np.concatenate([x.apply_counts(np.ones(len(x.values), np.intp)) for x in groups])
    return PairScores(
        concordant=(np.concatenate((V10 / n1, V01 / n0)) + area * comparable) / (u0 - start),
        comparable=comparable,
        outcome_ranks=is_case - n1 / (n1 + n0),
        tied_proportion=1 - 2 * untied_count / ((n1 + m) * (n1 + m - 1)),
        to_row_order=data.to_row_order,
        size=size,
    )


def _compute_influence(data: DiagnosticData, V10: Floats, V01: Floats) -> Floats:
    """Dividing by √(n(n - 1)) in place of n makes the sum of squares equal DeLong's variance."""
    n1, n0 = data.n1, data.n0
    return data.expand_to_rows(V10 / math.sqrt(n1 * (n1 - 1)), V01 / math.sqrt(n0 * (n0 - 1)))
