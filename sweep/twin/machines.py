"""The machines as the events tell it: their clocks, failures and repairs."""

from collections import Counter

from floorsweep.core.engine.servicing import Servicing
from floorsweep.core.errors import InputError, shown
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Failure, Maintenance, Station
from floorsweep.core.times import WEEK
from floorsweep.sweep.twin.estimates import Series
from floorsweep.sweep.twin.events import FloorEvent
from floorsweep.sweep.twin.floor import Floor, Machine, Order, Part


def first_date(servicing: Servicing, station: str, number: int, work: Maintenance) -> float | None:
    """Of a machine's services, on the log's clock. None where neither the study nor the log can tell."""
    if work.clock == "busy":
        return None
    return servicing.first_service(station, number, work)


def last_date(first: float, work: Maintenance, time: float) -> float | None:
    """Of the services that were due by this time."""
    if time < first:
        return None
    return time - (time - first) % work.every


def _is_cut_short(station: Station, failure: Failure) -> bool:
    """Whether maintenance ends this failure's lives early, so that those in the log are only the short ones."""
    return failure.between.dist != "exponential" and any(failure.name in work.renews for work in station.maintenance)


def _tells_of_lives(station: Station, machine: Machine) -> bool:
    """Whether the age at which it has just failed is a fair sample of that failure's lives."""
    if not station.failures or station.failures[machine.mode].between.dist == "exponential":
        return True
    return machine.aged_fully[machine.mode] and not _is_cut_short(station, station.failures[machine.mode])


class Machines:
    def __init__(self, factory: Factory, floor: Floor, learns: bool = True) -> None:
        self.factory, self.floor, self.stations, self.learns = factory, floor, factory.plant.stations, learns
        self._timetables: dict[str, list[float]] = {}
        self._servicing = Servicing(factory)

    def machines(self, station: str) -> list[Machine]:
        if station not in self.floor.machines:
            spec, now = self.stations[station], self.floor.now or 0.0
            modes = max(len(spec.failures), 1)
            self.floor.machines[station] = [
                Machine(since=now, ages=[0.0] * modes, aged_fully=[False] * modes) for _ in range(spec.machines)
            ]
        return self.floor.machines[station]

    def _observe(self, key: str, time: float, value: float) -> None:
        if self.learns:
            self.floor.series.setdefault(key, Series()).add(time, value)

    def _time_off(self, station: str, start: float, end: float) -> float:
        """The minutes in which the station, or the crew that must stay with its jobs, was off shift."""
        if station not in self._timetables:
            spec = self.stations[station]
            crew = self.factory.plant.crews[spec.crew] if spec.crew and not spec.load else None
            rotas = (
                [crew.shifts if m.shifts is None else m.shifts for m in crew.everyone.values()]
                if crew and crew.at_shift_end == "pause"
                else [[]]
            )
            shifts = (
                spec.shifts
                if spec.shifts and spec.at_shift_end == "pause"
                else [s for rota in rotas for s in rota] * all(rotas)
            )
            self._timetables[station] = [edge / TICKS_PER_MINUTE for edge in self.factory.timetable(shifts)] or [
                0,
                WEEK,
            ]
        edges = self._timetables[station]

        def on_until(time: float) -> float:
            weeks, rest = divmod(time, WEEK)
            return sum(
                weeks * (b - a) + min(max(rest - a, 0), b - a) for a, b in zip(edges[::2], edges[1::2], strict=True)
            )

        return 0.0 if edges == [0, WEEK] else end - start - (on_until(end) - on_until(start))

    def running(self, station: str, index: int) -> list[tuple[Order, Part]]:
        orders = (self.floor.orders[name] for name in dict.fromkeys(self.machines(station)[index].holds))
        return [
            (order, part)
            for order in orders
            for part in order.parts
            if (part.station, part.machine) == (station, index)
        ]

    def settle(self, station: str, index: int, time: float) -> None:
        """Bring a machine's clocks, and those of its jobs, up to this time."""
        machine, spec = self.machines(station)[index], self.stations[station]
        if time <= machine.since:
            return
        span, planned = (
            time - machine.since,
            sum(max(min(time, o.at + o.duration) - max(machine.since, o.at), 0) for o in spec.outages),
        )
        up = 0.0 if machine.down_since is not None else max(span - planned, 0.0)
        busy = max(up - self._time_off(station, machine.since, time), 0.0) if machine.holds else 0.0
        for mode in range(len(machine.ages)):
            machine.ages[mode] += up if spec.failures and spec.failures[mode].clock == "calendar" else busy
        for _, part in self.running(station, index) if busy < span else ():
            part.lost += span - busy
        for work in spec.maintenance:
            if work.renews:
                self._renew(station, index, work, time, busy / span)
        machine.since = time

    def _renew(self, station: str, index: int, work: Maintenance, time: float, busy_share: float) -> None:
        """The log has no maintenance. A service with a date is taken to have come as planned."""
        machine = self.machines(station)[index]
        first = first_date(self._servicing, station, index, work)
        ended = None if first is None else last_date(first + work.duration.average, work, time)
        if ended is None or ended <= machine.since:
            return
        for mode, failure in enumerate(self.stations[station].failures):
            if failure.name in work.renews and _is_cut_short(self.stations[station], failure):
                pace = 1.0 if failure.clock == "calendar" else busy_share
                machine.ages[mode] = min(machine.ages[mode], pace * (time - ended))
                machine.aged_fully[mode] = True

    def _machine(self, event: FloorEvent, fits: list[int]) -> int:
        """The machine that an event names, or else the first of those that fit."""
        machines = self.machines(event.station)
        if not event.machine or len(machines) == 1:
            return fits[0]
        numbered = [index for index in fits if str(index + 1) == event.machine]  # its turn at maintenance goes by this
        unnamed = [index for index in [*numbered, *fits, *range(len(machines))] if not machines[index].name]
        index = next(
            (i for i, machine in enumerate(machines) if machine.name == event.machine), unnamed[0] if unnamed else None
        )
        if index is None:
            raise InputError(
                f"'{event.station}' has {len(machines)} machines, and {shown(event.machine)} is one more. "
                "Raise `machines`."
            )
        machines[index].name = event.machine
        return index

    def _on_fail(self, event: FloorEvent) -> None:
        spec, machines = self.stations[event.station], self.machines(event.station)
        if any(outage.at <= event.time < outage.at + outage.duration for outage in spec.outages):
            return
        index = self._machine(
            event,
            sorted(range(len(machines)), key=lambda i: (machines[i].down_since is not None, not machines[i].holds)),
        )
        machine = machines[index]
        if event.time < machine.since:
            return  # what came after has shown the machine at work again
        if machine.down_since is not None:
            self._mend(event.station, index, event.time, seen=False)
        self.settle(event.station, index, event.time)
        names = [failure.name for failure in spec.failures]
        machine.mode, machine.down_since = names.index(event.mode) if event.mode in names else 0, event.time
        machine.mode_known = len(names) <= 1 or event.mode in names
        if machine.mode_known and _tells_of_lives(spec, machine):
            self._observe(f"between/{machine.mode}/{event.station}", event.time, machine.ages[machine.mode])
        machine.ages[machine.mode], machine.aged_fully[machine.mode] = 0.0, True
        for _, part in (
            self.running(event.station, index) if names and spec.failures[machine.mode].job == "restart" else ()
        ):
            part.since, part.lost = event.time, 0.0
        self._send_repairers(event.time)

    def _repair_crew(self, station: str, machine: Machine) -> str | None:
        failures = self.stations[station].failures
        return failures[machine.mode].crew if failures and machine.down_since is not None else None

    def _send_repairers(self, time: float) -> None:
        """The log does not say when a repair begins. It is taken to, as soon as one of the crew is free."""
        down = [
            (m.down_since, crew, m)
            for name, machines in self.floor.machines.items()
            for m in machines
            if (crew := self._repair_crew(name, m))
        ]
        busy = Counter(crew for _, crew, machine in down if machine.mending_since is not None)
        for _, crew, machine in sorted(down, key=lambda entry: entry[0] or 0):
            if machine.mending_since is None and busy[crew] < self.factory.plant.crews[crew].headcount:
                machine.mending_since, busy[crew] = time, busy[crew] + 1

    def repair_start(self, station: str, machine: Machine) -> float | None:
        return machine.mending_since if self._repair_crew(station, machine) else machine.down_since

    def _mend(self, station: str, index: int, time: float, seen: bool) -> None:
        machine = self.machines(station)[index]
        self.settle(station, index, time)
        if seen and machine.mode_known and (began := self.repair_start(station, machine)) is not None:
            self._observe(f"repair/{machine.mode}/{station}", time, time - began)
        for _, part in self.running(station, index) if not seen else ():
            part.sound = False
        self.floor.inferred["repair"] += not seen
        machine.down_since = machine.mending_since = None
        self._send_repairers(time)

    def _on_repair(self, event: FloorEvent) -> None:
        machines = self.machines(event.station)
        index = self._machine(
            event,
            sorted(range(len(machines)), key=lambda i: (machines[i].down_since is None, machines[i].down_since or 0)),
        )
        if (since := machines[index].down_since) is not None and since <= event.time:
            self._mend(event.station, index, event.time, seen=True)
        elif not any(o.at <= event.time <= o.at + o.duration for o in self.stations[event.station].outages):
            self.floor.inferred["fail"] += 1
            self.settle(event.station, index, event.time)
            names = [failure.name for failure in self.stations[event.station].failures]
            mode = names.index(event.mode) if event.mode in names else 0
            machines[index].ages[mode] = 0.0
            machines[index].aged_fully[mode] = True
            for _, part in self.running(event.station, index):
                part.sound = False
