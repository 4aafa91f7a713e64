"""A station as the capacity sees it: when its machines can work, and how long a visit holds one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.hours import ALWAYS, Hours
from floorsweep.core.capacity.linear_programme import ResourceLimit, Tally
from floorsweep.core.capacity.overtime import Case, Overrun, Spell
from floorsweep.core.capacity.restarts import Attempt, with_best_scrapping, with_failures
from floorsweep.core.capacity.rotas import Rota
from floorsweep.core.capacity.slices import coarse, longest_of, slices
from floorsweep.core.capacity.uptime import Stoppage, Stoppages, Uptime
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.paths import driving_time, trip_ends
from floorsweep.core.model.plant import Failure, Option
from floorsweep.core.times import merged, ticks


class JobKind(NamedTuple):
    """A kind of job at a station, and roughly how many come per good part."""

    product: str
    option: Option
    visits: float


class Visit(NamedTuple):
    """The minutes for which a job, with the rest of its batch, holds a machine. Workers have a speed of 1."""

    attended: float
    unattended: float
    survives: float  # the chance that no failure scraps it


class Machines:
    """One station's machines. `open` is when the station may run, and `hours` when a job can also start."""

    def __init__(
        self, factory: Factory, name: str, rotas: Mapping[str, Rota], case: Case, jobs: Callable[[str], list[JobKind]]
    ) -> None:
        self.factory = factory
        self.name = name
        station = factory.plant.stations[name]
        self.station = station
        self.rotas = rotas
        self.case = case
        self._jobs = jobs
        self.rota: Rota | None = None
        self.speed = 1.0
        if station.crew:
            self.rota = rotas[station.crew]
            self.speed = self.rota.speed(name, case)
        self.batch = self._largest_batch()
        self.transit = station.conveyor.transit if station.conveyor else 0
        self.finishes = station.at_shift_end == "finish"
        self.open = Hours.of(factory, station.shifts)
        self.hours = self._starting_hours()
        self.stops: Stoppages | None = None
        if station.failures or station.maintenance:
            self.stops = Stoppages(name, station, self.hours, lambda: self.overrun, rotas, case)
        self.uptime = self._uptime()
        self.limit = ResourceLimit(station.machines * self.uptime.available, self.hours)
        self.setups = Tally()

    @property
    def jobs(self) -> list[JobKind]:
        return self._jobs(self.name)

    @property
    def has_shifts(self) -> bool:
        """Whether the station or its crew has time off."""
        if self.open.closings:
            return True
        return self.rota is not None and self.rota.has_shifts

    @cached_property
    def from_elsewhere(self) -> float:
        """The least share of jobs that need room in front of it. One that comes straight back gets a place anyway."""
        if self.case is Case.USUAL:
            return 1
        for name, product in self.factory.products.items():
            steps = self.factory.visits(name).get(self.name, [])
            if len(steps) > 1 and product.route_order == "random":
                return 0
            if any(later == step + 1 for step, later in pairwise(steps)):
                return 0
            if steps and any(self.name in self.factory.visits(part) for part in product.parts):
                return 0  # the assembly takes its last part's place on the machine
        if not self.station.rework:
            return 1
        return 1 - self.station.rework.share

    def _largest_batch(self) -> int:
        batch = self.station.batch
        if batch is None:
            return 1
        places = self.station.places
        if places and places < batch.size and self.from_elsewhere == 1:
            return places
        return batch.size

    def _starting_hours(self) -> Hours:
        """A job starts only while the station is open and its workers are on duty."""
        if not (self.rota and self.rota.has_shifts):
            return self.open
        hands = min((self.factory.hands(job.option) for job in self.jobs), default=1)
        return self.open & self.rota.staffed(self.name, hands)

    @property
    def may_run(self) -> Hours:
        """When a job that has started can go on."""
        hours = ALWAYS if self.finishes else self.open
        if self.rota and not self.rota.finishes and not self.station.load:
            return hours & self.rota.staffed(self.name)
        return hours

    def _uptime(self) -> Uptime:
        overrun = 0.0
        if self.hours.closings:
            overrun = self.overrun.beyond(self.hours, self.may_run)
        if self.stops is None:
            return Uptime(self.hours.share + overrun)
        if self.case is Case.BEST:
            return self.stops.at_best(overrun, self._longest_job, self.has_shifts)
        ends_on_time = all(self.overrun.past(closing.after) < 1e-6 for closing in self.hours.closings)
        needs_unloading = bool(self.station.load and self.station.unload)
        is_paused = not overrun and not ends_on_time
        return self.stops.as_usual(overrun, leaves_job=needs_unloading or is_paused)

    def count_outages(self, start: float, end: float) -> None:
        """Lower the limit by the share of the working time between two moments that outages take."""
        if not self.station.outages:
            return
        if working := self.hours.between(start, end):
            self.limit.available *= float(1 - self.lost_to_outages(start, end) / working)

    def lost_to_outages(self, start: ArrayLike, end: ArrayLike) -> Floats:
        """The working minutes of one machine, between two times."""
        lost = np.zeros(np.broadcast(start, end).shape)
        edges = merged((ticks(outage.at), ticks(outage.at + outage.duration)) for outage in self.station.outages)
        for begins, ends in np.reshape(edges, (-1, 2)) / TICKS_PER_MINUTE:
            lost += self.hours.between(np.clip(start, begins, ends), np.clip(end, begins, ends))
        return lost

    def _times(self, option: Option) -> Floats:
        """A batch takes the time of its longest job, as far as times are known. A policy can batch like with like."""
        times = slices(self.factory.time(option))
        if self.batch > 1 and self.case is Case.USUAL and self.factory.plant.demand.times_known:
            return longest_of(times, self.batch)
        return times

    @cached_property
    def _slowest(self) -> float:
        """The speed at which a job lasts longest, in this case."""
        if self.rota and self.case is Case.BEST:
            return self.rota.slowest(self.name)
        return self.speed

    def _processing_speed(self, workers: float) -> float:
        """A machine that workers only load runs at its own speed, and any other at theirs."""
        return 1 if self.station.load else workers

    @cached_property
    def handling(self) -> Spell:
        """Loading and unloading."""
        spell = Spell(0)
        for time in (self.station.load, self.station.unload):
            if time:
                spell = spell.then(Spell.of(time, self._slowest))
        return spell

    @cached_property
    def longest_drive(self) -> float:
        """With its empty way there, at the most."""
        trip = self.station.trip
        if trip is None:
            return 0.0
        empty = max(driving_time(self.factory, end, trip.start) for end in trip_ends(self.factory, self.station.crew))
        return empty + driving_time(self.factory, trip.start, trip.end)

    def _spell(self, job: JobKind) -> Spell:
        speed = self._processing_speed(self._slowest)
        spell = Spell.of(self.factory.time(job.option), speed, job.visits)
        return spell.then(self.handling).then(Spell(self.longest_drive))

    @cached_property
    def spells(self) -> list[Spell]:
        return [self._spell(job) for job in self.jobs]

    @property
    def is_regular(self) -> bool:
        """Whether nothing but its own time decides how long a job takes."""
        station = self.station
        if station.trip or station.setup:
            return False
        if any(failure.job != "resume" or self.has_shifts for failure in station.failures):
            return False
        if station.maintenance and self.has_shifts and self.case is Case.BEST:
            return False
        return self.rota is None or self.rota.slowest(self.name) == self.speed

    @property
    def stoppages(self) -> list[Stoppage]:
        """Its failures, then its maintenance."""
        return self.stops.all if self.stops else []

    @cached_property
    def overrun(self) -> Overrun:
        return Overrun(self.spells, self.case, self.factory.plant.demand.times_known, self.is_regular)

    def _longest_job(self) -> Floats:
        """The times of the kind of job that is most likely to make maintenance miss a date."""
        if not self.jobs:
            return np.zeros(1)
        job, _ = max(zip(self.jobs, self.spells, strict=True), key=lambda pair: pair[1].overshoot)
        return self._times(job.option) / self._processing_speed(self._slowest) + self.handling.overshoot

    @cached_property
    def _spoilers(self) -> dict[str, list[Stoppage]]:
        """The failures that restart a job, and those that scrap it."""
        found: dict[str, list[Stoppage]] = {}
        for stop in self.stoppages:
            if isinstance(stop.cause, Failure) and stop.cause.job != "resume" and stop.rate:
                found.setdefault(stop.cause.job, []).append(stop)
        return found

    @cached_property
    def _spoilage_is_known(self) -> bool:
        """Whether no luck and no choice can make failures spoil less work than they usually do."""
        if self.case is Case.USUAL:
            return True
        if self.batch > 1 or self.factory.plant.demand.times_known:
            return False
        memoryless = all(stop.is_memoryless for stops in self._spoilers.values() for stop in stops)
        one_speed = self._slowest == self.speed or self.station.load is not None
        return memoryless and one_speed

    @property
    def uncounted_scrap(self) -> float:
        """The most jobs per minute that failures scrap and that `visit` leaves out."""
        failures = [failure for failure in self.station.failures if failure.job == "scrap"]
        if not failures or self._spoilage_is_known:
            return 0.0
        return self.station.machines * self.batch * sum(1 / failure.between.average for failure in failures)

    def _processing(self, option: Option) -> Attempt:
        if self._spoilers and self._spoilage_is_known:
            speed = self._processing_speed(self.speed)
            rates = {fate: sum(stop.rate for stop in stops) / speed for fate, stops in self._spoilers.items()}
            return with_failures(self._times(option), rates.get("restart", 0), rates.get("scrap", 0))
        if "scrap" in self._spoilers:
            return with_best_scrapping(slices(self.factory.time(option)))
        if self.batch > 1 and self.case is Case.USUAL:
            return self._mixed_batch or Attempt(float(self._times(option).mean()))
        return Attempt(self.factory.time(option).average)

    @cached_property
    def _mixed_batch(self) -> Attempt | None:
        """Where jobs of different lengths share batches as they come, each batch takes the time of its longest."""
        batch = self.station.batch
        may_mix = batch is not None and batch.mix and not self.station.setup
        if not may_mix or len(self.jobs) < 2:
            return None
        detail = 64 if self.factory.plant.demand.times_known else 1
        kinds = [coarse(slices(self.factory.time(job.option)), detail) for job in self.jobs]
        times = np.concatenate(kinds)
        counts = [len(kind) for kind in kinds]
        weights = np.repeat(np.divide([job.visits for job in self.jobs], counts), counts)
        order = times.argsort()
        below = np.append(0, weights[order].cumsum()) / weights.sum()
        return Attempt(float(times[order] @ np.diff(below**self.batch)))

    def visit(self, option: Option) -> Visit:
        station = self.station
        minutes, survives = self._processing(option)
        if self.rota is None:
            return Visit(attended=0, unattended=minutes, survives=survives)
        unloading = 0.0
        if station.unload:
            unloading = survives * station.unload.average
        if station.load:
            return Visit(attended=station.load.average + unloading, unattended=minutes, survives=survives)
        return Visit(attended=minutes + unloading, unattended=0, survives=survives)

    def stay(self, option: Option) -> float:
        """The minutes that a job spends on the machine."""
        visit = self.visit(option)
        minutes = (visit.attended / self.speed + visit.unattended) * (1 + self.uptime.standby)
        if trip := self.station.trip:
            minutes += driving_time(self.factory, trip.start, trip.end)
        return minutes + self.setup * self.batch

    @cached_property
    def setup(self) -> float:
        """The mean minutes of setup per job, when orders come in random sequence. A policy can avoid them."""
        setup = self.station.setup
        if setup is None or self.case is Case.BEST or not self.jobs:
            return 0.0
        shares = defaultdict[str, float](float)
        total = sum(job.visits for job in self.jobs)
        for job in self.jobs:
            shares[job.product] += job.visits / total
        if setup.always:
            change = setup.always.average * (1 - sum(share**2 for share in shares.values()))
        else:
            pairs = ((last, new, time) for last, times in setup.pairs.items() for new, time in times.items())
            change = sum(shares.get(last, 0) * shares.get(new, 0) * time.average for last, new, time in pairs)
        # An order's parts follow each other, and spread over the machines.
        return change / max(self.batch, self.factory.order_size / self.station.machines)
