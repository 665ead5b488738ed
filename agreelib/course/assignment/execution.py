"""Run a submission's steps in a separate process, under limits on time and memory."""

import contextlib
import json
import pickle
import tempfile
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil

from .processes import WorkerFactory, spawn_worker

type Step = dict[str, Any]
type Result = dict[str, Any]

_POLL_SECONDS = 0.05
_POLLS_PER_CHILD_SCAN = 5  # listing the children reads the whole process table
_INTERRUPT_GRACE_SECONDS = 2
_START_TIMEOUT_SECONDS = 120
_MAX_RESULT_BYTES = 50_000_000


@dataclass(frozen=True)
class Limits:
    """The limits on one submission."""

    cell_timeout: float = 20  # seconds
    timeout: float = 120  # seconds, for all cells
    memory_megabytes: float = 2000


def run_steps(
    steps: list[Step],
    setup: str,
    files: dict[str, str],
    limits: Limits,
    cancelled: threading.Event | None = None,
    start_worker: WorkerFactory = spawn_worker,
) -> dict[int, Result]:
    """Return the result of each step that was reached, by index.

    If a step ends the process, its result is ``{"failure": status}``, and a new process in a new
    directory runs the other steps from the first.
    """
    results: dict[int, Result] = {}
    remaining_steps, remaining_seconds = dict(enumerate(steps)), limits.timeout
    cancelled = cancelled or threading.Event()
    while remaining_steps and remaining_seconds > 0 and not cancelled.is_set():
        with tempfile.TemporaryDirectory(prefix="agreelib-", ignore_cleanup_errors=True) as name:
            directory = Path(name).resolve()
            (directory / "work").mkdir()
            for file_name, content in files.items():
                (directory / "work" / file_name).write_bytes(content.encode())
            job = {"steps": remaining_steps, "setup": setup} | asdict(limits)
            (directory / "job.pickle").write_bytes(pickle.dumps(job))
            messages, failure, seconds = _run_process(
                directory, limits, remaining_seconds, cancelled, start_worker
            )
        if not messages and not cancelled.is_set():
            raise OSError(f"the grading process did not start ({failure}), with {limits}")
        remaining_seconds -= seconds
        messages = [x for x in messages if x["index"] in remaining_steps]
        finished = {x["index"]: x["result"] for x in messages if "result" in x}
        results = finished | results  # a repeated step has lost the effects of a failed one
        if (failed_index := next((x for x in remaining_steps if x not in finished), None)) is None:
            break
        results.setdefault(failed_index, {"failure": failure})
        # A step that timed out is not repeated either.
        remaining_steps = {
            index: step
            for index, step in remaining_steps.items()
            if index != failed_index and "failure" not in (results | finished).get(index, {})
        }
    return results


def _run_process(
    directory: Path,
    limits: Limits,
    timeout: float,
    cancelled: threading.Event,
    start_worker: WorkerFactory,
) -> tuple[list[dict[str, Any]], str, float]:
    """Return the worker's messages, the cause if it ended early, and the seconds of its steps."""
    results_path = directory / "results.jsonl"
    results_path.touch()
    content, failure, descendants = b"", "crashed", set[psutil.Process]()
    with results_path.open("rb", buffering=0) as results_file:
        process = start_worker(directory)
        start_time = step_time = time.monotonic()
        try:
            poll_count = 0
            while process.poll() is None and not cancelled.wait(_POLL_SECONDS):
                now = time.monotonic()
                if chunk := results_file.read(_MAX_RESULT_BYTES - len(content)):
                    start_time = start_time if content else now
                    content, step_time = content + chunk, now
                if (poll_count := poll_count + 1) % _POLLS_PER_CHILD_SCAN == 1:
                    with contextlib.suppress(psutil.Error):
                        descendants.update(process.children(recursive=True))
                step_timeout = limits.cell_timeout + _INTERRUPT_GRACE_SECONDS
                if _measure_megabytes({process, *descendants}) > limits.memory_megabytes:
                    failure = "memory limit"
                    break
                if (
                    now - step_time > step_timeout or now - start_time > timeout
                    if content
                    else now - start_time > _START_TIMEOUT_SECONDS
                ):
                    failure = "timeout"
                    break
        finally:
            _kill_processes(process, descendants, directory)
        content += results_file.read(_MAX_RESULT_BYTES - len(content))
    return _parse_messages(content), failure, time.monotonic() - start_time


def _measure_megabytes(processes: set[psutil.Process]) -> float:
    byte_count = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            byte_count += process.memory_info().rss
    return byte_count / 1e6


def _kill_processes(
    process: psutil.Popen, descendants: set[psutil.Process], directory: Path
) -> None:
    """Kill the worker and its descendants. An orphan is identified by its working directory."""
    with contextlib.suppress(psutil.Error):
        descendants.update(process.children(recursive=True))
    with contextlib.suppress(psutil.Error):
        process.kill()
    process.wait()
    for process_id in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if Path((other := psutil.Process(process_id)).cwd()).is_relative_to(directory):
                descendants.add(other)
    for descendant in descendants:
        with contextlib.suppress(psutil.Error):
            descendant.kill()


def _parse_messages(content: bytes) -> list[dict[str, Any]]:
    messages = []
    for line in content.splitlines():
        with contextlib.suppress(ValueError, RecursionError):
            match message := json.loads(line):
                case {"index": int()} if isinstance(message.get("result", {}), dict):
                    messages.append(message)
    return messages
