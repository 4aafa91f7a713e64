"""Lending tasks to agents. An agent may be asked millions of times, so the same `Task` objects serve every decision.

The kernel measures only the columns that agents have read before. Reading any other has them all measured once, and
adds it to those of later decisions. A task that an agent holds on to is given its own values, and leaves the sheet.
"""

import ctypes
from collections.abc import Callable
from sys import getrefcount

from floorsweep.core.arrays import Floats
from floorsweep.core.engine.names import Names
from floorsweep.core.engine.tasks import Task, task_class


class _Kept:
    """The values of a decision that is over."""

    def __init__(self, names: Names, all_columns: Floats) -> None:
        self.names = names
        self._all_columns = all_columns

    def cell(self, row: int, column: int) -> float:
        return float(self._all_columns[row, column])


class Sheet:
    """Room for the rows of so many tasks, with these columns.

    `measure` gives every column of the open decision. It is told which one is wanted, if any is.
    """

    def __init__(self, columns: int, room: int, names: Names, measure: Callable[[int | None], Floats]) -> None:
        self.room = room
        self.names = names
        self._measure = measure
        self._kind = task_class(columns)
        self._row_size = ctypes.sizeof(self._kind)
        self._bytes = memoryview(bytearray(room * self._row_size))
        self._tasks = [self._new_task(row) for row in range(room)]
        self._lent = 0
        self._all_columns: Floats | None = None
        for task in self._tasks[:1]:  # as in `take_back`, so that the same references count
            self._own_references = getrefcount(task)

    def _new_task(self, row: int) -> Task:
        task = self._kind.from_buffer(self._bytes.obj, row * self._row_size)
        task._source = self
        task._row = row
        return task

    def lend(self, views: memoryview, count: int) -> list[Task]:
        """The tasks of the open decision. Call `take_back` before the floor changes."""
        size = count * self._row_size
        self._bytes[:size] = views[:size]
        self._lent = count
        self._all_columns = None
        return self._tasks[:count]

    def cell(self, row: int, column: int) -> float:
        """Of a column that the sheet lacks."""
        if self._all_columns is None:
            self._all_columns = self._measure(column)
        return float(self._all_columns[row, column])

    def take_back(self) -> None:
        """Let the tasks that anyone still holds be read at any later time."""
        kept = None
        for task in self._tasks[: self._lent]:
            if getrefcount(task) > self._own_references:
                kept = kept or _Kept(self.names, self._measure(None))
                self._give_away(task, kept)
        self._lent = 0

    def _give_away(self, task: Task, kept: _Kept) -> None:
        task.__class__ = Task  # which reads every column from its source
        task._source = kept
        self._tasks[task._row] = self._new_task(task._row)
