"""The entry point: censoring, weights and delayed entry, over two counting algorithms."""

import math

import numpy as np

from .._blocks import map_blocks
from .._types import Array
from .counts import PairCounts, Sample, SubjectLayout, create_zeros, is_zeros, scatter_values
from .ranked import count_by_ranking
from .table import count_by_tabulation


def count_pairs(
    outcome: Array,
    marker: Array,
    *,
    event: Array | None = None,
    horizon: float | None = None,
    strata: Array | None = None,
    entry: Array | None = None,
    earlier_weight: Array | None = None,
    later_weight: Array | None = None,
) -> PairCounts:
    """Count each subject's pairs, by kind.

    The pair (i, j) is *comparable*, with i the *earlier* member, when i had its event, no later
    than the horizon, while j was at risk in the same stratum: ``entry[j] < outcome[i]``, and
    either ``outcome[i] < outcome[j]`` or j was censored at the same time. It is *concordant*
    when ``marker[i] < marker[j]``. Its weight is ``earlier_weight[i] * later_weight[j]``.

    For a risk score, pass it as `marker` and swap concordant with discordant, or pass
    ``-risk`` (``~risk`` for integers, which cannot overflow). Nothing is checked or modified.

    Parameters
    ----------
    outcome, marker : arrays of float64, int64 or uint64
        One value for each of at least one subject, without NaN. Only their order matters.
    event : array of bool, optional
        False where the outcome is censored.
    horizon : float, optional
        Events after it count as censored.
    strata : array of integers, optional
        A code for each subject's stratum.
    entry : array, optional
        The start of follow-up, strictly before `outcome`.
    earlier_weight, later_weight : arrays of finite, non-negative float64, optional
        Pass case weights as both. Inverse-probability weights belong to the earlier member
        alone, and `earlier_weight` is ignored where there is no event. The other members' weights
        are summed exactly after rounding to 2⁻⁶¹ of their total. `later_weight` can be a mask.

    Returns
    -------
    PairCounts
        Sums of pair weights, own weight included: integers without weights, floats with them.
        ``counts.to_subject_order()`` puts them in the order of the input.

    Examples
    --------
    >>> time, event = np.array([3, 1, 2, 2]), np.array([True, True, True, False])
    >>> counts = count_pairs(time, np.array([7, 5, 8, 9]), event=event).to_subject_order()
    >>> counts.as_earlier.concordant.tolist(), counts.as_later.discordant.tolist()
    ([0, 3, 1, 0], [1, 0, 0, 0])
    """
    if horizon is not None:
        event = outcome <= horizon if event is None else event & (outcome <= horizon)

    # First sum the weights of the other member of each subject's pairs. A censored subject is
    # never the earlier member, so its weight in that role is 0.
    earlier, earlier_unit = (
        (event, 1)
        if earlier_weight is None
        else _quantize(earlier_weight if event is None else earlier_weight * event)
    )
    later, later_unit = (None, 1) if later_weight is None else _quantize(later_weight)
    sample = Sample(outcome, marker, event, strata, earlier, later)
    counts = _sum_weights(sample) if entry is None else _sum_weights_at_risk(sample, entry)
    if earlier_weight is None and later_weight is None:
        return counts

    # Then multiply by the subject's own weight, which can differ within a cell of a table.
    if counts.layout.cell is not None and earlier_weight is not None:
        counts = counts.to_subject_order()
    layout, as_later = counts.layout, list(counts.as_later)
    as_event = [*counts.as_earlier, counts.tied_outcome, counts.tied_both]
    del counts, sample, earlier, later  # so that each array is freed as it is replaced
    _scale_sums(as_event, earlier_weight, later_unit, layout)
    _scale_sums(as_later, later_weight, earlier_unit, layout)
    return PairCounts.from_arrays([*as_event[:3], *as_later, *as_event[3:]], layout)


def _scale_sums(
    sums: list[Array], weight: Array | None, unit: float, layout: SubjectLayout
) -> None:
    """Multiply each array in ``sums`` by ``unit`` and by the subject's own ``weight``."""
    factor = unit if weight is None else layout.to_entry_order(weight) * unit
    for i in range(len(sums)):
        sums[i] = create_zeros(layout.n, float) if is_zeros(sums[i]) else sums[i] * factor


def _quantize(weight: Array) -> tuple[Array, float]:
    """Return the weights as integer multiples of a power of two, and that unit.

    Counts are differences of cumulative sums. Integer sums are faster and exact, so an empty
    set of pairs has a weight of exactly 0.
    """
    if weight.dtype == bool:
        return weight, 1.0
    exponent = math.frexp(weight.sum())[1] - 62
    unit = math.ldexp(1, max(exponent, -1074))  # at least the smallest float
    return map_blocks(lambda x: np.rint(x / unit).astype(np.int64), weight), unit


def _sum_weights(sample: Sample) -> PairCounts:
    """Count from a cross-tabulation if it is small, and otherwise by sorting."""
    return count_by_tabulation(sample) or count_by_ranking(sample)


def _sum_weights_at_risk(sample: Sample, entry: Array) -> PairCounts:
    """Count without entry times, then subtract the pairs that precede the later member's entry."""
    excess = _sum_weights_before_entry(sample, entry)
    counts = _sum_weights(sample).to_subject_order()
    for sums, subtrahend in zip(counts.arrays, excess, strict=False):
        if not is_zeros(sums):
            sums -= subtrahend
    return counts


def _sum_weights_before_entry(sample: Sample, entry: Array) -> list[Array]:
    """Sum each subject's pairs, in both roles, whose later member had not yet entered.

    Each subject is copied and censored at its entry time. The copy is comparable with exactly
    the events that occurred at or before that time.
    """
    outcome, marker, event, strata, earlier, later = sample
    n = len(outcome)
    events = np.arange(n) if event is None else np.flatnonzero(event)
    rows = np.concatenate((events, np.flatnonzero(entry >= outcome.min()))).astype(np.int32)
    is_event = np.arange(len(rows)) < len(events)
    del events
    if is_event.all():
        return []
    augmented = Sample(
        np.where(is_event, outcome[rows], entry[rows]),
        marker[rows],
        is_event,
        None if strata is None else strata[rows],
        is_event if earlier is None else earlier[rows] * is_event,
        ~is_event if later is None else later[rows] * ~is_event,
    )
    counts = _sum_weights(augmented)
    del augmented
    event_count = np.count_nonzero(is_event)
    roles = [slice(event_count)] * 3 + [slice(event_count, None)] * 3
    return [
        scatter_values(counts.layout.to_subject_order(values)[role], rows[role], n)
        for values, role in zip(counts.arrays, roles, strict=False)
    ]
