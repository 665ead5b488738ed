"""The ``agreelib lecture`` command."""

import argparse
import os
from pathlib import Path
from typing import Any

from ..launcher import launch_jupyterlab

DEFAULT_DIRECTORY = "agreelib-lectures"
NOTEBOOK_VARIABLE = "AGREELIB_LECTURE"  # names the only notebook that JupyterLab runs and presents
_EXTENSION_ARGUMENTS = [
    f"--LabApp.extra_labextensions_path={Path(__file__).with_name('labextensions')}",
    f"--ServerApp.jpserver_extensions={__package__}.server=True",
]


def add_commands(subparsers: Any) -> None:
    """Add the ``lecture`` subcommand."""
    parser = subparsers.add_parser(
        "lecture",
        allow_abbrev=False,
        help="present a chapter as slides, or export them",
        description="Run a chapter's lecture in JupyterLab, as slides with live sliders.",
        epilog="Arguments after -- go to JupyterLab, as in: agreelib lecture 4 -- --port 8890",
    )
    parser.add_argument("chapter", help="a number, or the path of a chapter or lecture notebook")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--html", action="store_true", help="export one file that works offline")
    modes.add_argument("--no-launch", action="store_true", help="only write the lecture notebook")
    parser.add_argument(
        "--output-directory",
        type=Path,
        help=f"default: {DEFAULT_DIRECTORY} for a number, and the notebook's directory for a path",
    )
    parser.set_defaults(run=_run_lecture)


def _run_lecture(options: argparse.Namespace) -> int:
    from .files import find_chapter, is_edited_lecture, read_notebook, write_lecture, write_page
    from .notebook import METADATA_KEY, create_lecture, read_chapter_markup

    source_path = find_chapter(options.chapter)
    notebook, directory = read_notebook(source_path), _resolve_directory(options, source_path)
    lecture_path = directory / f"{source_path.stem}_lecture.ipynb"
    if METADATA_KEY in notebook.metadata:
        lecture, lecture_path = notebook, source_path
    elif is_edited_lecture(lecture_path):
        print(f"Using your edited {lecture_path.name}. Rename it to generate a new one.")
        lecture = read_notebook(lecture_path)
    else:
        lecture = create_lecture(notebook)
        for markup in read_chapter_markup(notebook):
            for line in markup.edited_blocks:
                print(f"Edited since the slides were laid out; check that it fits: {line[:60]}…")
        if not options.html:
            write_lecture(lecture, lecture_path)
    if options.html:
        from .slides import count_missing_outputs, render_page

        if count := count_missing_outputs(lecture):
            print(f"{count} code cells on slides have no output: run and save the notebook first.")
        page = render_page(lecture, lecture_path.stem.replace("_", " "))
        print(f"Slides: {write_page(page, directory / f'{lecture_path.stem}.html')}")
        return 0
    print(f"Lecture notebook: {lecture_path}")
    if options.no_launch:
        return 0
    os.environ[NOTEBOOK_VARIABLE] = lecture_path.name
    arguments = [*_EXTENSION_ARGUMENTS, *options.jupyter_arguments]
    return launch_jupyterlab(lecture_path.parent.resolve(), lecture_path.name, arguments)


def _resolve_directory(options: argparse.Namespace, source_path: Path) -> Path:
    if options.output_directory:
        return options.output_directory.expanduser().absolute()
    if not options.chapter.isdecimal():
        return source_path.parent
    return Path.cwd() if Path.cwd().name == DEFAULT_DIRECTORY else Path.cwd() / DEFAULT_DIRECTORY
