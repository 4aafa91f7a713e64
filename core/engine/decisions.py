"""A decision for which the kernel has paused: who decides, and among which tasks."""

from typing import NamedTuple

from floorsweep.core.arrays import Floats
from floorsweep.core.compiler.memory import Block, cell_of
from floorsweep.core.engine.machine_code import compile_kernel
from floorsweep.core.engine.names import Names
from floorsweep.core.engine.sheets import Sheet
from floorsweep.core.engine.tasks import KINDS, Task
from floorsweep.core.kernel.codes import ALL_COLUMNS, NONE, Fact
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.task_views import FIRST_FEATURE_COLUMN, SCORE_COLUMN

_DECIDER = cell_of(Floor, "decider")
_ASKED = cell_of(Floor, "asked")
_SHOWN = cell_of(Floor, "shown")
_TASK_COUNT = cell_of(Floor, "task_count")
_SUGGESTED = cell_of(Floor, "suggested")


def dispatcher_number(policy: int) -> int:
    """A number for a station's own policy that no worker has."""
    return -1 - policy


class TaskFacts(NamedTuple):
    """As a `Task` has them."""

    kind: str
    station: str
    order_name: str
    product: str | None


class PendingDecision(NamedTuple):
    """The answer to it is the position of one of its tasks, which come in tie order, or NONE to wait."""

    worker: int  # NONE where a station decides
    policy: int  # in `Factory.policies`, where a station's policy has the station's own number
    suggested: int  # the policy's own choice, if the kernel can make it
    rows: Floats  # one for each task
    names: Names

    @property
    def decider(self) -> str:
        """The name of the worker, or else of the station."""
        if self.worker == NONE:
            return self.names.stations[self.policy]
        return self.names.workers[self.worker].name

    def facts(self) -> list[TaskFacts]:
        names = self.names
        codes = self.rows[:, [Fact.KIND, Fact.STATION, Fact.ORDER, Fact.PRODUCT]].astype(int)
        found = []
        for kind, station, order, product in codes.tolist():
            product_name = None if product == NONE else names.products[product]
            found.append(TaskFacts(KINDS[kind], names.stations[station], names.order(order), product_name))
        return found

    def features(self) -> Floats:
        """In minutes, with a row for each task and a column for each of the policy's `terms`."""
        return self.rows[:, FIRST_FEATURE_COLUMN:]

    def scores(self) -> Floats:
        """After `Simulation.show_choices`."""
        return self.rows[:, SCORE_COLUMN]


class DecisionReader:
    """Reads a simulation's open decision. It takes raw memory, which is several times quicker than NumPy."""

    def __init__(self, block: Block, names: Names) -> None:
        self._names = names
        self._sheets: dict[int, Sheet] = {}  # by their columns
        self.sheet = Sheet(1, 1, names, self._all_columns)  # of the tasks that were lent last
        self.follow(block)

    def follow(self, block: Block) -> None:
        """The simulation's state now lies in this block."""
        self._block = block
        self._cells = block.cells
        self._views = block["views"].view("u1").data

    def decider(self) -> int:
        """The worker's row or, where a station decides, `dispatcher_number` of its policy."""
        worker = self._cells[_DECIDER]
        return dispatcher_number(self._cells[_ASKED]) if worker == NONE else worker

    def pending(self) -> PendingDecision:
        cells = self._cells
        return PendingDecision(cells[_DECIDER], cells[_ASKED], cells[_SUGGESTED], self._all_columns(), self._names)

    def tasks(self) -> list[Task]:
        """For an agent. Call `sheet.take_back` before the floor changes."""
        count = self._cells[_TASK_COUNT]
        columns = self._cells[_SHOWN]
        sheet = self._sheets.get(columns)
        if sheet is None or sheet.room < count:
            sheet = self._sheets[columns] = Sheet(columns, 2 * count, self._names, self._all_columns)
        self.sheet = sheet
        return sheet.lend(self._views, count)

    def _all_columns(self, wanted: int | None = None) -> Floats:
        """Of the open decision. The `wanted` one is shown in all later decisions under its policy."""
        block = self._block
        if wanted is not None:
            block["policies"]["shown"][self._cells[_ASKED]] |= 1 << wanted
        if self._cells[_SHOWN] != ALL_COLUMNS:
            compile_kernel().show_columns(block.address, ALL_COLUMNS, 0)
        count = self._cells[_TASK_COUNT]
        width = FIRST_FEATURE_COLUMN + int(block["policies"]["terms"][self._cells[_ASKED]])
        rows: Floats = block["views"]["value"][: count * width].reshape(count, width).copy()
        return rows
