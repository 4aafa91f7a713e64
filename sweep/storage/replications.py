"""Replications as they are asked for, returned and stored."""

from typing import NamedTuple

from floorsweep.core.arrays import Floats
from floorsweep.sweep.study.space import Design

STREAM_LENGTH = 10**9  # replication numbers in one stream; streams share no random numbers


class RunConditions(NamedTuple):
    """What the pilot runs settle for all designs."""

    warmup: float = 0  # in the unit of `run.length`
    reported: tuple[str, ...] = ()  # the metrics that the user's code gives


class ReplicationRange(NamedTuple):
    """Consecutive replications of one design."""

    design: Design
    first: int
    length: int

    @property
    def stream(self) -> int:
        return self.first // STREAM_LENGTH


class Failure(NamedTuple):
    """Why a design has no more replications."""

    status: str  # invalid, deadlock or failed
    replication: int
    message: str


class FailedDesign(NamedTuple):
    number: int
    design: Design
    failure: Failure


class Sample(NamedTuple):
    """The first replications of a stream."""

    replications: int
    stream: int


class Outcome(NamedTuple):
    """The rows of a range, up to the replication that failed, if one did."""

    rows: Floats
    failure: Failure | None = None
