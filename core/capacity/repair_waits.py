"""How long a stopped machine waits for a repair crew that is busy with other machines."""

import numpy as np

from floorsweep.core.capacity.hours import union
from floorsweep.core.capacity.linear_programme import Plan
from floorsweep.core.capacity.overtime import Spell
from floorsweep.core.capacity.resources import Resources
from floorsweep.core.capacity.rotas import Response
from floorsweep.core.capacity.staffing import Staffing

_NEGLIGIBLE = 0.005  # of a repair's time


def _waits_per_repair(machines: int, menders: int, ratio: float) -> float:
    """The mean wait in repair times, in Palm's model of equal machines with exponential lives and repairs."""
    down = np.arange(machines + 1)
    in_repair = np.minimum(down, menders)
    logs = np.append(0, np.cumsum(np.log((machines - down[:-1]) * ratio / in_repair[1:])))
    chances = np.exp(logs - logs.max())
    return float(chances @ (down - in_repair) / (chances @ in_repair))


def _response(crew: Staffing, plan: Plan) -> Response | None:
    machines = sum(one.station.machines for one in crew.mended)
    on_duty = union(limit.hours for limit in crew.limits.values()).share
    menders = round(sum(group.size * group.hours.share for group in crew.rota.groups) / on_duty)
    at_work = sum(plan.used.get(limit, 0) for limit in crew.limits.values()) / plan.minutes / on_duty
    if machines <= menders or not 0 < at_work < machines:
        return None
    repairs = [
        Spell.of(stop.work, stop.speed, stop.rate * one.station.machines)
        for one in crew.mended
        for stop in (one.stops.all if one.stops else ())
        if stop.cause.crew == crew.rota.name
    ]
    ahead = _waits_per_repair(machines, menders, at_work / (machines - at_work))
    return Response(repairs, ahead) if ahead > _NEGLIGIBLE else None


def responses(resources: Resources, plan: Plan) -> dict[str, Response]:
    """For the crews that only repair and that keep machines waiting, at the load that a plan gives them."""
    if not 0 < plan.minutes < np.inf:
        return {}
    crews = {name: crew for name, crew in resources.crews.items() if crew.mended and not crew.attended}
    return {name: wait for name, crew in crews.items() if (wait := _response(crew, plan))}
