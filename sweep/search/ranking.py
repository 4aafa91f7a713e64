"""Designs in competition: their scores on common random numbers, their ranking, and the budget that they share."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.search.estimates import Estimate, standard_error
from floorsweep.sweep.study.space import Design

SAFE = 2.5  # standard errors by which a design must be within a limit to be surely so
BARRED = 1e9  # the violation of a design that is overloaded or leaves orders unfinished
_KEPT_TO_CONFIRM = 12  # replications that no earlier phase may use, however small the budget
_STREAMS = 1000  # of one round


def fronts(losses: Floats) -> Floats:
    """Each row's Pareto rank from 0, plus a fraction that is smaller where the front is less crowded."""
    beats: Any = (losses[:, None] <= losses[None]).all(axis=2) & (losses[:, None] < losses[None]).any(axis=2)
    ranks, rank = np.full(len(losses), np.nan), 0
    while (open_ := np.isnan(ranks)).any():
        front = np.flatnonzero(open_ & ~beats[open_].any(axis=0))
        room = np.zeros(len(front))
        for values in losses[front].T:
            order = np.argsort(values, kind="stable")
            room[order[[0, -1]]] = np.inf
            room[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / (np.ptp(values) or 1)
        ranks[front], rank = rank + 0.9 / (1 + room), rank + 1
    return ranks


class Ranking:
    """One round of spending: so many replications, or so many seconds."""

    def __init__(self, context: RunContext, replications: int | None, seconds: float | None, stream: int) -> None:
        self.context, self.cache, self.objectives, self.space = (
            context,
            context.cache,
            context.objectives,
            context.study.space,
        )
        self.stream, self.goals = stream, len(context.objectives.goals)
        self._replications, self._seconds = replications, seconds
        self._began, self._spent_before = time.monotonic(), context.cache.spent
        self._next_stream = _STREAMS * context.cache.round + 10
        self._scores: dict[tuple[Design, int, int], Floats] = {}
        self._scales = np.array([limit.scale for limit in self.objectives.limits])
        self.rng = np.random.default_rng([context.study.run.seed, context.cache.round])
        self.history: list[tuple[int, float]] = []  # replications spent, and the leader's goal

    def fresh_stream(self) -> int:
        self._next_stream += 1
        return self._next_stream

    def left(self, share: float = 1.0) -> int:
        """The replications that can be run before this share of the round's budget is gone."""
        spent, executor = self.cache.spent - self._spent_before, self.context.executor
        left = np.inf
        if self._replications is not None:
            left = share * self._replications - spent
            if share < 1:
                left = min(left, self._replications - _KEPT_TO_CONFIRM - spent)
        if self._seconds is not None:
            rate = 0.8 * executor.cores / (executor.seconds or 0.01)
            left = min(left, (share * self._seconds - (time.monotonic() - self._began)) * rate)
            self.context.expect(
                self.context.earlier
                + self.cache.spent
                + int(max(self._seconds - (time.monotonic() - self._began), 0) * rate)
            )
        return int(max(left, 0))

    def part(self, fraction: float, until: float) -> float:
        """The share of the budget that will be gone after this fraction of what is left before the share `until`."""
        gone = 0.0
        if self._replications:
            gone = (self.cache.spent - self._spent_before) / self._replications
        if self._seconds:
            gone = max(gone, (time.monotonic() - self._began) / self._seconds)
        return min(gone + fraction * (until - gone), until)

    def affords(self, designs: Iterable[Design], count: int, stream: int, until: float) -> bool:
        return self.cache.cost(designs, count, stream) <= self.left(until)

    def count(self, design: Design, stream: int | None = None) -> int:
        """The replications that the design has on a stream."""
        return self.cache.asked.get((design, self.stream if stream is None else stream), 0)

    def scores(self, design: Design, count: int, stream: int | None = None) -> Floats:
        """By replication: each goal's loss, then each limit's excess."""
        key = design, self.stream if stream is None else stream, count
        if key not in self._scores:
            rows, matrix = self.cache.rows(design, count, key[1])[None], self.context.tables.matrix([design])
            self._scores[key] = self.objectives.scores(self.context.metrics, matrix, rows)[0]
        return self._scores[key]

    def differences(self, design: Design, other: Design, count: int, stream: int) -> Floats:
        """By replication: the design's scores less the other's. What is only rounding counts as no difference."""
        own = self.scores(design, count, stream)
        differences = own - self.scores(other, count, stream)
        return np.where(np.abs(differences) <= 1e-12 * np.abs(own), 0.0, differences)

    def gap(self, design: Design, other: Design, streams: Sequence[int]) -> Estimate:
        """By how much the design is worse than the other, from all replications of these streams that both have."""
        parts = [np.empty((0, self.goals + len(self.objectives.limits)))]
        for stream in streams:
            if count := min(self.count(design, stream), self.count(other, stream)):
                parts.append(self.differences(design, other, count, stream))
        return Estimate.of(np.concatenate(parts))

    def is_exact(self, design: Design, stream: int | None = None) -> bool:
        """Whether its replications are all alike in every metric, as they are where nothing is random."""
        if self.context.metrics.stops:  # a rare one may have missed them all
            return False
        stream = self.stream if stream is None else stream
        rows = np.nan_to_num(self.cache.rows(design, self.count(design, stream), stream))
        return len(rows) > 1 and bool((rows == rows[0]).all())

    def may_win(self, design: Design, stream: int | None = None) -> bool:
        """Whether it has run on the stream, and has neither failed nor been barred."""
        count = self.count(design, stream)
        return count > 0 and design not in self.cache.failures and not self.bar(design, count, stream)

    def bar(self, design: Design, count: int, stream: int | None = None) -> str | None:
        """Why a design may not win whatever its figures."""
        if self.objectives.needs_steady_state and design in self.cache.overloaded:
            return "overloaded"
        place = self.context.metrics.place.get("unfinished") if self.context.metrics.helpers else None
        rows = self.cache.rows(design, count, self.stream if stream is None else stream)
        if self.objectives.needs_finished_orders and place is not None and rows[:, place].any():
            return "unfinished"
        return "no figure" if np.isnan(self.scores(design, count, stream)).any() else None

    def standing(self, design: Design, count: int, margin: float = 0.0, stream: int | None = None) -> tuple[float, ...]:
        """How far it is outside the limits, if they are `margin` standard errors tighter; then its losses."""
        scores = self.scores(design, count, stream)
        means = np.nan_to_num(scores.mean(axis=0))
        violation = BARRED * bool(self.bar(design, count, stream))
        if self.objectives.limits:
            excess = means[self.goals :] + margin * np.nan_to_num(standard_error(scores[:, self.goals :]))
            violation += float((np.maximum(excess - 1e-12, 0) / self._scales).sum())
        return violation, *means[: self.goals].tolist()

    def ranked(
        self, designs: Iterable[Design], count: int, margin: float = 0.0, stream: int | None = None
    ) -> list[Design]:
        designs = list(designs)
        standings = np.array([self.standing(d, count, margin, stream) for d in designs]).reshape(
            len(designs), 1 + self.goals
        )
        losses = standings[:, 1].copy()
        if self.goals > 1 and (feasible := standings[:, 0] == 0).any():
            losses[feasible] = fronts(standings[feasible, 1:])
        return [designs[index] for index in np.lexsort([losses, standings[:, 0]])]

    def best(self, designs: Iterable[Design], count: int, size: int) -> list[Design]:
        """The first by their means, in turn with the first among those surely within the limits."""
        designs = list(designs)
        lists = [self.ranked(designs, count, margin) for margin in ((0, SAFE) if self.objectives.limits else (0,))]
        return list(dict.fromkeys(design for group in zip(*lists, strict=True) for design in group))[:size]

    def record(self, leader: Design, count: int) -> None:
        violation, loss, *_ = self.standing(leader, count)
        if violation == 0:
            self.history.append((self.context.earlier + self.cache.spent, self.objectives.goals[0].sign * loss))
