"""Every chapter's lecture has the required structure, and its markup is current."""

import copy

import nbformat
import pytest
from lecture_structure import list_structure_faults
from mark_up_lecture import apply_script, format_script

from agreelib.course.directory import compute_fingerprint
from agreelib.course.lecture.files import list_chapters, read_notebook
from agreelib.course.lecture.notebook import create_lecture

CHAPTERS = list_chapters()


@pytest.mark.parametrize("path", CHAPTERS.values(), ids=lambda path: path.stem)
def test_lecture_has_the_required_structure(path):
    chapter = read_notebook(path)
    assert list_structure_faults(chapter) == []
    lecture = create_lecture(chapter)
    nbformat.validate(lecture)
    _, *sources = [cell.source for cell in lecture.cells if cell.cell_type == "code"]
    expected = [cell.source for cell in chapter.cells if cell.cell_type == "code"]
    assert sources and sources == expected[: len(sources)]
    assert not any("check_answer" in source for source in sources)


def test_editing_a_displayed_equation_is_a_fault():
    chapter = read_notebook(CHAPTERS[4])
    for cell in chapter.cells:
        cell.source = cell.source.replace(r"\sum_i \varphi_i^2", r"\sum_i \varphi_i^3")
    (fault,) = list_structure_faults(chapter)
    assert r"\varphi_i^3" in fault


@pytest.mark.parametrize("role", ["prediction", "answer"])
def test_an_explorer_without_a_prediction_or_an_answer_is_a_fault(role):
    chapter = read_notebook(CHAPTERS[4])
    for cell in chapter.cells:
        for entry in cell.metadata.get("lecture", ()):
            if entry.get("role") == role:
                del entry["role"]
    assert len(list_structure_faults(chapter)) == 3


@pytest.mark.parametrize("number", [4, 8])
def test_printed_script_restores_the_markup_and_keeps_the_fingerprint(number):
    chapter = read_notebook(CHAPTERS[number])
    restored = copy.deepcopy(chapter)
    apply_script(restored, "# Headline\n0.2")
    fingerprint = compute_fingerprint(nbformat.writes(restored).encode())
    assert fingerprint == compute_fingerprint(CHAPTERS[number].read_bytes())
    apply_script(restored, format_script(chapter))
    assert restored == chapter
