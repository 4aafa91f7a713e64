"""What policies see of a task. Every feature is in microseconds, a pure number counting as that many minutes."""

import math

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.activities import walk_time
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Feature, Phase, Share, Total
from floorsweep.core.kernel.routes import known_time, route_work
from floorsweep.core.kernel.state import Floor, Job, Policy, Station, Task
from floorsweep.core.kernel.tallies import due_date

FAR = 1e9 * TICKS_PER_MINUTE  # how far off the due date is when there is none


@inlined
def setup_between(floor: Floor, station: Station, last: int, product: int) -> int:
    """The distribution of the setup from one product to another, or NONE."""
    if station.setups == NONE or last in (NONE, product):
        return NONE
    if station.setup_width == 0:
        return station.setups
    row = floor.indices[station.setup_classes + last].value
    column = floor.indices[station.setup_classes + product].value
    return floor.indices[station.setups + row * station.setup_width + column].value


@compiled
def least_setup(floor: Floor, station: Station, product: int) -> tuple[int, int]:
    """The free machine with the shortest planned setup, and that time. One that last ran the product goes first."""
    best = station.idle.first
    least = NEVER
    index = best
    while index != NONE:
        machine = floor.machines[index]
        if machine.product == product:
            return index, 0
        setup = setup_between(floor, station, machine.product, product)
        time = 0 if setup == NONE else floor.dists[setup].mean
        if time < least:
            best = index
            least = time
        index = machine.next
    return best, least


@inlined
def _until_due(floor: Floor, job: Job, now: int) -> float:
    due = due_date(floor, floor.orders[job.order])
    return FAR if due == NEVER else float(due - now)


@inlined
def waited(floor: Floor, job: Job, now: int) -> float:
    is_only_offered = floor.orders[job.order].arrival == NEVER
    since = floor.now if is_only_offered else job.since
    return float(now - since)


@inlined
def job_feature(floor: Floor, feature: int, job: Job, now: int) -> float:
    """Features of the job alone. With `now` fixed, each stays the same while the job waits."""
    if feature == Feature.WAITED:
        return waited(floor, job, now)
    if feature == Feature.TIME:
        return float(job.time)
    if feature == Feature.DUE:
        return _until_due(floor, job, now)
    if feature == Feature.AGE:
        return float(now - min(floor.orders[job.order].arrival, floor.now))
    if feature == Feature.WORK_LEFT:
        return float(job.time + job.work_after)
    if feature == Feature.SLACK:
        return _until_due(floor, job, now) - job.time - job.work_after
    if feature == Feature.STEPS_LEFT:
        return float((job.steps_after + 1) * TICKS_PER_MINUTE)
    if feature == Feature.TOTAL_WORK:
        return float(route_work(floor, job.seed, job.product))
    if feature == Feature.TOTAL_STEPS:
        return float(floor.products[job.product].steps * TICKS_PER_MINUTE)
    if feature == Feature.QUANTITY:
        return float(floor.orders[job.order].quantity * TICKS_PER_MINUTE)
    return 0.0 if job.following == NONE else float(known_time(floor, job.seed, job.following))


@compiled
def _urgency(floor: Floor, feature: int, policy: Policy, job: Job, station: Station) -> float:
    """Due-date indices; lower is more urgent. ATC and COVERT follow Vepsalainen and Morton (1987)."""
    time = max(job.time, 1)
    due = _until_due(floor, job, floor.now)
    work = time + job.work_after
    if feature == Feature.CRITICAL_RATIO:
        return due / work
    if feature == Feature.ATC:
        slack = max(due - work - policy.b * job.work_after, 0.0)
        typical = max(station.work / station.waiting, 1.0) if station.waiting else float(time)
        return math.log(time / TICKS_PER_MINUTE) + slack / (policy.k * typical)
    expected_wait = policy.k * policy.b * work
    chance_of_being_late = max(1 - max(due - work, 0.0) / expected_wait, 0.0)
    return -chance_of_being_late * TICKS_PER_MINUTE / time


@compiled
def _utilization(floor: Floor, station: Station) -> float:
    busy = floor.gauges[station.gauges + Share.BUSY.value].area
    for index in range(station.first_machine, station.first_machine + station.machines):
        if floor.machines[index].state == Share.BUSY:
            busy += floor.now - floor.machines[index].since
    return busy / station.machines / max(floor.now, 1)


@compiled
def _until_free(floor: Floor, station: Station) -> int:
    """By the times that policies see. Work that has overrun them, or stands still, is taken to end at once."""
    if station.idle.size > 0:
        return 0
    soonest = NEVER
    for index in range(station.first_machine, station.first_machine + station.machines):
        activity = floor.activities[index]
        left = 0
        if activity.due != NEVER:
            is_processing = activity.phase == Phase.PROCESS
            planned = floor.jobs[floor.machines[index].timed].time if is_processing else floor.dists[activity.dist].mean
            done = activity.drawn - int((activity.due - floor.now) * activity.speed + 0.5)
            left = max(planned - done, 0)
        soonest = min(soonest, left)
    return soonest


@compiled
def _surroundings(floor: Floor, feature: int, station: Station) -> float:
    if feature == Feature.QUEUE_WORK:
        return float(station.work)
    if feature == Feature.MACHINE_IDLE:
        return 0.0 if station.idle.size == 0 else float(floor.now - floor.machines[station.idle.first].freed)
    if feature == Feature.UTILIZATION:
        return _utilization(floor, station) * TICKS_PER_MINUTE
    if feature == Feature.WIP:
        return float(floor.gauges[Total.WIP.value].level * TICKS_PER_MINUTE)
    return float(floor.now)


@inlined
def measure(floor: Floor, feature: int, policy: Policy, task: Task, worker: int) -> float:
    station = floor.stations[task.station]
    if feature >= Feature.QUEUE_WORK:
        return _surroundings(floor, feature, station)
    if feature == Feature.QUEUE:
        return float(station.waiting * TICKS_PER_MINUTE)
    if feature == Feature.BLOCKING:
        return float(floor.gates[task.station].blocked.size * TICKS_PER_MINUTE)
    if feature == Feature.WALK:
        return 0.0 if worker == NONE else float(walk_time(floor, floor.workers[worker], task.station))
    if task.activity != NONE:
        activity = floor.activities[task.activity]
        if feature == Feature.WAITED:
            return float(floor.now - activity.since)
        if feature == Feature.TIME:
            if activity.phase == Phase.PROCESS:
                return float(floor.jobs[task.job].time)
            return float(floor.dists[activity.dist].mean)
        if task.job == NONE or feature == Feature.SETUP:
            counts_to_due = feature in (Feature.DUE.value, Feature.SLACK.value, Feature.CRITICAL_RATIO.value)
            return FAR if counts_to_due else 0.0
    job = floor.jobs[task.job]
    if feature <= Feature.NEXT_TIME:
        return job_feature(floor, feature, job, floor.now)
    if feature == Feature.SETUP:
        return float(least_setup(floor, station, job.product)[1])
    if feature in (Feature.WINQ.value, Feature.NEXT_QUEUE.value):
        if job.following == NONE:
            return 0.0
        ahead = floor.stations[floor.steps[job.following].station]
        return float(ahead.work if feature == Feature.WINQ else ahead.places * TICKS_PER_MINUTE)
    if feature == Feature.NEXT_FREE:
        if job.following == NONE:
            return 0.0
        return float(_until_free(floor, floor.stations[floor.steps[job.following].station]))
    if feature == Feature.STARVING:
        if job.following == NONE:
            return float(TICKS_PER_MINUTE)
        ahead = floor.stations[floor.steps[job.following].station]
        return TICKS_PER_MINUTE * ahead.machines / (2 * ahead.machines - ahead.idle.size + ahead.places)
    return _urgency(floor, feature, policy, job, station) * TICKS_PER_MINUTE
