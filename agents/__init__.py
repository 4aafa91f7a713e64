"""Who decides: Mesa workers and vehicles, SimPy processes and networks, all on the one kernel."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from floorsweep.agents.actions import AddOrder, Help, Leave, Start, Stop, Take
    from floorsweep.agents.events import Event
    from floorsweep.agents.model import FloorModel
    from floorsweep.agents.proposals import Proposal
    from floorsweep.agents.ready_agents import EasyFirst, Planner, Responder, Teammate
    from floorsweep.agents.vehicles import Vehicle
    from floorsweep.agents.worker import Worker
    from floorsweep.core.engine.tasks import Task

_EXPORTS = {
    "floorsweep.agents.actions": ("AddOrder", "Help", "Leave", "Start", "Stop", "Take"),
    "floorsweep.agents.events": ("Event",),
    "floorsweep.agents.model": ("FloorModel",),
    "floorsweep.agents.proposals": ("Proposal",),
    "floorsweep.agents.ready_agents": ("EasyFirst", "Planner", "Responder", "Teammate"),
    "floorsweep.agents.vehicles": ("Vehicle",),
    "floorsweep.agents.worker": ("Worker",),
    "floorsweep.core.engine.tasks": ("Task",),
}
__all__ = [
    "AddOrder",
    "EasyFirst",
    "Event",
    "FloorModel",
    "Help",
    "Leave",
    "Planner",
    "Proposal",
    "Responder",
    "Start",
    "Stop",
    "Take",
    "Task",
    "Teammate",
    "Vehicle",
    "Worker",
]


def __getattr__(name: str) -> Any:
    """Import on first use, since Mesa takes most of a second."""
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
