"""The designs that `vary` and the `sum` constraints allow.

Every variable is a list of values, and a design is one position in each. A continuous range is a fine grid.
Variables that share a sum form a knot, whose valid combinations are counted in advance, so that enumerating,
sampling and searching meet the sums by construction.
"""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import permutations
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError, Place, dotted, shown
from floorsweep.core.fields import Spec, written_as
from floorsweep.core.times import minutes

Design = tuple[int, ...]
Designs = NDArray[np.int64]
MOST_VALUES = 1_000_000  # of one variable
_MOST_STEPS = 500_000_000  # to count a knot's combinations
_GRID = 500  # a continuous range has at least this many values


def _amount(value: Any) -> Any:
    return minutes(value) if isinstance(value, str | bool) or value is None else value


Amount = Annotated[int | float, written_as(float | str, _amount)]


class Range(Spec):
    min: Amount
    max: Amount
    step: Annotated[Amount, Field(gt=0)] | None = None
    log: bool = False

    @property
    def is_continuous(self) -> bool:
        return self.step is None and not (isinstance(self.min, int) and isinstance(self.max, int))

    def values(self) -> list[int | float]:
        low, high = self.min, self.max
        if low > high:
            raise InputError(f"min {low:g} is above max {high:g}. Swap them.")
        if self.log and (low <= 0 or self.step):
            raise InputError("`log` needs a min above 0, and no `step`.")
        if low == high:
            return [low]
        if self.log:
            points = np.geomspace(low, high, 2 * _GRID)[1:-1].tolist()
            rounded = (float(f"{x:.3g}") if self.is_continuous else round(x) for x in points)
            return sorted({low, high, *(x for x in rounded if low < x < high)})
        step = self.step or (10.0 ** math.floor(math.log10((high - low) / _GRID)) if self.is_continuous else 1)
        count = math.floor((high - low) / step + 1e-9) + 1
        if count > MOST_VALUES:
            raise InputError(f"{count:,} values are past the limit of {MOST_VALUES:,}. Give a larger `step`.")
        return [round(low + step * index, 12) for index in range(count)]


def label(value: Any) -> Any:
    """A value as one cell of a table."""
    return value if isinstance(value, str | int | float) else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Variable:
    place: Place
    values: Sequence[Any]
    continuous: bool = False
    log: bool = False

    @cached_property
    def path(self) -> str:
        return dotted(self.place)

    @cached_property
    def is_number(self) -> bool:
        return all(isinstance(value, int | float) and not isinstance(value, bool) for value in self.values)

    @cached_property
    def labels(self) -> NDArray[Any]:
        return np.array(self.values if self.is_number else [str(label(value)) for value in self.values])

    @cached_property
    def position(self) -> dict[Any, int]:
        return {cell: index for index, cell in enumerate(self.labels.tolist())}

    def position_of(self, value: Any) -> int | None:
        return self.position.get(label(value) if self.is_number else str(label(value)))


@dataclass(frozen=True)
class Sum:
    members: tuple[int, ...]
    low: float
    high: float


class _Knot:
    """`ways[i][s]` counts the ways to finish a design when the variables before the i-th have added up to `s`."""

    def __init__(self, members: list[int], variables: Sequence[Variable], sums: list[Sum]) -> None:
        self.members = members
        exact = [[Fraction(str(value)) for value in variables[member].values] for member in members]
        steps = [value - min(values) for values in exact for value in values]
        unit = Fraction(math.gcd(*(s.numerator for s in steps)) or 1, math.lcm(*(s.denominator for s in steps)))
        self.adds = [  # by variable, value and sum
            np.outer([int((value - low) / unit) for value in values], [member in s.members for s in sums])
            for member, values, low in zip(members, exact, map(min, exact), strict=True)
        ]
        least = [sum(min(values) for m, values in zip(members, exact, strict=True) if m in s.members) for s in sums]
        most = np.sum([adds.max(axis=0) for adds in self.adds], axis=0)
        limits = [(s.low - low, s.high - low) for s, low in zip(sums, least, strict=True)]
        self.shape = tuple(
            int(max(min(top, high / unit + 1e-9), -1) + 1) for top, (_, high) in zip(most, limits, strict=True)
        )
        if math.prod(self.shape) * len(steps) > _MOST_STEPS or math.prod(self.shape) * len(members) > 2e7:
            raise InputError("these sums allow too many totals to count. Give their variables a larger `step`.")
        last = np.zeros(self.shape)
        last[tuple(slice(math.ceil(max(low / unit - 1e-9, 0)), None) for low, _ in limits)] = 1
        self.ways, self.size = [last], 1
        for adds in reversed(self.adds):
            ways = np.zeros(self.shape)
            for add in adds[(adds < self.shape).all(axis=1)]:
                kept = tuple(slice(size - a) for size, a in zip(self.shape, add, strict=True))
                ways[kept] += self.ways[0][tuple(slice(a, None) for a in add)]
            if ways.max(initial=0) > 2.0**500:
                ways, self.size = ways / 2.0**400, self.size << 400
            self.ways.insert(0, ways)
        self.size *= int(self.ways[0].flat[0]) if self.ways[0].size else 0

    def _options(self, index: int, totals: NDArray[np.int64]) -> Floats:
        """For each design so far, the running count of ways over this variable's values."""
        after = totals[:, None, :] + self.adds[index]
        fits = (after < self.shape).all(axis=2)
        ways = self.ways[index + 1][tuple(np.where(fits[..., None], after, 0).transpose(2, 0, 1))]
        return np.cumsum(ways * fits, axis=1)

    def decode(self, points: Floats | None, ranks: NDArray[np.int64] | None = None) -> Designs:
        """From points of the unit cube, or from ranks in the order of enumeration."""
        count = len(ranks if points is None else points)  # type: ignore[arg-type]
        totals, rows = np.zeros((count, len(self.shape)), np.int64), np.arange(count)
        designs = np.empty((count, len(self.members)), np.int64)
        for index, adds in enumerate(self.adds):
            running = self._options(index, totals)
            mark: Any = ranks if points is None else np.minimum(points[:, index], 1 - 1e-12) * running[:, -1]
            designs[:, index] = chosen = (running <= mark[:, None]).sum(axis=1)
            ranks = mark - np.where(chosen > 0, running[rows, chosen - 1], 0)
            totals += adds[chosen]
        return designs

    def path(self, design: Sequence[int]) -> Iterator[tuple[float, float, float]]:
        """For each variable: the ways before its value, those up to and with it, and all."""
        totals = np.zeros((1, len(self.shape)), np.int64)
        for index, chosen in enumerate(design):
            running = [0.0, *self._options(index, totals)[0].tolist()]
            yield running[chosen], running[chosen + 1], running[-1]
            totals += self.adds[index][chosen]


class Space:
    """`frame` has what every design needs in the study before its own values can be put in."""

    def __init__(self, variables: list[Variable], sums: list[Sum], frame: Mapping[Place, Any] | None = None) -> None:
        self.variables = variables
        self.sums = sums
        self.frame = frame or {}
        groups: list[set[int]] = []
        for total in sums:
            touching = [group for group in groups if group & set(total.members)]
            groups = [group for group in groups if group not in touching] + [set(total.members).union(*touching)]
        self.knots = [_Knot(sorted(g), variables, [s for s in sums if s.members[0] in g]) for g in groups]
        self.free = [index for index in range(len(variables)) if not any(index in group for group in groups)]
        self.size = math.prod(knot.size for knot in self.knots) * math.prod(self._count(index) for index in self.free)
        if self.size == 0:
            raise InputError("no design meets the `sum` constraints. Widen them, or the ranges in `vary`.")

    def _count(self, index: int) -> int:
        return len(self.variables[index].values)

    @property
    def is_continuous(self) -> bool:
        return any(variable.continuous for variable in self.variables)

    def _values(self, design: Design) -> dict[Place, Any]:
        return {variable.place: variable.values[index] for variable, index in zip(self.variables, design, strict=False)}

    def changes(self, design: Design) -> dict[Place, Any]:
        return {**self.frame, **self._values(design)} if design else {}

    def params(self, design: Design) -> dict[str, Any]:
        return {dotted(place): value for place, value in self._values(design).items()}

    def locate(self, values: Sequence[Any]) -> Design | None:
        """The design with these values, if the space has it."""
        positions = [variable.position_of(value) for variable, value in zip(self.variables, values, strict=True)]
        design = tuple(-1 if position is None else position for position in positions)
        return design if design in self else None

    def __contains__(self, design: Design) -> bool:
        if not all(0 <= position < self._count(index) for index, position in enumerate(design)):
            return False
        totals = (sum(self.variables[m].values[design[m]] for m in total.members) for total in self.sums)
        return all(s.low - 1e-9 <= total <= s.high + 1e-9 for s, total in zip(self.sums, totals, strict=True))

    def rank(self, design: Design) -> int:
        rank = 0
        for knot in self.knots:
            rank = rank * knot.size + int(sum(before for before, _, _ in knot.path([design[m] for m in knot.members])))
        for index in self.free:
            rank = rank * self._count(index) + design[index]
        return rank

    def numbered(self, ranks: NDArray[np.int64]) -> Designs:
        """The designs at these places in the enumeration of all."""
        designs = np.empty((len(ranks), len(self.variables)), np.int64)
        for index in reversed(self.free):
            ranks, designs[:, index] = np.divmod(ranks, self._count(index))
        for knot in reversed(self.knots):
            ranks, own = np.divmod(ranks, knot.size)
            distinct, back = np.unique(own, return_inverse=True)
            designs[:, knot.members] = np.concatenate([knot.decode(None, part) for part in _blocks(distinct)])[back]
        return designs

    def decode(self, points: Floats) -> Designs:
        """Spread points of the unit cube evenly over the designs."""
        designs = np.empty(points.shape, np.int64)
        for index in self.free:
            count, variable = self._count(index), self.variables[index]
            designs[:, index] = np.minimum(points[:, index] * count, count - 1)
            if variable.log:
                wanted = variable.values[0] * (variable.values[-1] / variable.values[0]) ** points[:, index]
                designs[:, index] = np.searchsorted(np.sqrt(variable.labels[:-1] * 1.0 * variable.labels[1:]), wanted)
        for knot in self.knots:
            designs[:, knot.members] = np.concatenate([knot.decode(part) for part in _blocks(points[:, knot.members])])
        return designs

    def encode(self, design: Design) -> list[float]:
        point = [(position + 0.5) / self._count(index) for index, position in enumerate(design)]
        for index, variable in enumerate(self.variables):
            if variable.log and len(variable.values) > 1:
                low, high = variable.values[0], variable.values[-1]
                point[index] = math.log(variable.values[design[index]] / low) / math.log(high / low)
        for knot in self.knots:
            for member, (before, through, ways) in zip(
                knot.members, knot.path([design[m] for m in knot.members]), strict=True
            ):
                point[member] = (before + through) / 2 / ways
        return point

    def sample(self, method: str, count: int, seed: int) -> Designs:
        """Distinct designs from a Sobol or Latin hypercube sample."""
        from scipy.stats import qmc

        if method == "sobol":
            points = qmc.Sobol(len(self.variables), rng=seed).random_base2(math.ceil(math.log2(count)))[:count]
        else:
            points = qmc.LatinHypercube(len(self.variables), rng=seed).random(count)
        designs = self.decode(points)
        return designs[np.sort(np.unique(designs, axis=0, return_index=True)[1])]

    def neighbours(self, design: Design, reach: float, most: int, rng: np.random.Generator) -> list[Design]:
        """One variable moved, or an amount passed between two of a sum; a random `most` of them if there are more.

        A move spans `reach` of the variable's range, and at least one value.
        """
        found: dict[Design, None] = {}
        for move in rng.permutation(len(self._moves))[: 20 * most]:
            index, way, taker = self._moves[move]
            giver, other = self.variables[index], list(design)
            stride = max(1, round(reach * len(giver.values)))
            other[index] = min(max(design[index] + way * stride, 0), len(giver.values) - 1) if giver.is_number else way
            if taker is not None:
                values = self.variables[taker].values
                gained = values[design[taker]] + giver.values[design[index]] - giver.values[other[index]]
                other[taker] = self.variables[taker].position.get(round(gained, 12), -1)
            if tuple(other) != design and tuple(other) in self:
                found[tuple(other)] = None
            if len(found) == most:
                break
        return list(found)

    @cached_property
    def _moves(self) -> list[tuple[int, int, int | None]]:
        """A variable, a direction or another choice, and the variable that takes up the difference."""
        ways = [(-1, 1) if variable.is_number else range(len(variable.values)) for variable in self.variables]
        pairs = [(giver, -1, taker) for knot in self.knots for giver, taker in permutations(knot.members, 2)]
        return [*((index, way, None) for index in range(len(ways)) for way in ways[index]), *pairs]


def _blocks(rows: NDArray[Any]) -> list[NDArray[Any]]:
    return [rows[start : start + 2048] for start in range(0, len(rows), 2048)]


def choices(place: Place, values: list[Any]) -> Variable:
    variable = Variable(place, values)
    if not values:
        raise InputError("the list is empty. Give the values to try.")
    if len(variable.position) < len(values):
        twice = next(value for index, value in enumerate(values) if variable.position[variable.labels[index]] != index)
        raise InputError(f"{shown(twice)} is listed twice. Remove one.")
    return Variable(place, sorted(values)) if variable.is_number else variable
