"""What failures and maintenance leave of a machine's time.

A share is of the whole week. A ratio is minutes down per minute on the stop's clock.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.downtime import ServiceDates, least_planned_loss, up_share, usual_planned_loss
from floorsweep.core.capacity.hours import ALWAYS, Hours
from floorsweep.core.capacity.overtime import Case, Overrun, Spell
from floorsweep.core.capacity.rotas import Rota
from floorsweep.core.capacity.slices import coarse, renewal_rates, share_beyond, slices
from floorsweep.core.model.distributions import Distribution
from floorsweep.core.model.plant import Failure, Maintenance, Station
from floorsweep.core.times import WEEK

_LEAST_KEPT = 0.01  # of the hours. Whether maintenance leaves none at all is for the bound to say
_SHORT_REPAIR = 120  # minutes. So much of a longer one can fall into time off that counting it would loosen the bound


@dataclass(frozen=True)
class Stoppage:
    """A failure or a maintenance plan."""

    cause: Failure | Maintenance
    rate: float  # per minute on its clock
    work: Distribution
    speed: float  # of those who do the work
    menders: Hours
    wait: float = 0  # until one of them is free

    @property
    def minutes(self) -> float:
        return self.wait + self.work.average / self.speed

    @property
    def lengths(self) -> Floats:
        return self.wait + slices(self.work) / self.speed

    @property
    def ratio(self) -> float:
        return self.rate * self.minutes

    @property
    def overshoot(self) -> float:
        return Spell.of(self.work, self.speed).overshoot

    @property
    def on_busy_clock(self) -> bool:
        return self.cause.clock == "busy"

    @property
    def is_memoryless(self) -> bool:
        return isinstance(self.cause, Failure) and self.cause.between.dist == "exponential"

    @property
    def is_dated(self) -> bool:
        return isinstance(self.cause, Maintenance) and not self.on_busy_clock

    @property
    def calls(self) -> float:
        """Per minute, on the calendar clock. While its crew is away, it stops a machine only once."""
        away = sum(min(closing.until - closing.at, 1 / self.rate) for closing in self.menders.closings if self.rate)
        return self.rate * (self.menders.share + away / WEEK)

    @property
    def keeps_job(self) -> bool:
        """Whether a job stays on the machine meanwhile."""
        return isinstance(self.cause, Failure) and self.cause.job != "scrap"


class Uptime(NamedTuple):
    """What stops leave of one machine's week."""

    available: float  # the share of the week that one machine has for running and for stops on the busy clock
    stretch: float = 1  # what a running minute takes of that
    standby: float = 0  # the ratio of down time in which the job, and so its worker and its pallet, are held
    spill: float = 0  # the minutes of that which can fall after the end of a shift


class _Cost(NamedTuple):
    ratio: float
    spill: float = 0  # the share of the week in which those repairs can be done in time off


class Stoppages:
    """The stops of one station's machines, which can start jobs during `hours`."""

    def __init__(
        self,
        name: str,
        station: Station,
        hours: Hours,
        jobs: Callable[[], Overrun],
        rotas: Mapping[str, Rota],
        case: Case,
    ) -> None:
        self.name = name
        self.station = station
        self.hours = hours
        self._jobs = jobs
        self.rotas = rotas
        self.case = case
        self.failures = [self._stop(one, self._failure_rate(one), one.repair) for one in station.failures]
        self.services = [self._stop(one, self._service_rate(one), one.duration) for one in station.maintenance]
        self.all = self.failures + self.services

    @property
    def jobs(self) -> Overrun:
        """Worked out only if maintenance has to wait for them."""
        return self._jobs()

    def _stop(self, cause: Failure | Maintenance, rate: float, work: Distribution) -> Stoppage:
        if cause.crew is None:
            return Stoppage(cause, rate, work, speed=1, menders=ALWAYS)
        rota = self.rotas[cause.crew]
        wait = rota.queue.minutes(rate) if rota.queue else 0
        return Stoppage(cause, rate, work, rota.speed(self.name, self.case), rota.staffed(self.name), wait)

    def _service_rate(self, work: Maintenance) -> float:
        """A service waits for the job in hand. The busy clock then starts anew, and the calendar may skip a date."""
        if work.clock == "busy":
            return 1 / (work.every + self.jobs.past(work.every))
        if self.case is Case.BEST:
            return 1 / (work.every + self.jobs.minutes)
        return 1 / max(work.every, self.jobs.mean + work.duration.average)

    def _renewing(self, failure: Failure) -> list[Maintenance]:
        return [work for work in self.station.maintenance if failure.name in work.renews]

    def _interval(self, failure: Failure, work: Maintenance) -> float:
        """The time on a failure's clock between two services, for a machine that always has work."""
        if work.clock == "busy":
            running = 1 / self._service_rate(work)
            if failure.clock == "busy":
                return running
            return running / (self.hours.share or 1)
        down = sum(other.repair.average / other.between.average for other in self.station.failures)
        if failure.clock == "busy":
            working = work.every * self.hours.share
            if self.case is Case.USUAL and self.hours.closings:  # a short interval lies within a shift or outside it
                working = max(working, min(work.every, fmean(closing.after for closing in self.hours.closings)))
            return max(working - work.duration.average, 1e-9) / (1 + down)
        return (work.every - work.duration.average) / (1 + down)

    def _failure_rate(self, failure: Failure) -> float:
        life = failure.between
        plans = self._renewing(failure)
        if not plans or life.dist == "exponential":
            return 1 / life.average
        if self.case is Case.USUAL:
            interval = 1 / sum(1 / self._interval(failure, work) for work in plans)
            return float(renewal_rates(life, interval, interval)[0])
        work = plans[0]
        if len(plans) > 1:
            shortest = 0.0  # two services may follow each other closely
        elif work.clock == "busy":
            shortest = work.every
        elif failure.crew and failure.clock == "busy":
            shortest = 0.0  # a machine that waits for its crew runs less, and so wears less, between two services
        else:
            shortest = max(self._interval(failure, work) - self.jobs.minutes, 0)
        longest = work.every + self.jobs.minutes
        if work.clock != failure.clock and work.clock == "busy":
            longest = max(longest, 10 * life.average)  # an idle machine is not serviced
        return min(float(renewal_rates(life, shortest, longest).min()), 1 / life.average)

    def _dates(self, service: Stoppage, detail: int) -> ServiceDates:
        work = service.cause
        assert isinstance(work, Maintenance)
        turns = 1 if work.together else self.station.machines
        return ServiceDates(self.hours, work.every, tuple(coarse(service.lengths, detail)), work.first, turns)

    def at_best(self, overrun: float, longest_job: Callable[[], Floats], has_shifts: bool) -> Uptime:
        """`overrun` is the share of the week that jobs run past the hours, and `has_shifts` includes the crew's."""
        share = self.hours.share
        recurring = [self._least_cost(stop) for stop in self.all if not stop.is_dated]
        ratio = sum(cost.ratio for cost in recurring)
        spill = sum(cost.spill for cost in recurring)
        planned = [self._least_planned(stop, longest_job()) for stop in self.services if stop.is_dated]
        exposed = sum(planned)
        if planned:
            exposed *= 1 - self._hidden_by_failures()
        after_all = (share + spill - exposed + self._coinciding()) / (1 + ratio)
        after_longest_service = share - max(planned, default=0)
        running = min(after_all, after_longest_service)
        whole_week = 1 / (1 + sum(stop.ratio for stop in self.failures))
        running = min(max(running, 0) + overrun, whole_week)
        busy = sum(stop.ratio for stop in self.all if stop.on_busy_clock)
        calendar = sum(stop.ratio for stop in self.failures if not stop.on_busy_clock)
        stretch = 1 + busy / (1 + calendar)
        holding = [stop for stop in self.failures if self._surely_holds(stop, has_shifts)]
        standby = sum(stop.ratio for stop in holding)
        uptime = Uptime(running * stretch, stretch, standby)
        if not has_shifts:
            return uptime
        return uptime._replace(spill=sum(stop.ratio * stop.overshoot / 2 for stop in holding))

    def _surely_holds(self, failure: Stoppage, has_shifts: bool) -> bool:
        """Whether a job cannot escape these repairs. They may fall on an idle machine, or into time off."""
        if not failure.keeps_job:
            return False
        if has_shifts:
            return failure.is_memoryless and failure.overshoot < _SHORT_REPAIR
        if failure.is_memoryless:
            return True
        return failure.on_busy_clock and not self.station.load

    def _least_cost(self, stop: Stoppage) -> _Cost:
        hours = self.hours
        if not hours.closings:
            return _Cost(stop.ratio)
        if self._ignores_the_week(stop):
            return _Cost(stop.ratio)  # as much runs into the hours as runs out of them
        if not (stop.on_busy_clock or stop.is_memoryless):
            return _Cost(0)  # it may always come in time off
        if stop.is_memoryless:
            spill = hours.share * stop.rate * (stop.minutes - hours.mean_loss(stop.lengths))
        else:
            spill = sum(min(closing.until - closing.at, stop.overshoot) for closing in hours.closings) / WEEK
        # Either whole repairs less what can run past the closings, or the least that any one repair costs.
        costs = [_Cost(stop.ratio, spill), _Cost(stop.rate * hours.least_loss(coarse(stop.lengths, 64)))]
        return min(costs, key=lambda cost: (hours.share + cost.spill) / (1 + cost.ratio))

    def _ignores_the_week(self, stop: Stoppage) -> bool:
        """Whether it comes as often at any hour, since nothing ties it to the shifts."""
        failure = stop.cause
        if not isinstance(failure, Failure) or stop.on_busy_clock or stop.menders.closings:
            return False
        if stop.is_memoryless:
            return True
        drifts = not failure.between.is_fixed and failure.between.dist not in ("integer", "empirical")
        return drifts and not self._renewing(failure)

    def _least_planned(self, service: Stoppage, longest_job: Floats) -> float:
        dates = self._dates(service, 4)
        can_skip_a_date = share_beyond(longest_job, dates.every - 2 * service.minutes)
        kept = least_planned_loss(dates, self.jobs.minutes) * (1 - can_skip_a_date)
        outlasts_interval = share_beyond(service.lengths, dates.every)
        return kept * (1 - outlasts_interval)

    def _hidden_by_failures(self) -> float:
        """The share of dated services that can pass during a repair: on an empty machine, or by being skipped."""
        room = min(work.every - 2 * work.duration.average for work in self.station.maintenance)
        hidden = 0.0
        for failure, stop in zip(self.station.failures, self.failures, strict=True):
            if stop.on_busy_clock and stop.keeps_job:
                hidden += stop.ratio * share_beyond(stop.lengths, room - self.jobs.minutes)
            elif failure.between.is_fixed:
                return 1  # it can keep step with them
            else:
                hidden += stop.ratio
        return hidden / (1 + sum(stop.ratio for stop in self.failures))

    def _coinciding(self) -> float:
        """The most that services can save by falling on the same time."""
        saved = 0.0
        for often, seldom in combinations(sorted(self.services, key=lambda stop: -stop.rate), 2):
            within = often.minutes * math.ceil(seldom.minutes * often.rate)
            assert isinstance(seldom.cause, Maintenance)
            saved += min(seldom.minutes, within) / seldom.cause.every
        return saved

    def as_usual(self, overrun: float, leaves_job: bool) -> Uptime:
        """`leaves_job` says that a job is on the machine in time off."""
        share = self.hours.share
        if share == 0:
            return Uptime(0)
        ratios = self._usual_ratios()
        busy = sum(ratio for stop, ratio in ratios if stop.on_busy_clock)
        calendar = sum(ratio for stop, ratio in ratios if not stop.on_busy_clock)
        kept = 1.0
        for service in self.services:
            if self._keeps_dates(service):
                dates = self._dates(service, 1)
                lost = usual_planned_loss(dates, service.menders, leaves_job)
                kept *= 1 - lost / share * dates.every * service.rate
        available = (share * max(kept, _LEAST_KEPT) + overrun) / (1 + calendar)
        stretch = 1 + busy / (1 + calendar)
        standby = sum(ratio for stop, ratio in ratios if stop.keeps_job)
        return Uptime(available, stretch, standby)

    def _keeps_dates(self, stop: Stoppage) -> bool:
        """Whether its loss follows from its timetable. Not if it waits for a crew's shift together with failures."""
        if not stop.is_dated:
            return False
        if not stop.menders.closings:
            return True
        return all(other.is_dated for other in self.all if other.menders == stop.menders)

    def _usual_ratios(self) -> list[tuple[Stoppage, float]]:
        """For each stop without dates: the working time that it takes per running minute."""
        by_menders = defaultdict[Hours, list[Stoppage]](list)
        for stop in self.all:
            if stop.rate and not self._keeps_dates(stop):
                by_menders[stop.menders].append(stop)
        ratios: list[tuple[Stoppage, float]] = []
        for menders, stops in by_menders.items():
            if menders.closings:
                ratios += self._with_waits(stops, menders)
            else:
                ratios += [(stop, self._within_hours(stop)) for stop in stops]
        return ratios

    def _within_hours(self, stop: Stoppage) -> float:
        if stop.on_busy_clock and self.hours.closings:
            return stop.rate * self.hours.mean_loss(stop.lengths)
        return stop.ratio

    def _with_waits(self, stops: list[Stoppage], menders: Hours) -> list[tuple[Stoppage, float]]:
        """Stops that wait for the same shifts are taken together, since one wait keeps the others from happening."""
        rate = sum(stop.rate for stop in stops)
        busy_rate = sum(stop.rate for stop in stops if stop.on_busy_clock)
        # A crew that finishes its repairs in overtime keeps a machine waiting only for their start.
        finishes = all(self.rotas[stop.cause.crew].finishes for stop in stops if stop.cause.crew)
        repair = 0 if finishes else sum(stop.ratio for stop in stops) / rate
        up = max(up_share(self.hours, menders, busy_rate, rate - busy_rate, repair), 1e-9)
        ratios = [(stop, (1 / up - 1) * stop.rate / rate) for stop in stops]
        if finishes:
            return [(stop, waiting + self._within_hours(stop)) for stop, waiting in ratios]
        return ratios
