"""Where replications are run, in this process or in a Ray worker: one study, any of its designs."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from floorsweep.agents.own_model import run_model
from floorsweep.agents.plant_run import PlantRun
from floorsweep.agents.python_files import load
from floorsweep.core.analysis import overload
from floorsweep.core.analysis.metrics import GROWTH, Metrics, Readings
from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.bounds import exceeds_capacity
from floorsweep.core.engine.layout import dist_row
from floorsweep.core.engine.simulation import compile_kernel
from floorsweep.core.errors import Deadlock, InputError, SimulationError, shown
from floorsweep.core.fields import validated
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE
from floorsweep.core.model.distributions import Distribution, constant
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import minutes
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.storage.replications import Failure, Outcome, ReplicationRange, RunConditions
from floorsweep.sweep.study.document import changed, value_at
from floorsweep.sweep.study.space import Design, Variable
from floorsweep.sweep.study.study import BASE, OwnModel, Study


class Evaluator:
    def __init__(self, study: Study) -> None:
        self.study, self._variables = study, study.space.variables
        self._laid, self._time_row = lru_cache(16)(self._lay_out), cache(self._time_row_of)
        self._own = lru_cache(1)(lambda design: study.model(study.space.changes(design)))
        self._patched: list[int] = []
        self._readings = study.readings
        if isinstance(study.base_model, Factory):
            compile_kernel()
            self._patched = [index for index, variable in enumerate(self._variables) if self._is_patchable(variable)]
        self._others = [index for index in range(len(self._variables)) if index not in self._patched]

    def metrics(self, conditions: RunConditions) -> Metrics:
        return metrics_of(self._readings, conditions)

    def _is_patchable(self, variable: Variable) -> bool:
        """Whether it is a cell or a row of the kernel's tables on which no check and no other cell depends."""
        factory, place = self.study.base_model, variable.place
        assert isinstance(factory, Factory)
        if not variable.is_number or len(place) < 3 or place[0] != "stations" or factory.plant.demand.opening_wip:
            return False
        neighbours = [other for other in self._variables if other.place[:2] == place[:2] and other is not variable]
        station = factory.plant.stations[str(place[1])]
        if place[2] == "buffer":
            return not station.batch and all(other.place[2] != "batch" for other in neighbours)
        if any(work.renews for other in factory.plant.stations.values() for work in other.maintenance):
            return False  # the machines' ages at the start follow from their loads
        own = place[2] == "time" and station.time is not None and station.time.dist != "empirical"
        return own and factory.plant.demand.interarrival is None and all(o.place[2] != "time" for o in neighbours)

    def _time_row_of(self, index: int, position: int) -> np.void:
        variable = self._variables[index]
        time = changed(
            value_at(self.study.subject, variable.place[:3]), {variable.place[3:]: variable.values[position]}
        )
        return dist_row(validated(Distribution, time) if isinstance(time, dict) else constant(minutes(time)))

    def _lay_out(self, key: Design | None) -> PreparedPlant:
        changes = {}
        if key is not None:
            changes = {self._variables[i].place: self._variables[i].values[-1] for i in self._patched}
            changes |= {
                self._variables[i].place: self._variables[i].values[at] for i, at in zip(self._others, key, strict=True)
            }
        factory = self.study.model(changes) if changes else self.study.base_model
        assert isinstance(factory, Factory)
        return PreparedPlant(factory, self.study.files)

    def plant(self, design: Design, conditions: RunConditions) -> PreparedPlant:
        laid = self._laid(None if design == BASE else tuple([design[index] for index in self._others]))
        block = laid.simulation.block
        for index in self._patched if design != BASE else ():
            place = self._variables[index].place
            if place[2] == "buffer":
                block["stations"]["buffer"][laid.layout.stations[str(place[1])]] = self._variables[index].values[
                    design[index]
                ]
            elif known := laid.layout.known_dists.get(
                (id(laid.factory.plant.stations[str(place[1])].time), TICKS_PER_MINUTE)
            ):
                block["dists"][known[0]] = self._time_row(index, design[index])
        return laid.with_warmup(conditions.warmup)

    def reported(
        self, design: Design, conditions: RunConditions, first: int, count: int
    ) -> tuple[Floats, list[dict[str, float]]]:
        """The kernel's rows of results, and what the user's code reported."""
        if self._readings:
            laid = self.plant(design, conditions)
            return PlantRun(laid.simulation, laid.participants).replicate(first, count)
        own = self._own(design)
        assert isinstance(own, OwnModel)
        model, spec, run = load(own.model.python, self.study.files), own.model, own.run
        numbers = range(first, first + count)
        return np.empty((count, 0)), [
            run_model(model, spec.params, spec.steps, run.seed, n, run.timeout) for n in numbers
        ]

    def _results(self, stretch: ReplicationRange, conditions: RunConditions) -> Floats:
        results, reported = self.reported(stretch.design, conditions, stretch.first, stretch.length)
        own = np.full((len(results), len(conditions.reported)), np.nan)
        for row, metrics in enumerate(reported):
            if new := sorted(metrics.keys() - set(conditions.reported)):
                problem = f"the metric {shown(new[0])} was not in the pilot run. Report it in every replication."
                raise SimulationError(f"Replication {stretch.first + row}: {problem}")
            own[row] = [metrics.get(name, np.nan) for name in conditions.reported]
        return np.hstack([results, own]) if conditions.reported else results

    def _attempt(self, stretch: ReplicationRange, conditions: RunConditions) -> tuple[list[Floats], Failure | None]:
        """A stretch that fails is run again one replication at a time, as user code always is, to find the first."""
        try:
            if stretch.length == 1 or not self.study.runs_code:
                return [self._results(stretch, conditions)], None
        except InputError as error:
            return [], Failure("invalid", stretch.first, str(error))
        except SimulationError as error:
            if stretch.length == 1:
                return [], Failure("deadlock" if isinstance(error, Deadlock) else "failed", stretch.first, str(error))
        done: list[Floats] = []
        for number in range(stretch.first, stretch.first + stretch.length):
            results, failure = self._attempt(ReplicationRange(stretch.design, number, 1), conditions)
            done += results
            if failure:
                return done, failure
        return done, None

    def run(self, stretches: list[ReplicationRange], conditions: RunConditions) -> list[Outcome]:
        attempts = [self._attempt(stretch, conditions) for stretch in stretches]
        parts = [part for results, _ in attempts for part in results]
        rows = np.concatenate(parts) if parts else np.empty((0, len(self.metrics(conditions).columns)))
        if self._readings and parts:
            own = rows.shape[1] - len(conditions.reported)
            built_in, place = self._readings(rows[:, :own]), len(self._readings.metrics.names)
            rows = np.hstack([built_in[:, :place], rows[:, own:], built_in[:, place:]])
        outcomes, start = [], 0
        for results, failure in attempts:
            end = start + sum(map(len, results))
            outcomes.append(Outcome(rows[start:end], failure))
            start = end
        return outcomes

    def whole(self, design: Design, conditions: RunConditions) -> PreparedPlant:
        """A design laid out in full, so that its description is true of it too."""
        factory = self.study.model(self.study.space.changes(design))
        assert isinstance(factory, Factory)
        return PreparedPlant(factory, self.study.files).with_warmup(conditions.warmup)

    def overloaded(self, design: Design, growing: bool) -> bool:
        """By arithmetic or, if the backlog was `growing` in the window, by one long run."""
        try:
            laid = self.plant(design, RunConditions()) if self._readings else None
            if laid is None or not laid.may_overload:
                return False
            if exceeds_capacity(laid.factory, laid.capacity):
                return True
            return growing and overload.keeps_growing(laid.fresh_run(), laid.factory, laid.capacity)
        except (InputError, SimulationError):
            return False  # its replications report that


def metrics_of(readings: Readings | None, conditions: RunConditions) -> Metrics:
    own = readings.metrics if readings else Metrics(())
    if twice := sorted(set(conditions.reported) & {*own.columns, "design", "status", "replication", "replications"}):
        raise InputError(f"your code reports {shown(twice[0])}, which is a name of floorsweep's own. Choose another.")
    return replace(own, names=(*own.names, *conditions.reported), reported=conditions.reported)


def is_growing(metrics: Metrics, rows: Floats) -> NDArray[np.bool_]:
    """By design: whether the backlog rose in the window by more than a stable plant's usually would."""
    if GROWTH not in metrics.place:
        return np.zeros(len(rows), bool)
    growth, orders = rows[..., metrics.place[GROWTH]], rows[..., metrics.place["orders"]].mean(axis=1)
    noise = 1.5 * growth.std(axis=1) / np.sqrt(rows.shape[1])
    return growth.mean(axis=1) > np.maximum(noise, 0.002 * orders)  # type: ignore[no-any-return]
