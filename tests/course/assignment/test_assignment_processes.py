"""A forked worker is as isolated as a spawned one."""

import json
import sys
from pathlib import Path

import psutil
import pytest

from agreelib.course.assignment.execution import Limits, run_steps
from agreelib.course.assignment.processes import open_fork_server, spawn_worker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a fork server")

PROBE = """
import json, os, pathlib, sys, tempfile
import numpy as np
print("output", flush=True)
state = {
    "parent_id": os.getppid(),
    "is_patched": hasattr(np, "patch"),
    "random": np.random.random(),
    "stdin": sys.stdin.read(),
    "directories": [os.path.dirname(os.getcwd()), os.path.expanduser("~"), tempfile.gettempdir()],
    "variables": sorted(os.environ),
}
np.patch = os.environ["PATCH"] = "set"
pathlib.Path(path).write_text(json.dumps(state))
"""


def run_probe(start_worker, path):
    setup = f"path = {str(path)!r}"
    results = run_steps([{"source": PROBE}], setup, {}, Limits(120), start_worker=start_worker)
    assert results == {0: {}}
    return json.loads(path.read_text())


def test_no_state_passes_between_forked_workers(tmp_path):
    path = tmp_path / "state.json"
    expected = run_probe(spawn_worker, path)
    with open_fork_server() as start_worker:
        first, second = run_probe(start_worker, path), run_probe(start_worker, path)
    assert first["parent_id"] == second["parent_id"] != expected["parent_id"]
    assert first["random"] != second["random"]
    for state in (first, second):
        for key in ("is_patched", "stdin", "variables"):
            assert state[key] == expected[key]
        (directory,) = set(state["directories"])
        assert not Path(directory).exists()
    assert not psutil.pid_exists(first["parent_id"])


def test_workers_are_spawned_after_the_server_exits(tmp_path):
    path = tmp_path / "state.json"
    with open_fork_server() as start_worker:
        server = psutil.Process(run_probe(start_worker, path)["parent_id"])
        assert server.parent() == psutil.Process()
        server.kill()
        server.wait()
        assert run_probe(start_worker, path)["parent_id"] == psutil.Process().pid
