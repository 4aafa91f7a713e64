"""The Mesa model of one replication, through which agents and processes see the plant and act on it."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import inf, isfinite
from typing import Any

import mesa
import numpy as np
import simpy

from floorsweep.agents.actions import AddOrder, FloorAction, Start, Stop
from floorsweep.agents.caller import Caller
from floorsweep.agents.deciders import Deciders
from floorsweep.agents.events import KINDS, checked_names
from floorsweep.agents.observer import Observer
from floorsweep.agents.processes import named_process
from floorsweep.agents.proposals import Proposal, Proposals
from floorsweep.agents.roster import Roster
from floorsweep.agents.snapshots import Snapshot
from floorsweep.agents.state import State
from floorsweep.agents.subscriptions import Deliver, Subscription, Subscriptions
from floorsweep.agents.timers import Timers
from floorsweep.agents.traffic import Traffic
from floorsweep.agents.turns import Turns
from floorsweep.agents.vehicles import Vehicle
from floorsweep.agents.worker import Worker
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.engine.tasks import Task
from floorsweep.core.errors import shown
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Action
from floorsweep.core.times import minutes, ticks


class FloorModel(mesa.Model):  # type: ignore[misc]
    """One replication. A subclass, named under `mesa: {python: ...}`, can add `setup`, `step` and `finish`."""

    def __init__(
        self, simulation: Simulation, roster: Roster, replication: int, observer: Observer | None = None
    ) -> None:
        seeds = np.random.SeedSequence([simulation.factory.plant.run.seed, replication])
        super().__init__(rng=int(seeds.generate_state(1, np.uint64)[0]))
        self.simulation = simulation
        self.factory = simulation.factory
        self.replication = replication
        self.state = State(simulation)
        self.env = simpy.Environment()
        self.traffic = Traffic(self.factory)
        self.reported: dict[str, float] = {}
        self.is_over = False

        simulation.begin(replication)
        self._roster = roster
        self._observer = observer
        self._caller = Caller(simulation, replication, actor=self)
        self._timers = Timers(simulation, self._caller)
        self._subscriptions = Subscriptions(simulation, self._caller, self._timers, observer)
        self._proposals = Proposals(simulation, self.state)
        self._deciders = Deciders(simulation, roster, self._caller, observer)
        self._turns = Turns(
            simulation, self._caller, self._timers, self._subscriptions, self._proposals, self._deciders
        )

        self.workers: list[Worker] = [self._deciders.hire(role, self) for role in roster.roles]
        self.__dict__.update(copy.deepcopy(self.factory.plant.mesa.params))
        self._set_up_everyone()

    # What to override.

    def setup(self) -> None:
        """Called once, when all agents exist and nothing has happened yet."""

    def step(self) -> None:
        """Called every `mesa.step` minutes."""
        for agent in list(self.agents):
            self._caller.call(agent, agent.step)

    def finish(self) -> None:
        """Called once at the end: the place for `report`."""

    # For agents and processes.

    @property
    def now(self) -> float:
        """The clock, in minutes."""
        return self.simulation.now / TICKS_PER_MINUTE

    @property
    def window(self) -> tuple[float, float]:
        """When the measured window opens and closes."""
        window = self.simulation.window
        closes = inf if window.closes == NEVER else window.closes / TICKS_PER_MINUTE
        return window.opens / TICKS_PER_MINUTE, closes

    def report(self, name: str, value: float) -> None:
        """Give this replication a metric of your own. The last value given counts."""
        if not isfinite(value):
            raise ValueError(f"the metric {shown(name)} is {value}, not a finite number")
        self.reported[str(name)] = float(value)

    def after(self, delay: float, function: Callable[..., object], *arguments: Any) -> None:
        """Call a method in `delay` minutes. Unlike a SimPy process, such a timer is part of a snapshot."""
        self._timers.add(delay, function, *arguments)

    def subscribe(
        self,
        owner: Any,
        deliver: Deliver,
        kinds: str | Iterable[str],
        stations: str | Iterable[str] | None = None,
        priority: float = -inf,
        merge: float = 0,
        once: bool = False,
    ) -> None:
        """Have `deliver` called, on behalf of `owner`, with each batch of such events of at least this priority."""
        where = None if stations is None else checked_names("station", stations, self.state.stations)
        what = checked_names("kind of event", kinds, KINDS)
        self._subscriptions.add(Subscription(owner, deliver, what, where, priority, minutes(merge), once))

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

    def propose(self, *actions: FloorAction, priority: float = 0) -> Proposal:
        """All of the actions happen, or none, once everyone has had a turn in this instant.

        Of two proposals that touch the same worker or machine, the higher priority wins; then workers in the study's
        order, then the model, then processes in theirs.
        """
        actors: list[object] = [*self.workers, self, *self._roster.processes]
        actor = self._caller.actor
        proposer = actors.index(actor) if actor in actors else len(actors)
        return self._proposals.add(actions, priority, proposer)

    def add_order(
        self, product: str | None = None, quantity: int = 1, due: float | None = None, priority: int = 0
    ) -> Proposal:
        """Propose `AddOrder`."""
        return self.propose(AddOrder(product, quantity, due, priority))

    def stop(self, station: str, machine: int | None = None) -> Proposal:
        """Propose `Stop`."""
        return self.propose(Stop(station, machine))

    def start(self, station: str, machine: int | None = None) -> Proposal:
        """Propose `Start`."""
        return self.propose(Start(station, machine))

    # Snapshots.

    def snapshot(self) -> Snapshot:
        """A copy of the floor, the agents' attributes and the timers, for `rollback`."""
        self.simulation.decisions.sheet.take_back()
        parts = [self._caller, self._timers, self._subscriptions, self._proposals, self._deciders, self._turns]
        fixtures: list[object] = [
            self.factory,
            self.simulation.decisions,
            self.state,
            self.env,
            self._roster,
            self._observer,
        ]
        fixtures += [waiting.deliver for waiting in self._subscriptions.of_processes()]  # these belong to SimPy
        return Snapshot(self, self.simulation, parts, fixtures)

    def rollback(self, snapshot: Snapshot) -> "FloorModel":
        """The model as it was. That is this one or, since processes cannot be copied, a new one that replays them."""
        if not self._roster.processes:
            snapshot.restore()
            self.env = simpy.Environment(self.now)
            return self
        self.close()
        replay = type(self)(self.simulation, self._roster, self.replication, self._observer)
        replay.run_to(snapshot.time)
        return replay

    @contextmanager
    def imagine(self, future: int = 0) -> Iterator[Callable[..., None]]:
        """Try something in a future that has fresh draws, then come back. The same `future` gives the same draws.

        Yields `run(minutes, task=None)`, where `task` answers the decision at hand. Processes take no part.
        """
        snapshot = self.snapshot()
        offered = self._deciders.offered

        def run(duration: float, task: Task | None = None) -> None:
            if self.simulation.is_deciding:
                choice = NONE if task is None else offered.index(task)
                self.simulation.act(Action.CHOOSE, subject=choice)
            self._turns.run_without_processes(self.simulation.now + ticks(minutes(duration)))

        try:
            self._deciders.begin_imagining()
            self._subscriptions.begin_imagining()
            self._proposals.pending = []
            self._draw_afresh(future)
            yield run
        finally:
            snapshot.restore()

    def _draw_afresh(self, future: int) -> None:
        seed = self.simulation.now % (1 << 40) * 4099 + future  # another for each instant and each future
        self.random.seed(seed)
        self.rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        self.simulation.act(Action.REDRAW, subject=seed)

    # Running.

    def run_to(self, time: float = inf) -> None:
        """Run until the clock reads `time`, or the replication is over."""
        if self.is_over:
            return
        end = NEVER if time == inf else ticks(time)
        plant = self._turns.as_process(self.env, end, on_done=self._finish_everyone)
        self.env.run(self.env.process(plant))

    def close(self) -> None:
        """Let the model be freed once it is out of use. Mesa 3.3 would keep it for ever."""
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

    def _set_up_everyone(self) -> None:
        for worker in self.workers:
            if isinstance(worker, Vehicle):
                self._caller.call(worker, worker.join_fleet)
        self._caller.call(self, self.setup)
        for worker in self.workers:
            self._caller.call(worker, worker.setup)
        for name, process in self._roster.processes.items():
            generator = process.function(self.env, self, **copy.deepcopy(process.params))
            self.env.process(named_process(name, generator, self._caller))
        if interval := self.factory.plant.mesa.step:
            self.after(interval, self._step_every, interval)

    def _step_every(self, interval: float) -> None:
        self.after(interval, self._step_every, interval)
        self.step()
        self._deciders.wake_those_who_wait()

    def _finish_everyone(self) -> None:
        self.is_over = True
        self.simulation.audit()
        for worker in self.workers:
            self._caller.call(worker, worker.finish)
        self._caller.call(self, self.finish)
