"""The last phase: measuring designs, beside the one as written, on replications that had no part in choosing them."""

import math
from typing import NamedTuple

from floorsweep.core.analysis.metrics import interval
from floorsweep.sweep.execution.context import Summary, figure
from floorsweep.sweep.reporting.wording import is_clear
from floorsweep.sweep.runs.simulate import verdicts
from floorsweep.sweep.search.estimates import Estimate
from floorsweep.sweep.search.proof import outcome
from floorsweep.sweep.search.ranking import Ranking
from floorsweep.sweep.storage.replications import STREAM_LENGTH
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import BASE

CLEAR = 0.025  # the error of calling a design better: one side of a 95% interval


class Sample(NamedTuple):
    replications: int
    stream: int


class Confirmation:
    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.context, self.cache = ranking, ranking.context, ranking.cache
        self.base = self.context.study.base
        self.fresh: dict[Design, Sample] = {}

    def brief(self, design: Design) -> Summary:
        return {"design": self.cache.number(design), "params": self.context.study.params(design)}

    def usual_count(self, design: Design) -> int:
        """Enough replications for good figures."""
        if self.ranking.count(design) >= 8 and self.ranking.is_exact(design):
            return 32
        return max(300, 10 * self.context.study.run.replications)

    def run(self, designs: list[Design], count: int) -> list[Design]:
        """The designs and the base, on a stream of their own, as far as the budget goes. Returns those that may win."""
        entrants = list(dict.fromkeys([*designs, self.base]))
        sample = Sample(max(min(count, self.ranking.left() // len(entrants)), 2), self.ranking.fresh_stream())
        self.fresh |= dict.fromkeys(self.cache.ensure(entrants, *sample), sample)
        return [design for design in designs if self.status(design) == "ok"]

    def base_keeps_sums(self) -> bool:
        study = self.context.study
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
        if design in self.cache.failures:
            return self.cache.status(design)
        if bar := self.ranking.bar(design, *self.fresh[design]):
            return bar
        if design == self.base and not self.base_keeps_sums():
            return "infeasible"
        return "infeasible" if self.verdict(design) == "misses" else "ok"

    def verdict(self, design: Design) -> str:
        return outcome(verdicts(self.context, design, *self.fresh[design]))

    def gap(self, design: Design, other: Design) -> Estimate:
        """By how much the design is worse than another of the same run."""
        return self.ranking.gap(design, other, [self.fresh[design].stream])

    def goal_figures(self, design: Design, less: Design | None = None) -> list[Summary]:
        """Of the design, or of its paired difference from another. What a metric's own interval has beyond Student's
        is added to that of a goal which counts it."""
        ranking, context, sample = self.ranking, self.context, self.fresh[design]
        names, rows = ranking.objectives.metrics, self.cache.rows(design, *sample)
        values = context.metrics.pseudo_values(rows[None], names)[0]
        if less is None:
            losses, figures = ranking.scores(design, *sample), context.figures(rows)
        else:
            others = self.cache.rows(less, *sample)
            losses, figures = ranking.differences(design, less, *sample), context.differences(rows, others)
            values = values - context.metrics.pseudo_values(others[None], names)[0]
        beyond = {
            name: math.sqrt(max((figures[name]["half_width"] or 0) ** 2 - students**2, 0))
            for name, students in zip(names, interval(values)[1], strict=True)
        }
        found = []
        for goal, mean, half_width in zip(ranking.objectives.goals, *interval(losses), strict=False):
            allowance = sum(abs(weight) * beyond[name] for name, weight in goal.metrics.items())
            found.append(figure(goal.sign * mean, math.hypot(half_width, allowance)))
        return found

    def is_clearly_better(self, design: Design, other: Design) -> bool:
        """On the first goal, by the interval that the result shows."""
        gain, sign = self.goal_figures(design, other)[0], self.ranking.objectives.goals[0].sign
        return is_clear(gain) and bool(sign * gain["mean"] < 0)

    def described(self, design: Design) -> Summary:
        facts = self.brief(design) | {"status": self.status(design)}
        if design in self.cache.failures:
            return facts
        count, stream = self.fresh[design]
        rows = self.cache.rows(design, count, stream)
        facts |= {
            "replications": count,
            "first_replication": stream * STREAM_LENGTH,
            "metrics": self.context.figures(rows),
            "goals": self.goal_figures(design),
            "constraints": verdicts(self.context, design, count, stream),
        }
        if self.fresh.get(self.base) == (count, stream) and self.base not in self.cache.failures:
            facts["gain"] = self.context.differences(rows, self.cache.rows(self.base, count, stream))
            facts["goal_gains"] = self.goal_figures(design, self.base)
        return facts
