"""The base class of agents."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from math import inf
from typing import Any, Protocol

import mesa

from floorsweep.agents.actions import FloorAction, Help, Leave, Take
from floorsweep.agents.events import Event
from floorsweep.agents.proposals import Proposal
from floorsweep.agents.state import State
from floorsweep.agents.traffic import Traffic
from floorsweep.core.engine.floor_reader import MachineView
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.engine.tasks import Task
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.model.factory import Factory


class Workplace(Protocol):
    """What a worker uses of its `FloorModel`, where each of these is described."""

    factory: Factory
    simulation: Simulation
    state: State
    traffic: Traffic
    workers: list["Worker"]

    @property
    def now(self) -> float: ...

    def report(self, name: str, value: float) -> None: ...

    def after(self, delay: float, function: Callable[..., object], *arguments: Any) -> None: ...

    def subscribe(
        self,
        owner: Any,
        deliver: Callable[[list[Event]], object],
        kinds: str | Iterable[str],
        stations: str | Iterable[str] | None = None,
        priority: float = -inf,
        merge: float = 0,
        once: bool = False,
    ) -> None: ...

    def propose(self, *actions: FloorAction, priority: float = 0) -> Proposal: ...

    def imagine(self, future: int = 0) -> AbstractContextManager[Callable[..., None]]: ...

    def __getattr__(self, name: str) -> Any:
        """The rest, with all that Mesa and the user's own subclass add."""


class Worker(mesa.Agent):  # type: ignore[misc]
    """A member of a crew, or the dispatcher of a station that has none.

    Class attributes of a subclass are its parameters: the study's `params` set them, and `vary` can vary them.
    """

    model: Workplace
    name: str
    crew: str | None
    row: int  # its index among the workers of the whole plant; NONE for a dispatcher

    # What to override.

    def setup(self) -> None:
        """Called once, when all agents exist and nothing has happened yet."""

    def choose(self, tasks: list[Task]) -> Task | None:
        """Pick one of the tasks, which come in tie order, or None to wait."""
        return self.choose_quickly(tasks)

    def choose_quickly(self, tasks: list[Task]) -> Task | None:
        """The choice made in futures that an agent of this class imagines."""
        return max(tasks, key=lambda task: task.waited)

    def react(self, events: list[Event]) -> None:
        """Called with a batch of the events subscribed to."""

    def will_help(self, colleague: "Worker") -> bool:
        """Called while this worker is free, when a colleague asks for help."""
        return True

    def will_take_over(self, colleague: "Worker") -> bool:
        """Called when a colleague wants to hand over the work in hand."""
        return True

    def finish(self) -> None:
        """Called once at the end: the place for `self.model.report`."""

    # What to read.

    @cached_property  # which a subclass may overwrite with a `state` of its own
    def state(self) -> State:
        return self.model.state

    @property
    def now(self) -> float:
        return self.model.now

    @property
    def is_free(self) -> bool:
        """Whether it is on shift and has nothing to do."""
        return self.row != NONE and self.model.state.floor.is_free(self.row)

    @property
    def machine(self) -> MachineView | None:
        """The one it works at, or walks to."""
        if self.row == NONE:
            return None
        return self.model.state.floor.machine_of(self.row)

    @property
    def colleagues(self) -> list["Worker"]:
        """The other members of its crew."""
        return [other for other in self.model.workers if other.crew == self.crew and other is not self]

    def speed_at(self, station: str) -> float:
        """0 where it lacks the skill."""
        state = self.model.state
        return state.floor.speed(self.row, state.names.stations.index(station))

    # What to do.

    def subscribe(
        self,
        kinds: str | Iterable[str],
        stations: str | Iterable[str] | None = None,
        priority: float = -inf,
        merge: float = 0,
    ) -> None:
        """Have `react` called for these events. Those of one instant, or of `merge` minutes, come as one batch."""
        self.model.subscribe(self, self.react, kinds, stations, priority, merge)

    def propose(self, *actions: FloorAction, priority: float = 0) -> Proposal:
        """All of the actions happen, or none, once everyone has had a turn in this instant."""
        return self.model.propose(*actions, priority=priority)

    def leave(self) -> Proposal:
        """Drop the work in hand, which pauses and calls for another worker."""
        return self.propose(Leave(self))

    def ask_for_help(self, gain: float = 0.5, among: Sequence["Worker"] | None = None) -> Proposal | None:
        """The first free colleague who `will_help` comes to this worker's machine."""
        machine = self.machine
        if machine is None:
            return None
        for other in among or self.colleagues:
            if other.is_free and other.will_help(self):
                return self.propose(Help(other, machine, gain))
        return None

    def hand_over(self, colleague: "Worker") -> Proposal | None:
        """If the colleague `will_take_over`, this worker leaves and that one goes on; else nothing changes."""
        machine = self.machine
        if machine is None or not colleague.will_take_over(self):
            return None
        return self.propose(Leave(self), Take(colleague, machine))
