"""The process that runs one submission. It receives no expected value, seed or secret.

It reads its steps from ``job.pickle``, which the grader wrote, and appends one JSON line to
``results.jsonl`` before and after each step. Without a directory argument it is a fork server.
"""

import _thread
import contextlib
import gc
import json
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .._student_call import iterate_calls, list_global_variables
from .encoding import encode_value


class _GradingShell(InteractiveShell):
    """IPython without a display, shell commands or package installation."""

    def skip_command(self, *arguments: Any, **options: Any) -> None:
        """Do nothing."""

    # `!pip install` would change the instructor's environment.
    system = getoutput = enable_gui = showtraceback = showsyntaxerror = skip_command


def run_job(directory: Path) -> None:
    """Run each step of the job in ``directory``."""
    job = pickle.loads((directory / "job.pickle").read_bytes())
    shell = _GradingShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    for name in ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib"):
        shell.register_magic_function(lambda line: None, "line", name)
    shell.display_formatter.active_types = ["text/plain"]  # type: ignore[union-attr]
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    exec(job["setup"], shell.user_ns)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timed_out = threading.Event()
    interrupted_functions: dict[str, tuple[Any, dict[str, Any]]] = {}
    process_id = os.getpid()

    def interrupt_step() -> None:
        timed_out.set()
        _thread.interrupt_main()

    with (directory / "results.jsonl").open("a", encoding="utf-8", buffering=1) as results:
        for index, step in job["steps"].items():
            results.write(json.dumps({"index": index}) + "\n")
            timed_out.clear()
            timer = threading.Timer(job["cell_timeout"], interrupt_step)
            timer.start()
            answer = shell.user_ns.get(step.get("name"), ...)
            previous_answer, result = interrupted_functions.get(step.get("name"), (None, {}))
            try:
                if "source" in step:
                    result = _run_cell(shell, step["source"])
                elif not result or answer is not previous_answer:
                    result = _read_answer(answer, step)
            except KeyboardInterrupt:
                result = {}
            finally:
                timer.cancel()
            if os.getpid() != process_id:  # a forked copy must not report
                return
            # The grader samples memory, and must attribute an excess to this step, not the next.
            while psutil.Process().memory_info().rss / 1e6 > job["memory_megabytes"]:
                time.sleep(0.05)
            if timed_out.is_set():
                result["failure"] = "timeout"
                if "name" in step:
                    interrupted_functions[step["name"]] = answer, result
            results.write(json.dumps({"index": index, "result": result}) + "\n")


def _run_cell(shell: InteractiveShell, source: str) -> dict[str, Any]:
    outcome = shell.run_cell(source, silent=True)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
    error = outcome.error_before_exec or outcome.error_in_exec
    if error is None:
        return {}
    if isinstance(error, MemoryError):
        return {"failure": "memory limit"}
    return {"error": f"{type(error).__name__}: {error}"[:300]}


def _read_answer(answer: Any, step: dict[str, Any]) -> dict[str, Any]:
    if step["inputs"] is None or not callable(answer):
        return {"value": encode_value(answer)}
    calls = [
        {
            "value": encode_value(call.value),
            "error_message": call.error_message,
            "printed": call.printed,
            "uses_agreelib": call.uses_agreelib,
        }
        for call in iterate_calls(answer, step["inputs"], allow_agreelib=step["allow_agreelib"])
    ]
    return {"calls": calls, "global_names": list_global_variables(answer)}


def serve_forks() -> Path:
    """Fork for each request on stdin. Only a child returns, with its job's directory."""
    for name in ("matplotlib.pyplot", "scipy.special"):
        import_module(name)
    gc.freeze()  # a collection in a child would copy every page that holds an imported object
    for request in sys.stdin:
        if process_id := os.fork():
            os.write(1, f"{process_id}\n".encode())
            continue
        name, environment = json.loads(request)
        null_device = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1):
            os.dup2(null_device, descriptor)
        os.environ.update(environment)
        os.chdir(Path(name, "work"))
        tempfile.tempdir = None  # a cached value would be the server's directory
        np.random.seed()  # noqa: NPY002 (as in a new interpreter)
        return Path(name)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    os._exit(0)


if __name__ == "__main__":
    run_job(Path(sys.argv[1]) if sys.argv[1:] else serve_forks())
    os._exit(0)  # a submission's threads and exit handlers must not delay the exit
