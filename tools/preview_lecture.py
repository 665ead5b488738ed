"""Report the faults of chapters' lectures, and write contact sheets of their slides."""

import argparse
import io
import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab import launch_browser, launch_lecture
from lecture_structure import list_structure_faults
from PIL import Image
from playwright.sync_api import Page

from agreelib.course.lecture.files import find_chapter, read_notebook
from agreelib.course.lecture.notebook import create_lecture
from agreelib.course.lecture.slides import render_page

MIN_FONT_SIZE = 24  # pixels, on a slide of 1280 × 720
MIN_FIGURE_SCALE = 1.15  # relative to 100 dpi, at which a tick label is 15 pixels high
MAX_WORD_COUNT = 90  # of a slide's prose
VIEWPORT = {"width": 1280, "height": 720}
TILE_SIZE, COLUMN_COUNT, ROW_COUNT = (640, 360), 3, 3

_MEASURE_SLIDE = """async ([minFontSize, minFigureScale, maxWordCount, figureDpi]) => {
    const slide = document.querySelector(".lecture .slide.current"), faults = [];
    const content = slide.querySelector(".content"), headline = slide.querySelector("h2");
    const isVisible = element => element.checkVisibility() && !element.closest(".agreelib-alt");
    for (const image of [...content.querySelectorAll("img")].filter(isVisible)) {
        if (!image.naturalWidth) await image.decode();
        const {width, height} = image.getBoundingClientRect();
        const fit = Math.min(width / image.naturalWidth, height / image.naturalHeight);
        const scale = fit * figureDpi / 100;
        if (scale < minFigureScale) faults.push(`figure scale is ${scale.toFixed(2)}`);
    }
    const excessHeight = content.scrollHeight - content.clientHeight;
    let excessWidth = content.scrollWidth - content.clientWidth;
    for (const math of content.querySelectorAll("math[display=block]"))
        excessWidth = Math.max(excessWidth, math.scrollWidth - math.clientWidth,
            content.getBoundingClientRect().left - math.getBoundingClientRect().left);
    if (excessHeight > 1) faults.push(`${excessHeight} px too tall`);
    if (excessWidth > 1) faults.push(`${excessWidth} px too wide`);
    const lineHeight = parseFloat(getComputedStyle(headline).lineHeight);
    if (slide.previousElementSibling && headline.clientHeight > 1.9 * lineHeight)
        faults.push("headline wraps");
    if (slide.querySelector(".math-error, .error, merror")) faults.push("LaTeX or cell error");
    if (slide.querySelector(".pending")) faults.push("a step was not revealed");
    const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
    let wordCount = 0, fontSize = Infinity;
    while (walker.nextNode()) {
        const {parentElement: parent, data: text} = walker.currentNode;
        if (!text.trim() || !isVisible(parent)) continue;
        const sized = parent.closest("math") ?? parent.closest("sub, sup")?.parentElement ?? parent;
        fontSize = Math.min(fontSize, parseFloat(getComputedStyle(sized).fontSize));
        if (parent.closest("math, table, pre, code, .explorer")) continue;
        wordCount += text.match(/\\p{L}\\S*/gu)?.length ?? 0;
        if (/[$]|[*][*]/.test(text)) faults.push(`unrendered markup in "${text.trim()}"`);
    }
    if (fontSize < minFontSize) faults.push(`font size is ${fontSize} px`);
    if (wordCount > maxWordCount) faults.push(`${wordCount} words`);
    return faults.map(fault => `${fault} (${headline.textContent.trim()})`);
}"""
# One evaluation for all slides, so that the browser paints none of them.
_MEASURE_SLIDES = """async limits => {
    const pressKey = key => document.body.dispatchEvent(new KeyboardEvent("keydown", {key}));
    const faults = [], slideCount = document.querySelectorAll(".lecture .slide").length;
    await document.fonts.load("1em 'Latin Modern Math'");
    pressKey("End");
    for (let number = slideCount; number > 0; number--, pressKey("ArrowUp"))
        faults.unshift(...(await (%s)(limits)).map(fault => `slide ${number}: ${fault}`));
    return faults;
}""".replace("%s", _MEASURE_SLIDE)


def iterate_slides(page: Page) -> Iterator[int]:
    """Display each slide with all of its steps, and yield its number."""
    for key in ("Home", "ArrowDown", "ArrowUp"):
        page.locator(".lecture").press(key)
    for number in range(1, page.locator(".lecture .slide").count() + 1):
        yield number
        page.keyboard.press("ArrowDown")


def list_layout_faults(page: Page, figure_dpi: int = 100) -> list[str]:
    """Measure every slide of the lecture that ``page`` displays."""
    limits = [MIN_FONT_SIZE, MIN_FIGURE_SCALE, MAX_WORD_COUNT, figure_dpi]
    return page.evaluate(_MEASURE_SLIDES, limits)


def write_contact_sheets(page: Page, prefix: Path) -> None:
    """Write ``prefix``_1.png and so on, with nine slides to a sheet."""
    images = [Image.open(io.BytesIO(page.screenshot(type="jpeg"))) for _ in iterate_slides(page)]
    width, height = (length + 6 for length in TILE_SIZE)
    batches = itertools.batched(images, COLUMN_COUNT * ROW_COUNT, strict=False)
    for number, batch in enumerate(batches, start=1):
        sheet = Image.new("RGB", (COLUMN_COUNT * width, ROW_COUNT * height), "grey")
        for tile_index, image in enumerate(batch):
            row, column = divmod(tile_index, COLUMN_COUNT)
            sheet.paste(image.reduce(2), (column * width + 3, row * height + 3))
        sheet.save(path := f"{prefix}_{number}.png", compress_level=1)
        print(f"Contact sheet: {path}")


@contextmanager
def open_lecture(path: Path, output_directory: Path, *, is_live: bool) -> Iterator[Page]:
    """Yield a page that displays the lecture of the chapter at ``path``."""
    if is_live:
        with launch_lecture(path) as lab:
            yield lab.page
        return
    html_path = output_directory.absolute() / f"{path.stem}.html"
    html_path.write_text(render_page(create_lecture(read_notebook(path)), path.stem), "utf-8")
    with launch_browser() as browser:
        page = browser.new_page(viewport=VIEWPORT, offline=True)
        page.goto(html_path.as_uri())
        yield page


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chapter", help="a number or a path")
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--live", action="store_true", help="run the lecture in JupyterLab")
    parser.add_argument("--no-sheets", action="store_true", help="only report the faults")
    options = parser.parse_args()
    options.output_directory.mkdir(parents=True, exist_ok=True)
    path = find_chapter(options.chapter)
    faults = list_structure_faults(read_notebook(path))
    with open_lecture(path, options.output_directory, is_live=options.live) as page:
        faults += list_layout_faults(page, figure_dpi=150 if options.live else 100)
        if not options.no_sheets:
            write_contact_sheets(page, options.output_directory / path.stem)
    print(*faults or ["No faults."], sep="\n")
    sys.exit(bool(faults))
