"""The log of what happens, kept only while someone listens."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import NONE, Event, Note, Status
from floorsweep.core.kernel.events import schedule
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.tallies import due_date


@inlined
def note(floor: Floor, kind: int, station: int, machine: int, job: int, worker: int, value: int) -> None:
    if floor.listening & (1 << kind):
        _write(floor, kind, station, machine, job, worker, value)


@compiled
def _write(floor: Floor, kind: int, station: int, machine: int, job: int, worker: int, value: int) -> None:
    if station != NONE and floor.stations[station].ignored & (1 << kind):
        return
    notice = floor.log[floor.logged]
    floor.logged += 1
    notice.time, notice.kind, notice.value = floor.now, kind, value
    notice.station, notice.machine, notice.worker = station, machine, worker
    notice.order = notice.serial = notice.product = notice.due = NONE
    # The job that led a batch can be gone while the rest still block the machine.
    if job != NONE and (kind != Note.MACHINE or floor.jobs[job].holder == machine):
        row = floor.jobs[job]
        notice.order, notice.serial, notice.product = row.number, row.serial, row.product
        order = floor.orders[row.order]
        notice.quantity = order.quantity
        notice.due = due_date(floor, order)
    if floor.logged + 4 * floor.margin > len(floor.log):
        floor.status = Status.GROW.value
    if floor.urgent & (1 << kind):
        floor.news = floor.winding_up = True
        if kind < Note.START:
            schedule(floor, floor.now, Event.ALARM.value, 0)
