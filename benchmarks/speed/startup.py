"""Startup times: importing the package, and copying the course."""

import os
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

from .report import ROOT, Table, format_duration
from .timing import time_calls

TARGET = 2


def run_section(only: str) -> Table:
    table = Table([])
    with TemporaryDirectory() as cache_directory:
        imports = (
            partial(_run_python, cache_directory, "-c", f"import {x}")
            for x in ("agreelib", "lifelines")
        )
        results = time_calls(*imports, partial(_copy_course, cache_directory), budget=15)
    import_seconds, peer_seconds, copy_seconds = (x.seconds for x in results)
    ratio = table.format_speedup(peer_seconds / import_seconds, TARGET)
    measured = f"{format_duration(import_seconds)}: {ratio} `import lifelines`"
    table.add_finding("`import agreelib`", f"{TARGET}×", measured)
    table.add_finding("`agreelib course --no-launch`", "–", format_duration(copy_seconds))
    return table


def _run_python(cache_directory: str, *arguments: str) -> None:
    """Run Python with a bytecode cache, which pip creates but some installers do not."""
    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": cache_directory,
        "PYTHONDONTWRITEBYTECODE": "",
    }
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=ROOT, env=environment, check=True, stdout=subprocess.DEVNULL)


def _copy_course(cache_directory: str) -> None:
    with TemporaryDirectory() as output_directory:
        _run_python(cache_directory, "-m", "agreelib", "course", output_directory, "--no-launch")
