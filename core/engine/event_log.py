"""The kernel's log of what happens: choosing what it holds, and reading it.

Call `listen`, let the simulation advance, and call `take_notices`. Then `notices[0].kind` reads one entry, and
`notices.of(Note.FINISH).time` a column of many.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floorsweep.core.arrays import Ints, Rows, joined
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import Cause, Note, Status
from floorsweep.core.model.plant import Failure

WAIT_KINDS = frozenset({Note.WAIT, Note.AWAITED_CREW, Note.WIP_LIMIT, Note.ADMIT})
"""Why machines and jobs wait. To log these, the kernel must look at every machine at the end of every instant."""

_ROW = state.Notice.dtype
_WHOLE_ROW = np.dtype((np.void, _ROW.itemsize))  # rows with fields are copied field by field, which is slow
_KINDS = tuple(Note)  # by number, which is quicker than `Note(number)`


class Notice(NamedTuple):
    """One entry of the log. Times are clock ticks, things are given by their index, and NONE means "none"."""

    time: int
    kind: Note
    station: int
    machine: int  # among those of the whole plant
    worker: int
    order: int  # its number
    serial: int  # the job's
    product: int  # NONE if the notice is about no job. Then `order`, `serial`, `due` and `quantity` mean nothing
    due: int
    quantity: int  # the order's
    value: int  # a priority, a state, a failure mode, a station or a crew, by kind


class Notices:
    """A stretch of the log, oldest first. Index it or loop over it for a `Notice`, or read a whole column at once."""

    __slots__ = ("_rows",)

    def __init__(self, rows: Rows | None = None) -> None:
        self._rows = np.zeros(0, _ROW) if rows is None else rows

    @classmethod
    def joined(cls, parts: Sequence["Notices"]) -> "Notices":
        """These stretches, one after the other."""
        if not parts:
            return cls()
        return cls(joined([part._rows for part in parts]))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> Notice:
        return _notice(*self._rows[index].item())

    def __iter__(self) -> Iterator[Notice]:
        return (_notice(*row) for row in self._rows.tolist())

    def where(self, chosen: NDArray[np.bool_] | Ints) -> "Notices":
        """Those that a mask or an array of positions selects."""
        return Notices(self._rows.view(_WHOLE_ROW)[chosen].view(_ROW))

    def of(self, *kinds: Note) -> "Notices":
        """Those of these kinds."""
        return self.where(_wanted_by_number(kinds)[self.kind])

    def _column(self, name: str) -> Ints:
        column: Ints = self._rows[name]
        return column

    @property
    def time(self) -> Ints:
        return self._column("time")

    @property
    def kind(self) -> Ints:
        return self._column("kind")

    @property
    def station(self) -> Ints:
        return self._column("station")

    @property
    def machine(self) -> Ints:
        return self._column("machine")

    @property
    def worker(self) -> Ints:
        return self._column("worker")

    @property
    def order(self) -> Ints:
        return self._column("order")

    @property
    def product(self) -> Ints:
        return self._column("product")

    @property
    def due(self) -> Ints:
        return self._column("due")

    @property
    def value(self) -> Ints:
        return self._column("value")


def listen(simulation: Simulation, kinds: Iterable[Note], urgent: Sequence[Collection[Note]] = ()) -> None:
    """From now on, log these kinds wherever they happen. This replaces what was asked for before.

    `urgent` has a set of kinds for each station. These are logged at that station too, and the kernel pauses for them
    with `Status.ALARM`.
    """
    everywhere = _bits(kinds)
    by_station = [_bits(own) for own in urgent]
    urgent_anywhere = 0
    for bits in by_station:
        urgent_anywhere |= bits
    block = simulation.block
    block.root["urgent"] = urgent_anywhere
    if by_station:
        block["stations"]["ignored"] = [~(everywhere | bits) for bits in by_station]
    else:
        block["stations"]["ignored"] = 0
    _log_only(simulation, everywhere | urgent_anywhere)


def listen_also(simulation: Simulation, kinds: Iterable[Note]) -> None:
    """From now on, log these kinds wherever they happen, besides what was asked for before."""
    added = _bits(kinds)
    block = simulation.block
    block["stations"]["ignored"] &= ~added
    _log_only(simulation, int(block.root["listening"]) | added)


def take_notices(simulation: Simulation) -> Notices:
    """Empty the log, and return what it held."""
    block = simulation.block
    floor = block.root
    logged = block["log"][: floor["logged"]]
    floor["logged"] = 0
    floor["news"] = False
    return Notices(logged.view(_WHOLE_ROW).copy().view(_ROW))


def failure_of(simulation: Simulation, notice: Notice) -> Failure | None:
    """The failure that a FAIL or REPAIR notice is about. None for maintenance or an outage."""
    block = simulation.block
    if block["modes"]["cause"][notice.value] != Cause.FAILURE:
        return None
    station = list(simulation.factory.plant.stations.values())[notice.station]
    position = notice.value - int(block["machines"]["first_mode"][notice.machine])
    return station.failures[position]


def gate_stations(simulation: Simulation) -> list[tuple[int, ...]]:
    """The stations behind each gate that a BOUND notice can name. A station's own gate has its number."""
    steps = simulation.block["steps"]
    gates: dict[int, tuple[int, ...]] = {station: (station,) for station in range(len(simulation.block["stations"]))}
    several = np.flatnonzero(steps["choices"] > 1)
    for gate, first in zip(*np.unique(steps["gate"][several], return_index=True), strict=True):
        row = several[first]
        gates[int(gate)] = tuple(steps["station"][row : row + steps["choices"][row]].tolist())
    return [gates[gate] for gate in range(len(gates))]


def _notice(time: int, kind: int, *rest: int) -> Notice:
    return tuple.__new__(Notice, (time, _KINDS[kind], *rest))  # twice as quick as the constructor


@cache
def _wanted_by_number(kinds: tuple[Note, ...]) -> NDArray[np.bool_]:
    return np.array([kind in kinds for kind in _KINDS])


def _bits(kinds: Iterable[Note]) -> int:
    bits = 0
    for kind in kinds:
        bits |= 1 << kind
    return bits


def _log_only(simulation: Simulation, bits: int) -> None:
    floor = simulation.block.root
    floor["listening"] = bits
    if bits & (1 << Note.WAIT):
        floor["winding_up"] = True  # or the kernel would not stop at the end of this instant
    if bits and not len(simulation.block["log"]):
        simulation.attend(Status.GROW)
