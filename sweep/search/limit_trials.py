"""Showing that a design meets the limits: a trial on its own fresh replications, looked at a few times.

All trials of a round share one chance of error, so that neither many looks nor many designs let one pass by luck.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from floorsweep.sweep.execution.figures import limit_verdicts
from floorsweep.sweep.results import ConstraintResult, Verdict
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.study.space import Design

_ERROR = 0.05  # the chance that any design passes which misses a limit
_DISMISSAL = 0.01  # the error of the interval by which a design misses a limit without a trial
_FEWEST = 10  # replications at a first look, if the budget has them
_GROWTH = 1.6  # from one look to the next
_MOST_TRIALS = 200  # in one round


def overall_verdict(results: list[ConstraintResult]) -> Verdict:
    """The verdict on all limits together."""
    verdicts = {result.verdict for result in results}
    if "misses" in verdicts:
        return "misses"
    if "too close to call" in verdicts:
        return "too close to call"
    return "meets"


class Look(NamedTuple):
    replications: int
    error: float  # of its intervals


@dataclass
class Trial:
    stream: int
    error: float  # of the latest look
    looks: list[Look] = field(default_factory=list)  # those still to come


def _looks(fewest: float, most: int, stake: float) -> list[Look]:
    """The later looks get more of the stake, since a close case is decided there."""
    counts = [most]
    while counts[0] / _GROWTH >= max(fewest, _FEWEST):
        counts.insert(0, round(counts[0] / _GROWTH))
    total = sum(map(math.sqrt, counts))
    # Only one side of an interval can pass a design wrongly, so both sides together have twice the stake.
    return [Look(count, 2 * stake * math.sqrt(count) / total) for count in counts]


class LimitTrials:
    """The trials of a round. A larger budget adds a round, in which what was proved stays proved."""

    def __init__(self, search: SearchRound) -> None:
        self.begun: dict[Design, Trial] = {}
        self._search = search
        self._ranking = search.ranking
        self._evidence: dict[tuple[Design, int, int], list[ConstraintResult]] = {}
        for round_number, passed in search.context.folder.read_manifest().passed.items():
            if int(round_number) < search.cache.round_number:
                self.begun |= {tuple(design): Trial(stream, error) for design, stream, error in passed}
        self._most_begun = len(self.begun) + _MOST_TRIALS

    def save(self) -> None:
        """Keep in the folder which designs have passed."""
        passed = [(list(design), self.begun[design].stream, self.begun[design].error) for design in self.passed]
        if passed:
            with self._search.context.folder.editing_manifest() as manifest:
                manifest.passed = manifest.passed | {str(self._search.cache.round_number): passed}

    def evidence(self, design: Design) -> list[ConstraintResult]:
        """Each limit's verdict and figure: from the design's trial or, without one, from the search."""
        trial = self.begun.get(design) or Trial(self._search.stream, _DISMISSAL)
        count = self._ranking.count(design, trial.stream)
        key = design, trial.stream, count
        if key not in self._evidence:
            rows = self._search.cache.rows(design, count, trial.stream)
            self._evidence[key] = limit_verdicts(self._search.context, rows, trial.error)
            for result in self._evidence[key]:
                result.replications = count
        return self._evidence[key]

    def meets(self, design: Design) -> bool:
        """Whether it has passed its trial, or there are no limits."""
        if not self._search.objectives.limits:
            return True
        trial = self.begun.get(design)
        if trial is None or not self._ranking.may_win(design, trial.stream):
            return False
        return overall_verdict(self.evidence(design)) == "meets"

    @property
    def passed(self) -> list[Design]:
        return [design for design in self.begun if self.meets(design)]

    def is_open(self, design: Design) -> bool:
        """Whether it has been run, and neither meets the limits nor is ruled out."""
        trial = self.begun.get(design)
        stream = trial.stream if trial else self._search.stream
        if self.meets(design) or not self._ranking.may_win(design, stream):
            return False
        return overall_verdict(self.evidence(design)) != "misses"

    def stake(self) -> float:
        """Of the next trial. Stakes shrink so that they add up to `_ERROR`. A trial that is passed gives its stake
        back, as the first wrong pass can only follow right ones."""
        lost = len(self.begun) - len(self.passed)
        return _ERROR / ((lost + 1) * (lost + 2))

    def last_look(self, design: Design, left: int) -> Look | None:
        """The furthest that the design's trial can go with so many more replications."""
        trial = self.begun.get(design)
        if trial is None:
            return None
        had = self._ranking.count(design, trial.stream)
        if not trial.looks:
            return Look(had, trial.error)
        last = trial.looks[-1]
        return Look(min(had + left, last.replications), last.error)

    def advance(self, design: Design, until: float, fewest: float = 0) -> bool:
        """Take the design's trial to its next look, or return False. A new trial has all its looks fixed at once, from
        `fewest` replications up to all that the budget has left."""
        left = self._search.budget.left(until)
        if design not in self.begun:
            if left < 3 or len(self.begun) >= self._most_begun:
                return False
            looks = _looks(fewest, left, self.stake())
            self.begun[design] = Trial(self._search.fresh_stream(), error=0, looks=looks)
        trial = self.begun[design]
        had = self._ranking.count(design, trial.stream)
        if not trial.looks or left <= had / 10:
            return False
        look = trial.looks.pop(0)
        trial.error = look.error
        self._search.cache.ensure([design], min(look.replications, had + left), trial.stream)
        return True
