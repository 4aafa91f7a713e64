"""Telling floorsweep's pages, event logs and forecasts by their content, in folders that hold no record of them."""

import csv
import json
from pathlib import Path
from typing import Any

_PAGE_HEAD = "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'"
_PAGE_SCRIPT = "Plotly.newPlot(id, figure.data, figure.layout, {responsive: true, displaylogo: false"
_TRACE_DATA = "\nconst data = "


def is_legacy_output(path: Path) -> bool:
    """Whether the file is one that floorsweep wrote before it kept a register, and is unchanged."""
    try:
        if path.name == "trace.html" or path.match("order-*.html"):
            return _is_page(path.read_text("utf-8"))
        if path.name == "events.csv":
            return _is_log_of(path, path.with_name("trace.html").read_text("utf-8"))
        if path.name == "forecast.json":
            return _is_forecast(path.read_text("utf-8"))
    except (OSError, ValueError, LookupError, TypeError, RecursionError, csv.Error):
        pass  # ours can be read
    return False


def _is_page(text: str) -> bool:
    return _PAGE_HEAD in text[:400] and _PAGE_SCRIPT in text and text.endswith("</script>\n</body>\n</html>")


def _is_log_of(path: Path, page: str) -> bool:
    """A trace's page holds the same events as its log, so even one edited cell shows."""
    data, _ = json.JSONDecoder().raw_decode(page.rpartition(_TRACE_DATA)[2])
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    if header != data["columns"]:
        return False
    return [_as_shown(row) for row in rows] == [_as_shown(event) for event in data["events"]]


def _as_shown(event: list[Any]) -> list[Any]:
    """The page rounds the minute, and lacks the apostrophes that keep a spreadsheet from seeing formulas."""
    minute, *cells = event
    return [round(float(minute), 4), *(str(cell).lstrip("'") for cell in cells)]


def _is_forecast(text: str) -> bool:
    forecast = json.loads(text)
    if not {"format", "horizon", "metrics", "at_risk", "quality"} <= set(forecast):
        return False
    return forecast["command"] == "forecast" and text == json.dumps(forecast, indent=1)
