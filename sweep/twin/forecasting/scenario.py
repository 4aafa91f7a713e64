"""One design of the plant, run on from the floor's present state."""

from typing import NamedTuple

import numpy as np

from floorsweep.agents.plant_run import PlantRun
from floorsweep.core.analysis.readings import Readings
from floorsweep.core.arrays import Floats
from floorsweep.core.engine.decisions import PendingDecision
from floorsweep.core.engine.event_log import Notices, take_notices
from floorsweep.core.engine.opening import OpeningState, set_opening_state
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE, Note
from floorsweep.core.tables.files import Files
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.twin.floor.reconstruction import Reconstruction
from floorsweep.sweep.twin.forecasting.jobs import opening_jobs
from floorsweep.sweep.twin.forecasting.orders import coming_orders, open_order
from floorsweep.sweep.twin.forecasting.plant_ahead import PlantAhead
from floorsweep.sweep.twin.forecasting.stops import machine_states


class Outcomes(NamedTuple):
    """A row for each replication."""

    metrics: Floats  # a column for each of `Metrics.columns`
    deliveries: Floats  # a column for each open order: the minutes from now, infinite if it is not delivered


class Scenario:
    """The floor's clocks must have been run up to its present."""

    def __init__(self, plant: PlantAhead, files: Files, floor: Reconstruction) -> None:
        self.plant = plant
        self.floor = floor
        self.orders = dict(sorted(floor.state.orders.items(), key=lambda entry: entry[1].arrival))
        self._prepared = PreparedPlant(plant.from_now, files)
        self._readings = Readings(plant.from_now)
        self.metrics = self._readings.metrics
        set_opening_state(self._prepared.simulation, self._prepared.layout, self._opening_state())

    def _opening_state(self) -> OpeningState:
        factory = self.plant.from_now
        book = self.plant.on_log_clock.book
        now = self.floor.now
        last_arrival = self.floor.state.last_arrival
        orders = list(self.orders.values())
        return OpeningState(
            orders=[open_order(factory, order, now) for order in orders],
            jobs=opening_jobs(factory, orders, now),
            coming_orders=coming_orders(book, self.floor) if book else None,
            since_last_arrival=0.0 if last_arrival is None else now - last_arrival,
            machines=machine_states(self.plant, self.floor),
        )

    def run(self, first: int, count: int) -> Outcomes:
        """`count` replications, from number `first` on."""
        deliveries = _Deliveries(count, len(self.orders))
        run = self._prepared.fresh_run(deliveries)
        results = []
        for row in range(count):
            deliveries.row = row
            run.begin(first + row)
            self._place_vehicles(run)
            run.advance()
            deliveries.on_news(take_notices(run.simulation))
            results.append(run.simulation.results())
        return Outcomes(self._readings(np.concatenate(results)), deliveries.minutes)

    def _place_vehicles(self, run: PlantRun) -> None:
        if run.model is None:
            return
        from floorsweep.agents.vehicles import Vehicle  # it brings Mesa, which most plants do not need

        for worker in run.model.workers:
            position = self.floor.state.positions.get(worker.name)
            if isinstance(worker, Vehicle) and position is not None and position in self.plant.from_now.roads:
                worker.place = position


class _Deliveries:
    """Observes a run, and notes when each of the orders that were open at its start is delivered."""

    kinds = (Note.DELIVER,)

    def __init__(self, replications: int, open_orders: int) -> None:
        self.minutes = np.full((replications, open_orders), np.inf)
        self.row = 0  # of the replication that is running
        self._open_orders = open_orders

    def on_news(self, notices: Notices) -> None:
        delivered = notices.where((notices.kind == Note.DELIVER) & (notices.order < self._open_orders))
        self.minutes[self.row, delivered.order] = delivered.time / TICKS_PER_MINUTE

    def on_decision(self, decision: PendingDecision, choice: int) -> int:
        return choice
