"""The designs that `vary` and the `sum` constraints allow.

Every variable is a list of values, and a design is one position in each. A continuous range is a fine grid.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError, Place, dotted, shown
from floorsweep.core.fields import Spec, written_as
from floorsweep.core.times import minutes
from floorsweep.sweep.study.document import Changes
from floorsweep.sweep.study.sums import Sum, TiedVariables, tied_groups

Design = tuple[int, ...]
Designs = NDArray[np.int64]
MOST_VALUES = 1_000_000  # of one variable
_GRID = 500  # a continuous range has at least this many values


def _amount(value: Any) -> Any:
    if isinstance(value, str | bool | None):
        return minutes(value)
    return value


Amount = Annotated[int | float, written_as(float | str, _amount)]


class Range(Spec):
    min: Amount
    max: Amount
    step: Annotated[Amount, Field(gt=0)] | None = None
    log: bool = False

    @property
    def is_continuous(self) -> bool:
        is_whole = isinstance(self.min, int) and isinstance(self.max, int)
        return self.step is None and not is_whole

    def values(self) -> list[int | float]:
        low = self.min
        high = self.max
        if low > high:
            raise InputError(f"min {low:g} is above max {high:g}. Swap them.")
        if self.log and (low <= 0 or self.step):
            raise InputError("`log` needs a min above 0, and no `step`.")
        if low == high:
            return [low]
        if self.log:
            return self._logarithmic_values()
        step = self._spacing()
        count = math.floor((high - low) / step + 1e-9) + 1
        if count > MOST_VALUES:
            raise InputError(f"{count:,} values are past the limit of {MOST_VALUES:,}. Give a larger `step`.")
        return [round(low + step * index, 12) for index in range(count)]

    def _spacing(self) -> int | float:
        if self.step:
            return self.step
        if self.is_continuous:
            return 10.0 ** math.floor(math.log10((self.max - self.min) / _GRID))
        return 1

    def _logarithmic_values(self) -> list[int | float]:
        points = np.geomspace(self.min, self.max, 2 * _GRID)[1:-1].tolist()
        if self.is_continuous:
            rounded = [float(f"{point:.3g}") for point in points]
        else:
            rounded = [round(point) for point in points]
        inner = [point for point in rounded if self.min < point < self.max]
        return sorted({self.min, self.max, *inner})


def label(value: Any) -> Any:
    """A value as one cell of a table."""
    if isinstance(value, str | int | float):
        return value
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Variable:
    """One place in the study, and the values to try there. Numbers are in rising order."""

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
        """The values as a table's column: numbers, or else text."""
        if self.is_number:
            return np.array(self.values)
        return np.array([str(label(value)) for value in self.values])

    @cached_property
    def position(self) -> dict[Any, int]:
        """By label."""
        return {cell: index for index, cell in enumerate(self.labels.tolist())}

    def position_of(self, value: Any) -> int | None:
        cell = label(value)
        if not self.is_number:
            cell = str(cell)
        return self.position.get(cell)


class _Move(NamedTuple):
    """From a design to one of its neighbours."""

    variable: int
    way: int  # for a number, 1 is up and -1 is down; for any other variable, the position of the new value
    taker: int | None = None  # the variable that takes up the difference


class Space:
    """All designs. `scaffold` has what each of them needs in the study before its own values can be put in."""

    def __init__(self, variables: list[Variable], sums: list[Sum], scaffold: Changes | None = None) -> None:
        self.variables = variables
        self.sums = sums
        self._scaffold = scaffold or {}
        self._tied: list[TiedVariables] = []
        for group in tied_groups(sums):
            values = {member: variables[member].values for member in sorted(group)}
            self._tied.append(TiedVariables(values, [total for total in sums if total.members[0] in group]))
        in_sums = {member for total in sums for member in total.members}
        self.free = [index for index in range(len(variables)) if index not in in_sums]
        self.size = math.prod(tied.size for tied in self._tied) * math.prod(map(self._count, self.free))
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
        """What must be put into the study to get this design."""
        if not design:
            return {}
        return {**self._scaffold, **self._values(design)}

    def params(self, design: Design) -> dict[str, Any]:
        """The design's values, by the variables' paths."""
        return {dotted(place): value for place, value in self._values(design).items()}

    def locate(self, values: Sequence[Any]) -> Design | None:
        """The design with these values, if the space has it."""
        positions = []
        for variable, value in zip(self.variables, values, strict=True):
            position = variable.position_of(value)
            if position is None:
                return None
            positions.append(position)
        design = tuple(positions)
        return design if design in self else None

    def __contains__(self, design: Design) -> bool:
        if not all(0 <= position < self._count(index) for index, position in enumerate(design)):
            return False
        return all(self._meets(design, total) for total in self.sums)

    def _meets(self, design: Design, total: Sum) -> bool:
        amount: float = sum(self.variables[member].values[design[member]] for member in total.members)
        return total.low - 1e-9 <= amount <= total.high + 1e-9

    def rank(self, design: Design) -> int:
        """The design's place in the enumeration of all."""
        rank = 0
        for tied in self._tied:
            own = sum(choice.before for choice in tied.choices(design))
            rank = rank * tied.size + int(own)
        for index in self.free:
            rank = rank * self._count(index) + design[index]
        return rank

    def numbered(self, ranks: NDArray[np.int64]) -> Designs:
        """The designs at these places in the enumeration of all."""
        designs = np.empty((len(ranks), len(self.variables)), np.int64)
        for index in reversed(self.free):
            ranks, designs[:, index] = np.divmod(ranks, self._count(index))
        for tied in reversed(self._tied):
            ranks, own = np.divmod(ranks, tied.size)
            distinct, back = np.unique(own, return_inverse=True)
            combinations = np.concatenate([tied.numbered(chunk) for chunk in _chunks(distinct)])
            designs[:, tied.members] = combinations[back]
        return designs

    def decode(self, points: Floats) -> Designs:
        """Spread points of the unit cube evenly over the designs."""
        designs = np.empty(points.shape, np.int64)
        for index in self.free:
            designs[:, index] = _positions_at(self.variables[index], points[:, index])
        for tied in self._tied:
            own = points[:, tied.members]
            designs[:, tied.members] = np.concatenate([tied.decode(chunk) for chunk in _chunks(own)])
        return designs

    def encode(self, design: Design) -> list[float]:
        """A point of the unit cube that `decode` takes to this design."""
        point = [(position + 0.5) / self._count(index) for index, position in enumerate(design)]
        for index, variable in enumerate(self.variables):
            if variable.log and len(variable.values) > 1:
                low = variable.values[0]
                high = variable.values[-1]
                point[index] = math.log(variable.values[design[index]] / low) / math.log(high / low)
        for tied in self._tied:
            for member, choice in zip(tied.members, tied.choices(design), strict=True):
                point[member] = (choice.before + choice.through) / 2 / choice.total
        return point

    def sample(self, method: str, count: int, seed: int) -> Designs:
        """Distinct designs from a Sobol or Latin hypercube sample."""
        from scipy.stats import qmc

        if method == "sobol":
            power = math.ceil(math.log2(count))
            points = qmc.Sobol(len(self.variables), rng=seed).random_base2(power)[:count]
        else:
            points = qmc.LatinHypercube(len(self.variables), rng=seed).random(count)
        designs = self.decode(points)
        _, firsts = np.unique(designs, axis=0, return_index=True)
        return designs[np.sort(firsts)]

    def neighbours(self, design: Design, reach: float, most: int, rng: np.random.Generator) -> list[Design]:
        """One variable moved, or an amount passed between two of a sum; a random `most` of them if there are more.

        A move spans `reach` of the variable's range, and at least one value.
        """
        found: dict[Design, None] = {}
        for index in rng.permutation(len(self._moves))[: 20 * most]:
            other = self._moved(design, self._moves[index], reach)
            if other != design and other in self:
                found[other] = None
            if len(found) == most:
                break
        return list(found)

    def _moved(self, design: Design, move: _Move, reach: float) -> Design:
        """The result may lie outside the space."""
        variable = self.variables[move.variable]
        old = design[move.variable]
        new = move.way
        if variable.is_number:
            stride = max(1, round(reach * len(variable.values)))
            new = min(max(old + move.way * stride, 0), len(variable.values) - 1)
        other = list(design)
        other[move.variable] = new
        if move.taker is not None:
            taker = self.variables[move.taker]
            gained = taker.values[design[move.taker]] + variable.values[old] - variable.values[new]
            other[move.taker] = taker.position.get(round(gained, 12), -1)
        return tuple(other)

    @cached_property
    def _moves(self) -> list[_Move]:
        moves = []
        for index, variable in enumerate(self.variables):
            ways = (-1, 1) if variable.is_number else range(len(variable.values))
            moves += [_Move(index, way) for way in ways]
        for tied in self._tied:
            moves += [_Move(giver, way=-1, taker=taker) for giver, taker in permutations(tied.members, 2)]
        return moves


def _positions_at(variable: Variable, shares: Floats) -> NDArray[Any]:
    """The positions at these shares of the way through a variable's values."""
    if not variable.log:
        count = len(variable.values)
        return np.minimum(shares * count, count - 1)
    low = variable.values[0]
    high = variable.values[-1]
    values = variable.labels.astype(float)
    borders = np.sqrt(values[:-1] * values[1:])
    return np.asarray(np.searchsorted(borders, low * (high / low) ** shares))


def _chunks(rows: NDArray[Any]) -> list[NDArray[Any]]:
    return [rows[start : start + 2048] for start in range(0, len(rows), 2048)]


def choices(place: Place, values: list[Any]) -> Variable:
    """The variable for a list in `vary`."""
    if not values:
        raise InputError("the list is empty. Give the values to try.")
    variable = Variable(place, values)
    for index, cell in enumerate(variable.labels.tolist()):
        if variable.position.get(cell, index) != index:
            raise InputError(f"{shown(values[index])} is listed twice. Remove one.")
    if variable.is_number:
        return Variable(place, sorted(values))
    return variable
