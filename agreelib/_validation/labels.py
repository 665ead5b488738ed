"""Read labels: groups, disease status and event indicators."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, cast

import numpy as np
import pandas as pd

from .._errors import UndefinedError
from .._types import Ints, VectorLike
from .codes import factorize_vector, is_integer_array, renumber_codes
from .columns import Column, Rows, align_columns, drop_empty_mask
from .containers import read_vector
from .messages import format_value, format_values

_NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_PADDED_NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+0")  # '1.10' may be a code other than '1.1'
_PLAIN_TEXT = re.compile(r"[A-Za-z][!-~]*")  # which normalisation would not change
_MISSING_MARKERS = {"na", "n/a", "#n/a", "nan", "<na>", "null", ".", "?", "#value!", "#div/0!"}
_DASHES = {"-", "--", "---", "–", "—"}
_CENSORING_LABEL = re.compile(r"0|censor(ed|ing)?|alive|none|no event|event.free", re.IGNORECASE)
_CENSORING_FRAGMENT = re.compile(
    r"cens|alive|none|no.event|event.free|lost|ltfu|follow|withdr|drop.*out", re.IGNORECASE
)
_ZERO_WIDTH_CHARACTERS = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


def read_labels(name: str, data: VectorLike) -> Column:
    """Encode normalised labels, with -1 for missing."""
    return encode_labels(read_vector(name, data))


def read_groups(name: str, data: VectorLike) -> Column:
    """Encode the labels of strata, centres or clusters, and reject letter-case variants."""
    return _parse_group_labels(read_labels(name, data))


def read_statuses(name: str, data: VectorLike, positive: Any = None) -> Column:
    """Return True for the cases."""
    column = _read_binary(read_vector(name, data), is_indicator_allowed=positive is None)
    if column.values.dtype == bool:
        return column
    if len(levels := column.get_used_labels()) > 2:
        raise ValueError(
            f"{column.name} must have two levels, but has {len(levels)} ({format_values(levels)}). "
            "Check the spelling and the order of the arguments, or select two groups with "
            ".map({…}): 1 for cases, 0 for controls; unmapped levels are excluded"
        )
    if not pd.api.types.is_hashable(positive):
        raise TypeError(f"positive must be one level of {name}, not {format_value(positive)}")
    case_label = normalize_label(positive)
    case_label = case_label if case_label in levels else parse_padded_numeral(case_label)
    if positive is None or (len(levels) == 2 and case_label not in levels):
        raise ValueError(
            f"positive={format_value(positive)} is not a level of {column.name}. Set positive to "
            f"the level of the cases: choose from {format_values(levels)}"
        )
    return _compare_labels(column, case_label)


def read_events(name: str, data: VectorLike) -> Column:
    """Return True where follow-up ended in the event."""
    if (column := _read_binary(read_vector(name, data))).values.dtype == bool:
        return column
    remedy = f"If one code is censoring, recode with .map({{…}}), or {name} - 1 for R's 1/2"
    if len(levels := column.get_used_labels()) > 10:
        remedy = "Check the order of the arguments"
    elif len(levels) > 2:
        remedy = (
            "Unless one is a code for missing, these may be competing risks: pass the code of "
            "interest as cause=, which ipcw_c and the measures at a horizon accept. "
            f"{name} > 0 selects any event. Censoring the other events gives a cause-specific "
            "measure, which does not describe who will have the event"
        )
    raise ValueError(
        f"{name} must be 1 for an event and 0 for censoring, not {format_values(levels)}. {remedy}"
    )


def read_causes(name: str, data: VectorLike, cause: Any) -> Column:
    """Return 0 for censoring, 1 for the event coded ``cause``, and 2 for a competing event."""
    if not pd.api.types.is_scalar(cause):
        raise TypeError(f"cause must be one code of {name}, not {format_value(cause)}")
    raw = read_vector(name, data)
    if isinstance(raw.values, pd.Categorical):  # keeps a category for censoring that no row has
        raw = replace(raw, values=raw.values.as_ordered())
    column = _parse_group_labels(encode_labels(raw))
    validate_missing_markers(column, allow_dash=False)
    column.reject_labels(
        lambda label: isinstance(label, int | float) and not (label >= 0 and label % 1 == 0),
        "an event code is a whole number >= 0, or text. Check the order of the arguments, and "
        "list a code for missing in read_csv's na_values",
    )
    cause_label = parse_padded_numeral(normalize_label(cause))
    censoring_label = _find_censoring_label(column, cause_label)
    causes = [label for label in column.get_used_labels() if label != censoring_label]
    if cause_label not in causes:
        raise (ValueError if causes else UndefinedError)(
            f"cause={format_value(cause)} is not an event code of {name}, which has "
            f"{format_values(causes) or 'no events'}; {format_value(censoring_label)} is censoring"
        )
    codes = [{censoring_label: 0, cause_label: 1}.get(label, 2) for label in column.labels]
    return replace(column, values=np.array([*codes, 0], np.int8).take(column.values), labels=())


def _find_censoring_label(column: Column, cause: Any) -> Any:
    """Return 0 for numeric codes, and otherwise the only label that can mean censoring."""
    labels = column.get_used_labels()
    others = [x for x in labels if x != cause or _CENSORING_LABEL.fullmatch(str(x))]
    if not others or all(isinstance(label, int | float) for label in labels):
        return 0
    candidates = [x for x in others if x == 0 or _CENSORING_FRAGMENT.search(str(x))]
    candidates = candidates or [x for x in column.labels if _CENSORING_LABEL.fullmatch(str(x))]
    if len(candidates) == 1 and _CENSORING_LABEL.fullmatch(str(candidates[0])):
        return candidates[0]
    raise ValueError(
        f"{column.name} has {format_values(labels)}, of which exactly one must mean censoring "
        "when cause is set: recode every censored row as 0 or 'censored', with .replace({…}). If "
        "no row is censored, or an event's label resembles censoring, code the events as 1, 2, …"
    )


def read_clusters(name: str, data: VectorLike, rows: Rows) -> Ints:
    """Return the cluster code of each analysed row, from an id for every row that was passed."""
    column = read_vector(name, data)
    if rows.source is not None or not is_integer_array(column.values):  # integers need no parsing
        column = _parse_group_labels(encode_labels(column))
    if rows.source is not None and len(column.values) != rows.total:
        column = _select_subject_labels(column, rows.source, rows)
    passed = Column("the data", np.empty(rows.total), index=rows.index)
    _, (_, column) = align_columns(passed, column)
    if column.missing is not None:
        is_invalid = column.missing & (True if rows.used is None else rows.used)
        problem = "each analysed row requires a cluster id"
        column.reject_rows(is_invalid, np.full(rows.total, None), problem)
    clusters = renumber_codes(rows.select(column.values))
    if clusters.max() == 0:
        raise ValueError(f"{name} has only one cluster: a standard error requires at least two")
    return clusters


def _select_subject_labels(column: Column, source: Column, rows: Rows) -> Column:
    """Reduce a label for each reading of long data to one for each subject."""
    _, (_, column) = align_columns(source, column)
    is_labelled = (source.values >= 0) & (column.values >= 0)
    codes = np.full(rows.total, -1)
    codes[source.values[is_labelled]] = column.values[is_labelled]
    is_invalid = is_labelled & (codes[source.values] != column.values)
    problem = "another reading of that subject has a different id"
    column.reject_rows(is_invalid, column.decode_labels(), problem)
    return Column(column.name, codes, drop_empty_mask(codes < 0), rows.index)


def encode_labels(column: Column) -> Column:
    """Factorise an unparsed column by its normalised labels."""
    name, vector = column.name, cast(Any, column.values)
    ordered = isinstance(vector, pd.Categorical) and bool(vector.ordered)
    try:
        codes, levels = (vector.codes, vector.categories) if ordered else factorize_vector(vector)
    except TypeError as error:
        raise TypeError(f"{name} must hold one label in each cell, but has an {error}") from None
    codes = codes.astype(np.intp, copy=False)
    if levels.dtype.kind not in "biuf":
        labels = list(levels) if levels.dtype.kind in "mM" else levels.tolist()
        if set(map(type, labels)) == {str} and all(map(_PLAIN_TEXT.fullmatch, labels)):
            return Column(name, codes, drop_empty_mask(codes < 0), column.index, labels, ordered)
        mapping, levels = pd.factorize(pd.Series(map(normalize_label, labels), dtype=object))
        codes = np.append(mapping, -1).take(codes)
    elif levels.dtype.kind == "f" and np.asarray(levels).itemsize < 8:
        # The shortest decimal form makes 0.1 one label at any precision.
        levels = np.asarray(levels).astype(str).astype(float)
    return Column(name, codes, drop_empty_mask(codes < 0), column.index, levels.tolist(), ordered)


def normalize_label(label: Any) -> Any:
    """Strip whitespace and parse numerals, so that ' 1' and 1.0 are one label."""
    if isinstance(label, np.number | np.bool_) and not isinstance(label, np.timedelta64):
        label = label.item()
    if isinstance(label, Decimal) and label.is_finite():
        label = f"{label.normalize():f}"
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    if not isinstance(label, str):
        return None if pd.isna(label) is True else label
    if not label.isascii():
        label = unicodedata.normalize("NFC", label.translate(_ZERO_WIDTH_CHARACTERS))
    text = " ".join(label.split())
    if _NUMERAL.fullmatch(text) and not _PADDED_NUMERAL.fullmatch(text):
        return float(text) if "." in text else int(text)
    return text or None


def parse_padded_numeral(label: Any) -> Any:
    """Convert text such as '1.10' to a number, and return any other label unchanged."""
    return float(label) if isinstance(label, str) and _PADDED_NUMERAL.fullmatch(label) else label


def validate_missing_markers(column: Column, allow_dash: bool) -> None:
    """Reject text such as 'n/a'. Beside a label with a plus sign, a dash is a minus sign."""
    markers = _MISSING_MARKERS if allow_dash else _MISSING_MARKERS | _DASHES
    if not markers.isdisjoint(map(str.casefold, _select_text(column.labels))):
        column.reject_labels(
            lambda label: isinstance(label, str) and label.casefold() in markers,
            "that marks a missing value. List it in read_csv's na_values; if it is a level, rename "
            "it or, for ratings, list it in categories=[…]",
        )


def validate_spellings(name: str, levels: Iterable[Any], key: Callable, remedy: str) -> None:
    """Reject two labels whose text has the same ``key``, such as 'Yes' and 'yes'."""
    label_by_key: dict[Any, Any] = {}
    for label in levels:
        other = label_by_key.setdefault(key(label) if isinstance(label, str) else label, label)
        if other != label:
            raise ValueError(
                f"{name} has {format_value(other)} and {format_value(label)}, which differ only in "
                f"letter case or trailing zeros: unify them or, if they are different, {remedy}"
            )


def _select_text(labels: Sequence[Any]) -> list[str]:
    return [x for x in labels if type(x) is str] if str in set(map(type, labels)) else []


def _parse_group_labels(column: Column) -> Column:
    """Reject letter-case variants, and parse numerals such as '1.10' unless two would merge."""
    texts = _select_text(column.labels)
    if len(set(map(str.casefold, texts))) < len(texts):
        validate_spellings(column.name, texts, str.casefold, "pass pd.factorize(…)[0]")
    if "." not in "".join(texts):
        return column
    parsed = [parse_padded_numeral(label) for label in column.labels]
    return replace(column, labels=parsed) if len(set(parsed)) == len(parsed) else column


def _read_binary(column: Column, is_indicator_allowed: bool = True) -> Column:
    """Return booleans for a 0/1 indicator, and encoded labels for any other column."""
    vector = column.values
    if is_indicator_allowed and isinstance(vector, np.ndarray) and vector.dtype.kind in "biuf":
        is_one = vector if vector.dtype == bool else vector == 1
        if vector.dtype == bool or (is_one | (vector == 0)).all():  # faster than factorising
            return Column(column.name, is_one, index=column.index)
    column = _parse_group_labels(encode_labels(column))
    validate_missing_markers(column, allow_dash=True)
    is_indicator = is_indicator_allowed and set(column.get_used_labels()) <= {0, 1}
    return _compare_labels(column, 1) if is_indicator else column


def _compare_labels(column: Column, label: Any) -> Column:
    code = column.labels.index(label) if label in column.labels else -2
    return replace(column, values=column.values == code)
