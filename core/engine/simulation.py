"""Driving the kernel from Python: running replications, growing its pools, and naming what went wrong."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from floorsweep.core.analysis.quantiles import pool_quantiles
from floorsweep.core.arrays import Floats, Rows, joined
from floorsweep.core.compiler.jit import load
from floorsweep.core.compiler.memory import Block, cell_of
from floorsweep.core.engine.layout import lay_out, pool_sizes
from floorsweep.core.errors import Deadlock, SimulationError
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Action, Note, Status
from floorsweep.core.kernel.loop import advance
from floorsweep.core.kernel.state import Floor
from floorsweep.core.kernel.tallies import GROUP_CELLS
from floorsweep.core.model.factory import Factory

_NOW, _LOGGED = cell_of(Floor, "now"), cell_of(Floor, "logged")
MOST_JOBS = 8_000_000  # under way at one time
_HANDLED_BY_CALLER = frozenset({Status.DONE, Status.REACHED, Status.DECIDE, Status.ALARM})


def compile_kernel(on_compile: Callable[[], object] = lambda: None) -> None:
    load(advance, "int64, int64, int64", on_compile)
    load(pool_quantiles, "float64[:, :, ::1], float64[:, ::1], float64[:, ::1]", on_compile)


class Simulation:
    """One plant on the kernel. All its state is in `block`, so a copy of that is a snapshot."""

    def __init__(self, factory: Factory, block: Block | None = None) -> None:
        self.factory, self.block = factory, block or lay_out(factory)
        self._width = 1 + len(self.block["gauges"]) + GROUP_CELLS * len(self.block["groups"])

    @property
    def now(self) -> int:
        return self.block.cells[_NOW]

    @property
    def has_news(self) -> bool:
        return self.block.cells[_LOGGED] > 0

    def area(self, gauge: int) -> float:
        """A gauge's level, integrated over the ticks so far."""
        level, area = self.block["gauges"][gauge].item()
        return float(area + level * self.now)

    def begin(self, first: int, count: int = 1) -> None:
        """Get ready to run `count` replications, one after the other, from number `first` on."""
        if len(self.block["results"]) < count * self._width:
            self.block = self.block.resized({"results": count * self._width})
        floor = self.block.root
        floor["replication"], floor["last_replication"] = first, first + count - 1
        floor["row"] = floor["begun"] = floor["status"] = 0

    def advance(self, until: int = NEVER, choice: int = NONE) -> int:
        """Run until the clock is at `until`, an agent must decide, or all is done; the `Status` says which."""
        status = advance(self.block.address, until, choice)
        while status not in _HANDLED_BY_CALLER:
            self.attend(status)
            status = advance(self.block.address, until, NONE)
        return status

    def act(
        self, action: Action, subject: int = 0, target: int = 0, time: int = 0, priority: int = 0, gain: float = 0
    ) -> None:
        """Have the kernel do one thing, and nothing else."""
        self.block.root["request"] = (action, subject, target, time, priority, gain)
        self.attend(advance(self.block.address, 0, subject))

    def show_choices(self) -> None:
        """Keep no buffer sorted, and pause at every real choice. The results stay the same. Call it before `begin`."""
        policies = self.block["policies"]
        self.block["stations"]["sortable"], policies["asks_from"] = False, np.minimum(policies["asks_from"], 2)
        self._grow()

    def listen(self, kinds: int, urgent: int = 0) -> None:
        """Log these kinds of `Note`, given as a bit each, and pause for the urgent ones."""
        self.block.root["listening"], self.block.root["urgent"] = kinds, urgent
        if kinds & (1 << Note.WAIT):
            self.block.root["winding_up"] = True
        if kinds and not len(self.block["log"]):
            self._grow()

    def news(self) -> Rows:
        """Empty the log."""
        floor = self.block.root
        notices = joined([self.block["log"][: floor["logged"]]])
        floor["logged"] = floor["news"] = 0
        return notices

    def attend(self, status: int) -> None:
        """Deal with a pause that is the kernel's own affair."""
        if status == Status.GROW:
            self._grow()
        elif status == Status.DEADLOCK:
            raise self._failure(self._deadlock(), Deadlock)
        elif status == Status.ENDLESS_INSTANT:
            raise self._failure(self._endless_instant())

    def results(self) -> Floats:
        """The kernel's row of results for each replication ended since `begin`."""
        values: Floats = self.block["results"]["value"][: self.block.root["row"] * self._width]
        return values.reshape(-1, self._width).copy()

    def replicate(self, first: int, count: int) -> Floats:
        self.begin(first, count)
        self.advance()
        return self.results()

    def _grow(self) -> None:
        block, floor = self.block, self.block.root
        jobs, events = len(block["jobs"]), len(block["heap"])
        if floor["used_jobs"] > MOST_JOBS:
            raise self._failure(
                f"Over {MOST_JOBS:,} jobs are waiting at once: the plant is overloaded. "
                "Shorten the run, lower the demand, or limit the buffers."
            )
        if max(floor["used_jobs"], floor["used_orders"]) + floor["margin"] > jobs:
            jobs = min(2 * jobs, MOST_JOBS + 2 * floor["margin"])
        if floor["events"] + floor["margin"] > events:
            events *= 2
        log = max(len(block["log"]), 2 * (floor["logged"] + 4 * floor["margin"]) if floor["listening"] else 0)
        features = block["policies"]["terms"][block["policies"]["asks_from"] != NEVER].max(initial=NONE)
        self.block = block.resized({**pool_sizes(jobs, events, len(block["activities"]), features), "log": log})
        self.block.root["auditing"] = self.block.root["winding_up"] = True  # a growing backlog may mean a deadlock

    def _failure(self, problem: str, kind: type[SimulationError] = SimulationError) -> SimulationError:
        return kind(f"Replication {self.block.root['replication']} stopped. {problem}")

    def _stations(self, chosen: NDArray[np.bool_]) -> str:
        names = [f"'{name}'" for name, yes in zip(self.factory.plant.stations, chosen, strict=True) if yes]
        return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if len(names) > 20 else "")

    def _deadlock(self) -> str:
        stations = self.block["stations"]
        stuck = stations["stuck"] > 0
        since = max(stations["last_start"][stuck].max(initial=0), 0) / TICKS_PER_MINUTE
        specs = [spec for spec, yes in zip(self.factory.plant.stations.values(), stuck, strict=True) if yes]
        returns = dict.fromkeys(spec.rework.to for spec in specs if spec.rework and spec.rework.to)
        remedies = [
            f"remove the limit on the buffer of '{name}', where rework goes"
            for name in returns
            if self.factory.plant.stations[name].places is not None
        ] or ["add buffer places"]
        remedies += ["set a `wip_limit` low enough that these stations cannot all fill"]
        remedies += ["give batches a longest `wait`"] * bool(
            (stuck & (stations["batch_min"] > 1) & (stations["batch_wait"] == NEVER)).any()
        )
        remedies += ["add pallets"] * bool(self.factory.plant.pallets)
        if any(spec.trip for spec in specs):
            remedies.append("add vehicles, since one that cannot unload keeps its load")
        return (
            f"Deadlock: the jobs at {self._stations(stuck)} wait for each other, and none has started there since "
            f"minute {since:,.6g}. To avoid it, {', or '.join(remedies)}."
        )

    def _endless_instant(self) -> str:
        now = self.now
        return (
            f"Minute {now / TICKS_PER_MINUTE:,.6g} never ends: endless supply passes "
            f"{self._stations(self.block['stations']['last_start'] == now)} in no time. "
            "Give a station a time above 0 and limit the buffers before it, or give `demand.interarrival`."
        )
