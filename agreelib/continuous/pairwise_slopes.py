"""Order statistics of the slopes between all pairs of points, in linear memory.

A pair's direction is (Δx, Δy), signed so that Δx + Δy > 0; pairs with Δx + Δy = 0 are omitted.
Directions are ordered by t = (Δy - Δx)/(Δy + Δx), so slopes below -1 follow the vertical. The pairs
that precede a direction are the discordant pairs of x + y and the residuals about that direction.
"""

import math
from fractions import Fraction

import numpy as np

from .._blocks import map_blocks, split_rows
from .._pair_counting import PairCounts, count_pairs
from .._pair_counting.sorting import sort_stably
from .._types import Floats, Ints

_ENUMERATION_THRESHOLD = 200  # up to this number of points, all pairs are sorted
_PAIRS_PER_POINT = 4  # the size of the random sample of pairs, and of a range that is listed


class PairwiseSlopes:
    """The ``count`` ordered slopes of a sample. The random sample affects only the running time."""

    def __init__(self, x: Floats, y: Floats) -> None:
        x, y = convert_to_grid(np.array([x - x.min(), y - y.min()]), _get_error(x, y))
        # The points are stored in order of x + y, then of y, so that no count has to sort them.
        order = sort_stably(y)[0]
        by_sum, starts = sort_stably((x + y)[order])
        self.order = order[by_sum]
        self.x, self.y = x[self.order], y[self.order]
        self.sums, n = self.x + self.y, len(x)
        self._points = np.column_stack([self.x, self.y, self.sums])  # one cache line for a gather
        self._ranges: list[tuple[int, Floats]] = []  # a rank, and the directions from that rank on
        if n <= _ENUMERATION_THRESHOLD:
            self._ranges.append((0, self._sort_pairs(*np.triu_indices(n, 1))))
            self.count = len(self._ranges[0][1])
            return
        sizes = np.diff(np.flatnonzero(starts), append=n)
        self.count = (n * n - int(sizes @ sizes)) // 2
        sample = self._sort_pairs(
            *np.random.default_rng(0).integers(n, size=(2, _PAIRS_PER_POINT * n), dtype=np.int32)
        )
        self._sample = np.vstack([(1, -1), sample, (-1, 1)])
        self._keys = map_blocks(_compute_sort_keys, self._sample)
        self._descending = sort_stably(-self.sums)[0]

    def count_pairs(self, direction: Floats) -> PairCounts:
        """Discordant pairs precede ``direction``, and those with a tied marker are parallel."""
        return count_pairs(self.sums, self._compute_residuals(direction))

    def has_more_ties(self, direction: Floats, threshold: float) -> bool:
        """Return whether over ``threshold`` pairs are parallel to ``direction``."""
        residuals = np.sort(self._compute_residuals(direction))
        repeat_count = int(np.count_nonzero(residuals[1:] == residuals[:-1]))
        bound = repeat_count**2  # of the tied pairs
        return bound > threshold and self.count_pairs(direction).totals.tied_marker > threshold

    def select_direction(self, rank: int) -> Floats:
        """Return the direction at ``rank``, which is from 0 to count - 1."""
        for start, directions in self._ranges:
            if start <= rank < start + len(directions):
                return directions[rank - start]
        # Invariant: the pairs strictly between the two sampled directions have ranks start to stop.
        low, high, start, stop = 0, len(self._sample) - 1, 0, self.count
        limit = _PAIRS_PER_POINT * len(self.x)
        while stop - start > limit and high - low > 1:
            fraction = (rank - start) / (stop - start)
            overshoot = 6 if fraction < 0.5 else -6  # so that the farther end moves
            index = min(max(low + round(fraction * (high - low)) + overshoot, low + 1), high - 1)
            totals = self.count_pairs(self._sample[index]).totals
            before, through = int(totals.discordant), int(totals.discordant + totals.tied_marker)
            if before <= rank < through:
                return self._sample[index]
            if rank < before:
                high, stop = int(self._keys.searchsorted(self._keys[index], "left")), before
            else:
                low, start = int(self._keys.searchsorted(self._keys[index], "right")) - 1, through
        if stop - start > 16 * limit:  # adjacent in the sample, so equal up to rounding error
            return self._sample[max(low, 1)]
        directions = self._list_directions(self._sample[low], self._sample[high])
        self._ranges.append((start, directions))
        return directions[min(rank - start, len(directions) - 1)]

    def select_slope(self, rank: int) -> float:
        """Return the slope at ``rank``: infinite out of range, and from the vertical on."""
        if not 0 <= rank < self.count:
            return math.copysign(math.inf, rank)
        run, rise = self.select_direction(rank)
        return float(rise / run) if run > 0 else math.inf

    def _compute_residuals(self, direction: Floats) -> Floats:
        if direction[0] == -direction[1]:  # an end of the order
            return direction[0] * self.sums
        return direction[0] * self.y - direction[1] * self.x

    def _sort_pairs(self, i: Ints, j: Ints) -> Floats:
        """Return the ordered directions of the pairs of points (i, j)."""
        directions, count = np.empty((len(i), 2)), 0
        for block in split_rows(len(i), 3):
            run, rise, change = (self._points.take(j[block], 0) - self._points.take(i[block], 0)).T
            sign, is_kept = np.sign(change), change != 0
            rows = slice(count, count := count + int(np.count_nonzero(is_kept)))
            directions[rows, 0], directions[rows, 1] = (sign * run)[is_kept], (sign * rise)[is_kept]
        keys = map_blocks(_compute_sort_keys, directions[:count])
        return directions.take(sort_stably(keys)[0], axis=0)

    def _list_directions(self, low: Floats, high: Floats) -> Floats:
        """The pairs strictly between two directions: those whose residuals change order."""
        first = self._descending[sort_stably(self._compute_residuals(low)[self._descending])[0]]
        second = sort_stably(self._compute_residuals(high))[0]
        ranks = np.empty_like(second)
        ranks[second] = np.arange(len(second))
        return self._sort_pairs(*first[list_inversions(ranks[first])])


def list_inversions(permutation: Ints) -> Ints:
    """Return the two rows of indices i, j of all inversions, in time linear in their number.

    The members of an inversion are closer than twice the larger of their displacements, so each
    entry searches that far. The displacements sum to at most twice the number of inversions.
    """
    n, parts = len(permutation), []
    displacement = permutation - np.arange(n)
    for block in split_rows(n, 8):
        lengths = 2 * abs(displacement[block])
        i = np.arange(block.start, block.stop).repeat(lengths)
        distance = np.arange(1, len(i) + 1) - (lengths.cumsum() - lengths).repeat(lengths)
        sign = np.sign(displacement[block]).repeat(lengths)
        j = i + sign * distance
        is_inversion = sign * (permutation[i] - permutation.take(j, mode="clip")) > 0
        # The member that moves farther lists the pair; in a tie, the one that moves right.
        is_owner = sign * (displacement[i] + displacement.take(j, mode="clip")) >= (sign < 0)
        found = np.flatnonzero(is_inversion & is_owner & (j >= 0) & (j < n))
        parts.append(np.array([i[found], j[found]]))
    return np.hstack(parts)


def convert_to_grid(values: Floats, error: float) -> Floats:
    """Return non-negative ``values`` as whole multiples of a common step, if there is one.

    Slopes that are equal in decimal arithmetic are then equal in floating point. ``error`` is the
    rounding error of the values. There are under 2²⁴ steps, so products are exact.
    """
    fractions, error = values / values.max(), error / values.max()
    step_count, max_count = 1, int(math.sqrt(0.2 / error))
    while True:
        multiples = fractions * step_count
        distances = abs(multiples - np.rint(multiples))
        if distances.max() <= error * step_count:
            return np.rint(multiples)
        farthest = Fraction(multiples.flat[distances.argmax()])
        factor = farthest.limit_denominator(max(max_count // step_count, 1)).denominator
        if factor == 1:
            return values
        step_count *= factor


def _compute_sort_keys(directions: Floats) -> Floats:
    run, rise = directions.T
    with np.errstate(divide="ignore"):
        return (rise - run) / abs(rise + run)


def _get_error(x: Floats, y: Floats) -> float:
    return 2.0**-50 * max(abs(x).max(), abs(y).max())
