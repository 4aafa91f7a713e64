"""Running one replication again, exactly, and keeping what happened in a span of it."""

from collections.abc import Collection
from typing import Self

import numpy as np

from floorsweep.core.engine.decisions import PendingDecision
from floorsweep.core.engine.event_log import WAIT_KINDS, Notices, gate_stations, listen_also, take_notices
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import SimulationError
from floorsweep.core.kernel.codes import HORIZON, NEVER, NONE, Note, Status
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.replay.decisions import Decision, Overrule, options_of

ALL_BUT_WAITS = frozenset(Note) - WAIT_KINDS
_MOST_NOTICES = 5_000_000
_SKIPPING_STEPS = 32  # the log is emptied after each
_STATE_KINDS = (Note.MACHINE, Note.WORKER, Note.BOUND)  # each holds until its subject's next


class Replayer:
    """A replication under observation. `skip_to` begins the span that is kept, and `record` extends it.

    Times are clock ticks. A replication that fails raises nothing: it `is_over`, and has a `failure`.
    """

    def __init__(
        self,
        prepared: PreparedPlant,
        replication: int,
        kinds: Collection[Note],
        with_decisions: bool = False,
        overrule: Overrule | None = None,
    ) -> None:
        self.kinds = frozenset(kinds)
        self.factory = prepared.factory
        self.names = prepared.simulation.names
        self.gates = gate_stations(prepared.simulation)
        self.start = NEVER
        self.end = 0
        self.first_queues = prepared.simulation.queue_lengths()  # at `start`
        self.decisions: list[Decision] = []
        self.failure: str | None = None
        self.is_over = False
        self._prepared = prepared
        self._with_decisions = with_decisions
        self._overrule = overrule
        self._kept: list[Notices] = []
        self._last_decision_time = NONE
        self._decisions_in_instant = 0
        self.run = prepared.fresh_run(self)
        if with_decisions:
            self.simulation.show_choices()
        try:
            self.run.begin(replication)
        except SimulationError as error:
            self._fail(error)

    @property
    def simulation(self) -> Simulation:
        return self.run.simulation

    @property
    def now(self) -> int:
        return self.simulation.now

    @property
    def notices(self) -> Notices:
        """Those of the span, after the earlier ones whose state still held at its start."""
        if len(self._kept) != 1:
            self._kept = [Notices.joined(self._kept)]
        return self._kept[0]

    def skip_to(self, time: int) -> Self:
        """Run until just before `time`, and begin the span there."""
        if time > self.now:
            for until in np.linspace(self.now, time - 1, _SKIPPING_STEPS + 1)[1:]:
                self.advance(min(int(until), time - 1))
        self.start = time
        self.first_queues = self.simulation.queue_lengths()
        return self

    def log_waits(self) -> Self:
        """From now on, also keep why machines and jobs wait. That is slow, so call it after `skip_to`."""
        self.kinds |= WAIT_KINDS
        listen_also(self.simulation, WAIT_KINDS)
        return self

    def record(self, end: int, step: int, most: int = _MOST_NOTICES) -> Self:
        """Go on to `end` in growing steps, but stop once there are `most` notices."""
        while not self.is_over and self.end < end and sum(map(len, self._kept)) < most:
            self.advance(min(max(self.now, self.start) + step, end))
            step += step // 8
        return self

    def advance(self, until: int) -> None:
        """Run until that time in one step."""
        if not self.is_over:
            try:
                self.is_over = self.run.advance(min(until, HORIZON)) == Status.DONE
            except SimulationError as error:
                self._fail(error)
        self._kept.append(take_notices(self.simulation))
        self.end = self.now
        if self.now < self.start:
            self._kept = [_latest_states(self.notices)]

    def drain(self, until: int) -> Notices:
        """Advance, and hand over the notices instead of keeping them."""
        self.start = 0
        self.advance(until)
        notices = self.notices
        self._kept = []
        return notices

    def _fail(self, error: SimulationError) -> None:
        self.failure = str(error)
        self.is_over = True

    # What the run calls, whose observer this is.

    def on_news(self, notices: Notices) -> None:
        self._kept.append(notices)

    def on_decision(self, decision: PendingDecision, choice: int) -> int:
        now = self.now
        if now != self._last_decision_time:
            self._last_decision_time = now
            self._decisions_in_instant = 0
        self._decisions_in_instant += 1
        nth = self._decisions_in_instant
        overrule = self._overrule
        if overrule is not None and overrule.time == now and overrule.nth == nth:
            choice = overrule.choice
        if self._with_decisions and now >= self.start:
            options = options_of(decision, self._prepared)
            self.decisions.append(Decision(now, nth, decision.decider, decision.worker, options, choice))
        return choice


def _latest_states(notices: Notices) -> Notices:
    """For each kind of state, the last notice about each machine or worker."""
    states = notices.of(*_STATE_KINDS)
    subjects = np.where(states.kind == Note.WORKER, states.worker, states.machine)
    keys = subjects * len(Note) + states.kind
    _, from_the_end = np.unique(keys[::-1], return_index=True)
    return states.where(np.sort(len(states) - 1 - from_the_end))
