"""A program's machine code on disk: one version that runs every plant, and one for each shape it has been fitted to.

Numba's translation takes most of the time to compile, and is the same for all versions. So it is kept too.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import llvmlite
import numba
from filelock import FileLock

from floorsweep.core.compiler import backend
from floorsweep.core.compiler.accessors import Accessors
from floorsweep.core.compiler.jit import CORE, sources_digest, translated
from floorsweep.core.compiler.rows import Row
from floorsweep.core.compiler.shape import Shape
from floorsweep.core.compiler.usage import usage_of


class Program:
    """Its entries take whole numbers, of which the first is the address of a `Block`. Only the first can be fitted."""

    def __init__(self, root: type[Row], entries: Sequence[Callable[..., int]], cache: Path) -> None:
        self._root = root
        self._entries = entries
        self._names = [function.__name__ for function in entries]
        self._cache = cache

    @cached_property
    def _folder(self) -> Path:
        sources = sources_digest(CORE, Path(inspect.getfile(self._entries[0])))
        tools = (sys.version, numba.__version__, llvmlite.__version__, backend.processor())
        folder = self._cache / f"program-{sources}-{hashlib.sha256(repr(tools).encode()).hexdigest()[:16]}"
        folder.mkdir(exist_ok=True)
        return folder

    def general(self, on_compile: Callable[[], object]) -> dict[str, int]:
        """Load the version for every plant, or make it. Other processes on this machine wait for that, then load it."""
        shape = Shape.general(self._root)
        with self.lock(shape):
            if not self._file(shape).exists():
                on_compile()
                module = backend.linked(self._translation(), self._names, Accessors(shape))
                _write(self._file(shape), backend.object_code(module))
        return backend.loaded(self._file(shape).read_bytes(), self._names)

    def fit(self, shape: Shape) -> None:
        """Make the version for a shape, which takes seconds. Hold the shape's `lock` meanwhile."""
        translation = self._translation()
        names = self._names[:1]
        accessors = Accessors(shape, usage_of(translation, names, shape))
        _write(self._file(shape), backend.object_code(backend.linked(translation, names, accessors)))

    def fitted(self, shape: Shape) -> int | None:
        """Load the first entry of the version for a shape, if that has been made."""
        if not self._file(shape).exists():
            return None
        (address,) = backend.loaded(self._file(shape).read_bytes(), self._names[:1]).values()
        return address

    def lock(self, shape: Shape) -> FileLock:
        return FileLock(self._folder / f"{shape.digest}.lock", thread_local=False)

    def _file(self, shape: Shape) -> Path:
        return self._folder / f"{shape.digest}.o"

    def _translation(self) -> bytes:
        file = self._folder / "translation.bc"
        with FileLock(file.with_suffix(".lock")):
            if not file.exists():
                _write(file, backend.tidied(translated(self._entries), self._names))
        return file.read_bytes()


def _write(file: Path, content: bytes) -> None:
    """So that no process ever finds half a file."""
    draft = file.with_suffix(".part")
    draft.write_bytes(content)
    draft.replace(file)
