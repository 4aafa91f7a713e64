"""Which designs meet the limits, decided from the best goal down.

Only a trial can show that a design meets the limits. The search's own replications prove nothing, since they picked
the design. They say which trial is worth its cost.
"""

from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.sweep.search.candidates import Candidates
from floorsweep.sweep.search.estimates import ScoreEstimate
from floorsweep.sweep.search.limit_trials import LimitTrials, Look
from floorsweep.sweep.study.space import Design

_HOPELESS = 0.02  # a chance of passing that is not worth a trial
_LOYALTY = 1.25  # how much more a design must promise to take over from the one on trial
_SCOUTING = 24  # replications of a likely trial for each that is spent on picking its design


class _Outlook(NamedTuple):
    """What is expected of a design's excess over each limit."""

    excess: Floats
    uncertainty: Floats  # of that expectation, as a standard error
    spread: Floats  # of one replication

    def chance(self, look: Look | None = None) -> float:
        """That it passes a trial by this look or, without one, that it meets the limits."""
        from scipy.special import ndtr, ndtri

        room = 1e-12 - self.excess
        doubt = self.uncertainty
        if look is not None:
            noise = self.spread / np.sqrt(max(look.replications, 1))
            room = room + ndtri(look.error / 2) * noise
            doubt = np.hypot(doubt, noise)
        return float(np.nan_to_num(ndtr(room / (doubt + 1e-100))).prod())

    def needed(self, most: int, luck: float) -> int:
        """The replications that pass a trial, if the design is `luck` standard errors better than expected."""
        room = np.maximum(luck * self.uncertainty - self.excess, 1e-100)
        needed = (3 * self.spread / room).max() ** 2
        return int(min(np.nan_to_num(needed, nan=most), most))


def _uncertainty(estimate: ScoreEstimate) -> Floats:
    """The standard error, widened where few replications leave the spread itself in doubt."""
    return estimate.doubt(0.025) / 1.96


class Feasibility:
    """Decides which trials to run. The finalists have `searched` replications on the search's stream."""

    def __init__(self, candidates: Candidates, searched: int) -> None:
        search = candidates.search
        self.trials = LimitTrials(search)
        self._candidates = candidates
        self._searched = searched
        self._ranking = search.ranking
        self._budget = search.budget
        self._cache = search.cache
        self._goal = search.objectives.goals[0]
        self._gaps: dict[tuple[Design, Design, int], ScoreEstimate] = {}
        self._levels: dict[tuple[Design, int], ScoreEstimate] = {}
        self._explored: set[Design] = set()
        self._on_trial: Design | None = None

    def _gap(self, design: Design, other: Design) -> ScoreEstimate:
        key = design, other, min(self._ranking.count(design), self._ranking.count(other))
        if key not in self._gaps:
            self._gaps[key] = self._ranking.gap(design, other, [self._ranking.stream])
        return self._gaps[key]

    def _saving(self, design: Design, other: Design) -> float:
        """By how much the design looks better than the other on the goal."""
        if self._goal.is_known:
            return -self._goal.known_gap(design, other)
        return -float(self._gap(design, other).mean[0])

    def _best(self, designs: list[Design]) -> Design | None:
        """On the goal alone. Of equals, the first."""
        best = None
        for design in designs:
            if best is None or self._saving(design, best) > 0:
                best = design
        return best

    @property
    def leader(self) -> Design | None:
        """The best design that has passed its trial."""
        return self._best(self.trials.passed)

    def _level(self, design: Design) -> ScoreEstimate:
        """From the search and the design's trial together."""
        streams = [self._ranking.stream]
        if trial := self.trials.begun.get(design):
            streams.append(trial.stream)
        counts = {stream: count for stream in streams if (count := self._ranking.count(design, stream))}
        key = design, sum(counts.values())
        if key not in self._levels:
            scores = [self._ranking.scores(design, count, stream) for stream, count in counts.items()]
            self._levels[key] = ScoreEstimate.of(np.concatenate(scores))
        return self._levels[key]

    def _outlooks(self, designs: list[Design]) -> dict[Design, _Outlook]:
        """Common random numbers tell the difference between two designs far better than the level of either. So the
        longest trial gives the level, and a design is placed relative to it where that is the more precise."""
        limits = slice(self._ranking.goal_count, None)
        tried = [design for design in self.trials.begun if self._ranking.may_win(design)]
        anchor = max(tried, key=lambda design: self._level(design).replications, default=None)
        outlooks = {}
        for design in designs:
            own = self._level(design)
            excess = own.mean
            uncertainty = _uncertainty(own)
            if anchor is not None and anchor != design:
                level = self._level(anchor)
                gap = self._gap(design, anchor)
                relayed = np.hypot(_uncertainty(level), _uncertainty(gap))
                excess = np.where(relayed < uncertainty, level.mean + gap.mean, excess)
                uncertainty = np.minimum(relayed, uncertainty)
            outlooks[design] = _Outlook(excess[limits], uncertainty[limits], own.spread[limits])
        return outlooks

    def _chances(self, designs: list[Design], left: int) -> dict[Design, float]:
        """That each would pass its trial, given so many more replications."""
        new = Look(left, 0.7 * self.trials.stake())  # about the last look of a new trial
        outlooks = self._outlooks(designs)
        return {design: outlooks[design].chance(self.trials.last_look(design, left) or new) for design in designs}

    def _needed(self, design: Design, until: float, luck: float) -> int:
        if not self._ranking.may_win(design):
            return 0
        return self._outlooks([design])[design].needed(self._budget.left(until), luck)

    def _advance(self, design: Design, until: float) -> bool:
        """Looks that come too early to pass would only use up the trial's stake."""
        return self.trials.advance(design, until, fewest=self._needed(design, until, luck=1) / 2)

    def _is_worth_going_on(self, design: Design, until: float) -> bool:
        return self.trials.is_open(design) and self._chances([design], self._budget.left(until))[design] > _HOPELESS

    def proves(self, design: Design, until: float) -> bool:
        """Whether the design meets the limits, after as much of a trial as that takes and is worth."""
        trials = self.trials
        while not trials.meets(design) and design not in self._cache.failures:
            has_run = design in trials.begun or self._ranking.count(design) > 0
            if has_run and not self._is_worth_going_on(design, until):
                break
            if not self._advance(design, until):
                break
        return trials.meets(design) and design not in self._cache.failures

    def _open(self, leader: Design | None = None) -> list[Design]:
        """With a leader, only those that look better."""
        designs = [design for design in self._cache.numbers if self._ranking.count(design)]
        designs = [design for design in designs if design not in self._cache.failures]
        if leader is not None:
            designs = [design for design in designs if self._saving(design, leader) > 0]
        return [design for design in designs if self.trials.is_open(design)]

    def hopefuls(self, leader: Design) -> list[Design]:
        """The open designs that look better than the leader, those with the most to be expected first."""
        outlooks = self._outlooks(self._open(leader))
        return sorted(outlooks, key=lambda design: -outlooks[design].chance() * self._saving(design, leader))

    def likeliest(self) -> Design | None:
        """The open design that is most likely to meet the limits."""
        outlooks = self._outlooks(self._open())
        return max(outlooks, key=lambda design: outlooks[design].chance(), default=None)

    def _by_promise(self, until: float) -> list[Design]:
        """The designs whose trial could improve on what is known, by the saving to be expected from it."""
        leader = self.leader
        left = self._budget.left(until)
        designs = self._open(leader)
        if leader is None:  # first a safe design that is quickly proved, to fall back on
            quick = self._chances(designs, left // 8)
            if self._on_trial is not None and quick.get(self._on_trial, 0) > 0.5:
                return [self._on_trial]
            if (safe := self._best([design for design, chance in quick.items() if chance > 0.95])) is not None:
                return [safe]
        promises = {design: chance for design, chance in self._chances(designs, left).items() if chance > _HOPELESS}
        for design in promises:
            if leader is not None:
                promises[design] *= self._saving(design, leader)
            if design == self._on_trial:
                promises[design] *= _LOYALTY
        return sorted(promises, key=lambda design: -promises[design])

    def _scout(self, designs: list[Design], most: int, until: float) -> bool:
        """Double the search's replications of these designs, up to `most`. Returns False if none got more."""
        left = self._budget.left(until)
        groups: dict[int, list[Design]] = {}
        for design in designs:
            had = self._ranking.count(design)
            count = min(max(2 * had, 4), most)
            if 0 < count - had <= left:
                left -= count - had
                groups.setdefault(count, []).append(design)
        for count, group in groups.items():
            self._cache.ensure(group, count, self._ranking.stream)
        return bool(groups)

    def _admit_prospects(self, until: float) -> None:
        """Give a first look at the designs that each new leader brings into view."""
        leader = self.leader
        if leader is None or leader in self._explored:
            return
        self._explored.add(leader)
        new = [design for design in self._candidates.prospects(leader) if not self._ranking.count(design)]
        new = [design for design in new if design not in self._cache.failures]
        if self._goal.is_known:
            new = [design for design in new if self._saving(design, leader) > 0]
        self._scout(new, 4, self._budget.share_after(0.2, until))

    def _pursue(self, until: float) -> bool:
        """One step for the most promising design: scout it and its closest rivals, or go on with its trial."""
        if not self._budget.left(until):
            return False
        designs = self._by_promise(until)
        fewest = 8 if self._goal.is_known else self._searched
        for place, design in enumerate(designs):
            if design not in self.trials.begun:
                enough = max(self._needed(design, until, luck=-1.5) // _SCOUTING, fewest)
                rivals = designs[place : place + max(4, len(designs) // 8)]
                scouted_by = self._budget.share_after(0.3, until)
                if self._ranking.count(design) < enough and self._scout(rivals, enough, scouted_by):
                    return True
            if self._advance(design, until):
                self._on_trial = design
                return True
        return False

    def settle(self, until: float) -> None:
        """Spend up to this share of the budget, for as long as an open design could be better than those that pass."""
        self._admit_prospects(until)
        while self._pursue(until):
            self._admit_prospects(until)

    def rule_out(self, until: float) -> None:
        """Go on with the open designs that will hardly pass but may be shown to miss, the least run first."""
        while True:
            designs = self._open(self.leader)
            untried = [design for design in designs if design not in self.trials.begun]
            least_run = min(map(self._ranking.count, untried), default=0)
            if self._scout(untried, 2 * least_run, until):
                continue
            if not any(self.trials.advance(design, until) for design in designs if design in self.trials.begun):
                return
