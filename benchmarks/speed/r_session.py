"""A persistent R process, so that R peers are timed in the same rounds as the others."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd


class RSession:
    """The functions of peers.R."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def evaluate(self, call: str) -> str:
        print(call, file=self._process.stdin, flush=True)
        if not (output := self._process.stdout.readline().strip()):
            raise RuntimeError(f"R stopped at {call}; its message is above")
        return output

    def evaluate_numbers(self, call: str) -> list[float]:
        return [float(token) for token in self.evaluate(call).split()]

    def load_table(self, data: pd.DataFrame) -> None:
        """Make ``data`` the data frame d and the matrix m."""
        with TemporaryDirectory() as directory:
            path = Path(directory, "table")
            data.to_numpy(float).T.tofile(path)
            self.evaluate(f"read_table({path.as_posix()!r}, {_format_vector(data.columns)})")


def _format_vector(names: Iterable[str]) -> str:
    return f"c({', '.join(map(repr, names))})"


@contextmanager
def open_r_session(*packages: str) -> Iterator[RSession | None]:
    """The first R on PATH that has the packages, or None. They may need different versions of R."""
    check = "; ".join(f"library({name})" for name in packages)
    for rscript in filter(None, (shutil.which("Rscript", path=x) for x in os.get_exec_path())):
        if subprocess.run([rscript, "-e", check], capture_output=True).returncode == 0:
            command = [rscript, str(Path(__file__).with_name("peers.R"))]
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            ) as process:
                session = RSession(process)
                session.evaluate(f"load_packages({_format_vector(packages)})")
                yield session
            return
    yield None
