"""Running replications of one design, whoever decides in it: the kernel alone, networks, agents, or a user's model."""

from typing import TYPE_CHECKING, Any

import numpy as np

from floorsweep.agents.networks import in_lockstep
from floorsweep.agents.participants import Participants
from floorsweep.agents.time_limit import time_limit
from floorsweep.core.arrays import Floats
from floorsweep.core.compiler.memory import Block
from floorsweep.core.engine.event_log import listen
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Status

if TYPE_CHECKING:
    from floorsweep.agents.model import FloorModel

Reported = list[dict[str, float]]


class PlantRun:
    """`replicate` runs many replications; `begin` and `advance` run one, a stretch at a time."""

    def __init__(self, simulation: Simulation, participants: Participants, observer: Any = None) -> None:
        self.simulation, self.participants, self.observer = simulation, participants, observer
        self.model: FloorModel | None = None
        self._is_hybrid = simulation.factory.is_hybrid

    @property
    def block(self) -> Block:
        return self.simulation.block

    def replicate(self, first: int, count: int) -> tuple[Floats, Reported]:
        if not self._is_hybrid:
            networks = self.participants.networks
            return in_lockstep(self.simulation, networks, first, count) if networks else self.simulation.replicate(
                first, count
            ), []
        results, reported = [], []
        for replication in range(first, first + count):
            self.begin(replication)
            self.advance()
            assert self.model is not None
            results.append(self.simulation.results())
            reported.append(self.model.reported)
        return np.concatenate(results), reported

    def begin(self, first: int) -> None:
        self.replication = first
        if self._is_hybrid:
            with time_limit(60 * self.simulation.factory.plant.run.timeout, first):
                self.model = self.participants.model(self.simulation, self.participants, first, self.observer)
            self.model.close()
        else:
            self.simulation.begin(first)
            listen(self.simulation, self.observer.kinds if self.observer else ())

    def advance(self, until: int = NEVER) -> int:
        if self.model is not None:
            with time_limit(60 * self.simulation.factory.plant.run.timeout, self.replication):
                self.model.run_to(np.inf if until == NEVER else until / TICKS_PER_MINUTE)
            return Status.DONE if self.model.is_over else Status.REACHED
        choice = NONE
        while (status := self.simulation.advance(until, choice)) == Status.DECIDE:
            decision = self.simulation.pending_decision()
            network = self.participants.networks.get(decision.policy)
            choice = network.pick(decision) if network else decision.suggested
            choice = self.observer.on_decision(decision, choice) if self.observer else choice
        return status
