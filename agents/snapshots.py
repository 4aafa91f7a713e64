"""A copy of a model at one moment: the state of the kernel, the attributes of the agents, and the planned events."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from floorsweep.agents.model import FloorModel

_FIXTURES = {"simulation", "participants", "factory", "state", "env", "observer"}
# From Mesa 3.5 on, each step is an event in the model's own list, so that list is part of the state.
_MESA_EVENTS = {"_event_list", "_event_generators", "_default_schedule"}


class Snapshot:
    def __init__(self, model: "FloorModel") -> None:
        self.block = model.simulation.block.copy()
        self.time = model.now
        self._owners: list[Any] = [model, *model.agents]
        # In the copy, the agents, the plant and whatever else Mesa or SimPy own still stand for themselves.
        fixtures = (_FIXTURES | model.participants.mesa_attributes) - _MESA_EVENTS
        shared = [*self._owners, *(getattr(model, name) for name in fixtures)]
        shared += [subscription.deliver for subscription in model.subscriptions if subscription.owner is None]
        self._shared = {id(thing): thing for thing in shared}
        with _next_turns_planned(model):
            self._attributes = copy.deepcopy([owner.__dict__ for owner in self._owners], self._shared.copy())
        self._randomness = model.random.getstate(), model.rng.bit_generator.state

    def restore(self) -> None:
        model, *agents = self._owners
        if list(model.agents) != agents:
            _register_only(model, agents)
        for owner, attributes in zip(self._owners, copy.deepcopy(self._attributes, self._shared.copy()), strict=True):
            owner.__dict__.clear()
            owner.__dict__.update(attributes)
        model.simulation.block = self.block.copy()
        model.random.setstate(self._randomness[0])
        model.rng.bit_generator.state = self._randomness[1]


def _register_only(model: "FloorModel", agents: list[Any]) -> None:
    """In their old order, which is the order in which they step."""
    old = set(agents)
    for agent in list(model.agents):
        if agent in old:
            model.deregister_agent(agent)
        else:
            agent.remove()
    for agent in agents:
        model.register_agent(agent)


@contextmanager
def _next_turns_planned(model: "FloorModel") -> Iterator[None]:
    """Mesa plans a recurring event's next turn only when the present turn returns.

    A snapshot taken within a step would thus hold no further steps. So the turn counts as over while the copy is made.
    """
    recurring = getattr(model, "_event_generators", ())
    in_turn = [each for each in recurring if not each.is_paused and each._current_event not in model._event_list]
    for generator in in_turn:
        generator._execution_count += 1
        generator.pause()
        generator.resume()
    try:
        yield
    finally:
        for generator in in_turn:
            generator._execution_count -= 1  # Mesa counts the turn itself when it returns
