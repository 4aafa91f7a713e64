"""Simulating all designs of a sweep, slice by slice.

Workers simulate, summarize and encode whole slices of designs, so that the driver only writes their bytes to files.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.execution.counter import ReplicationCounter
from floorsweep.sweep.execution.evaluator import Evaluator, is_growing
from floorsweep.sweep.execution.executor import Call, Crashed
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.search.digests import digest_table, digest_width
from floorsweep.sweep.search.sweep_designs import SweepDesigns
from floorsweep.sweep.storage.replications import FailedDesign, Outcome, ReplicationRange, RunConditions
from floorsweep.sweep.storage.result_tables import ResultTables
from floorsweep.sweep.storage.sweep_journal import EncodedSlice, SweepJournal
from floorsweep.sweep.study.objectives import Objectives
from floorsweep.sweep.study.space import Design, Designs

_WRITERS = 3  # threads
_SLOWEST_IN_A_SLICE = 2.0  # seconds, for all replications of one design


class _Slice(NamedTuple):
    """The designs at the places from `start` to before `stop`."""

    start: int
    stop: int
    each: int  # replications

    @property
    def places(self) -> NDArray[np.int64]:
        return np.arange(self.start, self.stop)


class _Simulated(NamedTuple):
    """A slice, with an entry for each of its designs."""

    part: _Slice
    designs: Designs
    outcomes: list[Outcome]
    overloaded: NDArray[np.bool_]


def _status(outcome: Outcome, is_overloaded: bool) -> str:
    if outcome.failure:
        return outcome.failure.status
    return "overloaded" if is_overloaded else "ok"


def _encode(tables: ResultTables, objectives: Objectives, simulated: _Simulated, with_rows: bool) -> EncodedSlice:
    part, designs, outcomes, overloaded = simulated
    numbers = part.places + 1
    lengths = np.array([len(outcome.rows) for outcome in outcomes])
    all_rows = np.concatenate([outcome.rows for outcome in outcomes])

    sound = np.array([outcome.failure is None for outcome in outcomes])
    estimates = np.full((len(designs), 2 * len(tables.metrics.names)), np.nan)
    digests = np.full((len(designs), digest_width(objectives)), np.nan)
    if sound.any():
        by_design = all_rows[np.repeat(sound, lengths)].reshape(-1, part.each, all_rows.shape[1])
        estimates[sound] = tables.estimates(by_design)
        digests[sound] = digest_table(tables.metrics, objectives, designs[sound], by_design, overloaded[sound])
    statuses = list(map(_status, outcomes, overloaded.tolist()))
    lines = tables.designs(numbers, designs, [statuses], lengths, estimates)

    parquet = b""
    if with_rows:
        first_rows = np.cumsum(lengths) - lengths
        parquet = tables.replications(
            numbers=np.repeat(numbers, lengths),
            designs=np.repeat(designs, lengths, axis=0),
            replications=np.arange(len(all_rows)) - np.repeat(first_rows, lengths),
            rows=all_rows,
            notes={},
        )

    failures = []
    for index, outcome in enumerate(outcomes):
        if outcome.failure:
            failures.append(FailedDesign(int(numbers[index]), tuple(designs[index].tolist()), outcome.failure))
    return EncodedSlice(np.frombuffer(parquet, np.uint8), np.frombuffer(lines, np.uint8), digests.tobytes(), failures)


def _run_slice(evaluator: Evaluator, part: _Slice, conditions: RunConditions, sampled: Designs | None) -> EncodedSlice:
    """In a worker. It works out the designs of a grid itself."""
    study = evaluator.study
    metrics = evaluator.metrics(conditions)
    matrix = study.space.numbered(part.places) if sampled is None else sampled
    designs: list[Design] = list(map(tuple, matrix.tolist()))
    outcomes = evaluator.run([ReplicationRange(design, 0, part.each) for design in designs], conditions)
    overloaded = np.zeros(len(designs), bool)
    if study.may_overload:
        for index, outcome in enumerate(outcomes):
            if not outcome.failure:
                overloaded[index] = evaluator.is_overloaded(designs[index], is_growing(metrics, outcome.rows))
    simulated = _Simulated(part, matrix, outcomes, overloaded)
    return _encode(ResultTables(study.space, metrics), study.objectives(metrics), simulated, with_rows=True)


_Returned = tuple[_Slice, EncodedSlice | Crashed]


class SliceRunner:
    """Gives every design `each` replications, from where the folder's journal ends."""

    def __init__(self, context: RunContext, swept: SweepDesigns, each: int) -> None:
        self.journal = SweepJournal(context.folder, context.tables.header())
        self.cache = ReplicationCache(context, numbering=swept.number)
        self._context = context
        self._executor = context.executor
        self._swept = swept
        self._each = each
        self._counter = ReplicationCounter(context)

    def run(self) -> None:
        self._counter.expect(len(self._swept) * self._each)
        while self.journal.done < len(self._swept):
            last_begun = max(map(self._swept.number, self.cache.begun()), default=0)
            if last_begun > self.journal.done or not self._suits_slices():
                part = self._next_for_cache(last_begun)
                self.journal.add(self._through_cache(part), part.stop)
            for part, encoded in self._written(self._run_on_workers()):
                if isinstance(encoded, Crashed):
                    encoded = self._through_cache(part)
                self.journal.add(encoded, part.stop)
                self._counter.count(part.stop * self._each)

    def _suits_slices(self) -> bool:
        """Whether the designs are known to be quick enough, and are many enough, for each to stay with one worker."""
        seconds = self._executor.seconds
        if seconds is None or seconds * self._each >= _SLOWEST_IN_A_SLICE:
            return False
        return len(self._swept) >= 8 * self._executor.cores

    def _next_for_cache(self, last_begun: int) -> _Slice:
        """One design until its speed is known, and in any case those that the cache has begun."""
        size = 4 * self._executor.cores if self._executor.seconds else 1
        stop = max(self.journal.done + size, last_begun)
        return _Slice(self.journal.done, min(stop, len(self._swept)), self._each)

    def _through_cache(self, part: _Slice) -> EncodedSlice:
        """The cache shares out the replications of a design, and finds the one that kills its worker. It keeps the
        rows in its own files."""
        cache = self.cache
        designs = self._swept.designs_at(part.places)
        not_by_cache = part.start * part.each - cache.spent
        cache.on_count = lambda done: self._counter.count(not_by_cache + done)
        with cache.saving():
            cache.ensure(designs, part.each)
        outcomes = [Outcome(cache.rows(design, part.each), cache.failures.get(design)) for design in designs]
        overloaded = np.array([design in cache.overloaded for design in designs])
        cache.forget_rows()
        simulated = _Simulated(part, self._swept.matrix(part.places), outcomes, overloaded)
        return _encode(self._context.tables, self._context.objectives, simulated, with_rows=False)

    def _calls(self, start: int) -> Iterator[Call]:
        total = len(self._swept)
        while start < total and self._suits_slices():
            replications = self._executor.task_size((total - start) * self._each)
            size = min(max(replications // self._each, 1), total - start)
            part = _Slice(start, start + size, self._each)
            sampled = None if self._swept.is_grid else self._swept.matrix(part.places)
            yield Call(_run_slice, (part, self._context.conditions, sampled), size * self._each)
            start = part.stop

    def _run_on_workers(self) -> Iterator[_Returned]:
        for call, encoded in self._executor.map(self._calls(self.journal.done)):
            yield call.arguments[0], encoded

    def _written(self, results: Iterator[_Returned]) -> Iterator[_Returned]:
        """The same results, each once its replications are on disk. Writing them is most of the driver's work."""
        with ThreadPoolExecutor(_WRITERS) as writers:
            pending: deque[Future[_Returned]] = deque()
            for result in results:
                pending.append(writers.submit(self._write, result))
                while pending and (pending[0].done() or len(pending) > 2 * _WRITERS):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _write(self, result: _Returned) -> _Returned:
        part, encoded = result
        if not isinstance(encoded, Crashed):
            self.journal.write_replications(encoded, part.start)
        return result
