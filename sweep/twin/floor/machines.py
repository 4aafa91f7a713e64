"""The machines as the events tell it: their clocks, failures and repairs."""

from collections import Counter

from floorsweep.core.errors import InputError, shown
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Failure, Maintenance, Station
from floorsweep.sweep.twin.floor.events import FloorEvent
from floorsweep.sweep.twin.floor.observations import Series, between_key, repair_key
from floorsweep.sweep.twin.floor.state import FloorState, Machine, Order, Part
from floorsweep.sweep.twin.floor.timetables import Timetables, last_service


class Machines:
    """Keeps the machines of a `FloorState` up to date. A machine is known by its station and its number from 0."""

    def __init__(self, factory: Factory, state: FloorState, learns: bool = True) -> None:
        self.factory = factory
        self.stations = factory.plant.stations
        self.state = state
        self.learns = learns  # whether it keeps the times that it sees, for calibration
        self.timetables = Timetables(factory)

    def at(self, station: str) -> list[Machine]:
        if station not in self.state.machines:
            spec = self.stations[station]
            modes = max(len(spec.failures), 1)
            self.state.machines[station] = [
                Machine(since=self.state.now or 0.0, ages=[0.0] * modes, aged_fully=[False] * modes)
                for _ in range(spec.machines)
            ]
        return self.state.machines[station]

    def running(self, station: str, number: int) -> list[tuple[Order, Part]]:
        """The parts on a machine."""
        names = dict.fromkeys(self.at(station)[number].holds)
        orders = [self.state.orders[name] for name in names]
        return [(order, part) for order in orders for part in order.parts if part.is_on(station, number)]

    def observe(self, key: str, time: float, value: float) -> None:
        if self.learns:
            self.state.series.setdefault(key, Series()).add(time, value)

    def identify(self, event: FloorEvent, candidates: list[int]) -> int:
        """The machine that an event names, or else the first of the candidates, which are sorted by likelihood."""
        machines = self.at(event.station)
        if not event.machine or len(machines) == 1:
            return candidates[0]
        for number, machine in enumerate(machines):
            if machine.name == event.machine:
                return number
        # A machine's turn at maintenance goes by its number, so a name that is a number is taken at its word.
        numbered = [number for number in candidates if str(number + 1) == event.machine]
        for number in (*numbered, *candidates):
            if not machines[number].name:
                machines[number].name = event.machine
                return number
        raise InputError(
            f"'{event.station}' has {len(machines)} machines, and {shown(event.machine)} is one more. Raise `machines`."
        )

    def run_all_clocks(self, time: float) -> None:
        for station, machines in self.state.machines.items():
            for number in range(len(machines)):
                self.run_clocks(station, number, time)

    def run_clocks(self, station: str, number: int, time: float) -> None:
        """Bring a machine's clocks, and those of its jobs, up to this time."""
        machine = self.at(station)[number]
        if time <= machine.since:
            return
        spec = self.stations[station]
        span = time - machine.since
        up = 0.0
        if not machine.is_down():
            up = max(span - self.timetables.time_in_outages(station, machine.since, time), 0.0)
        busy = 0.0
        if machine.holds:
            busy = max(up - self.timetables.time_off_shift(station, machine.since, time), 0.0)
        for mode in range(len(machine.ages)):
            if spec.failures and spec.failures[mode].clock == "calendar":
                machine.ages[mode] += up
            else:
                machine.ages[mode] += busy
        if busy < span:
            for _, part in self.running(station, number):
                part.lost += span - busy
        for work in spec.maintenance:
            if work.renews:
                self._renew(station, number, work, time, busy / span)
        machine.since = time

    def _renew(self, station: str, number: int, work: Maintenance, time: float, busy_share: float) -> None:
        """The log has no maintenance. A service with a date is taken to have come as planned."""
        first = self.timetables.first_service(station, number, work)
        if first is None:
            return
        machine = self.at(station)[number]
        ended = last_service(first + work.duration.average, work, time)
        if ended is None or ended <= machine.since:
            return
        for mode, failure in enumerate(self.stations[station].failures):
            if failure.name in work.renews and _is_cut_short(self.stations[station], failure):
                pace = 1.0 if failure.clock == "calendar" else busy_share
                machine.ages[mode] = min(machine.ages[mode], pace * (time - ended))
                machine.aged_fully[mode] = True

    def on_fail(self, event: FloorEvent) -> None:
        station = event.station
        spec = self.stations[station]
        if any(outage.at <= event.time < outage.at + outage.duration for outage in spec.outages):
            return
        machines = self.at(station)
        up_and_busy_first = sorted(range(len(machines)), key=lambda n: (machines[n].is_down(), not machines[n].holds))
        number = self.identify(event, up_and_busy_first)
        machine = machines[number]
        if event.time < machine.since:
            return  # what came after has shown the machine at work again
        if machine.is_down():
            self.infer_repair(station, number, event.time)
        self.run_clocks(station, number, event.time)
        named_mode = _mode_named(spec, event.mode)
        machine.mode = named_mode or 0
        machine.mode_known = named_mode is not None or len(spec.failures) <= 1
        machine.down_since = event.time
        if machine.mode_known and _is_fair_sample(spec, machine):
            self.observe(between_key(station, machine.mode), event.time, machine.ages[machine.mode])
        machine.reset_age(machine.mode)
        if spec.failures and spec.failures[machine.mode].job == "restart":
            for _, part in self.running(station, number):
                part.since = event.time
                part.lost = 0.0
        self._send_repairers(event.time)

    def on_repair(self, event: FloorEvent) -> None:
        station = event.station
        machines = self.at(station)
        longest_down_first = sorted(
            range(len(machines)), key=lambda n: (not machines[n].is_down(), machines[n].down_since or 0)
        )
        number = self.identify(event, longest_down_first)
        machine = machines[number]
        outages = self.stations[station].outages
        if machine.down_since is not None and machine.down_since <= event.time:
            began = self.repair_start(station, machine)
            if machine.mode_known and began is not None:
                self.observe(repair_key(station, machine.mode), event.time, event.time - began)
            self.state.account_for("repair", seen=True)
            self._end_repair(station, number, event.time)
        elif not any(outage.at <= event.time <= outage.at + outage.duration for outage in outages):
            self._infer_failure(event, number)

    def infer_repair(self, station: str, number: int, time: float) -> None:
        """A machine that was down has shown itself to be up."""
        self.state.account_for("repair", seen=False)
        self._end_repair(station, number, time)
        self._distrust_jobs(station, number)

    def _infer_failure(self, repair: FloorEvent, number: int) -> None:
        """A machine that was not known to be down has been repaired."""
        station = repair.station
        self.state.account_for("fail", seen=False)
        self.run_clocks(station, number, repair.time)
        self.at(station)[number].reset_age(_mode_named(self.stations[station], repair.mode) or 0)
        self._distrust_jobs(station, number)

    def _distrust_jobs(self, station: str, number: int) -> None:
        """The time that they lost is unknown, so they say nothing about processing times."""
        for _, part in self.running(station, number):
            part.sound = False

    def _end_repair(self, station: str, number: int, time: float) -> None:
        self.run_clocks(station, number, time)
        machine = self.at(station)[number]
        machine.down_since = None
        machine.mending_since = None
        self._send_repairers(time)

    def repair_start(self, station: str, machine: Machine) -> float | None:
        """None if the machine is up, or still waits for a repairer."""
        if self._repair_crew(station, machine):
            return machine.mending_since
        return machine.down_since

    def _repair_crew(self, station: str, machine: Machine) -> str | None:
        failures = self.stations[station].failures
        if failures and machine.is_down():
            return failures[machine.mode].crew
        return None

    def _send_repairers(self, time: float) -> None:
        """The log does not say when a repair begins. It is taken to, as soon as one of the crew is free."""
        calls: list[tuple[Machine, str]] = []
        for station, machines in self.state.machines.items():
            for machine in machines:
                if crew := self._repair_crew(station, machine):
                    calls.append((machine, crew))
        at_work = Counter(crew for machine, crew in calls if machine.mending_since is not None)
        for machine, crew in sorted(calls, key=lambda call: call[0].down_since or 0):
            if machine.mending_since is None and at_work[crew] < self.factory.plant.crews[crew].headcount:
                machine.mending_since = time
                at_work[crew] += 1


def _mode_named(station: Station, name: str) -> int | None:
    for mode, failure in enumerate(station.failures):
        if failure.name == name:
            return mode
    return None


def _is_cut_short(station: Station, failure: Failure) -> bool:
    """Whether maintenance ends this failure's lives early, so that those in the log are only the short ones."""
    return failure.between.dist != "exponential" and any(failure.name in work.renews for work in station.maintenance)


def _is_fair_sample(station: Station, machine: Machine) -> bool:
    """Whether the age at which it has just failed is a fair sample of that failure's lives."""
    if not station.failures:
        return True
    failure = station.failures[machine.mode]
    if failure.between.dist == "exponential":
        return True
    return machine.aged_fully[machine.mode] and not _is_cut_short(station, failure)
