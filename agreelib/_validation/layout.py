"""Detect tables that are not subjects by scores: id columns, long format and totals."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations
from math import isnan
from typing import Any

import numpy as np

from .._types import Array
from .columns import Column
from .messages import format_value, format_values

type RowReader = Callable[[Any], Array]

_SAMPLE_QUANTILES = np.random.default_rng(0).random(200)  # a fixed stride could match a period
_HEADER = re.compile(
    r"(?P<id>(.*[\W_])?id|(?-i:.*[a-z]I[Dd])|(subj(ect)?|patient|participant|record|case)id|mrn)"
    r"|(?P<subject>(subj(ect)?|patient|participant|record|case)[\W_]?(no)?|unnamed: 0)"
    r"|(?P<total>(.*[\W_])?(total|sum|mean|average|avg)([\W_].*)?|score)",
    re.IGNORECASE,
)
_REMEDY = "If these are scores, pass .astype(float) + 1e-9 or, for categories, categories=[…]"


def validate_layout(table: Column, get_rows: RowReader) -> None:
    """Reject a column of totals, long format and a column of ids.

    ``get_rows`` returns the numeric rows at an indexer. Necessary conditions are tested on a
    subset of the rows first, so that a large valid table is not read in full.
    """
    name, headers, row_count = table.name, list(table.labels), len(table.values)
    roles = [_classify_header(header) if isinstance(header, str) else "" for header in headers]
    # A counter needs 10 consecutive values, and a unique key needs a grid cell for each row.
    level_count = table.bounds[1] - table.bounds[0] + 1
    may_be_long = row_count >= 20 and level_count >= row_count**0.5 and len(roles) <= 5
    if min(len(roles), row_count) < 2 or not (any(roles) or level_count >= 10 or may_be_long):
        return
    if roles.count("total") == 1 and _is_total(get_rows(slice(200)), j := roles.index("total")):
        raise ValueError(
            f"{name} column {format_value(headers[j])} is a total or mean of the others: remove it "
            "with .drop(columns=…). If it is a separate score, rename it"
        )
    if all(value % 1 > 0 for value in get_rows(slice(1))[0].tolist()):
        return
    if may_be_long and (key := [headers[j] for j in _find_key_columns(get_rows, row_count)]):
        raise ValueError(
            f"{name} is in long format: columns {format_values(key)} identify its rows. Reshape "
            f"it with pivot_ratings(data, value=…, subject=…, rater=…). {_REMEDY}"
        )
    if (index := _find_id_column(get_rows, row_count, roles)) is not None:
        raise ValueError(
            f"{name} column {format_value(headers[index])} holds ids or row numbers: move it to "
            f"the index with .set_index. {_REMEDY}"
        )


def validate_not_summary(table: Column) -> None:
    """Reject a correlation matrix, and a last row that is the sum of the other rows."""
    values = table.values
    n, k = values.shape
    if n == k > 2 and (values[0] % 1).any() and np.allclose(values, values.T, atol=0):
        raise ValueError(f"{table.name} is a correlation or covariance matrix: pass the scores")
    if n >= 10 and values[-1].min() > 2 * values[0].max() >= 0:
        sums = np.nansum(values[:-1], axis=0)
        if np.allclose(sums, values[-1], atol=0) and (values[:-1] < sums).any(axis=1).all():
            raise ValueError(
                f"{table.name} ends in a row that is the sum of all the others "
                f"({format_values(values[-1] * table.unit)}): remove it with .iloc[:-1]"
            )


@lru_cache(maxsize=1024)
def _classify_header(header: str) -> str:
    return str(match.lastgroup) if (match := _HEADER.fullmatch(header.strip())) else ""


def _is_total(rows: Array, index: int) -> bool:
    rows = rows[~np.isnan(rows).any(axis=1)]
    total, others = rows[:, index], np.delete(rows, index, axis=1)
    if len(rows) < 3 or others.shape[1] < 2:
        return False
    # A total computed after reversing items differs from the sum, but exceeds every item.
    is_sum = np.allclose(total, others.sum(axis=1)) or (total >= others.max(axis=1)).all()
    return bool(is_sum or (abs(total - others.mean(axis=1)) < 0.051).all())


def _find_key_columns(get_rows: RowReader, row_count: int) -> tuple[int, ...]:
    """Find two integer columns that form a unique key and fill 70% of their grid."""
    for size in (32, 1000, 30_000, row_count):  # a pair that fails on a prefix fails on all rows
        columns, pairs = get_rows(slice(size)).T.tolist(), []
        levels = [{x for x in set(column) if not isnan(x)} for column in columns]
        for i, j in combinations(range(len(columns)), 2):
            min_rows = 0.7 * len(levels[i]) * len(levels[j])
            if min_rows <= row_count and not any(x % 1 for x in levels[i] | levels[j]):
                keys = [x for x in zip(columns[i], columns[j], strict=True) if not isnan(sum(x))]
                is_grid = min(len(levels[i]), len(levels[j])) > 1 and len(keys) >= max(20, min_rows)
                if len(set(keys)) == len(keys) and (is_grid or size < row_count):
                    pairs.append((i, j))
        if not pairs or size >= row_count:
            break
    return pairs[0] if pairs else ()


def _find_id_column(get_rows: RowReader, row_count: int, roles: list[str]) -> int | None:
    """Find an integer column that is a counter, or is distinct and has an id's name or size."""
    is_sampled = row_count > len(_SAMPLE_QUANTILES)
    indexer = (_SAMPLE_QUANTILES * row_count).astype(int) if is_sampled else slice(None)
    sample = get_rows(indexer).T.astype(float, order="C")
    lows, highs = np.fmin.reduce(sample, axis=1), np.fmax.reduce(sample, axis=1)
    spans, previous = highs - lows, np.arange(-1, len(roles) - 1)
    shifts = abs(lows - lows[previous]) + abs(highs - highs[previous])
    is_large = lows > 100 * np.sort(np.fmax(np.fmax(highs, -lows), 1))[-2]
    has_evidence = is_large & (row_count >= 10)
    if any(roles):  # 'patient' may also name a rater, whose range is similar to the previous one
        is_rater = (shifts < np.minimum(spans, spans[previous])) & (row_count >= 10)
        has_evidence |= np.equal(roles, "id") | (np.equal(roles, "subject") & ~is_rater)
    # A counter is uniform: half of it is in the central half of its range. So is a ranking, but
    # that has the range of the previous column.
    distances = abs(sample.T - (lows + highs) / 2) - spans / 4
    inner, outer = (distances < 0).sum(axis=0), (distances >= 0).sum(axis=0)
    is_uniform = (spans >= 9) & (3 * inner > outer) & (inner < 2.5 * outer)
    is_candidate = has_evidence | (is_uniform & ~(shifts <= 0.05 * is_sampled * spans))
    candidates = [j for j in is_candidate.nonzero()[0] if np.fmax.reduce(sample[j] % 1) == 0]
    if not candidates:
        return None
    values = get_rows(slice(None)).astype(float, copy=False)
    sums = np.nansum(values, axis=0).tolist()
    for j in candidates:
        levels, counts = np.unique_counts(values[~np.isnan(values[:, j]), j])
        is_counter = len(levels) == np.ptp(levels) + 1 >= 10 and np.ptp(counts) == 0
        # n independent integers in a range r are all distinct with probability below exp(-n²/2r).
        has_gaps = counts.max() == 1 and len(levels) ** 2 > 20 * np.ptp(levels) and not is_counter
        is_distinct = counts.max() == 1 or (roles[j] == "id" and len(levels) > 20)
        # A second reading of the same quantity is close to the first, and an id is not.
        is_close = np.sum(abs(values[:, j] - values[:, j - 1]) < spans[j] / 5) > 0.6 * counts.sum()
        if is_close or (is_counter and sums.count(sums[j]) > 1):
            continue
        if has_evidence[j] and (is_counter or is_distinct):
            return int(j)
        if (is_counter or has_gaps) and not _has_similar_ranking(values, j, levels):
            return int(j)
    return None


def _has_similar_ranking(values: Array, index: int, levels: Array) -> bool:
    """Return whether another column has mostly distinct integers in the range of ``levels``."""
    margin = 1.25 * np.ptp(levels) + 1 - len(levels)  # the extreme ranks may have been dropped
    # A second counter differs from the first by a constant, and a second ranking does not.
    shifts = values - values[:, [index]]
    is_other = np.fmax.reduce(shifts) > np.fmin.reduce(shifts)
    others = (np.unique(x[~np.isnan(x)]) for x in values.T[is_other])
    return any(
        len(x) > 0.7 * len(values)
        and levels[0] - margin <= x[0] <= x[-1] <= levels[-1] + margin
        and not (2 * x % 1).any()  # tied ranks can be half-integers
        for x in others
    )
