"""Marks survive misplaced answers, the total timeout, an interrupt and read-only files."""

import _thread
import shutil
import signal
import stat
import threading
import time

import psutil
import pytest
from assignment_support import (
    MEAN,
    VARIANCE,
    edit_cells,
    read_feedback,
    read_files,
    read_grades,
    run_create,
    run_grade,
    submit_notebook,
    write_source,
)
from nbformat.v4 import new_markdown_cell

MARKS = b"id,exercise,mark\r\na,Exercise 3,3\r\n"


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    directory = tmp_path_factory.mktemp("handout")
    write_source(directory)
    assert run_create(directory, "id\na\nb\n") == 0
    return directory


@pytest.fixture
def directory(handout, tmp_path):
    return shutil.copytree(handout, tmp_path / "copy")


def append_own_heading(cells):
    cells.append(new_markdown_cell("## Exercise 3\nMy reason."))


def type_inside_question(cells):
    cells[-2]["source"] = "".join(cells[-2]["source"]).replace("Explain.", "My reason.\n\nExplain.")


def paste_earlier_answer_cell(cells):
    first_answer = next(x for x in cells if x["metadata"].get("exercise") == "1")
    cells.append(first_answer | {"cell_type": "markdown", "source": "My reason."})


@pytest.mark.parametrize(
    "edit", [append_own_heading, type_inside_question, paste_earlier_answer_cell]
)
def test_written_answer_outside_its_cell_is_left_to_mark(directory, edit):
    edit_cells(submit_notebook(directory, "a"), edit)
    assert run_grade(directory) == 0
    row = read_grades(directory)["a"]
    assert (row["status"], row["unmarked"], row["Exercise 3"]) == ("ok", "1", "")
    assert "My reason." in (directory / "hw-grades/marking.html").read_text("utf-8")


@pytest.mark.parametrize("old", ["Explain.", "Return the variance."])
def test_wording_of_an_earlier_source_is_not_an_answer(directory, old):
    submit_notebook(directory, "a")
    write_source(directory, old, "New wording.")
    assert run_grade(directory) == 0
    assert read_grades(directory)["a"]["unmarked"] == "0"
    assert old not in read_feedback(directory, "a")


def test_total_timeout_keeps_the_answers_before_it(directory):
    submit_notebook(directory, "a", first=[MEAN, "while True: pass"], second=[VARIANCE])
    assert run_grade(directory, "--timeout", "3", "--cell-timeout", "600") == 0
    row = read_grades(directory)["a"]
    assert (row["status"], row["Exercise 1"], row["Exercise 2"]) == ("timeout", "2", "0")
    assert "total time limit" in read_feedback(directory, "a")


def test_interrupt_kills_the_submission_and_changes_no_file(directory):
    assert run_grade(directory) == 0
    (directory / "hw-grades/marks.csv").write_bytes(MARKS)
    original_files, log_path = read_files(directory / "hw-grades"), directory / "process_ids"
    source = (
        f"import os, time\nwith open({str(log_path)!r}, 'a') as file:\n"
        "    print(os.getpid(), file=file)\ntime.sleep(100)"
    )
    for student_id in "ab":
        submit_notebook(directory, student_id, first=[source])
    log_path.touch()
    finished = threading.Event()

    def interrupt_once_started():
        while not finished.is_set() and not log_path.read_text():
            time.sleep(0.05)
        if not finished.is_set():
            _thread.interrupt_main()

    # A process that a shell starts in the background inherits SIG_IGN.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_started).start()
    try:
        assert run_grade(directory, "--jobs", "1", "--cell-timeout", "600") == 130
    finally:
        finished.set()
        signal.signal(signal.SIGINT, previous_handler)
    (process_id,) = log_path.read_text().split()  # the second submission never started
    assert not psutil.pid_exists(int(process_id))
    assert read_files(directory / "hw-grades") == original_files


def test_read_only_marks_are_counted_and_unchanged(directory, capsys):
    (path := directory / "hw-grades/marks.csv").parent.mkdir()
    path.write_bytes(MARKS)
    path.chmod(stat.S_IREAD)
    assert run_grade(directory) == 0
    assert (read_grades(directory)["a"]["total"], path.read_bytes()) == ("3", MARKS)
    assert f"Warning: cannot write {path}" in capsys.readouterr().out


def test_read_only_gradebook_is_an_error_before_grading(directory, capsys):
    (path := directory / "hw-grades/grades.csv").parent.mkdir()
    path.touch(stat.S_IREAD)
    assert run_grade(directory) == 1
    assert str(path) in capsys.readouterr().err
    assert list(path.parent.iterdir()) == [path]
