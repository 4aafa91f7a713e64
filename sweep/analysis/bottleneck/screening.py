"""Which reliefs are worth simulating, judged from the replications that a design already has."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from floorsweep.core.capacity.bounds import Capacity
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.analysis.bottleneck.reliefs import Relief
from floorsweep.sweep.analysis.flows import flows

_ROUNDING = 1e-9  # a share below this is an error of the sums, not time
_NEARLY = 0.95  # of the highest load: as good as the same
_BUSY = 0.5  # where no load is higher, no stations limit together


class Screen:
    """`means` are the design's metrics. `by_throughput` says that supply is there for all that the plant can take."""

    def __init__(self, factory: Factory, capacity: Capacity, means: Mapping[str, float], by_throughput: bool) -> None:
        self._factory = factory
        self._plant = factory.plant
        self._means = means
        self._by_throughput = by_throughput
        self._needed = {
            resource.name: resource.load(means["throughput"])
            for resource in capacity.resources
            if resource.kind == "station"
        }
        routes = [factory.route(name) for name in factory.products]
        self._entries = {option.station for route in routes for option in route[0]}
        for stations in self._random_routes():
            self._entries |= stations
        self._alternatives = {option.station for route in routes for step in route if len(step) > 1 for option in step}
        self._feeders = self._find_feeders()

    def _random_routes(self) -> list[set[str]]:
        """The stations of each product that visits them in a random order."""
        products = self._factory.products
        return [set(self._factory.visits(name)) for name in products if products[name].route_order == "random"]

    def _find_feeders(self) -> dict[str, set[str]]:
        """By station: those whose jobs can go to it next."""
        feeders = defaultdict[str, set[str]](set)
        for flow in flows(self._factory):
            feeders[flow.target].add(flow.source)
        for name, station in self._plant.stations.items():
            if station.rework and station.rework.to:
                feeders[station.rework.to].add(name)
                feeders[name].add(station.rework.to)
        for stations in self._random_routes():
            for name in stations:
                feeders[name] |= stations
        return feeders

    def _share(self, station: str, *states: str) -> float:
        """Of the time in which the station is not off."""
        present = 1 - self._means[f"stations.{station}.off"]
        share = sum(self._means[f"stations.{station}.{state}"] for state in states)
        return share / present if min(share, present) > _ROUNDING else 0.0

    def _blocking(self, station: str) -> float:
        """The largest share of time for which a station before this one is blocked."""
        return max((self._share(before, "blocked") for before in self._feeders[station]), default=0)

    def _queue(self, station: str) -> float:
        return self._means[f"stations.{station}.queue"]

    def _has_backlog(self) -> bool:
        """Whether orders ever waited to enter the floor."""
        if self._by_throughput:
            return True
        return self._means["delivery_time"] > self._means["flow_time"] * (1 + _ROUNDING)

    def _turns_jobs_away(self, station: str) -> bool:
        """Whether jobs may have found it full. One that then takes an alternative station leaves no sign of that."""
        places = self._plant.stations[station].places
        if places is not None and station in self._alternatives:
            return True
        if station in self._entries and (places == 0 or self._has_backlog()):
            return True
        return self._blocking(station) > 0

    def can_help(self, relief: Relief) -> bool:
        """False where no job ever waited for the thing, so that more of it would stand unused."""
        match relief.kind:
            case "station":
                has_queue = self._queue(relief.name) > _ROUNDING
                return has_queue or self._turns_jobs_away(relief.name) or self._share(relief.name, "setup") > 0
            case "buffer" | "conveyor":
                return self._turns_jobs_away(relief.name)
            case "crew" | "skill":
                return any(self._may_want(relief, station) for station in relief.stations)
            case "wip_limit":
                return self._has_backlog()
        return True

    def _may_want(self, relief: Relief, station: str) -> bool:
        """Not every wait shows as `waiting`: one for a repairer is `down`, and a vehicle's empty run is `busy`."""
        if relief.crew in self._plant.stations[station].menders and self._share(station, "down") > 0:
            return True
        may_be_quicker = relief.kind == "skill" or relief.crew in self._factory.fleets
        if may_be_quicker and self._share(station, "busy") > 0:
            return True
        return self._share(station, "waiting") > 0

    def load(self, relief: Relief) -> float:
        """The share of the thing that is in use."""
        match relief.kind:
            case "station":
                load = self._share(relief.name, "busy", "setup", "down")
                if self._by_throughput:  # a station may be busy only in filling the queue of a slower one
                    return min(load, self._needed.get(relief.name, load))
                return load
            case "crew" | "skill":
                return self._means[f"crews.{relief.crew}.working"] + self._means[f"crews.{relief.crew}.walking"]
            case "pallets":
                return self._means[f"pallets.{relief.name}.taken"] / self._plant.pallets[relief.name].count
            case "wip_limit":
                return self._means["wip"] / (self._plant.demand.wip_limit or 1)
        return self._queue(relief.name) / (self._plant.stations[relief.name].places or 1)

    def _promise(self, relief: Relief) -> float:
        """About 1 for a thing that is likely to be the bottleneck."""
        match relief.kind:
            case "crew" | "skill":
                return self.load(relief) + max(self._share(station, "waiting") for station in relief.stations)
            case "buffer":  # places help only a station that blocks others at some times, and starves at others
                return 2 * min(self._blocking(relief.name), self._share(relief.name, "starved"))
        return self.load(relief)

    def likeliest_first(self, reliefs: Iterable[Relief]) -> list[Relief]:
        """Those that can help. The kinds take turns, since the signs of one kind say little about another's.

        The second of a kind counts half, the third a third. Where orders wait, a long queue is a second sign.
        """
        hopeful = [relief for relief in reliefs if self.can_help(relief)]
        signs = defaultdict[str, dict[int, float]](dict)
        for index, relief in enumerate(hopeful):
            signs[relief.kind][index] = self._promise(relief)
            if relief.kind == "station" and not self._by_throughput:
                queue = self._queue(relief.name)
                signs["queue"][index] = queue / (1 + queue)
        claims = defaultdict[int, float](float)
        for promises in signs.values():
            for rank, index in enumerate(sorted(promises, key=promises.__getitem__, reverse=True), 1):
                claims[index] = max(claims[index], promises[index] / rank)
        return [hopeful[index] for index in sorted(claims, key=lambda index: (-claims[index], index))]

    def tightest(self, reliefs: Iterable[Relief]) -> list[Relief]:
        """The stations and crews that share the highest load, and the pallets and WIP limit that are used up."""
        loads = [(relief, self.load(relief)) for relief in reliefs if relief.kind not in ("buffer", "conveyor")]
        highest = max(load for relief, load in loads if relief.kind in ("station", "crew", "skill"))
        if highest < _BUSY:
            return []
        tightest = []
        for relief, load in loads:
            full = 1 if relief.kind in ("pallets", "wip_limit") else highest
            if load >= _NEARLY * full:
                tightest.append(relief)
        return tightest
