"""A plant with its tables read, its defaults filled in and its rules checked: what every later stage starts from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from floorsweep.core.errors import InputError, at, unknown
from floorsweep.core.fields import validated
from floorsweep.core.model.distributions import Distribution
from floorsweep.core.model.order_book import OrderBook, read_orders, read_routings
from floorsweep.core.model.plant import Option, Plant, Product, Stock
from floorsweep.core.model.policies import FIFO, Policy
from floorsweep.core.tables.files import Files
from floorsweep.core.tables.table import Source
from floorsweep.core.times import DAY, WEEK, into_week, merged, ticks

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


@dataclass(frozen=True)
class Factory:
    plant: Plant
    products: dict[str, Product]
    book: OrderBook | None
    _visits: dict[str, dict[str, list[int]]] = field(default_factory=dict)

    @classmethod
    def read(cls, document: Mapping[str, Any], files: Files) -> "Factory":
        table = document.get("products")
        in_table = isinstance(table, str) or (isinstance(table, dict) and isinstance(table.get("file"), str))
        plant = validated(Plant, {k: v for k, v in document.items() if k != "products" or not in_table}, files)
        _refuse_repeated_alternatives(plant)
        products = plant.products or {"part": Product.model_construct(parts={})}
        if in_table:
            with at("products"):
                source = validated(Source, {"file": table} if isinstance(table, str) else table)
                key = (source.model_dump_json(), *((name, s.time is None) for name, s in plant.stations.items()))
                products = files.once(key, lambda: read_routings(files, source, plant.stations))
        book = None
        if orders := plant.demand.orders:
            with at("demand", "orders"):
                key = (orders.model_dump_json(), *products, (str(plant.run.start), True))
                book = files.once(key, lambda: read_orders(files, orders, list(products), plant.run.start))
                book = book.scaled(plant.demand.scale)
        return cls(plant, products, book)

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
        stations = [FIFO if s.crew else s.dispatch or self.plant.dispatch for s in self.plant.stations.values()]
        by_road = {name for name in self.fleets if self.plant.crews[name].policy.rule == "nearest"}
        vehicle = Policy.model_construct(agent="Vehicle")  # only the vehicles know the distances
        return stations + [vehicle if name in by_road else crew.policy for name, crew in self.plant.crews.items()]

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
        plant = self.plant
        return bool(plant.processes or plant.mesa.python or self.fleets or any(p.agent for p in self.policies))

    @property
    def runs_code(self) -> bool:
        """Whether any of that is the user's own."""
        return bool(
            self.plant.processes or self.plant.mesa.python or any(":" in (p.agent or "") for p in self.policies)
        )

    @property
    def outline(self) -> list[list[str]]:
        """The names that its metrics have."""
        return [list(self.plant.stations), list(self.plant.crews), list(self.plant.pallets), self.reported]

    def route(self, product: str) -> Route:
        return self.products[product].route or self._whole_line

    def visits(self, product: str) -> dict[str, list[int]]:
        """By station: the steps of the product's route that can be done there."""
        if product not in self._visits:
            visits = self._visits[product] = dict[str, list[int]]()
            for position, step in enumerate(self.route(product)):
                for option in step:
                    visits.setdefault(option.station, []).append(position)
        return self._visits[product]

    def time(self, option: Option) -> Distribution:
        time = option.time or self.plant.stations[option.station].time
        assert time is not None
        return time

    def hands(self, option: Option) -> int:
        station = self.plant.stations[option.station]
        return (option.workers or station.workers) if station.crew else 0

    def rework_step(self, route: Route, position: int, station: str) -> int | None:
        """The step that rework from a station goes back to; None if it goes to a bench off the route so far."""
        rework = self.plant.stations[station].rework
        target = rework.to if rework and rework.to else station
        return next((i for i in range(position, -1, -1) if any(o.station == target for o in route[i])), None)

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
            pool, stations = held[-1], [option.station for option in step]
            taken = next((station for station in stations if station in takes), None)
            if taken and (pool or len(stations) > 1 or self.products[product].route_order == "random"):
                raise InputError(
                    f"it must reach '{taken}', where it gets a pallet, at a fixed step and not yet on one. "
                    "Change the route, or the pallets' `from` and `to`.",
                    *("products", product, "route"),
                )
            pool = takes[taken] if taken else pool
            end = self.plant.pallets[pool].end if pool else None
            if end in stations and len(stations) > 1:
                problem = f"'{end}', where it leaves its pallet, is one of several alternatives. End the pallets later."
                raise InputError(problem, "products", product, "route")
            held.append(None if end in stations else pool)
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
            for part in parts.keys() - graph.keys():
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
        weights: Counter[str] | dict[str, float]
        if self.book:
            weights = Counter()
            for name, quantity in zip(self.book.products, self.book.quantities.tolist(), strict=True):
                weights[name] += quantity
        else:
            shares = {name: product.share for name, product in self.products.items()}
            weights = {
                name: float(name not in self.parts) if share is None else share for name, share in shares.items()
            }
        total = sum(weights.values()) or 1
        return {name: weights.get(name, 0) / total for name in self.products}

    @cached_property
    def order_size(self) -> float:
        """The mean number of parts."""
        quantity = self.plant.demand.quantity
        return float(self.book.quantities.mean()) if self.book else quantity.average if quantity else 1.0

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
        due = self.plant.demand.due
        in_book = self.book is not None and bool((self.book.dues == self.book.dues).any())
        return in_book or self.plant.demand.external or due.after is not None or due.work_factor is not None

    @property
    def start(self) -> datetime | None:
        return self.book.start if self.book else self.plant.run.start

    def timetable(self, shifts: list[str]) -> list[int]:
        """When these shifts begin and end, in turn, within the run's first week, in clock ticks."""
        week, spans = ticks(WEEK), []
        offset = ticks(into_week(self.start)) if self.start else 0
        for shift in (self.plant.shifts[name] for name in shifts):
            length = (shift.end - shift.start) % DAY or DAY
            pauses = [((pause.at - shift.start) % DAY, pause.duration) for pause in shift.breaks]
            edges = [0, *merged((ticks(at), ticks(at + time)) for at, time in pauses), ticks(length)]
            for day in shift.days:
                for begin, end in zip(edges[::2], edges[1::2], strict=True):
                    first = (ticks(day * DAY + shift.start) + begin - offset) % week
                    last = first + end - begin
                    spans += [(first, min(last, week)), (0, last - week)]
        return merged(spans)

    def share_of_week(self, shifts: list[str]) -> float:
        edges = self.timetable(shifts)
        return (sum(edges[1::2]) - sum(edges[::2])) / ticks(WEEK) if shifts else 1.0
