"""Every slider of every chapter in real JupyterLab, measured by tools/try_sliders.py."""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .chapters import find_chapters
from .report import ROOT, Table, format_duration

MEDIAN_TARGET, WORST_TARGET = 0.06, 0.15
MAX_LATE_REPAINTS = 3  # after a drag: one in transit, one being rendered, and the final one


def run_section(only: str) -> Table:
    with TemporaryDirectory() as directory:
        path = Path(directory, "sliders.json")
        command = [
            sys.executable,
            ROOT / "tools/try_sliders.py",
            "--record",
            path,
            *find_chapters(only),
        ]
        status = subprocess.run(command).returncode
        if not path.exists():
            sys.exit(status)
        record = json.loads(path.read_bytes())
    table, sliders = Table(["Chapter", "Sliders", "Median", "Worst"]), record["sliders"]
    for notebook in dict.fromkeys(x["notebook"] for x in sliders):
        chapter_sliders = [x for x in sliders if x["notebook"] == notebook]
        latencies = map(format_duration, _summarize_latency(chapter_sliders))
        table.add_row(notebook, str(len(chapter_sliders)), *latencies)
    median, worst = _summarize_latency(sliders)
    table.add_finding(
        f"arrow key to new picture, in JupyterLab in {record['browser'].split('.')[0]}",
        f"median {format_duration(MEDIAN_TARGET)}, worst {format_duration(WORST_TARGET)}",
        f"median {table.highlight_miss(format_duration(median), median <= MEDIAN_TARGET)} "
        f"of {len(sliders)} sliders, "
        f"worst {table.highlight_miss(format_duration(worst), worst <= WORST_TARGET)}",
    )
    late_count = max(x["late_repaints"] for x in sliders)
    flicker_count = sum(x["flickers"] for x in sliders)
    table.add_finding(
        "repaints after a drag ends; flickers",
        f"{MAX_LATE_REPAINTS}; 0",
        table.highlight_miss(f"at most {late_count}", late_count <= MAX_LATE_REPAINTS)
        + "; "
        + table.highlight_miss(f"{flicker_count}{', and an error' * bool(status)}", not status),
    )
    startup = format_duration(record["startup_seconds"])
    table.add_finding("`agreelib course`, to its first page", "–", startup)
    return table


def _summarize_latency(sliders: list[dict[str, Any]]) -> tuple[float, float]:
    """Return the median slider's median seconds, and the slowest repaint's."""
    repaints = [x["repaints"] for x in sliders if x["repaints"]]
    median = statistics.median(map(statistics.median, repaints))
    return median / 1000, max(map(max, repaints)) / 1000
