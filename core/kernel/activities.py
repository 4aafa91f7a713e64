"""Timed work and the people it needs. An activity's clock runs while its team is there and its machine is fit."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.chains import append, remove
from floorsweep.core.kernel.codes import NEVER, NONE, Duty, Event, Note, Phase, Share
from floorsweep.core.kernel.event_log import note
from floorsweep.core.kernel.events import clear_machine_clock, schedule, set_machine_clock, wake_crew, wake_station
from floorsweep.core.kernel.free_workers import set_free, set_unfree, speed_at
from floorsweep.core.kernel.state import Activity, Floor, Machine, Worker
from floorsweep.core.kernel.tallies import count, shift


@inlined
def _show(floor: Floor, machine: Machine, index: int, state: int) -> None:
    count(floor, machine.gauges + machine.state, floor.now - machine.since)
    machine.state = state
    machine.since = floor.now
    job = machine.job if machine.jobs > 0 else NONE
    note(floor, Note.MACHINE.value, machine.station, index, job, NONE, state)


@inlined
def restate(floor: Floor, index: int) -> None:
    """Work out a machine's state, and whether it can take a job."""
    machine = floor.machines[index]
    station = floor.stations[machine.station]
    idle = machine.jobs == 0 and machine.down == 0 and not (station.closed or machine.stopped)
    if idle != machine.idle:
        machine.idle = idle
        if idle:
            machine.freed = floor.now
            append(station.idle, floor.machines, index)
        else:
            remove(station.idle, floor.machines, index)
        if station.waiting > 0 or station.offer != NONE or station.buffer == 0 or station.side_gates > 0:
            wake_station(floor, machine.station)
    activity = floor.activities[index]
    if machine.down > 0:
        _show(floor, machine, index, Share.DOWN.value)
    elif machine.stopped:
        _show(floor, machine, index, Share.OFF.value)
    elif machine.jobs == 0:
        _show(floor, machine, index, Share.OFF.value if station.resting else Share.IDLE.value)
    elif activity.phase == Phase.NONE:
        _show(floor, machine, index, Share.BLOCKED.value)
    elif machine.travelling:
        _show(floor, machine, index, Share.BUSY.value)
    elif activity.due == NEVER:
        _show(floor, machine, index, Share.OFF.value if station.resting else Share.WAITING.value)


@inlined
def set_duty(floor: Floor, index: int, state: int) -> None:
    worker = floor.workers[index]
    count(floor, floor.crews[worker.crew].gauges + worker.state, floor.now - worker.since)
    worker.state = state
    worker.since = floor.now
    machine = NONE if worker.activity == NONE else floor.activities[worker.activity].machine
    note(floor, Note.WORKER.value, worker.station, machine, NONE, index, state)


@inlined
def walk_time(floor: Floor, worker: Worker, station: int) -> int:
    """Along the aisles, which run parallel to the axes."""
    pace = floor.crews[worker.crew].pace
    if pace == 0 or worker.station == NONE:
        return 0
    here = floor.stations[worker.station]
    there = floor.stations[station]
    return int(pace * (abs(here.x - there.x) + abs(here.y - there.y)) + 0.5)


@inlined
def begin_working(floor: Floor, index: int) -> None:
    """A worker is at the machine. Helpers do not count toward the hands that the work needs."""
    worker = floor.workers[index]
    if worker.gain == 0:
        floor.activities[worker.activity].present += 1
    set_duty(floor, index, Duty.WORKING.value)


@inlined
def join(floor: Floor, index: int, task: int) -> None:
    """A free worker takes up an activity, and walks there if need be."""
    worker = floor.workers[index]
    activity = floor.activities[task]
    station = floor.machines[activity.machine].station
    set_unfree(floor, index)
    if worker.gain > 0:
        append(activity.helpers, floor.workers, index)
    else:
        append(activity.team, floor.workers, index)
    walk = walk_time(floor, worker, station)
    worker.activity = task
    worker.station = station
    if walk > 0:
        worker.due = floor.now + walk
        schedule(floor, worker.due, Event.WALK.value, index)
        set_duty(floor, index, Duty.WALKING.value)
    else:
        begin_working(floor, index)


@inlined
def dismiss(floor: Floor, index: int) -> None:
    worker = floor.workers[index]
    activity = floor.activities[worker.activity]
    crew = floor.crews[worker.crew]
    if worker.gain > 0:
        remove(activity.helpers, floor.workers, index)
    else:
        remove(activity.team, floor.workers, index)
    if worker.state == Duty.WORKING and worker.gain == 0:
        activity.present -= 1
    worker.activity = NONE
    worker.due = NEVER
    worker.gain = 0.0
    if worker.on_shift:
        set_free(floor, index)
        set_duty(floor, index, Duty.IDLE.value)
        wake_crew(floor, worker.crew)
    else:
        shift(floor, crew.gauges + Duty.OVERTIME.value, -1)
        set_duty(floor, index, Duty.AWAY.value)


@inlined
def disband(floor: Floor, activity: Activity) -> None:
    while activity.team.size + activity.helpers.size > 0:
        dismiss(floor, activity.team.first if activity.team.size > 0 else activity.helpers.first)


@compiled
def _schedule_wear(floor: Floor, machine: Machine, duration: int) -> None:
    for index in range(machine.first_mode, machine.first_mode + machine.modes):
        mode = floor.modes[index]
        if mode.on_busy_clock and mode.left <= machine.age + duration:
            mode.due = floor.now + max(mode.left - machine.age, 0)
            schedule(floor, mode.due, floor.failure_event, index)


@inlined
def _speed(floor: Floor, activity: Activity, station: int) -> float:
    """That of the team's slowest, and what the helpers add."""
    speed = float(NEVER) if activity.team.size > 0 else 1.0
    member = activity.team.first
    while member != NONE:
        speed = min(speed, speed_at(floor, floor.workers[member], station))
        member = floor.workers[member].next
    gain = 1.0
    member = activity.helpers.first
    while member != NONE:
        if floor.workers[member].state == Duty.WORKING:
            gain += floor.workers[member].gain
        member = floor.workers[member].next
    return speed * gain


@inlined
def run(floor: Floor, index: int) -> None:
    activity = floor.activities[index]
    machine = floor.machines[activity.machine]
    duration = activity.left
    activity.speed = 1.0
    if activity.team.size + activity.helpers.size > 0:
        activity.speed = _speed(floor, activity, machine.station)
        duration = int(duration / activity.speed + 0.5)
    activity.started = floor.now
    activity.due = floor.now + duration
    setting_up = activity.phase == Phase.SETUP
    if activity.phase != Phase.REPAIR:
        set_machine_clock(floor, index, activity.due, Event.SETUP.value if setting_up else Event.COMPLETION.value)
        _show(floor, machine, activity.machine, Share.SETUP.value if setting_up else Share.BUSY.value)
        if machine.age + duration >= machine.wear_limit and not setting_up:
            _schedule_wear(floor, machine, duration)
    else:
        schedule(floor, activity.due, Event.COMPLETION.value, index)


@inlined
def stop_clock(floor: Floor, activity: Activity, machine: Machine) -> None:
    if activity.phase != Phase.SETUP and activity.phase != Phase.REPAIR:
        machine.age += floor.now - activity.started
    activity.due = NEVER


@compiled
def halt(floor: Floor, activity: Activity) -> None:
    """Stop the clock early, keeping the work that is left."""
    if activity.due == NEVER:
        return
    activity.left = int((activity.due - floor.now) * activity.speed + 0.5)
    machine = floor.machines[activity.machine]
    stop_clock(floor, activity, machine)
    if activity.phase != Phase.REPAIR:
        clear_machine_clock(floor, activity.machine)
        for index in range(machine.first_mode, machine.first_mode + machine.modes):
            if floor.modes[index].on_busy_clock:
                floor.modes[index].due = NEVER


@compiled
def set_calling(floor: Floor, index: int, calling: bool) -> None:
    activity = floor.activities[index]
    if calling and not activity.calling:
        activity.since = floor.now
        append(floor.crews[activity.crew].calls, floor.activities, index)
    elif activity.calling and not calling:
        remove(floor.crews[activity.crew].calls, floor.activities, index)
    activity.calling = calling
    if calling:
        wake_crew(floor, activity.crew)


@compiled
def _release_idle_team(floor: Floor, activity: Activity, held: bool) -> None:
    """Let go of the workers who have no reason to stay. Work is `held` while its machine is not fit to run."""
    machine = floor.machines[activity.machine]
    station = floor.stations[machine.station]
    short = activity.team.size < activity.hands
    needed_elsewhere = held and (station.closed or machine.stopped or floor.crews[activity.crew].repairs)
    no_partner = short and station.qualified < activity.hands
    member = activity.team.first
    while member != NONE:
        following = floor.workers[member].next
        goes_home = (held or short) and not floor.workers[member].on_shift
        if needed_elsewhere or no_partner or goes_home:
            dismiss(floor, member)
        member = following


@compiled
def _wait(floor: Floor, index: int, held: bool) -> None:
    """Pause an activity, and call for the workers it lacks."""
    activity = floor.activities[index]
    halt(floor, activity)
    if activity.team.size > 0 and not floor.machines[activity.machine].travelling:
        _release_idle_team(floor, activity, held)
    set_calling(floor, index, not held and activity.team.size < activity.hands)
    if activity.phase != Phase.REPAIR:
        restate(floor, activity.machine)


@compiled
def refresh(floor: Floor, index: int) -> None:
    """Start, resume or pause an activity, after a change to its team or its machine."""
    activity = floor.activities[index]
    machine = floor.machines[activity.machine]
    station = floor.stations[machine.station]
    off_shift = station.closed and not station.finishes
    unfit = machine.down > 0 or machine.stopped or machine.travelling or off_shift
    held = unfit and activity.phase != Phase.REPAIR
    if held or activity.present < activity.hands:
        _wait(floor, index, held)
    elif activity.due == NEVER or activity.speed != _speed(floor, activity, machine.station):
        halt(floor, activity)
        set_calling(floor, index, False)
        run(floor, index)


@compiled
def update_machine(floor: Floor, index: int) -> None:
    """After a change to whether it is fit to work."""
    if floor.activities[index].phase == Phase.NONE:
        restate(floor, index)
    else:
        refresh(floor, index)


@inlined
def prepare(floor: Floor, activity: Activity, phase: int, time: int, dist: int, crew: int, hands: int) -> None:
    """Give an activity its next phase. The team stays if the phase is for the same crew."""
    if crew != activity.crew:
        disband(floor, activity)
    activity.phase = phase
    activity.left = time
    activity.drawn = time
    activity.dist = dist
    activity.crew = crew
    activity.hands = 0 if crew == NONE else hands
