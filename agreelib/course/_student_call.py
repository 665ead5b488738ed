"""Call a student's function on a copy of its input, and record what happened."""

import contextlib
import copy
import dis
import inspect
import io
import linecache
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

_MAX_PRINTED_CHARACTERS = 400
# From a pattern in an exception's message to the usual remedy.
_REMEDIES = {
    r"bitwise_xor|operand type\(s\) for \^": "A power is written x**2, not x^2.",
    r"(int|float|ndarray)\d*' object is not callable": "A product needs its *, as in k * (k - 1).",
    r"ndarray' object has no attribute": "The arguments are NumPy arrays, not pandas objects.",
    r"Cannot cast ufunc": "An integer array cannot store floats: write x = x / y, not x /= y.",
    r"truth value of an array": "Combine arrays of conditions with &, | or np.where.",
}


@dataclass
class Call:
    """The outcome of one call."""

    value: Any = None
    error: BaseException | None = None
    error_message: str = ""  # set by `iterate_calls`
    printed: str = ""
    uses_agreelib: bool = False


class _BoundedOutput(io.StringIO):
    """Discards text beyond a limit, so that printing in an infinite loop uses no memory."""

    def write(self, text: str) -> int:
        super().write(text[: max(_MAX_PRINTED_CHARACTERS - self.tell(), 0)])
        return len(text)


def call_function(
    function: Callable[..., Any], arguments: tuple[Any, ...], *, detect_agreelib: bool = False
) -> Call:
    """Capture the value, exception and output. ``detect_agreelib`` slows the call."""
    call, output, previous_profiler = Call(), _BoundedOutput(), sys.getprofile()

    def inspect_frame(frame: FrameType, event: str, _: Any) -> None:
        module = frame.f_globals.get("__name__", "") if event == "call" else ""
        if module.startswith("agreelib.") and not module.startswith("agreelib.course"):
            call.uses_agreelib = True

    arguments = copy.deepcopy(arguments)
    with (
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            if detect_agreelib:
                sys.setprofile(inspect_frame)
            call.value = function(*arguments)
        except BaseException as error:  # KeyboardInterrupt and SystemExit too
            call.error = error
        finally:
            if detect_agreelib:
                sys.setprofile(previous_profiler)
    call.printed = output.getvalue().strip()
    return call


def iterate_calls(
    function: Callable[..., Any], inputs: Sequence[tuple[Any, ...]], *, allow_agreelib: bool
) -> Iterator[Call]:
    """Call a student's function on each argument tuple, up to the first exception."""
    for index, arguments in enumerate(inputs):
        detect_agreelib = not allow_agreelib and index in (0, len(inputs) - 1)
        call = call_function(function, arguments, detect_agreelib=detect_agreelib)
        if call.error is not None:
            call.error_message = format_error(function, call.error)
        yield call
        if call.error is not None:
            return


def format_error(function: Callable[..., Any], error: BaseException) -> str:
    """Return the cause of ``error``, and the innermost line of the student's own code."""
    if isinstance(error, KeyboardInterrupt):
        text = "Your function was interrupted. Check that each loop ends."
    else:
        message = re.sub(r" at 0x[0-9a-fA-F]+", "", str(error))[:300]
        text = f"Your function raised {type(error).__name__}: {message}".rstrip(": ")
        for pattern, remedy in _REMEDIES.items():
            if re.search(pattern, message):
                text = f"{text.rstrip('.')}. {remedy}"
    namespace = getattr(inspect.unwrap(getattr(function, "func", function)), "__globals__", None)
    frames = [x for x in traceback.walk_tb(error.__traceback__) if x[0].f_globals is namespace]
    if frames:
        frame, line_number = frames[-1]
        source = linecache.getline(frame.f_code.co_filename, line_number).strip()
        text += f"\n  line {line_number}: {source}".rstrip(": ")
    return text


def list_global_variables(function: Callable[..., Any]) -> list[str]:
    """Return the global variables that ``function`` reads, except modules and functions."""
    if not inspect.isfunction(function):
        return []
    names = {x.argval for x in dis.get_instructions(function) if x.opname == "LOAD_GLOBAL"}
    values = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    return sorted(name for name, x in values.items() if not (callable(x) or inspect.ismodule(x)))
