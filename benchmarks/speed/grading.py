"""The time to grade a class's solved submissions of a bank assignment, on two cores."""

import os
import tempfile
from functools import partial
from pathlib import Path

from agreelib.course.assignment.bank import copy_entry, list_bank
from agreelib.course.assignment.create import create_assignment
from agreelib.course.assignment.files import write_atomically
from agreelib.course.assignment.grade import grade_assignment
from agreelib.course.assignment.handout import create_notebook, format_notebook
from agreelib.course.assignment.record import read_record
from agreelib.course.assignment.roster import Student
from agreelib.course.assignment.source import read_assignment

from .report import Table, format_duration
from .timing import time_call

MAX_SECONDS = 120
STUDENT_COUNT = 30
DEFAULT_ENTRY = "take_home_exam"


def run_section(only: str) -> Table:
    table = Table(["Assignment", "Submissions", "Time", "CPU time per submission"])
    for name in [x for x in list_bank() if only in x] if only else [DEFAULT_ENTRY]:
        with tempfile.TemporaryDirectory() as directory_name:
            directory = Path(directory_name)
            source_path = _write_submissions(name, directory)
            arguments = source_path, directory / "submitted", directory / "grades"
            start = sum(os.times()[:4])  # includes child processes, except on Windows
            seconds, report = time_call(partial(grade_assignment, *arguments, worker_count=2))
            cpu_seconds = sum(os.times()[:4]) - start
        if f"Statuses: {STUDENT_COUNT} ok." not in report:
            raise RuntimeError(f"a solution of {name} failed: {report}")
        table.add_row(
            name,
            str(STUDENT_COUNT),
            table.highlight_miss(format_duration(seconds), seconds <= MAX_SECONDS),
            format_duration(cpu_seconds / STUDENT_COUNT),
        )
        subject = f"{STUDENT_COUNT} submissions of `{name}`"
        table.add_finding(subject, f"{MAX_SECONDS} s", table.rows[-1][2])
    return table


def _write_submissions(name: str, directory: Path) -> Path:
    """Write each student's solved notebook, which also draws a figure; return the source's path."""
    source_path, roster_path = copy_entry(name, directory), directory / "roster.csv"
    roster_path.write_text("id\n" + "".join(f"s{index}\n" for index in range(STUDENT_COUNT)))
    create_assignment(source_path, roster_path, directory / "handout")
    assignment = read_assignment(source_path)
    for entry in read_record(assignment).students.values():
        student = Student(entry.id, entry.name)
        notebook = create_notebook(assignment, student, entry.data_checksum, solved=True)
        notebook["cells"].append({"cell_type": "code", "metadata": {}, "source": "data.plot()"})
        write_atomically(directory / "submitted" / f"{entry.id}.ipynb", format_notebook(notebook))
    return source_path
