"""The definition of an exercise, and the registry of definitions."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import agreelib as ag

from .._resources import get_resource_path

CHECKS_NAME = "checks.json"  # replaces the solution notebooks in an archive without them
QUESTION_HEADING = re.compile(r"^#+ Exercise (\S+)")


@dataclass(frozen=True)
class Exercise:
    """The arguments of `define_exercise`."""

    expected: Any
    explanation: str
    misconceptions: Mapping[str, Any]
    tolerance: float
    examples: Sequence[tuple[Any, ...]]
    generate_input: Callable[[np.random.Generator], tuple[Any, ...]] | None
    allow_agreelib: bool


EXERCISES: dict[str, Exercise] = {}


def define_exercise(
    exercise_id: str,
    *,
    expected: Any,
    explanation: str = "",
    misconceptions: Mapping[str, Any] | None = None,
    tolerance: float = 1e-6,
    examples: Sequence[tuple[Any, ...]] = (),
    generate_input: Callable[[np.random.Generator], tuple[Any, ...]] | None = None,
    allow_agreelib: bool = False,
) -> None:
    """Define an exercise for `check_answer`, replacing any other with its id.

    Parameters
    ----------
    exercise_id : str
        The chapter and a number, as in ``"4.9"`` or ``"homework.1"``.
    expected : number, array-like or function
        The correct value, or a correct function that returns one.
    explanation : str
        One sentence, shown after a correct answer.
    misconceptions : dict, optional
        From the diagnosis of a mistake to the value, or function, that the mistake gives.
    tolerance : float
        The largest absolute error that is accepted.
    examples : list of tuples
        For a function: argument tuples, small enough to follow by hand, and edge cases.
    generate_input : function, optional
        For a function: from a ``numpy.random.Generator`` to an argument tuple. It is called 20
        times, with a fixed seed. Inputs on which ``expected`` raises `UndefinedError` are skipped.
    allow_agreelib : bool
        Whether the student's function may call agreelib.

    Examples
    --------
    >>> import agreelib as ag
    >>> ag.define_exercise(
    ...     "homework.1", expected=0.75, tolerance=0.005, misconceptions={"That is 3ρ.": 1.5}
    ... )
    >>> ag.check_answer("homework.1", 3 * 0.5)
    Exercise homework.1: incorrect. That is 3ρ.
    """
    if not (isinstance(exercise_id, str) and re.fullmatch(r"[^\s:]+", exercise_id)):
        raise ValueError(f"exercise_id must be text without spaces or colons, not {exercise_id!r}")
    if callable(expected) != bool(examples or generate_input):
        raise ValueError("give examples or generate_input if and only if expected is a function")
    if not all(isinstance(arguments, tuple) for arguments in examples):
        raise TypeError("examples must be a list of argument tuples, as in [(x,), (y,)]")
    for message, value in (misconceptions := dict(misconceptions or {})).items():
        if not isinstance(message, str) or callable(value) != callable(expected):
            raise TypeError(
                f"misconceptions must map text to the same kind as expected, but has {message!r}"
            )
    EXERCISES[exercise_id] = Exercise(
        expected, explanation, misconceptions, tolerance, examples, generate_input, allow_agreelib
    )


def read_check_sources(chapter: str) -> dict[str, str | None]:
    """Map each exercise id of a packaged chapter to its check's source; None if it is written."""
    if (path := get_resource_path("notebooks") / CHECKS_NAME).exists():
        return json.loads(path.read_bytes()).get(chapter, {})
    sources: dict[str, str | None] = {}
    for path in (get_resource_path("notebooks") / "solutions").glob("*.ipynb"):
        if path.name.partition("_")[0].lstrip("0") != chapter:
            continue
        for cell in json.loads(path.read_bytes())["cells"]:
            tags, source = cell["metadata"].get("tags", ()), "".join(cell["source"])
            if "question" in tags and (heading := QUESTION_HEADING.match(source)):
                sources[exercise_id := heading[1]] = None
            elif "check" in tags:
                sources[exercise_id] = source
    return sources


def load_exercise(exercise_id: str) -> Exercise | None:
    """Return a definition, running its check cell from the packaged solutions if necessary."""
    if exercise_id not in EXERCISES and (
        source := read_check_sources(exercise_id.partition(".")[0]).get(exercise_id)
    ):
        exec(source, {"ag": ag, "np": np, "pd": pd})
    return EXERCISES.get(exercise_id)
