"""What the commands find, as typed objects. result.json and the output of `--json` are their serialization.

An attribute has the name of its JSON key. This package imports nothing else of `sweep`.
"""

from floorsweep.sweep.results.bottleneck import (
    Bottleneck,
    BottleneckVerdict,
    Candidate,
    CandidateGain,
    CandidateKind,
    FailedCandidate,
    Floor,
    Gain,
    JointGain,
    WipCurve,
    WipHistory,
)
from floorsweep.sweep.results.check import Check, ResourceLoad, ResourceName, Shortfall
from floorsweep.sweep.results.designs import DesignFailure, DesignResult, ListedDesign, NumberedDesign
from floorsweep.sweep.results.estimates import ConstraintResult, Estimate, Verdict
from floorsweep.sweep.results.recommendation import (
    BorderlineDesign,
    Challenger,
    GoalName,
    Recommendation,
    Selection,
)
from floorsweep.sweep.results.serialization import Serializable
from floorsweep.sweep.results.summaries import (
    AnySummary,
    ComparedSide,
    Comparison,
    DesignSpaceSummary,
    Importance,
    OptimizeSummary,
    ProgressPoint,
    RunTerms,
    SimulateSummary,
    Summary,
    SweepSummary,
    TrackedRun,
    UnreadableSummary,
    VariableImportance,
    read_summary,
)

__all__ = [
    "AnySummary",
    "BorderlineDesign",
    "Bottleneck",
    "BottleneckVerdict",
    "Candidate",
    "CandidateGain",
    "CandidateKind",
    "Challenger",
    "Check",
    "ComparedSide",
    "Comparison",
    "ConstraintResult",
    "DesignFailure",
    "DesignResult",
    "DesignSpaceSummary",
    "Estimate",
    "FailedCandidate",
    "Floor",
    "Gain",
    "GoalName",
    "Importance",
    "JointGain",
    "ListedDesign",
    "NumberedDesign",
    "OptimizeSummary",
    "ProgressPoint",
    "Recommendation",
    "ResourceLoad",
    "ResourceName",
    "RunTerms",
    "Selection",
    "Serializable",
    "Shortfall",
    "SimulateSummary",
    "Summary",
    "SweepSummary",
    "TrackedRun",
    "UnreadableSummary",
    "VariableImportance",
    "Verdict",
    "WipCurve",
    "WipHistory",
    "read_summary",
]
