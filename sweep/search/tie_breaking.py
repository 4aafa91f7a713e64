"""Which of two designs is to be preferred where their results cannot be told apart."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from floorsweep.sweep.study.space import Design, Variable, label
from floorsweep.sweep.study.study import Study

# The keys that count things which must be bought or paid, by what they add to: the dearest kind first.
_KINDS = {"machines": 0, "size": 0, "workers": 0, "count": 1, "wip_limit": 1, "buffer": 2, "capacity": 2}
_UNLIMITED = 1e12  # places


class Size(NamedTuple):
    """The smaller is preferred, field by field."""

    counts: tuple[float, ...]  # machines and workers, then pallets, then places
    changes: int  # of the other variables, from the design as written; those that share a fixed sum count as one
    distance: float  # of the other numbers from the design as written, in shares of their ranges


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _kind(variable: Variable) -> int | None:
    """None for a variable that counts nothing. What the parameters of the user's own code mean is not known."""
    if "params" in variable.place or "weights" in variable.place:
        return None
    if not all(_is_number(value) or value in ("unlimited", None) for value in variable.values):
        return None
    return _KINDS.get(str(variable.place[-1]))


class TieBreaker:
    """Counts are best small. Any other variable is best as written, or as near to that as can be."""

    def __init__(self, study: Study) -> None:
        self._variables = study.space.variables
        self._written = study.base_values
        fixed = [list(total.members) for total in study.space.sums if total.low == total.high]
        self._tied = {index for members in fixed for index in members}
        self._kinds = [_kind(variable) for variable in self._variables]
        for index in self._tied:
            self._kinds[index] = None
        alone = [[index] for index in range(len(self._variables)) if index not in self._tied]
        self.groups = sorted([*alone, *fixed], key=self._urgency)
        """The variables that must move together, in the order in which to simplify them."""
        self.burdens = cache(self._burdens)
        self.size = cache(self._size)

    def _urgency(self, group: list[int]) -> float:
        kind = self._kinds[group[0]]
        return math.inf if kind is None else kind

    def is_count(self, index: int) -> bool:
        """Whether the variable counts things that must be bought or paid."""
        return self._kinds[index] is not None

    def _burdens(self, index: int) -> list[float]:
        """For each of a variable's values, how much speaks against it."""
        variable = self._variables[index]
        written = self._written[index]
        if self.is_count(index):
            return [value if _is_number(value) else _UNLIMITED for value in variable.values]
        if variable.is_number and _is_number(written):
            span = (variable.values[-1] - variable.values[0]) or 1
            return [abs(value - written) / span for value in variable.values]
        return [0.0 if label(value) == label(written) else 1.0 for value in variable.values]

    def simplest(self, design: Design) -> Design:
        """Each variable at its best value, whether or not the sums allow that. Of equal values, the design's own."""
        positions = []
        for index, position in enumerate(design):
            burdens = self.burdens(index)
            best = int(np.argmin(burdens))
            positions.append(best if burdens[best] < burdens[position] else position)
        return tuple(positions)

    def between(self, index: int, start: int, stop: int) -> list[int]:
        """The positions on the way from one value of a variable to a less simple one, which is left out."""
        burdens = self.burdens(index)
        if self._variables[index].is_number:
            way = range(start, stop, 1 if start < stop else -1)
            return [position for position in way if burdens[position] < burdens[stop]]
        found = [position for position, burden in enumerate(burdens) if burdens[start] <= burden < burdens[stop]]
        return sorted(found, key=burdens.__getitem__)

    def _size(self, design: Design) -> Size:
        counts = [0.0, 0.0, 0.0]
        changes = 0
        distance = 0.0
        for group in self.groups:
            burden = sum(self.burdens(index)[design[index]] for index in group)
            if (kind := self._kinds[group[0]]) is not None:
                counts[kind] += burden
            elif burden > 0:
                changes += 1
                if group[0] not in self._tied:
                    distance += burden
        return Size(tuple(counts), changes, round(distance, 12))

    def is_simpler(self, design: Design, other: Design) -> bool:
        """By enough to be worth a doubtful loss: it needs fewer things, or is the other with some change undone."""
        own = self.size(design)
        others = self.size(other)
        if own.counts != others.counts:
            return own.counts < others.counts
        pairs = enumerate(zip(design, other, strict=True))
        is_nearer = all(self.burdens(index)[mine] <= self.burdens(index)[theirs] for index, (mine, theirs) in pairs)
        return is_nearer and own.changes < others.changes
