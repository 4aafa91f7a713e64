"""Carrying out what an outsider asks for. It has been checked already."""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.activities import dismiss, join, refresh, update_machine
from floorsweep.core.kernel.codes import Action, Event
from floorsweep.core.kernel.events import ASKED_FOR, schedule, wake_crew, wake_station
from floorsweep.core.kernel.foresight import redraw
from floorsweep.core.kernel.orders import ADDED, place_order
from floorsweep.core.kernel.state import Floor, Request


@compiled
def carry_out(floor: Floor, request: Request) -> None:
    subject = request.subject
    if request.action == Action.ALARM:
        schedule(floor, request.time, Event.ALARM.value, ASKED_FOR)
    elif request.action == Action.ORDER:
        place_order(floor, ADDED + floor.added, subject, request.target, request.priority, request.time)
        floor.added += 1
    elif request.action == Action.STOP or request.action == Action.START:
        floor.machines[subject].stopped = request.action == Action.STOP
        update_machine(floor, subject)
        wake_station(floor, floor.machines[subject].station)
    elif request.action == Action.ARRIVE:
        floor.machines[subject].travelling = False
        update_machine(floor, subject)
        wake_station(floor, floor.machines[subject].station)
    elif request.action == Action.LEAVE:
        activity = floor.workers[subject].activity
        dismiss(floor, subject)
        refresh(floor, activity)
    elif request.action == Action.JOIN:
        floor.workers[subject].gain = request.gain
        join(floor, subject, request.target)
        refresh(floor, request.target)
        wake_crew(floor, floor.workers[subject].crew)
    elif request.action == Action.REDRAW:
        redraw(floor, subject)
    elif request.action == Action.WAKE:
        for index in range(len(floor.stations)):
            wake_station(floor, index)
        for index in range(len(floor.crews)):
            wake_crew(floor, index)
