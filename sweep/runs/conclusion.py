"""The end of a round of `optimize` or `sweep`: the recommendation, its warnings, and the best design's files."""

from typing import NamedTuple

from floorsweep.agents.networks import save
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.results import Recommendation
from floorsweep.sweep.runs.cautions import cautions
from floorsweep.sweep.search.candidates import Candidates
from floorsweep.sweep.search.confirmation import Confirmation
from floorsweep.sweep.search.racing import Finalists
from floorsweep.sweep.search.recommendation import recommend
from floorsweep.sweep.storage.folder import slug
from floorsweep.sweep.storage.replications import Sample
from floorsweep.sweep.study.space import Design


class Conclusion(NamedTuple):
    recommendation: Recommendation
    warnings: list[str]
    confirmed: dict[Design, Sample]  # the fresh replications of the designs in the recommendation


def conclude(candidates: Candidates, finalists: Finalists) -> Conclusion:
    """Choose and confirm, and leave the best design as a study file."""
    context = candidates.search.context
    cache = candidates.search.cache
    context.display.stage("Choosing among the finalists")
    confirmation = Confirmation(candidates.search)
    recommendation = recommend(candidates, finalists, confirmation)
    cache.save()
    by_number = cache.designs_by_number()
    warnings = []
    for result, subject in ((recommendation.best, "The best design"), (recommendation.base, "The base design")):
        if result is not None:
            warnings += cautions(cache, by_number[result.design], result.metrics, subject)
    (context.folder.path / "study" / "best.yaml").unlink(missing_ok=True)
    if recommendation.best is not None:
        _save_best(context, by_number[recommendation.best.design])
    return Conclusion(recommendation, warnings, confirmation.samples)


def _save_best(context: RunContext, design: Design) -> None:
    """Each of its networks gets a file too, named after the first station or crew that uses it."""
    changes = context.study.space.changes(design)
    context.folder.save_best_design(context.study, changes)
    factory = context.study.model(changes)
    if not isinstance(factory, Factory):
        return
    names = [*factory.plant.stations, *factory.plant.crews]
    networks = [policy.network for policy in factory.policies]
    for index, network in enumerate(networks):
        if network and network not in networks[:index]:
            save(network, context.folder.path / "study" / f"best-policy-{slug(names[index])}.json")
