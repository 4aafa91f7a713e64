"""What `check` finds without simulating. Rates are good parts per hour."""

from collections.abc import KeysView
from typing import Any

from floorsweep.sweep.results.serialization import Number, Serializable


class ResourceName(Serializable):
    """A station, a crew, or another thing that limits capacity."""

    kind: str
    name: str


class ResourceLoad(ResourceName):
    """The work that demand brings to a resource, against the time that it has."""

    units: Number
    """Its machines, workers, teams, pallets or places."""
    work: Number
    """Minutes per good part."""
    setups: Number
    """Minutes per good part, if orders come in random sequence."""
    available: float
    """The share of time in which a unit is there."""
    load: float | None
    """None if it has no time at all."""
    capacity: float | None
    """None if it sets no limit."""


class Shortfall(ResourceName):
    """A stretch of time in which an order book needs more of a resource than is there. Times are in minutes."""

    work: Number
    available: Number
    start: Number
    end: Number
    by_due_date: bool
    """Whether the orders are those due by `end`, and not those that arrive by then."""
    text: str


class Check(Serializable):
    """A valid study's size, loads and capacity. A study of your own model has only the first four attributes.

    It can also be read like the dict that `to_dict` returns, as in `check["overloaded"]`.
    """

    null_keys = frozenset({"demand", "capacity_bound", "expected_capacity", "shortfall"})

    name: str
    variables: int
    designs: int
    warnings: list[str]
    demand: Number | None = None
    capacity_bound: Number | None = None
    """No policy can make more than this."""
    expected_capacity: Number | None = None
    bottleneck: ResourceName | None = None
    """The resource with the heaviest load."""
    overloaded: bool | None = None
    shortfall: Shortfall | None = None
    has_order_book: bool | None = None
    resources: list[ResourceLoad] = []

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __contains__(self, key: str) -> bool:
        return key in self.to_dict()

    def get(self, key: str, default: Any = None) -> Any:
        return self.to_dict().get(key, default)

    def keys(self) -> KeysView[str]:
        return self.to_dict().keys()
