"""Vehicles on a path network. They pick their way anew at every junction, as traffic and closures change."""

from copy import copy
from typing import Any

import networkx

from floorsweep.agents.events import Event
from floorsweep.agents.worker import Worker
from floorsweep.core.engine.decisions import Task
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE, Action, Phase
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import ticks


class Traffic:
    """Who is on which link, in each direction."""

    def __init__(self, factory: Factory) -> None:
        self.factory = factory
        self.links = (
            {(start, end): link for start, end, link in factory.roads.edges(data="link")} if factory.fleets else {}
        )
        self.on_link = dict.fromkeys(self.links, 0)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Traffic":
        other = copy(self)
        other.on_link = self.on_link.copy()
        return other

    @property
    def roads(self) -> Any:
        return self.factory.roads

    def reopens_in(self, start: str, end: str, now: float) -> float:
        """`now` counts from the same time as the study's dates."""
        wait = 0.0
        for closure in self.links[start, end].closures:
            if ticks(closure.at) <= ticks(now) < ticks(closure.at + closure.duration):
                wait = max(wait, closure.at + closure.duration - now)
        return wait

    def time(self, start: str, end: str) -> float:
        """Of driving the link, for a vehicle that enters it now."""
        link = self.links[start, end]
        return float(link.time * (1 + link.congestion * self.on_link[start, end]))


class Vehicle(Worker):
    """A member of a crew that makes trips. By default it picks the job whose start is nearest."""

    def join_fleet(self) -> None:
        plant = self.model.factory.plant
        self._trips = {name: s.trip for name, s in plant.stations.items() if s.trip and s.crew == self.crew}
        self._spec = plant.crews[self.crew or ""]
        self.place: str = self._spec.home or next(iter(self._trips.values())).start  # or the one it is driving to
        self.stops: list[str] = []
        self._machine: int | None = None
        self._driving = False
        self.model.subscribe(self, self._on_start, "start", self._trips)

    @property
    def _date(self) -> float:
        """The time as closures count it. It is far below 0 during an automatic warm-up."""
        simulation = self.model.simulation
        return float((simulation.now - int(simulation.block.root["origin"])) / TICKS_PER_MINUTE)

    def choose(self, tasks: list[Task]) -> Task | None:
        starts = {self._trips[task.station].start for task in tasks}
        times = {start: self.route(self.place, start)[0] if len(starts) > 1 else 0 for start in starts}
        return min(tasks, key=lambda task: times[self._trips[task.station].start])

    def link_cost(self, start: str, end: str) -> float:
        """Override this to route another way. A closed link costs the wait until it opens."""
        traffic = self.model.traffic
        driving = traffic.time(start, end) if self._spec.routing == "live" else traffic.links[start, end].time
        return float(traffic.reopens_in(start, end, self._clock) + driving)

    def route(self, start: str, end: str) -> tuple[float, list[str]]:
        self._clock = self._date
        found = networkx.bidirectional_dijkstra(
            self.model.traffic.roads, start, end, lambda a, b, _: self.link_cost(a, b)
        )
        return float(found[0]), list(found[1])

    def _on_start(self, events: list[Event]) -> None:
        mine = [event for event in events if event.worker == self.name]
        if mine and (machine := self.machine):
            trip = self._trips[machine.station]
            self._machine, self.stops = machine.row, [trip.start, trip.end]
            if not self._driving:
                self._drive_on()

    def _drive_on(self, came_from: str | None = None) -> None:
        traffic = self.model.traffic
        if came_from is not None:
            traffic.on_link[came_from, self.place] -= 1
        while self.stops and self.stops[0] == self.place:
            del self.stops[0]
        self._driving = bool(self.stops)
        if not self.stops:
            self._unload()
            return
        here, ways = self.place, traffic.roads[self.place]
        ahead = next(iter(ways)) if len(ways) == 1 else self.route(here, self.stops[0])[1][1]
        if wait := traffic.reopens_in(here, ahead, self._date):
            self.model.after(wait, self._drive_on)
            return
        self.model.after(traffic.time(here, ahead), self._drive_on, here)
        traffic.on_link[here, ahead] += 1
        self.place = ahead

    def _unload(self) -> None:
        if self._machine is not None:
            self.model.simulation.act(Action.ARRIVE, self._machine)
            self._machine = None
            if self._spec.home:
                self.model.subscribe(self, self._on_finish, "finish", self._trips, once=True)

    def _on_finish(self, events: list[Event]) -> None:
        if self._machine is not None or not self._spec.home:
            return
        machine = self.machine
        if machine is None:
            self.model.after(1e-7, self._go_home, self._spec.home)  # once it is sure that no job wants it from here
        elif self.model.state.table("activities")["phase"][machine.row] == Phase.NONE:
            self.model.subscribe(self, self._on_finish, "start", once=True)  # which may make room for its load
        else:  # that was another vehicle
            self.model.subscribe(self, self._on_finish, "finish", self._trips, once=True)

    def _go_home(self, home: str) -> None:
        if self._machine is None and not self._driving:
            self.stops = [home]
            self._drive_on()
