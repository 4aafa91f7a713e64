"""Carrying out what an outsider asks for. It has been checked already."""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.activities import dismiss, join, refresh, update_machine
from floorsweep.core.kernel.codes import Action, Event, Status
from floorsweep.core.kernel.dispatch import answer
from floorsweep.core.kernel.events import ASKED_FOR, schedule, wake_crew, wake_station
from floorsweep.core.kernel.foresight import redraw
from floorsweep.core.kernel.orders import ADDED, place_order
from floorsweep.core.kernel.reset import reset
from floorsweep.core.kernel.state import Floor, floor_at


@compiled
def _carry_out(floor: Floor, action: int, subject: int) -> None:
    request = floor.request
    if action == Action.ALARM:
        schedule(floor, request.time, Event.ALARM.value, ASKED_FOR)
    elif action == Action.ORDER:
        place_order(floor, ADDED + floor.added, subject, request.target, request.priority, request.time)
        floor.added += 1
    elif action == Action.STOP or action == Action.START:
        floor.machines[subject].stopped = action == Action.STOP
        update_machine(floor, subject)
        wake_station(floor, floor.machines[subject].station)
    elif action == Action.ARRIVE:
        floor.machines[subject].travelling = False
        update_machine(floor, subject)
        wake_station(floor, floor.machines[subject].station)
    elif action == Action.LEAVE:
        activity = floor.workers[subject].activity
        dismiss(floor, subject)
        refresh(floor, activity)
    elif action == Action.JOIN:
        floor.workers[subject].gain = request.gain
        join(floor, subject, request.target)
        refresh(floor, request.target)
        wake_crew(floor, floor.workers[subject].crew)
    elif action == Action.REDRAW:
        redraw(floor, subject)
    elif action == Action.WAKE:
        for index in range(len(floor.stations)):
            wake_station(floor, index)
        for index in range(len(floor.crews)):
            wake_crew(floor, index)


@compiled
def act(address: int, action: int, subject: int) -> int:
    """Do one thing, and return the `Status` that it leads to. An open decision stays open, unless this answers it."""
    floor = floor_at(address)
    if floor.replication > floor.last_replication:
        return Status.DONE.value
    before = floor.status
    floor.status = Status.RUNNING.value
    if not floor.begun:
        reset(floor)
    if action == Action.CHOOSE and before == Status.DECIDE:
        answer(floor, subject)
    _carry_out(floor, action, subject)
    outcome = floor.status
    floor.status = Status.RUNNING.value if action == Action.CHOOSE else before
    return outcome
