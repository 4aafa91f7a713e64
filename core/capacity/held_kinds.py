"""The kinds of thing that a job holds for a while: pallets, places under the WIP limit, and places on conveyors.

To add a kind, write a subclass of `HeldKind` and list it in `HELD_KINDS`. It then counts in the bound, in the table of
loads and in the test of an order book.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from floorsweep.core.capacity.holdings import Holding
from floorsweep.core.capacity.linear_programme import Uses
from floorsweep.core.capacity.machining import Machines
from floorsweep.core.capacity.product_routes import Leg, ProductRoutes, with_time
from floorsweep.core.capacity.slices import slices
from floorsweep.core.model.plant import Option


class Claim(Protocol):
    """What a job holds of one kind during one step. Steps with equal claims are worked out only once."""

    def uses(self, machines: Machines, option: Option) -> Uses:
        """The minutes for which one visit holds it."""

    def at_bench(self) -> "Claim | None":
        """What the job still holds if it goes from this step to a rework bench."""


class HeldKind(ABC):
    def __init__(self, routes: ProductRoutes) -> None:
        self.routes = routes
        self.factory = routes.factory
        self.holdings = {holding.name: holding for holding in self.declared()}

    @abstractmethod
    def declared(self) -> list[Holding]:
        """Those that the plant has. If it has none, no other method is called."""

    @abstractmethod
    def claims(self, product: str, sold: bool) -> Sequence[Claim | None]:
        """For each step of the route. A product that is not `sold` is made as a part of another."""

    def before_route(self, product: str, sold: bool) -> Uses:
        """The minutes for which a job holds one before its first step."""
        return {}

    def rounds(self, holding: Holding) -> list[list[Leg]]:
        """For each product that holds one from station to station: the steps for which it does."""
        return []


@dataclass(frozen=True)
class _PalletClaim:
    pallets: Holding
    takes: bool  # whether the job gets its pallet at this step
    share: float  # of the visits, at least
    keeps: bool  # also on the way to a rework bench

    def uses(self, machines: Machines, option: Option) -> Uses:
        on_the_way = self.pallets.way_back if self.takes else machines.transit
        return {self.pallets.at(machines): self.share * (on_the_way + machines.stay(option))}

    def at_bench(self) -> Claim | None:
        if not self.keeps:
            return None
        return replace(self, takes=False)


class HeldPallets(HeldKind):
    def declared(self) -> list[Holding]:
        pallets = self.factory.plant.pallets
        return [Holding("pallets", name, spec.count, way_back=spec.return_time) for name, spec in pallets.items()]

    def claims(self, product: str, sold: bool) -> list[_PalletClaim | None]:
        held = self.factory.pallets_on(product)
        shares = self._shares_of_visits(product, held)
        taken_at = {spec.start: name for name, spec in self.factory.plant.pallets.items()}
        claims: list[_PalletClaim | None] = []
        for position, options in enumerate(self.factory.route(product)):
            keeps = held[position + 1] is not None
            if name := taken_at.get(options[0].station):
                claims.append(_PalletClaim(self.holdings[name], takes=True, share=1, keeps=keeps))
            elif name := held[position]:
                claims.append(_PalletClaim(self.holdings[name], takes=False, share=shares[name], keeps=keeps))
            else:
                claims.append(None)
        return claims

    def _shares_of_visits(self, product: str, held: list[str | None]) -> dict[str, float]:
        """Rework that comes back from beyond the pallets' end goes on without one."""
        pallets = self.factory.plant.pallets
        ends = {station for spec in pallets.values() for station in (spec.start, spec.end) if station}
        shares = dict.fromkeys(pallets, 1.0)
        for position, step in enumerate(self.routes.outcomes(product)):
            for outcome in step:
                name = held[outcome.back]
                is_given_up = held[position + 1] != name or outcome.bench in ends
                if outcome.again and name and is_given_up:
                    shares[name] *= 1 - outcome.again
        return shares

    def rounds(self, holding: Holding) -> list[list[Leg]]:
        rounds = []
        for product in {*self.routes.sold, *self.routes.parts}:
            steps = zip(self.routes.legs(product), self.claims(product, sold=True), strict=True)
            if legs := [leg for leg, claim in steps if claim and claim.pallets is holding]:
                rounds.append(legs)
        return rounds


@dataclass(frozen=True)
class _WipClaim:
    places: Holding

    def uses(self, machines: Machines, option: Option) -> Uses:
        return {self.places.at(machines): machines.transit + machines.stay(option)}

    def at_bench(self) -> Claim:
        return self


class HeldWipPlaces(HeldKind):
    """Only a product that is sold counts against the WIP limit, and it does so while its parts are made too."""

    def __init__(self, routes: ProductRoutes) -> None:
        super().__init__(routes)
        self._lead_times: dict[str, float] = {}
        if self.holdings:
            for part in routes.parts:
                self._lead_times[part] = self._kit_time(part) + self._route_time(part)

    def declared(self) -> list[Holding]:
        limit = self.factory.plant.demand.wip_limit
        if not limit:
            return []
        return [Holding("limit", "wip_limit", limit)]

    @property
    def _places(self) -> Holding:
        return self.holdings["wip_limit"]

    def claims(self, product: str, sold: bool) -> Sequence[Claim | None]:
        claim = _WipClaim(self._places) if sold else None
        return [claim] * len(self.factory.route(product))

    def before_route(self, product: str, sold: bool) -> Uses:
        if not sold:
            return {}
        return {self._places.limit: self._kit_time(product)}

    def rounds(self, holding: Holding) -> list[list[Leg]]:
        return [self._legs_with_parts(product) for product in self.routes.sold]

    def _legs_with_parts(self, product: str) -> list[Leg]:
        legs = self.routes.legs(product)
        for part in self.factory.products[product].parts:
            legs += self._legs_with_parts(part)
        return legs

    def _kit_time(self, product: str) -> float:
        """The parts are made side by side, so the kit is ready no sooner than its slowest."""
        return max((self._lead_times[part] for part in self.factory.products[product].parts), default=0)

    def _route_time(self, part: str) -> float:
        """By the quickest alternatives."""
        total = 0.0
        for options in self.factory.route(part):
            luckiest = options
            if self.routes.chooses_by_draw(options):
                luckiest = [with_time(option, slices(self.factory.time(option))[0]) for option in options]
            total += min(self._time_at(option) for option in luckiest)
        return total

    def _time_at(self, option: Option) -> float:
        uses = _WipClaim(self._places).uses(self.routes.machines[option.station], option)
        return uses[self._places.limit]


class HeldConveyorPlaces(HeldKind):
    """A conveyor belongs to a station and not to a step, so this is its own `Claim`, for every step."""

    def declared(self) -> list[Holding]:
        return [
            Holding("conveyor", name, station.conveyor.capacity, held_on_machine=False)
            for name, station in self.factory.plant.stations.items()
            if station.conveyor and station.conveyor.transit
        ]

    def claims(self, product: str, sold: bool) -> Sequence[Claim]:
        return [self] * len(self.factory.route(product))

    def uses(self, machines: Machines, option: Option) -> Uses:
        if machines.name not in self.holdings:
            return {}
        return {self.holdings[machines.name].at(machines): machines.transit * machines.from_elsewhere}

    def at_bench(self) -> Claim:
        return self


HELD_KINDS: list[type[HeldKind]] = [HeldPallets, HeldWipPlaces, HeldConveyorPlaces]
"""In the order of their rows in the table of loads."""
