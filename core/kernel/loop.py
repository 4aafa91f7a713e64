"""The event loop. It can stop between any two actions and go on later, since all it knows is in the floor."""

from floorsweep.core.compiler.jit import compiled, entry, inlined
from floorsweep.core.kernel.actions import carry_out
from floorsweep.core.kernel.activities import refresh, set_duty, stop_clock
from floorsweep.core.kernel.codes import NEVER, NONE, Action, Duty, Event, Phase, Status, Total
from floorsweep.core.kernel.deadlock import circular_wait, mark_holders, standstill
from floorsweep.core.kernel.dispatch import on_ripe, serve_crew, serve_station, take
from floorsweep.core.kernel.events import ENTITY_BITS, clear_machine_clock, pop
from floorsweep.core.kernel.flow import admit, on_pallet_back, on_transit
from floorsweep.core.kernel.last_batches import start_any_batch, start_last_batch
from floorsweep.core.kernel.opening import on_arrival
from floorsweep.core.kernel.operations import end_phase
from floorsweep.core.kernel.orders import CLOSES, OPENS, close_window, open_window
from floorsweep.core.kernel.reset import reset
from floorsweep.core.kernel.shifts import on_turn
from floorsweep.core.kernel.state import Floor, floor_at
from floorsweep.core.kernel.stoppages import begin_dates, begin_deferred, on_repaired, on_stoppage
from floorsweep.core.kernel.tallies import write_results
from floorsweep.core.kernel.waits import explains_waits, log_waits

_BREATH = 1 << 22  # instants between two returns to Python


@inlined
def _on_work_end(floor: Floor, index: int) -> None:
    clear_machine_clock(floor, index)
    activity = floor.activities[index]
    stop_clock(floor, activity, floor.machines[index])
    end_phase(floor, index)
    if floor.machines[index].deferred > 0 and activity.phase == Phase.NONE:
        begin_deferred(floor, floor.machines[index])


@compiled
def _on_heap_event(floor: Floor, kind: int, index: int) -> None:
    pop(floor)
    if kind == Event.COMPLETION and floor.activities[index].due == floor.now:
        on_repaired(floor, index)
    elif kind == floor.failure_event and floor.modes[index].due == floor.now:
        on_stoppage(floor, index)
    elif kind == Event.WALK and floor.workers[index].due == floor.now:
        worker = floor.workers[index]
        worker.due = NEVER
        set_duty(floor, index, Duty.WORKING.value)
        floor.activities[worker.activity].present += worker.gain == 0
        refresh(floor, worker.activity)
    elif kind == Event.TRANSIT:
        on_transit(floor, index)
    elif kind == Event.RIPE and floor.jobs[index].due == floor.now:
        on_ripe(floor, index)
    elif kind == Event.PALLET:
        on_pallet_back(floor, index)
    elif kind == Event.SHIFT:
        on_turn(floor, index)
    elif kind == Event.WINDOW and index == OPENS:
        open_window(floor)
    elif kind == Event.WINDOW and index == CLOSES:
        close_window(floor)
    elif kind == Event.DATES:
        begin_dates(floor)
    elif kind == Event.ALARM and (floor.news or index == 1):
        floor.news, floor.status = False, Status.ALARM.value


@compiled
def _wind_up(floor: Floor) -> bool:
    """At the end of an instant, see whether the replication is over. Returns whether the clock may move on."""
    if floor.news:
        floor.news, floor.status = False, Status.ALARM.value
        return False
    if start_last_batch(floor):
        return False
    if floor.exhausted and floor.closes == NEVER and floor.gauges[Total.OPEN.value].level == 0:
        close_window(floor)
    if explains_waits(floor):
        log_waits(floor)
        if floor.status == Status.GROW:
            return False
    closed = floor.stops != NEVER
    over = closed and (floor.owed == 0 or floor.now >= floor.stops)
    auditing = floor.auditing or over
    floor.auditing = False
    floor.winding_up = floor.exhausted or closed or floor.filling.size > 0 or explains_waits(floor)
    if auditing and circular_wait(floor):
        floor.status = Status.DEADLOCK.value
        return False
    full = floor.cards >= floor.wip_limit
    no_more_can_enter = floor.exhausted or (full and floor.filling.size > 0) or (auditing and (floor.endless or full))
    if no_more_can_enter and standstill(floor):
        if not start_any_batch(floor):
            if not circular_wait(floor):
                mark_holders(floor)
            floor.status = Status.DEADLOCK.value
        return False
    if over:
        write_results(floor)
        floor.begun = False
        floor.row += 1
        floor.replication += 1
        floor.status = Status.DONE.value
    return not over


@inlined
def _run(floor: Floor, until: int) -> None:
    """In each instant: events, then entries from the backlog, then machines' choices, then workers', and again."""
    while floor.status == Status.RUNNING:
        if floor.clocks[1].time != floor.now:
            if floor.admitting:
                admit(floor)
                continue
            if floor.pending_station != NONE:
                serve_station(floor)
                continue
            if floor.pending_crew != NONE:
                serve_crew(floor)
                continue
            if floor.winding_up and not _wind_up(floor):
                continue
            if floor.clocks[1].time > until:
                floor.now, floor.status = max(until, floor.now), Status.REACHED.value
                return
            floor.now, floor.spins = floor.clocks[1].time, 0
            floor.instants += 1
            if floor.instants & (_BREATH - 1) == 0:
                floor.status = Status.BREATHE.value
                return
        code = floor.clocks[1].code
        kind, index = code >> ENTITY_BITS, code & ((1 << ENTITY_BITS) - 1)
        if (kind == Event.COMPLETION or kind == Event.SETUP) and index < len(floor.machines):
            _on_work_end(floor, index)
        elif kind == Event.ARRIVAL:
            on_arrival(floor)
        else:
            _on_heap_event(floor, kind, index)


@compiled
def resume(floor: Floor, until: int, choice: int) -> int:
    """Run until a `Status` arises, and return it. `choice` answers a previous DECIDE.

    If `floor.request` is set, only that is done, and an open decision stays open.
    """
    if floor.replication > floor.last_replication:
        return Status.DONE.value  # the results have no row for another
    status, action = floor.status, floor.request.action
    floor.status = Status.RUNNING.value
    if status == Status.DECIDE and action in (Action.NONE.value, Action.CHOOSE.value):
        take(floor, choice)
    while True:
        if not floor.begun:
            reset(floor)
        if action != Action.NONE:
            carry_out(floor, floor.request)
            floor.request.action = Action.NONE.value
            outcome, floor.status = floor.status, Status.RUNNING.value if action == Action.CHOOSE else status
            return outcome
        _run(floor, until)
        if floor.status != Status.DONE or floor.replication > floor.last_replication:
            return floor.status
        floor.status = Status.RUNNING.value


@entry
def advance(address: int, until: int, choice: int) -> int:
    return resume(floor_at(address), until, choice)
