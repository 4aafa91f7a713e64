"""What agents and processes can do to the floor. They propose; the model checks, and commits all or none."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from floorsweep.core.errors import unknown
from floorsweep.core.kernel.codes import NEVER, NONE, Action, Duty, Phase
from floorsweep.core.model.order_book import LARGEST_QUANTITY
from floorsweep.core.times import minutes, ticks

if TYPE_CHECKING:
    from floorsweep.agents.model import FloorModel
    from floorsweep.agents.views import MachineView
    from floorsweep.agents.worker import Worker

Claim = tuple[str, int]


class Refusal(Exception):
    """The floor's present state does not allow an action."""


class Step(Protocol):
    def claims(self, model: "FloorModel") -> list[Claim]:
        """What it touches, which no other proposal of the same round may. Raises if the action makes no sense."""

    def apply(self, model: "FloorModel") -> None: ...


@dataclass(eq=False)
class Proposal:
    steps: tuple[Step, ...]
    claims: frozenset[Claim]
    rank: tuple[float, int]
    status: Literal["pending", "committed", "rejected"] = "pending"
    reason: str = ""


@dataclass(frozen=True)
class AddOrder:
    product: str | None = None
    quantity: int = 1
    due: float | None = None  # on the clock; default: by `demand.due`
    priority: int = 0

    def claims(self, model: "FloorModel") -> list[Claim]:
        products = model.state.names.products
        if self.product not in products and not (self.product is None and len(products) == 1):
            raise ValueError(unknown("product", self.product, products))
        if not 1 <= self.quantity <= LARGEST_QUANTITY or self.quantity % 1 or abs(self.priority) > 1_000_000:
            raise ValueError(
                f"{self} is impossible: give a whole quantity of 1 or more, and a priority within a million"
            )
        minutes(self.due or 0)
        return []

    def apply(self, model: "FloorModel") -> None:
        product = model.state.names.products.index(self.product) if self.product else 0
        due = NEVER if self.due is None else ticks(self.due)
        model.simulation.act(Action.ORDER, product, int(self.quantity), due, int(self.priority))


@dataclass(frozen=True)
class Stop:
    """Switch a station's machines off, or one of them. The job in hand pauses."""

    station: str
    machine: int | None = None

    def claims(self, model: "FloorModel") -> list[Claim]:
        machines = model.state.stations[self.station].machines
        if self.machine is not None and not 1 <= self.machine <= len(machines):
            raise ValueError(f"'{self.station}' has no machine {self.machine}: they go from 1 to {len(machines)}")
        return [("machine", machine.row) for machine in machines if self.machine in (None, machine.number)]

    def apply(self, model: "FloorModel") -> None:
        for _, row in self.claims(model):
            model.simulation.act(Action.START if isinstance(self, Start) else Action.STOP, row)


class Start(Stop):
    """Switch them on again."""


@dataclass(frozen=True)
class Leave:
    """A worker drops the work in hand, which pauses and calls for another."""

    worker: "Worker"

    def claims(self, model: "FloorModel") -> list[Claim]:
        return [("worker", _row(self.worker))]

    def apply(self, model: "FloorModel") -> None:
        machine = self.worker.machine
        if machine is None or model.state.table("machines")["travelling"][machine.row]:
            raise Refusal(f"{self.worker.name} has no work to leave, or is on a trip")
        model.simulation.act(Action.LEAVE, self.worker.row)


@dataclass(frozen=True)
class Take:
    """A free worker takes up a machine's work that is short of hands: its repair if it is down, else its job."""

    worker: "Worker"
    machine: "MachineView"

    def claims(self, model: "FloorModel") -> list[Claim]:
        return [("worker", _row(self.worker)), ("machine", self.machine.row)]

    def apply(self, model: "FloorModel") -> None:
        row = _work_at(model, self.worker, self.machine)
        work = model.state.table("activities")[row]
        own_crew = work["crew"] == model.state.table("workers")["crew"][self.worker.row]
        if not (work["calling"] and own_crew and self.worker.speed_at(self.machine.station) > 0):
            raise Refusal(f"the work at {self.machine.station} does not call for {self.worker.name}")
        model.simulation.act(Action.JOIN, self.worker.row, row)


@dataclass(frozen=True)
class Help:
    """A free worker lends a hand with a machine's repair if it is down, else its job, and adds `gain` to its speed."""

    worker: "Worker"
    machine: "MachineView"
    gain: float = 0.5

    def claims(self, model: "FloorModel") -> list[Claim]:
        if not 0 < self.gain <= 100:
            raise ValueError(f"a gain of {self.gain} is impossible: give one above 0, up to 100")
        return [("worker", _row(self.worker)), ("machine", self.machine.row)]

    def apply(self, model: "FloorModel") -> None:
        row = _work_at(model, self.worker, self.machine)
        model.simulation.act(Action.JOIN, self.worker.row, row, gain=self.gain)


def _row(worker: "Worker") -> int:
    if worker.row == NONE:
        raise ValueError(f"{worker.name} chooses for a station, and is no member of a crew")
    return worker.row


def _work_at(model: "FloorModel", worker: "Worker", machine: "MachineView") -> int:
    if model.state.table("workers")["state"][worker.row] != Duty.IDLE:
        raise Refusal(f"{worker.name} is not free")
    activities = model.state.table("activities")
    under_way = ((activities["machine"] == machine.row) & (activities["phase"] != Phase.NONE)).nonzero()[0]
    if len(under_way) == 0 or (activities["dist"][under_way[-1]] == NONE):
        raise Refusal(f"there is nothing to do at {machine.station}")
    return int(under_way[-1])
