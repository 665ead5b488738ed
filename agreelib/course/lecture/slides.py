"""Render a lecture notebook as HTML. JupyterLab and the exported file display the same markup."""

import base64
import io
import re
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from bs4 import BeautifulSoup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from PIL import Image

from ..export import render_math, sanitize_html
from .markup import ROLES, get_slide_type

STATIC_DIRECTORY = Path(__file__).parent / "labextensions/agreelib-lecture/static"
_FONT_DIRECTORY, _FONT_NAME = Path(__file__).parents[1] / "fonts", "latinmodern-math.woff2"
_MAX_SIDE_FIGURE_ASPECT = 1.5  # a narrower figure stands beside the slide's text
_TAGGED_EQUATION_PATTERN = re.compile(r"\$\$((?:(?!\$\$).)*?)\\tag\{([\w.]+)\}\s*\$\$", re.DOTALL)
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; font-src data:; img-src data:;
 style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,"></head>
<body><div class="lecture">{slides}</div>
<script type="module">{script}
new Player(document.querySelector(".lecture")).start();
</script></body></html>
"""


@dataclass
class _Slide:
    headline: str = ""
    steps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def render_page(lecture: NotebookNode, title: str) -> str:
    """Return a self-contained HTML page that presents ``lecture`` with its stored outputs."""
    script = (STATIC_DIRECTORY / "player.js").read_text("utf-8")
    return _PAGE.format(title=escape(title), slides=render_slides(lecture), script=script)


def count_missing_outputs(lecture: NotebookNode) -> int:
    """Return the number of code cells that are on a slide, but have nothing to display."""
    cells = [x for x in lecture.cells if x.cell_type == "code" and x.source.strip()]
    return sum(get_slide_type(x) != "skip" and not _render_outputs(x) for x in cells)


def render_slides(lecture: NotebookNode) -> str:
    """Return the style sheet, and a ``<section>`` for each slide."""
    slides: list[_Slide] = []
    for cell in lecture.cells:
        slide_type, source = get_slide_type(cell), cell.source
        if slide_type == "skip" or cell.cell_type == "raw" or not source.strip():
            continue
        if slide_type in ("slide", "subslide") or not slides:
            slides.append(_Slide())
            if cell.cell_type == "markdown" and (match := re.match(r"#+ *(.*)", source)):
                slides[-1].headline = _render_headline(match[1])
                source = source[match.end() :]
        is_code = cell.cell_type == "code"
        html = _render_outputs(cell) if is_code else _render_markdown(source, cell)
        if slide_type == "notes":
            slides[-1].notes.append(html)
        elif html.strip():
            roles = [tag for tag in cell.metadata.get("tags", ()) if tag in (*ROLES, "option")]
            classes = " ".join(["step", *roles, *["fragment"] * (slide_type == "fragment")])
            cell_id = escape(cell.get("id", ""))
            slides[-1].steps.append(f'<div class="{classes}" data-cell-id="{cell_id}">{html}</div>')
    # With the font embedded, formulas have the same size on every machine.
    font = base64.b64encode((_FONT_DIRECTORY / _FONT_NAME).read_bytes()).decode()
    style = (_FONT_DIRECTORY / "math.css").read_text("utf-8")
    style = style.replace(_FONT_NAME, f"data:font/woff2;base64,{font}")
    style += (STATIC_DIRECTORY / "slides.css").read_text("utf-8")
    return f'<style>{style}</style><div class="stage">{"".join(map(_render_slide, slides))}</div>'


def _render_slide(slide: _Slide) -> str:
    body = BeautifulSoup("".join(slide.steps), "html.parser")
    for row in body.select(".step math[display=block] > mtable > mtr:not(:first-child)"):
        row["class"] = "fragment"
    return (
        f'<section class="slide"><h2>{slide.headline}</h2><div class="content">{body}</div>'
        f'<aside class="notes">{"".join(slide.notes)}</aside></section>'
    )


def _render_headline(text: str) -> str:
    return re.sub("</?h2[^>]*>", "", _render_markdown(f"## {text}")).strip()


def _render_markdown(source: str, cell: NotebookNode | None = None) -> str:
    source = _TAGGED_EQUATION_PATTERN.sub(r'<span class="tag">(\2)</span>$$\1$$', source)
    attachments = cell.get("attachments", {}) if cell else {}
    renderer = IPythonRenderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    return render_math(sanitize_html(MarkdownWithMath(renderer=renderer).render(source)))


def _render_outputs(cell: NotebookNode) -> str:
    kinds = {entry.get("output") for entry in cell.metadata.get("lecture", ())} or {"all"}
    parts = [_render_output(output) for output in cell.outputs]
    figures = [html for kind, html in parts if kind == "figure"]
    for output in cell.outputs:
        text = output.get("data", {}).get("text/plain", "")
        if figures and text.startswith("Sliders: "):
            values, _, caption = escape(text.removeprefix("Sliders: ")).partition("\n")
            return (
                f'<div class="explorer"><div class="slider-values">{values}</div>{figures[0]}'
                f'<div class="caption">{caption}</div></div>'
            )
    code = _render_markdown(f"````python\n{cell.source}\n````") if "code" in kinds else ""
    return code + "".join(html for kind, html in parts if kinds & {kind, "all"} or kind == "error")


def _render_output(output: NotebookNode) -> tuple[str, str]:
    """Return the output's kind, as the markup names it, and its HTML."""
    data = output.get("data", {})
    if output.output_type == "error":
        return "error", f'<pre class="error">{escape(f"{output.ename}: {output.evalue}")}</pre>'
    if "image/png" in data:
        png = base64.b64decode(data["image/png"])
        width, height = Image.open(io.BytesIO(png)).size
        classes = "figure narrow" if width / height < _MAX_SIDE_FIGURE_ASPECT else "figure"
        alt = escape(output.get("metadata", {}).get("image/png", {}).get("alt", ""))
        url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        return "figure", f'<div class="{classes}"><img alt="{alt}" src="{url}"></div>'
    if "text/html" in data:
        return "table", render_math(sanitize_html(data["text/html"]))
    if markdown := data.get("text/markdown") or data.get("text/latex"):
        return "text", _render_markdown(markdown)
    text = (output.get("text") or data.get("text/plain", "")).rstrip()
    return "text", f"<pre>{escape(text)}</pre>" if text else ""
