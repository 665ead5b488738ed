"""A small source notebook, and functions that edit and grade its handouts as users would."""

import csv
import json

import nbformat
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from agreelib.course.cli import main

CELLS = [
    ("given", "# Homework"),
    ("", "PRIVATE note"),
    (
        "data",
        "def generate_data(rng):  # PRIVATE\n"
        "    return pd.DataFrame({'x': rng.exponential(10, 9).round(3)})",
    ),
    ("question", "## Exercise 1\n\n**Mean** · 2 points\n\nSet `center` to the mean."),
    (
        "check",
        "ag.define_exercise('1', expected=data.x.mean(), tolerance=0.001,\n"
        "    misconceptions={'That is the median.': data.x.median()})",
    ),
    ("solution", "center = data.x.mean()  # PRIVATE\nag.check_answer('1', center)"),
    ("question", "## Exercise 2\n\n**Variance** · 3 points\n\nUse divisor $n - 1$."),
    (
        "check",
        "ag.define_exercise('2', expected=lambda x: x.var(ddof=1),\n"
        "    generate_input=lambda rng: (rng.normal(size=5),),\n"
        "    misconceptions={'The divisor is n.': lambda x: x.var()})",
    ),
    (
        "solution",
        'def compute_variance(x):\n    """Return the variance."""\n'
        "    return x.var(ddof=1)  # PRIVATE\nag.check_answer('2', compute_variance)",
    ),
    ("question", "## Exercise 3\n\n**Why** · 4 points\n\nExplain."),
    ("solution", "PRIVATE model answer"),
    ("checklist", "PRIVATE checklist"),
]
MEAN = "center = data.x.mean()"
VARIANCE = "def compute_variance(x):\n    return x.var(ddof=1)"


def write_source(directory, old="", new=""):
    cells = []
    for tag, source in CELLS:
        is_code = tag in ("data", "check") or "check_answer" in source
        create_cell = new_code_cell if is_code else new_markdown_cell
        cells.append(create_cell(source.replace(old, new), metadata={"tags": [tag] if tag else []}))
    nbformat.write(new_notebook(cells=cells), directory / "hw.ipynb")
    return directory / "hw.ipynb"


def run_create(directory, roster, *options):
    (directory / "roster.csv").write_text(roster, encoding="utf-8")
    paths = [str(directory / name) for name in ("hw.ipynb", "roster.csv")]
    return main(["assignment", "create", *paths, *options])


def run_grade(directory, *options):
    (directory / "submitted").mkdir(exist_ok=True)
    paths = [str(directory / name) for name in ("hw.ipynb", "submitted")]
    return main(["assignment", "grade", *paths, *options])


def submit_notebook(directory, student_id, first=(), second=(), text="", last=(), name=None):
    """Replace each answer cell with the given sources, and append ``last``."""
    notebook = json.loads((directory / "hw-handout" / student_id / "hw.ipynb").read_bytes())
    answers, cells = {"1": first, "2": second, "3": [text] if text else ()}, []
    for cell in notebook["cells"]:
        sources = answers.get(cell["metadata"].get("exercise"), ())
        cells += [cell | {"source": sources[0]}] if sources else [cell]
        cells += map(new_code_cell, sources[1:])
    notebook["cells"] = [*cells, *map(new_code_cell, last)]
    path = directory / "submitted" / (name or f"{student_id}.ipynb")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook, indent=1), encoding="utf-8")
    return path


def edit_cells(path, edit):
    """Apply ``edit`` to the notebook's list of cells."""
    notebook = json.loads(path.read_bytes())
    edit(notebook["cells"])
    path.write_text(json.dumps(notebook), encoding="utf-8")


def read_data(directory, student_id):
    return pd.read_csv(directory / "hw-handout" / student_id / "hw.csv")


def read_grades(directory):
    with (directory / "hw-grades" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["id"] or row["file"]: row for row in csv.DictReader(file)}


def read_feedback(directory, student_id):
    return (directory / "hw-grades" / "feedback" / f"{student_id}.html").read_text("utf-8")


def read_files(directory):
    return {x.relative_to(directory): x.read_bytes() for x in directory.rglob("*") if x.is_file()}
