"""Vehicles on a path network. They pick their way anew at every junction, as traffic and closures change."""

import networkx

from floorsweep.agents.events import Event
from floorsweep.agents.worker import Worker
from floorsweep.core.engine.tasks import Task
from floorsweep.core.kernel.codes import Action

_A_MOMENT = 1e-7  # minutes: long enough for the decisions of this instant to be made


class Vehicle(Worker):
    """A member of a crew that makes trips. By default it picks the job whose start is nearest."""

    place: str  # where it is, or to which it is driving
    stops: list[str]  # that it has yet to reach

    def join_fleet(self) -> None:
        """Called once before `setup`, which is thus left to subclasses."""
        plant = self.model.factory.plant
        self._trips = {
            name: station.trip for name, station in plant.stations.items() if station.trip and station.crew == self.crew
        }
        self._fleet = plant.crews[self.crew or ""]
        self._machine_row: int | None = None  # of the trip that it is making
        self._is_driving = False
        self.place = self._fleet.home or next(iter(self._trips.values())).start
        self.stops = []
        self.model.subscribe(self, self._on_start, "start", self._trips)

    def choose(self, tasks: list[Task]) -> Task | None:
        starts = {self._trips[task.station].start for task in tasks}
        if len(starts) == 1:
            return tasks[0]
        times = {start: self.route(self.place, start)[0] for start in starts}
        return min(tasks, key=lambda task: times[self._trips[task.station].start])

    def link_cost(self, start: str, end: str) -> float:
        """Override this to route another way. A closed link costs the wait until it opens."""
        traffic = self.model.traffic
        wait = traffic.reopens_in(start, end, self._routing_date)
        if self._fleet.routing == "live":
            return wait + traffic.time(start, end)
        return float(wait + traffic.links[start, end].time)

    def route(self, start: str, end: str) -> tuple[float, list[str]]:
        """The least sum of `link_cost` from one place to another, and the places on that way, with both ends."""
        self._routing_date = self.model.state.floor.date()  # read once, since `link_cost` is called for many links
        traffic = self.model.traffic
        if type(self).link_cost is not Vehicle.link_cost or traffic.has_closure(self._routing_date):
            return self._search(start, end)
        loads = traffic.loads() if self._fleet.routing == "live" else None
        key = (start, end, loads)
        if key not in traffic.known_routes:
            traffic.remember(key, self._search(start, end))
        cost, places = traffic.known_routes[key]
        return cost, places.copy()

    def _search(self, start: str, end: str) -> tuple[float, list[str]]:
        cost, places = networkx.bidirectional_dijkstra(
            self.model.traffic.roads, start, end, lambda here, there, _: self.link_cost(here, there)
        )
        return float(cost), list(places)

    def _on_start(self, events: list[Event]) -> None:
        if self.name not in [event.worker for event in events]:
            return
        machine = self.machine
        if machine is None:
            return
        trip = self._trips[machine.station]
        self._machine_row = machine.row
        self.stops = [trip.start, trip.end]
        if not self._is_driving:
            self._drive_on()

    def _drive_on(self, came_from: str | None = None) -> None:
        traffic = self.model.traffic
        if came_from is not None:
            traffic.on_link[came_from, self.place] -= 1
        while self.stops and self.stops[0] == self.place:
            del self.stops[0]
        self._is_driving = bool(self.stops)
        if not self.stops:
            self._unload()
            return
        here = self.place
        ahead = self._next_place()
        if wait := traffic.reopens_in(here, ahead, self.model.state.floor.date()):
            self.model.after(wait, self._drive_on)
            return
        self.model.after(traffic.time(here, ahead), self._drive_on, here)
        traffic.on_link[here, ahead] += 1
        self.place = ahead

    def _next_place(self) -> str:
        ways: list[str] = list(self.model.traffic.roads[self.place])
        if len(ways) == 1:
            return ways[0]
        _, places = self.route(self.place, self.stops[0])
        return places[1]

    def _unload(self) -> None:
        if self._machine_row is None:
            return
        self.model.simulation.act(Action.ARRIVE, subject=self._machine_row)
        self._machine_row = None
        if self._fleet.home:
            self.model.subscribe(self, self._on_finish, "finish", self._trips, once=True)

    def _on_finish(self, events: list[Event]) -> None:
        if self._machine_row is not None or not self._fleet.home:
            return
        machine = self.machine
        if machine is None:
            self.model.after(_A_MOMENT, self._go_home, self._fleet.home)  # unless a job wants it from here
        elif machine.phase is None:  # it still has its load, for which any start may make room
            self.model.subscribe(self, self._on_finish, "start", once=True)
        else:  # that was another vehicle
            self.model.subscribe(self, self._on_finish, "finish", self._trips, once=True)

    def _go_home(self, home: str) -> None:
        if self._machine_row is None and not self._is_driving:
            self.stops = [home]
            self._drive_on()
