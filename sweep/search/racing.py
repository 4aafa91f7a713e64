"""The second phase: the best designs and their neighbours race on ever more common replications.

A challenger runs only for as long as it is not clearly worse than the leader, which paired differences show early.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis.student import t_value
from floorsweep.sweep.search.estimates import ScoreEstimate, standard_error
from floorsweep.sweep.search.ranking import SAFE
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.study.space import Design

FINALISTS = 8  # for one goal
FRONT = 24  # finalists for several goals
_ERROR = 0.04  # of calling a design worse than another
_REACHES = (0.1, 0.03, 0.01, 0.0)  # of a variable's range; 0 is a single step
_NEIGHBOURS = 24
_SUMMITS = 2
_SETTLED = 32  # replications, from which a leader with at most one rival has nothing more to gain from the race
_RESERVE_MARGINS = (3, 8, 25)  # standard errors


class Finalists(NamedTuple):
    designs: list[Design]  # the best first
    replications: int  # that the leaders have on the search's stream


def race_share(search: SearchRound, climbs: bool) -> float:
    """The share of the budget at which the race ends. Under limits, proving that they are met needs the most."""
    if not search.has_one_goal:
        return 0.72
    if not search.objectives.limits:
        return 0.68
    if search.objectives.goals[0].is_known and not climbs:
        return 0.25
    return 0.5


def race(search: SearchRound, designs: list[Design], count: int, until: float, climbs: bool) -> Finalists:
    """The designs have `count` replications each. If it `climbs`, the leaders' neighbours join in. The race ends by
    the share `until` of the budget."""
    return _Race(search, count, until, climbs).run(designs)


class _Race:
    """The elite are the designs still in the race, the best first. Each has `_count` replications."""

    def __init__(self, search: SearchRound, first_count: int, until: float, climbs: bool) -> None:
        self._search = search
        self._ranking = search.ranking
        self._cache = search.cache
        self._first_count = first_count
        self._until = until
        self._climbs = climbs
        self._final_size = FINALISTS if search.has_one_goal else FRONT
        self._elite_size = int(np.clip(self._left() // (6 * first_count), self._final_size, 2000))
        self._elite: list[Design] = []
        self._count = first_count

    def _left(self) -> int:
        return self._search.budget.left(self._until)

    def run(self, designs: list[Design]) -> Finalists:
        """Each heat halves the elite and doubles its replications."""
        self._elite = self._ranking.best(designs, self._count, self._elite_size)
        reserves = self._reserves(designs)
        runners_up: list[Design] = []  # the latest first; one may have dropped out by bad luck, so they fill the final
        while self._elite:
            if self._climbs and len(self._elite) <= 8 * self._final_size:
                self._climb(allowance=self._left() // 2)
            self._search.record_leader(self._elite[0], self._count)
            self._elite_size = max(self._elite_size // 2, self._final_size)
            unbeaten = self._unbeaten()[: self._elite_size]
            reserves = [design for design in reserves if design not in self._cache.failures]
            runners = list(dict.fromkeys([*unbeaten, *self._elite[:2], *reserves]))
            next_count = min(2 * self._count, self._count + self._left() // len(runners))
            if next_count < 1.3 * self._count or self._is_exact(runners) or self._is_settled(unbeaten):
                best = list(dict.fromkeys([*runners, *self._elite, *runners_up]))[: self._final_size - len(reserves)]
                return Finalists(list(dict.fromkeys([*best, *reserves])), self._count)
            if self._search.has_one_goal:
                runners_up = [*self._elite[: self._final_size], *runners_up]
            self._count = next_count
            sound = self._cache.ensure(runners, next_count, self._search.stream)
            self._elite = self._ranking.best(sound, next_count, self._elite_size)
        return Finalists([], self._first_count)

    def _reserves(self, designs: list[Design]) -> list[Design]:
        """Designs well within the limits, which stay in to the end. All designs share the luck of the same
        replications, so on fresh ones every leader may turn out too close to a limit."""
        if not self._search.objectives.limits:
            return []
        safest = []
        for margin in _RESERVE_MARGINS:
            safest += self._ranking.ranked(designs, self._count, margin)[:1]
        return [design for design in dict.fromkeys(safest) if self._violation(design, self._count) == 0]

    def _is_exact(self, designs: list[Design]) -> bool:
        return self._count >= 8 and all(self._ranking.is_exact(design) for design in designs)

    def _is_settled(self, unbeaten: list[Design]) -> bool:
        """Among few designs and no new ones, the final comparison does the same work and gives a guarantee for it."""
        if not self._search.has_one_goal:
            return False
        if self._climbs:
            return len(unbeaten) <= 2 and self._count >= _SETTLED
        return len(unbeaten) <= self._final_size and self._count >= 8

    def _violation(self, design: Design, count: int, margin: float = 0.0) -> float:
        return self._ranking.standing(design, count, margin).violation

    def _leaders(self) -> list[Design]:
        """The designs that a challenger is measured against."""
        ranked = self._ranking.ranked(self._elite, self._count, SAFE)
        return ranked[:1] if self._search.has_one_goal else ranked[:6]

    def _unbeaten(self) -> list[Design]:
        leaders = self._leaders()
        return [
            design for design in self._elite if design in leaders or not self._is_beaten(design, self._count, leaders)
        ]

    def _is_beaten(self, design: Design, count: int, leaders: list[Design]) -> bool:
        """Whether it is clearly further outside the limits than the first leader, or clearly worse on every goal than
        a leader that is surely within them."""
        doubt = t_value(count, _ERROR) if count > 1 else np.inf  # in standard errors
        at_best = self._violation(design, count, margin=-min(1.5 * doubt, 10))
        if at_best > max(self._violation(leaders[0], count), self._violation(leaders[0], self._count)):
            return True
        if count < 2:
            return False
        goals = slice(self._ranking.goal_count)
        own = self._ranking.scores(design, count)[:, goals]
        for leader in leaders:
            gaps = own - self._ranking.scores(leader, count)[:, goals]
            is_safe = self._violation(leader, self._count, SAFE) == 0
            if is_safe and (gaps.mean(axis=0) > doubt * standard_error(gaps)).all():
                return True
        return False

    def _outdoes(self, design: Design, other: Design, count: int) -> bool:
        """Whether it is clearly better on the first goal, and no further outside the limits."""
        if self._violation(design, count) > self._violation(other, count):
            return False
        gap = ScoreEstimate.of(self._ranking.differences(design, other, count, self._search.stream))
        return bool(gap.upper_bound(_ERROR)[0] < 0)

    def _summits(self) -> list[Design]:
        """The leading designs that no other outdoes. Unlike designs are the hardest to tell apart, so these tend to lie
        on different hills, each of which must be climbed."""
        if not self._search.has_one_goal:
            return []
        leading = self._elite[: 2 * FINALISTS]
        summits = []
        for place, design in enumerate(leading):
            if not any(self._outdoes(other, design, self._count) for other in leading[:place]):
                summits.append(design)
        return summits[:_SUMMITS]

    def _climb(self, allowance: int) -> None:
        """Step to better neighbours, at the longest reach that still gives one."""
        to_keep = self._left() - allowance
        seen: set[Design] = set()
        for reach in _REACHES:
            while self._elite:
                leader = self._elite[0]
                new = [design for design in self._neighbours(reach) if design not in seen]
                seen.update(new)
                if not self._challenge(new, to_keep):
                    return
                self._search.record_leader(self._elite[0], self._count)
                # Single steps start from several designs, so they go on until none of those has a new neighbour.
                if self._elite[0] == leader and (reach > 0 or not new):
                    break

    def _neighbours(self, reach: float) -> list[Design]:
        centres = self._elite[:1]
        if reach == 0:
            leading = self._elite[:2] if self._search.has_one_goal else self._elite[: self._elite_size]
            centres = list(dict.fromkeys([*leading, *self._summits()]))
        neighbours = []
        for centre in centres:
            neighbours += self._search.study.space.neighbours(centre, reach, _NEIGHBOURS, self._search.rng)
        return list(dict.fromkeys(neighbours))

    def _challenge(self, challengers: Iterable[Design], to_keep: int) -> bool:
        """Let the challengers into the elite if they can. Returns False if that was cut short, to keep so many
        replications for later."""
        stream = self._search.stream
        leaders = self._leaders()
        lesser_summits = self._summits()[1:]

        def stays_in(design: Design, count: int) -> bool:
            if any(self._outdoes(design, summit, count) for summit in lesser_summits):
                return True
            return not self._is_beaten(design, count, leaders)

        running = [design for design in challengers if design not in self._elite]
        count = self._first_count
        is_complete = True
        while running:
            while self._cache.cost(running, count, stream) > max(self._left() - max(to_keep, 0), 0):
                running = running[: len(running) * 3 // 4]
                is_complete = False
            running = self._cache.ensure(running, count, stream)
            if count == self._count:
                break
            running = self._ranking.ranked([design for design in running if stays_in(design, count)], count)
            count = min(2 * count, self._count)
        self._elite = self._ranking.best([*self._elite, *running], self._count, self._elite_size)
        return is_complete
