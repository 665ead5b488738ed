"""Replace each explorer's stored figure with sliders over frames from frames.py."""

import hashlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from html import escape
from importlib.metadata import version
from itertools import groupby
from os import process_cpu_count
from pathlib import Path
from typing import Any

import frames
import numpy as np
from docutils import nodes
from PIL import Image
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import ExtensionError
from sphinx.util.docutils import SphinxDirective

import agreelib

FRAMES_DIRECTORY = "_frames"
_explorers: dict[str, list[dict[str, Any]]] = {}  # by notebook; empty in a draft


def render_frames(app: Sphinx, env: BuildEnvironment, _document_names: list[str]) -> None:
    """Copy every notebook's frames to the site, after rendering those that are not in the cache."""
    paths = sorted(Path(agreelib.__file__).parent.rglob("*.py"))
    package = [x for x in paths if x.parent.name not in ("assignment", "lecture")]
    inputs = [*package, *sorted(app.srcdir.glob("data/*.csv")), Path(frames.__file__)]
    shared_key = b"".join(path.read_bytes() for path in inputs) + version("matplotlib").encode()

    def render_notebook(name: str) -> None:
        path = Path(env.doc2path(name))
        if path.suffix != ".ipynb" or not (
            cells := frames.read_code_cells(json.loads(path.read_bytes()))
        ):
            return
        key = hashlib.sha256(shared_key + json.dumps(cells).encode()).hexdigest()[:16]
        directory = app.srcdir / "build/frames" / name / key
        if not (directory / "explorers.json").exists():
            shutil.rmtree(directory.parent, ignore_errors=True)
            command = [sys.executable, frames.__file__, path, directory]
            process = subprocess.run(
                command, capture_output=True, encoding="utf-8", errors="replace"
            )
            if process.returncode:
                raise ExtensionError(f"an explorer in {name} failed:\n{process.stderr[-3000:]}")
        shutil.copytree(directory, app.outdir / FRAMES_DIRECTORY / name, dirs_exist_ok=True)
        _explorers[name] = json.loads((directory / "explorers.json").read_bytes())
        for index, explorer in enumerate(_explorers[name]):
            explorer["gutter"] = find_gutter(directory / str(index))

    if "draft" not in app.tags:
        with ThreadPoolExecutor(process_cpu_count()) as executor:
            list(executor.map(render_notebook, sorted(env.found_docs)))


def format_explorer(env: BuildEnvironment, notebook: str, index: int, alt: str) -> str:
    """Return the HTML of a notebook's explorer, for the page that is being read."""
    explorer = _explorers[notebook][index]
    url = f"{'../' * env.docname.count('/')}{FRAMES_DIRECTORY}/{notebook}/{index}"
    controls = "".join(
        f'<label><span>{escape(x["label"])}</span><input type="range" autocomplete="off" '
        f'max="{len(x["values"]) - 1}" value="{x["default"]}" aria-label="{escape(x["label"])}" '
        f'data-values="{escape(json.dumps(x["values"]))}">'
        f"<output>{escape(x['values'][x['default']])}</output></label>"
        for x in explorer["sliders"]
    )
    width, height = explorer["width"], explorer["height"]
    image = f'src="{url}/{explorer["frame"]}.webp" width="{width}" height="{height}" loading="lazy"'
    images = f'<img {image} alt="{escape(alt)}">'
    if gutter := explorer["gutter"]:
        parts = gutter, width - gutter
        images = "".join(
            f'<img {image} alt="{escape(text)}" class="is-split" '
            f'style="--width: {part / max(parts):.1%}; --ratio: {part} / {height}">'
            for part, text in zip(parts, (alt, ""), strict=True)
        )
    return (
        f'<figure class="explorer" data-frames="{url}"><div class="sliders">{controls}</div>'
        f'<div class="frame">{images}</div>'
        f'<figcaption aria-live="polite">{escape(explorer["caption"])}</figcaption></figure>'
    )


def find_gutter(directory: Path) -> int | None:
    """Return a pixel column between two panels that is blank in a sample of the frames, if any."""
    paths = sorted(directory.glob("*.webp"))
    images = [np.asarray(Image.open(x).convert("L")) for x in paths[:: len(paths) // 8 + 1]]
    height, width = images[0].shape
    if width < 2 * height or len({x.shape for x in images}) > 1:
        return None
    is_blank = np.min(images, axis=(0, 1)) > 240
    central = range(round(0.35 * width), round(0.65 * width))
    runs = [list(run) for blank, run in groupby(central, is_blank.__getitem__) if blank]
    run = max(runs, key=len, default=[])
    return run[len(run) // 2] if len(run) >= 5 else None


def replace_stored_outputs(app: Sphinx, name: str, source: list[str]) -> None:
    """An explorer's stored outputs are its image, then text that starts with 'Sliders: '."""
    if name not in _explorers:
        return
    notebook, count = json.loads(source[0]), 0
    for cell in notebook["cells"]:
        outputs: list[dict[str, Any]] = []
        for output in cell.get("outputs", ()):
            if "".join(output.get("data", {}).get("text/plain", "")).startswith("Sliders: "):
                alt = outputs.pop()["metadata"]["image/png"]["alt"]
                output["data"] = {"text/html": format_explorer(app.env, name, count, alt)}
                count += 1
            outputs.append(output)
        if outputs:
            cell["outputs"] = outputs
    if count != len(_explorers[name]):
        raise ExtensionError(f"{name} has stale outputs: run python run.py notebooks")
    source[0] = json.dumps(notebook)


class ExplorerDirective(SphinxDirective):
    """Show a notebook's explorer, by the name of its function. The content is its description."""

    required_arguments, has_content = 2, True

    def run(self) -> list[nodes.Node]:
        notebook, name = self.arguments
        if not (names := [x["name"] for x in _explorers.get(notebook, ())]):
            return []
        html = format_explorer(self.env, notebook, names.index(name), " ".join(self.content))
        return [nodes.raw("", html, format="html")]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("env-before-read-docs", render_frames)
    app.connect("source-read", replace_stored_outputs)
    app.add_directive("explorer", ExplorerDirective)
    app.add_js_file("explorer.js", loading_method="defer")
    return {"parallel_read_safe": True}
