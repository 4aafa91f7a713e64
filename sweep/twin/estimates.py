"""Estimating a time from observations, some of them unfinished, and noticing when it changes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from floorsweep.core.analysis.metrics import t_value
from floorsweep.core.model.distributions import Distribution

_KEPT = 3000  # observations of one time
_SHORTEST_REGIME = 10
_DRIFT = 5.2  # standard errors; the best of many splits is compared with it
_FEWEST, _PLENTY = 5, 30


@dataclass
class Series:
    """The observations since the last change."""

    times: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    drift: tuple[float, float] | None = None  # when it last changed, and its mean before

    def add(self, time: float, value: float) -> None:
        self.times.append(time)
        self.values.append(max(value, 0.0))
        if len(self.values) > _KEPT:
            del self.times[: _KEPT // 10], self.values[: _KEPT // 10]
        if len(self.values) % 5 == 0 and len(self.values) >= 2 * _SHORTEST_REGIME:
            self._look_for_change()

    def _look_for_change(self) -> None:
        roots = np.cbrt(self.values)  # close to normal, even for exponential times
        count, before = len(roots), np.arange(_SHORTEST_REGIME, len(roots) - _SHORTEST_REGIME + 1)
        sums = np.cumsum(roots - roots.mean())[before - 1]
        explained = sums**2 * count / (before * (count - before))
        split = int(explained.argmax())
        noise = max((count * roots.var() - explained[split]) / (count - 2), 1e-6 * roots.mean() ** 2, 1e-300)
        if explained[split] / noise > _DRIFT**2 * (1 + 12 / count):
            cut = int(before[split])
            self.drift = self.times[cut], float(np.mean(self.values[:cut]))
            del self.times[:cut], self.values[:cut]


class Estimate(NamedTuple):
    mean: float
    sd: float
    half_width: float
    observations: int

    def differs_from(self, stated: Distribution) -> bool:
        return abs(self.mean - stated.average) > max(1.5 * self.half_width, 0.02 * stated.average)

    def replaces(self, stated: Distribution | None) -> bool:
        """A handful of observations overrules the study file only if it clearly disagrees."""
        return (
            stated is None
            or self.observations >= _PLENTY
            or (self.observations >= _FEWEST and self.differs_from(stated))
        )

    def written(self, stated: Distribution | None) -> Any:
        """In the stated family where that has a mean and a spread to set, else as a gamma distribution."""
        mean, sd, family = float(f"{self.mean:.5g}"), float(f"{self.sd:.4g}"), stated.dist if stated else "gamma"
        if family == "exponential":
            return {"dist": family, "mean": mean}
        return (
            mean
            if sd <= 1e-3 * mean
            else {"dist": family if family in {"lognormal", "weibull", "normal"} else "gamma", "mean": mean, "sd": sd}
        )


def estimate(finished: list[float], unfinished: list[float], stated: Distribution | None) -> Estimate | None:
    """An unfinished observation counts as what a gamma distribution of the fitted mean and spread expects of it.

    For exponential times that is the maximum-likelihood estimate: all the time observed, over the number that ended.
    """
    from scipy.special import gammaincc

    if not finished:
        return None
    done, open_ = np.array(finished), np.array([time for time in unfinished if time > 0])
    mean, sd = float(done.mean()), float(done.std(ddof=min(len(done) - 1, 1)))
    if stated and stated.dist == "exponential":
        mean = sd = float((done.sum() + open_.sum()) / len(done))
    elif len(open_) and sd > 1e-3 * mean:
        for _ in range(30):
            shape, scale = (mean / sd) ** 2, sd**2 / mean
            beyond = np.maximum(gammaincc(shape, open_ / scale), 1e-300)
            first = np.maximum(mean * gammaincc(shape + 1, open_ / scale) / beyond, open_)
            second = np.maximum(mean * (mean + scale) * gammaincc(shape + 2, open_ / scale) / beyond, first**2)
            total = len(done) + len(open_)
            mean = float((done.sum() + first.sum()) / total)
            sd = float(np.sqrt(max(((done**2).sum() + second.sum()) / total - mean**2, 1e-12) * total / (total - 1)))
    return Estimate(mean, sd, t_value(max(len(done), 2)) * sd / len(done) ** 0.5, len(done))
