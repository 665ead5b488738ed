"""Generate a lecture notebook from a chapter's cells and their markup."""

import hashlib
import json
from dataclasses import dataclass, field

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .blocks import Block, join_blocks
from .markup import CellMarkup, Selection, get_slide_type, read_markup

METADATA_KEY = "agreelib_lecture"
_SETUP_SOURCE = """# Render figures at the resolution of a projector.
from agreelib.plot import style

style.STYLE["figure.dpi"] = 150"""

type Position = tuple[int, int]  # cell index, block index


@dataclass
class _Slide:
    cells: list[NotebookNode]
    cues: list[str] = field(default_factory=list)  # notes that are not the chapter's prose
    prose: list[Block] = field(default_factory=list)


def read_chapter_markup(chapter: NotebookNode) -> list[CellMarkup]:
    """Return the markup of each cell, up to the last one that is on a slide."""
    markups = []
    for index, cell in enumerate(chapter.cells):
        try:
            markups.append(read_markup(cell))
        except ValueError as error:
            raise ValueError(f"cell {index} ({cell.source[:30]!r}…): {error}") from error
    while markups and not markups[-1].selections:
        markups.pop()
    if not markups:
        raise ValueError('no cell has the slide type "slide", so there is no lecture')
    return markups


def create_lecture(chapter: NotebookNode) -> NotebookNode:
    """Return a notebook with a cell for each step, the notes, and the code that the slides need."""
    markups = read_chapter_markup(chapter)
    slides = [_Slide([_set_slide_type(new_code_cell(_SETUP_SOURCE), "skip")])]  # not displayed
    slide_by_position: dict[Position, _Slide] = {}
    for cell_index, (cell, markup) in enumerate(zip(chapter.cells, markups, strict=False)):
        code_cell = _copy_code_cell(cell) if cell.cell_type == "code" else None
        for group in _group_selections(markup.selections):
            first, text = group[0], join_blocks([x.block for x in group])
            if first.kind == "headline" or len(slides) == 1:
                headline = text if first.kind == "headline" else ""
                slides.append(
                    _Slide([_set_slide_type(new_markdown_cell(f"## {headline}"), "slide")])
                )
            slide = slides[-1]
            is_first_step = all(get_slide_type(x) in ("slide", "skip") for x in slide.cells)
            slide_type = "-" if first.is_same_step or is_first_step else "fragment"
            if first.kind == "note":
                slide.cues.append(text)
            elif first.kind == "block":
                step = new_markdown_cell(
                    text, metadata={"tags": [first.role]} if first.role else {}
                )
                if "attachment:" in text:
                    step.attachments = cell.get("attachments", {})
                slide.cells.append(_set_slide_type(step, slide_type))
            elif first.kind == "output":
                if code_cell is None:
                    raise ValueError(f"cell {cell_index}: its outputs must be in a single step")
                code_cell.metadata.lecture = [{"output": x.block.text} for x in group]
                code_cell.outputs = cell.outputs
                slide.cells.append(_set_slide_type(code_cell, slide_type))
                slide.cues += _list_figure_descriptions(cell)
                slide_by_position[cell_index, 0], code_cell = slide, None
            for selection in group:
                if selection.block_index is not None:
                    slide_by_position.setdefault((cell_index, selection.block_index), slide)
        if code_cell is not None:
            slides[-1].cells.append(_set_slide_type(code_cell, "skip"))
    _distribute_prose(markups, slide_by_position)
    return _assemble_notebook(slides, chapter)


def compute_lecture_checksum(lecture: NotebookNode) -> str:
    """Hash what an instructor can edit. Running and saving the notebook do not change it."""
    contents = [
        (
            x.cell_type,
            x.source,
            get_slide_type(x),
            x.metadata.get("lecture"),
            *x.metadata.get("tags", ()),
        )
        for x in lecture.cells
        if x.source.strip()
    ]
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()[:16]


def _set_slide_type(cell: NotebookNode, slide_type: str) -> NotebookNode:
    cell.metadata.slideshow = from_dict({"slide_type": slide_type})
    return cell


def _copy_code_cell(cell: NotebookNode) -> NotebookNode:
    return new_code_cell(cell.source, metadata={"jupyter": {"source_hidden": True}})


def _list_figure_descriptions(cell: NotebookNode) -> list[str]:
    texts = [x.get("metadata", {}).get("image/png", {}).get("alt") for x in cell.outputs]
    return [f"*Figure:* {text}" for text in texts if text]


def _group_selections(selections: list[Selection]) -> list[list[Selection]]:
    """Group adjacent selections that share a step, a kind and a role: each group is one cell."""
    groups: list[list[Selection]] = []
    for x in selections:
        if (
            groups
            and x.is_same_step
            and (x.kind, x.role) == (groups[-1][0].kind, groups[-1][0].role)
        ):
            groups[-1].append(x)
        else:
            groups.append([x])
    return groups


def _distribute_prose(markups: list[CellMarkup], slide_by_position: dict[Position, _Slide]) -> None:
    """Add each block that is not displayed in full to the notes of the nearest displayed one."""
    coordinates: dict[Position, tuple[int, int, int]] = {}  # section, paragraph, block
    section_index = paragraph_offset = 0
    for cell_index, markup in enumerate(markups):
        for block_index, block in enumerate(markup.blocks or [Block("verbatim", "", 1)]):
            section_index += block.kind == "heading"
            paragraph_index = paragraph_offset + block.paragraph_index
            coordinates[cell_index, block_index] = section_index, paragraph_index, len(coordinates)
        paragraph_offset = paragraph_index

    def measure_distance(first: Position, second: Position) -> list[int]:
        return [abs(a - b) for a, b in zip(coordinates[first], coordinates[second], strict=True)]

    for cell_index, markup in enumerate(markups if slide_by_position else ()):
        displayed = {x.block_index for x in markup.selections if not x.is_excerpt}
        for block_index, block in enumerate(markup.blocks):
            if block_index not in displayed and block.kind not in ("heading", "option"):
                position = cell_index, block_index
                _, nearest = min((measure_distance(position, x), x) for x in slide_by_position)
                note = Block(block.kind, block.text, coordinates[position][1])
                slide_by_position[nearest].prose.append(note)


def _assemble_notebook(slides: list[_Slide], chapter: NotebookNode) -> NotebookNode:
    lecture = new_notebook()
    for slide in slides:
        lecture.cells += slide.cells
        if notes := "\n\n".join([*slide.cues, join_blocks(slide.prose)]).strip():
            lecture.cells.append(_set_slide_type(new_markdown_cell(notes), "notes"))
    for index, cell in enumerate(lecture.cells):
        cell.id = f"lecture-{index}"
    default_kernel = {"name": "python3", "display_name": "Python 3"}
    lecture.metadata["kernelspec"] = chapter.metadata.get("kernelspec", default_kernel)
    lecture.metadata[METADATA_KEY] = {"checksum": compute_lecture_checksum(lecture)}
    return lecture
