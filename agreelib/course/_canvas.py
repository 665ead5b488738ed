"""A Matplotlib canvas that caches its layout and background.

Most rendering time is spent on the layout and on ticks, labels and titles, which a slider rarely
changes. Each render starts from a new copy of the empty figure, so no state passes between renders.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.spines import Spine
from matplotlib.ticker import NullLocator
from PIL import Image

from ._cache_key import compute_cache_key, get_titles
from ._isolation import defer_garbage_collection, get_rc_params, redirect_pyplot, use_rc_params
from ._png import encode_png
from ._text_cache import GlyphCachingCanvas, cache_legend_sizes

_OVERFLOW_TOLERANCE = 0.5  # pixels


@dataclass(frozen=True)
class _CacheEntry:
    key: list[Any]
    positions: list[Any]
    background: Any
    overflow: Any


class Canvas:
    """A row of panels, rendered repeatedly by a function that expects empty axes."""

    def __init__(self, panel_count: int, size: tuple[float, float]) -> None:
        self.panel_count, self.size = panel_count, size
        self._rc_params = get_rc_params()
        with use_rc_params(self._rc_params):
            self._empty_figure = Figure(size)
            self._empty_figure.subplots(1, panel_count)
        self._template = pickle.dumps(self._empty_figure)  # unpickling is faster than subplots()
        self._agg = GlyphCachingCanvas(self._empty_figure)  # reused for its caches of text
        self._next_figure: Figure | None = None
        self._cache: _CacheEntry | None = None

    def render(self, draw: Callable[[Any], Any]) -> tuple[bytes, Any]:
        """Call ``draw`` with the axes; return the PNG and the return value of ``draw``."""
        with defer_garbage_collection(), use_rc_params(self._rc_params):
            try:
                return self._render_png(draw)
            finally:
                self._agg.figure = self._empty_figure

    def prepare_next_figure(self) -> None:
        """Create the empty figure of the next render, which then starts sooner."""
        # Collecting generation 0 leaves the figure in generation 1, which ``render`` collects.
        with defer_garbage_collection(0), use_rc_params(self._rc_params):
            self._next_figure = pickle.loads(self._template)

    def _render_png(self, draw: Callable[[Any], Any]) -> tuple[bytes, Any]:
        figure = self._agg.figure = self._next_figure or pickle.loads(self._template)
        self._next_figure = None
        figure.set_canvas(self._agg)
        panels = figure.axes
        with redirect_pyplot(figure) as opened_figures:
            result = draw(panels[0] if self.panel_count == 1 else list(panels))
        figure.set_canvas(self._agg)  # closing a figure resets its canvas
        images = [_render_image(other) for other in opened_figures if other.axes]
        if not images or any(ax.has_data() or ax.texts for ax in figure.axes):
            self._draw_figure(figure, panels)
            images.insert(0, _get_image(self._agg))
        return encode_png(_stack_images(images)), result

    def _draw_figure(self, figure: Figure, panels: list[Axes]) -> None:
        self._agg.start_render()
        for ax in panels:
            cache_legend_sizes(ax)
        key = compute_cache_key(figure, panels)
        if key is None:
            self._agg.draw()
            return
        background = [figure.patch, *(x for ax in panels for x in _get_background_artists(ax))]
        key.append([ax.xaxis in background for ax in panels])
        key.append([ax.yaxis in background for ax in panels])
        engine, initial_positions = figure.get_layout_engine(), _get_positions(figure)
        figure.set_layout_engine("none")
        cache, self._cache = self._cache, None  # stays empty if drawing raises
        if cache and cache.key == key:
            _set_positions(figure, cache.positions)
            self._agg.restore_region(cache.background)
            with _hide_artists(background):
                figure.draw(self._agg.get_renderer())
            if np.abs(_measure_overflow(panels) - cache.overflow).max() <= _OVERFLOW_TOLERANCE:
                self._cache = cache
                return
            _set_positions(figure, initial_positions)
        if engine:
            engine.execute(figure)
        artists = {child for parent in (figure, *panels) for child in parent.get_children()}
        with _hide_artists(artists - {*background, *panels}):
            self._agg.draw()
        if any(map(_has_label_inside, panels)):  # the background would be drawn below the data
            self._agg.draw()
            return
        pixels = self._agg.copy_from_bbox(figure.bbox)
        with _hide_artists(background):
            figure.draw(self._agg.get_renderer())
        self._cache = _CacheEntry(key, _get_positions(figure), pixels, _measure_overflow(panels))


def _get_positions(figure: Figure) -> list[Any]:
    boxes = [ax.get_position(original=True) for ax in figure.axes]
    return [*boxes, *(text.get_position() for text in figure.texts)]


def _set_positions(figure: Figure, positions: list[Any]) -> None:
    artists: list[Any] = [*figure.axes, *figure.texts]
    for artist, position in zip(artists, positions, strict=True):
        in_layout = artist.get_in_layout()  # Axes.set_position clears this flag
        artist.set_position(position)
        artist.set_in_layout(in_layout)


def _get_background_artists(ax: Axes) -> list[Artist]:
    """Return the patch, the titles, and each axis that is not drawn over data."""
    min_zorder = min(child.get_zorder() for child in ax.get_children() if child is not ax.patch)

    def covers_data(axis: Axis) -> bool:
        # Reading minorTicks creates a tick, which is slow, so unused minor ticks are skipped.
        has_minor_ticks = not isinstance(axis.get_minor_locator(), NullLocator)
        ticks = [*axis.majorTicks, *(axis.minorTicks if has_minor_ticks else ())]
        inside = any(t.gridline.get_visible() or t.get_tickdir() != "out" for t in ticks)
        return inside and min_zorder < axis.get_zorder()

    return [ax.patch, *get_titles(ax), *(x for x in (ax.xaxis, ax.yaxis) if not covers_data(x))]


def _has_label_inside(ax: Axes) -> bool:
    """Return whether a title, an axis label or a tick label may overlap the data area."""
    labels = get_titles(ax)
    for axis in (ax.xaxis, ax.yaxis):
        labels += [axis.label, *(tick.label1 for tick in axis.majorTicks)]
    return any(
        label.get_bbox_patch() or label.get_window_extent().fully_overlaps(ax.bbox)
        for label in labels
        if label.get_text()
    )


def _measure_overflow(panels: list[Axes]) -> Any:
    """Return the pixels by which legends and unclipped artists exceed each side of each panel."""
    overflow = np.zeros((len(panels), 4))
    for sides, ax in zip(overflow, panels, strict=True):
        excluded = {ax.patch, *get_titles(ax)}
        for artist in ax.get_default_bbox_extra_artists():
            if artist in excluded or isinstance(artist, Spine):
                continue
            if (box := artist.get_tightbbox()) is not None and (box.width or box.height):
                np.fmax(
                    sides, np.subtract(box.extents, ax.bbox.extents) * (-1, -1, 1, 1), out=sides
                )
    return overflow


@contextmanager
def _hide_artists(artists: Iterable[Artist]) -> Iterator[None]:
    visible = [artist for artist in artists if artist.get_visible()]
    for artist in visible:
        artist.set_visible(False)
    yield
    for artist in visible:
        artist.set_visible(True)


def _render_image(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return _get_image(canvas)


def _get_image(canvas: FigureCanvasAgg) -> Image.Image:
    """Return the pixels, without the alpha channel if the figure is opaque (faster to encode)."""
    image = Image.fromarray(np.asarray(canvas.buffer_rgba()))
    patch = canvas.figure.patch
    is_opaque = patch.get_visible() and to_rgba(patch.get_facecolor())[3] == 1
    return image.convert("RGB") if is_opaque else image


def _stack_images(images: list[Image.Image]) -> Image.Image:
    """Stack ``images`` vertically."""
    if len(images) == 1:
        return images[0]
    size = max(x.width for x in images), sum(x.height for x in images)
    image, top = Image.new("RGBA", size, "white"), 0
    for part in images:
        image.paste(part, (0, top))
        top += part.height
    return image
