"""What agents and processes can do to the floor. Each action checks itself, and then has the kernel carry it out."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

from floorsweep.agents.state import State
from floorsweep.core.engine.floor_reader import MachineView
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import unknown
from floorsweep.core.kernel.codes import NEVER, NONE, Action
from floorsweep.core.model.order_book import LARGEST_QUANTITY
from floorsweep.core.times import minutes, ticks

_LARGEST_PRIORITY = 1_000_000
_LARGEST_GAIN = 100


class Claim(NamedTuple):
    """Something that an action touches, and that no other proposal of the same round may."""

    kind: Literal["worker", "machine"]
    row: int


class Refusal(Exception):
    """The floor's present state does not allow an action."""


class FloorAction(Protocol):
    """One part of a proposal."""

    def claims(self, state: State) -> list[Claim]:
        """Called when it is proposed. Raises ValueError or KeyError if the action makes no sense in any state."""

    def apply(self, state: State, simulation: Simulation) -> None:
        """Called when it is committed. Raises `Refusal` before it has changed anything, or not at all."""


class CrewMember(Protocol):
    """What an action needs to know of a `Worker`."""

    name: str
    row: int

    def speed_at(self, station: str) -> float: ...


@dataclass(frozen=True)
class AddOrder:
    """A new order arrives. The product may be left out if there is only one."""

    product: str | None = None
    quantity: int = 1
    due: float | None = None  # on the clock; default: by `demand.due`
    priority: int = 0

    def claims(self, state: State) -> list[Claim]:
        self._product_index(state)
        is_quantity = 1 <= self.quantity <= LARGEST_QUANTITY and self.quantity % 1 == 0
        if not is_quantity or abs(self.priority) > _LARGEST_PRIORITY:
            raise ValueError(
                f"{self} is impossible: give a whole quantity of 1 or more, and a priority within a million"
            )
        minutes(self.due or 0)  # raises if it is no time
        return []

    def apply(self, state: State, simulation: Simulation) -> None:
        simulation.act(
            Action.ORDER,
            subject=self._product_index(state),
            target=int(self.quantity),
            time=NEVER if self.due is None else ticks(self.due),
            priority=int(self.priority),
        )

    def _product_index(self, state: State) -> int:
        products = state.names.products
        if self.product is None and len(products) == 1:
            return 0
        if self.product is None or self.product not in products:
            raise ValueError(unknown("product", self.product, products))
        return products.index(self.product)


@dataclass(frozen=True)
class _Switch:
    station: str
    machine: int | None = None  # its number at the station, from 1; default: all
    _action: ClassVar[Action]

    def claims(self, state: State) -> list[Claim]:
        machines = state.stations[self.station].machines
        if self.machine is not None and not 1 <= self.machine <= len(machines):
            raise ValueError(f"'{self.station}' has no machine {self.machine}: they go from 1 to {len(machines)}")
        return [Claim("machine", machine.row) for machine in machines if self.machine in (None, machine.number)]

    def apply(self, state: State, simulation: Simulation) -> None:
        for machine in self.claims(state):
            simulation.act(self._action, subject=machine.row)


class Stop(_Switch):
    """Switch a station's machines off, or one of them. The job in hand pauses."""

    _action = Action.STOP


class Start(_Switch):
    """Switch a station's machines on again, or one of them."""

    _action = Action.START


@dataclass(frozen=True)
class Leave:
    """A worker drops the work in hand, which pauses and calls for another."""

    worker: CrewMember

    def claims(self, state: State) -> list[Claim]:
        return [_claim_on(self.worker)]

    def apply(self, state: State, simulation: Simulation) -> None:
        machine = state.floor.machine_of(self.worker.row)
        if machine is None or state.floor.is_on_trip(machine.row):
            raise Refusal(f"{self.worker.name} has no work to leave, or is on a trip")
        simulation.act(Action.LEAVE, subject=self.worker.row)


@dataclass(frozen=True)
class Take:
    """A free worker takes up a machine's work that is short of hands: its repair if it is down, else its job."""

    worker: CrewMember
    machine: MachineView

    def claims(self, state: State) -> list[Claim]:
        return [_claim_on(self.worker), Claim("machine", self.machine.row)]

    def apply(self, state: State, simulation: Simulation) -> None:
        activity = _work_to_join(state, self.worker, self.machine)
        is_called = state.floor.calls_for(activity, self.worker.row)
        if not is_called or self.worker.speed_at(self.machine.station) <= 0:
            raise Refusal(f"the work at {self.machine.station} does not call for {self.worker.name}")
        simulation.act(Action.JOIN, subject=self.worker.row, target=activity)


@dataclass(frozen=True)
class Help:
    """A free worker lends a hand with a machine's repair if it is down, else its job, and adds `gain` to its speed."""

    worker: CrewMember
    machine: MachineView
    gain: float = 0.5

    def claims(self, state: State) -> list[Claim]:
        if not 0 < self.gain <= _LARGEST_GAIN:
            raise ValueError(f"a gain of {self.gain} is impossible: give one above 0, up to {_LARGEST_GAIN}")
        return [_claim_on(self.worker), Claim("machine", self.machine.row)]

    def apply(self, state: State, simulation: Simulation) -> None:
        activity = _work_to_join(state, self.worker, self.machine)
        simulation.act(Action.JOIN, subject=self.worker.row, target=activity, gain=self.gain)


def _claim_on(worker: CrewMember) -> Claim:
    if worker.row == NONE:
        raise ValueError(f"{worker.name} chooses for a station, and is no member of a crew")
    return Claim("worker", worker.row)


def _work_to_join(state: State, worker: CrewMember, machine: MachineView) -> int:
    if not state.floor.is_free(worker.row):
        raise Refusal(f"{worker.name} is not free")
    activity = state.floor.work_at(machine.row)
    if activity is None:
        raise Refusal(f"there is nothing to do at {machine.station}")
    return activity
