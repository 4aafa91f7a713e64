"""Comparing designs by the replications that they have, on common random numbers. Nothing here runs any."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.search.dominance import pareto_ranks
from floorsweep.sweep.search.estimates import ScoreEstimate, standard_error
from floorsweep.sweep.study.space import Design

SAFE = 2.5  # standard errors by which a design must be within a limit to be surely so
BARRED = 1e9  # the violation of a design that is overloaded or leaves orders unfinished


class Standing(NamedTuple):
    """A design's mean scores. Lower is better in all."""

    violation: float  # how far it is outside the limits, in shares of them
    losses: list[float]  # by goal

    @property
    def is_within_limits(self) -> bool:
        return self.violation == 0


class Ranking:
    """A method that is given no stream uses `stream`, the one on which the designs are searched."""

    def __init__(self, cache: ReplicationCache, stream: int) -> None:
        self.stream = stream
        self.goal_count = len(cache.context.objectives.goals)
        self._cache = cache
        self._objectives = cache.context.objectives
        self._metrics = cache.context.metrics
        self._limit_scales = np.array([limit.scale for limit in self._objectives.limits])
        self._scores: dict[tuple[Design, int, int], Floats] = {}

    def _or_own(self, stream: int | None) -> int:
        return self.stream if stream is None else stream

    def count(self, design: Design, stream: int | None = None) -> int:
        """The replications that the design has on a stream."""
        return self._cache.asked.get((design, self._or_own(stream)), 0)

    def scores(self, design: Design, count: int, stream: int | None = None) -> Floats:
        """By replication: each goal's loss, then each limit's excess."""
        stream = self._or_own(stream)
        key = design, stream, count
        if key not in self._scores:
            rows = self._cache.rows(design, count, stream)
            positions = self._cache.context.tables.matrix([design])
            self._scores[key] = self._objectives.scores(self._metrics, positions, rows[None])[0]
        return self._scores[key]

    def differences(self, design: Design, other: Design, count: int, stream: int) -> Floats:
        """By replication: the design's scores less the other's. What is only rounding counts as no difference."""
        own = self.scores(design, count, stream)
        differences = own - self.scores(other, count, stream)
        return np.where(np.abs(differences) <= 1e-12 * np.abs(own), 0.0, differences)

    def gap(self, design: Design, other: Design, streams: Sequence[int]) -> ScoreEstimate:
        """By how much the design is worse than the other, from all replications of these streams that both have."""
        parts = [np.empty((0, self.goal_count + len(self._objectives.limits)))]
        for stream in streams:
            if count := min(self.count(design, stream), self.count(other, stream)):
                parts.append(self.differences(design, other, count, stream))
        return ScoreEstimate.of(np.concatenate(parts))

    def is_exact(self, design: Design, stream: int | None = None) -> bool:
        """Whether its replications are all alike in every metric, as they are where nothing is random."""
        if self._metrics.stops:  # a rare one may have missed them all
            return False
        rows = np.nan_to_num(self._cache.rows(design, self.count(design, stream), self._or_own(stream)))
        return len(rows) > 1 and bool((rows == rows[0]).all())

    def may_win(self, design: Design, stream: int | None = None) -> bool:
        """Whether it has run on the stream, and has neither failed nor been barred."""
        count = self.count(design, stream)
        if count == 0 or design in self._cache.failures:
            return False
        return self.why_barred(design, count, stream) is None

    def why_barred(self, design: Design, count: int, stream: int | None = None) -> str | None:
        """Why a design may not win whatever its figures."""
        if self._objectives.needs_steady_state and design in self._cache.overloaded:
            return "overloaded"
        if self._objectives.needs_finished_orders and self._leaves_orders(design, count, self._or_own(stream)):
            return "unfinished"
        if np.isnan(self.scores(design, count, stream)).any():
            return "no figure"
        return None

    def _leaves_orders(self, design: Design, count: int, stream: int) -> bool:
        is_plant = bool(self._metrics.helpers)
        if not is_plant or "unfinished" not in self._metrics.place:
            return False
        return bool(self._cache.rows(design, count, stream)[:, self._metrics.place["unfinished"]].any())

    def standing(self, design: Design, count: int, margin: float = 0.0, stream: int | None = None) -> Standing:
        """With the limits taken as `margin` standard errors tighter."""
        scores = self.scores(design, count, stream)
        means = np.nan_to_num(scores.mean(axis=0))
        violation = BARRED if self.why_barred(design, count, stream) else 0.0
        if self._objectives.limits:
            errors = np.nan_to_num(standard_error(scores[:, self.goal_count :]))
            excess = means[self.goal_count :] + margin * errors
            violation += float((np.maximum(excess - 1e-12, 0) / self._limit_scales).sum())
        return Standing(violation, means[: self.goal_count].tolist())

    def ranked(self, designs: Iterable[Design], count: int, margin: float = 0.0) -> list[Design]:
        """By their violation, and then by the goal. With several goals, those within the limits go by Pareto rank."""
        designs = list(designs)
        standings = [self.standing(design, count, margin) for design in designs]
        violations = np.array([standing.violation for standing in standings])
        losses = np.array([standing.losses for standing in standings]).reshape(len(designs), self.goal_count)
        merit = losses[:, 0].copy()
        feasible = violations == 0
        if self.goal_count > 1 and feasible.any():
            merit[feasible] = pareto_ranks(losses[feasible])
        return [designs[index] for index in np.lexsort([merit, violations])]

    def best(self, designs: Iterable[Design], count: int, size: int) -> list[Design]:
        """The first by their means, in turn with the first among those surely within the limits."""
        designs = list(designs)
        by_means = self.ranked(designs, count)
        if not self._objectives.limits:
            return list(dict.fromkeys(by_means))[:size]
        by_safety = self.ranked(designs, count, SAFE)
        in_turn = [design for pair in zip(by_means, by_safety, strict=True) for design in pair]
        return list(dict.fromkeys(in_turn))[:size]
