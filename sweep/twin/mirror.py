"""The floor as its events tell it. Where events are missing, what must have happened is filled in and counted."""

from collections import deque
from itertools import islice

from floorsweep.core.errors import InputError, shown
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import DAY
from floorsweep.sweep.twin.events import FloorEvent
from floorsweep.sweep.twin.floor import Floor, Order, Part
from floorsweep.sweep.twin.machines import Machines

_CLOSED_KEPT = 2000  # finished orders, for the scrap or the late event that may still come
_FORGOTTEN_AFTER = 28 * DAY  # without news, of an order that later ones have passed


def check_twin(factory: Factory) -> None:
    for name, product in factory.products.items():
        if product.parts or product.route_order == "random":
            what = "is an assembly" if product.parts else "has its route in random order"
            raise InputError(
                f"it {what}, which an event log cannot describe. Give it one fixed route.", "products", name
            )


class Mirror(Machines):
    def __init__(self, factory: Factory, floor: Floor, learns: bool = True) -> None:
        super().__init__(factory, floor, learns)
        self.finishes = deque[tuple[float, int]]()  # for whoever wants to count them

    def apply(self, event: FloorEvent) -> None:
        first = self.floor.now is None
        self.floor.now = max(event.time, event.time if self.floor.now is None else self.floor.now)
        for station in self.stations if first else ():
            self.machines(station)
        getattr(self, f"_on_{event.kind}")(event)

    def time_key(self, product: str, step: int, station: str) -> str | None:
        for place, option in enumerate(self.factory.route(product)[step]):
            if option.station == station:
                return f"step/{step}/{place}/{product}" if option.time else f"time/{station}"
        return None

    def _order(self, event: FloorEvent) -> Order:
        floor = self.floor
        if known := floor.orders.get(event.order) or floor.closed.get(event.order):
            return known
        products = (
            [event.product]
            if event.product
            else [
                name
                for name in self.factory.products
                if not event.station or event.station in self.factory.visits(name)
            ]
        )
        if len(products) != 1:
            raise InputError(f"order {shown(event.order)} is new here, and its product is not given. Add 'product'.")
        floor.inferred["arrive"] += event.kind != "arrive" and not self.factory.plant.demand.is_endless
        floor.last_arrival = None if event.kind != "arrive" else floor.last_arrival  # the gap around it is unknown
        floor.orders[event.order] = Order(
            products[0],
            event.time,
            event.due,
            event.priority,
            parts=[Part(since=event.time) for _ in range(event.quantity)],
        )
        return floor.orders[event.order]

    def _on_arrive(self, event: FloorEvent) -> None:
        floor = self.floor
        if event.order in floor.closed and event.time > max(part.since for part in floor.closed[event.order].parts):
            del floor.closed[event.order]  # its name is in use again
        order = self._order(event)
        if order.announced:
            floor.inferred["repeated arrive"] += 1
            return
        order.arrival, order.due, order.priority, order.announced = (
            min(order.arrival, event.time),
            event.due or order.due,
            event.priority,
            True,
        )
        order.parts += [Part(since=event.time) for _ in range(event.quantity - len(order.parts))]
        self._file(event.order, order)
        if floor.last_arrival is not None and event.time >= floor.last_arrival:
            self._observe("interarrival", event.time, event.time - floor.last_arrival)
        floor.last_arrival = max(event.time, floor.last_arrival or event.time)
        for name, old in list(islice(floor.orders.items(), 1)):
            if (
                event.time - max(part.since for part in old.parts) > _FORGOTTEN_AFTER
                and len(floor.closed) == _CLOSED_KEPT
            ):
                for part in (part for part in old.parts if part.station):
                    self._end(name, old, part, event.time, seen=False)
                floor.orders.pop(name, None)
                floor.inferred["forgotten order"] += 1

    def _part_for(self, order: Order, event: FloorEvent) -> tuple[Part, int] | None:
        """The part that comes to this station, and the step; None if the event is old news."""
        route = self.factory.route(order.product)
        steps = self.factory.visits(order.product).get(event.station, [])
        free = [part for part in order.parts if part.since <= event.time]
        for part in free:
            if not part.station and part.step in steps:
                return part, part.step
        for part in sorted(free, key=lambda part: -part.since):
            rework = self.stations[part.last].rework if part.last and not part.station else None
            if rework and (rework.to or part.last) == event.station:
                back = self.factory.rework_step(route, part.step - 1, part.last)
                self._count(event.time, -(part.step == len(route)))
                return part, part.step - 1 if back is None else back
        ahead = [
            (step - part.step, index, step) for index, part in enumerate(free) for step in steps if step > part.step
        ]
        if ahead:
            _, index, step = min(ahead)
            self.floor.inferred["start"] += step - free[index].step - bool(free[index].station)
            return free[index], step
        if not steps:
            raise InputError(
                f"'{event.station}' is not on the route of {shown(order.product)}. Correct the event or the route."
            )
        return None

    def _count(self, time: float, change: int) -> None:
        if change:
            self.floor.finished += change
            self.finishes.append((time, change))

    def _begin(self, order: Order, event: FloorEvent, seen: bool) -> Part | None:
        if not (found := self._part_for(order, event)):
            return None
        (part, step), spec, machines = found, self.stations[event.station], self.machines(event.station)
        if part.station:
            self._end(event.order, order, part, event.time, seen=False)

        def fitness(index: int) -> tuple[bool, bool, bool, float]:
            machine, parts = machines[index], self.running(event.station, index)
            joins = (
                bool(parts)
                and len(parts) < (spec.batch.size if spec.batch else 1)
                and event.time - parts[0][1].since < 1
            )
            return machine.down_since is not None, not joins, bool(parts), parts[0][1].since if parts else 0

        index = self._machine(event, sorted(range(len(machines)), key=fitness))
        machine = machines[index]
        if seen or not machine.holds:
            for name in machine.holds.copy() if fitness(index)[1] else ():  # their finish never came
                other = next(
                    p for p in self.floor.orders[name].parts if (p.station, p.machine) == (event.station, index)
                )
                self._end(name, self.floor.orders[name], other, event.time, seen=False)
            if machine.down_since is not None and machine.down_since < event.time:
                self._mend(event.station, index, event.time, seen=False)
        self.settle(event.station, index, event.time)
        part.step, part.since, part.station, part.machine = step, event.time, event.station, index
        part.lost, part.speed, part.sound = (
            self._handling(event.station, machine.product, order.product),
            self._speed(event),
            seen and event.time >= machine.since,
        )
        machine.holds.append(event.order)
        machine.product = order.product
        self.floor.orders[event.order] = self.floor.closed.pop(event.order, order)
        return part

    def _handling(self, station: str, last: str, product: str) -> float:
        """The planned minutes of setup, loading and unloading, which lie between `start` and `finish` too."""
        spec = self.stations[station]
        setup = (
            (spec.setup.always or spec.setup.pairs.get(last, {}).get(product))
            if spec.setup and last not in ("", product)
            else None
        )
        return sum(time.average for time in (setup, spec.load, spec.unload) if time)

    def _speed(self, event: FloorEvent) -> float:
        spec = self.stations[event.station]
        members = self.factory.plant.crews[spec.crew].members if spec.crew and not spec.load else {}
        member = members.get(event.who) or members.get(event.who.rpartition(".")[0])
        return member.speed * (member.skills or {}).get(event.station, 1) if member else 1.0

    def _end(self, name: str, order: Order, part: Part, time: float, seen: bool) -> None:
        station, machine = part.station, self.machines(part.station)[part.machine]
        if seen and part.sound and machine.down_since is not None and machine.down_since < time:
            self._mend(station, part.machine, time, seen=False)
        self.settle(station, part.machine, time)
        machine.holds.remove(name)
        key = self.time_key(order.product, part.step, station)
        if seen and part.sound and not machine.holds:
            self._observe(key or f"time/{station}", time, (time - part.since - part.lost) * part.speed)
        self.floor.inferred["finish"] += not seen
        part.step, part.since, part.station, part.last = part.step + (key is not None), time, "", station
        self._count(time, part.step == len(self.factory.route(order.product)))
        self._file(name, order)

    def _file(self, name: str, order: Order) -> None:
        floor, last = self.floor, len(self.factory.route(order.product))
        floor.closed.pop(name, None)
        if any(part.step < last for part in order.parts):
            floor.orders[name] = order
        else:
            floor.closed[name] = floor.orders.pop(name, order)
            if len(floor.closed) > _CLOSED_KEPT:
                del floor.closed[next(iter(floor.closed))]

    def _on_start(self, event: FloorEvent) -> None:
        order = self._order(event)
        for _ in range(event.quantity):
            if (
                self._begin(order, event, seen=True) is None
                and not order.announced
                and event.time >= (self.floor.now or 0)
            ):
                order.parts.append(Part(since=event.time))  # the order, whose arrival was not seen, has more parts
                self._begin(order, event, seen=True)

    def _on_finish(self, event: FloorEvent) -> None:
        order, machines = self._order(event), self.machines(event.station)
        for _ in range(event.quantity):
            here = sorted(
                (p for p in order.parts if p.station == event.station and p.since <= event.time),
                key=lambda p: (machines[p.machine].name != event.machine, p.since),
            )
            presumed = any(p.last == event.station and p.since > event.time for p in order.parts)
            part = here[0] if here else None if presumed else self._begin(order, event, seen=False)
            if part:
                self.floor.inferred["start"] += not here
                self._end(event.order, order, part, event.time, seen=True)

    def _on_scrap(self, event: FloorEvent) -> None:
        order = self._order(event)
        for _ in range(min(event.quantity, len(order.parts))):
            part = max(
                order.parts,
                key=lambda p: (
                    p.last == event.station and p.since == event.time and not p.station,
                    event.station in (p.station, p.last),
                    p.since,
                ),
            )
            if part.station:
                self.settle(part.station, part.machine, event.time)
                self.machines(part.station)[part.machine].holds.remove(event.order)
            self._count(event.time, -(part.step == len(self.factory.route(order.product))))
            order.parts = [other for other in order.parts if other is not part] + [Part(since=event.time)] * (
                not self.factory.plant.demand.is_endless
            )
        self._file(event.order, order)

    def _on_move(self, event: FloorEvent) -> None:
        if event.who in self.floor.positions or len(self.floor.positions) < 10_000:
            self.floor.positions[event.who] = event.position
