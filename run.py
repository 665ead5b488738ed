"""Install agreelib in .venv, with the Python version that it needs, and run a task.

python run.py course      open the course in JupyterLab
python run.py progress    count the exercises that are done in the saved notebooks
python run.py lecture 4   present a chapter as slides
python run.py assignment  create or grade an assignment
python run.py test        run the tests, and every notebook against its stored outputs
python run.py lint        run the linters and the type checker
python run.py notebooks   run the notebooks and store their outputs
python run.py coverage    simulate the default intervals, and update docs/intervals.md
python run.py speed       time the package against its peers, and update docs/speed.md
python run.py site        build the website, the PDF and the archive in docs/_build/html
python run.py check-site  check the built website in a browser

Further arguments are passed to the task.
"""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent
UV_DIRECTORY = ROOT / ".uv"
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
LOCKED = "--constraints requirements.lock"


class Task(NamedTuple):
    commands: list[str]  # arguments to Python, one string for each process
    install_options: str = LOCKED  # arguments to `uv pip install`
    extras: str = ""
    environment: str = ".venv"


SUBCOMMANDS = ("course", "progress", "lecture", "assignment")  # run in the user's directory
TASKS = {
    **{name: Task([f"-m agreelib {name}"]) for name in SUBCOMMANDS},
    "test": Task(["-m pytest --numprocesses 2 --dist loadfile"], extras="[test]"),
    "lint": Task(
        [
            "-m ruff check .",
            "-m ruff format --check .",
            "-c 'import importlinter.cli; importlinter.cli.lint_imports_command()'",
            "-m mypy",
        ],
        f"{LOCKED} --group lint",
    ),
    "notebooks": Task(["tools/store_outputs.py"], extras="[test]"),
    "coverage": Task(["-m benchmarks.coverage"]),
    "speed": Task(["-m benchmarks.speed"], "--group bench", environment=".venv-bench"),
    # `clean` keeps an earlier build's solutions out of a site that is built without them.
    "site": Task(
        [f"-m sphinx -M {step} . docs/_build -c docs -W -q -j auto" for step in ("clean", "html")],
        f"{LOCKED} --group site",
    ),
    "check-site": Task(["tools/check_site.py"], f"{LOCKED} --group site"),
}


def run_uv(*arguments: str | Path, stdin: str = "") -> None:
    """Run uv, after installing it in the checkout if it is not there."""
    search_path = str(UV_DIRECTORY / "bin")
    if not shutil.which("uv", path=search_path):
        print("Installing uv in .uv, and the course's libraries in .venv.", flush=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade"]
        subprocess.run([*pip, "--only-binary=uv", "--target", UV_DIRECTORY, "uv>=0.14"], check=True)
    uv = shutil.which("uv", path=search_path)
    subprocess.run([uv, "--quiet", *arguments], cwd=ROOT, input=stdin, text=True, check=True)


def has_required_version(python: Path) -> bool:
    """Return whether `python` runs and is the version in .python-version."""
    try:
        version = subprocess.run([python, "--version"], capture_output=True, text=True).stdout
    except OSError:
        return False
    return version.startswith(f"Python {PYTHON_VERSION}.")


def prepare_environment(task: Task) -> Path:
    """Create or update the task's virtual environment, and return its interpreter."""
    environment = ROOT / task.environment
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not has_required_version(python):
        # --seed adds pip, so that `%pip install` works in a notebook.
        run_uv("venv", "--clear", "--seed", "--python", PYTHON_VERSION, environment)
    options = ["--python", python, *task.install_options.split()]
    if sys.dont_write_bytecode:  # every process would otherwise compile every library again
        options.append("--compile-bytecode")
    # uv rebuilds a project that is named on its command line every time, which needs the network.
    # It rebuilds one in a requirements file only if pyproject.toml has changed.
    run_uv("pip", "install", *options, "--requirements", "-", stdin=f"--editable .{task.extras}")
    return python


def run_command(command: list[str | Path], working_directory: Path) -> int:
    with subprocess.Popen(command, cwd=working_directory) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:
                continue  # the child process also receives SIGINT, and decides when to exit


def main(task_name: str = "", *arguments: str) -> int | str | None:
    if task_name not in TASKS:
        return __doc__
    task = TASKS[task_name]
    try:
        python = prepare_environment(task)
    except subprocess.CalledProcessError:
        return "The installation failed: see the error above, and docs/install.md."
    working_directory = Path.cwd() if task_name in SUBCOMMANDS else ROOT
    for command in task.commands:
        if status := run_command([python, *shlex.split(command), *arguments], working_directory):
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
