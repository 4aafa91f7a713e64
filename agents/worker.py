"""The base class of agents."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

import mesa

from floorsweep.agents.actions import Help, Leave, Proposal, Step, Take
from floorsweep.agents.events import Event
from floorsweep.agents.views import MachineView, State
from floorsweep.core.engine.decisions import Task
from floorsweep.core.kernel.codes import NONE, Duty

if TYPE_CHECKING:
    from floorsweep.agents.model import FloorModel


class Worker(mesa.Agent):  # type: ignore[misc]
    """A member of a crew, or the dispatcher of a station that has none.

    Class attributes of a subclass are its parameters: the study's `params` set them, and `vary` can vary them.
    """

    model: "FloorModel"
    name: str
    crew: str | None
    row: int  # in the kernel's table of workers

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
        return True

    def will_take_over(self, colleague: "Worker") -> bool:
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
        return self.row != NONE and bool(self.model.state.table("workers")["state"][self.row] == Duty.IDLE)

    @property
    def machine(self) -> MachineView | None:
        """The one it works at, or walks to."""
        activity = NONE if self.row == NONE else self.model.state.table("workers")["activity"][self.row]
        return (
            None
            if activity == NONE
            else self.model.state.machine(int(self.model.state.table("activities")["machine"][activity]))
        )

    @property
    def colleagues(self) -> list["Worker"]:
        return [other for other in self.model.workers if other.crew == self.crew and other is not self]

    def speed_at(self, station: str) -> float:
        """0 where it lacks the skill."""
        first = self.model.state.table("workers")["speeds"][self.row]
        return float(self.model.state.table("reals")["value"][first + self.model.state.names.stations.index(station)])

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

    def propose(self, *steps: Step, priority: float = 0) -> Proposal:
        return self.model.propose(*steps, priority=priority)

    def leave(self) -> Proposal:
        return self.propose(Leave(self))

    def ask_for_help(self, gain: float = 0.5, among: Sequence["Worker"] | None = None) -> Proposal | None:
        """The first free colleague who `will_help` comes to this worker's machine."""
        machine = self.machine
        helpers = (other for other in (among or self.colleagues) if other.is_free and other.will_help(self))
        helper = next(helpers, None) if machine else None
        return self.propose(Help(helper, machine, gain)) if helper and machine else None

    def hand_over(self, colleague: "Worker") -> Proposal | None:
        """If the colleague `will_take_over`, this worker leaves and that one goes on; else nothing changes."""
        machine = self.machine
        if machine is None or not colleague.will_take_over(self):
            return None
        return self.propose(Leave(self), Take(colleague, machine))
