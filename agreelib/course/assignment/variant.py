"""One student's variant of an assignment: the data set, and the checks that follow from it."""

import contextlib
import hmac
import io
import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import agreelib as ag

from .._diagnosis import is_close
from ..exercise import EXERCISES, Exercise
from ..feedback import create_cases
from .files import compute_checksum
from .roster import normalize_id
from .source import Assignment

type Values = Mapping[str, Any]  # by exercise id

MAX_DRAW_COUNT = 100
_MAX_CANDIDATE_COUNT = 10


@dataclass(frozen=True)
class Variant:
    """``data_csv`` is empty if the source has no data cell."""

    draw_index: int
    data_csv: str
    exercises: dict[str, Exercise]

    @property
    def data_checksum(self) -> str:
        return compute_checksum(self.data_csv)

    @cached_property
    def expected_values(self) -> dict[str, Any]:
        """The expected value of each numerical exercise."""
        return {
            exercise_id: np.asarray(exercise.expected, dtype=float)
            for exercise_id, exercise in self.exercises.items()
            if not callable(exercise.expected)
        }

    @cached_property
    def function_sums(self) -> dict[str, float]:
        """For each function exercise, a sum of its expected results, to detect a changed check."""
        sums = {}
        for exercise_id, exercise in self.exercises.items():
            try:
                cases = create_cases(exercise) if callable(exercise.expected) else []
            except Exception as error:
                raise ValueError(
                    f"the check of Exercise {exercise_id} raised {type(error).__name__}: {error}"
                ) from error
            if cases:
                values = np.concatenate([case.expected for case in cases], axis=None)
                weighted_values = values * np.linspace(1, 2, len(values))  # so that order counts
                sums[exercise_id] = float(weighted_values[np.isfinite(values)].sum())
        return sums

    def list_shared_answers(self, other_values: Values) -> list[str]:
        """Return the id of each exercise on which another student's value would be accepted."""
        return [
            exercise_id
            for exercise_id, expected in self.expected_values.items()
            if np.shape(other := other_values.get(exercise_id, np.nan)) == expected.shape
            and abs(expected - other).max() <= self.exercises[exercise_id].tolerance
        ]


def create_variant(
    assignment: Assignment, secret: bytes, student_id: str, draw_index: int
) -> Variant:
    """Run the data cell and the checks. The result depends on no other student."""
    message = json.dumps([assignment.name, normalize_id(student_id), draw_index]).encode()
    rng = np.random.default_rng(int.from_bytes(hmac.digest(secret, message, "sha256")))
    namespace: dict[str, Any] = {"ag": ag, "np": np, "pd": pd}
    data_csv, exercises = "", {}
    if assignment.data_source:
        _execute_cell(assignment.data_source, namespace, "the data cell")
        if not callable(namespace.get("generate_data")):
            raise ValueError("the data cell must define generate_data(rng)")
        namespace["_student_rng"] = rng
        _execute_cell("data = generate_data(_student_rng)", namespace, "generate_data")
        if not isinstance(data := namespace["data"], pd.DataFrame):
            raise ValueError(f"generate_data must return a DataFrame, not {type(data).__name__}")
        data_csv = data.to_csv(index=False, lineterminator="\n")
    registered_exercises = dict(EXERCISES)
    try:
        for question in assignment.questions:
            if question.is_written:
                continue
            EXERCISES.clear()
            if data_csv:  # the checks receive the values and types that the student will read
                namespace["data"] = pd.read_csv(io.StringIO(data_csv))
            _execute_cell(question.check, namespace, f"the check of {question.label}")
            if len(EXERCISES) != 1:
                raise ValueError(f"the check of {question.label} must call define_exercise once")
            exercises[question.id] = EXERCISES.popitem()[1]
    finally:
        EXERCISES.clear()
        EXERCISES.update(registered_exercises)
    return Variant(draw_index, data_csv, exercises)


def draw_variant(
    assignment: Assignment, secret: bytes, student_id: str, issued_values: Sequence[Values] = ()
) -> Variant:
    """Return the first usable draw that shares no answer with ``issued_values``.

    A draw is usable if each answer is defined, and differs from each misconception. If every
    candidate shares an answer, the one that shares the fewest is returned.
    """
    candidates: list[tuple[int, Variant]] = []
    for draw_index in range(MAX_DRAW_COUNT):
        try:
            variant = create_variant(assignment, secret, student_id, draw_index)
        except ag.UndefinedError as error:
            defect = str(error)
            continue
        if defect := _find_defect(variant):
            continue
        shared_count = sum(len(variant.list_shared_answers(x)) for x in issued_values)
        candidates.append((shared_count, variant))
        if not shared_count or len(candidates) == _MAX_CANDIDATE_COUNT:
            break
    if candidates:
        return min(candidates, key=lambda candidate: candidate[0])[1]
    raise ValueError(
        f"source {assignment.path}: none of {MAX_DRAW_COUNT} data sets for id {student_id!r} is "
        f"usable; in the last, {defect}"
    )


def _find_defect(variant: Variant) -> str:
    for exercise_id, expected in variant.expected_values.items():
        exercise = variant.exercises[exercise_id]
        if not np.isfinite(expected).all():
            return f"the expected value of Exercise {exercise_id} is {expected.tolist()}"
        for message, value in exercise.misconceptions.items():
            # Beyond twice the tolerance, no answer matches both values.
            if is_close(expected, value, 2 * exercise.tolerance):
                return (
                    f"the misconception {message!r} of Exercise {exercise_id} is within twice "
                    f"tolerance={exercise.tolerance} of the expected value"
                )
    return ""


def _execute_cell(source: str, namespace: dict[str, Any], description: str) -> None:
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            exec(source, namespace)
    except ag.UndefinedError as error:
        raise ag.UndefinedError(f"{description} is undefined: {error}") from error
    except Exception as error:
        raise ValueError(f"{description} raised {type(error).__name__}: {error}") from error
