"""The second phase: the best designs and their neighbours race on ever more common replications.

A challenger runs only for as long as it is not clearly worse than the leader, which paired differences show early.
"""

from collections.abc import Iterable

import numpy as np

from floorsweep.core.analysis.metrics import t_value
from floorsweep.sweep.search.estimates import Estimate, standard_error
from floorsweep.sweep.search.ranking import SAFE, Ranking
from floorsweep.sweep.study.space import Design

FINALISTS = 8
FRONT = 24
_REACHES = (0.1, 0.03, 0.01, 0.0)  # of a variable's range
_NEIGHBOURS = 24
_SUMMITS = 2
_SETTLED = 32  # replications, from which a leader with at most one rival has nothing more to gain from the race
_RESERVE_MARGINS = (3, 8, 25)  # standard errors


class _Race:
    def __init__(self, ranking: Ranking, fewest: int, until: float) -> None:
        self.ranking, self.cache, self.fewest, self.until = ranking, ranking.cache, fewest, until
        self.count = fewest
        self.elite: list[Design] = []

    def is_beaten(self, design: Design, count: int, leaders: list[Design]) -> bool:
        ranking, goals = self.ranking, self.ranking.goals
        doubt = t_value(count, 0.04) if count > 1 else np.inf
        violation = ranking.standing(design, count, -min(1.5 * doubt, 10))[0]
        if violation > max(ranking.standing(leaders[0], count)[0], ranking.standing(leaders[0], self.count)[0]):
            return True
        own = ranking.scores(design, count)[:, :goals].copy()
        for leader in leaders if count > 1 else ():
            gaps = own - ranking.scores(leader, count)[:, :goals]
            sure = ranking.standing(leader, self.count, SAFE)[0] == 0
            if sure and (gaps.mean(axis=0) > doubt * standard_error(gaps)).all():
                return True
        return False

    def outdoes(self, design: Design, other: Design, count: int) -> bool:
        """Whether it is clearly better on the first goal, and no further outside the limits."""
        ranking = self.ranking
        if ranking.standing(design, count)[0] > ranking.standing(other, count)[0]:
            return False
        return bool(Estimate.of(ranking.differences(design, other, count, ranking.stream)).most(0.04)[0] < 0)

    def summits(self) -> list[Design]:
        """The leading designs that no other outdoes. Unlike designs are the hardest to tell apart, so these tend to lie
        on different hills, each of which must be climbed."""
        leading = self.elite[: 2 * FINALISTS] if self.ranking.goals == 1 else []
        return [
            design
            for place, design in enumerate(leading)
            if not any(self.outdoes(other, design, self.count) for other in leading[:place])
        ][:_SUMMITS]

    def run(self, challengers: Iterable[Design], size: int, allowance: int) -> bool:
        """Let the challengers into the elite if they can. Returns False if the allowance cut this short."""
        ranking, stream = self.ranking, self.ranking.stream
        floor = ranking.left(self.until) - allowance
        leaders = ranking.ranked(self.elite, self.count, SAFE)[: 1 if ranking.goals == 1 else 6]
        summits = self.summits()[1:]
        running, count, complete = [d for d in challengers if d not in self.elite], self.fewest, True
        while running:
            while self.cache.cost(running, count, stream) > max(ranking.left(self.until) - max(floor, 0), 0):
                running, complete = running[: len(running) * 3 // 4], False
            running = self.cache.ensure(running, count, stream)
            if count == self.count:
                break
            running = [
                design
                for design in running
                if any(self.outdoes(design, summit, count) for summit in summits)
                or not self.is_beaten(design, count, leaders)
            ]
            running = ranking.ranked(running, count)
            count = min(2 * count, self.count)
        self.elite = ranking.best([*self.elite, *running], self.count, size)
        return complete

    def climb(self, size: int, allowance: int) -> None:
        """Step to better neighbours, at the longest reach that still gives one."""
        ranking, seen = self.ranking, set[Design]()
        floor, centres = ranking.left(self.until) - allowance, 2 if ranking.goals == 1 else size
        reach = 0
        while reach < len(_REACHES) and self.elite:
            leader = self.elite[0]
            around = [leader]
            if reach == len(_REACHES) - 1:
                around = list(dict.fromkeys([*self.elite[:centres], *self.summits()]))
            near = [
                n
                for centre in around
                for n in ranking.space.neighbours(centre, _REACHES[reach], _NEIGHBOURS, ranking.rng)
            ]
            new = [design for design in dict.fromkeys(near) if design not in seen]
            seen.update(new)
            if not self.run(new, size, ranking.left(self.until) - floor):
                return
            ranking.record(self.elite[0], self.count)
            if self.elite[0] == leader and (reach < len(_REACHES) - 1 or not new):
                reach += 1


def _reserves(ranking: Ranking, designs: list[Design], count: int) -> list[Design]:
    """Designs well within the limits, which stay in to the end. All designs share the luck of the same replications,
    so on fresh ones every leader may turn out too close to a limit."""
    if not ranking.objectives.limits:
        return []
    found = [design for margin in _RESERVE_MARGINS for design in ranking.ranked(designs, count, margin)[:1]]
    return [design for design in dict.fromkeys(found) if ranking.standing(design, count)[0] == 0]


def race(ranking: Ranking, designs: list[Design], count: int, until: float, climb: bool) -> tuple[list[Design], int]:
    """Returns the finalists, best first, and the replications that the leaders have. Ends by the share `until`."""
    state, cache = _Race(ranking, count, until), ranking.cache
    final = FINALISTS if ranking.goals == 1 else FRONT
    size = int(np.clip(ranking.left(until) // (6 * count), final, 2000))
    state.elite = ranking.best(designs, count, size)
    reserves = _reserves(ranking, designs, count)
    runners_up: list[Design] = []  # the latest first; one may have dropped out by bad luck, so they fill the final
    while state.elite:
        if climb and len(state.elite) <= 8 * final:
            state.climb(size, ranking.left(until) // 2)
        ranking.record(state.elite[0], state.count)
        leaders = ranking.ranked(state.elite, state.count, SAFE)[: 1 if ranking.goals == 1 else 6]
        size = max(size // 2, final)
        rivals = [d for d in state.elite if d in leaders or not state.is_beaten(d, state.count, leaders)][:size]
        reserves = [design for design in reserves if design not in cache.failures]
        # Among few designs and no new ones, the playoff does the same work and gives a guarantee for it.
        settled = len(rivals) <= (2 if climb else final) and state.count >= (_SETTLED if climb else 8)
        rivals = list(dict.fromkeys([*rivals, *state.elite[:2], *reserves]))
        more = min(2 * state.count, state.count + ranking.left(until) // len(rivals))
        exact = state.count >= 8 and all(ranking.is_exact(design) for design in rivals)
        if more < 1.3 * state.count or exact or (settled and ranking.goals == 1):
            finalists = list(dict.fromkeys([*rivals, *state.elite, *runners_up]))
            return list(dict.fromkeys([*finalists[: final - len(reserves)], *reserves])), state.count
        if ranking.goals == 1:
            runners_up = [*state.elite[:final], *runners_up]
        state.count = more
        state.elite = ranking.best(cache.ensure(rivals, more, ranking.stream), more, size)
    return [], count
