"""An order's way through the plant, as a sequence of stages without gaps.

It follows the order's last part, and before an assembly the part that completed its kit.
"""

from dataclasses import dataclass, replace
from enum import Enum

from floorsweep.core.engine.event_log import Notice, Notices
from floorsweep.core.engine.names import Names
from floorsweep.core.kernel.codes import NONE, Note

_ENTRIES = (Note.ENTER, Note.QUEUE, Note.START)  # any of these can be a job's first after the backlog
_MOVES = (*_ENTRIES, Note.FINISH, Note.SCRAP, Note.LEAVE, Note.BOUND, Note.DELIVER)


class Place(Enum):
    """Where a job can be. The values are the words for a total of time there."""

    MACHINE = "on machines"
    QUEUE = "in queues"
    BLOCKED = "blocked"
    BACKLOG = "in the backlog"
    CONVEYOR = "on conveyors"


@dataclass(frozen=True)
class Stage:
    """A time that the job spent in one place. Times are clock ticks."""

    place: Place
    start: int
    end: int
    station: int  # that it is at or waits to get into. NONE for a scrapped assembly, which waits for new parts
    machine: int = NONE
    others: tuple[int, ...] = ()  # further stations, any of which would take a blocked job
    scrapped_job: int = NONE  # the job's serial, if it is back in the backlog for that reason
    admitted: int = 0  # in the backlog: from when on `wip_limit` no longer applies to it

    def text(self, names: Names) -> str:
        if self.scrapped_job != NONE:
            return "scrapped, and in the backlog again"
        station = names.stations[self.station]
        return {
            Place.MACHINE: f"on a machine of {station}",
            Place.QUEUE: f"waiting for {station}",
            Place.BLOCKED: f"blocked by {all_of((self.station, *self.others), names)}",
            Place.BACKLOG: "in the backlog",
            Place.CONVEYOR: f"on the conveyor to {station}",
        }[self.place]


def all_of(stations: tuple[int, ...], names: Names) -> str:
    return " and ".join(names.stations[station] for station in stations)


def labels_of(stages: list[Stage], names: Names) -> list[str]:
    return [f"{number}. {stage.text(names)}" for number, stage in enumerate(stages, 1)]


def stages_of(notices: Notices, arrival: Notice, end: int, gates: list[tuple[int, ...]]) -> list[Stage]:
    """Those of the order with this ARRIVE notice, until `end`."""
    own = notices.where((notices.order == arrival.order) & (notices.product != NONE) & (notices.time >= arrival.time))
    path = _critical_path(list(own.of(*_MOVES)))
    admissions = _admissions(own, path)
    stages = []
    stage = Stage(Place.BACKLOG, arrival.time, end, arrival.station)
    for move in path:
        stages.append(_ended(stage, move.time, _entry(move), admissions))
        stage = _after(move, stage, gates)
    stages.append(_ended(stage, end, arrival.station, admissions))
    return [stage for stage in stages if stage.end > stage.start]


def _critical_path(moves: list[Notice]) -> list[Notice]:
    """The moves of the job that finished last, and before them those of the part that completed its kit."""
    path: list[Notice] = []
    while moves:
        serial = moves[-1].serial
        own = [position for position, move in enumerate(moves) if move.serial == serial]
        path = [moves[position] for position in own] + path
        is_assembly = path[0].kind == Note.BOUND  # it begins on the machine of its last part
        if not is_assembly:
            break
        moves = moves[: own[0]]
        while moves and moves[-1].kind != Note.FINISH:
            moves.pop()
    return path


def _after(move: Notice, stage: Stage, gates: list[tuple[int, ...]]) -> Stage:
    """The stage that a job is in after this move."""
    start = move.time
    end = stage.end
    if move.kind == Note.START:
        return Stage(Place.MACHINE, start, end, move.station, move.machine)
    if move.kind == Note.QUEUE:
        return Stage(Place.QUEUE, start, end, move.station)
    if move.kind == Note.ENTER and stage.place != Place.QUEUE:
        return Stage(Place.CONVEYOR, start, end, move.station)
    if move.kind == Note.BOUND:
        station, *others = gates[move.value]
        return Stage(Place.BLOCKED, start, end, station, others=tuple(others))
    if move.kind == Note.LEAVE and stage.place == Place.BLOCKED:
        return Stage(Place.CONVEYOR, start, end, stage.station)
    if move.kind == Note.SCRAP:
        return Stage(Place.BACKLOG, start, end, NONE, scrapped_job=move.serial)
    return replace(stage, start=start)


def _ended(stage: Stage, end: int, entry: int, admissions: list[Notice]) -> Stage:
    """What a job in the backlog waited for is known only once it leaves."""
    stage = replace(stage, end=end)
    if stage.place != Place.BACKLOG:
        return stage
    return replace(stage, station=entry, admitted=_admitted(stage, admissions))


def _entry(move: Notice) -> int:
    """The station by which a job leaves the backlog with this move. An assembly leaves it by none."""
    return move.station if move.kind in _ENTRIES else NONE


def _admissions(own: Notices, path: list[Notice]) -> list[Notice]:
    """When the job at the path's end passed `wip_limit`. If that is only a part of an assembly: when any job did."""
    admissions = list(own.of(Note.ADMIT))
    of_last_job = [admission for admission in admissions if path and admission.serial == path[-1].serial]
    return of_last_job or admissions


def _admitted(stage: Stage, admissions: list[Notice]) -> int:
    counted_jobs = {admission.serial for admission in admissions}
    if stage.scrapped_job != NONE and stage.scrapped_job not in counted_jobs:
        return stage.start  # it is a part, and its assembly still counts
    times = [admission.time for admission in admissions if stage.start <= admission.time <= stage.end]
    return max(times, default=stage.end)
