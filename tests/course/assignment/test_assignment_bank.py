"""Each entry of the bank is graded with its own solutions, and with its starters."""

import csv
import itertools
import json
import subprocess
import sys

import nbformat
import pytest

from agreelib.course.assignment.bank import list_bank
from agreelib.course.assignment.handout import create_notebook, format_notebook
from agreelib.course.assignment.roster import Student
from agreelib.course.assignment.source import read_assignment
from agreelib.course.assignment.variant import draw_variant
from agreelib.course.cli import main
from agreelib.course.feedback import Status, evaluate_answer

SECRET = b"0123456789abcdef"


@pytest.mark.parametrize("name", list_bank())
def test_solutions_earn_full_marks_and_starters_none(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "roster.csv").write_text("id\nstarter\nsolved\n")
    (tmp_path / "agreelib-secret.txt").write_bytes(SECRET)
    assert main(["assignment", "bank", name]) == 0
    assert main(["assignment", "create", f"{name}.ipynb", "roster.csv"]) == 0
    assignment = read_assignment(tmp_path / f"{name}.ipynb")
    nbformat.validate(nbformat.read(assignment.path, as_version=4))
    path = tmp_path / f"{name}-handout/solved/{name}.ipynb"
    checksum = json.loads(path.read_bytes())["metadata"]["agreelib_assignment"]["data_checksum"]
    notebook = create_notebook(assignment, Student("solved", ""), checksum, solved=True)
    path.write_text(format_notebook(notebook), encoding="utf-8")
    assert main(["assignment", "grade", f"{name}.ipynb", f"{name}-handout"]) == 0
    with (tmp_path / f"{name}-grades/grades.csv").open(encoding="utf-8-sig") as file:
        starter, solved = csv.DictReader(file)
    assert (starter["status"], starter["total"], starter["unmarked"]) == ("ok", "0", "0")
    assert solved["status"] == "ok"
    for question in assignment.questions:
        assert solved[question.label] == ("" if question.is_written else f"{question.points:g}")
        assert bool(question.checklist) == question.is_written
    assert "math-error" not in (tmp_path / f"{name}-grades/marking.html").read_text("utf-8")


@pytest.mark.parametrize("name", list_bank())
def test_misconceptions_are_recognised_and_answers_differ(name):
    assignment, variants = read_assignment(list_bank()[name]), []
    for index in range(30):
        issued_values = [x.expected_values for x in variants]
        variants.append(draw_variant(assignment, SECRET, str(index), issued_values))
    for exercise_id, exercise in variants[0].exercises.items():
        for message, answer in exercise.misconceptions.items():
            feedback = evaluate_answer(exercise, answer)
            assert feedback.status == Status.INCORRECT
            assert feedback.message.startswith(message)
        if not callable(exercise.expected):
            values = [x.expected_values[exercise_id] for x in variants]
            distances = [abs(x - y).max() for x, y in itertools.combinations(values, 2)]
            assert min(distances) > exercise.tolerance


def test_listing_and_copying(tmp_path, capsys):
    assert main(["assignment", "bank"]) == 0
    assert capsys.readouterr().out.count(" points ") == 7
    (path := tmp_path / "exam.ipynb").write_text("edited")
    assert main(["assignment", "bank", "take_home_exam", str(path)]) == 1
    assert path.read_text() == "edited"
    assert main(["assignment", "bank", "../absent", str(tmp_path)]) == 1
    assert "'../absent'" in capsys.readouterr().err


def test_adding_the_commands_imports_no_implementation():
    code = "import sys, agreelib.course.assignment.commands; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [x for x in modules if ".assignment." in x] == ["agreelib.course.assignment.commands"]
