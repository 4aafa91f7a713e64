"""Replications that advance side by side, so that one pass of a network answers a decision in each of them.

Each lane is a simulation that runs its share of the replications. A compiled step takes every lane to its next
decision, and gathers the features of all their tasks as the network's inputs.
"""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from floorsweep.core.arrays import Floats, Ints
from floorsweep.core.compiler.jit import compiled, entry, inlined, load
from floorsweep.core.compiler.primitives import call_at
from floorsweep.core.engine.machine_code import compile_kernel
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import NEVER, NONE, Status
from floorsweep.core.kernel.state import Floor, floor_at
from floorsweep.core.kernel.task_views import FIRST_FEATURE_COLUMN

_INPUT_GRID = 2.0**14
_MOST_LANES = 64
_MOST_BYTES = 10**9  # of all lanes together
_FIRST_ROOM = 4096  # rows of inputs
# The columns of the table of lanes.
_ADDRESS = 0  # of its floor
_FIRST_INPUT = 1  # the row of its first task, or NONE if it has no decision among the inputs


class TaskScorer(Protocol):
    """A network. Of a decision's tasks, the one with the lowest score is chosen."""

    scale: float  # for `squashed`, in minutes
    feature_count: int

    def __call__(self, inputs: Floats) -> Floats:
        """A score for each row of inputs, which holds a task's squashed features and then a 1."""


@inlined
def squashed(value: float, scale: float) -> float:
    """A feature as a network's input: between -1 and 1, and rounded to fixed binary places."""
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
    """Write the inputs of the floor's decision, and the policy that is to score them, from row `first` on."""
    policy = floor.asked
    terms = floor.policies[policy].terms
    for task in range(floor.task_count):
        cell = task * (FIRST_FEATURE_COLUMN + terms) + FIRST_FEATURE_COLUMN
        for term in range(terms):
            inputs[first + task, term] = squashed(floor.views[cell + term].value, scales[policy])
        inputs[first + task, terms] = 1.0
        policies[first + task] = policy


@compiled
def _step_all(
    advance: int, lanes: Ints, scores: Floats, scales: Floats, inputs: Floats, policies: Ints
) -> tuple[int, bool]:
    rows = 0
    needs_attention = False
    for lane in range(len(lanes)):
        address = lanes[lane, _ADDRESS]
        floor = floor_at(address)
        first = lanes[lane, _FIRST_INPUT]
        if first != NONE:
            call_at(advance, (address, NEVER, _lowest(scores, first, floor.task_count)))
        elif floor.status == Status.RUNNING:
            call_at(advance, (address, NEVER, NONE))
        lanes[lane, _FIRST_INPUT] = NONE
        if floor.status == Status.DECIDE and rows + floor.task_count <= len(policies):
            _gather(floor, scales, inputs, policies, rows)
            lanes[lane, _FIRST_INPUT] = rows
            rows += floor.task_count
        elif floor.status != Status.DONE:
            needs_attention = True
    return rows, needs_attention


@entry
def _step(
    advance: int, lanes: Ints, scores: Floats, scales: Floats, inputs: Floats, policies: Ints
) -> tuple[int, bool]:
    """Answer each lane's open decision, run it to its next, and gather that one's inputs.

    Returns the number of rows gathered, and whether a lane has paused for something that Python must deal with.
    """
    return _step_all(advance, lanes, scores, scales, inputs, policies)


def in_lockstep(simulation: Simulation, scorers: Mapping[int, TaskScorer], first: int, count: int) -> Floats:
    """As `simulation.replicate`, for a plant in which the policies with these numbers are networks."""
    load(_step, "int64, int64[:, ::1], float64[::1], float64[::1], float64[:, ::1], int64[::1]")
    lanes = min(count, _MOST_LANES, 1 + _MOST_BYTES // simulation.block.memory.nbytes)
    simulations = []
    for replications in np.array_split(np.arange(first, first + count), lanes):
        lane = simulation.copy()
        lane.begin(int(replications[0]), len(replications))
        simulations.append(lane)
    _Lockstep(simulations, scorers).run()
    return np.concatenate([lane.results() for lane in simulations])


class _Lockstep:
    def __init__(self, simulations: list[Simulation], scorers: Mapping[int, TaskScorer]) -> None:
        self._simulations = simulations
        self._lanes = np.full((len(simulations), 2), NONE)
        self._lanes[:, _ADDRESS] = [simulation.block.address for simulation in simulations]
        self._scorers = list(dict.fromkeys(scorers.values()))
        policy_count = len(simulations[0].factory.policies)
        self._scales = np.zeros(policy_count)
        self._scorer_of_policy = np.zeros(policy_count, np.int64)
        for policy, scorer in scorers.items():
            self._scales[policy] = scorer.scale
            self._scorer_of_policy[policy] = self._scorers.index(scorer)
        self._make_room(_FIRST_ROOM)

    def run(self) -> None:
        advance = compile_kernel().code["advance"]
        scores = np.zeros(0)
        while True:
            rows, needs_attention = _step(advance, self._lanes, scores, self._scales, self._inputs, self._policies)
            if rows == 0 and not needs_attention:
                return
            scores = self._scores(rows)
            if needs_attention:
                for lane in range(len(self._lanes)):
                    self._attend(lane, rows)

    def _scores(self, rows: int) -> Floats:
        inputs = self._inputs[:rows]
        scores = self._scorers[0](inputs)
        for index in range(1, len(self._scorers)):
            is_own = self._scorer_of_policy[self._policies[:rows]] == index
            scores = np.where(is_own, self._scorers[index](inputs), scores)
        return scores

    def _attend(self, lane: int, rows: int) -> None:
        simulation = self._simulations[lane]
        status = simulation.block.root["status"]
        if status == Status.DECIDE and self._lanes[lane, _FIRST_INPUT] == NONE:  # there was no room for its inputs
            needed = rows + 2 * int(simulation.block.root["task_count"])
            if needed > len(self._policies):
                self._make_room(2 * needed)
        elif status not in (Status.DECIDE, Status.DONE):
            simulation.attend(status)
            simulation.block.root["status"] = Status.RUNNING
            self._lanes[lane, _ADDRESS] = simulation.block.address  # a block that has grown lies elsewhere

    def _make_room(self, rows: int) -> None:
        width = 1 + max(scorer.feature_count for scorer in self._scorers)
        self._inputs = np.zeros((rows, width))
        self._policies = np.zeros(rows, np.int64)
