"""The HTML export, with the settings that ``agreelib course`` gives to JupyterLab."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import markdown2html_mistune
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from traitlets.config.loader import KVArgParseConfigLoader

from agreelib.course.directory import list_source_notebooks
from agreelib.course.export import render_math, sanitize_html
from agreelib.course.launcher import EXPORT_ARGUMENTS

ACTIVE_HTML = """<p onclick="run()">kept</p><script>run()</script><img src="x" onerror="run()">
<a href="javascript:run()">a</a><a href=" DATA:text/html,run()">b</a>
<iframe srcdoc="run()"></iframe>
<p>$\\text{&lt;script&gt;alert(1)&lt;/script&gt;}$ $\\unknown{"&gt;&lt;script&gt;}$</p>"""


def export_cells(cells, *, sanitize=True):
    config = KVArgParseConfigLoader(EXPORT_ARGUMENTS).load_config()
    exporter = HTMLExporter(config=config, sanitize_html=sanitize)
    return BeautifulSoup(exporter.from_notebook_node(new_notebook(cells=cells))[0], "html.parser")


def create_output_cell(data, **options):
    return new_code_cell(outputs=[new_output("display_data", data, **options)])


def test_sanitised_page_has_no_script():
    page = export_cells(
        [
            new_markdown_cell(ACTIVE_HTML),
            create_output_cell({"text/html": ACTIVE_HTML}),
            create_output_cell({"text/markdown": ACTIVE_HTML}),
            create_output_cell({"application/javascript": "run()", "text/plain": "fallback"}),
        ]
    )
    assert page.select("script, iframe") == [] and "run()" not in str(page.body)
    assert page.body.text.count("kept") == 3 and "fallback" in page.body.text
    assert "script-src 'none'" in page.select_one("meta[http-equiv]")["content"]


def test_unsanitised_page_keeps_scripts_and_renders_math():
    page = export_cells([create_output_cell({"text/html": ACTIVE_HTML})], sanitize=False)
    assert page.body.script.text == "run()" and page.math


def test_image_has_its_alternative_text():
    alt = 'The "ROC" curve <b> & $x$'
    cell = create_output_cell({"image/png": "AAAA"}, metadata={"image/png": {"alt": alt}})
    assert export_cells([cell]).img["alt"] == alt


@pytest.mark.parametrize(
    ("html", "formula_count", "expected_text"),
    [
        ("$a &lt; b$ &lt;i&gt;", 1, "a<b <i>"),
        (r"$$x \tag{1.2}$$", 1, "x(1.2)"),
        (r"\(x\) \[y\] $\mbox{z}$", 3, "x y z"),
        (r"\begin{align*}x&amp;=y\end{align*}", 1, "x=y"),
        ("from $5 to $10", 0, "from $5 to $10"),
        (r"\$a and \$b", 0, "$a and $b"),
        ("<code>a$b$c</code>", 0, "a$b$c"),
        ('<p class="mathjax_ignore">$a$</p>', 0, "$a$"),
        (r"$\unknown$", 0, r"$\unknown$"),
    ],
)
def test_only_formulas_are_converted(html, formula_count, expected_text):
    page = BeautifulSoup(render_math(html), "html.parser")
    assert (len(page.select("math")), page.text) == (formula_count, expected_text)


@pytest.mark.parametrize("path", list_source_notebooks().values(), ids=list_source_notebooks())
def test_every_formula_of_the_course_is_converted(path):
    cells = nbformat.read(path, as_version=4).cells
    markdown = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    page = BeautifulSoup(render_math(sanitize_html(markdown2html_mistune(markdown))), "html.parser")
    assert page.select(".math-error") == []
    assert [text for text in page.strings if "$" in text and not text.find_parent("code")] == []


@pytest.mark.parametrize("sanitize", [True, False])
def test_folded_code_is_collapsed_and_its_output_is_visible(sanitize):
    folded = create_output_cell({"text/plain": "result"})
    folded.update(source="draw_figure()", metadata={"jupyter": {"source_hidden": True}})
    (details,) = export_cells([folded, new_code_cell("visible")], sanitize=sanitize)("details")
    assert "draw_figure()" in details.text and not details.has_attr("open")
    assert "result" not in details.text and "result" in details.parent.text
