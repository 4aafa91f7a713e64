"""Where replications are run, in this process or in a Ray worker: one study, any of its designs."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from floorsweep.agents.own_model import run_model
from floorsweep.agents.plant_run import RawResults
from floorsweep.agents.python_files import load
from floorsweep.core.analysis.measures import GROWTH
from floorsweep.core.analysis.metrics import Metrics
from floorsweep.core.analysis.overload import keeps_growing
from floorsweep.core.analysis.readings import Readings
from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.bounds import exceeds_capacity
from floorsweep.core.engine.fitting import FittedKernel
from floorsweep.core.engine.machine_code import compile_kernel
from floorsweep.core.errors import Deadlock, InputError, SimulationError, shown
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.execution.design_plants import DesignPlants
from floorsweep.sweep.execution.kernel_choice import KernelChoice
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.storage.replications import Failure, Outcome, ReplicationRange, RunConditions
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import OwnModel, Study

_TABLE_COLUMNS = ("design", "status", "replication", "replications")


class _Attempt(NamedTuple):
    parts: list[Floats]  # rows of the kernel's results, followed by what the user's code reported
    failure: Failure | None


class Evaluator:
    """Not to be shared between threads, since it edits its plants in place."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._readings = study.readings
        self._own_model = lru_cache(1)(lambda design: study.model(study.space.changes(design)))
        self._plants: DesignPlants | None = None
        self.kernels: KernelChoice | None = None
        if isinstance(study.base_model, Factory):
            compile_kernel()
            self._plants = DesignPlants(study, study.base_model)
            self.kernels = KernelChoice(study, self._plants)

    @property
    def fitted(self) -> FittedKernel | None:
        """The kernel that is fitted to the study's plant, once that has been taken up."""
        return self.kernels.fitted if self.kernels else None

    def metrics(self, conditions: RunConditions) -> Metrics:
        return metrics_of(self._readings, conditions)

    def plant(self, design: Design, conditions: RunConditions) -> PreparedPlant:
        """A plant that simulates the design, until the next call. Its `factory` may describe a similar design."""
        assert self._plants is not None
        return self._plants.plant(design).with_warmup(conditions.warmup)

    def whole(self, design: Design, conditions: RunConditions) -> PreparedPlant:
        """A design laid out in full, so that its `factory` is true of it too."""
        factory = self.study.model(self.study.space.changes(design))
        assert isinstance(factory, Factory)
        return PreparedPlant(factory, self.study.files).with_warmup(conditions.warmup)

    def run(self, ranges: list[ReplicationRange], conditions: RunConditions) -> list[Outcome]:
        """The rows of metrics of each range. Those of all ranges are worked out together, which is faster."""
        attempts = [self._attempt(replications, conditions) for replications in ranges]
        rows = self._metric_rows([part for attempt in attempts for part in attempt.parts], conditions)
        outcomes = []
        start = 0
        for attempt in attempts:
            end = start + sum(map(len, attempt.parts))
            outcomes.append(Outcome(rows[start:end], attempt.failure))
            start = end
        return outcomes

    def _metric_rows(self, parts: list[Floats], conditions: RunConditions) -> Floats:
        if not parts:
            return np.empty((0, len(self.metrics(conditions).columns)))
        rows = np.concatenate(parts)
        if self._readings is None:
            return rows
        kernel_width = rows.shape[1] - len(conditions.reported)
        built_in = self._readings(rows[:, :kernel_width])
        named = len(self._readings.metrics.names)  # the user's metrics go between these and the helper columns
        return np.hstack([built_in[:, :named], rows[:, kernel_width:], built_in[:, named:]])

    def _attempt(self, replications: ReplicationRange, conditions: RunConditions) -> _Attempt:
        """A range that fails is run again one replication at a time, as user code always is, to find the first."""
        is_single = replications.length == 1
        if self.study.runs_code and not is_single:
            return self._one_at_a_time(replications, conditions)
        try:
            return _Attempt([self._results(replications, conditions)], None)
        except InputError as error:
            return _Attempt([], Failure("invalid", replications.first, str(error)))
        except SimulationError as error:
            if is_single:
                status = "deadlock" if isinstance(error, Deadlock) else "failed"
                return _Attempt([], Failure(status, replications.first, str(error)))
        return self._one_at_a_time(replications, conditions)

    def _one_at_a_time(self, replications: ReplicationRange, conditions: RunConditions) -> _Attempt:
        parts: list[Floats] = []
        for number in range(replications.first, replications.first + replications.length):
            attempt = self._attempt(ReplicationRange(replications.design, number, 1), conditions)
            parts += attempt.parts
            if attempt.failure:
                return _Attempt(parts, attempt.failure)
        return _Attempt(parts, None)

    def _results(self, replications: ReplicationRange, conditions: RunConditions) -> Floats:
        raw = self.raw_results(replications, conditions)
        reported = np.full((len(raw.rows), len(conditions.reported)), np.nan)
        for row, metrics in enumerate(raw.reported):
            if new := sorted(metrics.keys() - set(conditions.reported)):
                problem = f"the metric {shown(new[0])} was not in the pilot run. Report it in every replication."
                raise SimulationError(f"Replication {replications.first + row}: {problem}")
            reported[row] = [metrics.get(name, np.nan) for name in conditions.reported]
        return np.hstack([raw.rows, reported]) if conditions.reported else raw.rows

    def raw_results(self, replications: ReplicationRange, conditions: RunConditions) -> RawResults:
        """Run the replications, and raise if one fails."""
        design, first, count = replications
        if self._plants is not None:
            return self.plant(design, conditions).run().replicate(first, count, self.fitted)
        own = self._own_model(design)
        assert isinstance(own, OwnModel)
        function = load(own.model.python, self.study.files)
        reported = [
            run_model(function, own.model.params, own.model.steps, own.run.seed, number, own.run.timeout)
            for number in range(first, first + count)
        ]
        return RawResults(np.empty((count, 0)), reported)

    def is_overloaded(self, design: Design, growing: bool) -> bool:
        """By arithmetic or, if the backlog was `growing` in the window, by one long run."""
        if self._plants is None:
            return False
        try:
            plant = self.plant(design, RunConditions())
            if not plant.may_overload:
                return False
            if exceeds_capacity(plant.factory, plant.capacity):
                return True
            return growing and keeps_growing(plant.fresh_run(), plant.factory, plant.capacity)
        except (InputError, SimulationError):
            return False  # its replications report that


def metrics_of(readings: Readings | None, conditions: RunConditions) -> Metrics:
    """The plant's own metrics, and those that the user's code reports."""
    built_in = readings.metrics if readings else Metrics(())
    if taken := sorted(set(conditions.reported) & {*built_in.columns, *_TABLE_COLUMNS}):
        raise InputError(f"your code reports {shown(taken[0])}, which is a name of floorsweep's own. Choose another.")
    return replace(built_in, names=(*built_in.names, *conditions.reported), reported=conditions.reported)


def is_growing(metrics: Metrics, rows: Floats) -> bool:
    """Whether, in a design's replications, the backlog rose in the window by more than a stable plant's would."""
    if GROWTH not in metrics.place:
        return False
    growth = rows[:, metrics.place[GROWTH]]
    orders = rows[:, metrics.place["orders"]].mean()
    noise = 1.5 * growth.std() / np.sqrt(len(rows))
    return bool(growth.mean() > np.maximum(noise, 0.002 * orders))
