"""`optimize`: explore, race, select, confirm."""

import numpy as np

from floorsweep.core.errors import InputError
from floorsweep.sweep.analysis.importance import importance
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.results import Importance, OptimizeSummary, ProgressPoint, Recommendation
from floorsweep.sweep.runs.conclusion import conclude
from floorsweep.sweep.runs.output import FinishedRun, common_fields, listed_failures, write_designs
from floorsweep.sweep.runs.rounds import FEWEST_IN_A_ROUND, Rounds
from floorsweep.sweep.search.candidates import Candidates
from floorsweep.sweep.search.exploration import Exploration, explore, race_share_after
from floorsweep.sweep.search.racing import Finalists, race
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.storage.replications import FailedDesign, Sample
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import BASE, Study

DEFAULT_BUDGET = 5000  # replications
_LEADING = 100  # of the designs explored, in the result
_LARGEST_SPACE = 10**300  # that a reader of JSON can hold as a float


def check_search(study: Study) -> None:
    """Refuse a study that cannot be optimized."""
    plan = study.plan
    if not study.space.variables:
        raise InputError("there is nothing to search. Add `vary`, as in {stations.weld.buffer: {min: 0, max: 20}}.")
    if not plan.goal:
        raise InputError("there is no `goal`. Add one, as in `goal: {maximize: throughput}`.")
    if plan.search.sampler == "cmaes" and len(plan.goal) > 1:
        raise InputError("cmaes takes one goal. Use nsga2, tpe or auto.", "search", "sampler")
    if plan.budget.replications and plan.budget.replications < FEWEST_IN_A_ROUND:
        problem = f"{plan.budget.replications} is too few. Give {FEWEST_IN_A_ROUND} or more."
        raise InputError(problem, "budget", "replications")


def optimize(context: RunContext) -> FinishedRun:
    """Search the space for the best design, and write designs.csv."""
    budget = context.study.plan.budget
    replications = budget.replications
    if not replications and not budget.time:
        replications = DEFAULT_BUDGET
    return Rounds(context, replications, spent_before=context.pilots, stream=0).run(_play)


def _play(search: SearchRound) -> OptimizeSummary:
    context = search.context
    cache = search.cache

    context.display.stage("Exploring")
    exploration = explore(search, _known_designs(search))
    # Taken now, since the race may yet find some of these designs to be overloaded.
    what_matters = _importance(search, exploration)
    explored = search.ranking.ranked(exploration.designs, exploration.replications)

    context.display.stage("Racing the best designs")
    until = race_share_after(search, exploration)
    finalists = race(search, exploration.designs, exploration.replications, until, climbs=not exploration.is_exhaustive)
    conclusion = conclude(Candidates(search), finalists)

    samples = _largest_samples(cache) | conclusion.confirmed
    samples.pop(BASE, None)
    roles = _roles(cache, finalists, conclusion.recommendation)
    write_designs(cache, samples, roles)
    best_first = sorted(roles, key=lambda design: roles[design] != "best")
    failed = _failed_designs(cache)
    summary = OptimizeSummary(
        command="optimize",
        designs=len(samples),
        replications=search.total_spent,
        space=min(context.study.space.size, _LARGEST_SPACE),
        method=exploration.method,
        importance=what_matters,
        progress=[*_earlier_progress(search), *search.history],
        leading=[cache.number(design) for design in dict.fromkeys([*best_first, *explored[:_LEADING]])],
        failed=len(failed),
        failures=listed_failures(context, failed),
        **common_fields(context, conclusion.warnings),
    )
    summary.adopt(conclusion.recommendation)
    return summary


def _known_designs(search: SearchRound) -> list[Design]:
    """Those of earlier rounds, and the design as written if it lies in the space, after a first look at it."""
    cache = search.cache
    if search.study.base != BASE and search.budget.left(0.1) >= 3:
        cache.ensure([search.study.base], 3)
    return [design for design in cache.numbers if design != BASE and design not in cache.failures]


def _importance(search: SearchRound, exploration: Exploration) -> Importance:
    ranking = search.ranking
    objectives = search.objectives
    count = exploration.replications
    sound = [design for design in exploration.designs if not ranking.why_barred(design, count)]
    means = np.empty((len(sound), len(objectives.goals) + len(objectives.limits)))
    for row, design in enumerate(sound):
        means[row] = ranking.scores(design, count).mean(axis=0)
    name, results = objectives.telling(means)
    return Importance(of=name, variables=importance(search.study.space, search.context.tables.matrix(sound), results))


def _largest_samples(cache: ReplicationCache) -> dict[Design, Sample]:
    """For each design that was tried, its stream with the most replications."""
    nothing = Sample(replications=0, stream=0)
    samples = dict.fromkeys(cache.failures, nothing)
    for (design, stream), count in cache.asked.items():
        if count:
            samples[design] = max(Sample(count, stream), samples.get(design, nothing))
    return samples


def _roles(cache: ReplicationCache, finalists: Finalists, recommendation: Recommendation) -> dict[Design, str]:
    """A design with several roles gets the highest."""
    by_number = cache.designs_by_number()
    roles = dict.fromkeys(finalists.designs, "finalist")
    for result in recommendation.front or []:
        roles[by_number[result.design]] = "pareto"
    if recommendation.base:
        roles[by_number[recommendation.base.design]] = "base"
    if recommendation.best:
        roles[by_number[recommendation.best.design]] = "best"
    return roles


def _failed_designs(cache: ReplicationCache) -> list[FailedDesign]:
    failures = cache.failures.items()
    return [FailedDesign(cache.number(design), design, failure) for design, failure in failures if design != BASE]


def _earlier_progress(search: SearchRound) -> list[ProgressPoint]:
    stored = search.context.folder.read_summary()
    if not isinstance(stored, OptimizeSummary):
        return []
    return [point for point in stored.progress if point.replications <= search.earlier]
