"""Checking that a block has a shape. Fitted machine code would give wrong results on any other, so every run asks."""

from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Ints
from floorsweep.core.compiler.jit import compiled, entry, load
from floorsweep.core.compiler.memory import Block
from floorsweep.core.compiler.places import extent_path, places
from floorsweep.core.compiler.rows import CELL
from floorsweep.core.compiler.shape import ANYTHING, Fact, Line, Shape

_IN_ROOT = -1


class _Rule(NamedTuple):
    """A fact, and where to find the cells that it is about."""

    size_cell: int  # of the table, or _IN_ROOT
    start_cell: int
    row_cells: int
    cell: int
    low: int
    high: int
    first: int
    slope: int  # 0 for a fact without a line


@compiled
def _is_kept(memory: Ints, rules: Ints, rule: int) -> bool:
    size_cell, start_cell, row_cells, cell, low, high, first, slope = rules[rule]
    rows = 1
    if size_cell != _IN_ROOT:
        rows = memory[size_cell]
        cell += memory[start_cell] // CELL
    for row in range(rows):
        value = memory[cell + row * row_cells]
        if not low <= value <= high or (slope != 0 and value != first + slope * row):
            return False
    return True


@entry
def _all_are_kept(memory: Ints, rules: Ints) -> bool:
    for rule in range(len(rules)):  # noqa: SIM110  (Numba has no `all` over a generator)
        if not _is_kept(memory, rules, rule):
            return False
    return True


class Conformity:
    """Called with a block, it says in a few microseconds whether that has the shape."""

    def __init__(self, shape: Shape) -> None:
        load(_all_are_kept, "int64[::1], int64[:, ::1]")
        rules = [_rule(shape, path, fact) for path, fact in shape.facts.items() if fact != ANYTHING]
        self._rules = np.array(rules, np.int64).reshape(-1, len(_Rule._fields))

    def __call__(self, block: Block) -> bool:
        return _all_are_kept(block.memory, self._rules)


def _rule(shape: Shape, path: str, fact: Fact) -> _Rule:
    by_path = places(shape.root)
    table = by_path[path].table
    rule = _Rule(_IN_ROOT, _IN_ROOT, 0, by_path[path].cell, fact.low, fact.high, *(fact.line or Line(0, 0)))
    if table is None:
        return rule
    return rule._replace(
        size_cell=by_path[extent_path(table, "size")].cell,
        start_cell=by_path[extent_path(table, "start")].cell,
        row_cells=shape.root.tables()[table].dtype.itemsize // CELL,
    )
