"""The ``agreelib`` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

from .. import __version__
from .assignment import commands as assignment_commands
from .directory import (
    BACKUP_DIRECTORY,
    DEFAULT_DIRECTORY,
    SyncReport,
    find_course_directory,
    sync_course,
)
from .launcher import launch_jupyterlab
from .lecture import commands as lecture_commands
from .progress import format_progress

FIRST_CHAPTER = "00_start_here.ipynb"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for paths outside the encoding
    options = _parse_arguments(sys.argv[1:] if arguments is None else arguments)
    try:
        return options.run(options)
    except (OSError, ValueError) as error:
        print(f"agreelib: {error}", file=sys.stderr)
        return 1


def _run_course(options: argparse.Namespace) -> int:
    directory = _resolve_directory(options)
    try:
        report = sync_course(directory, include_solutions=options.solutions, update=options.update)
    except OSError as error:
        raise OSError(f"cannot write to {directory} ({error.strerror})") from error
    _print_report(directory, report, is_updated=options.update)
    if options.no_launch:
        return 0
    return launch_jupyterlab(directory.resolve(), FIRST_CHAPTER, options.jupyter_arguments)


def _run_progress(options: argparse.Namespace) -> int:
    directory = _resolve_directory(options)
    print(f"Course directory: {directory}\n{format_progress(directory)}")
    return 0


def _resolve_directory(options: argparse.Namespace) -> Path:
    return (options.directory or find_course_directory(Path.cwd())).expanduser().absolute()


def _print_report(directory: Path, report: SyncReport, *, is_updated: bool) -> None:
    print(f"Course directory: {directory}")
    if report.added:
        print(f"Added {len(report.added)} notebook{'' if len(report.added) == 1 else 's'}.")
    if not report.include_solutions:
        print("Solutions are not added to this directory (--solutions changes that).")
    if is_updated:
        unedited_heading = f"Updated; the earlier versions are in {BACKUP_DIRECTORY}/:"
        edited_heading = "Edited by you, and kept; the new version is beside each, as *_updated:"
    else:
        unedited_heading = "A newer version is available, and you have not edited these:"
        edited_heading = "A newer version is available, and you have edited these:"
    for heading, names in [
        (unedited_heading, report.outdated),
        (edited_heading, report.outdated_edited),
    ]:
        if names:
            print(heading, *names, sep="\n  ")
    if (report.outdated or report.outdated_edited) and not is_updated:
        print("To get the newer versions, repeat this command with --update. Your work is kept.")


def _parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Return the options. ``jupyter_arguments`` has those after ``--``, for JupyterLab."""
    parser = argparse.ArgumentParser(prog="agreelib", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"agreelib {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    course_parser = commands.add_parser(
        "course",
        allow_abbrev=False,
        help="copy the course to a directory and open it",
        description="Copy the notebooks to a directory, overwriting nothing, and open JupyterLab.",
        epilog="Arguments after -- go to JupyterLab, as in: agreelib course -- --port 8890",
    )
    progress_parser = commands.add_parser(
        "progress", help="count the exercises that are done in the saved notebooks"
    )
    for command_parser in (course_parser, progress_parser):
        command_parser.add_argument(
            "directory",
            nargs="?",
            type=Path,
            help=f"default: the course that contains the working directory, or {DEFAULT_DIRECTORY}",
        )
    actions = [
        course_parser.add_argument("--no-launch", action="store_true", help="do not open it"),
        course_parser.add_argument(
            "--solutions",
            action=argparse.BooleanOptionalAction,
            help="whether to add the solutions; the directory stores the choice",
        ),
        course_parser.add_argument(
            "--update", action="store_true", help="get newer versions, and keep the earlier ones"
        ),
    ]
    course_parser.set_defaults(run=_run_course)
    progress_parser.set_defaults(run=_run_progress)
    lecture_commands.add_commands(commands)
    assignment_commands.add_commands(commands)
    if (command := arguments[0] if arguments else "") not in ("course", "lecture"):
        return parser.parse_args(arguments)
    separator_index = arguments.index("--") if "--" in arguments else len(arguments)
    options, unknown_arguments = parser.parse_known_args(arguments[:separator_index])
    if unknown_arguments:
        commands.choices[command].error(
            f"unknown argument {unknown_arguments[0]}. If it is an option of JupyterLab, put it "
            f"after two dashes: agreelib {command} -- {unknown_arguments[0]}"
        )
    options.jupyter_arguments = list(arguments[separator_index + 1 :])
    for action in actions if command == "course" else ():
        for option in set(action.option_strings).intersection(options.jupyter_arguments):
            course_parser.error(f"{option} is an option of agreelib course; put it before --")
    return options
