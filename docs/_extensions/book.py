"""Print the course's pages as one PDF, with Chromium."""

import logging
import posixpath
import re
import shutil
from html import escape
from io import BytesIO
from itertools import groupby
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from playwright.sync_api import Page, sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NameObject
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

BOOK_NAME = "agreelib.pdf"
# The contents are printed apart from the body, once its page numbers are known. Chromium keeps a
# link only if its target exists or is external, so theirs are written with this scheme first.
_CONTENTS_SCHEME = "contents:"
_PARTS = {
    "notebooks": "The course",
    "notebooks/primers": "Primers",
    "notebooks/solutions": "Solutions",
}
_APPENDICES = [
    "docs/choosing",
    "docs/intervals",
    "docs/interval_formulas",
    "docs/corrections",
    "data/SOURCES",
    "docs/bibliography",
]
# Each open fold fires a toggle event on loading, and layout.js would refit all equations for each.
_STOP_TOGGLE_EVENTS = 'addEventListener("toggle", (event) => event.stopPropagation(), true);'
_PREPARE_PAGE = """async () => {
    await document.fonts.ready;
    fitEquations();
    for (const table of document.querySelectorAll("table, .output pre")) {
        const ratio = table.parentElement.clientWidth / table.scrollWidth;
        if (ratio < 0.999) table.style.zoom = 0.99 * ratio;
    }
}"""


def list_pages(app: Sphinx) -> dict[str, str]:
    """Return the book's pages in order, each with the title of its part."""
    names = sorted(app.env.found_docs)
    pages = {
        x: title for part, title in _PARTS.items() for x in names if posixpath.dirname(x) == part
    }
    return pages | {name: "Appendices" for name in _APPENDICES if name in names}


def format_anchor(page_name: str, fragment: str = "") -> str:
    return f"{page_name.replace('/', '-')}--{fragment}"


def read_article(app: Sphinx, name: str, pages: dict[str, str]) -> Tag:
    """Return a page's article, with its folds open, and its links and ids made for the book."""
    html = (app.outdir / f"{name}.html").read_text(encoding="utf-8")
    html = html.replace(" Click an option.", "")
    soup = BeautifulSoup(html[html.index("<article") : html.index("</article>")], "html.parser")
    article = soup.article
    for element in article.select(".headerlink, details.hide"):
        element.decompose()  # the folded code only draws figures, or defines checks
    for option in article.select("details"):
        if re.match(r"[A-D]\. ", text := option.summary.get_text()):
            if text.startswith("A"):  # list the options before the first of their explanations
                option.insert_before(options := soup.new_tag("ol", type="A"))
            options.append(soup.new_tag("li", string=text[3:]))
            option.summary.string, option["class"] = text[:2], "option"
    for element in article.select("details"):
        element["open"] = ""
    for element in article.select("[id]"):
        element["id"] = format_anchor(name, element["id"])
    for image in article.select("img"):
        image["src"], image["loading"] = (
            posixpath.join(posixpath.dirname(name), image["src"]),
            "eager",
        )
    for link in article.select("a[href]:not([href*=':'])"):
        path, _, fragment = link["href"].partition("#")
        target = (
            posixpath.normpath(posixpath.join(name, "..", path)).removesuffix(".html")
            if path
            else name
        )
        if target in pages:
            link["href"] = f"#{format_anchor(target, fragment)}"
        else:
            link.unwrap()
    article["id"] = format_anchor(name)
    return article


def print_html(page: Page, path: Path, body: str, body_class: str) -> PdfReader:
    styles = ("pygments.css", "math.css", "course.css", "book.css")
    path.write_text(
        '<!doctype html><html lang="en" data-theme="light"><meta charset="utf-8">'
        + "".join(f'<link rel="stylesheet" href="_static/{name}">' for name in styles)
        + f"<script>{_STOP_TOGGLE_EVENTS}</script>"
        + f'<script src="_static/layout.js"></script><body class="{body_class}">{body}',
        encoding="utf-8",
    )
    try:
        page.goto(path.as_uri(), timeout=0)
        page.evaluate(_PREPARE_PAGE)
        return PdfReader(BytesIO(page.pdf(prefer_css_page_size=True, print_background=True)))
    finally:
        path.unlink()


def write_book(app: Sphinx, error: Exception | None) -> None:
    if error or "draft" in app.tags:
        return
    pages = list_pages(app)
    articles = {name: read_article(app, name, pages) for name in pages}
    entries = []  # of the contents: part, level, title and anchor
    for name, article in articles.items():
        entries.append((pages[name], 1, article.h1.get_text(), article["id"]))
        for heading in article.select("h2") if pages[name] == _PARTS["notebooks"] else ():
            entries.append((pages[name], 2, heading.get_text(), heading.parent["id"]))
    # Chromium records the position only of an element to which a link points.
    targets = "".join(f'<a href="#{anchor}"></a>' for *_, anchor in entries)
    with sync_playwright() as playwright:
        try:
            path = shutil.which("chromium") or shutil.which("chromium-browser")
            browser = playwright.chromium.launch(
                executable_path=path, channel=None if path else "chrome"
            )
        except Exception as launch_error:
            raise ExtensionError(
                "the PDF needs Chromium or Chrome; -t draft omits it"
            ) from launch_error
        page, html_path = browser.new_page(offline=True), app.outdir / "book.html"
        body = print_html(page, html_path, targets + "".join(map(str, articles.values())), "body")
        numbers = {
            name.removeprefix("/"): body.get_destination_page_number(destination) + 1
            for name, destination in body.named_destinations.items()
        }
        front = print_html(page, html_path, format_front_matter(app, entries, numbers), "front")
    merge_parts(front, body, entries, numbers).write(Path(app.outdir, BOOK_NAME))


def format_front_matter(
    app: Sphinx, entries: list[tuple[str, int, str, str]], numbers: dict[str, int]
) -> str:
    title = app.env.titles[app.config.root_doc].astext()
    html = f"<header><h1>{escape(title)}</h1><p>A course for graduate biostatistics</p>"
    html += f"<p>agreelib {app.config.release}</p><small>© {app.config.copyright}.<br>"
    html += "Each figure with sliders is printed at their starting values.</small></header>"
    html += "<h1>Contents</h1>"
    for part, group in groupby(entries, lambda entry: entry[0]):
        html += f"<h2>{part}</h2>" + "".join(
            f'<a class="entry level-{level}" href="{_CONTENTS_SCHEME}{anchor}">'
            f"<span>{escape(text)}</span><span>{numbers[anchor]}</span></a>"
            for _, level, text, anchor in group
        )
    return html


def merge_parts(
    front: PdfReader,
    body: PdfReader,
    entries: list[tuple[str, int, str, str]],
    numbers: dict[str, int],
) -> PdfWriter:
    """Put the front matter before the body, and add its links, the outline and the page labels."""
    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it warns that its copy has more objects
    book, offset = PdfWriter(clone_from=body), len(front.pages)
    for index, front_page in enumerate(front.pages):
        for reference in book.insert_page(front_page, index).get("/Annots", ()):
            link: DictionaryObject = reference.get_object()
            anchor = link.pop("/A")["/URI"].removeprefix(_CONTENTS_SCHEME)
            link[NameObject("/Dest")] = NameObject(f"/{anchor}")
    for part, group in groupby(entries, lambda entry: entry[0]):
        parents = []
        for _, level, text, anchor in group:
            index = offset + numbers[anchor] - 1
            parents = parents[:level] or [book.add_outline_item(part, index)]
            parents.append(book.add_outline_item(text, index, parents[-1], is_open=False))
    book.set_page_label(0, offset - 1, "/r")
    book.set_page_label(offset, len(book.pages) - 1, "/D", start=1)
    book.add_metadata({"/Title": "agreelib"})
    return book


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("build-finished", write_book, priority=900)
    return {"parallel_read_safe": True}
