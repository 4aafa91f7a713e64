"""Who takes part in a plant beside the kernel: its agents, processes and networks, loaded and checked once."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from floorsweep.agents.networks import Scorer
from floorsweep.agents.python_files import READY_AGENTS, load
from floorsweep.core.engine.names import Names
from floorsweep.core.errors import InputError, Place, at, unknown
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.model.factory import Factory
from floorsweep.core.tables.files import Files


@dataclass(frozen=True)
class Role:
    key: int  # a worker's row or, for a station's dispatcher, -2 less the station's
    name: str
    crew: str | None
    row: int
    kind: Any
    params: dict[str, Any]


def _subclass(reference: str, base: type, params: dict[str, Any], files: Files) -> Any:
    import floorsweep.agents as ready

    kind = getattr(ready, reference) if reference in READY_AGENTS else load(reference, files)
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise InputError(f"{reference} is not a subclass of floorsweep.agents.{base.__name__}. Make it one.")
    own = [name for name in dir(kind) if not hasattr(base, name) and not name.startswith("_")]
    for name in sorted(params.keys() - own):
        raise InputError(unknown(f"attribute of {kind.__name__}", name, own), "params", name)
    return kind


class Participants:
    def __init__(self, factory: Factory, files: Files) -> None:
        self.factory, self.files, self.names = factory, files, Names(factory)
        plant = factory.plant
        self.places: list[Place] = [
            ("stations", n, "dispatch") if s.dispatch else ("dispatch",) for n, s in plant.stations.items()
        ]
        self.places += [("crews", name, "policy") for name in plant.crews]
        self.networks = Scorer.of(factory)
        self.decides = [policy.is_outside for policy in factory.policies]
        self.roles: list[Role] = []
        self.processes: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {}
        crews = list(plant.crews)
        self._policy_of = [len(plant.stations) + crews.index(crew) for crew, _ in self.names.workers]
        if factory.is_hybrid:
            self._load()

    def _load(self) -> None:
        from floorsweep.agents.model import FloorModel

        plant, kinds = self.factory.plant, [self._kind(index) for index in range(len(self.places))]
        for index, name in enumerate(plant.stations):
            if kinds[index]:
                self.roles.append(Role(-2 - index, name, None, NONE, kinds[index], self.factory.policies[index].params))
        for row, ((crew, name), policy) in enumerate(zip(self.names.workers, self._policy_of, strict=True)):
            if kinds[policy]:
                self.roles.append(Role(row, name, crew, row, kinds[policy], self.factory.policies[policy].params))
        with at("mesa"):
            self.model = (
                _subclass(plant.mesa.python, FloorModel, plant.mesa.params, self.files)
                if plant.mesa.python
                else FloorModel
            )
        steppers = [
            kind
            for kind in (*kinds, self.model)
            if kind and kind.step.__module__.split(".")[0] not in {"mesa", "floorsweep"}
        ]
        if steppers and not plant.mesa.step:
            raise InputError(
                f"{steppers[0].__name__} has a `step`, which is never called. Add `mesa: {{step: MINUTES}}`."
            )
        for name, process in plant.processes.items():
            with at("processes", name):
                function = load(process.python, self.files)
                if not inspect.isgeneratorfunction(function):
                    raise InputError(f"{process.python} is not a generator function. Let it yield SimPy events.")
                try:
                    inspect.signature(function).bind(None, None, **process.params)
                except TypeError as error:
                    raise InputError(
                        f"{process.python} must take (env, plant) and then its `params`: {error}."
                    ) from None
                self.processes[name] = function, process.params

    def _kind(self, index: int) -> Any:
        from floorsweep.agents import Vehicle, Worker

        policy, place = self.factory.policies[index], self.places[index]
        drives = place[0] == "crews" and place[1] in self.factory.fleets
        if not policy.agent:
            return Vehicle if drives else None
        with at(*place):
            kind = _subclass(policy.agent, Vehicle if drives else Worker, policy.params, self.files)
            if issubclass(kind, Vehicle) and not drives:
                raise InputError(
                    f"{policy.agent} is a vehicle, and there is no `trip` for it. Add one to its stations."
                )
        return kind

    @cached_property
    def mesa_attributes(self) -> frozenset[str]:
        return _mesa_attributes()


@cache
def _mesa_attributes() -> frozenset[str]:
    """The names of what every Mesa model holds."""
    import mesa

    return frozenset(vars(mesa.Model()))
