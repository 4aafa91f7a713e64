"""Who takes part in each replication of a plant, besides the kernel."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from floorsweep.agents.networks import Scorer


@dataclass(frozen=True)
class Role:
    """An agent that is to be made: a member of a crew, or a station's dispatcher."""

    name: str
    crew: str | None
    row: int  # its index among the workers of the whole plant; NONE for a dispatcher
    policy: int  # in `Factory.policies`
    agent_class: Any
    params: dict[str, Any]
    scores: bool  # the kernel chooses for it, by its `score` method


@dataclass(frozen=True)
class Process:
    """A SimPy process that is to be started."""

    function: Callable[..., Any]
    params: dict[str, Any]


@dataclass(frozen=True)
class Roster:
    """All replications share it, so nothing in it changes."""

    networks: dict[int, Scorer]  # by policy
    attributes: dict[int, list[str]] = field(default_factory=dict)  # by policy: those that a `score` method reads
    roles: list[Role] = field(default_factory=list)  # dispatchers first, and all in the study's order
    processes: dict[str, Process] = field(default_factory=dict)
