"""Parse a submitted notebook, however damaged, and assign its cells to exercises."""

import contextlib
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..exercise import QUESTION_HEADING
from ..progress import WRITTEN_PLACEHOLDER
from .files import compute_checksum
from .handout import CHECKSUM_KEY, METADATA_KEY, create_setup_source
from .source import Assignment

_MAX_OUTPUT_CHARACTERS = 3000
_MAX_IMAGE_CHARACTERS = 8_000_000


@dataclass
class Cell:
    """One cell, with the outputs and attachments that were saved with it."""

    number: int  # from 1
    is_code: bool
    source: str
    exercise_id: str | None  # None before the first exercise
    is_answer: bool  # whether it is, or is a copy of, the handout's answer cell
    is_edited: bool  # whether the student wrote it
    output: str = ""
    images: list[str] = field(default_factory=list)  # data URLs


@dataclass
class Submission:
    """``identity`` is the handout's metadata, and ``problems`` maps a status to its details."""

    cells: list[Cell] = field(default_factory=list)
    identity: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    def list_edited_cells(self, exercise_id: str) -> list[Cell]:
        return [x for x in self.cells if x.exercise_id == exercise_id and x.is_edited]


def parse_submission(content: bytes, assignment: Assignment) -> Submission:
    """Never raises. From invalid JSON, it recovers the cells that are complete."""
    submission = Submission()
    text = content.decode(json.detect_encoding(content), errors="replace")
    try:
        notebook = json.loads(text)
        raw_cells = [cell for cell in notebook["cells"] if isinstance(cell, dict)]
        identity = _get_mapping(_get_mapping(notebook, "metadata"), METADATA_KEY)
    except ValueError, KeyError, TypeError, RecursionError:
        raw_cells = _recover_objects(text, r'\{(?=\s*"(?:attachments|cell_type)")')
        identity = next(iter(_recover_objects(text, rf'"{METADATA_KEY}":\s*\{{')), {})
        submission.problems["invalid notebook"] = (
            f"The file is not a valid notebook; {len(raw_cells)} cells were recovered."
        )
    submission.identity = {key: str(value) for key, value in identity.items()}
    exercise_ids = [question.id for question in assignment.questions]
    submission.cells = _parse_cells(raw_cells, assignment)
    if "invalid notebook" not in submission.problems:
        counts = Counter(cell.exercise_id for cell in submission.cells if cell.is_answer)
        if ids := [x for x in exercise_ids if counts[x] > 1]:
            submission.problems["duplicated cells"] = (
                f"The answer cell occurs more than once in Exercise {', '.join(ids)}."
            )
        if ids := [x for x in exercise_ids if not counts[x]]:
            submission.problems["deleted cells"] = (
                f"The original answer cell is absent from Exercise {', '.join(ids)}."
            )
    return submission


def _parse_cells(raw_cells: list[dict[str, Any]], assignment: Assignment) -> list[Cell]:
    """Assign each cell to the exercise of the last heading or answer cell at or above it."""
    question_lines = {
        x.question.id: {line.strip() for line in x.source.splitlines()} - {""}
        for x in assignment.cells
        if x.role == "question" and x.question
    }
    supplied_sources = {x.source.strip() for x in assignment.cells if x.role != "solution"}
    supplied_sources |= {question.starter for question in assignment.questions}
    supplied_sources |= {"", create_setup_source(assignment)}
    markers = [_read_markers(raw_cell, list(question_lines)) for raw_cell in raw_cells]
    heading_ids = {heading_id for heading_id, _ in markers}
    answer_counts = Counter(answered_id for _, answered_id in markers)
    cells, exercise_id = [], None
    for index, (heading_id, answered_id) in enumerate(markers):
        raw_cell = raw_cells[index]
        source, is_code = _join_text(raw_cell.get("source")), raw_cell.get("cell_type") == "code"
        is_copy = answer_counts[answered_id] > 1 and answered_id in heading_ids
        if is_copy and answered_id != exercise_id:  # pasted under another exercise
            answered_id = None
        exercise_id = answered_id or heading_id or exercise_id
        checksum = _get_mapping(raw_cell, "metadata").get(CHECKSUM_KEY)
        is_edited = source.strip() not in supplied_sources and compute_checksum(source) != checksum
        if heading_id:  # the student may have typed in the question, or repeated its heading
            lines = QUESTION_HEADING.sub("", source).splitlines()
            source = "\n".join(x for x in lines if x.strip() not in question_lines[heading_id])
            source = source if is_edited else ""
        if not is_code:
            source = source.replace(WRITTEN_PLACEHOLDER, "").strip()
        is_edited &= bool(source)
        cells.append(Cell(index + 1, is_code, source, exercise_id, bool(answered_id), is_edited))
        _add_outputs(cells[-1], raw_cell)
    return cells


def _read_markers(
    raw_cell: dict[str, Any], exercise_ids: list[str]
) -> tuple[str | None, str | None]:
    """Return the exercise ids in the cell's heading and in its metadata; at most one is set."""
    if (answered_id := _get_mapping(raw_cell, "metadata").get("exercise")) in exercise_ids:
        return None, answered_id
    heading = QUESTION_HEADING.match(_join_text(raw_cell.get("source")))
    if heading and heading[1] in exercise_ids and raw_cell.get("cell_type") != "code":
        return heading[1], None
    return None, None


def _recover_objects(text: str, opening_pattern: str) -> list[dict[str, Any]]:
    """Return each valid JSON object whose opening brace ends a match of the pattern."""
    objects, decoder = [], json.JSONDecoder(strict=False)
    for match in re.finditer(opening_pattern, text):
        with contextlib.suppress(ValueError, RecursionError):
            objects.append(decoder.raw_decode(text, match.end() - 1)[0])
    return objects


def _add_outputs(cell: Cell, raw_cell: dict[str, Any]) -> None:
    outputs = raw_cell.get("outputs")
    outputs = [x for x in outputs if isinstance(x, dict)] if isinstance(outputs, list) else []
    attachments = _get_mapping(raw_cell, "attachments")
    bundles = [_get_mapping(attachments, name) for name in attachments]
    bundles += [_get_mapping(x, "data") | {"stream": x.get("text")} for x in outputs]
    texts = []
    for bundle in bundles:
        for media_type in ("image/png", "image/jpeg"):
            image = "".join(_join_text(bundle.get(media_type)).split())
            if len(image) < _MAX_IMAGE_CHARACTERS and re.fullmatch(r"[A-Za-z0-9+/=]+", image):
                cell.images.append(f"data:{media_type};base64,{image}")
                break
        else:
            texts.append(_join_text(bundle.get("stream") or bundle.get("text/plain")).rstrip())
    cell.output = "\n".join(texts).strip("\n")
    if len(cell.output) > _MAX_OUTPUT_CHARACTERS:
        cell.output = cell.output[:_MAX_OUTPUT_CHARACTERS] + "\n[truncated]"


def _get_mapping(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := parent.get(key), dict) else {}


def _join_text(value: Any) -> str:
    lines = value if isinstance(value, list) else [value]
    return "".join(line for line in lines if isinstance(line, str))
