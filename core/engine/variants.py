"""Variants of a plant that differ only in buffers and processing times, made without laying it out again."""

from floorsweep.core.engine.layout import Layout, dist_row
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.core.model.distributions import Distribution


class EncodedTime:
    """A distribution in the form that the kernel draws from. It cannot be an empirical one."""

    def __init__(self, time: Distribution) -> None:
        self._row = dist_row(time)


class PlantEditor:
    """Changes a simulation in place, between replications. Its `factory` still describes the plant as laid out.

    The caller must know that nothing else in the layout follows from the value that it changes.
    """

    def __init__(self, layout: Layout, simulation: Simulation) -> None:
        self._layout = layout
        self._simulation = simulation

    def set_buffer(self, station: str, places: int) -> None:
        self._simulation.block["stations"]["buffer"][self._layout.stations[station]] = places

    def set_time(self, station: str, time: EncodedTime) -> None:
        """Replace the station's own `time`. Steps of a route that give their own time keep it."""
        laid_out = self._simulation.factory.plant.stations[station].time
        known = self._layout.known_dists.get((id(laid_out), TICKS_PER_MINUTE))
        if known is not None:  # otherwise no step uses it
            self._simulation.block["dists"][known.row] = time._row
