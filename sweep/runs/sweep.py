"""`sweep`: every design, or a space-filling sample.

Workers simulate, summarize and encode whole slices of designs, so that the driver only writes their bytes to files.
"""

import json
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError
from floorsweep.sweep.analysis.importance import importance
from floorsweep.sweep.execution.context import RunContext, Summary
from floorsweep.sweep.execution.evaluator import Evaluator, is_growing
from floorsweep.sweep.execution.executor import Call, Crashed
from floorsweep.sweep.runs.optimize import FEWEST, MOST_FAILURES_LISTED, rounds
from floorsweep.sweep.search.ranking import BARRED
from floorsweep.sweep.search.shortlist import Digests, digest_of, digest_width, select
from floorsweep.sweep.search.sweep_designs import Listing
from floorsweep.sweep.storage.replications import STREAM_LENGTH, Failure, Outcome, ReplicationRange, RunConditions
from floorsweep.sweep.storage.result_tables import ResultTables
from floorsweep.sweep.study.objectives import Objectives
from floorsweep.sweep.study.space import Design, Designs
from floorsweep.sweep.study.study import Study

MOST_REPLICATIONS = 2_000_000_000
_FEWEST_TO_CHOOSE = 800  # replications, without a budget; the choice stops sooner once it is settled
_MOST_TO_CHOOSE = 50_000
_WRITERS = 3  # threads
_SAMPLED = 20_000  # designs kept for the report


def check_sweep(study: Study) -> None:
    total = len(Listing(study)) * study.run.replications
    if total > MOST_REPLICATIONS or study.run.replications >= STREAM_LENGTH:
        problem = f"the sweep's {total:,} replications are past the limit of {MOST_REPLICATIONS:,}. Give fewer."
        raise InputError(problem, "run", "replications")


class Slice(NamedTuple):
    """Its bytes are in arrays, which Ray hands over without a copy."""

    replications: Any  # Parquet
    lines: Any  # of designs.csv
    digest: bytes  # an array with a row per design: see `shortlist.Digests`
    failures: list[tuple[int, Design, Failure]]


def pack(
    tables: ResultTables,
    objectives: Objectives,
    start: int,
    designs: Designs,
    outcomes: list[Outcome],
    overloaded: Any,
    count: int,
    whole: bool,
) -> Slice:
    """`whole` includes the replications; the ledger keeps its own."""
    numbers, lengths = np.arange(start + 1, start + 1 + len(designs)), np.array([len(o.rows) for o in outcomes])
    sound = np.array([outcome.failure is None for outcome in outcomes])
    flat = np.concatenate([outcome.rows for outcome in outcomes])
    rows = flat[np.repeat(sound, lengths)].reshape(-1, count, flat.shape[1])
    estimates = np.full((len(designs), 2 * len(tables.metrics.names)), np.nan)
    digest = np.full((len(designs), digest_width(objectives)), np.nan)
    if sound.any():
        estimates[sound], digest[sound] = (
            tables.estimates(rows),
            digest_of(tables.metrics, objectives, designs[sound], rows, overloaded[sound]),
        )
    statuses = [
        o.failure.status if o.failure else "overloaded" if over else "ok"
        for o, over in zip(outcomes, overloaded.tolist(), strict=True)
    ]
    within = np.arange(len(flat)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    table = (
        tables.replications(np.repeat(numbers, lengths), np.repeat(designs, lengths, axis=0), within, flat, {})
        if whole
        else b""
    )
    failures = [(start + 1 + i, tuple(designs[i].tolist()), o.failure) for i, o in enumerate(outcomes) if o.failure]
    lines = tables.designs(numbers, designs, [statuses], lengths, estimates)
    return Slice(np.frombuffer(table, np.uint8), np.frombuffer(lines, np.uint8), digest.tobytes(), failures)


def run_slice(
    evaluator: Evaluator, conditions: RunConditions, start: int, stop: int, count: int, given: Designs | None
) -> Slice:
    study, metrics = evaluator.study, evaluator.metrics(conditions)
    designs = study.space.numbered(np.arange(start, stop)) if given is None else given
    keys: list[Design] = list(map(tuple, designs.tolist()))
    outcomes, overloaded = (
        evaluator.run([ReplicationRange(design, 0, count) for design in keys], conditions),
        np.zeros(len(keys), bool),
    )
    for index, outcome in enumerate(outcomes) if study.may_overload else ():
        overloaded[index] = not outcome.failure and evaluator.overloaded(
            keys[index], bool(is_growing(metrics, outcome.rows[None])[0])
        )
    return pack(
        ResultTables(study.space, metrics),
        study.objectives(metrics),
        start,
        designs,
        outcomes,
        overloaded,
        count,
        whole=True,
    )


class Journal:
    """The slices done, in order. designs.csv and the digests grow in place; a line of the index makes a slice count."""

    def __init__(self, context: RunContext) -> None:
        self.folder = context.folder
        self._parts = context.folder.path / "parts"
        self._parts.mkdir(exist_ok=True)
        index = self._parts / "index"
        lines = index.read_bytes().split(b"\n")[:-1] if index.exists() else []
        entries = [json.loads(line) for line in lines]
        done, *sizes = entries[-1][:3] if entries else (0, 0, 0)
        self.done: int = done
        self.failures = [failure for entry in entries for failure in entry[3]]
        self._header = context.tables.header()
        self._lengths = {"index": sum(len(line) + 1 for line in lines), "designs": sizes[0], "digests": sizes[1]}
        for path in (self.folder.path / "replications").glob("sweep-*.parquet"):
            if int(path.stem.removeprefix("sweep-")) > self.done:
                path.unlink()

    def _append(self, name: str, content: bytes) -> None:
        with (self._parts / name).open("r+b" if self._lengths[name] else "wb") as file:
            file.seek(self._lengths[name])
            file.write(content)
            file.truncate()
        self._lengths[name] += len(content)

    def _store(self, start: int, piece: Slice | Crashed) -> None:
        if isinstance(piece, Slice):
            with self.folder.writing(f"replications/sweep-{start + 1:08}.parquet") as file:
                file.write(piece.replications)

    def stored(self, results: Iterator[tuple[Call, Any]]) -> Iterator[tuple[Call, Any]]:
        """The same results, each once its replications are on disk. Writing them is most of the driver's work."""
        with ThreadPoolExecutor(_WRITERS) as writers:
            line = deque[tuple[Call, Any, Future[None]]]()
            for result in chain(results, [None]):
                if result:
                    line.append((*result, writers.submit(self._store, result[0].arguments[1], result[1])))
                while line and (result is None or line[0][2].done() or len(line) > 2 * _WRITERS):
                    call, piece, written = line.popleft()
                    written.result()
                    yield call, piece

    def add(self, piece: Slice, stop: int) -> None:
        self._append("designs", piece.lines if self.done else self._header + piece.lines.tobytes())
        self._append("digests", piece.digest)
        self._append(
            "index",
            json.dumps([stop, self._lengths["designs"], self._lengths["digests"], piece.failures]).encode() + b"\n",
        )
        self.done, self.failures = stop, self.failures + piece.failures if piece.failures else self.failures

    def close(self) -> Floats:
        if (self._parts / "designs").exists():
            (self._parts / "designs").replace(self.folder.path / "designs.csv")
        return np.fromfile(self._parts / "digests").reshape(self.done, -1)


def _by_ledger(context: RunContext, listing: Listing, start: int, stop: int, count: int) -> Slice:
    """For designs so slow or so few that their replications are shared out, and for slices whose worker died."""
    designs, cache = listing.slice(start, stop), context.cache
    keys: list[Design] = list(map(tuple, designs.tolist()))
    context.earlier = start * count - cache.spent
    cache.ensure(keys, count)
    cache.save()
    outcomes = [Outcome(cache.rows(design, count), cache.failures.get(design)) for design in keys]
    overloaded = np.array([design in cache.overloaded for design in keys])
    cache.forget()
    return pack(context.tables, context.objectives, start, designs, outcomes, overloaded, count, whole=False)


def _run_all(context: RunContext, listing: Listing, journal: Journal, count: int) -> None:
    executor, total = context.executor, len(listing)
    if journal.done < total:
        context.cache.load(0)

    def is_light() -> bool:
        return executor.seconds is not None and executor.seconds * count < 2 and total >= 8 * executor.cores

    def calls(start: int) -> Iterator[Call]:
        while start < total and is_light():
            stop = min(start + max(executor.task_size((total - start) * count) // count, 1), total)
            given = None if listing.method == "grid" else listing.slice(start, stop)
            yield Call(run_slice, (context.conditions, start, stop, count, given), (stop - start) * count)
            start = stop

    while journal.done < total:
        begun = [listing.number(design) for design in context.cache.begun()]
        if not is_light() or max(begun, default=0) > journal.done:
            stop = min(max(journal.done + (4 * executor.cores if executor.seconds else 1), *begun, 0), total)
            journal.add(_by_ledger(context, listing, journal.done, stop, count), stop)
        for call, piece in journal.stored(executor.map(calls(journal.done))):
            _, start, stop, *_ = call.arguments
            journal.add(_by_ledger(context, listing, start, stop, count) if isinstance(piece, Crashed) else piece, stop)
            context.earlier = 0
            context.count(stop * count)


def _to_choose(context: RunContext, swept: int) -> int:
    """The replications for choosing the best design."""
    budget = context.study.plan.budget.replications
    if not budget:
        return int(np.clip(swept // 4, _FEWEST_TO_CHOOSE, _MOST_TO_CHOOSE))
    spare: int = budget - swept - context.pilots
    if spare >= FEWEST:
        return spare
    context.warnings.append(
        f"The budget of {budget:,} replications is too small for this sweep, which takes {swept + context.pilots:,} "
        "and more to choose. Lower `run.replications`, take a sample, or use `optimize`."
    )
    return int(np.clip(swept // 4, 100, _MOST_TO_CHOOSE))


def sweep(context: RunContext) -> Summary:
    study, folder, listing = context.study, context.folder, Listing(context.study)
    goals, budget = context.objectives.goals, study.plan.budget.replications
    count = study.run.replications
    if budget and "replications" not in study.run.model_fields_set:
        room = budget - context.pilots
        if goals:
            room = min(int(0.6 * room), room - FEWEST)
        count = int(np.clip(room // len(listing), 1, count))
    count = folder.manifest().get("each", count)
    folder.note(each=count)
    swept = len(listing) * count
    context.numbering = listing.number
    context.cache, journal = context.new_cache(), Journal(context)
    context.expect(swept)
    _run_all(context, listing, journal, count)
    digests = Digests(journal.close(), len(goals))

    kept = np.arange(len(listing))
    if len(listing) > _SAMPLED:
        kept = np.unique(np.random.default_rng(0).integers(len(listing), size=_SAMPLED))
    means = np.where(digests.violations[kept, None] < BARRED, digests.means[kept], np.nan)
    about, results = context.objectives.telling(means) if goals else (context.metrics.names[0], means[:, 0])
    sample = listing.pick(kept)
    facts: Summary = {
        "designs": len(listing),
        "each": count,
        "method": listing.method,
        "importance": {
            "of": about,
            "variables": [entry.to_dict() for entry in importance(study.space, sample, results)],
        },
        "failed": len(journal.failures),
        "failures": [context.failure(n, tuple(d), Failure(*f)) for n, d, f in journal.failures[:MOST_FAILURES_LISTED]],
        "leading": [place + 1 for place in digests.shortlist(100)] if goals else [],
    }
    if not goals:
        return context.summary(replications=swept, **facts)
    spare = _to_choose(context, swept)
    for ranking in rounds(context, swept + context.pilots + spare, swept + context.pilots, 1):
        answer = select(ranking, listing, digests)
        selecting = context.earlier + ranking.cache.spent - swept - context.pilots
        folder.write(
            "result.json", context.summary(replications=swept, selection_replications=selecting, **facts, **answer)
        )
    return folder.read("result.json")  # type: ignore[no-any-return]
