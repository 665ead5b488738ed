"""Parse the instructor's source notebook."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..exercise import QUESTION_HEADING
from ..starter import split_solution

_ROLES = ("question", "given", "data", "solution", "check", "checklist")
_POINTS = re.compile(r"(?<![\d.,\-−])(\d+(?:[.,]\d+)?) (?:points?|marks?)\W*$", re.IGNORECASE)


@dataclass
class Question:
    """One exercise of an assignment."""

    id: str
    title: str
    points: float
    text: str
    answer_name: str = ""  # the variable or function; empty for a written answer
    starter: str = ""
    solution: str = ""
    check: str = ""
    checklist: str = ""

    @property
    def label(self) -> str:
        return f"Exercise {self.id}"

    @property
    def is_written(self) -> bool:
        return not self.answer_name


class SourceCell(NamedTuple):
    """A cell that has a counterpart in the students' notebooks."""

    role: str
    cell_type: str
    source: str
    question: Question | None
    attachments: dict[str, dict[str, str]]


@dataclass
class Assignment:
    """A parsed source notebook."""

    path: Path
    cells: list[SourceCell] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    data_source: str = ""

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        heading = re.match(r"# (.+)", self.cells[0].source)
        return heading[1] if heading and self.cells[0].cell_type == "markdown" else self.name

    @property
    def total_points(self) -> float:
        return sum(question.points for question in self.questions)


def read_assignment(path: Path) -> Assignment:
    """Parse and validate the source notebook at ``path``. No code is run."""
    try:
        cells = [
            (x["cell_type"], "".join(x["source"]), x["metadata"].get("tags", ()), x)
            for x in json.loads(path.read_bytes())["cells"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"source {path} is not a Jupyter notebook ({error})") from error
    assignment = Assignment(path)
    for number, (cell_type, source, tags, cell) in enumerate(cells, 1):
        roles = [role for role in _ROLES if role in tags]
        try:
            if len(roles) > 1:
                raise ValueError(f"the tags {roles} exclude each other")
            if roles:
                _add_cell(assignment, roles[0], cell_type, source, cell.get("attachments", {}))
            elif cell_type == "markdown" and QUESTION_HEADING.match(source):
                raise ValueError("an exercise heading requires the tag question")
        except (ValueError, SyntaxError) as error:
            raise ValueError(f"source {path}, cell {number}: {error}") from error
    if not assignment.questions:
        raise ValueError(f"source {path} has no cell with the tag question")
    for question in assignment.questions:
        if not question.solution:
            raise ValueError(f"source {path}: {question.label} has no cell with the tag solution")
        if question.is_written == bool(question.check):
            raise ValueError(
                f"source {path}: {question.label} requires a cell with the tag check if and only "
                "if its solution is code"
            )
    return assignment


def _add_cell(
    assignment: Assignment,
    role: str,
    cell_type: str,
    source: str,
    attachments: dict[str, dict[str, str]],
) -> None:
    if role == "question":
        assignment.questions.append(_parse_question(source, assignment.questions))
    question = assignment.questions[-1] if assignment.questions else None
    if role == "data":
        if assignment.data_source:
            raise ValueError("only one cell may have the tag data")
        assignment.data_source = source
    elif role in ("solution", "check", "checklist"):
        if question is None:
            raise ValueError(f"a cell with the tag {role} must follow a question")
        if getattr(question, role):
            raise ValueError(f"{question.label} already has a cell with the tag {role}")
        setattr(question, role, source)
        if role != "solution":
            return
        attachments = {}
        if cell_type == "code":
            name, question.starter, check = split_solution(source)
            if name == "data" or any(name == x.answer_name for x in assignment.questions):
                raise ValueError(f"the answer's name, {name}, is already in use")
            question.answer_name, question.solution = name, source.rpartition(check)[0]
    assignment.cells.append(SourceCell(role, cell_type, source, question, attachments))


def _parse_question(source: str, earlier_questions: list[Question]) -> Question:
    if not (heading := QUESTION_HEADING.match(source)):
        raise ValueError("a question must start with a heading such as '## Exercise 1'")
    if any(question.id == heading[1] for question in earlier_questions):
        raise ValueError(f"Exercise {heading[1]} occurs twice")
    summary, _, text = source.partition("\n")[2].strip().partition("\n")
    if not (points := _POINTS.search(summary)):
        raise ValueError(
            f"the line after the heading must end in the points, as in '**Title** · 4 points', "
            f"but is {summary!r}"
        )
    title = summary.partition("·")[0].strip("* ")
    return Question(heading[1], title, float(points[1].replace(",", ".")), text.strip())
