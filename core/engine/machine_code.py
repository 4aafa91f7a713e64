"""The kernel's machine code, and how Python calls it."""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast

from numba import config

from floorsweep.core.compiler.jit import entry, load
from floorsweep.core.compiler.primitives import call_at, plain_address
from floorsweep.core.compiler.program import Program
from floorsweep.core.kernel.actions import act
from floorsweep.core.kernel.loop import advance
from floorsweep.core.kernel.state import Floor

_ENTRIES = (advance, act)
_addresses: dict[str, int] = {}  # of the general kernel's entries, by name


@entry
def call(code: int, address: int, first: int, second: int) -> int:
    """Run an entry of the kernel on the block at this address, without Python's lock."""
    return call_at(code, (address, first, second))


@cache
def program() -> Program:
    return Program(Floor, _ENTRIES, cache=Path(cast(Any, call).stats.cache_path))


def compile_kernel(on_compile: Callable[[], object] = lambda: None) -> dict[str, int]:
    """Load the general kernel, or make it, and return its entries. `on_compile` is called if it must be made."""
    if config.DISABLE_JIT:
        return {function.__name__: plain_address(function) for function in _ENTRIES}
    if not _addresses:
        load(call, "int64, int64, int64, int64")
        _addresses.update(program().general(on_compile))
    return _addresses


class _GeneralKernel:
    """It runs any plant. Each attribute is the address of that entry, for `call`."""

    @cached_property
    def advance(self) -> int:
        return compile_kernel()["advance"]

    @cached_property
    def act(self) -> int:
        return compile_kernel()["act"]


GENERAL = _GeneralKernel()
