"""What the twin knows of the floor. Times are minutes on the log's clock.

All of it is plain data, and is saved in the twin's state.json under the names of these fields.
"""

from collections import Counter
from dataclasses import dataclass, field

from floorsweep.sweep.twin.floor.observations import Series


@dataclass
class Part:
    """One of the parts of an order."""

    step: int = 0  # of its route; past the last when it is done
    since: float = 0.0  # its last event
    station: str = ""  # while it is being processed
    machine: int = 0  # that it is on, or was last on
    last: str = ""  # the station that it has left
    lost: float = 0.0  # minutes of this operation in which it was not processed
    speed: float = 1.0
    sound: bool = True  # whether its start was seen, so that its time can be trusted

    def has_entered(self) -> bool:
        return bool(self.station or self.last)

    def is_on(self, station: str, machine: int) -> bool:
        return self.station == station and self.machine == machine

    def processed_by(self, time: float) -> float:
        """The minutes of processing, at speed 1, that this operation has had."""
        return (time - self.since - self.lost) * self.speed


@dataclass
class Order:
    """An order that an event has named."""

    product: str
    arrival: float
    due: float | None = None
    priority: int = 0
    announced: bool = False  # whether its `arrive` was seen
    parts: list[Part] = field(default_factory=list)

    def last_news(self) -> float:
        return max(part.since for part in self.parts)


@dataclass
class Machine:
    """One of the machines of a station."""

    name: str = ""  # as the log calls it
    product: str = ""  # the last that it started
    since: float = 0.0  # the time up to which its clocks have run
    holds: list[str] = field(default_factory=list)  # an order for each part on it
    down_since: float | None = None
    mode: int = 0  # of its last failure
    mode_known: bool = True
    mending_since: float | None = None  # when a repairer came
    ages: list[float] = field(default_factory=list)  # by failure mode, on its clock
    aged_fully: list[bool] = field(default_factory=list)  # since a repair that was seen

    def is_down(self) -> bool:
        return self.down_since is not None

    def was_down_before(self, time: float) -> bool:
        return self.down_since is not None and self.down_since < time

    def reset_age(self, mode: int) -> None:
        self.ages[mode] = 0.0
        self.aged_fully[mode] = True


@dataclass
class FloorState:
    """The whole floor, after the events applied so far."""

    now: float | None = None
    orders: dict[str, Order] = field(default_factory=dict)  # the open ones
    closed: dict[str, Order] = field(default_factory=dict)  # the latest of the finished ones
    machines: dict[str, list[Machine]] = field(default_factory=dict)  # by station
    positions: dict[str, str] = field(default_factory=dict)  # by vehicle
    last_arrival: float | None = None
    finished: int = 0  # good parts
    series: dict[str, Series] = field(default_factory=dict)  # by the keys of `observations`
    inferred: Counter[str] = field(default_factory=Counter)  # what had to be filled in, by kind

    def account_for(self, kind: str, seen: bool) -> None:
        """Note an event that must have happened, and whether the log has it."""
        self.inferred.setdefault(kind, 0)  # the kinds are reported in the order in which they first came up
        if not seen:
            self.inferred[kind] += 1
