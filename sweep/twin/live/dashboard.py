"""The twin's live page, on loopback."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dash import Dash, Input, Output, dcc, html
from werkzeug.serving import make_server

from floorsweep.core.errors import InputError
from floorsweep.core.times import spelled
from floorsweep.sweep.reporting import charts
from floorsweep.sweep.results.forecast import Advice, LiveForecast
from floorsweep.sweep.twin.live.twin import Twin
from floorsweep.sweep.twin.tables import Table, down_text, forecast_tables

Component = Any  # of Dash
_MOST_ROWS = 12
_PAGE_STYLE = {"font": "15px/1.5 system-ui, sans-serif", "color": "#1f2933", "maxWidth": 1120, "margin": "auto"}
_TABLES_STYLE = {"display": "flex", "flexWrap": "wrap", "alignItems": "flex-start"}
_TABLE_STYLE = {"borderCollapse": "collapse", "margin": "10px 30px 10px 0"}
_CELL_STYLE = {"padding": "3px 10px", "borderBottom": "1px solid #e9ecf0"}


@contextmanager
def serving(twin: Twin, port: int) -> Iterator[str]:
    """Serve the page from a thread of its own. Gives its address."""
    app = _app(twin)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        server = make_server("127.0.0.1", port, app.server, threaded=True)
    except (OSError, SystemExit):
        raise InputError(f"port {port} is in use. Give another with --port.") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()


def _app(twin: Twin) -> Any:
    app = Dash(__name__, title="floorsweep twin", update_title="")
    app.server.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    parts = [
        html.H1(twin.study.name),
        html.Div(id="top"),
        dcc.Graph(id="history", config={"displayModeBar": False}),
        html.Div(id="rest"),
        dcc.Interval(id="tick"),
    ]
    app.layout = html.Div(parts, style=_PAGE_STYLE)

    def refresh(_: int) -> tuple[Component, Component, charts.Chart]:
        forecast = twin.latest
        if forecast is None:
            return html.P("Waiting for events."), None, _history(twin)
        return _top(forecast, twin.latest_advice), _rest(forecast), _history(twin)

    outputs = (Output("top", "children"), Output("rest", "children"), Output("history", "figure"))
    app.callback(*outputs, Input("tick", "n_intervals"))(refresh)
    return app


def _top(forecast: LiveForecast, advice: Advice | None) -> list[Component]:
    start = forecast.date or f"Minute {forecast.time:,.1f}"
    state = f"{start}: {forecast.open_orders:,} open orders{down_text(forecast)}"
    accuracy = forecast.accuracy
    if accuracy.judged:
        state += f" Of {accuracy.judged:,} past intervals, {accuracy.covered / accuracy.judged:.0%} held."
    paragraphs = [html.P(state)]
    if advice:
        background = "#fdf4e9" if advice.recommended else "#f0f5fb"
        paragraphs.append(html.P(advice.text, style={"padding": "10px 16px", "background": background, "fontSize": 17}))
    return paragraphs + [html.P(warning) for warning in forecast.warnings]


def _rest(forecast: LiveForecast) -> list[Component]:
    tables = [_table(table) for table in forecast_tables(forecast)]
    quality = ", ".join(f"{count:,} {kind}" for kind, count in forecast.quality.items())
    return [html.Div(tables, style=_TABLES_STYLE), html.P(f"The stream: {quality}.")]


def _table(table: Table) -> Component:
    header, *body = table
    rows = [_row(header, html.Th)]
    rows += [_row(texts, html.Td) for texts in body[:_MOST_ROWS]]
    if len(body) > _MOST_ROWS:
        rows.append(html.Tr(html.Td(f"and {len(body) - _MOST_ROWS} more", style=_CELL_STYLE)))
    return html.Table(html.Tbody(rows), style=_TABLE_STYLE)


def _row(texts: list[str], cell: Any) -> Component:
    title, *figures = texts
    cells = [cell(title, style=_CELL_STYLE | {"textAlign": "left"})]
    cells += [cell(text, style=_CELL_STYLE | {"textAlign": "right"}) for text in figures]
    return html.Tr(cells)


def _history(twin: Twin) -> charts.Chart:
    """Past forecasts of throughput, and what came of them."""
    history = twin.saved.history
    times = [forecast.time for forecast in history]
    lows = [forecast.low for forecast in history]
    means = [forecast.mean for forecast in history]
    highs = [forecast.high for forecast in history]
    actual = {
        "x": times,
        "y": [forecast.actual for forecast in history],
        "mode": "markers",
        "marker": {"color": charts.ORANGE, "size": 5},
        "name": "what came",
    }
    return charts.chart(
        [*charts.banded(times, lows, means, highs, ("90% interval", "forecast")), actual],
        320,
        charts.titled("Minute of the forecast"),
        charts.titled(f"Parts per hour, next {spelled(twin.schedule.horizon)}"),
        uirevision="keep",
    )
