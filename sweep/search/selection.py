"""From the finalists to the recommendation: limits, playoff, trimming, and the duel with the design as written."""

import math

from floorsweep.core.analysis.metrics import interval
from floorsweep.sweep.execution.context import Summary, figure
from floorsweep.sweep.reporting.wording import guarantee
from floorsweep.sweep.search.confirmation import CLEAR, Confirmation, Sample
from floorsweep.sweep.search.feasibility import Feasibility
from floorsweep.sweep.search.pareto import front
from floorsweep.sweep.search.playoff import Playoff
from floorsweep.sweep.search.scope import Scope
from floorsweep.sweep.search.simplicity import Simplicity
from floorsweep.sweep.search.trimming import DOUBTFUL, Trimming
from floorsweep.sweep.study.space import Design

MOST_BORDERLINE = 100  # listed in the result
_OUTDONE = 0.005  # the error of each comparison by which a trimmed design is worse than a finalist
_CHOSEN_BY = 0.93  # of the budget; the rest confirms


def _rounded_up(value: float) -> float:
    """To two figures."""
    if value == 0:
        return 0.0
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / unit - 1e-9) * unit:.2g}")


class _Selection:
    """For one goal."""

    playoff: Playoff

    def __init__(self, check: Confirmation, scope: Scope, searched: int) -> None:
        self.check, self.ranking, self.scope, self.searched = check, check.ranking, scope, searched
        self.base, self.goal = check.base, check.ranking.objectives.goals[0]
        self.limits = Feasibility(self.ranking, scope, searched)
        self.trials = self.limits.trials
        self.simplicity = Simplicity(check.context.study)
        self.challenger: Design | None = None  # the best change, where the design as written is kept

    def _enter_base(self) -> list[Design]:
        """The design as written, if it may win. It needs the search's replications to be compared with the rest."""
        ranking = self.ranking
        if not self.check.base_keeps_sums():
            return []
        count = min(self.searched, ranking.count(self.base) + ranking.left(_CHOSEN_BY) // 16)
        if count >= 2:
            ranking.cache.ensure([self.base], count, ranking.stream)
        is_unknown = not ranking.count(self.base) and self.base not in ranking.cache.failures
        return [self.base] if is_unknown or ranking.may_win(self.base) else []

    def _within_limits(self, designs: list[Design]) -> list[Design]:
        """Those of the designs, and any better ones, that are proved to meet the limits and may be the best."""
        ranking, limits = self.ranking, self.limits
        limits.settle(ranking.part(self._share_of_limits(), _CHOSEN_BY))
        if limits.leader is None:
            limits.rule_out(ranking.part(0.5, _CHOSEN_BY))
            limits.settle(_CHOSEN_BY)
        limits.rule_out(ranking.part(0.1, _CHOSEN_BY))
        limits.settle(ranking.part(0.3, _CHOSEN_BY))  # one that was hardly run may now be worth a trial
        if (leader := limits.leader) is None:
            return []
        until = ranking.part(0.5, _CHOSEN_BY)
        for design in designs:
            if design in ranking.cache.failures or leader in ranking.cache.failures:
                continue
            is_beaten = ranking.gap(design, leader, [ranking.stream]).least(CLEAR)[0] > 0
            if not is_beaten and (design == self.base or not self.goal.is_known):
                limits.proves(design, ranking.part(0.5, until))
        return sorted(self.trials.passed, key=lambda design: design != leader)

    def _share_of_limits(self) -> float:
        """Of what is left. A known goal needs no playoff, and no trimming either if every variable has a cost."""
        if not self.goal.is_known:
            return 0.5
        indices = range(len(self.ranking.space.variables))
        return 0.9 if all(index in self.goal.costs for index in indices) else 0.85

    def _duel_count(self, design: Design) -> int:
        """The paired replications that should show its gain over the design as written, with room for bad luck."""
        entrants = self.playoff.entrants
        if self.goal.is_known or design == self.base or self.base not in entrants or design not in entrants:
            return 0
        gap = self.playoff.pooled(design, self.base)
        if gap.mean[0] >= 0 or not 0 < gap.spread[0] < math.inf:
            return 0
        gain = max(-gap.most(0.16)[0], -gap.mean[0] / 3)
        return math.ceil(float(4 * gap.spread[0] / gain) ** 2)

    def _until(self, winner: Design) -> float:
        """The share of the budget for choosing. A close duel with the design as written takes most of the rest."""
        ranking = self.ranking
        needed = 2 * self._duel_count(winner) - (ranking.left() - ranking.left(_CHOSEN_BY))
        return ranking.part(1 - min(max(needed, 0) / max(ranking.left(_CHOSEN_BY), 1), 0.65), _CHOSEN_BY)

    def _trimmed(self, winner: Design, until: float) -> Design:
        ranking, playoff = self.ranking, self.playoff

        def is_acceptable(design: Design) -> bool:
            if playoff.is_outdone(design, _OUTDONE):
                return False
            if self.base not in playoff.entrants:
                return True
            # It must keep most of the winner's gain, or it might lose a duel that the winner would have won.
            gain = playoff.pooled(self.base, winner).mean[0]
            return bool(gain <= 0 or playoff.pooled(design, winner).mean[0] <= gain / 4)

        trimming = Trimming(ranking, self.scope, self.simplicity, winner, playoff.stream, is_acceptable)
        simplest = trimming.simplest(ranking.part(0.7, until))
        return simplest if self.limits.proves(simplest, until) else winner

    def _changes(self) -> list[Design]:
        return [design for design in self.playoff.entrants if design != self.base]

    def _play(self) -> list[Design]:
        """The changes that may be recommended, the first choice first."""
        ranking, playoff = self.ranking, self.playoff
        playoff.play(ranking.part(0.45, _CHOSEN_BY))
        if not self._changes():
            return []
        winner = playoff.leader(self._changes())
        until = self._until(winner)
        choice = winner
        if playoff.leader([winner, *playoff.entrants]) != self.base:
            choice = self._trimmed(winner, until)
        playoff.admit(choice)
        playoff.play(until, None if choice == winner else choice)
        if not (changes := self._changes()):
            return []
        leader = playoff.leader(changes)
        if choice == winner or choice not in changes or playoff.is_outdone(choice, _OUTDONE / 10):
            choice = self._simplest_tie(leader, changes)
        return list(dict.fromkeys([choice, leader, *changes]))

    def _simplest_tie(self, leader: Design, designs: list[Design]) -> Design:
        ties = []
        for design in designs:
            error = DOUBTFUL if self.ranking.objectives.prices(design, leader) else 0.05
            if self.simplicity.is_simpler(design, leader) and not self.playoff.is_outdone(design, error):
                ties.append(design)
        return min(ties, key=self.simplicity.size, default=leader)

    def _earns_the_change(self, design: Design) -> bool:
        """Whether it is clearly better than the design as written, after both were confirmed."""
        check, playoff = self.check, self.playoff
        if check.status(self.base) != "ok":
            return True
        if not self.trials.meets(self.base):  # then being safer within a limit is a gain too
            return self.trials.meets(design) or bool((check.gap(design, self.base).most(CLEAR) < 0).any())
        if self.base not in playoff.entrants:
            return check.is_clearly_better(design, self.base)
        if playoff.leader([self.base, design]) == self.base:
            return False
        if playoff.wanted and playoff.precision(self.base) <= playoff.wanted:
            return False
        return check.is_clearly_better(design, self.base) or playoff.beats(design, self.base)

    def _confirmed(self, changes: list[Design]) -> Design | None:
        """The first change to pass its confirmation, or the design as written."""
        check, ranking = self.check, self.ranking
        for place, design in enumerate(changes):
            if ranking.left() < 4 and place > 0:
                break
            count = max(check.usual_count(design), self._duel_count(design))
            if ranking.objectives.limits and place + 1 < len(changes):
                count = min(count, ranking.left() * 3 // 8)  # it may fail, and the next needs its turn
            if design in ranking.cache.failures or not check.run([design], count):
                continue
            if self._earns_the_change(design):
                return design
            self.challenger = design
            return self.base
        if self.base not in check.fresh and self.base in self.playoff.entrants:
            check.run([self.base], check.usual_count(self.base))
        return self.base if self.base in check.fresh and check.status(self.base) == "ok" else None

    def best(self, finalists: list[Design]) -> Design | None:
        ranking = self.ranking
        designs = list(dict.fromkeys([*finalists[:1], *self._enter_base(), *finalists]))
        designs = [design for design in designs if design == self.base or ranking.may_win(design)]
        designs = [design for design in designs if design not in ranking.cache.failures]
        if ranking.objectives.limits:
            designs = self._within_limits(designs)
        if not designs and (likeliest := self.limits.likeliest()) is not None:
            designs = [likeliest]
        if not designs:
            return None
        self.playoff = Playoff(ranking, designs, _CHOSEN_BY)
        changes = self._play()
        if self.goal.is_known:  # no playoff has used the rest
            self.limits.rule_out(_CHOSEN_BY)
        best = self._confirmed(changes)
        self.trials.save()
        return best

    def described(self, design: Design) -> Summary:
        """With the verdicts of its trial, which has more replications where they matter."""
        facts = self.check.described(design)
        if facts["status"] == "ok" and self.ranking.objectives.limits and self.trials.meets(design):
            facts["constraints"] = self.trials.evidence(design)
        elif facts["status"] == "ok":  # after all those looks, one more that goes well proves nothing
            facts["constraints"] = [entry | self._unproved(design, entry) for entry in facts["constraints"]]
        return facts

    def _unproved(self, design: Design, entry: Summary) -> Summary:
        if not self.trials.is_open(design):
            return {}
        return next(found for found in self.trials.evidence(design) if found["constraint"] == entry["constraint"])

    def _borderline(self, best: Design) -> list[Design]:
        """The designs that may be better than the best, if they meet the limits."""
        ranking = self.ranking
        if not ranking.objectives.limits:
            return []
        designs = self.limits.hopefuls(best)
        if not self.goal.is_known:  # with few replications, half of all designs look better by luck
            designs = [
                design
                for design in designs
                if ranking.count(design) >= self.searched
                or ranking.gap(design, best, [ranking.stream]).most(CLEAR)[0] < 0
            ]
        return [design for design in designs if design not in self.check.fresh or self.check.status(design) == "ok"]

    def _open_case(self, design: Design) -> Summary:
        losses = self.ranking.scores(design, self.ranking.count(design))[:, 0]
        mean, half_width = interval(losses)
        goals = [figure(self.goal.sign * float(mean), float(half_width))]
        return self.check.brief(design) | {"goals": goals, "constraints": self.trials.evidence(design)}

    def account(self, best: Design) -> Summary:
        """What can be said of the choice."""
        check, playoff = self.check, self.playoff
        playoff.admit(best)
        entrants, reached = playoff.entrants, playoff.precision(best)
        borderline = self._borderline(best)
        facts: Summary = {
            "finalists": [check.brief(design) for design in entrants],
            "too_close": [check.brief(design) for design in self._too_close(best)],
            "borderline": [self._open_case(design) for design in borderline[:MOST_BORDERLINE]],
            "borderline_total": len(borderline) + self.scope.overlooked(best),
            "guaranteed": reached < math.inf and reached <= (playoff.wanted or reached),
        }
        if reached < math.inf:
            facts["reached"] = _rounded_up(reached)
            facts["indifference"] = max(facts["reached"], playoff.wanted)
        if self.challenger is not None:
            described = check.described(self.challenger)
            facts["challenger"] = {key: described[key] for key in ("design", "params", "goals", "goal_gains")}
        unit = self.check.context.metrics.unit(self.goal.name)
        return facts | {
            "statement": guarantee(facts, self.goal, unit, playoff.wanted, bool(self.ranking.objectives.limits))
        }

    def _too_close(self, best: Design) -> list[Design]:
        playoff = self.playoff
        return [rival for rival in playoff.rivals(best) if not playoff.beats(rival, best)]


def _nearest(check: Confirmation, finalists: list[Design]) -> Summary | None:
    nearest = next(iter([*check.fresh, *finalists]), None)
    if nearest is not None and nearest not in check.fresh:
        check.run([nearest], check.context.study.run.replications)
    return None if nearest is None else check.described(nearest)


def choose(scope: Scope, finalists: list[Design], searched: int) -> tuple[Summary, dict[Design, Sample]]:
    """The study's answer, and the fresh replications of the designs in it."""
    ranking = scope.ranking
    check = Confirmation(ranking)
    described = check.described
    goals = [
        {"name": goal.name, "way": "minimize" if goal.sign > 0 else "maximize"} for goal in ranking.objectives.goals
    ]
    answer: Summary = {"best": None, "goals": goals}
    if ranking.goals > 1:
        answer["front"] = [described(design) for design in front(check, scope, finalists, searched)]
        answer["best"] = next(iter(answer["front"]), None)
    else:
        selection = _Selection(check, scope, searched)
        described = selection.described
        if (best := selection.best(finalists)) is not None:
            answer |= {"best": described(best), "selection": selection.account(best)}
    if answer["best"] is None:
        answer["nearest"] = _nearest(check, finalists)
    if check.base in check.fresh or check.base in ranking.cache.failures:
        answer["base"] = described(check.base)
    return answer, check.fresh
