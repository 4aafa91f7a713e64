"""Where each machine stands in its maintenance plans at the start of a run. Times are minutes."""

from functools import cached_property

from floorsweep.core.capacity.bounds import capacity
from floorsweep.core.capacity.pace import busy_shares
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Maintenance


class Servicing:
    def __init__(self, factory: Factory) -> None:
        self.factory = factory
        self.stations = factory.plant.stations

    @cached_property
    def _busy_shares(self) -> dict[str, float]:
        return busy_shares(capacity(self.factory))

    def busy_share(self, station: str) -> float:
        """How fast a machine's busy clock runs against the calendar."""
        return max(self._busy_shares[station], 1e-6)

    def turn(self, station: str, machine: int, work: Maintenance) -> float:
        """The share of the interval by which a machine follows the first of its station."""
        return 0.0 if work.together else machine / self.stations[station].machines

    def first_service(self, station: str, machine: int, work: Maintenance) -> float | None:
        """The time to a machine's first service, on that plan's clock. None where it is random."""
        first = work.first
        if first is None:
            if self.factory.plant.finds_warmup:
                return None
            # So that no machine goes longer than `every` without one.
            first = work.every if work.together else work.every / self.stations[station].machines
        return first + self.turn(station, machine, work) * work.every
