"""Something that a job holds for a while, such as a pallet. `held_kinds` says which there are.

By Little's law, the jobs per minute times the minutes that each holds one can be no more than their number.
"""

from floorsweep.core.capacity.hours import Hours, union
from floorsweep.core.capacity.linear_programme import ResourceLimit
from floorsweep.core.capacity.machining import Machines
from floorsweep.core.capacity.overtime import Case
from floorsweep.core.capacity.product_routes import Leg
from floorsweep.core.times import WEEK


def _within(machines: Machines, hours: Hours) -> bool:
    return machines.hours & hours == machines.hours


def _at_station(machines: Machines) -> float:
    """How long a job can go on towards and at a station that is at work."""
    minutes = machines.overrun.minutes if machines.case is Case.BEST else machines.overrun.mean
    return machines.transit + minutes * (1 + machines.uptime.standby)


def _at_open_stations(leg: Leg, closed: set[Machines]) -> float:
    return sum(_at_station(machines) for machines in (*leg.alternatives, *leg.benches) if machines not in closed)


class Holding:
    """So many things of one kind. `way_back` is the minutes until one that was given up can be taken again."""

    def __init__(self, kind: str, name: str, count: int, way_back: float = 0, held_on_machine: bool = True) -> None:
        self.kind = kind
        self.name = name
        self.count = count
        self.way_back = way_back
        self.held_on_machine = held_on_machine
        self.limit = ResourceLimit(count)
        self.stations: dict[str, Machines] = {}

    def at(self, machines: Machines) -> ResourceLimit:
        """Its limit, for a job that holds one at this station. The station's hours then count."""
        self.stations[machines.name] = machines
        return self.limit

    @property
    def has_time_off(self) -> bool:
        return any(machines.hours.share < 1 for machines in self.stations.values())

    def keep_to_hours(self, rounds: list[list[Leg]]) -> None:
        """It is of no use while it waits in front of a closed station. The hours that leave it least time count."""
        every = [machines.hours for machines in self.stations.values()]
        for hours in dict.fromkeys([union(every), *every]):
            available = self.count * self._share_in_use(hours, rounds)
            if available < self.limit.available:
                self.limit.available = available
                self.limit.hours = hours

    def _share_in_use(self, hours: Hours, rounds: list[list[Leg]]) -> float:
        """Outside `hours`, it gets as far as the next station that works only within them."""
        closed = {machines for machines in self.stations.values() if _within(machines, hours)}
        elsewhere = 0.0
        for legs in rounds:
            if not any(closed.issuperset(leg.alternatives) for leg in legs):
                return 1
            minutes = sum(leg.visits * _at_open_stations(leg, closed) for leg in legs)
            elsewhere = max(elsewhere, minutes)
        last_steps = self.way_back + max(map(self._in_time_off, closed)) + max(one.transit for one in closed)
        at_best = next(iter(closed)).case is Case.BEST
        extra = 0.0
        for closing in hours.closings:
            if at_best:
                left = elsewhere * min(len(rounds), 2)  # it ends one product's round and begins another's
            else:
                left = max(elsewhere / 2, elsewhere - closing.after)  # as a rule, half of a round is left
            extra += min(closing.until - closing.at, last_steps + left)
        return hours.share + extra / WEEK

    def _in_time_off(self, machines: Machines) -> float:
        if not self.held_on_machine:
            return 0
        if machines.may_run == machines.hours:
            return machines.uptime.spill
        stretch = max((closing.after for closing in machines.hours.closings), default=0)
        return machines.uptime.spill + machines.overrun.at_any_moment(stretch)
