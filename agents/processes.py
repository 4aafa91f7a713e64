"""Users' SimPy processes beside the plant's own."""

from collections.abc import Callable, Generator
from typing import Any

import simpy

from floorsweep.core.errors import shown


class Last(simpy.Event):
    """Happens after `delay`, once all else at that time has."""

    def __init__(self, env: simpy.Environment, delay: float) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        env.schedule(self, simpy.events.EventPriority(2), delay)


def _turn(resume: Callable[[Any], Any], value: Any) -> simpy.Event | None:
    try:
        event = resume(value)
    except StopIteration:
        return None
    if not isinstance(event, simpy.Event):
        raise TypeError(f"it yielded {shown(event)}, not a SimPy event such as env.timeout(5)")
    return event


def guarded(process: Generator[Any, Any, Any], call: Callable[..., Any]) -> Generator[Any, Any, None]:
    """The same process, with each of its turns taken through `call`, which puts its name on what it does."""
    resume: Callable[[Any], Any] = process.send
    value = None
    while (event := call(_turn, resume, value)) is not None:
        try:
            resume, value = process.send, (yield event)
        except Exception as error:
            resume, value = process.throw, error
