"""Caches for text and legends, which take most of the time to draw a figure's foreground."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.offsetbox import DrawingArea, HPacker, TextArea, VPacker


class GlyphCachingRenderer(RendererAgg):
    """A renderer that reuses the glyphs of any text that the previous render drew in that position.

    A glyph is a coverage mask, and its colour and clip path are applied when it is drawn, so the
    pixels are those of ``RendererAgg``.
    """

    _renderer: Any  # RendererAgg's C++ renderer

    def __init__(self, width: int, height: int, dpi: float) -> None:
        super().__init__(width, height, dpi)
        self._glyphs: dict[Any, list[Any]] = {}
        self._previous_glyphs: dict[Any, list[Any]] = {}

    def discard_unused_glyphs(self) -> None:
        """Keep only the glyphs drawn since the previous call."""
        self._previous_glyphs, self._glyphs = self._glyphs, {}

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if ismath:  # has rectangles as well as glyphs
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        shaping = mtext and (mtext.get_fontfeatures(), mtext.get_language())
        key = x, y, s, prop.copy(), angle, gc.get_antialiased(), repr(shaping)
        if (glyphs := self._previous_glyphs.get(key)) is None:
            glyphs = self._record_glyphs(gc, x, y, s, prop, angle, ismath, mtext)
        self._glyphs[key] = glyphs
        for glyph in glyphs:
            self._renderer.draw_text_image(*glyph, gc)

    def _record_glyphs(self, *arguments: Any) -> list[Any]:
        """Return the mask, position and angle of each glyph that ``draw_text`` would draw."""
        glyphs: list[Any] = []

        def record_glyph(mask: Any, x: int, y: int, angle: float, _gc: Any) -> None:
            glyphs.append((np.array(mask), x, y, angle))

        target = self._renderer
        self._renderer = SimpleNamespace(draw_text_image=record_glyph)
        try:
            super().draw_text(*arguments)
        finally:
            self._renderer = target
        return glyphs


class GlyphCachingCanvas(FigureCanvasAgg):
    """A canvas whose renderer is a ``GlyphCachingRenderer``."""

    _caching_renderer: GlyphCachingRenderer | None = None
    _font_settings = ""

    def start_render(self) -> None:
        """Expire the cached glyphs; replace the renderer if the font rcParams have changed."""
        settings = repr([x for key, x in dict.items(rcParams) if key.startswith(("font", "text"))])
        if settings != self._font_settings:
            self._caching_renderer, self._font_settings = None, settings
        self.get_renderer().discard_unused_glyphs()

    def get_renderer(self) -> GlyphCachingRenderer:
        size = *self.get_width_height(physical=True), self.figure.dpi
        renderer = self._caching_renderer
        if renderer is None or (renderer.width, renderer.height, renderer.dpi) != size:
            renderer = self.renderer = self._caching_renderer = GlyphCachingRenderer(*size)
        return renderer


def cache_legend_sizes(ax: Axes) -> None:
    """Measure each box of the legend once. The legend must not change afterwards.

    A legend is a tree of boxes, and Matplotlib measures each subtree again at every level above it.
    """
    if legend := ax.get_legend():
        boxes = legend.findobj(lambda x: type(x) in (DrawingArea, HPacker, TextArea, VPacker))
        # With mode="expand", the widths are set during the draw.
        if all(getattr(box, "mode", None) != "expand" for box in boxes):
            for box in boxes:
                box.get_bbox = cache(box.get_bbox)  # type: ignore[attr-defined]
