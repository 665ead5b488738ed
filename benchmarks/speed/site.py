"""The website's build, with an empty cache and then with a full one."""

import subprocess
import sys
from functools import partial
from shutil import rmtree

from .report import ROOT, Table, format_duration
from .timing import time_call


def run_section(only: str) -> Table:
    rmtree(ROOT / "build" / "frames", ignore_errors=True)
    build = partial(subprocess.run, [sys.executable, ROOT / "run.py", "site"], check=True)
    table, (first, repeated) = Table([]), (time_call(build).seconds for _ in range(2))
    measured = f"{format_duration(first)}; {format_duration(repeated)}"
    table.add_finding("the website and PDF: the first build; a later one", "–", measured)
    return table
