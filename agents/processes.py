"""Users' SimPy processes beside the plant's own."""

from collections.abc import Callable, Generator
from typing import Any

import simpy

from floorsweep.agents.caller import Caller
from floorsweep.core.errors import shown

_AFTER_ALL_ELSE = simpy.events.EventPriority(2)  # SimPy's own priorities are 0 and 1


class EndOfInstant(simpy.Event):
    """Happens after `delay`, once all else at that time has."""

    def __init__(self, env: simpy.Environment, delay: float) -> None:
        super().__init__(env)
        self._ok = True
        self._value = None
        env.schedule(self, _AFTER_ALL_ELSE, delay)


def named_process(name: str, process: Generator[Any, Any, Any], caller: Caller) -> Generator[Any, Any, None]:
    """The same process, with its name put on what it does and on what goes wrong in it."""
    resume: Callable[[Any], Any] = process.send
    value = None
    while (event := caller.call(name, _take_turn, resume, value)) is not None:
        try:
            value = yield event
        except Exception as error:
            resume = process.throw
            value = error
        else:
            resume = process.send


def _take_turn(resume: Callable[[Any], Any], value: Any) -> simpy.Event | None:
    """The event for which the process waits next, or None if it has ended."""
    try:
        event = resume(value)
    except StopIteration:
        return None
    if not isinstance(event, simpy.Event):
        raise TypeError(f"it yielded {shown(event)}, not a SimPy event such as env.timeout(5)")
    return event
