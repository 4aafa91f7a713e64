"""Actions are proposed first, and committed once everyone has had a turn. So it does not matter who is asked first."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from floorsweep.agents.actions import Claim, FloorAction, Refusal
from floorsweep.agents.state import State
from floorsweep.core.engine.simulation import Simulation

_AUDIT_EVERY = 1024  # rounds of commits


class Rank(NamedTuple):
    """Of two proposals that claim the same thing, the one with the lower rank is committed."""

    negated_priority: float
    proposer: int  # workers come first, then the model, then processes


@dataclass(eq=False)
class Proposal:
    """Actions that all happen, or none of them. `status` and `reason` say which, once the instant is over."""

    actions: tuple[FloorAction, ...]
    claims: frozenset[Claim]
    rank: Rank
    status: Literal["pending", "committed", "rejected"] = "pending"
    reason: str = ""


class Proposals:
    """Those of one replication that wait to be committed."""

    def __init__(self, simulation: Simulation, state: State) -> None:
        self.pending: list[Proposal] = []
        self._simulation = simulation
        self._state = state
        self._rounds = 0

    def add(self, actions: tuple[FloorAction, ...], priority: float, proposer: int) -> Proposal:
        claims = frozenset(claim for action in actions for claim in action.claims(self._state))
        proposal = Proposal(actions, claims, Rank(-priority, proposer))
        self.pending.append(proposal)
        return proposal

    def commit(self) -> None:
        """Carry out or reject each of those that are pending."""
        if not self.pending:
            return
        ranked = sorted(self.pending, key=lambda proposal: proposal.rank)
        self.pending = []
        taken: set[Claim] = set()
        for proposal in ranked:
            try:
                self._apply(proposal, taken)
            except Refusal as refusal:
                proposal.status = "rejected"
                proposal.reason = str(refusal)
            else:
                proposal.status = "committed"
                taken |= proposal.claims
        self._rounds += 1
        if self._rounds % _AUDIT_EVERY == 1:
            self._simulation.audit()

    def _apply(self, proposal: Proposal, taken: set[Claim]) -> None:
        if proposal.claims & taken:
            raise Refusal("a proposal that ranks higher touched the same worker or machine")
        # A single action that is refused has changed nothing, so it needs no copy to go back to.
        before = self._simulation.checkpoint() if len(proposal.actions) > 1 else None
        try:
            for action in proposal.actions:
                action.apply(self._state, self._simulation)
        except Refusal:
            if before is not None:
                self._simulation.restore(before)
            raise
