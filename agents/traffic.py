"""The paths on which vehicles drive: how full each link is, and when it is closed."""

from copy import copy
from typing import Any

from floorsweep.core.model.factory import Factory
from floorsweep.core.times import ticks


class Traffic:
    """Who is on which link. A link is the pair of places from and to which it goes, so each direction is one."""

    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self.links: dict[tuple[str, str], Any] = {}
        if factory.fleets:
            self.links = {(start, end): link for start, end, link in factory.roads.edges(data="link")}
        self.on_link = dict.fromkeys(self.links, 0)

    def __deepcopy__(self, memo: object) -> "Traffic":
        other = copy(self)
        other.on_link = self.on_link.copy()  # the rest never changes
        return other

    @property
    def roads(self) -> Any:
        """The links as a NetworkX graph."""
        return self._factory.roads

    def reopens_in(self, start: str, end: str, date: float) -> float:
        """0 for a link that is open. `date` counts from the same time as the study's dates."""
        wait = 0.0
        for closure in self.links[start, end].closures:
            reopens = closure.at + closure.duration
            if ticks(closure.at) <= ticks(date) < ticks(reopens):
                wait = max(wait, reopens - date)
        return wait

    def time(self, start: str, end: str) -> float:
        """Of driving the link, for a vehicle that enters it now."""
        link = self.links[start, end]
        return float(link.time * (1 + link.congestion * self.on_link[start, end]))
