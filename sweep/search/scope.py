"""The designs that a study may recommend, beyond those that it has run."""

from floorsweep.sweep.search.ranking import Ranking
from floorsweep.sweep.study.space import Design

_NEIGHBOURS = 48


class Scope:
    """That of a search: the whole space. A sweep narrows it to its own designs."""

    def __init__(self, ranking: Ranking) -> None:
        self.ranking = ranking

    def __contains__(self, design: Design) -> bool:
        return design in self.ranking.space

    def prospects(self, leader: Design) -> list[Design]:
        """Designs that may beat the leader, the likeliest first."""
        if not leader:  # the design as written, outside the space
            return []
        return self.ranking.space.neighbours(leader, 0, _NEIGHBOURS, self.ranking.rng)

    def overlooked(self, best: Design) -> int:
        """How many designs look better than the best and may meet the limits, but were not run again."""
        return 0
