"""The rounds in which `optimize` and `sweep` spend their budgets on finding the best design.

The first round has the first budget given for the folder, and each larger one adds a round with the difference.
A round that was cut short is played again from the replication cache. Under a time budget, another follows it instead.
"""

import time
from collections.abc import Callable

from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.execution.counter import ReplicationCounter, TimedCounter
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.results import AnySummary
from floorsweep.sweep.runs.output import FinishedRun
from floorsweep.sweep.search.budget import Budget
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.storage.manifest import RoundRecord
from floorsweep.sweep.study.space import Design

FEWEST_IN_A_ROUND = 40  # replications with which a round can choose and confirm anything
_LONG_RUNS_FROM = 8  # replications; too many designs have fewer for each to be worth a long run


class Rounds:
    """`replications` is the study's whole budget, of which `spent_before` went before the first round. Designs are
    searched on `stream`."""

    def __init__(
        self,
        context: RunContext,
        replications: int | None,
        spent_before: int,
        stream: int,
        numbering: Callable[[Design], int] | None = None,
    ) -> None:
        self._context = context
        self._replications = replications
        self._minutes = context.study.plan.budget.time
        self._spent_before = spent_before
        self._stream = stream
        self._numbering = numbering
        self._seconds_before = context.folder.read_clock()
        self._records = context.folder.read_manifest().rounds

    def run(self, play: Callable[[SearchRound], AnySummary]) -> FinishedRun:
        """Play the rounds that are still to be played. The result is that of the last round, whenever it ended."""
        folder = self._context.folder
        if self._is_under_way() and self._records[-1].timed:
            self._records[-1].spent = None
        while True:
            ended = self._records[:-1] if self._is_under_way() else list(self._records)
            cache = ReplicationCache(
                self._context, round_number=len(ended), numbering=self._numbering, long_runs_from=_LONG_RUNS_FROM
            )
            earlier = self._spent_before + _spent_in(ended, cache)
            if not self._is_under_way():
                if not self._is_worth_another(earlier):
                    break
                self._records.append(RoundRecord(budget=self._replications, timed=self._minutes))
                self._save()
            with cache.saving():
                folder.write_summary(play(self._begin(cache, earlier)))
            self._records[-1].spent = cache.spent
            self._save()
        summary = folder.read_summary()
        assert summary is not None
        return FinishedRun(summary, cache)

    def _is_under_way(self) -> bool:
        return bool(self._records) and self._records[-1].is_under_way

    def _save(self) -> None:
        with self._context.folder.editing_manifest() as manifest:
            manifest.rounds = self._records

    def _is_worth_another(self, earlier: int) -> bool:
        if not self._records or self._records[-1].spent is None:
            return True
        last = self._records[-1]
        has_more_replications = (self._replications or 0) > (last.budget or 0)
        has_more_time = (self._minutes or 0) > (last.timed or 0)
        if not has_more_replications and not has_more_time:
            return False
        if self._replications is None:
            return True
        return self._replications - earlier >= max(FEWEST_IN_A_ROUND, 0.2 * earlier)

    def _begin(self, cache: ReplicationCache, earlier: int) -> SearchRound:
        total = self._records[-1].budget
        replications = None if total is None else total - earlier
        seconds = self._seconds()
        if seconds is None:
            counter = ReplicationCounter(self._context, earlier)
        else:
            counter = TimedCounter(self._context, earlier, self._seconds_before, deadline=time.monotonic() + seconds)
        counter.expect(total or 0)
        cache.on_count = counter.count
        return SearchRound(cache, Budget(cache, replications, seconds), self._stream, earlier)

    def _seconds(self) -> float | None:
        """What is left of the time budget, but at least a tenth of it, so that the round can come to an answer."""
        if not self._minutes:
            return None
        whole = 60 * self._minutes
        return max(whole - self._seconds_before - self._context.elapsed, whole / 10, 1)


def _spent_in(ended: list[RoundRecord], cache: ReplicationCache) -> int:
    """Where a round was cut short, only the replications that it left tell."""
    if any(record.spent is None for record in ended):
        return sum(cache.asked.values())
    return sum(record.spent or 0 for record in ended)
