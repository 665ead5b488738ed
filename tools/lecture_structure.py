"""The structural rules for the lectures of the course's chapters."""

from bs4 import BeautifulSoup
from nbformat import NotebookNode

from agreelib.course.lecture.markup import QUIZ_PREFIX, get_slide_type
from agreelib.course.lecture.notebook import create_lecture, read_chapter_markup
from agreelib.course.lecture.slides import render_slides

MIN_SLIDE_COUNT, MAX_SLIDE_COUNT = 15, 25
MIN_NOTE_WORD_COUNT = 8


def list_structure_faults(chapter: NotebookNode) -> list[str]:
    """Return a message for each rule that the chapter's lecture violates."""
    faults = [
        f"cell {index}: edited since it was marked up: {line}"
        for index, markup in enumerate(read_chapter_markup(chapter))
        for line in markup.edited_blocks
    ]
    lecture = create_lecture(chapter)
    page = BeautifulSoup(render_slides(lecture), "html.parser")
    slides = page.select(".slide")
    if not MIN_SLIDE_COUNT <= len(slides) <= MAX_SLIDE_COUNT:
        faults.append(f"{len(slides)} slides; expected {MIN_SLIDE_COUNT} to {MAX_SLIDE_COUNT}")
    for number, slide in enumerate(slides, start=1):
        if not slide.h2.text.strip() or not slide.select(".step"):
            faults.append(f"slide {number}: no headline or no content")
        if len(slide.aside.text.split()) < MIN_NOTE_WORD_COUNT:
            faults.append(f"slide {number}: fewer than {MIN_NOTE_WORD_COUNT} words of notes")
    rendered_ids = {step["data-cell-id"] for step in page.select(".step")}
    for cell in lecture.cells:
        if get_slide_type(cell) in ("-", "fragment") and cell.id not in rendered_ids:
            faults.append(f"a step is empty: {cell.source[:40]!r}")

    explorer_count = sum("@ag.explore" in x.source for x in chapter.cells if x.cell_type == "code")
    if len(page.select(".explorer")) < min(explorer_count, 2):
        faults.append(f"fewer than {min(explorer_count, 2)} explorers are on slides")
    elements = page.select(".prediction, .explorer, .answer:not(.option + .answer)")
    kinds = [next(x for x in element["class"] if x != "step") for element in elements]
    for index, kind in enumerate(kinds):
        previous_kind, _, next_kind = [None, *kinds, None][index : index + 3]
        if kind == "explorer" and (previous_kind, next_kind) != ("prediction", "answer"):
            headline = elements[index].find_parent("section").h2.text.strip()
            faults.append(f"the explorer needs a prediction before, an answer after ({headline})")
    if any(x.source.startswith(QUIZ_PREFIX) for x in chapter.cells) and not page.select(".option"):
        faults.append("no quiz question is on a slide")
    return faults
