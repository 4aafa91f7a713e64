"""From a sweep's many designs to its finalists."""

import numpy as np

from floorsweep.core.arrays import Ints
from floorsweep.sweep.search.candidates import Candidates
from floorsweep.sweep.search.digests import Digests
from floorsweep.sweep.search.racing import Finalists, race, race_share
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.search.sweep_designs import SweepDesigns
from floorsweep.sweep.study.space import Design

_LONGEST = 2000  # designs


class SweptCandidates(Candidates):
    """A sweep recommends only a design that it has swept."""

    def __init__(self, search: SearchRound, swept: SweepDesigns, digests: Digests) -> None:
        super().__init__(search)
        self._swept = swept
        self._digests = digests

    def __contains__(self, design: Design) -> bool:
        return super().__contains__(design) and self._swept.number(design) > 0

    def prospects(self, leader: Design) -> list[Design]:
        return self._swept.designs_at(self._hopefuls(leader)[:_LONGEST])

    def overlooked(self, best: Design) -> int:
        objectives = self.search.objectives
        if not objectives.limits or not objectives.goals[0].is_known:
            return 0  # on a goal that is simulated, many look better by luck
        return len(self._hopefuls(best))

    def _hopefuls(self, leader: Design) -> Ints:
        """The places of those that were not run again."""
        places = self._digests.hopefuls(self._loss(leader))
        numbers = self.search.cache.numbers
        run_again = [number - 1 for design, number in numbers.items() if self.search.ranking.count(design)]
        return places[~np.isin(places, run_again)]

    def _loss(self, design: Design) -> float:
        """From the sweep or, for a design as written that was not swept, from the race."""
        if number := self.search.cache.number(design):
            return float(self._digests.means[number - 1, 0])
        if count := self.search.ranking.count(design):
            return self.search.ranking.standing(design, count).losses[0]
        return -np.inf


def race_shortlist(search: SearchRound, swept: SweepDesigns, digests: Digests) -> Finalists:
    """Race the sweep's best on new replications: those that ranked them would flatter them."""
    count = 4 if search.budget.left() >= 200 else 2
    size = int(np.clip(search.budget.left(0.2) // count, 2, _LONGEST))
    places = digests.shortlist(size)
    sound = search.cache.ensure(swept.designs_at(places), count, search.stream)
    climbs = swept.is_grid and len(places) < len(swept)
    return race(search, sound, count, race_share(search, climbs), climbs)
