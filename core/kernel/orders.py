"""Orders from arrival to delivery, the jobs made for them, and the window in which they count."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.chains import append, push
from floorsweep.core.kernel.codes import NEVER, NONE, OUTSIDE, TICKS_PER_WEEK, Event, Note, Status, Total
from floorsweep.core.kernel.draws import draw, mix, uniform
from floorsweep.core.kernel.event_log import note
from floorsweep.core.kernel.events import schedule, set_arrival
from floorsweep.core.kernel.results import read_gauges
from floorsweep.core.kernel.routes import route_work, start_route
from floorsweep.core.kernel.state import Floor, Job, Order
from floorsweep.core.kernel.tallies import shift, tally_order, tally_part

UNIT_BITS = 24  # room for an order's quantity in a job's seed
ADDED = 1 << 36  # the first number of the orders that outsiders add
_ADMITTED = 1 << 32  # outranks any priority
# The entities of WINDOW events.
OPENS = 0
CLOSES = 1
STOPS = 2
# Offsets into the replication's stream.
_ARRIVALS = 1 << 61
_PRODUCTS = 2 << 59
_QUANTITIES = 3 << 59


@inlined
def is_finite(floor: Floor) -> bool:
    """Whether the book holds all the orders that will ever come."""
    return floor.interarrival == NONE and not floor.endless and not floor.external


@compiled
def open_window(floor: Floor) -> None:
    floor.opens = floor.now
    read_gauges(floor, -1.0)
    if floor.origin == NEVER:
        schedule(floor, floor.now, Event.DATES.value, 0)


@compiled
def close_window(floor: Floor) -> None:
    floor.closes = floor.now
    if floor.opens <= floor.now:
        read_gauges(floor, 1.0)
    drain = floor.drain
    if drain == NONE:
        drain = max(floor.now - floor.opens, TICKS_PER_WEEK)
    floor.stops = floor.now + drain
    schedule(floor, floor.stops, Event.WINDOW.value, STOPS)
    floor.winding_up = True
    floor.auditing = True


@inlined
def unit_seed(floor: Floor, order: Order, unit: int) -> int:
    return mix(floor.stream, (order.number << UNIT_BITS) + unit)


@inlined
def new_job(floor: Floor, index: int, product: int, seed: int, parent: int) -> int:
    """A job for order `index`."""
    row = floor.spare_job
    if row == NONE:
        row = floor.used_jobs
        floor.used_jobs += 1
        if floor.used_jobs + floor.margin > len(floor.jobs):
            floor.status = Status.GROW.value
    else:
        floor.spare_job = floor.jobs[row].next
    job = floor.jobs[row]
    job.order = index
    job.product = product
    job.seed = seed
    job.parent = parent
    job.number = floor.orders[index].number
    job.serial = floor.next_serial
    floor.next_serial += 1
    job.pallet = NONE
    job.due = NEVER
    job.admitted = parent != NONE
    job.entered = False
    job.ripe = False
    job.filling = False
    return row


@inlined
def drop_job(floor: Floor, index: int) -> None:
    job = floor.jobs[index]
    job.order = NONE
    job.next = floor.spare_job
    floor.spare_job = index


@inlined
def backlog_gate(floor: Floor, job: Job) -> int:
    return len(floor.gates) - 1 if job.missing > 0 else floor.steps[job.step].gate


@inlined
def _goes_before_new_orders(floor: Floor, job: Job) -> bool:
    """A job that is on the floor at the start does. So do parts, if an order before them could wait for `wip_limit`."""
    return job.admitted and (job.parent == NONE or floor.wip_limit != NEVER)


@inlined
def join_backlog(floor: Floor, index: int) -> None:
    job = floor.jobs[index]
    order = floor.orders[job.order]
    job.holder = OUTSIDE
    job.since = floor.now
    job.rank = -order.priority
    if _goes_before_new_orders(floor, job):
        job.rank -= _ADMITTED
    job.key = min(order.arrival, floor.now)  # an order's first job comes here just before the order has arrived
    place = backlog_gate(floor, job)
    gate = floor.gates[place]
    if gate.backlog.size == 0:
        append(floor.backlogs, floor.gates, place)
    push(gate.backlog, floor.jobs, index, True)
    floor.outside += 1
    floor.admitting = True


@inlined
def launch(floor: Floor, index: int) -> None:
    """Put a job into the backlog, at the start of its route."""
    job = floor.jobs[index]
    start_route(floor, job)
    job.missing = floor.products[job.product].parts
    join_backlog(floor, index)


@inlined
def launch_unit(floor: Floor, index: int) -> int:
    """The backlog holds one job of an order at a time, whatever the quantity."""
    order = floor.orders[index]
    job = new_job(floor, index, order.product, unit_seed(floor, order, order.launched), NONE)
    launch(floor, job)
    order.launched += 1
    return job


@compiled
def launch_parts(floor: Floor, index: int) -> None:
    job = floor.jobs[index]
    product = floor.products[job.product]
    job.missing = 0
    job.holder = NONE
    for row in range(product.first_part, product.first_part + product.parts):
        part = floor.parts[row]
        for copy in range(part.count):
            seed = mix(job.seed, floor.products[part.product].salt + copy)
            launch(floor, new_job(floor, job.order, part.product, seed, index))
            job.missing += 1


@compiled
def _work_allowance(floor: Floor, order: Order) -> int:
    work = 0.0
    for unit in range(order.quantity):
        work += route_work(floor, unit_seed(floor, order, unit), order.product)
        work += floor.products[order.product].parts_work
    return int(min(floor.due_factor * work + 0.5, NEVER >> 1))


@inlined
def new_order(floor: Floor, number: int, product: int, quantity: int) -> int:
    index = floor.spare_order
    if index == NONE:
        index = floor.used_orders
        floor.used_orders += 1
        if floor.used_orders + floor.margin > len(floor.orders):
            floor.status = Status.GROW.value
    else:
        floor.spare_order = floor.orders[index].next
    order = floor.orders[index]
    order.number = number
    order.product = product
    order.quantity = quantity
    order.left = quantity
    order.priority = 0
    order.launched = 0
    order.arrival = NEVER
    order.entered = NEVER
    order.counted = False
    order.allowance = _work_allowance(floor, order) if floor.due_factor > 0 else floor.due_after
    return index


@inlined
def _arrive(floor: Floor, order: Order, job: int) -> None:
    note(floor, Note.ARRIVE.value, floor.jobs[job].station, NONE, job, NONE, order.priority)
    order.arrival = floor.now
    if floor.by_orders:
        if floor.arrived == floor.warmup > 0:
            open_window(floor)
        elif floor.arrived == floor.warmup + floor.length:
            close_window(floor)
        floor.arrived += 1
    order.counted = floor.opens <= floor.now < floor.closes
    if order.counted:
        floor.owed += 1
    shift(floor, Total.OPEN.value, order.quantity)


@inlined
def _draw_product(floor: Floor, number: int) -> int:
    """By bisection of the cumulative shares."""
    low = 0
    high = len(floor.products) - 1
    if high == 0:
        return 0
    chance = uniform(mix(floor.stream, _PRODUCTS + number))
    while low < high:
        middle = (low + high) >> 1
        if chance < floor.products[middle].threshold:
            high = middle
        else:
            low = middle + 1
    return low


@inlined
def draw_order(floor: Floor) -> None:
    """The next order of a demand that has no order book."""
    number = floor.next_number
    floor.next_number += 1
    quantity = 1
    if floor.quantity != NONE:
        quantity = max(1, draw(floor, floor.quantity, mix(floor.stream, _QUANTITIES + number)))
    index = new_order(floor, number, _draw_product(floor, number), quantity)
    job = launch_unit(floor, index)
    if not floor.endless:
        _arrive(floor, floor.orders[index], job)


@compiled
def place_order(floor: Floor, number: int, product: int, quantity: int, priority: int, due: int) -> None:
    index = new_order(floor, number, product, quantity)
    order = floor.orders[index]
    order.priority = priority
    if due != NEVER:
        order.allowance = due - floor.now
    _arrive(floor, order, launch_unit(floor, index))


@compiled
def expect_order(floor: Floor) -> None:
    """Put the next arrival in the place of the last."""
    if floor.next_booking < len(floor.book):
        set_arrival(floor, max(floor.book[floor.next_booking].arrival, 0))
    elif floor.interarrival != NONE:
        gap = draw(floor, floor.interarrival, mix(floor.stream, _ARRIVALS + floor.next_number))
        floor.last_arrival = floor.now
        set_arrival(floor, floor.now + gap)
    else:
        set_arrival(floor, NEVER)
        if floor.endless:
            floor.admitting = True
        if is_finite(floor):
            floor.exhausted = True
            floor.winding_up = True


@inlined
def enter(floor: Floor, index: int) -> None:
    """A job comes onto the floor. An assembly counts as one job, from when its first part does."""
    job = floor.jobs[index]
    note(floor, Note.ENTER.value, job.station, NONE, index, NONE, -job.rank)
    floor.outside -= 1
    if floor.endless:
        floor.admitting = True
    while job.parent != NONE:
        job = floor.jobs[job.parent]
    if not job.entered:
        job.entered = True
        shift(floor, Total.WIP.value, 1)
        order = floor.orders[job.order]
        order.entered = min(order.entered, floor.now)
        if order.arrival == NEVER:
            _arrive(floor, order, index)


@inlined
def leave(floor: Floor, job: Job) -> None:
    job.entered = False
    job.admitted = False
    shift(floor, Total.WIP.value, -1)
    if floor.cards >= floor.wip_limit:
        floor.admitting = True
    floor.cards -= 1


@inlined
def strike_off(floor: Floor, index: int, good: bool) -> None:
    """One part of an order is done with: delivered, or scrapped when no customer waits for it."""
    order = floor.orders[index]
    order.left -= 1
    shift(floor, Total.OPEN.value, -1)
    if good:
        tally_part(floor, order.product)
    if order.left == 0:
        if order.counted or floor.closes == NEVER:
            floor.makespan = floor.now
        if order.counted and good:
            tally_order(floor, order, True)
        if order.counted:
            floor.owed -= 1
        order.next = floor.spare_order
        floor.spare_order = index
