"""Context managers that separate a drawing function from the kernel's global state."""

import gc
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from IPython import get_ipython
from matplotlib._pylab_helpers import Gcf
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.figure import Figure

from ..plot.style import STYLE, reuse_current_axes

_opened_figures: list[Figure] = []


def get_rc_params() -> dict[str, Any]:
    """Return the current rcParams, overridden by the course's style."""
    plt.draw_if_interactive()  # loads the backend outside rc_context, as in plot.style.get_axes
    overrides: Any = {"interactive": False, "figure.hooks": [f"{__name__}:record_figure"]}
    with mpl.rc_context(STYLE | overrides):
        return {key: mpl.rcParams[key] for key in mpl.rcParams if key != "backend"}


def record_figure(figure: Figure) -> None:
    """The ``figure.hooks`` callback: pyplot calls it with each figure that it creates."""
    _opened_figures.append(figure)


@contextmanager
def use_rc_params(rc_params: Mapping[Any, Any]) -> Iterator[None]:
    """Like ``rc_context``, but without validation, which takes milliseconds for all keys."""
    original = dict(dict.items(mpl.rcParams))
    dict.update(mpl.rcParams, rc_params)
    try:
        yield
    finally:
        del original["backend"]
        dict.update(mpl.rcParams, original)


@contextmanager
def redirect_pyplot(figure: Figure) -> Iterator[list[Figure]]:
    """Make ``figure`` pyplot's only figure. On exit, the list holds any others that were opened."""
    managers, start = Gcf.figs.copy(), len(_opened_figures)
    opened: list[Figure] = []
    Gcf.figs.clear()
    # Gcf.set_active omits the callback id that Gcf.destroy_all reads, and plt.figure(figure)
    # would create a backend's manager, which can open a window.
    Gcf._set_new_active_manager(FigureManagerBase(figure.canvas, 1))  # noqa: SLF001
    try:
        with reuse_current_axes.set(True):
            yield opened
    finally:
        opened += _opened_figures[start:]
        del _opened_figures[start:]
        Gcf.destroy_all()
        Gcf.figs.update(managers)


@contextmanager
def defer_garbage_collection(generation: int = 1) -> Iterator[None]:
    """Collect up to ``generation`` on exit from the outermost context, and nothing before.

    A figure has many reference cycles. If it reaches the oldest generation, only a full collection
    frees it, and that blocks a slider for about 0.3 s.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.collect(generation)
            gc.enable()


@cache
def get_execution_lock() -> threading.RLock:
    """Return a lock that the kernel's main thread holds while it runs a cell.

    JupyterLab can send slider events to a subshell, which is another thread. Without the lock, a
    render would replace the rcParams, figures and stdout of a running cell.
    """
    lock = threading.RLock()

    def acquire_lock(_info: Any = None) -> None:
        if threading.current_thread() is threading.main_thread():
            lock.acquire()

    def release_lock(_result: Any) -> None:
        with suppress(RuntimeError):  # raised once this thread no longer holds the lock
            while True:
                lock.release()

    if shell := get_ipython():
        shell.events.register("pre_run_cell", acquire_lock)
        shell.events.register("post_run_cell", release_lock)
        acquire_lock()  # the current cell started before the registration
    return lock
