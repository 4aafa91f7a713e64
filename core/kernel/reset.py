"""The empty floor at the start of a replication. Most of it follows from the markers in `state`."""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.compiler.primitives import restart
from floorsweep.core.kernel.codes import HORIZON, NEVER, NONE, Event, Total
from floorsweep.core.kernel.draws import mix
from floorsweep.core.kernel.events import clear_heap, schedule
from floorsweep.core.kernel.last_batches import find_last_bookings
from floorsweep.core.kernel.orders import CLOSES, OPENS, expect_order
from floorsweep.core.kernel.results import clear_results
from floorsweep.core.kernel.shifts import expect_turn, follow_calendars
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.tallies import shift
from floorsweep.core.kernel.timetables import expect_first_stop, set_timetable
from floorsweep.core.kernel.waits import explains_waits


@compiled
def _add_up_work(floor: Floor) -> None:
    """Each product's planned work. Parts come before their assemblies in the table."""
    for index in range(len(floor.products)):
        product = floor.products[index]
        product.route_work = 0
        step = product.first_step
        while step != NONE:
            product.route_work += floor.dists[floor.steps[step].time].mean
            step = floor.steps[step].following
        product.parts_work = 0
        for row in range(product.first_part, product.first_part + product.parts):
            part = floor.products[floor.parts[row].product]
            product.parts_work += floor.parts[row].count * (part.route_work + part.parts_work)


@compiled
def _find_sorted_stations(floor: Floor) -> None:
    for index in range(len(floor.stations)):
        station = floor.stations[index]
        # Endless supply that books a machine from outside has not arrived, so its key would move with the clock.
        books = floor.endless and station.buffer == 0 and (station.batch_size > 1 or not floor.on_offer)
        station.keyed = station.sortable and not books
        alone = station.crew == NONE and station.takes_pallet == NONE
        station.in_order = station.keyed and alone and station.shelves == 1 and station.batch_size == 1


@compiled
def _plan_window(floor: Floor) -> None:
    """A window that counts orders opens and closes as they arrive."""
    floor.opens = floor.warmup
    floor.closes = NEVER
    if floor.by_orders and floor.warmup > 0:
        floor.opens = NEVER
    if not floor.by_orders and floor.length != NEVER:
        floor.closes = floor.warmup + floor.length
    floor.origin = NEVER if floor.dates_wait and floor.warmup > 0 else 0
    if 0 < floor.opens < NEVER:
        schedule(floor, floor.opens, Event.WINDOW.value, OPENS)
    schedule(floor, min(floor.closes, HORIZON), Event.WINDOW.value, CLOSES)


@compiled
def reset(floor: Floor) -> None:
    if floor.row == 0:  # Python may have changed the description since the last replications
        _add_up_work(floor)
        find_last_bookings(floor)
    _find_sorted_stations(floor)
    clear_results(floor)
    clear_heap(floor)
    restart(floor)
    floor.stream = mix(mix(floor.seed, 0), floor.replication)
    floor.winding_up = explains_waits(floor)
    shift(floor, Total.TIME.value, 1)
    for index in range(len(floor.calendars)):
        expect_turn(floor, index)
    _plan_window(floor)
    follow_calendars(floor)
    for index in range(len(floor.modes)):
        set_timetable(floor, floor.modes[index])
    for index in range(len(floor.modes)):
        expect_first_stop(floor, index)
    expect_order(floor)
    floor.begun = True
