"""A task as an agent reads it. It is a C struct, whose numbers Python reads three times as fast as properties."""

import ctypes
from functools import cache
from typing import Protocol

from floorsweep.core.engine.names import Names
from floorsweep.core.kernel.codes import FEATURES, NONE, Fact, Phase
from floorsweep.core.kernel.task_views import FIRST_FEATURE_COLUMN

KINDS = {NONE: "job", **{phase.value: phase.name.lower() for phase in Phase}}
# The feature `due` is the time until the due date. A task's `due` is the date itself.
FEATURE_COLUMNS = {name: column for column, name in enumerate(FEATURES, FIRST_FEATURE_COLUMN) if name != "due"}
_COLUMNS = {f"_{fact.name.lower()}": fact.value for fact in Fact} | FEATURE_COLUMNS  # by attribute, in rising order


class Source(Protocol):
    """Where a task finds what its struct does not hold."""

    names: Names

    def cell(self, row: int, column: int) -> float: ...


class Task(ctypes.Structure):
    """Something that an agent can pick. It has every feature of docs/policies.md as an attribute, in minutes."""

    time: float
    waited: float
    age: float
    slack: float
    work_left: float
    steps_left: float
    total_work: float
    total_steps: float
    quantity: float
    next_time: float
    queue: float
    queue_work: float
    next_queue: float
    next_free: float
    winq: float
    blocking: float
    starving: float
    setup: float
    walk: float
    machine_idle: float
    utilization: float
    wip: float
    now: float
    critical_ratio: float
    atc: float
    covert: float
    _source: Source
    _row: int

    __hash__ = object.__hash__

    def __copy__(self) -> "Task":
        return self

    def __deepcopy__(self, memo: object) -> "Task":
        return self

    def __repr__(self) -> str:
        return f"Task({self.kind} at {self.station}, order {self.order_name}, {self.time:g} min)"

    @property
    def station(self) -> str:
        return self._source.names.stations[int(self._station)]

    @property
    def order(self) -> int:
        """The order's number, by which ties go."""
        return int(self._order)

    @property
    def order_name(self) -> str:
        return self._source.names.order(self.order)

    @property
    def product(self) -> str | None:
        """None for work without a job, such as a repair."""
        return None if self._product == NONE else self._source.names.products[int(self._product)]

    @property
    def priority(self) -> int:
        return int(self._priority)

    @property
    def due(self) -> float:
        """In minutes on the clock; infinite where there is no due date."""
        return float(self._due)

    @property
    def kind(self) -> str:
        """`job`, or the work that calls: `repair`, `setup`, `load`, `process` or `unload`."""
        return KINDS[int(self._kind)]


def _unmeasured(column: int) -> property:
    return property(lambda task: task._source.cell(task._row, column))


for _name, _column in _COLUMNS.items():
    setattr(Task, _name, _unmeasured(_column))


@cache
def task_class(columns: int) -> type[Task]:
    """For rows that hold the columns whose bits are set."""
    fields = [(name, ctypes.c_double) for name, column in _COLUMNS.items() if columns >> column & 1]
    return type("Task", (Task,), {"_fields_": fields})
