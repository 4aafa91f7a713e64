"""What a result says of one design."""

from typing import Any

from floorsweep.sweep.results.estimates import ConstraintResult, Estimate
from floorsweep.sweep.results.serialization import Count, Serializable


class NumberedDesign(Serializable):
    """A design's number and variables."""

    design: Count
    """Its number in designs.csv."""
    params: dict[str, Any]
    """The values of its variables, by their dotted paths."""


class DesignResult(NumberedDesign):
    """A design's figures, from replications that had no part in choosing it. A design that failed has only a status."""

    status: str
    replications: int = 0
    first_replication: Count = 0
    metrics: dict[str, Estimate] = {}
    goals: list[Estimate] = []
    constraints: list[ConstraintResult] = []
    gain: dict[str, Estimate] = {}
    """By metric: this design less the design as written, if both ran on the same random numbers."""
    goal_gains: list[Estimate] = []
    """The same for each goal."""


class ListedDesign(NumberedDesign):
    """A row of designs.csv, with its main metrics."""

    role: str
    """best, base, pareto, finalist, or empty."""
    status: str
    replications: int
    metrics: dict[str, Estimate]


class DesignFailure(NumberedDesign):
    """Why a design could not be simulated."""

    status: str
    """invalid, deadlock or failed."""
    replication: int
    message: str
    replay: str | None = None
    """The command that shows the failure. An invalid design has none."""
