"""What a forecast finds. Times are minutes on the log's clock."""

from functools import cached_property
from math import nan
from typing import TYPE_CHECKING, Any, Literal

from floorsweep.sweep.results.calibration import FittedTime
from floorsweep.sweep.results.estimates import Estimate
from floorsweep.sweep.results.frames import estimates_frame
from floorsweep.sweep.results.serialization import Serializable

if TYPE_CHECKING:
    import pandas as pd


class MetricForecast(Estimate):
    """A metric over the horizon: its expected value, and the range of its outcomes."""

    interval: tuple[float, float] | None
    """The prediction interval. None if no replication had anything to measure."""


class OrderAtRisk(Serializable):
    """An open order that may be late. A time is None where the order is not delivered while it is followed."""

    order: str
    product: str
    due: float
    late: float
    """The chance that it is late."""
    delivery: float | None
    """The median of its time of delivery."""
    interval: tuple[float | None, float | None]
    """The prediction interval of that time."""
    dates: list[str | None] | None = None
    """`times` in ISO 8601, if the log has dates."""

    @property
    def times(self) -> list[float | None]:
        """`due`, `delivery`, and the two ends of `interval`."""
        return [self.due, self.delivery, *self.interval]


class Advice(Serializable):
    """The most promising alternative in `vary`. If none could be run, there is only `recommended` and `text`."""

    recommended: bool
    params: dict[str, Any] | None = None
    """The values of its variables, by their dotted paths."""
    goal: str | None = None
    gain: Estimate | None = None
    """In the goal: the alternative less the plant as written."""
    alternatives: int | None = None
    """How many were compared."""
    text: str


class ForecastSummary(Serializable):
    """The content of forecast.json."""

    name: str
    """The study's."""
    command: Literal["forecast"]
    time: float
    """Of the log's last event, where the forecast starts."""
    date: str | None
    """The same in ISO 8601, if the log has dates."""
    horizon: float
    replications: int
    metrics: dict[str, MetricForecast]
    units: dict[str, str]
    level: float
    """The share of outcomes that a prediction interval holds."""
    open_orders: int
    down: list[str]
    """The stations that have a machine down."""
    at_risk: list[OrderAtRisk]
    """The likeliest to be late come first."""
    warnings: list[str]
    calibration: list[FittedTime]
    """Empty unless the times were fitted to the log."""
    quality: dict[str, int]
    """The number of events, and of each kind of trouble with them."""
    advice: Advice | None

    @property
    def throughput_interval(self) -> tuple[float, float]:
        """The prediction interval of throughput, which every forecast has."""
        interval = self.metrics["throughput"].interval
        assert interval is not None
        return interval


class Accuracy(Serializable):
    """How a twin's past prediction intervals for throughput have fared."""

    judged: int
    """The forecasts whose horizon has passed."""
    covered: int
    """Those of them whose interval held what came."""


class LiveForecast(ForecastSummary):
    """A line of a twin's forecasts.jsonl. Its advice follows in a line of its own."""

    id: int
    """From 1."""
    accuracy: Accuracy
    seconds: float | None = None
    """Of real time, from the last event heard to the forecast."""


class Forecast:
    """A forecast, as Python sees it. `details` has all of it as typed attributes."""

    def __init__(self, details: ForecastSummary) -> None:
        self.details = details

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `forecast --json` prints."""
        return self.details.to_dict()

    @property
    def metrics(self) -> "pd.DataFrame":
        """`mean`, `half_width` and `unit` by metric, and the ends `low` and `high` of its 90% prediction interval."""
        metrics = self.details.metrics
        intervals = [metric.interval or (nan, nan) for metric in metrics.values()]
        table = estimates_frame(metrics, self.details.units)
        return table.assign(low=[low for low, _ in intervals], high=[high for _, high in intervals])

    @property
    def at_risk(self) -> "pd.DataFrame":
        """A row for each open order with at least a 5% chance of being late."""
        import pandas as pd

        rows = [order.to_dict() for order in self.details.at_risk]
        return pd.DataFrame(rows, columns=["order", "product", "due", "late", "delivery", "interval"])
