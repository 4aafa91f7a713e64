"""Machines going down and coming back: failures, planned maintenance and scheduled outages."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.activities import disband, halt, prepare, refresh, update_machine
from floorsweep.core.kernel.codes import NEVER, NONE, Cause, Fate, Note, Phase
from floorsweep.core.kernel.draws import draw
from floorsweep.core.kernel.event_log import note
from floorsweep.core.kernel.events import schedule
from floorsweep.core.kernel.operations import scrap_work
from floorsweep.core.kernel.state import Floor, Machine, Mode
from floorsweep.core.kernel.timetables import (
    REPAIR,
    end_of_outage,
    expect_first_stop,
    expect_next_stop,
    find_wear_limit,
    set_timetable,
    stop_bits,
    waits_for_window,
)


@inlined
def _is_calendar_failure(mode: Mode) -> bool:
    return mode.cause == Cause.FAILURE and not mode.on_busy_clock


@compiled
def _set_down(floor: Floor, index: int, change: int) -> None:
    """Add or remove a cause of being down. Calendar clocks stand still meanwhile."""
    machine = floor.machines[index]
    machine.down += change
    for row in range(machine.first_mode, machine.first_mode + machine.modes):
        mode = floor.modes[row]
        if not _is_calendar_failure(mode):
            continue
        if machine.down > 0 and mode.due != NEVER:
            mode.left = mode.due - floor.now
            mode.due = NEVER
        elif machine.down == 0 and mode.left != NEVER:
            mode.due = floor.now + mode.left
            schedule(floor, mode.due, floor.failure_event, row)
    update_machine(floor, index)


@compiled
def _stop(floor: Floor, index: int) -> None:
    mode = floor.modes[index]
    machine = floor.machines[mode.machine]
    work = floor.activities[mode.machine]
    interrupted = work.phase == Phase.PROCESS and (work.due != NEVER or work.left < work.drawn)
    note(floor, Note.FAIL.value, machine.station, mode.machine, NONE, NONE, index)
    halt(floor, work)
    _set_down(floor, mode.machine, 1)
    if interrupted and mode.fate == Fate.RESTART:
        work.left = work.drawn
    elif interrupted and mode.fate == Fate.SCRAP:
        scrap_work(floor, mode.machine)
        begin_deferred(floor, machine)
    if mode.cause == Cause.OUTAGE:
        time = end_of_outage(floor, mode) - floor.now
    else:
        time = draw(floor, mode.repair, stop_bits(floor, mode, REPAIR))
    repair = len(floor.machines) + index
    prepare(floor, floor.activities[repair], Phase.REPAIR.value, time, mode.repair, mode.crew, 1)
    refresh(floor, repair)


@compiled
def on_stoppage(floor: Floor, index: int) -> None:
    mode = floor.modes[index]
    machine = floor.machines[mode.machine]
    mode.due = NEVER
    mode.left = NEVER
    if mode.on_busy_clock:
        find_wear_limit(floor, machine)
    if mode.cause == Cause.MAINTENANCE and floor.activities[mode.machine].phase != Phase.NONE:
        mode.deferred = True
        machine.deferred += 1
    else:
        _stop(floor, index)


@compiled
def begin_deferred(floor: Floor, machine: Machine) -> None:
    """Start the maintenance that waited for the job in hand."""
    machine.deferred = 0
    for index in range(machine.first_mode, machine.first_mode + machine.modes):
        if floor.modes[index].deferred:
            floor.modes[index].deferred = False
            floor.modes[index].due = floor.now
            schedule(floor, floor.now, floor.failure_event, index)


@inlined
def _is_under_way(floor: Floor, index: int) -> bool:
    return floor.modes[index].deferred or floor.activities[len(floor.machines) + index].phase != Phase.NONE


@compiled
def _renew(floor: Floor, service: Mode) -> None:
    """Give a new life to the failures that this maintenance renews."""
    for row in range(service.first_renewed, service.first_renewed + service.renewed):
        index = floor.machines[service.machine].first_mode + floor.indices[row].value
        if not _is_under_way(floor, index) and not waits_for_window(floor, floor.modes[index]):
            expect_next_stop(floor, index)


@compiled
def begin_dates(floor: Floor) -> None:
    """The automatic warm-up is over, and the dates and ages that the study gives count from now."""
    floor.origin = floor.now
    for index in range(len(floor.modes)):
        mode = floor.modes[index]
        if not mode.dated:
            continue
        set_timetable(floor, mode)
        if _is_under_way(floor, index):
            continue
        if mode.on_busy_clock:
            halt(floor, floor.activities[mode.machine])  # which brings the machine's age up to date
        expect_first_stop(floor, index)
        update_machine(floor, mode.machine)


@compiled
def on_repaired(floor: Floor, repair: int) -> None:
    activity = floor.activities[repair]
    activity.phase = Phase.NONE.value
    activity.due = NEVER
    disband(floor, activity)
    index = repair - len(floor.machines)
    note(floor, Note.REPAIR.value, floor.machines[activity.machine].station, activity.machine, NONE, NONE, index)
    expect_next_stop(floor, index)
    _renew(floor, floor.modes[index])
    _set_down(floor, activity.machine, -1)
