"""A plant with its tables read and its defaults filled in: what every later stage starts from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from floorsweep.core.errors import InputError, Place, at, unknown
from floorsweep.core.fields import validated
from floorsweep.core.model.distributions import Distribution
from floorsweep.core.model.order_book import OrderBook, read_orders
from floorsweep.core.model.plant import Option, Plant, Product, Station, Stock, table_keys
from floorsweep.core.model.policies import FIFO, Policy
from floorsweep.core.model.routings import read_routings
from floorsweep.core.model.shifts import weekly_edges
from floorsweep.core.tables.files import Files
from floorsweep.core.tables.table import Source
from floorsweep.core.times import into_week

MOST_REPORTED = 100  # products with figures of their own
Route = list[list[Option]]


def _refuse_repeated_alternatives(plant: Plant) -> None:
    """A job would always take the same one of the two, and the other would be lost without a word."""
    for name, product in plant.products.items():
        for position, step in enumerate(product.route or ()):
            stations = [option.station for option in step]
            if len(set(stations)) < len(stations):
                twice = max(stations, key=stations.count)
                problem = f"'{twice}' is given twice among these alternatives. Remove one, or make them two steps."
                raise InputError(problem, "products", name, "route", position)


def names_table(products: Any) -> bool:
    """Whether `products` is a table of routings. A product may be called `file` too, but its value is then no text."""
    if isinstance(products, dict):
        return isinstance(products.get("file"), str)
    return isinstance(products, str)


def _products_from(table: Any, plant: Plant, files: Files) -> dict[str, Product]:
    with at("products"):
        source = validated(Source, table_keys(table))
        lacks_time = tuple((name, station.time is None) for name, station in plant.stations.items())
        key = ("routings", source.model_dump_json(), lacks_time)
        return files.once(key, lambda: read_routings(files, source, plant.stations))


def _order_book(plant: Plant, products: list[str], files: Files) -> OrderBook | None:
    source = plant.demand.orders
    if source is None:
        return None
    with at("demand", "orders"):
        key = ("orders", source.model_dump_json(), tuple(products), str(plant.run.start))
        book = files.once(key, lambda: read_orders(files, source, products, plant.run.start))
        return book.scaled(plant.demand.scale)


@dataclass(frozen=True)
class Factory:
    """`plant` is as written. `products` are also those of a table, or the default one."""

    plant: Plant
    products: dict[str, Product]
    book: OrderBook | None
    _visits: dict[str, dict[str, list[int]]] = field(default_factory=dict)

    @classmethod
    def read(cls, document: Mapping[str, Any], files: Files) -> "Factory":
        """The rules that span several parts are left to `validation.check`."""
        keys = dict(document)
        table = keys.pop("products") if names_table(keys.get("products")) else None
        plant = validated(Plant, keys, files)
        _refuse_repeated_alternatives(plant)
        if table is not None:
            products = _products_from(table, plant, files)
        else:
            products = plant.products or {"part": Product.model_construct(parts={})}
        return cls(plant, products, _order_book(plant, list(products), files))

    @cached_property
    def _whole_line(self) -> Route:
        return [[Option.model_construct(station=name)] for name in self.plant.stations]

    @cached_property
    def fleets(self) -> set[str]:
        """The crews that are vehicles."""
        return {station.crew for station in self.plant.stations.values() if station.trip and station.crew}

    @cached_property
    def policies(self) -> list[Policy]:
        """One per station, then one per crew."""
        stations = [self._station_policy(station) for station in self.plant.stations.values()]
        crews = [self._crew_policy(name) for name in self.plant.crews]
        return stations + crews

    def place_of_policy(self, index: int) -> Place:
        """Where the study gives one of the `policies`."""
        stations = self.plant.stations
        if index >= len(stations):
            return ("crews", list(self.plant.crews)[index - len(stations)], "policy")
        name = list(stations)[index]
        return ("stations", name, "dispatch") if stations[name].dispatch else ("dispatch",)

    def _station_policy(self, station: Station) -> Policy:
        if station.crew:
            return FIFO  # the crew's policy chooses there
        return station.dispatch or self.plant.dispatch

    def _crew_policy(self, name: str) -> Policy:
        policy = self.plant.crews[name].policy
        if name in self.fleets and policy.rule == "nearest":
            return Policy.model_construct(agent="Vehicle")  # only the vehicles know the distances
        return policy

    @cached_property
    def roads(self) -> Any:
        """The path network as a networkx graph. Each edge has its `time` and its `link`."""
        import networkx

        graph = networkx.DiGraph()
        for link in self.plant.paths:
            graph.add_edge(link.start, link.end, time=link.time, link=link)
            if not link.one_way:
                graph.add_edge(link.end, link.start, time=link.time, link=link)
        return graph

    @property
    def is_hybrid(self) -> bool:
        """Whether Python runs beside the kernel, in Mesa agents or SimPy processes."""
        if self.runs_code or self.fleets:
            return True
        return any(policy.agent for policy in self.policies)

    @property
    def runs_code(self) -> bool:
        """Whether any of that is the user's own."""
        if self.plant.processes or self.plant.mesa.python:
            return True
        return any(":" in policy.agent for policy in self.policies if policy.agent)

    @property
    def has_score_functions(self) -> bool:
        """They are the user's own too, but run within the kernel."""
        return any(policy.score for policy in self.policies)

    @property
    def outline(self) -> list[list[str]]:
        """The names that its metrics have."""
        return [list(self.plant.stations), list(self.plant.crews), list(self.plant.pallets), self.reported]

    def route(self, product: str) -> Route:
        """Its steps, each a list of alternatives."""
        return self.products[product].route or self._whole_line

    def visits(self, product: str) -> dict[str, list[int]]:
        """By station: the steps of the product's route that can be done there."""
        if product not in self._visits:
            visits: dict[str, list[int]] = {}
            for position, step in enumerate(self.route(product)):
                for option in step:
                    visits.setdefault(option.station, []).append(position)
            self._visits[product] = visits
        return self._visits[product]

    def time(self, option: Option) -> Distribution:
        """The processing time of a step at one station."""
        time = option.time or self.plant.stations[option.station].time
        assert time is not None
        return time

    def hands(self, option: Option) -> int:
        """How many workers a step needs at one station."""
        station = self.plant.stations[option.station]
        if not station.crew:
            return 0
        return option.workers or station.workers

    def rework_step(self, route: Route, position: int, station: str) -> int | None:
        """The step that rework from a station goes back to; None if it goes to a bench off the route so far."""
        rework = self.plant.stations[station].rework
        target = station
        if rework and rework.to:
            target = rework.to
        for earlier in range(position, -1, -1):
            if any(option.station == target for option in route[earlier]):
                return earlier
        return None

    def whereabouts(self, stock: Stock) -> tuple[str, int]:
        """The product of some opening WIP, and the first step of its route at that station."""
        product = stock.product or next(iter(self.products))
        if positions := self.visits(product).get(stock.station):
            return product, positions[0]
        raise InputError(f"'{stock.station}' is not on the route of '{product}'. Name a station that is.", "station")

    def pallets_on(self, product: str) -> list[str | None]:
        """The pallets that a job is on as it waits for each step of its route."""
        takes = {pallets.start: name for name, pallets in self.plant.pallets.items()}
        held: list[str | None] = [None]
        for step in self.route(product):
            pallets = held[-1]
            stations = [option.station for option in step]
            taken = next((station for station in stations if station in takes), None)
            is_fixed_step = len(stations) == 1 and self.products[product].route_order == "fixed"
            if taken and (pallets or not is_fixed_step):
                raise InputError(
                    f"it must reach '{taken}', where it gets a pallet, at a fixed step and not yet on one. "
                    "Change the route, or the pallets' `from` and `to`.",
                    "products",
                    product,
                    "route",
                )
            if taken:
                pallets = takes[taken]
            end = self.plant.pallets[pallets].end if pallets else None
            if end in stations and len(stations) > 1:
                problem = f"'{end}', where it leaves its pallet, is one of several alternatives. End the pallets later."
                raise InputError(problem, "products", product, "route")
            held.append(None if end in stations else pallets)
        return held

    @cached_property
    def parts(self) -> set[str]:
        """The products that go into others."""
        return {part for product in self.products.values() for part in product.parts}

    @cached_property
    def parts_first(self) -> list[str]:
        """The products, each after its parts."""
        graph = {name: product.parts for name, product in self.products.items()}
        if not any(graph.values()):
            return list(graph)
        for name, parts in graph.items():
            for part in parts:
                if part not in graph:
                    raise InputError(unknown("product", part, graph), "products", name, "parts", part)
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            circle = error.args[1]
            problem = f"it is a part of itself ({' > '.join(circle)}). Remove one of these parts."
            raise InputError(problem, "products", circle[0], "parts") from None

    @cached_property
    def mix(self) -> dict[str, float]:
        """Each product's share of the parts demanded."""
        weights = self._demand_weights()
        total = sum(weights.values()) or 1
        return {name: weights.get(name, 0) / total for name in self.products}

    def _demand_weights(self) -> Mapping[str, float]:
        if self.book is None:
            return {name: self._share_of(name) for name in self.products}
        ordered = Counter[str]()
        for name, quantity in zip(self.book.products, self.book.quantities.tolist(), strict=True):
            ordered[name] += quantity
        return ordered

    def _share_of(self, product: str) -> float:
        share = self.products[product].share
        if share is not None:
            return share
        return 0.0 if product in self.parts else 1.0

    @cached_property
    def order_size(self) -> float:
        """The mean number of parts."""
        quantity = self.plant.demand.quantity
        if self.book:
            return float(self.book.quantities.mean())
        if quantity:
            return quantity.average
        return 1.0

    @cached_property
    def reported(self) -> list[str]:
        """The products that get figures of their own: those that can be ordered, up to the most demanded hundred."""
        if not self.plant.products and list(self.products) == ["part"]:
            return []
        sold = [name for name, product in self.products.items() if name not in self.parts or product.share is not None]
        if self.book:
            sold = [name for name, share in self.mix.items() if share > 0]
        top = set(sorted(sold, key=lambda name: -self.mix[name])[:MOST_REPORTED])
        return [name for name in sold if name in top]

    @cached_property
    def has_due_dates(self) -> bool:
        """Orders from the user's own code may bring theirs."""
        demand = self.plant.demand
        if demand.external or demand.due.after is not None or demand.due.work_factor is not None:
            return True
        return self.book is not None and not np.isnan(self.book.dues).all()

    @property
    def start(self) -> datetime | None:
        """The date at time 0, if there is one."""
        if self.book:
            return self.book.start
        return self.plant.run.start

    def timetable(self, shifts: list[str]) -> list[int]:
        """When these shifts begin and end, in turn, within the run's first week, in clock ticks."""
        offset = into_week(self.start) if self.start else 0
        return weekly_edges((self.plant.shifts[name] for name in shifts), offset)
