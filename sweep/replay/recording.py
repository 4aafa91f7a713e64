"""Running one replication again, exactly, and keeping what happened in a span of it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from floorsweep.agents.views import Task
from floorsweep.core.arrays import Ints, Rows, joined
from floorsweep.core.errors import SimulationError
from floorsweep.core.kernel.codes import HORIZON, NEVER, NONE, TICKS_PER_MINUTE, Note, Status
from floorsweep.core.kernel.dispatch import TASK_FACTS
from floorsweep.core.kernel.state import Notice
from floorsweep.sweep.execution.prepared_plant import PreparedPlant

EVERYTHING = (1 << len(Note)) - 1
MOST_NOTICES = 5_000_000
STATES = (Note.MACHINE, Note.WORKER, Note.MENDING, Note.BOUND)  # each holds until its subject's next


def bits(*kinds: Note) -> int:
    return sum(1 << kind for kind in kinds)


class Option(NamedTuple):
    kind: str
    station: str
    order: str
    product: str | None
    features: dict[str, float]
    score: float | None  # an agent gives none


class Decision(NamedTuple):
    time: int
    nth: int  # within its instant, from 1
    decider: str
    row: int  # the worker's, or NONE
    options: list[Option]
    chosen: int  # NONE: to wait


class Steps(NamedTuple):
    """A value that changes at `times`."""

    times: Ints
    values: Ints

    def at(self, time: int) -> int:
        return int(self.values[np.searchsorted(self.times, time, side="right") - 1])


@dataclass
class Recording:
    """It is its run's observer. The span is from `start` to `end`, in clock ticks."""

    laid: PreparedPlant
    replication: int
    kinds: int = EVERYTHING
    with_decisions: bool = False
    overrule: tuple[int, int, int] | None = None  # a decision's time and number, and the choice to make instead
    start: int = NEVER
    end: int = 0
    decisions: list[Decision] = field(default_factory=list)
    failure: str | None = None
    is_over: bool = False

    def __post_init__(self) -> None:
        self.run, self.names, self.factory = self.laid.fresh_run(self), self.laid.cast.names, self.laid.factory
        self._notices, self._instant = [np.zeros(0, Notice.dtype)], (NONE, 0)
        if self.with_decisions:
            self.run.simulation.show_choices()
        try:
            self.run.begin(self.replication)
        except SimulationError as error:
            self.failure, self.is_over = str(error), True

    @property
    def now(self) -> int:
        return self.run.simulation.now

    def on_news(self, notices: Rows) -> None:
        self._notices.append(notices)

    def on_decision(self, key: int, policy: int, rows: list[tuple[float, ...]], choice: int) -> int:
        now = self.now
        self._instant = now, self._instant[1] + 1 if now == self._instant[0] else 1
        if self.overrule and self.overrule[:2] == self._instant:
            choice = self.overrule[2]
        if self.with_decisions and now >= self.start:
            decider = self.names.workers[key][1] if key >= 0 else self.names.stations[policy]
            self.decisions.append(
                Decision(*self._instant, decider, max(key, NONE), self._options(policy, rows), choice)
            )
        return choice

    def _options(self, index: int, rows: list[tuple[float, ...]]) -> list[Option]:
        policy, network = self.factory.policies[index], self.laid.cast.networks.get(index)
        features = np.array(rows)[:, len(TASK_FACTS) :] / TICKS_PER_MINUTE
        scores = (
            network.scores(rows) if network else None if policy.is_outside else features @ list(policy.terms.values())
        )
        tasks = [Task(row, self.names) for row in rows]
        return [
            Option(
                t.kind,
                t.station,
                t.order_name if t.product else "",
                t.product,
                dict(zip(policy.terms, values, strict=True)),
                score,
            )
            for t, values, score in zip(
                tasks, features.tolist(), [None] * len(rows) if scores is None else scores.tolist(), strict=True
            )
        ]

    def advance(self, until: int) -> None:
        if not self.is_over:
            try:
                self.is_over = self.run.advance(min(until, HORIZON)) == Status.DONE
            except SimulationError as error:
                self.failure, self.is_over = str(error), True
        self._notices.append(self.run.simulation.news())
        self.end = self.now
        if self.now < self.start:
            self._notices = [_latest(joined(self._notices))]

    def drain(self, until: int) -> Rows:
        """Advance, and hand over the notices instead of keeping them."""
        self.start = 0
        self.advance(until)
        notices, self._notices = joined(self._notices), []
        return notices

    def skip_to(self, time: int) -> "Recording":
        """Begin the span here. Of what comes before, only the states that still hold are kept."""
        for until in np.linspace(self.now, time - 1, 33)[1:] if time > self.now else ():
            self.advance(min(int(until), time - 1))
        self.start = time
        self.queues: Ints = self.run.block["stations"]["waiting"].copy()
        return self

    def record(self, end: int, step: int, most: int = MOST_NOTICES) -> "Recording":
        """Go on to `end` in growing steps, but stop once there are `most` notices."""
        while not self.is_over and self.end < end and sum(map(len, self._notices)) < most:
            self.advance(min(max(self.now, self.start) + step, end))
            step += step // 8
        return self

    @cached_property
    def notices(self) -> Rows:
        return joined(self._notices)

    def of(self, *kinds: Note) -> Rows:
        return self.notices[np.isin(self.notices["kind"], kinds)]

    def histories(self, kind: Note, value: str = "value") -> list[Steps]:
        """For each machine, or each worker: that kind of state over the span."""
        subject, count = (
            ("worker", len(self.names.workers)) if kind == Note.WORKER else ("machine", len(self.names.machines))
        )
        rows = np.flatnonzero(self.notices["kind"] == kind)
        subjects = self.notices[subject][rows]
        rows = rows[np.argsort(subjects.astype(np.min_scalar_type(count)), kind="stable")]  # small types sort faster
        changes = np.maximum(self.notices["time"][rows], self.start), self.notices[value][rows]
        found = []
        for first, last in pairwise([0, *np.bincount(subjects, minlength=count).cumsum()]):
            times, values = np.append(self.start, changes[0][first:last]), np.append(NONE, changes[1][first:last])
            lasting = np.append(np.diff(times) > 0, True)
            found.append(Steps(times[lasting], values[lasting]))
        return found


def _latest(notices: Rows) -> Rows:
    states = notices[np.isin(notices["kind"], STATES)][::-1]
    subjects = np.where(states["kind"] == Note.WORKER, states["worker"], states["machine"]) * len(Note) + states["kind"]
    return states[np.sort(np.unique(subjects, return_index=True)[1])[::-1]]


def typical_step(laid: PreparedPlant, operations: float) -> int:
    """The clock ticks in which the plant does about that many operations."""
    view = laid.capacity
    rate = min(view.demand or np.inf, view.expected) * view.operations
    return int(min(operations / rate * 60 * TICKS_PER_MINUTE, HORIZON) + 1) if 0 < rate < np.inf else TICKS_PER_MINUTE


def window_start(laid: PreparedPlant) -> int:
    floor = laid.simulation.block.root
    if floor["by_orders"]:
        return typical_step(laid, floor["warmup"] * laid.capacity.operations) - 1
    return int(floor["warmup"])
