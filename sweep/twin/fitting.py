"""Fitting a distribution to observations of a time, some of which are unfinished."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis.student import t_value
from floorsweep.core.arrays import Floats
from floorsweep.core.model.distributions import Distribution

_FEWEST = 5  # observations that can overrule the study file
_PLENTY = 30  # observations that always do
_NO_SPREAD = 1e-3  # a time whose standard deviation is at most this share of its mean is a constant
_ROUNDS = 30
_FAMILIES_WITH_A_SPREAD = {"lognormal", "weibull", "normal"}

WrittenTime = float | dict[str, str | float]  # as in a study file


class Fit(NamedTuple):
    """A time's mean and standard deviation, and the half-width of the mean's 95% confidence interval."""

    mean: float
    sd: float
    half_width: float
    observations: int

    def differs_from(self, stated: Distribution) -> bool:
        """Whether enough observations clearly disagree with the study file."""
        if self.observations < _FEWEST:
            return False
        return abs(self.mean - stated.average) > max(1.5 * self.half_width, 0.02 * stated.average)

    def replaces(self, stated: Distribution | None) -> bool:
        """A handful of observations overrules the study file only if it clearly disagrees."""
        if stated is None or self.observations >= _PLENTY:
            return True
        return self.differs_from(stated)

    def written(self, stated: Distribution | None) -> WrittenTime:
        """In the stated family where that has a mean and a spread to set, else as a gamma distribution."""
        mean = float(f"{self.mean:.5g}")
        sd = float(f"{self.sd:.4g}")
        if stated and stated.dist == "exponential":
            return {"dist": "exponential", "mean": mean}
        if sd <= _NO_SPREAD * mean:
            return mean
        if stated and stated.dist in _FAMILIES_WITH_A_SPREAD:
            return {"dist": stated.dist, "mean": mean, "sd": sd}
        return {"dist": "gamma", "mean": mean, "sd": sd}


def fit_time(finished: Sequence[float], unfinished: Sequence[float], stated: Distribution | None) -> Fit:
    """`finished` must not be empty. `unfinished` are the times still running, each by what it has lasted so far."""
    done = np.array(finished)
    running = np.array([time for time in unfinished if time > 0])
    count = len(done)
    if stated and stated.dist == "exponential":
        # The maximum-likelihood estimate: all the time observed, over the number that ended.
        mean = float((done.sum() + running.sum()) / count)
        sd = mean
    else:
        mean, sd = _moments(done, running)
    half_width = t_value(max(count, 2)) * sd / count**0.5
    return Fit(mean, sd, half_width, count)


def _moments(done: Floats, running: Floats) -> tuple[float, float]:
    """The mean and the standard deviation, by expectation-maximization.

    An unfinished observation counts as what a gamma distribution of the fitted mean and spread expects of it.
    """
    from scipy.special import gammaincc

    mean = float(done.mean())
    sd = float(done.std(ddof=min(len(done) - 1, 1)))
    if len(running) == 0 or sd <= _NO_SPREAD * mean:
        return mean, sd
    total = len(done) + len(running)
    for _ in range(_ROUNDS):
        shape = (mean / sd) ** 2
        scale = sd**2 / mean
        scaled = running / scale
        survival = np.maximum(gammaincc(shape, scaled), 1e-300)
        expected = np.maximum(mean * gammaincc(shape + 1, scaled) / survival, running)
        expected_squares = np.maximum(mean * (mean + scale) * gammaincc(shape + 2, scaled) / survival, expected**2)
        mean = float((done.sum() + expected.sum()) / total)
        variance = ((done**2).sum() + expected_squares.sum()) / total - mean**2
        sd = float(np.sqrt(max(variance, 1e-12) * total / (total - 1)))
    return mean, sd
