"""The last phases: choosing among the finalists, then measuring the choice on replications that had no part in it."""

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.metrics import interval, t_value
from floorsweep.sweep.aims import Goal, verdict
from floorsweep.sweep.campaign import Summary, figure
from floorsweep.sweep.contest import SAFE, Contest, fronts, standard_error
from floorsweep.sweep.ledger import STREAM
from floorsweep.sweep.simulate import verdicts
from floorsweep.sweep.space import Design
from floorsweep.sweep.wording import goal_text

ERROR = 0.05
_FIRST_STAGE = 20
_SECOND_CHOICE = "The first choice failed its confirmation; this one is the next."


def _h_squared(designs: int, first: int) -> float:
    return float(((2 * ERROR / (designs - 1)) ** (-2 / (first - 1)) - 1) * (first - 1))


def _pair_variances(losses: Floats) -> Floats:
    return (losses[:, None] - losses[None]).var(axis=2, ddof=1)  # type: ignore[no-any-return]


def _affordable_zone(losses: Floats, h_squared: float, budget: int) -> float:
    """The smallest indifference zone for which the search's own data suggest that the procedure will end in time."""
    best = int(losses.mean(axis=1).argmin())
    gaps, variances = (losses - losses[best]).mean(axis=1), _pair_variances(losses)[best]
    scale = max(abs(float(losses[best].mean())), float(np.sqrt(variances.max())), 1e-9)
    for zone in scale * np.geomspace(1e-5, 10, 121):
        stages = 1.3 * h_squared * variances / (zone**2 + zone * gaps)
        if np.maximum(stages, _FIRST_STAGE).sum() + stages.max() <= budget:
            break
    return float(f"{zone:.2g}")


def kim_nelson(contest: Contest, designs: list[Design], searched: int, until: float) -> tuple[list[Design], Summary]:
    """The fully sequential procedure KN (Kim and Nelson, 2001), on fresh common random numbers.

    Returns the designs from the winner down, and what can be said of the choice.
    """
    ledger, stream = contest.ledger, contest.fresh_stream()
    designs = designs[: max(contest.left(until) // 8, 1)]
    first = min(_FIRST_STAGE, contest.left(until) // (2 * len(designs)))
    if len(designs) > 1:
        designs = [d for d in ledger.ensure(designs, first, stream) if not contest.bar(d, first, stream)]
    if len(designs) < 2:
        return designs, {"finalists": designs, "guaranteed": False, "too_close": []}

    def losses(among: list[Design], count: int, source: int = stream) -> Floats:
        return np.array([contest.scores(design, count, source)[:, 0] for design in among])

    h_squared, variances = _h_squared(len(designs), first), _pair_variances(losses(designs, first))
    zone = contest.campaign.study.plan.search.indifference
    prior = losses(designs, searched, contest.stream) if searched > 1 else losses(designs, first)
    zone = zone or _affordable_zone(prior, h_squared, contest.left(until) + first * len(designs))
    alive, count, out = list(designs), first, dict[Design, int]()
    while True:
        places = [designs.index(design) for design in alive]
        margins = np.maximum(h_squared * variances[np.ix_(places, places)] / zone - zone * count, 0) / (2 * count)
        means = losses(alive, count).mean(axis=1)
        out |= {
            d: count for d, beaten in zip(alive, (means[:, None] > means + margins).any(axis=1), strict=True) if beaten
        }
        alive = [design for design in alive if design not in out]
        ended, step = len(alive) == 1 or not margins.any(), min(max(count // 8, 4), contest.left(until) // len(alive))
        if ended or step == 0:
            break
        count += step
        alive = [d for d in ledger.ensure(alive, count, stream) if not contest.bar(d, count, stream)]
        if not alive:
            return list(reversed(out)), {"finalists": designs, "guaranteed": False, "too_close": []}
    order = [alive[i] for i in np.argsort(losses(alive, count).mean(axis=1), kind="stable")] + list(reversed(out))
    too_close, reached = [], 0.0
    for other in order[1:]:
        seen = out.get(other, count)
        gaps = np.subtract(*losses([other, order[0]], seen))
        doubt = t_value(seen, ERROR / (len(designs) - 1)) * float(standard_error(gaps))
        reached = max(reached, doubt - float(gaps.mean()))
        too_close += [other] * bool(gaps.mean() <= doubt)
    return order, {
        "finalists": designs,
        "guaranteed": ended,
        "indifference": zone,
        "reached": reached,
        "too_close": too_close,
    }


def _within_limits(contest: Contest, designs: list[Design], until: float) -> tuple[list[Design], list[Design], int]:
    """Replicate afresh until it is clear which finalists meet the limits, of those that could then win.

    Returns those that do, those too close to call, and the most replications that it took.
    """
    ledger, stream, meets, count = contest.ledger, contest.fresh_stream(), list[Design](), 0
    open_, loss = list(designs), dict[Design, float]()
    while open_ and (more := min(max(2 * count, 16), count + contest.left(until) // len(open_))) > max(1.2 * count, 2):
        count, undecided = more, list[Design]()
        for design in ledger.ensure(open_, count, stream):
            scores = contest.scores(design, count, stream)
            excess, loss[design] = scores[:, contest.goals :], float(scores[:, 0].mean())
            doubts = t_value(count, 0.005) * standard_error(excess)  # strict, as it is looked at several times
            found = {verdict(*pair) for pair in zip(excess.mean(axis=0), doubts, strict=True)}
            if "misses" not in found and not contest.bar(design, count, stream):
                (meets if found == {"meets"} else undecided).append(design)
        open_ = [d for d in undecided if loss[d] < min((loss[other] for other in meets), default=np.inf)]
    return meets, contest.ranked(open_, count, stream=stream) if count else open_, count


class _Confirmation:
    def __init__(self, contest: Contest) -> None:
        self.contest, self.campaign, self.ledger = contest, contest.campaign, contest.ledger
        self.fresh: dict[Design, tuple[int, int]] = {}

    def brief(self, design: Design) -> Summary:
        return {"design": self.ledger.number(design), "params": self.campaign.study.params(design)}

    def run(self, designs: list[Design], count: int) -> list[Design]:
        """The designs and the base, on a stream of their own. Returns those that may win."""
        stream, self.base = self.contest.fresh_stream(), self.campaign.study.base
        self.fresh |= dict.fromkeys(self.ledger.ensure([*designs, self.base], count, stream), (count, stream))
        return [design for design in designs if design not in self.ledger.failures and self.status(design) == "ok"]

    def status(self, design: Design) -> str:
        if design in self.ledger.failures:
            return self.ledger.status(design)
        missed = any(found["verdict"] == "misses" for found in verdicts(self.campaign, design, *self.fresh[design]))
        return self.contest.bar(design, *self.fresh[design]) or ("infeasible" if missed else "ok")

    def described(self, design: Design) -> Summary:
        facts = self.brief(design) | {"status": self.status(design)}
        if design in self.ledger.failures:
            return facts
        (count, stream), goals = self.fresh[design], self.contest.aims.goals
        rows, losses = self.ledger.rows(design, count, stream), self.contest.scores(design, count, stream).copy()

        def goal_figures(values: Floats) -> list[Summary]:
            return [
                figure(goal.sign * mean, half)
                for goal, mean, half in zip(goals, *interval(values[:, : len(goals)]), strict=True)
            ]

        facts |= {"replications": count, "first_replication": stream * STREAM, "metrics": self.campaign.figures(rows)}
        facts |= {"goals": goal_figures(losses), "constraints": verdicts(self.campaign, design, count, stream)}
        if self.fresh.get(self.base) == (count, stream) and self.base not in self.ledger.failures:
            facts["gain"] = self.campaign.differences(rows, self.ledger.rows(self.base, count, stream))
            facts["goal_gains"] = goal_figures(losses - self.contest.scores(self.base, count, stream))
        return facts


def _statement(selection: Summary, goal: Goal) -> str:
    finalists = len(selection["finalists"])
    if "indifference" not in selection:
        return "No ranking procedure was run: one candidate was left, or too little budget."
    among = f"of the {finalists} finalists on {goal_text(goal.name)}"
    if selection["guaranteed"]:
        return (
            f"With 95% confidence it is the best {among}, or within {selection['indifference']:g} of it "
            "(Kim and Nelson's procedure KN). Designs that were not finalists are not covered."
        )
    return (
        f"The budget ended before the indifference zone of {selection['indifference']:g} was reached. With 95% "
        f"confidence it is within {selection['reached']:.2g} of the best {among}. Other designs are not covered."
    )


def _front(check: _Confirmation, hopeful: list[Design]) -> list[Design]:
    """Those on the Pareto front by their fresh figures, in the order of the first goal."""
    contest = check.contest
    entrants = hopeful[: max(contest.left() // 4 - 1, 1)]
    if not (passed := check.run(entrants, max(contest.left() // (len(entrants) + 1), 2))):
        return []
    count, stream = check.fresh[passed[0]]
    means = np.array([contest.standing(design, count, 0, stream)[1:] for design in passed])
    ranks = fronts(means)
    return [passed[index] for index in np.argsort(means[:, 0], kind="stable") if ranks[index] < 1]


def _winner(check: _Confirmation, hopeful: list[Design], searched: int) -> tuple[Design, Summary] | None:
    """The first in the ranking to pass its confirmation, and what can be said of the choice."""
    contest, study = check.contest, check.campaign.study
    limited, stated = bool(contest.aims.limits), study.run.replications
    sure, unsure, needed = _within_limits(contest, hopeful, 0.83) if limited else (hopeful, [], 0)
    if not sure and not unsure:
        return None
    order, selection = kim_nelson(contest, sure or unsure[:1], searched, 0.85 if needed else 0.93)
    for place, design in enumerate(order):
        turns = 2 if limited and place + 1 < len(order) and contest.left() > 8 * max(needed, stated) else 1
        count = min(contest.left() // (turns * len({design, study.base})), max(300, 10 * stated, 2 * needed))
        if count < 2 and place > 0:
            break
        if check.run([design], max(count, 2)):
            loss = contest.standing(design, searched)[1]
            return design, selection | {
                "finalists": [check.brief(other) for other in selection["finalists"]],
                "too_close": [check.brief(other) for other in selection["too_close"] if other != design],
                "statement": _SECOND_CHOICE if place else _statement(selection, contest.aims.goals[0]),
                "borderline": [check.brief(other) for other in unsure if contest.standing(other, searched)[1] < loss],
            }
    return None


def _nearest(check: _Confirmation, finalists: list[Design]) -> Summary | None:
    nearest = next(iter([*check.fresh, *finalists]), None)
    if nearest is not None and nearest not in check.fresh:
        check.run([nearest], max(min(check.contest.left() // 2, check.campaign.study.run.replications), 2))
    return None if nearest is None else check.described(nearest)


def choose(contest: Contest, finalists: list[Design], searched: int) -> tuple[Summary, dict[Design, tuple[int, int]]]:
    """The study's answer, and the fresh replications (count and stream) of the designs in it."""
    check, base = _Confirmation(contest), contest.campaign.study.base
    goals = [{"name": goal.name, "way": "minimize" if goal.sign > 0 else "maximize"} for goal in contest.aims.goals]
    answer: Summary = {"best": None, "goals": goals}
    hopeful = [design for design in finalists if contest.standing(design, searched, -SAFE)[0] == 0]
    if contest.goals > 1:
        answer["front"] = [check.described(design) for design in _front(check, hopeful)] if hopeful else []
        answer["best"] = next(iter(answer["front"]), None)
    elif hopeful and (found := _winner(check, hopeful, searched)):
        answer["best"], answer["selection"] = check.described(found[0]), found[1]
    if answer["best"] is None:
        answer["nearest"] = _nearest(check, finalists)
    if base in check.fresh or base in contest.ledger.failures:
        answer["base"] = check.described(base)
    return answer, check.fresh
