"""The times that the floor has shown, and noticing when one of them changes."""

from dataclasses import dataclass, field

import numpy as np

_KEPT = 3000  # observations of one time
_SHORTEST_REGIME = 10
_DRIFT = 5.2  # standard errors; the best of many splits is compared with it

# Each time has a key, under which its series is saved. Names come last in a key, since they may hold a slash.
INTERARRIVAL_KEY = "interarrival"


def station_key(station: str) -> str:
    """Of a station's own processing time."""
    return f"time/{station}"


def step_key(product: str, step: int, alternative: int) -> str:
    """Of a processing time that a product's route gives."""
    return f"step/{step}/{alternative}/{product}"


def between_key(station: str, mode: int) -> str:
    """Of the time between failures."""
    return f"between/{mode}/{station}"


def repair_key(station: str, mode: int) -> str:
    """Of the time to repair."""
    return f"repair/{mode}/{station}"


@dataclass
class Series:
    """The observations of one time since it last changed."""

    times: list[float] = field(default_factory=list)  # when each was made
    values: list[float] = field(default_factory=list)
    drift: tuple[float, float] | None = None  # when it last changed, and its mean before

    def add(self, time: float, value: float) -> None:
        self.times.append(time)
        self.values.append(max(value, 0.0))
        if len(self.values) > _KEPT:
            self._drop_oldest(_KEPT // 10)
        if len(self.values) % 5 == 0 and len(self.values) >= 2 * _SHORTEST_REGIME:
            self._look_for_change()

    def _drop_oldest(self, count: int) -> None:
        del self.times[:count]
        del self.values[:count]

    def _look_for_change(self) -> None:
        """Find the split into an older and a newer part whose two means explain the most variance."""
        roots = np.cbrt(self.values)  # close to normal, even for exponential times
        count = len(roots)
        older_counts = np.arange(_SHORTEST_REGIME, count - _SHORTEST_REGIME + 1)
        older_sums = np.cumsum(roots - roots.mean())[older_counts - 1]
        explained = older_sums**2 * count / (older_counts * (count - older_counts))
        best = int(explained.argmax())
        residual = (count * roots.var() - explained[best]) / (count - 2)
        noise = max(residual, 1e-6 * roots.mean() ** 2, 1e-300)
        if explained[best] / noise > _DRIFT**2 * (1 + 12 / count):
            older = int(older_counts[best])
            self.drift = (self.times[older], float(np.mean(self.values[:older])))
            self._drop_oldest(older)
