"""The working time that one cause of stops takes from a machine with shifts. A stop costs nothing in time off."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.hours import ALWAYS, Hours, pieces
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.core.times import WEEK, ticks

_MOST_DATES = 400
_PHASES = 24
_MOST_TURNS = 8


class ServiceDates(NamedTuple):
    """Maintenance on the calendar clock, at a station that works during `hours`."""

    hours: Hours
    every: float
    lengths: tuple[float, ...]  # equally likely
    first: float | None
    turns: int  # evenly through the interval, one for each machine

    def losses(self, phases: Floats, menders: Hours, waits_for_opening: bool) -> Floats:
        """By the first machine's first date: the share of all time that is working time lost."""
        repeats_after = ticks(WEEK) // math.gcd(ticks(self.every), ticks(WEEK))
        turns = np.linspace(0, self.every, min(self.turns, _MOST_TURNS), endpoint=False)
        count = min(repeats_after, _MOST_DATES)
        # Axes: phase, machine, length, date. The first date only tells whether the second is skipped.
        firsts = np.add.outer(phases, turns)
        starts = np.add.outer(firsts, self.every * np.arange(count + 1))[:, :, None, :]
        if waits_for_opening:
            starts = self.hours.finish(starts, 0)
        ends = menders.finish(starts, np.array(self.lengths)[:, None])
        lost = self.hours.between(np.maximum(starts[..., 1:], ends[..., :-1]), ends[..., 1:])
        return np.asarray(lost.mean(axis=(1, 2, 3)) / self.every)

    @property
    def spacing(self) -> float:
        """Between the moments of the week on which dates fall."""
        return math.gcd(ticks(self.every), ticks(WEEK)) / TICKS_PER_MINUTE

    @property
    def is_even(self) -> bool:
        """Whether the dates wander through so many moments that each is as likely as any other."""
        return self.spacing < WEEK / _MOST_DATES or self.turns > _MOST_TURNS


@lru_cache(1024)
def least_planned_loss(dates: ServiceDates, delay: float) -> float:
    """On the best dates that the study allows, where the job in hand can put a service off by up to `delay`."""
    if dates.hours.share == 1 or dates.is_even:
        return dates.hours.share * float(np.mean(dates.lengths)) / dates.every
    if dates.first is None:
        edges = np.array(dates.hours.edges) / TICKS_PER_MINUTE
        phases = np.unique(np.subtract.outer(edges, [0, *dates.lengths]) % dates.spacing)
    else:
        phases = dates.first + np.linspace(0, delay, 5)
    return float(dates.losses(phases, ALWAYS, waits_for_opening=False).min())


@lru_cache(1024)
def usual_planned_loss(dates: ServiceDates, menders: Hours, waits_for_opening: bool) -> float:
    """A service waits for its crew and, if a job is left on the machine in time off, for the next opening."""
    if dates.hours.share == menders.share == 1:
        return float(np.mean(dates.lengths)) / dates.every
    if dates.first is None or dates.is_even:
        phases = (np.arange(_PHASES) + 0.5) / _PHASES * max(dates.spacing, min(dates.every, WEEK))
    else:
        phases = np.array([dates.first])
    return float(dates.losses(phases, menders, waits_for_opening).mean())


@lru_cache(1024)
def up_share(hours: Hours, menders: Hours, busy_rate: float, calendar_rate: float, repair: float) -> float:
    """The share of its `hours` in which a machine is up, when repairs wait for the shifts of their crew.

    The machine is a Markov chain of two states. Within each piece of the week, its chance of being up moves
    exponentially towards a level, so the chance at the piece's end is linear in that at its start.
    """

    def through_the_week(up: float) -> tuple[float, float]:
        worked = 0.0
        for piece in pieces([hours, menders]):
            is_open, is_staffed = piece.on
            length = (piece.end - piece.start) / TICKS_PER_MINUTE
            failing = calendar_rate
            if is_open:
                failing += busy_rate
            mending = 1 / max(repair, 1e-9) if is_staffed else 0
            if pace := failing + mending:
                level = mending / pace
                change = (level - up) * -math.expm1(-pace * length)
                if is_open:
                    worked += level * length - change / pace
                up += change
            elif is_open:
                worked += up * length
        return up, worked

    from_down, _ = through_the_week(0)
    from_up, _ = through_the_week(1)
    _, worked = through_the_week(from_down / (1 - from_up + from_down))
    return worked / (hours.share * WEEK)
