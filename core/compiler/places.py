"""Every number in a block, by its path from the root row: `now`, `stations.buffer` or `stations.idle.size`.

A place in a table stands for that cell of every row. The three cells that tell where a table is are places too.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from floorsweep.core.compiler.rows import EXTENT, ROW_CLASSES, Detail, Field, Role, Row


class Place(NamedTuple):
    path: str
    table: str | None  # None in the root row
    cell: int  # from the start of the table's row, or of the root row
    field: Field
    is_extent: bool = False


def within(path: str, name: str) -> str:
    """The path of a field of the row at `path`. The root row's path is empty."""
    return f"{path}.{name}" if path else name


def extent_path(table: str, part: str) -> str:
    """Of a table's `address`, its `size`, or its `start` in bytes from the root row."""
    return f"{part} of {table}"


def places(root: type[Row]) -> dict[str, Place]:
    """By path."""
    return _places(root.__name__)


@cache
def _places(name: str) -> dict[str, Place]:
    root = ROW_CLASSES[name]
    found = [*_in_row(root, path="", table=None, first_cell=0), *_extents(root)]
    for table, row in root.tables().items():
        found += _in_row(row, path=table, table=table, first_cell=0)
    return {place.path: place for place in found}


def _in_row(row: type[Row], path: str, table: str | None, first_cell: int) -> Iterator[Place]:
    for name, field in row.fields.items():
        if field.row is None:
            yield Place(within(path, name), table, first_cell + field.cell, field)
        elif not field.is_table:
            yield from _in_row(field.row, within(path, name), table, first_cell + field.cell)


def _extents(root: type[Row]) -> Iterator[Place]:
    start = Detail.VALUE
    for table in root.tables():
        declared = root.fields[table]
        details = {"address": Detail.NOTHING, "size": declared.detail, "start": start}
        for offset, part in enumerate(EXTENT.names or ()):
            field = Field(part, int, offset, Role.DESCRIBES, None, details[part])
            yield Place(extent_path(table, part), None, declared.cell + offset, field, is_extent=True)
        if declared.detail is not Detail.VALUE:
            start = Detail.NOTHING
