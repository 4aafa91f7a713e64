"""floorsweep.json: which study a folder belongs to, and what has been settled for it so far."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from floorsweep.sweep.storage.replications import RunConditions
from floorsweep.sweep.storage.versions import ENGINE

_AS_LIST = Field(strict=False)  # JSON has no tuples
_Amount = Annotated[int | float, Field(ge=0, allow_inf_nan=False)]

StoredWarmup = Annotated[tuple[float, bool, int, bool], _AS_LIST]
"""The fields of a `Warmup`."""
StoredTrial = Annotated[tuple[list[int], int, float], _AS_LIST]
"""A design that passed its trial, the trial's stream, and the error of its last look."""


class _Stored(BaseModel):
    """Keys that a later version has added are kept. Only the fields that were set are written."""

    model_config = ConfigDict(strict=True, extra="allow", defer_build=True)


class RoundRecord(_Stored):
    """A round of a search, with the study's whole budget as it was when the round began."""

    budget: int | None  # replications
    timed: float | None  # minutes
    spent: int | None = None
    """Not set while the round is under way, and None if it had a time budget and was cut short."""

    @property
    def is_under_way(self) -> bool:
        return "spent" not in self.model_fields_set


class Manifest(_Stored):
    format: int
    id: str
    command: Literal["simulate", "sweep", "optimize", "twin"]
    fingerprint: str
    engine: int
    versions: dict[str, str]
    """Of floorsweep, Python and the main libraries."""
    settings: dict[str, Any] = {}
    pilot_rounds: list[list[StoredWarmup]] = []
    """For each design of the pilot runs, the answer of each round so far."""
    terms: Annotated[tuple[_Amount, list[str]], _AS_LIST] = (0, [])
    """The stored form of `conditions`."""
    pilots: int = 0
    """The replications that the pilot runs took."""
    warnings: list[str] = []
    """From the pilot runs."""
    each: int | None = None
    """The replications of each design of a sweep."""
    rounds: list[RoundRecord] = []
    passed: dict[str, list[StoredTrial]] = {}
    """By the number of the round."""
    events: str | None = None
    """The source of events that a twin follows."""

    @field_validator("versions")
    @classmethod
    def _has_own_version(cls, versions: dict[str, str]) -> dict[str, str]:
        if "floorsweep" not in versions:
            raise ValueError("floorsweep's own version is missing")
        return versions

    @property
    def has_run_pilots(self) -> bool:
        return "terms" in self.model_fields_set

    @property
    def conditions(self) -> RunConditions:
        warmup, reported = self.terms
        return RunConditions(warmup, tuple(reported))

    @property
    def maker(self) -> str:
        """The release that made the folder, such as "floorsweep 0.2.0"."""
        release, _, _ = self.versions["floorsweep"].partition("+")
        return f"floorsweep {release}"

    @property
    def may_go_on(self) -> bool:
        """Replications of two engines must not be mixed. A twin keeps none."""
        return self.engine == ENGINE or self.command == "twin"
