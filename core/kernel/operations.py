"""A job on a machine: setup, load, process and unload, then inspection and what follows from it."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.activities import disband, join, prepare, refresh, restate, run, set_calling
from floorsweep.core.kernel.chains import first_in_line, head, pull, remove
from floorsweep.core.kernel.codes import NEVER, NONE, OUTSIDE, Note, Phase, Share
from floorsweep.core.kernel.draws import draw, mix, uniform
from floorsweep.core.kernel.event_log import note
from floorsweep.core.kernel.events import wake_station
from floorsweep.core.kernel.features import least_setup, setup_between
from floorsweep.core.kernel.flow import forward, let_in, lift
from floorsweep.core.kernel.orders import ADDED, drop_job, launch, leave, strike_off
from floorsweep.core.kernel.pallets import free_pallet, take_pallet
from floorsweep.core.kernel.routes import move_on, send_to
from floorsweep.core.kernel.state import Floor, Machine, Station
from floorsweep.core.kernel.tallies import count, shift

# Offsets for a job's draws. Each phase adds its own number.
_INSPECTION = 8
_NEXT_VISIT = 1 << 41
_REMAKE = 1 << 42


@inlined
def _mount(floor: Floor, station: Station, index: int, holder: int, worker: int) -> None:
    job = floor.jobs[index]
    if index == station.offer:
        station.offer = NONE
        floor.admitting = True
    else:
        shelf = floor.shelves[job.shelf]
        pull(shelf.jobs, floor.jobs, index)
        if station.batch_size > 1:
            if job.ripe:
                shelf.ripe -= 1
            if job.holder == OUTSIDE:
                floor.booked -= 1
            job.ripe = False
            job.filling = False
            job.due = NEVER
        station.waiting -= 1
        station.places -= 1
        station.work -= job.time
        if station.buffer > 0:
            shift(floor, station.gauges + Share.QUEUE.value, -1)
    if job.holder != NONE:
        lift(floor, index)
    job.holder = holder
    job.mate = NONE
    note(floor, Note.START.value, job.station, holder, index, worker, -job.rank)
    floor.machines[holder].jobs += 1


@compiled
def _fill_batch(floor: Floor, station: Station, holder: int, worker: int) -> int:
    """Add jobs to the one picked, and return the one with the longest time, which sets the batch's."""
    machine = floor.machines[holder]
    longest = machine.job
    last = machine.job
    shelf = floor.shelves[floor.jobs[last].shelf]
    while machine.jobs < station.batch_size and shelf.jobs.size > 0:
        index = head(shelf.jobs, floor.jobs) if station.keyed else first_in_line(shelf.jobs, floor.jobs)
        _mount(floor, station, index, holder, worker)
        floor.jobs[last].mate = index
        last = index
        if floor.jobs[index].time > floor.jobs[longest].time:
            longest = index
    return longest


@compiled
def _prepare_handling(floor: Floor, index: int, phase: int, dist: int, crew: int) -> None:
    machine = floor.machines[index]
    job = floor.jobs[machine.job]
    step = floor.steps[job.step]
    time = draw(floor, dist, mix(job.seed ^ floor.luck, step.salt + phase))
    hands = floor.shelves[step.shelf].hands if crew == floor.stations[machine.station].crew else 1
    prepare(floor, floor.activities[index], phase, time, dist, crew, hands)


@inlined
def _prepare_processing(floor: Floor, index: int, station: Station, machine: Machine) -> None:
    job = floor.jobs[machine.timed]
    crew = station.crew if station.load == NONE else NONE
    hands = floor.shelves[job.shelf].hands
    prepare(floor, floor.activities[index], Phase.PROCESS.value, job.drawn, floor.steps[job.step].time, crew, hands)


@inlined
def _prepare_work(floor: Floor, index: int, station: Station, machine: Machine) -> None:
    if station.load == NONE:
        _prepare_processing(floor, index, station, machine)
    else:
        _prepare_handling(floor, index, Phase.LOAD.value, station.load, station.crew)


@inlined
def start(floor: Floor, place: int, first: int, worker: int) -> None:
    """Put a job on a free machine of station `place`. The worker who picked it goes along if needed at once."""
    station = floor.stations[place]
    job = floor.jobs[first]
    index = station.idle.first if station.setups == NONE else least_setup(floor, station, job.product)[0]
    machine = floor.machines[index]
    remove(station.idle, floor.machines, index)
    machine.idle = False
    machine.job = first
    station.last_start = floor.now
    _mount(floor, station, first, index, worker)
    machine.timed = _fill_batch(floor, station, index, worker) if station.batch_size > 1 else first
    machine.travelling = station.driven
    if station.takes_pallet != NONE:
        take_pallet(floor, job, station.takes_pallet)
    setup = setup_between(floor, station, machine.product, job.product)
    machine.product = job.product
    if setup == NONE:
        _prepare_work(floor, index, station, machine)
    else:
        _prepare_handling(floor, index, Phase.SETUP.value, setup, station.setup_crew)
    activity = floor.activities[index]
    if worker != NONE and activity.crew == station.crew:
        join(floor, worker, index)
    if activity.present == activity.hands and not station.driven:
        run(floor, index)
    else:
        refresh(floor, index)
    let_in(floor, place)
    if station.idle.size > 0:
        wake_station(floor, place)


@compiled
def _scrap(floor: Floor, index: int) -> None:
    """A part that a customer or an assembly waits for is made again."""
    job = floor.jobs[index]
    count(floor, floor.stations[job.station].gauges + Share.SCRAPPED.value, 1)
    note(floor, Note.SCRAP.value, job.station, job.holder, index, NONE, 1)
    free_pallet(floor, job)
    lift(floor, index)
    if job.parent == NONE:
        leave(floor, job)
    if job.parent == NONE and floor.endless and job.number < ADDED:
        strike_off(floor, job.order, False)
        drop_job(floor, index)
    else:
        job.seed = mix(job.seed, _REMAKE)
        launch(floor, index)


@inlined
def _deliver(floor: Floor, index: int) -> int:
    """End a job's route. Returns the assembly whose kit it completes, which takes its place on the machine."""
    job = floor.jobs[index]
    if job.pallet != NONE:
        free_pallet(floor, job)
    assembly = NONE
    if job.parent == NONE:
        leave(floor, job)
        strike_off(floor, job.order, True)
        if floor.orders[job.order].left == 0:
            note(floor, Note.DELIVER.value, job.station, job.holder, index, NONE, -job.rank)
    else:
        floor.jobs[job.parent].missing -= 1
        if floor.jobs[job.parent].missing == 0:
            assembly = job.parent
            floor.jobs[assembly].holder = job.holder
            job.holder = NONE
    lift(floor, index)
    drop_job(floor, index)
    return assembly


@compiled
def _passes(floor: Floor, index: int) -> bool:
    """Inspect a job, and return whether it is to go on. One that needs rework does, with its route turned back."""
    job = floor.jobs[index]
    step = floor.steps[job.step]
    chance = uniform(mix(job.seed ^ floor.luck, step.salt + _INSPECTION))
    if chance < step.scrap:
        _scrap(floor, index)
        return False
    if chance < step.scrap + step.rework:
        count(floor, floor.stations[step.station].gauges + Share.REWORKED.value, 1)
        job.seed = mix(job.seed, _NEXT_VISIT)
        send_to(floor, job, step.rework_to)
    return True


@inlined
def end_work(floor: Floor, index: int) -> None:
    activity = floor.activities[index]
    activity.phase = Phase.NONE.value
    disband(floor, activity)


@compiled
def scrap_work(floor: Floor, index: int) -> None:
    """Scrap all that is on a halted machine."""
    set_calling(floor, index, False)
    end_work(floor, index)
    job = floor.machines[index].job
    while job != NONE:
        mate = floor.jobs[job].mate
        _scrap(floor, job)
        job = mate


@inlined
def _pass_on(floor: Floor, index: int) -> None:
    job = floor.jobs[index]
    step = floor.steps[job.step]
    note(floor, Note.FINISH.value, job.station, job.holder, index, NONE, -job.rank)
    if step.scrap + step.rework > 0 and not _passes(floor, index):
        return
    if job.following == NONE:
        index = _deliver(floor, index)
    else:
        move_on(floor, job)
    if index != NONE:
        forward(floor, index)


@inlined
def end_phase(floor: Floor, index: int) -> None:
    machine = floor.machines[index]
    phase = floor.activities[index].phase
    station = floor.stations[machine.station]
    if phase == Phase.UNLOAD:
        floor.workers[floor.activities[index].team.first].unloaded = floor.now
    if phase == Phase.UNLOAD or (phase == Phase.PROCESS and station.unload == NONE):
        if station.driven:
            floor.activities[index].phase = Phase.NONE.value
            machine.travelling = True  # the trip lasts until the load is off the vehicle
        else:
            end_work(floor, index)
        job = machine.job
        while job != NONE:
            mate = floor.jobs[job].mate
            _pass_on(floor, job)
            job = mate
        if machine.jobs > 0:
            restate(floor, index)
    else:
        next_phase(floor, index)


@compiled
def next_phase(floor: Floor, index: int) -> None:
    machine = floor.machines[index]
    phase = floor.activities[index].phase
    station = floor.stations[machine.station]
    if phase == Phase.SETUP:
        _prepare_work(floor, index, station, machine)
    elif phase == Phase.LOAD:
        _prepare_processing(floor, index, station, machine)
    else:
        _prepare_handling(floor, index, Phase.UNLOAD.value, station.unload, station.crew)
    refresh(floor, index)
