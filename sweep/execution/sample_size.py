"""How many replications a design gets where the study does not say."""

import math

import numpy as np

from floorsweep.core.analysis.intervals import rests_on_allowances
from floorsweep.core.analysis.metrics import HEADLINE
from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.bounds import capacity
from floorsweep.core.capacity.pace import operations_per_minute, python_slowdown
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.execution.context import RunContext

_OPERATIONS = 30_000_000  # in all: about two seconds of the kernel
_FEWEST_AFFORDED = 60  # however slow the model
_MOST = 8_000
_MOST_VALUES = 4_000_000  # replications times columns


def is_out_of_time(context: RunContext) -> bool:
    """Whether the study has a time budget, and this process has used it up."""
    minutes = context.study.plan.budget.time or math.inf
    return context.elapsed > 60 * minutes


def _affordable(context: RunContext, rows: Floats) -> int:
    """By the work that a replication takes, and not by the clock, so that a study always gets the same number."""
    factory = context.study.base_model
    length = context.study.run.length
    if not isinstance(factory, Factory):
        return _FEWEST_AFFORDED
    minutes = rows[:, context.metrics.place["window"]].mean()
    if length:
        minutes *= 1 + context.conditions.warmup / length.amount
    operations = minutes * operations_per_minute(capacity(factory)) * python_slowdown(factory)
    count = min(_OPERATIONS / max(np.nan_to_num(operations), 1), _MOST_VALUES / rows.shape[1], _MOST)
    return max(int(count), _FEWEST_AFFORDED)


def next_count(context: RunContext, rows: Floats) -> int | None:
    """The number of replications to go on to after these, or None if they will do."""
    study = context.study
    metrics = context.metrics
    if "replications" in study.run.model_fields_set or is_out_of_time(context):
        return None
    headline = [name for name in metrics.names if name in HEADLINE and name != "unfinished"]
    if not rests_on_allowances(metrics, rows, [*headline, *metrics.reported, *context.objectives.metrics]):
        return None
    count = min(2 * len(rows), _affordable(context, rows), study.plan.budget.replications or _MOST)
    return count if count > len(rows) else None
