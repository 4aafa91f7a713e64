"""The rows of policies, and the order in which each station keeps its waiting jobs."""

from typing import NamedTuple

from floorsweep.core.engine.layout.draft import Draft
from floorsweep.core.kernel import state
from floorsweep.core.kernel.codes import FEATURES, NEVER, NONE, Fact, Operation
from floorsweep.core.model.formulas import Formula
from floorsweep.core.model.policies import BY_SCORE, Policy

_MOST_SHELVES = 100  # beyond so many products, looking at every job is quicker than at every shelf


def term(feature: str, weight: float) -> state.Term:
    return state.Term(feature=NONE if feature == BY_SCORE.feature else FEATURES.index(feature), weight=weight)


def _asks_from(policy: Policy) -> int:
    """An agent may choose to wait, so it is asked about a single task too. A network only ranks."""
    if policy.network:
        return 2
    return 1 if policy.is_outside else NEVER


def add_policies(draft: Draft) -> None:
    """A row for each station, then one for each crew."""
    for policy in draft.factory.policies:
        first_term = draft.count(state.Term)
        for feature, weight in policy.terms.items():
            draft.add(term(feature, weight))
        row = state.Policy(
            first_term=first_term, terms=len(policy.terms), asks_from=_asks_from(policy), k=policy.k, b=policy.b
        )
        if policy.parsed_formula:
            row.first_instruction = _add_formula(draft, policy.parsed_formula)
            row.instructions = len(policy.parsed_formula.steps)
        if policy.is_outside and not policy.network:
            row.shown = 1 << Fact.STATION  # a row cannot be empty
        draft.add(row)


def _add_formula(draft: Draft, formula: Formula) -> int:
    """Its numbers, and then the instructions that are run. Returns the first of those."""
    first = draft.count(state.Instruction)
    for number in formula.numbers:
        draft.add(state.Instruction(operation=Operation.NUMBER))
        draft.results.append(number)
    for step in formula.steps:
        if step.operation == Operation.FEATURE:
            draft.add(state.Instruction(operation=step.operation, a=step.operands[0]))
        else:
            a, b, c = (first + operand for operand in (*step.operands, 0, 0)[:3])
            draft.add(state.Instruction(operation=step.operation, a=a, b=b, c=c))
        draft.results.append(0)
    return first + len(formula.numbers)


def crew_policy(draft: Draft, crew: str) -> int:
    return len(draft.plant.stations) + draft.crews[crew]


def station_policy(draft: Draft, station: str) -> int:
    """The row of the policy that picks a station's jobs."""
    if crew := draft.plant.stations[station].crew:
        return crew_policy(draft, crew)
    return draft.stations[station]


class Sorting(NamedTuple):
    by: tuple[str, float] | None  # the feature and weight that keep the shelves sorted, if any can
    shelf_per_product: bool


def sorting(draft: Draft, name: str) -> Sorting:
    station = draft.plant.stations[name]
    policy = draft.factory.policies[station_policy(draft, name)]
    if station.batch:  # the rest of a batch follows a plain rule, or else goes by waiting time
        is_plain = len(policy.terms) == 1 and "setup" not in policy.terms and not policy.is_calculated
        one_product_a_batch = not station.batch.mix or station.setup is not None
        return Sorting(policy.sort_by if is_plain else None, shelf_per_product=one_product_a_batch)
    if policy.is_calculated or not (station.setup and "setup" in policy.terms and policy.sort_by):
        return Sorting(policy.sort_by, shelf_per_product=False)
    if len(draft.factory.products) <= _MOST_SHELVES:
        return Sorting(policy.sort_by, shelf_per_product=True)
    return Sorting(None, shelf_per_product=False)
