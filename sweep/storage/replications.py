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
    design: Design
    first: int
    length: int


class Failure(NamedTuple):
    status: str  # invalid, deadlock or failed
    replication: int
    message: str


class Outcome(NamedTuple):
    """The rows of a stretch, up to the replication that failed, if one did."""

    rows: Floats
    failure: Failure | None = None
