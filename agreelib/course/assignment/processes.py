"""Start the process of a submission, with an environment that holds nothing of the grader's."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import matplotlib
import psutil

type WorkerFactory = Callable[[Path], psutil.Popen]

_INHERITED_VARIABLES = (
    *("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONDONTWRITEBYTECODE"),
    *("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT"),
)


class _ForkedWorker(psutil.Process):
    """A child of the fork server, which reaps it only on exit, so its id cannot be reused."""

    def poll(self) -> int | None:
        with contextlib.suppress(psutil.Error):
            if self.is_running() and self.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    def wait(self) -> None:
        while self.poll() is None:
            time.sleep(0.005)


def spawn_worker(directory: Path) -> psutil.Popen:
    """Run the job in ``directory`` in a new interpreter."""
    return _start_interpreter([str(directory)], directory / "work", directory, subprocess.DEVNULL)


@contextlib.contextmanager
def open_fork_server() -> Iterator[WorkerFactory]:
    """Yield a thread-safe replacement for `spawn_worker` that imports the libraries only once.

    The server is a new interpreter, not a fork of the grader, whose memory holds the secret. It
    reads no job, so no state passes between submissions. Forking is safe only on Linux.
    """
    if sys.platform != "linux":
        yield spawn_worker
        return
    lock = threading.Lock()

    def fork_worker(directory: Path) -> psutil.Popen:
        request = json.dumps([str(directory), _create_environment(directory)])
        with lock, contextlib.suppress(OSError, ValueError, psutil.Error):
            server.stdin.write(f"{request}\n".encode())
            return _ForkedWorker(int(server.stdout.readline()))
        return spawn_worker(directory)  # the server has exited

    with (
        tempfile.TemporaryDirectory(prefix="agreelib-") as name,
        _start_interpreter([], Path(name), Path(name), subprocess.PIPE) as server,
    ):
        yield fork_worker


def _start_interpreter(
    arguments: list[str], working_directory: Path, home_directory: Path, stream: int
) -> psutil.Popen:
    return psutil.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.worker", *arguments],
        cwd=working_directory,
        env=_create_environment(home_directory),
        bufsize=0,
        stdin=stream,
        stdout=stream,
        stderr=subprocess.DEVNULL,
    )


def _create_environment(directory: Path) -> dict[str, str]:
    environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    directories = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "IPYTHONDIR")
    thread_counts = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    return {
        **environment,
        **dict.fromkeys(directories, str(directory)),
        **dict.fromkeys(thread_counts, "1"),
        "MPLBACKEND": "agg",
        "MPLCONFIGDIR": matplotlib.get_cachedir(),  # rebuilding the font cache takes seconds
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        # HOME has changed, so the interpreter would not find packages installed for the user.
        "PYTHONPATH": os.pathsep.join(
            [x for x in sys.path if x.endswith("site-packages")] + [str(Path(__file__).parents[3])]
        ),
    }
