"""Rough times on a plant's clock, known before it is run."""

import numpy as np

from floorsweep.core.kernel.codes import HORIZON, TICKS_PER_MINUTE
from floorsweep.sweep.execution.prepared_plant import PreparedPlant


def typical_step(plant: PreparedPlant, operations: float) -> int:
    """The clock ticks in which the plant does about that many operations."""
    capacity = plant.capacity
    per_hour = min(capacity.demand or np.inf, capacity.expected) * capacity.operations
    if not 0 < per_hour < np.inf:
        return TICKS_PER_MINUTE
    return int(min(operations / per_hour * 60 * TICKS_PER_MINUTE, HORIZON) + 1)


def window_start(plant: PreparedPlant) -> int:
    """The clock tick at which the warm-up ends. It is an estimate if the warm-up counts orders."""
    warmup = plant.simulation.warmup
    if plant.simulation.counts_orders:
        return typical_step(plant, warmup * plant.capacity.operations) - 1
    return warmup
