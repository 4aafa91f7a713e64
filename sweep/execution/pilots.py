"""The runs before a study: which metrics the user's code reports, and how long the warm-up must be."""

import math
import time
from typing import NamedTuple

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
from floorsweep.sweep.storage.replications import RunConditions
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study

_MOST_DESIGNS = 8
_QUIET_FOR = 2.0  # seconds, after which a log is told of each round
_NO_STEADY_STATE = Warmup(0, settled=True, replications=0, final=True)
_UNSETTLED = "The pilot runs were still filling up when they ended, so the warm-up may be too short."


class Findings(NamedTuple):
    conditions: RunConditions
    pilots: int  # replications
    warnings: list[str]


def _reported(evaluator: Evaluator, design: Design) -> tuple[str, ...] | SimulationError:
    try:
        return tuple(name for row in evaluator.reported(design, RunConditions(), PILOTS, 1)[1] for name in row)
    except (InputError, SimulationError) as error:
        return SimulationError(str(error).replace(f"Replication {PILOTS}", "The pilot run"))


def _warmup(evaluator: Evaluator, design: Design, round_: int, allowance: Allowance) -> Warmup:
    """One round of a design's pilots, with the warm-up in the unit of `run.length`."""
    try:
        laid = evaluator.whole(design, RunConditions())
        if laid.capacity.expected == 0:
            return _NO_STEADY_STATE
        # The long run that looks for overload is needed only where the first round did not settle.
        if round_ < 2 and evaluator.overloaded(design, growing=round_ == 1):
            return _NO_STEADY_STATE
        found = Pilots(laid.factory, laid.capacity).run(laid.fresh_run, round_, allowance)
    except (InputError, SimulationError):
        return _NO_STEADY_STATE  # its replications will report that
    if laid.simulation.block.root["by_orders"]:
        return found._replace(minutes=math.ceil(found.minutes / order_gap(laid.factory, laid.capacity)))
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
    swept = min(study.space.size, study.plan.sweep.samples or 256) if command == "sweep" else 1
    return Allowance(swept * study.run.replications / designs, 1 / designs)


def _rounded_up(warmup: float, factory: Factory) -> float:
    """To two figures; with shifts to whole weeks, so that the window still begins at `run.start`'s time of the week."""
    in_orders = factory.plant.run.length and factory.plant.run.length.in_orders
    unit = WEEK if factory.plant.shifts and not in_orders else 10 ** (np.floor(np.log10(warmup or 1)) - 1)
    rounded = float(np.ceil(warmup / unit - 1e-9) * unit)
    return float(np.ceil(rounded)) if in_orders else round(rounded, 9)


class Piloting:
    def __init__(self, study: Study, command: str, folder: Folder, executor: Executor, display: Display) -> None:
        self.study = study
        self.folder = folder
        self.executor = executor
        self.display = display
        self.designs = _designs(study, command)
        self.allowance = _allowance(study, command, len(self.designs))

    def run(self) -> Findings:
        self.display.stage("Pilot runs")
        factory, given = self.study.base_model, self.study.run.warmup
        names = self._reported_names() if self.study.runs_code else ()
        pilots = len(self.designs) if self.study.runs_code else 0
        if not isinstance(factory, Factory) or not factory.plant.finds_warmup:
            return Findings(RunConditions(given.amount if given else 0.0, names), pilots, [])
        found = self._warmups()
        length = _rounded_up(max(warmup.minutes for warmup in found), factory)
        pilots += sum(warmup.replications for warmup in found)
        return Findings(
            RunConditions(length, names), pilots, [] if all(warmup.settled for warmup in found) else [_UNSETTLED]
        )

    def _reported_names(self) -> tuple[str, ...]:
        answers = [answer for _, answer in self.executor.map(Call(_reported, (design,)) for design in self.designs)]
        names = dict.fromkeys(name for answer in answers if isinstance(answer, tuple) for name in answer)
        if not names and not isinstance(self.study.base_model, Factory):
            crash = SimulationError("The pilot run crashed its process, or hung. Try it with --workers 1.")
            raise next((answer for answer in answers if isinstance(answer, SimulationError)), crash)
        return tuple(names)

    def _warmups(self) -> list[Warmup]:
        """Rounds of doubling length. Each answer goes into the folder, from where a study that was stopped goes on."""
        saved = self.folder.manifest().get("pilot_rounds") or [[] for _ in self.designs]
        rounds = {design: [Warmup(*found) for found in own] for design, own in zip(self.designs, saved, strict=True)}
        began = time.monotonic()
        while waiting := [design for design, done in rounds.items() if not done or not done[-1].final]:
            number = 1 + min(len(rounds[design]) for design in waiting)
            stage = f"Pilot runs for the warm-up, round {number}: {len(waiting)} of {len(rounds)} designs still filling"
            self.display.stage(stage, slow=time.monotonic() > began + _QUIET_FOR)
            calls = [Call(_warmup, (design, len(rounds[design]), self.allowance)) for design in waiting]
            for call, found in self.executor.map(calls):
                rounds[call.arguments[0]].append(found if isinstance(found, Warmup) else _NO_STEADY_STATE)
                self.folder.note(pilot_rounds=list(rounds.values()))
        return [done[-1] for done in rounds.values()]
