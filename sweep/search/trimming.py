"""Taking from a winner what it does not need.

Every smaller design is compared with the winner itself, never with the last one accepted, so that a chain of ties
cannot lead downhill. A first pass on few replications finds a candidate, which must then hold on ever more.
"""

from collections.abc import Callable

from floorsweep.sweep.search.ranking import SAFE, Ranking
from floorsweep.sweep.search.scope import Scope
from floorsweep.sweep.search.simplicity import Simplicity
from floorsweep.sweep.study.space import Design

_FIRST = 8  # replications; fewer cannot tell much apart
_ALIKE = 256  # replications, after which a design that gave the winner's figures in each needs no more
_EARLY_ERROR = 0.002  # of calling a design worse, before it has all the replications of its pass
_ERROR = 0.02  # the same at the end of a pass
DOUBTFUL = 0.3  # the same where the goal has already counted the saving
_RIVALS = 4  # smaller designs from the search that are tried as they are


class Trimming:
    def __init__(
        self,
        ranking: Ranking,
        scope: Scope,
        simplicity: Simplicity,
        winner: Design,
        stream: int,
        is_acceptable: Callable[[Design], bool] = lambda design: True,
    ) -> None:
        self.ranking, self.scope, self.simplicity = ranking, scope, simplicity
        self.winner, self.stream, self._is_acceptable = winner, stream, is_acceptable
        self._tolerance = 0.0
        if ranking.goals == 1:
            self._tolerance = (ranking.context.study.plan.search.indifference or 0) / 2
        self._count, self._until = _FIRST, 0.0

    def _is_worse(self, design: Design, error: float) -> bool:
        """Clearly so on a goal, or on a limit that it is not safely within."""
        ranking, goals = self.ranking, self.ranking.goals
        for goal in ranking.objectives.goals:
            if goal.is_known and goal.known_gap(design, self.winner) > self._tolerance:
                return True
        if ranking.objectives.prices(design, self.winner):
            error = max(error, DOUBTFUL)
        least = ranking.gap(design, self.winner, list({ranking.stream, self.stream})).least(error)
        if (least[:goals] > self._tolerance).any():
            return True
        count = ranking.count(design, self.stream)
        if not count or not (least[goals:] > 0).any():
            return False
        return ranking.standing(design, count, 2 * SAFE, self.stream)[0] > 0

    def _is_cheaper(self, design: Design) -> bool:
        goal = self.ranking.objectives.goals[0]
        return goal.is_known and goal.known_gap(design, self.winner) < 0

    def _ties(self, design: Design) -> bool:
        """Whether it cannot be told from the winner on this pass's replications. Without the budget for them, no."""
        ranking, pair = self.ranking, [design, self.winner]
        if design not in self.scope or any(member in ranking.cache.failures for member in pair):
            return False
        if ranking.goals == 1 and ranking.objectives.limits and self._is_cheaper(design):
            return False  # whether those meet the limits has been looked into
        while True:
            had = min(ranking.count(member, self.stream) for member in pair)
            if self._is_worse(design, _ERROR if had >= self._count else _EARLY_ERROR):
                return False
            if had >= self._count:
                return ranking.may_win(design, self.stream) and self._is_acceptable(design)
            count = min(max(2 * had, _FIRST), self._count)
            if not ranking.affords(pair, count, self.stream, self._until):
                return False
            if len(ranking.cache.ensure(pair, count, self.stream)) < 2 or not ranking.may_win(design, self.stream):
                return False

    def _is_alike(self, design: Design) -> bool:
        """Whether it gave the winner's goals in every replication."""
        gap, goals = self.ranking.gap(design, self.winner, [self.stream]), self.ranking.goals
        return not gap.mean[:goals].any() and not gap.spread[:goals].any()

    def _along(self, design: Design, index: int, start: int) -> Design:
        """The simplest value of one variable that ties. Steps double from the simplest up, since a design that is much
        worse shows it at once, and halve again once one ties."""
        way = self.simplicity.between(index, start, design[index])
        candidates = [(*design[:index], position, *design[index + 1 :]) for position in way]
        is_count = self.simplicity.is_count(index)
        halvings = range(1, len(way).bit_length() + 1 if is_count else 4)
        worse, tie = -1, len(way)
        for step in sorted({0, *(len(way) >> halving for halving in halvings)}) if way else ():
            if self._ties(candidates[step]):
                tie = step
                break
            worse = step
        must_be_alike = tie == len(way) and not is_count  # near a smooth optimum a small step always ties, and loses
        while tie - worse > max(1, len(way) // (50 if is_count else 16)):
            middle = (worse + tie) // 2
            if self._ties(candidates[middle]) and (not must_be_alike or self._is_alike(candidates[middle])):
                tie = middle
            else:
                worse = middle
        return [*candidates, design][tie]

    def _toward(self, design: Design, target: Design, groups: list[list[int]]) -> Design:
        """Give as many of these variables as possible the target's values: all at once, or else half by half."""
        groups = [group for group in groups if any(design[index] != target[index] for index in group)]
        if not groups or self.ranking.left(self._until) < _FIRST:
            return design
        moved = {index for group in groups for index in group}
        candidate = tuple(target[index] if index in moved else design[index] for index in range(len(design)))
        if self.simplicity.size(candidate) < self.simplicity.size(design) and self._ties(candidate):
            return candidate
        if len(groups) > 1:
            half = len(groups) // 2
            return self._toward(self._toward(design, target, groups[:half]), target, groups[half:])
        if len(moved) > 1:
            return design
        index = moved.pop()
        return self._along(design, index, target[index])

    def _smaller_rivals(self) -> list[Design]:
        """From the search, since no step of one variable may lead to them: a machine fewer for some places more."""
        ranking, simplicity = self.ranking, self.simplicity
        smaller = [design for design in ranking.cache.numbers if design and simplicity.is_simpler(design, self.winner)]
        ties = [design for design in smaller if ranking.may_win(design) and not self._is_worse(design, _ERROR)]
        known = sorted((design for design in ties if ranking.count(design) >= _FIRST), key=simplicity.size)
        # A design that was hardly run ties with anything, so only those that look best are worth a try.
        others = [design for design in ties if ranking.count(design) < _FIRST]
        others.sort(key=lambda design: (self._apparent_loss(design), simplicity.size(design)))
        return sorted([*known[:_RIVALS], *others[:2]], key=simplicity.size)

    def _apparent_loss(self, design: Design) -> float:
        return max(float(self.ranking.gap(design, self.winner, [self.ranking.stream]).mean[0]), 0)

    def _pass(self, target: Design, rivals: list[Design]) -> Design:
        """From the winner first: a rival that has given up all its places could no longer give up a machine."""
        size, groups = self.simplicity.size, self.simplicity.groups
        design = self._toward(self.winner, target, groups)
        for rival in rivals:
            if size(rival) < size(design) and self._ties(rival):
                return self._toward(rival, target, groups)
        return design

    def _is_settled(self, design: Design) -> bool:
        ranking = self.ranking
        gap = ranking.gap(design, self.winner, [self.stream])
        if self._tolerance and (gap.most(_EARLY_ERROR)[: ranking.goals] <= self._tolerance).all():
            return True
        if gap.spread[: ranking.goals].any():
            return False
        is_known = all(goal.is_known for goal in ranking.objectives.goals)
        return self._count >= (4 * _FIRST if is_known or ranking.is_exact(design, self.stream) else _ALIKE)

    def simplest(self, until: float) -> Design:
        """The simplest design found that cannot be told from the winner, within this share of the budget."""
        if not self.winner:  # the design as written, outside the space
            return self.winner
        rivals = self._smaller_rivals()
        self._until = self.ranking.part(0.45, until)
        design = self._pass(self.simplicity.simplest(self.winner), rivals)
        self._until = until
        while design != self.winner and not self._is_settled(design):
            count = min(8 * self._count, self.ranking.left(until) // 4)  # the rest is for a retreat
            if count < 1.5 * self._count:
                break
            self._count = count
            if not self._ties(design):
                design = self._pass(design, rivals)
        return design
