"""`sweep`: every design, or a space-filling sample, and then the choice of the best."""

import numpy as np

from floorsweep.core.errors import InputError
from floorsweep.sweep.analysis.importance import importance
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.results import Importance, SweepSummary
from floorsweep.sweep.runs.conclusion import conclude
from floorsweep.sweep.runs.output import FinishedRun, common_fields, listed_failures
from floorsweep.sweep.runs.rounds import FEWEST_IN_A_ROUND, Rounds
from floorsweep.sweep.runs.slices import SliceRunner
from floorsweep.sweep.search.digests import Digests
from floorsweep.sweep.search.ranking import BARRED
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.search.shortlist import SweptCandidates, race_shortlist
from floorsweep.sweep.search.sweep_designs import SweepDesigns
from floorsweep.sweep.storage.replications import STREAM_LENGTH
from floorsweep.sweep.study.study import Study

MOST_REPLICATIONS = 2_000_000_000
_FEWEST_TO_CHOOSE = 800  # replications, without a budget; the choice stops sooner once it is settled
_FEWEST_OVER_BUDGET = 100  # the same, where the sweep has left too little of its budget
_MOST_TO_CHOOSE = 50_000
_MOST_FOR_IMPORTANCE = 20_000  # designs
_LEADING = 100  # designs, in the result


def check_sweep(study: Study) -> None:
    """Refuse a study that cannot be swept."""
    total = len(SweepDesigns(study)) * study.run.replications
    if total > MOST_REPLICATIONS or study.run.replications >= STREAM_LENGTH:
        problem = f"the sweep's {total:,} replications are past the limit of {MOST_REPLICATIONS:,}. Give fewer."
        raise InputError(problem, "run", "replications")


def sweep(context: RunContext) -> FinishedRun:
    """Simulate all designs, write designs.csv and, if the study has a goal, choose the best."""
    swept = SweepDesigns(context.study)
    with context.folder.editing_manifest() as manifest:
        each = manifest.each or _replications_each(context, len(swept))  # a larger budget does not change it
        manifest.each = each
    runner = SliceRunner(context, swept, each)
    runner.run()
    digests = Digests(runner.journal.finish(), len(context.objectives.goals))
    summary = SweepSummary(
        command="sweep",
        replications=len(swept) * each,
        designs=len(swept),
        each=each,
        method=swept.method,
        importance=_importance(context, swept, digests),
        failed=len(runner.journal.failures),
        failures=listed_failures(context, runner.journal.failures),
        leading=[],
        **common_fields(context),
    )
    if not context.objectives.goals:
        return FinishedRun(summary, runner.cache)
    summary.leading = [place + 1 for place in digests.shortlist(_LEADING)]
    return _choose(context, swept, digests, summary)


def _replications_each(context: RunContext, designs: int) -> int:
    """As the study says or, if it gives only a budget, as many as fit."""
    run = context.study.run
    budget = context.study.plan.budget.replications
    if not budget or "replications" in run.model_fields_set:
        return run.replications
    room = budget - context.pilots
    if context.objectives.goals:
        room = min(int(0.6 * room), room - FEWEST_IN_A_ROUND)
    return int(np.clip(room // designs, 1, run.replications))


def _importance(context: RunContext, swept: SweepDesigns, digests: Digests) -> Importance:
    places = np.arange(len(swept))
    if len(swept) > _MOST_FOR_IMPORTANCE:
        places = np.unique(np.random.default_rng(0).integers(len(swept), size=_MOST_FOR_IMPORTANCE))
    means = np.where(digests.violations[places, None] < BARRED, digests.means[places], np.nan)
    if context.objectives.goals:
        name, results = context.objectives.telling(means)
    else:
        name = context.metrics.names[0]
        results = means[:, 0]
    return Importance(of=name, variables=importance(context.study.space, swept.matrix(places), results))


def _choose(context: RunContext, swept: SweepDesigns, digests: Digests, summary: SweepSummary) -> FinishedRun:
    """Add the recommendation to the summary of the sweep itself."""
    spent = summary.replications + context.pilots
    budget = context.study.plan.budget.replications
    warnings = []
    if not budget:
        budget = spent + int(np.clip(summary.replications // 4, _FEWEST_TO_CHOOSE, _MOST_TO_CHOOSE))
    elif budget - spent < FEWEST_IN_A_ROUND:
        warnings.append(
            f"The budget of {budget:,} replications is too small for this sweep, which takes {spent:,} "
            "and more to choose. Lower `run.replications`, take a sample, or use `optimize`."
        )
        budget = spent + int(np.clip(summary.replications // 4, _FEWEST_OVER_BUDGET, _MOST_TO_CHOOSE))

    def play(search: SearchRound) -> SweepSummary:
        context.display.stage("Racing the best designs")
        finalists = race_shortlist(search, swept, digests)
        conclusion = conclude(SweptCandidates(search, swept, digests), finalists)
        answered = summary.model_copy(update=common_fields(context, [*warnings, *conclusion.warnings]))
        answered.selection_replications = search.total_spent - spent
        answered.adopt(conclusion.recommendation)
        return answered

    return Rounds(context, budget, spent_before=spent, stream=1, numbering=swept.number).run(play)
