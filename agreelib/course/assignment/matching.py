"""Find the submitted files, and decide whose each one is."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from .files import create_file_name
from .roster import Student, normalize_id
from .source import Assignment
from .submission import Submission, parse_submission

_MIN_DISTINCTIVE_DIGIT_COUNT = 5  # a shorter number in a path may be a date or a version


@dataclass
class Entry:
    """One row of the gradebook. ``student`` is None for a file that matches nobody."""

    student: Student | None
    file_name: str = ""  # relative to the submissions directory
    submission: Submission = field(default_factory=Submission)
    modified_time: float = 0
    notes: list[str] = field(default_factory=list)  # for the instructor; may name other students
    expected_values: dict[str, object] = field(default_factory=dict)  # for the marking page


def match_submissions(
    directory: Path, assignment: Assignment, roster: list[Student]
) -> list[Entry]:
    """Return one entry for each student, in order, then one for each unmatched notebook."""
    if not directory.is_dir():
        raise ValueError(f"submissions {directory} is not a directory; extract an archive first")
    students = {normalize_id(student.id): student for student in roster}
    candidates: dict[Student | None, list[Entry]] = defaultdict(list)
    other_files: dict[Student, list[str]] = defaultdict(list)
    for path in sorted(directory.rglob("*")):
        relative_path = path.relative_to(directory)
        is_hidden = any(part.startswith((".", "__MACOSX")) for part in relative_path.parts)
        if is_hidden or not path.is_file() or path.samefile(assignment.path):
            continue
        entry = Entry(None, relative_path.as_posix())
        if not re.search(r"\.ipynb(\.txt|\.json)?$", path.name, re.IGNORECASE):
            for student in _match_path(relative_path, assignment, roster, has_owner=True):
                other_files[student].append(entry.file_name)
            continue
        try:
            entry.submission = parse_submission(path.read_bytes(), assignment)
            entry.modified_time = path.stat().st_mtime
        except OSError as error:
            entry.submission.problems["invalid notebook"] = f"Cannot read it: {error.strerror}."
        identity = entry.submission.identity
        recipient_id = identity.get("student_id", "")
        recipient = students.get(normalize_id(recipient_id))
        named = _match_path(relative_path, assignment, roster, has_owner=bool(recipient_id))
        entry.student = named[0] if len(named) == 1 else recipient
        if entry.student and recipient_id and entry.student != recipient:
            entry.submission.problems["another student's notebook"] = (
                "This notebook was issued to another student. It was graded on your data."
            )
            entry.notes.append(f"The notebook was issued to {recipient_id}.")
        if identity.get("assignment", assignment.name) != assignment.name:
            entry.submission.problems["another assignment"] = (
                f"This notebook was issued for {identity['assignment']}."
            )
        candidates[entry.student].append(entry)
    entries = [_select_entry(x, candidates[x], other_files[x]) for x in roster]
    for entry in candidates[None]:
        details = "Not graded. Rename the file to a student's id, or add the student to the roster."
        entry.submission.problems = {"not on roster": details}
        if recipient_id := entry.submission.identity.get("student_id", ""):
            entry.notes.append(f"The notebook was issued to {recipient_id}.")
    return entries + candidates[None]


def _select_entry(student: Student, candidates: list[Entry], other_files: list[str]) -> Entry:
    def get_priority(entry: Entry) -> tuple[object, ...]:
        problems = entry.submission.problems
        return (
            "another assignment" not in problems,
            any(cell.is_edited and cell.exercise_id for cell in entry.submission.cells),
            "another student's notebook" not in problems,
            "invalid notebook" not in problems,
            entry.modified_time,
            len(entry.file_name),  # a second upload gains a suffix
            entry.file_name,
        )

    if not candidates:
        entry = Entry(
            student, submission=Submission(problems={"missing": "No notebook was found."})
        )
        if other_files:
            entry.notes.append(f"Not notebooks: {', '.join(other_files)}.")
        return entry
    entry, *others = sorted(candidates, key=get_priority, reverse=True)
    if others:
        entry.submission.problems["several files"] = f"One of {len(candidates)} files was graded."
        entry.notes.append(f"Not graded: {', '.join(other.file_name for other in others)}.")
    return entry


def _match_path(
    path: Path, assignment: Assignment, roster: list[Student], *, has_owner: bool
) -> list[Student]:
    """Return the students whose id or name is in ``path``, by the most specific match.

    With ``has_owner``, a short number counts only as a whole file or directory name.
    """
    parts = [*path.parts[:-1], re.sub(r"(?i)\.ipynb.*$", "", path.name)]
    text = "/".join(re.sub(r"\(\d+\)", "", part) for part in parts)
    text = re.sub(rf"(?i)(?<![^\W_]){re.escape(assignment.name)}(?![^\W_])", "/", text)
    words = _split_words(text)
    spans = {" ".join(words[i:j]) for i in range(len(words)) for j in range(i + 1, len(words) + 1)}
    joined_spans = {span.replace(" ", "") for span in spans}
    scores = {}
    for student in roster:
        id_text, names = " ".join(_split_words(student.id)), _split_words(student.name)
        is_distinctive = not id_text.isdecimal() or len(id_text) >= _MIN_DISTINCTIVE_DIGIT_COUNT
        # Each rotation of the name, since a family name can come first or last.
        rotations = {"".join(names[i:] + names[:i]) for i in range(len(names))}
        own_names = {normalize_id(student.id), normalize_id(create_file_name(student.id))}
        if indices := [i for i, part in enumerate(parts) if normalize_id(part) in own_names]:
            scores[student] = (3, -indices[0])
        elif len(names) > 1 and rotations & joined_spans:
            scores[student] = (2, len("".join(names)))
        elif id_text in spans and (is_distinctive or not has_owner):
            scores[student] = (int(is_distinctive), len(id_text))
    best_score = max(scores.values(), default=None)
    named = [student for student, score in scores.items() if score == best_score]
    if len(named) > 1:  # students with the same name
        return [x for x in named if " ".join(_split_words(x.id)) in spans] or named
    return named


def _split_words(text: str) -> list[str]:
    letters = (x for x in unicodedata.normalize("NFKD", text) if not unicodedata.combining(x))
    return [normalize_id(word) for word in re.findall(r"[^\W_]+", "".join(letters))]
