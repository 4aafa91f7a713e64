"""Proof that a design meets the limits: its own fresh replications, looked at a few times.

All trials of a round share one chance of error, so that neither many looks nor many designs let one pass by luck.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from floorsweep.sweep.execution.context import Summary
from floorsweep.sweep.runs.simulate import verdicts
from floorsweep.sweep.search.ranking import Ranking
from floorsweep.sweep.study.space import Design

_ERROR = 0.05  # the chance that any design passes which misses a limit
_DISMISSAL = 0.01  # the error of the interval by which a design misses a limit without a trial
_FEWEST = 10  # replications at a first look, if the budget has them
_GROWTH = 1.6  # from one look to the next
_MOST_TRIALS = 200  # in one round


def outcome(found: list[Summary]) -> str:
    """The verdict on all limits together."""
    words = {entry["verdict"] for entry in found}
    if "misses" in words:
        return "misses"
    return "too close to call" if "too close to call" in words else "meets"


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


class Trials:
    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.cache, self._folder = ranking, ranking.cache, ranking.context.folder
        self._verdicts: dict[tuple[Design, int, int], list[Summary]] = {}
        self.begun = {  # a larger budget adds a round, in which what was proved stays proved
            tuple(design): Trial(stream, error)
            for number, passed in self._folder.manifest().get("passed", {}).items()
            for design, stream, error in passed
            if int(number) < self.cache.round
        }
        self._room = len(self.begun) + _MOST_TRIALS

    def save(self) -> None:
        if passed := [(design, self.begun[design].stream, self.begun[design].error) for design in self.passed]:
            self._folder.note(passed=self._folder.manifest().get("passed", {}) | {str(self.cache.round): passed})

    def evidence(self, design: Design) -> list[Summary]:
        """Each limit's verdict and figure: from the design's trial or, without one, from the search."""
        trial = self.begun.get(design) or Trial(self.ranking.stream, _DISMISSAL)
        count = self.ranking.count(design, trial.stream)
        key = design, trial.stream, count
        if key not in self._verdicts:
            found = verdicts(self.ranking.context, design, count, trial.stream, error=trial.error)
            self._verdicts[key] = [entry | {"replications": count} for entry in found]
        return self._verdicts[key]

    def meets(self, design: Design) -> bool:
        if not self.ranking.objectives.limits:
            return True
        trial = self.begun.get(design)
        if trial is None or not self.ranking.may_win(design, trial.stream):
            return False
        return outcome(self.evidence(design)) == "meets"

    @property
    def passed(self) -> list[Design]:
        return [design for design in self.begun if self.meets(design)]

    def is_open(self, design: Design) -> bool:
        """Whether it has been run, and neither meets the limits nor is ruled out."""
        trial = self.begun.get(design)
        if self.meets(design) or not self.ranking.may_win(design, trial.stream if trial else None):
            return False
        return outcome(self.evidence(design)) != "misses"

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
        had = self.ranking.count(design, trial.stream)
        if not trial.looks:
            return Look(had, trial.error)
        return Look(min(had + left, trial.looks[-1].replications), trial.looks[-1].error)

    def advance(self, design: Design, until: float, fewest: float = 0) -> bool:
        """Take the design's trial to its next look, or return False. A new trial has all its looks fixed at once, from
        `fewest` replications up to all that the budget has left."""
        left = self.ranking.left(until)
        if design not in self.begun:
            if left < 3 or len(self.begun) >= self._room:
                return False
            self.begun[design] = Trial(self.ranking.fresh_stream(), 0, _looks(fewest, left, self.stake()))
        trial = self.begun[design]
        had = self.ranking.count(design, trial.stream)
        if not trial.looks or left <= had / 10:
            return False
        look = trial.looks.pop(0)
        trial.error = look.error
        self.cache.ensure([design], min(look.replications, had + left), trial.stream)
        return True
