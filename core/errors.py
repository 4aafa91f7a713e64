"""The two ways a study can fail, each with a message meant for its author."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value in a study."""

_MOST_CHOICES = 24


class InputError(ValueError):
    """Something the user gave is wrong. `place` is a path into the study file."""

    def __init__(self, problem: str, *place: str | int) -> None:
        super().__init__(problem, *place)
        self.problem = problem
        self.place = place

    def __str__(self) -> str:
        if not self.place:
            return self.problem
        return f"{dotted(self.place)}: {self.problem}"


class SimulationError(RuntimeError):
    """A replication could not be finished."""


class Deadlock(SimulationError):
    """Jobs wait for each other in a circle, so that none of them can ever go on."""


@contextmanager
def at(*place: str | int) -> Iterator[None]:
    """Put a place in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(error.problem, *place, *error.place) from None


def dotted(place: Place) -> str:
    """As in stations.weld.buffer."""
    return ".".join(map(str, place))


def shown(value: object) -> str:
    """A value for a message, cut short if it is long."""
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that a name is unknown, and offer the nearest or the choices."""
    names = {choice.casefold(): choice for choice in known}
    if near := difflib.get_close_matches(str(name).casefold(), names, n=1):
        return f"unknown {kind} {shown(name)}. Did you mean '{names[near[0]]}'?"
    if not names:
        return f"unknown {kind} {shown(name)}. None is defined: add it to the study, or remove this."
    choices = ", ".join(list(names.values())[:_MOST_CHOICES])
    if len(names) > _MOST_CHOICES:
        choices += ", ..."
    return f"unknown {kind} {shown(name)}. Use one of: {choices}."
