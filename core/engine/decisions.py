"""A decision for which the kernel has paused: who decides, and among which tasks."""

import struct
from math import inf

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.compiler.memory import Block, cell_of
from floorsweep.core.compiler.rows import CELL
from floorsweep.core.engine.names import Names
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Phase
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.task_views import TASK_FACTS
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.policies import FEATURES

Cells = tuple[float, ...]  # of one task: its facts, then the features that the policy measures

_DECIDER = cell_of(Floor, "decider")
_TASK_COUNT = cell_of(Floor, "task_count")
_SUGGESTED = cell_of(Floor, "suggested")
_STATION = TASK_FACTS.index("station")
_ORDER = TASK_FACTS.index("order")
_PRODUCT = TASK_FACTS.index("product")
_PRIORITY = TASK_FACTS.index("priority")
_DUE = TASK_FACTS.index("due")
_PHASE = TASK_FACTS.index("phase")
_KINDS = {NONE: "job", **{phase.value: phase.name.lower() for phase in Phase}}


class TaskFacts:
    """What is known of a task under any policy. A fact is worked out only when it is read, since most never are."""

    __slots__ = ("_cells", "_names")

    def __init__(self, cells: Cells, names: Names) -> None:
        self._cells = cells
        self._names = names

    def __deepcopy__(self, memo: object) -> "TaskFacts":
        return self

    @property
    def station(self) -> str:
        return self._names.stations[int(self._cells[_STATION])]

    @property
    def order(self) -> int:
        """The order's number, by which ties go."""
        return int(self._cells[_ORDER])

    @property
    def order_name(self) -> str:
        return self._names.order(self.order)

    @property
    def product(self) -> str | None:
        """None for work without a job, such as a repair."""
        if self._cells[_PRODUCT] == NONE:
            return None
        return self._names.products[int(self._cells[_PRODUCT])]

    @property
    def priority(self) -> int:
        if self._cells[_PRODUCT] == NONE:
            return 0
        return int(self._cells[_PRIORITY])

    @property
    def due(self) -> float:
        """In minutes on the clock; infinite where there is no due date."""
        if self._cells[_DUE] >= NEVER:
            return inf
        return self._cells[_DUE] / TICKS_PER_MINUTE

    @property
    def kind(self) -> str:
        """`job`, or the work that calls: `repair`, `setup`, `load`, `process` or `unload`."""
        return _KINDS[int(self._cells[_PHASE])]


def _feature(name: str) -> float:
    """A property that reads this feature, in minutes. To a type checker it is the number itself."""
    cell = len(TASK_FACTS) + FEATURES.index(name)
    return property(lambda task: task._cells[cell] / TICKS_PER_MINUTE)  # type: ignore[return-value]


class Task(TaskFacts):
    """Something that an agent can pick. It has every feature of docs/policies.md as an attribute."""

    __slots__ = ()

    time = _feature("time")
    waited = _feature("waited")
    age = _feature("age")
    slack = _feature("slack")
    work_left = _feature("work_left")
    steps_left = _feature("steps_left")
    next_time = _feature("next_time")
    queue = _feature("queue")
    next_queue = _feature("next_queue")
    winq = _feature("winq")
    blocking = _feature("blocking")
    starving = _feature("starving")
    setup = _feature("setup")
    walk = _feature("walk")
    critical_ratio = _feature("critical_ratio")
    atc = _feature("atc")
    covert = _feature("covert")

    def __repr__(self) -> str:
        return f"Task({self.kind} at {self.station}, order {self.order_name}, {self.time:g} min)"


class PendingDecision:
    """The answer to it is the position of one of its tasks, which come in tie order, or NONE to wait."""

    __slots__ = ("_format", "_names", "_tasks", "policy", "suggested", "worker")

    def __init__(
        self, worker: int, policy: int, suggested: int, tasks: bytes, task_format: struct.Struct, names: Names
    ) -> None:
        self.worker = worker  # NONE where a station decides
        self.policy = policy  # in `Factory.policies`, where a station's policy has the station's own number
        self.suggested = suggested  # the choice of the policy's rule or weights, if it has any
        self._tasks = tasks
        self._format = task_format
        self._names = names

    @property
    def decider(self) -> str:
        """The name of the worker, or else of the station."""
        if self.worker == NONE:
            return self._names.stations[self.policy]
        return self._names.workers[self.worker].name

    def facts(self) -> list[TaskFacts]:
        return [TaskFacts(cells, self._names) for cells in self._format.iter_unpack(self._tasks)]

    def features(self) -> Floats:
        """In clock ticks, with a row for each task and a column for each of the policy's `terms`."""
        return np.frombuffer(self._tasks).reshape(-1, self._format.size // CELL)[:, len(TASK_FACTS) :]

    def tasks(self) -> list[Task]:
        """Only for a policy under which an agent chooses, since no other measures every feature."""
        tasks = []
        for cells in self._format.iter_unpack(self._tasks):  # for a few tasks, quicker than a comprehension
            tasks.append(Task(cells, self._names))
        return tasks


class DecisionReader:
    """Reads pending decisions from raw memory, since an agent may be asked millions of times."""

    def __init__(self, factory: Factory, names: Names) -> None:
        self._names = names
        stations = len(factory.plant.stations)
        crews = {crew: stations + index for index, crew in enumerate(factory.plant.crews)}
        self._policy_of_worker = [crews[worker.crew] for worker in names.workers]
        self._formats = [struct.Struct(f"{len(TASK_FACTS) + len(policy.terms)}d") for policy in factory.policies]
        self._block: Block | None = None

    def read(self, block: Block) -> PendingDecision:
        if block is not self._block:
            self._block = block
            self._views = block["views"].view("u1").data
            self._stations = block["tasks"]["station"].data
        cells = block.cells
        worker = cells[_DECIDER]
        policy = self._stations[0] if worker == NONE else self._policy_of_worker[worker]
        task_format = self._formats[policy]
        tasks = self._views[: task_format.size * cells[_TASK_COUNT]].tobytes()
        return PendingDecision(worker, policy, cells[_SUGGESTED], tasks, task_format, self._names)
