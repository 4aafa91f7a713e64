"""Things that a job holds for a while: a pallet, a place under the WIP limit, a place on a conveyor.

By Little's law, the jobs per minute times the minutes that each holds one can be no more than their number.
"""

from typing import NamedTuple

from floorsweep.core.capacity.hours import Hours, union
from floorsweep.core.capacity.linear_programme import Limit
from floorsweep.core.capacity.machining import Machines
from floorsweep.core.capacity.overtime import Case
from floorsweep.core.capacity.visits import Outcome
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import WEEK


class Leg(NamedTuple):
    """A step of the round that a pallet, say, makes with one job."""

    alternatives: list[Machines]
    benches: list[Machines]
    visits: float  # per good part


def _within(machines: Machines, hours: Hours) -> bool:
    return machines.hours & hours == machines.hours


def _at_station(machines: Machines) -> float:
    """How long a job can go on towards and at a station that is at work."""
    minutes = machines.overrun.minutes if machines.case is Case.BEST else machines.overrun.mean
    return machines.transit + minutes * (1 + machines.uptime.standby)


class Holding:
    def __init__(self, kind: str, name: str, count: int, way_back: float = 0) -> None:
        self.kind = kind
        self.name = name
        self.count = count
        self.way_back = way_back
        self.limit = Limit(count)
        self.stations: dict[str, Machines] = {}

    def at(self, machines: Machines) -> Limit:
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
            ways = [([*leg.alternatives, *leg.benches], leg.visits) for leg in legs]
            minutes = sum(visits * sum(_at_station(one) for one in way if one not in closed) for way, visits in ways)
            elsewhere = max(elsewhere, minutes)
        last_steps = self.way_back + max(map(self._in_time_off, closed)) + max(one.transit for one in closed)
        at_best = next(iter(closed)).case is Case.BEST
        extra = 0.0
        for closing in hours.closings:
            # At best it ends one product's round and begins another's. As a rule, half of a round is left.
            left = elsewhere * min(len(rounds), 2) if at_best else max(elsewhere / 2, elsewhere - closing.after)
            extra += min(closing.until - closing.at, last_steps + left)
        return hours.share + extra / WEEK

    def _in_time_off(self, machines: Machines) -> float:
        if self.kind == "conveyor":
            return 0
        if machines.may_run == machines.hours:
            return machines.uptime.spill
        stretch = max((closing.after for closing in machines.hours.closings), default=0)
        return machines.uptime.spill + machines.overrun.at_any_moment(stretch)


class OnPallet(NamedTuple):
    """The pallet that a job is on at one step."""

    pallets: str
    takes: bool
    share: float  # of the visits, at least
    keeps: bool  # also on the way to a rework bench


def pallets_by_step(factory: Factory, product: str, steps: list[list[Outcome]]) -> list[OnPallet | None]:
    route = factory.route(product)
    pallets = factory.plant.pallets
    if not pallets:
        return [None] * len(route)
    held = factory.pallets_on(product)
    takes = {pool.start: name for name, pool in pallets.items()}
    ends = {*takes, *(pool.end for pool in pallets.values() if pool.end)}
    # Rework that comes back from beyond the pallets' end goes on without one.
    share = dict.fromkeys(pallets, 1.0)
    for position, step in enumerate(steps):
        for outcome in step:
            pool = held[outcome.back] if outcome.again else None
            if pool and (held[position + 1] != pool or outcome.bench in ends):
                share[pool] *= 1 - outcome.again
    found: list[OnPallet | None] = []
    for position, options in enumerate(route):
        keeps = held[position + 1] is not None
        if taken := takes.get(options[0].station):
            found.append(OnPallet(taken, True, 1, keeps))
        elif pool := held[position]:
            found.append(OnPallet(pool, False, share[pool], keeps))
        else:
            found.append(None)
    return found
