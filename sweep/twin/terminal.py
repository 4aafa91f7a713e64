"""Forecasts and calibration, as the command line prints them."""

from floorsweep.core.times import spelled
from floorsweep.sweep.reporting.terminal import say, table, warn
from floorsweep.sweep.results.calibration import Calibration
from floorsweep.sweep.results.forecast import Advice, ForecastSummary
from floorsweep.sweep.twin.tables import down_text, fitted_times, forecast_tables


def print_forecast(forecast: ForecastSummary) -> None:
    start = forecast.date or f"minute {forecast.time:,.6g}"
    horizon = spelled(forecast.horizon)
    say(f"{forecast.name}: the {horizon} from {start}, in {forecast.replications:,} replications", "bold")
    say(f"{forecast.open_orders:,} orders are open{down_text(forecast)}")
    for rows in forecast_tables(forecast):
        table(rows, words=2, most=15)
    if forecast.advice:
        say(f"\n{forecast.advice.text}", "bold")
    warn(forecast.warnings)


def print_calibration(calibration: Calibration) -> None:
    table(fitted_times(calibration.calibration), most=200)
    warn(calibration.warnings)
    say(f"\nThe fitted study: {calibration.out}")


def forecast_line(forecast: ForecastSummary, advice: Advice | None) -> str:
    """What a running twin says of each forecast."""
    start = forecast.date or f"{forecast.time:,.1f}"
    low, high = forecast.throughput_interval
    line = f"{start}: {low:,.1f} to {high:,.1f} parts per h, {len(forecast.at_risk)} orders at risk."
    if advice and advice.recommended:
        line += f" {advice.text}"
    return line
