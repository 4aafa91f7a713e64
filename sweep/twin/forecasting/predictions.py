"""From the outcomes of many replications to prediction intervals, and to the orders that may be late."""

import math

import numpy as np

from floorsweep.core.analysis.metrics import Metrics
from floorsweep.core.analysis.student import interval
from floorsweep.core.arrays import Floats
from floorsweep.sweep.results.estimates import known
from floorsweep.sweep.results.forecast import MetricForecast, OrderAtRisk
from floorsweep.sweep.twin.forecasting.orders import due_date
from floorsweep.sweep.twin.forecasting.scenario import Scenario

LEVEL = 0.9  # of prediction intervals
AT_RISK = 0.05  # an order with at least this chance of being late
_LOWER_TAIL = (1 - LEVEL) / 2
_UPPER_TAIL = (1 + LEVEL) / 2
_ROUNDING = 1e-7  # minutes


def metric_forecasts(metrics: Metrics, rows: Floats) -> dict[str, MetricForecast]:
    """From a row of metrics for each replication."""
    (pseudo_values,) = metrics.pseudo_values(rows[None], metrics.names)
    means, half_widths = interval(pseudo_values)
    return {
        name: MetricForecast(
            mean=known(means[column]),
            half_width=known(half_widths[column]),
            interval=prediction_interval(rows[:, column]),
        )
        for column, name in enumerate(metrics.names)
    }


def prediction_interval(outcomes: Floats) -> tuple[float, float] | None:
    """Counts come in steps, so of the ends near the tails, take those that come closest to the level."""
    outcomes = np.sort(outcomes[~np.isnan(outcomes)])
    if len(outcomes) == 0:
        return None
    values, firsts = np.unique(outcomes.round(9), return_index=True)
    share_below = np.append(firsts, len(outcomes)) / len(outcomes)
    lowest = int(np.searchsorted(share_below, _LOWER_TAIL, side="right")) - 1
    highest = int(np.searchsorted(share_below, _UPPER_TAIL - 1e-12, side="right")) - 1

    def miss(ends: tuple[int, int]) -> float:
        low, high = ends
        held = share_below[high + 1] - share_below[low]
        return float(abs(held - LEVEL - 0.005))  # of two that are as close, the wider wins

    candidates = [(low, high) for low in (lowest, lowest + 1) for high in (highest, highest - 1) if low <= high]
    low, high = min(candidates, key=miss)
    return float(values[low]), float(values[high])


def orders_at_risk(scenario: Scenario, deliveries: Floats) -> list[OrderAtRisk]:
    """The likeliest to be late come first."""
    at_risk = []
    for (name, order), times in zip(scenario.orders.items(), scenario.floor.now + deliveries.T, strict=True):
        due = due_date(scenario.plant.from_now, order)
        if due is None:
            continue
        chance = float((times > due + _ROUNDING).mean())
        if chance < AT_RISK:
            continue
        low, median, high = np.quantile(times, [_LOWER_TAIL, 0.5, _UPPER_TAIL], method="inverted_cdf").tolist()
        at_risk.append(
            OrderAtRisk(
                order=name,
                product=order.product,
                due=due,
                late=chance,
                delivery=_finite(median),
                interval=(_finite(low), _finite(high)),
            )
        )
    return sorted(at_risk, key=lambda order: (-order.late, order.due))


def _finite(time: float) -> float | None:
    return time if math.isfinite(time) else None
