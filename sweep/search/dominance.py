"""Ranking designs on several goals at once."""

import numpy as np

from floorsweep.core.arrays import Floats


def _room(losses: Floats) -> Floats:
    """The crowding distance of each point of a front: how far apart its neighbours are. The ends have endless room."""
    room = np.zeros(len(losses))
    for values in losses.T:
        order = np.argsort(values, kind="stable")
        room[order[[0, -1]]] = np.inf
        room[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / (np.ptp(values) or 1)
    return room


def pareto_ranks(losses: Floats) -> Floats:
    """Each row's Pareto rank from 0, plus a fraction that is smaller where the front is less crowded."""
    never_worse = (losses[:, None] <= losses[None]).all(axis=2)
    once_better = (losses[:, None] < losses[None]).any(axis=2)
    dominates = np.asarray(never_worse & once_better)
    ranks = np.full(len(losses), np.nan)
    rank = 0
    while (unranked := np.isnan(ranks)).any():
        front = np.flatnonzero(unranked & ~dominates[unranked].any(axis=0))
        ranks[front] = rank + 0.9 / (1 + _room(losses[front]))
        rank += 1
    return ranks
