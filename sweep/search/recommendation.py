"""A study's answer: the best design or the Pareto front, and what can be said of it."""

import math

from floorsweep.core.analysis.student import interval
from floorsweep.sweep.results import (
    BorderlineDesign,
    Challenger,
    DesignResult,
    Estimate,
    GoalName,
    Recommendation,
    Selection,
)
from floorsweep.sweep.search.candidates import Candidates
from floorsweep.sweep.search.confirmation import CLEAR, Confirmation
from floorsweep.sweep.search.feasibility import Feasibility
from floorsweep.sweep.search.guarantee import guarantee, rounded_up
from floorsweep.sweep.search.pareto import pareto_front
from floorsweep.sweep.search.racing import Finalists
from floorsweep.sweep.search.selection import Choice, select
from floorsweep.sweep.study.objectives import Goal
from floorsweep.sweep.study.space import Design

MOST_BORDERLINE = 100  # listed in the result


def recommend(candidates: Candidates, finalists: Finalists, confirmation: Confirmation) -> Recommendation:
    """Spend the rest of the round on choosing and confirming."""
    search = candidates.search
    answer = Recommendation(goals=[_goal_name(goal) for goal in search.objectives.goals])
    describe = confirmation.result
    if search.has_one_goal:
        feasibility = Feasibility(candidates, finalists.replications)
        account = _Account(candidates, finalists, feasibility, confirmation)
        describe = account.result
        if choice := select(candidates, finalists, feasibility, confirmation):
            answer.best = describe(choice.best)
            answer.selection = account.selection(choice)
    else:
        answer.front = [describe(design) for design in pareto_front(candidates, finalists, confirmation)]
        answer.best = next(iter(answer.front), None)
    if answer.best is None:
        answer.nearest = _nearest(confirmation, finalists, search.study.run.replications)
    base = search.study.base
    if base in confirmation.samples or base in search.cache.failures:
        answer.base = describe(base)
    return answer


def _goal_name(goal: Goal) -> GoalName:
    return GoalName(name=goal.name, way="minimize" if goal.sign > 0 else "maximize")


def _nearest(confirmation: Confirmation, finalists: Finalists, count: int) -> DesignResult | None:
    """The first design that was confirmed or, if there is none, the first finalist."""
    designs = [*confirmation.samples, *finalists.designs]
    if not designs:
        return None
    if designs[0] not in confirmation.samples:
        confirmation.run(designs[:1], count)
    return confirmation.result(designs[0])


class _Account:
    """Describes the outcome of a selection for one goal. It runs nothing."""

    def __init__(
        self, candidates: Candidates, finalists: Finalists, feasibility: Feasibility, confirmation: Confirmation
    ) -> None:
        self._candidates = candidates
        self._search = candidates.search
        self._searched = finalists.replications
        self._feasibility = feasibility
        self._trials = feasibility.trials
        self._confirmation = confirmation

    def result(self, design: Design) -> DesignResult:
        """With the verdicts of its trial, which has more replications where they matter. That is so of an open trial
        too: after all its looks, one more that goes well proves nothing."""
        result = self._confirmation.result(design)
        if result.status != "ok" or not self._search.objectives.limits:
            return result
        if self._trials.meets(design) or self._trials.is_open(design):
            result.constraints = self._trials.evidence(design)
        return result

    def selection(self, choice: Choice) -> Selection:
        best = choice.best
        comparison = choice.comparison
        comparison.admit(best)
        too_close = [rival for rival in comparison.rivals(best) if not comparison.beats(rival, best)]
        borderline = self._borderline(best)
        selection = Selection(
            finalists=[self._confirmation.numbered(design) for design in comparison.entrants],
            too_close=[self._confirmation.numbered(design) for design in too_close],
            borderline=[self._open_case(design) for design in borderline[:MOST_BORDERLINE]],
            borderline_total=len(borderline) + self._candidates.overlooked(best),
            guaranteed=False,
            statement="",
        )
        precision = comparison.precision(best)
        if precision < math.inf:
            selection.guaranteed = not comparison.wanted or precision <= comparison.wanted
            selection.reached = rounded_up(precision)
            selection.indifference = max(selection.reached, comparison.wanted)
        if choice.challenger is not None:
            selection.challenger = self._challenger(choice.challenger)
        selection.statement = guarantee(self._search, selection)
        return selection

    def _challenger(self, design: Design) -> Challenger:
        result = self._confirmation.result(design)
        return Challenger(design=result.design, params=result.params, goals=result.goals, goal_gains=result.goal_gains)

    def _borderline(self, best: Design) -> list[Design]:
        """The designs that may be better than the best, if they meet the limits."""
        if not self._search.objectives.limits:
            return []
        designs = self._feasibility.hopefuls(best)
        if not self._search.objectives.goals[0].is_known:
            designs = [design for design in designs if self._is_better_not_by_luck(design, best)]
        return [design for design in designs if not self._failed_confirmation(design)]

    def _is_better_not_by_luck(self, design: Design, best: Design) -> bool:
        """With few replications, half of all designs look better by luck."""
        ranking = self._search.ranking
        if ranking.count(design) >= self._searched:
            return True
        return bool(ranking.gap(design, best, [ranking.stream]).upper_bound(CLEAR)[0] < 0)

    def _failed_confirmation(self, design: Design) -> bool:
        return design in self._confirmation.samples and self._confirmation.status(design) != "ok"

    def _open_case(self, design: Design) -> BorderlineDesign:
        ranking = self._search.ranking
        loss, half_width = interval(ranking.scores(design, ranking.count(design))[:, 0])
        sign = self._search.objectives.goals[0].sign
        numbered = self._confirmation.numbered(design)
        return BorderlineDesign(
            design=numbered.design,
            params=numbered.params,
            goals=[Estimate.from_floats(sign * float(loss), float(half_width))],
            constraints=self._trials.evidence(design),
        )
