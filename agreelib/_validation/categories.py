"""Encode several raters' labels on one list of categories."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._types import Floats, Ints, TableLike
from .columns import Column, Rows, align_columns, compute_nan_bounds
from .containers import read_table, read_vector, split_columns
from .labels import (
    encode_labels,
    normalize_label,
    parse_padded_numeral,
    validate_missing_markers,
    validate_spellings,
)
from .layout import validate_layout
from .messages import find_text_remedy, format_value, format_values
from .missing_codes import MISSING_CODES, validate_missing_codes

MAX_CATEGORIES = 1000  # a kappa needs a weight for each pair of categories

_POOLING_THRESHOLD = 10_000  # rows; with more, the cost per rater is negligible
_POOLED_DTYPES = {np.dtype(bool), np.dtype(np.int64), np.dtype(float)}
_READ_CSV_NA_VALUES = {"None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "#N/A"}
_REMEDY = "list every category in categories=[…]"
_USE_CONTINUOUS = "For measurements use icc, lin_ccc, bland_altman or krippendorff_alpha"


@dataclass(frozen=True)
class RatingData:
    """Several raters' labels, encoded on one list of categories."""

    rows: Rows
    codes: list[Ints]  # an array for each rater, with -1 where a rating is missing
    categories: list[Any]
    scores: Floats | None  # each category's position on the scale; None if they are unordered
    is_complete: bool  # no rating is missing


def read_rating_table(
    name: str,
    data: TableLike,
    categories: Any = None,
    order_for: str | None = None,
    continuous: bool = False,
) -> RatingData:
    """Apply `read_ratings` to a table with a column for each rater."""
    table = read_table(name, data, 2)
    if (data := _read_pooled_ratings(table, categories, order_for)) is not None:
        return data
    raters = list(map(encode_labels, split_columns(table)))
    if categories is None and table.source is None:
        pairs = [(_convert_to_scores(rater.labels), rater.values) for rater in raters]
        pooled = np.concatenate([scores for scores, _ in pairs])
        table = replace(table, bounds=compute_nan_bounds(pooled))
        validate_layout(table, lambda rows: np.array([x[codes[rows]] for x, codes in pairs]).T)
    data = read_ratings(name, raters, categories, order_for, continuous)
    return replace(data, rows=replace(data.rows, source=table.source))


def read_ratings(
    name: str,
    raters: Sequence[Column],
    categories: Any = None,
    order_for: str | None = None,
    continuous: bool = False,
) -> RatingData:
    """Encode columns from `read_labels` alike. ``order_for`` names the option that needs order.

    Declared categories are equally spaced, numbers are sorted and score their own value, and
    text stays in order of first appearance. ``continuous`` lifts the limit on categories.
    """
    rows, columns = align_columns(*raters)
    declared = None if categories is None else _read_categories(categories)
    if any(str in set(map(type, x)) for x in (declared or (), *(c.labels for c in columns))):
        columns, declared = _parse_text_labels(name, columns, declared)
    declared = declared or _get_categorical_order(name, columns)
    levels = declared or list(dict.fromkeys(x for column in columns for x in column.labels))
    if len(levels) > MAX_CATEGORIES and not continuous:
        raise ValueError(
            f"{name}: there are {len(levels):,} different values, and the limit is "
            f"{MAX_CATEGORIES:,} categories. {_USE_CONTINUOUS}"
        )
    is_numeric = all(issubclass(kind, Real) for kind in set(map(type, levels)))
    if categories is None and is_numeric and levels and {min(levels), max(levels)} & MISSING_CODES:
        values = [np.array([*c.labels, np.nan], dtype=float)[c.values] for c in columns]
        validate_missing_codes(name, values, levels, _REMEDY)
    scores = None if declared is None else np.arange(len(levels), dtype=float)
    if declared is None and is_numeric:
        levels.sort()
        # Integers above 2**53 would merge as floats, and only their differences matter.
        origin = levels[0] if levels and type(levels[0]) is int and abs(levels[0]) > 2**52 else 0
        scores = np.array([label - origin for label in levels], dtype=float)
        if order_for not in (None, "level='ordinal'") and np.isinf(scores).any():
            for column in columns:
                column.reject_labels(math.isinf, f"{order_for} needs finite ratings")
    codes = _encode_columns(columns, levels)
    if declared is None and is_numeric and order_for is None and len(levels) > 6:
        _validate_not_measurements(name, codes, levels)
    if declared is None and not (continuous and is_numeric):
        _validate_shared_labels(columns)
    if order_for and scores is None:
        remedy = next(filter(None, map(find_text_remedy, levels)), "")
        raise ValueError(
            f"{order_for} needs the order of the labels in {name} ({format_values(levels)}): list "
            f"them in ascending order in categories=[…], or pass ordered Categoricals. {remedy}"
        )
    return RatingData(rows, codes, levels, scores, all(x.missing is None for x in columns))


def _read_pooled_ratings(
    table: Column, categories: Any, order_for: str | None
) -> RatingData | None:
    """Encode a table of a few numeric grades as one column, which saves a fixed cost per rater.

    Return None if any check could depend on the column that a rating is in.
    """
    cells, (n, k) = table.values, table.values.shape
    dtypes = set(cells.dtypes) if isinstance(cells, pd.DataFrame) else {cells.dtype}
    if not (0 < n <= _POOLING_THRESHOLD and len(dtypes) == 1 and dtypes <= _POOLED_DTYPES):
        return None
    values = np.asarray(cells)
    column = encode_labels(Column(table.name, values.ravel(order="F")))
    levels = column.labels
    is_grade_scale = 0 < len(levels) <= 25 and max(map(abs, levels)) < 2**53
    if not (is_grade_scale and MISSING_CODES.isdisjoint(levels)):
        return None
    if categories is None and len(levels) > 2:  # with fewer, no rater can have labels of their own
        first, *others = (set(x) - {-1} for x in column.values.reshape(k, n)[:, :20].tolist())
        if any(map(first.isdisjoint, others)):
            return None
    if categories is None and table.source is None:
        table = replace(table, bounds=(min(levels), max(levels)))
        validate_layout(table, lambda rows: values[rows].astype(float))
    try:
        data = read_ratings(table.name, [column], categories, order_for)
    except ValueError:  # read by column, so that the error names the column and the row
        return None
    rows = Rows(n, table.index, source=table.source)
    return replace(data, rows=rows, codes=list(data.codes[0].reshape(k, n)))


def _convert_to_scores(levels: Sequence[Any]) -> Floats:
    """Return numeric labels as floats, and other labels as their codes, with NaN for code -1."""
    is_numeric = set(map(type, levels)) <= {int, float} and max(map(abs, levels), default=0) < 2**53
    return np.array([*(levels if is_numeric else range(len(levels))), np.nan])


def _read_categories(categories: Any) -> list[Any]:
    if not pd.api.types.is_list_like(categories) or isinstance(categories, set | frozenset | dict):
        raise TypeError(f"categories must be a list, lowest first, not {format_value(categories)}")
    levels = [normalize_label(x) for x in read_vector("categories", categories).values.tolist()]
    if None in levels or not 0 < len(levels) == len(set(levels)):
        raise ValueError(
            f"categories must list each category once, with none missing: {format_values(levels)}"
        )
    return levels


def _parse_text_labels(
    name: str, columns: list[Column], declared: list[Any] | None
) -> tuple[list[Column], list[Any] | None]:
    """Reject text that is unlikely to be a category, and parse numerals such as '0.50'."""
    levels = list(dict.fromkeys(label for column in columns for label in column.labels))
    parsed = [parse_padded_numeral(label) for label in declared or levels]
    if declared is None:
        numeral_count = sum(isinstance(label, Real) for label in set(parsed))
        for column in columns:
            validate_missing_markers(column, any("+" in str(label) for label in levels))
            if 2 * numeral_count > len(set(parsed)):
                problem = f"that is text among numbers. Correct it or, if it is valid, {_REMEDY}"
                column.reject_labels(lambda x: isinstance(parse_padded_numeral(x), str), problem)
        validate_spellings(name, levels, str.casefold, _REMEDY)
    if any(column.missing is not None for column in columns):
        absent = _READ_CSV_NA_VALUES.intersection(declared or {"None"}.intersection(levels))
        for label in absent.difference(*map(Column.get_used_labels, columns if absent else ())):
            raise ValueError(
                f"the category {label!r} never occurs in {name}, and some ratings are missing: "
                "pass read_csv keep_default_na=False. If no rater used that category, rename it"
            )
    if declared is not None and len(set(parsed)) < len(parsed):
        return columns, declared  # it lists both '1.1' and '1.10'
    validate_spellings(name, levels, parse_padded_numeral, _REMEDY)
    columns = [replace(c, labels=list(map(parse_padded_numeral, c.labels))) for c in columns]
    return columns, declared and parsed


def _get_categorical_order(name: str, columns: list[Column]) -> list[Any] | None:
    """Return the order that the ordered Categoricals share, or None if there is none."""
    orders = [list(column.labels) for column in columns if column.ordered]
    longest = max(orders, key=len, default=[])
    for order in orders:
        if list(filter(set(order).__contains__, longest)) != order:
            raise ValueError(
                f"the ordered Categoricals in {name} disagree ({format_values(order)} against "
                f"{format_values(longest)}): give one order in categories=[…]"
            )
    return longest or None


def _encode_columns(columns: list[Column], levels: list[Any]) -> list[Ints]:
    code_by_label, codes = {label: code for code, label in enumerate(levels)}, []
    for column in columns:
        if -1 in (mapping := [code_by_label.get(label, -1) for label in column.labels]):
            column.reject_labels(
                lambda label: label not in code_by_label,
                f"that is not one of the categories ({format_values(levels)}). Correct its "
                "spelling or letter case, or list it in categories or in read_csv's na_values",
            )
        codes.append(np.array([*mapping, -1]).take(column.values))
    return codes


def _validate_shared_labels(columns: list[Column]) -> None:
    """Reject a column that has no label in common with the others, if they share theirs."""
    rated = [column for column in columns if len(column.labels) > 0]
    # Two raters may use disjoint parts of a numeric scale, but text rarely matches no label.
    is_text_pair = len(rated) == 2 and any(isinstance(x, str) for c in rated for x in c.labels)
    if len(rated) < 3 and not is_text_pair:
        return
    counts = Counter(label for column in rated for label in column.labels)
    disjoint = [c for c in rated if len(c.labels) > 1 and all(counts[x] == 1 for x in c.labels)]
    if len(disjoint) == 1 + is_text_pair and np.count_nonzero(disjoint[0].values >= 0) >= 10:
        raise ValueError(
            f"{disjoint[0].name} ({format_values(disjoint[0].labels)}) has no label in common with "
            f"the other columns: remove or recode it or, if it is valid, {_REMEDY}"
        )


def _validate_not_measurements(name: str, codes: list[Ints], levels: list[Any]) -> None:
    """Reject numbers that rarely repeat or match, for a coefficient of exact agreement."""
    rating_count = sum(np.count_nonzero(column >= 0) for column in codes)
    has_many_levels, is_fractional = len(levels) > 25, any(label % 1 for label in levels)
    is_continuous = has_many_levels + is_fractional + (len(levels) > 0.6 * rating_count) >= 2
    if has_many_levels and not is_continuous:
        # The ranks of nominal codes have a correlation near their proportion of matches.
        pair = np.array([column[:5000] for column in codes[:2]])
        a, b = pair[:, (pair >= 0).all(axis=0)]
        can_correlate = len(a) >= 20 and np.ptp(a) > 0 and np.ptp(b) > 0
        is_continuous = can_correlate and np.corrcoef(a, b)[0, 1] - np.mean(a == b) > 0.5
    if is_continuous:
        raise ValueError(
            f"{name}: {len(levels)} different numbers among {rating_count:,} ratings look like "
            f"measurements. {_USE_CONTINUOUS}; if they are categories, {_REMEDY}"
        )
