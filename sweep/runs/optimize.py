"""`optimize`: explore, race, select, confirm."""

from collections.abc import Iterator

import numpy as np

from floorsweep.agents.networks import save
from floorsweep.core.errors import InputError
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.analysis.importance import importance
from floorsweep.sweep.execution.context import RunContext, Summary
from floorsweep.sweep.search.confirmation import Sample
from floorsweep.sweep.search.racing import race
from floorsweep.sweep.search.ranking import Ranking
from floorsweep.sweep.search.samplers import EVERY_DESIGN, explore, sampler_for
from floorsweep.sweep.search.scope import Scope
from floorsweep.sweep.search.selection import choose
from floorsweep.sweep.storage.folder import slug
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import BASE, Study

DEFAULT_BUDGET = 5000
FEWEST = 40  # replications with which a round can choose and confirm anything
MOST_FAILURES_LISTED = 200


def check_search(study: Study) -> None:
    if not study.space.variables:
        raise InputError("there is nothing to search. Add `vary`, as in {stations.weld.buffer: {min: 0, max: 20}}.")
    if not study.plan.goal:
        raise InputError("there is no `goal`. Add one, as in `goal: {maximize: throughput}`.")
    if study.plan.search.sampler == "cmaes" and len(study.plan.goal) > 1:
        raise InputError("cmaes takes one goal. Use nsga2, tpe or auto.", "search", "sampler")
    if (study.plan.budget.replications or FEWEST) < FEWEST:
        raise InputError(
            f"{study.plan.budget.replications} is too few. Give {FEWEST} or more.", "budget", "replications"
        )


def rounds(context: RunContext, replications: int | None, spent: int, stream: int) -> Iterator[Ranking]:
    """The rounds still to be played, each of which the caller must end with `campaign.folder.write` of its result.

    The first round has the first budget given for the folder, and each larger one adds a round with the difference.
    A round that was cut short is played again from the ledger; under a time budget, another follows it instead.
    """
    folder, minutes = context.folder, context.study.plan.budget.time
    played: list[Summary] = folder.manifest().get("rounds", [])
    clock = folder.read("clock.json") or {"seconds": 0.0}
    while True:
        unended = bool(played) and "spent" not in played[-1]
        if unended and played[-1]["timed"]:
            played[-1]["spent"], unended = None, False
        context.cache = context.new_cache()
        context.cache.load(len(played) - unended)
        context.earlier = spent + sum(past["spent"] or 0 for past in played[: len(played) - unended])
        if any(past.get("spent", 0) is None for past in played):
            context.earlier = spent + sum(context.cache.asked.values())
        seconds = 60 * minutes - clock["seconds"] - context.elapsed if minutes else None
        if not unended:
            more = replications and replications - context.earlier
            settled = played and played[-1]["spent"] is not None
            same = (
                settled
                and (replications or 0) <= (played[-1]["budget"] or 0)
                and (minutes or 0) <= (played[-1]["timed"] or 0)
            )
            if same or (settled and more is not None and more < max(FEWEST, 0.2 * context.earlier)):
                return
            played.append({"budget": replications, "timed": minutes})
            folder.note(rounds=played)
        budget = played[-1]["budget"]
        context.expect(budget or 0)
        context.clock_offset = clock["seconds"] if minutes else None
        yield Ranking(
            context, budget and budget - context.earlier, seconds and max(seconds, 6 * (minutes or 0), 1), stream
        )
        played[-1]["spent"] = context.cache.spent
        folder.note(rounds=played)


def race_share(ranking: Ranking, climb: bool) -> float:
    """The share of the budget at which the race ends. Under limits, proving that they are met needs the most."""
    if ranking.goals > 1:
        return 0.72
    if not ranking.objectives.limits:
        return 0.68
    if ranking.objectives.goals[0].is_known and not climb:
        return 0.25
    return 0.5


def conclude(scope: Scope, finalists: list[Design], count: int) -> tuple[Summary, dict[Design, Sample]]:
    """Choose and confirm, and leave the best design as a study file."""
    context = scope.ranking.context
    context.display.stage("Choosing among the finalists")
    answer, fresh = choose(scope, finalists, count)
    context.cache.save()
    designs = {number: design for design, number in context.cache.numbers.items()}
    for role, subject in (("best", "The best design"), ("base", "The base design")):
        if found := answer.get(role):
            context.warnings += context.cautions(designs[found["design"]], found.get("metrics", {}), subject)
    (context.folder.path / "study" / "best.yaml").unlink(missing_ok=True)
    if answer["best"]:
        changes = context.study.space.changes(designs[answer["best"]["design"]])
        context.folder.save_study(context.study, "best.yaml", changes)
        factory = context.study.model(changes)
        names = [*factory.plant.stations, *factory.plant.crews] if isinstance(factory, Factory) else []
        networks = [policy.network for policy in factory.policies] if isinstance(factory, Factory) else []
        for index, network in enumerate(networks):
            if network and network not in networks[:index]:
                save(network, context.folder.path / "study" / f"best-policy-{slug(names[index])}.json")
    return answer, fresh


def _largest_samples(ranking: Ranking) -> dict[Design, Sample]:
    samples = dict.fromkeys(ranking.cache.failures, Sample(0, 0))
    for (design, stream), count in ranking.cache.asked.items():
        if count:
            samples[design] = max(Sample(count, stream), samples.get(design, Sample(0, 0)))
    return samples


def _play(ranking: Ranking) -> Summary:
    context, cache, base = ranking.context, ranking.cache, ranking.context.study.base
    context.display.stage("Exploring")
    cache.probes_from = 8
    if base != BASE and ranking.left(0.1) >= 3:
        cache.ensure([base], 3)
    known = [design for design in cache.numbers if design != BASE and design not in cache.failures]
    tried, count, method = explore(ranking, known)
    sound = [design for design in tried if not ranking.bar(design, count)]
    means = np.array([ranking.scores(design, count).mean(axis=0) for design in sound])
    about, results = ranking.objectives.telling(
        means.reshape(len(sound), ranking.goals + len(ranking.objectives.limits))
    )
    matter = importance(ranking.space, context.tables.matrix(sound), results)
    explored = ranking.ranked(tried, count)
    context.display.stage("Racing the best designs")
    climb = method != EVERY_DESIGN
    until = race_share(ranking, climb)
    if climb and sampler_for(ranking) == "cmaes":  # whose exploring takes much more
        until = max(until + 0.1, 0.66)
    finalists, count = race(ranking, tried, count, until, climb)
    answer, fresh = conclude(Scope(ranking), finalists, count)
    shown: dict[Design, tuple[int, int]] = {**_largest_samples(ranking), **fresh}
    shown.pop(BASE, None)
    numbered = {cache.number(design): design for design in cache.numbers}
    roles = dict.fromkeys(finalists, "finalist") | {
        numbered[entry["design"]]: "pareto" for entry in answer.get("front", [])
    }
    roles |= {numbered[answer[role]["design"]]: role for role in ("base", "best") if answer.get(role)}
    context.write_designs(shown, roles)
    failures = [
        context.failure(cache.number(design), design, failure)
        for design, failure in cache.failures.items()
        if design != BASE
    ]
    earlier = (context.folder.read("result.json") or {}).get("progress", [])
    return context.summary(
        **answer,
        designs=len(shown),
        replications=context.earlier + cache.spent,
        space=min(ranking.space.size, 10**300),
        method=method,
        importance={"of": about, "variables": [entry.to_dict() for entry in matter]},
        progress=[point for point in earlier if point[0] <= context.earlier] + ranking.history,
        leading=[
            cache.number(design)
            for design in dict.fromkeys([*sorted(roles, key=lambda d: roles[d] != "best"), *explored[:100]])
        ],
        failed=len(failures),
        failures=failures[:MOST_FAILURES_LISTED],
    )


def optimize(context: RunContext) -> Summary:
    budget = context.study.plan.budget
    replications = budget.replications or (None if budget.time else DEFAULT_BUDGET)
    for ranking in rounds(context, replications, context.pilots, 0):
        context.folder.write("result.json", _play(ranking))
    return context.folder.read("result.json")  # type: ignore[no-any-return]
