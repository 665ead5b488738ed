"""Grade submissions as students write, name and damage them."""

import json
import os
import shutil

import psutil
import pytest
from assignment_support import (
    MEAN,
    VARIANCE,
    read_data,
    read_feedback,
    read_files,
    read_grades,
    run_create,
    run_grade,
    submit_notebook,
    write_source,
)
from bs4 import BeautifulSoup

LOOP = "while True: pass"
# By id: the arguments of submit_notebook, the status, and the marks of Exercises 1 and 2.
ORDINARY_CASES = {
    "mistaken": (
        {"first": ["center = data.x.median()"], "second": [VARIANCE.replace("ddof=1", "")]},
        "ok",
        (0, 0),
    ),
    "untidy": (
        {
            "first": [
                "%matplotlib inline\n!echo skipped\nimport matplotlib.pyplot as plt, ipywidgets\n"
                "plt.plot(data.x); plt.show(); display(ipywidgets.IntSlider())",
                "input()",
                "print('x' * 10**7); 1 +",
                "exit()",
                f"%%time\n{MEAN}",
                "center = ...",
            ],
            "second": ["center = 0", VARIANCE],
        },
        "cell errors",
        (2, 3),
    ),
    "appended": ({"first": ["center = 0"], "last": [MEAN, VARIANCE]}, "ok", (2, 3)),
    "library": (
        {
            "first": ["center = 'text'"],
            "second": [VARIANCE.replace("return", "ag.spearman_brown(0.5, 2); return")],
        },
        "ok",
        (0, 0),
    ),
}
FAILING_CASES = {
    "loops": ({"first": [f"{MEAN}\n{LOOP}"], "second": [VARIANCE]}, "timeout", (2, 3)),
    "blocks": (
        {"first": ["import time; time.sleep(999)"], "second": [VARIANCE]},
        "timeout",
        (0, 3),
    ),
    "function": (
        {"first": [MEAN], "second": [f"def compute_variance(x):\n    {LOOP}"]},
        "timeout",
        (2, 0),
    ),
    "crashes": ({"first": ["import os; os._exit(3)"], "second": [VARIANCE]}, "crashed", (0, 3)),
}


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    directory = tmp_path_factory.mktemp("handout")
    write_source(directory)
    roster = "id,name\n007,Zoë Test\n123456789012,Second Example\n-x,=1+1\n"
    assert run_create(directory, roster + "\n".join([*ORDINARY_CASES, *FAILING_CASES])) == 0
    return directory


@pytest.fixture
def directory(handout, tmp_path):
    return shutil.copytree(handout, tmp_path / "copy")


def grade_cases(directory, cases, *options):
    for student_id, (arguments, _, _) in cases.items():
        submit_notebook(directory, student_id, **arguments)
    submitted_files = read_files(directory / "submitted")
    assert run_grade(directory, *options) == 0
    assert read_files(directory / "submitted") == submitted_files
    grades = read_grades(directory)
    for student_id, (_, status, marks) in cases.items():
        row = grades[student_id]
        assert (row["status"], (int(row["Exercise 1"]), int(row["Exercise 2"]))) == (status, marks)
    assert (grades["007"]["status"], grades["007"]["total"]) == ("missing", "0")


def test_ordinary_submissions(directory):
    grade_cases(directory, ORDINARY_CASES, "--cell-timeout", "120")
    page = read_feedback(directory, "mistaken")
    assert "That is the median." in page
    assert "The divisor is n." in page
    assert "PRIVATE" not in page
    assert "calls agreelib" in read_feedback(directory, "library")
    assert "of type str" in read_feedback(directory, "library")


def test_a_loop_or_crash_costs_no_other_exercise(directory):
    grade_cases(directory, FAILING_CASES, "--cell-timeout", "1.5", "--jobs", "4")


def test_memory_limit(directory):
    allocation = "block = b'x' * 600_000_000"
    cases = {"loops": ({"first": [allocation], "second": [VARIANCE]}, "memory limit", (0, 3))}
    grade_cases(directory, cases, "--memory", "500", "--cell-timeout", "120")


def test_process_receives_nothing_private_and_leaves_no_child(directory, monkeypatch):
    secret = (directory / "agreelib-secret.txt").read_text().strip()
    monkeypatch.setenv("COURSE_SECRET", secret)
    report_path = directory / "report.json"
    probe = f"""
import json, os, pathlib, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"])
files = [x.read_bytes().decode("latin-1") for x in pathlib.Path("..").rglob("*") if x.is_file()]
report = [child.pid, sys.argv, dict(os.environ), os.getcwd(), files]
pathlib.Path({str(report_path)!r}).write_text(json.dumps(report))
"""
    submit_notebook(directory, "007", first=[probe])
    assert run_grade(directory) == 0
    child_id, *visible = json.loads(report_path.read_text())
    expected = str(read_data(directory, "007").x.mean())[:8]
    for text in (secret, expected, "PRIVATE", "median", "hw.record", "agreelib-secret"):
        assert text not in str(visible)
    assert not psutil.pid_exists(child_id) or psutil.Process(child_id).status() == "zombie"


def test_damaged_notebooks_keep_their_marks(directory):
    path = submit_notebook(directory, "007", first=[MEAN], second=[VARIANCE])
    path.write_text(path.read_text().partition("ddof")[0])
    path = submit_notebook(directory, "loops", first=[MEAN], second=[VARIANCE])
    notebook = json.loads(path.read_text())
    cells = notebook["cells"]
    notebook["cells"] = [*cells[3:5], cells[4], *cells[5:-1], None]  # without the data cell
    path.write_text(json.dumps(notebook))
    (directory / "submitted/blocks.ipynb").write_bytes(b"\xff\x00%PDF")
    assert run_grade(directory) == 0
    grades = read_grades(directory)
    assert [(grades[x]["status"], grades[x]["total"]) for x in ("007", "loops", "blocks")] == [
        ("invalid notebook", "2"),
        ("duplicated cells; deleted cells", "5"),
        ("invalid notebook", "0"),
    ]


def test_files_are_matched_to_students(directory):
    submit_notebook(directory, "007", text="A", name="testzoe_4711_99_hw.ipynb")
    submit_notebook(directory, "007", text="B", name="Second Example_12_assignsubmission/a.ipynb")
    submit_notebook(directory, "loops", text="new", name="deep/er/Untitled (7).ipynb")
    os.utime(submit_notebook(directory, "loops", text="old", name="homework_7.ipynb"), (0, 0))
    submit_notebook(directory, "blocks", name=".ipynb_checkpoints/blocks-checkpoint.ipynb")
    (directory / "submitted/blocks.pdf").touch()
    (directory / "submitted/visitor.ipynb").write_text('{"cells": []}')
    assert run_grade(directory) == 0
    grades = read_grades(directory)
    assert grades["007"]["status"] == "ok"
    assert grades["123456789012"]["status"] == "another student's notebook"
    assert "007" not in read_feedback(directory, "123456789012")
    assert grades["loops"]["status"] == "several files"
    assert grades["loops"]["file"] == "deep/er/Untitled (7).ipynb"
    assert grades["blocks"]["status"] == "missing"
    assert "blocks.pdf" in grades["blocks"]["notes"]
    assert grades["visitor.ipynb"]["status"] == "not on roster"


def test_student_text_stays_text(directory):
    text = r"<script>alert(1)</script> <b>if a<b</b> $\text{<img src=x>}$ $a_1 * b_2 * c$"
    submit_notebook(directory, "007", text=text)
    assert run_grade(directory) == 0
    assert read_grades(directory)["'-x"]["name"] == "'=1+1"
    for name in ("marking.html", "feedback/007.html"):
        page = BeautifulSoup((directory / "hw-grades" / name).read_bytes(), "html.parser")
        assert not page.select("script, b, img")
        assert "<script>alert(1)</script> <b>if a<b</b>" in page.get_text()
        assert len(page.select(".answer msub")) == 2


def test_entered_marks_survive_a_spreadsheet_and_grading_again(directory, capsys):
    for student_id in ("007", "123456789012"):
        submit_notebook(directory, student_id, text="Because.")
    assert run_grade(directory) == 0
    assert read_grades(directory)["007"]["unmarked"] == "1"
    content = (
        "\ufeffid;name;exercise;mark;comment;extra\r\n"
        '7;Zoë Test;Exercise 3;2,5;"Good; but <why>?";kept\r\n'
        "7;;1;1;Partial credit\r\n1,23457E+11;Second Example;Exercise 3;4\r\ngone;;Exercise 3;1\r\n"
    ).encode()
    (marks_path := directory / "hw-grades/marks.csv").write_bytes(content)
    (directory / "hw-grades/grades.csv").write_text("edited")
    for _ in range(2):
        assert run_grade(directory) == 0
        assert marks_path.read_bytes().startswith(content)
        assert marks_path.read_bytes().count(b"\n") == 14
        grades = read_grades(directory)
        assert (grades["007"]["total"], grades["123456789012"]["total"]) == ("3.5", "4")
    assert "Good; but &lt;why&gt;?" in read_feedback(directory, "007")
    assert [x.read_text() for x in directory.glob("hw-grades/grades_*")] == ["edited"]
    assert "'gone'" in capsys.readouterr().out

    submit_notebook(directory, "007", text="Another reason.")
    assert run_grade(directory) == 0
    assert "Exercise 3" in read_grades(directory)["007"]["notes"]
    for mark in ("25", "-1", "nan", "good"):
        marks_path.write_bytes(content.replace(b"2,5", mark.encode()))
        assert run_grade(directory) == 1
        assert repr(mark) in capsys.readouterr().err
