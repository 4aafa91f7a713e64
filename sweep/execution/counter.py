"""Counting a study's replications, for the progress display and for the executor's choice of where to run them."""

import time

from floorsweep.sweep.execution.context import RunContext


class ReplicationCounter:
    """`earlier` replications were run before those that are counted here."""

    def __init__(self, context: RunContext, earlier: int = 0) -> None:
        self._earlier = earlier
        self._context = context
        self._planned = 0

    def expect(self, replications: int) -> None:
        """Say how many the study will have run in the end."""
        self._planned = replications
        self._context.executor.expected = replications

    def count(self, done: int) -> None:
        """Say how many are done."""
        total = self._earlier + done
        self._context.executor.expected = self._planned - total
        self._context.display.count(total, self._planned)


class TimedCounter(ReplicationCounter):
    """Under a time budget, the plan is what fits before the deadline, and the folder keeps the time spent."""

    def __init__(self, context: RunContext, earlier: int, seconds_before: float, deadline: float) -> None:
        super().__init__(context, earlier)
        self._seconds_before = seconds_before  # spent by earlier processes
        self._deadline = deadline  # by `time.monotonic`

    def count(self, done: int) -> None:
        seconds_left = max(self._deadline - time.monotonic(), 0)
        self._planned = self._earlier + done + int(seconds_left * self._context.executor.rate)
        super().count(done)
        self._context.folder.write_clock(self._seconds_before + self._context.elapsed)
