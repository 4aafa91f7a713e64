"""Loading and checking the agent classes, the model class and the processes that a plant names."""

import inspect
from dataclasses import replace
from typing import Any

import floorsweep.agents.ready_agents as ready_agents
from floorsweep.agents.model import FloorModel
from floorsweep.agents.python_files import READY_AGENTS, load
from floorsweep.agents.roster import Process, Role
from floorsweep.agents.scores import argument_names
from floorsweep.agents.vehicles import Vehicle
from floorsweep.agents.worker import Worker
from floorsweep.core.engine.names import Names
from floorsweep.core.errors import InputError, at, unknown
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.policies import Policy
from floorsweep.core.tables.files import Files

_BASE_CLASSES = {"Worker": Worker, "Vehicle": Vehicle}


def load_roles(factory: Factory, files: Files) -> list[Role]:
    """Those of the stations' dispatchers, and then those of the crews' members."""
    plant = factory.plant
    roles = []
    for index, name in enumerate(plant.stations):
        if role := _role(factory, index, files, drives=False):
            roles.append(replace(role, name=name))
    workers = Names(factory).workers
    for index, crew in enumerate(plant.crews, start=len(plant.stations)):
        if role := _role(factory, index, files, drives=crew in factory.fleets):
            own = [(row, worker) for row, worker in enumerate(workers) if worker.crew == crew]
            roles += [replace(role, name=worker.name, crew=crew, row=row) for row, worker in own]
    return roles


def _role(factory: Factory, index: int, files: Files, drives: bool) -> Role | None:
    """What the agents under one policy have in common. None where the policy needs no agent."""
    policy = factory.policies[index]
    if not policy.agent and not drives:
        return None
    with at(*factory.place_of_policy(index)):
        agent_class = _agent_class(policy, files, drives)
    scores = policy.is_outside and not policy.network and _only_scores(agent_class)
    return Role("", crew=None, row=NONE, policy=index, agent_class=agent_class, params=policy.params, scores=scores)


def _only_scores(agent_class: Any) -> bool:
    """A class that chooses by itself may use a method named `score` as it likes."""
    if agent_class.choose is not Worker.choose or agent_class.choose_quickly is not Worker.choose_quickly:
        return False
    method = getattr(agent_class, "score", None)
    return inspect.isfunction(method) and len(inspect.signature(method).parameters) == 2


def load_model_class(factory: Factory, files: Files) -> type[FloorModel]:
    spec = factory.plant.mesa
    if not spec.python:
        return FloorModel
    with at("mesa"):
        model_class: type[FloorModel] = _subclass(spec.python, FloorModel, spec.params, files)
    return model_class


def check_steps_are_called(factory: Factory, classes: list[Any]) -> None:
    """Refuse a class with a `step` of the user's own in a plant that never steps."""
    if factory.plant.mesa.step:
        return
    for candidate in classes:
        package = candidate.step.__module__.partition(".")[0]
        if package not in {"mesa", "floorsweep"}:
            raise InputError(
                f"{candidate.__name__} has a `step`, which is never called. Add `mesa: {{step: MINUTES}}`."
            )


def load_processes(factory: Factory, files: Files) -> dict[str, Process]:
    processes = {}
    for name, spec in factory.plant.processes.items():
        with at("processes", name):
            processes[name] = _process(spec.python, spec.params, files)
    return processes


def _process(reference: str, params: dict[str, Any], files: Files) -> Process:
    function = load(reference, files)
    if not inspect.isgeneratorfunction(function):
        raise InputError(f"{reference} is not a generator function. Let it yield SimPy events.")
    try:
        inspect.signature(function).bind(None, None, **params)
    except TypeError as error:
        raise InputError(f"{reference} must take (env, plant) and then its `params`: {error}.") from None
    return Process(function, params)


def _agent_class(policy: Policy, files: Files, drives: bool) -> Any:
    if not policy.agent:
        return Vehicle
    base = Vehicle if drives else Worker
    taken = policy.parsed_formula.params if policy.parsed_formula else argument_names(policy, files)
    own_params = {name: value for name, value in policy.params.items() if name not in taken}
    agent_class = _subclass(policy.agent, base, own_params, files)
    if issubclass(agent_class, Vehicle) and not drives:
        raise InputError(f"{policy.agent} is a vehicle, and there is no `trip` for it. Add one to its stations.")
    return agent_class


def _subclass(reference: str, base: type, params: dict[str, Any], files: Files) -> Any:
    """The class that is named, once it is clear that it is one of `base`, and has an attribute for each parameter."""
    found = _named(reference, files)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{reference} is not a subclass of floorsweep.agents.{base.__name__}. Make it one.")
    own = [name for name in dir(found) if not hasattr(base, name) and not name.startswith("_")]
    if strangers := params.keys() - own:
        name = min(strangers)
        raise InputError(unknown(f"attribute of {found.__name__}", name, own), "params", name)
    return found


def _named(reference: str, files: Files) -> Any:
    if reference in _BASE_CLASSES:
        return _BASE_CLASSES[reference]
    if reference in READY_AGENTS:
        return getattr(ready_agents, reference)
    return load(reference, files)
