"""Plotly figures, as plain data. Plotly reads tags in its labels, so every name goes in escaped."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from floorsweep.core.analysis.metrics import MACHINE_STATES, WORKER_STATES
from floorsweep.sweep.reporting.bottleneck_wording import label
from floorsweep.sweep.reporting.wording import differences_text, goal_text, products, value_text

Chart = dict[str, Any]
Figures = Mapping[str, Mapping[str, Any]]
BLUE, GREY, ORANGE = "#2563a8", "#9aa5b1", "#d9730d"
COLOURS = {
    **{"busy": "#2e8b6b", "setup": "#3f8fd0", "down": "#cc3d3d", "blocked": "#eda221"},
    **{"starved": "#d9dee4", "waiting": "#8d6cc4", "off": "#5f6b78"},
    **{"working": "#2e8b6b", "walking": "#3f8fd0", "idle": "#d9dee4", "away": "#5f6b78"},
}


def safe(name: object) -> str:
    return escape(str(name), quote=False)


def chart(data: list[Any], height: int, x: Any = None, y: Any = None, **layout: Any) -> Chart:
    axis = {"automargin": True, "gridcolor": "#edf0f3", "zeroline": False}
    frame = {
        "height": height,
        "margin": {"l": 10, "r": 20, "t": 30, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 13},
    }
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "traceorder": "normal"}
    return {
        "data": data,
        "layout": frame | {"legend": legend, "xaxis": axis | (x or {}), "yaxis": axis | (y or {})} | layout,
    }


def titled(text: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": safe(text), "standoff": 8}, **more}


def _shortened(name: str, longest: int) -> str:
    if len(name) <= longest:
        return name
    return f"{name[: longest // 2 - 2]}…{name[-longest // 2 :]}"


def rows_axis(names: Sequence[object], longest: int = 44) -> dict[str, Any]:
    texts = [safe(_shortened(str(name), longest)) for name in names]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": texts,
        "range": [len(names) - 0.5, -0.5],
        "showgrid": False,
        "ticksuffix": " ",
    }


def _bars(
    figures: Sequence[Mapping[str, Any]], name: str, colour: Any, errors: bool = True, **more: Any
) -> dict[str, Any]:
    half_widths = [figure["half_width"] or 0 for figure in figures]
    bars: Chart = {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "x": [f["mean"] for f in figures],
        "y": list(range(len(figures))),
    }
    bars |= {"marker": {"color": colour}, "customdata": half_widths}
    return bars | ({"error_x": {"array": half_widths, "thickness": 1.2, "color": "#333"}} if errors else {}) | more


_SHARE_HOVER = "%{x:.1%} ± %{customdata:.1%}"


def shares(metrics: Figures, group: str, names: Sequence[str]) -> Chart:
    states = MACHINE_STATES if group == "stations" else WORKER_STATES
    columns = {state: [metrics[f"{group}.{name}.{state}"] for name in names] for state in states}
    data = [
        _bars(figures, state, COLOURS[state], False, hovertemplate=_SHARE_HOVER)
        for state, figures in columns.items()
        if any(f["mean"] for f in figures)
    ]
    height = 80 + len(names) * (26 if len(names) < 25 else 15)
    return chart(
        data,
        height,
        {"tickformat": ".0%", "range": [0, 1]},
        rows_axis(names),
        barmode="stack",
        bargap=0.25,
        showlegend=True,
    )


def bottlenecks(ranking: Sequence[Mapping[str, Any]], title: str, unit: str) -> Chart:
    """The gain of each relief. Those that may be the best are orange."""
    top = ranking[:10]
    colours = [ORANGE if entry["contender"] else GREY for entry in top]
    hover = _SHARE_HOVER if unit == "share" else "%{x:,.4~g} ± %{customdata:,.2~g}"
    bars = _bars(top, "", colours, hovertemplate=hover)
    gains = titled(title, zeroline=True, rangemode="tozero")
    if unit == "share":
        gains["tickformat"] = "~%"
    names = [f"{label(entry)}: {entry['added']}" for entry in top]
    return chart([bars], 100 + 26 * len(top), gains, rows_axis(names, longest=64))


def delivery(metrics: Figures, base: Figures | None) -> Chart | None:
    names = products(metrics)[:30]
    prefixes = ["", *(f"products.{name}." for name in names if len(names) > 1)]
    series = [("mean, as written", base, "delivery_time", GREY)] * bool(base)
    series += [("mean", metrics, "delivery_time", BLUE), ("95th percentile", metrics, "delivery_time_p95", "#a9c8ea")]
    hover = "%{x:,.1f} ± %{customdata:,.1f} min"
    data = [
        _bars([source[prefix + metric] for prefix in prefixes], title, colour, hovertemplate=hover)
        for title, source, metric, colour in series
        if source
    ]
    return chart(
        data,
        110 + len(prefixes) * 16 * len(data),
        titled("Delivery time (min)"),
        rows_axis(["all orders", *names][: len(prefixes)]),
    )


def time_unit(minutes: float) -> tuple[str, float]:
    return ("days", 1440) if minutes > 4320 else ("hours", 60) if minutes > 600 else ("minutes", 1)


def banded(
    times: list[float], lows: Sequence[float], means: Sequence[float], highs: Sequence[float], names: tuple[str, str]
) -> list[Chart]:
    band: Chart = {"x": times + times[::-1], "y": [*highs, *reversed(lows)], "name": names[0], "hoverinfo": "skip"}
    line = {"x": times, "y": list(means), "mode": "lines", "line": {"color": BLUE}, "name": names[1]}
    return [band | {"fill": "toself", "fillcolor": f"{BLUE}26", "mode": "none"}, line]


def wip(curve: Mapping[str, Any]) -> Chart:
    unit, size = time_unit(curve["minutes"][-1])
    times, pairs = (
        [minute / size for minute in curve["minutes"]],
        list(zip(curve["mean"], curve["half_width"], strict=True)),
    )
    lows, highs = zip(*((max(mean - half, 0), mean + half) for mean, half in pairs), strict=True)
    data = banded(times, lows, curve["mean"], highs, ("95% interval", "mean"))
    warmup = {
        "type": "rect",
        "x0": 0,
        "x1": curve["opens"] / size,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": "#00000010",
        "line": {"width": 0},
        "name": "warm-up",
        "showlegend": True,
    }
    return chart(
        data,
        300,
        titled(f"Time ({unit})"),
        titled("Jobs on the floor", rangemode="tozero"),
        shapes=[warmup] * bool(curve["opens"]),
    )


def progress(summary: Mapping[str, Any]) -> Chart | None:
    points, best = summary.get("progress"), summary.get("best")
    if not points or not best:
        return None
    line = {
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "mode": "lines+markers",
        "line": {"shape": "hv", "color": GREY},
        "marker": {"size": 4},
        "name": "the leader's estimate at the time",
    }
    goal = best["goals"][0]
    end = {
        "x": [summary["replications"]],
        "y": [goal["mean"]],
        "error_y": {"array": [goal["half_width"]]},
        "mode": "markers",
        "marker": {"color": BLUE, "size": 10},
        "name": "the winner, on fresh replications",
    }
    return chart([line, end], 320, titled("Replications"), titled(goal_text(summary["goals"][0]["name"])[:40]))


def front(summary: Mapping[str, Any]) -> Chart | None:
    if not summary.get("front"):
        return None

    def points(designs: Sequence[Mapping[str, Any]], name: str, colour: str) -> dict[str, Any]:
        trace: dict[str, Any] = {"mode": "markers", "name": name, "marker": {"color": colour, "size": 9}}
        for index, axis in enumerate("xy"):
            trace[axis] = [design["goals"][index]["mean"] for design in designs]
            trace[f"error_{axis}"] = {
                "array": [design["goals"][index]["half_width"] for design in designs],
                "thickness": 1,
            }
        return trace | {"text": [safe(f"design {d['design']}: {differences_text(d['params'], {})}") for d in designs]}

    base = [summary["base"]] if "goals" in summary.get("base", {}) else []
    return chart(
        [points(summary["front"], "Pareto front", BLUE), points(base, "as written", ORANGE)],
        400,
        *(titled(goal["name"][:50]) for goal in summary["goals"][:2]),
    )


def importance(variables: Sequence[Mapping[str, Any]]) -> Chart:
    top = variables[:12]
    bars = _bars(
        [{"mean": entry["share"], "half_width": 0} for entry in top], "", BLUE, False, hovertemplate="%{x:.0%}"
    )
    return chart(
        [bars],
        100 + 26 * len(top),
        titled("Share of the variation between designs", tickformat=".0%"),
        rows_axis([entry["variable"] for entry in top]),
    )


def effect(entry: Mapping[str, Any], of: str, span: Sequence[float]) -> Chart:
    is_choice = not all(isinstance(value, int | float) for value in entry["values"])
    values = [safe(value_text(value)[:14]) for value in entry["values"]] if is_choice else entry["values"]
    trace = {
        "x": list(range(len(values))) if is_choice else values,
        "y": entry["effects"],
        "mode": "markers" if is_choice else "lines+markers",
        "marker": {"color": BLUE, "size": 8},
    }
    ticks = {"tickvals": list(range(len(values))), "ticktext": values} if is_choice else {}
    return chart([trace], 260, titled(entry["variable"][-40:], **ticks), titled(goal_text(of)[:26], range=list(span)))
