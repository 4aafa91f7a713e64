"""Who of a crew is on duty when, and how fast they are at each station."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from floorsweep.core.capacity.hours import ALWAYS, Hours, hours_of, pieces
from floorsweep.core.capacity.overtime import Case, Spell
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Member


@dataclass(frozen=True, eq=False)
class WorkerGroup:
    """The workers of a crew who are alike."""

    size: int
    hours: Hours
    speed: float
    skills: dict[str, float] | None

    def speed_at(self, station: str) -> float:
        """0 where they cannot work."""
        if self.skills is None:
            return self.speed
        return self.speed * self.skills.get(station, 0)


class RepairQueue(NamedTuple):
    """How a crew keeps stopped machines waiting while it is busy with others."""

    repairs: list[Spell]
    ahead: float  # the mean number of repairs that one waits for

    def minutes(self, rate: float) -> float:
        """For stops that come at this rate. Only one of them waits behind a long repair: the rest do not happen."""
        work = [repair.weight * repair.mean for repair in self.repairs]
        gap = 1 / rate if rate else 0
        left = [min(repair.overshoot / 2, gap) for repair in self.repairs]
        return self.ahead * fmean(left, work)


class Rota:
    """One crew's workers, in groups of those who are alike."""

    def __init__(self, factory: Factory, name: str, queue: RepairQueue | None) -> None:
        self.name = name
        self.queue = queue
        self.crew = factory.plant.crews[name]
        self.is_fleet = name in factory.fleets
        self.finishes = self.crew.at_shift_end == "finish" or self.is_fleet
        alike = defaultdict[tuple[Hours, object], list[Member]](list)
        for member in self.crew.everyone.values():
            if member.size:
                hours = Hours.of(factory, self.crew.shifts_of(member))
                skills = None if member.skills is None else frozenset(member.skills.items())
                alike[hours, (member.speed, skills)].append(member)
        self.groups = [
            WorkerGroup(sum(member.size for member in members), hours, members[0].speed, members[0].skills)
            for (hours, _), members in alike.items()
        ]
        self._staffed: dict[tuple[tuple[WorkerGroup, ...], int], Hours] = {}

    @cached_property
    def has_shifts(self) -> bool:
        return any(group.hours.share < 1 for group in self.groups)

    def qualified(self, station: str) -> tuple[WorkerGroup, ...]:
        return tuple(group for group in self.groups if group.speed_at(station))

    def staffed(self, station: str, hands: int = 1) -> Hours:
        """When so many who can work at a station are on duty."""
        if not self.has_shifts:
            return ALWAYS
        groups = self.qualified(station)
        if (groups, hands) not in self._staffed:
            self._staffed[groups, hands] = hours_of(
                piece
                for piece in pieces([group.hours for group in groups])
                if sum(group.size for group, on in zip(groups, piece.on, strict=True) if on) >= hands
            )
        return self._staffed[groups, hands]

    def speed(self, station: str, case: Case) -> float:
        """That of the fastest who can work at a station, or as a rule the mean of those on duty."""
        groups = self.qualified(station)
        if case is Case.BEST or len(groups) == 1:
            return max(group.speed_at(station) for group in groups)
        present = [group.size * group.hours.share for group in groups]
        weighted = sum(weight * group.speed_at(station) for weight, group in zip(present, groups, strict=True))
        return weighted / sum(present)

    def slowest(self, station: str) -> float:
        return min(group.speed_at(station) for group in self.qualified(station))
