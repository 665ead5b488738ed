"""A figure controlled by sliders."""

import base64
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.utils.capture import capture_output
from matplotlib.artist import Artist

from .._inference import escape_html
from ._canvas import Canvas
from ._isolation import defer_garbage_collection, get_execution_lock
from ._outputs import StaticOutputs
from ._sliders import create_slider, get_slider_value
from ._snapshot import create_snapshot

_CAPTION_STYLE = "font-size:1.15em;font-weight:500"
_ERROR_STYLE = "color:var(--jp-error-color1, #b00020)"


class Explorer:
    """A drawing function, its sliders, and the image and caption at the sliders' values."""

    def __init__(self, draw: Callable[..., Any], sliders: dict[str, Any], canvas: Canvas) -> None:
        self.sliders, self.canvas, self._lock = sliders, canvas, get_execution_lock()
        function = _unwrap_function(draw)
        self.name, self._module_name = function.__name__, function.__module__
        options = {name: x.options for name, x in sliders.items() if hasattr(x, "options")}
        self.draw, self._options = create_snapshot((draw, options), self._module_name)
        self._outputs = StaticOutputs(" ".join((function.__doc__ or self.name).split()))
        layout = {"max_width": "100%", "object_fit": "contain"}
        self.image, self.caption = widgets.Image(format="url", layout=layout), widgets.HTML()
        self.error = widgets.HTML().add_class("agreelib-error")
        self._set_result(*self.render())
        for slider in sliders.values():
            slider.observe(self._handle_change, "value")

    @property
    def slider_values(self) -> dict[str, Any]:
        """The current value of each slider, by parameter name."""
        return {
            name: self._options[name][x.index] if name in self._options else get_slider_value(x)
            for name, x in self.sliders.items()
        }

    def render(self, **values: Any) -> tuple[bytes, str]:
        """Return the PNG and the caption. Parameters not in ``values`` take their slider values."""
        with self._lock, capture_output(stderr=False) as captured:
            png, result = self.canvas.render(partial(self.draw, **self.slider_values | values))
        displayed = [
            x.data.get("text/plain") for x in captured.outputs if "image/png" not in x.data
        ]
        lines = [captured.stdout.rstrip(), *displayed, "" if _is_plot(result) else str(result)]
        return png, "\n".join(filter(None, lines))

    def render_endpoints(self) -> None:
        """Render each slider's minimum and maximum, or each option, to expose any exception."""
        for name, slider in self.sliders.items():
            for value in self._options.get(name) or (slider.min, slider.max):
                self.render(**{name: value})

    def display(self) -> None:
        """Add the sliders, the image and the caption to the current cell's output."""
        self._outputs.publish(self.png, self._format_static_text())
        controls = widgets.HBox(list(self.sliders.values()), layout={"flex_flow": "row wrap"})
        self._outputs.display_widget(
            [controls, self.error, widgets.Box([self.image]), self.caption]
        )

    _ipython_display_ = display

    def _handle_change(self, _change: Any) -> None:
        """Send the new image first. Garbage collection and the next empty figure follow it."""
        with self._lock:
            with defer_garbage_collection():
                try:
                    self._set_result(*self.render())
                except Exception as error:  # from a widget callback, it would reach only the log
                    self._set_result(None, "", self._format_error(error))
                self._outputs.update(self.png, self._format_static_text())
                sys.stdout.flush()  # in a kernel, waits until the I/O thread has sent the messages
            self.canvas.prepare_next_figure()

    def _set_result(self, png: bytes | None, headline: str, error_text: str = "") -> None:
        self.png, self.headline, self._error_text = png, headline, error_text
        if png:  # a data URL is shown immediately; a blob is blank while the browser fetches it
            self.image.value = b"data:image/png;base64," + base64.b64encode(png)
        self.image.layout.visibility = "visible" if png else "hidden"  # keeps the cell's height
        self.caption.value = _format_html(headline, _CAPTION_STYLE)
        self.error.value = _format_html(error_text, _ERROR_STYLE)

    def _format_static_text(self) -> str:
        values = self.slider_values
        pairs = ", ".join(f"{x.description} = {values[name]}" for name, x in self.sliders.items())
        return f"Sliders: {pairs}\n{self.headline or self._error_text}".strip()

    def _format_error(self, error: Exception) -> str:
        """Return the exception's message, and the notebook's lines in its traceback."""
        frames = traceback.StackSummary.extract(
            (frame, line_number)
            for frame, line_number in traceback.walk_tb(error.__traceback__)
            if frame.f_globals.get("__name__") in ("__main__", self._module_name)
        )
        lines = [f"  line {x.lineno}, in {x.name}: {x.line}" for x in frames[-5:]]
        return "\n".join([f"{type(error).__name__}: {error}", *lines])


def explore(
    *,
    panels: int = 1,
    size: tuple[float, float] | None = None,
    labels: Mapping[str, str] | None = None,
    **ranges: Any,
) -> Callable[[Callable[..., Any]], Explorer]:
    """Decorate a drawing function to show its figure with sliders, in a notebook.

    The function takes the axes, then one parameter for each slider, whose default is the slider's
    initial value. What it prints or returns appears under the figure, and its docstring is the
    figure's alternative text. Calls of ``plt`` and ``ag.plot`` without ``ax=`` draw on the last
    panel.

    The variables and helper functions that it reads are copied when the cell runs, so later cells
    cannot change the figure. Run the cell again to use new values. Rendering is fastest when the
    axis limits, labels and titles are constant. Under pytest, each slider's endpoints are rendered
    too, so that an exception there fails the notebook.

    Parameters
    ----------
    panels : int
        The number of axes, side by side. The function receives a list if there are several.
    size : (float, float), optional
        The figure's width and height, in inches.
    labels : mapping, optional
        Slider labels by parameter name. The default is the parameter name.
    **ranges
        For each slider, a tuple ``(low, high)`` or ``(low, high, step)``, or a list of values.

    Returns
    -------
    callable
        A decorator. Its result has ``sliders``, the caption as ``headline``, and ``render``.

    Examples
    --------
    >>> import agreelib as ag
    >>> @ag.explore(rho=(0.05, 0.95, 0.05), k=(1, 30))
    ... def lengthening(ax, rho=0.3, k=5):
    ...     ag.plot.spearman_brown(rho, mark=k, ax=ax)
    ...     return f"{k} items: reliability {ag.spearman_brown(rho, k):.3f}"
    {...}
    >>> lengthening.sliders["k"].value = 10
    >>> lengthening.headline
    '10 items: reliability 0.811'
    """

    def create_explorer(draw: Callable[..., Any]) -> Explorer:
        parameters = inspect.signature(draw).parameters
        sliders = {}
        for name, value_range in ranges.items():
            if name not in parameters or parameters[name].default is inspect.Parameter.empty:
                raise TypeError(
                    f"slider {name} requires a parameter with a default value: write "
                    f"def {_unwrap_function(draw).__name__}(ax, {name}=…)"
                )
            label = (labels or {}).get(name, name)
            sliders[name] = create_slider(name, label, value_range, parameters[name].default)
        canvas = Canvas(panels, size or ((7, 4) if panels == 1 else (9.6, 3.8)))
        explorer = Explorer(draw, sliders, canvas)
        if "PYTEST_CURRENT_TEST" in os.environ:
            explorer.render_endpoints()
        explorer.display()
        return explorer

    return create_explorer


def _unwrap_function(draw: Any) -> Any:
    """Return the function or class that provides the name and docstring of ``draw``."""
    while isinstance(draw, partial):
        draw = draw.func
    return draw if hasattr(draw, "__name__") else type(draw)


def _is_plot(result: Any) -> bool:
    """Return whether ``result`` is None or holds artists, as the result of a plotting call does."""
    if isinstance(result, list | tuple) or (isinstance(result, np.ndarray) and result.dtype == "O"):
        return any(item is not None and _is_plot(item) for item in result)
    return result is None or isinstance(result, Artist)


def _format_html(text: str, style: str) -> str:
    if not text:
        return ""
    return f'<div style="white-space:pre-wrap;line-height:1.5;{style}">{escape_html(text)}</div>'
