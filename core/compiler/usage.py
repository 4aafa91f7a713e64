"""Finding the changing fields that a program never changes, or never reads, in plants of one shape.

A plant without pallets never changes `jobs.pallet`. Nobody lists such fields: LLVM finds them, in modules that are
made only to be analysed. Each search starts by assuming that all fields are of the kind sought, and strikes off those
that are not. So it also finds fields that only change, or are only read, because of each other.
"""

import re
from collections.abc import Collection, Mapping

from floorsweep.core.compiler.accessors import Accessors, Usage
from floorsweep.core.compiler.backend import linked, run_passes
from floorsweep.core.compiler.places import Place, places
from floorsweep.core.compiler.rows import Role
from floorsweep.core.compiler.shape import Shape

_RETURNED = re.compile(r"ret i64 (?:(-?\d+)|undef|poison)")  # the last two for a field that is never written


def usage_of(translation: bytes, entries: Collection[str], shape: Shape) -> Usage:
    """It holds while only these entries are called, and Python writes nothing new to a field that is not `kept`."""
    paths = {place.path for place in places(shape.root).values() if place.field.role not in (Role.DESCRIBES, Role.KEPT)}
    constants = _constants(translation, entries, shape, paths)
    unread = paths - constants.keys()
    while read := _read(translation, entries, _Readers(shape, Usage(constants, unread))):
        unread = unread - read
    return Usage(constants, unread)


class _Summaries(Accessors):
    """Each of these fields is one variable for all rows. LLVM's propagation of constants follows such variables."""

    def __init__(self, shape: Shape, paths: Collection[str]) -> None:
        super().__init__(shape)
        self._paths = paths

    def __str__(self) -> str:
        parts = [super().__str__()]
        for path in sorted(self._paths):
            parts.append(f'@"all {path}" = internal global i64 undef')
            parts += [f'define i64 @"value of {path}"() {{', *self._load(path), "}"]
        return "\n".join(parts)

    def _load(self, path: str) -> list[str]:
        return [f'%bits = load i64, ptr @"all {path}"', "ret i64 %bits"]

    def read(self, place: Place) -> list[str]:
        if place.path not in self._paths:
            return super().read(place)
        return self._load(place.path)

    def write(self, place: Place) -> list[str]:
        if place.path not in self._paths:
            return super().write(place)
        return [f'store i64 %bits, ptr @"all {place.path}"', "ret void"]


def _constants(translation: bytes, entries: Collection[str], shape: Shape, paths: Collection[str]) -> Mapping[str, int]:
    module = linked(translation, entries, _Summaries(shape, paths))
    # No pass may run here that follows a store to the next load, since the two can be of different rows.
    run_passes(module, "always_inliner", "sroa", "ipsccp")
    constants = {}
    for path in paths:
        if returned := _RETURNED.search(str(module.get_function(f"value of {path}"))):
            constants[path] = int(returned[1] or 0)
    return constants


class _Readers(Accessors):
    """A field that counts as unread is read through a function of its own, which is left only if that was wrong."""

    def __str__(self) -> str:
        functions = [f'declare i64 @"use {path}"(ptr) memory(read) nounwind willreturn' for path in self.usage.unread]
        return "\n".join([super().__str__(), *functions])

    def read(self, place: Place) -> list[str]:
        if place.path not in self.usage.unread:
            return super().read(place)
        return [f'%bits = call i64 @"use {place.path}"(ptr %row)', "ret i64 %bits"]


def _read(translation: bytes, entries: Collection[str], readers: _Readers) -> set[str]:
    """Those of the fields that count as unread on which something depends after all."""
    module = linked(translation, entries, readers)
    run_passes(module, "always_inliner", "sroa", "ipsccp", "simplify_cfg", "dead_arg_elimination", "aggressive_dce")
    left = {function.name for function in module.functions}
    return {path for path in readers.usage.unread if f"use {path}" in left}
