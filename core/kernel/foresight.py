"""Forgetting the future: drawing every pending time again, given the time that has already gone by."""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.activities import halt, refresh
from floorsweep.core.kernel.codes import NEVER, NONE, Cause, Phase
from floorsweep.core.kernel.draws import mix
from floorsweep.core.kernel.events import schedule, set_arrival
from floorsweep.core.kernel.lives import remainder
from floorsweep.core.kernel.routes import step_time
from floorsweep.core.kernel.state import Floor, Mode
from floorsweep.core.kernel.timetables import find_wear_limit


@compiled
def _life_left(floor: Floor, mode: Mode) -> int:
    if mode.on_busy_clock:
        return mode.left - floor.machines[mode.machine].age
    if mode.due == NEVER:  # its clock stands still
        return mode.left
    return mode.due - floor.now


@compiled
def _redraw_jobs(floor: Floor) -> None:
    for index in range(floor.used_jobs):
        job = floor.jobs[index]
        if job.order != NONE:
            job.seed = mix(job.seed, floor.luck >> 2)
            job.drawn = step_time(floor, job.seed, job.step)


@compiled
def _redraw_failures(floor: Floor, bits: int) -> None:
    for index in range(len(floor.modes)):
        mode = floor.modes[index]
        machine = floor.machines[mode.machine]
        if mode.cause == Cause.FAILURE and mode.left != NEVER:
            spent = mode.life - _life_left(floor, mode)
            mode.left = remainder(floor, mode.between, spent, mix(bits, index))
            mode.life = spent + mode.left
            if mode.on_busy_clock:
                mode.left += machine.age
                find_wear_limit(floor, machine)
            elif mode.due != NEVER:
                mode.due = floor.now + mode.left
                schedule(floor, mode.due, floor.failure_event, index)


@compiled
def redraw(floor: Floor, luck: int) -> None:
    """Change to another future. What policies are shown stays: known times, the order book, planned stops."""
    floor.stream = mix(floor.stream, luck)
    floor.luck = floor.stream
    if not floor.times_known:
        _redraw_jobs(floor)
    for index in range(len(floor.activities)):
        activity = floor.activities[index]
        if activity.phase != Phase.NONE:
            halt(floor, activity)
            if activity.dist != NONE and not (floor.times_known and activity.phase == Phase.PROCESS):
                spent = activity.drawn - activity.left
                activity.left = remainder(floor, activity.dist, spent, mix(mix(floor.luck, -2), index))
                activity.drawn = spent + activity.left
    _redraw_failures(floor, mix(floor.luck, -3))
    for index in range(len(floor.activities)):
        if floor.activities[index].phase != Phase.NONE:
            refresh(floor, index)
    if floor.interarrival != NONE and floor.next_booking == len(floor.book):
        gap = remainder(floor, floor.interarrival, floor.now - floor.last_arrival, mix(floor.luck, -4))
        set_arrival(floor, floor.now + gap)
