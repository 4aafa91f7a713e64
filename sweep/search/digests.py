"""The few numbers that a sweep keeps in memory of each of its designs, and the most promising designs by those."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from floorsweep.core.analysis.metrics import Metrics
from floorsweep.core.analysis.student import t_value
from floorsweep.core.arrays import Floats, Ints
from floorsweep.sweep.search.dominance import pareto_ranks
from floorsweep.sweep.search.estimates import standard_error
from floorsweep.sweep.search.ranking import BARRED
from floorsweep.sweep.study.objectives import Objectives
from floorsweep.sweep.study.space import Designs

_NEAR = 0.02  # of a limit: how far one replication may be from the truth, for want of a spread
_VIOLATIONS = 3  # the first columns: by the means, at best and at worst


def digest_width(objectives: Objectives) -> int:
    if not objectives.goals:
        return _VIOLATIONS + 1
    return _VIOLATIONS + len(objectives.goals) + len(objectives.limits)


def digest_table(
    metrics: Metrics, objectives: Objectives, designs: Designs, rows: Floats, overloaded: NDArray[np.bool_]
) -> Floats:
    """From rows by design and replication, the table that `Digests` reads. Without a goal it has the first metric."""
    if not objectives.goals:
        first_metric = metrics.pseudo_values(rows, metrics.names[:1]).mean(axis=1)
        return np.column_stack([np.zeros((len(rows), _VIOLATIONS)), first_metric])
    goal_count = len(objectives.goals)
    count = rows.shape[1]
    scores = objectives.scores(metrics, designs, rows)
    means = scores.mean(axis=1)
    scales = np.array([limit.scale for limit in objectives.limits])
    excess = means[:, goal_count:] / scales
    doubt = np.full_like(excess, _NEAR)
    if count > 1 and objectives.limits:
        doubt = t_value(count, 0.005) * standard_error(scores[..., goal_count:], axis=1) / scales
    barred = overloaded & objectives.needs_steady_state
    if objectives.needs_finished_orders and metrics.helpers:
        barred |= rows[..., metrics.place["unfinished"]].any(axis=1)
    violations = [np.maximum(case - 1e-12, 0).sum(axis=1) for case in (excess, excess - doubt, excess + doubt)]
    return np.column_stack([*(np.where(barred, BARRED, violation) for violation in violations), means])


@dataclass(frozen=True)
class Digests:
    """A row for each design, in the order of the sweep. That of a design which failed is NaN throughout."""

    table: Floats
    goal_count: int

    @property
    def violations(self) -> Floats:
        """How far each design is outside the limits, by its means."""
        return self.table[:, 0]

    @property
    def least_violations(self) -> Floats:
        """The same, if it has been unlucky."""
        return self.table[:, 1]

    @property
    def greatest_violations(self) -> Floats:
        """The same, if it has been lucky."""
        return self.table[:, 2]

    @property
    def means(self) -> Floats:
        """Each goal's loss, then each limit's excess."""
        return self.table[:, _VIOLATIONS:]

    def shortlist(self, size: int) -> list[int]:
        """The places of the most promising designs, best first."""
        sound = np.flatnonzero(np.isfinite(self.table[:, : _VIOLATIONS + self.goal_count]).all(axis=1))
        if self.goal_count == 1 or len(sound) == 0:
            places = self._best_on_one_goal(sound, size)
        else:
            places = self._near_the_front(sound)
        return list(dict.fromkeys(places.tolist()))[:size]

    def _best_on_one_goal(self, sound: Ints, size: int) -> Ints:
        """Those that look best, in turn with the best that may be within the limits and the best that surely are."""
        views = [self.violations]
        if self.greatest_violations[sound].any():
            views += [self.least_violations, self.greatest_violations]
        losses = self.means[sound, 0]
        orders = [np.lexsort([losses, violations[sound]])[:size] for violations in views]
        return sound[np.column_stack(orders).ravel()]

    def _near_the_front(self, sound: Ints) -> Ints:
        """The best few under each of many weightings of the goals, since ranking all designs would take too long."""
        violations = self.violations[sound]
        losses = self.means[sound, : self.goal_count]
        scaled = (losses - losses.min(axis=0)) / np.maximum(np.ptp(losses, axis=0), 1e-300)
        weightings = np.random.default_rng(0).dirichlet(np.full(self.goal_count, 0.5), 100)
        distances = ((scaled * weights).max(axis=1) + 1e3 * violations for weights in weightings)
        near = np.unique([np.argsort(distance, kind="stable")[:20] for distance in distances])
        order = np.lexsort([pareto_ranks(losses[near]), violations[near]])
        places: Ints = sound[near[order]]
        return places

    def hopefuls(self, loss: float) -> Ints:
        """The places of the designs that beat this loss and may be within the limits, the likeliest first."""
        is_better = self.means[:, 0] < loss - 1e-9 * abs(loss)
        places = np.flatnonzero(is_better & (self.least_violations == 0))
        return places[np.argsort(self.greatest_violations[places], kind="stable")]
