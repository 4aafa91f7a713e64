"""One block of memory that holds a root row and all its tables.

Rows refer to each other by index, so copying a block copies the state. Python reads the memory through NumPy.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from floorsweep.core.arrays import Ints, Rows
from floorsweep.core.compiler.places import Place
from floorsweep.core.compiler.rows import CELL, ROW_CLASSES, Row


def cell_of(row: type[Row], field: str) -> int:
    return row.fields[field].cell


@cache
def _address_cells(name: str) -> Ints:
    root = ROW_CLASSES[name]
    return np.array([cell_of(root, table) for table in root.tables()])


def describe(target: Rows, rows: Sequence[Row]) -> None:
    """Write the describing fields of `rows`, which are of one class, into as many rows of an array."""
    if not rows:
        return
    for field in rows[0].description():
        values = [getattr(row, field.name) for row in rows]
        if field.row:
            describe(target[field.name], values)
        else:
            target[field.name] = values


def as_array(kind: type[Row], rows: Sequence[Row]) -> Rows:
    array = np.zeros(len(rows), kind.dtype)
    describe(array, rows)
    return array


class Block:
    """`block.root["now"]` and `block["machines"]["state"]` are writable views."""

    def __init__(self, kind: type[Row], memory: Ints) -> None:
        self.kind = kind
        self.memory = memory
        self.address: int = memory.ctypes.data
        self.root: Any = np.frombuffer(memory, kind.dtype, count=1)[0]
        self.cells = memory.data  # the quickest way for Python to read one; see `cell_of`
        self._tables: dict[str, Rows] = {}
        addresses = _address_cells(kind.__name__)
        starts = addresses + 2
        memory[addresses] = memory[starts] + self.address

    @classmethod
    def zeros(cls, kind: type[Row], sizes: Mapping[str, int]) -> "Block":
        root: Any = np.zeros(1, kind.dtype)
        end = kind.dtype.itemsize
        for name, row in kind.tables().items():
            root[name]["size"] = sizes[name]
            root[name]["start"] = end
            end += row.dtype.itemsize * sizes[name]
        memory = np.zeros(end // CELL, np.int64)
        memory[: kind.dtype.itemsize // CELL] = root.view(np.int64)
        return cls(kind, memory)

    def __getitem__(self, name: str) -> Rows:
        if name not in self._tables:
            _, size, start = self.root[name].item()
            row = self.kind.fields[name].row
            assert row
            self._tables[name] = np.frombuffer(self.memory, row.dtype, count=size, offset=start)
        return self._tables[name]

    def column(self, place: Place) -> Ints:
        """Its bits in every row."""
        if place.table is None:
            return self.memory[place.cell : place.cell + 1]
        rows = self[place.table]
        return rows.view(np.int64)[place.cell :: rows.itemsize // CELL]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.kind, self.memory)

    def copy(self) -> "Block":
        return Block(self.kind, self.memory.copy())

    def resized(self, sizes: Mapping[str, int]) -> "Block":
        """A copy in which the named tables have at least these sizes."""
        tables = self.kind.tables()
        grown = Block.zeros(self.kind, {name: max(sizes.get(name, 0), len(self[name])) for name in tables})
        for name in self.kind.fields:
            if name in tables:
                cells = self[name].view(np.int64)
                grown[name].view(np.int64)[: len(cells)] = cells
            else:
                grown.root[name] = self.root[name]
        return grown


def _unpickle(kind: type[Row], memory: Ints) -> Block:
    return Block(kind, memory.copy())  # Ray delivers arrays read-only
