"""The designs that a study may recommend, beyond those that it has run."""

from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import BASE

_NEIGHBOURS = 48


class Candidates:
    """Those of a search: the whole space. A sweep narrows them to its own designs."""

    def __init__(self, search: SearchRound) -> None:
        self.search = search

    def __contains__(self, design: Design) -> bool:
        return design in self.search.study.space

    def prospects(self, leader: Design) -> list[Design]:
        """Designs that may beat the leader, the likeliest first."""
        if leader == BASE:  # it has no place in the space, and so no neighbours
            return []
        return self.search.study.space.neighbours(leader, 0, _NEIGHBOURS, self.search.rng)

    def overlooked(self, best: Design) -> int:
        """How many designs look better than the best and may meet the limits, but were not run again."""
        return 0
