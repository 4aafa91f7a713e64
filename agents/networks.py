"""Network policies. Replications advance in lockstep, and one pass over all their tasks answers all their decisions.

Inputs and weights are rounded to fixed binary places, so every sum is exact in double precision. A choice then
never depends on the batch it was made in, on the BLAS library, or on whether a CPU or a GPU made it.
"""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from floorsweep.core.arrays import Floats, Ints
from floorsweep.core.compiler.jit import compiled, entry, inlined, load
from floorsweep.core.engine.decisions import PendingDecision
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import SimulationError
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Status
from floorsweep.core.kernel.loop import resume
from floorsweep.core.kernel.state import Floor, floor_at
from floorsweep.core.kernel.task_views import TASK_FACTS
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.policies import Network

_INPUT_GRID, _WEIGHT_GRID = 2.0**14, 2.0**8
_ABREAST = 64  # replications in lockstep
NO_GPU = "a network asks for `device: gpu`, and there is none here. Use `cpu`, or a GPU machine with the `gpu` extra."


@cache
def cupy_if_present() -> ModuleType | None:
    try:
        import cupy

        return cupy if cupy.cuda.runtime.getDeviceCount() > 0 else None
    except (ImportError, RuntimeError):
        return None


def save(network: Network, path: Path) -> None:
    path.write_text(json.dumps({**network.model_dump(exclude={"device"}), "weights": network.all_weights}), "utf-8")


class Scorer:
    def __init__(self, network: Network) -> None:
        self.network, self.scale = network, network.scale * TICKS_PER_MINUTE
        self._ready = False

    @classmethod
    def of(cls, factory: Factory) -> dict[int, "Scorer"]:
        """By policy. Equal networks share a scorer."""
        networks = {index: policy.network for index, policy in enumerate(factory.policies) if policy.network}
        scorers = {network.model_dump_json(): cls(network) for network in networks.values()}
        return {index: scorers[network.model_dump_json()] for index, network in networks.items()}

    def _prepare(self) -> None:
        cupy = cupy_if_present() if self.network.device != "cpu" else None
        if self.network.device == "gpu" and cupy is None:
            raise SimulationError(NO_GPU)
        self.arrays, self._to_host = cupy or np, cupy.asnumpy if cupy else np.asarray
        units = np.rint(np.reshape(self.network.all_weights, (self.network.hidden, -1)) * _WEIGHT_GRID) / _WEIGHT_GRID
        self._first, self._second = (
            self.arrays.asarray(units[:, :-1].T.copy()),
            self.arrays.asarray(units[:, -1].copy()),
        )
        self._ready = True

    def __call__(self, inputs: Floats) -> Floats:
        """A score per row of inputs, whose last used column is 1."""
        if not self._ready:
            self._prepare()
        hidden = self.arrays.asarray(inputs[:, : len(self._first)]) @ self._first
        scores: Floats = self._to_host(self.arrays.maximum(hidden, 0.0, out=hidden) @ self._second)
        return scores

    def scores(self, decision: PendingDecision) -> Floats:
        """A score for each of its tasks."""
        inputs = _squashed(decision.features(), self.scale)  # type: ignore[arg-type]
        return self(np.column_stack([inputs, np.ones(len(inputs))]))

    def pick(self, decision: PendingDecision) -> int:
        return int(self.scores(decision).argmin())


@inlined
def _squashed(value: float, scale: float) -> float:
    return np.rint(value / (np.abs(value) + scale) * _INPUT_GRID) / _INPUT_GRID  # type: ignore[no-any-return]


@inlined
def _lowest(scores: Floats, first: int, count: int) -> int:
    best = 0
    for task in range(1, count):
        if scores[first + task] < scores[first + best]:
            best = task
    return best


@inlined
def _gather(floor: Floor, scales: Floats, inputs: Floats, policies: Ints, first: int) -> None:
    policy = (
        floor.stations[floor.tasks[0].station].policy
        if floor.decider == NONE
        else floor.crews[floor.workers[floor.decider].crew].policy
    )
    terms = floor.policies[policy].terms
    for task in range(floor.task_count):
        cell = task * (len(TASK_FACTS) + terms) + len(TASK_FACTS)
        for term in range(terms):
            inputs[first + task, term] = _squashed(floor.views[cell + term].value, scales[policy])
        inputs[first + task, terms], policies[first + task] = 1.0, policy


@compiled
def _step_all(lanes: Ints, scores: Floats, scales: Floats, inputs: Floats, policies: Ints) -> int:
    rows, troubled = 0, False
    for lane in range(len(lanes)):
        floor, first = floor_at(lanes[lane, 0]), lanes[lane, 1]
        if first != NONE:
            resume(floor, NEVER, _lowest(scores, first, floor.task_count))
        elif floor.status == Status.RUNNING:
            resume(floor, NEVER, NONE)
        lanes[lane, 1] = NONE
        if floor.status == Status.DECIDE and rows + floor.task_count <= len(policies):
            _gather(floor, scales, inputs, policies, rows)
            lanes[lane, 1] = rows
            rows += floor.task_count
        elif floor.status != Status.DONE:
            troubled = True
    return -1 - rows if troubled else rows


@entry
def _step(lanes: Ints, scores: Floats, scales: Floats, inputs: Floats, policies: Ints) -> int:
    """Answer each lane's open decision, run it to its next, and gather that one's inputs.

    A lane is a floor's address, and its first row of inputs. Returns the rows, as -1 - rows if a lane needs attention.
    """
    return _step_all(lanes, scores, scales, inputs, policies)


def compile_lockstep(on_compile: Callable[[], object] = lambda: None) -> None:
    load(_step, "int64[:, ::1], float64[::1], float64[::1], float64[:, ::1], int64[::1]", on_compile)


def in_lockstep(simulation: Simulation, scorers: dict[int, Scorer], first: int, count: int) -> Floats:
    """The kernel's rows of results for these replications."""
    compile_lockstep()
    runs = []
    for numbers in np.array_split(
        np.arange(first, first + count), min(count, _ABREAST, 1 + 10**9 // simulation.block.memory.nbytes)
    ):
        runs.append(Simulation(simulation.factory, simulation.block.copy()))
        runs[-1].begin(int(numbers[0]), len(numbers))
    lanes = np.array([[run.block.address, NONE] for run in runs])
    scales = np.array(
        [scorers[index].scale if index in scorers else 0 for index in range(len(simulation.factory.policies))], float
    )
    distinct = list(dict.fromkeys(scorers.values()))
    owner = np.array([distinct.index(scorers[index]) if index in scorers else 0 for index in range(len(scales))])
    width = 1 + max(len(scorer.network.features) for scorer in distinct)
    inputs, policies, scores = np.zeros((4096, width)), np.zeros(4096, np.int64), np.zeros(0)
    while (rows := _step(lanes, scores, scales, inputs, policies)) != 0:
        troubled, rows = rows < 0, max(rows, -1 - rows)
        scores = distinct[0](inputs[:rows])
        for index, scorer in enumerate(distinct[1:], 1):
            scores = np.where(owner[policies[:rows]] == index, scorer(inputs[:rows]), scores)
        for lane, run in enumerate(runs) if troubled else ():
            status = run.block.root["status"]
            if status == Status.DECIDE and lanes[lane, 1] == NONE:  # there was no room for its inputs
                size = rows + 2 * int(run.block.root["task_count"])
                if size > len(policies):
                    inputs, policies = np.zeros((2 * size, width)), np.zeros(2 * size, np.int64)
            elif status not in (Status.DECIDE, Status.DONE):
                run.attend(status)
                run.block.root["status"], lanes[lane, 0] = Status.RUNNING, run.block.address
    return np.concatenate([run.results() for run in runs])
