"""The caching canvas renders the same pixels as a new Matplotlib figure."""

import gc
import weakref
from io import BytesIO

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.axis import XAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from PIL import Image

from agreelib.course._canvas import Canvas
from agreelib.course._png import encode_png
from agreelib.plot.style import STYLE

SIZE = (5, 3)
X = np.linspace(0.1, 1, 10)


def decode_png(png):
    return np.asarray(Image.open(BytesIO(png)).convert("RGBA"))


def render_uncached(draw, panel_count=1):
    with mpl.rc_context(STYLE):
        agg = FigureCanvasAgg(Figure(SIZE))
        draw(agg.figure.subplots(1, panel_count))
        agg.draw()
    return np.asarray(agg.buffer_rgba())


def count_different_pixels(png, expected):
    return int((decode_png(png) != expected).any(axis=2).sum())


def draw_curve(ax, power=1):
    ax.plot(X, X**power, "o-", label=f"power {power}")
    ax.plot(X, X / 2, label="half")
    ax.set(xlim=(0.05, 1.05), ylim=(0.001, 1.2), xlabel="x", ylabel="y")


def draw_image(ax):
    return ax.imshow(np.outer(X, X), extent=(0.05, 1.05, 0.001, 1.2), aspect="auto")


CHANGES = {
    "legend": lambda ax: ax.legend(),
    "expanded legend": lambda ax: ax.legend(mode="expand", ncols=2, title="two\nlines"),
    "figure legend": lambda ax: ax.figure.legend(loc="outside upper center", ncols=2),
    "text": lambda ax: ax.annotate("$x^2$", (0.5, 0.5), (0.2, 0.9), arrowprops={}),
    "bars": lambda ax: ax.bar(X, X, width=0.05, hatch="//"),
    "band": lambda ax: ax.fill_between(X, 0, X, alpha=0.4),
    "image": draw_image,
    "grid over an image": lambda ax: (draw_image(ax), ax.grid()),
    "grid over a band": lambda ax: (ax.axhspan(0.2, 0.9, zorder=0), ax.grid()),
    "grid over lines": lambda ax: (ax.set_axisbelow(False), ax.grid(color="k")),
    "grid": lambda ax: ax.grid(),
    "dotted grid": lambda ax: ax.grid(axis="y", ls=":", color="k"),
    "colour bar": lambda ax: ax.figure.colorbar(draw_image(ax), ax=ax),
    "log axes": lambda ax: ax.set(xscale="log", yscale="log"),
    "limits": lambda ax: ax.set_xlim(0, 1.06),
    "inverted": lambda ax: ax.invert_yaxis(),
    "margins": lambda ax: (ax.autoscale(), ax.margins(0.3)),
    "aspect": lambda ax: ax.set_aspect("equal"),
    "aspect by limits": lambda ax: (ax.autoscale(), ax.axis("equal")),
    "box aspect": lambda ax: ax.set_box_aspect(1),
    "ticks": lambda ax: ax.set_xticks([0.25, 0.5], ["a", "b"], rotation=45),
    "minor ticks": lambda ax: ax.minorticks_on(),
    "tick format": lambda ax: ax.yaxis.set_major_formatter("{x:.0%}"),
    "tick parameters": lambda ax: ax.tick_params(length=0, labelsize=7, colors="red"),
    "tick padding": lambda ax: ax.tick_params(pad=12),
    "inward ticks": lambda ax: (draw_image(ax), ax.tick_params(direction="in")),
    "one red tick": lambda ax: ax.get_xticklabels()[2].set_color("red"),
    "ticks on top": lambda ax: ax.xaxis.tick_top(),
    "hidden spines": lambda ax: ax.spines[:].set_visible(False),
    "moved spine": lambda ax: ax.spines["left"].set_position(("outward", 10)),
    "hidden axis": lambda ax: ax.yaxis.set_visible(False),
    "axis off": lambda ax: ax.set_axis_off(),
    "face colour": lambda ax: ax.set_facecolor("0.9"),
    "label": lambda ax: ax.set_xlabel("x", color="red"),
    "title": lambda ax: ax.set_title("A title"),
    "figure title": lambda ax: ax.figure.suptitle("Above all"),
    "twin": lambda ax: ax.twinx().plot(X, 100 * (1 - X)),
    "secondary axis": lambda ax: ax.secondary_xaxis("top"),
    "inset": lambda ax: ax.inset_axes((0.2, 0.6, 0.3, 0.3)).plot(X),
    "categories": lambda ax: (ax.clear(), ax.bar(["a", "b"], [1, 2])),
    "3-D": lambda ax: (ax.figure.add_subplot(projection="3d").plot(X, X, X), ax.remove()),
    "replaced": lambda ax: (ax.figure.add_subplot(polar=True), ax.remove()),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_adding_and_removing_a_change_matches_a_new_figure(change):
    canvas = Canvas(1, SIZE)
    for power, changed in [(1, False), (2, True), (3, True), (4, False)]:

        def draw(ax, power=power, changed=changed):
            draw_curve(ax, power)
            if changed:
                change(ax)

        assert count_different_pixels(canvas.render(draw)[0], render_uncached(draw)) == 0, power


VARIATIONS = {
    "title box": lambda ax, i: ax.set_title("a", bbox={"facecolor": f"C{i}"}),
    "title box style": lambda ax, i: ax.set_title("a", bbox={"boxstyle": f"round,pad=0.{i + 1}"}),
    "title pad": lambda ax, i: ax.set_title("a", pad=5 + 10 * i),
    "title over data": lambda ax, i: ax.set_title("a title " * 5, y=0.3, bbox={"color": "w"}),
    "path effect": lambda ax, i: ax.set_xlabel("x", path_effects=[withStroke(linewidth=1 + i)]),
    "label box": lambda ax, i: ax.set_ylabel("y", bbox={"facecolor": f"C{i}"}),
    "label position": lambda ax, i: ax.xaxis.set_label_coords(i / 3, -0.2),
    "tick box": lambda ax, i: ax.get_xticklabels()[1].set_bbox({"facecolor": f"C{i}"}),
    "tick count": lambda ax, i: ax.locator_params(nbins=2 + 3 * i),
    "tick notation": lambda ax, i: ax.ticklabel_format(scilimits=(i, i)),
    "minor grid": lambda ax, i: (ax.minorticks_on(), ax.grid(which="minor", color=f"C{i}")),
    "scale parameter": lambda ax, i: ax.set_yscale("asinh", linear_width=0.1 + i / 9),
    "grid order": lambda ax, i: (ax.grid(), ax.axhspan(0.2, 0.9, zorder=i)),
    "figure legend": lambda ax, i: ax.figure.legend(["a" * (1 + 9 * i)], loc="outside right upper"),
    "secondary label": lambda ax, i: ax.secondary_xaxis("top").set_xlabel("a\n" * i + "b"),
    "table": lambda ax, i: ax.table([["a"]] * (1 + i), loc="top"),
    "figure size": lambda ax, i: ax.figure.set_size_inches(4 + i, 3),
    "layout padding": lambda ax, i: ax.figure.get_layout_engine().set(w_pad=i / 5),
    "rcParams": lambda ax, i: mpl.rcParams.update({"font.sans-serif": [FONTS[i % 2]]}),
    "text": lambda ax, i: ax.text(0.5, 0.5, f"text {i}"),
    "text colour": lambda ax, i: ax.text(0.5, 0.5, "text", color=f"C{i}", alpha=1 - i / 2),
    "text position": lambda ax, i: ax.text(0.5 + i / 1000, 0.5, "text"),
    "text weight": lambda ax, i: ax.text(0.5, 0.5, "text", weight=400 + 300 * i),
    "text angle": lambda ax, i: ax.text(0.5, 0.5, "text", rotation=9 * i, rotation_mode="anchor"),
    "text clipping": lambda ax, i: ax.text(1, 0.5, "text text", clip_on=bool(i), in_layout=False),
    "text antialiasing": lambda ax, i: ax.text(0.5, 0.5, "text", antialiased=bool(i)),
    "text ligatures": lambda ax, i: ax.text(0.5, 0.5, "fifl", fontfeatures=[f"liga={i}"]),
    "text hinting": lambda ax, i: mpl.rcParams.update({"text.hinting": ["none", "auto"][i]}),
    "legend padding": lambda ax, i: ax.legend(labelspacing=i, handlelength=1 + i),
    "transparency": lambda ax, i: ax.figure.patch.set_alpha(1 - i / 2),
}
FONTS = ["DejaVu Sans", "DejaVu Serif"]


@pytest.mark.parametrize("vary", VARIATIONS.values(), ids=VARIATIONS)
def test_varying_a_property_matches_a_new_figure(vary):
    canvas = Canvas(1, SIZE)
    for index in (0, 1, 0):

        def draw(ax, index=index):
            draw_curve(ax)
            vary(ax, index)

        assert count_different_pixels(canvas.render(draw)[0], render_uncached(draw)) == 0, index


def test_legend_between_panels_triggers_a_layout():
    canvas = Canvas(2, SIZE)
    for label in ("a", "a" * 8, "a"):

        def draw(axes, label=label):
            draw_curve(axes[0])
            axes[0].legend([label], loc="upper left", bbox_to_anchor=(1, 1))

        assert count_different_pixels(canvas.render(draw)[0], render_uncached(draw, 2)) == 0


@pytest.mark.parametrize(
    "label",
    [
        # The labels are fixed: a new figure would move its axes for a digit of another width.
        lambda ax: ax.legend(["curve", "half"], loc="upper left", bbox_to_anchor=(1, 1)),
        lambda ax: ax.text(1.06, 0.5, "a long label"),
    ],
)
def test_label_outside_the_axes_triggers_a_layout(label):
    canvas = Canvas(1, SIZE)
    canvas.render(draw_curve)
    for power in (2, 3):

        def draw(ax, power=power):
            draw_curve(ax, power)
            label(ax)

        assert count_different_pixels(canvas.render(draw)[0], render_uncached(draw)) == 0


def test_each_panel_is_scaled_to_its_own_data():
    canvas = Canvas(2, SIZE)
    for power, top in [(1, 1), (2, 1), (2, 1000), (3, 1000)]:

        def draw(axes, power=power, top=top):
            draw_curve(axes[0], power)
            axes[1].scatter(X, top * X)

        assert count_different_pixels(canvas.render(draw)[0], render_uncached(draw, 2)) == 0


def test_prepared_figure_is_used_once_and_freed():
    canvas = Canvas(1, SIZE)
    canvas.prepare_next_figure()
    _, figure = canvas.render(lambda ax: draw_curve(ax, 2) or weakref.ref(ax.figure))
    assert figure() is None
    for _ in range(2):
        png, _ = canvas.render(draw_curve)
        assert count_different_pixels(png, render_uncached(draw_curve)) == 0
        canvas.prepare_next_figure()


def test_only_changed_text_is_rasterized_again(monkeypatch):
    canvas, rasterized, draw_text = Canvas(1, SIZE), [], RendererAgg.draw_text
    canvas.render(lambda ax: (draw_curve(ax, 1), ax.legend(loc="upper left")))
    monkeypatch.setattr(
        RendererAgg, "draw_text", lambda *call: rasterized.append(call[4]) or draw_text(*call)
    )
    for power in (2, 1):
        canvas.render(lambda ax, x=power: (draw_curve(ax, x), ax.legend(loc="upper left")))
    assert rasterized == ["power 2", "power 1"]


@pytest.mark.parametrize("shape", [(1, 1, 3), (7, 5, 3), (5, 1, 4), (300, 200, 4)])
def test_png_decodes_to_the_same_pixels(shape):
    pixels = np.random.default_rng(1).integers(256, size=shape, dtype=np.uint8)
    png = encode_png(Image.fromarray(pixels))
    Image.open(BytesIO(png)).verify()  # checks each chunk's CRC
    assert np.array_equal(Image.open(BytesIO(png)), pixels)


@pytest.mark.parametrize(
    "draw_invalid",
    [
        lambda ax: (ax.set_yscale("log"), 1 / 0),
        lambda ax: ax.text(0.5, 0.5, r"$\nonsense$"),  # these two fail only when rendered
        lambda ax: ax.set_title(r"$\nonsense$"),
    ],
)
def test_exception_does_not_affect_the_next_render(draw_invalid):
    canvas = Canvas(1, SIZE)
    canvas.render(draw_curve)
    with pytest.raises((ZeroDivisionError, ValueError)):
        canvas.render(lambda ax: (draw_curve(ax, 2), draw_invalid(ax)))
    assert count_different_pixels(canvas.render(draw_curve)[0], render_uncached(draw_curve)) == 0


@pytest.mark.parametrize("name", ["legend", "text", "image", "grid", "log axes", "ticks", "title"])
def test_unchanged_background_is_not_redrawn(name, monkeypatch):
    canvas = Canvas(1, SIZE)
    canvas.render(lambda ax: (draw_curve(ax, 1), CHANGES[name](ax)))
    drawn = []
    monkeypatch.setattr(XAxis, "draw", lambda axis, _: drawn.append(axis.get_visible()))
    canvas.render(lambda ax: (draw_curve(ax, 2), CHANGES[name](ax)))
    assert drawn == [False]


def test_rc_params_are_restored():
    with mpl.rc_context({"font.size": 7}):
        assert Canvas(1, SIZE).render(lambda ax: mpl.rcParams["font.size"])[1] == 12
        assert mpl.rcParams["font.size"] == 7


def test_render_frees_its_figure_and_enables_garbage_collection():
    canvas = Canvas(1, SIZE)
    for _ in range(2):
        _, figure = canvas.render(lambda ax: draw_curve(ax) or weakref.ref(ax.figure))
        assert figure() is None
    with pytest.raises(ZeroDivisionError):
        canvas.render(lambda ax: 1 / 0)
    assert gc.isenabled()
