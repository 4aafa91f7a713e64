"""The runs before a study: which metrics the user's code reports, and how long the warm-up must be."""

import math
import time

import numpy as np

from floorsweep.core.analysis.overload import PILOTS
from floorsweep.core.analysis.warmup import MOST_PILOTS, Allowance, Pilots, Warmup
from floorsweep.core.capacity.pace import order_gap
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import WEEK
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.executor import Call, Executor
from floorsweep.sweep.execution.progress import Display
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study

_MOST_DESIGNS = 8
_QUIET_FOR = 2.0  # seconds, after which a log is told of each round
_NO_STEADY_STATE = Warmup(0, settled=True, replications=0, final=True)
_UNSETTLED = "The pilot runs were still filling up when they ended, so the warm-up may be too short."


def _reported(evaluator: Evaluator, design: Design) -> tuple[str, ...] | SimulationError:
    """The names of the metrics that the user's code gives for a design."""
    try:
        results = evaluator.raw_results(ReplicationRange(design, PILOTS, 1), RunConditions())
    except (InputError, SimulationError) as error:
        return SimulationError(str(error).replace(f"Replication {PILOTS}", "The pilot run"))
    return tuple(name for metrics in results.reported for name in metrics)


def _warmup(evaluator: Evaluator, design: Design, round_number: int, allowance: Allowance) -> Warmup:
    """One round of a design's pilots, with the warm-up in the unit of `run.length`."""
    try:
        plant = evaluator.whole(design, RunConditions())
        if plant.capacity.expected == 0:
            return _NO_STEADY_STATE
        # The long run that looks for overload is needed only where the first round did not settle.
        if round_number < 2 and evaluator.is_overloaded(design, growing=round_number == 1):
            return _NO_STEADY_STATE
        found = Pilots(plant.factory, plant.capacity).run(plant.fresh_run, round_number, allowance)
    except (InputError, SimulationError):
        return _NO_STEADY_STATE  # its replications will report that
    if plant.simulation.counts_orders:
        return found._replace(minutes=math.ceil(found.minutes / order_gap(plant.factory, plant.capacity)))
    return found


def _designs(study: Study, command: str) -> list[Design]:
    """The base, and the space's corners and middle: large buffers and thin crews are the slowest to fill."""
    space = study.space
    if command == "simulate" or not space.variables:
        return [study.base]
    points = np.repeat([[1.0], [0.0], [0.5]], len(space.variables), axis=1)
    designs: list[Design] = [study.base, *map(tuple, space.decode(points).tolist())]
    largest = designs[1]
    for index, variable in enumerate(space.variables):
        if not variable.is_number and len(designs) < _MOST_DESIGNS:
            designs += [(*largest[:index], at, *largest[index + 1 :]) for at in range(len(variable.values))]
    return list(dict.fromkeys(designs))[:_MOST_DESIGNS]


def _allowance(study: Study, command: str, designs: int) -> Allowance:
    """A search's pilots count against its budget, and take at most a sixteenth of it."""
    if command == "optimize":
        budget = study.plan.budget.replications or 5000
        pilots = int(np.clip(budget // (16 * designs), 1, MOST_PILOTS))
        return Allowance(budget / designs, 1 / designs, pilots)
    swept = 1
    if command == "sweep":
        swept = min(study.space.size, study.plan.sweep.samples or 256)
    return Allowance(swept * study.run.replications / designs, 1 / designs)


def _rounded_up(warmup: float, factory: Factory) -> float:
    """To two figures; with shifts to whole weeks, so that the window still begins at `run.start`'s time of the week."""
    length = factory.plant.run.length
    in_orders = length is not None and length.in_orders
    unit = 10 ** (np.floor(np.log10(warmup or 1)) - 1)
    if factory.plant.shifts and not in_orders:
        unit = WEEK
    rounded = float(np.ceil(warmup / unit - 1e-9) * unit)
    return float(np.ceil(rounded)) if in_orders else round(rounded, 9)


class PilotRuns:
    """Settles the `RunConditions` of a study."""

    def __init__(self, study: Study, command: str, folder: Folder, executor: Executor, display: Display) -> None:
        self._study = study
        self._folder = folder
        self._executor = executor
        self._display = display
        self._designs = _designs(study, command)
        self._allowance = _allowance(study, command, len(self._designs))

    def run(self) -> None:
        """The findings go into the folder's manifest."""
        self._display.stage("Pilot runs")
        study = self._study
        replications = 0
        reported = []
        if study.runs_code:
            reported = self._reported_names()
            replications += len(self._designs)
        warmup = study.run.warmup.amount if study.run.warmup else 0.0
        warnings = []
        if isinstance(study.base_model, Factory) and study.base_model.plant.finds_warmup:
            answers = self._warmups()
            warmup = _rounded_up(max(answer.minutes for answer in answers), study.base_model)
            replications += sum(answer.replications for answer in answers)
            if not all(answer.settled for answer in answers):
                warnings.append(_UNSETTLED)
        with self._folder.editing_manifest() as manifest:
            manifest.terms = (warmup, reported)
            manifest.pilots = replications
            manifest.warnings = warnings

    def _reported_names(self) -> list[str]:
        calls = [Call(_reported, (design,)) for design in self._designs]
        answers = [answer for _, answer in self._executor.map(calls)]
        names = dict.fromkeys(name for answer in answers if isinstance(answer, tuple) for name in answer)
        if names or isinstance(self._study.base_model, Factory):
            return list(names)
        for answer in answers:
            if isinstance(answer, SimulationError):
                raise answer
        raise SimulationError("The pilot run crashed its process, or hung. Try it with --workers 1.")

    def _warmups(self) -> list[Warmup]:
        """Rounds of doubling length. Each answer goes into the folder, from where a study that was stopped goes on."""
        rounds = self._saved_rounds()
        began = time.monotonic()
        while waiting := [design for design, done in rounds.items() if not done or not done[-1].final]:
            number = 1 + min(len(rounds[design]) for design in waiting)
            stage = f"Pilot runs for the warm-up, round {number}: {len(waiting)} of {len(rounds)} designs still filling"
            self._display.stage(stage, slow=time.monotonic() > began + _QUIET_FOR)
            calls = [Call(_warmup, (design, len(rounds[design]), self._allowance)) for design in waiting]
            for design, (_, answer) in zip(waiting, self._executor.map(calls), strict=True):
                rounds[design].append(answer if isinstance(answer, Warmup) else _NO_STEADY_STATE)
                with self._folder.editing_manifest() as manifest:
                    manifest.pilot_rounds = [list(done) for done in rounds.values()]
        return [done[-1] for done in rounds.values()]

    def _saved_rounds(self) -> dict[Design, list[Warmup]]:
        saved = self._folder.read_manifest().pilot_rounds or [[] for _ in self._designs]
        return {design: [Warmup(*answer) for answer in own] for design, own in zip(self._designs, saved, strict=True)}
