"""Results as plain text and as HTML."""

import math
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple


class Display(NamedTuple):
    """The parts of a result's display, in order. The first row of ``table`` is its header."""

    title: str
    fields: Mapping[str, str]
    notes: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()


class Displayable:
    """A result whose text and HTML both come from `_create_display`."""

    def _create_display(self) -> Display:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, fields, notes, table = self._create_display()
        lines = [*_align_cells(table), *_align_cells(list(fields.items())), *notes]
        return "\n  ".join([title, *lines])

    def _repr_html_(self) -> str:
        title, fields, notes, table = self._create_display()
        rows = [*table, *fields.items(), *([note] for note in notes)]
        column_count = max(map(len, rows))
        body = "".join(_format_html_row(row, column_count, "td") for row in rows)
        return (
            '<table class="agreelib tex2jax_ignore mathjax_ignore" style="margin-left:0">'
            f"<thead>{_format_html_row([title], column_count, 'th')}</thead>"
            f"<tbody>{body}</tbody></table>"
        )


def format_number(value: float, standard_error: float, min_decimals: int = 0) -> str:
    """Round ``value`` to the digits that ``standard_error`` supports."""
    if not math.isfinite(value):
        return str(value)
    magnitude = standard_error if standard_error > 0 else abs(value) or 1
    decimals = max(min_decimals, (0 if min_decimals else 2) - math.floor(math.log10(magnitude)))
    if decimals > 9 or abs(value) >= 1e15:
        return f"{value:.6g}"
    return f"{value:z.{decimals}f}"


def format_pvalue(pvalue: float) -> str:
    """Return "p = 0.027" or "p < 0.001"."""
    return "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.3f}"


def format_common_noun(name: str) -> str:
    """Return a measure's name inside a sentence: eponyms and acronyms keep their capital."""
    is_proper = re.match(r"\S*['–]|[A-Z][A-Z\W]|[A-Z]$|Brier|Deming|Rasch", name)
    return name if is_proper else name[0].lower() + name[1:]


def format_count(count: int, noun: str) -> str:
    """Return ``count`` and a regular ``noun``, which is plural unless ``count`` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_sample_size(n: int, dropped_count: int, cluster_count: int = 0) -> str:
    """Return the number of analysed rows, with any clusters and dropped rows."""
    clusters = f" in {cluster_count:,} clusters" if cluster_count else ""
    dropped = f" ({dropped_count:,} dropped for missing values)" if dropped_count else ""
    return f"{n:,}{clusters}{dropped}"


def escape_html(text: object) -> str:
    """Return text that neither the browser nor MathJax interprets."""
    return escape(str(text)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def _align_cells(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]


def _format_html_row(cells: Sequence[str], column_count: int, tag: str) -> str:
    spans = [1] * (len(cells) - 1) + [column_count - len(cells) + 1]
    markup = (
        f'<{tag} colspan="{span}" style="text-align:left">{escape_html(text)}</{tag}>'
        for text, span in zip(cells, spans, strict=True)
    )
    return f"<tr>{''.join(markup)}</tr>"
