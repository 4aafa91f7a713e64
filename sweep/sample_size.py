"""How many replications a design gets where the study does not say."""

import math

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.capacity import capacity
from floorsweep.core.factory import Factory
from floorsweep.core.intervals import rests_on_allowances
from floorsweep.core.metrics import HEADLINE
from floorsweep.core.pace import operations_per_minute, python_slowdown
from floorsweep.sweep.campaign import Campaign

_OPERATIONS = 30_000_000  # in all: about two seconds of the kernel
_FEWEST_AFFORDED = 60  # however slow the model
_MOST = 8_000
_MOST_VALUES = 4_000_000  # replications times columns


def is_out_of_time(campaign: Campaign) -> bool:
    return campaign.elapsed > 60 * (campaign.study.plan.budget.time or math.inf)


def _affordable(campaign: Campaign, rows: Floats) -> int:
    """By the work that a replication takes, and not by the clock, so that a study always gets the same number."""
    factory, length = campaign.study.base_model, campaign.study.run.length
    if not isinstance(factory, Factory):
        return _FEWEST_AFFORDED
    minutes = rows[:, campaign.metrics.place["window"]].mean()
    if length:
        minutes *= 1 + campaign.terms.warmup / length.amount
    operations = minutes * operations_per_minute(capacity(factory)) * python_slowdown(factory)
    count = min(_OPERATIONS / max(np.nan_to_num(operations), 1), _MOST_VALUES / rows.shape[1], _MOST)
    return max(int(count), _FEWEST_AFFORDED)


def next_count(campaign: Campaign, rows: Floats) -> int | None:
    """The number of replications to go on to after these, or None if they will do."""
    study, metrics = campaign.study, campaign.metrics
    if "replications" in study.run.model_fields_set or is_out_of_time(campaign):
        return None
    headline = [name for name in metrics.names if name in HEADLINE and name != "unfinished"]
    if not rests_on_allowances(metrics, rows, [*headline, *metrics.reported, *campaign.aims.metrics]):
        return None
    count = min(2 * len(rows), _affordable(campaign, rows), study.plan.budget.replications or _MOST)
    return count if count > len(rows) else None
