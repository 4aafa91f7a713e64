"""All that a good part needs of a plant, as a programme: from products to steps, and on to machines and workers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean

from floorsweep.core.capacity.held_kinds import HELD_KINDS, Claim
from floorsweep.core.capacity.linear_programme import Allocation, Need, ResourceLimit, Uses, add, quickest
from floorsweep.core.capacity.overtime import Case
from floorsweep.core.capacity.product_routes import ProductRoutes, with_time
from floorsweep.core.capacity.resources import PlantResources
from floorsweep.core.capacity.slices import slices, spread_out
from floorsweep.core.capacity.visits import Outcome, Passes, at_bench, passes, shuffled_passes
from floorsweep.core.model.plant import Option

_BANDS = 6
Claims = tuple[Claim, ...]
"""All that a job holds during one step."""


class Workload:
    """`sold` has the need for one good part of each product that is demanded."""

    def __init__(self, resources: PlantResources) -> None:
        self.resources = resources
        self.factory = resources.factory
        self.machines = resources.machines
        self.alternatives: dict[tuple[str, ...], None] = {}  # the stations of each step that has several
        self._routes = ProductRoutes(resources)
        kinds = [kind(self._routes) for kind in HELD_KINDS]
        self._held_kinds = [kind for kind in kinds if kind.holdings]
        self.holdings = [holding for kind in kinds for holding in kind.holdings.values()]
        self._steps: dict[object, Need] = {}
        self._starts: dict[str, float] = {}  # per good part, for the products sold where no choice changes that
        self._parts: dict[str, Need] = {}
        for name in self._routes.parts:
            self._parts[name] = self._product(name, sold=False)
        self.sold = {name: self._product(name, sold=True) for name in self._routes.sold}
        for kind in self._held_kinds:
            for holding in kind.holdings.values():
                if holding.has_time_off:
                    holding.keep_to_hours(kind.rounds(holding))

    def allocate(self, groups: Iterable[Sequence[ResourceLimit]] = ()) -> Allocation:
        """The quickest way to make one good part. Time to spare is spread evenly within each of the `groups`."""
        return quickest(self._good_part(), self.resources.standing, groups)

    def _good_part(self) -> Uses:
        mix = self.factory.mix
        if not self._shortfalls:
            return {need: mix[name] for name, need in self.sold.items()}
        if len(self._starts) < len(self.sold) or self._uncounted_scrap:
            any_product: list[Uses] = [{need: 1} for need in self.sold.values()]
            return {Need(*any_product): 1}
        good = {name: mix[name] / starts for name, starts in self._starts.items()}
        total = sum(good.values())
        return {self.sold[name]: share / total for name, share in good.items()}

    @cached_property
    def _uncounted_scrap(self) -> float:
        return sum(machines.uncounted_scrap for machines in self.machines.values())

    @cached_property
    def _shortfalls(self) -> dict[str, ResourceLimit]:
        """Endless supply keeps to the mix in the jobs that it starts, and does not make scrap again.

        Each limit is on how far a product's starts fall short of its share. Scrap that is not counted looks like that.
        """
        sold = self._routes.sold
        if not self.factory.plant.demand.is_endless or len(sold) == 1:
            return {}
        return {name: ResourceLimit(self._uncounted_scrap) for name in sold}

    @cached_property
    def _any_start(self) -> Need:
        return Need({limit: self.factory.mix[name] for name, limit in self._shortfalls.items()})

    def _start(self, name: str, sold: bool) -> Uses:
        """What a job takes before its first step."""
        uses: Uses = {self._parts[part]: count for part, count in self.factory.products[name].parts.items()}
        for kind in self._held_kinds:
            uses |= kind.before_route(name, sold)
        if sold and self._shortfalls:
            uses |= {self._any_start: 1, self._shortfalls[name]: -1}
        return uses

    def _claims(self, name: str, sold: bool) -> list[Claims]:
        """By step. Their order is that of the programme's rows, which decides between equally good allocations."""
        by_step: list[Claims] = [()] * len(self.factory.route(name))
        for kind in reversed(self._held_kinds):
            for position, claim in enumerate(kind.claims(name, sold)):
                if claim:
                    by_step[position] += (claim,)
        return by_step

    def _product(self, name: str, sold: bool) -> Need:
        """One good part. A product that is not `sold` is made as a part of another."""
        route = self.factory.route(name)
        steps = self._routes.outcomes(name)
        found = self._passes(name, steps)
        if found is None:
            return self._chosen_flows(name, steps, sold)
        if sold:
            self._starts[name] = found.starts
        uses: Uses = {}
        add(uses, self._start(name, sold), found.starts)
        for options, step, claims, visits in zip(route, steps, self._claims(name, sold), found.visits, strict=True):
            key = (*map(id, options), *step, claims, sold)
            need = self._steps.get(key)
            if need is None:
                need = Need(*self._visits(options, step, claims))
                self._steps[key] = need
            uses[need] = uses.get(need, 0) + visits
        return Need(uses)

    def _passes(self, name: str, steps: list[list[Outcome]]) -> Passes | None:
        """None where they depend on the alternatives chosen."""
        if self.factory.products[name].route_order == "random":
            choose = max if self.resources.case is Case.BEST else fmean
            return shuffled_passes([choose([outcome.onward for outcome in step]) for step in steps])
        if any(len(set(step)) > 1 for step in steps):
            return None
        return passes(steps)

    def _chosen_flows(self, name: str, steps: list[list[Outcome]], sold: bool) -> Need:
        """A need for each step: one job that has passed it. Rework is a by-product that meets an earlier need."""
        reaching = [Need(self._start(name, sold))]
        for options, step, claims in zip(self.factory.route(name), steps, self._claims(name, sold), strict=True):
            ways = []
            for visit, outcome in zip(self._visits(options, step, claims), step, strict=True):
                add(visit, {reaching[-1]: 1})
                if outcome.again:
                    add(visit, {reaching[outcome.back]: -outcome.again})
                ways.append({tally: amount / outcome.onward for tally, amount in visit.items()})
            reaching.append(Need(*ways))
        return reaching[-1]

    def _visits(self, options: list[Option], step: list[Outcome], claims: Claims) -> list[Uses]:
        """What a visit takes, for each alternative."""
        if len(options) > 1:
            self.alternatives[tuple(option.station for option in options)] = None
        if self._routes.chooses_by_draw(options):
            found = self._visits_by_draw(options, claims)
        else:
            found = [self._visit(option, claims) for option in options]
        for uses, outcome in zip(found, step, strict=True):
            if outcome.bench:
                kept = tuple(filter(None, (claim.at_bench() for claim in claims)))
                add(uses, self._visit(at_bench(outcome.bench), kept), outcome.benched)
        return found

    def _visits_by_draw(self, options: list[Option], claims: Claims) -> list[Uses]:
        """A job that knows its drawn times can go where it is short. Each time is drawn by only a share of the jobs."""
        offered: Uses = {}
        needs = []
        for option in options:
            times, chances = spread_out(slices(self.factory.time(option)), _BANDS)
            ways = []
            for time, chance in zip(times, chances, strict=True):
                drawn = ResourceLimit()
                offered[drawn] = -chance
                ways.append(self._visit(with_time(option, time), claims) | {drawn: 1})
            needs.append(Need(*ways))
        return [{need: 1, **offered} for need in needs]

    def _visit(self, option: Option, claims: Claims) -> Uses:
        uses = self.resources.visit(option)
        for claim in claims:
            uses |= claim.uses(self.machines[option.station], option)
        return uses
