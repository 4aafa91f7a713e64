"""A plant that is ready to be run many times."""

from functools import cached_property
from typing import Self

from floorsweep.agents.observer import Observer
from floorsweep.agents.participants import Participants
from floorsweep.agents.plant_run import PlantRun
from floorsweep.core.analysis import overload
from floorsweep.core.capacity.bounds import Capacity, capacity
from floorsweep.core.engine.layout import Layout
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.engine.variants import PlantEditor
from floorsweep.core.model.factory import Factory
from floorsweep.core.tables.files import Files


class PreparedPlant:
    """A plant laid out for the kernel, with its agents loaded."""

    def __init__(self, factory: Factory, files: Files) -> None:
        self.factory = factory
        self.layout = Layout(factory)
        self.participants = Participants(factory, files)
        self.simulation = Simulation(factory, self.layout.block())
        if self.participants.scores:
            self.simulation.use_scores(self.participants.scores)
        self.editor = PlantEditor(self.layout, self.simulation)
        self.may_overload = overload.may_overload(factory)

    @cached_property
    def capacity(self) -> Capacity:
        return capacity(self.factory)

    def with_warmup(self, warmup: float) -> Self:
        """Set the warm-up, in the unit of `run.length`."""
        self.simulation.set_warmup(warmup)
        return self

    def run(self) -> PlantRun:
        """A run on the simulation itself."""
        return PlantRun(self.simulation, self.participants)

    def fresh_run(self, observer: Observer | None = None) -> PlantRun:
        """A run on a copy of the simulation, which leaves this one as it is."""
        return PlantRun(self.simulation.copy(), self.participants, observer)
