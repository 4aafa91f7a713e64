"""The limits of a workload, gathered under the names that a user knows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from floorsweep.core.capacity.linear_programme import Limit, Plan, Tally
from floorsweep.core.capacity.rotas import Group
from floorsweep.core.capacity.staffing import Staffing
from floorsweep.core.capacity.workload import Workload

_MOST_NAMED = 3


class Account(NamedTuple):
    kind: str
    name: str
    units: float
    limits: Sequence[Limit]
    setups: Sequence[Tally] = ()
    work: Sequence[Tally] = ()  # where it is not all that the limits are used for


def named(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{', '.join(names[: _MOST_NAMED - 1])} and {len(names) - _MOST_NAMED + 1} more"
    return ", ".join(names)


def _skills(crew: Staffing) -> Iterator[Account]:
    """For the stations at which only some can work: those workers, and the work that no one else can do."""
    stations = defaultdict[frozenset[Group], list[str]](list)
    for name in crew.work_at:
        stations[frozenset(crew.rota.qualified(name))].append(name)
    for groups, names in stations.items():
        if len(groups) < len(crew.rota.groups):
            theirs = [name for others, names in stations.items() if others <= groups for name in names]
            yield Account(
                "skill",
                f"{crew.rota.name} at {named(names)}",
                sum(group.size for group in groups),
                [limit for group, limit in crew.limits.items() if group in groups],
                [crew.setups_at[name] for name in theirs],
                [crew.work_at[name] for name in theirs],
            )


def _teams(crew: Staffing) -> Iterator[Account]:
    for hands in sorted(crew.uneven_teams):
        name = f"{crew.rota.name} in teams of {hands}"
        yield Account("team", name, crew.rota.crew.headcount // hands, list(crew.teams[hands].values()))


def accounts(workload: Workload) -> Iterator[Account]:
    crews = workload.resources.crews
    for name, machines in workload.machines.items():
        yield Account("station", name, float(machines.station.machines), [machines.limit], [machines.setups])
    for name, crew in crews.items():
        yield Account("crew", name, crew.rota.crew.headcount, list(crew.limits.values()), [crew.setups])
    for crew in crews.values():
        yield from _skills(crew)
        yield from _teams(crew)
    for holding in workload.holdings:
        yield Account(holding.kind, holding.name, holding.count, [holding.limit])


def _binding(crew: Staffing, plan: Plan) -> Account | None:
    whole = {group for group, limit in crew.limits.items() if limit in plan.prices}
    limits = [limit for group, limit in crew.limits.items() if group in whole]
    seats = {(group, period) for group in whole for period in crew.periods}
    for period in crew.periods:
        for group, limit in period.seats.items():
            if limit in plan.prices and group not in whole:
                seats.add((group, period))
                limits.append(limit)
    if not limits:
        teams = [limit for limits in crew.teams.values() for limit in limits.values() if limit in plan.prices]
        return Account("team", f"{crew.rota.name} in whole teams", 1, teams) if teams else None
    confined = [name for name, possible in crew.seats_at.items() if possible <= seats]
    involved = [name for name, possible in crew.seats_at.items() if possible & seats]
    groups = {group for group, _ in seats}
    kind = "skill" if groups == whole and len(groups) < len(crew.limits) else "shift"
    name = f"{crew.rota.name} at {named(confined or involved)}"
    return Account(kind, name, sum(group.size for group in groups), limits)


def binding_accounts(workload: Workload, plan: Plan) -> Iterator[Account]:
    """The part of each crew that sets the plan's time: some of its workers, or some of its hours."""
    for crew in workload.resources.crews.values():
        if account := _binding(crew, plan):
            yield account


def even_loads(workload: Workload) -> Iterable[list[Limit]]:
    """The groups within which work is shared: a step's alternatives, and the workers of a crew."""
    for stations in workload.alternatives:
        yield [workload.machines[name].limit for name in stations]
    for crew in workload.resources.crews.values():
        yield list(crew.limits.values())
        yield [limit for period in crew.periods for limit in period.seats.values()]
