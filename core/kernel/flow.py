"""Jobs moving: from the backlog or a machine, through a gate, into a buffer."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.activities import disband, restate
from floorsweep.core.kernel.chains import append, head, precedes, pull, push, remove
from floorsweep.core.kernel.codes import NEVER, NONE, OUTSIDE, Event, Note, Share, Status
from floorsweep.core.kernel.event_log import note
from floorsweep.core.kernel.events import schedule, wake_station
from floorsweep.core.kernel.orders import backlog_gate, draw_order, enter, is_finite, launch_parts, launch_unit
from floorsweep.core.kernel.pallets import free_pallet
from floorsweep.core.kernel.routes import known_time, take_step
from floorsweep.core.kernel.scores import queue_key
from floorsweep.core.kernel.state import Floor, Job, Station
from floorsweep.core.kernel.tallies import shift

MOST_SPINS = 1_000_000  # jobs that endless supply may offer in one instant


@inlined
def has_room(station: Station) -> bool:
    """Without a buffer, a job may only book a free machine; it stays where it is until that machine starts it."""
    return station.places < (station.buffer if station.buffer > 0 else station.idle.size * station.batch_size)


@compiled
def _free_vehicle(floor: Floor, machine: int) -> None:
    disband(floor, floor.activities[machine])


@inlined
def lift(floor: Floor, index: int) -> None:
    """Take a job from where it has been until now."""
    job = floor.jobs[index]
    holder = job.holder
    job.holder = NONE
    if holder == OUTSIDE:
        enter(floor, index)
    elif holder != NONE:
        machine = floor.machines[holder]
        machine.jobs -= 1
        note(floor, Note.LEAVE.value, machine.station, holder, index, NONE, 0)
        if job.pallet != NONE and job.pallet == floor.stations[machine.station].frees_pallet:
            free_pallet(floor, job)
        if floor.activities[holder].team.size > 0 and machine.jobs == 0:
            _free_vehicle(floor, holder)
        restate(floor, holder)


@inlined
def _shelve(floor: Floor, station: Station, job: Job, index: int) -> None:
    """A job is ready to be started."""
    job.key = queue_key(floor, station, index)
    push(floor.shelves[job.shelf].jobs, floor.jobs, index, station.keyed)
    note(floor, Note.QUEUE.value, job.station, NONE, index, NONE, -job.rank)
    station.waiting += 1
    station.work += job.time
    if station.batch_size > 1:
        _await_batch(floor, station, index)
    if station.idle.size > 0:
        wake_station(floor, job.station)


@compiled
def _await_batch(floor: Floor, station: Station, index: int) -> None:
    job = floor.jobs[index]
    if job.holder == OUTSIDE:
        floor.booked += 1
        if floor.endless:
            floor.admitting = True
    if station.batch_wait != NEVER:
        job.due = max(job.since + station.batch_wait, floor.now)
        schedule(floor, job.due, Event.RIPE.value, index)
    elif station.batch_min > 1 and is_finite(floor):
        job.filling = True
        floor.winding_up = True
        if not floor.shelves[job.shelf].filling:
            floor.shelves[job.shelf].filling = True
            append(floor.filling, floor.shelves, job.shelf)


@compiled
def _ride(floor: Floor, station: Station, index: int) -> None:
    schedule(floor, max(floor.jobs[index].since + station.transit, floor.now), Event.TRANSIT.value, index)


@inlined
def give_place(floor: Floor, index: int, since: int) -> None:
    """Give a job a place at the station of its step."""
    job = floor.jobs[index]
    station = floor.stations[job.station]
    station.places += 1
    if station.buffer > 0:
        lift(floor, index)
        job.since = since
        shift(floor, station.gauges + Share.QUEUE.value, 1)
    if station.transit > 0:
        _ride(floor, station, index)
    else:
        _shelve(floor, station, job, index)


@compiled
def on_transit(floor: Floor, index: int) -> None:
    job = floor.jobs[index]
    job.since = floor.now
    _shelve(floor, floor.stations[job.station], job, index)


@inlined
def _is_offered_to(floor: Floor, station: Station, job: Job) -> bool:
    """Endless supply takes no place in a buffer, unless it must ride a conveyor or fill a batch."""
    return floor.on_offer and job.number >= 0 and station.transit == 0 and station.batch_size == 1


@inlined
def _accepts(floor: Floor, step: int, job: Job) -> bool:
    index = floor.steps[step].station
    station = floor.stations[index]
    blocked = floor.gates[index].blocked
    if job.holder != OUTSIDE:
        return has_room(station) and (blocked.size == 0 or floor.jobs[blocked.first].since >= job.since)
    if _is_offered_to(floor, station, job):
        return station.offer == NONE and (station.idle.size > 0 or job.choices == 1)
    batch_filled = floor.shelves[floor.steps[step].shelf].jobs.size >= station.batch_size
    if floor.on_offer and job.number >= 0 and station.transit == 0 and batch_filled:
        return False
    return has_room(station) and _longest_blocked(floor, index) == NONE


@inlined
def _longest_blocked(floor: Floor, index: int) -> int:
    station = floor.stations[index]
    first = floor.gates[index].blocked.first
    for row in range(station.first_side_gate, station.first_side_gate + station.side_gates):
        other = floor.gates[floor.indices[row].value].blocked.first
        if other != NONE and (first == NONE or floor.jobs[other].since < floor.jobs[first].since):
            first = other
    return first


@inlined
def _way_in(floor: Floor, job: Job) -> int:
    if job.choices > 1:
        return _best_alternative(floor, job)
    return job.step if _accepts(floor, job.step, job) else NONE


@compiled
def _best_alternative(floor: Floor, job: Job) -> int:
    """Of the alternatives that accept the job now, the step at which it would finish soonest; or NONE."""
    best = NONE
    soonest = 0.0
    for step in range(job.step, job.step + job.choices):
        if _accepts(floor, step, job):
            station = floor.stations[floor.steps[step].station]
            time = known_time(floor, job.seed, step)
            ahead = max(station.places + 1 - station.idle.size * station.batch_size, 0)
            finish = station.transit + time + ahead * time / (station.machines * station.batch_size)
            if best == NONE or finish < soonest:
                best = step
                soonest = finish
    return best


@compiled
def _divert(floor: Floor, index: int, step: int) -> None:
    """Settle which of its alternatives a job takes."""
    job = floor.jobs[index]
    take_step(floor, job, step)
    job.choices = 1
    if job.holder != OUTSIDE:
        note(floor, Note.BOUND.value, NONE, job.holder, index, NONE, job.station)


@inlined
def let_in(floor: Floor, index: int) -> None:
    """Give a station's free places to the jobs blocked longest, and the rest to the backlog."""
    station = floor.stations[index]
    while has_room(station):
        first = _longest_blocked(floor, index)
        if first == NONE:
            if floor.gates[index].backlog.size > 0 or station.side_gates > 0:
                floor.admitting = True
            return
        job = floor.jobs[first]
        step = floor.steps[job.step]
        remove(floor.gates[step.gate].blocked, floor.jobs, first)
        if step.choices > 1:
            _divert(floor, first, _best_alternative(floor, job))
        give_place(floor, first, floor.now)


@inlined
def _set_off(floor: Floor, index: int) -> None:
    """A finished job is bound for the station of its step."""
    job = floor.jobs[index]
    job.since = floor.now
    note(floor, Note.BOUND.value, NONE, job.holder, index, NONE, floor.steps[job.step].gate)
    if floor.stations[job.station].takes_pallet != NONE:
        free_pallet(floor, job)  # rework that goes back this far waits for a pallet like any other job


@compiled
def _come_back(floor: Floor, index: int) -> bool:
    """Place a job that may go to the very station that it is leaving. Returns whether it is such a job.

    It cannot wait for room there, since it holds the machine that would make room. So if no alternative takes it, it
    changes places with the next job.
    """
    job = floor.jobs[index]
    here = floor.machines[job.holder].station
    own = NONE
    for step in range(job.step, job.step + job.choices):
        if floor.steps[step].station == here:
            own = step
    if own == NONE or floor.stations[here].buffer == NEVER:
        return False
    way = _best_alternative(floor, job)
    _divert(floor, index, own if way == NONE else way)
    if way == NONE:
        lift(floor, index)
    give_place(floor, index, floor.now)
    return True


@inlined
def forward(floor: Floor, index: int) -> None:
    """A finished job goes to its next station, or blocks its machine."""
    job = floor.jobs[index]
    step = floor.steps[job.step]
    gate = floor.gates[step.gate]
    station = floor.stations[step.station]
    _set_off(floor, index)
    if station.side_gates == 0 and gate.blocked.size == 0 and has_room(station):
        give_place(floor, index, floor.now)
        return
    here = floor.machines[job.holder].station
    if (here == step.station or step.choices > 1) and _come_back(floor, index):
        return
    append(gate.blocked, floor.jobs, index)
    if station.side_gates > 0:
        for choice in range(job.step, job.step + step.choices):
            wake_station(floor, floor.steps[choice].station)
    else:
        note(floor, Note.BLOCK.value, here, job.holder, index, NONE, 1)


@inlined
def _leave_backlog(floor: Floor, index: int) -> None:
    job = floor.jobs[index]
    place = backlog_gate(floor, job)
    pull(floor.gates[place].backlog, floor.jobs, index)
    if floor.gates[place].backlog.size == 0:
        remove(floor.backlogs, floor.gates, place)
    floor.admitting = floor.backlogs.size > 0
    job.rank = -floor.orders[job.order].priority
    if not job.admitted:
        job.admitted = True
        floor.cards += 1
        note(floor, Note.ADMIT.value, NONE, NONE, index, NONE, 0)
        if floor.orders[job.order].launched < floor.orders[job.order].quantity:
            launch_unit(floor, job.order)


@inlined
def _bring_to(floor: Floor, index: int, step: int) -> None:
    """A job from the backlog goes to its first station."""
    job = floor.jobs[index]
    if job.choices > 1:
        _divert(floor, index, step)
    place = floor.steps[step].station
    station = floor.stations[place]
    if _is_offered_to(floor, station, job):
        station.offer = index
        if station.idle.size > 0:
            wake_station(floor, place)
    else:
        give_place(floor, index, floor.now)


@inlined
def admit(floor: Floor) -> None:
    """Let in the first job of the backlog that `wip_limit` and its buffer allow, if there is one."""
    if floor.endless and floor.outside == floor.booked:
        floor.spins += 1
        if floor.spins > MOST_SPINS:
            floor.status = Status.ENDLESS_INSTANT.value
            return
        draw_order(floor)
    best = NONE
    step = NONE
    place = floor.backlogs.first
    while place != NONE:
        first = head(floor.gates[place].backlog, floor.jobs)
        job = floor.jobs[first]
        within_limit = job.admitted or floor.cards < floor.wip_limit
        if within_limit and (best == NONE or precedes(job, floor.jobs[best])):
            way = job.step if job.missing > 0 else _way_in(floor, job)
            if way != NONE:
                best = first
                step = way
        place = floor.gates[place].next
    if best == NONE:
        floor.admitting = False
        return
    _leave_backlog(floor, best)
    if floor.jobs[best].missing > 0:
        floor.outside -= 1
        launch_parts(floor, best)
    else:
        _bring_to(floor, best, step)
