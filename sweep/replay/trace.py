"""`trace`: a replication as a timeline, an animated floor and an event log."""

import csv
import io
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from floorsweep.agents.events import KINDS, event_from
from floorsweep.core.analysis.metrics import MACHINE_STATES
from floorsweep.core.errors import InputError
from floorsweep.core.kernel.codes import HORIZON, NONE, TICKS_PER_MINUTE, Duty, Note, Share
from floorsweep.core.times import minutes, ticks
from floorsweep.sweep.execution.time_scale import typical_step, window_start
from floorsweep.sweep.replay.replayer import Decision, Replayer, Steps
from floorsweep.sweep.replay.target import ReplayTarget
from floorsweep.sweep.reporting import charts
from floorsweep.sweep.reporting.diagram import diagram
from floorsweep.sweep.reporting.report import page
from floorsweep.sweep.storage.result_tables import as_text

if TYPE_CHECKING:
    import pandas as pd

_DEFAULT_OPERATIONS = 150  # per station, in a trace's span
_MOST_ON_PAGE = 400_000  # notices
COLUMNS = ("minute", "event", "station", "machine", "worker", "order", "product")


def _minutes(times: Any) -> list[float]:
    return (np.asarray(times) / TICKS_PER_MINUTE).round(4).tolist()  # type: ignore[no-any-return]


def _changes(steps: Steps) -> Steps:
    new = np.append(True, np.diff(steps.values) != 0)
    return Steps(steps.times[new], steps.values[new])


def _series(steps: Steps) -> list[Any]:
    return [_minutes(steps.times), steps.values.tolist()]


def _unattended(machines: list[Steps], queue: Steps) -> list[Steps]:
    """Show as waiting those idle machines for which there is a job, as the metrics do."""
    times = np.unique(np.concatenate([steps.times for steps in (queue, *machines)]))
    jobs, *states = (
        steps.values[np.searchsorted(steps.times, times, side="right") - 1] for steps in (queue, *machines)
    )
    idle = np.array(states) == Share.IDLE
    return [Steps(times, own) for own in np.where(idle & (idle.cumsum(axis=0) <= jobs), Share.WAITING, states)]


def option_text(option: Any) -> str:
    what = f"order {option.order} ({option.product})" if option.kind == "job" else option.kind
    return f"{what} at {option.station}"


class Trace:
    def __init__(self, scene: ReplayTarget, start: float | str | None, end: float | str | None) -> None:
        folder = scene.reserve("trace.html", "events.csv")
        self.scene = scene
        self.warnings = scene.warnings
        laid = scene.laid
        self.failure: str | None = None
        span = typical_step(laid, min(_DEFAULT_OPERATIONS * len(laid.factory.plant.stations), 4000))
        first = window_start(laid) if start is None else ticks(minutes(start))
        if start is None and end is None:  # a replication that fails is shown up to its failure
            rehearsal = Replayer(laid, scene.replication, kinds=())
            rehearsal.advance(HORIZON)
            first = max(rehearsal.now - span, 0) if rehearsal.failure else min(first, rehearsal.now)
            span += TICKS_PER_MINUTE * bool(rehearsal.failure)
            self.failure = rehearsal.failure
        elif start is None and end is not None and ticks(minutes(end)) <= first:
            first = 0
        last = first + span if end is None else ticks(minutes(end))
        if last <= first:
            raise InputError(f"--to {end} is not after --from {start}. Give a later one.")
        self.recording = Replayer(laid, scene.replication, with_decisions=True).skip_to(first)
        if self.recording.is_over and not self.recording.failure:
            raise InputError(
                f"the replication ends at minute {self.recording.now / TICKS_PER_MINUTE:,.6g}. Give an earlier --from."
            )
        self.recording.record(last, max((last - first) // 200, 1), _MOST_ON_PAGE)
        self.failure = self.failure or self.recording.failure
        self.start, self.end = min(first, self.recording.end) / TICKS_PER_MINUTE, self.recording.end / TICKS_PER_MINUTE
        self.is_cut = self.recording.end < last and not self.recording.is_over
        self.decisions = self.recording.decisions
        self.page = scene.out / "trace.html"
        folder.write("trace.html", self._html())
        text = io.StringIO()
        csv.writer(text).writerows(
            [COLUMNS, *([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows)]
        )
        folder.write("events.csv", text.getvalue().encode("utf-8-sig"))

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        names, notices = self.recording.names, self.recording.of(*KINDS.values())
        events = (event_from(notice, names) for notice in notices.where(notices.time >= self.recording.start))
        return [
            (
                e.time,
                e.kind,
                e.station,
                e.machine or "",
                e.worker or "",
                "" if e.order is None else names.order(e.order),
                e.product or "",
            )
            for e in events
        ]

    @property
    def events(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows, columns=list(COLUMNS))

    def _timeline(self, machines: list[Steps], workers: list[Steps]) -> charts.Chart:
        names, stations = self.recording.names, self.recording.factory.plant.stations
        labels = [name if stations[name].machines == 1 else f"{name} {number}" for name, number in names.machines]
        labels += [name for _, name in names.workers]
        lines: dict[str, tuple[list[Any], list[Any]]] = {}
        for row, steps in enumerate([*machines, *workers]):
            states = MACHINE_STATES if row < len(machines) else [duty.name.lower() for duty in Duty]
            edges = _minutes(np.append(steps.times, self.recording.end))
            for state, begin, end in zip(steps.values.tolist(), edges, edges[1:], strict=False):
                if state != NONE:
                    xs, ys = lines.setdefault(
                        {"working": "busy", "idle": "starved", "away": "off"}.get(states[state], states[state]),
                        ([], []),
                    )
                    xs += [begin, end, None]
                    ys += [row, row, None]
        thick = 16 if len(labels) < 30 else 10
        titles = {"busy": "busy / working", "starved": "starved / idle"}
        data: list[Any] = [
            {
                "x": xs,
                "y": ys,
                "mode": "lines",
                "name": titles.get(state, state),
                "line": {"color": charts.COLOURS[state], "width": thick, "simplify": False},
                "hoverinfo": "x+name",
            }
            for state, (xs, ys) in lines.items()
        ]
        first_machine = {name: row for row, (name, number) in enumerate(names.machines) if number == 1}
        decisions = self.decisions[:5000]
        rows = [first_machine[d.decider] if d.row == NONE else len(machines) + d.row for d in decisions]
        marker = {"symbol": "diamond", "size": 5, "color": "#1f2933"}
        data.append(
            {
                "x": _minutes([d.time for d in decisions]),
                "y": [row - 0.38 for row in rows],
                "mode": "markers",
                "name": "decision",
                "marker": marker,
                "text": [_hover(d) for d in decisions],
                "hoverinfo": "text",
            }
        )
        return charts.chart(
            data,
            100 + (thick + 8) * len(labels),
            charts.titled("Minute", range=[self.start, self.end]),
            charts.rows_axis(labels) | {"fixedrange": True},
            hovermode="closest",
        )

    def _queues(self) -> list[Steps]:
        recording, queues = self.recording, []
        moves = recording.of(Note.QUEUE, Note.START)
        moves = moves.where(moves.time >= recording.start)
        for index, first in enumerate(recording.queues):
            own = moves.where(moves.station == index)
            levels = np.cumsum(np.append(first, np.where(own.kind == Note.QUEUE, 1, -1)))
            levels -= np.minimum(np.minimum.accumulate(levels), 0)  # endless supply starts without queueing
            queues.append(Steps(np.append(recording.start, own.time), levels))
        return queues

    def _html(self) -> bytes:
        recording, names = self.recording, self.recording.names
        histories, workers = iter(recording.histories(Note.MACHINE)), recording.histories(Note.WORKER)
        machines, stations = list[Steps](), []
        for station, queue in zip(recording.factory.plant.stations.values(), self._queues(), strict=True):
            own = [next(histories) for _ in range(station.machines)]
            machines += map(_changes, _unattended(own, queue) if station.crew and not station.batch else own)
            stations.append({"queue": _series(queue), "machines": [*map(_series, machines[-station.machines :])]})
        crew = zip(names.workers, workers, recording.histories(Note.WORKER, "station"), strict=True)
        data = {
            **{
                "start": self.start,
                "end": self.end,
                "states": MACHINE_STATES,
                "colours": charts.COLOURS,
                "columns": COLUMNS,
            },
            "stations": stations,
            "workers": [
                {"name": name, "duties": _series(duties), "places": _series(places)}
                for (_, name), duties, places in crew
            ],
            "events": [(round(row[0], 4), *row[1:]) for row in self.rows],
        }
        timeline = self._timeline(machines, [*map(_changes, workers)])
        scope = f"Minutes {self.start:,.6g} to {self.end:,.6g}. Choose another span with --from and --to."
        return page(
            "trace.html",
            title=self.scene.title,
            scope=scope,
            warnings=self.warnings,
            failure=self.failure,
            data=data,
            diagram=diagram(recording.factory),
            charts={"timeline": timeline},
        )


def _hover(decision: Decision) -> str:
    lines = [
        f"{decision.decider}, minute {decision.time / TICKS_PER_MINUTE:.4f}" + " (waits)" * (decision.chosen == NONE)
    ]
    for place, option in enumerate(decision.options):
        if place < 6 or place == decision.chosen:
            lines.append(
                ("✔ " if place == decision.chosen else "   ")
                + option_text(option)
                + ("" if option.score is None else f": {option.score:.4g}")
            )
    return "<br>".join(map(charts.safe, lines + [f"of {len(decision.options)} options"] * (len(decision.options) > 6)))
