"""Which variables matter: an additive model of a result, fitted to the designs that were run."""

import numpy as np

from floorsweep.core.arrays import Floats, Ints
from floorsweep.sweep.results import VariableImportance
from floorsweep.sweep.study.space import Designs, Space, Variable

_MOST_LEVELS = 8
_PASSES = 30


def _levels(variable: Variable, positions: Ints, most: int) -> Ints:
    """Each design's level of the variable, from 0 up. A number with more than `most` values is cut at quantiles."""
    keys = positions
    if variable.is_number and len(np.unique(positions)) > most:
        keys = np.searchsorted(np.quantile(positions, np.arange(1, most) / most), positions)
    return np.unique(keys, return_inverse=True)[1]


def _backfit(levels: list[Ints], results: Floats) -> tuple[Floats, Floats]:
    """The effects by variable and design, and what they leave of each result.

    Half steps share an effect evenly between variables that a sum ties together.
    """
    effects = np.zeros((len(levels), len(results)))
    residual = results - results.mean()
    for _ in range(_PASSES):
        for index, level in enumerate(levels):
            means = np.bincount(level, residual) / np.bincount(level)
            change = 0.5 * means[level]
            effects[index] += change
            residual = residual - change
    return effects, residual


def _median_value(variable: Variable, positions: Ints) -> object:
    return variable.values[np.sort(positions)[len(positions) // 2]]


def importance(space: Space, designs: Designs, results: Floats) -> list[VariableImportance]:
    """For each variable, the share of the results' variance that it explains alone, and its effect by level."""
    is_known = np.isfinite(results)
    designs = designs[is_known]
    results = results[is_known]
    if len(results) < 3 or results.var() == 0:
        return []
    most = int(np.clip(len(results) // (3 * len(space.variables)), 2, _MOST_LEVELS))
    levels = [
        _levels(variable, positions, most) for variable, positions in zip(space.variables, designs.T, strict=True)
    ]
    effects, residual = _backfit(levels, results)
    explained = max(1 - residual.var() / results.var(), 0)
    share_per_variance = explained / (effects.var(axis=1).sum() or 1)
    found = []
    for variable, positions, level, effect in zip(space.variables, designs.T, levels, effects, strict=True):
        groups = [level == group for group in range(level.max() + 1)]
        found.append(
            VariableImportance(
                variable=variable.path,
                share=float(effect.var() * share_per_variance),
                values=[_median_value(variable, positions[group]) for group in groups],
                effects=[float(results.mean() + effect[group][0]) for group in groups],
            )
        )
    return sorted(found, key=lambda entry: -entry.share)
