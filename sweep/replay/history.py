"""The states of machines, workers and queues over a replay's span, worked out from its log."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from floorsweep.core.arrays import Ints
from floorsweep.core.engine.event_log import Notices
from floorsweep.core.kernel.codes import NONE, Note
from floorsweep.sweep.replay.replayer import Replayer


@dataclass(frozen=True, slots=True)
class History:
    """A value over time: each of `values` holds from the same place in `times` until the next."""

    times: Ints
    values: Ints

    def at(self, time: int) -> int:
        return int(self.values[np.searchsorted(self.times, time, side="right") - 1])

    def at_each(self, times: Ints) -> Ints:
        return self.values[np.searchsorted(self.times, times, side="right") - 1]

    def pieces(self, start: int, end: int) -> Iterator[tuple[int, int, int]]:
        """Each value that holds between these times, with its own start and end."""
        first = np.searchsorted(self.times, start, side="right")
        last = np.searchsorted(self.times, end)
        edges = [start, *self.times[first:last].tolist(), end]
        return zip(self.values[first - 1 : last].tolist(), edges, edges[1:], strict=False)

    def without_repeats(self) -> "History":
        is_new = np.append(True, np.diff(self.values) != 0)
        return History(self.times[is_new], self.values[is_new])


class FloorHistory:
    """Each list has a history for every machine, worker or station. A value is NONE until the log has one."""

    def __init__(self, replayer: Replayer) -> None:
        self._notices = replayer.notices
        self._start = replayer.start
        self._names = replayer.names
        self._first_queues = replayer.first_queues

    @cached_property
    def machine_states(self) -> list[History]:
        """As a `Share`."""
        return self._by_machine(Note.MACHINE, self._notices.value)

    @cached_property
    def held_orders(self) -> list[History]:
        """The order whose job is on each machine."""
        return self._by_machine(Note.MACHINE, self._notices.order)

    @cached_property
    def destinations(self) -> list[History]:
        """The gate for which each machine's last finished job was bound."""
        return self._by_machine(Note.BOUND, self._notices.value)

    @cached_property
    def waits(self) -> list[History]:
        """Why each machine does not work, as a `Wait`."""
        return self._by_machine(Note.WAIT, self._notices.value)

    @cached_property
    def awaited_crews(self) -> list[History]:
        """The crew that each machine waits for, whether to work or to be repaired."""
        return self._by_machine(Note.AWAITED_CREW, self._notices.value)

    @cached_property
    def duties(self) -> list[History]:
        """Each worker's, as a `Duty`."""
        return self._by_worker(self._notices.value)

    @cached_property
    def worker_stations(self) -> list[History]:
        return self._by_worker(self._notices.station)

    @cached_property
    def worker_machines(self) -> list[History]:
        return self._by_worker(self._notices.machine)

    @cached_property
    def at_wip_limit(self) -> History:
        """1 while `wip_limit` lets no more jobs in."""
        changes = self._notices.of(Note.WIP_LIMIT)
        return self._history(changes.time, changes.value)

    @cached_property
    def queues(self) -> list[History]:
        """The number of jobs that are ready to start at each station."""
        moves = self._notices.of(Note.QUEUE, Note.START)
        moves = moves.where(moves.time >= self._start)
        return [
            self._queue(first, moves.where(moves.station == station))
            for station, first in enumerate(self._first_queues.tolist())
        ]

    def _queue(self, first: int, moves: Notices) -> History:
        changes = np.where(moves.kind == Note.QUEUE, 1, -1)
        levels = np.cumsum(np.append(first, changes))
        levels -= np.minimum(np.minimum.accumulate(levels), 0)  # endless supply starts without queueing
        return History(np.append(self._start, moves.time), levels)

    def _by_machine(self, kind: Note, values: Ints) -> list[History]:
        return self._by_subject(kind, self._notices.machine, len(self._names.machines), values)

    def _by_worker(self, values: Ints) -> list[History]:
        return self._by_subject(Note.WORKER, self._notices.worker, len(self._names.workers), values)

    def _by_subject(self, kind: Note, subjects: Ints, count: int, values: Ints) -> list[History]:
        """`subjects` and `values` are columns of the whole log."""
        positions = np.flatnonzero(self._notices.kind == kind)
        subjects = subjects[positions].astype(np.min_scalar_type(count))  # small types sort faster
        positions = positions[np.argsort(subjects, kind="stable")]
        times = self._notices.time[positions]
        values = values[positions]
        bounds = [0, *np.bincount(subjects, minlength=count).cumsum()]
        return [self._history(times[first:last], values[first:last]) for first, last in pairwise(bounds)]

    def _history(self, times: Ints, values: Ints) -> History:
        """Of several changes in one instant, or before the span, only the last counts."""
        times = np.append(self._start, np.maximum(times, self._start))
        values = np.append(NONE, values)
        lasts = np.append(np.diff(times) > 0, True)
        return History(times[lasts], values[lasts])
