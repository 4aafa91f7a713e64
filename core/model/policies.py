"""How a station or a crew chooses among tasks. Each task gets a score from its features; the lowest wins."""

import json
from functools import cached_property
from random import Random
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, ValidationInfo, model_validator

from floorsweep.core.errors import InputError, unknown
from floorsweep.core.fields import Minutes, Number, Spec, Whole, written_as
from floorsweep.core.kernel.codes import FEATURES, Feature
from floorsweep.core.model.formulas import Formula, parse_formula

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
_STEADY = FEATURES[: Feature.NEXT_TIME + 1]  # by each of these, two waiting jobs never change places
# The same for all jobs of one product at one station.
_SHARED = ("queue", "walk", "blocking", "setup", *FEATURES[Feature.QUEUE_WORK :])
FIXED = ("time", "work_left", "steps_left", "total_work", "total_steps", "quantity", "next_time")  # while a job waits


class Term(NamedTuple):
    feature: str
    weight: float


BY_SCORE = Term("score", 1)  # as what orders a buffer: the result of a formula or a function


class Network(Spec):
    """One hidden layer of ReLU units that scores a task from its features. A policy file holds these keys as JSON."""

    format: Literal[1] = 1
    features: Annotated[list[str], Field(min_length=1)] = [
        "time",
        "waited",
        "slack",
        "work_left",
        "queue",
        "next_queue",
    ]
    hidden: Annotated[Whole, Field(ge=1, le=256)] = 16
    scale: Annotated[Minutes, Field(gt=0)] = 10
    """A typical time. Each feature x goes in as x / (|x| + scale)."""
    weights: list[Annotated[Number, Field(ge=-16, le=16)]] | None = None
    """For each hidden unit in turn: a weight per feature, its bias, its output weight."""
    device: Literal["cpu", "gpu", "auto"] = "cpu"

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for index, feature in enumerate(self.features):
            if feature not in FEATURES:
                raise InputError(unknown("feature", feature, FEATURES), "features", index)
            if feature in self.features[:index]:
                raise InputError(f"'{feature}' is listed twice. Remove one.", "features", index)
        needed = self.hidden * (len(self.features) + 2)
        if self.weights is not None and len(self.weights) != needed:
            raise InputError(
                f"there are {len(self.weights)} weights. Give {needed}: hidden × (features + 2).", "weights"
            )
        return self

    @property
    def all_weights(self) -> list[float]:
        """Where none are given, a start for a search: small ones from a fixed seed, on top of a unit for FIFO."""
        if self.weights:
            return self.weights
        # -0.0 is what stored policies and studies have for the other features.
        inputs = [-1.0 if feature == "waited" else -0.0 for feature in self.features]
        fifo = [*inputs, 1.0, 2.0]
        draw = Random(0).random
        others = [round(draw() / 2 - 0.25, 2) for _ in range((self.hidden - 1) * len(fifo))]
        return fifo + others


def read_network(value: Any, info: ValidationInfo) -> Any:
    """A name stands for the policy file that holds the network."""
    if not isinstance(value, str):
        return value
    assert info.context is not None
    try:
        return json.loads(info.context.read(value))
    except json.JSONDecodeError as error:
        raise InputError(f"{value} is not a policy file ({error}). Give one that `optimize` has saved.") from None


class Policy(Spec):
    rule: str | None = Field(None, json_schema_extra={"enum": list(RULES)})
    weights: dict[str, Annotated[Number, Field(ge=-1e9, le=1e9)]] | None = None
    formula: str | None = None
    """Arithmetic on the features and the `params`, as in time / max(slack, 1)."""
    score: str | None = None
    """A function of a task and the `params`, as in rules.py:urgency. It is compiled into the kernel."""
    network: Annotated[Network, written_as(str | Network, read_network)] | None = None
    agent: str | None = None
    """A class, as in agents.py:Picker, or a ready one's name. Beside one of the above, it only reacts and steps."""
    params: dict[str, Any] = {}
    """Values for the names in the formula, the function's arguments, or else the agent's attributes."""
    k: Annotated[Number, Field(gt=0)] = 2
    """How far `atc` and `covert` look ahead."""
    b: Annotated[Number, Field(gt=0)] = 1
    """Their estimate of the waiting still to come, per minute of work."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        ways = [way for way in (self.rule, self.weights, self.formula, self.score, self.network) if way is not None]
        if len(ways) > 1 or (not ways and self.agent is None):
            raise InputError("give one of `rule`, `weights`, `formula`, `score`, `network` and `agent`.")
        if self.params and not (self.agent or self.is_calculated):
            raise InputError(
                "`params` are for a `formula`, a `score` or an `agent`. Add one, or remove them.", "params"
            )
        if self.rule is not None and self.rule not in RULES:
            raise InputError(unknown("rule", self.rule, RULES))
        for feature in self.weights or {}:
            if feature not in FEATURES:
                raise InputError(unknown("feature", feature, FEATURES), "weights", feature)
        if self.parsed_formula and not self.agent:
            self.parsed_formula.check_uses(self.params)
        return self

    @cached_property
    def parsed_formula(self) -> Formula | None:
        if self.formula is None:
            return None
        return parse_formula(self.formula, self.params)

    @property
    def is_calculated(self) -> bool:
        """Whether a formula or a function gives the score."""
        return self.formula is not None or self.score is not None

    @property
    def terms(self) -> dict[str, float]:
        """Each feature that counts, with its weight; or each that an outsider is shown."""
        if self.parsed_formula:
            return dict.fromkeys(self.parsed_formula.features, 0)
        if self.is_outside or self.score:
            features = self.network.features if self.network else FEATURES
            return dict.fromkeys(features, 0)
        weights = RULES[self.rule] if self.rule else self.weights
        assert weights is not None
        return {feature: weights[feature] for feature in FEATURES if weights.get(feature)}

    @property
    def sort_by(self) -> Term | None:
        """The term that orders one product's jobs at a station, if that order never changes while they wait.

        Whether it does under a function is known only once that is compiled.
        """
        if self.is_calculated:
            is_fixed = self.score is not None or all(feature in FIXED for feature in self.terms)
            return BY_SCORE if is_fixed else None
        own = [Term(feature, weight) for feature, weight in self.terms.items() if feature not in _SHARED]
        if self.is_outside or len(own) > 1 or any(term.feature not in _STEADY for term in own):
            return None
        if own:
            return own[0]
        return Term("queue", 1)  # the same for all of them, which leaves them in tie order

    @property
    def sorts_across_stations(self) -> bool:
        """Whether that order also holds between jobs at different stations."""
        if self.sort_by is None:
            return False
        return self.is_calculated or not any(feature in _SHARED for feature in self.terms)

    @property
    def is_outside(self) -> bool:
        """Whether a network or an agent chooses, for which the kernel pauses."""
        return self.rule is None and self.weights is None and not self.is_calculated


def _read(value: Any) -> Any:
    if isinstance(value, str):
        return {"rule": value.casefold()}
    return value


FIFO = Policy.model_construct(rule="fifo")
PolicyField = Annotated[Policy, written_as(str | Policy, _read)]
