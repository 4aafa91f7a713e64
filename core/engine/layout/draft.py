"""The kernel's tables while they are being filled, and the rows that many others share: times and calendars."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from floorsweep.core.compiler.memory import as_array
from floorsweep.core.compiler.rows import Row
from floorsweep.core.engine.layout.gauges import Gauges
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, TICKS_PER_WEEK, Family
from floorsweep.core.model.distributions import Distribution
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import ticks


@cache
def salt(*source: object) -> int:
    """A number for a source of randomness, from its name alone."""
    return int.from_bytes(blake2b(repr(source).encode(), digest_size=8).digest()) >> 2


def numbered(names: Iterable[str | None]) -> defaultdict[str | None, int]:
    """Each name's row. Any other name, and None, gives NONE."""
    return defaultdict(lambda: NONE, {name: index for index, name in enumerate(names)})


def ticks_or(minutes: float | None, default: int) -> int:
    return default if minutes is None else ticks(minutes)


def _described(time: Distribution, unit: float) -> state.Dist:
    mean = round(time.average * unit)
    if time.is_fixed:
        return state.Dist(family=Family.CONSTANT, mean=mean)
    a, b, c = time.coefficients(unit)
    return state.Dist(family=Family[time.dist.upper()], mean=mean, a=a, b=b, c=c)


def dist_row(time: Distribution, unit: float = TICKS_PER_MINUTE) -> np.void:
    """To take the place of a row of `dists`. Measured times cannot, since their values lie in another table."""
    row: np.void = as_array(state.Dist, [_described(time, unit)])[0]
    return row


class KnownDist(NamedTuple):
    row: int
    time: Distribution  # keeping it keeps its id unique


class Draft:
    def __init__(self, factory: Factory) -> None:
        self.factory = factory
        self.plant = factory.plant
        self.gauges = Gauges(self.plant)
        self.stations = numbered(self.plant.stations)
        self.crews = numbered(self.plant.crews)
        self.products = numbered(factory.parts_first)
        self.rows = defaultdict[type[Row], list[Row]](list)
        self.indices: list[int] = []
        self.reals = array("d")
        self.results: list[float] = []  # of the instructions, at the start
        self.known_dists: dict[tuple[int, float], KnownDist] = {}  # by the distribution's id, and its unit
        self._calendars: dict[tuple[str, ...], int] = {}

    def count(self, kind: type[Row]) -> int:
        """The rows so far, and so the index that the next will get."""
        return len(self.rows[kind])

    def add(self, row: Row) -> int:
        """To the table of its class. Returns its index there."""
        rows = self.rows[type(row)]
        rows.append(row)
        return len(rows) - 1

    def add_indices(self, values: Iterable[int]) -> int:
        """Returns where the first is."""
        first = len(self.indices)
        self.indices += values
        return first

    def add_reals(self, values: Iterable[float]) -> int:
        """Returns where the first is."""
        first = len(self.reals)
        self.reals.extend(values)
        return first

    def dist(self, time: Distribution | None, unit: float = TICKS_PER_MINUTE) -> int:
        """A distribution's row, which is added on its first use."""
        if time is None:
            return NONE
        key = (id(time), unit)
        if key not in self.known_dists:
            row = _described(time, unit)
            if row.family == Family.EMPIRICAL:
                row.a = self.add_reals(value * unit for value in sorted(time.values))
                row.b = len(time.values)
            self.known_dists[key] = KnownDist(self.add(row), time)
        return self.known_dists[key].row

    def calendar(self, shifts: list[str]) -> int:
        """The row for these shifts together, which is added on its first use. NONE stands for always."""
        if not shifts:
            return NONE
        key = tuple(sorted(shifts))
        if key not in self._calendars:
            self._calendars[key] = self._add_calendar(self.factory.timetable(shifts))
        return self._calendars[key]

    def _add_calendar(self, edges: list[int]) -> int:
        starts_on = edges[0] == 0
        turns = edges
        if starts_on and edges[-1] == TICKS_PER_WEEK:  # it stays on from one week into the next
            turns = edges[1:-1]
        elif starts_on:
            turns = [*edges[1:], TICKS_PER_WEEK]
        return self.add(state.Calendar(first_time=self.add_indices(turns), times=len(turns), starts_on=starts_on))
