"""Finding the causes of an order's time: from each of its stages to machines, and from those to crews and workers."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Duty, Share, Wait
from floorsweep.sweep.replay.causes import Cause
from floorsweep.sweep.replay.history import FloorHistory, History
from floorsweep.sweep.replay.replayer import Replayer
from floorsweep.sweep.replay.stages import Place, Stage, all_of, labels_of

_DEEPEST = 8  # stations in one chain of blocking
_WAITS: dict[int, str] = {
    Wait.BATCH: "was waiting for a batch to fill",
    Wait.PALLET: "had no pallet",
    Wait.CHOICE: "chose to wait",
}


def causes_of(replayer: Replayer, order: int, stages: list[Stage]) -> Cause:
    """The replayer must have recorded the stages' time, with `log_waits`."""
    attribution = _Attribution(replayer, order)
    for label, stage in zip(labels_of(stages, replayer.names), stages, strict=True):
        attribution.stage(stage, _Portion((label,), stage.start, stage.end, weight=1.0))
    return attribution.root


class _Portion(NamedTuple):
    """Some of the order's time: `weight` of the ticks from `start` to `end`, with the causes found for it so far."""

    causes: tuple[str, ...]
    start: int
    end: int
    weight: float

    def because(self, cause: str) -> "_Portion":
        return _Portion((*self.causes, cause), self.start, self.end, self.weight)

    def during(self, start: int, end: int) -> "_Portion":
        return _Portion(self.causes, start, end, self.weight)

    def shared_among(self, count: int) -> "_Portion":
        return _Portion(self.causes, self.start, self.end, self.weight / count)

    def split_by(self, history: History) -> Iterator[tuple[int, "_Portion"]]:
        for value, start, end in history.pieces(self.start, self.end):
            yield value, self.during(start, end)


class _Attribution:
    """Each method takes a portion of time, and either counts it in `root` or passes it on to what caused it."""

    def __init__(self, replayer: Replayer, order: int) -> None:
        self._order = order
        self._names = replayer.names
        self._gates = replayer.gates
        self._plant = replayer.factory.plant
        self._history = FloorHistory(replayer)
        self._crews = list(self._plant.crews)
        self._machines_of: dict[str, list[int]] = {station: [] for station in self._names.stations}
        for index, machine in enumerate(self._names.machines):
            self._machines_of[machine.station].append(index)
        self.root = Cause(f"order {self._names.order(order)}")

    def stage(self, stage: Stage, portion: _Portion) -> None:
        if stage.place == Place.MACHINE:
            self._machine(stage.machine, portion, (stage.station,), holds_the_job=True)
        elif stage.place == Place.BACKLOG:
            self._backlog(stage, portion)
        elif stage.place == Place.CONVEYOR:
            self._count(portion)
        else:
            self._stations((stage.station, *stage.others), portion)

    def _count(self, portion: _Portion) -> None:
        ticks = (portion.end - portion.start) * portion.weight
        self.root.add(portion.causes, ticks / TICKS_PER_MINUTE)

    def _backlog(self, stage: Stage, portion: _Portion) -> None:
        if stage.admitted > stage.start:
            for at_limit, piece in portion.during(stage.start, stage.admitted).split_by(self._history.at_wip_limit):
                if at_limit == 1:
                    self._count(piece.because("held back by the WIP limit"))
                else:
                    self._entry(stage, piece)
        if stage.admitted < stage.end:
            self._entry(stage, portion.during(stage.admitted, stage.end))

    def _entry(self, stage: Stage, portion: _Portion) -> None:
        """Time in the backlog that `wip_limit` did not cause."""
        if stage.station == NONE:
            self._count(portion.because("its parts were made again"))
        else:
            self._station(stage.station, portion)

    def _stations(self, stations: tuple[int, ...], portion: _Portion, visited: tuple[int, ...] = ()) -> None:
        """Any of these alternatives could have taken the job, so they share the time evenly."""
        for station in stations:
            self._station(station, portion.shared_among(len(stations)), visited)

    def _station(self, station: int, portion: _Portion, visited: tuple[int, ...] = ()) -> None:
        """Time spent waiting on a station goes evenly to its machines. `visited` are the stations that it blocks."""
        if station in visited or len(visited) >= _DEEPEST:
            self._count(portion.because(f"{self._names.stations[station]} was full"))
            return
        machines = self._machines_of[self._names.stations[station]]
        for machine in machines:
            self._machine(machine, portion.shared_among(len(machines)), (*visited, station))

    def _machine(self, machine: int, portion: _Portion, visited: tuple[int, ...], holds_the_job: bool = False) -> None:
        name = self._names.machines[machine].station
        for state, piece in portion.split_by(self._history.machine_states[machine]):
            if state == Share.BUSY and holds_the_job:
                self._count(piece.because("processing"))
            elif state == Share.BUSY:
                self._busy(machine, name, piece)
            elif state == Share.SETUP:
                self._count(piece.because(f"{name} was being set up"))
            elif state == Share.OFF:
                self._count(piece.because(f"{name} was off"))
            elif state == Share.DOWN:
                self._down(machine, piece.because(f"{name} was down"))
            elif state == Share.BLOCKED:
                self._blocked(machine, name, piece, visited)
            else:
                self._waiting(machine, name, piece)

    def _busy(self, machine: int, name: str, portion: _Portion) -> None:
        for order, piece in portion.split_by(self._history.held_orders[machine]):
            whose = "this order's other parts" if order == self._order else "other orders"
            self._count(piece.because(f"{name} was busy with {whose}"))

    def _down(self, machine: int, portion: _Portion) -> None:
        for crew, piece in portion.split_by(self._history.awaited_crews[machine]):
            if crew == NONE:
                self._count(piece.because("the repair or planned stop itself"))
            else:
                self._count(piece.because(f"waiting for {self._crews[crew]}"))

    def _blocked(self, machine: int, name: str, portion: _Portion, visited: tuple[int, ...]) -> None:
        for gate, piece in portion.split_by(self._history.destinations[machine]):
            stations = self._gates[gate]
            self._stations(stations, piece.because(f"{name} was blocked by {all_of(stations, self._names)}"), visited)

    def _waiting(self, machine: int, name: str, portion: _Portion) -> None:
        for wait, piece in portion.split_by(self._history.waits[machine]):
            if wait == Wait.WORKER:
                self._awaiting_crew(machine, name, piece)
            else:
                self._count(piece.because(f"{name} {_WAITS.get(wait, 'was free')}"))

    def _awaiting_crew(self, machine: int, name: str, portion: _Portion) -> None:
        for crew, piece in portion.split_by(self._history.awaited_crews[machine]):
            self._crew(self._crews[crew], piece.because(f"{name} was waiting for {self._crews[crew]}"))

    def _crew(self, crew: str, portion: _Portion) -> None:
        """Time spent waiting for a crew goes evenly to its workers who are on duty."""
        duties = self._history.duties
        workers = [index for index, worker in enumerate(self._names.workers) if worker.crew == crew]
        changes = np.concatenate([[portion.start, portion.end], *(duties[worker].times for worker in workers)])
        edges = np.unique(changes.clip(portion.start, portion.end))
        for start, end in pairwise(edges.tolist()):
            piece = portion.during(start, end)
            present = [worker for worker in workers if duties[worker].at(start) not in (Duty.AWAY, NONE)]
            if not present:
                self._count(piece.because("off shift"))
            for worker in present:
                self._worker(worker, piece.shared_among(len(present)))

    def _worker(self, worker: int, portion: _Portion) -> None:
        """Over a portion in which the worker's duty stays the same."""
        duty = self._history.duties[worker].at(portion.start)
        if duty == Duty.WORKING:
            self._working(worker, portion)
        elif duty == Duty.WALKING:
            self._count(portion.because("walking"))
        else:
            self._count(portion.because("free, but unable or unwilling to take it"))

    def _working(self, worker: int, portion: _Portion) -> None:
        name = self._names.stations[self._history.worker_stations[worker].at(portion.start)]
        machine = self._history.worker_machines[worker].at(portion.start)
        is_on_trip = self._plant.stations[name].trip is not None and machine != NONE
        if not is_on_trip:
            self._count(portion.because(f"working at {name}"))
            return
        for state, piece in portion.split_by(self._history.machine_states[machine]):
            if state == Share.BLOCKED:
                self._holding_load(machine, piece)
            else:
                self._count(piece.because(f"working at {name}"))

    def _holding_load(self, machine: int, portion: _Portion) -> None:
        for gate, piece in portion.split_by(self._history.destinations[machine]):
            self._count(piece.because(f"holding a load that {all_of(self._gates[gate], self._names)} could not take"))
