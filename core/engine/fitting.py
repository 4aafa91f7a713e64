"""Kernels that are fitted to the shape of a plant, and so leave out all that it does not use.

They give the same results as the general kernel. Making one takes seconds, so another process does it, and nobody
waits. This module is that process's program: it reads a shape from its standard input.
"""

import atexit
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from functools import reduce

from numba import config

from floorsweep.core.compiler.conformity import Conformity
from floorsweep.core.compiler.shape import Shape
from floorsweep.core.engine.machine_code import entry_at, program


class FittedKernel:
    """It runs whole replications in which no outsider acts or decides, and keeps up only the fields that it needs."""

    def __init__(self, shape: Shape, code: int) -> None:
        self.advance = entry_at(code)
        self.fits = Conformity(shape)


class Fitting:
    """The fitted kernel of one shape, from before it is made until it is loaded. Threads may share it."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._kernel: FittedKernel | None = None
        self._maker: threading.Thread | None = None
        self._guard = threading.Lock()

    def kernel(self) -> FittedKernel | None:
        """None until this machine has it."""
        if config.DISABLE_JIT:
            return None
        with self._guard:
            if self._kernel is None and (code := program().fitted(self.shape)):
                self._kernel = FittedKernel(self.shape, code)
            return self._kernel

    def start(self) -> None:
        """Begin to make it, unless that has been done. A process that ends first gives the work up."""
        if config.DISABLE_JIT or self.kernel():
            return
        with self._guard:
            if self._maker is None:
                self._maker = threading.Thread(target=self._make, daemon=True)
                self._maker.start()

    def wait(self) -> FittedKernel | None:
        """Make it now. None if that fails."""
        self.start()
        if self._maker:
            self._maker.join()
        return self.kernel()

    def _make(self) -> None:
        with program().lock(self.shape):  # of the workers on one machine, all but one wait here
            if self.kernel():
                return
            command = [sys.executable, "-P", "-m", __name__]
            maker = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
            atexit.register(maker.kill)
            maker.communicate(pickle.dumps(self.shape))
            atexit.unregister(maker.kill)


_fittings: dict[str, Fitting] = {}  # by the shape's digest


def fitting_for(shapes: Sequence[Shape]) -> Fitting:
    """For the narrowest shape that covers all of these."""
    shape = reduce(Shape.joined, shapes)
    return _fittings.setdefault(shape.digest, Fitting(shape))


if __name__ == "__main__":
    program().fit(pickle.load(sys.stdin.buffer))
