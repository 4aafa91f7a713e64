"""The empty floor at the start of a replication."""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.chains import clear, empty
from floorsweep.core.kernel.codes import HORIZON, NEVER, NONE, Duty, Event, Phase, Share, Total
from floorsweep.core.kernel.draws import mix
from floorsweep.core.kernel.events import clear_events, schedule
from floorsweep.core.kernel.last_batches import find_last_bookings
from floorsweep.core.kernel.orders import CLOSES, OPENS, expect_order
from floorsweep.core.kernel.shifts import expect_turn, follow_calendars
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.tallies import clear_tallies, shift
from floorsweep.core.kernel.timetables import expect_first_stop, set_timetable
from floorsweep.core.kernel.waits import explains_waits


@compiled
def _add_up_work(floor: Floor) -> None:
    """Each product's planned work. Parts come before their assemblies in the table."""
    for index in range(len(floor.products)):
        product = floor.products[index]
        product.route_work = product.parts_work = 0
        step = product.first_step
        while step != NONE:
            product.route_work += floor.dists[floor.steps[step].time].mean
            step = floor.steps[step].following
        for row in range(product.first_part, product.first_part + product.parts):
            part = floor.products[floor.parts[row].product]
            product.parts_work += floor.parts[row].count * (part.route_work + part.parts_work)


@compiled
def _reset_stations(floor: Floor) -> None:
    for index in range(len(floor.stations)):
        station = floor.stations[index]
        # Endless supply that books a machine from outside has not arrived, so its key would move with the clock.
        books = floor.endless and station.buffer == 0 and (station.batch_size > 1 or not floor.on_offer)
        station.keyed = station.sortable and not books
        alone = station.crew == NONE and station.takes_pallet == NONE
        station.in_order = station.keyed and alone and station.shelves == 1 and station.batch_size == 1
        clear(station.idle)
        station.places = station.waiting = station.work = station.qualified = 0
        station.offer = station.last_start = NONE
        station.ready = station.chained = station.pending = station.stuck = False
    for index in range(len(floor.machines)):
        machine = floor.machines[index]
        machine.state = Share.OFF.value
        machine.job, machine.product = NONE, machine.first_product
        machine.jobs = machine.down = machine.deferred = machine.age = machine.since = 0
        machine.idle = machine.stopped = machine.travelling = False
        machine.wear_limit = NEVER
        machine.logged_wait = 0
        machine.logged_crew = NONE
    for index in range(len(floor.activities)):
        activity = floor.activities[index]
        clear(activity.team)
        clear(activity.helpers)
        activity.phase, activity.due, activity.crew = Phase.NONE.value, NEVER, NONE
        activity.present, activity.calling = 0, False
    for index in range(len(floor.gates)):
        clear(floor.gates[index].blocked)
        empty(floor.gates[index].backlog)
    for index in range(len(floor.shelves)):
        empty(floor.shelves[index].jobs)
        floor.shelves[index].ripe = 0
        floor.shelves[index].filling = False
        floor.shelves[index].coming = NONE
    for index in range(len(floor.pools)):
        floor.pools[index].free, floor.pools[index].returning = floor.pools[index].count, 0
    for index in range(len(floor.modes)):
        mode = floor.modes[index]
        mode.count, mode.due, mode.left, mode.deferred = 0, NEVER, NEVER, False


@compiled
def _reset_crews(floor: Floor) -> None:
    for index in range(len(floor.crews)):
        crew = floor.crews[index]
        clear(crew.free)
        clear(crew.ready)
        clear(crew.calls)
        crew.pending = False
    for index in range(len(floor.brackets)):
        floor.brackets[index].value = NONE
    for index in range(len(floor.workers)):
        worker = floor.workers[index]
        worker.state, worker.on_shift, worker.due = Duty.AWAY.value, False, NEVER
        worker.activity = worker.station = worker.unloaded = NONE
        worker.since = worker.gain = 0
    for index in range(len(floor.calendars)):
        floor.calendars[index].turns, floor.calendars[index].on = 0, floor.calendars[index].starts_on
        expect_turn(floor, index)


@compiled
def _reset_window(floor: Floor) -> None:
    floor.opens = NEVER if floor.by_orders and floor.warmup > 0 else floor.warmup
    floor.closes = NEVER if floor.by_orders or floor.length == NEVER else floor.warmup + floor.length
    floor.stops = NEVER
    floor.origin = NEVER if floor.dates_wait and floor.warmup > 0 else 0
    if 0 < floor.opens < NEVER:
        schedule(floor, floor.opens, Event.WINDOW.value, OPENS)
    schedule(floor, min(floor.closes, HORIZON), Event.WINDOW.value, CLOSES)


@compiled
def reset(floor: Floor) -> None:
    if floor.row == 0:
        _add_up_work(floor)
        find_last_bookings(floor)
    floor.stream = mix(mix(floor.seed, 0), floor.replication)
    clear_events(floor)
    floor.now = floor.next_booking = floor.next_serial = floor.arrived = 0
    floor.used_jobs = floor.used_orders = floor.outside = floor.cards = floor.owed = floor.makespan = floor.spins = 0
    floor.spare_job = floor.spare_order = floor.pending_station = floor.pending_crew = NONE
    floor.exhausted = floor.admitting = floor.winding_up = floor.auditing = floor.news = False
    floor.booked = floor.luck = floor.added = floor.logged = 0
    floor.next_number = floor.first_number
    floor.logged_wip_limit = False
    floor.winding_up = explains_waits(floor)
    clear(floor.backlogs)
    clear(floor.filling)
    clear_tallies(floor)
    shift(floor, Total.TIME.value, 1)
    _reset_stations(floor)
    _reset_crews(floor)
    _reset_window(floor)
    follow_calendars(floor)
    for index in range(len(floor.modes)):
        set_timetable(floor, floor.modes[index])
    for index in range(len(floor.modes)):
        expect_first_stop(floor, index)
    expect_order(floor)
    floor.begun = True
