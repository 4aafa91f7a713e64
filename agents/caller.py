"""Calling users' code, so that what it does, and what goes wrong in it, is put down to the right actor."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from floorsweep.agents.faults import described
from floorsweep.agents.worker import Worker
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import SimulationError
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE

T = TypeVar("T")


class Caller:
    """An actor is an agent, the model, or the name of a process. `actor` is the one that was called last."""

    def __init__(self, simulation: Simulation, replication: int, actor: object) -> None:
        self.actor = actor
        self._simulation = simulation
        self._replication = replication

    def call(self, actor: object, function: Callable[..., T], *arguments: Any) -> T:
        self.actor = actor
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            self.blame(actor, error)

    def blame(self, actor: object, error: BaseException) -> NoReturn:
        """Raise the error that ends the replication, for one that the actor's code has raised."""
        if isinstance(error, SimulationError):
            raise error
        raise self.fault(actor, f"raised {described(error)}") from error

    def fault(self, actor: object, problem: str) -> SimulationError:
        """The error that ends the replication."""
        now = self._simulation.now / TICKS_PER_MINUTE
        return SimulationError(
            f"Replication {self._replication} stopped at minute {now:,.6g}: {_name_of(actor)} {problem}."
        )


def _name_of(actor: object) -> str:
    if isinstance(actor, Worker):
        return f"agent '{actor.name}' ({type(actor).__name__})"
    if isinstance(actor, str):
        return f"process '{actor}'"
    return type(actor).__name__
