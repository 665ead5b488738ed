"""Checks that nbval omits: the stored notebooks' structure, links, and numbers in Markdown."""

import re
from collections import defaultdict

import nbformat
import pytest
from references import format_references
from support import ROOT

from agreelib.course._outputs import SCRIPT_MIME_TYPE, WIDGET_MIME_TYPE

CHAPTERS = sorted((ROOT / "notebooks").glob("[0-9]*.ipynb"))
PRIMERS = sorted((ROOT / "notebooks/primers").glob("*.ipynb"))
GLOSSARY = ROOT / "notebooks/glossary.ipynb"
NOTEBOOKS = [*CHAPTERS, *PRIMERS, GLOSSARY, *sorted(ROOT.glob("notebooks/solutions/*.ipynb"))]


def parametrize_paths(paths):
    return pytest.mark.parametrize("path", paths, ids=[f"{p.parent.name}/{p.stem}" for p in paths])


def read_cells(path, cell_type):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == cell_type]


def read_markdown(path):
    return "\n\n".join(cell.source for cell in read_cells(path, "markdown"))


def read_lesson(path):
    """Return a chapter's Markdown before its exercises, which come from the solution notebook."""
    return re.split(r"\n## (?:Exercises\n|References)", read_markdown(path))[0]


def read_outputs(path):
    return [output for cell in read_cells(path, "code") for output in cell.outputs]


@parametrize_paths(NOTEBOOKS)
def test_stored_outputs_need_no_kernel(path):
    assert "widgets" not in nbformat.read(path, as_version=4).metadata
    code = read_cells(path, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    for output in read_outputs(path):
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert not {WIDGET_MIME_TYPE, SCRIPT_MIME_TYPE} & output.get("data", {}).keys()
    for cell in code:
        if "@ag.explore" in cell.source:
            assert "image/png" in cell.outputs[0].data


@parametrize_paths(NOTEBOOKS)
def test_every_figure_has_alternative_text(path):
    for output in read_outputs(path):
        if "image/png" in output.get("data", {}):
            assert len(output.metadata["image/png"]["alt"].split()) >= 5


@parametrize_paths(NOTEBOOKS)
def test_code_cells_have_at_most_15_lines(path):
    """An exercise's check is exempt; a solution also has a docstring and the call of its check."""
    for cell in read_cells(path, "code"):
        if "check" not in cell.metadata.get("tags", ()):
            limit = 24 if "check_answer" in cell.source else 15
            assert len(cell.source.splitlines()) <= limit, cell.source


@parametrize_paths(NOTEBOOKS)
def test_relative_link_targets_exist(path):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+\.\w+)[^)]*\)", read_markdown(path))
    assert [target for target in targets if not (path.parent / target).exists()] == []


@parametrize_paths(NOTEBOOKS)
def test_numbers_in_markdown_appear_in_code_or_outputs(path):
    """Each number with two or more decimals, and each percentage, is shown by some cell.

    A Markdown cell lists the numbers that its own arithmetic gives under "by_hand" in its metadata.
    """
    texts = [cell.source for cell in read_cells(path, "code")]
    texts += [
        out.get("text") or out.get("data", {}).get("text/plain", "") for out in read_outputs(path)
    ]
    values = [float(x) for x in re.findall(r"\d*\.\d+|\d+", "\n".join(texts))] + [0.95, 0.05]
    unmatched, tags = [], re.findall(r"\\tag\{(.*?)\}", read_markdown(path))
    equations = {f"({tag})" for tag in tags}
    for cell in read_cells(path, "markdown"):
        if cell.source.startswith(("## References", "## Exercises")):
            break  # a chapter's exercises are checked in its solution notebook
        text = re.sub(r"(Exercises?-?|[Ss]ections?|§|\\tag\{|\[)\s?\d+\.\d+", "", cell.source)
        text = re.sub(r"\(\d\d?\.\d\d?\)", lambda x: "" if x[0] in equations else x[0], text)
        for number, percent in re.findall(r"(?<![\d.,])(\d+(?:\.\d+)?)(\\?%)?", text):
            decimals = len(number.partition(".")[2])
            if (percent or decimals >= 2) and number not in cell.metadata.get("by_hand", ()):
                scaled = values + [100 * x for x in values] if percent else values
                if not any(abs(x - float(number)) <= 0.5001 * 10**-decimals for x in scaled):
                    unmatched.append(number + percent)
    assert unmatched == []


def test_no_sentence_is_repeated_between_chapters():
    chapters_by_sentence = defaultdict(set)
    for path in CHAPTERS:
        text = re.sub(r"\$\$.*?\$\$", "", read_lesson(path), flags=re.S)
        for sentence in re.split(r"(?<=[.?!])\s+|\n", text):
            if len(sentence.split()) >= 8 and not sentence.startswith("|"):
                chapters_by_sentence[sentence].add(path.stem)
    assert {
        sentence: paths for sentence, paths in chapters_by_sentence.items() if len(paths) > 1
    } == {}


@parametrize_paths(NOTEBOOKS)
def test_code_that_jupyterlab_folds_is_folded_on_the_website(path):
    for cell in read_cells(path, "code"):
        is_folded = cell.metadata.get("jupyter", {}).get("source_hidden", False)
        assert ("hide-input" in cell.metadata.get("tags", ())) == is_folded


@parametrize_paths(NOTEBOOKS)
def test_reference_lists_match_the_bibliography(path):
    for cell in read_cells(path, "markdown"):
        if "references" in cell.metadata:
            assert cell.source == format_references(cell)


@parametrize_paths(CHAPTERS + PRIMERS)
def test_sources_are_cited_by_key(path):
    (cell,) = [x for x in read_cells(path, "markdown") if "## References" in x.source]
    assert cell.metadata.get("references")


@parametrize_paths(CHAPTERS)
def test_chapter_links_to_the_glossary(path):
    assert "](glossary.ipynb)" in read_markdown(path)


@parametrize_paths(CHAPTERS)
def test_lesson_has_at_most_3300_words_of_prose(path):
    """Displayed equations, HTML tags and table rules are not counted; an inline formula is one."""
    text = re.sub("`[^`]+`", "code", read_lesson(path))  # code can contain a dollar sign
    text = re.sub(r"\$\$.*?\$\$|</?(details|summary)>", " ", text, flags=re.S)
    word_count = len(re.findall(r"\S*\w\S*", re.sub(r"\$[^$]+\$", "x", text)))
    assert word_count <= 3300


def test_every_primer_exists_and_is_linked_from_a_chapter():
    markdown = "".join(map(read_markdown, CHAPTERS))
    assert len(PRIMERS) == 6
    assert [path.name for path in PRIMERS if f"](primers/{path.name})" not in markdown] == []


def test_glossary_is_alphabetical_and_links_every_term():
    entries = re.findall(r"^\*\*(.+?)\*\*(.*)", read_markdown(GLOSSARY), re.M)
    terms = [re.sub(r"[^a-z ]", "", term.lower().replace("ö", "o")) for term, _ in entries]
    assert terms and terms == sorted(set(terms))
    assert [term for term, definition in entries if ".ipynb)" not in definition] == []
    assert read_cells(GLOSSARY, "code") == []
