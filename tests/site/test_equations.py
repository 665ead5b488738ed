"""Splitting an equation for a narrow page keeps its symbols, and breaks where TeX would."""

import importlib
import re

import pytest
from bs4 import BeautifulSoup
from math_core import LatexToMathML
from support import ROOT

pytest.importorskip("myst_nb", reason="the site dependency group is not installed")


@pytest.fixture
def split_display(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/_extensions")
    format_display = importlib.import_module("equations").format_display
    return lambda latex: [
        x.text for x in BeautifulSoup(format_display(latex), "html.parser")("math")
    ]


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"a = b + c \tag{1.1}", ["a", "=b", "+c"]),
        (r"a = -(b + c)^2 - d", ["a", "=−(b+c)2", "−d"]),
        (r"P(a < b) = 1, \qquad c", ["P(a<b)", "=1,", "c"]),
        (r"\begin{aligned} a &= b \\[2pt] &= c \end{aligned}", ["a", "=b", "", "=c"]),
    ],
)
def test_breaks_are_outside_brackets(split_display, latex, expected):
    assert split_display(latex) == expected


def test_no_equation_of_the_course_loses_a_symbol(split_display):
    import nbformat

    converter, count = LatexToMathML(allow_unreliable_rendering=True), 0
    for path in ROOT.glob("notebooks/**/*.ipynb"):
        text = "\n".join(
            x.source for x in nbformat.read(path, 4).cells if x.cell_type == "markdown"
        )
        for latex in re.findall(
            r"\$\$(.*?)\$\$", re.sub(r"\\tag\{.*?\}|\[\d+pt\]", "", text), re.S
        ):
            whole = converter.convert_with_local_state(latex, displaystyle=True)
            assert "".join(split_display(latex)) == BeautifulSoup(whole, "html.parser").text, path
            count += 1
    assert count > 100
