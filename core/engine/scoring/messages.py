"""Telling users why their function cannot be compiled, or has given no score, with the line that is to blame."""

import dis
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FrameType, FunctionType
from typing import Any

from floorsweep.core.errors import InputError

NOT_A_NUMBER = "it does not return one number on every path"
CALLS_ITSELF = "it calls itself"
OWN_RANDOMNESS = "it draws random numbers, which no seed would control"
_MOST_LINES = 1_000_000  # that one call may run, when it is called again for a message
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'File "([^"]+)", line (\d+)')
_MISSING_NAME = re.compile(r"(?:NameError: name|has no attribute) '(\w+)'")
_CAUSES = {  # by what Numba says
    r"Untyped global name '(\w+)'": "`{}` is not available in compiled code",
    _MISSING_NAME.pattern: "`{}` is not defined",
    r"Unknown attribute '(\w+)' of type": "`.{}` is not available in compiled code",
    r"Cannot determine Numba type of <class '([\w.]+)'>": "a value of the type {} cannot be used in compiled code",
    r"STORE_GLOBAL|STORE_DEREF|setattr|setitem|lowering \S+#\d+\.": "it changes something, and may only read",
    r"Can't unify return type": NOT_A_NUMBER,
    r"No implementation of function Function\(<[\w -]+ '?([\w.]+)": "`{}` cannot be used on these values",
}


def refusal(function: FunctionType, cause: str, line: int | None = None, file: str | None = None) -> InputError:
    code = function.__code__
    place = f"{Path(file or code.co_filename).name}, line {line or code.co_firstlineno}"
    if not cause.endswith(("?", ".")):
        cause += "."
    rule = "self.score" if function.__name__ == "score" else function.__name__
    return InputError(
        f"{place}: {function.__name__} cannot be compiled: {cause} Use only arithmetic, `if`, loops, `math` and "
        "constants. For any other Python, name a subclass of floorsweep.agents.Worker under `agent`, and give it "
        f"`def choose(self, tasks): return min(tasks, key={rule})`. That is slower."
    )


def compiler_problem(functions: Sequence[FunctionType], error: Exception, known_cause: str | None) -> InputError:
    """For the first of these functions. The others are its helpers."""
    text = _COLOUR.sub("", str(error))
    cause = known_cause or _cause(text)
    if missing := _MISSING_NAME.search(text):  # for which Numba gives no line
        return refusal_at(functions, cause, missing[1])
    for file, line in _PLACE.findall(text):
        if "site-packages" not in file:
            return refusal(functions[0], cause, int(line), file)
    return refusal(functions[0], cause)


def refusal_at(functions: Sequence[FunctionType], cause: str, name: str) -> InputError:
    """At the first line of these functions that uses the name."""
    for function in functions:
        for step in dis.get_instructions(function):
            if step.argval == name and step.positions:
                return refusal(functions[0], cause, step.positions.lineno, function.__code__.co_filename)
    return refusal(functions[0], cause)


def _cause(text: str) -> str:
    for pattern, cause in _CAUSES.items():
        if found := re.search(pattern, text):
            return cause.format(*found.groups())
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")]
    return f"Numba says: {lines[0].strip()}" if lines else "Numba does not say why"


class _Endless(BaseException):
    """No `except Exception` of the user's stops it."""


def failure_of(call: Callable[[], object]) -> str:
    """What goes wrong when the function is called as plain Python."""
    lines = 0

    def count(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal lines
        lines += 1
        if lines > _MOST_LINES:
            raise _Endless
        return count

    earlier = sys.gettrace()
    sys.settrace(count)
    try:
        score = call()
    except _Endless as error:
        return f"does not come to an end{_place_of(error)}"
    except Exception as error:
        return f"raised {type(error).__name__}: {error}{_place_of(error)}"
    finally:
        sys.settrace(earlier)
    return f"gave {score!r} as plain Python, and no number when compiled"


def _place_of(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    return f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
