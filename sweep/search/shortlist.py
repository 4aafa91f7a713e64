"""From a sweep's many designs to its answer: a digest of each, the most promising, and the choice among those."""

from dataclasses import dataclass

import numpy as np

from floorsweep.core.analysis.metrics import Metrics, t_value
from floorsweep.core.arrays import Floats, Ints
from floorsweep.sweep.execution.context import Summary
from floorsweep.sweep.runs.optimize import conclude, race_share
from floorsweep.sweep.search.estimates import standard_error
from floorsweep.sweep.search.racing import race
from floorsweep.sweep.search.ranking import BARRED, Ranking, fronts
from floorsweep.sweep.search.scope import Scope
from floorsweep.sweep.search.sweep_designs import Listing
from floorsweep.sweep.study.objectives import Objectives
from floorsweep.sweep.study.space import Design, Designs

SHORTLIST = 2000
_NEAR = 0.02  # of a limit: how far one replication may be from the truth, for want of a spread


def digest_width(objectives: Objectives) -> int:
    return 3 + (len(objectives.goals) + len(objectives.limits) if objectives.goals else 1)


def digest_of(metrics: Metrics, objectives: Objectives, designs: Designs, rows: Floats, overloaded: Ints) -> Floats:
    """From rows by design and replication, the table that `Digests` reads. Without a goal it has the first metric."""
    if not objectives.goals:
        return np.column_stack([np.zeros((len(rows), 3)), metrics.pseudo_values(rows, metrics.names[:1]).mean(axis=1)])
    scores, count = objectives.scores(metrics, designs, rows), rows.shape[1]
    means, scales = scores.mean(axis=1), np.array([limit.scale for limit in objectives.limits])
    excess = means[:, len(objectives.goals) :] / scales
    doubt = np.full_like(excess, _NEAR)
    if count > 1 and objectives.limits:
        doubt = t_value(count, 0.005) * standard_error(scores[..., len(objectives.goals) :], axis=1) / scales
    barred = overloaded & objectives.needs_steady_state
    if objectives.needs_finished_orders and metrics.helpers:
        barred |= rows[..., metrics.place["unfinished"]].any(axis=1)
    violations = [np.maximum(excess + side * doubt - 1e-12, 0).sum(axis=1) for side in (0, -1, 1)]
    return np.column_stack([*(np.where(barred, BARRED, violation) for violation in violations), means])


@dataclass(frozen=True)
class Digests:
    """A row per design: how far it is outside the limits by its means, at best and at worst; then its mean scores."""

    table: Floats
    goals: int

    @property
    def violations(self) -> Floats:
        return self.table[:, 0]

    @property
    def means(self) -> Floats:
        return self.table[:, 3:]

    def shortlist(self, size: int) -> list[int]:
        """The places of the most promising designs, best first."""
        sound = np.flatnonzero(np.isfinite(self.table[:, : 3 + self.goals]).all(axis=1))
        violations, losses = self.violations[sound], self.means[sound, : self.goals]
        if self.goals == 1 or len(sound) == 0:
            orders = [np.lexsort([losses[:, 0], violations])[:size]]
            if self.table[sound, 2].any():  # also those that may be within the limits, and those that surely are
                orders += [np.lexsort([losses[:, 0], self.table[sound, column]])[:size] for column in (1, 2)]
            return list(dict.fromkeys(sound[np.column_stack(orders).ravel()].tolist()))[:size]
        spread = (losses - losses.min(axis=0)) / np.maximum(np.ptp(losses, axis=0), 1e-300)
        weights = np.random.default_rng(0).dirichlet(np.full(self.goals, 0.5), 100)
        distances = ((spread * weight).max(axis=1) + 1e3 * violations for weight in weights)
        near = np.unique([np.argsort(distance, kind="stable")[:20] for distance in distances])
        return sound[near[np.lexsort([fronts(losses[near]), violations[near]])]][:size].tolist()  # type: ignore[no-any-return]

    def hopefuls(self, loss: float) -> Ints:
        """The places of the designs that beat this loss and may be within the limits, the likeliest first."""
        places = np.flatnonzero((self.table[:, 1] == 0) & (self.means[:, 0] < loss - 1e-9 * abs(loss)))
        return places[np.argsort(self.table[places, 2], kind="stable")]


class _Swept(Scope):
    def __init__(self, ranking: Ranking, listing: Listing, digests: Digests) -> None:
        super().__init__(ranking)
        self._listing, self._digests = listing, digests

    def __contains__(self, design: Design) -> bool:
        return super().__contains__(design) and self._listing.number(design) > 0

    def _hopefuls(self, leader: Design) -> Ints:
        """Of the designs that were not run again."""
        ranking = self.ranking
        if number := ranking.cache.number(leader):
            loss = self._digests.means[number - 1, 0]
        else:  # the design as written was not swept
            loss = ranking.standing(leader, ranking.count(leader))[1] if ranking.count(leader) else -np.inf
        places = self._digests.hopefuls(loss)
        again = [number - 1 for design, number in ranking.cache.numbers.items() if ranking.count(design)]
        return places[~np.isin(places, again)]

    def prospects(self, leader: Design) -> list[Design]:
        places = self._hopefuls(leader)[:SHORTLIST]
        return list(map(tuple, self._listing.pick(places).tolist())) if len(places) else []

    def overlooked(self, best: Design) -> int:
        is_known = self.ranking.objectives.goals[0].is_known  # on any other goal, many look better by luck
        return len(self._hopefuls(best)) if is_known and self.ranking.objectives.limits else 0


def select(ranking: Ranking, listing: Listing, digests: Digests) -> Summary:
    """Race the sweep's best on new replications: those that ranked them would flatter them."""
    ranking.context.display.stage("Racing the best designs")
    first = 4 if ranking.left() >= 200 else 2
    places = digests.shortlist(int(np.clip(ranking.left(0.2) // first, 2, SHORTLIST)))
    designs = list(map(tuple, listing.pick(places).tolist())) if places else []
    sound = ranking.cache.ensure(designs, first, ranking.stream)
    climb = listing.method == "grid" and len(places) < len(listing)
    finalists, count = race(ranking, sound, first, race_share(ranking, climb), climb)
    return conclude(_Swept(ranking, listing, digests), finalists, count)[0]
