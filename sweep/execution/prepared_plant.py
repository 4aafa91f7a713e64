"""A plant that is ready to be run many times."""

from functools import cached_property
from typing import Any

from floorsweep.agents.participants import Participants
from floorsweep.agents.plant_run import PlantRun
from floorsweep.core.analysis import overload
from floorsweep.core.capacity.bounds import Capacity, capacity
from floorsweep.core.engine.layout import Layout
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.model.factory import Factory
from floorsweep.core.tables.files import Files
from floorsweep.core.times import ticks


class PreparedPlant:
    """A plant laid out once. Designs that differ from it only in buffers and times are patched into it."""

    def __init__(self, factory: Factory, files: Files) -> None:
        self.factory, self.layout = factory, Layout(factory)
        self.participants = Participants(factory, files)
        self.simulation = Simulation(factory, self.layout.block())
        self.may_overload = overload.may_overload(factory)

    @cached_property
    def capacity(self) -> Capacity:
        return capacity(self.factory)

    def with_warmup(self, warmup: float) -> "PreparedPlant":
        floor = self.simulation.block.root
        floor["warmup"] = warmup if floor["by_orders"] else ticks(warmup)
        return self

    def fresh_run(self, observer: Any = None) -> PlantRun:
        return PlantRun(Simulation(self.factory, self.simulation.block.copy()), self.participants, observer)
