"""The kernel's machine code, and how Python calls it."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from numba import config

from floorsweep.core.compiler.jit import entry, load
from floorsweep.core.compiler.primitives import call_at, plain_address
from floorsweep.core.compiler.program import Program
from floorsweep.core.kernel.actions import act
from floorsweep.core.kernel.loop import advance
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.task_views import show_columns

Entry = Callable[[int, int, int], int]  # it takes the address of a block first, and runs without Python's lock
_ENTRIES = (advance, act, show_columns)


@entry
def _call(code: int, address: int, first: int, second: int) -> int:
    return call_at(code, (address, first, second))


def entry_at(code: int) -> Entry:
    """The entry of a kernel whose machine code is at this address."""
    return partial(load(_call, "int64, int64, int64, int64"), code)


@cache
def program() -> Program:
    return Program(Floor, _ENTRIES, cache=Path(cast(Any, _call).stats.cache_path))


class GeneralKernel:
    """It runs any plant."""

    def __init__(self, on_compile: Callable[[], object]) -> None:
        if config.DISABLE_JIT:
            self.code = {function.__name__: plain_address(function) for function in _ENTRIES}
        else:
            self.code = program().general(on_compile)
        self.advance = entry_at(self.code["advance"])
        self.act = entry_at(self.code["act"])
        self.show_columns = entry_at(self.code["show_columns"])


_loaded: list[GeneralKernel] = []


def compile_kernel(on_compile: Callable[[], object] = lambda: None) -> GeneralKernel:
    """Load the general kernel, or make it. `on_compile` is called if it must be made."""
    if not _loaded:
        _loaded.append(GeneralKernel(on_compile))
    return _loaded[0]
