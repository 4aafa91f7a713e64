"""A copy of a model at one moment: the state of the kernel, the attributes of the agents, and the planned events."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import mesa

from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE

# From Mesa 3.5 on, each step is an event in the model's own list, so that list is part of the state.
_MESA_EVENTS = {"_event_list", "_event_generators", "_default_schedule"}


class Snapshot:
    """`time` is the minute at which it was taken."""

    def __init__(
        self, model: mesa.Model, simulation: Simulation, parts: Sequence[object], fixtures: Sequence[object]
    ) -> None:
        """The model, its `parts` and its agents stay the same objects, and get their attributes back on `restore`.

        The `fixtures`, and what Mesa itself puts on a model, are not copied at all.
        """
        self.time = simulation.now / TICKS_PER_MINUTE
        self._model = model
        self._simulation = simulation
        self._checkpoint = simulation.checkpoint()
        self._agents = list(model.agents)
        self._owners: list[Any] = [model, *parts, *self._agents]
        mesa_fixtures = [getattr(model, name) for name in _mesa_fixtures()]
        self._kept = {id(thing): thing for thing in (*self._owners, simulation, *fixtures, *mesa_fixtures)}
        with _next_turns_planned(model):
            self._attributes = self._copied([owner.__dict__ for owner in self._owners])
        self._random_state = model.random.getstate()
        self._rng_state = model.rng.bit_generator.state

    def restore(self) -> None:
        """Put everything back as it was. This can be done any number of times."""
        model = self._model
        if list(model.agents) != self._agents:
            _register_only(model, self._agents)
        for owner, attributes in zip(self._owners, self._copied(self._attributes), strict=True):
            owner.__dict__.clear()
            owner.__dict__.update(attributes)
        self._simulation.restore(self._checkpoint)
        model.random.setstate(self._random_state)
        model.rng.bit_generator.state = self._rng_state

    def _copied(self, attributes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        memo = self._kept.copy()  # what is in it stands for itself
        return [{name: copy.deepcopy(value, memo) for name, value in own.items()} for own in attributes]


@cache
def _mesa_fixtures() -> frozenset[str]:
    """The names of what every Mesa model holds, except its events."""
    return frozenset(vars(mesa.Model())) - _MESA_EVENTS


def _register_only(model: mesa.Model, agents: list[Any]) -> None:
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
def _next_turns_planned(model: mesa.Model) -> Iterator[None]:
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
