"""Omit the cells of a chapter's exercises that are of use only with a kernel."""

import json
import re
from typing import Any

from sphinx.application import Sphinx

_INTRODUCTION = """## Exercises

To have your answers checked, work these in JupyterLab: [install the course](/docs/install.md)."""


def needs_kernel(cell: dict[str, Any]) -> bool:
    """Return whether a cell is a check, the summary of progress, or space for a written answer."""
    if cell["cell_type"] == "markdown" and "answer" in cell["metadata"].get("tags", ()):
        return True
    pattern = r"ag\.(check_answer|show_progress)\(.*\)|### Your progress"
    return bool(re.fullmatch(pattern, "".join(cell["source"])))


def remove_kernel_cells(_app: Sphinx, name: str, source: list[str]) -> None:
    if not re.fullmatch(r"notebooks/\d.*", name) or not source[0].startswith("{"):
        return
    cells = (notebook := json.loads(source[0]))["cells"]
    for index, cell in enumerate(cells):
        if "".join(cell["source"]).startswith("## Exercises"):
            cell["source"] = _INTRODUCTION
            notebook["cells"] = cells[:index] + [x for x in cells[index:] if not needs_kernel(x)]
    source[0] = json.dumps(notebook)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", remove_kernel_cells)
    return {"parallel_read_safe": True}
