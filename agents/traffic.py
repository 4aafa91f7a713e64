"""The paths on which vehicles drive: how full each link is, and when it is closed."""

from collections.abc import Hashable
from copy import copy
from typing import Any

from floorsweep.core.model.factory import Factory
from floorsweep.core.times import ticks

_MOST_ROUTES = 10_000


class Traffic:
    """Who is on which link. A link is the pair of places from and to which it goes, so each direction is one."""

    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self.links: dict[tuple[str, str], Any] = {}
        if factory.fleets:
            self.links = {(start, end): link for start, end, link in factory.roads.edges(data="link")}
        self.on_link = dict.fromkeys(self.links, 0)
        self.known_routes: dict[Hashable, tuple[float, list[str]]] = {}  # while no link is closed
        self._congested = [ends for ends, link in self.links.items() if link.congestion]
        closures = [closure for link in self.links.values() for closure in link.closures]
        self._closed_times = {(ticks(closure.at), ticks(closure.at + closure.duration)) for closure in closures}

    def __deepcopy__(self, memo: object) -> "Traffic":
        other = copy(self)
        other.on_link = self.on_link.copy()  # the rest holds in any future
        return other

    @property
    def roads(self) -> Any:
        """The links as a NetworkX graph."""
        return self._factory.roads

    def loads(self) -> tuple[int, ...]:
        """The vehicles on each link whose time depends on them."""
        return tuple(map(self.on_link.__getitem__, self._congested))

    def remember(self, key: Hashable, route: tuple[float, list[str]]) -> None:
        """Add one of the `known_routes`."""
        if len(self.known_routes) >= _MOST_ROUTES:
            self.known_routes.clear()
        self.known_routes[key] = route

    def has_closure(self, date: float) -> bool:
        """Whether any link is closed then."""
        now = ticks(date)
        return any(start <= now < end for start, end in self._closed_times)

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
