"""What happens on the floor, as agents and processes are told of it."""

from collections.abc import Iterable
from typing import NamedTuple

from floorsweep.core.engine.event_log import Notice
from floorsweep.core.engine.names import Names
from floorsweep.core.errors import unknown
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Note

KINDS = {note.name.lower(): note for note in Note if note < Note.MACHINE}  # the later notes are for traces only
FAILURE_PRIORITY = 2
_NAME_OF_KIND = {note: name for name, note in KINDS.items()}
_FIXED_PRIORITIES = {Note.FAIL: FAILURE_PRIORITY, Note.REPAIR: 0}  # the value of these notices is a failure mode


class Event(NamedTuple):
    """Something that has happened. `kind` is one of those that docs/agents.md lists."""

    time: float
    kind: str
    station: str
    machine: int | None  # its number at the station, from 1
    worker: str | None
    order: int | None
    product: str | None
    priority: int  # 2 for `fail`, 1 for `scrap` and `block`, 0 for `repair`, else the order's


def is_event(notice: Notice) -> bool:
    """Whether it is of a kind that agents can be told of."""
    return notice.kind in _NAME_OF_KIND


def event_from(notice: Notice, names: Names) -> Event:
    """A notice of the kernel's log, with names in place of its numbers."""
    machine = worker = order = product = None
    if notice.machine != NONE:
        machine = names.machines[notice.machine].number
    if notice.worker != NONE:
        worker = names.workers[notice.worker].name
    if notice.product != NONE:
        order = notice.order
        product = names.products[notice.product]
    time = notice.time / TICKS_PER_MINUTE
    kind = _NAME_OF_KIND[notice.kind]
    station = names.stations[notice.station]
    priority = _FIXED_PRIORITIES.get(notice.kind, notice.value)
    return Event(time, kind, station, machine, worker, order, product, priority)


def checked_names(what: str, names: str | Iterable[str], known: Iterable[str]) -> frozenset[str]:
    """One name or several, as a set. One that is not known is an error, which calls it a `what`."""
    found = frozenset([names] if isinstance(names, str) else names)
    if strangers := found.difference(known):
        raise ValueError(unknown(what, min(strangers), known))
    return found
