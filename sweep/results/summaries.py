"""The whole result of `simulate`, `sweep`, `optimize` and `compare`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Discriminator, Tag, ValidationError

from floorsweep.core.errors import dotted
from floorsweep.sweep.results.bottleneck import Bottleneck, Floor, WipHistory
from floorsweep.sweep.results.designs import DesignFailure, DesignResult, ListedDesign
from floorsweep.sweep.results.estimates import ConstraintResult, Estimate
from floorsweep.sweep.results.recommendation import Recommendation
from floorsweep.sweep.results.serialization import Count, Number, Serializable


class RunTerms(Serializable):
    """What each replication covers. Lengths are in minutes or, with `in_orders`, in orders."""

    warmup: Number
    length: Number | None
    """None for a whole order book, and for your own model."""
    in_orders: bool
    warmup_auto: bool
    seed: int
    pilots: int
    """The replications that it took to settle these terms."""


class TrackedRun(Serializable):
    """Where a result is in MLflow."""

    experiment: str
    run: str
    uri: str
    link: str


class Summary(Serializable):
    """What the results of all commands have in common."""

    name: str
    command: str
    replications: int
    run: RunTerms
    units: dict[str, str]
    """By metric. The metrics of your own code have no unit."""
    warnings: list[str]
    on_ray: bool


def _floor_tag(floor: object) -> str:
    """Versions up to 0.2.0 found the bottleneck by another method, which gave no verdict."""
    has_verdict = "verdict" in floor if isinstance(floor, dict) else isinstance(floor, Floor)
    return "Floor" if has_verdict else "WipHistory"


_AnyFloor = Annotated[
    Annotated[Floor, Tag("Floor")] | Annotated[WipHistory, Tag("WipHistory")], Discriminator(_floor_tag)
]
_UNION_TAGS = ("Floor", "WipHistory", "int", "float")  # which pydantic puts into the place of an error


class _StoredSummary(Summary):
    """What result.json holds for every command."""

    null_keys = frozenset({"best", "nearest", "floor", "tracking"})

    aimed: list[str] = []
    """The metrics that a goal or a constraint names."""
    floor: _AnyFloor | None = None
    tracking: TrackedRun | None = None
    """Only in the result of a run that has just been tracked; result.json does not hold it."""

    @property
    def bottleneck(self) -> Bottleneck | None:
        """Of the design that the result is about. None for your own model, and in results up to 0.2.0."""
        return self.floor if isinstance(self.floor, Floor) else None

    def design_with_role(self, role: str) -> DesignResult | None:
        """The `best`, `nearest` or `base` design, if the result has one."""
        return None


class SimulateSummary(_StoredSummary):
    """The result of `simulate`."""

    command: Literal["simulate"]
    design: Count
    status: str
    metrics: dict[str, Estimate]
    constraints: list[ConstraintResult]

    @property
    def subject(self) -> DesignResult:
        """The design that the result is about, which is the design as written."""
        return DesignResult(
            design=self.design,
            params={},
            status=self.status,
            replications=self.replications,
            metrics=self.metrics,
            constraints=self.constraints,
        )


class VariableImportance(Serializable):
    """How much one variable matters."""

    variable: str
    share: float
    """Of the variance between designs, which this variable explains alone."""
    values: list[Any]
    effects: list[float]
    """The result at each of those values, with the other variables held level."""


class Importance(Serializable):
    """Which variables matter for one result, the most important first."""

    of: str
    variables: list[VariableImportance]


class DesignSpaceSummary(Recommendation, _StoredSummary):
    """What the results of `sweep` and `optimize` have in common."""

    designs: int
    """How many were run."""
    method: str
    importance: Importance
    leading: list[int]
    """The numbers of the best designs, the best first."""
    failed: int
    failures: list[DesignFailure]
    """The first of the designs that failed."""
    table: list[ListedDesign] = []
    """The leading designs or, without a goal, a sample of all."""

    def adopt(self, recommendation: Recommendation) -> None:
        """Make a recommendation part of this summary."""
        self.goals = recommendation.goals
        self.best = recommendation.best
        if recommendation.best is None:
            self.nearest = recommendation.nearest
        self.base = recommendation.base
        self.front = recommendation.front
        self.selection = recommendation.selection

    def design_with_role(self, role: str) -> DesignResult | None:
        return {"best": self.best, "nearest": self.nearest, "base": self.base}.get(role)

    @property
    def subject(self) -> DesignResult | None:
        """The design that the result is about: the best, or else the nearest, or else the design as written."""
        for design in (self.best, self.nearest, self.base):
            if design and design.metrics:
                return design
        return None


class SweepSummary(DesignSpaceSummary):
    """The result of `sweep`."""

    command: Literal["sweep"]
    each: int
    """The replications of each design."""
    selection_replications: int = 0
    """The replications for choosing the best design, which `replications` does not count."""


class ProgressPoint(NamedTuple):
    """The leader's estimate of the first goal, after so many replications of a search."""

    replications: int
    estimate: float


def _as_point(point: object) -> object:
    """JSON has lists in place of tuples."""
    if isinstance(point, list | tuple) and len(point) == len(ProgressPoint._fields):
        return ProgressPoint(*point)
    return point


class OptimizeSummary(DesignSpaceSummary):
    """The result of `optimize`."""

    command: Literal["optimize"]
    space: int
    """How many designs there are."""
    progress: list[Annotated[ProgressPoint, BeforeValidator(_as_point)]]


class ComparedSide(Serializable):
    """One of the two designs of a comparison."""

    name: str
    metrics: dict[str, Estimate]


class Comparison(Summary):
    """The result of `compare`."""

    command: Literal["compare"]
    a: ComparedSide
    b: ComparedSide
    difference: dict[str, Estimate]
    """By metric: b less a, from paired replications."""


AnySummary = SimulateSummary | SweepSummary | OptimizeSummary
_BY_COMMAND: dict[str, type[AnySummary]] = {
    "simulate": SimulateSummary,
    "sweep": SweepSummary,
    "optimize": OptimizeSummary,
}


class UnreadableSummary(ValueError):
    """Data that no floorsweep has written as a result. The message says why, in a few words."""

    def __init__(self, key: str) -> None:
        super().__init__(f"'{key}' is missing or has a wrong value")


def read_summary(content: Mapping[str, Any]) -> AnySummary:
    """From the content of a result.json of any version. `to_dict` gives the same content back."""
    summary_type = _BY_COMMAND.get(str(content.get("command")))
    if summary_type is None:
        raise UnreadableSummary("command")
    try:
        return summary_type.model_validate(content)
    except ValidationError as error:
        place = tuple(step for step in error.errors()[0]["loc"] if step not in _UNION_TAGS)
        raise UnreadableSummary(dotted(place)) from None
