"""The instructor's secret, and the record of what was handed out. Both are beside the source."""

import hmac
import json
import os
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from .._diagnosis import is_close
from .files import write_atomically
from .source import Assignment
from .variant import Variant

SECRET_NAME = "agreelib-secret.txt"
_MIN_SECRET_LENGTH = 16


@dataclass
class StudentRecord:
    """What identifies one student's variant."""

    id: str
    name: str
    draw_index: int
    data_checksum: str
    expected_values: dict[str, object]
    function_sums: dict[str, float]


@dataclass
class Record:
    """What grading compares with the source and the secret."""

    secret_checksum: str
    answer_names: dict[str, str]  # by exercise id
    points: dict[str, float]
    numpy_version: str
    students: dict[str, StudentRecord] = field(default_factory=dict)  # by normalised id
    delimiter: str = ","  # the list separator of the instructor's spreadsheet


def get_record_path(assignment: Assignment) -> Path:
    return assignment.path.with_suffix(".record.json")


def get_secret_path(assignment: Assignment, path: Path | None) -> Path:
    return path or assignment.path.with_name(SECRET_NAME)


def generate_secret(path: Path) -> None:
    """Write 256 random bits to a new file that, on POSIX, only its owner can read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(secrets.token_hex(32) + "\n")


def read_secret(path: Path, record: Record | None) -> bytes:
    """Return the secret, after verifying that it is the one that ``record`` was created with."""
    if not path.exists():
        raise ValueError(f"secret {path} does not exist; restore it, or give its path as --secret")
    secret = path.read_bytes().removeprefix(b"\xef\xbb\xbf").strip()
    if len(secret) < _MIN_SECRET_LENGTH:
        raise ValueError(
            f"secret {path} has {len(secret)} characters, but requires {_MIN_SECRET_LENGTH}"
        )
    if record and record.secret_checksum != _compute_secret_checksum(secret):
        raise ValueError(
            f"secret {path} is not the one that this assignment was created with; give that one "
            "as --secret"
        )
    return secret


def create_record(assignment: Assignment, secret: bytes) -> Record:
    """Return a record without students."""
    return Record(
        _compute_secret_checksum(secret),
        {question.id: question.answer_name for question in assignment.questions},
        {question.id: question.points for question in assignment.questions},
        np.__version__,
    )


def read_record(assignment: Assignment) -> Record | None:
    """Return None if the assignment has not been created."""
    if not (path := get_record_path(assignment)).exists():
        return None
    try:
        content = json.loads(path.read_bytes())
        students = {key: StudentRecord(**x) for key, x in content.pop("students").items()}
        return Record(**content, students=students)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"record {path} is invalid ({error}); restore it") from error


def write_record(assignment: Assignment, record: Record) -> None:
    write_atomically(get_record_path(assignment), json.dumps(asdict(record), indent=1) + "\n")


def list_changed_exercises(
    assignment: Assignment, record: Record, entry: StudentRecord, variant: Variant
) -> list[str]:
    """Return the exercises that are new or removed, or have another name or expected value."""
    names = {question.id: question.answer_name for question in assignment.questions}
    changed_ids = {exercise_id for exercise_id, _ in names.items() ^ record.answer_names.items()}
    for exercise_id, expected in variant.expected_values.items():
        recorded = np.asarray(entry.expected_values.get(exercise_id, np.nan), dtype=float)
        tolerance = variant.exercises[exercise_id].tolerance / 10  # allows for rounding error
        if recorded.shape != expected.shape or not is_close(recorded, expected, tolerance):
            changed_ids.add(exercise_id)
    for exercise_id, value in variant.function_sums.items():
        if not np.isclose(value, entry.function_sums.get(exercise_id, np.nan)):
            changed_ids.add(exercise_id)
    return sorted(changed_ids)


def _compute_secret_checksum(secret: bytes) -> str:
    return hmac.digest(secret, b"checksum", "sha256").hex()[:16]
