"""Means of scores, and how far from the truth they may be."""

from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis.student import t_value
from floorsweep.core.arrays import Floats


def standard_error(values: Floats, axis: int = 0) -> Floats:
    """Of the mean along an axis. It is 0 for a single value."""
    count = values.shape[axis]
    error: Floats = values.std(axis=axis, ddof=min(1, count - 1)) / np.sqrt(count)
    return error


class ScoreEstimate(NamedTuple):
    """Of a design's scores, or of the paired differences between two designs' scores."""

    mean: Floats
    spread: Floats  # the standard deviation of one replication
    replications: int

    @classmethod
    def of(cls, values: Floats) -> "ScoreEstimate":
        """From a row for each replication."""
        if len(values) < 2:
            return cls(values.sum(axis=0), np.full(values.shape[1], np.inf), len(values))
        shifted = values - values[0]  # so that equal values have a spread of exactly 0
        return cls(values.mean(axis=0), shifted.std(axis=0, ddof=1), len(values))

    def doubt(self, error: float) -> Floats:
        """The truth lies more than this above the mean with the chance `error`, and likewise below."""
        if self.replications < 2:
            return self.spread
        doubt: Floats = t_value(self.replications, error) * self.spread / self.replications**0.5
        return doubt

    def lower_bound(self, error: float) -> Floats:
        return self.mean - self.doubt(error)

    def upper_bound(self, error: float) -> Floats:
        return self.mean + self.doubt(error)
