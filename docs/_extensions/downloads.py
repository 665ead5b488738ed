"""The notebooks and the archive that the site offers, with or without the solutions."""

import json
import re
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from book import BOOK_NAME
from sphinx.application import Sphinx
from sphinx.config import Config

from agreelib.course.directory import remove_solution_links
from agreelib.course.exercise import CHECKS_NAME, read_check_sources

ARCHIVE_NAME = "agreelib-course.zip"
SOLUTIONS_DIRECTORY = "notebooks/solutions"
_ARCHIVED_FILES = [
    *("run.py", "pyproject.toml", "requirements.lock", "environment.yml", ".python-version"),
    *("LICENSE", "CITATION.cff", "agreelib/**", "assignments/**", "data/**", "notebooks/**"),
]
_ARCHIVE_README = """# agreelib

A Jupyter course on reliability, agreement and concordance. In a terminal, in this directory:

    python run.py course

That needs Python 3.9 or later (on Windows, type `py` for `python`), and the network the first time.
It installs the libraries in `.venv`, copies the notebooks to `agreelib-course`, where your work is
kept, and opens JupyterLab.
"""


def read_published_file(app: Sphinx, path: Path) -> bytes:
    """Return a file's content, without a notebook's links to solutions if those are withheld."""
    if path.suffix == ".ipynb" and "no-solutions" in app.tags:
        return remove_solution_links(path.read_text(encoding="utf-8")).encode()
    return path.read_bytes()


def exclude_solutions(app: Sphinx, config: Config) -> None:
    if "no-solutions" in app.tags:
        config.exclude_patterns = [*config.exclude_patterns, SOLUTIONS_DIRECTORY]


def remove_links_to_solutions(app: Sphinx, _page_name: str, source: list[str]) -> None:
    if "no-solutions" not in app.tags:
        return
    if source[0].startswith("{"):
        source[0] = remove_solution_links(source[0])
    for toctree in re.findall(r"^```\{toctree\}.*?^```$", source[0], re.DOTALL | re.MULTILINE):
        if SOLUTIONS_DIRECTORY in toctree:
            source[0] = source[0].replace(toctree, "")


def add_download_buttons(
    app: Sphinx, page_name: str, _template: str, context: dict[str, Any], _page: Any
) -> None:
    """Write a page's notebook beside it, and give the template the files that it can offer."""
    context["downloads"] = {}
    if (
        page_name in app.env.found_docs
        and (path := Path(app.env.doc2path(page_name))).suffix == ".ipynb"
    ):
        target = app.outdir / f"{page_name}.ipynb"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(read_published_file(app, path))
        context["downloads"]["Notebook"] = f"{page_name}.ipynb"
    if "draft" not in app.tags:
        context["downloads"]["<span>Course as </span>zip"] = ARCHIVE_NAME
        context["downloads"]["<span>Book as </span>PDF"] = BOOK_NAME


def write_archive(app: Sphinx, error: Exception | None) -> None:
    """Write the files from which run.py starts the course."""
    if error or "draft" in app.tags:
        return
    paths = [path for pattern in _ARCHIVED_FILES for path in sorted(app.srcdir.glob(pattern))]
    contents = {
        path.relative_to(app.srcdir).as_posix(): read_published_file(app, path)
        for path in paths
        if path.is_file()
        and {"__pycache__", ".ipynb_checkpoints"}.isdisjoint(path.relative_to(app.srcdir).parts)
    } | {"README.md": _ARCHIVE_README.encode()}
    if "no-solutions" in app.tags:
        withheld = [x for x in contents if x.startswith((SOLUTIONS_DIRECTORY, "assignments/"))]
        chapters = [
            x.name.partition("_")[0].lstrip("0")
            for x in app.srcdir.glob(f"{SOLUTIONS_DIRECTORY}/*.ipynb")
        ]
        checks = {chapter: read_check_sources(chapter) for chapter in sorted(chapters)}
        contents = {name: x for name, x in contents.items() if name not in withheld}
        contents[f"notebooks/{CHECKS_NAME}"] = json.dumps(checks).encode()
        contents["assignments/README.md"] = b"This archive omits the bank, which has solutions.\n"
    with ZipFile(app.outdir / ARCHIVE_NAME, "w", ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(f"agreelib/{name}", content)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", exclude_solutions)
    app.connect("source-read", remove_links_to_solutions, priority=400)
    app.connect("html-page-context", add_download_buttons)
    app.connect("build-finished", write_archive)
    return {"parallel_read_safe": True}
