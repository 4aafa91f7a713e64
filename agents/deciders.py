"""Putting the kernel's decisions to those who make them: agents, networks, or a policy's own rule."""

import copy
from collections.abc import Sequence
from numbers import Real

import numpy as np

from floorsweep.agents.caller import Caller
from floorsweep.agents.observer import Observer
from floorsweep.agents.roster import Role, Roster
from floorsweep.agents.worker import Worker, Workplace
from floorsweep.core.engine.decisions import PendingDecision, dispatcher_number
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.engine.tasks import Task
from floorsweep.core.errors import shown
from floorsweep.core.kernel.codes import NONE, Action


class Deciders:
    """Those of one replication."""

    def __init__(self, simulation: Simulation, roster: Roster, caller: Caller, observer: Observer | None) -> None:
        self.offered: Sequence[Task] = ()  # to the agent that is choosing
        self._simulation = simulation
        self._roster = roster
        self._caller = caller
        self._observer = observer
        self._reader = simulation.decisions
        self._choosers: dict[int, Worker] = {}  # by the number that the reader gives a decider
        self._scoring: dict[int, list[Worker]] = {}  # by policy: those whose `score` reads their attributes
        self._imagining_class: type | None = None
        self._someone_waits = False

    def hire(self, role: Role, model: Workplace) -> Worker:
        """Make the agent for a role. It has its name and its parameters before its `__init__` runs."""
        agent: Worker = role.agent_class.__new__(role.agent_class)
        agent.__dict__.update(copy.deepcopy(role.params), name=role.name, crew=role.crew, row=role.row)
        self._caller.call(agent, role.agent_class.__init__, agent, model)
        policy = self._simulation.factory.policies[role.policy]
        if policy.is_outside and not (policy.network or role.scores):
            self._choosers[dispatcher_number(role.policy) if role.row == NONE else role.row] = agent
        if self._roster.attributes.get(role.policy):
            self._scoring.setdefault(role.policy, []).append(agent)
        return agent

    def decide(self) -> int:
        """The answer to the kernel's pending decision. An agent's takes no further call, since that would cost 5%."""
        reader = self._reader
        agent = self._choosers.get(reader.decider())
        if agent is None:
            return self._decide_without_agent(reader.pending())
        choose = agent.choose
        if self._imagining_class is not None and isinstance(agent, self._imagining_class):
            choose = agent.choose_quickly
        self.offered = reader.tasks()
        self._caller.actor = agent
        try:
            answer = choose([*self.offered])
        except (Exception, SystemExit) as error:
            self._caller.blame(agent, error)
        try:
            choice = self.offered.index(answer)  # type: ignore[arg-type]
        except ValueError:
            choice = self._wait(agent, answer)
        self.offered = ()
        del answer
        reader.sheet.take_back()
        if self._scoring:
            self.share_attributes()
        if self._observer is None:
            return choice
        return int(self._observer.on_decision(reader.pending(), choice))

    def _decide_without_agent(self, decision: PendingDecision) -> int:
        network = self._roster.networks.get(decision.policy)
        choice = decision.suggested if network is None else network.pick(decision)
        if self._observer is None:
            return choice
        return int(self._observer.on_decision(decision, choice))

    def _wait(self, agent: Worker, answer: object) -> int:
        if answer is not None:
            problem = f"answered {shown(answer)}, which is neither one of the tasks offered nor None"
            raise self._caller.fault(agent, problem) from None
        self._someone_waits = True
        return NONE

    def share_attributes(self) -> None:
        """Let the kernel see the present values of the attributes that `score` methods read."""
        for policy, agents in self._scoring.items():
            names = self._roster.attributes[policy]
            values = [self._number(agent, name) for agent in agents for name in names]
            self._simulation.set_attributes(policy, values)

    def _number(self, agent: Worker, name: str) -> float:
        value = getattr(agent, name)
        if not isinstance(value, Real | np.bool_):
            raise self._caller.fault(agent, f"has {name} = {shown(value)}, and its `score` needs a number there")
        return float(value)

    def wake_those_who_wait(self) -> None:
        """Have the kernel ask again whoever has chosen to wait."""
        if self._someone_waits:
            self._someone_waits = False
            self._simulation.act(Action.WAKE)

    def begin_imagining(self) -> None:
        """Agents like the one that imagines now choose quickly, or each future would hold further ones."""
        self._imagining_class = type(self._caller.actor)
        self._observer = None
