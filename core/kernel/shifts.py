"""Calendars turning on and off, and what that does to workers and stations."""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.activities import dismiss, refresh, restate, set_duty
from floorsweep.core.kernel.codes import NONE, TICKS_PER_WEEK, Duty, Event, Phase
from floorsweep.core.kernel.events import schedule, wake_crew, wake_station
from floorsweep.core.kernel.free_workers import set_free, set_unfree, trades_at
from floorsweep.core.kernel.state import Crew, Floor
from floorsweep.core.kernel.tallies import shift


@compiled
def expect_turn(floor: Floor, index: int) -> None:
    calendar = floor.calendars[index]
    if calendar.times > 0:
        week, turn = divmod(calendar.turns, calendar.times)
        time = week * TICKS_PER_WEEK + floor.indices[calendar.first_time + turn].value
        schedule(floor, time, Event.SHIFT.value, index)


@compiled
def _clock(floor: Floor, index: int, on: bool) -> None:
    worker = floor.workers[index]
    crew = floor.crews[worker.crew]
    worker.on_shift = on
    crew.on_shift += 1 if on else -1
    if worker.activity != NONE:
        shift(floor, crew.gauges + Duty.OVERTIME.value, -1 if on else 1)
        if not on and (worker.gain > 0 or not crew.finishes):
            dismiss(floor, index)
    elif on:
        set_free(floor, index)
        set_duty(floor, index, Duty.IDLE.value)
    else:
        set_unfree(floor, index)
        set_duty(floor, index, Duty.AWAY.value)


@compiled
def _qualified(floor: Floor, crew: Crew, station: int) -> int:
    """How many of those on shift can work there."""
    if crew.alike:
        return crew.on_shift
    count = 0
    first, end = trades_at(floor, crew, station)
    for row in range(first, end):
        trade = floor.trades[floor.indices[row].value]
        if floor.workers[trade.first_worker].on_shift:
            count += trade.workers
    return count


@compiled
def _review_station(floor: Floor, index: int) -> None:
    station = floor.stations[index]
    station.closed = station.calendar != NONE and not floor.calendars[station.calendar].on
    station.resting = station.closed
    if station.crew != NONE:
        station.qualified = _qualified(floor, floor.crews[station.crew], index)
        if station.qualified == 0:
            station.resting = True
    wake_station(floor, index)


@compiled
def follow_calendars(floor: Floor) -> None:
    """Bring every worker, station and activity into line with the calendars."""
    for index in range(len(floor.workers)):
        worker = floor.workers[index]
        on = worker.calendar == NONE or floor.calendars[worker.calendar].on
        if on != worker.on_shift:
            _clock(floor, index, on)
    for index in range(len(floor.stations) - 1, -1, -1):
        _review_station(floor, index)
    for index in range(len(floor.activities)):
        if floor.activities[index].phase != Phase.NONE:
            refresh(floor, index)
        elif index < len(floor.machines):
            restate(floor, index)
    for index in range(len(floor.crews) - 1, -1, -1):
        wake_crew(floor, index)


@compiled
def on_turn(floor: Floor, index: int) -> None:
    calendar = floor.calendars[index]
    calendar.on = not calendar.on
    calendar.turns += 1
    expect_turn(floor, index)
    follow_calendars(floor)
