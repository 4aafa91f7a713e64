"""Calls that are planned for later. Unlike SimPy's processes, they can be copied into a snapshot."""

import heapq
from collections.abc import Callable
from typing import Any, NamedTuple

from floorsweep.agents.caller import Caller
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import NEVER
from floorsweep.core.times import minutes, ticks


class _Timer(NamedTuple):
    time: int
    serial: int  # timers of one instant ring in the order in which they were set
    actor: object
    function: Callable[..., object]
    arguments: tuple[Any, ...]


class Timers:
    """Those of one replication."""

    def __init__(self, simulation: Simulation, caller: Caller) -> None:
        self.added = 0
        self._simulation = simulation
        self._caller = caller
        self._heap: list[_Timer] = []

    def add(self, delay: float, function: Callable[..., object], *arguments: Any) -> None:
        """Call the function in `delay` minutes, on behalf of whoever is acting now."""
        self.added += 1
        time = self._simulation.now + ticks(minutes(delay))
        heapq.heappush(self._heap, _Timer(time, self.added, self._caller.actor, function, arguments))

    def next_time(self) -> int:
        """In clock ticks, or NEVER."""
        return self._heap[0].time if self._heap else NEVER

    def ring_next(self) -> None:
        timer = heapq.heappop(self._heap)
        self._caller.call(timer.actor, timer.function, *timer.arguments)
