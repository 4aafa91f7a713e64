"""A copy of a model at one moment: the kernel's state, and every agent's attributes."""

import copy
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from floorsweep.agents.model import FloorModel

_FIXTURES = ("simulation", "cast", "factory", "state", "env", "observer")


class Snapshot:
    def __init__(self, model: "FloorModel") -> None:
        self.block, self.time = model.simulation.block.copy(), model.now
        self._owners: list[Any] = [model, *model.agents]
        self._randomness = model.random.getstate(), model.rng.bit_generator.state
        # In the copy, the agents, the plant and whatever Mesa or SimPy own still stand for themselves.
        shared = [*self._owners, *(getattr(model, name) for name in (*_FIXTURES, *model.cast.mesa_attributes))]
        shared += [subscription.deliver for subscription in model.subscriptions if subscription.owner is None]
        self._shared = {id(thing): thing for thing in shared}
        self._attributes = copy.deepcopy([owner.__dict__ for owner in self._owners], self._shared.copy())

    def restore(self) -> None:
        model, *agents = self._owners
        for agent in [agent for agent in model.agents if agent not in agents]:
            agent.remove()
        for agent in (agent for agent in agents if agent not in model.agents):
            model.register_agent(agent)
        for owner, attributes in zip(self._owners, copy.deepcopy(self._attributes, self._shared.copy()), strict=True):
            owner.__dict__.clear()
            owner.__dict__.update(attributes)
        model.simulation.block = self.block.copy()
        model.random.setstate(self._randomness[0])
        model.rng.bit_generator.state = self._randomness[1]
