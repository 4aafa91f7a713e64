"""A forecast's tables, for the terminal and the live page. Each is rows of text with a header first, or is empty."""

from collections.abc import Sequence

from floorsweep.core.analysis.metrics import HEADLINE
from floorsweep.sweep.reporting.wording import plain
from floorsweep.sweep.results import Estimate
from floorsweep.sweep.results.calibration import FittedTime
from floorsweep.sweep.results.forecast import ForecastSummary, OrderAtRisk
from floorsweep.sweep.results.naming import unit_name

Table = list[list[str]]
_LEFT_OUT = {"unfinished", "flow_time", "delivery_time_p95"}


def is_load(metric: str) -> bool:
    """Whether it is a station's or a crew's share of time at work."""
    return metric.endswith((".busy", ".working"))


def forecast_tables(forecast: ForecastSummary) -> list[Table]:
    """Those that have something to show."""
    tables = [_headline(forecast), _loads(forecast), _at_risk(forecast.at_risk), fitted_times(forecast.calibration)]
    return [table for table in tables if table]


def _metric_row(forecast: ForecastSummary, name: str, title: str) -> list[str]:
    metric = forecast.metrics[name]
    unit = forecast.units[name]
    scale = 100 if unit == "share" else 1
    ends = [f"{end * scale:,.1f}" for end in metric.interval or ()]
    return [title, unit_name(unit), plain(metric, unit), " to ".join(ends)]


def _headline(forecast: ForecastSummary) -> Table:
    table = [["Metric", "Unit", "Expected", "90% of outcomes"]]
    for name in forecast.metrics:
        if name in HEADLINE and name not in _LEFT_OUT:
            table.append(_metric_row(forecast, name, name))
    return table


def _loads(forecast: ForecastSummary) -> Table:
    table = [["Load", "Unit", "Expected", "90% of outcomes"]]
    names = [name for name in forecast.metrics if is_load(name)]
    for name in sorted(names, key=lambda name: -(forecast.metrics[name].mean or 0)):
        group, _, rest = name.partition(".")
        title = rest.rpartition(".")[0]
        if group == "crews":
            title += " (crew)"
        table.append(_metric_row(forecast, name, title))
    return table


def _at_risk(orders: Sequence[OrderAtRisk]) -> Table:
    if not orders:
        return []
    table = [["Order at risk", "Product", "Chance late", "Due", "Expected", "90% of outcomes"]]
    for order in orders:
        due, delivery, low, high = (_time_text(time) for time in order.dates or order.times)
        table.append([order.order, order.product, f"{order.late:.0%}", due, delivery, f"{low} to {high}"])
    return table


def _time_text(time: str | float | None) -> str:
    if time is None:
        return "not soon"
    if isinstance(time, str):
        return time.replace("T", " ")[:16]  # a date, without its seconds
    return f"{time:,.1f}"


def fitted_times(times: Sequence[FittedTime]) -> Table:
    """What calibration has found."""
    if not times:
        return []
    table = [["Mean time (min)", "In the study", "Observed", "Count", "Remark"]]
    for time in times:
        stated = "none" if time.stated is None else f"{time.stated:.4g}"
        observed = plain(Estimate(mean=time.mean, half_width=time.half_width))
        table.append([time.path, stated, observed, f"{time.observations:,}", _remark(time)])
    return table


def _remark(time: FittedTime) -> str:
    if time.drift:
        return f"drift at minute {time.drift.since:,.0f}, from {time.drift.mean_before:.3g}"
    if not time.used:
        return "too few to use"
    if time.differs:
        return "differs from the study"
    return ""


def down_text(forecast: ForecastSummary) -> str:
    """The end of a sentence about the floor's state."""
    if forecast.down:
        return f"; down: {', '.join(forecast.down)}."
    return "."
