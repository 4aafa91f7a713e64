"""Comparing the alternatives in `vary` from the floor's present state."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis.student import interval, t_value
from floorsweep.core.arrays import Floats
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.sweep.reporting.wording import differences_text, worded
from floorsweep.sweep.results import Estimate
from floorsweep.sweep.results.forecast import Advice
from floorsweep.sweep.search.estimates import standard_error
from floorsweep.sweep.storage.replications import STREAM_LENGTH
from floorsweep.sweep.storage.result_tables import ResultTables
from floorsweep.sweep.study.objectives import Goal, Objectives
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.forecasting.scenario import Scenario

MOST_ALTERNATIVES = 32
_ERROR = 0.005  # on each side. It is small because the question is asked again with every forecast
_MOST_THROUGHPUT = Goal(sign=-1, metrics={"throughput": 1}, costs={}, name="throughput")


def advise(study: Study, scenario_of: Callable[[Design], Scenario], replications: int) -> Advice | None:
    """None if the study has no alternative that can be run. `replications` are those of a forecast.

    The most promising alternative is compared with the plant as written on fresh replications, and recommended only if
    its paired gain is clear at the 1% level.
    """
    alternatives = _alternatives(study)
    if not alternatives:
        return None
    judge = _Judge(study, scenario_of)
    standings = judge.screen(alternatives, max(replications // 10, 2))
    if not standings:
        return None
    best = min(standings, key=standings.__getitem__)
    verdict = judge.compare_with_base(best, max(replications // 2, 2))
    goal = judge.goal.name
    if verdict.is_better:
        change = differences_text(study.params(best), study.params(study.base))
        gain = worded(verdict.gain, judge.metrics.unit(goal), signed=True)
        rescue = ", and nearer to the constraints" if verdict.is_nearer_to_limits else ""
        text = f"Change to {change}: {goal} {gain}{rescue}."
    else:
        text = f"Keep things as they are: none of {len(standings)} alternatives is clearly better."
    return Advice(
        recommended=verdict.is_better,
        params=study.params(best),
        goal=goal,
        gain=verdict.gain,
        alternatives=len(standings),
        text=text,
    )


def _alternatives(study: Study) -> list[Design]:
    space = study.space
    if not space.variables:
        return []
    designs: list[Design]
    if space.size <= MOST_ALTERNATIVES:
        designs = [tuple(row) for row in space.numbered(np.arange(space.size)).tolist()]
    elif study.base:
        designs = space.neighbours(study.base, 0.05, MOST_ALTERNATIVES, np.random.default_rng(0))
    else:
        designs = [tuple(row) for row in space.sample("lhs", MOST_ALTERNATIVES, 0).tolist()]
    return [design for design in designs if design != study.base]


class _Standing(NamedTuple):
    """Of an alternative. The lowest is the best."""

    violation: float
    loss: float


class _Verdict(NamedTuple):
    """On an alternative, against the plant as written."""

    is_better: bool
    is_nearer_to_limits: bool
    gain: Estimate


class _Judge:
    """Scores designs by the study's first goal and by its limits.

    Scores have a row for each replication. The first column is the loss in the goal, and the others are the excesses
    over the limits, so lower is better in all.
    """

    def __init__(self, study: Study, scenario_of: Callable[[Design], Scenario]) -> None:
        self.base = study.base
        self.scenario_of = cache(scenario_of)
        self.metrics = self.scenario_of(study.base).metrics
        stated = study.objectives(self.metrics)
        self.goal = stated.goals[0] if stated.goals else _MOST_THROUGHPUT
        self.objectives = Objectives([self.goal], stated.limits)
        self.tables = ResultTables(study.space, self.metrics)

    def screen(self, designs: list[Design], replications: int) -> dict[Design, _Standing]:
        """Designs that cannot be run are left out."""
        standings = {}
        for design in designs:
            try:
                scores = self._scores(design, 0, replications)
            except (InputError, SimulationError):
                continue
            loss = float(np.nan_to_num(scores[:, 0].mean(), nan=np.inf))
            standings[design] = _Standing(self._violation(scores), loss)
        return standings

    def compare_with_base(self, design: Design, replications: int) -> _Verdict:
        """On replications that screening has not used."""
        own = self._scores(design, STREAM_LENGTH, replications)
        base = self._scores(self.base, STREAM_LENGTH, replications)
        gaps = np.nan_to_num(own - base)
        is_clearly_lower = gaps.mean(axis=0) + t_value(replications, _ERROR) * standard_error(gaps) < -1e-12
        is_missed_by_base = base[:, 1:].mean(axis=0) > 0
        eases_a_missed_limit = bool((is_clearly_lower[1:] & is_missed_by_base).any())
        is_nearer_to_limits = eases_a_missed_limit and self._violation(own) < self._violation(base)
        gains_in_goal = bool(is_clearly_lower[0]) and self._violation(own) <= self._violation(base)
        mean, half_width = interval(self.goal.sign * gaps[:, 0])
        return _Verdict(
            is_better=is_nearer_to_limits or gains_in_goal,
            is_nearer_to_limits=is_nearer_to_limits,
            gain=Estimate.from_floats(float(mean), float(half_width)),
        )

    def _scores(self, design: Design, first: int, count: int) -> Floats:
        scenario = self.scenario_of(design)
        rows = scenario.run(first, count).metrics
        scores: Floats = self.objectives.scores(scenario.metrics, self.tables.matrix([design]), rows[None])[0]
        return scores

    def _violation(self, scores: Floats) -> float:
        excesses = scores[:, 1:].mean(axis=0)
        limits = self.objectives.limits
        return float(sum(max(excess, 0) / limit.scale for excess, limit in zip(excesses, limits, strict=True)))
