"""The spreadsheet view of a plant: the work that demand brings to each resource, against the time that it has.

It leaves out blocking, starving, walking and waiting for workers, so the plant can do no better than its bound.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf

import numpy as np

from floorsweep.core.capacity.accounts import Account, accounts, binding_accounts, even_loads
from floorsweep.core.capacity.hours import Hours, union
from floorsweep.core.capacity.linear_programme import Allocation
from floorsweep.core.capacity.overtime import Case
from floorsweep.core.capacity.repair_waits import repair_queues
from floorsweep.core.capacity.resources import PlantResources
from floorsweep.core.capacity.rotas import RepairQueue
from floorsweep.core.capacity.visits import JobMix
from floorsweep.core.capacity.workload import Workload
from floorsweep.core.model.factory import Factory


@dataclass(frozen=True)
class Resource:
    """One row of the table of loads."""

    kind: str  # station, crew, skill, shift, team, or one of those in `held_kinds`
    name: str
    units: float  # machines, workers, teams, pallets or places
    work: float  # minutes per good part, repairs on the busy clock included
    setups: float  # likewise, if orders come in random sequence; a policy can avoid them
    available: float  # minutes per minute, over all units
    hours: Hours
    binds: bool  # whether more of it would raise the expected capacity, alone or with others

    def load(self, rate: float, setups: bool = True) -> float:
        """At `rate` good parts per hour."""
        work = self.work
        if setups:
            work += self.setups
        if self.available > 0:
            return rate / 60 * work / self.available
        return inf if work else 0.0


def _resource(account: Account, allocation: Allocation) -> Resource:
    work = sum(allocation.used.get(tally, 0) for tally in account.work or account.limits)
    setups = sum(allocation.used.get(tally, 0) for tally in account.setups)
    available = sum(limit.available for limit in account.limits)
    hours = union(limit.hours for limit in account.limits)
    binds = any(limit in allocation.prices for limit in account.limits)
    return Resource(
        kind=account.kind,
        name=account.name,
        units=account.units,
        work=max(work - setups, 0),
        setups=setups,
        available=available,
        hours=hours,
        binds=binds,
    )


def _per_hour(allocation: Allocation) -> float:
    if not allocation.minutes:
        return inf
    return 60 / allocation.minutes


class Capacity:
    """Each figure is worked out when it is first asked for. Rates are good parts per hour, over whole weeks."""

    def __init__(self, factory: Factory, window: tuple[float, float] | None = None) -> None:
        self.factory = factory
        self.window = window
        self._jobs = JobMix(factory)

    @cached_property
    def at_best(self) -> Workload:
        return Workload(PlantResources(self.factory, self._jobs, Case.BEST, standing_repairs=False, repair_queues={}))

    @cached_property
    def best_allocation(self) -> Allocation:
        return self.at_best.allocate()

    @cached_property
    def _as_usual(self) -> tuple[Workload, Allocation]:
        standing_repairs = True
        workload, allocation = self._usual_allocation(standing_repairs, {})
        if allocation.minutes == inf and workload.resources.standing:
            # The crews cannot keep up with every machine, so the machines wait for them and stop less often.
            standing_repairs = False
            workload, allocation = self._usual_allocation(standing_repairs, {})
        if waits := repair_queues(workload.resources, allocation):
            return self._usual_allocation(standing_repairs, waits)
        return workload, allocation

    def _usual_allocation(self, standing_repairs: bool, waits: dict[str, RepairQueue]) -> tuple[Workload, Allocation]:
        workload = Workload(PlantResources(self.factory, self._jobs, Case.USUAL, standing_repairs, waits))
        if self.window:
            for machines in workload.machines.values():
                machines.count_outages(*self.window)
        return workload, workload.allocate(even_loads(workload))

    @property
    def bound(self) -> float:
        """What no policy can exceed in the long run, for the mix of products that is demanded."""
        return _per_hour(self.best_allocation)

    @property
    def expected(self) -> float:
        """The same with jobs taken as they come, and with stops that fall as they usually do."""
        _, allocation = self._as_usual
        return min(_per_hour(allocation), self.bound)

    @cached_property
    def resources(self) -> list[Resource]:
        """The stations, then the crews, then the rest, with the work that they have at the expected capacity."""
        workload, allocation = self._as_usual
        found = [_resource(account, allocation) for account in accounts(workload)]
        if max(resource.load(_per_hour(allocation)) for resource in found) < 1 - 1e-6:
            found += [_resource(account, allocation) for account in binding_accounts(workload, allocation)]
        return found

    @property
    def bottleneck(self) -> Resource:
        """The most loaded. A share-out of alternatives can fill a resource that sets no limit, which is passed over."""
        heaviest = max(resource.load(1) for resource in self.resources)
        full = [resource for resource in self.resources if resource.load(1) >= heaviest * (1 - 1e-9)]
        return max(full, key=lambda resource: resource.binds)

    @property
    def operations(self) -> float:
        """Per good part."""
        workload, allocation = self._as_usual
        return allocation.used.get(workload.resources.operations, 0)

    @cached_property
    def demand(self) -> float | None:
        """None where it has no rate."""
        factory = self.factory
        if gap := factory.plant.demand.gap:
            return 60 / gap * factory.order_size
        if factory.book is None:
            return None
        moments = np.unique(factory.book.arrivals)
        if len(moments) == 1:
            return None
        # Orders from Monday morning to Friday evening are a whole week's, for a plant that rests at the weekend.
        span = float(moments[-1] - moments[0])
        hours = self.bottleneck.hours
        if hours.closings:
            span = max(span, float(hours.between(moments[0], moments[-1])) / hours.share)
        gap = span / (len(moments) - 1)
        return 60 * float(factory.book.quantities.sum()) / len(moments) / gap


def capacity(factory: Factory, window: tuple[float, float] | None = None) -> Capacity:
    """The expected figures count the outages within a `window`, in minutes. Without one they are of the long run."""
    return Capacity(factory, window)


def can_beat_bound(factory: Factory) -> bool:
    """Whether workers may help each other, which speeds jobs up. Two ready agents do, and the user's own might."""
    agents = [policy.agent for policy in factory.policies if policy.agent]
    return any(agent in ("Responder", "Teammate") or ":" in agent for agent in agents)


def exceeds_capacity(factory: Factory, capacity: Capacity) -> bool:
    """Whether arrivals bring more work than there is time for; with any randomness, as much is too much."""
    gap = factory.plant.demand.interarrival
    if gap is None or capacity.demand is None or can_beat_bound(factory):
        return False
    if gap.is_fixed:
        return capacity.demand > capacity.bound * (1 + 1e-9)
    return capacity.demand > capacity.bound * (1 - 1e-9)
