"""`trace` and `explain`: one replication of one design, looked at closely."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from floorsweep.agents.events import KINDS, event_from
from floorsweep.core.errors import InputError, SimulationError, shown
from floorsweep.core.factory import Factory
from floorsweep.core.kernel.codes import HORIZON, MINUTE, NONE, Duty, Note
from floorsweep.core.metrics import HEADLINE, MACHINE_STATES, Readings
from floorsweep.core.times import minutes, ticks
from floorsweep.sweep import charts
from floorsweep.sweep.bench import Bench, Laid, Stretch, Terms
from floorsweep.sweep.campaign import Campaign, Options
from floorsweep.sweep.causes import Cause, Tracer
from floorsweep.sweep.commands import design_in, design_lines
from floorsweep.sweep.diagram import diagram
from floorsweep.sweep.folder import HOME, Folder, slug
from floorsweep.sweep.recording import Decision, Recording, Steps, bits, typical_step, window_start
from floorsweep.sweep.records import as_text
from floorsweep.sweep.report import page
from floorsweep.sweep.space import Design
from floorsweep.sweep.study import Source, Study
from floorsweep.sweep.wording import subject

if TYPE_CHECKING:
    import pandas as pd

_DEFAULT_OPERATIONS = 150  # per station, in a trace's span
_MOST_ON_PAGE = 400_000  # notices
COLUMNS = ("minute", "event", "station", "machine", "worker", "order", "product")


@dataclass
class Scene:
    """A design and a replication, from a study file or from a result folder."""

    study: Study
    design: Design
    terms: Terms
    replication: int
    title: str
    out: Path

    @classmethod
    def of(
        cls,
        source: Source,
        design: int | str | None,
        replication: int | None,
        settings: Mapping[str, Any] | None,
        out: str | PathLike[str] | None,
    ) -> "Scene":
        if isinstance(source, Mapping) or not Path(source).is_dir():
            if design is not None:
                raise InputError("--design is for a result folder. With a study file, choose the design with --set.")
            study = Study(source, settings)
            with Campaign.scratch(study, Options(workers=1)) as campaign:
                terms = campaign.terms
            title = f"{study.name}, replication {replication or 0}"
            return cls(
                study, study.base, terms, replication or 0, title, Path(out or HOME / f"{slug(study.name)}-trace")
            )
        folder = Folder(Path(source))
        if settings:
            raise InputError(f"--set would not replay {source}. Use it with {folder.path / 'study' / 'study.yaml'}.")
        study, summary = folder.study(), folder.read("result.json")
        warmup, reported = folder.manifest().get("terms", (0, ()))
        found = (
            (summary.get(design) if isinstance(design, str) else subject(summary) if design is None else None)
            if summary
            else None
        )
        if isinstance(design, str) and not found:
            raise InputError(f"{source} has no design {shown(design)}. Give best, base or a number from designs.csv.")
        number = int(found["design"] if found else design or 0)
        point = design_of(folder, study, number)
        replication = (found or {}).get("first_replication", 0) if replication is None else replication
        title = f"{study.name}, design {number}, replication {replication}"
        return cls(
            study,
            point,
            Terms(warmup, tuple(reported)),
            replication,
            title,
            Path(out or folder.path / f"trace-{number}-{replication}"),
        )

    @cached_property
    def laid(self) -> Laid:
        bench = Bench(self.study)
        if not isinstance(self.study.base_model, Factory):
            if failure := bench.run([Stretch(self.design, self.replication, 1)], self.terms)[0].failure:
                raise SimulationError(failure.message)
            raise InputError(
                "this replication ran well, and a `model` has no floor to show. Trace a study with `stations`."
            )
        return bench.whole(self.design, self.terms)


def design_of(folder: Folder, study: Study, number: int) -> Design:
    """Design 0, and the one design of `simulate`, are the study as written."""
    if number == 0 or folder.manifest()["command"] == "simulate":
        return study.base
    table = next(
        (path for path in (folder.path / "designs.csv", folder.path / "parts" / "designs") if path.exists()), None
    )
    if table is None or number not in (rows := design_lines(table, {number})):
        raise InputError(f"{folder.path} has no design {number}. Take a number from its designs.csv.")
    return design_in(study, rows[number])


def _minutes(times: Any) -> list[float]:
    return (np.asarray(times) / MINUTE).round(4).tolist()  # type: ignore[no-any-return]


def option_text(option: Any) -> str:
    what = f"order {option.order} ({option.product})" if option.kind == "job" else option.kind
    return f"{what} at {option.station}"


class Trace:
    def __init__(self, scene: Scene, start: float | str | None, end: float | str | None) -> None:
        self.scene, laid = scene, scene.laid
        span = typical_step(laid, min(_DEFAULT_OPERATIONS * len(laid.factory.plant.stations), 4000))
        first = window_start(laid) if start is None else ticks(minutes(start))
        if start is None and end is None:  # a replication that fails is shown up to its failure
            rehearsal = Recording(laid, scene.replication, kinds=0)
            rehearsal.advance(HORIZON)
            first = max(rehearsal.now - span, 0) if rehearsal.failure else min(first, rehearsal.now)
            span += MINUTE * bool(rehearsal.failure)
            self.failure = rehearsal.failure
        elif start is None and end is not None and ticks(minutes(end)) <= first:
            first = 0
        last = first + span if end is None else ticks(minutes(end))
        if last <= first:
            raise InputError(f"--to {end} is not after --from {start}. Give a later one.")
        self.recording = Recording(laid, scene.replication, with_decisions=True).skip_to(first)
        if self.recording.is_over and not self.recording.failure:
            raise InputError(
                f"the replication ends at minute {self.recording.now / MINUTE:,.6g}. Give an earlier --from."
            )
        self.recording.record(last, max((last - first) // 200, 1), _MOST_ON_PAGE)
        self.failure = self.failure or self.recording.failure
        self.start, self.end = min(first, self.recording.end) / MINUTE, self.recording.end / MINUTE
        self.is_cut = self.recording.end < last and not self.recording.is_over
        self.decisions = self.recording.decisions
        self.page, folder = scene.out / "trace.html", Folder(scene.out)
        folder.write("trace.html", self._html())
        text = io.StringIO()
        csv.writer(text).writerows(
            [COLUMNS, *([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows)]
        )
        folder.write("events.csv", text.getvalue().encode("utf-8-sig"))

    failure: str | None = None

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        names, notices = self.recording.names, self.recording.of(*KINDS.values())
        events = (event_from(notice, names) for notice in notices[notices["time"] >= self.recording.start].tolist())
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

    def _html(self) -> bytes:
        recording, names = self.recording, self.recording.names
        machines, workers = recording.histories(Note.MACHINE), recording.histories(Note.WORKER)

        def changes(steps: Steps) -> Steps:
            new = np.append(True, np.diff(steps.values) != 0)
            return Steps(steps.times[new], steps.values[new])

        def series(steps: Steps) -> list[Any]:
            return [_minutes(steps.times), steps.values.tolist()]

        moves = recording.of(Note.QUEUE, Note.START)
        moves, stations = moves[moves["time"] >= recording.start], []
        for index, name in enumerate(names.stations):
            own = moves[moves["station"] == index]
            steps = np.cumsum(np.append(recording.queues[index], np.where(own["kind"] == Note.QUEUE, 1, -1)))
            queue = steps - np.minimum(np.minimum.accumulate(steps), 0)  # endless supply starts without queueing
            mine = [
                series(changes(steps))
                for steps, (station, _) in zip(machines, names.machines, strict=True)
                if station == name
            ]
            stations.append({"queue": series(Steps(np.append(recording.start, own["time"]), queue)), "machines": mine})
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
                {"name": name, "duties": series(duties), "places": series(places)} for (_, name), duties, places in crew
            ],
            "events": [(round(row[0], 4), *row[1:]) for row in self.rows],
        }
        timeline = self._timeline([*map(changes, machines)], [*map(changes, workers)])
        scope = f"Minutes {self.start:,.6g} to {self.end:,.6g}. Choose another span with --from and --to."
        return page(
            "trace.html",
            title=self.scene.title,
            scope=scope,
            failure=self.failure,
            data=data,
            diagram=diagram(recording.factory),
            charts={"timeline": timeline},
        )


def _hover(decision: Decision) -> str:
    lines = [f"{decision.decider}, minute {decision.time / MINUTE:.4f}" + " (waits)" * (decision.chosen == NONE)]
    for place, option in enumerate(decision.options):
        if place < 6 or place == decision.chosen:
            lines.append(
                ("✔ " if place == decision.chosen else "   ")
                + option_text(option)
                + ("" if option.score is None else f": {option.score:.4g}")
            )
    return "<br>".join(map(charts.safe, lines + [f"of {len(decision.options)} options"] * (len(decision.options) > 6)))


@dataclass
class OrderStory:
    order: str
    sentence: str
    causes: Cause
    page: Path

    def to_dict(self) -> dict[str, Any]:
        return {"order": self.order, "summary": self.sentence, "page": str(self.page), **self.causes.to_dict()}


def explain_order(scene: Scene, order: str | int | None) -> OrderStory:
    """By default, of the order that was latest or, with none late, took longest."""
    laid = scene.laid
    outline = (
        Recording(laid, scene.replication, bits(Note.ARRIVE, Note.DELIVER))
        .skip_to(0)
        .record(HORIZON, typical_step(laid, 10_000))
    )
    arrivals, names = outline.of(Note.ARRIVE), outline.names
    delivered = dict(outline.of(Note.DELIVER)[["order", "time"]].tolist())
    floor = outline.run.block.root
    if order is None:
        counted = arrivals[(arrivals["time"] >= floor["opens"]) & (arrivals["time"] < max(floor["closes"], 1))]
        counted = (
            counted[[number in delivered or not floor["endless"] for number in counted["order"].tolist()]]
            if len(counted)
            else counted
        )
        if not len(counted):
            raise InputError("no order arrived in this replication's window. Give a longer `run.length`.")
        ends = np.array([delivered.get(number, outline.end) for number in counted["order"].tolist()])
        lateness = ends - counted["due"]
        chosen = counted[(lateness if lateness.max() > 0 else ends - counted["time"]).argmax()]
    else:
        matches = [row for row, number in enumerate(arrivals["order"].tolist()) if names.order(number) == str(order)]
        if not matches:
            known = (
                f"Its orders go from {names.order(arrivals['order'][0])} to {names.order(arrivals['order'][-1])}."
                if len(arrivals)
                else "It has none."
            )
            raise InputError(f"this replication has no order {shown(order)}. {known}")
        chosen = arrivals[matches[0]]
    number, arrival, due = int(chosen["order"]), int(chosen["time"]), int(chosen["due"])
    end, name = delivered.get(number, outline.end), names.order(number)
    recording = Recording(laid, scene.replication).skip_to(arrival).record(end + 1, end + 1 - arrival)
    tracer = Tracer(recording, number)
    causes = tracer.explain(arrival, end, int(chosen["station"]))
    causes.text = f"order {name}"
    fate = (
        f"was delivered at {end / MINUTE:,.1f}" if number in delivered else f"was not delivered by {end / MINUTE:,.1f}"
    )
    verdict = "" if due > HORIZON else f", {abs(end - due) / MINUTE:,.1f} min {'late' if end > due else 'early'}"
    sentence = f"Order {name} ({names.products[chosen['product']]}) arrived at minute {arrival / MINUTE:,.1f} and {fate}: {causes.minutes:,.1f} min{verdict}."
    if causes.parts:
        chain, cause = list[str](), causes
        while cause.parts:
            cause = max(cause.parts.values(), key=lambda part: part.minutes)
            chain.append(f"{cause.text.partition('. ')[2] if not chain else cause.text} ({cause.minutes:,.1f} min)")
        sentence += f" The largest part: {' → '.join(chain)}."
    figures = {
        "stages": charts.stages(tracer.stages, None if due > HORIZON else due / MINUTE),
        "causes": charts.causes(causes),
    }
    target = f"order-{slug(name)}.html"
    Folder(scene.out).write(
        target,
        page(
            "explain.html",
            title=f"Order {name}: {scene.title}",
            answer=sentence,
            lines=list(causes.lines()),
            charts=figures,
        ),
    )
    return OrderStory(name, sentence, causes, scene.out / target)


@dataclass
class DecisionStory:
    decision: Decision
    instead: int | None  # the option taken in the replay, from 1; 0 to wait
    metrics: dict[str, tuple[float, float]]  # as it went, and in the replay

    def to_dict(self) -> dict[str, Any]:
        found = self.decision
        facts = {
            "minute": found.time / MINUTE,
            "decider": found.decider,
            "chosen": found.chosen + 1,
            "instead": self.instead,
        }
        return {**facts, "options": [option._asdict() for option in found.options], "metrics": self.metrics}


def explain_decision(scene: Scene, time: float | str, nth: int, choose: int | None) -> DecisionStory:
    """The `nth` decision from `time` on. With `choose`, the replication is run again with that option taken."""
    laid, start = scene.laid, max(ticks(minutes(time) - 0.00005), 0)  # pages round to four decimals

    def recorded(overrule: tuple[int, int, int] | None = None) -> Recording:
        return Recording(laid, scene.replication, bits(Note.MENDING), True, overrule)

    recording, step = recorded().skip_to(start), typical_step(laid, 20)
    while len(recording.decisions) < nth and not recording.is_over:
        recording.advance(max(recording.now, start) + (step := 2 * step))
    if not 1 <= nth <= len(recording.decisions):
        raise InputError(
            f"from minute {time} on, there are {len(recording.decisions)} decisions with a choice. Give an earlier time."
        )
    decision = recording.decisions[nth - 1]
    if choose is None:
        return DecisionStory(decision, None, {})
    if not 0 <= choose <= len(decision.options):
        raise InputError(f"--choose {choose} is not an option. Give 1 to {len(decision.options)}, or 0 to wait.")
    readings, rows = Readings(laid.factory), []
    for run in (recorded(), recorded((decision.time, decision.nth, choose - 1))):
        run.advance(HORIZON)
        if run.failure:
            raise SimulationError(run.failure)
        rows.append(readings(run.run.simulation.results())[0])
    names = [name for name in readings.metrics.names if name in HEADLINE]
    return DecisionStory(
        decision,
        choose,
        {
            name: (float(rows[0][readings.metrics.place[name]]), float(rows[1][readings.metrics.place[name]]))
            for name in names
        },
    )
