"""Opening states: a real floor, described in names and minutes, from which a run starts.

The run starts at minute 0, so times in the past are negative.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from floorsweep.core.compiler.memory import Block, as_array
from floorsweep.core.engine.layout import Layout
from floorsweep.core.engine.layout.draft import ticks_or
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import NEVER, NONE, Stand
from floorsweep.core.kernel.state import Booking
from floorsweep.core.times import ticks


class OpenOrder(NamedTuple):
    """An order that has arrived and is not finished."""

    product: str
    arrival: float
    quantity: int  # of the parts that are not finished
    due: float | None = None  # None: by the plant's rule
    priority: int = 0
    has_parts_outside: bool = False  # which have yet to enter the floor


class OpeningJob(NamedTuple):
    """A part on the floor."""

    order: int  # its place among the open orders
    step: int  # of its route; for a blocked job, the step that it has finished
    station: str  # one of that step's alternatives, or the bench where their rework is done
    stand: Stand
    since: float  # when it came to wait. A running job has had this much of its processing time, at speed 1
    machine: int | None = None  # of its station, from 0, if it is running or blocked


class ComingOrder(NamedTuple):
    """An order that is known, and will arrive during the run."""

    number: int  # from 0, in the order book
    product: str
    arrival: float
    quantity: int
    due: float | None = None
    priority: int = 0


class Age(NamedTuple):
    """How long a machine has been free of one kind of failure, on that failure's clock."""

    minutes: float
    is_exact: bool  # otherwise the kernel draws the age of a machine in long use that has been up at least so long


class Repair(NamedTuple):
    """A failure that has the machine down."""

    spent: float  # of the repair time


class Service(NamedTuple):
    """Where a machine stands in one maintenance plan. By default, at a random point in each replication."""

    next_in: float | None = None
    spent: float | None = None  # of a service that is under way
    waits_for_job: bool = False  # it is due, and begins when the job in hand is done
    busy_share: float | None = None  # of the machine's time, where the plan renews a failure on the other clock


class MachineState(NamedTuple):
    """The failures and services are in the order of the station's. Those left out start as in any other run."""

    last_product: str | None = None
    failures: Sequence[Age | Repair | None] = ()
    services: Sequence[Service] = ()


@dataclass(frozen=True)
class OpeningState:
    """The event log numbers the open orders from 0, as they are listed here. All other orders get higher numbers."""

    orders: Sequence[OpenOrder] = ()
    jobs: Sequence[OpeningJob] = ()  # placed in this sequence, so the rest of a batch goes before its running job
    coming_orders: Sequence[ComingOrder] | None = None  # by arrival. None: orders are drawn from `interarrival`
    since_last_arrival: float = 0.0
    machines: Mapping[str, Sequence[MachineState]] | None = None  # by station


def set_opening_state(simulation: Simulation, layout: Layout, state: OpeningState) -> None:
    """Have every replication start from `state`. It takes the place of the plant's opening WIP and order book."""
    standing = _StandingOrders(simulation, layout, state).bookings()
    coming = [_coming_booking(layout, order, len(state.orders)) for order in state.coming_orders or ()]
    bookings = [*standing, *coming]
    block = simulation.block.resized({"book": len(bookings)})
    block["book"][:] = as_array(Booking, bookings)
    block.root["standing"] = len(standing)
    block.root["first_number"] = len(state.orders)
    block.root["quiet_at_start"] = ticks(state.since_last_arrival)
    if state.coming_orders is not None:
        block.root["interarrival"] = NONE
    for station, machines in (state.machines or {}).items():
        _set_machines(block, layout, station, machines)
    simulation.block = block


def _coming_booking(layout: Layout, order: ComingOrder, first_number: int) -> Booking:
    return Booking(
        arrival=ticks(order.arrival),
        number=first_number + order.number,
        product=layout.products[order.product],
        quantity=order.quantity,
        priority=order.priority,
        due=ticks_or(order.due, NEVER),
    )


def _first_machine(block: Block, layout: Layout, station: str) -> int:
    return int(block["stations"]["first_machine"][layout.stations[station]])


class _StandingOrders:
    """The open orders and their jobs, as the first rows of the book."""

    def __init__(self, simulation: Simulation, layout: Layout, state: OpeningState) -> None:
        self.factory = simulation.factory
        self.block = simulation.block
        self.layout = layout
        self.state = state
        self._order_rows: dict[int, int] = {}  # the kernel gives an order its row when it meets its first booking

    def bookings(self) -> list[Booking]:
        bookings = [self._job_booking(job) for job in self.state.jobs]
        for number, order in enumerate(self.state.orders):
            if order.has_parts_outside:
                bookings.append(self._order_booking(number))
        # The kernel ages its clocks after the last standing booking, so there must be one even on an empty floor.
        bookings.append(Booking(quantity=0))
        return bookings

    def _order_booking(self, number: int) -> Booking:
        order = self.state.orders[number]
        return Booking(
            arrival=ticks(order.arrival),
            number=number,
            product=self.layout.products[order.product],
            quantity=order.quantity,
            priority=order.priority,
            due=ticks_or(order.due, NEVER),
            order=self._order_rows.setdefault(number, len(self._order_rows)),
            counted=True,
        )

    def _job_booking(self, job: OpeningJob) -> Booking:
        product = self.state.orders[job.order].product
        booking = self._order_booking(job.order)
        booking.step = self._step_row(product, job)
        booking.pallet = self._pallet_row(product, job)
        booking.stand = job.stand
        booking.since = ticks(job.since)
        if job.machine is not None:
            booking.machine = _first_machine(self.block, self.layout, job.station) + job.machine
        return booking

    def _step_row(self, product: str, job: OpeningJob) -> int:
        steps = self.block["steps"]
        firsts = self.layout.first_steps[product]
        alternatives = range(firsts[job.step], firsts[job.step + 1])
        reworks = [int(steps["rework_to"][row]) for row in alternatives]
        station = self.layout.stations[job.station]
        for row in (*alternatives, *reworks):
            if row != NONE and steps["station"][row] == station:
                return row
        return alternatives[0]

    def _pallet_row(self, product: str, job: OpeningJob) -> int:
        pools = self.factory.plant.pallets
        if not pools or any(pool.start == job.station for pool in pools.values()):
            return NONE  # at a pool's first station, the kernel hands the pallet out
        name = self.factory.pallets_on(product)[job.step]
        return list(pools).index(name) if name else NONE


def _set_machines(block: Block, layout: Layout, station: str, machines: Sequence[MachineState]) -> None:
    failures = len(layout.factory.plant.stations[station].failures)
    for row, machine in enumerate(machines, _first_machine(block, layout, station)):
        if machine.last_product:
            block["machines"]["first_product"][row] = layout.products.get(machine.last_product, NONE)
        modes = block["modes"][block["machines"]["first_mode"][row] :]
        for position, failure in enumerate(machine.failures):
            _set_failure(modes[position], failure)
        for position, service in enumerate(machine.services, failures):
            _set_service(modes[position], service)


def _set_failure(mode: np.void, failure: Age | Repair | None) -> None:
    if isinstance(failure, Repair):
        mode["down_at_start"] = True
        mode["spent_at_start"] = ticks(failure.spent)
    elif isinstance(failure, Age):
        mode["spent_at_start"] = ticks(failure.minutes)
        mode["age_known"] = failure.is_exact


def _set_service(mode: np.void, service: Service) -> None:
    if service.waits_for_job:
        mode["first_service"] = 1  # one tick after the job is put on the machine
    elif service.next_in is None:
        mode["first_service"] = NONE
    else:
        mode["first_service"] = ticks(service.next_in)
    if service.spent is not None:
        mode["down_at_start"] = True
        mode["spent_at_start"] = ticks(service.spent)
    if service.busy_share is not None:
        mode["busy_share"] = service.busy_share
