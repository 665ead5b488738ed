"""The marks that the instructor enters. Rows of that file are added, never changed or removed."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .files import write_atomically
from .roster import Student, normalize_id
from .source import Assignment, Question
from .spreadsheet import format_rows, read_sheet

_COLUMNS = ("id", "name", "exercise", "maximum", "mark", "comment")
_REQUIRED_COLUMNS = ("id", "exercise", "mark")


class Mark(NamedTuple):
    """``points`` is None while the cell is blank."""

    points: float | None = None
    comment: str = ""


type Marks = dict[tuple[Student, str], Mark]  # by student and exercise id


def read_marks(
    path: Path, assignment: Assignment, roster: list[Student]
) -> tuple[Marks, list[str]]:
    """Return the marks, and a warning for each filled row that matches no student or exercise."""
    if not path.exists():
        return {}, []
    sheet = read_sheet(path)
    if absent := [name for name in _REQUIRED_COLUMNS if name not in sheet.columns]:
        raise ValueError(f"{path} requires the columns {absent}; its header is {sheet.columns}")
    students = {normalize_id(student.id): student for student in roster}
    questions = {x.casefold(): q for q in assignment.questions for x in (q.id, q.label)}
    marks: Marks = {}
    warnings = []
    for number, row in sheet.rows.items():
        location = f"{path}, row {number}"
        student = students.get(normalize_id(row["id"]))
        if student is None:  # a spreadsheet can turn an id into 1.23E+11, or into a date
            namesakes = [x for x in roster if x.name and x.name == row.get("name")]
            student = namesakes[0] if len(namesakes) == 1 else None
        question = questions.get(row["exercise"].casefold())
        if student is None or question is None:
            if row["mark"] or row.get("comment"):
                warnings.append(
                    f"Warning: {location} is not counted: id {row['id']!r} with exercise "
                    f"{row['exercise']!r} is not in this assignment."
                )
            continue
        mark = Mark(_parse_points(row["mark"], question, location), row.get("comment", ""))
        previous_mark = marks.get((student, question.id), Mark())
        if Mark() not in (mark, previous_mark) and mark != previous_mark:
            raise ValueError(f"{location} is a second mark for {student.id!r}, {question.label}")
        marks[student, question.id] = previous_mark if mark == Mark() else mark
    return marks, warnings


def append_blank_rows(
    path: Path, pairs: Sequence[tuple[Student, Question]], delimiter: str
) -> None:
    """Add a row for each pair, keeping an existing file's delimiter and column order."""
    text, columns = format_rows([_COLUMNS], delimiter), list(_COLUMNS)
    if path.exists():
        if not pairs:
            return
        sheet = read_sheet(path)
        text, delimiter, columns = (
            sheet.text.rstrip("\r\n") + "\r\n",
            sheet.delimiter,
            sheet.columns,
        )
    rows: list[list[str | float]] = []
    for student, question in pairs:
        values: dict[str, str | float] = {"id": student.id, "name": student.name}
        values |= {"exercise": question.label, "maximum": question.points}
        rows.append([values.get(column, "") for column in columns])
    write_atomically(path, f"\ufeff{text}{format_rows(rows, delimiter)}")


def _parse_points(text: str, question: Question, location: str) -> float | None:
    if not text:
        return None
    if re.fullmatch(r"\d*[.,]?\d+", text):
        points = float(text.replace(",", "."))
        if points <= question.points:
            return points
    raise ValueError(
        f"{location}: mark must be a number from 0 to {question.points:g} for {question.label}, "
        f"not {text!r}"
    )
