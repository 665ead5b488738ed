"""Grade a directory of submissions."""

import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psutil
from tqdm import tqdm

from ..feedback import Feedback
from .execution import Limits
from .files import create_file_name, validate_writable, write_atomically
from .gradebook import create_grade, write_gradebook
from .marks import append_blank_rows, read_marks
from .matching import Entry, match_submissions
from .pages import render_feedback_page, render_marking_page
from .processes import open_fork_server
from .record import (
    Record,
    get_record_path,
    get_secret_path,
    list_changed_exercises,
    read_record,
    read_secret,
)
from .roster import Student, normalize_id
from .scoring import Job, create_job, evaluate_job, run_job
from .source import Assignment, read_assignment
from .submission import Submission
from .variant import Variant, create_variant


def grade_assignment(
    source_path: Path,
    submissions_directory: Path,
    output_directory: Path,
    *,
    secret_path: Path | None = None,
    limits: Limits = Limits(),  # noqa: B008 (frozen)
    worker_count: int | None = None,
    accept_changes: bool = False,
) -> list[str]:
    """Write the gradebook, the marks file and the pages; return the lines of a report."""
    assignment = read_assignment(source_path)
    if (record := read_record(assignment)) is None:
        raise ValueError(
            f"record {get_record_path(assignment)} does not exist. Restore it, or repeat "
            "'agreelib assignment create' with the original source, roster and secret"
        )
    if output_directory.resolve().is_relative_to(submissions_directory.resolve()):
        raise ValueError(f"--output {output_directory} must be outside {submissions_directory}")
    _validate_output_directory(output_directory, assignment)
    secret = read_secret(get_secret_path(assignment, secret_path), record)
    roster = [Student(x.id, x.name) for x in record.students.values()]
    variants = {x: _restore_variant(assignment, record, secret, x, accept_changes) for x in roster}
    marks_path, gradebook_path = output_directory / "marks.csv", output_directory / "grades.csv"
    # These two report an error before the long step.
    read_marks(marks_path, assignment, roster)
    validate_writable(gradebook_path)
    entries = match_submissions(submissions_directory, assignment, roster)
    jobs = {
        x.student: _prepare_job(assignment, x, variants[x.student]) for x in entries if x.student
    }
    feedback = _run_jobs(jobs, limits, worker_count or _count_workers(limits))

    marks, report = read_marks(marks_path, assignment, roster)  # it may have been saved since
    grades = [
        create_grade(assignment, entry, feedback[entry.student] if entry.student else {}, marks)
        for entry in entries
    ]
    written = [question for question in assignment.questions if question.is_written]
    write_atomically(output_directory / ".assignment", assignment.name)
    new_pairs = [(x, q) for q in written for x in roster if (x, q.id) not in marks]
    try:
        append_blank_rows(marks_path, new_pairs, record.delimiter)
    except OSError as error:
        report.append(f"Warning: {error}. Its marks are counted, but no rows were added.")
    report += write_gradebook(gradebook_path, assignment, grades, record.delimiter)
    write_atomically(output_directory / "marking.html", render_marking_page(assignment, grades))
    for grade in grades:
        if student := grade.entry.student:
            path = output_directory / "feedback" / f"{create_file_name(student.id)}.html"
            write_atomically(path, render_feedback_page(assignment, grade))
    report += [
        f"Note: {x.label} now has {x.points:g} points; the handout said {record.points[x.id]:g}."
        for x in assignment.questions
        if record.points.get(x.id, x.points) != x.points
    ]
    counts = Counter(status for grade in grades for status in grade.status.split("; "))
    report.append(f"Statuses: {', '.join(f'{count} {x}' for x, count in counts.most_common())}.")
    report.append(f"Wrote grades.csv, marking.html and feedback/ to {output_directory}.")
    if unmarked_count := sum(grade.unmarked_count for grade in grades):
        report.append(
            f"Written answers to mark: {unmarked_count}. Read marking.html, fill in {marks_path}, "
            "and repeat this command."
        )
    return report


def _validate_output_directory(output_directory: Path, assignment: Assignment) -> None:
    """Raise ValueError if the directory holds the marks of another assignment."""
    path = output_directory / ".assignment"
    if path.exists() and (name := path.read_text(encoding="utf-8")) != assignment.name:
        raise ValueError(f"--output {output_directory} holds the marks of {name}; give another")


def _restore_variant(
    assignment: Assignment, record: Record, secret: bytes, student: Student, accept_changes: bool
) -> Variant:
    entry = record.students[normalize_id(student.id)]
    variant = create_variant(assignment, secret, student.id, entry.draw_index)
    if variant.data_checksum != entry.data_checksum:
        raise ValueError(
            f"source {assignment.path} no longer generates the data that id {student.id!r} "
            f"received. Restore its data cell, and use NumPy {record.numpy_version} (this is "
            f"{np.__version__})"
        )
    changed_ids = list_changed_exercises(assignment, record, entry, variant)
    if changed_ids and not accept_changes:
        raise ValueError(
            f"source {assignment.path} has changed the answer of Exercise {', '.join(changed_ids)} "
            "since it was handed out. If that is a correction, give --accept-changes"
        )
    return variant


def _prepare_job(assignment: Assignment, entry: Entry, variant: Variant) -> Job:
    submission, values = entry.submission, variant.expected_values
    entry.expected_values = {
        x.answer_name: values[x.id].round(4).tolist()
        for x in assignment.questions
        if x.id in values
    }
    if "another assignment" in submission.problems:
        submission = entry.submission = Submission(
            problems={"another assignment": submission.problems["another assignment"]}
        )
    checksum = submission.identity.get("data_checksum", variant.data_checksum)
    if (
        checksum != variant.data_checksum
        and "another student's notebook" not in submission.problems
    ):
        submission.problems["another version"] = (
            "This notebook was issued with other data than those it was graded on."
        )
    return create_job(assignment, variant, submission)


def _count_workers(limits: Limits) -> int:
    memory_bound = int(psutil.virtual_memory().total / 1e6 / limits.memory_megabytes)
    return max(min(os.process_cpu_count() or 1, memory_bound), 1)


def _run_jobs(
    jobs: dict[Student, Job], limits: Limits, worker_count: int
) -> dict[Student, dict[str, Feedback]]:
    cancelled, feedback = threading.Event(), {}
    with open_fork_server() as start_worker, ThreadPoolExecutor(worker_count) as executor:
        try:
            futures = {
                executor.submit(run_job, x, limits, cancelled, start_worker): key
                for key, x in jobs.items()
            }
            with tqdm(desc="Grading", total=len(futures), unit="student") as progress:
                while futures:
                    # On Windows, Ctrl+C cannot interrupt a wait that has no timeout.
                    for future in wait(futures, timeout=0.1).done:
                        student = futures.pop(future)
                        feedback[student] = evaluate_job(jobs[student], future.result())
                        progress.update()
        finally:
            cancelled.set()  # after an interrupt, each thread kills its process
    return feedback
