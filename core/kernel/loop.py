"""The event loop. It can stop between any two actions and go on later, since all it knows is in the floor."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.activities import begin_working, refresh, stop_clock
from floorsweep.core.kernel.codes import NEVER, NONE, Event, Phase, Status, Total
from floorsweep.core.kernel.deadlock import circular_wait, mark_holders, standstill
from floorsweep.core.kernel.dispatch import answer, on_ripe, serve_crew, serve_station
from floorsweep.core.kernel.events import ASKED_FOR, ENTITY_BITS, clear_machine_clock, pop
from floorsweep.core.kernel.flow import admit, on_transit
from floorsweep.core.kernel.last_batches import start_any_batch, start_last_batch
from floorsweep.core.kernel.opening import on_arrival
from floorsweep.core.kernel.operations import end_phase
from floorsweep.core.kernel.orders import CLOSES, OPENS, close_window, open_window
from floorsweep.core.kernel.pallets import on_pallet_back
from floorsweep.core.kernel.reset import reset
from floorsweep.core.kernel.results import write_results
from floorsweep.core.kernel.shifts import on_turn
from floorsweep.core.kernel.state import Floor, floor_at
from floorsweep.core.kernel.stoppages import begin_dates, begin_deferred, on_repaired, on_stoppage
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


@inlined
def _raise_alarm(floor: Floor) -> None:
    floor.news = False
    floor.status = Status.ALARM.value


@compiled
def _on_heap_event(floor: Floor, kind: int, index: int) -> None:
    pop(floor)
    if kind == Event.COMPLETION and floor.activities[index].due == floor.now:
        on_repaired(floor, index)
    elif kind == floor.failure_event and floor.modes[index].due == floor.now:
        on_stoppage(floor, index)
    elif kind == Event.WALK and floor.workers[index].due == floor.now:
        floor.workers[index].due = NEVER
        begin_working(floor, index)
        refresh(floor, floor.workers[index].activity)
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
    elif kind == Event.ALARM and (floor.news or index == ASKED_FOR):
        _raise_alarm(floor)


@compiled
def _nothing_can_enter(floor: Floor, auditing: bool) -> bool:
    """Whether it is worth looking for a standstill, which takes a pass over all stations."""
    if floor.exhausted:
        return True
    if floor.cards >= floor.wip_limit:
        return auditing or floor.filling.size > 0
    return auditing and floor.endless


@compiled
def _break_standstill(floor: Floor) -> None:
    if start_any_batch(floor):
        return
    if not circular_wait(floor):
        mark_holders(floor)
    floor.status = Status.DEADLOCK.value


@compiled
def _end_replication(floor: Floor) -> None:
    write_results(floor)
    floor.begun = False
    floor.row += 1
    floor.replication += 1
    floor.status = Status.DONE.value


@compiled
def _wind_up(floor: Floor) -> bool:
    """At the end of an instant, see whether the replication is over. Returns whether the clock may move on."""
    if floor.news:
        _raise_alarm(floor)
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
    if _nothing_can_enter(floor, auditing) and standstill(floor):
        _break_standstill(floor)
        return False
    if over:
        _end_replication(floor)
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
                floor.now = max(until, floor.now)
                floor.status = Status.REACHED.value
                return
            floor.now = floor.clocks[1].time
            floor.spins = 0
            floor.instants += 1
            if floor.instants & (_BREATH - 1) == 0:
                floor.status = Status.BREATHE.value
                return
        code = floor.clocks[1].code
        kind = code >> ENTITY_BITS
        index = code & ((1 << ENTITY_BITS) - 1)
        if (kind == Event.COMPLETION or kind == Event.SETUP) and index < len(floor.machines):
            _on_work_end(floor, index)
        elif kind == Event.ARRIVAL:
            on_arrival(floor)
        else:
            _on_heap_event(floor, kind, index)


@compiled
def advance(address: int, until: int, choice: int) -> int:
    """Run until a `Status` arises, and return it. `choice` answers a previous DECIDE."""
    floor = floor_at(address)
    if floor.replication > floor.last_replication:
        return Status.DONE.value  # the results have no row for another
    deciding = floor.status == Status.DECIDE
    floor.status = Status.RUNNING.value
    if deciding:
        answer(floor, choice)
    while True:
        if not floor.begun:
            reset(floor)
        _run(floor, until)
        if floor.unscored.instruction != NONE:  # whatever else has happened since
            return Status.NO_SCORE.value
        if floor.status != Status.DONE or floor.replication > floor.last_replication:
            return floor.status
        floor.status = Status.RUNNING.value
