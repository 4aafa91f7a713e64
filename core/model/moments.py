"""How widely a distribution's draws spread."""

import math
from statistics import pstdev

from floorsweep.core.model.distributions import Distribution


def standard_deviation(time: Distribution) -> float:
    width = time.max - time.min
    match time.dist:
        case "exponential":
            return time.average
        case "uniform":
            return width / math.sqrt(12)
        case "integer":
            return math.sqrt(width * (width + 2) / 12)
        case "triangular":
            return math.sqrt((width**2 - (time.mode - time.min) * (time.max - time.mode)) / 18)
        case "empirical":
            return pstdev(time.values)
    return time.sd
