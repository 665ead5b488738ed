"""The time of each exercise's first check, for an answer that is compared with every mistake."""

from dataclasses import replace
from functools import partial

from agreelib.course.exercise import load_exercise, read_check_sources
from agreelib.course.feedback import evaluate_answer

from .report import Table, format_duration
from .timing import time_call

MAX_SECONDS = 0.2
CHAPTERS = range(1, 23)


def run_section(only: str) -> Table:
    seconds = {
        f"Exercise {name},": time_call(partial(_check_last_misconception, name)).seconds
        for chapter in CHAPTERS
        for name, source in read_check_sources(str(chapter)).items()
        if source and only in name
    }
    table = Table([])
    summary = table.summarize_values(seconds, format_duration, MAX_SECONDS, listed_count=1)
    table.add_finding("an exercise's first check", format_duration(MAX_SECONDS), summary)
    return table


def _check_last_misconception(exercise_id: str) -> None:
    exercise = replace(load_exercise(exercise_id), allow_agreelib=True)
    evaluate_answer(exercise, [exercise.expected, *exercise.misconceptions.values()][-1])
