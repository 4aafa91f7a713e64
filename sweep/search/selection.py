"""From the finalists to the best design, for one goal: limits, the final comparison, trimming, and the duel with the
design as written."""

import math
from typing import NamedTuple

from floorsweep.sweep.search.candidates import Candidates
from floorsweep.sweep.search.confirmation import CLEAR, Confirmation, base_keeps_sums
from floorsweep.sweep.search.feasibility import Feasibility
from floorsweep.sweep.search.final_comparison import FinalComparison
from floorsweep.sweep.search.racing import Finalists
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.search.tie_breaking import TieBreaker
from floorsweep.sweep.search.trimming import DOUBTFUL, Trimming
from floorsweep.sweep.study.space import Design

_OUTDONE = 0.005  # the error of each comparison by which a trimmed design is worse than a finalist
_CHOSEN_BY = 0.93  # of the budget; the rest confirms


class Choice(NamedTuple):
    best: Design
    challenger: Design | None  # the best change, where the design as written is kept
    comparison: FinalComparison


def select(
    candidates: Candidates, finalists: Finalists, feasibility: Feasibility, confirmation: Confirmation
) -> Choice | None:
    """None if no design may be recommended."""
    search = candidates.search
    designs = _entrants(search, finalists)
    if search.objectives.limits:
        designs = _within_limits(search, feasibility, designs)
    if not designs:
        likeliest = feasibility.likeliest()
        if likeliest is None:
            return None
        designs = [likeliest]
    final = _Final(candidates, FinalComparison(search, designs, _CHOSEN_BY), feasibility, confirmation)
    changes = final.best_changes()
    if search.objectives.goals[0].is_known:  # comparing the designs has cost nothing
        feasibility.rule_out(_CHOSEN_BY)
    choice = final.confirm(changes)
    feasibility.trials.save()
    return choice


def _entrants(search: SearchRound, finalists: Finalists) -> list[Design]:
    """The finalists that may win, with the design as written in second place if that may win too."""
    designs = list(finalists.designs)
    if _enter_base(search, finalists.replications):
        designs.insert(1, search.study.base)
    designs = [design for design in dict.fromkeys(designs) if design not in search.cache.failures]
    return [design for design in designs if design == search.study.base or search.ranking.may_win(design)]


def _enter_base(search: SearchRound, searched: int) -> bool:
    """Give the design as written the search's replications, to compare it with the rest. Returns whether it may win."""
    if not base_keeps_sums(search.study):
        return False
    base = search.study.base
    count = min(searched, search.ranking.count(base) + search.budget.left(_CHOSEN_BY) // 16)
    if count >= 2:
        search.cache.ensure([base], count, search.stream)
    is_unknown = not search.ranking.count(base) and base not in search.cache.failures
    return is_unknown or search.ranking.may_win(base)


def _share_for_limits(search: SearchRound) -> float:
    """Of what is left. A known goal needs no comparison, and no trimming either if every variable has a cost."""
    goal = search.objectives.goals[0]
    if not goal.is_known:
        return 0.5
    indices = range(len(search.study.space.variables))
    return 0.9 if all(index in goal.costs for index in indices) else 0.85


def _within_limits(search: SearchRound, feasibility: Feasibility, designs: list[Design]) -> list[Design]:
    """Those of the designs, and any better ones, that are proved to meet the limits and may be the best."""
    budget = search.budget
    feasibility.settle(budget.share_after(_share_for_limits(search), _CHOSEN_BY))
    if feasibility.leader is None:
        feasibility.rule_out(budget.share_after(0.5, _CHOSEN_BY))
        feasibility.settle(_CHOSEN_BY)
    feasibility.rule_out(budget.share_after(0.1, _CHOSEN_BY))
    feasibility.settle(budget.share_after(0.3, _CHOSEN_BY))  # one that was hardly run may now be worth a trial
    leader = feasibility.leader
    if leader is None:
        return []
    until = budget.share_after(0.5, _CHOSEN_BY)
    for design in designs:
        if design in search.cache.failures or leader in search.cache.failures:
            continue
        if search.ranking.gap(design, leader, [search.stream]).lower_bound(CLEAR)[0] > 0:
            continue  # it is clearly worse
        if design == search.study.base or not search.objectives.goals[0].is_known:
            feasibility.proves(design, budget.share_after(0.5, until))
    return sorted(feasibility.trials.passed, key=lambda design: design != leader)


class _Final:
    """The choice among the designs of the final comparison. A change is any design but the one as written."""

    def __init__(
        self, candidates: Candidates, comparison: FinalComparison, feasibility: Feasibility, confirmation: Confirmation
    ) -> None:
        self._candidates = candidates
        self._comparison = comparison
        self._feasibility = feasibility
        self._confirmation = confirmation
        self._search = candidates.search
        self._budget = self._search.budget
        self._base = self._search.study.base
        self._tie_breaker = TieBreaker(self._search.study)

    def _changes(self) -> list[Design]:
        return [design for design in self._comparison.entrants if design != self._base]

    def best_changes(self) -> list[Design]:
        """The changes that may be recommended, the first choice first."""
        comparison = self._comparison
        comparison.run(self._budget.share_after(0.45, _CHOSEN_BY))
        if not self._changes():
            return []
        winner = comparison.leader(self._changes())
        until = self._share_for_choosing(winner)
        choice = winner
        if comparison.leader([winner, *comparison.entrants]) != self._base:
            choice = self._trimmed(winner, until)
        comparison.admit(choice)
        is_trimmed = choice != winner
        comparison.run(until, choice if is_trimmed else None)
        changes = self._changes()
        if not changes:
            return []
        leader = comparison.leader(changes)
        if not is_trimmed or choice not in changes or comparison.is_outdone(choice, _OUTDONE / 10):
            choice = self._simplest_tie(leader, changes)
        return list(dict.fromkeys([choice, leader, *changes]))

    def _duel_count(self, design: Design) -> int:
        """The paired replications that should show its gain over the design as written, with room for bad luck."""
        if self._search.objectives.goals[0].is_known or design == self._base:
            return 0
        if not {design, self._base} <= set(self._comparison.entrants):
            return 0
        gap = self._comparison.pooled_gap(design, self._base)
        if gap.mean[0] >= 0 or not 0 < gap.spread[0] < math.inf:
            return 0
        gain = max(-gap.upper_bound(0.16)[0], -gap.mean[0] / 3)
        return math.ceil(float(4 * gap.spread[0] / gain) ** 2)

    def _share_for_choosing(self, winner: Design) -> float:
        """Where choosing must end. A close duel with the design as written takes most of the rest."""
        for_choosing = self._budget.left(_CHOSEN_BY)
        for_confirming = self._budget.left() - for_choosing
        lacking = max(2 * self._duel_count(winner) - for_confirming, 0)
        given_up = min(lacking / max(for_choosing, 1), 0.65)
        return self._budget.share_after(1 - given_up, _CHOSEN_BY)

    def _trimmed(self, winner: Design, until: float) -> Design:
        comparison = self._comparison

        def is_acceptable(design: Design) -> bool:
            if comparison.is_outdone(design, _OUTDONE):
                return False
            if self._base not in comparison.entrants:
                return True
            # It must keep most of the winner's gain, or it might lose a duel that the winner would have won.
            gain = comparison.pooled_gap(self._base, winner).mean[0]
            return bool(gain <= 0 or comparison.pooled_gap(design, winner).mean[0] <= gain / 4)

        trimming = Trimming(self._candidates, self._tie_breaker, winner, comparison.stream, is_acceptable)
        simplest = trimming.simplest(self._budget.share_after(0.7, until))
        return simplest if self._feasibility.proves(simplest, until) else winner

    def _simplest_tie(self, leader: Design, designs: list[Design]) -> Design:
        ties = []
        for design in designs:
            error = DOUBTFUL if self._search.objectives.prices(design, leader) else 0.05
            if self._tie_breaker.is_simpler(design, leader) and not self._comparison.is_outdone(design, error):
                ties.append(design)
        return min(ties, key=self._tie_breaker.size, default=leader)

    def confirm(self, changes: list[Design]) -> Choice | None:
        """The first change to pass its confirmation, or the design as written."""
        confirmation = self._confirmation
        for place, design in enumerate(changes):
            if place > 0 and self._budget.left() < 4:
                break
            count = max(confirmation.usual_count(design), self._duel_count(design))
            if self._search.objectives.limits and place + 1 < len(changes):
                count = min(count, self._budget.left() * 3 // 8)  # it may fail, and the next needs its turn
            if design in self._search.cache.failures or not confirmation.run([design], count):
                continue
            if self._earns_the_change(design):
                return Choice(design, challenger=None, comparison=self._comparison)
            return Choice(self._base, challenger=design, comparison=self._comparison)
        if self._base not in confirmation.samples and self._base in self._comparison.entrants:
            confirmation.run([self._base], confirmation.usual_count(self._base))
        if self._base in confirmation.samples and confirmation.status(self._base) == "ok":
            return Choice(self._base, challenger=None, comparison=self._comparison)
        return None

    def _earns_the_change(self, design: Design) -> bool:
        """Whether it is clearly better than the design as written, after both were confirmed."""
        base = self._base
        confirmation = self._confirmation
        comparison = self._comparison
        trials = self._feasibility.trials
        if confirmation.status(base) != "ok":
            return True
        if not trials.meets(base):  # then being safer within a limit is a gain too
            return trials.meets(design) or bool((confirmation.gap(design, base).upper_bound(CLEAR) < 0).any())
        if base not in comparison.entrants:
            return confirmation.is_clearly_better(design, base)
        if comparison.leader([base, design]) == base:
            return False
        if comparison.wanted and comparison.precision(base) <= comparison.wanted:
            return False
        return confirmation.is_clearly_better(design, base) or comparison.beats(design, base)
