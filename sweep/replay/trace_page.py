"""A trace's page: the data that its script animates, and the timeline."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from floorsweep.core.analysis.metrics import MACHINE_STATES
from floorsweep.core.kernel.codes import NONE, TICKS_PER_MINUTE, Duty, Share
from floorsweep.sweep.replay.decisions import Decision
from floorsweep.sweep.replay.history import FloorHistory, History
from floorsweep.sweep.replay.replayer import Replayer
from floorsweep.sweep.replay.trace_events import COLUMNS, TraceEvent
from floorsweep.sweep.reporting.charts import COLOURS, Chart, chart, rows_axis, safe, titled
from floorsweep.sweep.reporting.diagram import diagram
from floorsweep.sweep.reporting.page import page

_DECIMALS = 4  # of a minute
_MOST_DECISIONS = 5000  # on the timeline
_MOST_OPTIONS = 6  # in a decision's tooltip, besides the one chosen
_MACHINE_BARS = dict(enumerate(MACHINE_STATES))
_WORKER_BARS: dict[int, str] = {Duty.WORKING: "busy", Duty.WALKING: "walking", Duty.IDLE: "starved", Duty.AWAY: "off"}
_LEGEND = {"busy": "busy / working", "starved": "starved / idle"}


def trace_page(
    replayer: Replayer,
    *,
    title: str,
    start: float,
    end: float,
    events: list[TraceEvent],
    failure: str | None,
    warnings: list[str],
) -> bytes:
    """`start` and `end` are in minutes."""
    history = FloorHistory(replayer)
    states_by_station = _machine_states(replayer, history)
    stations = [
        {"queue": _series(queue), "machines": [_series(states) for states in machines]}
        for queue, machines in zip(history.queues, states_by_station, strict=True)
    ]
    workers = [
        {"name": worker.name, "duties": _series(duties), "places": _series(places)}
        for worker, duties, places in zip(replayer.names.workers, history.duties, history.worker_stations, strict=True)
    ]
    data = {
        "start": start,
        "end": end,
        "states": MACHINE_STATES,
        "colours": COLOURS,
        "columns": COLUMNS,
        "stations": stations,
        "workers": workers,
        "events": [[round(event.minute, _DECIMALS), *event.cells()[1:]] for event in events],
    }
    machine_states = [states for machines in states_by_station for states in machines]
    duties = [own.without_repeats() for own in history.duties]
    return page(
        "trace.html",
        title=title,
        scope=f"Minutes {start:,.6g} to {end:,.6g}. Choose another span with --from and --to.",
        warnings=warnings,
        failure=failure,
        data=data,
        diagram=diagram(replayer.factory),
        charts={"timeline": _timeline(replayer, machine_states, duties, start, end)},
    )


def _minutes(times: ArrayLike) -> list[float]:
    rounded: list[float] = (np.asarray(times) / TICKS_PER_MINUTE).round(_DECIMALS).tolist()
    return rounded


def _series(history: History) -> tuple[list[float], list[int]]:
    return _minutes(history.times), history.values.tolist()


def _machine_states(replayer: Replayer, history: FloorHistory) -> list[list[History]]:
    """For each station, the states in which its machines are shown."""
    remaining = iter(history.machine_states)
    shown = []
    for station, queue in zip(replayer.factory.plant.stations.values(), history.queues, strict=True):
        machines = list(islice(remaining, station.machines))
        if station.crew and not station.batch:
            machines = _with_unattended(machines, queue)
        shown.append([states.without_repeats() for states in machines])
    return shown


def _with_unattended(machines: list[History], queue: History) -> list[History]:
    """Show as waiting those idle machines for which there is a job, as the metrics do."""
    times = np.unique(np.concatenate([history.times for history in (queue, *machines)]))
    states = np.array([history.at_each(times) for history in machines])
    is_idle = states == Share.IDLE
    has_job = is_idle.cumsum(axis=0) <= queue.at_each(times)
    return [History(times, own) for own in np.where(is_idle & has_job, Share.WAITING, states)]


def _timeline(replayer: Replayer, machines: list[History], workers: list[History], start: float, end: float) -> Chart:
    """A row for each machine, then one for each worker."""
    labels = _row_labels(replayer)
    thickness = 16 if len(labels) < 30 else 10
    rows = [(states, _MACHINE_BARS) for states in machines] + [(duties, _WORKER_BARS) for duties in workers]
    return chart(
        [*_bars(rows, replayer.end, thickness), _decision_marks(replayer)],
        100 + (thickness + 8) * len(labels),
        titled("Minute", range=[start, end]),
        rows_axis(labels) | {"fixedrange": True},
        hovermode="closest",
    )


def _row_labels(replayer: Replayer) -> list[str]:
    stations = replayer.factory.plant.stations
    labels = []
    for machine in replayer.names.machines:
        if stations[machine.station].machines == 1:
            labels.append(machine.station)
        else:
            labels.append(f"{machine.station} {machine.number}")
    return labels + [worker.name for worker in replayer.names.workers]


def _bars(rows: Sequence[tuple[History, dict[int, str]]], end: int, thickness: int) -> list[dict[str, object]]:
    """One thick line for each state, broken between its bars. Plotly draws that far faster than as many bars."""
    xs: dict[str, list[float | None]] = defaultdict(list)
    ys: dict[str, list[int | None]] = defaultdict(list)
    for row, (history, states) in enumerate(rows):
        edges = _minutes(np.append(history.times, end))
        for value, left, right in zip(history.values.tolist(), edges, edges[1:], strict=False):
            if value != NONE:
                xs[states[value]] += [left, right, None]
                ys[states[value]] += [row, row, None]
    return [
        {
            "x": xs[state],
            "y": ys[state],
            "mode": "lines",
            "name": _LEGEND.get(state, state),
            "line": {"color": COLOURS[state], "width": thickness, "simplify": False},
            "hoverinfo": "x+name",
        }
        for state in xs
    ]


def _decision_marks(replayer: Replayer) -> dict[str, object]:
    """A station's are drawn above its first machine."""
    machines = replayer.names.machines
    first_rows = {machine.station: row for row, machine in enumerate(machines) if machine.number == 1}
    decisions = replayer.decisions[:_MOST_DECISIONS]
    rows = [
        first_rows[decision.decider] if decision.worker == NONE else len(machines) + decision.worker
        for decision in decisions
    ]
    return {
        "x": _minutes([decision.time for decision in decisions]),
        "y": [row - 0.38 for row in rows],
        "mode": "markers",
        "name": "decision",
        "marker": {"symbol": "diamond", "size": 5, "color": "#1f2933"},
        "text": [_tooltip(decision) for decision in decisions],
        "hoverinfo": "text",
    }


def _tooltip(decision: Decision) -> str:
    heading = f"{decision.decider}, minute {decision.minute:.{_DECIMALS}f}"
    if decision.waited:
        heading += " (waits)"
    lines = [heading]
    for index, option in enumerate(decision.options):
        is_chosen = index == decision.chosen
        if is_chosen or index < _MOST_OPTIONS:
            mark = "✔ " if is_chosen else "   "
            score = "" if option.score is None else f": {option.score:.4g}"
            lines.append(f"{mark}{option.text}{score}")
    if len(decision.options) > _MOST_OPTIONS:
        lines.append(f"of {len(decision.options)} options")
    return "<br>".join(safe(line) for line in lines)
