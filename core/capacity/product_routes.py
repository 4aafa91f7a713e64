"""The products that demand calls for, and their routes over a plant's machines."""

from typing import NamedTuple

from floorsweep.core.capacity.machining import Machines
from floorsweep.core.capacity.resources import PlantResources
from floorsweep.core.capacity.visits import Outcome, outcomes, passes
from floorsweep.core.model.distributions import constant
from floorsweep.core.model.plant import Option


class Leg(NamedTuple):
    """A step of the round that a pallet, say, makes with one job."""

    alternatives: list[Machines]
    benches: list[Machines]
    visits: float  # per good part


def with_time(option: Option, time: float) -> Option:
    """The same step for a job that has drawn this time."""
    return option.model_copy(update={"time": constant(float(time))})


class ProductRoutes:
    def __init__(self, resources: PlantResources) -> None:
        self.factory = resources.factory
        self.machines = resources.machines
        self.sold = [name for name, share in self.factory.mix.items() if share]
        self.parts = self._needed_parts()
        self._survives = resources.survives
        self._outcomes: dict[int, list[list[Outcome]]] = {}

    def _needed_parts(self) -> list[str]:
        """Those that go into what is sold, each after its own parts."""
        products = self.factory.products
        needed = {part for name in self.sold for part in products[name].parts}
        for name in reversed(self.factory.parts_first):
            if name in needed:
                needed.update(products[name].parts)
        return [name for name in self.factory.parts_first if name in needed]

    def outcomes(self, product: str) -> list[list[Outcome]]:
        """For each alternative of each step."""
        route = self.factory.route(product)
        if id(route) not in self._outcomes:  # products without a route of their own share one
            self._outcomes[id(route)] = outcomes(self.factory, route, self._survives)
        return self._outcomes[id(route)]

    def legs(self, product: str) -> list[Leg]:
        steps = self.outcomes(product)
        legs = []
        for options, step, visits in zip(self.factory.route(product), steps, passes(steps).visits, strict=True):
            alternatives = [self.machines[option.station] for option in options]
            benches = [self.machines[outcome.bench] for outcome in step if outcome.bench]
            legs.append(Leg(alternatives, benches, visits))
        return legs

    def chooses_by_draw(self, options: list[Option]) -> bool:
        """Whether a job can choose among these alternatives by the times that it has drawn."""
        if len(options) == 1 or not self.factory.plant.demand.times_known:
            return False
        return not all(self.factory.time(option).is_fixed for option in options)
