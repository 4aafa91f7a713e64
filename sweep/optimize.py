"""`optimize`: explore, race, select, confirm."""

from collections.abc import Iterator

import numpy as np

from floorsweep.agents.networks import save
from floorsweep.core.errors import InputError
from floorsweep.core.factory import Factory
from floorsweep.sweep.campaign import Campaign, Summary
from floorsweep.sweep.confirmation import Sample
from floorsweep.sweep.contest import Contest
from floorsweep.sweep.folder import slug
from floorsweep.sweep.importance import importance
from floorsweep.sweep.proposals import EVERY_DESIGN, explore, sampler_for
from floorsweep.sweep.racing import race
from floorsweep.sweep.scope import Scope
from floorsweep.sweep.selection import choose
from floorsweep.sweep.space import Design
from floorsweep.sweep.study import BASE, Study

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


def rounds(campaign: Campaign, replications: int | None, spent: int, stream: int) -> Iterator[Contest]:
    """The rounds still to be played, each of which the caller must end with `campaign.folder.write` of its result.

    The first round has the first budget given for the folder, and each larger one adds a round with the difference.
    A round that was cut short is played again from the ledger; under a time budget, another follows it instead.
    """
    folder, minutes = campaign.folder, campaign.study.plan.budget.time
    played: list[Summary] = folder.manifest().get("rounds", [])
    clock = folder.read("clock.json") or {"seconds": 0.0}
    while True:
        unended = bool(played) and "spent" not in played[-1]
        if unended and played[-1]["timed"]:
            played[-1]["spent"], unended = None, False
        campaign.ledger = campaign.new_ledger()
        campaign.ledger.load(len(played) - unended)
        campaign.earlier = spent + sum(past["spent"] or 0 for past in played[: len(played) - unended])
        if any(past.get("spent", 0) is None for past in played):
            campaign.earlier = spent + sum(campaign.ledger.asked.values())
        seconds = 60 * minutes - clock["seconds"] - campaign.elapsed if minutes else None
        if not unended:
            more = replications and replications - campaign.earlier
            settled = played and played[-1]["spent"] is not None
            same = (
                settled
                and (replications or 0) <= (played[-1]["budget"] or 0)
                and (minutes or 0) <= (played[-1]["timed"] or 0)
            )
            if same or (settled and more is not None and more < max(FEWEST, 0.2 * campaign.earlier)):
                return
            played.append({"budget": replications, "timed": minutes})
            folder.note(rounds=played)
        budget = played[-1]["budget"]
        campaign.expect(budget or 0)
        campaign.clock_offset = clock["seconds"] if minutes else None
        yield Contest(
            campaign, budget and budget - campaign.earlier, seconds and max(seconds, 6 * (minutes or 0), 1), stream
        )
        played[-1]["spent"] = campaign.ledger.spent
        folder.note(rounds=played)


def race_share(contest: Contest, climb: bool) -> float:
    """The share of the budget at which the race ends. Under limits, proving that they are met needs the most."""
    if contest.goals > 1:
        return 0.72
    if not contest.aims.limits:
        return 0.68
    if contest.aims.goals[0].is_known and not climb:
        return 0.25
    return 0.5


def conclude(scope: Scope, finalists: list[Design], count: int) -> tuple[Summary, dict[Design, Sample]]:
    """Choose and confirm, and leave the best design as a study file."""
    campaign = scope.contest.campaign
    campaign.display.stage("Choosing among the finalists")
    answer, fresh = choose(scope, finalists, count)
    campaign.ledger.save()
    designs = {number: design for design, number in campaign.ledger.numbers.items()}
    for role, subject in (("best", "The best design"), ("base", "The base design")):
        if found := answer.get(role):
            campaign.warnings += campaign.cautions(designs[found["design"]], found.get("metrics", {}), subject)
    (campaign.folder.path / "study" / "best.yaml").unlink(missing_ok=True)
    if answer["best"]:
        changes = campaign.study.space.changes(designs[answer["best"]["design"]])
        campaign.folder.save_study(campaign.study, "best.yaml", changes)
        factory = campaign.study.model(changes)
        names = [*factory.plant.stations, *factory.plant.crews] if isinstance(factory, Factory) else []
        networks = [policy.network for policy in factory.policies] if isinstance(factory, Factory) else []
        for index, network in enumerate(networks):
            if network and network not in networks[:index]:
                save(network, campaign.folder.path / "study" / f"best-policy-{slug(names[index])}.json")
    return answer, fresh


def _largest_samples(contest: Contest) -> dict[Design, Sample]:
    samples = dict.fromkeys(contest.ledger.failures, Sample(0, 0))
    for (design, stream), count in contest.ledger.asked.items():
        if count:
            samples[design] = max(Sample(count, stream), samples.get(design, Sample(0, 0)))
    return samples


def _play(contest: Contest) -> Summary:
    campaign, ledger, base = contest.campaign, contest.ledger, contest.campaign.study.base
    campaign.display.stage("Exploring")
    ledger.probes_from = 8
    if base != BASE and contest.left(0.1) >= 3:
        ledger.ensure([base], 3)
    known = [design for design in ledger.numbers if design != BASE and design not in ledger.failures]
    tried, count, method = explore(contest, known)
    sound = [design for design in tried if not contest.bar(design, count)]
    means = np.array([contest.scores(design, count).mean(axis=0) for design in sound])
    about, results = contest.aims.telling(means.reshape(len(sound), contest.goals + len(contest.aims.limits)))
    matter = importance(contest.space, campaign.records.matrix(sound), results)
    explored = contest.ranked(tried, count)
    campaign.display.stage("Racing the best designs")
    climb = method != EVERY_DESIGN
    until = race_share(contest, climb)
    if climb and sampler_for(contest) == "cmaes":  # whose exploring takes much more
        until = max(until + 0.1, 0.66)
    finalists, count = race(contest, tried, count, until, climb)
    answer, fresh = conclude(Scope(contest), finalists, count)
    shown: dict[Design, tuple[int, int]] = {**_largest_samples(contest), **fresh}
    shown.pop(BASE, None)
    numbered = {ledger.number(design): design for design in ledger.numbers}
    roles = dict.fromkeys(finalists, "finalist") | {
        numbered[entry["design"]]: "pareto" for entry in answer.get("front", [])
    }
    roles |= {numbered[answer[role]["design"]]: role for role in ("base", "best") if answer.get(role)}
    campaign.write_designs(shown, roles)
    failures = [
        campaign.failure(ledger.number(design), design, failure)
        for design, failure in ledger.failures.items()
        if design != BASE
    ]
    earlier = (campaign.folder.read("result.json") or {}).get("progress", [])
    return campaign.summary(
        **answer,
        designs=len(shown),
        replications=campaign.earlier + ledger.spent,
        space=min(contest.space.size, 10**300),
        method=method,
        importance={"of": about, "variables": matter},
        progress=[point for point in earlier if point[0] <= campaign.earlier] + contest.history,
        leading=[
            ledger.number(design)
            for design in dict.fromkeys([*sorted(roles, key=lambda d: roles[d] != "best"), *explored[:100]])
        ],
        failed=len(failures),
        failures=failures[:MOST_FAILURES_LISTED],
    )


def optimize(campaign: Campaign) -> Summary:
    budget = campaign.study.plan.budget
    replications = budget.replications or (None if budget.time else DEFAULT_BUDGET)
    for contest in rounds(campaign, replications, campaign.pilots, 0):
        campaign.folder.write("result.json", _play(contest))
    return campaign.folder.read("result.json")  # type: ignore[no-any-return]
