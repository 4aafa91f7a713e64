"""Taking turns with the kernel. It runs ahead to the next thing that concerns anyone else, and then pauses.

In such an instant, subscribers get the news, timers ring, and processes go on. Then all proposals are committed.
"""

from collections.abc import Callable, Generator
from math import inf

import simpy

from floorsweep.agents.caller import Caller
from floorsweep.agents.deciders import Deciders
from floorsweep.agents.processes import EndOfInstant
from floorsweep.agents.proposals import Proposals
from floorsweep.agents.subscriptions import Subscriptions
from floorsweep.agents.timers import Timers
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Action, Status
from floorsweep.core.times import ticks

_MOST_TURNS = 200_000  # in one instant
# An enum's members are slow to look up, and these are needed at every pause.
_DECIDE = Status.DECIDE.value
_ALARM = Status.ALARM.value


class Turns:
    """The loop of one replication. All times in it are clock ticks, except SimPy's, which are minutes."""

    def __init__(
        self,
        simulation: Simulation,
        caller: Caller,
        timers: Timers,
        subscriptions: Subscriptions,
        proposals: Proposals,
        deciders: Deciders,
    ) -> None:
        self._simulation = simulation
        self._caller = caller
        self._timers = timers
        self._subscriptions = subscriptions
        self._proposals = proposals
        self._deciders = deciders
        self._instant = NONE  # of the last turn
        self._turns_in_instant = 0
        self._alarm = 0  # the earliest time at which the kernel has been asked to pause, or NONE
        simulation.act(Action.ALARM, time=0)  # lays out the empty floor, and gives outsiders the first turn

    def as_process(
        self, env: simpy.Environment, end: int, on_done: Callable[[], None]
    ) -> Generator[simpy.Event, None, None]:
        """The plant as a SimPy process, until `end`. It calls `on_done` if the replication is over by then."""
        self._proposals.commit()
        while (status := self._advance(end, _next_event(env))) == _ALARM:
            yield EndOfInstant(env, max(self._simulation.now / TICKS_PER_MINUTE - env.now, 0))
            self._take_turns()
            while _next_event(env) <= self._simulation.now:
                yield EndOfInstant(env, env.peek() - env.now)
                self._count_turn()
            self._proposals.commit()
        if status == Status.DONE:
            on_done()

    def run_without_processes(self, end: int) -> None:
        self._proposals.commit()
        while self._advance(end, NEVER) == _ALARM:
            self._take_turns()
            self._proposals.commit()

    def _advance(self, end: int, next_process: int) -> int:
        """Run the kernel, and answer its decisions, until it pauses for another reason. Returns that `Status`."""
        simulation = self._simulation
        timers = self._timers
        self._set_alarm(min(timers.next_time(), next_process))
        self._deciders.share_attributes()
        choice = NONE
        timers_before = timers.added
        while (status := simulation.advance(end, choice)) == _DECIDE:
            choice = self._deciders.decide()
            if self._proposals.pending or timers.added != timers_before:  # the agent did more than choose
                simulation.act(Action.CHOOSE, subject=choice)
                self._proposals.commit()
                self._set_alarm(timers.next_time())
                timers_before = timers.added
        return status

    def _set_alarm(self, time: int) -> None:
        if time == NEVER:
            return
        if self._alarm == NONE or time < self._alarm:
            self._alarm = time
            self._simulation.act(Action.ALARM, time=max(time, self._simulation.now))

    def _take_turns(self) -> None:
        self._count_turn()
        now = self._simulation.now
        if self._alarm <= now:
            self._alarm = NONE
        if self._simulation.has_news:
            self._subscriptions.hand_out_news()
        while self._timers.next_time() <= now:
            self._timers.ring_next()
            self._count_turn()

    def _count_turn(self) -> None:
        now = self._simulation.now
        if now != self._instant:
            self._instant = now
            self._turns_in_instant = 0
            return
        self._turns_in_instant += 1
        if self._turns_in_instant > _MOST_TURNS:
            problem = "keeps acting without time going on. Let it wait for something"
            raise self._caller.fault(self._caller.actor, problem)


def _next_event(env: simpy.Environment) -> int:
    time = env.peek()
    return NEVER if time == inf else ticks(time)
