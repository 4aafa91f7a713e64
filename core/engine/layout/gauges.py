"""Where each gauge lies in the kernel's table of gauges. Both the layout and the metrics ask here."""

from collections.abc import Callable, Iterable
from enum import IntEnum

from floorsweep.core.kernel.codes import Duty, Share, Total, Use
from floorsweep.core.model.plant import Plant

# Each kind of gauge, and the things in a plant that have a set of them. The plant's own `Total` come first.
OWNERS: dict[type[IntEnum], Callable[[Plant], Iterable[str]]] = {
    Share: lambda plant: plant.stations,
    Duty: lambda plant: plant.crews,
    Use: lambda plant: plant.pallets,
}


class Gauges:
    def __init__(self, plant: Plant) -> None:
        self.count = len(Total)
        self._firsts: dict[type[IntEnum], dict[str, int]] = {}
        for kind, owners in OWNERS.items():
            self._firsts[kind] = {}
            for owner in owners(plant):
                self._firsts[kind][owner] = self.count
                self.count += len(kind)

    def owners(self, kind: type[IntEnum]) -> list[str]:
        return list(self._firsts[kind])

    def first(self, kind: type[IntEnum], owner: str) -> int:
        """What the owner's row in the kernel holds as `gauges`."""
        return self._firsts[kind][owner]

    def place(self, gauge: IntEnum, owner: str) -> int:
        if isinstance(gauge, Total):
            return gauge.value
        return self.first(type(gauge), owner) + gauge.value
