"""How fast a plant runs, as far as arithmetic can tell: for sizing runs before any has been made."""

import math

from floorsweep.core.capacity.bounds import Capacity, Resource
from floorsweep.core.model.factory import Factory


def parts_per_minute(capacity: Capacity) -> float:
    """Infinite only where nothing takes any time."""
    return min(capacity.demand or math.inf, capacity.expected) / 60


def order_gap(factory: Factory, capacity: Capacity) -> float:
    """The mean minutes between orders: as they arrive or, where none do, as the plant takes them."""
    if gap := factory.plant.demand.gap:
        return gap
    if not capacity.expected:
        return math.inf
    return 60 / capacity.expected


def busy_shares(capacity: Capacity) -> dict[str, float]:
    """By station: the share of all time in which one of its machines is busy."""
    rate = parts_per_minute(capacity)
    return {resource.name: _busy_share(resource, rate) for resource in capacity.resources if resource.kind == "station"}


def _busy_share(station: Resource, rate: float) -> float:
    if not station.work:
        return 0  # also at an infinite rate
    return min(rate * station.work / station.units, 1)


def operations_per_minute(capacity: Capacity) -> float:
    return parts_per_minute(capacity) * capacity.operations


def python_slowdown(factory: Factory) -> int:
    """About how many of the kernel's operations one of this plant's costs."""
    if factory.fleets:
        return 1000
    if factory.is_hybrid or any(policy.network for policy in factory.policies):
        return 100
    return 1
