"""Which variables matter: an additive model of a result, fitted to the designs that were run."""

from typing import Any

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.sweep.study.space import Designs, Space

_LEVELS = 8


def importance(space: Space, designs: Designs, results: Floats) -> list[dict[str, Any]]:
    """For each variable, the share of the results' variance that it explains alone, and its effect by level."""
    designs, results = designs[np.isfinite(results)], results[np.isfinite(results)]
    if len(results) < 3 or results.var() == 0:
        return []
    levels, room = [], int(np.clip(len(results) // (3 * designs.shape[1]), 2, _LEVELS))
    for variable, positions in zip(space.variables, designs.T, strict=True):
        binned = variable.is_number and len(np.unique(positions)) > room
        keys = np.searchsorted(np.quantile(positions, np.arange(1, room) / room), positions) if binned else positions
        levels.append(np.unique(keys, return_inverse=True)[1])
    effects, residual = np.zeros(designs.T.shape), results - results.mean()
    for _ in range(30):  # backfitting; half steps share an effect evenly between variables that a sum ties together
        for index, level in enumerate(levels):
            change = 0.5 * (np.bincount(level, residual) / np.bincount(level))[level]
            effects[index] += change
            residual = residual - change
    explained = max(1 - residual.var() / results.var(), 0) / (effects.var(axis=1).sum() or 1)
    found = []
    for variable, positions, level, effect in zip(space.variables, designs.T, levels, effects, strict=True):
        groups = [level == group for group in range(level.max() + 1)]
        values = [variable.values[np.sort(positions[group])[group.sum() // 2]] for group in groups]
        curve = [float(results.mean() + effect[group][0]) for group in groups]
        found.append(
            {"variable": variable.path, "share": float(effect.var() * explained), "values": values, "effects": curve}
        )
    return sorted(found, key=lambda entry: -entry["share"])
