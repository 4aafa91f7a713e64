"""The last phase: measuring designs, beside the one as written, on replications that had no part in choosing them."""

import math

from floorsweep.core.analysis.intervals import Side
from floorsweep.core.analysis.student import interval
from floorsweep.core.arrays import Floats
from floorsweep.sweep.execution.figures import limit_verdicts, metric_figures, paired_figures
from floorsweep.sweep.results import DesignResult, Estimate, NumberedDesign, Verdict
from floorsweep.sweep.search.estimates import ScoreEstimate
from floorsweep.sweep.search.limit_trials import overall_verdict
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.storage.replications import STREAM_LENGTH, Sample
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import BASE, Study

CLEAR = 0.025  # the error of calling a design better: one side of a 95% interval


def base_keeps_sums(study: Study) -> bool:
    """Whether the design as written meets the constraints on sums of variables."""
    if study.base != BASE:
        return True  # as does every design of the space
    for total in study.space.sums:
        values = [study.base_values[member] for member in total.members]
        if not all(isinstance(value, int | float) for value in values):  # such as an unlimited buffer
            return False
        if not total.low - 1e-9 <= sum(values) <= total.high + 1e-9:
            return False
    return True


class Confirmation:
    """`samples` holds the fresh replications of each design that has been confirmed."""

    def __init__(self, search: SearchRound) -> None:
        self.samples: dict[Design, Sample] = {}
        self._search = search
        self._context = search.context
        self._cache = search.cache
        self._ranking = search.ranking
        self._base = search.study.base

    def usual_count(self, design: Design) -> int:
        """Enough replications for good figures."""
        if self._ranking.count(design) >= 8 and self._ranking.is_exact(design):
            return 32
        return max(300, 10 * self._search.study.run.replications)

    def run(self, designs: list[Design], count: int) -> list[Design]:
        """The designs and the base, on a stream of their own, as far as the budget goes. Returns those that may win."""
        entrants = list(dict.fromkeys([*designs, self._base]))
        affordable = self._search.budget.left() // len(entrants)
        sample = Sample(max(min(count, affordable), 2), self._search.fresh_stream())
        for design in self._cache.ensure(entrants, sample.replications, sample.stream):
            self.samples[design] = sample
        return [design for design in designs if self.status(design) == "ok"]

    def _rows(self, design: Design, sample: Sample) -> Floats:
        return self._cache.rows(design, sample.replications, sample.stream)

    def status(self, design: Design) -> str:
        """Why a confirmed design may not win, or "ok"."""
        if design in self._cache.failures:
            return self._cache.status(design)
        sample = self.samples[design]
        if reason := self._ranking.why_barred(design, sample.replications, sample.stream):
            return reason
        if design == self._base and not base_keeps_sums(self._search.study):
            return "infeasible"
        return "infeasible" if self.verdict(design) == "misses" else "ok"

    def verdict(self, design: Design) -> Verdict:
        """On all limits together."""
        return overall_verdict(limit_verdicts(self._context, self._rows(design, self.samples[design])))

    def gap(self, design: Design, other: Design) -> ScoreEstimate:
        """By how much the design is worse than another of the same run."""
        return self._ranking.gap(design, other, [self.samples[design].stream])

    def is_clearly_better(self, design: Design, other: Design) -> bool:
        """On the first goal, by the interval that the result shows."""
        gain = self._goal_gains(design, other)[0]
        if gain.mean is None or not gain.is_clear:
            return False
        return self._search.objectives.goals[0].sign * gain.mean < 0

    def numbered(self, design: Design) -> NumberedDesign:
        return NumberedDesign(design=self._cache.number(design), params=self._search.study.params(design))

    def result(self, design: Design) -> DesignResult:
        """Of a design that was confirmed, or that failed."""
        numbered = self.numbered(design)
        result = DesignResult(design=numbered.design, params=numbered.params, status=self.status(design))
        if design in self._cache.failures:
            return result
        sample = self.samples[design]
        rows = self._rows(design, sample)
        result.replications = sample.replications
        result.first_replication = sample.stream * STREAM_LENGTH
        result.metrics = metric_figures(self._context.tables, rows)
        losses = self._ranking.scores(design, sample.replications, sample.stream)
        result.goals = self._goal_figures(losses, self._pseudo_values(rows), result.metrics)
        result.constraints = limit_verdicts(self._context, rows)
        if self.samples.get(self._base) == sample and self._base not in self._cache.failures:
            result.gain = self._metric_gains(design, self._base)
            result.goal_gains = self._goal_gains(design, self._base)
        return result

    def _pseudo_values(self, rows: Floats) -> Floats:
        """By replication, of the metrics that the objectives name."""
        values: Floats = self._context.metrics.pseudo_values(rows[None], self._search.objectives.metrics)[0]
        return values

    def _metric_gains(self, design: Design, other: Design) -> dict[str, Estimate]:
        """The design less the other."""
        metrics = self._context.metrics
        sample = self.samples[design]
        own = Side(metrics, self._rows(design, sample))
        others = Side(metrics, self._rows(other, sample))
        return paired_figures(own, others, metrics.names)

    def _goal_gains(self, design: Design, other: Design) -> list[Estimate]:
        """The design less the other."""
        sample = self.samples[design]
        losses = self._ranking.differences(design, other, sample.replications, sample.stream)
        values = self._pseudo_values(self._rows(design, sample)) - self._pseudo_values(self._rows(other, sample))
        return self._goal_figures(losses, values, self._metric_gains(design, other))

    def _goal_figures(self, losses: Floats, values: Floats, figures: dict[str, Estimate]) -> list[Estimate]:
        """What a metric's own interval has beyond Student's is added to that of a goal which counts it."""
        objectives = self._search.objectives
        _, students = interval(values)
        beyond = {}
        for name, student in zip(objectives.metrics, students, strict=True):
            own = figures[name].half_width or 0
            beyond[name] = math.sqrt(max(own**2 - student**2, 0))
        means, half_widths = interval(losses)
        estimates = []
        for index, goal in enumerate(objectives.goals):
            allowance = sum(abs(weight) * beyond[name] for name, weight in goal.metrics.items())
            estimates.append(Estimate.from_floats(goal.sign * means[index], math.hypot(half_widths[index], allowance)))
        return estimates
