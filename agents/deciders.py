"""Putting the kernel's decisions to those who make them: agents, networks, or a policy's own rule."""

import copy

from floorsweep.agents.caller import Caller
from floorsweep.agents.observer import Observer
from floorsweep.agents.roster import Role, Roster
from floorsweep.agents.worker import Worker, Workplace
from floorsweep.core.engine.decisions import PendingDecision, Task
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import shown
from floorsweep.core.kernel.codes import NONE, Action


class Deciders:
    """Those of one replication."""

    def __init__(self, simulation: Simulation, roster: Roster, caller: Caller, observer: Observer | None) -> None:
        self.offered: list[Task] = []  # to the agent that was asked last
        self._simulation = simulation
        self._roster = roster
        self._caller = caller
        self._observer = observer
        self._has_rule = [not policy.is_outside for policy in simulation.factory.policies]
        self._workers: dict[int, Worker] = {}  # by row
        self._dispatchers: dict[int, Worker] = {}  # by policy
        self._imagining_class: type | None = None
        self._someone_waits = False

    def hire(self, role: Role, model: Workplace) -> Worker:
        """Make the agent for a role. It has its name and its parameters before its `__init__` runs."""
        agent: Worker = role.agent_class.__new__(role.agent_class)
        agent.__dict__.update(copy.deepcopy(role.params), name=role.name, crew=role.crew, row=role.row)
        self._caller.call(agent, role.agent_class.__init__, agent, model)
        if role.row == NONE:
            self._dispatchers[role.policy] = agent
        else:
            self._workers[role.row] = agent
        return agent

    def decide(self) -> int:
        """The answer to the kernel's pending decision."""
        decision = self._simulation.pending_decision()
        if self._has_rule[decision.policy]:
            choice = decision.suggested
        elif decision.policy in self._roster.networks:
            choice = self._roster.networks[decision.policy].pick(decision)
        else:
            choice = self._ask_agent(decision)
        if self._observer is None:
            return choice
        return int(self._observer.on_decision(decision, choice))

    def wake_those_who_wait(self) -> None:
        """Have the kernel ask again whoever has chosen to wait."""
        if self._someone_waits:
            self._someone_waits = False
            self._simulation.act(Action.WAKE)

    def begin_imagining(self) -> None:
        """Agents like the one that imagines now choose quickly, or each future would hold further ones."""
        self._imagining_class = type(self._caller.actor)
        self._observer = None

    def _ask_agent(self, decision: PendingDecision) -> int:
        agent = self._dispatchers[decision.policy] if decision.worker == NONE else self._workers[decision.worker]
        choose = agent.choose
        if self._imagining_class is not None and isinstance(agent, self._imagining_class):
            choose = agent.choose_quickly
        tasks = self.offered = decision.tasks()
        answer = self._caller.call(agent, choose, tasks.copy())
        if answer is None:
            self._someone_waits = True
            return NONE
        if isinstance(answer, Task) and answer in tasks:
            return tasks.index(answer)
        problem = f"answered {shown(answer)}, which is neither one of the tasks offered nor None"
        raise self._caller.fault(agent, problem)
