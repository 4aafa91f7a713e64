"""A plain SimPy model of a job shop, written from the rules in docs/floor.md. It shares no code with floorsweep.

It reads the same study as floorsweep does, as far as these keys go, and all times must be fixed:

- stations: `time`, `machines`, `buffer`, `dispatch`, `crew`, `setup`, `batch`, `failures`, `rework`, `shifts` and
  `at_shift_end`
- one crew named `team`: `size`, `policy`, `shifts` and `at_shift_end`
- products: `route` and `parts`
- the rules `fifo`, `spt` and `lpt`

Each operation is a SimPy process. When an instant has no more events, `Shop.settle` moves and starts jobs.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from math import inf
from typing import NamedTuple

import simpy

MINUTES_PER_DAY = 24 * 60
RULES = {
    "fifo": lambda job: job.since,
    "spt": lambda job: job.step.time,
    "lpt": lambda job: -job.step.time,
}


class Order(NamedTuple):
    number: int
    product: str
    arrival: float


class Step(NamedTuple):
    station: str
    time: float


@dataclass(eq=False)
class Job:
    order: Order
    product: str
    route: list[Step]
    assembly: "Job | None"  # what it is a part of
    missing_parts: int = 0
    position: int = 0
    detour: Step | None = None  # rework that is off the route
    machine: "Machine | None" = None  # the one that it is on
    since: float = 0  # when it began to wait
    serial: int = field(default_factory=count().__next__)

    @property
    def step(self):
        return self.detour or self.route[self.position]


class Calendar:
    """A shift that is the same every day and ends before midnight. With no shift, it is always on."""

    def __init__(self, shift=None):
        self.changes = []
        if shift:
            self.changes.append(self._minute(shift["from"]))
            for pause in shift["breaks"]:
                start = self._minute(pause["at"])
                self.changes += [start, start + pause["for"]]
            self.changes.append(self._minute(shift["to"]))

    @staticmethod
    def _minute(text):
        hours, minutes = text.split(":")
        return 60 * int(hours) + int(minutes)

    def is_on(self, time):
        if not self.changes:
            return True
        passed = [change for change in self.changes if change <= time % MINUTES_PER_DAY]
        return len(passed) % 2 == 1

    def until_change(self, time):
        if not self.changes:
            return inf
        minute = time % MINUTES_PER_DAY
        coming = [*self.changes, self.changes[0] + MINUTES_PER_DAY]
        return min(change for change in coming if change > minute) - minute


class Machine:
    def __init__(self, station, number):
        self.station = station
        self.number = number
        self.jobs = []
        self.last_product = None
        self.age = 0  # busy time since the last repair
        self.finished_at = None

    def setup_time(self, product):
        if self.last_product in (None, product):
            return 0
        if isinstance(self.station.setup, dict):
            return self.station.setup.get(self.last_product, {}).get(product, 0)
        return self.station.setup


class Station:
    def __init__(self, number, name, study):
        spec = study["stations"][name]
        self.number = number
        self.name = name
        self.time = spec["time"]
        self.buffer = spec.get("buffer", inf)
        self.setup = spec.get("setup", 0)
        self.failures = spec.get("failures", {"between": inf})
        self.rework_to = spec.get("rework", {}).get("to")

        batch = spec.get("batch", {})
        self.batch_size = batch.get("size", 1)
        self.batch_min = batch.get("min", self.batch_size)
        self.batch_wait = batch.get("wait", inf)
        self.mixes_products = batch.get("mix", True) and "setup" not in spec

        self.is_manned = "crew" in spec
        if self.is_manned:
            in_charge = study["crews"]["team"]
            self.rule = RULES[in_charge["policy"]]
        else:
            in_charge = spec
            self.rule = RULES[spec["dispatch"]]
        self.calendar = Calendar(study["shifts"].get(in_charge.get("shifts")))
        self.pauses_at_shift_end = in_charge.get("at_shift_end", "pause") == "pause"

        self.free_machines = [Machine(self, number) for number in range(spec["machines"])]  # free longest first
        self.queue = []  # the jobs that have a place here
        self.blocked = []  # finished jobs that wait for a place, blocked longest first
        self.backlog = []  # new jobs that wait for a place

    def is_closed(self, now):
        """Outside the station's own shifts, no machine is free. Outside its crew's, machines only lack a worker."""
        return not self.is_manned and not self.calendar.is_on(now)

    def has_place(self, now):
        """Without a buffer, the only places are those on the free machines."""
        if self.buffer > 0:
            return len(self.queue) < self.buffer
        return not self.is_closed(now) and len(self.queue) < self.batch_size * len(self.free_machines)

    def batch_mates(self, job):
        """The waiting jobs that may share a machine with this one, itself included."""
        return [other for other in self.queue if self.mixes_products or other.product == job.product]

    def startable_jobs(self, now):
        if not self.free_machines or not self.calendar.is_on(now):
            return []
        if self.batch_min == 1:
            return self.queue
        return [job for job in self.queue if self._is_worth_starting(self.batch_mates(job), now)]

    def _is_worth_starting(self, jobs, now):
        longest_wait = now - min(job.since for job in jobs)
        return len(jobs) >= self.batch_min or longest_wait >= self.batch_wait

    def take_machine(self, product):
        """The one with the shortest setup, else the one free longest. One that last ran the product goes first."""
        machines = self.free_machines
        if self.setup:
            machines = [machine for machine in machines if machine.last_product == product] or machines
        machine = min(machines, key=lambda machine: machine.setup_time(product))
        self.free_machines.remove(machine)
        return machine

    def rank(self, job):
        """The lowest goes first. Ties go to the lowest order number, then to station order, then to the older job."""
        return self.rule(job), job.order.number, self.number, job.serial


class Shop:
    """`rejections` says how often the inspection sends a job back, by its order's number and its product.

    The rules leave open which station chooses first within an instant. Here it is the first in the file or, with
    `backwards`, the last.
    """

    def __init__(self, study, orders, rejections, backwards=False):
        self.env = simpy.Environment()
        self.products = study["products"]
        self.stations = {name: Station(number, name, study) for number, name in enumerate(study["stations"])}
        self.manned = [station for station in self.stations.values() if station.is_manned]
        self.unmanned = [station for station in self.stations.values() if not station.is_manned]
        if backwards:
            self.unmanned.reverse()
        self.free_workers = study["crews"]["team"]["size"]
        self.orders = orders
        self.rejections = Counter(rejections)
        self.just_arrived = []
        self.just_finished = []
        self.delivered_at = {}  # by order number
        self.minutes = Counter()  # of machine time, by station and state

    def run(self, horizon):
        for order in self.orders:
            self.env.process(self.arrive(order))
        for station in self.stations.values():
            self.env.process(self.follow_shifts(station))
        while len(self.delivered_at) < len(self.orders) and self.env.peek() < horizon:
            self.env.step()
            if self.env.peek() > self.env.now:
                self.settle()

    # What takes time.

    def arrive(self, order):
        yield self.env.timeout(order.arrival)
        self.just_arrived.append(order)

    def follow_shifts(self, station):
        while True:
            yield self.env.timeout(station.calendar.until_change(self.env.now))
            if not station.is_manned:
                # When a closed station opens, all its machines become free at once.
                station.free_machines.sort(key=lambda machine: machine.number)

    def operate(self, machine):
        product = machine.jobs[0].product
        yield from self.work(machine, "setup", machine.setup_time(product))
        machine.last_product = product
        yield from self.work(machine, "busy", max(job.step.time for job in machine.jobs))
        self.just_finished.append(machine)

    def work(self, machine, state, minutes_left):
        """Spend this time in a state, with a pause for each failure and for the time between shifts."""
        station = machine.station
        while minutes_left > 0:
            stretch = minutes_left
            if station.pauses_at_shift_end:
                if not station.calendar.is_on(self.env.now):
                    yield self.env.timeout(station.calendar.until_change(self.env.now))
                stretch = min(stretch, station.calendar.until_change(self.env.now))
            if state == "busy":
                stretch = min(stretch, station.failures["between"] - machine.age)
                machine.age += stretch
            yield from self.spend(machine, state, stretch)
            minutes_left -= stretch
            if machine.age == station.failures["between"]:
                yield from self.spend(machine, "down", station.failures["repair"])
                machine.age = 0

    def spend(self, machine, state, minutes):
        self.minutes[machine.station.name, state] += minutes
        yield self.env.timeout(minutes)

    # What happens at the end of an instant.

    def settle(self):
        for machine in sorted(self.just_finished, key=lambda machine: (machine.station.number, machine.number)):
            self.finish(machine)
        for order in sorted(self.just_arrived):
            self.launch(order, order.product)
        self.just_finished.clear()
        self.just_arrived.clear()
        moves = [self.move_blocked_job, self.admit_new_job, self.start_without_worker, self.start_with_worker]
        while any(move() for move in moves):
            pass

    def launch(self, order, product, assembly=None):
        route = [Step(**step) for step in self.products[product]["route"]]
        parts = list(Counter(self.products[product].get("parts")).elements())
        job = Job(order, product, route, assembly, missing_parts=len(parts), since=self.env.now)
        for part in parts:
            self.launch(order, part, assembly=job)
        if not parts:
            self.stations[job.step.station].backlog.append(job)

    def finish(self, machine):
        machine.finished_at = self.env.now
        if machine.station.is_manned:
            self.free_workers += 1
        for job in list(machine.jobs):
            self.choose_next_step(job, machine.station)
            if job.position < len(job.route):
                self.move_on(job)
            elif job.assembly:
                self.add_to_kit(job)
            else:
                self.delivered_at[job.order.number] = self.env.now
                self.leave_machine(job)

    def choose_next_step(self, job, station):
        if job.detour:
            job.detour = None
        elif station.rework_to and self.rejections[job.order.number, job.product] > 0:
            self.rejections[job.order.number, job.product] -= 1
            self.send_back(job, self.stations[station.rework_to])
        else:
            job.position += 1

    def send_back(self, job, target):
        visits = [position for position in range(job.position + 1) if job.route[position].station == target.name]
        if visits:
            job.position = visits[-1]
        else:
            job.detour = Step(target.name, target.time)

    def add_to_kit(self, part):
        """The part that completes the kit stays on its machine, in the name of the assembly."""
        assembly = part.assembly
        assembly.missing_parts -= 1
        if assembly.missing_parts == 0:
            assembly.machine = part.machine
            assembly.machine.jobs.append(assembly)
            self.move_on(assembly)
        self.leave_machine(part)

    def move_on(self, job):
        """A finished job takes a place at its next station, or blocks its machine until it gets one."""
        job.since = self.env.now
        station = self.stations[job.step.station]
        station.blocked.append(job)
        self.give_place(station, station.blocked)

    def leave_machine(self, job):
        machine = job.machine
        if machine is None:
            return
        job.machine = None
        machine.jobs.remove(job)
        if not machine.jobs:
            self.minutes[machine.station.name, "blocked"] += self.env.now - machine.finished_at
            machine.station.free_machines.append(machine)

    # Each of these four makes one move if it can, and says whether it did.

    def move_blocked_job(self):
        return any(self.give_place(station, station.blocked) for station in self.stations.values())

    def admit_new_job(self):
        return any(self.give_place(station, station.backlog) for station in self.stations.values())

    def start_without_worker(self):
        return any(self.start_best_job([station]) for station in self.unmanned)

    def start_with_worker(self):
        if self.free_workers == 0:
            return False
        return self.start_best_job(self.manned)

    def give_place(self, station, applicants):
        if not applicants or not station.has_place(self.env.now):
            return False
        job = applicants.pop(0)
        station.queue.append(job)
        if station.buffer > 0:
            job.since = self.env.now
            self.leave_machine(job)
        if station.batch_wait < inf:
            self.env.timeout(max(job.since + station.batch_wait - self.env.now, 0))  # an instant to look again
        return True

    def start_best_job(self, stations):
        candidates = [job for station in stations for job in station.startable_jobs(self.env.now)]
        if not candidates:
            return False
        first = min(candidates, key=lambda job: self.stations[job.step.station].rank(job))
        station = self.stations[first.step.station]
        machine = station.take_machine(first.product)
        for job in sorted(station.batch_mates(first), key=station.rank)[: station.batch_size]:
            station.queue.remove(job)
            self.leave_machine(job)  # without a buffer, it has stayed on the machine before
            job.machine = machine
            machine.jobs.append(job)
        if station.is_manned:
            self.free_workers -= 1
        self.env.process(self.operate(machine))
        return True
