"""What the twin knows of the floor. All of it is plain data, so that it can be saved."""

from collections import Counter
from dataclasses import dataclass, field

from floorsweep.sweep.twin.estimates import Series


@dataclass
class Part:
    step: int = 0  # of its route; past the last when it is done
    since: float = 0.0
    station: str = ""  # while it is being processed
    machine: int = 0
    last: str = ""  # the station that it has left
    lost: float = 0.0  # minutes of this operation in which it was not processed
    speed: float = 1.0
    sound: bool = True  # whether its start was seen, so that its time can be trusted


@dataclass
class Order:
    product: str
    arrival: float
    due: float | None = None
    priority: int = 0
    announced: bool = False
    parts: list[Part] = field(default_factory=list)


@dataclass
class Machine:
    name: str = ""
    product: str = ""
    since: float = 0.0  # the last change
    holds: list[str] = field(default_factory=list)  # an order for each part on it
    down_since: float | None = None
    mode: int = 0
    mode_known: bool = True
    mending_since: float | None = None  # when a repairer came
    ages: list[float] = field(default_factory=list)  # by failure mode, on its clock
    aged_fully: list[bool] = field(default_factory=list)  # since a repair that was seen


@dataclass
class Floor:
    now: float | None = None
    orders: dict[str, Order] = field(default_factory=dict)
    closed: dict[str, Order] = field(default_factory=dict)
    machines: dict[str, list[Machine]] = field(default_factory=dict)
    positions: dict[str, str] = field(default_factory=dict)
    last_arrival: float | None = None
    finished: int = 0  # good parts
    series: dict[str, Series] = field(default_factory=dict)
    inferred: Counter[str] = field(default_factory=Counter)
