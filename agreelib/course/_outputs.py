"""The cell outputs of an explorer: image, caption, style sheet and widget, in that order.

The image and the caption are static outputs, updated when the sliders stop. They are what a saved
or exported notebook shows. While the widget is live, it hides them and shows its own copies, which
update without flicker and after a page reload.
"""

import asyncio
import json
import os
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import uuid4

import ipywidgets as widgets
from IPython import get_ipython
from IPython.display import display

from .._inference import escape_html

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
# JupyterLab runs this type exactly when it renders widgets (in a trusted notebook), and nbconvert
# ignores it, whereas a <style> in an HTML output appears as text in a sanitized export.
SCRIPT_MIME_TYPE = "text/javascript"

_UPDATE_DELAY = 0.25  # seconds

_OUTPUT = ".jp-OutputArea-child"
_HIDE_STATIC_OUTPUTS = f"""<style>
{_OUTPUT}:has(+ * + * .agreelib-explorer):not(:has(.agreelib-explorer)),
{_OUTPUT}:has(+ * + * + * .agreelib-explorer):not(:has(.agreelib-explorer)) {{display: none}}
.agreelib-alt {{position: absolute; width: 1px; height: 1px; overflow: hidden; opacity: 0}}
</style>"""
# A saved widget view has no model, and JupyterLab renders it as "model not found".
# Without a class before it, :has() would be evaluated on every element at each style change.
_HIDE_SAVED_WIDGET = f"""<style class="agreelib-style">
{_OUTPUT}:has(.agreelib-style),
{_OUTPUT}:has(.agreelib-style) + {_OUTPUT}:not(:has(.agreelib-explorer)) {{display: none}}
</style>"""


class StaticOutputs:
    """The image and caption outputs of one explorer."""

    def __init__(self, alt_text: str) -> None:
        self._alt_text, self._display_id = alt_text, uuid4().hex
        # The style sheets are specific to JupyterLab and Notebook. Other front ends prefer a widget
        # view to the other MIME types of an output, so an empty one hides that output.
        self._is_jupyterlab = "JPY_SESSION_NAME" in os.environ
        self._empty_view = {} if self._is_jupyterlab else _create_view(widgets.Box())
        self._timer: asyncio.TimerHandle | None = None

    def update(self, png: bytes | None, text: str) -> None:
        """Update both outputs: at once in a cell, and debounced for the browser's events.

        The browser would otherwise process the hidden outputs before it paints the visible image.
        """
        if self._timer:
            self._timer.cancel()
        if (shell := get_ipython()) is None:  # there is no output to update
            return
        publish = partial(self.publish, png, text, update=True)
        if getattr(shell, "parent_header", {}).get("msg_type") == "comm_msg":
            with suppress(RuntimeError):  # this thread has no event loop
                self._timer = asyncio.get_running_loop().call_later(_UPDATE_DELAY, publish)
                return
        publish()

    def publish(self, png: bytes | None, text: str, *, update: bool = False) -> None:
        """Display both outputs, or update them. ``png`` is None after an error."""
        image = {"image/png": png, "text/plain": self._alt_text} if png else {"text/plain": ""}
        metadata = {"image/png": {"alt": self._alt_text}} if png else {}
        options: dict[str, Any] = {"raw": True, "update": update}
        image_id, text_id = f"{self._display_id}-image", f"{self._display_id}-text"
        display(image | self._empty_view, metadata=metadata, display_id=image_id, **options)
        display({"text/plain": text} | self._empty_view, display_id=text_id, **options)

    def display_widget(self, children: list[Any]) -> None:
        """Display the widget that replaces the static outputs while the kernel runs."""
        if self._is_jupyterlab:
            script = f"element.innerHTML = {json.dumps(_HIDE_SAVED_WIDGET)}"
            display({SCRIPT_MIME_TYPE: script}, raw=True)
        alt = widgets.HTML(_HIDE_STATIC_OUTPUTS + escape_html(self._alt_text))
        box = widgets.VBox([*children, alt.add_class("agreelib-alt")])
        display(_create_view(box.add_class("agreelib-explorer")), raw=True)


def _create_view(widget: Any) -> dict[str, Any]:
    return {WIDGET_MIME_TYPE: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}
