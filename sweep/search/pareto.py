"""The answer to a study with several goals: its Pareto front."""

import numpy as np

from floorsweep.sweep.search.confirmation import CLEAR, Confirmation
from floorsweep.sweep.search.ranking import SAFE, fronts
from floorsweep.sweep.search.scope import Scope
from floorsweep.sweep.search.simplicity import Simplicity
from floorsweep.sweep.search.trimming import Trimming
from floorsweep.sweep.study.space import Design

_TRIMMED_BY = 0.88  # of the budget


def _undominated(check: Confirmation, designs: list[Design], count: int, stream: int) -> list[Design]:
    """In the order of the first goal."""
    if not designs:
        return []
    means = np.array([check.ranking.standing(design, count, 0, stream)[1:] for design in designs])
    ranks = fronts(means)
    return [designs[index] for index in np.argsort(means[:, 0], kind="stable") if ranks[index] < 1]


def _without_needless(check: Confirmation, designs: list[Design], simplicity: Simplicity) -> list[Design]:
    """Leave out each design that is not clearly better, on any goal, than one which is preferred to it."""
    goals, kept = check.ranking.goals, list[Design]()
    preferred = sorted((design for design in designs if design != check.base), key=simplicity.size)
    if check.base in designs:
        preferred.insert(0, check.base)
    for design in preferred:
        rivals = [other for other in kept if check.verdict(other) in {"meets", check.verdict(design)}]
        if all((check.gap(design, other).most(CLEAR / goals)[:goals] < 0).any() for other in rivals):
            kept.append(design)
    return kept


def front(check: Confirmation, scope: Scope, finalists: list[Design], searched: int) -> list[Design]:
    """By fresh figures. The design as written competes too."""
    ranking, simplicity = check.ranking, Simplicity(check.context.study)
    hopeful = [design for design in finalists if ranking.standing(design, searched, -SAFE)[0] == 0]
    if not hopeful:
        return []
    leading = _undominated(check, hopeful, searched, ranking.stream)
    trimmed = []
    for place, design in enumerate(leading):
        if design not in ranking.cache.failures:
            until = ranking.part(1 / (len(leading) - place), _TRIMMED_BY)
            trimmed.append(Trimming(ranking, scope, simplicity, design, ranking.stream).simplest(until))
    entrants = list(dict.fromkeys([*trimmed, *leading, *hopeful]))[: max(ranking.left() // 4 - 1, 1)]
    passed = check.run(list(dict.fromkeys([*entrants, check.base])), 4 * check.usual_count(entrants[0]))
    if not passed:
        return []
    return _undominated(check, _without_needless(check, passed, simplicity), *check.fresh[passed[0]])
