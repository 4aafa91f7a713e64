"""Variables that `sum` constraints tie together.

Their valid combinations are counted in advance, so that enumerating, sampling and searching meet the sums by
construction.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats, Ints
from floorsweep.core.errors import InputError

_MOST_STEPS = 500_000_000  # to count the combinations
_MOST_CELLS = 20_000_000  # to keep the counts
_RESCALE_ABOVE = 2.0**500  # counts are floats, which must not overflow
_RESCALE_BITS = 400


@dataclass(frozen=True)
class Sum:
    """Limits on the total of some variables, which are given by their indexes."""

    members: tuple[int, ...]
    low: float
    high: float


class Choice(NamedTuple):
    """The ways to finish a design from one variable on: with a value before its own, up to its own, and with any."""

    before: float
    through: float
    total: float


def tied_groups(sums: Sequence[Sum]) -> list[set[int]]:
    """The variables that share a sum, directly or through others."""
    groups: list[set[int]] = []
    for total in sums:
        touching = [group for group in groups if group & set(total.members)]
        groups = [group for group in groups if group not in touching]
        groups.append(set(total.members).union(*touching))
    return groups


class TiedVariables:
    """One such group. A combination is a position in the values of each of its `members`.

    Totals are counted in whole units above their least. `_ways[i][s]` is the number of ways to finish a combination
    when the members before the i-th have added up to `s`, which has one coordinate for each sum.
    """

    def __init__(self, values: dict[int, Sequence[float]], sums: Sequence[Sum]) -> None:
        """`values` has those of each member, by its index among all variables."""
        self.members = list(values)
        exact = {member: [Fraction(str(value)) for value in own] for member, own in values.items()}
        least = {member: min(own) for member, own in exact.items()}
        rises = {member: [value - least[member] for value in own] for member, own in exact.items()}
        unit = _common_unit([rise for own in rises.values() for rise in own])
        self._adds = [  # by member, value and sum
            np.outer([int(rise / unit) for rise in own], [member in total.members for total in sums])
            for member, own in rises.items()
        ]
        reachable = np.sum([adds.max(axis=0) for adds in self._adds], axis=0)
        sizes = []
        allowed = []
        for total, top in zip(sums, reachable, strict=True):
            smallest = sum(least[member] for member in total.members)
            highest = min(top, (total.high - smallest) / unit + 1e-9)
            lowest = max((total.low - smallest) / unit - 1e-9, 0)
            sizes.append(int(max(highest, -1) + 1))
            allowed.append(slice(math.ceil(lowest), None))
        self._shape = tuple(sizes)
        self._refuse_too_many_totals()
        finished = np.zeros(self._shape)
        finished[tuple(allowed)] = 1
        self._ways = [finished]
        self.size = self._count_ways()

    def _refuse_too_many_totals(self) -> None:
        totals = math.prod(self._shape)
        values = sum(map(len, self._adds))
        if totals * values > _MOST_STEPS or totals * len(self.members) > _MOST_CELLS:
            raise InputError("these sums allow too many totals to count. Give their variables a larger `step`.")

    def _count_ways(self) -> int:
        """Fill in the ways from the last member to the first, and return the number of combinations."""
        scale = 1
        for adds in reversed(self._adds):
            ways = np.zeros(self._shape)
            fitting = adds[(adds < self._shape).all(axis=1)]
            for add in fitting:
                before = tuple(slice(size - amount) for size, amount in zip(self._shape, add, strict=True))
                after = tuple(slice(amount, None) for amount in add)
                ways[before] += self._ways[0][after]
            if ways.max(initial=0) > _RESCALE_ABOVE:
                ways /= 2.0**_RESCALE_BITS
                scale <<= _RESCALE_BITS
            self._ways.insert(0, ways)
        if self._ways[0].size == 0:
            return 0
        return scale * int(self._ways[0].flat[0])

    def _running_ways(self, index: int, totals: Ints) -> Floats:
        """For each combination so far, the running count of ways over this member's values."""
        after = totals[:, None, :] + self._adds[index]
        fits = (after < self._shape).all(axis=2)
        cells = np.where(fits[..., None], after, 0).transpose(2, 0, 1)
        ways = self._ways[index + 1][tuple(cells)]
        return np.cumsum(np.where(fits, ways, 0), axis=1)

    def numbered(self, ranks: Ints) -> Ints:
        """The combinations at these places in the enumeration of all."""
        rows = np.arange(len(ranks))
        totals = np.zeros((len(ranks), len(self._shape)), np.int64)
        left: Any = ranks
        columns = []
        for index, adds in enumerate(self._adds):
            running = self._running_ways(index, totals)
            chosen = (running <= left[:, None]).sum(axis=1)
            left = left - np.where(chosen > 0, running[rows, chosen - 1], 0)
            totals += adds[chosen]
            columns.append(chosen)
        return np.column_stack(columns)

    def decode(self, points: Floats) -> Ints:
        """Spread points of the unit cube evenly over the combinations."""
        totals = np.zeros((len(points), len(self._shape)), np.int64)
        columns = []
        for index, adds in enumerate(self._adds):
            running = self._running_ways(index, totals)
            mark = np.minimum(points[:, index], 1 - 1e-12) * running[:, -1]
            chosen = (running <= mark[:, None]).sum(axis=1)
            totals += adds[chosen]
            columns.append(chosen)
        return np.column_stack(columns)

    def choices(self, design: Sequence[int]) -> Iterator[Choice]:
        """For each member in turn, in a whole design."""
        totals = np.zeros((1, len(self._shape)), np.int64)
        for index, member in enumerate(self.members):
            chosen = design[member]
            running = [0.0, *self._running_ways(index, totals)[0].tolist()]
            yield Choice(before=running[chosen], through=running[chosen + 1], total=running[-1])
            totals += self._adds[index][chosen]


def _common_unit(amounts: Sequence[Fraction]) -> Fraction:
    """The largest of which all are whole multiples."""
    numerator = math.gcd(*(amount.numerator for amount in amounts))
    denominator = math.lcm(*(amount.denominator for amount in amounts))
    return Fraction(numerator or 1, denominator)
