"""The hours of the week in which something can work, and arithmetic on them. Times are minutes from a run's start."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from floorsweep.core.arrays import Floats
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import WEEK, merged, ticks

_WEEK = ticks(WEEK)


class Closing(NamedTuple):
    """The end of a stretch of work."""

    after: float  # the stretch's length
    at: float
    until: float


@dataclass(frozen=True)
class Hours:
    """A part of the week. `&` gives the hours that two have in common, and `|` those that either has."""

    edges: tuple[int, ...]
    """Starts and ends in turn, in clock ticks within the run's first week."""

    @classmethod
    def of(cls, factory: Factory, shifts: list[str]) -> "Hours":
        """No shifts means always."""
        if not shifts:
            return ALWAYS
        return _shared(tuple(factory.timetable(shifts)))

    @cached_property
    def share(self) -> float:
        """Of the week."""
        return (sum(self.edges[1::2]) - sum(self.edges[::2])) / _WEEK

    def __and__(self, other: "Hours") -> "Hours":
        return _where(all, (self, other))

    def __or__(self, other: "Hours") -> "Hours":
        return _where(any, (self, other))

    @cached_property
    def closings(self) -> list[Closing]:
        if self.share in (0, 1):
            return []
        edges = [edge / TICKS_PER_MINUTE for edge in self.edges]
        if edges[0] == 0 and edges[-1] == WEEK:  # one stretch runs on from one week into the next
            edges = [edges[-2] - WEEK, *edges[1:-2]]
        edges.append(edges[0] + WEEK)
        stretches = zip(edges[:-1:2], edges[1::2], edges[2::2], strict=True)
        return [Closing(end - start, end, reopens) for start, end, reopens in stretches]

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        """The edges in minutes, and the working time up to each."""
        times = np.array([0, *self.edges, _WEEK]) / TICKS_PER_MINUTE
        lengths = np.diff(times, prepend=0)
        lengths[1::2] = 0
        return times, lengths.cumsum()

    def until(self, time: ArrayLike) -> Floats:
        """The working minutes from time 0."""
        weeks, rest = np.divmod(np.asarray(time, float), WEEK)
        return np.asarray(weeks * self.share * WEEK + np.interp(rest, *self._knots))

    def between(self, start: ArrayLike, end: ArrayLike) -> Floats:
        """The working minutes from one time to another."""
        return self.until(end) - self.until(start)

    def finish(self, start: ArrayLike, work: ArrayLike) -> Floats:
        """When work that may begin at `start` is done. For no work, the first working moment from then on."""
        times, worked = self._knots
        weeks, rest = np.divmod(self.until(start) + np.asarray(work), self.share * WEEK)
        stretch = np.searchsorted(worked[1:-1:2], rest, "right") - 1
        return np.asarray(weeks * WEEK + times[1::2][stretch] + rest - worked[1::2][stretch])

    @cached_property
    def _mean_losses(self) -> Floats:
        """`mean_loss` for each whole number of minutes up to a week, from the week's autocorrelation."""
        minutes = np.diff(self.until(np.arange(WEEK + 1)))
        both = np.fft.irfft(np.abs(np.fft.rfft(minutes)) ** 2, WEEK) / minutes.sum()
        return np.append(0, np.cumsum((both + np.roll(both, -1)) / 2))

    def mean_loss(self, lengths: Floats) -> float:
        """The working minutes that a stop of one of these lengths takes, if it begins at any working moment."""
        weeks, rest = np.divmod(lengths, WEEK)
        return float(np.mean(weeks * self.share * WEEK + np.interp(rest, np.arange(WEEK + 1), self._mean_losses)))

    def least_loss(self, lengths: Floats) -> float:
        """The same if it begins at the best moment, which is just before some closing."""
        ends = np.array([[closing.at] for closing in self.closings])
        return float(self.between(ends, ends + lengths).mean(axis=1).min())


@lru_cache(1024)
def _shared(edges: tuple[int, ...]) -> Hours:
    """Equal hours are one object, so that what is worked out about them is worked out once."""
    return Hours(edges)


ALWAYS = _shared((0, _WEEK))


class Piece(NamedTuple):
    """A part of the week, in clock ticks, and whether each of several `Hours` is on in it."""

    start: int
    end: int
    on: tuple[bool, ...]


def pieces(hours: Sequence[Hours]) -> Iterator[Piece]:
    """The week, cut wherever one of these begins or ends, and which of them are on in each piece."""
    cuts = sorted({0, _WEEK}.union(*(one.edges for one in hours)))
    states = [np.searchsorted(one.edges, cuts[:-1], "right") % 2 == 1 for one in hours]
    for (start, end), on in zip(pairwise(cuts), np.transpose(states).tolist(), strict=True):
        yield Piece(start, end, tuple(on))


def hours_of(parts: Iterable[Piece]) -> Hours:
    return _shared(tuple(merged((part.start, part.end) for part in parts)))


@lru_cache(1024)
def _where(rule: Callable[[tuple[bool, ...]], bool], hours: tuple[Hours, ...]) -> Hours:
    return hours_of(piece for piece in pieces(hours) if rule(piece.on))


def union(hours: Iterable[Hours]) -> Hours:
    """When any of these is on. For none at all, that is always."""
    distinct = tuple(dict.fromkeys(hours))
    return _where(any, distinct) if distinct else ALWAYS
