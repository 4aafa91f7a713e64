"""Arrivals, and the jobs on the floor before the first: opening WIP, or the state that a forecast starts from."""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.activities import halt, refresh, restate, set_calling
from floorsweep.core.kernel.chains import append, remove
from floorsweep.core.kernel.codes import NEVER, NONE, OUTSIDE, Phase, Stand, Total
from floorsweep.core.kernel.draws import mix
from floorsweep.core.kernel.flow import forward, give_place
from floorsweep.core.kernel.foresight import redraw
from floorsweep.core.kernel.lives import remainder
from floorsweep.core.kernel.operations import end_work, next_phase, start
from floorsweep.core.kernel.orders import (
    draw_order,
    expect_order,
    join_backlog,
    launch_unit,
    new_job,
    new_order,
    place_order,
    unit_seed,
)
from floorsweep.core.kernel.pallets import take_pallet
from floorsweep.core.kernel.routes import move_on, send_to
from floorsweep.core.kernel.state import Booking, Floor, Station
from floorsweep.core.kernel.tallies import shift


@compiled
def _make_first_free(floor: Floor, station: Station, index: int) -> None:
    """So that `start` takes this machine, even if it is down or off."""
    if not floor.machines[index].idle:
        append(station.idle, floor.machines, index)
    while station.idle.first != index:
        other = station.idle.first
        remove(station.idle, floor.machines, other)
        append(station.idle, floor.machines, other)


@compiled
def _put_on_machine(floor: Floor, index: int, booking: Booking) -> None:
    job = floor.jobs[index]
    row = booking.machine
    station = floor.stations[job.station]
    activity = floor.activities[row]
    _make_first_free(floor, station, row)
    floor.machines[row].product = job.product
    station.offer = index
    start(floor, job.station, index, NONE)
    halt(floor, activity)
    set_calling(floor, row, False)
    if booking.stand == Stand.BLOCKED:
        end_work(floor, row)
        move_on(floor, job)
        forward(floor, index)
        restate(floor, row)
        return
    if activity.phase == Phase.LOAD:
        next_phase(floor, row)
        halt(floor, activity)
    activity.left = remainder(floor, activity.dist, -booking.since, mix(job.seed, 0))
    activity.drawn = activity.left - booking.since
    refresh(floor, row)


@compiled
def _stand(floor: Floor, booking: Booking) -> None:
    if booking.order == floor.used_orders:
        order = floor.orders[new_order(floor, booking.number, booking.product, booking.quantity)]
        order.arrival = booking.arrival
        order.priority = booking.priority
        order.counted = booking.counted
        if booking.due != NEVER:
            order.allowance = booking.due - booking.arrival
        if order.counted:
            floor.owed += 1
        shift(floor, Total.OPEN.value, order.quantity)
    order = floor.orders[booking.order]
    if booking.step == NONE:
        launch_unit(floor, booking.order)
        return
    index = new_job(floor, booking.order, order.product, unit_seed(floor, order, order.launched), NONE)
    order.launched += 1
    order.entered = order.arrival
    job = floor.jobs[index]
    send_to(floor, job, booking.step)
    move_on(floor, job)
    job.missing = 0
    job.admitted = True  # it is past `wip_limit`
    floor.cards += 1
    if booking.pallet != NONE:
        take_pallet(floor, job, booking.pallet)
    if booking.stand == Stand.READY:
        join_backlog(floor, index)
        return
    job.holder = OUTSIDE
    job.since = booking.since
    job.rank = -order.priority
    job.choices = 1
    floor.outside += 1
    if booking.stand == Stand.QUEUED:
        give_place(floor, index, booking.since)
    else:
        _put_on_machine(floor, index, booking)


@compiled
def _age_clocks(floor: Floor) -> None:
    """Repairs and the next arrival are drawn given the time that each has already taken."""
    for index in range(len(floor.modes)):
        mode = floor.modes[index]
        if mode.down_at_start:
            floor.activities[len(floor.machines) + index].drawn += mode.spent_at_start
    floor.last_arrival = -floor.quiet_at_start
    redraw(floor, 0)


@compiled
def on_arrival(floor: Floor) -> None:
    if floor.next_booking == len(floor.book):
        draw_order(floor)
        expect_order(floor)
        return
    booking = floor.book[floor.next_booking]
    floor.next_booking += 1
    if booking.order != NONE:
        _stand(floor, booking)
    elif booking.quantity > 0:
        place_order(floor, booking.number, booking.product, booking.quantity, booking.priority, booking.due)
    expect_order(floor)
    if floor.next_booking == floor.standing:
        _age_clocks(floor)
