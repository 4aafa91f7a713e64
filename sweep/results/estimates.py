"""Figures with their confidence intervals."""

import math
from typing import Literal, Self

from floorsweep.sweep.results.serialization import Serializable

Verdict = Literal["meets", "misses", "too close to call"]


def known(value: float) -> float | None:
    """None in place of NaN, which JSON does not have."""
    return None if math.isnan(value) else float(value)


class Estimate(Serializable):
    """A mean, and the half-width of its 95% confidence interval."""

    mean: float | None
    """None if there was nothing to measure."""
    half_width: float | None
    """None after only one replication."""
    lower_bound: bool = False
    """Whether the truth may be higher, because orders were left unfinished. It is only ever set to True."""

    @classmethod
    def from_floats(cls, mean: float, half_width: float) -> Self:
        """From numbers in which NaN stands for "not known"."""
        return cls(mean=known(mean), half_width=known(half_width))

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out zero."""
        if self.mean is None or self.half_width is None:
            return False
        return abs(self.mean) > self.half_width


class ConstraintResult(Estimate):
    """The estimate of a limited metric, and whether it meets the limit."""

    constraint: str
    """As "on_time >= 0.95"."""
    metric: str
    verdict: Verdict
    replications: int | None = None
    """Given where the verdict rests on other replications than the design's metrics do."""
