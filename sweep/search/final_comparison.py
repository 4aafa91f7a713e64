"""The finalists on fresh common replications, until no rival can be much better than the design chosen.

Each look gives a confidence bound for each paired difference. The bounds against the truly best design hold all at
once, by Bonferroni's inequality over rivals and looks. So what they say is true of whichever design is chosen.
"""

import math

from floorsweep.sweep.search.estimates import ScoreEstimate
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.study.space import Design

ERROR = 0.05  # of all bounds together
_FIRST = 16  # replications, if the budget has them
_ALIKE = 64  # replications, after which two random designs that gave the same in each count as equal
_NEGLIGIBLE = 0.002  # of the goal's standard deviation in one replication: no difference need be known better


class FinalComparison:
    """For one goal. It takes as many of the designs as the budget can compare before the share `until`."""

    def __init__(self, search: SearchRound, designs: list[Design], until: float) -> None:
        self.stream = search.fresh_stream()
        self.wanted = search.study.plan.search.indifference or 0.0
        self._search = search
        self._ranking = search.ranking
        self._cache = search.cache
        self._goal = search.objectives.goals[0]
        left = search.budget.left(until)
        self._admitted = list(designs) if self._goal.is_known else designs[: max(left // 8, 2)]
        self._first_count = min(_FIRST, max(left // (2 * len(self._admitted)), 2))
        self._most_looks = 3 + math.log2(max(left / (2 * self._first_count), 1))
        self._errors: dict[int, float] = {}  # by the replications spent

    @property
    def entrants(self) -> list[Design]:
        """The designs admitted, less those that have since failed or been barred."""
        return [design for design in self._admitted if self._is_still_in(design)]

    def _is_still_in(self, design: Design) -> bool:
        if design in self._cache.failures:
            return False
        return self._count(design) == 0 or self._ranking.may_win(design, self.stream)

    def admit(self, design: Design) -> None:
        if design not in self._admitted:
            self._admitted.append(design)

    def _count(self, design: Design) -> int:
        return self._ranking.count(design, self.stream)

    def pooled_gap(self, design: Design, other: Design) -> ScoreEstimate:
        """With the search's replications too: better for choosing, but too flattering for a guarantee."""
        return self._ranking.gap(design, other, [self._search.stream, self.stream])

    def leader(self, designs: list[Design]) -> Design:
        """Of equals, the first."""
        leader, *others = self._unbeaten(designs) or designs
        for design in others:
            if self._shortfall(design, leader) < 0:
                leader = design
        return leader

    def _shortfall(self, design: Design, other: Design) -> float:
        if self._goal.is_known:
            return self._goal.known_gap(design, other)
        return float(self.pooled_gap(design, other).mean[0])

    def _bound(self, design: Design, rival: Design) -> float:
        """By how much the rival can at most be better."""
        if self._goal.is_known:
            return self._shortfall(design, rival)
        gap = self._ranking.gap(design, rival, [self.stream])
        return float(gap.upper_bound(self._error())[0])

    def _error(self) -> float:
        """Of one bound. Every design that has run here counts as a comparison, also those that trimming tried."""
        spent = self._cache.spent
        if spent not in self._errors:
            ran = [design for (design, stream), count in self._cache.asked.items() if stream == self.stream and count]
            comparisons = max(len(ran) - 1, 1)
            self._errors[spent] = ERROR / (comparisons * self._most_looks)
        return self._errors[spent]

    def beats(self, design: Design, other: Design) -> bool:
        """By the bounds of the guarantee."""
        return self._bound(design, other) < 0

    def _unbeaten(self, designs: list[Design]) -> list[Design]:
        """Where the bounds hold, the truly best is among these."""
        return [design for design in designs if not any(self.beats(other, design) for other in designs)]

    def rivals(self, design: Design) -> list[Design]:
        """The other entrants that may be the best."""
        return [rival for rival in self._unbeaten(self.entrants) if rival != design]

    def precision(self, design: Design) -> float:
        """With 95% confidence no entrant is better than the design by more than this."""
        return max([0.0, *(self._bound(design, rival) for rival in self.rivals(design))])

    def is_outdone(self, design: Design, error: float) -> bool:
        """Whether some entrant is clearly better. One that is much like it shows that long before the leader does."""
        gaps = (self.pooled_gap(design, rival) for rival in self.entrants)
        return any(gap.lower_bound(error)[0] > self.wanted / 2 for gap in gaps)

    def _is_settled(self, design: Design, rival: Design) -> bool:
        """Whether more replications of the two would add nothing that matters to the guarantee."""
        if self._goal.is_known:
            return True
        ranking = self._ranking
        gap = ranking.gap(design, rival, [self.stream])
        if gap.replications < self._first_count:
            return False
        if gap.spread[0] == 0:
            is_exact = ranking.is_exact(design, self.stream) and ranking.is_exact(rival, self.stream)
            return is_exact or gap.replications >= _ALIKE  # before that, a rare event may yet tell them apart
        if self._bound(design, rival) <= self.wanted / 2:
            return True
        noise = ScoreEstimate.of(ranking.scores(design, self._count(design), self.stream)).spread[0]
        return bool(gap.doubt(ERROR)[0] <= _NEGLIGIBLE * noise)

    def run(self, until: float, choice: Design | None = None) -> None:
        """Sharpen the guarantee for the choice or, without one, for whichever design leads."""
        while entrants := self.entrants:
            design = choice
            if design is None or design not in entrants:
                design = self.leader(entrants)
            rivals = [rival for rival in self.rivals(design) if not self._is_settled(design, rival)]
            if not rivals:
                return
            compared = [design, *rivals]
            had = min(map(self._count, compared))
            count = max(2 * had, self._first_count)
            while count > had and not self._search.budget.affords(compared, count, self.stream, until):
                count = int(0.95 * count)
            if count < max(1.15 * had, 2):
                return
            self._cache.ensure(compared, count, self.stream)
