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
from floorsweep.sweep.twin import tables
from floorsweep.sweep.twin.service import Twin

_CELL = {"padding": "3px 10px", "borderBottom": "1px solid #e9ecf0"}


def _table(rows: list[list[str]], most: int = 12) -> Any:
    def line(cells: list[str], kind: Any) -> Any:
        return html.Tr(
            [kind(cell, style=_CELL | {"textAlign": "right" if place else "left"}) for place, cell in enumerate(cells)]
        )

    more = [html.Tr(html.Td(f"and {len(rows) - 1 - most} more", style=_CELL))] * (len(rows) > most + 1)
    return html.Table(
        html.Tbody([line(cells, html.Td if index else html.Th) for index, cells in enumerate(rows[: most + 1])] + more),
        style={"borderCollapse": "collapse", "margin": "10px 30px 10px 0"},
    )


def _history(twin: Twin) -> charts.Chart:
    history = twin.saved.history
    times = [prediction.time for prediction in history]
    lows, means, highs, actual = ([getattr(p, part) for p in history] for part in ("low", "mean", "high", "actual"))
    came = {
        "x": times,
        "y": actual,
        "mode": "markers",
        "marker": {"color": charts.ORANGE, "size": 5},
        "name": "what came",
    }
    data = [*charts.banded(times, lows, means, highs, ("90% interval", "forecast")), came]
    return charts.chart(
        data,
        320,
        charts.titled("Minute of the forecast"),
        charts.titled(f"Parts per hour, next {spelled(twin.horizon)}"),
        uirevision="keep",
    )


def _content(twin: Twin) -> tuple[Any, Any]:
    if (forecast := twin.latest) is None:
        return html.P("Waiting for events."), None
    accuracy, advice = forecast["accuracy"], forecast["advice"]
    state = (
        f"{forecast['date'] or 'Minute ' + format(forecast['time'], ',.1f')}: {forecast['open_orders']:,} open orders"
    )
    state += f"; down: {', '.join(forecast['down'])}." if forecast["down"] else "."
    state += (
        f" Of {accuracy['judged']:,} past intervals, {accuracy['covered'] / accuracy['judged']:.0%} held."
        if accuracy["judged"]
        else ""
    )
    box = {
        "padding": "10px 16px",
        "background": "#fdf4e9" if advice and advice["recommended"] else "#f0f5fb",
        "fontSize": 17,
    }
    top = [html.P(state), *([html.P(advice["text"], style=box)] if advice else []), *map(html.P, forecast["warnings"])]
    grids = [
        _table(rows)
        for rows in (
            tables.figures(forecast),
            tables.loads(forecast),
            tables.at_risk(forecast),
            tables.calibration(forecast),
        )
        if rows
    ]
    quality = ", ".join(f"{count:,} {kind}" for kind, count in forecast["quality"].items())
    return top, [
        html.Div(grids, style={"display": "flex", "flexWrap": "wrap", "alignItems": "flex-start"}),
        html.P(f"The stream: {quality}."),
    ]


@contextmanager
def serving(twin: Twin, port: int) -> Iterator[str]:
    app = Dash(__name__, title="floorsweep twin", update_title="")
    app.server.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    parts = [
        html.H1(twin.study.name),
        html.Div(id="top"),
        dcc.Graph(id="history", config={"displayModeBar": False}),
        html.Div(id="rest"),
        dcc.Interval(id="tick"),
    ]
    app.layout = html.Div(
        parts, style={"font": "15px/1.5 system-ui, sans-serif", "color": "#1f2933", "maxWidth": 1120, "margin": "auto"}
    )
    outputs = Output("top", "children"), Output("rest", "children"), Output("history", "figure")
    app.callback(*outputs, Input("tick", "n_intervals"))(lambda _: (*_content(twin), _history(twin)))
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
