"""What happens on the floor, and who is told."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from floorsweep.core.engine.event_log import Notice
from floorsweep.core.engine.names import Names
from floorsweep.core.errors import unknown
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Note

KINDS = {note.name.lower(): note for note in Note if note < Note.MACHINE}
_SPELLED = list(KINDS)
FAILURE_PRIORITY = 2


class Event(NamedTuple):
    time: float
    kind: str
    station: str
    machine: int | None  # its number at the station, from 1
    worker: str | None
    order: int | None
    product: str | None
    priority: int  # 2 for `fail`, 1 for `scrap` and `block`, 0 for `repair`, else the order's


def event_from(notice: Notice, names: Names) -> Event:
    time, kind, station, machine, worker, order, _, product, *_, value = notice
    return Event(
        time / TICKS_PER_MINUTE,
        _SPELLED[kind],
        names.stations[station],
        None if machine == NONE else names.machines[machine][1],
        None if worker == NONE else names.workers[worker][1],
        None if product == NONE else order,
        None if product == NONE else names.products[product],
        FAILURE_PRIORITY if kind == Note.FAIL else 0 if kind == Note.REPAIR else value,
    )


@dataclass(eq=False)
class Subscription:
    owner: Any
    deliver: Callable[[list[Event]], object]
    kinds: frozenset[str]
    stations: frozenset[str] | None
    priority: float
    merge: float
    once: bool = False
    held: list[Event] = field(default_factory=list)

    def wants(self, event: Event) -> bool:
        here = self.stations is None or event.station in self.stations
        return here and event.kind in self.kinds and event.priority >= self.priority


def chosen(kind: str, names: str | Iterable[str], known: Iterable[str]) -> frozenset[str]:
    found = frozenset([names] if isinstance(names, str) else names)
    for name in sorted(found.difference(known)):
        raise ValueError(unknown(kind, name, known))
    return found
