"""What could be added to a plant: a little more of each station, crew, skill, buffer, set of pallets and WIP limit."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from floorsweep.core.errors import Place
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Crew, Member, Station
from floorsweep.sweep.results import Candidate, CandidateKind
from floorsweep.sweep.study.document import Changes

_STEP = 0.1  # of many machines, workers or pallets: one more of forty would not show
_FEWEST_PLACES = 2


@dataclass(frozen=True)
class Relief:
    """A little more of one candidate for the bottleneck."""

    kind: CandidateKind
    name: str  # a buffer or a conveyor has its station's
    added: str  # in words, such as "1 more machine"
    changes: Changes
    stations: tuple[str, ...] = ()  # where it acts
    crew: str | None = None  # of a crew's or a skill's workers

    @property
    def candidate(self) -> Candidate:
        return Candidate(kind=self.kind, name=self.name, crew=self.crew)

    def relieves(self, candidate: Candidate) -> bool:
        return (self.kind, self.name, self.crew) == (candidate.kind, candidate.name, candidate.crew)


@dataclass(frozen=True)
class _Group:
    """Workers who are alike: a crew's member, or a whole crew that has none."""

    crew: str
    name: str
    member: Member
    shifts: frozenset[str]
    stations: tuple[str, ...]  # at which they operate, set up or repair

    @property
    def place(self) -> Place:
        if self.name:
            return ("crews", self.crew, "members", self.name, "size")
        return ("crews", self.crew, "size")


def _step(count: int) -> int:
    """How many to add to so many."""
    return max(round(_STEP * count), 1)


def _more(count: int, thing: str) -> str:
    return f"1 more {thing}" if count == 1 else f"{count:,} more {thing}s"


def _groups(name: str, crew: Crew, stations: dict[str, Station]) -> list[_Group]:
    """Members that differ only in name are one group, under the first one's name."""
    served = [at for at, station in stations.items() if name in (station.crew, station.setters, *station.menders)]
    groups: dict[object, _Group] = {}
    for title, member in crew.everyone.items():
        shifts = frozenset(crew.shifts_of(member))
        skills = dict.fromkeys(served, 1.0) if member.skills is None else member.skills
        speeds = {at: member.speed * skills[at] for at in served if at in skills}
        groups.setdefault((shifts, *speeds.items()), _Group(name, title, member, shifts, tuple(speeds)))
    return list(groups.values())


def _team_sizes(factory: Factory) -> dict[str, set[int]]:
    """By station: how many workers its jobs need."""
    sizes = defaultdict[str, set[int]](set)
    for product in factory.products:
        for step in factory.route(product):
            for option in step:
                sizes[option.station].add(factory.hands(option))
    return sizes


class Reliefs:
    """All the reliefs of one plant, in the order of its file."""

    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self._plant = factory.plant
        self._groups = {name: _groups(name, crew, self._plant.stations) for name, crew in self._plant.crews.items()}
        self._teams = _team_sizes(factory) if self._groups else {}

    def __iter__(self) -> Iterator[Relief]:
        for name, station in self._plant.stations.items():
            yield self._machines(name, station)
        for groups in self._groups.values():
            for group in groups:
                yield self._workers(group, is_whole_crew=len(groups) == 1)
        for name, station in self._plant.stations.items():
            if station.places is not None:
                yield self._places(name, station.places)
        for name, pallets in self._plant.pallets.items():
            more = _step(pallets.count)
            changes: Changes = {("pallets", name, "count"): pallets.count + more}
            yield Relief("pallets", name, _more(more, "pallet"), changes, (pallets.start,))
        if limit := self._plant.demand.wip_limit:
            more = _step(limit)
            yield Relief("wip_limit", "wip_limit", _more(more, "job"), {("demand", "wip_limit"): limit + more})

    def _team(self, station: str, crew: str) -> int:
        """The fewest of a crew who can do anything at a station."""
        spec = self._plant.stations[station]
        if spec.crew != crew:
            return 1
        return min(self._teams.get(station, ()), default=spec.workers)

    def _worker(self, crew: str) -> str:
        return "vehicle" if crew in self._factory.fleets else "worker"

    def _machines(self, name: str, station: Station) -> Relief:
        more = _step(station.machines)
        changes: Changes = {("stations", name, "machines"): station.machines + more}
        added = _more(more, "trip") + " at a time" if station.trip else _more(more, "machine")
        relief = Relief("station", name, added, changes, (name,))
        operators = self._own_operators(name, station)
        if not operators:
            return relief
        hands = more * self._team(name, operators[0].crew)
        added += f" and {_more(hands, self._worker(operators[0].crew))}"
        if len(operators) > 1:
            added += " per shift"
        hired = {group.place: group.member.size + hands for group in operators}
        return replace(relief, added=added, changes={**changes, **hired})

    def _own_operators(self, name: str, station: Station) -> list[_Group]:
        """A group per shift, if the station has workers of its own and just enough of them.

        Then a machine or a worker alone would stand idle, so that the two are one purchase.
        """
        if station.crew is None or station.load:
            return []
        groups = [group for group in self._groups[station.crew] if name in group.stations]
        if any(len(group.stations) > 1 for group in groups):
            return []
        crew = self._plant.crews[station.crew]
        present = Counter[frozenset[str]]()
        for member in crew.everyone.values():
            if member.skills is None or name in member.skills:
                present[frozenset(crew.shifts_of(member))] += member.size
        if max(present.values()) != station.machines * self._team(name, station.crew):
            return []
        return list({group.shifts: group for group in groups if group.member.size}.values())

    def _workers(self, group: _Group, is_whole_crew: bool) -> Relief:
        size = self._plant.crews[group.crew].headcount if is_whole_crew else group.member.size
        team = min((self._team(station, group.crew) for station in group.stations), default=1)
        more = team * math.ceil(_step(size) / team)
        added = _more(more, self._worker(group.crew))
        changes = {group.place: group.member.size + more}
        if is_whole_crew:
            return Relief("crew", group.crew, added, changes, group.stations, group.crew)
        return Relief("skill", group.name, added, changes, group.stations, group.crew)

    def _places(self, name: str, places: int) -> Relief:
        """Places cost far less than machines and each adds less than the last, so they are doubled."""
        more = max(places, _FEWEST_PLACES)
        added = _more(more, "place")
        if self._plant.stations[name].conveyor:
            return Relief("conveyor", name, added, {("stations", name, "conveyor", "capacity"): places + more}, (name,))
        return Relief("buffer", name, added, {("stations", name, "buffer"): places + more}, (name,))


def joined(reliefs: Sequence[Relief]) -> Changes:
    """The changes of several reliefs at once."""
    return {place: value for relief in reliefs for place, value in relief.changes.items()}
