"""Typeset LaTeX as MathML at build time, in pieces between which a narrow page can break lines.

Browsers do not break a <math> element. A display is therefore split at its \\quad spaces, then at
its relations, then at its plus and minus signs, into nested boxes that wrap in that order.
"""

import re
from collections.abc import Callable
from functools import partial
from html import escape, unescape
from xml.etree.ElementTree import Element, fromstring, tostring

from docutils import nodes
from math_core import LatexError
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator

from agreelib.course.export import convert_latex

_TAG = re.compile(r"\\tag\{(.*?)\}")
_RELATIONS, _SIGNS = set("=≈≤≥<>∝∼≡≠→⇒⟹⇔⟺⟶"), set("+−±×")
_MAX_UNBROKEN_LENGTH = 14  # symbols of an inline formula


def format_inline(latex: str) -> str:
    """Return the HTML of a formula in a sentence."""
    children = list(_convert_latex(latex, is_display=False))
    pieces = [children]
    for symbols in (_RELATIONS, _SIGNS):
        is_break = partial(_is_operator, symbols=symbols)
        pieces = [y for x in pieces for y in (_split(x, is_break) if _is_long(x) else [x])]
    return "<wbr>".join(_format_math(x, i > 0, is_display=False) for i, x in enumerate(pieces))


def format_display(latex: str) -> str:
    """Return the HTML of a displayed equation, with its number."""
    tags, latex = _TAG.findall(latex), _TAG.sub("", latex).strip()
    if "\\\\" in re.sub(r"\\begin\{.*\\end\{", "", latex, flags=re.DOTALL):
        latex = rf"\begin{{aligned}}{latex}\end{{aligned}}"
    children = list(_convert_latex(latex, is_display=True))
    if latex.startswith(r"\begin{aligned}") and latex.endswith(r"\end{aligned}"):
        cells = [x for row in children[0] for x in ([*row[0]], [y for z in row[1:] for y in z])]
        body = "".join(_format_line(x, index % 2 == 1) for index, x in enumerate(cells))
        body = f'<span class="math-aligned">{body}</span>'
    else:
        body = _format_line(children, False)
    number = "".join(f'<span class="math-tag">({escape(tag)})</span>' for tag in tags)
    return f'<div class="math"><span class="math-body">{body}</span>{number}</div>'


def _convert_latex(latex: str, *, is_display: bool) -> Element:
    markup = convert_latex(latex, is_display=is_display)
    # XML does not define HTML's named entities, such as &ApplyFunction;.
    return fromstring(re.sub(r"&\w+;", lambda entity: escape(unescape(entity[0])), markup))


def _is_operator(element: Element, symbols: set[str]) -> bool:
    return element.tag == "mo" and element.text in symbols and element.get("lspace") != "0"


def _is_long(elements: list[Element]) -> bool:
    return sum(len("".join(x.itertext())) for x in elements) > _MAX_UNBROKEN_LENGTH


def _is_quad(element: Element) -> bool:
    return element.tag == "mspace" and element.get("width") in ("1em", "2em")


def _split(elements: list[Element], is_break: Callable[[Element], bool]) -> list[list[Element]]:
    """Start a piece at each break that is outside brackets and does not follow an operator."""
    pieces: list[list[Element]] = [[]]
    depth = 0
    for element in elements:
        previous = pieces[-1][-1] if pieces[-1] else None
        is_after_operand = previous is not None and not _is_operator(previous, _RELATIONS | _SIGNS)
        if depth <= 0 and is_after_operand and is_break(element):
            pieces.append([])
        pieces[-1].append(element)
        base = element[0] if element.tag in ("msup", "msub", "msubsup") else element
        if base.tag == "mo" and base.text:
            depth += (base.text in "([{") - (base.text in ")]}")
    return pieces


def _format_line(elements: list[Element], is_continuation: bool) -> str:
    clauses = []
    for clause in _split(elements, _is_quad):
        sides = []
        unspaced = clause[1:] if clause and _is_quad(clause[0]) else clause
        for side in _split(unspaced, lambda x: _is_operator(x, _RELATIONS)):
            terms = []
            for term in _split(side, lambda x: _is_operator(x, _SIGNS)):
                terms.append(_format_math(term, is_continuation or bool(sides or terms)))
            sides.append(f"<span>{''.join(terms)}</span>")
        clauses.append(f"<span>{''.join(sides)}</span>")
    return f'<span class="math-line">{"".join(clauses)}</span>'


def _format_math(elements: list[Element], is_continuation: bool, *, is_display: bool = True) -> str:
    math = Element("math", {"displaystyle": "true"} if is_display else {})
    # After an empty operand, a leading operator keeps its infix spacing.
    math.extend([Element("mi")] * is_continuation + elements)
    return tostring(math, encoding="unicode", short_empty_elements=False)


def _visit_math(translator: HTML5Translator, node: nodes.Element) -> None:
    try:
        formatter = format_display if isinstance(node, nodes.math_block) else format_inline
        translator.body.append(formatter(node.astext()))
    except LatexError as error:
        logging.getLogger(__name__).warning("%s in %s", error, node.astext(), location=node)
    raise nodes.SkipNode


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_visit_math, None), (_visit_math, None))
    return {"parallel_read_safe": True}
