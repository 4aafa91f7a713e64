"""The processing of one job where failures restart it or scrap it."""

import math
from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats

_MOST_RESTARTS = 30  # as a logarithm: a job that needs so many never ends


class Attempt(NamedTuple):
    minutes: float
    survives: float = 1  # the chance that no failure scraps it


def with_failures(times: Floats, restarts: float, scraps: float) -> Attempt:
    """For failures that come at random, at these rates per minute. A restarted job keeps its drawn time."""
    rate = restarts + scraps
    undisturbed = np.exp(-np.minimum(rate * times, _MOST_RESTARTS))
    # The job is tried until one try is undisturbed or scraps it.
    tries = 1 / (undisturbed + (1 - undisturbed) * scraps / rate)
    return Attempt(float(np.mean(tries * (1 - undisturbed) / rate)), float(np.mean(tries * undisturbed)))


def with_best_scrapping(times: Floats) -> Attempt:
    """The least time per surviving job, whenever failures come: it can pay to lose the jobs that take longest."""
    kept = np.arange(1, len(times) + 1)
    per_survivor = (times.cumsum() + times * (len(times) - kept)) / kept
    # Failures that would scrap nearly every job are left out, since the first few slices are too coarse to judge by.
    least = float(per_survivor[math.isqrt(len(times)) - 1 :].min())
    return Attempt(least)
