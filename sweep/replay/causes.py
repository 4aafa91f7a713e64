"""Why an order took as long as it did: its time split into a tree of causes, whose parts add up at every level."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from floorsweep.core.engine.event_log import Notice
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Duty, Note, Share
from floorsweep.sweep.replay.replayer import Replayer, Steps

_DEEPEST = 8  # stations in one chain of blocking
Path = tuple[str, ...]


@dataclass
class Cause:
    text: str
    minutes: float = 0.0
    parts: dict[str, "Cause"] = field(default_factory=dict)

    def add(self, path: Path, minutes: float) -> None:
        self.minutes += minutes
        if path:
            self.parts.setdefault(path[0], Cause(path[0])).add(path[1:], minutes)

    def lines(self, depth: int = 0) -> Iterator[tuple[int, "Cause"]]:
        """The order's own steps in sequence; below them, the largest cause first."""
        yield depth, self
        for part in sorted(self.parts.values(), key=lambda part: -part.minutes * depth):
            yield from part.lines(depth + 1)

    def to_dict(self) -> dict[str, object]:
        return {"cause": self.text, "minutes": self.minutes, "parts": [part.to_dict() for part in self.parts.values()]}


def _pieces(steps: Steps, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    first, last = np.searchsorted(steps.times, start, side="right"), np.searchsorted(steps.times, end)
    edges = [start, *steps.times[first:last].tolist(), end]
    yield from zip(steps.values[first - 1 : last].tolist(), edges, edges[1:], strict=False)


class Tracer:
    def __init__(self, recording: Replayer, order: int) -> None:
        self.recording, self.order, self.names = recording, order, recording.names
        self.plant, self.root = recording.factory.plant, Cause("")
        self.states, self.holding = recording.histories(Note.MACHINE), recording.histories(Note.MACHINE, "order")
        self.bound, self.mending = recording.histories(Note.BOUND), recording.histories(Note.MENDING)
        self.duties, self.places = recording.histories(Note.WORKER), recording.histories(Note.WORKER, "station")
        self.worked_at = recording.histories(Note.WORKER, "machine")
        self.stages: list[tuple[str, str, float, float]] = []  # kind, text, start and end

    def add(self, path: Path, start: int, end: int, share: float) -> None:
        self.root.add(path, (end - start) * share / TICKS_PER_MINUTE)

    def station(self, path: Path, index: int, start: int, end: int, share: float, chain: tuple[int, ...]) -> None:
        """Time spent waiting on a station goes evenly to what its machines were doing."""
        name = self.names.stations[index]
        rows = [row for row, (own, _) in enumerate(self.names.machines) if own == name]
        for row in rows:
            self.machine(path, row, start, end, share / len(rows), (*chain, index), own=False)

    def machine(
        self, path: Path, row: int, start: int, end: int, share: float, chain: tuple[int, ...], own: bool
    ) -> None:
        name = self.names.machines[row][0]
        station = self.plant.stations[name]
        for state, begin, until in _pieces(self.states[row], start, end):
            if state == Share.BUSY:
                for order, a, b in _pieces(self.holding[row], begin, until):
                    whose = "this order's other parts" if order == self.order else "other orders"
                    self.add((*path, "processing" if own else f"{name} was busy with {whose}"), a, b, share)
            elif state == Share.DOWN:
                for mending, a, b in _pieces(self.mending[row], begin, until):
                    crews = " or ".join(station.menders)
                    self.add(
                        (
                            *path,
                            f"{name} was down",
                            "the repair or planned stop itself" if mending else f"waiting for {crews}",
                        ),
                        a,
                        b,
                        share,
                    )
            elif state == Share.BLOCKED:
                for target, a, b in _pieces(self.bound[row], begin, until):
                    self.blocked(
                        (*path, f"{name} was blocked by {self.names.stations[target]}"), target, a, b, share, chain
                    )
            elif state == Share.WAITING or (state == Share.IDLE and station.crew and not station.batch):
                crew = station.crew or station.setters
                self.crew((*path, f"{name} was waiting for {crew}"), crew, begin, until, share)
            else:
                pallets = any(pool.start == name for pool in self.plant.pallets.values())
                idle = (
                    "was waiting for a batch to fill" if station.batch else "had no pallet" if pallets else "was free"
                )
                doing = {Share.SETUP.value: "was being set up", Share.OFF.value: "was off"}.get(state, idle)
                self.add((*path, f"{name} {doing}"), begin, until, share)

    def blocked(self, path: Path, target: int, start: int, end: int, share: float, chain: tuple[int, ...]) -> None:
        if target in chain or len(chain) >= _DEEPEST:
            self.add(path, start, end, share)
        else:
            self.station(path, target, start, end, share, chain)

    def crew(self, path: Path, crew: str | None, start: int, end: int, share: float) -> None:
        rows = [row for row, (own, _) in enumerate(self.names.workers) if own == crew]
        edges = np.unique(np.concatenate([[start, end], *(self.duties[row].times for row in rows)]).clip(start, end))
        for begin, until in zip(edges.tolist(), edges[1:].tolist(), strict=False):
            present = [row for row in rows if self.duties[row].at(begin) not in (Duty.AWAY, NONE)]
            if not present:
                self.add((*path, "off shift"), begin, until, share)
            for row in present:
                self.worker(path, row, begin, until, share / len(present))

    def worker(self, path: Path, row: int, start: int, end: int, share: float) -> None:
        """Over a span in which its duty stays the same."""
        duty = self.duties[row].at(start)
        if duty != Duty.WORKING:
            doing = "walking" if duty == Duty.WALKING else "free, but unable or unwilling to take it"
            self.add((*path, doing), start, end, share)
            return
        name = self.names.stations[self.places[row].at(start)]
        machine = self.worked_at[row].at(start)
        if not self.plant.stations[name].trip or machine == NONE:
            self.add((*path, f"working at {name}"), start, end, share)
            return
        for state, begin, until in _pieces(self.states[machine], start, end):
            if state != Share.BLOCKED:
                self.add((*path, f"working at {name}"), begin, until, share)
                continue
            for target, a, b in _pieces(self.bound[machine], begin, until):
                self.add((*path, f"holding a load that {self.names.stations[target]} could not take"), a, b, share)

    def _critical_path(self) -> list[Notice]:
        """The notices of the job that finished last, and before them those of the part that completed its kit."""
        kinds = Note.ENTER, Note.QUEUE, Note.START, Note.FINISH, Note.SCRAP, Note.LEAVE, Note.BOUND, Note.DELIVER
        notices = self.recording.of(*kinds)
        rows = list(
            notices.where(
                (notices.order == self.order) & (notices.product != NONE) & (notices.time >= self.recording.start)
            )
        )
        path: list[Notice] = []
        while rows:
            serial = rows[-1][6]
            own = [index for index, row in enumerate(rows) if row[6] == serial]
            path = [rows[index] for index in own] + path
            handed_over = rows[own[0]][1] == Note.BOUND
            rows = [row for row in rows[: own[0]] if row[1] == Note.FINISH or row[6] != serial] if handed_over else []
            while rows and rows[-1][1] != Note.FINISH:
                rows.pop()
        return path

    def explain(self, arrival: int, end: int, first_station: int) -> Cause:
        time, doing, station, machine, step = arrival, Note.ARRIVE.value, first_station, NONE, 0
        path = self._critical_path()
        station = next((row[2] for row in path if row[1] in (Note.ENTER, Note.QUEUE, Note.START)), station)
        for now, kind, place, row, *_, value in [*path, (end, NONE, 0, 0, 0)]:
            if now > time:
                step += 1
                self._stage(step, doing, station, machine, time, now)
                time = now
            if kind == Note.BOUND:
                doing, station = kind, value
            elif kind in (Note.QUEUE, Note.START, Note.ENTER) and not (kind == Note.ENTER and doing == Note.QUEUE):
                doing, station, machine = kind, place, row
            elif kind == Note.SCRAP or (kind == Note.LEAVE and doing == Note.BOUND):
                doing = kind
        return self.root

    def _stage(self, step: int, doing: int, index: int, machine: int, start: int, end: int) -> None:
        name = self.names.stations[index]
        kind, text = {
            Note.ARRIVE.value: ("backlog", "in the backlog"),
            Note.SCRAP.value: ("backlog", "scrapped, and in the backlog again"),
            Note.QUEUE.value: ("queue", f"waiting for {name}"),
            Note.START.value: ("machine", f"on a machine of {name}"),
            Note.BOUND.value: ("blocked", f"blocked by {name}"),
        }.get(doing, ("conveyor", f"on the conveyor to {name}"))
        path = (f"{step}. {text}",)
        self.stages.append((kind, path[0], start / TICKS_PER_MINUTE, end / TICKS_PER_MINUTE))
        if kind == "machine":
            self.machine(path, machine, start, end, 1.0, (index,), own=True)
        elif kind in {"queue", "blocked"} or (doing == Note.ARRIVE and not self.plant.demand.wip_limit):
            self.station(path, index, start, end, 1.0, ())
        else:
            self.add(path, start, end, 1.0)
