"""`explain --decision`: what a decision's options were, and what another choice would have led to."""

from dataclasses import dataclass
from typing import NamedTuple

from floorsweep.core.analysis.metrics import HEADLINE
from floorsweep.core.analysis.readings import Readings
from floorsweep.core.errors import InputError, SimulationError
from floorsweep.core.kernel.codes import HORIZON
from floorsweep.core.times import minutes, ticks
from floorsweep.sweep.execution.time_scale import typical_step
from floorsweep.sweep.replay.decisions import Decision, Overrule
from floorsweep.sweep.replay.replayer import Replayer
from floorsweep.sweep.replay.target import ReplayTarget

_PAGE_ROUNDING = 0.00005  # minutes: a time copied from a page may be that much too late


class MetricChange(NamedTuple):
    """A metric of one replication, under two choices."""

    as_it_went: float
    instead: float


@dataclass(frozen=True)
class DecisionExplanation:
    """A decision with its options and, if another choice was tried, what that changed."""

    decision: Decision
    instead: int | None
    """The option that was tried, from 1, or 0 for waiting."""
    metrics: dict[str, MetricChange]
    """Empty unless another choice was tried."""
    warnings: list[str]

    def to_dict(self) -> dict[str, object]:
        """As `--json` prints it."""
        return {
            "minute": self.decision.minute,
            "decider": self.decision.decider,
            "chosen": self.decision.chosen + 1,
            "instead": self.instead,
            "options": [option._asdict() for option in self.decision.options],
            "metrics": {name: tuple(change) for name, change in self.metrics.items()},
            "warnings": self.warnings,
        }


def explain_decision(target: ReplayTarget, time: float | str, nth: int, choose: int | None) -> DecisionExplanation:
    """The `nth` decision from `time` on. With `choose`, the replication is run again with that option taken."""
    decision = _find(target, time, nth)
    if choose is None:
        return DecisionExplanation(decision, None, {}, target.warnings)
    if not 0 <= choose <= len(decision.options):
        raise InputError(f"--choose {choose} is not an option. Give 1 to {len(decision.options)}, or 0 to wait.")
    as_it_went = _headline_metrics(target)
    instead = _headline_metrics(target, Overrule(decision.time, decision.nth, choice=choose - 1))
    changes = {name: MetricChange(value, instead[name]) for name, value in as_it_went.items()}
    return DecisionExplanation(decision, choose, changes, target.warnings)


def _replayer(target: ReplayTarget, overrule: Overrule | None = None) -> Replayer:
    return Replayer(target.prepared, target.replication, kinds=(), with_decisions=True, overrule=overrule)


def _find(target: ReplayTarget, time: float | str, nth: int) -> Decision:
    step = typical_step(target.prepared, 20)
    start = max(ticks(minutes(time) - _PAGE_ROUNDING), 0)
    replayer = _replayer(target).skip_to(start)
    while len(replayer.decisions) < nth and not replayer.is_over:
        step *= 2
        replayer.advance(max(replayer.now, start) + step)
    count = len(replayer.decisions)
    if not 1 <= nth <= count:
        raise InputError(f"from minute {time} on, there are {count} decisions with a choice. Give an earlier time.")
    return replayer.decisions[nth - 1]


def _headline_metrics(target: ReplayTarget, overrule: Overrule | None = None) -> dict[str, float]:
    replayer = _replayer(target, overrule)
    replayer.advance(HORIZON)
    if replayer.failure:
        raise SimulationError(replayer.failure)
    readings = Readings(replayer.factory)
    values = readings(replayer.simulation.results())[0]
    return {name: float(values[readings.metrics.place[name]]) for name in readings.metrics.names if name in HEADLINE}
