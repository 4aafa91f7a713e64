"""The interface between the kernel and those who decide: a Mesa model whose clock SimPy holds."""

import copy
import heapq
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from math import inf, isfinite
from typing import Any, TypeVar

import mesa
import numpy as np
import simpy

from floorsweep.agents.actions import AddOrder, Proposal, Refusal, Start, Step, Stop
from floorsweep.agents.events import KINDS, Event, Subscription, chosen, event_from
from floorsweep.agents.faults import described
from floorsweep.agents.participants import Participants, Role
from floorsweep.agents.processes import Last, guarded
from floorsweep.agents.snapshots import Snapshot
from floorsweep.agents.vehicles import Traffic, Vehicle
from floorsweep.agents.views import State
from floorsweep.agents.worker import Worker
from floorsweep.core.engine.audit import audit
from floorsweep.core.engine.decisions import Task
from floorsweep.core.engine.event_log import Notices, listen, take_notices
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import SimulationError, shown
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Action, Note, Status
from floorsweep.core.times import minutes, ticks

T = TypeVar("T")
_AUDIT_EVERY = 1024  # rounds of commits
_MOST_TURNS = 200_000  # in one instant


class FloorModel(mesa.Model):  # type: ignore[misc]
    """One replication. A subclass, named under `mesa: {python: ...}`, can add `setup`, `step` and `finish`."""

    def __init__(
        self, simulation: Simulation, participants: Participants, replication: int, observer: Any = None
    ) -> None:
        seed = np.random.SeedSequence([simulation.factory.plant.run.seed, replication]).generate_state(1, np.uint64)
        super().__init__(rng=int(seed[0]))
        self.simulation, self.participants, self.factory, self.replication = (
            simulation,
            participants,
            simulation.factory,
            replication,
        )
        self.observer = observer
        self.state = State(simulation, simulation.names)
        self.env = simpy.Environment()
        self.traffic = Traffic(self.factory)
        self.reported: dict[str, float] = {}
        self.is_over = False
        self.subscriptions: list[Subscription] = []
        self._timers: list[tuple[int, int, Any, Callable[..., object], tuple[Any, ...]]] = []
        self._proposals: list[Proposal] = []
        self._alarm = self._count = self._rounds = self._turns = 0
        self._turn_time = NONE
        self._someone_waits = False
        self._imagining: type | None = None
        self._actor: Any = self
        self._tasks: list[Task] = []
        simulation.begin(replication)
        self._update_listening()
        simulation.act(Action.ALARM)  # lays out the empty floor, and gives outsiders the first turn
        self._deciders = {role.key: self._hire(role) for role in participants.roles}
        self.workers: list[Worker] = list(self._deciders.values())
        self.__dict__.update(copy.deepcopy(self.factory.plant.mesa.params))
        for worker in self.workers:
            if isinstance(worker, Vehicle):
                self._call(worker, worker.join_fleet)
        self._call(self, self.setup)
        for worker in self.workers:
            self._call(worker, worker.setup)
        for name, (function, params) in participants.processes.items():
            self.env.process(guarded(function(self.env, self, **copy.deepcopy(params)), partial(self._call, name)))
        if every := self.factory.plant.mesa.step:
            self.after(every, self._tick, every)

    # What to override.

    def setup(self) -> None:
        """Called once, when all agents exist and nothing has happened yet."""

    def step(self) -> None:
        """Called every `mesa.step` minutes."""
        for agent in list(self.agents):
            self._call(agent, agent.step)

    def finish(self) -> None:
        """Called once at the end: the place for `report`."""

    # For agents and processes.

    @property
    def now(self) -> float:
        return self.simulation.now / TICKS_PER_MINUTE

    @property
    def window(self) -> tuple[float, float]:
        """When the measured window opens and closes."""
        floor = self.simulation.block.root
        return int(floor["opens"]) / TICKS_PER_MINUTE, inf if floor["closes"] == NEVER else int(
            floor["closes"]
        ) / TICKS_PER_MINUTE

    def report(self, name: str, value: float) -> None:
        """Give this replication a metric of your own. The last value given counts."""
        if not isfinite(value):
            raise ValueError(f"the metric {shown(name)} is {value}, not a finite number")
        self.reported[str(name)] = float(value)

    def after(self, delay: float, function: Callable[..., object], *arguments: Any) -> None:
        """Call a method in `delay` minutes. Unlike a SimPy process, such a timer is part of a snapshot."""
        self._count += 1
        heapq.heappush(
            self._timers, (self.simulation.now + ticks(minutes(delay)), self._count, self._actor, function, arguments)
        )

    def subscribe(
        self,
        owner: Any,
        deliver: Callable[[list[Event]], object],
        kinds: str | Iterable[str],
        stations: str | Iterable[str] | None = None,
        priority: float = -inf,
        merge: float = 0,
        once: bool = False,
    ) -> None:
        where = None if stations is None else chosen("station", stations, self.state.stations)
        what = chosen("kind of event", kinds, KINDS)
        self.subscriptions.append(Subscription(owner, deliver, what, where, priority, minutes(merge), once))
        self._update_listening()

    def wait(
        self,
        kinds: str | Iterable[str],
        stations: str | Iterable[str] | None = None,
        priority: float = -inf,
        merge: float = 0,
    ) -> simpy.Event:
        """For a process to yield. Its value is the batch of events."""
        event = self.env.event()
        self.subscribe(None, event.succeed, kinds, stations, priority, merge, once=True)
        return event

    def propose(self, *steps: Step, priority: float = 0) -> Proposal:
        """All of the steps happen, or none, once everyone has had a turn in this instant.

        Of two proposals that touch the same worker or machine, the higher priority wins; then workers in the study's
        order, then the model, then processes in theirs.
        """
        actors = [*self.workers, self, *self.participants.processes]
        rank = (-priority, actors.index(self._actor) if self._actor in actors else len(actors))
        self._proposals.append(Proposal(steps, frozenset(claim for step in steps for claim in step.claims(self)), rank))
        return self._proposals[-1]

    def add_order(
        self, product: str | None = None, quantity: int = 1, due: float | None = None, priority: int = 0
    ) -> Proposal:
        return self.propose(AddOrder(product, quantity, due, priority))

    def stop(self, station: str, machine: int | None = None) -> Proposal:
        return self.propose(Stop(station, machine))

    def start(self, station: str, machine: int | None = None) -> Proposal:
        return self.propose(Start(station, machine))

    # Snapshots.

    def snapshot(self) -> Snapshot:
        return Snapshot(self)

    def rollback(self, snapshot: Snapshot) -> "FloorModel":
        """The model as it was. That is this one or, since processes cannot be copied, a new one that replays them."""
        if not self.participants.processes:
            snapshot.restore()
            self.env = simpy.Environment(self.now)
            return self
        self.close()
        replay = type(self)(self.simulation, self.participants, self.replication, self.observer)
        replay.run_to(snapshot.time)
        return replay

    @contextmanager
    def imagine(self, future: int = 0) -> Iterator[Callable[..., None]]:
        """Try something in a future that has fresh draws, then come back. The same `future` gives the same draws.

        Yields `run(minutes, task=None)`, where `task` answers the decision at hand. Processes take no part.
        """
        snapshot, offered = self.snapshot(), self._tasks

        def run(duration: float, task: Task | None = None) -> None:
            if self.simulation.block.root["status"] == Status.DECIDE:
                self.simulation.act(Action.CHOOSE, NONE if task is None else offered.index(task))
            end = self.simulation.now + ticks(minutes(duration))
            self._commit()
            while self._advance(end) == Status.ALARM:
                self._take_turns()
                self._commit()

        try:
            self._imagining, self.observer, self._proposals = type(self._actor), None, []
            self.subscriptions = [s for s in self.subscriptions if s.owner is not None]
            luck = self.simulation.now % (1 << 40) * 4099 + future
            self.random.seed(luck)
            self.rng.bit_generator.state = np.random.default_rng(luck).bit_generator.state
            self.simulation.act(Action.REDRAW, luck)
            yield run
        finally:
            snapshot.restore()

    # Running.

    def run_to(self, time: float = inf) -> None:
        """Run until the clock reads `time`, or the replication is over."""
        if not self.is_over:
            self.env.run(self.env.process(self._plant(NEVER if time == inf else ticks(time))))

    def close(self) -> None:
        getattr(mesa.Agent, "_ids", {}).pop(self, None)  # or Mesa 3.3 keeps every model for ever

    def _plant(self, end: int) -> Generator[simpy.Event, None, None]:
        """The plant as a SimPy process: it runs ahead to the next thing that concerns anyone else."""
        self._commit()
        while True:
            status = self._advance(end, self.env.peek())
            if status == Status.DONE:
                self._wind_up()
            if status != Status.ALARM:
                return
            yield Last(self.env, max(self.now - self.env.now, 0))
            self._take_turns()
            while self.env.peek() < inf and ticks(self.env.peek()) <= self.simulation.now:
                yield Last(self.env, self.env.peek() - self.env.now)
                self._count_turn()
            self._commit()

    def _advance(self, end: int, next_process: float = inf) -> int:
        simulation, choice = self.simulation, NONE
        alarm = min(
            self._timers[0][0] if self._timers else NEVER, NEVER if next_process == inf else ticks(next_process)
        )
        self._set_alarm(alarm)
        while (status := simulation.advance(end, choice)) == Status.DECIDE:
            pending = self._count
            choice = self._decide()
            if self._proposals or self._count != pending:
                simulation.act(Action.CHOOSE, choice)
                self._commit()
                self._set_alarm(self._timers[0][0] if self._timers else NEVER)
        return status

    def _set_alarm(self, time: int) -> None:
        if time != NEVER and (time < self._alarm or self._alarm == NONE):
            self._alarm = time
            self.simulation.act(Action.ALARM, time=max(time, self.simulation.now))

    def _decide(self) -> int:
        decision = self.simulation.pending_decision()
        policy = decision.policy
        key = -2 - policy if decision.worker == NONE else decision.worker
        if (network := self.participants.networks.get(policy)) is not None:
            choice = network.pick(decision)
        elif not self.participants.decides[policy]:
            choice = decision.suggested
        else:
            agent = self._deciders[key]
            self._tasks = tasks = decision.tasks()
            quickly = self._imagining is not None and isinstance(agent, self._imagining)
            answer = self._call(agent, agent.choose_quickly if quickly else agent.choose, tasks.copy())
            if answer is not None and (not isinstance(answer, Task) or answer not in tasks):
                raise self._fault(
                    agent, f"answered {shown(answer)}, which is neither one of the tasks offered nor None"
                )
            choice = NONE if answer is None else tasks.index(answer)
            self._someone_waits |= answer is None
        return choice if self.observer is None else int(self.observer.on_decision(decision, choice))

    def _take_turns(self) -> None:
        """Hand out the news, then call the timers that are due."""
        self._count_turn()
        now = self.simulation.now
        if self._alarm <= now:
            self._alarm = NONE
        if self.simulation.has_news:
            self._hand_out(take_notices(self.simulation))
        while self._timers and self._timers[0][0] <= now:
            _, _, owner, function, arguments = heapq.heappop(self._timers)
            self._call(owner, function, *arguments)
            self._count_turn()

    def _hand_out(self, notices: Notices) -> None:
        if self.observer is not None:
            self.observer.on_news(notices)
            notices = notices.of(*KINDS.values())
        events = [event_from(notice, self.simulation.names) for notice in notices]
        for subscription in self.subscriptions.copy() if events else ():
            was_empty = not subscription.held
            subscription.held += filter(subscription.wants, events)
            if subscription.held and not subscription.merge:
                self._deliver(subscription)
            elif subscription.held and was_empty:
                self.after(subscription.merge, self._deliver, subscription)

    def _deliver(self, subscription: Subscription) -> None:
        events, subscription.held = subscription.held, []
        if subscription in self.subscriptions:
            if subscription.once:
                self.subscriptions.remove(subscription)
            self._call(subscription.owner, subscription.deliver, events)

    def _tick(self, every: float) -> None:
        self.after(every, self._tick, every)
        self.step()
        if self._someone_waits:
            self._someone_waits = False
            self.simulation.act(Action.WAKE)

    def _commit(self) -> None:
        if not self._proposals:
            return
        proposals, self._proposals, taken = sorted(self._proposals, key=lambda p: p.rank), [], set[Any]()
        for proposal in proposals:
            before = self.simulation.block.copy() if len(proposal.steps) > 1 else self.simulation.block
            try:
                if proposal.claims & taken:
                    raise Refusal("a proposal that ranks higher touched the same worker or machine")
                for step in proposal.steps:
                    step.apply(self)
            except Refusal as refusal:
                self.simulation.block, proposal.status, proposal.reason = before, "rejected", str(refusal)
            else:
                proposal.status = "committed"
                taken |= proposal.claims
        self._rounds += 1
        if self._rounds % _AUDIT_EVERY == 1:
            audit(self.simulation.block)

    def _wind_up(self) -> None:
        self.is_over = True
        audit(self.simulation.block)
        for worker in self.workers:
            self._call(worker, worker.finish)
        self._call(self, self.finish)

    def _update_listening(self) -> None:
        urgent: dict[str, set[Note]] = {station: set() for station in self.state.stations}
        for subscription in self.subscriptions:
            kinds = [KINDS[kind] for kind in subscription.kinds]
            for station in urgent if subscription.stations is None else subscription.stations:
                urgent[station].update(kinds)
        listen(self.simulation, self.observer.kinds if self.observer else (), list(urgent.values()))

    def _count_turn(self) -> None:
        now = self.simulation.now
        self._turns, self._turn_time = self._turns + 1 if now == self._turn_time else 0, now
        if self._turns > _MOST_TURNS:
            raise self._fault(self._actor, "keeps acting without time going on. Let it wait for something")

    def _hire(self, role: Role) -> Worker:
        worker: Worker = role.kind.__new__(role.kind)
        worker.__dict__.update(copy.deepcopy(role.params), name=role.name, crew=role.crew, row=role.row)
        self._call(worker, role.kind.__init__, worker, self)
        return worker

    def _call(self, actor: Any, function: Callable[..., T], *arguments: Any) -> T:
        self._actor = actor
        try:
            return function(*arguments)
        except SimulationError:
            raise
        except (Exception, SystemExit) as error:
            raise self._fault(actor, f"raised {described(error)}") from error

    def _fault(self, actor: Any, problem: str) -> SimulationError:
        who = f"agent '{actor.name}' ({type(actor).__name__})" if isinstance(actor, Worker) else type(actor).__name__
        who = f"process '{actor}'" if isinstance(actor, str) else who
        return SimulationError(f"Replication {self.replication} stopped at minute {self.now:,.6g}: {who} {problem}.")
