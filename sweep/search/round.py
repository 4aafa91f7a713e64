"""What the phases of one round of a search share."""

import numpy as np

from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.results import ProgressPoint
from floorsweep.sweep.search.budget import Budget
from floorsweep.sweep.search.ranking import Ranking
from floorsweep.sweep.study.space import Design

_STREAMS_PER_ROUND = 1000
_RESERVED_STREAMS = 10  # for sweeping, searching and comparing


class SearchRound:
    """Designs are searched on `stream`. The study has run `earlier` replications before this round."""

    def __init__(self, cache: ReplicationCache, budget: Budget, stream: int, earlier: int) -> None:
        self.context = cache.context
        self.study = cache.context.study
        self.objectives = cache.context.objectives
        self.cache = cache
        self.budget = budget
        self.stream = stream
        self.earlier = earlier
        self.ranking = Ranking(cache, stream)
        self.rng = np.random.default_rng([self.study.run.seed, cache.round_number])
        self.history: list[ProgressPoint] = []
        self._last_stream = _STREAMS_PER_ROUND * cache.round_number + _RESERVED_STREAMS

    @property
    def total_spent(self) -> int:
        """The study's replications so far, in this round and before."""
        return self.earlier + self.cache.spent

    @property
    def has_one_goal(self) -> bool:
        return len(self.objectives.goals) == 1

    def fresh_stream(self) -> int:
        """Random numbers that nothing has been run on."""
        self._last_stream += 1
        return self._last_stream

    def record_leader(self, leader: Design, count: int) -> None:
        """For the chart of the search's progress."""
        standing = self.ranking.standing(leader, count)
        if standing.is_within_limits:
            self.history.append(ProgressPoint(self.total_spent, self.objectives.goals[0].sign * standing.losses[0]))
