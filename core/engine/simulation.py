"""Driving the kernel from Python: running replications, acting between its steps, and growing its pools."""

import struct
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, NewType

import numpy as np

from floorsweep.core.arrays import Floats, Ints
from floorsweep.core.compiler.memory import Block, cell_of
from floorsweep.core.compiler.rows import CELL
from floorsweep.core.compiler.shape import Shape
from floorsweep.core.engine.audit import audit
from floorsweep.core.engine.deadlocks import describe_deadlock, describe_endless_instant
from floorsweep.core.engine.decisions import DecisionReader
from floorsweep.core.engine.fitting import FittedKernel
from floorsweep.core.engine.layout import lay_out, pool_sizes
from floorsweep.core.engine.machine_code import compile_kernel
from floorsweep.core.engine.names import Names
from floorsweep.core.engine.scoring.calls import Call, Score, with_calls
from floorsweep.core.engine.scoring.failures import describe_missing_score
from floorsweep.core.errors import Deadlock, SimulationError
from floorsweep.core.kernel.codes import HORIZON, NEVER, NONE, Action, Status
from floorsweep.core.kernel.results import row_width
from floorsweep.core.kernel.state import Floor, Request
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import ticks

# Cells are several times quicker to reach than NumPy's fields, and agents need these at every step.
_NOW = cell_of(Floor, "now")
_LOGGED = cell_of(Floor, "logged")
_REQUEST = cell_of(Floor, "request")
_TARGET = _REQUEST + cell_of(Request, "target")
_TIME = _REQUEST + cell_of(Request, "time")
_PRIORITY = _REQUEST + cell_of(Request, "priority")
_GAIN = _REQUEST + cell_of(Request, "gain")
_REAL = struct.Struct("d")

MOST_JOBS = 8_000_000  # under way at one time
_HANDLED_BY_CALLER = frozenset(map(int, (Status.DONE, Status.REACHED, Status.DECIDE, Status.ALARM)))
_RUNNING = Status.RUNNING.value

Checkpoint = NewType("Checkpoint", Block)  # a simulation's state, of use only to `Simulation.restore`


class Window(NamedTuple):
    """The measured part of a replication, in clock ticks. An end that is not known yet is NEVER."""

    opens: int
    closes: int


class Simulation:
    """One plant on the kernel. All its state is in `block`, so a copy of that is a snapshot."""

    def __init__(self, factory: Factory, block: Block | None = None) -> None:
        self.factory = factory
        self._block = block or lay_out(factory)
        self._kernel = compile_kernel()
        self._calls: Mapping[int, Call] = {}  # by policy
        self._width = row_width(len(self.block["gauges"]), len(self.block["groups"]))

    @property
    def block(self) -> Block:
        return self._block

    @block.setter
    def block(self, block: Block) -> None:
        self._block = block
        if "decisions" in vars(self):
            self.decisions.follow(block)

    @cached_property
    def decisions(self) -> DecisionReader:
        """It reads the decision for which `advance` has returned `Status.DECIDE`."""
        return DecisionReader(self.block, self.names)

    @cached_property
    def names(self) -> Names:
        return Names(self.factory)

    def copy(self) -> "Simulation":
        """A simulation that goes on from the same state by itself."""
        other = Simulation(self.factory, self.block.copy())
        other._calls = self._calls
        return other

    def checkpoint(self) -> Checkpoint:
        """The present state, to come back to."""
        return Checkpoint(self.block.copy())

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go back to that state. This can be done any number of times."""
        self.block = checkpoint.copy()

    # Setting up a run. Call these before `begin`.

    @property
    def counts_orders(self) -> bool:
        """Whether the warm-up and the length are numbers of orders, and not times."""
        return bool(self.block.root["by_orders"])

    @property
    def warmup(self) -> int:
        """In orders if it `counts_orders`, and otherwise in clock ticks."""
        return int(self.block.root["warmup"])

    def set_warmup(self, amount: float) -> None:
        """In orders if it `counts_orders`, and otherwise in minutes."""
        self.block.root["warmup"] = int(amount) if self.counts_orders else ticks(amount)

    def run_without_end(self) -> None:
        """Open the window at the start, and never close it."""
        self.block.root["warmup"] = 0
        self.block.root["length"] = HORIZON

    def stay_in_warmup(self) -> None:
        """Never open the window."""
        self.block.root["warmup"] = HORIZON
        self.block.root["length"] = HORIZON
        self.block.root["by_orders"] = False

    def use_scores(self, scores: Mapping[int, Score]) -> None:
        """Let the policies with these numbers call compiled functions."""
        self.block, self._calls = with_calls(self.block, scores)

    def show_choices(self) -> None:
        """Keep no buffer sorted, and pause at every real choice. The results stay the same."""
        policies = self.block["policies"]
        policies["asks_from"] = np.minimum(policies["asks_from"], 2)
        self.block["stations"]["sortable"] = False
        self.block.root["suggests"] = True
        self._grow()

    def differs_only_in_times(self, other: "Simulation") -> bool:
        """Whether `take_times_from` would turn this plant into the other. Neither may have begun."""
        tables = ("stations", "steps", "modes", "workers")
        return all(self.block[table].tobytes() == other.block[table].tobytes() for table in tables)

    # Reading the state.

    @property
    def now(self) -> int:
        """The clock, in ticks."""
        return self._block.cells[_NOW]

    @property
    def has_news(self) -> bool:
        """Whether the event log holds anything."""
        return self._block.cells[_LOGGED] > 0

    def area(self, gauge: int) -> float:
        """A gauge's level, integrated over the ticks so far."""
        level, area = self.block["gauges"][gauge].item()
        return float(area + level * self.now)

    @property
    def window(self) -> Window:
        return Window(opens=int(self.block.root["opens"]), closes=int(self.block.root["closes"]))

    def queue_lengths(self) -> Ints:
        """For each station, the jobs that are ready to start."""
        lengths: Ints = self.block["stations"]["waiting"].copy()
        return lengths

    @property
    def is_deciding(self) -> bool:
        """Whether the kernel waits for the answer to a decision."""
        return bool(self.block.root["status"] == Status.DECIDE)

    def shape(self) -> Shape:
        """Of the plant, as it is described now."""
        return Shape.of(self.block)

    def audit(self) -> None:
        """Raise SimulationError if the counts that the kernel keeps do not agree with its rows."""
        audit(self.block)

    # Running.

    def begin(self, first: int, count: int = 1) -> None:
        """Get ready to run `count` replications, one after the other, from number `first` on."""
        if len(self.block["results"]) < count * self._width:
            self.block = self.block.resized({"results": count * self._width})
        floor = self.block.root
        floor["replication"] = first
        floor["last_replication"] = first + count - 1
        floor["row"] = 0
        floor["begun"] = False
        floor["status"] = Status.RUNNING

    def advance(self, until: int = NEVER, choice: int = NONE) -> int:
        """Run until the clock is at `until`, an agent must decide, or all is done; the `Status` says which.

        `choice` answers the pending decision, if there is one.
        """
        status = self._kernel.advance(self._block.address, until, choice)
        while status not in _HANDLED_BY_CALLER:
            self.attend(status)
            status = self._kernel.advance(self.block.address, until, NONE)
        return status

    def act(
        self, action: Action, subject: int = 0, target: int = 0, time: int = 0, priority: int = 0, gain: float = 0
    ) -> None:
        """Have the kernel do one thing, and nothing else. kernel/actions.py shows what each action reads."""
        cells = self._block.cells
        cells[_TARGET] = target
        cells[_TIME] = time
        cells[_PRIORITY] = priority
        _REAL.pack_into(cells, _GAIN * CELL, gain)
        status = self._kernel.act(self._block.address, action, subject)
        if status != _RUNNING:
            self.attend(status)

    def set_attributes(self, policy: int, values: Sequence[float]) -> None:
        """Give a policy's function the attributes that it reads: those of the first agent, then of the second..."""
        rows = self._calls[policy]
        self.block["instructions"]["value"][rows.first_attribute : rows.first_number] = values

    def take_times_from(self, other: "Simulation") -> None:
        """From now on, draw every time from the other's distributions. See `differs_only_in_times`."""
        self.block["dists"][:] = other.block["dists"]

    def attend(self, status: int) -> None:
        """Deal with a pause that is the kernel's own affair."""
        if status == Status.GROW:
            self._grow()
        elif status == Status.DEADLOCK:
            raise self._failure(describe_deadlock(self.factory.plant, self.block), Deadlock)
        elif status == Status.NO_SCORE:
            raise self._failure(describe_missing_score(self.factory, self.block, self._calls))
        elif status == Status.ENDLESS_INSTANT:
            raise self._failure(describe_endless_instant(self.factory.plant, self.block))

    def results(self) -> Floats:
        """The kernel's row of results for each replication ended since `begin`."""
        values: Floats = self.block["results"]["value"][: self.block.root["row"] * self._width]
        return values.reshape(-1, self._width).copy()

    def replicate(self, first: int, count: int, fitted: FittedKernel | None = None) -> Floats:
        """Run `count` replications in which the kernel decides alone, and return their `results`.

        The fitted kernel runs them if it fits. If one fails, the general kernel runs them again, to say why.
        """
        self.begin(first, count)
        if fitted and fitted.fits(self.block):
            if self._run_fitted(fitted) == Status.DONE:
                return self.results()
            self.begin(first, count)
        self.advance()
        return self.results()

    def _run_fitted(self, fitted: FittedKernel) -> int:
        while (status := fitted.advance(self.block.address, NEVER, NONE)) in (Status.GROW, Status.BREATHE):
            self.attend(status)
        return status

    def _grow(self) -> None:
        """Enlarge the pools that are nearly full."""
        block = self.block
        floor = block.root
        margin = floor["margin"]
        if floor["used_jobs"] > MOST_JOBS:
            raise self._failure(
                f"Over {MOST_JOBS:,} jobs are waiting at once: the plant is overloaded. "
                "Shorten the run, lower the demand, or limit the buffers."
            )
        jobs = len(block["jobs"])
        if max(floor["used_jobs"], floor["used_orders"]) + margin > jobs:
            jobs = min(2 * jobs, MOST_JOBS + 2 * margin)
        events = len(block["heap"])
        if floor["events"] + margin > events:
            events *= 2
        log = len(block["log"])
        if floor["listening"]:
            log = max(log, 2 * (floor["logged"] + 4 * margin))
        policies = block["policies"]
        features = policies["terms"][policies["asks_from"] != NEVER].max(initial=NONE)
        self.block = block.resized({**pool_sizes(jobs, events, len(block["activities"]), features), "log": log})
        # A growing backlog may mean a deadlock.
        self.block.root["auditing"] = True
        self.block.root["winding_up"] = True

    def _failure(self, problem: str, kind: type[SimulationError] = SimulationError) -> SimulationError:
        return kind(f"Replication {self.block.root['replication']} stopped. {problem}")
