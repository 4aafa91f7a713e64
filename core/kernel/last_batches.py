"""With an order book, a batch that nothing more can reach starts short.

Each shelf that waits to fill remembers one job that may still come. Only when that job no longer can is another
sought. Planned routes count; a part that may come back as scrap or rework does not.
"""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.chains import head, remove
from floorsweep.core.kernel.codes import NONE, OUTSIDE, Phase
from floorsweep.core.kernel.dispatch import is_ready, on_ripe, startable
from floorsweep.core.kernel.flow import has_room
from floorsweep.core.kernel.state import Floor, Job


@compiled
def find_last_bookings(floor: Floor) -> None:
    """For each shelf, the last row of the book that can bring it a job."""
    for index in range(len(floor.products)):
        floor.products[index].last_booking = NONE
    for index in range(len(floor.shelves)):
        floor.shelves[index].last_booking = NONE
    for index in range(len(floor.book)):
        if floor.book[index].quantity > 0:
            floor.products[floor.book[index].product].last_booking = index
    for index in range(len(floor.products)):
        product = floor.products[index]
        for row in range(product.first_batch_step, product.first_batch_step + product.batch_steps):
            shelf = floor.shelves[floor.steps[floor.indices[row].value].shelf]
            shelf.last_booking = max(shelf.last_booking, product.last_booking)


@compiled
def _offers(floor: Floor, step: int, choices: int, shelf: int) -> bool:
    for alternative in range(step, step + choices):
        if floor.steps[alternative].shelf == shelf:
            return True
    return False


@compiled
def _is_ahead(floor: Floor, job: Job, shelf: int) -> bool:
    """Whether the shelf is on the rest of the job's own route."""
    running = job.holder >= 0 and floor.activities[job.holder].phase != Phase.NONE
    if not running and _offers(floor, job.step, job.choices, shelf):
        return True
    product = floor.products[job.product]
    step = product.first_step if product.shuffled else job.following
    bit = 1
    while step != NONE:
        to_come = not product.shuffled or step == job.following or not job.visited & bit
        if to_come and _offers(floor, step, floor.steps[step].choices, shelf):
            return True
        step = floor.steps[step].following
        bit <<= 1
    return False


@compiled
def _can_reach(floor: Floor, job: Job, shelf: int) -> bool:
    """An assembly stands for its parts until they are launched. From then on, they stand for it."""
    if job.missing > 0 and job.holder != OUTSIDE:
        return False
    if job.missing > 0:
        product = floor.products[job.product]
        for row in range(product.first_batch_step, product.first_batch_step + product.batch_steps):
            if floor.steps[floor.indices[row].value].shelf == shelf:
                return True
    while not _is_ahead(floor, job, shelf):
        if job.parent == NONE:
            return False
        job = floor.jobs[job.parent]
    return True


@compiled
def _waits_for(floor: Floor, index: int, shelf: int) -> bool:
    """Whether a job is on this shelf, or on another that waits to fill with one from here."""
    for _ in range(floor.filling.size):
        if index == NONE or not floor.jobs[index].filling:
            return False
        if floor.jobs[index].shelf == shelf:
            return True
        own = floor.shelves[floor.jobs[index].shelf]
        if is_ready(floor.stations[floor.jobs[index].station], own):
            return False
        index = own.coming
    return False


@compiled
def _job_to_come(floor: Floor, shelf: int) -> int:
    """The search goes on from where it last ended, so that it passes each job about once."""
    index = max(floor.shelves[shelf].coming, 0)
    for _ in range(floor.used_jobs):
        job = floor.jobs[index]
        if job.order != NONE and _can_reach(floor, job, shelf) and not _waits_for(floor, index, shelf):
            return index
        index = (index - 1) % floor.used_jobs
    return NONE


@compiled
def _is_last(floor: Floor, index: int, first: Job) -> bool:
    """Whether a shelf holds a short batch that can get no fuller. That matters only once a machine is free."""
    shelf = floor.shelves[index]
    station = floor.stations[first.station]
    if station.idle.size == 0 or is_ready(station, shelf):
        return False
    if not has_room(station) and station.places == station.waiting and startable(floor, station) == 0:
        return True
    if shelf.last_booking >= floor.next_booking:
        return False
    shelf.coming = _job_to_come(floor, index)
    return shelf.coming == NONE


@compiled
def start_last_batch(floor: Floor) -> bool:
    """Let one short batch start, if there is one that can get no fuller. Returns whether there was."""
    index = floor.filling.first
    while index != NONE:
        shelf = floor.shelves[index]
        following = shelf.next
        first = head(shelf.jobs, floor.jobs)
        if first == NONE:
            remove(floor.filling, floor.shelves, index)
            shelf.filling = False
            shelf.coming = NONE
        elif _is_last(floor, index, floor.jobs[first]):
            on_ripe(floor, first)
            return True
        index = following
    return False


@compiled
def start_any_batch(floor: Floor) -> bool:
    """At a standstill, all that could fill a batch waits for one. The first station's starts, if there is any."""
    for index in range(len(floor.shelves)):
        shelf = floor.shelves[index]
        if shelf.filling and shelf.jobs.size > 0:
            first = head(shelf.jobs, floor.jobs)
            if not is_ready(floor.stations[floor.jobs[first].station], shelf):
                on_ripe(floor, first)
                return True
    return False
