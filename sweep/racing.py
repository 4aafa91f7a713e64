"""The second phase: the best designs and their neighbours race on ever more common replications.

A challenger runs only for as long as it is not clearly worse than the leader, which paired differences show early.
"""

from collections.abc import Iterable

import numpy as np

from floorsweep.core.metrics import t_value
from floorsweep.sweep.contest import SAFE, Contest, Estimate, standard_error
from floorsweep.sweep.space import Design

FINALISTS = 8
FRONT = 24
_REACHES = (0.1, 0.03, 0.01, 0.0)  # of a variable's range
_NEIGHBOURS = 24
_SUMMITS = 2
_SETTLED = 32  # replications, from which a leader with at most one rival has nothing more to gain from the race
_RESERVE_MARGINS = (3, 8, 25)  # standard errors


class _Race:
    def __init__(self, contest: Contest, fewest: int, until: float) -> None:
        self.contest, self.ledger, self.fewest, self.until = contest, contest.ledger, fewest, until
        self.count = fewest
        self.elite: list[Design] = []

    def is_beaten(self, design: Design, count: int, leaders: list[Design]) -> bool:
        contest, goals = self.contest, self.contest.goals
        doubt = t_value(count, 0.04) if count > 1 else np.inf
        violation = contest.standing(design, count, -min(1.5 * doubt, 10))[0]
        if violation > max(contest.standing(leaders[0], count)[0], contest.standing(leaders[0], self.count)[0]):
            return True
        own = contest.scores(design, count)[:, :goals].copy()
        for leader in leaders if count > 1 else ():
            gaps = own - contest.scores(leader, count)[:, :goals]
            sure = contest.standing(leader, self.count, SAFE)[0] == 0
            if sure and (gaps.mean(axis=0) > doubt * standard_error(gaps)).all():
                return True
        return False

    def outdoes(self, design: Design, other: Design, count: int) -> bool:
        """Whether it is clearly better on the first goal, and no further outside the limits."""
        contest = self.contest
        if contest.standing(design, count)[0] > contest.standing(other, count)[0]:
            return False
        return bool(Estimate.of(contest.differences(design, other, count, contest.stream)).most(0.04)[0] < 0)

    def summits(self) -> list[Design]:
        """The leading designs that no other outdoes. Unlike designs are the hardest to tell apart, so these tend to lie
        on different hills, each of which must be climbed."""
        leading = self.elite[: 2 * FINALISTS] if self.contest.goals == 1 else []
        return [
            design
            for place, design in enumerate(leading)
            if not any(self.outdoes(other, design, self.count) for other in leading[:place])
        ][:_SUMMITS]

    def run(self, challengers: Iterable[Design], size: int, allowance: int) -> bool:
        """Let the challengers into the elite if they can. Returns False if the allowance cut this short."""
        contest, stream = self.contest, self.contest.stream
        floor = contest.left(self.until) - allowance
        leaders = contest.ranked(self.elite, self.count, SAFE)[: 1 if contest.goals == 1 else 6]
        summits = self.summits()[1:]
        running, count, complete = [d for d in challengers if d not in self.elite], self.fewest, True
        while running:
            while self.ledger.cost(running, count, stream) > max(contest.left(self.until) - max(floor, 0), 0):
                running, complete = running[: len(running) * 3 // 4], False
            running = self.ledger.ensure(running, count, stream)
            if count == self.count:
                break
            running = [
                design
                for design in running
                if any(self.outdoes(design, summit, count) for summit in summits)
                or not self.is_beaten(design, count, leaders)
            ]
            running = contest.ranked(running, count)
            count = min(2 * count, self.count)
        self.elite = contest.best([*self.elite, *running], self.count, size)
        return complete

    def climb(self, size: int, allowance: int) -> None:
        """Step to better neighbours, at the longest reach that still gives one."""
        contest, seen = self.contest, set[Design]()
        floor, centres = contest.left(self.until) - allowance, 2 if contest.goals == 1 else size
        reach = 0
        while reach < len(_REACHES) and self.elite:
            leader = self.elite[0]
            around = [leader]
            if reach == len(_REACHES) - 1:
                around = list(dict.fromkeys([*self.elite[:centres], *self.summits()]))
            near = [
                n
                for centre in around
                for n in contest.space.neighbours(centre, _REACHES[reach], _NEIGHBOURS, contest.rng)
            ]
            new = [design for design in dict.fromkeys(near) if design not in seen]
            seen.update(new)
            if not self.run(new, size, contest.left(self.until) - floor):
                return
            contest.record(self.elite[0], self.count)
            if self.elite[0] == leader and (reach < len(_REACHES) - 1 or not new):
                reach += 1


def _reserves(contest: Contest, designs: list[Design], count: int) -> list[Design]:
    """Designs well within the limits, which stay in to the end. All designs share the luck of the same replications,
    so on fresh ones every leader may turn out too close to a limit."""
    if not contest.aims.limits:
        return []
    found = [design for margin in _RESERVE_MARGINS for design in contest.ranked(designs, count, margin)[:1]]
    return [design for design in dict.fromkeys(found) if contest.standing(design, count)[0] == 0]


def race(contest: Contest, designs: list[Design], count: int, until: float, climb: bool) -> tuple[list[Design], int]:
    """Returns the finalists, best first, and the replications that the leaders have. Ends by the share `until`."""
    state, ledger = _Race(contest, count, until), contest.ledger
    final = FINALISTS if contest.goals == 1 else FRONT
    size = int(np.clip(contest.left(until) // (6 * count), final, 2000))
    state.elite = contest.best(designs, count, size)
    reserves = _reserves(contest, designs, count)
    runners_up: list[Design] = []  # the latest first; one may have dropped out by bad luck, so they fill the final
    while state.elite:
        if climb and len(state.elite) <= 8 * final:
            state.climb(size, contest.left(until) // 2)
        contest.record(state.elite[0], state.count)
        leaders = contest.ranked(state.elite, state.count, SAFE)[: 1 if contest.goals == 1 else 6]
        size = max(size // 2, final)
        rivals = [d for d in state.elite if d in leaders or not state.is_beaten(d, state.count, leaders)][:size]
        reserves = [design for design in reserves if design not in ledger.failures]
        # Among few designs and no new ones, the playoff does the same work and gives a guarantee for it.
        settled = len(rivals) <= (2 if climb else final) and state.count >= (_SETTLED if climb else 8)
        rivals = list(dict.fromkeys([*rivals, *state.elite[:2], *reserves]))
        more = min(2 * state.count, state.count + contest.left(until) // len(rivals))
        exact = state.count >= 8 and all(contest.is_exact(design) for design in rivals)
        if more < 1.3 * state.count or exact or (settled and contest.goals == 1):
            finalists = list(dict.fromkeys([*rivals, *state.elite, *runners_up]))
            return list(dict.fromkeys([*finalists[: final - len(reserves)], *reserves])), state.count
        if contest.goals == 1:
            runners_up = [*state.elite[:final], *runners_up]
        state.count = more
        state.elite = contest.best(ledger.ensure(rivals, more, contest.stream), more, size)
    return [], count
