"""Generate a chapter's exercises from its solution notebook, which is their only source."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from agreelib.course.exercise import QUESTION_HEADING
from agreelib.course.progress import WRITTEN_PLACEHOLDER
from agreelib.course.starter import split_solution

INTRODUCTION = """## Exercises

Replace each `...` with your answer, run that cell, then run the check below it."""


def generate_exercise_cells(solution_path: Path) -> list[NotebookNode]:
    """Return the cells of the chapter's "Exercises" section."""
    cells, links = [new_markdown_cell(INTRODUCTION)], []
    for cell in nbformat.read(solution_path, as_version=4).cells:
        tags = cell.metadata.get("tags", ())
        markdown = cell.source.replace("](../", "](")
        if "question" in tags:
            exercise_id = QUESTION_HEADING.match(markdown)[1]
            cells += [*links, new_markdown_cell(f"#{markdown}")]
            target = f"solutions/{solution_path.name}#Exercise-{exercise_id}"
            links = [new_markdown_cell(f"[Solution {exercise_id}]({target})")]
        elif "given" in tags:
            cells.append(new_code_cell(cell.source))
        elif "checklist" in tags:
            cells.append(new_markdown_cell(markdown))
        elif "solution" in tags:
            metadata = {"tags": ["answer"], "exercise": exercise_id}
            if cell.cell_type == "markdown":
                cells.append(new_markdown_cell(WRITTEN_PLACEHOLDER, metadata=metadata))
            else:
                _, starter, check = split_solution(cell.source)
                cells += [new_code_cell(starter, metadata=metadata), new_code_cell(check)]
    chapter = int(re.match(r"\d+", solution_path.name)[0])
    cells += [*links, new_markdown_cell("### Your progress")]
    cells.append(new_code_cell(f"ag.show_progress({chapter})"))
    for index, cell in enumerate(cells):
        cell.id = f"exercises-{index}"
    return cells


def find_exercise_section(notebook: NotebookNode) -> slice:
    """Return the range of cells from "## Exercises" up to "## References"."""
    first_lines = [cell.source.partition("\n")[0] for cell in notebook.cells]
    return slice(first_lines.index("## Exercises"), first_lines.index("## References"))


def update_exercises(notebook: NotebookNode, path: Path) -> None:
    """Replace the exercises of the chapter at ``path``, if it has a solution notebook."""
    solution_path = path.parent / "solutions" / path.name
    if solution_path.exists():
        notebook.cells[find_exercise_section(notebook)] = generate_exercise_cells(solution_path)
