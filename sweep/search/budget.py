"""What one round of a search may spend. Its phases are told at which share of the budget they must end."""

import math
import time
from collections.abc import Iterable

from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.study.space import Design

_KEPT_TO_CONFIRM = 12  # replications that no earlier phase may use, however small the budget


class Budget:
    """So many replications, so many seconds from now, or whichever of the two ends first."""

    def __init__(self, cache: ReplicationCache, replications: int | None, seconds: float | None) -> None:
        self._cache = cache
        self._replications = replications
        self._seconds = seconds
        self._began = time.monotonic()

    def left(self, until: float = 1.0) -> int:
        """The replications that can be run before this share of the budget is gone."""
        left = math.inf
        if self._replications is not None:
            allowed = until * self._replications
            if until < 1:
                allowed = min(allowed, self._replications - _KEPT_TO_CONFIRM)
            left = allowed - self._cache.spent
        if self._seconds is not None:
            seconds_left = until * self._seconds - self._elapsed()
            left = min(left, seconds_left * self._cache.context.executor.rate)
        return int(max(left, 0))

    def share_after(self, fraction: float, until: float) -> float:
        """The share of the budget that will be gone after this fraction of what is left before the share `until`."""
        gone = 0.0
        if self._replications:
            gone = self._cache.spent / self._replications
        if self._seconds:
            gone = max(gone, self._elapsed() / self._seconds)
        return min(gone + fraction * (until - gone), until)

    def affords(self, designs: Iterable[Design], count: int, stream: int, until: float) -> bool:
        """Whether the designs can be brought to `count` replications before this share of the budget is gone."""
        return self._cache.cost(designs, count, stream) <= self.left(until)

    def _elapsed(self) -> float:
        return time.monotonic() - self._began
