"""When a study is long enough for a kernel that is fitted to its plant, and which shape that must have."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from floorsweep.core.engine.fitting import FittedKernel, Fitting, fitting_for
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import InputError
from floorsweep.sweep.execution.design_plants import DesignPlants
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study

# In seconds of work on one core. Fitting takes about 4, and saves about a third of the work that comes after it.
WORTH_FITTING = 15.0
_WORTH_SAMPLING = 2.0  # the designs, to learn whether this machine already has a kernel for them
_SAMPLES = 12


class Outlook(NamedTuple):
    """The work ahead, as far as it is known."""

    seconds: float = 0.0  # on one core
    varies: bool = False  # whether it has other designs than the base


class KernelChoice:
    """A design that lacks the shape of those sampled runs on the general kernel, with the same results."""

    def __init__(self, study: Study, plants: DesignPlants) -> None:
        self.fitted: FittedKernel | None = None
        self._study = study
        self._plants = plants
        self._fittings: dict[bool, Fitting | None] = {}  # by whether the designs vary

    def update(self, outlook: Outlook) -> None:
        """Take up the fitted kernel if it is there, and have it made if that pays. This never waits."""
        if self.fitted or (outlook.varies and outlook.seconds < _WORTH_SAMPLING):
            return
        fitting = self.fitting(outlook.varies)
        if fitting is None:
            return
        self.fitted = fitting.kernel()
        if outlook.seconds >= WORTH_FITTING:
            fitting.start()

    def fitting(self, varies: bool) -> Fitting | None:
        """None if Python takes part in every design."""
        if varies not in self._fittings:
            shapes = [simulation.shape() for simulation in self._simulations(varies)]
            self._fittings[varies] = fitting_for(shapes) if shapes else None
        return self._fittings[varies]

    def _simulations(self, varies: bool) -> Iterator[Simulation]:
        for design in _sample(self._study) if varies else [self._study.base]:
            with suppress(InputError):  # its replications report that
                run = self._plants.plant(design).run()
                if run.is_kernel_alone:
                    yield run.simulation


def _sample(study: Study) -> list[Design]:
    """The base, the lowest and highest corners, and a Latin hypercube, which meets each of a variable's few values."""
    count = len(study.space.variables)
    if count == 0:
        return [study.base]
    levels = np.repeat((np.arange(_SAMPLES)[:, None] + 0.5) / _SAMPLES, count, axis=1)
    points = np.vstack([np.zeros(count), np.ones(count), np.random.default_rng(0).permuted(levels, axis=0)])
    return list(dict.fromkeys([study.base, *map(tuple, study.space.decode(points).tolist())]))
