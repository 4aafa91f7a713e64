"""How a station or a crew chooses among tasks. Every rule is a weighted sum of features; the lowest sum wins."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from floorsweep.core.errors import InputError, unknown
from floorsweep.core.spec import Number, Spec, written_as

FEATURES = (  # in the order of kernel.codes.Feature
    *("waited", "time", "due", "age", "work_left", "slack", "steps_left", "next_time"),
    *("queue", "setup", "walk", "blocking", "critical_ratio", "winq", "next_queue", "atc", "covert"),
)
RULES: dict[str, dict[str, float]] = {
    "fifo": {"waited": -1},
    "spt": {"time": 1},
    "lpt": {"time": -1},
    "edd": {"due": 1},
    "mwkr": {"work_left": -1},
    "slack": {"slack": 1},
    "critical_ratio": {"critical_ratio": 1},
    "winq": {"winq": 1},
    "atc": {"atc": 1},
    "covert": {"covert": 1},
    "longest_queue": {"queue": -1},
    "least_setup": {"setup": 1},
    "nearest": {"walk": 1},
    "2pt+winq+npt": {"time": 2, "winq": 1, "next_time": 1},
}
_STEADY = {*FEATURES[:9], "walk", "blocking"}  # these never reorder the jobs within a buffer


class Policy(Spec):
    rule: str | None = Field(None, json_schema_extra={"enum": list(RULES)})
    weights: dict[str, Annotated[Number, Field(ge=-1e9, le=1e9)]] | None = None
    k: Annotated[Number, Field(gt=0)] = 2
    """How far `atc` and `covert` look ahead."""
    b: Annotated[Number, Field(gt=0)] = 1
    """Their estimate of the waiting still to come, per minute of work."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.rule is None) == (self.weights is None):
            raise InputError("give exactly one of `rule` and `weights`.")
        if self.rule is not None and self.rule not in RULES:
            raise InputError(unknown("rule", self.rule, RULES))
        for feature in self.weights or {}:
            if feature not in FEATURES:
                raise InputError(unknown("feature", feature, FEATURES), "weights", feature)
        return self

    @property
    def terms(self) -> dict[str, float]:
        weights = RULES[self.rule] if self.rule else self.weights or {}
        return {feature: weights[feature] for feature in FEATURES if weights.get(feature)}

    @property
    def is_keyed(self) -> bool:
        return len(self.terms) == 1 and set(self.terms) <= _STEADY

    @property
    def is_outside(self) -> bool:
        return False


def _read(value: Any) -> Any:
    return {"rule": value.casefold()} if isinstance(value, str) else value


FIFO = Policy.model_construct(rule="fifo")
PolicyField = Annotated[Policy, written_as(str | Policy, _read)]
