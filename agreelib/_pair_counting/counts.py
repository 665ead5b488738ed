"""The input and result types of pair counting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from .. import _blocks
from .._types import Array


def create_zeros(n: int, dtype: type = np.int32) -> Array:
    """Return read-only zeros that occupy no memory: the counts of a type of tie that is absent."""
    return np.ndarray(n, dtype, bytes(8), strides=(0,))


def is_zeros(values: Array) -> bool:
    """Whether ``values`` is from `create_zeros`."""
    return values.strides == (0,)


def scatter_values(values: Array, indices: Array, n: int) -> Array:
    """Return n counts, with ``values`` at ``indices`` and 0 elsewhere."""
    if is_zeros(values):
        return create_zeros(n, values.dtype.type)
    result = np.zeros(n, values.dtype)
    result[indices] = values
    return result


class Sample(NamedTuple):
    """The input of a counting algorithm. A weight is None (all 1), a mask or an int64 array."""

    outcome: Array
    marker: Array
    event: Array | None = None
    strata: Array | None = None
    earlier_weight: Array | None = None
    later_weight: Array | None = None


class Pairs(NamedTuple):
    """The numbers, or total weights, of the five types of pair. The first three are comparable."""

    concordant: float
    discordant: float
    tied_marker: float
    tied_outcome: float
    tied_both: float


class ComparableCounts(NamedTuple):
    """Comparable pairs, split by marker order: an array of counts by subject for each."""

    concordant: Array
    discordant: Array
    tied_marker: Array

    @property
    def comparable(self) -> Array:
        return self.concordant + self.discordant + self.tied_marker


@dataclass(frozen=True)
class SubjectLayout:
    """How the entries of the engine's arrays correspond to subjects.

    Counts stay in the order in which they were computed, because a total does not depend
    on it. Either the entries are the subjects after each of ``orders`` is applied in turn; or
    subject k shares entry ``cell[k]`` with its duplicates, ``size`` of them in all; or, with
    neither, entry k is subject k.
    """

    n: int
    orders: list[Array] = field(default_factory=list)
    cell: Array | None = None
    size: Array | None = None

    def sum_values(self, values: Array) -> float:
        """The sum over subjects of a quantity given by entry."""
        values = values[:1] if is_zeros(values) else values
        return (values.sum() if self.size is None else values @ self.size).item()

    def sum_squares(self, values: Array) -> float:
        """The sum over subjects of the square of a quantity given by entry."""
        return float(values @ (values if self.size is None else values * self.size))

    def to_subject_order(self, values: Array) -> Array:
        """A quantity given by entry, as one value for each subject in the caller's order."""
        if self.orders:
            return scatter_values(values, self._compose_orders(), self.n)
        return values if self.cell is None else values.take(self.cell)

    def to_entry_order(self, values: Array) -> Array:
        """The inverse of `to_subject_order`. A shared entry takes any one subject's value."""
        if self.cell is not None and self.size is not None:
            shared = np.empty(len(self.size), values.dtype)
            shared[self.cell] = values
            return shared
        return values.take(self._compose_orders()) if self.orders else values

    def _compose_orders(self) -> Array:
        """Replace ``orders`` by one order. A standard error alone never needs it."""
        self.orders[:] = [reduce(np.take, self.orders)]
        return self.orders[0]


@dataclass(frozen=True)
class PairCounts:
    """The number, or total weight, of each subject's pairs, indexed by ``layout``.

    ``as_earlier`` holds the comparable pairs in which the subject has the smaller outcome, and
    ``as_later`` those in which it has the larger, so either sums to the sample's total.
    ``tied_outcome`` (markers differ) and ``tied_both`` hold the pairs of events at one time.
    These have no earlier member: both subjects list them, and they sum to twice the total.
    """

    as_earlier: ComparableCounts
    as_later: ComparableCounts
    tied_outcome: Array
    tied_both: Array
    layout: SubjectLayout

    @cached_property
    def totals(self) -> Pairs:
        """The pairs of each type in the whole sample."""
        doubled = map(self.layout.sum_values, (self.tied_outcome, self.tied_both))
        tied = (x // 2 if isinstance(x, int) else x / 2 for x in doubled)
        return Pairs(*map(self.layout.sum_values, self.as_earlier), *tied)

    @property
    def as_either(self) -> ComparableCounts:
        """All of each subject's comparable pairs."""
        return ComparableCounts(*map(np.add, self.as_earlier, self.as_later, strict=True))

    @property
    def arrays(self) -> tuple[Array, ...]:
        return (*self.as_earlier, *self.as_later, self.tied_outcome, self.tied_both)

    @classmethod
    def from_arrays(cls, arrays: Sequence[Array], layout: SubjectLayout) -> PairCounts:
        return cls(
            ComparableCounts(*arrays[:3]),
            ComparableCounts(*arrays[3:6]),
            arrays[6],
            arrays[7],
            layout,
        )

    def clear_censored(self, is_event: Array) -> None:
        """Zero the sums that need an event, in place. ``is_event`` is in entry order."""
        for sums in (*self.as_earlier, self.tied_outcome, self.tied_both):
            if not is_zeros(sums):
                sums *= is_event

    def map_subjects(self, formula: Callable[[PairCounts], Array]) -> Array:
        """Apply a formula that uses only each subject's own counts, in cache-sized blocks."""
        if len(self.tied_both) <= _blocks.BLOCK_SIZE:
            return formula(self)
        return _blocks.map_blocks(
            lambda *arrays: formula(self.from_arrays(arrays, self.layout)), *self.arrays
        )

    def to_subject_order(self) -> PairCounts:
        """The same counts with one entry for each subject, in the caller's order."""
        arrays = [self.layout.to_subject_order(values) for values in self.arrays]
        return self.from_arrays(arrays, SubjectLayout(self.layout.n))
