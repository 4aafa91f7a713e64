"""Trying the values of `vary` before anything runs, so that a misspelt one is refused at once.

Reading a large plant takes a while, so many variables are tried together. Only a group that fails is split.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from floorsweep.core.errors import InputError, Place
from floorsweep.sweep.study.space import Variable

Changes = Mapping[Place, Any]


class Refusal(NamedTuple):
    place: Place
    value: Any
    problem: InputError


class Trials:
    """Each listed value and each end of a range must give a valid plant, at least with the others at an end."""

    def __init__(self, variables: Sequence[Variable], check: Callable[[Changes], object]) -> None:
        self._variables = variables
        self._check = check
        self._ends = [{variable.place: variable.values[end] for variable in variables} for end in (-1, 0)]

    def first_refusal(self) -> Refusal | None:
        if not self._variables:
            return None
        problems_at_ends = [self._problem(end) for end in self._ends]
        lists = {v.place: v.values for v in self._variables if not v.is_number}
        if any(problems_at_ends):
            lists |= {v.place: (v.values[0], v.values[-1]) for v in self._variables if v.is_number}
        return next(filter(None, map(self._refusal_in, _groups(lists))), None)

    def _problem(self, changes: Changes) -> InputError | None:
        try:
            self._check(changes)
        except InputError as error:
            return error
        return None

    def _refusal_in(self, group: Changes) -> Refusal | None:
        problem = self._problem(group)
        if problem is None or not all(self._problem({**end, **group}) for end in self._ends):
            return None
        items = list(group.items())
        if len(items) == 1:
            return Refusal(*items[0], problem)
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
