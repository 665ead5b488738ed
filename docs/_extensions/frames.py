"""Render a grid of slider values for each explorer in a notebook: frames.py NOTEBOOK DIRECTORY.

Explorer i gets the images i/0.webp, i/1.webp, …, in row-major order of its sliders, their captions
in i/captions.js, and an entry in explorers.json.
"""

import itertools
import json
import os
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from PIL import Image

VALUE_COUNTS = {1: 41, 2: 11, 3: 6}  # for each slider, by the number of sliders; 4 beyond that


def read_code_cells(notebook: dict[str, Any]) -> list[str]:
    """Return the source of each code cell, up to the last that creates an explorer."""
    cells = ["".join(x["source"]) for x in notebook["cells"] if x["cell_type"] == "code"]
    while cells and "explore(" not in cells[-1]:
        cells.pop()
    return cells


def select_values(slider: Any, count: int) -> tuple[list[Any], int]:
    """Return about ``count`` evenly spaced values, and the index of the default among them."""
    if hasattr(slider, "options"):
        values, default = list(slider.options), slider.index
    else:
        step_count = int((slider.max - slider.min) / slider.step + 1e-9)
        steps = (round(slider.min + i * slider.step, 10) + 0 for i in range(step_count + 1))
        values = sorted({*steps, round(slider.value, 10)})
        default = values.index(round(slider.value, 10))
    indices = np.unique(np.linspace(0, len(values) - 1, count).round().astype(int))
    if 0 < (nearest := abs(indices - default).argmin()) < len(indices) - 1:
        indices[nearest] = default
    selected = sorted({*indices.tolist(), default})
    return [values[i] for i in selected], selected.index(default)


def write_frames(explorer: Any, directory: Path) -> dict[str, Any]:
    """Write an explorer's images and captions, and return its description."""
    directory.mkdir(parents=True)
    grid, sliders, captions = {}, [], []
    for name, slider in explorer.sliders.items():
        grid[name], default = select_values(slider, VALUE_COUNTS.get(len(explorer.sliders), 4))
        number_format = getattr(slider, "readout_format", "")
        readouts = [format(value, number_format) for value in grid[name]]
        sliders.append({"label": slider.description, "values": readouts, "default": default})
    for index, values in enumerate(itertools.product(*grid.values())):
        png, caption = explorer.render(**dict(zip(grid, values, strict=True)))
        image = Image.open(BytesIO(png)).quantize(64, Image.Quantize.FASTOCTREE)
        image.save(directory / f"{index}.webp", lossless=True, quality=25, method=2)
        captions.append(caption)
    # A page that is opened from a disk can load a script, but cannot fetch JSON.
    (directory / "captions.js").write_text(
        f"document.currentScript.captions = {json.dumps(captions)};"
    )
    shape = [len(values) for values in grid.values()]
    frame = int(np.ravel_multi_index([x["default"] for x in sliders], shape))
    width, height = Image.open(directory / f"{frame}.webp").size
    description = {"name": explorer.name, "sliders": sliders, "frame": frame}
    return description | {"caption": captions[frame], "width": width, "height": height}


def main(notebook_path: Path, directory: Path) -> None:
    from agreelib.course.explorer import Explorer

    shell, explorers, descriptions = InteractiveShell.instance(), [], []
    for source in read_code_cells(json.loads(notebook_path.read_bytes())):
        shell.run_cell(source).raise_error()
        for value in list(shell.user_ns.values()):
            if isinstance(value, Explorer) and value not in explorers:
                descriptions.append(write_frames(value, directory / str(len(explorers))))
                explorers.append(value)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "explorers.json").write_text(json.dumps(descriptions))


if __name__ == "__main__":
    paths = [Path(argument).resolve() for argument in sys.argv[1:]]
    with TemporaryDirectory(ignore_cleanup_errors=True) as working_directory:
        os.chdir(working_directory)
        os.environ |= {"MPLBACKEND": "agg", "IPYTHONDIR": working_directory}
        main(*paths)
