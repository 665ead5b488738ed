"""Combine automatic and entered marks, and write the gradebook."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path

from ..feedback import Feedback, Status
from .files import compute_checksum, write_atomically
from .marks import Mark, Marks
from .matching import Entry
from .source import Assignment, Question
from .spreadsheet import format_rows
from .submission import Cell

_STATE_NAME = ".grading-state.json"


@dataclass(frozen=True)
class Score:
    """One student's result on one exercise. ``points`` is None until it is marked."""

    question: Question
    cells: list[Cell]
    feedback: Feedback | None  # None for a written answer
    mark: Mark

    @property
    def points(self) -> float | None:
        if self.mark.points is not None:
            return self.mark.points
        if self.feedback:
            return self.question.points * (self.feedback.status == Status.CORRECT)
        return None if self.cells else 0


@dataclass(frozen=True)
class Grade:
    """One row of the gradebook. ``scores`` is empty for a file that matches no student."""

    entry: Entry
    scores: list[Score]

    @property
    def status(self) -> str:
        return "; ".join(self.entry.submission.problems) or "ok"

    @property
    def total(self) -> float:
        return sum(score.points or 0 for score in self.scores)

    @property
    def unmarked_count(self) -> int:
        return sum(score.points is None for score in self.scores)


def create_grade(
    assignment: Assignment, entry: Entry, feedback: dict[str, Feedback], marks: Marks
) -> Grade:
    if entry.student is None:
        return Grade(entry, [])
    scores = []
    for question in assignment.questions:
        cells = entry.submission.list_edited_cells(question.id)
        mark = marks.get((entry.student, question.id), Mark())
        scores.append(Score(question, cells, feedback.get(question.id), mark))
    return Grade(entry, scores)


def write_gradebook(
    path: Path, assignment: Assignment, grades: list[Grade], delimiter: str
) -> list[str]:
    """Write the CSV file and return warnings. An edited one is first saved under a new name."""
    state_path = path.with_name(_STATE_NAME)
    try:
        state = dict(json.loads(state_path.read_bytes()))
    except OSError, ValueError, TypeError:
        state = {}
    warnings = _flag_changed_answers(grades, state.setdefault("marked_answers", {}))
    labels = [question.label for question in assignment.questions]
    rows: list[list[str | float]] = [
        ["id", "name", "status", "total", "maximum", "unmarked", *labels, "file", "notes"]
    ]
    for grade in grades:
        entry = grade.entry
        notes = " ".join(" ".join([*entry.submission.problems.values(), *entry.notes]).split())
        row: list[str | float] = ["", "", grade.status, *[""] * (3 + len(labels))]
        if entry.student:
            row = [*entry.student, grade.status, grade.total, assignment.total_points]
            row += [
                grade.unmarked_count,
                *("" if x.points is None else x.points for x in grade.scores),
            ]
        rows.append([*row, entry.file_name, notes])
    content = "\ufeff" + format_rows(rows, delimiter)
    known_checksums = (state.get("gradebook_checksum"), compute_checksum(content))
    if path.exists() and compute_checksum(edited := path.read_bytes()) not in known_checksums:
        paths = (path.with_stem(f"{path.stem}_edited_{number}") for number in itertools.count(1))
        write_atomically(backup_path := next(x for x in paths if not x.exists()), edited)
        warnings.append(
            f"Warning: {path.name} had been edited; that version is now {backup_path.name}. Only "
            "marks in marks.csv are counted."
        )
    write_atomically(path, content)
    write_atomically(state_path, json.dumps(state | {"gradebook_checksum": known_checksums[1]}))
    return warnings


def _flag_changed_answers(grades: list[Grade], marked_answers: dict[str, list[str]]) -> list[str]:
    """Warn of each mark whose answer has changed since. Updates ``marked_answers``."""
    warnings = []
    for grade in grades:
        student_id = grade.entry.student.id if grade.entry.student else ""
        for score in grade.scores:
            key = f"{student_id}, {score.question.label}"
            mark = json.dumps(score.mark)
            checksum = compute_checksum(json.dumps([cell.source for cell in score.cells]))
            previous_mark, previous_checksum = marked_answers.get(key, (mark, checksum))
            is_first_mark = json.loads(previous_mark)[0] is None
            is_current = mark != previous_mark and not is_first_mark
            if score.mark.points is None or is_current:
                previous_checksum = checksum
            elif previous_checksum != checksum:
                note = f"{score.question.label} has changed since it was marked."
                grade.entry.notes.append(note)
                warnings.append(f"Warning: {student_id}: {note}")
            marked_answers[key] = [mark, previous_checksum]
    return warnings
