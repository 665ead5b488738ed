"""Every notebook in a real kernel, and every slider of its explorers."""

import json
import statistics
from collections import defaultdict
from functools import partial
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from .report import ROOT, Table, format_duration, format_ratio
from .timing import time_call

NOTEBOOKS = ROOT / "notebooks"
MEDIAN_TARGET, WORST_TARGET = 4, 2
MAX_SECONDS, MAX_STUDY_SECONDS, STUDY_CHAPTER = 10, 60, "chapter 15"
_SETUP_CODE = f"import sys; sys.path.append({str(ROOT)!r}); _timed = []"
_TIMING_CODE = "import benchmarks.speed.sliders as _sliders; _sliders.report_new_explorers(_timed)"


def find_chapters(only: str) -> list[Path]:
    return [path for path in sorted(NOTEBOOKS.glob("[0-9]*.ipynb")) if only in path.name]


def run_section(only: str) -> Table:
    header = ["Chapter", "Run", "Solutions", "Slowest move", "Each explorer against a new figure"]
    table, run_seconds, all_ratios = Table(header), {}, []
    for path in find_chapters(only):
        name, solutions = f"chapter {int(path.stem[:2])}", NOTEBOOKS / "solutions" / path.name
        run_seconds[name], explorers = _time_notebook(path)
        move_seconds = max(max(slider_times) for slider_times, _ in explorers)
        ratios = [sum(figure_times) / sum(slider_times) for slider_times, figure_times in explorers]
        all_ratios += ratios
        table.add_row(
            name,
            format_duration(run_seconds[name]),
            format_duration(_time_notebook(solutions)[0]) if solutions.exists() else "–",
            format_duration(move_seconds),
            ", ".join(map(format_ratio, ratios)),
        )
    if study_seconds := run_seconds.pop(STUDY_CHAPTER, None):
        text = table.highlight_miss(
            format_duration(study_seconds), study_seconds <= MAX_STUDY_SECONDS
        )
        table.add_finding(f"Run All, {STUDY_CHAPTER}", f"{MAX_STUDY_SECONDS} s", text)
    if run_seconds:
        summary = table.summarize_values(run_seconds, format_duration, MAX_SECONDS)
        table.add_finding("Run All, other chapters", f"{MAX_SECONDS} s", summary)
    median = table.format_speedup(statistics.median(all_ratios), MEDIAN_TARGET)
    table.add_finding(
        "an explorer in the kernel, against a new pyplot figure",
        f"median {MEDIAN_TARGET}×, worst {WORST_TARGET}×",
        f"median {median} of {len(all_ratios)}, "
        f"worst {table.format_speedup(min(all_ratios), WORST_TARGET)}",
    )
    return table


def _time_notebook(path: Path) -> tuple[float, list[tuple[list[float], list[float]]]]:
    """Return the cells' total seconds, and each explorer's slider and new-figure times."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, resources={"metadata": {"path": path.parent}})
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    seconds, explorers = 0.0, defaultdict(lambda: ([], []))

    def execute_source(source: str) -> str:
        outputs = client.execute_cell(nbformat.v4.new_code_cell(source), 0).outputs
        return "".join(output.text for output in outputs if output.get("name") == "stdout")

    with client.setup_kernel():
        execute_source(_SETUP_CODE)
        for source in sources:
            seconds += time_call(partial(execute_source, source)).seconds
            if "ag.explore" in source and path.parent == NOTEBOOKS:
                for name, slider, slider_seconds, figure in json.loads(
                    execute_source(_TIMING_CODE)
                ):
                    ratio = format_ratio(figure / slider_seconds)
                    print(f"  ({name}, {slider}: {format_duration(slider_seconds)}, {ratio})")
                    explorers[name][0].append(slider_seconds)
                    explorers[name][1].append(figure)
    return seconds, list(explorers.values())
