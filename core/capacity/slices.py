"""A distribution as a row of equally likely values, over which the mean of any function of it can be taken."""

import math
from functools import lru_cache
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.model.distributions import Distribution

_SLICES = 1024
_LEVELS = (np.arange(_SLICES) + 0.5) / _SLICES
_RENEWAL_STEPS = 256
_FORGOTTEN_AFTER = 20  # mean lives, after which it no longer matters that a machine was new


@lru_cache(1)
def _normal_scores() -> Floats:
    return np.array([NormalDist().inv_cdf(level) for level in _LEVELS])


def _gamma_quantiles(shape: float) -> Floats:
    """For a scale of 1, by summing the density over the logarithm."""
    logs = math.log(shape) + np.linspace(-9 / min(shape, math.sqrt(shape)), math.log1p(9 / math.sqrt(shape)), 8192)
    log_density = shape * logs - np.exp(logs)
    density = np.exp(log_density - log_density.max())
    below = (density.cumsum() - density / 2) / density.sum()
    return np.asarray(np.exp(np.interp(_LEVELS, below, logs)))


def _quantiles(time: Distribution) -> Floats:
    a, b, c = time.coefficients(1)  # what each means depends on the family
    match time.dist:
        case "exponential":
            return -a * np.log1p(-_LEVELS)
        case "lognormal":
            return np.exp(a + b * _normal_scores())
        case "gamma":
            return b * _gamma_quantiles(a)
        case "weibull":
            return b * (-np.log1p(-_LEVELS)) ** (1 / a)
        case "normal":
            normal = NormalDist(a, b)
            return np.array([normal.inv_cdf(level) for level in 1 - (1 - normal.cdf(0)) * (1 - _LEVELS)])
        case "uniform":
            return a + (b - a) * _LEVELS
        case "integer":
            return a + np.floor(b * _LEVELS)
        case "triangular":
            rising = a + np.sqrt(_LEVELS * (c - a) * (b - a))
            return np.where(rising <= b, rising, c - np.sqrt((1 - _LEVELS) * (c - a) * (c - b)))
    return np.sort(time.values)


@lru_cache(4096)
def slices(time: Distribution) -> Floats:
    """In rising order, with exactly the distribution's mean."""
    if time.is_fixed:
        return np.array([time.average])
    values: Floats = _quantiles(time).astype(float)
    missing = time.average - values.mean()
    if missing < 0:
        return np.asarray(values * time.average / values.mean())
    values[-1] += missing * len(values)  # it lies in the tail, beyond the last quantile
    return values


def coarse(values: Floats, most: int) -> Floats:
    """Fewer slices, each the mean of some neighbours."""
    if len(values) <= most:
        return values
    sums = np.interp(np.linspace(0, len(values), most + 1), np.arange(len(values) + 1), np.append(0, values.cumsum()))
    return np.asarray(np.diff(sums) * most / len(values))


def spread_out(values: Floats, bands: int) -> tuple[Floats, Floats]:
    """A few values and their chances, with the same mean, such that no share of the draws is any shorter on average.

    The draws within each band are moved to its two ends.
    """
    edges = np.linspace(0, len(values), min(bands, len(values)) + 1).astype(int)
    ends = values[np.minimum(edges, len(values) - 1)]
    chances = np.zeros(len(ends))
    for band, (first, last) in enumerate(pairwise(edges)):
        width = ends[band + 1] - ends[band]
        upper = (values[first:last].mean() - ends[band]) / width if width else 0
        chances[band : band + 2] += np.array([1 - upper, upper]) * (last - first) / len(values)
    return ends, chances


def variance(time: Distribution) -> float:
    if time.is_fixed:
        return 0.0
    if time.dist == "exponential":
        return time.average**2
    if time.sd:
        return time.sd**2
    return float(slices(time).var())


def longest_of(values: Floats, count: int) -> Floats:
    """The slices of the longest of `count` draws."""
    edges = np.linspace(0, 1, len(values) + 1)
    sums = np.append(0, np.cumsum(values * np.diff(edges**count)))
    return np.asarray(np.diff(np.interp(edges, edges**count, sums)) * len(values))


def share_beyond(values: Floats, limit: float) -> float:
    """The share of all the time that falls to draws longer than `limit`."""
    total = float(values.sum())
    if not total:
        return 0.0
    return float(values[values > limit].sum()) / total


@lru_cache(1024)
def renewal_rates(life: Distribution, shortest: float, longest: float) -> Floats:
    """Failures per minute of a machine that is made new at an interval, for intervals from `shortest` to `longest`."""
    if longest > _FORGOTTEN_AFTER * life.average:
        return np.array([1 / life.average])
    step = longest / _RENEWAL_STEPS
    lives = slices(life)
    steps = np.minimum(lives / step, _RENEWAL_STEPS + 1).round().astype(int)
    chances = np.bincount(steps, minlength=_RENEWAL_STEPS + 1) / len(lives)
    # The chance of a failure at each step is that of a first one, or of one a life after an earlier one.
    failures = np.zeros(_RENEWAL_STEPS + 1)
    for index in range(_RENEWAL_STEPS + 1):
        failures[index] = (chances[index] + failures[:index] @ chances[index:0:-1]) / max(1 - chances[0], 1e-9)
    counts = failures.cumsum() - failures / 2
    first = min(max(int(shortest / step), 1), _RENEWAL_STEPS)
    return np.asarray(counts[first:] / (step * np.arange(first, _RENEWAL_STEPS + 1)))
