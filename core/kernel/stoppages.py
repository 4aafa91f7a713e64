"""Machines going down and coming back: failures, planned maintenance and scheduled outages."""

from floorsweep.core.jit import compiled, inlined
from floorsweep.core.kernel.activities import disband, halt, prepare, refresh, update_machine
from floorsweep.core.kernel.agenda import schedule
from floorsweep.core.kernel.codes import NEVER, NONE, Cause, Fate, Note, Phase
from floorsweep.core.kernel.draws import draw, mix
from floorsweep.core.kernel.notes import note
from floorsweep.core.kernel.operations import scrap_work
from floorsweep.core.kernel.state import Floor, Machine, Mode


@inlined
def _bits(floor: Floor, mode: Mode, offset: int) -> int:
    return mix(mix(floor.stream, mode.salt), 2 * mode.count + offset)


@inlined
def _is_calendar_failure(mode: Mode) -> bool:
    return mode.cause == Cause.FAILURE and not mode.on_busy_clock


@compiled
def find_wear_limit(floor: Floor, machine: Machine) -> None:
    machine.wear_limit = NEVER
    for index in range(machine.first_mode, machine.first_mode + machine.modes):
        if floor.modes[index].on_busy_clock:
            machine.wear_limit = min(machine.wear_limit, floor.modes[index].left)


@compiled
def arm(floor: Floor, index: int) -> None:
    """Set up a mode's next stop."""
    mode = floor.modes[index]
    machine = floor.machines[mode.machine]
    if mode.cause == Cause.OUTAGE:
        if 2 * mode.count < mode.times:
            mode.due = floor.indices[mode.first_time + 2 * mode.count].value
    elif mode.cause == Cause.MAINTENANCE and not mode.on_busy_clock:
        every = floor.dists[mode.between].mean  # it keeps to its timetable, and skips a date missed while under way
        mode.due = mode.first_time
        if mode.count > 0:
            mode.due += ((floor.now - mode.first_time) // every + 1) * every
    else:
        mode.left = mode.life = max(draw(floor, mode.between, _bits(floor, mode, 0)), 1)
        if mode.on_busy_clock:
            mode.left += machine.age
            find_wear_limit(floor, machine)
        elif machine.down == 0:
            mode.due = floor.now + mode.left
    if mode.down_at_start and mode.count == 0:
        mode.due = 0
    if mode.due != NEVER:
        schedule(floor, mode.due, floor.failure_event, index)


@compiled
def _set_down(floor: Floor, index: int, change: int) -> None:
    """Add or remove a cause of being down. Calendar clocks stand still meanwhile."""
    machine = floor.machines[index]
    machine.down += change
    for row in range(machine.first_mode, machine.first_mode + machine.modes):
        mode = floor.modes[row]
        if _is_calendar_failure(mode) and machine.down > 0 and mode.due != NEVER:
            mode.left, mode.due = mode.due - floor.now, NEVER
        elif _is_calendar_failure(mode) and machine.down == 0:
            mode.due = floor.now + mode.left
            schedule(floor, mode.due, floor.failure_event, row)
    update_machine(floor, index)


@compiled
def _stop(floor: Floor, index: int) -> None:
    mode = floor.modes[index]
    machine, work = floor.machines[mode.machine], floor.activities[mode.machine]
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
        time = floor.indices[mode.first_time + 2 * mode.count + 1].value - floor.now
    else:
        time = draw(floor, mode.repair, _bits(floor, mode, 1))
    repair = len(floor.machines) + index
    prepare(floor, floor.activities[repair], Phase.REPAIR.value, time, mode.repair, mode.crew, 1)
    refresh(floor, repair)


@compiled
def on_stoppage(floor: Floor, index: int) -> None:
    mode = floor.modes[index]
    machine = floor.machines[mode.machine]
    mode.due = mode.left = NEVER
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


@compiled
def on_repaired(floor: Floor, repair: int) -> None:
    activity = floor.activities[repair]
    activity.phase, activity.due = Phase.NONE.value, NEVER
    disband(floor, activity)
    index = repair - len(floor.machines)
    note(floor, Note.REPAIR.value, floor.machines[activity.machine].station, activity.machine, NONE, NONE, index)
    floor.modes[index].count += 1
    arm(floor, index)
    _set_down(floor, activity.machine, -1)
