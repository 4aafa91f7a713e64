"""Work that goes on past the end of a shift: a job that is finished, or a machine that runs unattended."""

import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from floorsweep.core.capacity.hours import Hours
from floorsweep.core.capacity.slices import variance
from floorsweep.core.model.distributions import Distribution
from floorsweep.core.times import WEEK


class Case(Enum):
    """The capacity is worked out twice."""

    BEST = "with all the luck that a policy or a timetable could bring"
    USUAL = "with jobs taken as they come"


class Spell(NamedTuple):
    """The time for which one kind of job holds a machine or a worker, and how often that kind comes."""

    mean: float
    variance: float = 0
    weight: float = 1

    @classmethod
    def of(cls, time: Distribution, speed: float = 1, weight: float = 1) -> "Spell":
        return cls(time.average / speed, variance(time) / speed**2, weight)

    def then(self, other: "Spell") -> "Spell":
        """This one, followed at once by another."""
        return Spell(self.mean + other.mean, self.variance + other.variance, self.weight)

    @property
    def overshoot(self) -> float:
        """Lorden's bound on the mean time by which a run of such spells passes any given moment."""
        if not self.mean:
            return 0.0
        return self.mean + self.variance / self.mean


class Overrun:
    """How far the job in hand runs past a moment, for a mix of jobs."""

    def __init__(self, spells: Sequence[Spell], case: Case, foresight: bool = False, regular: bool = False) -> None:
        """With `foresight`, a policy knows the drawn times. Jobs are `regular` if nothing holds them up."""
        self.spells = spells
        self.case = case
        self.picks_longest = foresight and case is Case.BEST and any(spell.variance for spell in spells)
        self._work = sum(spell.weight * spell.mean for spell in spells)
        count = sum(spell.weight for spell in spells)
        self.mean = self._work / (count or 1)
        alike = all(spell.variance == 0 and spell.mean == spells[0].mean for spell in spells)
        self.beat: float | None = None  # the time of every job, if they follow each other like clockwork
        if regular and alike and self.mean:
            self.beat = spells[0].mean
        self.minutes = self._minutes()

    def _minutes(self) -> float:
        if self.case is Case.BEST:
            return max((spell.overshoot for spell in self.spells), default=0.0)
        if not self._work:
            return 0.0
        return sum(spell.weight * spell.mean * spell.overshoot for spell in self.spells) / (2 * self._work)

    def past(self, stretch: float) -> float:
        """At the end of a stretch of work that began with a new job."""
        if self.beat:
            return max(math.ceil(stretch / self.beat - 1e-9) * self.beat - stretch, 0)
        return self.at_any_moment(stretch)

    def at_any_moment(self, stretch: float) -> float:
        """Where the last such moment was `stretch` ago."""
        if self.picks_longest:  # the longest of n draws is within sd * sqrt(n) of their mean
            return self.minutes + math.sqrt(self.minutes * stretch)
        return max(self.minutes, self.mean - stretch)

    def beyond(self, hours: Hours, may_run: Hours) -> float:
        """The share of the week that overruns add to `hours`, if they can go on only during `may_run`."""
        closings = hours.closings
        starts = [closing.at for closing in closings]
        ends = [closing.until for closing in closings]
        rooms = may_run.between(starts, ends).tolist()
        starts_afresh = min(rooms, default=0) >= self.mean
        past = self.past if starts_afresh else self.at_any_moment
        return sum(min(room, past(closing.after)) for room, closing in zip(rooms, closings, strict=True)) / WEEK

    def around(self, hours: Hours) -> float:
        """The same where the work goes on in whatever hours follow."""
        return sum(self.at_any_moment(closing.after) for closing in hours.closings) / WEEK
