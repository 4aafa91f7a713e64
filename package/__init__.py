"""Factory capacity studies: fast simulation, design search and honest intervals."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from floorsweep.core.errors import InputError, SimulationError
    from floorsweep.sweep.api import (
        RunOptions,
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
        sweep,
        sync,
        trace,
    )
    from floorsweep.sweep.replay.causes import Cause
    from floorsweep.sweep.replay.decisions import Decision, Option
    from floorsweep.sweep.replay.explain_decision import DecisionExplanation, MetricChange
    from floorsweep.sweep.replay.explain_order import OrderExplanation
    from floorsweep.sweep.replay.trace import Trace
    from floorsweep.sweep.replay.trace_events import TraceEvent
    from floorsweep.sweep.results import (
        Advice,
        AnySummary,
        BorderlineDesign,
        Bottleneck,
        Candidate,
        CandidateGain,
        Challenger,
        Check,
        ConstraintResult,
        DesignFailure,
        DesignResult,
        Drift,
        Estimate,
        FailedCandidate,
        FittedTime,
        Floor,
        Forecast,
        ForecastSummary,
        GoalName,
        Importance,
        JointGain,
        ListedDesign,
        MetricForecast,
        NumberedDesign,
        OptimizeSummary,
        OrderAtRisk,
        ProgressPoint,
        ResourceLoad,
        ResourceName,
        RunTerms,
        Selection,
        Shortfall,
        SimulateSummary,
        SweepSummary,
        TrackedRun,
        VariableImportance,
        WipCurve,
        WipHistory,
    )
    from floorsweep.sweep.runs.result import Result

__all__ = [
    "Advice",
    "AnySummary",
    "BorderlineDesign",
    "Bottleneck",
    "Candidate",
    "CandidateGain",
    "Cause",
    "Challenger",
    "Check",
    "ConstraintResult",
    "Decision",
    "DecisionExplanation",
    "DesignFailure",
    "DesignResult",
    "Drift",
    "Estimate",
    "FailedCandidate",
    "FittedTime",
    "Floor",
    "Forecast",
    "ForecastSummary",
    "GoalName",
    "Importance",
    "InputError",
    "JointGain",
    "ListedDesign",
    "MetricChange",
    "MetricForecast",
    "NumberedDesign",
    "OptimizeSummary",
    "Option",
    "OrderAtRisk",
    "OrderExplanation",
    "ProgressPoint",
    "ResourceLoad",
    "ResourceName",
    "Result",
    "RunOptions",
    "RunTerms",
    "Selection",
    "Shortfall",
    "SimulateSummary",
    "SimulationError",
    "SweepSummary",
    "Trace",
    "TraceEvent",
    "TrackedRun",
    "VariableImportance",
    "WipCurve",
    "WipHistory",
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
    "sweep",
    "sync",
    "trace",
]

# The modules of the names above, in the order in which they are searched.
_HOMES = (
    "core.errors",
    "sweep.api",
    "sweep.results",
    "sweep.runs.result",
    "sweep.replay.causes",
    "sweep.replay.decisions",
    "sweep.replay.explain_decision",
    "sweep.replay.explain_order",
    "sweep.replay.trace",
    "sweep.replay.trace_events",
)


def _public(name: str) -> object:
    """Import on first use, which keeps the command line's start quick."""
    if name == "sweep":  # the subpackage, which stands in for the function
        return import_module("floorsweep.sweep")
    if name in __all__:
        for home in _HOMES:
            module = import_module(f"floorsweep.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name
    __getattr__ = _public


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
