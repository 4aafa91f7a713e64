"""The bottleneck of a design: the thing whose relief helps most, found by simulating a little more of each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from floorsweep.core.analysis.metrics import GROWTH, Metrics, kind
from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.bounds import Capacity, capacity
from floorsweep.core.capacity.pace import python_slowdown
from floorsweep.core.errors import dotted
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import WEEK
from floorsweep.sweep.analysis.bottleneck.gains import Changes, Race, Runner
from floorsweep.sweep.analysis.bottleneck.reliefs import Relief, Reliefs, joined
from floorsweep.sweep.analysis.bottleneck.screening import Screen
from floorsweep.sweep.execution.context import RunContext, Summary, figure
from floorsweep.sweep.study.space import Design

_DELIVERY = ("delivery_time", "delivery_time_p95", "on_time", "tardiness", "makespan")
_KEEPS_UP = 0.95  # of demand: a plant that makes this much has too little throughput to gain for a ranking
# Work is counted in operations of the kernel, of which a core does about ten million a second.
_FREE_WORK = 2_000_000  # which even the smallest study may spend
_WANTED = 48  # replications, with which a ranking is usually clear
_FEWEST_REPLICATIONS = 4  # of each relief, in the first round
_MOST_REPLICATIONS = 20
_FEWEST_RELIEFS = 4
_MOST_RELIEFS = 40
_SHORTEST_WINDOW = 5_000  # orders


@dataclass(frozen=True)
class Subject:
    """The design that a result is about."""

    design: Design
    changes: Changes  # which make it of the study as written
    factory: Factory
    facts: Mapping[str, Any]  # its part of the result
    metrics: Metrics
    rows: Floats
    first: int  # the number of its first replication

    @cached_property
    def capacity(self) -> Capacity:
        return capacity(self.factory)

    @cached_property
    def means(self) -> dict[str, float]:
        return {name: found["mean"] or 0.0 for name, found in self.facts["metrics"].items()}

    def column(self, name: str) -> Floats:
        return self.rows[:, self.metrics.place[name]]


def judged_metric(context: RunContext, subject: Subject) -> str:
    """Throughput where the plant sets it. Where demand does, the delivery figure that the study cares about."""
    factory = subject.factory
    if factory.plant.demand.is_endless:
        return "throughput"
    is_overloaded = subject.facts["status"] == "overloaded" and not factory.book
    if is_overloaded and subject.means["throughput"] < _KEEPS_UP * (subject.capacity.demand or 0):
        return "throughput"
    aimed = [name for goal in context.objectives.goals for name in goal.metrics]
    aimed += [limit["metric"] for limit in subject.facts.get("constraints", []) if limit["verdict"] == "misses"]
    for name in aimed:
        if name in subject.metrics.names and kind(name) in _DELIVERY and _leaves_room(subject, name):
            return name
    if factory.book and np.ptp(factory.book.arrivals) == 0:
        return "makespan"
    return "delivery_time"


def _leaves_room(subject: Subject, metric: str) -> bool:
    """Whether most replications could improve on it. Lateness that is rare, or certain, tells no reliefs apart."""
    values = subject.column(metric)
    has_room = values > 0
    if kind(metric) == "on_time":
        has_room &= values < 1
    return bool(has_room.mean() > 0.5)


def _work(subject: Subject, warmup: float) -> float:
    """Of one replication, by arithmetic: a stopwatch would make the answer depend on the machine."""
    factory = subject.factory
    window = float(subject.column("window").mean())
    parts = subject.means["throughput"] / 60 * window + max(float(subject.column(GROWTH).mean()), 0)
    length = factory.plant.run.length
    if length:
        parts *= 1 + warmup / length.amount
    work = parts * subject.capacity.operations + 20 * len(factory.plant.stations) + 100
    if any(policy.sort_by is None for policy in factory.policies):  # each choice then looks at the whole queue
        work *= 1 + max(subject.means[f"stations.{name}.queue"] for name in factory.plant.stations) / 10
    return work * python_slowdown(factory)


def _layout_work(factory: Factory) -> float:
    steps = sum(len(factory.route(name)) for name in factory.products)
    return 10_000 + 1000 * len(factory.plant.stations) + 300 * steps


class Effort(NamedTuple):
    """What the ranking may spend."""

    replications: int
    layout: float  # the cost of laying a plant out, in replications
    length: float | None = None  # a window shorter than the study's, in its unit


def _effort(context: RunContext, subject: Subject, own: int) -> Effort:
    """Twice a small study's `own` replications, half a large one's, and a tenth of a search's."""
    factory = subject.factory
    work = _work(subject, context.conditions.warmup)
    layout = _layout_work(factory) / work
    share = 0.5 if context.command == "simulate" else 0.1
    fewest = _FEWEST_RELIEFS * min(own, _FEWEST_REPLICATIONS)
    replications = max(share * own, min(2 * own, _WANTED), fewest)
    if not factory.runs_code:  # whose cost is unknown
        replications = max(replications, _FREE_WORK / work)
    length = _shorter_window(subject, context.conditions.warmup, replications / _WANTED)
    if length is None or factory.plant.run.length is None:
        return Effort(int(replications), layout)
    saving = (context.conditions.warmup + factory.plant.run.length.amount) / (context.conditions.warmup + length)
    return Effort(int(replications * saving), layout * saving, length)


def _has_dates(factory: Factory) -> bool:
    """Whether one part of the window differs from another by more than chance and shifts."""
    plant = factory.plant
    for station in plant.stations.values():
        starts = [failure.age for failure in station.failures] + [work.first for work in station.maintenance]
        if station.outages or any(start is not None for start in starts):
            return True
    return bool(factory.book or plant.demand.opening_wip or any(link.closures for link in plant.paths))


def _shorter_window(subject: Subject, warmup: float, share: float) -> float | None:
    """For a study of a few long replications: a window at about `share` of the cost, since intervals need several."""
    factory = subject.factory
    plant = factory.plant
    length = plant.run.length
    if length is None or factory.runs_code or _has_dates(factory):
        return None
    fewest = length.amount * _SHORTEST_WINDOW / max(float(subject.column("orders").mean()), 1)
    shorter = max(share * (warmup + length.amount) - warmup, warmup, fewest)
    unit = WEEK if plant.shifts and not length.in_orders else 1
    shorter = unit * math.ceil(shorter / unit)
    return shorter if shorter < length.amount / 2 else None


def _base(context: RunContext, subject: Subject, metric: str, effort: Effort) -> Runner:
    """The design itself. Its replications serve again, unless the window is another."""
    changes = dict(subject.changes)
    run = subject.factory.plant.run
    if metric == "throughput":  # which is settled when the window closes
        changes["run", "drain"] = 0
    if effort.length and run.length:
        changes["run", "length"] = f"{effort.length:.0f} orders" if run.length.in_orders else effort.length
        return Runner(changes)
    assert context.study.readings
    return Runner(
        changes, [subject.rows[:, [subject.metrics.place[c] for c in context.study.readings.metrics.columns]]]
    )


def _first_round(effort: Effort, hopeful: int) -> tuple[int, int]:
    """How many reliefs to try, and how often each. That takes about half of the allowance."""
    half = effort.replications / 2
    reliefs = int(np.clip(half // (_FEWEST_REPLICATIONS + effort.layout), _FEWEST_RELIEFS, _MOST_RELIEFS))
    reliefs = max(min(reliefs, hopeful), 1)
    count = int(np.clip(half // reliefs, _FEWEST_REPLICATIONS, _MOST_REPLICATIONS))
    return reliefs, int(np.clip(effort.replications // reliefs, 1, count))


def _gain(race: Race, runner: Runner) -> Summary:
    pairs = min(runner.count, race.base.count)
    return {**figure(*race.gain(runner)), "before": race.level(pairs), "replications": pairs}


def _entry(relief: Relief, race: Race, runner: Runner, is_contender: bool) -> Summary:
    return {
        **relief.key._asdict(),
        **_gain(race, runner),
        "added": relief.added,
        "set": {dotted(place): value for place, value in relief.changes.items()},
        "contender": is_contender,
    }


def _verdict(race: Race, contenders: list[Runner]) -> str:
    if not contenders:
        return "none"
    if not race.gain(contenders[0]).is_clear:
        return "unclear"
    return "clear" if len(contenders) == 1 else "tie"


def _together(race: Race, tightest: list[Relief], count: int) -> Summary | None:
    """Relieve the most loaded things all at once. They limit together if that gains far more than any one does."""
    if len(tightest) < 2 or race.base.failure:
        return None
    runner = Runner(joined(tightest))
    race.extend([runner], count)
    if runner.failure or race.base.failure:
        return None
    gain = race.gain(runner)
    alone = max((race.gain(single).mean for single in race.sound), default=0)
    # Waits at several stations simply add up, whereas throughput is that of the slowest.
    expected = alone if race.metric == "throughput" else alone * len(tightest)
    if not gain.mean - gain.half_width > max(2 * expected, race.negligible):
        return None
    return {"of": [relief.key._asdict() for relief in tightest], **_gain(race, runner)}


def rank(context: RunContext, subject: Subject, own: int) -> Summary:
    """The ranking's part of `floor` in result.json. `own` is the number of replications that the study ran."""
    metric = judged_metric(context, subject)
    screen = Screen(subject.factory, subject.capacity, subject.means, by_throughput=metric == "throughput")
    reliefs = list(Reliefs(subject.factory))
    hopeful = screen.likeliest_first(reliefs)
    # With nothing to try, the most loaded station is tried all the same, so that the ranking has a first entry.
    candidates = hopeful or [max((relief for relief in reliefs if relief.kind == "station"), key=screen.load)]

    effort = _effort(context, subject, own)
    tried, count = _first_round(effort, len(candidates))
    relief_of = {Runner(relief.changes): relief for relief in candidates[:tried]}
    base = _base(context, subject, metric, effort)
    race = Race(context, metric, base, list(relief_of), subject.first, effort.replications, effort.layout)
    race.run(count)

    contenders = race.contenders()
    return {
        "metric": metric,
        "verdict": _verdict(race, contenders),
        "bottlenecks": [_entry(relief_of[runner], race, runner, runner in contenders) for runner in race.ranking()],
        "together": _together(race, screen.tightest(reliefs), count),
        "failed": [relief.key._asdict() | {"status": run.failure} for run, relief in relief_of.items() if run.failure],
        "not_tried": [relief.key._asdict() for relief in candidates[tried:]],
        "cannot_help": len(reliefs) - len(candidates),
        "runs": race.spent,
        "length": effort.length,
    }
