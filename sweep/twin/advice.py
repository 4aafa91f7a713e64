"""Comparing the alternatives in `vary` from the floor's present state."""

from collections.abc import Callable
from typing import Any

import numpy as np

from floorsweep.core.analysis.metrics import interval, t_value
from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.execution.context import figure
from floorsweep.sweep.reporting.wording import differences_text, worded
from floorsweep.sweep.results import Estimate
from floorsweep.sweep.search.estimates import standard_error
from floorsweep.sweep.storage.replications import STREAM_LENGTH
from floorsweep.sweep.storage.result_tables import ResultTables
from floorsweep.sweep.study.objectives import Goal, Objectives
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.forecast import Forecaster

MOST_ALTERNATIVES = 32


def _alternatives(study: Study) -> list[Design]:
    space = study.space
    if space.size <= MOST_ALTERNATIVES:
        designs: list[Design] = list(map(tuple, space.numbered(np.arange(space.size)).tolist()))
    elif study.base:
        designs = space.neighbours(study.base, 0.05, MOST_ALTERNATIVES, np.random.default_rng(0))
    else:
        designs = list(map(tuple, space.sample("lhs", MOST_ALTERNATIVES, 0).tolist()))
    return [design for design in designs if design != study.base]


def advise(study: Study, forecaster_for: Callable[[Design], Forecaster], count: int) -> dict[str, Any] | None:
    """The most promising alternative is compared with the plant as written on fresh replications, and recommended
    only if its paired gain is clear at the 1% level: the question is asked again with every forecast."""
    if not study.space.variables or not (alternatives := _alternatives(study)):
        return None
    forecasters = {study.base: forecaster_for(study.base)}
    metrics = forecasters[study.base].readings.metrics
    objectives = study.objectives(metrics)
    objectives = Objectives(objectives.goals[:1] or [Goal(-1, {"throughput": 1}, {}, "throughput")], objectives.limits)
    goal, tables = objectives.goals[0], ResultTables(study.space, metrics)

    def scores(design: Design, first: int, replications: int) -> Floats:
        if design not in forecasters:
            forecasters[design] = forecaster_for(design)
        forecaster = forecasters[design]
        found: Floats = objectives.scores(
            forecaster.readings.metrics, tables.matrix([design]), forecaster.run(first, replications).rows[None]
        )[0]
        return found

    def violation(values: Floats) -> float:
        return float(
            sum(
                max(excess, 0) / limit.scale
                for excess, limit in zip(values[:, 1:].mean(axis=0), objectives.limits, strict=True)
            )
        )

    few, standings = max(count // 10, 2), {}
    for design in alternatives:
        try:
            values = scores(design, 0, few)
        except (InputError, SimulationError):
            continue
        standings[design] = violation(values), float(np.nan_to_num(values[:, 0].mean(), nan=np.inf))
    if not standings:
        return None
    best, fresh = min(standings, key=standings.__getitem__), max(count // 2, 2)
    own, base = scores(best, STREAM_LENGTH, fresh), scores(study.base, STREAM_LENGTH, fresh)
    gaps = np.nan_to_num(own - base)
    clear = gaps.mean(axis=0) + t_value(fresh, 0.005) * standard_error(gaps) < -1e-12
    rescues = violation(own) < violation(base) and bool((clear[1:] & (base[:, 1:].mean(axis=0) > 0)).any())
    recommended = rescues or (bool(clear[0]) and violation(own) <= violation(base))
    gain = figure(*map(float, interval(goal.sign * gaps[:, 0])))
    change, amount = (
        differences_text(study.params(best), study.params(study.base)),
        worded(Estimate.model_validate(gain), metrics.unit(goal.name), signed=True),
    )
    text = (
        f"Change to {change}: {goal.name} {amount}{', and nearer to the constraints' * rescues}."
        if recommended
        else f"Keep things as they are: none of {len(standings)} alternatives is clearly better."
    )
    return {
        "recommended": recommended,
        "params": study.params(best),
        "goal": goal.name,
        "gain": gain,
        "alternatives": len(standings),
        "text": text,
    }
