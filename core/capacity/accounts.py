"""The limits of a workload, gathered under the names that a user knows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from floorsweep.core.capacity.linear_programme import Allocation, ResourceLimit, Tally
from floorsweep.core.capacity.rotas import WorkerGroup
from floorsweep.core.capacity.staffing import Staffing
from floorsweep.core.capacity.workload import Workload

_MOST_NAMED = 3


class Account(NamedTuple):
    """The limits behind one row of the table of loads."""

    kind: str
    name: str
    units: float
    limits: Sequence[ResourceLimit]
    setups: Sequence[Tally] = ()
    work: Sequence[Tally] = ()  # where it is not all that the limits are used for


def named(names: Sequence[str]) -> str:
    """A list of names, cut short if it is long."""
    if len(names) > _MOST_NAMED:
        return f"{', '.join(names[: _MOST_NAMED - 1])} and {len(names) - _MOST_NAMED + 1} more"
    return ", ".join(names)


def _skills(crew: Staffing) -> Iterator[Account]:
    """For the stations at which only some can work: those workers, and the work that no one else can do."""
    stations = defaultdict[frozenset[WorkerGroup], list[str]](list)
    for name in crew.work_at:
        stations[frozenset(crew.rota.qualified(name))].append(name)
    for groups, names in stations.items():
        if len(groups) < len(crew.rota.groups):
            theirs = [name for others, staffed in stations.items() if others <= groups for name in staffed]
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
    """The stations, the crews, the parts of crews that can be short on their own, and what jobs hold."""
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


def _binding_teams(crew: Staffing, allocation: Allocation) -> Account | None:
    teams = [limit for limits in crew.teams.values() for limit in limits.values() if limit in allocation.prices]
    if not teams:
        return None
    return Account("team", f"{crew.rota.name} in whole teams", 1, teams)


def _binding(crew: Staffing, allocation: Allocation) -> Account | None:
    whole = {group for group, limit in crew.limits.items() if limit in allocation.prices}
    limits = [limit for group, limit in crew.limits.items() if group in whole]
    seats = {(group, period) for group in whole for period in crew.periods}
    for period in crew.periods:
        for group, limit in period.seats.items():
            if limit in allocation.prices and group not in whole:
                seats.add((group, period))
                limits.append(limit)
    if not limits:
        return _binding_teams(crew, allocation)
    confined = [name for name, possible in crew.seats_at.items() if possible <= seats]
    involved = [name for name, possible in crew.seats_at.items() if possible & seats]
    groups = {group for group, _ in seats}
    are_some_workers = groups == whole and len(groups) < len(crew.limits)
    kind = "skill" if are_some_workers else "shift"
    name = f"{crew.rota.name} at {named(confined or involved)}"
    return Account(kind, name, sum(group.size for group in groups), limits)


def binding_accounts(workload: Workload, allocation: Allocation) -> Iterator[Account]:
    """The part of each crew that sets the allocation's time: some of its workers, or some of its hours."""
    for crew in workload.resources.crews.values():
        if account := _binding(crew, allocation):
            yield account


def even_loads(workload: Workload) -> Iterable[list[ResourceLimit]]:
    """The groups within which work is shared: a step's alternatives, and the workers of a crew."""
    for stations in workload.alternatives:
        yield [workload.machines[name].limit for name in stations]
    for crew in workload.resources.crews.values():
        yield list(crew.limits.values())
        yield [limit for period in crew.periods for limit in period.seats.values()]
