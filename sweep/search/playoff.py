"""The finalists on fresh common replications, until no rival can be much better than the design chosen.

Each look gives a confidence bound for each paired difference. The bounds against the truly best design hold all at
once, by Bonferroni's inequality over rivals and looks. So what they say is true of whichever design is chosen.
"""

import math

from floorsweep.sweep.search.estimates import Estimate
from floorsweep.sweep.search.ranking import Ranking
from floorsweep.sweep.study.space import Design

ERROR = 0.05
_FIRST = 16  # replications, if the budget has them
_ALIKE = 64  # replications, after which two random designs that gave the same in each count as equal
_NEGLIGIBLE = 0.002  # of the goal's standard deviation in one replication: no difference need be known better


class Playoff:
    def __init__(self, ranking: Ranking, designs: list[Design], until: float) -> None:
        self.ranking, self.cache, self.stream = ranking, ranking.cache, ranking.fresh_stream()
        self.wanted = ranking.context.study.plan.search.indifference or 0.0
        self._is_known = ranking.objectives.goals[0].is_known
        left = ranking.left(until)
        self._entrants = list(designs) if self._is_known else designs[: max(left // 8, 2)]
        self._first = min(_FIRST, max(left // (2 * len(self._entrants)), 2))
        self._known_error = -1, ERROR  # and the replications spent when it was worked out
        self._looks = 3 + math.log2(max(left / (2 * self._first), 1))

    @property
    def entrants(self) -> list[Design]:
        return [
            design
            for design in self._entrants
            if design not in self.cache.failures
            and (not self.count(design) or self.ranking.may_win(design, self.stream))
        ]

    def admit(self, design: Design) -> None:
        if design not in self._entrants:
            self._entrants.append(design)

    def count(self, design: Design) -> int:
        return self.ranking.count(design, self.stream)

    def pooled(self, design: Design, other: Design) -> Estimate:
        """With the search's replications too: better for choosing, but too flattering for a guarantee."""
        return self.ranking.gap(design, other, [self.ranking.stream, self.stream])

    def leader(self, designs: list[Design]) -> Design:
        """Of equals, the first."""
        leader, *others = self._unbeaten(designs) or designs
        for design in others:
            if self._shortfall(design, leader) < 0:
                leader = design
        return leader

    def _shortfall(self, design: Design, other: Design) -> float:
        if self._is_known:
            return self.ranking.objectives.goals[0].known_gap(design, other)
        return float(self.pooled(design, other).mean[0])

    def _bound(self, design: Design, rival: Design) -> float:
        """By how much the rival can at most be better."""
        if self._is_known:
            return self._shortfall(design, rival)
        return float(self.ranking.gap(design, rival, [self.stream]).most(self._error())[0])

    def _error(self) -> float:
        """Of one bound. Every design that has run here counts as a comparison, also those that trimming tried."""
        spent, error = self._known_error
        if spent != self.cache.spent:
            ran = sum(stream == self.stream and count > 0 for (_, stream), count in self.cache.asked.items())
            error = ERROR / (max(ran - 1, 1) * self._looks)
            self._known_error = self.cache.spent, error
        return error

    def beats(self, design: Design, other: Design) -> bool:
        return self._bound(design, other) < 0

    def _unbeaten(self, designs: list[Design]) -> list[Design]:
        """Where the bounds hold, the truly best is among these."""
        return [design for design in designs if not any(self.beats(other, design) for other in designs)]

    def rivals(self, design: Design) -> list[Design]:
        return [rival for rival in self._unbeaten(self.entrants) if rival != design]

    def precision(self, design: Design) -> float:
        """With 95% confidence no entrant is better than the design by more than this."""
        return max([0.0, *(self._bound(design, rival) for rival in self.rivals(design))])

    def is_outdone(self, design: Design, error: float) -> bool:
        """Whether some entrant is clearly better. One that is much like it shows that long before the leader does."""
        return any(self.pooled(design, rival).least(error)[0] > self.wanted / 2 for rival in self.entrants)

    def _is_settled(self, design: Design, rival: Design) -> bool:
        """Whether more replications of the two would add nothing that matters to the guarantee."""
        if self._is_known:
            return True
        gap = self.ranking.gap(design, rival, [self.stream])
        if gap.replications < self._first:
            return False
        if gap.spread[0] == 0:
            is_exact = self.ranking.is_exact(design, self.stream) and self.ranking.is_exact(rival, self.stream)
            return is_exact or gap.replications >= _ALIKE  # before that, a rare event may yet tell them apart
        noise = Estimate.of(self.ranking.scores(design, self.count(design), self.stream)).spread[0]
        return bool(self._bound(design, rival) <= self.wanted / 2 or gap.doubt(ERROR)[0] <= _NEGLIGIBLE * noise)

    def play(self, until: float, choice: Design | None = None) -> None:
        """Sharpen the guarantee for the choice or, without one, for whichever design leads."""
        while self.entrants:
            design = choice if choice in self.entrants else self.leader(self.entrants)
            assert design is not None
            rivals = [rival for rival in self.rivals(design) if not self._is_settled(design, rival)]
            if not rivals:
                return
            had = min(self.count(other) for other in [design, *rivals])
            count = max(2 * had, self._first)
            while count > had and not self.ranking.affords([design, *rivals], count, self.stream, until):
                count = int(0.95 * count)
            if count < max(1.15 * had, 2):
                return
            self.cache.ensure([design, *rivals], count, self.stream)
