"""Blocks, markup and the generated lecture, on small notebooks."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from mark_up_lecture import apply_script
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from agreelib.course.lecture.blocks import align_equation, split_blocks
from agreelib.course.lecture.notebook import create_lecture, read_chapter_markup
from agreelib.course.lecture.slides import render_slides

PROSE = "## Section\n\nFirst sentence. Second sentence. Third sentence, with a clause."
QUIZ = """**Check your understanding.** Which one? Click an option.

<details><summary>A. This one.</summary>

**Incorrect.** It is too small.

</details>
<details><summary>B. That one.</summary>

**Correct.** It is exact.

</details>"""


def create_chapter(script, *cells):
    chapter = new_notebook(cells=[new_markdown_cell(x) if type(x) is str else x for x in cells])
    apply_script(chapter, script)
    return nbformat.from_dict(chapter)


def create_printing_cell(source, text):
    return new_code_cell(source, outputs=[new_output("stream", name="stdout", text=text)])


def render_chapter(chapter):
    return BeautifulSoup(render_slides(create_lecture(chapter)), "html.parser")


def list_texts(page, selector):
    return [" ".join(element.text.split()) for element in page.select(selector)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It is 0.5. $x$ is next.", ["It is 0.5.", "$x$ is next."]),
        ("See $a. B$ and `c. D`. Done.", ["See $a. B$ and `c. D`.", "Done."]),
        ("Smith et al. (1990) agree. Why?", ["Smith et al. (1990) agree.", "Why?"]),
        ("*One. Two.* Three.", ["*One. Two.*", "Three."]),
        ("So\n\n$$\nx = 1.\n$$\n\n- a. B\n- c", ["So", "$$\nx = 1.\n$$", "- a. B", "- c"]),
        ("See [chapter 1](01_reliability.ipynb#a).", ["See chapter 1."]),
        ("```\na\n\nb\n```", ["```\na\n\nb\n```"]),
    ],
)
def test_split_blocks(source, expected):
    assert [block.text for block in split_blocks(source)] == expected


def test_align_equation_splits_only_at_outermost_relations():
    equation = align_equation(r"$$a = P(X = 1) = \sum_{i=1} b, \qquad c = d \tag{1.1}$$")
    expected = r"$$\begin{aligned}a&=P(X=1)\\&=\sum_{i=1}b,\\c&=d\end{aligned}\tag{1.1}$$"
    assert "".join(equation.split()) == expected


def test_each_row_of_an_aligned_equation_is_a_step():
    page = render_chapter(create_chapter("# 1. Title\n0.1/", r"$$a = b = c = d \tag{1.1}$$"))
    assert list_texts(page, "mtr.fragment") == ["=c", "=d"]
    assert list_texts(page, "h2, .tag") == ["1. Title", "(1.1)"]


def test_remaining_prose_becomes_the_notes_of_the_nearest_slide():
    script = "0.1\n0.2\n0.4«with a clause»\n> Pause.\n# Next\n1.3"
    page = render_chapter(create_chapter(script, PROSE, "## Other\n\nLead-in. Claim."))
    assert list_texts(page, "h2") == ["Section", "Next"]
    assert list_texts(page, ".step") == ["First sentence.", "With a clause.", "Claim."]
    assert list_texts(page, ".fragment") == ["With a clause."]
    expected = ["Pause. Second sentence. Third sentence, with a clause.", "Lead-in."]
    assert list_texts(page, ".notes") == expected


def test_quiz_reveals_the_correct_option_in_a_second_step():
    page = render_chapter(create_chapter("# Quiz\n0", QUIZ))
    assert list_texts(page, ".step:not(.fragment)") == ["Which one?", "A. This one. B. That one."]
    assert list_texts(page, ".fragment") == ["B. It is exact."]
    assert list_texts(page, ".notes") == ["A is incorrect. It is too small."]


def test_quiz_that_is_not_displayed_is_not_in_the_notes():
    page = render_chapter(create_chapter("# Headline\n1.2", QUIZ, "Note. Claim."))
    assert list_texts(page, ".notes") == ["Note."]


def test_earlier_code_runs_unseen_and_later_code_is_omitted():
    cells = [create_printing_cell(f"print({number})", f"{number}\n") for number in range(3)]
    chapter = create_chapter("# Output\n1", *cells)
    sources = [cell.source for cell in create_lecture(chapter).cells if cell.cell_type == "code"]
    assert sources[1:] == ["print(0)", "print(1)"]
    assert list_texts(render_chapter(chapter), ".step") == ["1"]


def test_slide_types_alone_select_whole_cells():
    slide_types = {"## Title\n\nA. B.": "slide", "Step.": "fragment", "Note.": "", "No.": "skip"}
    cells = [
        new_markdown_cell(source, metadata={"slideshow": {"slide_type": slide_type}})
        for source, slide_type in slide_types.items()
    ]
    page = render_chapter(new_notebook(cells=[cells[0], *cells[2:], cells[1]]))
    assert list_texts(page, "h2, .step, .notes") == ["Title", "A. B.", "Step.", "Note."]


def test_inserted_text_does_not_shift_a_reference():
    chapter = create_chapter("# Headline\n0.3", PROSE)
    chapter.cells[0].source = PROSE.replace("First", "New sentence. First")
    assert list_texts(render_chapter(chapter), ".step") == ["Second sentence."]
    assert read_chapter_markup(chapter)[0].edited_blocks == []


def test_edited_block_is_reported_and_deleted_block_raises():
    chapter = create_chapter("# Headline\n0.4", PROSE)
    chapter.cells[0].source = PROSE.replace("clause", "phrase")
    assert read_chapter_markup(chapter)[0].edited_blocks == ["Third sentence, with a phrase."]
    chapter.cells[0].source = PROSE.replace("Third", "Last")
    with pytest.raises(ValueError, match=r"cell 0.*Third sentence"):
        create_lecture(chapter)


@pytest.mark.parametrize(
    ("entries", "pattern"),
    [
        ("First", "lecture.*First"),
        (["First"], "First"),
        ([{"block": 3}], "block.*3"),
        ([{"block": "First", "step": True}], "'step'"),
        ([{"block": "First", "role": "guess"}], "role.*guess"),
        ([{"excerpt": "sentence"}], "'sentence'.*3"),
        ([{"output": "figure"}], "output.*figure"),
        ([{"block": "First", "columns": [2]}], r"columns.*\[2\]"),
    ],
)
def test_invalid_markup_raises(entries, pattern):
    metadata = {"slideshow": {"slide_type": "slide"}, "lecture": entries}
    with pytest.raises(ValueError, match=pattern):
        create_lecture(new_notebook(cells=[new_markdown_cell(PROSE, metadata=metadata)]))


@pytest.mark.parametrize("line", ["0.9", "5", "0.2«absent»", "0,2", "1.2 0.2"])
def test_invalid_script_line_raises(line):
    with pytest.raises(ValueError, match=line):
        create_chapter(f"# Headline\n{line}", PROSE, PROSE)


def test_html_in_cells_is_sanitized_and_printed_text_stays_text():
    html = '<img src="data:," onerror="run()"><script>run()</script>'
    chapter = create_chapter(f"# {html}\n0.1\n1\n> {html}", html, create_printing_cell("x", html))
    page = render_chapter(chapter)
    assert page.select("script, [onerror]") == []
    assert list_texts(page, "pre") == [html]
