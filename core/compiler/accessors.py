"""The accessors that a translated program calls, in LLVM's language. Only they know how a block lies in memory.

`read PATH` and `write PATH` move the bits of one field, and `row TABLE` finds a row. An accessor of something that is
known beforehand touches no memory, and the optimizer then removes all that depended on it. That is how a program is
fitted to a shape.
"""

from collections.abc import Mapping, Set
from typing import NamedTuple

from floorsweep.core.compiler.places import Place, extent_path, places
from floorsweep.core.compiler.rows import CELL, Role
from floorsweep.core.compiler.shape import ANYTHING, Fact, Line, Shape


class Usage(NamedTuple):
    """What a program does with the changing fields of plants of one shape. Both are by path."""

    constants: Mapping[str, int] = {}  # the only value that it ever writes there
    unread: Set[str] = frozenset()


class Accessors:
    """`str` of it is the module. Each method gives the lines of one accessor's body."""

    def __init__(self, shape: Shape, usage: Usage | None = None) -> None:
        self.shape = shape
        self.usage = usage or Usage()

    def __str__(self) -> str:
        parts = ["declare void @llvm.assume(i1)"]
        for table in self.shape.root.tables():
            parts.append(_function("ptr", f"row {table}", "ptr %root, i64 %index", self.row(table)))
        for place in places(self.shape.root).values():
            parts.append(_function("i64", f"read {place.path}", "ptr %row, i64 %index", self.read(place)))
            parts.append(_function("void", f"write {place.path}", "ptr %row, i64 %bits", self.write(place)))
        return "\n".join(parts)

    def row(self, table: str) -> list[str]:
        size = self.shape.constant(extent_path(table, "size"))
        if size == 0:
            return ["unreachable"]
        width = self.shape.root.tables()[table].dtype.itemsize
        index = "0" if size == 1 else "%index"
        found = [*self._first_row(table), f"%row = getelementptr inbounds [{width} x i8], ptr %first, i64 {index}"]
        if not self.shape.is_general:
            return [*found, "ret ptr %row"]
        # An empty instruction that LLVM cannot see through, so that it keeps a row in one register and not in two.
        return [*found, '%kept = call ptr asm "", "=r,0"(ptr %row) memory(none) nounwind willreturn', "ret ptr %kept"]

    def _first_row(self, table: str) -> list[str]:
        start = self.shape.constant(extent_path(table, "start"))
        if start is not None:
            return [f"%first = getelementptr inbounds i8, ptr %root, i64 {start}"]
        return [
            f'%address = call i64 @"read {extent_path(table, "address")}"(ptr %root, i64 0)',
            "%first = inttoptr i64 %address to ptr",
        ]

    def read(self, place: Place) -> list[str]:
        if place.path in self.usage.constants:
            return [f"ret i64 {self.usage.constants[place.path]}"]
        fact = self.shape.facts.get(place.path, ANYTHING)
        if fact.low == fact.high:
            return [f"ret i64 {fact.low}"]
        if fact.line:
            return _on_line(fact, fact.line)
        load = ["%bits = load i64, ptr %cell", _alias(place)]
        # The general kernel reads so many describing fields that LLVM gains nothing by holding them in registers.
        if place.is_extent or (place.field.role is Role.DESCRIBES and not self.shape.is_general):
            load.append("!invariant.load !{}")
        if fact != ANYTHING:
            load.append(f"!range !{{i64 {fact.low}, i64 {fact.high + 1}}}")
        return [_cell(place), ", ".join(load), "ret i64 %bits"]

    def write(self, place: Place) -> list[str]:
        is_needless = place.path in self.usage.constants or place.path in self.usage.unread
        if is_needless and place.table is not None:  # Python reads the root row between two calls
            return ["ret void"]
        return [_cell(place), f"store i64 %bits, ptr %cell, {_alias(place)}", "ret void"]


def _function(result: str, name: str, parameters: str, body: list[str]) -> str:
    return "\n".join([f'define linkonce_odr {result} @"{name}"({parameters}) alwaysinline nounwind {{', *body, "}"])


def _on_line(fact: Fact, line: Line) -> list[str]:
    return [
        f"%rise = mul nsw i64 %index, {line.slope}",
        f"%bits = add nsw i64 %rise, {line.first}",
        f"%above = sub i64 %bits, {fact.low}",
        f"%within = icmp ule i64 %above, {fact.high - fact.low}",
        "call void @llvm.assume(i1 %within)",
        "ret i64 %bits",
    ]


def _cell(place: Place) -> str:
    return f"%cell = getelementptr inbounds i8, ptr %row, i64 {place.cell * CELL}"


def _alias(place: Place) -> str:
    """Each place is its own alias class, so LLVM knows that a store to it changes no other."""
    kind = f'!{{!"{place.path}", !{{!"places"}}, i64 0}}'
    return f"!tbaa !{{{kind}, {kind}, i64 0}}"
