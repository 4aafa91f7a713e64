"""The charts of report.html."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from floorsweep.core.analysis.metrics import MACHINE_STATES, WORKER_STATES
from floorsweep.sweep.reporting.bottleneck_wording import gain_title, label
from floorsweep.sweep.reporting.charts import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    Chart,
    banded,
    chart,
    rows_axis,
    safe,
    time_unit,
    titled,
)
from floorsweep.sweep.reporting.wording import differences_text, products, value_text
from floorsweep.sweep.results import (
    Bottleneck,
    DesignResult,
    Estimate,
    GoalName,
    OptimizeSummary,
    VariableImportance,
    WipCurve,
)
from floorsweep.sweep.results.naming import goal_text

_PALE_BLUE = "#a9c8ea"
_SHARE_HOVER = "%{x:.1%} ± %{customdata:.1%}"
_MOST_CANDIDATES = 10
_MOST_PRODUCTS = 30
_MOST_VARIABLES = 12


def _bars(estimates: Sequence[Estimate], name: str, colour: str | list[str], hover: str) -> Chart:
    """A bar in each row. `hover` can show the half-width as `customdata`."""
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "x": [estimate.mean for estimate in estimates],
        "y": list(range(len(estimates))),
        "marker": {"color": colour},
        "customdata": [estimate.half_width or 0 for estimate in estimates],
        "hovertemplate": hover,
    }


def _with_error_bars(bars: Chart) -> Chart:
    return bars | {"error_x": {"array": bars["customdata"], "thickness": 1.2, "color": "#333"}}


def time_shares(metrics: Mapping[str, Estimate], group: Literal["stations", "crews"], names: Sequence[str]) -> Chart:
    """The share of time that each station or crew spends in each state."""
    states = MACHINE_STATES if group == "stations" else WORKER_STATES
    traces = []
    for state in states:
        shares = [metrics[f"{group}.{name}.{state}"] for name in names]
        if any(share.mean for share in shares):
            traces.append(_bars(shares, state, COLOURS[state], _SHARE_HOVER))
    row_height = 26 if len(names) < 25 else 15
    return chart(
        traces,
        height=80 + len(names) * row_height,
        x={"tickformat": ".0%", "range": [0, 1]},
        y=rows_axis(names),
        barmode="stack",
        bargap=0.25,
        showlegend=True,
    )


def gains(bottleneck: Bottleneck, units: Mapping[str, str]) -> Chart:
    """The gain of each candidate for the bottleneck. Those that may be the best are orange."""
    unit = units[bottleneck.metric]
    candidates = bottleneck.bottlenecks[:_MOST_CANDIDATES]
    colours = [ORANGE if candidate.contender else GREY for candidate in candidates]
    axis = titled(gain_title(bottleneck.metric, unit), zeroline=True, rangemode="tozero")
    hover = "%{x:,.4~g} ± %{customdata:,.2~g}"
    if unit == "share":
        axis["tickformat"] = "~%"
        hover = _SHARE_HOVER
    bars = _with_error_bars(_bars(candidates, "", colours, hover))
    names = [f"{label(candidate)}: {candidate.added}" for candidate in candidates]
    return chart([bars], height=100 + 26 * len(candidates), x=axis, y=rows_axis(names, longest=64))


class _Series(NamedTuple):
    title: str
    metrics: Mapping[str, Estimate]
    metric: str
    colour: str


def delivery(metrics: Mapping[str, Estimate], base: Mapping[str, Estimate]) -> Chart:
    """Delivery times, of all orders and by product. `base` holds the metrics of the design as written, or nothing."""
    names = products(metrics)[:_MOST_PRODUCTS]
    if len(names) == 1:
        names = []
    prefixes = ["", *(f"products.{name}." for name in names)]
    all_series = [
        _Series("mean", metrics, "delivery_time", BLUE),
        _Series("95th percentile", metrics, "delivery_time_p95", _PALE_BLUE),
    ]
    if base:
        all_series.insert(0, _Series("mean, as written", base, "delivery_time", GREY))
    traces = []
    for series in all_series:
        times = [series.metrics[prefix + series.metric] for prefix in prefixes]
        bars = _bars(times, series.title, series.colour, "%{x:,.1f} ± %{customdata:,.1f} min")
        traces.append(_with_error_bars(bars))
    height = 110 + len(prefixes) * 16 * len(traces)
    return chart(traces, height, x=titled("Delivery time (min)"), y=rows_axis(["all orders", *names]))


def _warmup_shade(end: float) -> Chart:
    return {
        "type": "rect",
        "x0": 0,
        "x1": end,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": "#00000010",
        "line": {"width": 0},
        "name": "warm-up",
        "showlegend": True,
    }


def wip(curve: WipCurve) -> Chart:
    """The work in process over time, with its interval."""
    unit = time_unit(curve.minutes[-1])
    times = [minute / unit.minutes for minute in curve.minutes]
    lows = [max(mean - half_width, 0) for mean, half_width in zip(curve.mean, curve.half_width, strict=True)]
    highs = [mean + half_width for mean, half_width in zip(curve.mean, curve.half_width, strict=True)]
    return chart(
        banded(times, lows, curve.mean, highs, ("95% interval", "mean")),
        height=300,
        x=titled(f"Time ({unit.name})"),
        y=titled("Jobs on the floor", rangemode="tozero"),
        shapes=[_warmup_shade(curve.opens / unit.minutes)] if curve.opens else [],
    )


def progress(summary: OptimizeSummary, best: DesignResult) -> Chart:
    """How the estimate of the leading design changed during a search."""
    leader = {
        "x": [point.replications for point in summary.progress],
        "y": [point.estimate for point in summary.progress],
        "mode": "lines+markers",
        "line": {"shape": "hv", "color": GREY},
        "marker": {"size": 4},
        "name": "the leader's estimate at the time",
    }
    winner = {
        "x": [summary.replications],
        "y": [best.goals[0].mean],
        "error_y": {"array": [best.goals[0].half_width]},
        "mode": "markers",
        "marker": {"color": BLUE, "size": 10},
        "name": "the winner, on fresh replications",
    }
    goal = goal_text(summary.goals[0].name)
    return chart([leader, winner], height=320, x=titled("Replications"), y=titled(goal[:40]))


def _goal_points(designs: Sequence[DesignResult], name: str, colour: str) -> Chart:
    trace: Chart = {"mode": "markers", "name": name, "marker": {"color": colour, "size": 9}}
    for goal, axis in enumerate("xy"):
        estimates = [design.goals[goal] for design in designs]
        trace[axis] = [estimate.mean for estimate in estimates]
        trace[f"error_{axis}"] = {"array": [estimate.half_width for estimate in estimates], "thickness": 1}
    trace["text"] = [safe(f"design {design.design}: {differences_text(design.params, {})}") for design in designs]
    return trace


def front(goals: Sequence[GoalName], designs: Sequence[DesignResult], base: DesignResult | None) -> Chart:
    """The Pareto front and the design as written, on the first two goals."""
    written = [base] if base and base.goals else []
    traces = [_goal_points(designs, "Pareto front", BLUE), _goal_points(written, "as written", ORANGE)]
    return chart(traces, height=400, x=titled(goals[0].name[:50]), y=titled(goals[1].name[:50]))


def importance(variables: Sequence[VariableImportance]) -> Chart:
    """The share of the variation that each variable explains."""
    variables = variables[:_MOST_VARIABLES]
    shares = [Estimate(mean=variable.share, half_width=None) for variable in variables]
    return chart(
        [_bars(shares, "", BLUE, "%{x:.0%}")],
        height=100 + 26 * len(variables),
        x=titled("Share of the variation between designs", tickformat=".0%"),
        y=rows_axis([variable.variable for variable in variables]),
    )


def _effect(variable: VariableImportance, result_axis: Chart) -> Chart:
    trace: Chart = {"y": variable.effects, "marker": {"color": BLUE, "size": 8}}
    axis = titled(variable.variable[-40:])
    if all(isinstance(value, int | float) for value in variable.values):
        trace |= {"x": variable.values, "mode": "lines+markers"}
    else:
        places = list(range(len(variable.values)))
        trace |= {"x": places, "mode": "markers"}
        axis |= {"tickvals": places, "ticktext": [safe(value_text(value)[:14]) for value in variable.values]}
    return chart([trace], height=260, x=axis, y=result_axis)


def effects(variables: Sequence[VariableImportance], result: str) -> list[Chart]:
    """For each variable, its effect on the result of that name. The charts have the same scale."""
    values = [value for variable in variables for value in variable.effects]
    margin = 0.08 * (max(values) - min(values))
    result_axis = titled(goal_text(result)[:26], range=[min(values) - margin, max(values) + margin])
    return [_effect(variable, result_axis) for variable in variables]
