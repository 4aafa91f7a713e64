"""A decision as it is kept from a replay: who chose, among what, and by which scores."""

from typing import NamedTuple

from floorsweep.core.engine.decisions import PendingDecision
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE
from floorsweep.sweep.execution.prepared_plant import PreparedPlant


class Option(NamedTuple):
    """A task that could be picked."""

    kind: str
    """`job`, or the work that calls for a worker: `repair`, `setup`, `load`, `process` or `unload`."""
    station: str
    order: str
    """Empty for work without a job."""
    product: str | None
    features: dict[str, float]
    """Those that the policy measures, by name. Times are in minutes."""
    score: float | None
    """The lowest wins. An agent gives none."""

    @property
    def text(self) -> str:
        if self.kind == "job":
            return f"order {self.order} ({self.product}) at {self.station}"
        return f"{self.kind} at {self.station}"


class Decision(NamedTuple):
    """A choice by a worker or a station."""

    time: int
    """In clock ticks. See `minute`."""
    nth: int
    """Its number within its instant, from 1."""
    decider: str
    worker: int
    """The decider's index among the workers, or -1 for a station."""
    options: list[Option]
    chosen: int
    """An index into `options`, or -1 if the decider waited."""

    @property
    def minute(self) -> float:
        return self.time / TICKS_PER_MINUTE

    @property
    def waited(self) -> bool:
        return self.chosen == NONE


class Overrule(NamedTuple):
    """The choice to make instead, at the decision with this `time` and `nth`."""

    time: int
    nth: int
    choice: int


def options_of(pending: PendingDecision, prepared: PreparedPlant) -> list[Option]:
    policy = prepared.factory.policies[pending.policy]
    network = prepared.participants.networks.get(pending.policy)
    features = pending.features()
    shown = list(policy.terms)
    scores: list[float | None]
    if network is not None:
        scores = network.scores(pending).tolist()
    elif score := prepared.participants.scores.get(pending.policy):
        scores = pending.scores().tolist()
        shown = [wanted.name for wanted in score.function.inputs.read if not (wanted.is_own or wanted.is_fact)]
    elif policy.is_outside:
        scores = [None] * len(features)
    else:
        scores = pending.scores().tolist()
    options = []
    for task, values, own_score in zip(pending.facts(), features.tolist(), scores, strict=True):
        product = task.product
        order = task.order_name if product else ""
        measured = {name: value for name, value in zip(policy.terms, values, strict=True) if name in shown}
        options.append(Option(task.kind, task.station, order, product, measured, own_score))
    return options
