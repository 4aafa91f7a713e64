"""What all charts share. They are Plotly figures as plain data, which spares the slow import of Plotly."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

Chart = dict[str, Any]  # a figure or a part of one, in Plotly's own format
BLUE = "#2563a8"
GREY = "#9aa5b1"
ORANGE = "#d9730d"
COLOURS = {
    # The states of a machine
    "busy": "#2e8b6b",
    "setup": "#3f8fd0",
    "down": "#cc3d3d",
    "blocked": "#eda221",
    "starved": "#d9dee4",
    "waiting": "#8d6cc4",
    "off": "#5f6b78",
    # The states of a worker
    "working": "#2e8b6b",
    "walking": "#3f8fd0",
    "idle": "#d9dee4",
    "away": "#5f6b78",
}
_AXIS = {"automargin": True, "gridcolor": "#edf0f3", "zeroline": False}


def safe(name: object) -> str:
    """Plotly reads tags in its labels, so every name goes in escaped."""
    return escape(str(name), quote=False)


def chart(data: list[Any], height: int, x: Chart | None = None, y: Chart | None = None, **layout: Any) -> Chart:
    """A figure of these traces. `x`, `y` and `layout` add to the usual axes and layout."""
    usual = {
        "height": height,
        "margin": {"l": 10, "r": 20, "t": 30, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 13},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        "xaxis": _AXIS | (x or {}),
        "yaxis": _AXIS | (y or {}),
    }
    return {"data": data, "layout": usual | layout}


def titled(text: str, **more: Any) -> Chart:
    """An axis with a title."""
    return {"title": {"text": safe(text), "standoff": 8}, **more}


def _shortened(name: str, longest: int) -> str:
    if len(name) <= longest:
        return name
    return f"{name[: longest // 2 - 2]}…{name[-longest // 2 :]}"


def rows_axis(names: Sequence[object], longest: int = 44) -> Chart:
    """An axis with a row for each name, from the top down."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [safe(_shortened(str(name), longest)) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "ticksuffix": " ",
    }


class TimeUnit(NamedTuple):
    name: str
    minutes: int


def time_unit(minutes: float) -> TimeUnit:
    """The unit that suits an axis of so many minutes."""
    if minutes > 4320:
        return TimeUnit("days", 1440)
    if minutes > 600:
        return TimeUnit("hours", 60)
    return TimeUnit("minutes", 1)


def banded(
    times: list[float], lows: Sequence[float], means: Sequence[float], highs: Sequence[float], names: tuple[str, str]
) -> list[Chart]:
    """The traces of a band, and of a line within it."""
    band_name, line_name = names
    band: Chart = {
        "x": times + times[::-1],
        "y": [*highs, *reversed(lows)],
        "name": band_name,
        "hoverinfo": "skip",
        "fill": "toself",
        "fillcolor": f"{BLUE}26",
        "mode": "none",
    }
    line: Chart = {"x": times, "y": list(means), "mode": "lines", "line": {"color": BLUE}, "name": line_name}
    return [band, line]
