"""Who decides: Mesa workers and vehicles, SimPy processes and networks, all on the one kernel."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from floorsweep.agents.actions import AddOrder, Help, Leave, Proposal, Start, Stop, Take
    from floorsweep.agents.behaviours import EasyFirst, Planner, Responder, Teammate
    from floorsweep.agents.events import Event
    from floorsweep.agents.model import FloorModel
    from floorsweep.agents.vehicles import Vehicle
    from floorsweep.agents.worker import Worker
    from floorsweep.core.engine.decisions import Task

_HOMES = {  # imported on first use, since Mesa takes most of a second
    **dict.fromkeys(["AddOrder", "Help", "Leave", "Proposal", "Start", "Stop", "Take"], "actions"),
    **dict.fromkeys(["EasyFirst", "Planner", "Responder", "Teammate"], "behaviours"),
    **{"Event": "events", "FloorModel": "model", "Vehicle": "vehicles", "Task": "worker", "Worker": "worker"},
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
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
