"""Jinja filters for JupyterLab's HTML export, used by templates/lab/index.html.j2.

nbconvert's own sanitiser escapes ordinary tags such as ``<p>`` and ``<th>``, and its pages load
MathJax from the network. With these filters, a sanitised page needs no scripts and no network.
"""

import re
from html import escape

import nh3
from bs4 import BeautifulSoup, NavigableString, Tag
from math_core import LatexError, LatexToMathML

_STYLE_PROPERTIES = {
    *("color", "background-color", "font-size", "font-style", "font-weight", "line-height"),
    *("text-align", "white-space", "width", "max-width", "height", "margin-left"),
}
_VERBATIM_TAGS = {"code", "math", "pre", "script", "style", "svg", "textarea"}
_VERBATIM_CLASSES = {"mathjax_ignore", "tex2jax_ignore"}
_MATH_PATTERN = re.compile(
    r"""
      \\(?P<dollar>\$)
    | \$\$(?P<display>.+?)\$\$
    | \\\[(?P<bracket_display>.+?)\\\]
    | (?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.*?\\end\{(?P=name)\})
    | \\\((?P<bracket_inline>.+?)\\\)
    | \$(?!\d[^$]*\$\d)(?P<inline>(?:\\.|[^\\$])+)\$  # but not two prices, as in "$5 to $10"
    """,
    re.DOTALL | re.VERBOSE,
)
_EQUATION_PATTERN = re.compile(r"\\begin\{(align|equation|gather|multline)\*?\}")
_SCRIPTED_BRACKETS = re.compile(r"(\\[bB]igg?)([(\[]|\\\{)((?:(?!\1).)*)\1([)\]]|\\\})(?=[_^])")
_CONVERTER = LatexToMathML(
    macros={"mbox": r"\text{#1}"}, allow_unreliable_rendering=True, fancy_error=False
)


def sanitize_html(html: str | bytes) -> str:
    """Keep text markup, tables, links and images; remove scripts, frames, forms and the rest."""
    return nh3.clean(
        html.decode() if isinstance(html, bytes) else html,
        tags=nh3.ALLOWED_TAGS | {"tfoot"},
        attributes=nh3.ALLOWED_ATTRIBUTES
        | {"*": {"class", "id", "style", "title"}, "details": {"open"}},
        attribute_filter=_filter_attribute,
        url_schemes={"data", "http", "https", "mailto"},
        filter_style_properties=_STYLE_PROPERTIES,
    )


def render_math(html: str) -> str:
    """Replace the LaTeX in the text of `html` with MathML, which browsers render natively."""
    soup = BeautifulSoup(html, "html.parser")
    for text in soup.find_all(string=_MATH_PATTERN):
        if type(text) is NavigableString and not text.find_parent(_is_verbatim):
            markup, position = "", 0
            for match in _MATH_PATTERN.finditer(text):
                markup += escape(text[position : match.start()]) + _convert_formula(match)
                position = match.end()
            text.replace_with(BeautifulSoup(markup + escape(text[position:]), "html.parser"))
    return str(soup)


def convert_latex(latex: str, *, is_display: bool) -> str:
    """Return the MathML of a formula, or raise LatexError."""
    latex = re.sub(r"(?<=\\\\)\[\d+pt\]", "", latex)  # math-core would print a row's extra space
    # Chromium does not enlarge a sized bracket that has a script.
    latex = _SCRIPTED_BRACKETS.sub(r"\\left\2\3\\right\4", latex)
    return _CONVERTER.convert_with_local_state(latex, displaystyle=is_display)


def _filter_attribute(_tag: str, attribute: str, value: str) -> str | None:
    """Remove a data URL from a link, where it could hold a page with scripts."""
    is_data_link = attribute == "href" and re.sub(r"[\0- ]", "", value).lower().startswith("data:")
    return None if is_data_link else value


def _is_verbatim(tag: Tag) -> bool:
    classes = tag.get_attribute_list("class")
    return tag.name in _VERBATIM_TAGS or not _VERBATIM_CLASSES.isdisjoint(classes)


def _convert_formula(match: re.Match[str]) -> str:
    """Return the MathML for a match, or its source if the LaTeX is invalid or unsupported."""
    group_name = str(match.lastgroup)
    if group_name == "dollar":
        return "$"
    latex, is_display = match[group_name], not group_name.endswith("inline")
    latex = latex.replace(r"\widehat", r"\hat")  # Chromium misplaces or omits a stretched accent
    if r"\tag" in latex and not _EQUATION_PATTERN.search(latex):
        latex = rf"\begin{{equation}}{latex}\end{{equation}}"  # LaTeX allows a tag only there
    try:
        return convert_latex(latex, is_display=is_display)
    except LatexError as error:
        return f'<code class="math-error" title="{escape(str(error))}">{escape(match[0])}</code>'
