"""Drive the course in real JupyterLab, in headless Chromium."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, ElementHandle, Locator, Page, sync_playwright

BROWSER_PATH = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
_BROWSER_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
_SERVER_ARGUMENTS = [
    "--no-browser",
    "--ip=127.0.0.1",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.expose_app_in_browser=True",
]
_PANEL = "jupyterapp.shell.currentWidget"
_IDLE = f"{_PANEL}.sessionContext.kernelDisplayStatus == 'idle'"
_EXPLORERS_MOUNTED = """[...document.querySelectorAll(".lecture .explorer")]
    .every(explorer => explorer.querySelector(".noUi-handle"))"""
_TIMEOUT = 180  # seconds; allows for chapter 15's simulations, and for tests running in parallel

_RECORD_REPAINTS = Path(__file__).with_name("record_repaints.js").read_text("utf-8")
_FINISH_RECORDING = "options => finishRecording(options)"
# Frames to record after the kernel is idle: for the image to load or a throttled event to be sent,
# and for the debounced update of the static outputs.
_REPAINT_FRAMES, _STATIC_UPDATE_FRAMES = 4, 20


@dataclass(frozen=True)
class DragResult:
    """The image's repaints during one drag of a slider."""

    repaint_count: int
    late_repaint_count: int  # after the mouse was released
    lag_ms: float  # from the release to the last repaint
    flicker_count: int  # frames in which the image was blank or displaced


@dataclass(frozen=True)
class Slider:
    """One slider of an explorer on the page."""

    element: Locator
    explorer: Locator

    @cached_property
    def _node(self) -> ElementHandle:
        """The element, resolved once: a locator searches the whole page at each use (0.1 s)."""
        return self.element.element_handle()

    @property
    def label(self) -> str:
        return self._node.evaluate("node => node.querySelector('.widget-label').innerText")

    @property
    def value(self) -> str:
        return self._node.evaluate("node => node.querySelector('.widget-readout').innerText")

    @property
    def position(self) -> float:
        """The handle's position on the track, from 0 to 1."""
        track, box = self._get_box(".noUi-base"), self._get_box(".noUi-handle")
        return (box["x"] + box["width"] / 2 - track["x"]) / track["width"]

    @property
    def error(self) -> str:
        error = "node.closest('.agreelib-explorer').querySelector('.agreelib-error')"
        return self._node.evaluate(f"node => {error}.innerText").strip()

    def press_key(self, key: str, timeout: float = _TIMEOUT) -> float | None:
        """Return the milliseconds from the key press to the repaint; None if there is none."""
        page = self._start_recording()
        page.keyboard.press(key)
        recording = page.evaluate(_FINISH_RECORDING, [1000 * timeout, _REPAINT_FRAMES])
        return recording["repaints"][0] - recording["input"] if recording["repaints"] else None

    def drag_handle(self, end: float, step_count: int) -> DragResult:
        """Drag the handle to position ``end`` (0 to 1), with 10 ms between mouse events."""
        page, start = self._start_recording(), self.position
        track = self._get_box(".noUi-base")
        page.mouse.move(track["x"] + start * track["width"], track["y"])
        page.mouse.down()
        for step in range(1, step_count + 1):
            position = start + (end - start) * step / step_count
            page.mouse.move(track["x"] + position * track["width"], track["y"])
            time.sleep(0.01)
        page.mouse.up()
        frame_count = _STATIC_UPDATE_FRAMES if step_count > 1 else _REPAINT_FRAMES
        recording = page.evaluate(_FINISH_RECORDING, [1000 * _TIMEOUT, frame_count])
        lags = [x - recording["input"] for x in recording["repaints"] if x > recording["input"]]
        return DragResult(
            len(recording["repaints"]), len(lags), max(lags, default=0), recording["flickers"]
        )

    def _get_box(self, selector: str) -> dict[str, float]:
        script = "(node, selector) => node.querySelector(selector).getBoundingClientRect().toJSON()"
        return self._node.evaluate(script, selector)

    def _start_recording(self) -> Page:
        self._node.evaluate(_RECORD_REPAINTS)
        return self.explorer.page


@dataclass(frozen=True)
class Lab:
    """A JupyterLab page, and the course directory that it shows."""

    page: Page
    directory: Path

    @property
    def notebook(self) -> Locator:
        return self.page.locator("id=" + self.page.evaluate(f"{_PANEL}.id"))

    def run_command(self, name: str, **arguments: object) -> None:
        """Execute a JupyterLab command, and wait for it to finish."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def open_notebook(self, name: str) -> None:
        """Open a notebook of the course directory, and wait for its kernel."""
        self.run_command("docmanager:open", path=name)
        opened = f"name => {_PANEL}?.context?.path == name && {_IDLE}"
        attached = f"{_PANEL}.content.widgets.every(cell => cell.node.isConnected)"
        self.page.wait_for_function(f"{opened} && {attached}", arg=name, polling=100)

    def close_notebook(self) -> None:
        """Shut down the current notebook's kernel, and close the notebook without saving it."""
        self.page.evaluate(
            f"async () => {{ const panel = {_PANEL}; "
            "await panel.sessionContext.shutdown(); panel.dispose() }"
        )

    def run_all_cells(self) -> list[str]:
        """Run every cell, and return the text of each error and stderr output."""
        self.run_command("notebook:run-all-cells")
        return self.page.evaluate(
            """() => jupyterapp.shell.currentWidget.model.toJSON().cells
                .flatMap(cell => cell.outputs ?? [])
                .filter(output => output.ename || output.name == "stderr")
                .map(output => String(output.text ?? `${output.ename}: ${output.evalue}`))"""
        )

    def iterate_sliders(self) -> Iterator[Slider]:
        """Yield every explorer's sliders, in cell order."""
        # From the model, because a folded cell has no editor in the page.
        cells = self.page.evaluate(f"{_PANEL}.model.toJSON().cells")
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        for cell, source in zip(self.notebook.locator(".jp-CodeCell").all(), sources, strict=True):
            if "@ag.explore" in source:
                cell.scroll_into_view_if_needed()  # JupyterLab renders only cells in the viewport
                explorer = cell.locator(".agreelib-explorer")
                explorer.locator(".noUi-handle").first.wait_for()
                for element in explorer.locator(".widget-slider").all():
                    yield Slider(element, explorer)


@contextmanager
def launch_course(notebook: Path | None = None) -> Iterator[Lab]:
    """Run ``agreelib course`` in a temporary directory; open ``notebook`` or chapter 0."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        home = Path(temporary)
        (directory := home / "course").mkdir()
        if notebook:
            shutil.copy(notebook, directory)
        url_path = f"lab/tree/{notebook.name}" if notebook else ""
        viewport = {"width": 1400, "height": 1000}
        with _open_page(home, ["course", str(directory)], url_path, viewport) as page:
            yield Lab(page, directory)


@contextmanager
def launch_lecture(chapter: Path) -> Iterator[Lab]:
    """Run ``agreelib lecture`` in a temporary directory, and wait until its cells have run."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        directory = Path(temporary) / "lectures"
        arguments = ["lecture", str(chapter), "--output-directory", str(directory)]
        with _open_page(Path(temporary), arguments, "", {"width": 1280, "height": 720}) as page:
            page.locator(".lecture[data-run-state]").wait_for()
            page.wait_for_function(_EXPLORERS_MOUNTED, polling=100)
            yield Lab(page, directory)


@contextmanager
def launch_browser() -> Iterator[Browser]:
    """Run headless Chromium."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER_PATH, args=_BROWSER_ARGUMENTS)
        yield browser
        browser.close()


@contextmanager
def _open_page(
    home: Path, arguments: list[str], url_path: str, viewport: dict[str, int]
) -> Iterator[Page]:
    """Run ``agreelib`` with ``arguments``, and yield its page once a document is open."""
    with _start_server(home, arguments) as (url, token), launch_browser() as browser:
        page = browser.new_page(viewport=viewport)
        page.set_default_timeout(1000 * _TIMEOUT)
        page.goto(f"{url}{url_path}?token={token}")
        page.wait_for_function(f"window.jupyterapp && {_PANEL}?.context?.isReady", polling=100)
        yield page


@contextmanager
def _start_server(home: Path, arguments: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the URL and token of a server with its own configuration directories."""
    variables = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(home / name) for name in variables}
    environment.pop("PYTEST_CURRENT_TEST", None)  # disables Explorer.render_endpoints
    settings = home / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    notifications = {"fetchNews": "false", "checkForUpdates": False}
    (settings / "notification.jupyterlab-settings").write_text(json.dumps(notifications), "utf-8")
    command = [sys.executable, "-m", "agreelib", *arguments, "--", *_SERVER_ARGUMENTS]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    log = home / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        ) as server,
    ):
        try:
            deadline = time.monotonic() + _TIMEOUT
            while b"is running at" not in log.read_bytes():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text('utf-8')}")
                time.sleep(0.1)
            (info_file,) = (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
            server_info = json.loads(info_file.read_bytes())
            yield server_info["url"], server_info["token"]
        finally:
            server.terminate()
