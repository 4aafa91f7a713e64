"""The replications of a study so far, by design. Whatever is asked for twice, also after a restart, is run once.

A study resumes by running its logic again: the answers come from here at once, so it takes the same path.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.sweep.execution.evaluator import Evaluator, is_growing
from floorsweep.sweep.execution.executor import Call, Crashed, Executor
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.storage.replications import STREAM_LENGTH, Failure, Outcome, ReplicationRange, RunConditions
from floorsweep.sweep.storage.result_tables import ResultTables
from floorsweep.sweep.study.space import Design

_SAVE_EVERY = 1.0  # seconds


def _overloaded(evaluator: Evaluator, designs: list[tuple[Design, bool]]) -> list[bool]:
    return [evaluator.overloaded(design, growing) for design, growing in designs]


class ReplicationCache:
    def __init__(
        self,
        executor: Executor,
        conditions: RunConditions,
        tables: ResultTables,
        folder: Folder,
        on_count: Callable[[int], object],
        numbering: Callable[[Design], int] | None,
    ) -> None:
        self.executor, self.conditions, self.tables, self.metrics, self._folder = (
            executor,
            conditions,
            tables,
            tables.metrics,
            folder,
        )
        self._on_count = on_count
        self.numbers: dict[Design, int] = {}
        self.numbering = numbering or (lambda _: 1 + len(self.numbers) - (() in self.numbers))
        self.asked = defaultdict[tuple[Design, int], int](int)  # by design and stream
        self.failures: dict[Design, Failure] = {}
        self.overloaded: set[Design] = set()
        self.spent, self.round = 0, 0
        self.probes_from = 1  # replications, from which a design whose backlog grows is worth a long run
        self._rows = defaultdict[tuple[Design, int], list[Floats]](list)
        self._have = defaultdict[tuple[Design, int], int](int)
        self._stops: dict[tuple[Design, int], Failure] = {}
        self._examined: set[tuple[Design, bool]] = set()
        self._unsaved: list[tuple[ReplicationRange, Outcome]] = []
        self._saved_at, self._files = time.monotonic(), 0

    def load(self, round_: int) -> None:
        """Read the folder. What earlier rounds ran counts as known; this round's must be asked for again."""
        self.round = round_
        for path in sorted((self._folder.path / "replications").glob("round-*.parquet")):
            rows, notes = self.tables.read_replications(path)
            self._files, start = self._files + 1, 0
            for number, design, first, length, failure in notes["stretches"]:
                key = tuple(design), first // STREAM_LENGTH
                self._take(
                    ReplicationRange(key[0], first, length),
                    Outcome(rows[start : start + length], failure and Failure(*failure)),
                )
                start += length
                if notes["round"] < round_:
                    self.numbers[key[0]], self.asked[key] = number, self._have[key]
                    self.failures.update({key[0]: self._stops[key]} if failure else {})

    def number(self, design: Design) -> int:
        """By which the tables know it. The base design is 0, unless a sweep has numbered it."""
        if design not in self.numbers:
            self.numbers[design] = self.numbering(design) if design else 0
        return self.numbers[design]

    def rows(self, design: Design, count: int, stream: int = 0) -> Floats:
        parts = self._rows[design, stream]
        if len(parts) > 1:
            parts[:] = [np.concatenate(parts)]
        return parts[0][:count]

    def cost(self, designs: Iterable[Design], count: int, stream: int = 0) -> int:
        return sum(max(count - self.asked[design, stream], 0) for design in designs if design not in self.failures)

    def ensure(
        self, designs: Iterable[Design], count: int, stream: int = 0, meanwhile: Callable[[], object] = lambda: None
    ) -> list[Design]:
        """Bring the designs to `count` replications of a stream. Returns those that have not failed."""
        designs = [design for design in dict.fromkeys(designs) if design not in self.failures]
        for design in designs:
            self.number(design)
        short = [d for d in designs if self._have[d, stream] < count and (d, stream) not in self._stops]
        stretches = [
            ReplicationRange(d, stream * STREAM_LENGTH + self._have[d, stream], count - self._have[d, stream])
            for d in short
        ]
        batch, cost = sum(stretch.length for stretch in stretches), self.cost(designs, count, stream)
        done = self.spent + cost - batch
        try:
            for call, outcomes in self.executor.map(self._calls(stretches, batch), meanwhile, batch):
                self._collect(call.arguments[0], outcomes)
                done += call.replications
                self._on_count(done)
        except BaseException as error:
            if not isinstance(error, OSError):
                self.save()
            raise
        self.spent += cost
        for design in designs:
            self.asked[design, stream] = max(count, self.asked[design, stream])
            if self._have[design, stream] < count:
                self.failures[design] = self._stops[design, stream]
        sound = [design for design in designs if design not in self.failures]
        self._examine(sound, count, stream)
        return sound

    def _calls(self, stretches: list[ReplicationRange], batch: int) -> Iterator[Call]:
        load: list[ReplicationRange] = []
        room = size = self.executor.task_size(batch) if stretches else 0
        for design, first, length in stretches:
            while length and (design, first // STREAM_LENGTH) not in self._stops:
                load.append(ReplicationRange(design, first, min(length, room)))
                first, length, room = first + load[-1].length, length - load[-1].length, room - load[-1].length
                if room == 0:
                    yield Call(Evaluator.run, (load, self.conditions), size)
                    load, size = [], self.executor.task_size(batch)
                    room = size
        if load:
            yield Call(Evaluator.run, (load, self.conditions), size - room)

    def _collect(self, stretches: list[ReplicationRange], outcomes: list[Outcome] | Crashed) -> None:
        if isinstance(outcomes, Crashed):
            self._narrow_down([s for s in stretches if (s.design, s.first // STREAM_LENGTH) not in self._stops])
            return
        for stretch, outcome in zip(stretches, outcomes, strict=True):
            if (stretch.design, stretch.first // STREAM_LENGTH) not in self._stops:
                self._take(stretch, outcome)
                self._unsaved.append((stretch, outcome))
        if time.monotonic() > self._saved_at + _SAVE_EVERY:
            self.save()

    def _narrow_down(self, stretches: list[ReplicationRange]) -> None:
        """Find the replication that kills its worker, by trying the first alone and then halves."""
        if len(stretches) == 1 and stretches[0].length == 1:
            first = stretches[0].first
            failure = Failure("failed", first, f"Replication {first} crashed its process, or hung past `run.timeout`.")
            self._collect(stretches, [Outcome(np.empty((0, len(self.metrics.columns))), failure)])
        elif len(stretches) == 1:
            design, first, length = stretches[0]
            cuts = sorted({0, 1, length // 2, length})
            for start, end in pairwise(cuts):
                if (design, first // STREAM_LENGTH) not in self._stops:
                    self._retry([[ReplicationRange(design, first + start, end - start)]])
        else:
            self._retry([[stretch] for stretch in stretches])

    def _retry(self, loads: list[list[ReplicationRange]]) -> None:
        calls = (
            Call(Evaluator.run, (load, self.conditions), attempts=2 if load[0].length == 1 else 1) for load in loads
        )
        for call, outcomes in list(self.executor.map(calls)):
            self._collect(call.arguments[0], outcomes)

    def _take(self, stretch: ReplicationRange, outcome: Outcome) -> None:
        key = stretch.design, stretch.first // STREAM_LENGTH
        self._rows[key].append(outcome.rows)
        self._have[key] += len(outcome.rows)
        if outcome.failure:
            self._stops[key] = outcome.failure

    def _examine(self, designs: list[Design], count: int, stream: int) -> None:
        """Find out which are overloaded."""
        if not self.executor.study.may_overload:
            return
        probing = count >= self.probes_from or stream > 0
        growing = [
            (d, probing and bool(is_growing(self.metrics, self.rows(d, count, stream)[None])[0])) for d in designs
        ]
        new = [item for item in growing if item not in self._examined and (item[0], True) not in self._examined]
        self._examined.update(new)
        size = -(-len(new) // (2 * self.executor.cores))
        calls = (Call(_overloaded, (new[start : start + size],)) for start in range(0, len(new), size or 1))
        for call, verdicts in self.executor.map(calls, batch=4 * sum(growing for _, growing in new)):
            if not isinstance(verdicts, Crashed):
                self.overloaded.update(
                    design for (design, _), yes in zip(call.arguments[0], verdicts, strict=True) if yes
                )

    def begun(self) -> list[Design]:
        return [design for design, stream in self._rows if stream == 0]

    def forget(self) -> None:
        """Free the memory of rows that are saved and will not be asked for again."""
        self._rows.clear()

    def status(self, design: Design) -> str:
        return (
            self.failures[design].status
            if design in self.failures
            else "overloaded"
            if design in self.overloaded
            else "ok"
        )

    def save(self) -> None:
        if self._unsaved:
            lengths = [len(outcome.rows) for _, outcome in self._unsaved]
            designs, firsts = [s.design for s, _ in self._unsaved], [s.first for s, _ in self._unsaved]
            numbers, failures = [self.numbers[d] for d in designs], [outcome.failure for _, outcome in self._unsaved]
            content = self.tables.replications(
                np.repeat(numbers, lengths),
                np.repeat(self.tables.matrix(designs), lengths, axis=0),
                np.concatenate(
                    [np.arange(first, first + length) for first, length in zip(firsts, lengths, strict=True)]
                ),
                np.concatenate([outcome.rows for _, outcome in self._unsaved]),
                {"round": self.round, "stretches": list(zip(numbers, designs, firsts, lengths, failures, strict=True))},
            )
            self._folder.write(f"replications/round-{self._files:07}.parquet", content)
            self._files, self._unsaved = self._files + 1, []
        self._saved_at = time.monotonic()
