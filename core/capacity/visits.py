"""How often a job passes each step of its route, with scrap and rework."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floorsweep.core.capacity.machining import JobKind
from floorsweep.core.model.factory import Factory, Route
from floorsweep.core.model.plant import Option


class Outcome(NamedTuple):
    """What becomes of the jobs that visit a step. The rest are scrapped."""

    onward: float = 1
    again: float = 0
    back: int = 0  # the step that those go back to
    bench: str | None = None  # a station off the route that they go to first
    benched: float = 0  # the share that goes there


_PASSES = Outcome()


def at_bench(station: str) -> Option:
    """The step at a rework bench, which has the bench's own time."""
    return Option.model_construct(station=station)


def outcomes(factory: Factory, route: Route, survives: Callable[[Option], float]) -> list[list[Outcome]]:
    """For each alternative of each step. `survives` is the chance that no failure scraps the job."""
    stations = factory.plant.stations

    def outcome(position: int, option: Option) -> Outcome:
        station = stations[option.station]
        if not (station.scrap or station.rework or station.failures):
            return _PASSES
        inspected = survives(option)
        if station.rework is None:
            return Outcome(inspected * (1 - station.scrap))
        onward = inspected * (1 - station.scrap - station.rework.share)
        again = inspected * station.rework.share
        back = factory.rework_step(route, position, option.station)
        if back is not None:
            return Outcome(onward, again, back)
        bench = station.rework.to
        assert bench is not None
        repaired = again * survives(at_bench(bench)) * (1 - stations[bench].scrap)
        return Outcome(onward, again=repaired, back=position, bench=bench, benched=again)

    return [[outcome(position, option) for option in step] for position, step in enumerate(route)]


class Passes(NamedTuple):
    """Per good part."""

    visits: list[float]
    starts: float


def passes(steps: list[list[Outcome]]) -> Passes:
    """Where a step's alternatives get equal shares of its jobs."""
    visits = [0.0] * len(steps)
    returning = defaultdict[int, float](float)
    needed = 1.0
    for position in reversed(range(len(steps))):  # what must leave a step good is what the next one takes in afresh
        step = steps[position]
        if len(step) == 1 and not step[0].again:
            visits[position] = needed / step[0].onward
        else:
            visits[position] = needed * len(step) / sum(outcome.onward for outcome in step)
            for outcome in step:
                returning[outcome.back] += outcome.again * visits[position] / len(step)
        needed = visits[position] - returning[position]
    return Passes(visits, needed)


def shuffled_passes(yields: list[float]) -> Passes:
    """For steps in random order. A step at the share x of the way has each other one before it with the chance x."""
    if min(yields) == 1:
        return Passes([1.0] * len(yields), 1)
    nodes, weights = np.polynomial.legendre.leggauss(len(yields))
    kept = 1 - np.outer(1 - np.array(yields), (nodes + 1) / 2)
    starts = 1 / float(np.prod(yields))
    return Passes((starts * (kept.prod(axis=0) / kept) @ weights / 2).tolist(), starts)


class JobMix:
    """The jobs at each station before any alternative is chosen, for what depends on their mix, such as setups."""

    def __init__(self, factory: Factory) -> None:
        self.factory = factory

    def __call__(self, station: str) -> list[JobKind]:
        return self._jobs[station]

    @cached_property
    def _jobs(self) -> dict[str, list[JobKind]]:
        factory = self.factory
        jobs = defaultdict[str, list[JobKind]](list)
        wanted = dict(factory.mix)
        for name in reversed(factory.parts_first):
            if wanted[name] == 0:
                continue
            route = factory.route(name)
            steps = outcomes(factory, route, lambda _: 1)
            visits, starts = passes(steps)
            for part, count in factory.products[name].parts.items():
                wanted[part] += wanted[name] * starts * count
            for options, step, times in zip(route, steps, visits, strict=True):
                each = wanted[name] * times / len(options)
                for option, outcome in zip(options, step, strict=True):
                    jobs[option.station].append(JobKind(name, option, each))
                    if outcome.bench:
                        jobs[outcome.bench].append(JobKind(name, at_bench(outcome.bench), each * outcome.benched))
        return jobs
