"""How long a stopped machine waits for a repair crew that is busy with other machines."""

import numpy as np

from floorsweep.core.capacity.hours import union
from floorsweep.core.capacity.linear_programme import Allocation
from floorsweep.core.capacity.overtime import Spell
from floorsweep.core.capacity.resources import PlantResources
from floorsweep.core.capacity.rotas import RepairQueue
from floorsweep.core.capacity.staffing import Staffing

_NEGLIGIBLE = 0.005  # of a repair's time


def _waits_per_repair(machines: int, menders: int, ratio: float) -> float:
    """The mean wait in repair times, in Palm's model of equal machines with exponential lives and repairs."""
    down = np.arange(machines + 1)
    in_repair = np.minimum(down, menders)
    logs = np.append(0, np.cumsum(np.log((machines - down[:-1]) * ratio / in_repair[1:])))
    chances = np.exp(logs - logs.max())
    return float(chances @ (down - in_repair) / (chances @ in_repair))


def _repair_queue(crew: Staffing, allocation: Allocation) -> RepairQueue | None:
    machines = sum(one.station.machines for one in crew.mended)
    on_duty = union(limit.hours for limit in crew.limits.values()).share
    menders = round(sum(group.size * group.hours.share for group in crew.rota.groups) / on_duty)
    at_work = sum(allocation.used.get(limit, 0) for limit in crew.limits.values()) / allocation.minutes / on_duty
    if machines <= menders or not 0 < at_work < machines:
        return None
    repairs = [
        Spell.of(stop.work, stop.speed, stop.rate * one.station.machines)
        for one in crew.mended
        for stop in one.stoppages
        if stop.cause.crew == crew.rota.name
    ]
    ahead = _waits_per_repair(machines, menders, at_work / (machines - at_work))
    if ahead > _NEGLIGIBLE:
        return RepairQueue(repairs, ahead)
    return None


def repair_queues(resources: PlantResources, allocation: Allocation) -> dict[str, RepairQueue]:
    """For the crews that only repair and that keep machines waiting, at the load that an allocation gives them."""
    if not 0 < allocation.minutes < np.inf:
        return {}
    queues = {}
    for name, crew in resources.crews.items():
        only_repairs = crew.mended and not crew.attended
        if only_repairs and (queue := _repair_queue(crew, allocation)):
            queues[name] = queue
    return queues
