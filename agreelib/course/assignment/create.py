"""Write each student's notebook and data set."""

import itertools
from collections import defaultdict
from pathlib import Path

from ..feedback import Status
from .execution import Limits
from .files import create_file_name, write_atomically
from .handout import create_notebook, format_notebook, get_data_name
from .record import (
    Record,
    StudentRecord,
    create_record,
    generate_secret,
    get_record_path,
    get_secret_path,
    list_changed_exercises,
    read_record,
    read_secret,
    write_record,
)
from .roster import Student, normalize_id, read_roster
from .scoring import create_job, evaluate_job, run_job
from .source import Assignment, read_assignment
from .spreadsheet import read_sheet
from .submission import parse_submission
from .variant import Variant, create_variant, draw_variant


def create_assignment(
    source_path: Path,
    roster_path: Path,
    output_directory: Path,
    *,
    secret_path: Path | None = None,
    replace: bool = False,
) -> list[str]:
    """Write a directory for each student, and return the lines of a report.

    Without ``replace``, a source that would change an issued data set or answer is an error.
    """
    assignment, roster = read_assignment(source_path), read_roster(roster_path)
    secret_path = get_secret_path(assignment, secret_path)
    for path in (source_path, secret_path):
        if path.resolve().is_relative_to(output_directory.resolve()):
            raise ValueError(f"--output {output_directory} is for students, but contains {path}")
    report = []
    previous_record = None if replace else read_record(assignment)
    if not secret_path.exists() and previous_record is None:
        generate_secret(secret_path)
        report.append(f"Generated the secret {secret_path}.")
    secret = read_secret(secret_path, previous_record)
    record = create_record(assignment, secret)
    record.delimiter = ";" if read_sheet(roster_path).delimiter == ";" else ","
    record.students = dict(previous_record.students) if previous_record else {}
    issued_variants = {
        key: _restore_variant(assignment, secret, previous_record, entry)
        for key, entry in record.students.items()
        if previous_record
    }
    variants = {}
    for student in roster:
        if (key := normalize_id(student.id)) in issued_variants:
            variant = issued_variants[key]
            # A spreadsheet drops leading zeros when it saves the roster again.
            student = student._replace(id=max(record.students[key].id, student.id, key=len))
        else:
            issued_values = [entry.expected_values for entry in record.students.values()]
            variant = draw_variant(assignment, secret, student.id, issued_values)
        variants[student] = variant
        expected_values = {name: x.tolist() for name, x in variant.expected_values.items()}
        record.students[key] = StudentRecord(
            *student,
            variant.draw_index,
            variant.data_checksum,
            expected_values,
            variant.function_sums,
        )
    _verify_source(assignment, secret, *next(iter(variants.items())))

    files = {}
    for student, variant in variants.items():
        directory = output_directory / create_file_name(student.id)
        notebook_path = directory / f"{assignment.name}.ipynb"
        if not replace and notebook_path.exists() and _has_answers(notebook_path, assignment):
            raise ValueError(f"{notebook_path} has answers in it; move it, or give --replace")
        notebook = create_notebook(assignment, student, variant.data_checksum)
        files[notebook_path] = format_notebook(notebook)
        if variant.data_csv:
            files[directory / get_data_name(assignment)] = variant.data_csv
    write_record(assignment, record)
    for path, content in files.items():
        write_atomically(path, content)
    return [
        *report,
        *_report_shared_answers(variants),
        f"Wrote {assignment.name} ({assignment.total_points:g} points) for {len(roster)} "
        f"student{'s' * (len(roster) != 1)} to {output_directory}.",
        "Give each student their own directory. Keep these private, and back them up:",
        *(f"  {path}" for path in (source_path, get_record_path(assignment), secret_path)),
    ]


def _restore_variant(
    assignment: Assignment, secret: bytes, record: Record, entry: StudentRecord
) -> Variant:
    """Return the variant that a student already has."""
    variant = create_variant(assignment, secret, entry.id, entry.draw_index)
    changed_ids = list_changed_exercises(assignment, record, entry, variant)
    if (is_data_changed := variant.data_checksum != entry.data_checksum) or changed_ids:
        subject = "the data" if is_data_changed else f"Exercise {', '.join(changed_ids)}"
        raise ValueError(
            f"source {assignment.path} has changed {subject} since it was created. If no student "
            "has received it, repeat the command with --replace"
        )
    return variant


def _verify_source(
    assignment: Assignment, secret: bytes, student: Student, variant: Variant
) -> None:
    """Raise ValueError unless the data are reproducible and the solutions earn full marks."""
    if (
        create_variant(assignment, secret, student.id, variant.draw_index).data_csv
        != variant.data_csv
    ):
        raise ValueError("generate_data must take all its randomness from its argument, rng")
    notebook = create_notebook(assignment, student, variant.data_checksum, solved=True)
    submission = parse_submission(format_notebook(notebook).encode(), assignment)
    job = create_job(assignment, variant, submission)
    for exercise_id, feedback in evaluate_job(job, run_job(job, Limits(120, 600))).items():
        if feedback.status != Status.CORRECT:
            raise ValueError(
                f"source {assignment.path}: the solution of Exercise {exercise_id} fails its own "
                f"check on the data of id {student.id!r} ({feedback.status}). {feedback.message}"
            )


def _has_answers(path: Path, assignment: Assignment) -> bool:
    cells = parse_submission(path.read_bytes(), assignment).cells
    return any(cell.exercise_id and cell.is_edited for cell in cells)


def _report_shared_answers(variants: dict[Student, Variant]) -> list[str]:
    """Return a note for each numerical exercise on which two students could share an answer."""
    pairs = defaultdict(list)
    for first, second in itertools.combinations(variants, 2):
        for exercise_id in variants[first].list_shared_answers(variants[second].expected_values):
            pairs[exercise_id].append(f"{first.id} and {second.id}")
    return [
        f"Note: in Exercise {exercise_id}, {len(names)} pair(s) of students have the same answer "
        f"within the tolerance, such as {names[0]}."
        for exercise_id, names in pairs.items()
    ]
