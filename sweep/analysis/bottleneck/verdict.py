"""The bottleneck of a design: the thing whose relief helps most, found by simulating a little more of each."""

from floorsweep.core.errors import dotted
from floorsweep.sweep.analysis.bottleneck.effort import Effort, effort_for, first_round
from floorsweep.sweep.analysis.bottleneck.gains import Race, Runner
from floorsweep.sweep.analysis.bottleneck.reliefs import Relief, Reliefs, joined
from floorsweep.sweep.analysis.bottleneck.screening import Screen
from floorsweep.sweep.analysis.bottleneck.subject import Subject, judged_metric
from floorsweep.sweep.execution.context import RunContext
from floorsweep.sweep.results import Bottleneck, BottleneckVerdict, CandidateGain, FailedCandidate, Gain, JointGain
from floorsweep.sweep.results.estimates import known


def _base(context: RunContext, subject: Subject, metric: str, effort: Effort) -> Runner:
    """The design itself. Its replications serve again, unless the window is another."""
    changes = dict(subject.changes)
    run = subject.factory.plant.run
    if metric == "throughput":  # which is settled when the window closes
        changes["run", "drain"] = 0
    if effort.length and run.length:
        changes["run", "length"] = f"{effort.length:.0f} orders" if run.length.in_orders else effort.length
        return Runner(changes)
    assert context.study.readings
    own_columns = [subject.metrics.place[name] for name in context.study.readings.metrics.columns]
    return Runner(changes, [subject.rows[:, own_columns]])


def _gain(race: Race, runner: Runner) -> Gain:
    pairs = min(runner.count, race.base.count)
    lead = race.gain(runner)
    return Gain(mean=known(lead.mean), half_width=known(lead.half_width), before=race.level(pairs), replications=pairs)


def _candidate_gain(relief: Relief, gain: Gain, is_contender: bool) -> CandidateGain:
    return CandidateGain(
        **relief.candidate.to_dict(),
        **gain.to_dict(),
        added=relief.added,
        set={dotted(place): value for place, value in relief.changes.items()},
        contender=is_contender,
    )


def _verdict(race: Race, contenders: list[Runner]) -> BottleneckVerdict:
    if not contenders:
        return "none"
    if not race.gain(contenders[0]).is_clear:
        return "unclear"
    return "clear" if len(contenders) == 1 else "tie"


def _together(race: Race, tightest: list[Relief], count: int) -> JointGain | None:
    """Relieve the most loaded things all at once. They limit together if that gains far more than any one does."""
    if len(tightest) < 2 or race.base.failure:
        return None
    runner = Runner(joined(tightest))
    race.extend([runner], count)
    if runner.failure or race.base.failure:
        return None
    gain = race.gain(runner)
    alone = max((race.gain(single).mean for single in race.sound), default=0)
    # Waits at several stations simply add up, whereas throughput is that of the slowest.
    expected = alone if race.metric == "throughput" else alone * len(tightest)
    if not gain.mean - gain.half_width > max(2 * expected, race.negligible):
        return None
    return JointGain(of=[relief.candidate for relief in tightest], **_gain(race, runner).to_dict())


def rank(context: RunContext, subject: Subject, own: int) -> Bottleneck:
    """`own` is the number of replications that the study ran."""
    metric = judged_metric(subject, context.objectives.goals)
    screen = Screen(subject.factory, subject.capacity, subject.means, by_throughput=metric == "throughput")
    reliefs = list(Reliefs(subject.factory))
    hopeful = screen.likeliest_first(reliefs)
    # With nothing to try, the most loaded station is tried all the same, so that the ranking has a first entry.
    candidates = hopeful or [max((relief for relief in reliefs if relief.kind == "station"), key=screen.load)]

    effort = effort_for(context, subject, own)
    tried, count = first_round(effort, len(candidates))
    relief_of = {Runner(relief.changes): relief for relief in candidates[:tried]}
    base = _base(context, subject, metric, effort)
    first = subject.result.first_replication
    race = Race(context, metric, base, list(relief_of), first, effort.replications, effort.layout)
    race.run(count)

    contenders = race.contenders()
    verdict = _verdict(race, contenders)
    gains = [_candidate_gain(relief_of[runner], _gain(race, runner), runner in contenders) for runner in race.ranking()]
    together = _together(race, screen.tightest(reliefs), count)
    failed = [
        FailedCandidate(**relief.candidate.to_dict(), status=runner.failure)
        for runner, relief in relief_of.items()
        if runner.failure
    ]
    return Bottleneck(
        metric=metric,
        verdict=verdict,
        bottlenecks=gains,
        together=together,
        failed=failed,
        not_tried=[relief.candidate for relief in candidates[tried:]],
        cannot_help=len(reliefs) - len(candidates),
        runs=race.spent,
        length=effort.length,
    )
