"""Running replications of one plant, whoever decides in it: the kernel alone, networks, or agents."""

from contextlib import AbstractContextManager
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from floorsweep.agents.observer import Observer
from floorsweep.agents.participants import Participants
from floorsweep.agents.time_limit import time_limit
from floorsweep.core.arrays import Floats
from floorsweep.core.engine.event_log import listen
from floorsweep.core.engine.fitting import FittedKernel
from floorsweep.core.engine.lockstep import in_lockstep
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Status

if TYPE_CHECKING:
    from floorsweep.agents.model import FloorModel


class RawResults(NamedTuple):
    """What some replications gave, before it is turned into metrics."""

    rows: Floats  # the kernel's, one for each replication
    reported: list[dict[str, float]]  # by the user's code in each; empty for a plant that runs without a model


class PlantRun:
    """`replicate` runs many replications. `begin` and `advance` run one, a stretch at a time."""

    def __init__(self, simulation: Simulation, participants: Participants, observer: Observer | None = None) -> None:
        self.simulation = simulation
        self._participants = participants
        self._observer = observer
        self._needs_model = simulation.factory.is_hybrid
        self.model: FloorModel | None = None

    @property
    def is_kernel_alone(self) -> bool:
        """Whether Python takes no part in a replication."""
        return not (self._needs_model or self._participants.networks)

    def replicate(self, first: int, count: int, fitted: FittedKernel | None = None) -> RawResults:
        """Run `count` replications, from number `first` on. The fitted kernel runs them if it can."""
        if self._needs_model:
            return self._replicate_with_model(first, count)
        if networks := self._participants.networks:
            return RawResults(in_lockstep(self.simulation, networks, first, count), [])
        return RawResults(self.simulation.replicate(first, count, fitted), [])

    def begin(self, replication: int, /) -> None:
        """Get ready to run this replication."""
        if self._needs_model:
            self.model = self._start_model(replication)
        else:
            self.simulation.begin(replication)
            listen(self.simulation, () if self._observer is None else self._observer.kinds)

    def advance(self, until: int = NEVER) -> int:
        """Run until the clock is at that tick, or the replication is over. The `Status` says which."""
        if self.model is not None:
            return self._run_model(self.model, until)
        choice = NONE
        while (status := self.simulation.advance(until, choice)) == Status.DECIDE:
            choice = self._decide()
        return status

    def _decide(self) -> int:
        decision = self.simulation.decisions.pending()
        network = self._participants.networks.get(decision.policy)
        choice = decision.suggested if network is None else network.pick(decision)
        if self._observer is None:
            return choice
        return self._observer.on_decision(decision, choice)

    def _replicate_with_model(self, first: int, count: int) -> RawResults:
        rows = []
        reported = []
        for replication in range(first, first + count):
            model = self._start_model(replication)
            self._run_model(model, NEVER)
            rows.append(self.simulation.results())
            reported.append(model.reported)
        return RawResults(np.concatenate(rows), reported)

    def _start_model(self, replication: int) -> "FloorModel":
        with self._time_limit(replication):
            return self._participants.start_model(self.simulation, replication, self._observer)

    def _run_model(self, model: "FloorModel", until: int) -> int:
        with self._time_limit(model.replication):
            model.run_to(inf if until == NEVER else until / TICKS_PER_MINUTE)
        return Status.DONE if model.is_over else Status.REACHED

    def _time_limit(self, replication: int) -> AbstractContextManager[None]:
        return time_limit(60 * self.simulation.factory.plant.run.timeout, replication)
