"""List a chapter's blocks, or write its lecture markup from a script (see docs/lectures.md)."""

import argparse
import re
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from agreelib.course.lecture.blocks import Block, split_blocks
from agreelib.course.lecture.files import find_chapter
from agreelib.course.lecture.markup import OUTPUT_KINDS, QUIZ_PREFIX, find_block
from agreelib.course.lecture.notebook import create_lecture

_REFERENCE_PATTERN = re.compile(
    rf"""\s*(?P<cell>\d+)
    (?:\.(?:(?P<output>{"|".join(OUTPUT_KINDS)})|(?P<first>\d+)(?:-(?P<last>\d+))?))?
    (?:«(?P<excerpt>.+?)»)?(?P<align>/)?(?:\[(?P<columns>[\d,]+)\])?(?=\s|$)""",
    re.VERBOSE,
)
_ROLE_BY_PREFIX = {"?": "prediction", "!": "answer"}
_MIN_QUOTED_WORD_COUNT = 4


def print_blocks(chapter: NotebookNode) -> None:
    """Print each block and each cell's outputs, with the reference that a script uses for it."""
    for index, cell in enumerate(chapter.cells):
        if cell.source.startswith("## Exercises"):
            break
        if cell.cell_type == "code":
            kind = "EXPLORER" if "@ag.explore" in cell.source else "CODE"
            print(f"{index} {kind} {cell.source.partition('\n')[0]}")
            for output in cell.outputs:
                data = output.get("data", {})
                kind = (
                    "figure" if "image/png" in data else "table" if "text/html" in data else "text"
                )
                text = (output.get("text") or data.get("text/plain", "")).rstrip()
                print(f"{index}.{kind}  {text.replace('\n', '\n      ')}")
        elif cell.source.startswith(QUIZ_PREFIX):
            print(f"{index} QUIZ {cell.source.partition('\n')[0].removeprefix(QUIZ_PREFIX)}")
        else:
            for number, block in enumerate(split_blocks(cell.source), start=1):
                print(f"{index}.{number} {block.line}")


def apply_script(chapter: NotebookNode, script: str) -> None:
    """Replace the markup of ``chapter``. An invalid line raises ValueError."""
    for cell in chapter.cells:
        cell.metadata.pop("slideshow", None)
        cell.metadata.pop("lecture", None)
    pending_entries, cell_index = [], 0
    for line in filter(None, map(str.strip, script.splitlines())):
        if line.startswith("# "):
            pending_entries.append({"headline": line[2:]})
        elif line.startswith("> ") and pending_entries:
            pending_entries.append({"note": line[2:]})
        elif line.startswith("> "):
            _append_entries(chapter.cells[cell_index], [{"note": line[2:]}])
        else:
            try:
                for index, entry in _parse_step(chapter, line):
                    if index < cell_index:
                        raise ValueError(f"cell {index} must not follow cell {cell_index}")
                    _append_entries(chapter.cells[index], [*pending_entries, entry])
                    pending_entries, cell_index = [], index
            except (ValueError, IndexError) as error:
                raise ValueError(f"line {line!r}: {error}") from error
    if pending_entries:
        raise ValueError(f"the last slide has no step: {pending_entries[0]}")
    create_lecture(chapter)  # validates the markup


def format_script(chapter: NotebookNode) -> str:
    """Return the script of the chapter's markup, with the blocks' current numbers."""
    script, prefix_by_role = "", {role: f"{x} " for x, role in _ROLE_BY_PREFIX.items()}
    for index, cell in enumerate(chapter.cells):
        blocks = split_blocks(cell.source)
        for entry in cell.metadata.get("lecture", ()):
            if "headline" in entry or "note" in entry:
                script += (
                    f"\n> {entry['note']}" if "note" in entry else f"\n\n# {entry['headline']}"
                )
                continue
            script += (
                " " if entry.get("same_step") else "\n" + prefix_by_role.get(entry.get("role"), "")
            )
            script += str(index)
            if "output" in entry:
                script += f".{entry['output']}".removesuffix(".all")
            elif entry.get("block") != "all":
                script += f".{find_block(entry, blocks) + 1}"
            script += f"«{entry['excerpt']}»" if "excerpt" in entry else ""
            script += "/" if entry.get("align") else ""
            script += str(entry.get("columns", "")).replace(" ", "")
    return script.strip()


def _append_entries(cell: NotebookNode, entries: list[dict]) -> None:
    entries = cell.metadata["lecture"] = [*cell.metadata.get("lecture", ()), *entries]
    starts_slide = any("headline" in x or x.get("block", "").startswith("#") for x in entries)
    cell.metadata["slideshow"] = {"slide_type": "slide" if starts_slide else "fragment"}


def _parse_step(chapter: NotebookNode, line: str) -> list[tuple[int, dict]]:
    """Return the cell index and the entry of each reference in ``line``."""
    role, entries = _ROLE_BY_PREFIX.get(line[0]), []
    position = 1 if role else 0
    while position < len(line):
        if not (match := _REFERENCE_PATTERN.match(line, position)):
            raise ValueError(f"{line[position:]!r} is not a reference")
        position, cell_index = match.end(), int(match["cell"])
        for entry in _create_entries(chapter.cells[cell_index], match):
            options = {
                "role": role,
                "same_step": bool(entries),
                "align": bool(match["align"]),
                "columns": match["columns"] and [int(x) for x in match["columns"].split(",")],
            }
            entries.append((cell_index, entry | {key: x for key, x in options.items() if x}))
    return entries


def _create_entries(cell: NotebookNode, match: re.Match[str]) -> list[dict]:
    if cell.cell_type == "code":
        if match["first"] or match["excerpt"]:
            raise ValueError(f"a code cell's reference takes one of {OUTPUT_KINDS}")
        return [{"output": match["output"] or "all"}]
    blocks = split_blocks(cell.source)
    if not match["first"] and not match["excerpt"] and cell.source.startswith(QUIZ_PREFIX):
        return [{"block": "all"}]
    first = int(match["first"] or 1)
    last = int(match["last"] or match["first"] or len(blocks))
    if not 1 <= first <= last <= len(blocks):
        raise ValueError(f"cell {match['cell']} has blocks 1 to {len(blocks)}; got {match[0]}")
    selected = blocks[first - 1 : last]
    if not (excerpt := match["excerpt"]):
        return [{"block": _quote_block(x, blocks), "checksum": x.checksum} for x in selected]
    start, ellipsis, end = (part.strip() for part in excerpt.partition("…"))
    pattern = re.escape(start) + (f".*?{re.escape(end)}" if end else ".*" if ellipsis else "")
    for block in selected:
        if found := re.search(pattern, block.line):
            return [{"excerpt": found[0], "checksum": block.checksum}]
    raise ValueError(f"the block does not contain {excerpt!r}")


def _quote_block(block: Block, blocks: list[Block]) -> str:
    """Return the fewest opening words that distinguish ``block`` from the cell's other blocks."""
    words = block.line.split()
    for word_count in range(_MIN_QUOTED_WORD_COUNT, len(words)):
        quote = " ".join(words[:word_count])
        if sum(other.line.startswith(quote) for other in blocks) == 1:
            return quote
    return block.line


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapter", help="a number or a path")
    parser.add_argument("script", nargs="?", type=Path, help="if omitted, the blocks are listed")
    parser.add_argument("--print-script", action="store_true", help="print the current markup")
    options = parser.parse_args()
    chapter = nbformat.read(path := find_chapter(options.chapter), as_version=4)
    try:
        if options.print_script:
            print(format_script(chapter))
        elif options.script is None:
            print_blocks(chapter)
        else:
            apply_script(chapter, options.script.read_text("utf-8"))
            nbformat.write(chapter, path)
    except ValueError as error:
        sys.exit(str(error))
