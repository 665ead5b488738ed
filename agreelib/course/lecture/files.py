"""Find chapters, and write lecture files. No function here overwrites an edited file."""

import hashlib
import itertools
import json
import os
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from ..directory import list_source_notebooks
from .notebook import METADATA_KEY, compute_lecture_checksum


def list_chapters() -> dict[int, Path]:
    """Return the package's chapters that have a lecture, by number."""
    paths = {int(name[:2]): x for name, x in list_source_notebooks().items() if name[:2].isdigit()}
    return {number: path for number, path in paths.items() if number >= 1}


def find_chapter(argument: str) -> Path:
    """Return the path of a chapter, given as a number or as a path."""
    if not argument.isdecimal():
        return Path(argument).expanduser().absolute()
    if int(argument) not in (chapters := list_chapters()):
        raise ValueError(f"chapter must be from 1 to {max(chapters)}, or a path; got {argument}")
    return chapters[int(argument)]


def read_notebook(path: Path) -> NotebookNode:
    """Read a notebook, raising ValueError if the file is not one."""
    try:
        notebook = nbformat.v4.to_notebook(json.loads(path.read_bytes()))
        compute_lecture_checksum(notebook)  # reads every cell's required fields
    except (ValueError, AttributeError, TypeError, KeyError) as error:
        raise ValueError(f"{path} is not a Jupyter notebook ({error})") from error
    return notebook


def is_edited_lecture(path: Path) -> bool:
    """Return whether a notebook exists at ``path``, and differs from the one generated there."""
    if not path.exists():
        return False
    lecture = read_notebook(path)
    stored_checksum = lecture.metadata.get(METADATA_KEY, {}).get("checksum")
    return stored_checksum != compute_lecture_checksum(lecture)


def write_lecture(lecture: NotebookNode, path: Path) -> None:
    """Write ``lecture``. The caller has checked `is_edited_lecture`."""
    _write_atomically(nbformat.v4.writes(lecture).encode() + b"\n", path)


def write_page(html: str, path: Path) -> Path:
    """Write ``html`` to ``path``, or to a numbered path if that file is edited; return the path."""
    numbered_paths = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(2))
    path = next(itertools.filterfalse(_is_edited_page, itertools.chain([path], numbered_paths)))
    _write_atomically(_append_checksum(html.encode()), path)
    return path


def _append_checksum(content: bytes) -> bytes:
    return content + f"<!-- {hashlib.sha256(content).hexdigest()} -->\n".encode()


def _is_edited_page(path: Path) -> bool:
    if not path.exists():
        return False
    content = path.read_bytes()
    return content != _append_checksum(content.rpartition(b"<!-- ")[0])


def _write_atomically(content: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}")
    temporary_path.write_bytes(content)
    temporary_path.replace(path)
