"""Trying the values of `vary` before anything runs, so that a misspelt one is refused at once.

Reading a large plant takes a while, so many variables are tried together. Only a group that fails is split.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from floorsweep.core.errors import InputError, Place
from floorsweep.sweep.study.document import Changes
from floorsweep.sweep.study.space import Variable


class Refusal(NamedTuple):
    place: Place
    value: Any
    problem: InputError


class ValueCheck:
    """Each listed value and each end of a range must give a valid plant, at least with the others at an end."""

    def __init__(self, variables: Sequence[Variable], check: Callable[[Changes], object]) -> None:
        self._variables = variables
        self._check = check
        self._ends = [{variable.place: variable.values[end] for variable in variables} for end in (-1, 0)]

    def first_refusal(self) -> Refusal | None:
        if not self._variables:
            return None
        problems_at_ends = [self._problem(end) for end in self._ends]
        lists = {variable.place: variable.values for variable in self._variables if not variable.is_number}
        if any(problems_at_ends):
            numbers = [variable for variable in self._variables if variable.is_number]
            lists |= {variable.place: (variable.values[0], variable.values[-1]) for variable in numbers}
        for group in _groups(lists):
            if refusal := self._refusal_in(group):
                return refusal
        return None

    def _problem(self, changes: Changes) -> InputError | None:
        try:
            self._check(changes)
        except InputError as error:
            return error
        return None

    def _refusal_in(self, group: Changes) -> Refusal | None:
        problem = self._problem(group)
        if problem is None:
            return None
        if not all(self._problem({**end, **group}) for end in self._ends):
            return None  # these values only need others to change too
        items = list(group.items())
        if len(items) == 1:
            place, value = items[0]
            return Refusal(place, value, problem)
        half = len(items) // 2
        return self._refusal_in(dict(items[:half])) or self._refusal_in(dict(items[half:]))


def _groups(lists: Mapping[Place, Sequence[Any]]) -> Iterator[Changes]:
    """The same key of different stations, crews or products, with one value each. Those seldom clash."""
    groups: dict[tuple[Place, int], dict[Place, Any]] = {}
    for place, values in lists.items():
        keys = [step for step in place[2:] if isinstance(step, str)]
        kind = (place[0], *keys[:2]) if keys else place
        for position, value in enumerate(values):
            groups.setdefault((kind, position), {})[place] = value
    return iter(groups.values())
