"""What a result says of its design's floor: the work in process over time, and the bottleneck."""

from typing import Any, Literal

from floorsweep.sweep.results.estimates import Estimate
from floorsweep.sweep.results.serialization import Number, Serializable

CandidateKind = Literal["station", "crew", "skill", "buffer", "conveyor", "pallets", "wip_limit"]
BottleneckVerdict = Literal["clear", "tie", "unclear", "none"]


class Candidate(Serializable):
    """A part of the plant that may be its bottleneck."""

    kind: CandidateKind
    name: str
    """A buffer or a conveyor has the name of its station."""
    crew: str | None
    """The crew of the workers, for the kinds `crew` and `skill`."""


class Gain(Estimate):
    """By how much an addition to the plant improves the judged metric. More is better."""

    before: float
    """The metric without the addition."""
    replications: int


class CandidateGain(Gain, Candidate):
    """What a little more of one candidate gains."""

    added: str
    """In words, such as "1 more machine"."""
    set: dict[str, Any]
    """The same as settings, by their dotted paths."""
    contender: bool
    """Whether it may be the candidate that gains most."""


class JointGain(Gain):
    """What more of several candidates gains, where they limit the plant together."""

    of: list[Candidate]


class FailedCandidate(Candidate):
    """A candidate with more of which the plant could not be simulated."""

    status: str
    """invalid, deadlock or failed."""


class Bottleneck(Serializable):
    """The candidates, ranked by what a little more of each one gains."""

    metric: str
    verdict: BottleneckVerdict
    bottlenecks: list[CandidateGain]
    """The largest gain first."""
    together: JointGain | None
    failed: list[FailedCandidate]
    not_tried: list[Candidate]
    cannot_help: int
    """How many candidates no job ever waited for."""
    runs: int
    """The replications that the ranking took."""
    length: Number | None
    """The window of those replications, if it was shorter than the study's."""

    @property
    def is_found(self) -> bool:
        """Whether one candidate, or a tie of several, clearly gains."""
        return self.verdict in ("clear", "tie")

    @property
    def contenders(self) -> list[CandidateGain]:
        """The candidates that may be the one that gains most."""
        return [candidate for candidate in self.bottlenecks if candidate.contender]


class WipCurve(Serializable):
    """The mean work in process at each of some times."""

    minutes: list[float]
    mean: list[float]
    half_width: list[float]
    opens: float
    """The minute at which the warm-up ends."""


class WipHistory(Serializable):
    """The work in process over time, and the number of replications that it comes from."""

    replications: int
    wip: WipCurve


class Floor(Bottleneck, WipHistory):
    """The work in process over time, and the bottleneck."""
