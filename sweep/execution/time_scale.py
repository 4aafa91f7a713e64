"""Rough times on a plant's clock, known before it is run."""

import numpy as np

from floorsweep.core.kernel.codes import HORIZON, TICKS_PER_MINUTE
from floorsweep.sweep.execution.prepared_plant import PreparedPlant


def typical_step(laid: PreparedPlant, operations: float) -> int:
    """The clock ticks in which the plant does about that many operations."""
    view = laid.capacity
    per_hour = min(view.demand or np.inf, view.expected) * view.operations
    if not 0 < per_hour < np.inf:
        return TICKS_PER_MINUTE
    return int(min(operations / per_hour * 60 * TICKS_PER_MINUTE, HORIZON) + 1)


def window_start(laid: PreparedPlant) -> int:
    """The clock tick at which the warm-up ends. It is an estimate if the warm-up counts orders."""
    floor = laid.simulation.block.root
    if floor["by_orders"]:
        return typical_step(laid, floor["warmup"] * laid.capacity.operations) - 1
    return int(floor["warmup"])
