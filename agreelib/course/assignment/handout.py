"""The notebook that a student receives."""

import json
import re
from typing import Any

from ..progress import WRITTEN_PLACEHOLDER
from .files import compute_checksum
from .roster import Student
from .source import Assignment

METADATA_KEY = "agreelib_assignment"
CHECKSUM_KEY = "issued_checksum"  # distinguishes a student's edit from a reworded source
IMPORTS = "import numpy as np\nimport pandas as pd\n\nimport agreelib as ag"
_INSTRUCTIONS = """\
**For {student}.** {points:g} points.{data_note}

Replace each `...` with your answer, and keep the name on its left. You may add cells: put them \
under the exercise that they belong to. Before you submit, choose *Kernel ▸ Restart Kernel and Run \
All Cells*, save, and hand in this notebook alone. It is graded by running it from the top, so an \
answer must not depend on a deleted cell, on `input()` or on another file."""


def get_data_name(assignment: Assignment) -> str:
    return f"{assignment.name}.csv"


def create_setup_source(assignment: Assignment) -> str:
    """Return the code that replaces the data cell."""
    if not assignment.data_source:
        return IMPORTS
    file_name = json.dumps(get_data_name(assignment), ensure_ascii=False)
    return f"{IMPORTS}\n\ndata = pd.read_csv({file_name})\ndata.head()"


def create_notebook(
    assignment: Assignment, student: Student, data_checksum: str, *, solved: bool = False
) -> dict[str, Any]:
    """Return a notebook without outputs. With ``solved``, it has the source's solutions."""
    cells = []
    for role, cell_type, source, question, attachments in assignment.cells:
        metadata: dict[str, Any] = {}
        if role == "data":
            source = create_setup_source(assignment)
        elif role == "solution" and question:
            metadata = {"tags": ["answer"], "exercise": question.id}
            source = question.solution if solved else question.starter or WRITTEN_PLACEHOLDER
        if not (solved and role == "solution"):
            metadata[CHECKSUM_KEY] = compute_checksum(source)
        cells.append(_create_cell(cell_type, source, metadata))
        if attachments:
            cells[-1]["attachments"] = attachments
    description = f"{student.name} ({student.id})" if student.name else student.id
    data_note = (
        f" Keep `{get_data_name(assignment)}` beside this notebook: its data are yours alone."
    )
    instructions = _INSTRUCTIONS.format(
        student=re.sub(r"[^\w\s().,'@-]|_", lambda x: f"&#{ord(x[0])};", description),
        points=assignment.total_points,
        data_note=data_note if assignment.data_source else "",
    )
    header = [_create_cell("markdown", instructions, {})]
    if not assignment.data_source:
        header.append(_create_cell("code", IMPORTS, {}))
    header_index = int(assignment.cells[0][:2] == ("given", "markdown"))
    cells[header_index:header_index] = header
    return {
        "cells": [cell | {"id": f"cell-{index}"} for index, cell in enumerate(cells)],
        "metadata": {
            METADATA_KEY: {
                "assignment": assignment.name,
                "student_id": student.id,
                "data_checksum": data_checksum,
            },
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def format_notebook(notebook: dict[str, Any]) -> str:
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def _create_cell(cell_type: str, source: str, metadata: dict[str, Any]) -> dict[str, Any]:
    cell = {"cell_type": cell_type, "metadata": metadata, "source": source.splitlines(True)}
    return cell | ({"execution_count": None, "outputs": []} if cell_type == "code" else {})
