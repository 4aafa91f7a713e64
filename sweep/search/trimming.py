"""Taking from a winner what it does not need.

Every smaller design is compared with the winner itself, never with the last one accepted, so that a chain of ties
cannot lead downhill. A first pass on few replications finds a candidate, which must then hold on ever more.
"""

from collections.abc import Callable

from floorsweep.sweep.search.candidates import Candidates
from floorsweep.sweep.search.ranking import SAFE
from floorsweep.sweep.search.tie_breaking import TieBreaker
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import BASE

_FIRST = 8  # replications; fewer cannot tell much apart
_ALIKE = 256  # replications, after which a design that gave the winner's figures in each needs no more
_EARLY_ERROR = 0.002  # of calling a design worse, before it has all the replications of its pass
_ERROR = 0.02  # the same at the end of a pass
DOUBTFUL = 0.3  # the same where the goal has already counted the saving
_RIVALS = 4  # smaller designs from the search that are tried as they are


class Trimming:
    """Runs designs beside the winner on `stream`. One that ties with it must also be acceptable to the caller."""

    def __init__(
        self,
        candidates: Candidates,
        tie_breaker: TieBreaker,
        winner: Design,
        stream: int,
        is_acceptable: Callable[[Design], bool] = lambda design: True,
    ) -> None:
        search = candidates.search
        self._candidates = candidates
        self._tie_breaker = tie_breaker
        self._winner = winner
        self._stream = stream
        self._is_acceptable = is_acceptable
        self._search = search
        self._ranking = search.ranking
        self._budget = search.budget
        self._goals = slice(search.ranking.goal_count)  # of the scores
        self._limits = slice(search.ranking.goal_count, None)
        self._tolerance = 0.0
        if search.has_one_goal:
            self._tolerance = (search.study.plan.search.indifference or 0) / 2
        self._count = _FIRST  # the replications of this pass
        self._until = 0.0  # the share of the budget at which this pass must end

    def simplest(self, until: float) -> Design:
        """The simplest design found that cannot be told from the winner, within this share of the budget."""
        if self._winner == BASE:  # it lies outside the space
            return self._winner
        rivals = self._smaller_rivals()
        self._until = self._budget.share_after(0.45, until)
        design = self._pass(self._tie_breaker.simplest(self._winner), rivals)
        self._until = until
        while design != self._winner and not self._is_settled(design):
            count = min(8 * self._count, self._budget.left(until) // 4)  # the rest is for a retreat
            if count < 1.5 * self._count:
                break
            self._count = count
            if not self._ties(design):
                design = self._pass(design, rivals)
        return design

    def _smaller_rivals(self) -> list[Design]:
        """From the search, since no step of one variable may lead to them: a machine fewer for some places more."""
        ranking = self._ranking
        size = self._tie_breaker.size
        in_space = [design for design in self._search.cache.numbers if design != BASE]
        smaller = [design for design in in_space if self._tie_breaker.is_simpler(design, self._winner)]
        ties = [design for design in smaller if ranking.may_win(design) and not self._is_worse(design, _ERROR)]
        known = sorted((design for design in ties if ranking.count(design) >= _FIRST), key=size)
        # A design that was hardly run ties with anything, so only those that look best are worth a try.
        others = [design for design in ties if ranking.count(design) < _FIRST]
        others.sort(key=lambda design: (self._apparent_loss(design), size(design)))
        return sorted([*known[:_RIVALS], *others[:2]], key=size)

    def _apparent_loss(self, design: Design) -> float:
        gap = self._ranking.gap(design, self._winner, [self._search.stream])
        return max(float(gap.mean[0]), 0)

    def _pass(self, target: Design, rivals: list[Design]) -> Design:
        """From the winner first: a rival that has given up all its places could no longer give up a machine."""
        size = self._tie_breaker.size
        groups = self._tie_breaker.groups
        design = self._toward(self._winner, target, groups)
        for rival in rivals:
            if size(rival) < size(design) and self._ties(rival):
                return self._toward(rival, target, groups)
        return design

    def _toward(self, design: Design, target: Design, groups: list[list[int]]) -> Design:
        """Give as many of these variables as possible the target's values: all at once, or else half by half."""
        groups = [group for group in groups if any(design[index] != target[index] for index in group)]
        if not groups or self._budget.left(self._until) < _FIRST:
            return design
        moved = {index for group in groups for index in group}
        candidate = tuple(target[index] if index in moved else design[index] for index in range(len(design)))
        if self._tie_breaker.size(candidate) < self._tie_breaker.size(design) and self._ties(candidate):
            return candidate
        if len(groups) > 1:
            half = len(groups) // 2
            design = self._toward(design, target, groups[:half])
            return self._toward(design, target, groups[half:])
        if len(moved) > 1:
            return design
        index = moved.pop()
        return self._along(design, index, target[index])

    def _along(self, design: Design, index: int, start: int) -> Design:
        """The simplest value of one variable that ties. Steps double from the simplest up, since a design that is much
        worse shows it at once, and halve again once one ties."""
        way = self._tie_breaker.between(index, start, design[index])
        if not way:
            return design
        designs = [(*design[:index], position, *design[index + 1 :]) for position in way]
        is_count = self._tie_breaker.is_count(index)
        halvings = len(way).bit_length() if is_count else 3
        steps = sorted({0, *(len(way) >> halving for halving in range(1, halvings + 1))})
        worse = -1
        tie = len(way)  # the design itself
        for step in steps:
            if self._ties(designs[step]):
                tie = step
                break
            worse = step
        must_be_alike = tie == len(way) and not is_count  # near a smooth optimum a small step always ties, and loses
        resolution = len(way) // 50 if is_count else len(way) // 16
        while tie - worse > max(1, resolution):
            middle = (worse + tie) // 2
            ties = self._ties(designs[middle])
            if ties and must_be_alike:
                ties = self._is_alike(designs[middle])
            if ties:
                tie = middle
            else:
                worse = middle
        return [*designs, design][tie]

    def _ties(self, design: Design) -> bool:
        """Whether it cannot be told from the winner on this pass's replications. Without the budget for them, no."""
        cache = self._search.cache
        pair = [design, self._winner]
        if design not in self._candidates or any(member in cache.failures for member in pair):
            return False
        if self._was_up_for_trial(design):
            return False
        while True:
            had = min(self._ranking.count(member, self._stream) for member in pair)
            is_complete = had >= self._count
            if self._is_worse(design, _ERROR if is_complete else _EARLY_ERROR):
                return False
            if is_complete:
                return self._ranking.may_win(design, self._stream) and self._is_acceptable(design)
            count = min(max(2 * had, _FIRST), self._count)
            if not self._budget.affords(pair, count, self._stream, self._until):
                return False
            sound = cache.ensure(pair, count, self._stream)
            if len(sound) < 2 or not self._ranking.may_win(design, self._stream):
                return False

    def _was_up_for_trial(self, design: Design) -> bool:
        """Whether it is cheaper on a goal of costs, so that the trials of the limits have already looked into it."""
        objectives = self._search.objectives
        if not self._search.has_one_goal or not objectives.limits:
            return False
        goal = objectives.goals[0]
        return goal.is_known and goal.known_gap(design, self._winner) < 0

    def _is_worse(self, design: Design, error: float) -> bool:
        """Clearly so on a goal, or on a limit that it is not safely within."""
        objectives = self._search.objectives
        for goal in objectives.goals:
            if goal.is_known and goal.known_gap(design, self._winner) > self._tolerance:
                return True
        if objectives.prices(design, self._winner):
            error = max(error, DOUBTFUL)
        streams = list({self._search.stream, self._stream})
        at_least = self._ranking.gap(design, self._winner, streams).lower_bound(error)
        if (at_least[self._goals] > self._tolerance).any():
            return True
        count = self._ranking.count(design, self._stream)
        if not count or not (at_least[self._limits] > 0).any():
            return False
        return self._ranking.standing(design, count, 2 * SAFE, self._stream).violation > 0

    def _is_alike(self, design: Design) -> bool:
        """Whether it gave the winner's goals in every replication."""
        gap = self._ranking.gap(design, self._winner, [self._stream])
        return not gap.mean[self._goals].any() and not gap.spread[self._goals].any()

    def _is_settled(self, design: Design) -> bool:
        """Whether more replications could no longer show it to be worse than the winner."""
        gap = self._ranking.gap(design, self._winner, [self._stream])
        if self._tolerance and (gap.upper_bound(_EARLY_ERROR)[self._goals] <= self._tolerance).all():
            return True
        if gap.spread[self._goals].any():
            return False
        is_known = all(goal.is_known for goal in self._search.objectives.goals)
        if is_known or self._ranking.is_exact(design, self._stream):
            return self._count >= 4 * _FIRST
        return self._count >= _ALIKE
