"""The gains of several changes to one design, from paired replications: a race in which the beaten drop out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from floorsweep.core.analysis.metrics import kind
from floorsweep.core.analysis.student import t_value
from floorsweep.core.arrays import Floats
from floorsweep.core.errors import Deadlock, InputError, SimulationError
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.executor import Call, Crashed
from floorsweep.sweep.execution.prepared_plant import PreparedPlant
from floorsweep.sweep.storage.replications import RunConditions
from floorsweep.sweep.study.document import Changes

FailureStatus = Literal["invalid", "deadlock", "failed"]
_NEGLIGIBLE = 0.01  # of the metric: a gain below this is no help
_ALIKE = 0.05  # of the best gain: a gain this near to it is as good
_PRECISE = 0.2  # of the best gain: with this half-width it needs no more replications
_GROWTH = 3  # of the replications, from one round to the next
_ROUNDS = 5


def more_is_better(metric: str) -> bool:
    """For the metrics by which a bottleneck is judged."""
    return kind(metric) in ("throughput", "on_time")


class Lead(NamedTuple):
    """By how much one plant is better than another."""

    mean: float
    half_width: float  # NaN after one replication

    @property
    def is_clear(self) -> bool:
        return self.mean > self.half_width


@dataclass(eq=False)
class Runner:
    """A changed plant, and its rows of metrics so far."""

    changes: Changes
    parts: list[Floats] = field(default_factory=list)
    failure: FailureStatus | None = None

    @property
    def count(self) -> int:
        return sum(map(len, self.parts))

    def rows(self, count: int) -> Floats:
        return np.concatenate(self.parts)[:count]


def _replicate(
    evaluator: Evaluator, conditions: RunConditions, changes: Changes, first: int, count: int
) -> Floats | FailureStatus:
    """The rows of the plant's own metrics, or how it failed."""
    study = evaluator.study
    try:
        factory = study.model(changes)
        assert isinstance(factory, Factory) and study.readings
        plant = PreparedPlant(factory, study.files).with_warmup(conditions.warmup)
        results, _ = plant.fresh_run().replicate(first, count, evaluator.fitted)
    except InputError:
        return "invalid"
    except Deadlock:
        return "deadlock"
    except SimulationError:
        return "failed"
    return study.readings(results)


@dataclass
class Race:
    """All runners meet the same random numbers as `base`, from replication `first` on.

    Nothing here depends on the clock or on the workers, except how the replications are cut into calls.
    """

    context: RunContext
    metric: str
    base: Runner
    runners: list[Runner]
    first: int
    allowance: int  # replications
    layout: float  # what it costs to lay a plant out, in replications
    spent: int = 0

    @property
    def sound(self) -> list[Runner]:
        """The runners that have a gain."""
        if not self.base.count:
            return []
        return [runner for runner in self.runners if runner.failure is None]

    def run(self, count: int) -> None:
        """Give every runner `count` replications, and then ever more to those that may still be the best."""
        self.extend(self.runners, count)
        for _ in range(_ROUNDS - 1):
            unsettled = self._unsettled()
            larger = self._affordable(unsettled, _GROWTH * count)
            if not unsettled or larger <= count or self.base.failure:
                return
            count = larger
            self.extend(unsettled, count)

    def _affordable(self, runners: Sequence[Runner], count: int) -> int:
        """The most replications, up to `count`, to which the allowance can bring these runners."""
        counts = np.array([runner.count for runner in (self.base, *runners)])
        while count and self.spent + np.maximum(count - counts, 0).sum() > self.allowance:
            count -= 1
        return count

    def extend(self, runners: Sequence[Runner], count: int) -> None:
        """Bring these runners and the base to `count` replications."""
        short = [runner for runner in (self.base, *runners) if runner.count < count and runner.failure is None]
        batch = sum(count - runner.count for runner in short)
        executor = self.context.executor
        executor.expected = batch
        size = max(executor.task_size(batch), math.ceil(4 * self.layout))
        pieces = [(runner, call) for runner in short for call in self._calls(runner, count, size)]
        answers = executor.map((call for _, call in pieces), batch=batch + math.ceil(self.layout * len(pieces)))
        rows: dict[Runner, list[Floats]] = {runner: [] for runner in short}
        for (runner, _), (call, answer) in zip(pieces, answers, strict=True):
            if isinstance(answer, np.ndarray):
                rows[runner].append(answer)
            elif runner.failure is None:
                runner.failure = "failed" if isinstance(answer, Crashed) else answer
            self.spent += call.replications
            self.context.display.count(self.spent, self.allowance)
        for runner in short:
            if runner.failure is None:
                runner.parts += rows[runner]

    def _calls(self, runner: Runner, count: int, size: int) -> Iterator[Call]:
        changes = runner.changes if runner is self.base else {**self.base.changes, **runner.changes}
        for start in range(runner.count, count, size):
            length = min(size, count - start)
            yield Call(_replicate, (self.context.conditions, changes, self.first + start, length), length)

    def _values(self, runner: Runner, count: int) -> Floats:
        """By replication, with the sign that makes more better."""
        assert self.context.study.readings
        values = self.context.study.readings.metrics.pseudo_values(runner.rows(count)[None], [self.metric])[0, :, 0]
        return values if more_is_better(self.metric) else -values

    def _lead(self, runner: Runner, other: Runner, error: float) -> Lead:
        """By how much one is better than the other, on the replications that both have."""
        count = min(runner.count, other.count)
        own = self._values(runner, count)
        gaps = np.nan_to_num(own - self._values(other, count))
        gaps[np.abs(gaps) < 1e-9 * np.abs(own)] = 0
        if count == 1:
            return Lead(float(gaps[0]), math.nan)
        return Lead(float(gaps.mean()), float(t_value(count, error) * gaps.std(ddof=1) / math.sqrt(count)))

    def gain(self, runner: Runner) -> Lead:
        """The intervals hold for all runners at once (Bonferroni), and so also for one that leads by luck."""
        return self._lead(runner, self.base, 0.025 / len(self.runners))

    def level(self, count: int) -> float:
        """The metric of the unchanged plant, over its first replications."""
        return abs(float(np.nan_to_num(self._values(self.base, count)).mean()))

    @cached_property
    def negligible(self) -> float:
        """The gain below which a change is no help. Of the share on time, it is the late orders that count."""
        level = self.level(self.base.count)
        if kind(self.metric) == "on_time":
            return _NEGLIGIBLE * (1 - level)
        return _NEGLIGIBLE * level

    def ranking(self) -> list[Runner]:
        """The best estimate first."""
        return sorted(self.sound, key=lambda runner: -self.gain(runner).mean)

    def may_help(self, runner: Runner) -> bool:
        gain = self.gain(runner)
        if math.isnan(gain.half_width):  # one replication rules out only a change that changed nothing
            return gain.mean != 0
        most = gain.mean + gain.half_width
        return most > 0 and most >= self.negligible

    def _gap(self, leader: Runner, rival: Runner) -> Lead:
        """Any rival may be dropped in any round, so the 5% risk of dropping the best is shared among all of them."""
        return self._lead(leader, rival, 0.05 / (len(self.runners) * _ROUNDS))

    def contenders(self) -> list[Runner]:
        """The leader, and those that cannot be told from it. None, if nothing helps."""
        ranking = self.ranking()
        if not any(map(self.may_help, ranking)):
            return []
        leader, *rivals = ranking
        alike = _ALIKE * self.gain(leader).mean
        contenders = [leader]
        for rival in filter(self.may_help, rivals):
            gap = self._gap(leader, rival)
            if not gap.is_clear or gap.mean <= alike:
                contenders.append(rival)
        return contenders

    def _unsettled(self) -> list[Runner]:
        """The contenders, unless more replications would change nothing that matters."""
        contenders = self.contenders()
        if not contenders:
            return []
        leader, *rivals = contenders
        best = self.gain(leader)
        is_precise = best.half_width <= _PRECISE * best.mean
        if is_precise and all(self._gap(leader, rival).half_width <= _ALIKE * best.mean for rival in rivals):
            return []
        return contenders
