"""The list of students."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from .spreadsheet import read_sheet

# In order of preference.
_ID_COLUMNS = (
    *("id", "student id", "studentid", "student number", "id number", "sis user id"),
    *("username", "user name", "login", "email", "e mail", "email address"),
)
_NAME_COLUMNS = ("name", "full name", "student name", "student")
_NAME_PART_COLUMNS = ("first name", "given name", "last name", "family name", "surname")


class Student(NamedTuple):
    """One row of a roster. ``name`` may be empty."""

    id: str
    name: str


def normalize_id(student_id: str) -> str:
    """Return ``student_id`` without the case and leading zeros that a spreadsheet can change."""
    text = unicodedata.normalize("NFC", student_id).strip().casefold()
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def read_roster(path: Path) -> list[Student]:
    """Read a CSV file with a header, an id column and, optionally, names."""
    sheet = read_sheet(path)
    id_columns = [name for name in _ID_COLUMNS if name in sheet.columns]
    if not id_columns:
        raise ValueError(f"roster {path} requires a column named id; its header is {sheet.columns}")
    id_column = next((x for x in id_columns if any(r[x] for r in sheet.rows.values())), None)
    if id_column is None:
        raise ValueError(f"roster {path} has no ids in column {id_columns[0]!r}")
    students, row_numbers = [], dict[str, int]()
    for number, row in sheet.rows.items():
        name = next((row[x] for x in _NAME_COLUMNS if row.get(x)), "")
        name = name or " ".join(row[x] for x in _NAME_PART_COLUMNS if row.get(x))
        student_id, location = row[id_column], f"roster {path}, row {number}"
        if not student_id and name == "Points Possible":  # the second header of a Canvas export
            continue
        if not student_id or not student_id.isprintable():
            raise ValueError(f"{location}: id must be one line of text, not {student_id!r}")
        if re.fullmatch(r"\d[.,]\d+E\+\d+", student_id):
            raise ValueError(f"{location}: id {student_id!r} is rounded; format the column as text")
        if (first_number := row_numbers.setdefault(normalize_id(student_id), number)) != number:
            raise ValueError(
                f"{location}: id {student_id!r} repeats that of row {first_number}, ignoring case "
                "and leading zeros"
            )
        students.append(Student(student_id, " ".join(name.split())))
    return students
