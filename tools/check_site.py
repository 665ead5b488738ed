"""Check the built website in Chromium, offline: check_site.py [DIRECTORY].

Every page is opened from the disk, at the widths of a phone and a laptop and in both themes.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from html import unescape
from pathlib import Path
from re import findall
from urllib.parse import unquote, urlsplit

from lab import launch_browser
from playwright.sync_api import Page
from pypdf import PdfReader

VIEWPORTS = {"phone": {"width": 390, "height": 844}, "laptop": {"width": 1280, "height": 720}}
SEARCHES = {"Uno": "ipcw_c", "DeLong": "auc", "KR-20": "cronbach_alpha", "Gonen": "gonen_heller"}
_PROCESS_COUNT = 2
_FIND_LAYOUT_PROBLEMS = """async () => {
    await document.fonts.ready;
    for (const fold of document.querySelectorAll("article details")) fold.open = true;
    fitEquations();
    const select = selector => [...document.querySelectorAll(`article :is(${selector})`)];
    const describe = (problem, x) => `${problem}: ${x.textContent.trim().slice(0, 60)}`;
    return [
        ...isTooWide(document.documentElement) ? ["the page scrolls sideways"] : [],
        ...select("div.math, .cell_input pre").filter(isTooWide).map(x => describe("cut off", x)),
        ...select("p, summary, li, dd").filter(x => !x.querySelector("table, pre") && isTooWide(x))
            .map(x => describe("overflows", x)),
        ...select("div.math").filter(x => parseFloat(x.style.fontSize) < 65)
            .map(x => describe(`scaled to ${x.style.fontSize}`, x)),
    ];
}"""
# The WCAG contrast ratio of a sample of each kind of text, against its nearest opaque background.
_FIND_CONTRAST_PROBLEMS = """theme => {
    document.documentElement.dataset.theme = theme;
    const parse = colour => colour.match(/[\\d.]+/g).map(Number);
    const linearize = x => x <= 10 ? x / 3294 : ((x / 255 + 0.055) / 1.055) ** 2.4;
    const getLuminance = ([r, g, b]) =>
        0.05 + 0.2126 * linearize(r) + 0.7152 * linearize(g) + 0.0722 * linearize(b);
    function getBackground(x) {
        const colour = parse(getComputedStyle(x).backgroundColor);
        return (colour[3] ?? 1) > 0.5 ? colour : x.parentElement ? getBackground(x.parentElement)
            : [255, 255, 255];
    }
    return ["p", "math", "summary", "figcaption", "output", "th", "td", "pre", ".output td"]
        .flatMap(selector => [...document.querySelectorAll(`article ${selector}`)].slice(0, 8))
        .filter(x => {
            const colour = parse(getComputedStyle(x).color);
            const ratio = getLuminance(colour) / getLuminance(getBackground(x));
            return Math.max(ratio, 1 / ratio) < 4.5;
        })
        .map(x => `low contrast in the ${theme} theme: ${x.tagName} ${x.textContent.slice(0, 40)}`);
}"""


@cache
def read_anchors(path: Path) -> set[str]:
    return set(findall(r' id="([^"]*)"', path.read_text(encoding="utf-8")))


def check_links(path: Path) -> Iterator[str]:
    for tag, url in findall(
        r'<(\w+) [^>]*?(?:href|src)="([^"]*)"', path.read_text(encoding="utf-8")
    ):
        parts = urlsplit(unescape(url))
        target = (path.parent / unquote(parts.path)).resolve() if parts.path else path
        if parts.scheme:
            if tag != "a" and parts.scheme != "data":
                yield f"needs the network: {url}"
        elif not target.exists() or (
            parts.fragment and unquote(parts.fragment) not in read_anchors(target)
        ):
            yield f"broken link: {url}"


def check_sliders(page: Page) -> Iterator[str]:
    """Move each slider to both of its ends with the keyboard; the figure must change."""
    for explorer in page.locator(".explorer").all():
        for slider in explorer.locator("input").all():
            urls = set()
            for key in ("End", "Home"):
                slider.press(key)
                urls.add(explorer.evaluate(_WAIT_FOR_FRAME))
            if len(urls - {None}) < 2:
                yield f"slider {slider.get_attribute('aria-label')} does not change its figure"


_WAIT_FOR_FRAME = """async figure => {
    const sliders = [...figure.querySelectorAll("input")];
    const index = sliders.reduce((i, x) => i * (+x.max + 1) + +x.value, 0);
    const image = figure.querySelector("img");
    for (let i = 0; i < 1000; i++) {
        if (image.src.endsWith(`/${index}.webp`)) return image.src;
        await new Promise(resolve => setTimeout(resolve, 10));
    }
}"""


def check_pages(paths: list[Path], root: Path) -> list[str]:
    problems, errors = [], []
    with launch_browser() as browser:
        page = browser.new_page(offline=True, reduced_motion="reduce")
        page.on("console", lambda x: errors.append(x.text) if x.type == "error" else None)
        page.on("pageerror", lambda error: errors.append(str(error)))
        for path in paths:
            page.goto(path.as_uri())
            page.add_style_tag(content="* {transition: none !important}")
            found = [*check_links(path), *check_sliders(page)]
            for name, viewport in VIEWPORTS.items():
                page.set_viewport_size(viewport)
                found += [f"{name}: {x}" for x in page.evaluate(_FIND_LAYOUT_PROBLEMS)]
            for theme in ("dark", "light"):
                found += page.evaluate(_FIND_CONTRAST_PROBLEMS, theme)
            problems += [f"{path.relative_to(root)}: {x}" for x in (*found, *errors)]
            errors.clear()
    return problems


def check_front_page(root: Path) -> Iterator[str]:
    """It fits one screen; its slider follows a finger and a mouse; the search finds functions."""
    with launch_browser() as browser:
        for name, viewport in VIEWPORTS.items():
            page = browser.new_page(viewport=viewport, offline=True, has_touch=name == "phone")
            page.goto((root / "docs/index.html").as_uri())
            box = page.locator(".entrances").bounding_box()
            if box["y"] + box["height"] > viewport["height"]:
                yield f"the front page does not fit the screen of a {name}"
            explorer, slider = page.locator(".explorer"), page.locator(".explorer input")
            before = explorer.evaluate(_WAIT_FOR_FRAME)
            (slider.tap if name == "phone" else slider.click)()
            if explorer.evaluate(_WAIT_FOR_FRAME) in (before, None):
                yield f"the front page's slider does not move on a {name}"
        for query, function in SEARCHES.items():
            page.goto(f"{(root / 'search.html').as_uri()}?q={query}")
            page.get_by_text("Search finished").wait_for()
            urls = page.locator("ul.search li > a").evaluate_all(
                "x => x.slice(0, 3).map(a => a.href)"
            )
            if not any(f"agreelib.{function}.html" in url for url in urls):
                yield f"the first results for {query!r} do not include {function}"


def check_book(path: Path) -> Iterator[str]:
    """Each internal link has a target, and each chapter starts on the page that its link names."""
    book = PdfReader(path)
    destinations = book.named_destinations
    for page in book.pages:
        for link in page.annotations or ():
            if "/A" not in link and link["/Dest"] not in destinations:
                yield f"{path.name}: broken link to {link['/Dest']}"
    for item in book.outline[1]:
        if not isinstance(item, list):
            text = book.pages[book.get_destination_page_number(item)].extract_text()
            if "".join(item.title.split())[:12] not in "".join(text.split())[:40]:
                yield f"{path.name}: the outline's {item.title!r} is on the wrong page"


def main(directory: str = "docs/_build/html") -> int:
    root = Path(directory).resolve()
    paths = sorted(
        x for x in root.glob("*/**/*.html") if "_static" not in x.relative_to(root).parts
    )
    with ProcessPoolExecutor(_PROCESS_COUNT) as executor:
        batches = [paths[i::_PROCESS_COUNT] for i in range(_PROCESS_COUNT)]
        problems = [
            x for found in executor.map(partial(check_pages, root=root), batches) for x in found
        ]
    problems += [*check_front_page(root), *check_book(root / "agreelib.pdf")]
    print(*problems, f"Checked {len(paths)} pages and the PDF: {len(problems)} problems.", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
