"""The ``agreelib assignment`` commands. Each imports its implementation only when it runs."""

import argparse
import math
from pathlib import Path
from typing import Any


def add_commands(subparsers: Any) -> None:
    """Add ``assignment`` and its subcommands to the result of ``add_subparsers``."""
    parser = subparsers.add_parser("assignment", help="create and grade assignments")
    commands = parser.add_subparsers(dest="assignment_command", required=True)

    def add_command(name: str, description: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=description, description=description, allow_abbrev=False
        )

    bank = add_command("bank", "list the example assignments, or copy one")
    bank.add_argument("name", nargs="?", help="the entry to copy; omit it to list them")
    bank.add_argument(
        "destination", nargs="?", type=_parse_path, default=".", help="a directory or .ipynb path"
    )
    bank.set_defaults(run=_run_bank)

    create = add_command("create", "write a notebook and a data set for each student")
    grade = add_command("grade", "run submissions, and write a gradebook and feedback pages")
    for command, suffix in ((create, "handout"), (grade, "grades")):
        command.add_argument("source", type=_parse_path, help="the instructor's source notebook")
        command.add_argument(
            "--output",
            type=_parse_path,
            metavar="DIRECTORY",
            help=f"default: SOURCE-{suffix}, beside the source",
        )
        command.add_argument(
            "--secret",
            type=_parse_path,
            metavar="FILE",
            help="default: agreelib-secret.txt, beside the source",
        )
    create.add_argument("roster", type=_parse_path, help="a CSV file with the columns id and name")
    create.add_argument(
        "--replace", action="store_true", help="discard the version that was created earlier"
    )
    create.set_defaults(run=_run_create)

    grade.add_argument("submissions", type=_parse_path, help="a directory, searched recursively")
    for option, metavar, description in [
        ("--cell-timeout", "SECONDS", "for one cell or function; default: 20"),
        ("--timeout", "SECONDS", "for one submission; default: 120"),
        ("--memory", "MEGABYTES", "for one submission and its child processes; default: 2000"),
        ("--jobs", "COUNT", "submissions to run at once; default: one for each core"),
    ]:
        grade.add_argument(option, type=_parse_positive_number, metavar=metavar, help=description)
    grade.add_argument(
        "--accept-changes", action="store_true", help="use answers corrected since the handout"
    )
    grade.set_defaults(run=_run_grade)


def _run_bank(options: argparse.Namespace) -> int:
    from .bank import copy_entry, format_bank

    if options.name is None:
        print(format_bank())
        print("To copy one: agreelib assignment bank NAME [DESTINATION]")
    else:
        print(f"Copied to {copy_entry(options.name, options.destination)}.")
    print("The bank is public, solutions included. Change an entry before it counts for a grade.")
    return 0


def _run_create(options: argparse.Namespace) -> int:
    from .create import create_assignment

    report = create_assignment(
        options.source,
        options.roster,
        _get_output_directory(options, "handout"),
        secret_path=options.secret,
        replace=options.replace,
    )
    print(*report, sep="\n")
    return 0


def _run_grade(options: argparse.Namespace) -> int:
    from .execution import Limits
    from .grade import grade_assignment

    cell_timeout = options.cell_timeout or Limits.cell_timeout
    limits = Limits(
        cell_timeout,
        options.timeout or max(Limits.timeout, 2 * cell_timeout),
        options.memory or Limits.memory_megabytes,
    )
    try:
        report = grade_assignment(
            options.source,
            options.submissions,
            _get_output_directory(options, "grades"),
            secret_path=options.secret,
            limits=limits,
            worker_count=options.jobs and math.ceil(options.jobs),
            accept_changes=options.accept_changes,
        )
    except KeyboardInterrupt:
        print("Interrupted. The marks that you entered are unchanged.")
        return 130
    print(*report, sep="\n")
    return 0


def _get_output_directory(options: argparse.Namespace, suffix: str) -> Path:
    return options.output or options.source.with_name(f"{options.source.stem}-{suffix}")


def _parse_path(text: str) -> Path:
    return Path(text).expanduser()


def _parse_positive_number(text: str) -> float:
    try:
        if 0 < (number := float(text)) < math.inf:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a positive number, not {text!r}")
