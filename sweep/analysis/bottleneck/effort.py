"""How much simulation the search for the bottleneck may spend."""

import math
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis.measures import GROWTH
from floorsweep.core.capacity.pace import python_slowdown
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import WEEK
from floorsweep.sweep.analysis.bottleneck.subject import Subject
from floorsweep.sweep.execution.context import RunContext

# Work is counted in operations of the kernel, of which a core does about ten million a second.
_FREE_WORK = 2_000_000  # which even the smallest study may spend
_WANTED = 48  # replications, with which a ranking is usually clear
_FEWEST_REPLICATIONS = 4  # of each relief, in the first round
_MOST_REPLICATIONS = 20
_FEWEST_RELIEFS = 4
_MOST_RELIEFS = 40
_SHORTEST_WINDOW = 5_000  # orders


def _work(subject: Subject, warmup: float) -> float:
    """Of one replication, by arithmetic: a stopwatch would make the answer depend on the machine."""
    factory = subject.factory
    window = float(subject.column("window").mean())
    parts = subject.means["throughput"] / 60 * window + max(float(subject.column(GROWTH).mean()), 0)
    length = factory.plant.run.length
    if length:
        parts *= 1 + warmup / length.amount
    work = parts * subject.capacity.operations + 20 * len(factory.plant.stations) + 100
    if any(policy.sort_by is None or policy.score for policy in factory.policies):  # a choice may read the whole queue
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


def effort_for(context: RunContext, subject: Subject, own: int) -> Effort:
    """Twice a small study's `own` replications, half a large one's, and a tenth of a search's."""
    factory = subject.factory
    warmup = context.conditions.warmup
    work = _work(subject, warmup)
    layout = _layout_work(factory) / work
    share = 0.5 if context.command == "simulate" else 0.1
    fewest = _FEWEST_RELIEFS * min(own, _FEWEST_REPLICATIONS)
    replications = max(share * own, min(2 * own, _WANTED), fewest)
    if not factory.runs_code:  # whose cost is unknown
        replications = max(replications, _FREE_WORK / work)
    length = _shorter_window(subject, warmup, replications / _WANTED)
    if length is None or factory.plant.run.length is None:
        return Effort(int(replications), layout)
    saving = (warmup + factory.plant.run.length.amount) / (warmup + length)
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


class FirstRound(NamedTuple):
    reliefs: int
    replications: int  # of each


def first_round(effort: Effort, hopeful: int) -> FirstRound:
    """How many of the `hopeful` reliefs to try, and how often each. That takes about half of the allowance."""
    half = effort.replications / 2
    reliefs = int(np.clip(half // (_FEWEST_REPLICATIONS + effort.layout), _FEWEST_RELIEFS, _MOST_RELIEFS))
    reliefs = max(min(reliefs, hopeful), 1)
    count = int(np.clip(half // reliefs, _FEWEST_REPLICATIONS, _MOST_REPLICATIONS))
    return FirstRound(reliefs, int(np.clip(effort.replications // reliefs, 1, count)))
