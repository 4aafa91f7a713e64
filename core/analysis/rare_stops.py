"""What a sample owes to stops so rare that it may hold none. No spread shows that, but the plant's description does."""

import numpy as np

from floorsweep.core.analysis.metrics import ORDER_TIMES, Metrics, kind
from floorsweep.core.arrays import Floats

_SURELY_SEEN = 5.0  # stops expected in a sample, from which it rarely has none
_MARGIN = 1.7  # since the account is rough
_HIGHEST_LOAD = 0.95


class RareStops:
    """Its figures are by design, then by stop."""

    def __init__(self, metrics: Metrics, rows: Floats) -> None:
        stops = sorted(metrics.stops, key=lambda stop: -stop.met_length)
        self._stops = stops
        means = np.nan_to_num(rows).mean(axis=1)
        window = means[:, [metrics.place["window"]]]
        busy = means[:, [metrics.place[f"stations.{stop.station}.busy"] for stop in stops]]
        pace = np.where([stop.on_busy_clock for stop in stops], busy, 1.0)
        rate = pace / [stop.between for stop in stops]  # per machine and minute
        lengths = np.array([stop.length for stop in stops])
        expected = rows.shape[1] * rate * (window + lengths) * [stop.machines for stop in stops]
        # Longer stops stand in for shorter ones: once some of them are seen, the sample's spread speaks for the rest.
        seen = np.cumsum(expected, axis=1) / _SURELY_SEEN
        down = _MARGIN * rate * lengths / (1 + rate * lengths)

        self._down: Floats = np.where(seen < 1, down, 0.0)
        self._lost: Floats = np.minimum(self._down.sum(axis=1), 1)  # the share of all time
        self._throughput: Floats = means[:, metrics.place["throughput"]]
        self._endless = metrics.endless
        load = means[:, metrics.busy_places].max(axis=1)
        recovery = 1 / (1 - np.minimum(load, _HIGHEST_LOAD))
        self._held_up: Floats = np.minimum(self._lost * recovery, 1)  # the share of all orders
        waits = [stop.met_length / 2 for stop in stops]
        self._delay: Floats = recovery * (self._down @ waits)  # over all orders
        # Only the longest repairs make orders late, and a sample may lack those long after it has seen some.
        self._lateness: Floats = recovery * ((down / np.maximum(seen, 1) ** 1.5) @ waits)

    def effect(self, name: str, mean: Floats) -> Floats:
        """How far a metric's mean may be off for lack of them."""
        measure = kind(name)
        if measure == "down":
            own: Floats = np.array([name == f"stations.{stop.station}.down" for stop in self._stops], float)
            return self._down @ own
        if measure == "on_time":
            return self._held_up
        if measure == "tardiness" and not self._endless:
            return self._lateness
        if self._endless or not (measure in ORDER_TIMES or measure in {"wip", "queue"}):
            return self._lost * np.nan_to_num(mean)
        if measure == "delivery_time_p95":
            return 2 * self._delay / np.maximum(self._held_up, 0.05)
        return self._delay if measure in ORDER_TIMES else self._delay * self._throughput / 60
