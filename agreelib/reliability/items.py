"""A questionnaire's validated items, and their sufficient statistics."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import _inference, _validation
from .._blocks import split_rows
from .._errors import UndefinedError
from .._types import Array, Bools, Floats, Ints, TableLike
from .em import EM_ITEM_LIMIT_REASON, MAX_EM_ITEMS, compute_em_moments, find_missing_patterns
from .moments import Moments, compute_pairwise_covariances

MAX_ITEMS = 1000  # for a covariance matrix


@dataclass(frozen=True)
class ItemData:
    """The analysed rows of scores, with a sign of -1 for each reverse-scored item."""

    values: Array  # floats, or small integers; not reversed; NaN for missing
    signs: Floats
    labels: pd.Index
    rows: _validation.Rows
    column: _validation.Column  # all the rows, with the origin and unit of the values
    is_complete: bool

    @property
    def description(self) -> str:
        if min(self.signs) > 0:
            return f"{len(self.signs)} items"
        reversed_labels = _validation.format_values(self.labels[self.signs < 0], 10)
        return f"{len(self.signs)} items, with {reversed_labels} reversed"

    def compute_means(self) -> Floats:
        """Return the keyed items' means in the input's units. Reversal uses all items' range."""
        means, scores = self.moments.means.copy(), self.column.values
        if (is_reversed := self.signs < 0).any():
            means[is_reversed] = np.nanmin(scores) + np.nanmax(scores) - means[is_reversed]
        return self.column.origin + self.column.unit * means

    def compute_sums(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return, of complete centred scores, Σx and Σx² by subject; Σx·total and Σx² by item."""
        n, k = self.values.shape
        totals, subject_squares = np.empty(n), np.empty(n)
        products, item_squares = np.zeros(k), np.zeros(k)
        ones = np.ones(max(k, self._blocks[0].stop))
        for rows, block in self._iterate_blocks(self._offsets):
            products += np.matmul(block, self.signs, out=totals[rows]) @ block
            np.square(block, out=block)
            np.matmul(block, ones[:k], out=subject_squares[rows])
            item_squares += ones[: len(block)] @ block
        return totals, subject_squares, products * self.signs, item_squares

    @cached_property
    def moments(self) -> Moments:
        """The means before reversal, and the keyed items' covariance matrix."""
        if len(self.signs) > MAX_ITEMS:
            raise ValueError(
                f"items has {len(self.signs):,} columns, and the limit here is {MAX_ITEMS:,}. If "
                "the columns are subjects, transpose the table; cronbach_alpha has no limit"
            )
        if not self.is_complete:
            return self._estimate_incomplete_moments()
        products = sum(block.T @ block for _, block in self._iterate_blocks(self._offsets))
        signs, n = np.outer(self.signs, self.signs), self.rows.n
        covariance = products * signs / n

        def compute_influence(gradient: Floats) -> Floats:
            blocks = self._iterate_blocks(self._offsets)
            forms = [np.einsum("ij,ij->i", x @ (gradient * signs), x) for _, x in blocks]
            return (np.concatenate(forms) - np.vdot(gradient, covariance)) / n

        return Moments(np.sum(self._offsets, axis=0), covariance, compute_influence)

    def compute_correlations(self) -> tuple[Floats, Floats]:
        """Return the keyed items' correlation matrix, and their SDs."""
        sd = np.sqrt(self.moments.covariance.diagonal())
        if not sd.all():
            names = _validation.format_values(self.labels[sd == 0])
            raise self.create_undefined_error(f"items has constant columns ({names}): remove them")
        return self.moments.covariance / np.outer(sd, sd), sd

    @property
    def effective_n(self) -> float:
        """The mean number of rows in which a pair of items is observed."""
        if self.is_complete:
            return self.rows.n
        counts = (k := len(self.signs)) - np.count_nonzero(self._is_missing, axis=1)
        return float(counts @ (counts - 1) / (k * (k - 1)))

    def format_missing_data(self) -> dict[str, str]:
        """Return the display's field on incomplete rows, if there are any."""
        if self.is_complete:
            return {}
        count = self._is_missing.any(axis=1).sum()
        is_wide = len(self.signs) > MAX_EM_ITEMS
        reason = EM_ITEM_LIMIT_REASON if is_wide else self.moments.fallback_reason
        method = f"pairwise covariances, because {reason}" if reason else "EM covariances"
        rows = _inference.format_count(int(count), "row")
        return {"incomplete": f"{rows}, used through {method}"}

    def create_undefined_error(self, message: str) -> UndefinedError:
        """Return an error about the analysed rows, with the number of dropped rows."""
        suffix = _validation.format_dropped_rows(self.rows.n, self.rows.total)
        return UndefinedError(message + suffix)

    def require_variance(self, total_variance: float, item_variance_sum: float) -> None:
        """Raise if the variance of the total score is 0 up to rounding."""
        if total_variance < -1e-13 * item_variance_sum and not self.is_complete:
            raise self.create_undefined_error(
                "items: the pairwise covariances of the incomplete rows give the total score a "
                "negative variance. Check for items that need reverse=, or pass items.dropna()"
            )
        if not total_variance > 1e-13 * item_variance_sum:
            raise self.create_undefined_error(
                "items: every subject has the same total score, so its variance is 0. Check for "
                "constant columns, and for items that need reverse="
            )

    def compute_pairwise_sums(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the influence values of 1ᵀS1 and tr S, and the row sums and diagonal of S.

        S is the pairwise covariance matrix, which is never formed: it is bilinear, so the items
        that are missing in the same rows are summed first.
        """
        (n, k), (scores, _) = self.values.shape, self._center_incomplete_scores()
        codes = find_missing_patterns(np.isnan(scores.T))[1]
        sums = pd.DataFrame(scores.T).groupby(codes).sum(min_count=1).to_numpy().T
        representatives = np.unique(codes, return_index=True)[1]
        total_influence, row_sums = np.zeros(n), np.empty(k)
        for block in np.array_split(np.arange(k), 1 + k * len(representatives) // 2**19):
            self._require_pairs(block, representatives)
            covariance, compute_influence = compute_pairwise_covariances(scores[:, block], sums)
            row_sums[block] = covariance.sum(axis=1)
            total_influence += compute_influence(np.ones_like(covariance))
        squares, counts = scores**2, np.isfinite(scores).sum(axis=0)
        divisors = (counts - 1) * n / (n - 1)
        trace_influence = np.nansum((squares - np.nanmean(squares, axis=0)) / divisors, axis=1)
        return total_influence, trace_influence, row_sums, np.nansum(squares, axis=0) / divisors

    def _estimate_incomplete_moments(self) -> Moments:
        self._require_pairs(columns := np.arange(len(self.signs)), columns)
        scores, means = self._center_incomplete_scores()
        try:
            moments = compute_em_moments(scores)
        except UndefinedError as error:
            return Moments(means, *compute_pairwise_covariances(scores, scores), str(error))
        return replace(moments, means=means + moments.means * self.signs)

    def _center_incomplete_scores(self) -> tuple[Floats, Floats]:
        """Return the keyed scores minus their observed means, and those means before reversal."""
        minima = np.fmin.reduce(self.values)  # subtracted first, to avoid cancellation
        scores = self.values - minima
        sums = sum(np.fmax(scores[rows], 0).sum(axis=0) for rows in split_rows(*scores.shape))
        offsets = sums / (len(scores) - np.count_nonzero(self._is_missing, axis=0))
        scores -= offsets
        scores *= self.signs
        return scores, minima + offsets

    @cached_property
    def _is_missing(self) -> Bools:
        return np.isnan(self.values)

    def _require_pairs(self, first: Ints, second: Ints) -> None:
        """Raise unless each column in ``first`` shares 2 rows with each column in ``second``."""
        if np.count_nonzero(~self._is_missing.any(axis=1)) >= 2:
            return
        a, b = (1.0 - self._is_missing.take(x, axis=1) for x in (first, second))
        if len(pairs := np.argwhere((a.T @ b < 2) & (first[:, None] != second))):
            labels = self.labels[[first[pairs[0, 0]], second[pairs[0, 1]]]]
            raise UndefinedError(
                f"items {_validation.format_values(labels)} are observed together in fewer than 2 "
                "rows, so their covariance is not identified: remove one of them"
            )

    @cached_property
    def _offsets(self) -> list[Floats]:
        """The vectors whose successive subtraction centres the items."""
        if (sums := self.column.sums) is None:
            sums = np.einsum("ij->j", self.values)
        first_row, means = self.values[0], sums / self.rows.n
        if self.values.dtype != float or (abs(first_row - means) > 1e-3 * abs(means)).all():
            return [means]  # sums of small integers are exact
        # An item may be constant or far from 0: subtracting its first value avoids cancellation.
        block_sums = [np.einsum("ij->j", block) for _, block in self._iterate_blocks([first_row])]
        return [first_row, np.sum(block_sums, axis=0) / self.rows.n]

    @cached_property
    def _blocks(self) -> list[slice]:
        """Slices of rows, larger than usual because NumPy buffers columns of under 8,192 values."""
        return split_rows(len(self.values), len(self.signs) // 3 + 1)

    def _iterate_blocks(self, offsets: list[Floats]) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of rows minus ``offsets``. Each block overwrites the previous one."""
        # NumPy is fastest along a long axis, so few items are stored in column-major order.
        shape = self._blocks[0].stop, len(self.signs)
        is_row_major = self.values.flags.c_contiguous and shape[1] > 12
        buffer = np.empty(shape, order="C" if is_row_major else "F")
        for rows in self._blocks:
            block = self.values[rows]
            for offset in offsets:
                block = np.subtract(block, offset, out=buffer[: len(block)])
            yield rows, block


def read_items(items: TableLike, reverse: Any, *, listwise: bool = False) -> ItemData:
    """Validate items and their scoring key. Drop empty rows, or if ``listwise`` incomplete ones."""
    table = _validation.read_number_table("items", items, for_items=True)
    labels = pd.Index(table.labels)
    signs = np.ones(len(labels))
    # A dict is not read as a list, since all its keys would be reversed, whatever their values.
    is_list = pd.api.types.is_list_like(reverse) and not isinstance(reverse, dict)
    for label in reverse if is_list else [] if reverse is None else [reverse]:
        is_label = pd.api.types.is_hashable(label) and not isinstance(label, bool | np.bool_)
        if not (is_label and label in labels):
            raise ValueError(
                f"reverse names {_validation.format_value(label)}, which is not a column of "
                f"items: choose from {_validation.format_values(labels, 30)}"
            )
        signs[labels.get_loc(label)] = -1
    rows, is_complete = _select_rows(table, labels, listwise)
    if rows.n < 2:
        raise UndefinedError(
            f"items has {rows.n} of {rows.total} rows usable, and a variance needs at least 2"
        )
    return ItemData(rows.select(table.values), signs, labels, rows, table, is_complete)


def _select_rows(
    table: _validation.Column, labels: pd.Index, listwise: bool
) -> tuple[_validation.Rows, bool]:
    """Return the rows to analyse, and whether all of them are complete."""
    rows = _validation.Rows(len(table.values), table.index, source=table.source)
    if table.missing is None:
        return rows, True
    is_missing = np.isnan(table.values)
    if len(empty := labels[is_missing.all(axis=0)]):
        raise UndefinedError(
            f"items has empty columns ({_validation.format_values(empty)}), so it has 0 "
            f"complete rows of {rows.total:,}: remove them"
        )
    complete, nonempty = rows.restrict_to(~table.missing), rows.restrict_to(~is_missing.all(axis=1))
    if listwise and 2 * complete.n < nonempty.n:
        raise UndefinedError(
            f"items has {complete.n:,} complete rows of {nonempty.n:,} with data, so listwise "
            "deletion would drop over half. Pass items.dropna() to analyse only those rows, or "
            "use mcdonald_omega or cronbach_alpha, which use incomplete rows"
        )
    return (complete, True) if listwise else (nonempty, complete.n == nonempty.n)
