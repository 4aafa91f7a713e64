"""Running one replication again, exactly, and keeping what happened in a span of it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Ints
from floorsweep.core.engine.decisions import PendingDecision
from floorsweep.core.engine.event_log import WAIT_KINDS, Notices, take_notices
from floorsweep.core.errors import SimulationError
from floorsweep.core.kernel.codes import HORIZON, NEVER, NONE, TICKS_PER_MINUTE, Note, Status
from floorsweep.sweep.execution.prepared_plant import PreparedPlant

EVERYTHING = frozenset(Note) - WAIT_KINDS
MOST_NOTICES = 5_000_000
STATES = (Note.MACHINE, Note.WORKER, Note.MENDING, Note.BOUND)  # each holds until its subject's next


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
class Replayer:
    """It is its run's observer. The span is from `start` to `end`, in clock ticks."""

    laid: PreparedPlant
    replication: int
    kinds: Collection[Note] = EVERYTHING
    with_decisions: bool = False
    overrule: tuple[int, int, int] | None = None  # a decision's time and number, and the choice to make instead
    start: int = NEVER
    end: int = 0
    decisions: list[Decision] = field(default_factory=list)
    failure: str | None = None
    is_over: bool = False

    def __post_init__(self) -> None:
        self.run, self.names, self.factory = self.laid.fresh_run(self), self.laid.simulation.names, self.laid.factory
        self._notices, self._instant = [Notices()], (NONE, 0)
        if self.with_decisions:
            self.run.simulation.show_choices()
        try:
            self.run.begin(self.replication)
        except SimulationError as error:
            self.failure, self.is_over = str(error), True

    @property
    def now(self) -> int:
        return self.run.simulation.now

    def on_news(self, notices: Notices) -> None:
        self._notices.append(notices)

    def on_decision(self, decision: PendingDecision, choice: int) -> int:
        now = self.now
        self._instant = now, self._instant[1] + 1 if now == self._instant[0] else 1
        if self.overrule and self.overrule[:2] == self._instant:
            choice = self.overrule[2]
        if self.with_decisions and now >= self.start:
            self.decisions.append(
                Decision(*self._instant, decision.decider, decision.worker, self._options(decision), choice)
            )
        return choice

    def _options(self, decision: PendingDecision) -> list[Option]:
        index = decision.policy
        policy, network = self.factory.policies[index], self.laid.participants.networks.get(index)
        features = decision.features() / TICKS_PER_MINUTE
        scores = (
            network.scores(decision)
            if network
            else None
            if policy.is_outside
            else features @ list(policy.terms.values())
        )
        tasks = decision.facts()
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
                tasks, features.tolist(), [None] * len(tasks) if scores is None else scores.tolist(), strict=True
            )
        ]

    def advance(self, until: int) -> None:
        if not self.is_over:
            try:
                self.is_over = self.run.advance(min(until, HORIZON)) == Status.DONE
            except SimulationError as error:
                self.failure, self.is_over = str(error), True
        self._notices.append(take_notices(self.run.simulation))
        self.end = self.now
        if self.now < self.start:
            self._notices = [_latest(Notices.joined(self._notices))]

    def drain(self, until: int) -> Notices:
        """Advance, and hand over the notices instead of keeping them."""
        self.start = 0
        self.advance(until)
        notices, self._notices = Notices.joined(self._notices), []
        return notices

    def skip_to(self, time: int) -> "Replayer":
        """Begin the span here. Of what comes before, only the states that still hold are kept."""
        for until in np.linspace(self.now, time - 1, 33)[1:] if time > self.now else ():
            self.advance(min(int(until), time - 1))
        self.start = time
        self.queues: Ints = self.run.block["stations"]["waiting"].copy()
        return self

    def record(self, end: int, step: int, most: int = MOST_NOTICES) -> "Replayer":
        """Go on to `end` in growing steps, but stop once there are `most` notices."""
        while not self.is_over and self.end < end and sum(map(len, self._notices)) < most:
            self.advance(min(max(self.now, self.start) + step, end))
            step += step // 8
        return self

    @cached_property
    def notices(self) -> Notices:
        return Notices.joined(self._notices)

    def of(self, *kinds: Note) -> Notices:
        return self.notices.of(*kinds)

    def histories(self, kind: Note, value: str = "value") -> list[Steps]:
        """For each machine, or each worker: that kind of state over the span."""
        subject, count = (
            ("worker", len(self.names.workers)) if kind == Note.WORKER else ("machine", len(self.names.machines))
        )
        rows = np.flatnonzero(self.notices.kind == kind)
        subjects = getattr(self.notices, subject)[rows]
        rows = rows[np.argsort(subjects.astype(np.min_scalar_type(count)), kind="stable")]  # small types sort faster
        changes = np.maximum(self.notices.time[rows], self.start), getattr(self.notices, value)[rows]
        found = []
        for first, last in pairwise([0, *np.bincount(subjects, minlength=count).cumsum()]):
            times, values = np.append(self.start, changes[0][first:last]), np.append(NONE, changes[1][first:last])
            lasting = np.append(np.diff(times) > 0, True)
            found.append(Steps(times[lasting], values[lasting]))
        return found


def _latest(notices: Notices) -> Notices:
    states = notices.of(*STATES)
    subjects = np.where(states.kind == Note.WORKER, states.worker, states.machine) * len(Note) + states.kind
    from_the_end = np.unique(subjects[::-1], return_index=True)[1]
    return states.where(np.sort(len(states) - 1 - from_the_end))
