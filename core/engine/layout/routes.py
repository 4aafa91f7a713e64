"""The rows of products and of their steps. The steps also settle which gates and shelves there are."""

from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from floorsweep.core.engine.layout.dispatching import sorting
from floorsweep.core.engine.layout.draft import Draft, numbered, salt
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.model.plant import Option


class ShelfKey(NamedTuple):
    """What the jobs on one shelf have in common."""

    hands: int
    product: str | None  # None where products share a shelf


class _Detour(NamedTuple):
    """Rework at a station that is not on the route so far."""

    station: str
    position: int  # of the step that sends the job there, and to which it returns


class Routes:
    """Making it adds the rows. Shelves are numbered within their station, since only at the end are all known."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._factory = draft.factory
        self._stations = draft.plant.stations
        self.sortings = {name: sorting(draft, name) for name in self._stations}
        # By the stations that a gate leads to. Each station's own gate has its index.
        self.gates: dict[tuple[str, ...], int] = {(name,): draft.stations[name] for name in self._stations}
        self.shelves: dict[str, dict[ShelfKey, int]] = {name: {} for name in self._stations}
        self.first_steps: dict[str, list[int]] = {}  # by product: each position's first row, and the row after the last
        self._batch_steps: dict[str, list[int]] = {}
        self._add_products()

    def _add_products(self) -> None:
        names = self._factory.parts_first
        mix = self._factory.mix
        groups = numbered(["", *self._factory.reported])  # the whole plant's is the first
        last_sold = [name for name in names if mix[name] > 0][-1]
        threshold = 0.0
        for name in names:
            threshold += mix[name]
            if name == last_sold:
                threshold = 1.0  # whatever the rounding
            self._add_product(name, groups[name], threshold)

    def _add_product(self, name: str, group: int, threshold: float) -> None:
        draft = self._draft
        product = self._factory.products[name]
        self._add_route(name)
        batch_steps = self._find_batch_steps(name)
        self._batch_steps[name] = batch_steps
        row = state.Product(
            first_step=self.first_steps[name][0],
            steps=len(self._factory.route(name)),
            shuffled=product.route_order == "random",
            first_part=draft.count(state.Part),
            parts=len(product.parts),
            group=group,
            salt=salt("part", name),
            threshold=threshold,
            first_batch_step=draft.add_indices(batch_steps),
            batch_steps=len(batch_steps),
        )
        draft.add(row)
        for part, count in product.parts.items():
            draft.add(state.Part(product=draft.products[part], count=count))

    def _add_route(self, product: str) -> None:
        """The steps in order, and after them the detours."""
        route = self._factory.route(product)
        firsts = list(accumulate(map(len, route), initial=self._draft.count(state.Step)))
        self.first_steps[product] = firsts
        followers = [*firsts[1:-1], NONE]
        detours: list[_Detour] = []
        visits = Counter[str]()
        for position, step in enumerate(route):
            for option in step:
                rework_to = NONE
                if rework := self._stations[option.station].rework:
                    earlier = self._factory.rework_step(route, position, option.station)
                    if earlier is None:
                        assert rework.to
                        rework_to = firsts[-1] + len(detours)
                        detours.append(_Detour(rework.to, position))
                    else:
                        rework_to = firsts[earlier]
                self._add_step(product, option, step, visits[option.station], followers[position], rework_to)
                visits[option.station] += 1
        for detour in detours:
            option = Option.model_construct(station=detour.station)
            visit = -1 - detour.position  # unlike any visit of the route itself
            self._add_step(product, option, [option], visit, firsts[detour.position], NONE)

    def _add_step(
        self, product: str, option: Option, alternatives: list[Option], visit: int, following: int, rework_to: int
    ) -> None:
        station = self._stations[option.station]
        rework = 0.0
        if station.rework and rework_to != NONE:
            rework = station.rework.share
        row = state.Step(
            station=self._draft.stations[option.station],
            choices=len(alternatives),
            gate=self.gates.setdefault(tuple(other.station for other in alternatives), len(self.gates)),
            shelf=self._shelf(product, option),
            time=self._draft.dist(self._factory.time(option)),
            salt=salt("time", option.station, visit),
            following=following,
            rework_to=rework_to,
            scrap=station.scrap,
            rework=rework,
        )
        self._draft.add(row)

    def _shelf(self, product: str, option: Option) -> int:
        shelves = self.shelves[option.station]
        is_apart = self.sortings[option.station].shelf_per_product
        key = ShelfKey(self._factory.hands(option), product if is_apart else None)
        return shelves.setdefault(key, len(shelves))

    def _find_batch_steps(self, product: str) -> list[int]:
        """The steps, its own and its parts', at which a job waits for a batch to fill."""
        found = {step for part in self._factory.products[product].parts for step in self._batch_steps[part]}
        options = [option for step in self._factory.route(product) for option in step]
        for row, option in enumerate(options, self.first_steps[product][0]):
            if self._stations[option.station].batch:
                found.add(row)
        return sorted(found)
