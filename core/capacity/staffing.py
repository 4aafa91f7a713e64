"""The ways in which a crew can do a station's work: by whom, and in which part of the week.

Work that is finished in overtime is counted in the part of the week in which it began.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, compress, pairwise
from math import comb
from typing import NamedTuple

from floorsweep.core.capacity.hours import ALWAYS, Hours, Piece, hours_of, pieces, union
from floorsweep.core.capacity.linear_programme import Need, ResourceLimit, Tally, Uses, add
from floorsweep.core.capacity.machining import Machines
from floorsweep.core.capacity.overtime import Case, Overrun, Spell
from floorsweep.core.capacity.rotas import Rota, WorkerGroup
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import WEEK


@dataclass(frozen=True, eq=False)
class Period:
    """All the time in the week in which the same workers are on duty and the same stations open."""

    hours: Hours
    on: frozenset[Hours]
    seats: dict[WorkerGroup, ResourceLimit] = field(default_factory=dict)


class Duty(NamedTuple):
    """A minute of work at a station, for workers of speed 1."""

    machines: Machines
    hands: int = 1
    machine: Uses | None = None  # what a minute of it takes besides the workers; None if it holds no machine
    standing_by: float = 0  # the minutes for which the workers stay at the machine while it is down
    at_own_speed: bool = True
    is_setup: bool = False
    at_any_hour: bool = False  # also while the station is closed

    def speed_of(self, group: WorkerGroup) -> float:
        if not self.at_own_speed:
            return 1
        return group.speed_at(self.machines.name)


class Staffing:
    """One crew's limits, and a `Need` for a minute of each of its duties."""

    def __init__(self, factory: Factory, rota: Rota, stations: Iterable[Machines], case: Case) -> None:
        """`stations` are those at which the crew has any work."""
        self.factory = factory
        self.rota = rota
        self.case = case
        self.stations = list(stations)
        self.attended = [machines for machines in self.stations if machines.rota is rota]
        self.mended = [machines for machines in self.stations if rota.name in machines.station.menders]
        self.periods = self._periods()
        self.limits = {group: self._time_of(group) for group in rota.groups}
        self.teams = defaultdict[int, dict[object, ResourceLimit]](dict)  # by their size
        self.uneven_teams: set[int] = set()  # the sizes that sometimes leave a worker over
        self.setups = Tally()
        self.work_at = defaultdict[str, Tally](Tally)
        self.setups_at = defaultdict[str, Tally](Tally)
        self.seats_at = defaultdict[str, set[tuple[WorkerGroup, Period]]](set)
        self._machine_limits: dict[tuple[str, Period], ResourceLimit] = {}
        self._needs: dict[object, Need] = {}

    def _periods(self) -> list[Period]:
        every = [*(group.hours for group in self.rota.groups), *(machines.open for machines in self.stations)]
        distinct = [hours for hours in dict.fromkeys(every) if hours.closings]
        if not distinct:
            return [Period(ALWAYS, frozenset(every))]
        alike = defaultdict[frozenset[Hours], list[Piece]](list)
        for piece in pieces(distinct):
            on = frozenset([ALWAYS, *compress(distinct, piece.on)])
            alike[on].append(piece)
        return [Period(hours_of(parts), on) for on, parts in alike.items()]

    @cached_property
    def _overtime(self) -> Overrun:
        spells: list[Spell] = []
        for machines in self.attended:
            if machines.station.load:
                spells.append(machines.handling)
            else:
                way_home = Spell(machines.longest_drive if self.case is Case.BEST else 0)
                spells += [spell.then(way_home) for spell in machines.spells]
        weight = 0 if spells else 1  # repairs are rare among jobs
        for machines in self.mended:
            stops = [stop for stop in machines.stoppages if stop.cause.crew == self.rota.name]
            spells += [Spell.of(stop.work, self.rota.slowest(machines.name), weight * stop.rate) for stop in stops]
        never_paused = all(machines.finishes or not machines.open.closings for machines in self.attended)
        regular = all(machines.is_regular and not machines.station.load for machines in self.attended)
        foresight = self.factory.plant.demand.times_known
        return Overrun(spells, self.case, foresight, regular and never_paused and not self.mended)

    def _spill(self, period: Period, stations: Iterable[Machines]) -> float:
        """The standing by that is saved because a repair outlasts the period."""
        return len(period.hours.closings) * max((machines.uptime.spill for machines in stations), default=0) / WEEK

    def _per_head(self, period: Period) -> float:
        """The share of the week that one worker has for work that begins in this period."""
        share = period.hours.share
        if self.rota.finishes and period.hours.closings:
            share += self._overtime.around(period.hours)
        return share + self._spill(period, self.attended)

    def _time_of(self, group: WorkerGroup) -> ResourceLimit:
        periods = [period for period in self.periods if group.hours in period.on]
        share = group.hours.share + sum(self._spill(period, self.attended) for period in periods)
        if self.rota.finishes and group.hours.closings:
            stays_open = union(map(self._open_for_overtime, self.stations))
            share += self._overtime.beyond(group.hours, stays_open)
        if len(periods) > 1:
            for period in periods:
                period.seats[group] = ResourceLimit(group.size * self._per_head(period), period.hours)
        return ResourceLimit(group.size * share, group.hours)

    def _open_for_overtime(self, machines: Machines) -> Hours:
        if machines.finishes or machines in self.mended:
            return ALWAYS
        return machines.open

    def _once(self, key: object, duty: Callable[[], Duty]) -> Need:
        if key not in self._needs:
            self._needs[key] = Need(*self._ways(duty()))
        return self._needs[key]

    def attending(self, machines: Machines, hands: int, running: Uses) -> Need:
        """Workers stay through a failure, unless their crew does repairs."""
        standing_by = 0 if self.mended else machines.uptime.standby
        return self._once(("attend", machines, hands), lambda: Duty(machines, hands, running, standing_by))

    def setting_up(self, machines: Machines, hands: int) -> Need:
        held: Uses = {machines.limit: 1, machines.setups: 1}
        return self._once(("set up", machines, hands), lambda: Duty(machines, hands, held, is_setup=True))

    def driving(self, machines: Machines) -> Need:
        return self._once(("drive", machines), lambda: Duty(machines, at_own_speed=False))

    def mending(self, machines: Machines) -> Need:
        return self._once(("mend", machines), lambda: Duty(machines, at_any_hour=True))

    def _ways(self, duty: Duty) -> list[Uses]:
        machines = duty.machines
        qualified = self.rota.qualified(machines.name)
        staffed: dict[Period, list[WorkerGroup]] = {}
        for period in self.periods:
            present = [group for group in qualified if group.hours in period.on]
            is_open = machines.open in period.on or machines.finishes or duty.at_any_hour
            if is_open and sum(group.size for group in present) >= duty.hands:
                staffed[period] = present
        if not staffed:
            no_time = ResourceLimit(0)
            return [{no_time: 1, **(duty.machine or {})}]
        ways = []
        for period, present in staffed.items():
            self.seats_at[machines.name].update((group, period) for group in present)
            usual = self._usual_speed(duty, present) if self.case is Case.USUAL else None
            for speed, workers in self._teams(duty, period, present):
                way: Uses = {}
                add(way, workers, (1 + duty.standing_by) / speed)
                if duty.machine:
                    minutes = 1 / (usual or speed)
                    add(way, duty.machine, minutes)
                    if len(staffed) > 1:
                        down = 0 if duty.is_setup else machines.uptime.standby
                        way[self._machine_limit(machines, period)] = minutes * (1 + down)
                ways.append(way)
        return ways

    def _usual_speed(self, duty: Duty, present: list[WorkerGroup]) -> float:
        """That at which a machine runs when workers take turns whatever their speed."""
        speeds = sorted(((group.speed_at(duty.machines.name), group.size) for group in present), reverse=True)
        heads = sum(group.size for group in present)
        workers_so_fast = accumulate((size for _, size in speeds), initial=0)
        teams_so_fast = [comb(count, duty.hands) for count in workers_so_fast]
        shares = [(more - fewer) / teams_so_fast[-1] for fewer, more in pairwise(teams_so_fast)]
        if duty.machines.station.machines * duty.hands >= heads:  # no one waits, so the fast ones do more jobs
            return sum(share * slowest for share, (slowest, _) in zip(shares, speeds, strict=True))
        return 1 / sum(share / slowest for share, (slowest, _) in zip(shares, speeds, strict=True))

    def _machine_limit(self, machines: Machines, period: Period) -> ResourceLimit:
        if (machines.name, period) not in self._machine_limits:
            share = period.hours.share if machines.open in period.on else 0
            if self.rota.finishes or machines.finishes:
                share += machines.overrun.around(period.hours)
            share += self._spill(period, [machines])
            self._machine_limits[machines.name, period] = ResourceLimit(machines.station.machines * share, period.hours)
        return self._machine_limits[machines.name, period]

    def _worker(self, duty: Duty, period: Period, group: WorkerGroup) -> Uses:
        """A minute of one worker."""
        uses: Uses = {self.limits[group]: 1, self.work_at[duty.machines.name]: 1}
        if group in period.seats:
            uses[period.seats[group]] = 1
        if duty.is_setup:
            uses |= {self.setups: 1, self.setups_at[duty.machines.name]: 1}
        return uses

    def _teams(self, duty: Duty, period: Period, present: list[WorkerGroup]) -> Iterable[tuple[float, Uses]]:
        """Each speed at which the duty can be done, and what a minute at that speed takes of the workers."""
        speeds = {group: duty.speed_of(group) for group in present}
        if duty.hands == 1:
            for group, speed in speeds.items():
                yield speed, self._worker(duty, period, group)
            return
        for speed in sorted(set(speeds.values())):  # a team works at the speed of its slowest
            fast_enough = [group for group in present if speeds[group] >= speed]
            if sum(group.size for group in fast_enough) >= duty.hands:
                yield speed, self._team(duty, period, fast_enough) | self._whole_teams(duty.hands, period, present)

    def _team(self, duty: Duty, period: Period, groups: list[WorkerGroup]) -> Uses:
        places = {
            group: ResourceLimit() for group in groups if group.size < duty.hands
        }  # no one fills two places of a team
        members = [self._worker(duty, period, group) for group in groups]
        for member, group in zip(members, groups, strict=True):
            if group in places:
                member[places[group]] = 1
        uses: Uses = {Need(*members): duty.hands}
        for group, limit in places.items():
            uses[limit] = -group.size
        return uses

    def _whole_teams(self, hands: int, period: Period, present: list[WorkerGroup]) -> Uses:
        """Three workers make only one team of two."""
        teams, left_over = divmod(sum(group.size for group in present), hands)
        if left_over:
            self.uneven_teams.add(hands)
        limit = ResourceLimit(teams * self._per_head(period), period.hours)
        limit = self.teams[hands].setdefault((period, *present), limit)
        return {limit: 1}
