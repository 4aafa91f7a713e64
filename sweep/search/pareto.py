"""The answer to a study with several goals: its Pareto front."""

import numpy as np

from floorsweep.sweep.search.candidates import Candidates
from floorsweep.sweep.search.confirmation import CLEAR, Confirmation
from floorsweep.sweep.search.dominance import pareto_ranks
from floorsweep.sweep.search.racing import Finalists
from floorsweep.sweep.search.ranking import SAFE, Ranking
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.search.tie_breaking import TieBreaker
from floorsweep.sweep.search.trimming import Trimming
from floorsweep.sweep.storage.replications import Sample
from floorsweep.sweep.study.space import Design

_TRIMMED_BY = 0.88  # of the budget


def pareto_front(candidates: Candidates, finalists: Finalists, confirmation: Confirmation) -> list[Design]:
    """By fresh figures, in the order of the first goal. The design as written competes too."""
    search = candidates.search
    ranking = search.ranking
    searched = finalists.replications
    hopeful = [design for design in finalists.designs if ranking.standing(design, searched, -SAFE).is_within_limits]
    if not hopeful:
        return []
    tie_breaker = TieBreaker(search.study)
    leading = _undominated(ranking, hopeful, Sample(searched, search.stream))
    trimmed = []
    for place, design in enumerate(leading):
        if design not in search.cache.failures:
            until = search.budget.share_after(1 / (len(leading) - place), _TRIMMED_BY)
            trimmed.append(Trimming(candidates, tie_breaker, design, search.stream).simplest(until))
    affordable = max(search.budget.left() // 4 - 1, 1)
    entrants = list(dict.fromkeys([*trimmed, *leading, *hopeful]))[:affordable]
    count = 4 * confirmation.usual_count(entrants[0])
    passed = confirmation.run(list(dict.fromkeys([*entrants, search.study.base])), count)
    if not passed:
        return []
    needed = _without_needless(search, confirmation, tie_breaker, passed)
    return _undominated(ranking, needed, confirmation.samples[passed[0]])


def _undominated(ranking: Ranking, designs: list[Design], sample: Sample) -> list[Design]:
    """In the order of the first goal."""
    standings = [ranking.standing(design, sample.replications, stream=sample.stream) for design in designs]
    losses = np.array([standing.losses for standing in standings])
    ranks = pareto_ranks(losses)
    return [designs[index] for index in np.argsort(losses[:, 0], kind="stable") if ranks[index] < 1]


def _without_needless(
    search: SearchRound, confirmation: Confirmation, tie_breaker: TieBreaker, designs: list[Design]
) -> list[Design]:
    """Leave out each design that is not clearly better, on any goal, than one which is preferred to it."""
    base = search.study.base
    goal_count = search.ranking.goal_count
    preferred = sorted((design for design in designs if design != base), key=tie_breaker.size)
    if base in designs:
        preferred.insert(0, base)

    def is_better_somewhere(design: Design, other: Design) -> bool:
        bounds = confirmation.gap(design, other).upper_bound(CLEAR / goal_count)
        return bool((bounds[:goal_count] < 0).any())

    kept: list[Design] = []
    for design in preferred:
        as_safe = {"meets", confirmation.verdict(design)}
        rivals = [other for other in kept if confirmation.verdict(other) in as_safe]
        if all(is_better_somewhere(design, other) for other in rivals):
            kept.append(design)
    return kept
