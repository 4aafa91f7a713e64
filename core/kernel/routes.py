"""Where a job goes next, and how much work it has left."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.kernel.draws import draw_now, mix, uniform
from floorsweep.core.kernel.state import Floor, Job

_SHUFFLE = 1 << 40  # added to a job's draws that belong to no step


@inlined
def step_time(floor: Floor, seed: int, index: int) -> int:
    step = floor.steps[index]
    return draw_now(floor, step.time, mix(seed, step.salt))


@compiled
def known_time(floor: Floor, seed: int, index: int) -> int:
    """A step's time as policies see it."""
    return step_time(floor, seed, index) if floor.times_known else floor.dists[floor.steps[index].time].mean


@compiled
def work_from(floor: Floor, seed: int, step: int) -> tuple[int, int]:
    """The known work and the number of steps from `step` to the route's end."""
    work = 0
    steps = 0
    while step != NONE:
        work += known_time(floor, seed, step)
        steps += 1
        step = floor.steps[step].following
    return work, steps


@inlined
def route_work(floor: Floor, seed: int, index: int) -> int:
    product = floor.products[index]
    return work_from(floor, seed, product.first_step)[0] if floor.times_known else product.route_work


@compiled
def _any_unvisited(floor: Floor, job: Job, remaining: int) -> int:
    skip = int(uniform(mix(job.seed, _SHUFFLE + remaining)) * remaining)
    step = floor.products[job.product].first_step
    bit = 1
    while step != NONE:
        if not job.visited & bit:
            if skip == 0:
                job.visited |= bit
                return step
            skip -= 1
        step = floor.steps[step].following
        bit = bit << 1
    return NONE


@inlined
def take_step(floor: Floor, job: Job, step: int) -> None:
    job.step = step
    job.station = floor.steps[step].station
    job.shelf = floor.steps[step].shelf
    job.choices = floor.steps[step].choices
    job.drawn = step_time(floor, job.seed, step)
    job.time = job.drawn if floor.times_known else floor.dists[floor.steps[step].time].mean


@inlined
def move_on(floor: Floor, job: Job) -> None:
    """Make the following step the current one."""
    take_step(floor, job, job.following)
    job.work_after -= job.time
    job.steps_after -= 1
    if floor.products[job.product].shuffled:
        job.following = _any_unvisited(floor, job, job.steps_after)
    else:
        job.following = floor.steps[job.step].following


@inlined
def start_route(floor: Floor, job: Job) -> None:
    product = floor.products[job.product]
    job.work_after = route_work(floor, job.seed, job.product)
    job.steps_after = product.steps
    job.visited = 0
    job.following = _any_unvisited(floor, job, product.steps) if product.shuffled else product.first_step
    move_on(floor, job)


@compiled
def send_to(floor: Floor, job: Job, step: int) -> None:
    """Make `step` the following one, for rework or opening WIP."""
    job.work_after, job.steps_after = work_from(floor, job.seed, step)
    job.following = step
