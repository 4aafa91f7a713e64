"""All that a good part needs of a plant, as a programme: from products to steps, and on to machines and workers."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean

from floorsweep.core.capacity.holdings import Holding, Leg, OnPallet, pallets_by_step
from floorsweep.core.capacity.linear_programme import Limit, Need, Plan, Uses, add, quickest
from floorsweep.core.capacity.overtime import Case
from floorsweep.core.capacity.resources import Resources
from floorsweep.core.capacity.slices import slices, spread_out
from floorsweep.core.capacity.visits import Outcome, Passes, at_bench, outcomes, passes, shuffled_passes
from floorsweep.core.model.distributions import constant
from floorsweep.core.model.plant import Option

_BANDS = 6


def _taking(option: Option, time: float) -> Option:
    return option.model_copy(update={"time": constant(float(time))})


class Workload:
    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self.factory = factory = resources.factory
        plant = factory.plant
        self.machines = self.resources.machines
        self.pallets = {
            name: Holding("pallets", name, pool.count, pool.return_time) for name, pool in plant.pallets.items()
        }
        self.cards = Holding("limit", "wip_limit", plant.demand.wip_limit) if plant.demand.wip_limit else None
        self.conveyors = {
            name: Holding("conveyor", name, station.conveyor.capacity)
            for name, station in plant.stations.items()
            if station.conveyor and station.conveyor.transit
        }
        self.holdings = [*self.pallets.values(), *([self.cards] if self.cards else []), *self.conveyors.values()]
        self.alternatives: dict[tuple[str, ...], None] = {}
        self._steps: dict[object, Need] = {}
        self._outcomes: dict[int, list[list[Outcome]]] = {}
        self._parts: dict[str, Need] = {}
        self._lead_times: dict[str, float] = {}
        self._starts: dict[str, float] = {}  # per good part, for the products sold where no choice changes that
        self._make_parts()
        self.sold = {name: self._product(name, sold=True) for name, share in factory.mix.items() if share}
        for holding in self.holdings:
            if holding.has_time_off:
                holding.keep_to_hours(self._rounds(holding))

    def plan(self, groups: Iterable[Sequence[Limit]] = ()) -> Plan:
        """For one good part."""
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
    def _shortfalls(self) -> dict[str, Limit]:
        """Endless supply keeps to the mix in the jobs that it starts, and does not make scrap again.

        Each limit is on how far a product's starts fall short of its share. Scrap that is not counted looks like that.
        """
        sold = [name for name, share in self.factory.mix.items() if share]
        if not self.factory.plant.demand.is_endless or len(sold) == 1:
            return {}
        return {name: Limit(self._uncounted_scrap) for name in sold}

    @cached_property
    def _any_start(self) -> Need:
        return Need({limit: self.factory.mix[name] for name, limit in self._shortfalls.items()})

    def _make_parts(self) -> None:
        products = self.factory.products
        needed = {part for name, share in self.factory.mix.items() if share for part in products[name].parts}
        for name in reversed(self.factory.parts_first):
            if name in needed:
                needed.update(products[name].parts)
        for name in self.factory.parts_first:
            if name in needed:
                self._parts[name] = self._product(name, sold=False)
                if self.cards:
                    self._lead_times[name] = self._kit_time(name) + self._route_time(name, self.cards)

    def _kit_time(self, product: str) -> float:
        """The parts are made side by side, so the kit is ready no sooner than its slowest."""
        return max((self._lead_times[part] for part in self.factory.products[product].parts), default=0)

    def _route_time(self, product: str, cards: Holding) -> float:
        total = 0.0
        for step in self.factory.route(product):
            luckiest = step
            if self._chooses_by_draw(step):
                luckiest = [_taking(option, slices(self.factory.time(option))[0]) for option in step]
            total += min(self._time_at(option) for option in luckiest)
            for option in step:
                cards.at(self.machines[option.station])
        return total

    def _time_at(self, option: Option) -> float:
        machines = self.machines[option.station]
        return machines.transit + machines.stay(option)

    def _rounds(self, holding: Holding) -> list[list[Leg]]:
        """For each product that holds it: the steps for which it does."""
        if holding is self.cards:
            return [self._legs_with_parts(name) for name in self.sold]
        if holding.kind == "conveyor":
            return []
        rounds = []
        for name in {*self.sold, *self._parts}:
            pallets = pallets_by_step(self.factory, name, self._steps_of(name))
            pairs = zip(self._legs(name), pallets, strict=True)
            rounds.append([leg for leg, pallet in pairs if pallet and pallet.pallets == holding.name])
        return [legs for legs in rounds if legs]

    def _legs(self, product: str) -> list[Leg]:
        steps = self._steps_of(product)
        legs = []
        for options, step, visits in zip(self.factory.route(product), steps, passes(steps).visits, strict=True):
            benches = [self.machines[outcome.bench] for outcome in step if outcome.bench]
            legs.append(Leg([self.machines[option.station] for option in options], benches, visits))
        return legs

    def _legs_with_parts(self, product: str) -> list[Leg]:
        parts = self.factory.products[product].parts
        return self._legs(product) + [leg for part in parts for leg in self._legs_with_parts(part)]

    def _steps_of(self, product: str) -> list[list[Outcome]]:
        route = self.factory.route(product)
        if id(route) not in self._outcomes:  # products without a route of their own share one
            self._outcomes[id(route)] = outcomes(self.factory, route, self.resources.survives)
        return self._outcomes[id(route)]

    def _start(self, name: str, sold: bool) -> Uses:
        uses: Uses = {self._parts[part]: count for part, count in self.factory.products[name].parts.items()}
        if sold and self.cards:
            uses[self.cards.limit] = self._kit_time(name)
        if sold and self._shortfalls:
            uses |= {self._any_start: 1, self._shortfalls[name]: -1}
        return uses

    def _product(self, name: str, sold: bool) -> Need:
        """One good part. Only a product that is sold counts against the WIP limit."""
        route = self.factory.route(name)
        steps = self._steps_of(name)
        pallets = pallets_by_step(self.factory, name, steps)
        found = self._passes(name, steps)
        if found is None:
            return self._chosen_flows(name, steps, pallets, sold)
        if sold:
            self._starts[name] = found.starts
        uses: Uses = {}
        add(uses, self._start(name, sold), found.starts)
        for options, step, pallet, visits in zip(route, steps, pallets, found.visits, strict=True):
            key = (*map(id, options), *step, pallet, sold)
            if (need := self._steps.get(key)) is None:
                need = self._steps[key] = Need(*self._visits(options, step, pallet, sold))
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

    def _chosen_flows(self, name: str, steps: list[list[Outcome]], pallets: list[OnPallet | None], sold: bool) -> Need:
        """A need for each step: one job that has passed it. Rework is a by-product that meets an earlier need."""
        reaching = [Need(self._start(name, sold))]
        for options, step, pallet in zip(self.factory.route(name), steps, pallets, strict=True):
            ways = []
            for visit, outcome in zip(self._visits(options, step, pallet, sold), step, strict=True):
                add(visit, {reaching[-1]: 1})
                if outcome.again:
                    add(visit, {reaching[outcome.back]: -outcome.again})
                ways.append({tally: amount / outcome.onward for tally, amount in visit.items()})
            reaching.append(Need(*ways))
        return reaching[-1]

    def _visits(self, options: list[Option], step: list[Outcome], pallet: OnPallet | None, sold: bool) -> list[Uses]:
        """What a visit takes, for each alternative."""
        if len(options) > 1:
            self.alternatives[tuple(option.station for option in options)] = None
        if self._chooses_by_draw(options):
            found = self._visits_by_draw(options, pallet, sold)
        else:
            found = [self._visit(option, pallet, sold) for option in options]
        for uses, outcome in zip(found, step, strict=True):
            if outcome.bench:
                kept = pallet._replace(takes=False) if pallet and pallet.keeps else None
                add(uses, self._visit(at_bench(outcome.bench), kept, sold), outcome.benched)
        return found

    def _chooses_by_draw(self, options: list[Option]) -> bool:
        if len(options) == 1 or not self.factory.plant.demand.times_known:
            return False
        return not all(self.factory.time(option).is_fixed for option in options)

    def _visits_by_draw(self, options: list[Option], pallet: OnPallet | None, sold: bool) -> list[Uses]:
        """A job that knows its drawn times can go where it is short. Each time is drawn by only a share of the jobs."""
        offered: Uses = {}
        needs = []
        for option in options:
            ways = []
            for time, chance in zip(*spread_out(slices(self.factory.time(option)), _BANDS), strict=True):
                drawn = Limit()
                offered[drawn] = -chance
                ways.append(self._visit(_taking(option, time), pallet, sold) | {drawn: 1})
            needs.append(Need(*ways))
        return [{need: 1, **offered} for need in needs]

    def _visit(self, option: Option, pallet: OnPallet | None, sold: bool) -> Uses:
        uses = self.resources.visit(option)
        if not self.holdings:
            return uses
        machines = self.machines[option.station]
        transit = machines.transit
        if transit:
            uses[self.conveyors[option.station].at(machines)] = transit * machines.from_elsewhere
        if self.cards and sold:
            uses[self.cards.at(machines)] = self._time_at(option)
        if pallet:
            pool = self.pallets[pallet.pallets]
            on_the_way = pool.way_back if pallet.takes else transit
            uses[pool.at(machines)] = pallet.share * (on_the_way + machines.stay(option))
        return uses
