"""A plant's shape: what its describing fields hold, as far as their declarations count that as shape."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Ints
from floorsweep.core.compiler.memory import Block
from floorsweep.core.compiler.places import Place, places
from floorsweep.core.compiler.rows import UNLIMITED, Detail, Role, Row

_PLAIN_REALS = np.array([0.0, 1.0, -1.0]).view(np.int64)  # these switch things off. Other reals are no part of a shape


class Line(NamedTuple):
    """Values that rise evenly with the index of their row, as the stations of a line's machines do."""

    first: int
    slope: int


class Fact(NamedTuple):
    """What holds for one place in every row. Reals count by their bits."""

    low: int
    high: int
    line: Line | None = None

    def joined(self, other: "Fact") -> "Fact":
        """What holds wherever either does."""
        line = self.line if self.line == other.line else None
        return Fact(min(self.low, other.low), max(self.high, other.high), line)


ANYTHING = Fact(-(1 << 63), (1 << 63) - 1)


@dataclass(frozen=True)
class Shape:
    root: type[Row]
    facts: Mapping[str, Fact]  # by path, of every describing field. An empty table has none

    @classmethod
    def general(cls, root: type[Row]) -> "Shape":
        """The shape that every plant has."""
        return cls(root, {place.path: ANYTHING for place in _describing(root)})

    @classmethod
    def of(cls, block: Block) -> "Shape":
        facts = {}
        for place in _describing(block.kind):
            values = block.column(place)
            if len(values):
                facts[place.path] = _fact(place, values)
        return cls(block.kind, facts)

    def joined(self, other: "Shape") -> "Shape":
        """The narrowest shape that the plants of both have."""
        facts = {**self.facts, **other.facts}
        for path in self.facts.keys() & other.facts.keys():
            facts[path] = self.facts[path].joined(other.facts[path])
        return Shape(self.root, facts)

    def constant(self, path: str) -> int | None:
        """The value that a describing field has in every row, if there is one."""
        fact = self.facts.get(path, ANYTHING)
        return fact.low if fact.low == fact.high else None

    @cached_property
    def is_general(self) -> bool:
        return all(fact == ANYTHING for fact in self.facts.values())

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(self.facts.items())).encode()).hexdigest()[:16]


def _describing(root: type[Row]) -> list[Place]:
    return [place for place in places(root).values() if place.field.role is Role.DESCRIBES]


def _fact(place: Place, values: Ints) -> Fact:
    if place.field.detail is Detail.NOTHING:
        return ANYTHING
    low = int(values.min())
    high = int(values.max())
    if place.field.kind is float:
        return Fact(low, high) if low == high and low in _PLAIN_REALS else ANYTHING
    if place.field.detail is Detail.PRESENCE:
        return _presence(low).joined(_presence(high))
    return Fact(low, high, _line(values))


def _presence(amount: int) -> Fact:
    return Fact(1, UNLIMITED - 1) if 0 < amount < UNLIMITED else Fact(amount, amount)


def _line(values: Ints) -> Line | None:
    slopes = np.diff(values)
    if len(slopes) == 0 or slopes[0] == 0 or (slopes != slopes[0]).any():
        return None
    return Line(int(values[0]), int(slopes[0]))
