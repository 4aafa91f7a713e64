"""The replications of a study so far, by design. Whatever is asked for twice, also after a restart, is run once.

A study resumes by running its logic again: the answers come from here at once, so it takes the same path.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.errors import SimulationError
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.execution.evaluator import Evaluator, is_growing
from floorsweep.sweep.execution.executor import Call, Crashed
from floorsweep.sweep.storage.replication_files import ReplicationFiles, StoredRange
from floorsweep.sweep.storage.replications import STREAM_LENGTH, Failure, Outcome, ReplicationRange
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import BASE

_SAVE_EVERY = 1.0  # seconds
_Key = tuple[Design, int]  # a design and a stream


class _OverloadTest(NamedTuple):
    design: Design
    growing: bool  # which calls for a long run


def _find_overloaded(evaluator: Evaluator, tests: list[_OverloadTest]) -> list[Design]:
    return [test.design for test in tests if evaluator.is_overloaded(test.design, test.growing)]


class ReplicationCache:
    """It begins with what the folder holds. What earlier rounds ran counts as known, and what this round ran before it
    was stopped must be asked for again.

    `on_count` is told how many replications are done. `numbering` gives the number of a design, which is otherwise the
    next free one. A design whose backlog grows gets a long run once it has `long_runs_from` replications.
    """

    def __init__(
        self,
        context: RunContext,
        on_count: Callable[[int], object] = lambda done: None,
        round_number: int = 0,
        numbering: Callable[[Design], int] | None = None,
        long_runs_from: int = 1,
    ) -> None:
        self.context = context
        self.round_number = round_number
        self.spent = 0  # the replications asked for in this round
        self.numbers: dict[Design, int] = {}
        self.asked: defaultdict[_Key, int] = defaultdict(int)
        self.failures: dict[Design, Failure] = {}  # within the replications asked for
        self.overloaded: set[Design] = set()
        self._executor = context.executor
        self.on_count = on_count
        self._numbering = numbering or self._next_number
        self._long_runs_from = long_runs_from
        self._rows: defaultdict[_Key, list[Floats]] = defaultdict(list)
        self._have: defaultdict[_Key, int] = defaultdict(int)
        self._stops: dict[_Key, Failure] = {}  # also those that lie beyond what was asked for
        self._tested: set[_OverloadTest] = set()
        self._files = ReplicationFiles(context.folder, context.tables)
        self._unsaved: list[StoredRange] = []
        self._saved_at = time.monotonic()
        self._load()

    def _load(self) -> None:
        for round_number, (number, replications, outcome) in self._files.read():
            self._take(replications, outcome)
            if round_number < self.round_number:
                design = replications.design
                self.numbers[design] = number
                self.asked[design, replications.stream] = self._have[design, replications.stream]
                if outcome.failure:
                    self.failures[design] = outcome.failure

    def number(self, design: Design) -> int:
        """By which the tables know it. The design as written is 0 where it lies outside the space."""
        if design not in self.numbers:
            self.numbers[design] = 0 if design == BASE else self._numbering(design)
        return self.numbers[design]

    def designs_by_number(self) -> dict[int, Design]:
        return {number: design for design, number in self.numbers.items()}

    def _next_number(self, design: Design) -> int:
        if BASE in self.numbers:
            return len(self.numbers)
        return len(self.numbers) + 1

    def rows(self, design: Design, count: int, stream: int = 0) -> Floats:
        """The metrics of the design's first replications on a stream."""
        parts = self._rows[design, stream]
        if len(parts) > 1:
            parts[:] = [np.concatenate(parts)]
        return parts[0][:count]

    def status(self, design: Design) -> str:
        if design in self.failures:
            return self.failures[design].status
        return "overloaded" if design in self.overloaded else "ok"

    def begun(self) -> list[Design]:
        """The designs that have rows of the first stream in memory."""
        return [design for design, stream in self._rows if stream == 0]

    def cost(self, designs: Iterable[Design], count: int, stream: int = 0) -> int:
        """What `ensure` would add to `spent`."""
        return sum(max(count - self.asked[design, stream], 0) for design in designs if design not in self.failures)

    def ensure(
        self, designs: Iterable[Design], count: int, stream: int = 0, meanwhile: Callable[[], object] = lambda: None
    ) -> list[Design]:
        """Bring the designs to `count` replications of a stream. Returns those that have not failed."""
        designs = [design for design in dict.fromkeys(designs) if design not in self.failures]
        for design in designs:
            self.number(design)
        cost = self.cost(designs, count, stream)
        self._run(self._missing(designs, count, stream), self.spent + cost, meanwhile)
        self.spent += cost
        for design in designs:
            self.asked[design, stream] = max(count, self.asked[design, stream])
            if self._have[design, stream] < count:
                self.failures[design] = self._stops[design, stream]
        sound = [design for design in designs if design not in self.failures]
        if self.context.study.may_overload:
            self._test_for_overload(sound, count, stream)
        return sound

    def _missing(self, designs: list[Design], count: int, stream: int) -> list[ReplicationRange]:
        ranges = []
        for design in designs:
            have = self._have[design, stream]
            if have < count and (design, stream) not in self._stops:
                ranges.append(ReplicationRange(design, stream * STREAM_LENGTH + have, count - have))
        return ranges

    def _run(self, ranges: list[ReplicationRange], done_after: int, meanwhile: Callable[[], object]) -> None:
        batch = sum(replications.length for replications in ranges)
        done = done_after - batch
        try:
            for call, outcomes in self._executor.map(self._calls(ranges, batch), meanwhile, batch):
                self._collect(call.arguments[0], outcomes)
                done += call.replications
                self.on_count(done)
        except OSError:
            raise  # saving would fail too
        except BaseException:
            self.save()
            raise

    def _has_stopped(self, replications: ReplicationRange) -> bool:
        return (replications.design, replications.stream) in self._stops

    def _calls(self, ranges: list[ReplicationRange], batch: int) -> Iterator[Call]:
        """The ranges, cut and packed into calls of the size that the executor wants at the time."""
        if not ranges:
            return
        packed: list[ReplicationRange] = []
        size = self._executor.task_size(batch)
        room = size
        for rest in ranges:
            while rest.length and not self._has_stopped(rest):
                length = min(rest.length, room)
                packed.append(ReplicationRange(rest.design, rest.first, length))
                rest = ReplicationRange(rest.design, rest.first + length, rest.length - length)
                room -= length
                if room == 0:
                    yield Call(Evaluator.run, (packed, self.context.conditions), size)
                    packed = []
                    size = self._executor.task_size(batch)
                    room = size
        if packed:
            yield Call(Evaluator.run, (packed, self.context.conditions), size - room)

    def _collect(self, ranges: list[ReplicationRange], outcomes: list[Outcome] | Crashed) -> None:
        if isinstance(outcomes, Crashed):
            self._find_crash([replications for replications in ranges if not self._has_stopped(replications)])
            return
        for replications, outcome in zip(ranges, outcomes, strict=True):
            if not self._has_stopped(replications):
                self._take(replications, outcome)
                completed = replications._replace(length=len(outcome.rows))
                self._unsaved.append(StoredRange(self.numbers[replications.design], completed, outcome))
        if time.monotonic() > self._saved_at + _SAVE_EVERY:
            self.save()

    def _take(self, replications: ReplicationRange, outcome: Outcome) -> None:
        key = replications.design, replications.stream
        self._rows[key].append(outcome.rows)
        self._have[key] += len(outcome.rows)
        if outcome.failure:
            self._stops[key] = outcome.failure

    def _find_crash(self, ranges: list[ReplicationRange]) -> None:
        """Find the replication that kills its worker: try each range alone, then its first replication and halves."""
        if len(ranges) != 1:
            self._retry(ranges)
            return
        design, first, length = ranges[0]
        if length == 1:
            failure = Failure("failed", first, f"Replication {first} crashed its process, or hung past `run.timeout`.")
            self._collect(ranges, [Outcome(np.empty((0, len(self.context.metrics.columns))), failure)])
            return
        for start, end in pairwise(sorted({0, 1, length // 2, length})):
            if not self._has_stopped(ranges[0]):
                self._retry([ReplicationRange(design, first + start, end - start)])

    def _retry(self, ranges: list[ReplicationRange]) -> None:
        """Each in a call of its own. Only a single replication gets a second attempt, since its crash is final."""
        calls = []
        for replications in ranges:
            attempts = 2 if replications.length == 1 else 1
            calls.append(Call(Evaluator.run, ([replications], self.context.conditions), attempts=attempts))
        for call, outcomes in list(self._executor.map(calls)):
            self._collect(call.arguments[0], outcomes)

    def _test_for_overload(self, designs: list[Design], count: int, stream: int) -> None:
        allows_long_runs = count >= self._long_runs_from or stream > 0
        tests = []
        for design in designs:
            growing = allows_long_runs and is_growing(self.context.metrics, self.rows(design, count, stream))
            test = _OverloadTest(design, growing)
            if test not in self._tested and _OverloadTest(design, growing=True) not in self._tested:
                tests.append(test)
        self._tested.update(tests)
        size = max(math.ceil(len(tests) / (2 * self._executor.cores)), 1)
        calls = (Call(_find_overloaded, (tests[start : start + size],)) for start in range(0, len(tests), size))
        long_runs = sum(test.growing for test in tests)
        for _, overloaded in self._executor.map(calls, batch=4 * long_runs):
            if not isinstance(overloaded, Crashed):
                self.overloaded.update(overloaded)

    def save(self) -> None:
        """Write to the folder what has been run since the last time."""
        if self._unsaved:
            self._files.add(self.round_number, self._unsaved)
            self._unsaved = []
        self._saved_at = time.monotonic()

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Save at the end, also if the user stops the work or a design's failure ends it."""
        try:
            yield
        except (KeyboardInterrupt, SimulationError):
            self.save()
            raise
        self.save()

    def forget_rows(self) -> None:
        """Free the memory of rows that are saved and will not be asked for again."""
        self._rows.clear()
