"""Why a machine that could work does not. It is worked out at the end of each instant, and only for a listener."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import NEVER, NONE, Note, Phase, Share, Wait
from floorsweep.core.kernel.dispatch import startable
from floorsweep.core.kernel.event_log import is_heard, note
from floorsweep.core.kernel.state import Floor, Machine, Station


@inlined
def explains_waits(floor: Floor) -> bool:
    return is_heard(floor, Note.WAIT.value)


@compiled
def _why_idle(floor: Floor, station: Station) -> int:
    if station.waiting == 0 and station.offer == NONE:
        return Wait.JOB.value
    if startable(floor, station) > 0:
        return Wait.CHOICE.value if station.crew == NONE else Wait.WORKER.value
    if station.takes_pallet != NONE:
        return Wait.PALLET.value
    return Wait.BATCH.value


@compiled
def _awaited_repairers(floor: Floor, machine: Machine) -> int:
    """The crew that a machine which is down waits for; NONE while any of its repairs runs."""
    crew = NONE
    for mode in range(machine.first_mode, machine.first_mode + machine.modes):
        repair = floor.activities[len(floor.machines) + mode]
        if repair.phase == Phase.NONE:
            continue
        if repair.due != NEVER:
            return NONE
        if crew == NONE:
            crew = repair.crew
    return crew


@compiled
def _log_wait(floor: Floor, index: int) -> None:
    machine = floor.machines[index]
    station = floor.stations[machine.station]
    reason = Wait.NONE.value
    crew = NONE
    if machine.state == Share.WAITING:
        reason = Wait.WORKER.value
        crew = floor.activities[index].crew
    elif machine.state == Share.DOWN:
        crew = _awaited_repairers(floor, machine)
        if crew != NONE:
            reason = Wait.WORKER.value
    elif machine.state == Share.IDLE:
        reason = _why_idle(floor, station)
        if reason == Wait.WORKER:
            crew = station.crew
    if reason != machine.logged_wait:
        machine.logged_wait = reason
        note(floor, Note.WAIT.value, machine.station, index, NONE, NONE, reason)
    if crew != machine.logged_crew:
        machine.logged_crew = crew
        note(floor, Note.AWAITED_CREW.value, machine.station, index, NONE, NONE, crew)


@compiled
def log_waits(floor: Floor) -> None:
    """Log the reasons that have changed."""
    for index in range(len(floor.machines)):
        _log_wait(floor, index)
    at_wip_limit = floor.cards >= floor.wip_limit
    if at_wip_limit != floor.logged_wip_limit:
        floor.logged_wip_limit = at_wip_limit
        note(floor, Note.WIP_LIMIT.value, NONE, NONE, NONE, NONE, int(at_wip_limit))
