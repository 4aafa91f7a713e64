"""The log of what happens, kept only while someone listens."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import NONE, Event, Note, Status
from floorsweep.core.kernel.events import FOR_NEWS, schedule
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.tallies import due_date


@inlined
def is_heard(floor: Floor, kind: int) -> bool:
    return floor.listening & (1 << kind) != 0


@inlined
def note(floor: Floor, kind: int, station: int, machine: int, job: int, worker: int, value: int) -> None:
    if is_heard(floor, kind):
        _write(floor, kind, station, machine, job, worker, value)


@compiled
def _write(floor: Floor, kind: int, station: int, machine: int, job: int, worker: int, value: int) -> None:
    if station != NONE and floor.stations[station].ignored & (1 << kind):
        return
    notice = floor.log[floor.logged]
    floor.logged += 1
    notice.time = floor.now
    notice.kind = kind
    notice.value = value
    notice.station = station
    notice.machine = machine
    notice.worker = worker
    notice.order = NONE
    notice.serial = NONE
    notice.product = NONE
    notice.due = NONE
    # The job that led a batch can be gone while the rest still block the machine.
    if job != NONE and (kind != Note.MACHINE or floor.jobs[job].holder == machine):
        row = floor.jobs[job]
        notice.order = row.number
        notice.serial = row.serial
        notice.product = row.product
        order = floor.orders[row.order]
        notice.quantity = order.quantity
        notice.due = due_date(floor, order)
    if floor.logged + 4 * floor.margin > len(floor.log):
        floor.status = Status.GROW.value
    if floor.urgent & (1 << kind):
        floor.news = True
        floor.winding_up = True
        if kind < Note.START:
            schedule(floor, floor.now, Event.ALARM.value, FOR_NEWS)
