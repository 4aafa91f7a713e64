"""Factory capacity studies: fast simulation, design search and honest intervals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from floorsweep.core.errors import InputError, SimulationError
    from floorsweep.sweep.api import (
        calibrate,
        check,
        compare,
        explain,
        explain_decision,
        forecast,
        load,
        optimize,
        simulate,
        start,
        sync,
        trace,
    )
    from floorsweep.sweep.runs.result import Result

__all__ = [
    "InputError",
    "Result",
    "SimulationError",
    "calibrate",
    "check",
    "compare",
    "explain",
    "explain_decision",
    "forecast",
    "load",
    "optimize",
    "simulate",
    "start",
    "sync",
    "trace",
]


def __getattr__(name: str) -> Any:
    """Import on first use, which keeps the command line's start quick."""
    if name not in [*__all__, "sweep"]:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "sweep":
        return import_module("floorsweep.sweep")
    return getattr(import_module("floorsweep.core.errors" if name.endswith("Error") else "floorsweep.sweep.api"), name)
