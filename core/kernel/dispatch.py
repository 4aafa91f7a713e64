"""Who starts what: the tasks open to a station or a worker, and the policy's choice among them."""

from math import inf

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.activities import join, refresh
from floorsweep.core.kernel.brackets import bracket_winner, enter_bracket
from floorsweep.core.kernel.chains import append, head, remove
from floorsweep.core.kernel.codes import NEVER, NONE, Phase, Share, Status
from floorsweep.core.kernel.events import wake_crew, wake_station
from floorsweep.core.kernel.flow import let_in
from floorsweep.core.kernel.free_workers import next_able, speed_at, unpark
from floorsweep.core.kernel.operations import start
from floorsweep.core.kernel.scores import score
from floorsweep.core.kernel.state import Crew, Floor, Policy, Shelf, Station
from floorsweep.core.kernel.tallies import shift
from floorsweep.core.kernel.task_views import show_tasks, wins_tie

# Tasks rank thus: a team that is half there, repairs, then by priority, with a job on a machine before a new one.
_FIRST = -(1 << 40)


@inlined
def is_ready(station: Station, shelf: Shelf) -> bool:
    return shelf.jobs.size >= station.batch_min or shelf.ripe > 0


@inlined
def startable(floor: Floor, station: Station) -> int:
    """How many machines could start now, given workers."""
    starts = station.machines if station.offer != NONE else station.waiting
    if station.batch_size > 1:
        starts = 0
        for index in range(station.first_shelf, station.first_shelf + station.shelves):
            if is_ready(station, floor.shelves[index]):
                starts += max(floor.shelves[index].jobs.size // station.batch_size, 1)
    return starts if station.takes_pallet == NONE else min(starts, floor.pools[station.takes_pallet].free)


@compiled
def on_ripe(floor: Floor, index: int) -> None:
    job = floor.jobs[index]
    job.due = NEVER
    job.ripe = True
    floor.shelves[job.shelf].ripe += 1
    wake_station(floor, job.station)


@inlined
def _list(floor: Floor, rank: int, station: int, job: int, activity: int) -> None:
    """Keep only the tasks of the best rank."""
    if rank < floor.task_rank:
        floor.task_rank = rank
        floor.task_count = 0
    if rank == floor.task_rank:
        task = floor.tasks[floor.task_count]
        task.station = station
        task.job = job
        task.activity = activity
        floor.task_count += 1


@inlined
def _list_jobs(floor: Floor, index: int) -> None:
    station = floor.stations[index]
    for row in range(station.first_shelf, station.first_shelf + station.shelves):
        shelf = floor.shelves[row]
        if is_ready(station, shelf) and shelf.hands <= station.qualified:
            job = head(shelf.jobs, floor.jobs)
            while job != NONE:
                _list(floor, 2 * floor.jobs[job].rank, index, job, NONE)
                job = NONE if station.keyed else floor.jobs[job].next
    offer = station.offer
    if offer == NONE or station.places > station.buffer:  # a job with no place of its own goes before new supply
        return
    if floor.shelves[floor.jobs[offer].shelf].hands <= station.qualified:
        _list(floor, 0, index, offer, NONE)


@compiled
def _list_reloads(floor: Floor, index: int) -> None:
    """A worker who has just unloaded a machine loads it again before going anywhere else."""
    _list_jobs(floor, index)


@compiled
def _list_calls(floor: Floor, crew: Crew, worker: int) -> None:
    index = crew.calls.first
    while index != NONE:
        activity = floor.activities[index]
        machine = floor.machines[activity.machine]
        staffed = activity.hands == 1 or activity.hands <= floor.stations[machine.station].qualified
        if staffed and speed_at(floor, floor.workers[worker], machine.station) > 0:
            job = NONE if floor.activities[activity.machine].phase == Phase.NONE else machine.job
            paused = activity.phase != Phase.REPAIR and activity.team.size == 0
            if paused:
                rank = 2 * floor.jobs[job].rank - 1
            else:
                rank = _FIRST * (1 + activity.team.size)
            _list(floor, rank, machine.station, job, index)
        index = activity.next


@inlined
def _best(floor: Floor, policy: Policy) -> int:
    best = 0
    lowest = inf
    for index in range(floor.task_count):
        value = score(floor, policy, floor.tasks[index], floor.decider)
        if value == lowest and index != best and wins_tie(floor, floor.tasks[index], floor.tasks[best]):
            best = index
        best = index if value < lowest else best
        lowest = min(value, lowest)
    return best


@inlined
def _review(floor: Floor, index: int) -> None:
    """Tell a station's crew whether there is work to pick."""
    station = floor.stations[index]
    starts = min(station.idle.size, startable(floor, station))
    gauge = station.gauges + Share.UNATTENDED.value
    unattended = 0 if station.resting else starts
    shift(floor, gauge, unattended - floor.gauges[gauge].level)
    crew = floor.crews[station.crew]
    chained = starts > 0
    station.ready = chained
    if crew.bracket != NONE and enter_bracket(floor, crew, station):
        chained = False
    if station.parked and not chained:
        unpark(floor, crew, index)
    if station.chained != chained:
        station.chained = chained
        if chained:
            append(crew.ready, floor.stations, index)
        else:
            remove(crew.ready, floor.stations, index)
    if starts > 0:
        wake_crew(floor, station.crew)


@inlined
def _take(floor: Floor, choice: int) -> None:
    """Carry out the decider's choice among the tasks listed; NONE is to wait."""
    worker = floor.decider
    if choice == NONE:
        if worker != NONE:
            floor.crews[floor.workers[worker].crew].asking = floor.workers[worker].next
        return
    task = floor.tasks[choice]
    if task.activity == NONE:
        start(floor, task.station, task.job, worker)
        if worker != NONE:
            _review(floor, task.station)
    else:
        join(floor, worker, task.activity)
        refresh(floor, task.activity)
    if worker != NONE:
        wake_crew(floor, floor.workers[worker].crew)


@compiled
def answer(floor: Floor, choice: int) -> None:
    """Carry out an outsider's choice."""
    _take(floor, choice)


@compiled
def _ask(floor: Floor, index: int) -> None:
    """Pause for an outsider's choice, under the policy with this index."""
    policy = floor.policies[index]
    floor.asked = index
    show_tasks(floor, policy)
    floor.suggested = _best(floor, policy) if floor.suggests else NONE
    floor.status = Status.DECIDE.value


@inlined
def _decide(floor: Floor, index: int, worker: int) -> None:
    policy = floor.policies[index]
    floor.decider = worker
    if floor.task_count >= policy.asks_from:
        _ask(floor, index)
    else:
        _take(floor, 0 if floor.task_count == 1 else _best(floor, policy))


@inlined
def _lets_backlog_in_first(floor: Floor, index: int) -> bool:
    """Without a buffer, room has only now been made. New orders may still join the batch, so it waits once."""
    station = floor.stations[index]
    if station.batch_size == 1:
        return False
    station.yielded = floor.admitting and not station.yielded
    if station.yielded:
        wake_station(floor, index)
    return station.yielded


@inlined
def serve_station(floor: Floor) -> None:
    index = floor.pending_station
    station = floor.stations[index]
    floor.pending_station = station.next_pending
    if station.buffer == 0 or station.side_gates > 0:  # elsewhere, jobs are let in as a place is freed
        let_in(floor, index)
    station.pending = False
    if station.crew != NONE:
        _review(floor, index)
    elif station.idle.size == 0:
        return
    elif station.in_order and (station.offer == NONE or station.waiting == 0):
        job = head(floor.shelves[station.first_shelf].jobs, floor.jobs) if station.offer == NONE else station.offer
        if job != NONE:
            start(floor, index, job, NONE)
    elif not _lets_backlog_in_first(floor, index) and startable(floor, station) > 0:
        floor.task_count = 0
        floor.task_rank = NEVER
        _list_jobs(floor, index)
        if floor.task_count > 0:
            _decide(floor, station.policy, NONE)


@inlined
def _list_for(floor: Floor, crew: Crew, worker: int, winner: int) -> None:
    if crew.calls.size > 0:
        _list_calls(floor, crew, worker)
    if winner != NONE:
        _list(floor, 2 * floor.jobs[winner].rank, floor.jobs[winner].station, winner, NONE)
    index = crew.ready.first
    while index != NONE:
        if speed_at(floor, floor.workers[worker], index) > 0:
            _list_jobs(floor, index)
        index = floor.stations[index].next


@inlined
def serve_crew(floor: Floor) -> None:
    """The worker who has been free longest picks a task."""
    crew = floor.crews[floor.pending_crew]
    worker = crew.asking
    winner = bracket_winner(floor, crew)
    if worker == NONE or (crew.ready.size + crew.calls.size == 0 and winner == NONE):
        floor.pending_crew = crew.next_pending
        crew.pending = False
        return
    floor.task_count = 0
    floor.task_rank = NEVER
    here = floor.workers[worker].station
    if floor.workers[worker].unloaded == floor.now and floor.stations[here].ready:
        _list_reloads(floor, here)
    if floor.task_count == 0:
        _list_for(floor, crew, worker, winner)
    if floor.task_count > 0:
        _decide(floor, crew.policy, worker)
    else:
        crew.asking = NONE if crew.alike else next_able(floor, crew, worker)
