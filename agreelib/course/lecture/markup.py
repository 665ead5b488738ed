"""Read a cell's lecture markup, which docs/lectures.md describes."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from nbformat import NotebookNode

from .blocks import Block, align_equation, select_columns, split_blocks

OUTPUT_KINDS = ("all", "figure", "table", "text", "code")
ROLES = ("prediction", "answer")
QUIZ_PREFIX = "**Check your understanding.**"
_QUIZ_INSTRUCTION = "Click an option."
_ENTRY_KEYS = ("headline", "block", "excerpt", "output", "note")
_OPTION_TYPES = {"checksum": str, "role": str, "same_step": bool, "align": bool, "columns": list}


@dataclass(frozen=True)
class Selection:
    """One entry of the markup, resolved against its cell."""

    kind: Literal["headline", "block", "output", "note"]
    block: Block  # for an output, its text is one of OUTPUT_KINDS
    block_index: int | None = None  # in the cell
    is_excerpt: bool = False
    is_same_step: bool = False
    role: str | None = None


@dataclass
class CellMarkup:
    """A cell's blocks, and those that appear on slides."""

    blocks: list[Block] = field(default_factory=list)
    selections: list[Selection] = field(default_factory=list)
    edited_blocks: list[str] = field(default_factory=list)  # whose checksum no longer matches


def get_slide_type(cell: NotebookNode) -> str:
    """Return the cell's ``slideshow.slide_type``, or "" if it has none."""
    return cell.metadata.get("slideshow", {}).get("slide_type") or ""


def read_markup(cell: NotebookNode) -> CellMarkup:
    """Resolve the cell's markup. An entry that is invalid or has no match raises ValueError."""
    slide_type = get_slide_type(cell)
    if slide_type == "skip" or cell.cell_type == "raw":
        return CellMarkup()
    markup = CellMarkup(split_blocks(cell.source) if cell.cell_type == "markdown" else [])
    if slide_type not in ("slide", "subslide", "fragment"):
        return CellMarkup() if cell.source.startswith(QUIZ_PREFIX) else markup
    entries = cell.metadata.get("lecture") or [{"block" if markup.blocks else "output": "all"}]
    if not isinstance(entries, list):
        raise ValueError(f'the metadata "lecture" must be a list; got {entries!r}')
    for entry in entries:
        _validate_entry(entry)
        if entry.get("block") == "all":
            markup.selections += _select_all_blocks(markup.blocks, entry)
        else:
            markup.selections.append(_resolve_entry(entry, markup, cell.cell_type))
    if slide_type != "fragment" and all(x.kind != "headline" for x in markup.selections):
        markup.selections.insert(0, Selection("headline", Block("heading", "", 0)))
    return markup


def _validate_entry(entry: Any) -> None:
    types = dict.fromkeys(_ENTRY_KEYS, str) | _OPTION_TYPES
    if not isinstance(entry, dict) or sum(key in entry for key in _ENTRY_KEYS) != 1:
        raise ValueError(f"an entry must have exactly one of the keys {_ENTRY_KEYS}; got {entry!r}")
    for key, value in entry.items():
        if key not in types:
            raise ValueError(f"an entry's keys must be among {tuple(types)}; got {key!r}")
        if not isinstance(value, types[key]):
            raise ValueError(f"{key} must be a {types[key].__name__}; got {value!r}")
    for key, choices in {"output": OUTPUT_KINDS, "role": ROLES}.items():
        if key in entry and entry[key] not in choices:
            raise ValueError(f"{key} must be one of {choices}; got {entry[key]!r}")


def _resolve_entry(entry: dict[str, Any], markup: CellMarkup, cell_type: str) -> Selection:
    if "headline" in entry:
        return Selection("headline", Block("heading", entry["headline"], 0))
    if "note" in entry:
        return Selection("note", Block("verbatim", entry["note"], 0))
    if "output" in entry:
        if cell_type != "code":
            raise ValueError(f"output {entry['output']!r} requires a code cell")
        block = Block("verbatim", entry["output"], 0)
        return Selection("output", block, is_same_step=entry.get("same_step", False))
    block_index = find_block(entry, markup.blocks)
    block = markup.blocks[block_index]
    if entry.get("checksum", block.checksum) != block.checksum:
        markup.edited_blocks.append(block.line)
    if "excerpt" in entry:
        block = _create_excerpt(block, entry["excerpt"])
    if entry.get("align") and block.kind == "equation":
        block = replace(block, text=align_equation(block.text))
    if "columns" in entry:
        block = replace(block, text=select_columns(block.text, entry["columns"]))
    return _select_block(block, block_index, entry)


def find_block(entry: dict[str, Any], blocks: list[Block]) -> int:
    """Return the index of the block that ``entry`` quotes, preferring a matching checksum."""
    if "excerpt" in entry:
        quote, rule = entry["excerpt"], "contain"
        indices = [index for index, x in enumerate(blocks) if quote in x.line]
    else:
        quote, rule = entry["block"], "start with"
        indices = [index for index, x in enumerate(blocks) if x.line.startswith(quote)]
    if unedited := [index for index in indices if blocks[index].checksum == entry.get("checksum")]:
        return unedited[0]
    if len(indices) != 1:
        raise ValueError(
            f"exactly one block must {rule} {quote!r}, but {len(indices)} do; "
            'update the entry in the cell metadata "lecture"'
        )
    return indices[0]


def _create_excerpt(block: Block, excerpt: str) -> Block:
    if block.kind == "equation":
        return replace(block, text=f"$$\n{excerpt}\n$$")
    text = re.sub(r"^(\**)([a-z])(?=[a-z]*\b)", lambda x: x[1] + x[2].upper(), excerpt)
    is_suffix = block.text.rstrip().endswith(excerpt)  # without a stop, it leads into an equation
    text += "" if is_suffix or text.rstrip('*"”').endswith((".", "?", "!", ":", ",")) else "."
    return replace(block, kind="sentence", text=text)


def _select_block(block: Block, block_index: int, entry: dict[str, Any]) -> Selection:
    if block.kind == "heading":
        return Selection("headline", replace(block, text=block.text.lstrip("# ")), block_index)
    is_same_step = entry.get("same_step", False)
    return Selection(
        "block", block, block_index, "excerpt" in entry, is_same_step, entry.get("role")
    )


def _select_all_blocks(blocks: list[Block], entry: dict[str, Any]) -> list[Selection]:
    if blocks and blocks[0].text == QUIZ_PREFIX:
        return _select_quiz(blocks)
    return [
        _select_block(block, index, entry | ({"same_step": True} if index else {}))
        for index, block in enumerate(blocks)
    ]


def _select_quiz(blocks: list[Block]) -> list[Selection]:
    """Select the question and options, then the correct option's explanation as a second step."""
    selections, answer, letter = [], [], ""
    correct_paragraph_index = None
    for index, block in enumerate(blocks):
        if block.kind == "option":
            letter = block.text[2]
            selections.append(Selection("block", block, index, is_same_step=True, role="option"))
        elif not letter:
            text = "" if block.text in (QUIZ_PREFIX, _QUIZ_INSTRUCTION) else block.text
            selections.append(Selection("block", replace(block, text=text), index, False, True))
        elif block.text == "**Correct.**":
            correct_paragraph_index = block.paragraph_index
            label = replace(block, text=f"**{letter}.**")
            answer.append(Selection("block", label, index, role="answer"))
        elif block.paragraph_index == correct_paragraph_index:
            answer.append(Selection("block", block, index, is_same_step=True, role="answer"))
        elif block.text == "**Incorrect.**":
            blocks[index] = replace(block, text=f"**{letter} is incorrect.**")  # for the notes
    return selections + answer
