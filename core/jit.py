"""Compiler options, chosen in one place."""

import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numba import config, njit
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# No reference counts, no checks for division by zero, and no fast-math: results must not depend on the processor.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: F) -> F:
    """Make a function callable from compiled code."""
    return register_jitable(**_OPTIONS)(function)  # type: ignore[no-any-return]


def inlined(function: F) -> F:
    """As `compiled`, for the small functions that every event passes through."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)  # type: ignore[no-any-return]


def entry(function: F) -> F:
    """Compile on the first call from Python, and keep the machine code on disk.

    Numba keys its cache on the processor and on the function's own file only. The sources it calls and the
    bounds-check switch go into the cache's file name here, so an edit anywhere in them is never missed.
    """
    here = Path(__file__).parent
    sources = [*sorted(here.glob("kernel/*.py")), here / "memory.py", here / "jit.py", Path(inspect.getfile(function))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources) + bytes([bool(config.BOUNDSCHECK)]))
    function.__qualname__ += f"_{digest.hexdigest()[:16]}"
    return njit(cache=True, nogil=True, error_model="numpy")(function)  # type: ignore[no-any-return]
