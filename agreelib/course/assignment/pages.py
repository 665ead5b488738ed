"""The feedback page of a student, and the instructor's marking page. Neither has scripts."""

import re
from functools import lru_cache
from html import escape

import mistune

from ..export import render_math, sanitize_html
from ..feedback import Status
from .gradebook import Grade, Score
from .source import Assignment
from .submission import Cell

_MAX_SOURCE_CHARACTERS = 50_000
_CODE_OR_MATH = r"(?s)(```.*?```|`[^`\n]*`)|\$\$.+?\$\$|\$[^$\n]+\$"
_TAG_OPENING = r"<(?=[A-Za-z/!?])"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 17px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 50rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: break-word }
h1 { line-height: 1.2 }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #c8ced6; font-size: 1.25rem }
h3 { font-size: 1rem; margin: 1.8rem 0 .4rem } .points { float: right; margin-left: 1rem }
table { border-collapse: collapse; width: 100% } img { max-width: 100% } a { color: #0b5394 }
th, td { text-align: left; padding: .25rem .6rem; border-bottom: 1px solid #dde1e6 }
pre { background: #f3f5f7; padding: .6rem; white-space: pre-wrap; font-size: .85rem }
.box { border-left: 4px solid #8a94a0; padding: .1rem 1rem; margin: .8rem 0; overflow-x: auto }
.box :is(h1, h2) { font-size: 1rem; margin: 1rem 0; border: 0 }
.correct { border-color: #1b7f4b; background: #eef8f2 } summary { cursor: pointer }
.problem { border-color: #b45309; background: #fdf5ea } .text { white-space: pre-wrap }
.instructor { border-color: #0b5394; background: #eef4fb }
"""


def render_feedback_page(assignment: Assignment, grade: Grade) -> str:
    """Return a page without the solutions, the checklists or any other student's details."""
    total = f"{grade.total:g} of {assignment.total_points:g} points"
    if grade.unmarked_count:
        total += f" so far; written answers not yet marked: {grade.unmarked_count}"
    parts = [f"<p>Feedback for {_format_student(grade)}: <strong>{total}</strong>.</p>"]
    for status, details in grade.entry.submission.problems.items():
        parts.append(_render_box("problem", _render_text(f"{status.capitalize()}.", details)))
    rows = [
        [_link_exercise(index, x.question.label), escape(x.question.title), _format_points(x)]
        for index, x in enumerate(grade.scores)
    ]
    parts.append(_render_table(["Exercise", "Title", "Points"], rows))
    for index, score in enumerate(grade.scores):
        question = score.question
        parts += [
            f'<h2 id="exercise-{index}"><span class="points">{_format_points(score)}</span>'
            f"{escape(question.label)}: {escape(question.title)}</h2>",
            _render_details("Question", _render_source_markdown(question.text)),
            _render_answer(score.cells, show_outputs=question.is_written),
        ]
        if score.feedback:
            status, message = score.feedback
            paragraph, _, code = message.partition("\n")
            html = _render_text(f"{status.capitalize()}.", paragraph)
            html += f"<pre>{escape(code)}</pre>" if code else ""
            parts.append(_render_box("correct" if status == Status.CORRECT else "problem", html))
        parts.append(_render_mark(score))
    return _render_page(assignment.title, parts)


def render_marking_page(assignment: Assignment, grades: list[Grade]) -> str:
    """Return the written answers by exercise, in the order of the rows of marks.csv."""
    written = [(i, x) for i, x in enumerate(assignment.questions) if x.is_written]
    links = ", ".join(_link_exercise(index, question.label) for index, question in written)
    parts = [
        "<p>Enter marks and comments in <code>marks.csv</code>, then grade again. This page has "
        "the model answers, so keep it from students.</p>",
        f"<p>Written answers: {links or 'none'}.</p>",
    ]
    rows = [
        [
            _format_student(x),
            escape(x.status),
            escape(" ".join([*x.entry.submission.problems.values(), *x.entry.notes])),
        ]
        for x in grades
        if x.entry.submission.problems or x.entry.notes
    ]
    if rows:
        parts += ["<h2>To review</h2>", _render_table(["Student", "Status", "Details"], rows)]
    for index, question in written:
        guide = _render_details("Model answer", _render_source_markdown(question.solution))
        parts += [
            f'<h2 id="exercise-{index}"><span class="points">{question.points:g} points</span>'
            f"{escape(question.label)}: {escape(question.title)}</h2>",
            _render_source_markdown(question.text),
            _render_box("instructor", _render_source_markdown(question.checklist) + guide),
        ]
        for grade in (x for x in grades if x.scores):
            score = grade.scores[index]
            parts += [
                f'<h3><span class="points">{_format_points(score)}</span>'
                f"{_format_student(grade)}</h3>",
                _render_answer(score.cells, show_outputs=True),
                _render_mark(score),
            ]
            if score.cells and grade.entry.expected_values:
                lines = [f"{name} = {x}" for name, x in grade.entry.expected_values.items()]
                html = f"<pre>{escape('\n'.join(lines))}</pre>"
                parts.append(_render_details("Correct values for this student's data", html))
    return _render_page(f"Marking: {assignment.title}", parts)


def render_markdown(text: str, *, allow_html: bool = False) -> str:
    """Render Markdown and LaTeX. Without ``allow_html``, tags are shown as text."""

    def escape_punctuation(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", match[0])

    # Markdown must not read LaTeX as emphasis, or a student's tag as the start of an HTML block.
    pattern = _CODE_OR_MATH if allow_html else f"{_CODE_OR_MATH}|{_TAG_OPENING}"
    convert = mistune.create_markdown(escape=not allow_html, plugins=["table"])
    try:
        return render_math(sanitize_html(str(convert(re.sub(pattern, escape_punctuation, text)))))
    except RecursionError, ValueError:  # deep nesting, or an unpaired surrogate
        return f"<pre>{escape(text)}</pre>"


@lru_cache(maxsize=128)
def _render_source_markdown(text: str) -> str:
    return render_markdown(text, allow_html=True)


def _render_answer(cells: list[Cell], *, show_outputs: bool) -> str:
    parts = []
    for cell in cells:
        source = cell.source[:_MAX_SOURCE_CHARACTERS]
        source += "\n\n[truncated]" * (len(cell.source) > _MAX_SOURCE_CHARACTERS)
        if cell.is_code:
            parts.append(f"<pre>{escape(source.strip())}</pre>")
        else:
            parts.append(render_markdown(re.sub(r"!\[[^\]\n]*\]\(attachment:[^)]*\)", "", source)))
        if show_outputs:
            parts += [f"<pre>{escape(cell.output)}</pre>"] * bool(cell.output)
            parts += [f'<img alt="Figure in cell {cell.number}" src="{x}">' for x in cell.images]
    return _render_box("answer", "".join(parts) or "<p><em>No answer.</em></p>")


def _render_mark(score: Score) -> str:
    text = score.mark.comment
    if score.feedback and score.mark.points is not None:
        text = f"This mark replaces the automatic one. {text}"
    return _render_box("instructor", _render_text("Instructor:", text)) if text else ""


def _format_points(score: Score) -> str:
    if score.points is None:
        return "not yet marked"
    return f"{score.points:g} / {score.question.points:g}"


def _format_student(grade: Grade) -> str:
    if (student := grade.entry.student) is None:
        return escape(grade.entry.file_name)
    return escape(f"{student.name} ({student.id})" if student.name else student.id)


def _link_exercise(index: int, label: str) -> str:
    return f'<a href="#exercise-{index}">{escape(label)}</a>'


def _render_text(heading: str, text: str) -> str:
    return f'<p class="text"><strong>{escape(heading)}</strong> {escape(text)}</p>'


def _render_box(css_class: str, html: str) -> str:
    return f'<div class="box {css_class}">{html}</div>'


def _render_details(summary: str, html: str) -> str:
    return f"<details><summary>{summary}</summary>{html}</details>"


def _render_table(header: list[str], rows: list[list[str]]) -> str:
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    return f"<table><tr><th>{'</th><th>'.join(header)}</th></tr>{body}</table>"


def _render_page(title: str, parts: list[str]) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><main><h1>{escape(title)}</h1>\n{'\n'.join(parts)}\n</main></body></html>\n"
    )
