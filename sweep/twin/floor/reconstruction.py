"""The floor as its events tell it. Where events are missing, what must have happened is filled in and counted."""

from collections import deque
from typing import NamedTuple

from floorsweep.core.errors import InputError, shown
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import DAY
from floorsweep.sweep.twin.floor.events import FloorEvent
from floorsweep.sweep.twin.floor.machines import Machines
from floorsweep.sweep.twin.floor.observations import INTERARRIVAL_KEY, station_key, step_key
from floorsweep.sweep.twin.floor.state import FloorState, Order, Part

_CLOSED_KEPT = 2000  # finished orders, for the scrap or the late event that may still come
_FORGOTTEN_AFTER = 28 * DAY  # without news, of an order that later ones have passed
_MOST_VEHICLES = 10_000
_SAME_BATCH_WITHIN = 1  # minutes between the starts of its parts


class Output(NamedTuple):
    """A change in the number of good parts finished."""

    time: float
    parts: int  # negative where a finished part is scrapped or reworked


def check_routes(factory: Factory) -> None:
    """Refuse a plant whose parts cannot be followed by their events."""
    for name, product in factory.products.items():
        if product.parts or product.route_order == "random":
            what = "is an assembly" if product.parts else "has its route in random order"
            raise InputError(
                f"it {what}, which an event log cannot describe. Give it one fixed route.", "products", name
            )


class Reconstruction:
    """Applies events to a `FloorState`. It follows the orders, and leaves failures and repairs to its `machines`."""

    def __init__(self, factory: Factory, state: FloorState, learns: bool = True) -> None:
        self.factory = factory
        self.stations = factory.plant.stations
        self.state = state
        self.machines = Machines(factory, state, learns)
        self.outputs = deque[Output]()  # for whoever wants to count them

    @property
    def now(self) -> float:
        return self.state.now or 0.0

    def apply(self, event: FloorEvent) -> None:
        """Raises an `InputError` if the event does not fit the plant."""
        if self.state.now is None:
            self.state.now = event.time
            for station in self.stations:
                self.machines.at(station)  # all clocks start at the first event
        self.state.now = max(event.time, self.state.now)
        match event.kind:
            case "arrive":
                self._on_arrive(event)
            case "start":
                self._on_start(event)
            case "finish":
                self._on_finish(event)
            case "scrap":
                self._on_scrap(event)
            case "fail":
                self.machines.on_fail(event)
            case "repair":
                self.machines.on_repair(event)
            case "move":
                self._on_move(event)

    def is_done(self, order: Order, part: Part) -> bool:
        return part.step >= len(self.factory.route(order.product))

    def time_key(self, order: Order, part: Part) -> str:
        """Of the series to which the time of a running part belongs."""
        for alternative, option in enumerate(self.factory.route(order.product)[part.step]):
            if option.station == part.station and option.time:
                return step_key(order.product, part.step, alternative)
        return station_key(part.station)

    def _on_arrive(self, event: FloorEvent) -> None:
        state = self.state
        if event.order in state.closed and event.time > state.closed[event.order].last_news():
            del state.closed[event.order]  # its name is in use again
        order = self._order_of(event)
        if order.announced:
            state.inferred["repeated arrive"] += 1
            return
        order.announced = True
        order.arrival = min(order.arrival, event.time)
        order.due = event.due or order.due
        order.priority = event.priority
        order.parts += [Part(since=event.time) for _ in range(event.quantity - len(order.parts))]
        self._open_or_close(event.order, order)
        if state.last_arrival is not None and event.time >= state.last_arrival:
            self.machines.observe(INTERARRIVAL_KEY, event.time, event.time - state.last_arrival)
        state.last_arrival = max(event.time, state.last_arrival or event.time)
        self._forget_lost_order(event.time)

    def _on_start(self, event: FloorEvent) -> None:
        order = self._order_of(event)
        for _ in range(event.quantity):
            part = self._begin(order, event, seen=True)
            if part is None and not order.announced and event.time >= self.now:
                order.parts.append(Part(since=event.time))  # the order, whose arrival was not seen, has more parts
                self._begin(order, event, seen=True)

    def _on_finish(self, event: FloorEvent) -> None:
        order = self._order_of(event)
        for _ in range(event.quantity):
            if part := self._finishing_part(order, event):
                self._end(event.order, order, part, event.time, seen=True)

    def _on_scrap(self, event: FloorEvent) -> None:
        order = self._order_of(event)

        def likelihood(part: Part) -> tuple[bool, bool, float]:
            has_just_left = part.last == event.station and part.since == event.time and not part.station
            return has_just_left, event.station in (part.station, part.last), part.since

        for _ in range(min(event.quantity, len(order.parts))):
            part = max(order.parts, key=likelihood)
            if part.station:
                self._take_off_machine(event.order, part, event.time)
            if self.is_done(order, part):
                self._count_output(event.time, -1)
            order.parts = [other for other in order.parts if other is not part]
            if not self.factory.plant.demand.is_endless:
                order.parts.append(Part(since=event.time))  # it is made again
        self._open_or_close(event.order, order)

    def _on_move(self, event: FloorEvent) -> None:
        positions = self.state.positions
        if event.who in positions or len(positions) < _MOST_VEHICLES:
            positions[event.who] = event.position

    def _order_of(self, event: FloorEvent) -> Order:
        """The order that an event names. One that is new is opened."""
        state = self.state
        if known := state.orders.get(event.order) or state.closed.get(event.order):
            return known
        product = event.product or self._only_product(event)
        if event.kind != "arrive":
            state.last_arrival = None  # the gap around this order's arrival is unknown
        state.account_for("arrive", seen=event.kind == "arrive" or self.factory.plant.demand.is_endless)
        parts = [Part(since=event.time) for _ in range(event.quantity)]
        order = Order(product, arrival=event.time, due=event.due, priority=event.priority, parts=parts)
        state.orders[event.order] = order
        return order

    def _only_product(self, event: FloorEvent) -> str:
        products = list(self.factory.products)
        if event.station:
            products = [name for name in products if event.station in self.factory.visits(name)]
        if len(products) != 1:
            raise InputError(f"order {shown(event.order)} is new here, and its product is not given. Add 'product'.")
        return products[0]

    def _open_or_close(self, name: str, order: Order) -> None:
        state = self.state
        state.closed.pop(name, None)
        steps = len(self.factory.route(order.product))
        if any(part.step < steps for part in order.parts):
            state.orders[name] = order
            return
        state.closed[name] = state.orders.pop(name, order)
        if len(state.closed) > _CLOSED_KEPT:
            del state.closed[next(iter(state.closed))]

    def _forget_lost_order(self, time: float) -> None:
        """The oldest open order, if its last events must have been lost."""
        state = self.state
        if not state.orders or len(state.closed) != _CLOSED_KEPT:
            return
        name, order = next(iter(state.orders.items()))
        if time - order.last_news() <= _FORGOTTEN_AFTER:
            return
        for part in order.parts:
            if part.station:
                self._end(name, order, part, time, seen=False)
        state.orders.pop(name, None)
        state.inferred["forgotten order"] += 1

    def _count_output(self, time: float, parts: int) -> None:
        self.state.finished += parts
        self.outputs.append(Output(time, parts))

    def _starting_part(self, order: Order, event: FloorEvent) -> tuple[Part, int] | None:
        """The part that comes to this station, and the step; None if the event is old news."""
        steps = self.factory.visits(order.product).get(event.station, [])
        parts = [part for part in order.parts if part.since <= event.time]
        for part in parts:
            if not part.station and part.step in steps:
                return part, part.step
        found = self._part_in_rework(order, parts, event) or self._part_ahead_of_its_events(parts, steps)
        if found is None and not steps:
            raise InputError(
                f"'{event.station}' is not on the route of {shown(order.product)}. Correct the event or the route."
            )
        return found

    def _part_in_rework(self, order: Order, parts: list[Part], event: FloorEvent) -> tuple[Part, int] | None:
        """The latest to have left a station whose rework is done here, and the step that it goes back to."""
        for part in sorted(parts, key=lambda part: -part.since):
            if part.station or not part.last:
                continue
            rework = self.stations[part.last].rework
            if rework and (rework.to or part.last) == event.station:
                if self.is_done(order, part):
                    self._count_output(event.time, -1)
                last_step = part.step - 1
                back = self.factory.rework_step(self.factory.route(order.product), last_step, part.last)
                return part, last_step if back is None else back
        return None

    def _part_ahead_of_its_events(self, parts: list[Part], steps: list[int]) -> tuple[Part, int] | None:
        """The one that can have come to one of these steps with the fewest events missing, and that step."""
        leaps = [(part, step) for part in parts for step in steps if step > part.step]
        if not leaps:
            return None
        part, step = min(leaps, key=lambda leap: leap[1] - leap[0].step)
        first_unseen = part.step + 1 if part.station else part.step
        self.state.inferred["start"] += step - first_unseen
        return part, step

    def _finishing_part(self, order: Order, event: FloorEvent) -> Part | None:
        """None if the event is old news."""
        machines = self.machines.at(event.station)
        here = [part for part in order.parts if part.station == event.station and part.since <= event.time]
        if here:
            self.state.account_for("start", seen=True)
            return min(here, key=lambda part: (machines[part.machine].name != event.machine, part.since))
        if any(part.last == event.station and part.since > event.time for part in order.parts):
            return None  # this finish has been filled in already
        part = self._begin(order, event, seen=False)
        if part:
            self.state.account_for("start", seen=False)
        return part

    def _begin(self, order: Order, event: FloorEvent, seen: bool) -> Part | None:
        """Put a part of the order on a machine. `seen` says whether the log has this start."""
        found = self._starting_part(order, event)
        if found is None:
            return None
        part, step = found
        if part.station:
            self._end(event.order, order, part, event.time, seen=False)
        number = self._machine_for(event)
        machine = self.machines.at(event.station)[number]
        if seen or not machine.holds:
            self._make_room(event, number)
        self.machines.run_clocks(event.station, number, event.time)
        part.step = step
        part.since = event.time
        part.station = event.station
        part.machine = number
        part.lost = self._handling_time(event.station, machine.product, order.product)
        part.speed = self._speed(event)
        part.sound = seen and event.time >= machine.since
        machine.holds.append(event.order)
        machine.product = order.product
        self.state.orders[event.order] = self.state.closed.pop(event.order, order)
        return part

    def _machine_for(self, event: FloorEvent) -> int:
        """If the event names none: one that is up, and has a batch to join, or is free, or has been busy longest."""
        machines = self.machines.at(event.station)

        def unlikeliness(number: int) -> tuple[bool, bool, bool, float]:
            parts = self._parts_on(event.station, number)
            busy_since = parts[0].since if parts else 0
            return machines[number].is_down(), not self._joins_batch(event, parts), bool(parts), busy_since

        return self.machines.identify(event, sorted(range(len(machines)), key=unlikeliness))

    def _parts_on(self, station: str, number: int) -> list[Part]:
        return [part for _, part in self.machines.running(station, number)]

    def _joins_batch(self, event: FloorEvent, parts: list[Part]) -> bool:
        batch = self.stations[event.station].batch
        if batch is None or not 0 < len(parts) < batch.size:
            return False
        return event.time - parts[0].since < _SAME_BATCH_WITHIN

    def _make_room(self, event: FloorEvent, number: int) -> None:
        """A machine that starts a part has finished the ones before, and is up, even if the log has not said so."""
        machine = self.machines.at(event.station)[number]
        if machine.holds and not self._joins_batch(event, self._parts_on(event.station, number)):
            for name in machine.holds.copy():
                order = self.state.orders[name]
                part = next(part for part in order.parts if part.is_on(event.station, number))
                self._end(name, order, part, event.time, seen=False)
        if machine.was_down_before(event.time):
            self.machines.infer_repair(event.station, number, event.time)

    def _handling_time(self, station: str, last_product: str, product: str) -> float:
        """The planned minutes of setup, loading and unloading, which lie between `start` and `finish` too."""
        spec = self.stations[station]
        setup = None
        if spec.setup and last_product not in ("", product):
            setup = spec.setup.always or spec.setup.pairs.get(last_product, {}).get(product)
        return sum(time.average for time in (setup, spec.load, spec.unload) if time)

    def _speed(self, event: FloorEvent) -> float:
        """Of the worker that an event names, if the work goes at the worker's pace."""
        spec = self.stations[event.station]
        if not spec.crew or spec.load:
            return 1.0
        members = self.factory.plant.crews[spec.crew].members
        without_number = event.who.rpartition(".")[0]
        member = members.get(event.who) or members.get(without_number)
        if member is None:
            return 1.0
        skills = member.skills or {}
        return member.speed * skills.get(event.station, 1)

    def _end(self, name: str, order: Order, part: Part, time: float, seen: bool) -> None:
        """Finish a part's operation. `seen` says whether the log has this finish."""
        station = part.station
        machine = self.machines.at(station)[part.machine]
        if seen and part.sound and machine.was_down_before(time):
            self.machines.infer_repair(station, part.machine, time)
        self._take_off_machine(name, part, time)
        self.state.account_for("finish", seen)
        if seen and part.sound and not machine.holds:  # a batch counts once, with its last part
            self.machines.observe(self.time_key(order, part), time, part.processed_by(time))
        if part.step in self.factory.visits(order.product).get(station, ()):  # a rework bench is no step
            part.step += 1
        part.since = time
        part.station = ""
        part.last = station
        if self.is_done(order, part):
            self._count_output(time, 1)
        self._open_or_close(name, order)

    def _take_off_machine(self, name: str, part: Part, time: float) -> None:
        self.machines.run_clocks(part.station, part.machine, time)
        self.machines.at(part.station)[part.machine].holds.remove(name)
