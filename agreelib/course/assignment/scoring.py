"""Turn a submission into steps to run, and their results into the checker's feedback."""

import re
import threading
from dataclasses import dataclass

from .._student_call import Call
from ..exercise import Exercise
from ..feedback import Case, Feedback, Status, create_cases, evaluate_answer, evaluate_calls
from .encoding import decode_value
from .execution import Limits, Result, Step, run_steps
from .handout import create_setup_source, get_data_name
from .processes import WorkerFactory, spawn_worker
from .source import Assignment, Question
from .submission import Submission
from .variant import Variant

_FAILURE_PHRASES = {
    "timeout": "exceeded the time limit",
    "memory limit": "exceeded the memory limit",
    "crashed": "ended the Python process",
}


@dataclass
class Job:
    """A submission that is ready to run. `run_job` alone may be called from another thread."""

    assignment: Assignment
    variant: Variant
    submission: Submission
    cases: dict[str, list[Case]]  # by the id of each function exercise
    steps: list[Step]


def create_job(assignment: Assignment, variant: Variant, submission: Submission) -> Job:
    """Plan to run each code cell, and read each answer after its exercise and at the end."""
    cases = {key: create_cases(x) for key, x in variant.exercises.items() if callable(x.expected)}
    reads: dict[str | None, Step] = {
        x.id: {
            "exercise_id": x.id,
            "name": x.answer_name,
            "inputs": [case.arguments for case in cases[x.id]] if x.id in cases else None,
            "allow_agreelib": variant.exercises[x.id].allow_agreelib,
        }
        for x in assignment.questions
        if not x.is_written
    }
    starters = {"", *(question.starter for question in assignment.questions)}
    names = "|".join(step["name"] for step in reads.values())
    cells = [x for x in submission.cells if x.is_code and x.source.strip() not in starters]
    steps: list[Step] = []
    for cell, next_cell in zip(cells, [*cells[1:], None], strict=False):
        # A starter that was left in place must not overwrite an answer above it.
        source = re.sub(rf"(?m)^({names}) = \.\.\.[ \t]*$", "", cell.source)
        steps.append({"source": source, "number": cell.number, "exercise_id": cell.exercise_id})
        is_last = next_cell is None or next_cell.exercise_id != cell.exercise_id
        # The total timeout can expire between an answer and its exercise's last cell.
        if (read := reads.get(cell.exercise_id)) and (is_last or read["name"] in source):
            steps.append(read)
    if not reads or not any(cell.is_edited for cell in cells):
        return Job(assignment, variant, submission, cases, [])
    return Job(assignment, variant, submission, cases, [*steps, *reads.values()])


def run_job(
    job: Job,
    limits: Limits,
    cancelled: threading.Event | None = None,
    start_worker: WorkerFactory = spawn_worker,
) -> dict[int, Result]:
    """Run the steps beside the student's own data, which are loaded even if that cell is lost."""
    files = {get_data_name(job.assignment): job.variant.data_csv} if job.variant.data_csv else {}
    setup = create_setup_source(job.assignment)
    return run_steps(job.steps, setup, files, limits, cancelled, start_worker)


def evaluate_job(job: Job, results: dict[int, Result]) -> dict[str, Feedback]:
    """Return the feedback by exercise id, and add each failure to the submission's problems."""
    cell_errors: dict[str | None, str] = {}
    details: dict[str, list[str]] = {}
    for index, step in enumerate(job.steps):
        subject = f"Cell {step['number']}" if "source" in step else step["name"]
        if (result := results.get(index)) is None:
            message = "The notebook exceeded its total time limit."
            status = "timeout"
        elif (status := str(result.get("failure"))) in _FAILURE_PHRASES:
            message = f"{subject} {_FAILURE_PHRASES[status]}."
        elif "error" in result:
            status, message = "cell errors", f"{subject} raised {result['error']!s:.300}"
        else:
            continue
        details.setdefault(status, []).append(message)
        cell_errors.setdefault(step["exercise_id"], message)
    for status, messages in details.items():
        job.submission.problems[status] = "\n".join(list(dict.fromkeys(messages))[:5])
    return {
        question.id: _evaluate_question(job, question, results, cell_errors.get(question.id))
        for question in job.assignment.questions
        if not question.is_written
    }


def _evaluate_question(
    job: Job, question: Question, results: dict[int, Result], cell_error: str | None
) -> Feedback:
    """Return the better of the last two values read: after the exercise, and at the end."""
    indices = [i for i in sorted(results) if job.steps[i].get("name") == question.answer_name]
    candidates = [
        _evaluate_result(job.variant.exercises[question.id], job.cases.get(question.id), result)
        for index in indices[-2:]
        if (result := results[index]).keys() & {"value", "calls"}
    ]
    attempts = [x for x in candidates if x.status != Status.NOT_ATTEMPTED]
    if attempts:
        status, message = next((x for x in attempts if x.status == Status.CORRECT), attempts[0])
        return Feedback(status, message.removesuffix(" Open the hints in turn."))
    if cell_error:
        return Feedback(Status.ERROR, cell_error)
    if any(cell.is_code for cell in job.submission.list_edited_cells(question.id)):
        return Feedback(
            Status.NOT_ATTEMPTED, f"The notebook gives {question.answer_name} no value."
        )
    return Feedback(Status.NOT_ATTEMPTED)


def _evaluate_result(exercise: Exercise, cases: list[Case] | None, result: Result) -> Feedback:
    try:
        if cases is None or "calls" not in result:
            return evaluate_answer(exercise, decode_value(result["value"]))
        calls = [Call(**x | {"value": decode_value(x["value"])}) for x in result["calls"]]
        return evaluate_calls(exercise, cases, calls, result["global_names"])
    except Exception as error:  # the submission's process wrote `result`
        return Feedback(Status.ERROR, f"The answer could not be read ({type(error).__name__}).")
