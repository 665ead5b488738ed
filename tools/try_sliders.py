"""Run notebooks in real JupyterLab, move every slider, and report the repaint latency.

Each slider is stepped by key and then dragged from end to end. The exit status is 1 if a cell or a
slider shows an error, or if an image flickers.
"""

import argparse
import json
import shutil
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from lab import BROWSER_PATH, Lab, Slider, launch_course

from agreelib.course.cli import FIRST_CHAPTER

KEYS = ["ArrowRight"] * 2 + ["ArrowLeft"] * 4 + ["ArrowRight"] * 2


def measure_slider(slider: Slider) -> dict[str, Any]:
    """Print and return the measurements of one slider. Times are in milliseconds."""
    times, errors, drags = [], set(), []
    for key in KEYS:
        if (milliseconds := slider.press_key(key)) is not None:
            times.append(milliseconds)
        errors.add(slider.error)
    start = slider.position
    for end, step_count in ((0, 1), (1, 25), (start, 1)):
        drags.append(slider.drag_handle(end, step_count))
        errors.add(slider.error)
    errors.discard("")
    flicker_count = sum(drag.flicker_count for drag in drags)
    late_count = max(x.late_repaint_count for x in drags)
    print(
        f"  {slider.label:<30.30} {_format_latency(times)}; "
        f"drag: {drags[1].repaint_count} repaints in 25 steps, "
        f"{late_count} after release, "
        f"lag {max(drag.lag_ms for drag in drags):.0f} ms, {flicker_count} flickers",
        *(f"\n    ERROR {error}" for error in errors),
        flush=True,
    )
    return {
        "repaints": times,
        "late_repaints": late_count,
        "flickers": flicker_count,
        "errors": sorted(errors),
    }


def save_screenshots(lab: Lab, stem: Path) -> None:
    """Save the notebook as numbered screenshots, one for each viewport height."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    view = lab.notebook.locator(".jp-WindowedPanel-outer")
    view.evaluate("view => view.scrollTop = 0")
    scroll = "view => view.scrollTop < (view.scrollBy(0, 0.9 * view.clientHeight), view.scrollTop)"
    number, has_scrolled = 0, True
    while has_scrolled:
        number += 1
        lab.page.wait_for_timeout(500)
        view.screenshot(path=f"{stem}_{number:02}.png")
        has_scrolled = view.evaluate(scroll)


def _format_latency(times: list[float]) -> str:
    if not times:
        return "no key changed the image"
    return f"key to repaint: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"


def main() -> int | str:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK")
    parser.add_argument(
        "--screenshots", type=Path, metavar="DIRECTORY", help="where to save screenshots"
    )
    parser.add_argument("--dark", action="store_true", help="use JupyterLab's dark theme")
    parser.add_argument("--record", type=Path, metavar="FILE", help="save the results as JSON")
    options = parser.parse_args()
    if BROWSER_PATH is None:
        return "Chromium is not on PATH."
    sliders, passed, start = [], True, time.perf_counter()
    with launch_course() as lab:
        startup_seconds = time.perf_counter() - start
        browser = f"Chromium {lab.page.context.browser.version}"
        if options.dark:
            lab.run_command("apputils:change-theme", theme="JupyterLab Dark")
        lab.open_notebook(FIRST_CHAPTER)  # waits for its kernel, so that it can be shut down
        for path in options.notebooks:
            lab.close_notebook()
            shutil.copy(path, lab.directory)
            lab.open_notebook(path.name)
            errors = lab.run_all_cells()
            print(path, *(f"\n  ERROR {error}" for error in errors), flush=True)
            if options.screenshots:
                save_screenshots(lab, options.screenshots / path.stem)
            passed &= not errors
            for slider in () if errors else lab.iterate_sliders():
                result = measure_slider(slider)
                sliders.append(result | {"notebook": path.name})
                passed &= not (result["errors"] or result["flickers"])
    print(f"All sliders: {_format_latency([x for result in sliders for x in result['repaints']])}")
    if options.record:
        record = {
            "browser": browser,
            "startup_seconds": startup_seconds,
            "sliders": sliders,
        }
        options.record.write_text(json.dumps(record), "utf-8")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
