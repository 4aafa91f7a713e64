"""Running the plant on from the floor's present state."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from floorsweep.core.analysis.metrics import Readings, interval
from floorsweep.core.arrays import Floats
from floorsweep.core.engine.event_log import Notices, take_notices
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Note, Stand
from floorsweep.core.kernel.state import Booking
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.validation import check
from floorsweep.core.tables.files import Files
from floorsweep.core.times import ticks
from floorsweep.sweep.execution.context import figure
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.study.document import changed
from floorsweep.sweep.twin.floor import Order, Part
from floorsweep.sweep.twin.mirror import Mirror
from floorsweep.sweep.twin.stops import Stops

LEVEL = 0.9  # of prediction intervals
AT_RISK = 0.05  # an order with at least this chance of being late
_A_MONDAY = datetime(2024, 1, 1)


def _from_now(
    subject: Any, factory: Factory, mirror: Mirror, origin: datetime | None, horizon: float, warnings: list[str]
) -> Any:
    """The plant with its clock set so that the present is 0."""
    now = mirror.floor.now or 0.0

    def ahead(outages: Any) -> list[dict[str, float]]:
        return [
            {"at": max(o.at - now, 0), "for": o.at + o.duration - max(o.at, now)}
            for o in outages
            if o.at + o.duration > now
        ]

    start = (origin or _A_MONDAY) + timedelta(minutes=now)
    changes: dict[Any, Any] = {
        ("run", "length"): horizon,
        ("run", "warmup"): 0,
        ("run", "start"): start.isoformat(" "),
        ("demand", "opening_wip"): [],
    }
    if factory.book:
        # `_booked` brings its orders.
        changes |= {("demand", "orders"): None, ("demand", "interarrival"): "36500 d", ("demand", "scale"): 1}
    for name, station in factory.plant.stations.items():
        changes["stations", name, "outages"] = ahead(station.outages)
        if not station.failures and any(machine.down_since is not None for machine in mirror.machines(name)):
            changes["stations", name, "failures"] = {
                "between": "36500 d",
                "repair": now - min(m.down_since for m in mirror.machines(name) if m.down_since is not None) + horizon,
            }
            warnings.append(
                f"'{name}' is down and has no repair time, so it is taken to stay down to the horizon. "
                "Give it `failures`."
            )
    for index, link in enumerate(factory.plant.paths):
        changes["paths", index, "closures"] = ahead(link.closures)
    return changed(subject, changes)


class Outlook(NamedTuple):
    rows: Floats  # of metrics, by replication
    deliveries: Floats  # minutes from now, by replication and open order; infinite if not delivered


class Forecaster:
    """It is its runs' observer."""

    kinds = (Note.DELIVER,)

    def __init__(self, subject: Any, files: Files, mirror: Mirror, origin: datetime | None, horizon: float) -> None:
        self.mirror, self.now, self.warnings = mirror, mirror.floor.now or 0.0, list[str]()
        present = Factory.read(subject, files)
        self.factory = Factory.read(_from_now(subject, present, mirror, origin, horizon, self.warnings), files)
        check(self.factory)
        self.factory.__dict__["reported"] = mirror.factory.reported
        self.factory.__dict__["has_due_dates"] = present.has_due_dates or any(
            order.due is not None for order in mirror.floor.orders.values()
        )
        self.laid, self.readings = PreparedPlant(self.factory, files), Readings(self.factory)
        self.orders = sorted(mirror.floor.orders.items(), key=lambda entry: entry[1].arrival)
        self._lay_out(present)

    def _ago(self, time: float) -> int:
        return ticks(time - self.now)

    def _lay_out(self, present: Factory) -> None:
        for station, machines in self.mirror.floor.machines.items():
            for index in range(len(machines)):
                self.mirror.settle(station, index, self.now)
        standing = [
            *self._standing(),
            (0, 0, 0, 0, 0, NEVER, NONE, NONE, NONE, 0, 0, NONE, 0),
        ]  # the last brings no order
        bookings = np.array([*standing, *self._booked(present)], Booking.dtype)
        simulation, floor = self.laid.simulation, self.mirror.floor
        simulation.block = block = simulation.block.resized({"book": len(bookings)})
        block["book"][:] = bookings
        block.root["standing"], block.root["first_number"] = len(standing), len(self.orders)
        block.root["quiet_at_start"] = 0 if floor.last_arrival is None else -self._ago(floor.last_arrival)
        if present.book:
            block.root["interarrival"] = NONE
        for index, (station, spec) in enumerate(self.factory.plant.stations.items()):
            for row, machine in enumerate(
                self.mirror.machines(station)[: spec.machines], block["stations"]["first_machine"][index]
            ):
                block["machines"]["first_product"][row] = self.laid.layout.products.get(machine.product, NONE)
        Stops(present, self.factory, self.mirror).lay_out(block)

    def _step_row(self, product: str, step: int, station: str) -> int:
        """The kernel's row for a step at this station, or at the rework bench that it leads to."""
        steps, layout = self.laid.simulation.block["steps"], self.laid.layout
        rows = list(range(*layout.first_steps[product][step : step + 2]))
        rows += [int(steps["rework_to"][row]) for row in rows if steps["rework_to"][row] != NONE]
        return next((row for row in rows if steps["station"][row] == layout.stations[station]), rows[0])

    def _placed(self) -> list[tuple[int, Part, str, Stand, int]]:
        """Each open part's order, station, stand and machine, in the sequence in which the kernel must take them."""
        stations, firsts = self.factory.plant.stations, self.laid.simulation.block["stations"]["first_machine"]
        first_machine = dict(zip(stations, firsts.tolist(), strict=True))
        free = {
            name: list(range(first_machine[name], first_machine[name] + s.machines)) for name, s in stations.items()
        }
        room = {name: np.inf if s.places is None else s.places for name, s in stations.items()}
        parts = [
            (n, order, p)
            for n, (_, order) in enumerate(self.orders)
            for p in order.parts
            if p.step < len(self.factory.route(order.product))
        ]
        batches: dict[int, list[tuple[int, Part]]] = {}
        waiting: list[tuple[int, Order, Part]] = []
        for number, order, part in sorted(parts, key=lambda entry: entry[2].since):
            if part.station and not stations[part.station].trip and part.machine < stations[part.station].machines:
                batches.setdefault(first_machine[part.station] + part.machine, []).append((number, part))
            elif part.station or part.last:
                waiting.append((number, order, part))
        placed = []
        for row, batch in batches.items():
            station = batch[0][1].station
            free[station].remove(row)
            size = spec.size if (spec := stations[station].batch) else 1
            placed += [(number, part, station, Stand.QUEUED, NONE) for number, part in batch[1:size]] + [
                (*batch[0], station, Stand.RUNNING, row)
            ]
            waiting += [(number, self.orders[number][1], part) for number, part in batch[size:]]
        for number, order, part in waiting:
            options = [option.station for option in self.factory.route(order.product)[part.step]]
            station = max(options, key=room.__getitem__)
            came_by_route = part.step > 0 and any(
                o.station == part.last for o in self.factory.route(order.product)[part.step - 1]
            )
            if room[station] > 0 and len(options) == 1:
                room[station] -= 1
                placed.append((number, part, station, Stand.QUEUED, NONE))
            elif (
                room[station] <= 0
                and came_by_route
                and free[part.last]
                and not (stations[part.last].batch or stations[part.last].trip or stations[part.last].load)
            ):
                own = first_machine[part.last] + part.machine
                placed.append(
                    (number, part, part.last, Stand.BLOCKED, own if own in free[part.last] else free[part.last][0])
                )
                free[part.last].remove(placed[-1][-1])
            else:
                placed.append((number, part, options[0], Stand.READY, NONE))
        return placed

    def _standing(self) -> list[tuple[int, ...]]:
        layout, rows, slots, entered = self.laid.layout, [], dict[int, int](), set[int]()
        pools, takes = (
            list(self.factory.plant.pallets),
            {pool.start for pool in self.factory.plant.pallets.values()},
        )

        def order_cells(number: int) -> tuple[int, ...]:
            order = self.orders[number][1]
            left = sum(part.step < len(self.factory.route(order.product)) for part in order.parts)
            return (
                self._ago(order.arrival),
                number,
                layout.products[order.product],
                left,
                order.priority,
                NEVER if order.due is None else self._ago(order.due),
            )

        cells = [order_cells(number) for number in range(len(self.orders))]
        for number, part, station, stand, machine in self._placed():
            product, step = self.orders[number][1].product, part.step - (stand == Stand.BLOCKED)
            pool = self.factory.pallets_on(product)[step] if pools and station not in takes else None
            since = (
                ticks(min(part.since + part.lost - self.now, 0) * part.speed)
                if stand == Stand.RUNNING
                else self._ago(part.since)
            )
            where = self._step_row(product, step, station), pools.index(pool) if pool else NONE
            rows.append((*cells[number], *where, slots.setdefault(number, len(slots)), 1, stand, machine, since))
            entered.add(id(part))
        for number, (_, order) in enumerate(self.orders):
            if any(id(part) not in entered and part.step == 0 for part in order.parts):
                rows.append((*cells[number], NONE, NONE, slots.setdefault(number, len(slots)), 1, 0, NONE, 0))
        return rows

    def _booked(self, present: Factory) -> list[tuple[int, ...]]:
        """The order book's orders that are still to come."""
        book, floor, rows = present.book, self.mirror.floor, list[tuple[int, ...]]()
        for row in np.argsort(book.arrivals, kind="stable").tolist() if book else ():
            if book and book.arrivals[row] > self.now and book.names[row] not in floor.orders:
                due = NEVER if np.isnan(book.dues[row]) else self._ago(book.dues[row])
                order = (
                    self._ago(book.arrivals[row]),
                    len(self.orders) + row,
                    self.laid.layout.products[book.products[row]],
                    book.quantities[row],
                )
                rows.append((*order, book.priorities[row], due, NONE, NONE, NONE, 0, 0, NONE, 0))
        return rows

    def on_news(self, notices: Notices) -> None:
        self._notices.append(notices)

    def on_decision(self, key: int, policy: int, rows: Any, choice: int) -> int:
        return choice

    def run(self, first: int, count: int) -> Outlook:
        run, results = self.laid.fresh_run(self), []
        deliveries = np.full((count, len(self.orders)), np.inf)
        for row in range(count):
            self._notices: list[Notices] = []
            run.begin(first + row)
            for vehicle in run.model.workers if run.model else ():
                if hasattr(vehicle, "stops") and self.mirror.floor.positions.get(vehicle.name) in self.factory.roads:
                    vehicle.place = self.mirror.floor.positions[vehicle.name]
            run.advance()
            for notices in (*self._notices, take_notices(run.simulation)):
                notices = notices.where((notices.order < len(self.orders)) & (notices.kind == Note.DELIVER))
                deliveries[row, notices.order] = notices.time / TICKS_PER_MINUTE
            results.append(run.simulation.results())
        return Outlook(self.readings(np.concatenate(results)), deliveries)

    def _due(self, order: Order) -> float | None:
        rule = self.factory.plant.demand.due
        if order.due is not None or (rule.after is None and rule.work_factor is None):
            return order.due
        work = len(order.parts) * sum(self.factory.time(step[0]).average for step in self.factory.route(order.product))
        return order.arrival + (rule.after if rule.after is not None else (rule.work_factor or 0) * work)

    def summary(self, outlook: Outlook) -> dict[str, Any]:
        metrics, tails = self.readings.metrics, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        means, half_widths = interval(metrics.pseudo_values(outlook.rows[None], metrics.names)[0])
        figures = {}
        for name, mean, half_width, values in zip(metrics.names, means, half_widths, outlook.rows.T, strict=False):
            known = np.sort(values[~np.isnan(values)])
            figures[name] = figure(mean, half_width) | {"interval": _interval(known) if len(known) else None}
        at_risk = []
        for (name, order), times in zip(self.orders, self.now + outlook.deliveries.T, strict=True):
            if (due := self._due(order)) is not None and (chance := float((times > due + 1e-7).mean())) >= AT_RISK:
                low, middle, high = (
                    time if np.isfinite(time) else None
                    for time in np.quantile(times, [tails[0], 0.5, tails[1]], method="inverted_cdf").tolist()
                )
                at_risk.append(
                    {
                        "order": name,
                        "product": order.product,
                        "due": due,
                        "late": chance,
                        "delivery": middle,
                        "interval": [low, high],
                    }
                )
        return {
            "replications": len(outlook.rows),
            "metrics": figures,
            "units": {name: metrics.unit(name) for name in metrics.names},
            "level": LEVEL,
            "open_orders": len(self.orders),
            "down": [
                name
                for name, machines in self.mirror.floor.machines.items()
                if any(m.down_since is not None for m in machines)
            ],
            "at_risk": sorted(at_risk, key=lambda entry: (-entry["late"], entry["due"])),
            "warnings": self.warnings,
        }


def _interval(values: Floats) -> list[float]:
    """From sorted values. Counts come in steps, so of the ends near the tails, take those closest to the level."""
    levels, firsts = np.unique(values.round(9), return_index=True)
    below = np.append(firsts, len(values)) / len(values)
    low, high = (
        int(np.searchsorted(below, tail, side="right")) - 1 for tail in ((1 - LEVEL) / 2, (1 + LEVEL) / 2 - 1e-12)
    )
    ends = [(a, b) for a in (low, low + 1) for b in (high, high - 1) if a <= b]
    a, b = min(ends, key=lambda pair: abs(below[pair[1] + 1] - below[pair[0]] - LEVEL - 0.005))
    return [float(levels[a]), float(levels[b])]
