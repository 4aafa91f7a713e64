"""The registry of built-in metrics: each one's name and unit, and how it is read from the kernel's results.

A measure is one sum of gauges or tallies over another. To add one, add it to the list for the thing that it is about.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from floorsweep.core.analysis.quantiles import LEVEL
from floorsweep.core.kernel.codes import TICKS_PER_HOUR, TICKS_PER_MINUTE, Duty, Share, Tally, Total, Use
from floorsweep.core.kernel.tallies import KNOTS
from floorsweep.core.model.factory import Factory


class Knot(NamedTuple):
    """The delivery time at one of `KNOTS`."""

    number: int


class Lone(Enum):
    MAKESPAN = auto()


class Term(NamedTuple):
    """In a measure of the whole plant, a gauge of stations or crews stands for its sum over all of them."""

    source: IntEnum | Knot | Lone
    factor: float = 1.0


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str | None  # None for a helper, which is stored only so that the metrics can be pooled
    top: Sequence[Term]
    bottom: Sequence[Term] = ()
    weight: str | None = None  # the helper, of the same thing, by which replications are weighted when pooled
    applies: Callable[[Factory, str], bool] = lambda factory, owner: True


GROWTH = "growth"  # the change in parts ordered but not finished, over the window
WINDOW = "window"  # the weight of every measure of the whole time, whatever it is about
_MINUTES = 1 / TICKS_PER_MINUTE
_TIME = [Term(Total.TIME)]
_ORDERS = [Term(Tally.ORDERS)]
_STATES = (Share.BUSY, Share.SETUP, Share.DOWN, Share.BLOCKED, Share.IDLE, Share.WAITING, Share.OFF)
_MACHINE_TIME = [Term(state) for state in _STATES]
_ON_DUTY = [Term(Duty.WORKING), Term(Duty.WALKING), Term(Duty.IDLE)]
_MINUTES_ON_DUTY = [Term(term.source, _MINUTES) for term in _ON_DUTY]


def _has_due_dates(factory: Factory, _: str) -> bool:
    return factory.has_due_dates


def _has_crews(factory: Factory, _: str) -> bool:
    return bool(factory.plant.crews)


def _has_order_book(factory: Factory, _: str) -> bool:
    return factory.book is not None


def _can_spoil(factory: Factory, name: str) -> bool:
    station = factory.plant.stations[name]
    if station.scrap or station.rework:
        return True
    return any(failure.job == "scrap" for failure in station.failures)


def knot_name(number: int) -> str:
    return f"delivery_time_q{KNOTS[number]:g}"


OF_WINDOW = (
    Measure(WINDOW, None, [Term(Total.TIME, _MINUTES)]),
    Measure(GROWTH, None, [Term(Total.GROWTH)]),
)
OF_ORDERS = (
    Measure("orders", None, _ORDERS),
    Measure("throughput", "per h", [Term(Tally.PARTS, TICKS_PER_HOUR)], _TIME, WINDOW),
    Measure("delivery_time", "min", [Term(Tally.DELIVERY, _MINUTES)], _ORDERS, "orders"),
    Measure("delivery_time_p95", "min", [Term(Knot(KNOTS.tolist().index(LEVEL)), _MINUTES)], weight="orders"),
    Measure("flow_time", "min", [Term(Tally.FLOW, _MINUTES)], _ORDERS, "orders"),
    Measure("on_time", "share", [Term(Tally.ON_TIME)], _ORDERS, "orders", applies=_has_due_dates),
    Measure("tardiness", "min", [Term(Tally.TARDINESS, _MINUTES)], _ORDERS, "orders", applies=_has_due_dates),
    Measure("least_slack", None, [Term(Tally.LEAST_SLACK, _MINUTES)], applies=_has_due_dates),
    Measure("unfinished", "orders", [Term(Tally.UNFINISHED)]),
    *(Measure(knot_name(number), None, [Term(Knot(number), _MINUTES)]) for number in range(len(KNOTS))),
)
OF_PLANT = (
    Measure("wip", "jobs", [Term(Total.WIP)], _TIME, WINDOW),
    Measure("utilization", "share", [Term(Share.BUSY)], _MACHINE_TIME, WINDOW),
    Measure("worker_time", None, _MINUTES_ON_DUTY, applies=_has_crews),
    Measure("worker_utilization", "share", [Term(Duty.WORKING)], _ON_DUTY, "worker_time", applies=_has_crews),
    Measure("makespan", "min", [Term(Lone.MAKESPAN, _MINUTES)], applies=_has_order_book),
)
OF_MACHINE_STATES = (
    Measure("busy", "share", [Term(Share.BUSY)], _MACHINE_TIME, WINDOW),
    Measure("setup", "share", [Term(Share.SETUP)], _MACHINE_TIME, WINDOW),
    Measure("down", "share", [Term(Share.DOWN)], _MACHINE_TIME, WINDOW),
    Measure("blocked", "share", [Term(Share.BLOCKED)], _MACHINE_TIME, WINDOW),
    Measure("starved", "share", [Term(Share.IDLE), Term(Share.UNATTENDED, -1)], _MACHINE_TIME, WINDOW),
    Measure("waiting", "share", [Term(Share.WAITING), Term(Share.UNATTENDED)], _MACHINE_TIME, WINDOW),
    Measure("off", "share", [Term(Share.OFF)], _MACHINE_TIME, WINDOW),
)
OF_STATION = (
    *OF_MACHINE_STATES,
    Measure("queue", "jobs", [Term(Share.QUEUE)], _TIME, WINDOW),
    Measure("scrapped", "per h", [Term(Share.SCRAPPED, TICKS_PER_HOUR)], _TIME, WINDOW, applies=_can_spoil),
    Measure("reworked", "per h", [Term(Share.REWORKED, TICKS_PER_HOUR)], _TIME, WINDOW, applies=_can_spoil),
)
OF_WORKER_STATES = (
    Measure("working", "share", [Term(Duty.WORKING)], _ON_DUTY, "time"),
    Measure("walking", "share", [Term(Duty.WALKING)], _ON_DUTY, "time"),
    Measure("idle", "share", [Term(Duty.IDLE)], _ON_DUTY, "time"),
)
OF_CREW = (
    Measure("time", None, _MINUTES_ON_DUTY),
    *OF_WORKER_STATES,
    Measure("overtime", "share", [Term(Duty.OVERTIME)], _ON_DUTY, "time"),
    Measure("on_duty", "workers", _ON_DUTY, _TIME, WINDOW),
)
OF_PALLETS = (Measure("taken", "pallets", [Term(Use.TAKEN)], _TIME, WINDOW),)


class Section(NamedTuple):
    """Things of one kind. Their metrics are named `KEY.NAME.MEASURE`."""

    key: str
    names: Callable[[Factory], Sequence[str]]
    measures: Sequence[Measure]


OF_WHOLE = (*OF_WINDOW, *OF_ORDERS, *OF_PLANT)
SECTIONS = (
    Section("stations", lambda factory: list(factory.plant.stations), OF_STATION),
    Section("crews", lambda factory: list(factory.plant.crews), OF_CREW),
    Section("pallets", lambda factory: list(factory.plant.pallets), OF_PALLETS),
    Section("products", lambda factory: factory.reported, OF_ORDERS),
)
_ALL = (*OF_WHOLE, *(measure for section in SECTIONS for measure in section.measures))
UNITS = {measure.name: measure.unit for measure in _ALL if measure.unit}
