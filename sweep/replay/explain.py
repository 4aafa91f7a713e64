"""`explain`: why an order was late, and what a decision's options were."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from floorsweep.core.analysis.metrics import HEADLINE, Readings
from floorsweep.core.errors import InputError, SimulationError, shown
from floorsweep.core.kernel.codes import HORIZON, TICKS_PER_MINUTE, Note
from floorsweep.core.times import minutes, ticks
from floorsweep.sweep.execution.time_scale import typical_step
from floorsweep.sweep.replay.causes import Cause, Tracer
from floorsweep.sweep.replay.replayer import Decision, Replayer
from floorsweep.sweep.replay.target import ReplayTarget
from floorsweep.sweep.reporting import charts
from floorsweep.sweep.reporting.report import page
from floorsweep.sweep.storage.folder import slug


@dataclass
class OrderStory:
    order: str
    sentence: str
    causes: Cause
    page: Path
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        facts = {"order": self.order, "summary": self.sentence, "page": str(self.page)}
        return {**facts, **self.causes.to_dict(), "warnings": self.warnings}


def _totals(stages: list[tuple[str, str, float, float]]) -> str:
    words = {
        "machine": "on machines",
        "queue": "in queues",
        "blocked": "blocked",
        "backlog": "in the backlog",
        "conveyor": "on conveyors",
    }
    sums = {text: sum(end - start for own, _, start, end in stages if own == kind) for kind, text in words.items()}
    return "In all: " + ", ".join(f"{time:,.1f} min {text}" for text, time in sums.items() if time) + "."


def _page_name(order: str | int) -> str:
    return f"order-{slug(str(order))}.html"


def explain_order(scene: ReplayTarget, order: str | int | None) -> OrderStory:
    """By default, of the order that was latest or, with none late, took longest."""
    if order is None:
        scene.reserve()  # the page's name is not known yet
    else:
        scene.reserve(_page_name(order))
    laid = scene.laid
    outline = (
        Replayer(laid, scene.replication, {Note.ARRIVE, Note.DELIVER})
        .skip_to(0)
        .record(HORIZON, typical_step(laid, 10_000))
    )
    arrivals, names = outline.of(Note.ARRIVE), outline.names
    deliveries = outline.of(Note.DELIVER)
    delivered = dict(zip(deliveries.order.tolist(), deliveries.time.tolist(), strict=True))
    floor = outline.run.block.root
    if order is None:
        counted = arrivals.where((arrivals.time >= floor["opens"]) & (arrivals.time < max(floor["closes"], 1)))
        if floor["endless"]:
            counted = counted.where(np.isin(counted.order, deliveries.order))
        if not len(counted):
            raise InputError("no order arrived in this replication's window. Give a longer `run.length`.")
        ends = np.array([delivered.get(number, outline.end) for number in counted.order.tolist()])
        lateness = ends - counted.due
        chosen = counted[(lateness if lateness.max() > 0 else ends - counted.time).argmax()]
    else:
        matches = [row for row, number in enumerate(arrivals.order.tolist()) if names.order(number) == str(order)]
        if not matches:
            known = (
                f"Its orders go from {names.order(arrivals.order[0])} to {names.order(arrivals.order[-1])}."
                if len(arrivals)
                else "It has none."
            )
            raise InputError(f"this replication has no order {shown(order)}. {known}")
        chosen = arrivals[matches[0]]
    number, arrival, due = int(chosen.order), int(chosen.time), int(chosen.due)
    end, name = delivered.get(number, outline.end), names.order(number)
    target = _page_name(name)
    folder = scene.reserve(target)
    recording = Replayer(laid, scene.replication).skip_to(arrival).record(end + 1, end + 1 - arrival)
    tracer = Tracer(recording, number)
    causes = tracer.explain(arrival, end, int(chosen.station))
    causes.text = f"order {name}"
    fate = (
        f"was delivered at {end / TICKS_PER_MINUTE:,.1f}"
        if number in delivered
        else f"was not delivered by {end / TICKS_PER_MINUTE:,.1f}"
    )
    verdict = (
        "" if due > HORIZON else f", {abs(end - due) / TICKS_PER_MINUTE:,.1f} min {'late' if end > due else 'early'}"
    )
    sentence = (
        f"Order {name} ({names.products[chosen.product]}) arrived at minute {arrival / TICKS_PER_MINUTE:,.1f} and "
        f"{fate}: {causes.minutes:,.1f} min{verdict}."
    )
    if causes.parts:
        chain, cause = list[str](), causes
        while cause.parts:
            cause = max(cause.parts.values(), key=lambda part: part.minutes)
            chain.append(f"{cause.text.partition('. ')[2] if not chain else cause.text} ({cause.minutes:,.1f} min)")
        sentence += f" The largest part: {' → '.join(chain)}."
    figures = {
        "stages": charts.stages(tracer.stages, None if due > HORIZON else due / TICKS_PER_MINUTE),
        "causes": charts.causes(causes),
    }
    folder.write(
        target,
        page(
            "explain.html",
            title=f"Order {name}: {scene.title}",
            warnings=scene.warnings,
            answer=sentence,
            totals=_totals(tracer.stages),
            lines=list(causes.lines()),
            charts=figures,
        ),
    )
    return OrderStory(name, sentence, causes, scene.out / target, scene.warnings)


@dataclass
class DecisionStory:
    decision: Decision
    instead: int | None  # the option taken in the replay, from 1; 0 to wait
    metrics: dict[str, tuple[float, float]]  # as it went, and in the replay
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        found = self.decision
        facts = {
            "minute": found.time / TICKS_PER_MINUTE,
            "decider": found.decider,
            "chosen": found.chosen + 1,
            "instead": self.instead,
        }
        options = [option._asdict() for option in found.options]
        return {**facts, "options": options, "metrics": self.metrics, "warnings": self.warnings}


def explain_decision(scene: ReplayTarget, time: float | str, nth: int, choose: int | None) -> DecisionStory:
    """The `nth` decision from `time` on. With `choose`, the replication is run again with that option taken."""
    laid, start = scene.laid, max(ticks(minutes(time) - 0.00005), 0)  # pages round to four decimals

    def recorded(overrule: tuple[int, int, int] | None = None) -> Replayer:
        return Replayer(laid, scene.replication, {Note.MENDING}, True, overrule)

    recording, step = recorded().skip_to(start), typical_step(laid, 20)
    while len(recording.decisions) < nth and not recording.is_over:
        recording.advance(max(recording.now, start) + (step := 2 * step))
    if not 1 <= nth <= len(recording.decisions):
        raise InputError(
            f"from minute {time} on, there are {len(recording.decisions)} decisions with a choice. "
            "Give an earlier time."
        )
    decision = recording.decisions[nth - 1]
    if choose is None:
        return DecisionStory(decision, None, {}, scene.warnings)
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
        scene.warnings,
    )
