"""Read CSV files as spreadsheets save them, and write cells that spreadsheets read as text."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sheet:
    """A CSV file. Column names are in lower case, with single spaces between words."""

    text: str
    delimiter: str
    columns: list[str]
    rows: dict[int, dict[str, str]]  # by the row number that a spreadsheet shows; none is blank


def read_sheet(path: Path) -> Sheet:
    """Read UTF-8, UTF-16 or Windows-1252 text, delimited by commas, semicolons or tabs."""
    content = path.read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{path} is a workbook; save it as CSV")
    text = _decode_text(content)
    body = re.sub(r"\Asep=.\r?\n", "", text)
    delimiter = max(",;\t", key=body.lstrip().partition("\n")[0].count)
    try:
        lines = list(csv.reader(io.StringIO(body, newline=""), delimiter=delimiter, strict=True))
    except csv.Error as error:
        raise ValueError(f"{path} is not valid CSV ({error})") from error
    numbered_lines = [(i, line) for i, line in enumerate(lines, 1) if "".join(line).strip()]
    if not numbered_lines:
        raise ValueError(f"{path} is empty")
    columns = [re.sub(r"[\W_]+", " ", name).strip().lower() for name in numbered_lines[0][1]]
    rows = {}
    for number, line in numbered_lines[1:]:
        if "".join(line[len(columns) :]).strip():
            raise ValueError(
                f"{path}, row {number} has {len(line)} cells for {len(columns)} columns; put "
                f"quotes around a cell that contains {delimiter!r}"
            )
        cells = [re.sub(r"^'(?=[=+\-@])", "", cell.strip()) for cell in line]
        rows[number] = dict(zip(columns, cells + [""] * len(columns), strict=False))
    return Sheet(text, delimiter, columns, rows)


def format_rows(rows: Iterable[Sequence[str | float]], delimiter: str = ",") -> str:
    """Return CSV text. An apostrophe precedes text that a spreadsheet would evaluate."""

    def format_cell(value: str | float) -> str:
        if not isinstance(value, str):
            return f"{value:g}".replace(".", "," if delimiter == ";" else ".")
        # A spreadsheet with another list separator splits a cell at a semicolon or a tab.
        return re.sub(r"(^|[;\t\r\n])(?=\s*[=+\-@])", r"\1'", value)

    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows(map(format_cell, row) for row in rows)
    return output.getvalue()


def _decode_text(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")
