"""How long a plant takes to fill from empty: by pilot runs of doubling length, and by what its stops need."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis.overload import PILOTS, Steppable, Watched, stop_lengths, time_for
from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.bounds import Capacity
from floorsweep.core.capacity.pace import busy_shares, operations_per_minute, order_gap, python_slowdown
from floorsweep.core.model.distributions import Distribution, standard_deviation
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import LONGEST, WEEK

_POINTS = 128  # on a pilot's curve
MOST_PILOTS = 16
_FREE_OPERATIONS = 4_000_000  # that a round may take however small the study: a fifth of a second
_SHARE = 0.05  # of the study's work, which a round may take beyond that
_FORGOTTEN = 0.01  # of the level of open parts: a trace of the start that no longer matters
_MARGIN = 1.5  # on the time to forget, since calm pilots make it look shorter
_MOST_ORDERS = 200_000  # in one pilot
_MOST_OPERATIONS = 100_000_000  # likewise


class Allowance(NamedTuple):
    """What one design's pilots may cost."""

    study: float  # its share of the study's replications
    free: float  # its share of the work that costs nothing worth counting
    pilots: int = MOST_PILOTS


class Warmup(NamedTuple):
    minutes: float
    settled: bool
    replications: int
    final: bool  # no longer pilots are to be run


def _mser(curve: Floats) -> int:
    """The cut, in the first half, that leaves the smallest standard error (White's MSER)."""
    return int(np.argmin([curve[cut:].var() / len(curve[cut:]) for cut in range(len(curve) // 2)]))


def _settled_share(curve: Floats) -> float:
    """The share of a curve that comes before its lasting level.

    MSER alone can cut nothing from a slow, noisy rise. So the curve must also have reached the mean of its second half.
    """
    lasting = curve[len(curve) // 2 :].mean()
    reached = int(np.argmax(curve >= lasting * (1 - 1e-9)))
    return max(reached, min(_mser(curve), 2 * reached + 1), 1) / len(curve)


def _forgetting_share(curves: Floats) -> float:
    """The share of the pilots' length in which the plant forgets where it started, judged by its own ups and downs.

    A busy queue swings as widely as it rises from empty, so a few pilots can reach its level by chance, far too early.
    But the start fades as slowly as those swings do: by a factor of e in about twice their autocorrelation time.
    """
    points = curves.shape[1]
    late = curves[:, points // 4 :]
    swings = late - late.mean()
    if swings.std() <= _FORGOTTEN * late.mean():
        return 0.0
    autocorrelation_time = 0.0
    for lag in range(1, late.shape[1]):
        correlation = (swings[:, lag:] * swings[:, :-lag]).sum() / (swings**2).sum()
        if correlation <= 0:
            break
        autocorrelation_time += correlation
    foldings = math.log(swings.std() / (_FORGOTTEN * late.mean()))
    return float(2 * autocorrelation_time * foldings / points)


def _rarely_exceeded(time: Distribution) -> float:
    return time.average + 4 * standard_deviation(time)


class Pilots:
    def __init__(self, factory: Factory, capacity: Capacity) -> None:
        self.factory = factory
        self.capacity = capacity
        self._slowdown = python_slowdown(factory)
        self._pace = operations_per_minute(capacity) * self._slowdown
        self._first_length = min(time_for(400, 16, factory, capacity), LONGEST / 2)
        if factory.plant.shifts:
            self._first_length = WEEK * 2 ** math.ceil(math.log2(self._first_length / WEEK) - 1e-9)
        wanted = time_for(_MOST_ORDERS // min(self._slowdown, 20), 64, factory, capacity)
        affordable = _MOST_OPERATIONS / self._pace
        self._last_length = min(max(min(wanted, affordable), 2 * self._first_length), LONGEST / 2)

    def least_warmup(self) -> float:
        """Pilots may never meet a rare stop. Yet one that began before the run could still be felt in the window."""
        longest = max(map(_rarely_exceeded, stop_lengths(self.factory)), default=0)
        if self.capacity.demand is not None:
            load = self.capacity.demand / self.capacity.expected
            longest /= 1 - min(load, 0.95)  # until its backlog is worked off
        return min(longest + self._renewal_time(), self._last_length / 2)

    def _renewal_time(self) -> float:
        """Where maintenance renews a failure on the other clock, only a service makes the machine's age exact."""
        time = 0.0
        for name, station in self.factory.plant.stations.items():
            for work in filter(station.renews_across_clocks, station.maintenance):
                pace = 1 if work.clock == "calendar" else busy_shares(self.capacity)[name]
                time = max(time, work.every / pace if pace else 0)
        return time

    def _count(self, length: float, allowance: Allowance) -> int:
        """A round of this length finds a warm-up of about an eighth of it, which the study then runs too."""
        window = self.factory.plant.run.length
        assert window is not None
        measured = window.amount * (order_gap(self.factory, self.capacity) if window.in_orders else 1)
        by_study = _SHARE * allowance.study * (length / 8 + measured) / length
        free = allowance.free * _FREE_OPERATIONS / (length * self._pace)
        return int(np.clip(max(by_study, free), 1, allowance.pilots))

    def _curves(self, make: Callable[[], Steppable], length: float, count: int) -> Floats:
        """Open parts, by pilot and time. With shifts, each point is of whole weeks, whose rhythm is no trend."""
        points = min(_POINTS, round(length / WEEK)) if self.factory.plant.shifts else _POINTS
        times = np.linspace(0, length, points + 1)[1:].tolist()
        curves = np.zeros((count, points))
        for number in range(count):
            pilot = Watched(make(), PILOTS + 1 + number)
            curves[number] = [pilot.open_parts(time) for time in times]
        return curves

    def run(self, make: Callable[[], Steppable], round_: int, allowance: Allowance) -> Warmup:
        """The plant has settled if the whole curve, and its first half alone, each do so in their first quarter.

        It must also forget its start within that time.
        """
        length = self._first_length * 2**round_
        count = self._count(length, allowance)
        curves = self._curves(make, length, count)
        curve = curves.mean(axis=0)
        early = _settled_share(curve[: len(curve) // 2])
        late = _settled_share(curve.reshape(-1, 2).mean(axis=1))
        forgetting = _forgetting_share(curves)
        if max(early, late, forgetting) <= 1 / 4:
            share = max(early, 2 * late, _MARGIN * forgetting)
            return Warmup(max(share * length, self.least_warmup()), True, count, final=True)
        return Warmup(length / 2, False, count, final=length >= self._last_length or 2 * length > LONGEST)
