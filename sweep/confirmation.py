"""The last phase: measuring designs, beside the one as written, on replications that had no part in choosing them."""

import math
from typing import NamedTuple

from floorsweep.core.metrics import interval
from floorsweep.sweep.campaign import Summary, figure
from floorsweep.sweep.contest import Contest, Estimate
from floorsweep.sweep.ledger import STREAM
from floorsweep.sweep.proof import outcome
from floorsweep.sweep.simulate import verdicts
from floorsweep.sweep.space import Design
from floorsweep.sweep.study import BASE
from floorsweep.sweep.wording import is_clear

CLEAR = 0.025  # the error of calling a design better: one side of a 95% interval


class Sample(NamedTuple):
    replications: int
    stream: int


class Confirmation:
    def __init__(self, contest: Contest) -> None:
        self.contest, self.campaign, self.ledger = contest, contest.campaign, contest.ledger
        self.base = self.campaign.study.base
        self.fresh: dict[Design, Sample] = {}

    def brief(self, design: Design) -> Summary:
        return {"design": self.ledger.number(design), "params": self.campaign.study.params(design)}

    def usual_count(self, design: Design) -> int:
        """Enough replications for good figures."""
        if self.contest.count(design) >= 8 and self.contest.is_exact(design):
            return 32
        return max(300, 10 * self.campaign.study.run.replications)

    def run(self, designs: list[Design], count: int) -> list[Design]:
        """The designs and the base, on a stream of their own, as far as the budget goes. Returns those that may win."""
        entrants = list(dict.fromkeys([*designs, self.base]))
        sample = Sample(max(min(count, self.contest.left() // len(entrants)), 2), self.contest.fresh_stream())
        self.fresh |= dict.fromkeys(self.ledger.ensure(entrants, *sample), sample)
        return [design for design in designs if self.status(design) == "ok"]

    def base_keeps_sums(self) -> bool:
        study = self.campaign.study
        if self.base != BASE:
            return True
        for total in study.space.sums:
            values = [study.base_values[member] for member in total.members]
            if not all(isinstance(value, int | float) for value in values):  # such as an unlimited buffer
                return False
            if not total.low - 1e-9 <= sum(values) <= total.high + 1e-9:
                return False
        return True

    def status(self, design: Design) -> str:
        if design in self.ledger.failures:
            return self.ledger.status(design)
        if bar := self.contest.bar(design, *self.fresh[design]):
            return bar
        if design == self.base and not self.base_keeps_sums():
            return "infeasible"
        return "infeasible" if self.verdict(design) == "misses" else "ok"

    def verdict(self, design: Design) -> str:
        return outcome(verdicts(self.campaign, design, *self.fresh[design]))

    def gap(self, design: Design, other: Design) -> Estimate:
        """By how much the design is worse than another of the same run."""
        return self.contest.gap(design, other, [self.fresh[design].stream])

    def goal_figures(self, design: Design, less: Design | None = None) -> list[Summary]:
        """Of the design, or of its paired difference from another. What a metric's own interval has beyond Student's
        is added to that of a goal which counts it."""
        contest, campaign, sample = self.contest, self.campaign, self.fresh[design]
        names, rows = contest.aims.metrics, self.ledger.rows(design, *sample)
        values = campaign.metrics.pseudo_values(rows[None], names)[0]
        if less is None:
            losses, figures = contest.scores(design, *sample), campaign.figures(rows)
        else:
            others = self.ledger.rows(less, *sample)
            losses, figures = contest.differences(design, less, *sample), campaign.differences(rows, others)
            values = values - campaign.metrics.pseudo_values(others[None], names)[0]
        beyond = {
            name: math.sqrt(max((figures[name]["half_width"] or 0) ** 2 - students**2, 0))
            for name, students in zip(names, interval(values)[1], strict=True)
        }
        found = []
        for goal, mean, half_width in zip(contest.aims.goals, *interval(losses), strict=False):
            allowance = sum(abs(weight) * beyond[name] for name, weight in goal.metrics.items())
            found.append(figure(goal.sign * mean, math.hypot(half_width, allowance)))
        return found

    def is_clearly_better(self, design: Design, other: Design) -> bool:
        """On the first goal, by the interval that the result shows."""
        gain, sign = self.goal_figures(design, other)[0], self.contest.aims.goals[0].sign
        return is_clear(gain) and bool(sign * gain["mean"] < 0)

    def described(self, design: Design) -> Summary:
        facts = self.brief(design) | {"status": self.status(design)}
        if design in self.ledger.failures:
            return facts
        count, stream = self.fresh[design]
        rows = self.ledger.rows(design, count, stream)
        facts |= {
            "replications": count,
            "first_replication": stream * STREAM,
            "metrics": self.campaign.figures(rows),
            "goals": self.goal_figures(design),
            "constraints": verdicts(self.campaign, design, count, stream),
        }
        if self.fresh.get(self.base) == (count, stream) and self.base not in self.ledger.failures:
            facts["gain"] = self.campaign.differences(rows, self.ledger.rows(self.base, count, stream))
            facts["goal_gains"] = self.goal_figures(design, self.base)
        return facts
