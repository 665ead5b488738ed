"""Evaluate an answer to an exercise, and diagnose a wrong one."""

import inspect
from collections.abc import Callable, Iterable, Mapping, ValuesView
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from .._errors import UndefinedError
from .._types import Floats
from ._diagnosis import diagnose_results, diagnose_value, is_close
from ._student_call import Call, call_function, iterate_calls, list_global_variables
from .exercise import Exercise

_GENERATED_INPUT_COUNT = 20


class Status(StrEnum):
    """The outcome of a check, from worst to best."""

    NOT_ATTEMPTED = "not attempted"
    ERROR = "error"
    INCORRECT = "incorrect"
    CORRECT = "correct"


class Feedback(NamedTuple):
    """``message`` is one paragraph, then any indented lines of code or values."""

    status: Status
    message: str = ""


class Case(NamedTuple):
    """One input of a function exercise, with its result."""

    arguments: tuple[Any, ...]
    expected: Floats


def evaluate_answer(exercise: Exercise, answer: Any) -> Feedback:
    """Compare ``answer`` with the expected value or function, then with each misconception."""
    if _is_placeholder(answer):
        return Feedback(Status.NOT_ATTEMPTED)
    if not callable(exercise.expected):
        return _evaluate_value(exercise, answer)
    if not callable(answer):
        return Feedback(
            Status.ERROR,
            f"The answer must be a function, not {type(answer).__name__}. Pass its name, without "
            "calling it.",
        )
    cases = create_cases(exercise)
    inputs = [case.arguments for case in cases]
    calls = iterate_calls(answer, inputs, allow_agreelib=exercise.allow_agreelib)
    return evaluate_calls(exercise, cases, calls, list_global_variables(answer))


def _evaluate_value(exercise: Exercise, answer: Any) -> Feedback:
    expected, tolerance = np.asarray(exercise.expected, dtype=float), exercise.tolerance
    actual = _convert_value(answer, expected)
    if isinstance(actual, str):
        shape = _format_shape(expected.shape)
        return Feedback(Status.ERROR, f"The answer is {actual}, but must be {shape}.")
    if is_close(actual, expected, tolerance):
        return Feedback(Status.CORRECT, exercise.explanation)
    distances = {
        message: abs(actual - value).max()
        for message, value in exercise.misconceptions.items()
        if is_close(actual, value, tolerance)
    }
    if distances:
        return Feedback(Status.INCORRECT, min(distances, key=distances.__getitem__))
    return Feedback(Status.INCORRECT, diagnose_value(actual, expected, tolerance))


def evaluate_calls(
    exercise: Exercise, cases: list[Case], calls: Iterable[Call], global_names: list[str]
) -> Feedback:
    """Evaluate a function from its call on each case, which another process may have made."""
    results, first_failure, failure_count = [], "", 0
    for case, call in zip(cases, calls, strict=True):
        if call.uses_agreelib:
            message = "Your function calls agreelib, which this exercise does not allow. Use NumPy."
            return Feedback(Status.INCORRECT, message)
        if _is_placeholder(call.value):
            return Feedback(Status.NOT_ATTEMPTED)
        if call.error_message:
            details = _format_case(exercise, case, call.printed)
            return Feedback(Status.ERROR, call.error_message + details)
        if isinstance(actual := _convert_value(call.value, case.expected), str):
            remedy = " Does every branch end in a return statement?" * (call.value is None)
            details = _format_case(exercise, case, call.printed)
            shape = _format_shape(case.expected.shape)
            message = f"Your function returned {actual}, but must return {shape}."
            return Feedback(Status.ERROR, message + remedy + details)
        results.append(actual)
        if not is_close(actual, case.expected, exercise.tolerance):
            failure_count += 1
            first_failure = first_failure or _format_case(exercise, case, call.printed, actual)
    if not failure_count:
        return Feedback(Status.CORRECT, exercise.explanation)
    expected = [case.expected for case in cases]
    message = _find_misconception(exercise, cases, results) or diagnose_results(
        results, expected, exercise.tolerance
    )
    if not message:
        message = f"It fails on {failure_count} of {len(cases)} inputs."
        if global_names:
            names = ", ".join(global_names)
            message += f" It reads {names} from the notebook, not from its arguments."
    return Feedback(Status.INCORRECT, f"{message} The smallest failing input:{first_failure}")


def _find_misconception(exercise: Exercise, cases: list[Case], results: list[Floats]) -> str:
    """Return the message of the misconception that explains every result, if there is one."""

    def compare_results(function: Callable[..., Any]) -> bool:
        match_count = 0
        for case, actual in zip(cases, results, strict=True):
            call = call_function(function, case.arguments)
            value = _convert_value(call.value, case.expected)
            # Two versions of one mistake can differ where it has no finite value.
            if not isinstance(value, str) and np.isfinite(value).all():
                if not is_close(actual, value, exercise.tolerance):
                    return False
                match_count += not is_close(actual, case.expected, exercise.tolerance)
        return match_count > 0

    for message, function in exercise.misconceptions.items():
        if compare_results(function):
            return message
    return ""


def create_cases(exercise: Exercise) -> list[Case]:
    """Return the inputs on which the expected value is defined, from smallest to largest."""
    inputs, rng = list(exercise.examples), np.random.default_rng(0)
    if exercise.generate_input:
        inputs += [exercise.generate_input(rng) for _ in range(_GENERATED_INPUT_COUNT)]
    cases = []
    for arguments in sorted(inputs, key=lambda arguments: sum(map(np.size, arguments))):
        call = call_function(exercise.expected, arguments)
        if call.error is None:
            cases.append(Case(arguments, np.asarray(call.value, dtype=float)))
        elif not isinstance(call.error, UndefinedError):
            raise call.error
    if not cases:
        raise ValueError("expected is undefined on every input")
    return cases


def _is_placeholder(value: Any) -> bool:
    return value is ... or (isinstance(value, list | tuple) and any(x is ... for x in value))


def _convert_value(value: Any, expected: Floats) -> Floats | str:
    """Return ``value`` in the shape of ``expected``, or else a phrase that describes it."""
    if expected.ndim and isinstance(value, Mapping | ValuesView):
        value = list(value.values() if isinstance(value, Mapping) else value)
    try:
        is_numeric = value is not None and np.asarray(value).dtype.kind not in "USc"
        array = np.array(value, dtype=float) if is_numeric else None
    except Exception:  # any object can be passed
        array = None
    if array is not None:
        is_compatible = array.squeeze().shape == expected.squeeze().shape
        return array.reshape(expected.shape) if is_compatible else _format_shape(array.shape)
    if isinstance(value, list | tuple):
        types = ", ".join(dict.fromkeys(type(x).__name__ for x in value))
        return f"a sequence whose items are not all numbers (types: {types})"
    return "None" if value is None else f"of type {type(value).__name__}"


def _format_shape(shape: tuple[int, ...]) -> str:
    if len(shape) > 1:
        return f"an array of shape {shape}"
    return f"a sequence of length {shape[0]}" if shape else "a single number"


def _format_case(exercise: Exercise, case: Case, printed: str, actual: Any = None) -> str:
    """Return indented lines with the arguments as code, and the results."""
    names = inspect.signature(exercise.expected).parameters
    lines = [
        f"{name} = {_format_argument(x)}" for name, x in zip(names, case.arguments, strict=False)
    ]
    for label, values in {"expected": case.expected, "returned": actual}.items():
        if values is not None:
            lines.append(f"{label}: {np.round(values, 6).tolist()}")
    lines += [f"printed: {line}" for line in printed.splitlines()[:10]]
    return "".join(f"\n  {line}" for line in lines)


def _format_argument(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()})"
    return repr(value.item() if isinstance(value, np.generic) else value)
