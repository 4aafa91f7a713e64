"""When each mode next stops its machine: lives of failures, dates of maintenance and of outages."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import HORIZON, NEVER, NONE, Cause
from floorsweep.core.kernel.draws import draw, mix, uniform
from floorsweep.core.kernel.events import schedule
from floorsweep.core.kernel.lives import first_life, lost_per_stop
from floorsweep.core.kernel.state import Floor, Machine, Mode

# The two draws of each stop.
LIFE = 0
REPAIR = 1


@inlined
def stop_bits(floor: Floor, mode: Mode, which: int) -> int:
    return mix(mix(floor.stream, mode.salt), 2 * mode.count + which)


@inlined
def waits_for_window(floor: Floor, mode: Mode) -> bool:
    return mode.dated and floor.origin == NEVER


@compiled
def find_wear_limit(floor: Floor, machine: Machine) -> None:
    machine.wear_limit = NEVER
    for index in range(machine.first_mode, machine.first_mode + machine.modes):
        if floor.modes[index].on_busy_clock:
            machine.wear_limit = min(machine.wear_limit, floor.modes[index].left)


@compiled
def _set_date(floor: Floor, index: int, date: int) -> None:
    floor.modes[index].due = date
    if date != NEVER:
        schedule(floor, date, floor.failure_event, index)


@compiled
def _set_life(floor: Floor, index: int, age: int, left: int) -> None:
    mode = floor.modes[index]
    machine = floor.machines[mode.machine]
    mode.left = max(left, 1)
    mode.life = age + mode.left
    mode.due = NEVER
    if mode.on_busy_clock:
        mode.left += machine.age
        find_wear_limit(floor, machine)
    elif machine.down == 0:
        _set_date(floor, index, floor.now + mode.left)


@compiled
def _next_outage(floor: Floor, mode: Mode) -> int:
    if waits_for_window(floor, mode) or mode.count >= mode.outages:
        return NEVER
    return floor.origin + floor.indices[mode.first_outage + 2 * mode.count].value


@inlined
def end_of_outage(floor: Floor, mode: Mode) -> int:
    return floor.origin + floor.indices[mode.first_outage + 2 * mode.count + 1].value


@compiled
def _next_service(floor: Floor, mode: Mode, after: int) -> int:
    """On the calendar clock, maintenance keeps to its timetable, and skips a date missed while it is under way."""
    every = floor.dists[mode.between].mean
    if not waits_for_window(floor, mode):
        if mode.first_date > after:
            return mode.first_date
        return after + every - (after - mode.first_date) % every
    # In the warm-up, the same timetable runs backwards from the window.
    date = after + every - (after - mode.first_date) % every
    if date >= floor.opens or mode.first_service - int(mode.turn * every) > every:
        return NEVER
    return date


@compiled
def _first_service(floor: Floor, mode: Mode) -> int:
    """The time to it, on its own clock. A station's machines share one random phase, and take turns from there."""
    if mode.first_service != NONE:
        return mode.first_service
    cycle = floor.dists[mode.between].mean
    if mode.on_busy_clock:
        cycle += lost_per_stop(floor, mode)
    phase = uniform(mix(floor.stream, mode.phase_salt))
    return (int(phase * cycle) + int(mode.turn * cycle)) % cycle


@compiled
def set_timetable(floor: Floor, mode: Mode) -> None:
    """Fix the first date of maintenance on the calendar clock."""
    if mode.cause != Cause.MAINTENANCE or mode.on_busy_clock:
        return
    mode.first_date = floor.now + _first_service(floor, mode)
    if waits_for_window(floor, mode) and not floor.by_orders:
        mode.first_date += floor.warmup


@compiled
def _since_service(floor: Floor, plan: Mode, failure: Mode) -> int:
    """The time on the failure's clock from the end of the last service to the start."""
    every = floor.dists[plan.between].mean
    if plan.on_busy_clock:
        since = max(every - _first_service(floor, plan), 0)
        return since if failure.on_busy_clock else int(min(since / plan.busy_share, HORIZON))
    since = max(every - plan.first_date - floor.dists[plan.repair].mean, 0)
    return int(since * plan.busy_share) if failure.on_busy_clock else since


@compiled
def _renewed_ago(floor: Floor, index: int) -> int:
    """NEVER for a failure that no maintenance renews."""
    failure = floor.modes[index]
    machine = floor.machines[failure.machine]
    ago = NEVER
    for other in range(machine.first_mode, machine.first_mode + machine.modes):
        plan = floor.modes[other]
        for row in range(plan.first_renewed, plan.first_renewed + plan.renewed):
            if machine.first_mode + floor.indices[row].value == index:
                ago = min(ago, _since_service(floor, plan, failure))
    return ago


@compiled
def expect_first_stop(floor: Floor, index: int) -> None:
    """At the start, and for a dated mode again when its dates begin to count."""
    mode = floor.modes[index]
    if mode.down_at_start:
        _set_date(floor, index, 0)
    elif mode.cause == Cause.OUTAGE:
        _set_date(floor, index, _next_outage(floor, mode))
    elif mode.cause == Cause.FAILURE:
        if not waits_for_window(floor, mode):
            age, left = first_life(floor, mode, _renewed_ago(floor, index), stop_bits(floor, mode, LIFE))
            _set_life(floor, index, age, left)
    elif mode.on_busy_clock:
        _set_life(floor, index, 0, _first_service(floor, mode))
    else:
        _set_date(floor, index, _next_service(floor, mode, floor.now - 1))


@compiled
def expect_next_stop(floor: Floor, index: int) -> None:
    """After a repair, or after maintenance that renews this mode."""
    mode = floor.modes[index]
    mode.count += 1
    if mode.cause == Cause.OUTAGE:
        _set_date(floor, index, _next_outage(floor, mode))
    elif mode.cause == Cause.MAINTENANCE and not mode.on_busy_clock:
        _set_date(floor, index, _next_service(floor, mode, floor.now))
    else:
        _set_life(floor, index, 0, draw(floor, mode.between, stop_bits(floor, mode, LIFE)))
