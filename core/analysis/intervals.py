"""Intervals that hold where Student's do not.

Queues are calm in most replications and long in a few. A sample that has missed those few has a mean that is too low
and a spread that is too small. So Student's interval is stretched by the skewness to be expected, and given room for
replications that the sample may lack. The constants are fitted for 95% coverage; benchmarks/intervals.py measures it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis.metrics import Metrics, kind
from floorsweep.core.analysis.rare_stops import RareStops
from floorsweep.core.analysis.student import interval
from floorsweep.core.arrays import Floats
from floorsweep.core.kernel.tallies import KNOTS

# The skewness allowed for: per unit of the sample's own, and per unit of the ratio of spread to mean.
_OWN_SKEW = 0.7
_QUEUE_SKEW = 2.0
_SKEW_OF_RARE = {"on_time": 1.5, "tardiness": 3.0}
_FEW = 7  # replications, below which skewness counts more than its square-root law says
# Spells of lateness that a sample may lack, and the number seen at which half of that doubt is gone.
_UNSEEN_SPELLS = {"on_time": 4.0, "tardiness": 5.0}
_ENOUGH_SPELLS = {"on_time": 4.5, "tardiness": 9.0}
_SAFE_SLACK = 4.0  # ranges of the delivery time; due dates so far off halve the doubt
_PERCENTILE_ERROR = 5.0  # at most, in errors of the mean delivery time
_MOST_WIDENING = 1.5  # beyond which more replications are called for
_QUEUEING = {"wip", "delivery_time", "delivery_time_p95", "flow_time"}
_KNOT_WEIGHTS = np.convolve(np.diff(KNOTS), [0.5, 0.5])  # the trapezoid rule


class Estimates(NamedTuple):
    """By design and metric."""

    means: Floats
    half_widths: Floats


class Doubts(NamedTuple):
    """What Student's interval leaves out, by design and metric."""

    stretch: Floats  # a factor
    unseen: Floats  # in the metric's unit

    def widened(self, half_widths: Floats) -> Floats:
        return np.hypot(self.stretch * half_widths, self.unseen)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where the bottom is 0 or unknown."""
    return np.nan_to_num(np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 1e-12))


def _spread(values: Floats) -> Floats:
    spread: Floats = values.std(axis=1, ddof=1)
    return np.where(spread > 1e-12 * np.abs(values.mean(axis=1)), spread, 0.0)


def _own_skew(values: Floats) -> Floats:
    spread = _spread(values)
    scaled = (values - values.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, np.inf)[:, None]
    skew: Floats = (scaled * scaled * scaled).mean(axis=1)
    return np.where(spread > 0, _OWN_SKEW * np.abs(skew), 0.0)


def _stretch(skew: Floats, count: int) -> Floats:
    return 1 + skew * (count**-0.5 + _FEW / count)  # type: ignore[no-any-return]


class _Deliveries:
    """How the delivery times of the plant's orders, or of one product's, vary. Its figures are by design."""

    def __init__(self, metrics: Metrics, rows: Floats, prefix: str) -> None:
        self.count = rows.shape[1]
        orders = rows[..., metrics.place[prefix + "orders"]]
        knots = np.nan_to_num(metrics.knots(rows, prefix))
        means = metrics.pseudo_values(rows, [prefix + "delivery_time"])[..., 0]
        mean = means.mean(axis=1)
        shortest = np.where(orders > 0, knots[..., 0], np.inf).min(axis=1)
        squares = (knots - mean[:, None, None]) ** 2 @ _KNOT_WEIGHTS

        self.orders = orders.sum(axis=1)
        self.range = knots[..., -1].max(axis=1) - shortest
        self.order_spread = np.sqrt(_ratio((orders * squares).sum(axis=1), self.orders))
        # From 0 to 1: how far the orders of one replication share their luck.
        self.sway = np.minimum(_ratio(_spread(means), self.order_spread), 1)
        self.skew = np.maximum(_own_skew(means), _QUEUE_SKEW * _ratio(_spread(means), mean - shortest))
        self.half_width = np.nan_to_num(interval(means, axis=1)[1]) * _stretch(self.skew, self.count)

    def percentile_doubt(self) -> Floats:
        """The slowest twentieth of the orders may all be in one or two replications, or in none."""
        independent_spells = _ratio(np.full_like(self.sway, 0.05 * self.count), self.sway**2)
        return _PERCENTILE_ERROR * self.half_width / (1 + independent_spells)


class _Sample:
    def __init__(self, metrics: Metrics, rows: Floats, error: float) -> None:
        self.metrics = metrics
        self.rows = rows
        self.count = rows.shape[1]
        self.caution = np.log(error) / np.log(0.05)  # the rarer a miss is to be, the more may lie unseen
        self._deliveries: dict[str, _Deliveries] = {}

    def deliveries(self, prefix: str) -> _Deliveries:
        if prefix not in self._deliveries:
            self._deliveries[prefix] = _Deliveries(self.metrics, self.rows, prefix)
        return self._deliveries[prefix]

    def _sway(self, prefix: str) -> Floats:
        """Products with unlike routes spread the plant's delivery times, and so hide how much their luck is shared."""
        whole = self.deliveries(prefix)
        products = [] if prefix else [self.deliveries(product) for product in self.metrics.product_prefixes]
        by_product = sum((own.sway * _ratio(own.orders, whole.orders) for own in products), np.zeros(len(self.rows)))
        return np.maximum(whole.sway, by_product)

    def _unseen_lateness(self, prefix: str, measure: str, rare: Floats, spread: Floats) -> Floats:
        """Orders are late in spells. The doubt fades as spells are seen, and as due dates leave more time to spare."""
        deliveries = self.deliveries(prefix)
        spell = self._sway(prefix)
        if measure == "tardiness":
            spell = spell * (deliveries.order_spread + deliveries.half_width)
        seen = _ratio(self.count * rare**2, rare**2 + spread**2)
        slack = np.maximum(self.rows[..., self.metrics.place[prefix + "least_slack"]].min(axis=1), 0)
        distance = _ratio(slack, _SAFE_SLACK * deliveries.range)
        fading = (1 + (seen / _ENOUGH_SPELLS[measure]) ** 2) * (1 + distance**2)
        return self.caution * _UNSEEN_SPELLS[measure] * spell / (self.count * fading)  # type: ignore[no-any-return]

    def of_orders(self, name: str, values: Floats) -> tuple[Floats, Floats]:
        """The skewness to expect of a figure of orders, and what may lie unseen."""
        measure = kind(name)
        prefix = name.removesuffix(measure)
        nothing = np.zeros(len(values))
        if measure in _QUEUEING:
            return self.deliveries(prefix).skew, nothing
        mean = values.mean(axis=1)
        spread = _spread(values)
        rare = np.minimum(mean, 1 - mean) if measure == "on_time" else mean
        return _SKEW_OF_RARE[measure] * _ratio(spread, rare), self._unseen_lateness(prefix, measure, rare, spread)

    def doubts(self, names: Sequence[str], values: Floats) -> Doubts:
        skew = _own_skew(values)
        unseen = np.zeros_like(skew)
        built_in = [(index, name) for index, name in enumerate(names) if self.metrics.is_built_in(name)]
        for index, name in built_in:
            if kind(name) in _QUEUEING or kind(name) in _SKEW_OF_RARE:
                expected, unseen[:, index] = self.of_orders(name, values[..., index])
                skew[:, index] = np.maximum(skew[:, index], expected)
        stretch = _stretch(skew, self.count)
        rare_stops = RareStops(self.metrics, self.rows) if self.metrics.stops else None
        for index, name in built_in:
            if kind(name) == "delivery_time_p95":
                own = stretch[:, index] * interval(values[..., index], axis=1)[1]
                least = self.deliveries(name.removesuffix(kind(name))).percentile_doubt()
                unseen[:, index] = np.sqrt(np.maximum(least**2 - np.nan_to_num(own) ** 2, 0))
            if rare_stops:
                unseen[:, index] += rare_stops.effect(name, values[..., index].mean(axis=1))
        return Doubts(stretch, unseen)


def doubts(metrics: Metrics, rows: Floats, names: Sequence[str], error: float = 0.05) -> Doubts:
    """From rows by design and replication, of which there are at least two."""
    return _Sample(metrics, rows, error).doubts(names, metrics.pseudo_values(rows, names))


def estimates(metrics: Metrics, rows: Floats, names: Sequence[str], error: float = 0.05) -> Estimates:
    """From rows by design and replication. An interval misses the truth with the chance `error`."""
    values = metrics.pseudo_values(rows, names)
    means, half_widths = interval(values, axis=1, error=error)
    if rows.shape[1] > 1:
        half_widths = _Sample(metrics, rows, error).doubts(names, values).widened(half_widths)
        shares = np.array([metrics.unit(name) == "share" for name in names], bool)
        half_widths = np.where(shares, np.minimum(half_widths, np.maximum(means, 1 - means)), half_widths)
    return Estimates(means, half_widths)


class Side(NamedTuple):
    """One of two designs that ran on the same random numbers."""

    metrics: Metrics
    rows: Floats  # by replication

    def values(self, names: Sequence[str]) -> Floats:
        return self.metrics.pseudo_values(self.rows[None], names)


def paired_doubts(first: Side, second: Side, names: Sequence[str]) -> Doubts:
    """Of their differences. What lies unseen would strike both, so it counts as far as they differ in what was seen."""
    one, other = (doubts(side.metrics, side.rows[None], names) for side in (first, second))
    own = _stretch(_own_skew(first.values(names) - second.values(names)), len(first.rows))
    unlike = np.ones((1, 1))
    if first.metrics.helpers and second.metrics.helpers:
        times = [side.values(["delivery_time"]) for side in (first, second)]
        spread = np.maximum(*map(_spread, times))
        unlike = np.where(spread > 0, np.minimum(_ratio(_spread(times[0] - times[1]), spread), 1), 1)
    return Doubts(np.maximum.reduce([own, one.stretch, other.stretch]), unlike * np.maximum(one.unseen, other.unseen))


def differences(first: Side, second: Side, names: Sequence[str]) -> Estimates:
    """The first less the second, as the estimates of one design."""
    means, half_widths = interval(first.values(names) - second.values(names), axis=1)
    if len(first.rows) > 1:
        half_widths = paired_doubts(first, second, names).widened(half_widths)
    return Estimates(means, half_widths)


def _negligible(name: str, mean: float, delivery_time: float) -> float:
    if kind(name) == "on_time":
        return 0.002
    return 0.002 * abs(delivery_time if kind(name) == "tardiness" else mean)


def rests_on_allowances(metrics: Metrics, rows: Floats, names: Sequence[str]) -> bool:
    """Whether an interval of these replications owes much of its width to what the sample may lack."""
    (means,), (half_widths,) = estimates(metrics, rows[None], names)
    students = interval(metrics.pseudo_values(rows[None], names)[0])[1]
    delivery_time = float(metrics.pseudo_values(rows[None], ["delivery_time"]).mean()) if metrics.helpers else 0.0
    negligible = [_negligible(name, mean, delivery_time) for name, mean in zip(names, means, strict=True)]
    return bool((half_widths > np.maximum(_MOST_WIDENING * students, negligible)).any())
