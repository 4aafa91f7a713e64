"""Running replications of one design, whoever decides in it: the kernel alone, networks, agents, or a user's model."""

import faulthandler
import inspect
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from floorsweep.agents.cast import Cast
from floorsweep.agents.networks import in_lockstep
from floorsweep.agents.usercode import described
from floorsweep.core.arrays import Floats
from floorsweep.core.compiler.memory import Block
from floorsweep.core.engine.event_log import listen
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import InputError, SimulationError, shown
from floorsweep.core.kernel.codes import NEVER, NONE, TICKS_PER_MINUTE, Status

if TYPE_CHECKING:
    from floorsweep.agents.model import FloorModel

Reported = list[dict[str, float]]


class Watchdog:
    expendable = False  # true in a Ray worker, whose process may be ended


@contextmanager
def time_limit(seconds: float, replication: int) -> Iterator[None]:
    """Stop user code that hangs. Code that ignores the signal ends its worker soon after."""

    def ring(*_: object) -> None:
        raise SimulationError(
            f"Replication {replication} hung: it ran for {seconds:g} s. If it needs longer, raise `run.timeout`."
        )

    can_ring = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if can_ring:
        previous = signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    if Watchdog.expendable:
        faulthandler.dump_traceback_later(1.5 * seconds + 1, exit=True, file=sys.__stderr__ or 2)
    try:
        yield
    finally:
        if can_ring:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
        if Watchdog.expendable:
            faulthandler.cancel_dump_traceback_later()


class PlantRun:
    """A plant and its cast. `replicate` runs many replications; `begin` and `advance` run one, a stretch at a time."""

    def __init__(self, simulation: Simulation, cast: Cast, observer: Any = None) -> None:
        self.simulation, self.cast, self.observer = simulation, cast, observer
        self.model: FloorModel | None = None
        self._is_hybrid = simulation.factory.is_hybrid

    @property
    def block(self) -> Block:
        return self.simulation.block

    def replicate(self, first: int, count: int) -> tuple[Floats, Reported]:
        if not self._is_hybrid:
            networks = self.cast.networks
            return in_lockstep(self.simulation, networks, first, count) if networks else self.simulation.replicate(
                first, count
            ), []
        results, reported = [], []
        for replication in range(first, first + count):
            self.begin(replication)
            self.advance()
            assert self.model is not None
            results.append(self.simulation.results())
            reported.append(self.model.reported)
        return np.concatenate(results), reported

    def begin(self, first: int) -> None:
        self.replication = first
        if self._is_hybrid:
            with time_limit(60 * self.simulation.factory.plant.run.timeout, first):
                self.model = self.cast.model(self.simulation, self.cast, first, self.observer)
            self.model.close()
        else:
            self.simulation.begin(first)
            listen(self.simulation, self.observer.kinds if self.observer else ())

    def advance(self, until: int = NEVER) -> int:
        if self.model is not None:
            with time_limit(60 * self.simulation.factory.plant.run.timeout, self.replication):
                self.model.run_to(np.inf if until == NEVER else until / TICKS_PER_MINUTE)
            return Status.DONE if self.model.is_over else Status.REACHED
        choice = NONE
        while (status := self.simulation.advance(until, choice)) == Status.DECIDE:
            key, policy, rows = self.cast.question(self.block)
            network = self.cast.networks.get(policy)
            choice = network.pick(rows) if network else int(self.block.root["suggested"])
            choice = self.observer.on_decision(key, policy, rows, choice) if self.observer else choice
        return status


def check_model(model: Any, reference: str, params: Mapping[str, Any]) -> None:
    if not callable(model):
        raise InputError(f"{reference} is neither a function nor a mesa.Model class. Name one that is.", "python")
    try:
        signature = inspect.signature(model)
        signature.bind(**params) if isinstance(model, type) else signature.bind(params, 0)
    except TypeError as error:
        shape = "take its `params` as keyword arguments" if isinstance(model, type) else "take (params, seed)"
        raise InputError(f"{reference} must {shape}: {error}.", "python") from None
    if isinstance(model, type) and _seed_argument(model) is None:
        raise InputError(
            f"{reference} cannot be seeded. Give its __init__ `rng=None`, and pass that to Mesa.", "python"
        )


def _seed_argument(model: type) -> str | None:
    parameters = inspect.signature(model).parameters
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return next((name for name in ("rng", "seed") if name in parameters), "rng" if open_ended else None)


def _run_mesa(kind: type, params: dict[str, Any], seed: int, steps: int) -> dict[str, Any]:
    """The metrics are the last values that its DataCollector's model reporters gave."""
    import mesa

    model = kind(**params, **{str(_seed_argument(kind)): seed})
    try:
        for _ in range(steps):
            if not model.running:
                break
            model.step()
        collectors = [value for value in vars(model).values() if isinstance(value, mesa.DataCollector)]
        if not collectors:
            raise ValueError("the model has no DataCollector, whose model reporters would be its metrics")
        collectors[0].collect(model)
        return {name: values[-1] for name, values in collectors[0].model_vars.items() if isinstance(values[-1], Real)}
    finally:
        getattr(mesa.Agent, "_ids", {}).pop(model, None)


def run_model(
    model: Callable[..., Any], params: dict[str, Any], steps: int, seed: int, replication: int, timeout: float
) -> dict[str, float]:
    """One replication of a user's own model. Its seed is the same for every design."""
    own_seed = int(np.random.SeedSequence([seed, replication]).generate_state(1)[0])
    try:
        with time_limit(60 * timeout, replication):
            params = deepcopy(params)
            metrics = _run_mesa(model, params, own_seed, steps) if isinstance(model, type) else model(params, own_seed)
    except SimulationError:
        raise
    except (Exception, SystemExit) as error:
        raise SimulationError(f"Replication {replication} stopped: the model raised {described(error)}.") from error
    numbers = isinstance(metrics, Mapping) and all(
        isinstance(v, Real | np.bool_) and np.isfinite(float(v)) for v in metrics.values()
    )
    if not numbers or not metrics:
        raise SimulationError(
            f"Replication {replication}: the model returned {shown(metrics)}, not a dict of finite numbers."
        )
    return {str(name): float(value) for name, value in metrics.items()}
