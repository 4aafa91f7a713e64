"""Loading the `score` functions that a plant names, and the `score` methods of its workers."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from types import FunctionType
from typing import Any

from floorsweep.agents.python_files import load
from floorsweep.agents.roster import Role
from floorsweep.core.engine.names import Names
from floorsweep.core.engine.scoring.calls import Score
from floorsweep.core.engine.scoring.functions import ScoreFunction, is_number
from floorsweep.core.errors import InputError, at, unknown
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.policies import Policy
from floorsweep.core.tables.files import Files


def load_scores(factory: Factory, roles: Sequence[Role], files: Files) -> dict[int, Score]:
    """By policy."""
    compiler = _Compiler(factory, files)
    scores = {}
    for index, policy in enumerate(factory.policies):
        if policy.score:
            with at(*factory.place_of_policy(index)):
                scores[index] = compiler.of_function(policy)
    by_policy: dict[int, list[Role]] = {}
    for role in roles:
        if role.scores:
            by_policy.setdefault(role.policy, []).append(role)
    for index, own in by_policy.items():
        with at(*factory.place_of_policy(index), "agent"):
            scores[index] = compiler.of_method(own[0].agent_class, agents=len(own))
    return scores


def argument_names(policy: Policy, files: Files) -> list[str]:
    """Those of its `params` that a policy's function can take."""
    return [] if policy.score is None else list(inspect.signature(_function(policy.score, files)).parameters)[1:]


def _function(reference: str, files: Files) -> FunctionType:
    with at("score"):
        found = load(reference, files)
        function = getattr(found, "py_func", found)  # the user may have compiled it
        if not isinstance(function, FunctionType):
            raise InputError(f"{reference} is not a function. Name a class under `agent`, or write `def rule(task):`.")
        if function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            raise InputError(f"{reference} takes * or ** arguments. Name each argument, and remove any decorator.")
    return function


def _arguments(policy: Policy, function: FunctionType, files: Files) -> list[Any]:
    """Those after the task, in the function's order."""
    names = argument_names(policy, files)
    params: Mapping[str, Any] = policy.params
    if policy.agent:  # which takes the others
        params = {name: value for name, value in params.items() if name in names}
    for name in params:
        if name not in names:
            raise InputError(unknown(f"argument of {function.__name__}", name, names), "params", name)
    try:
        bound = inspect.signature(function).bind(None, **params)
    except TypeError as error:
        raise InputError(f"{policy.score} must take a task and then its `params`: {error}.", "score") from None
    bound.apply_defaults()
    return list(bound.arguments.values())[1:]


class _Compiler:
    """All designs of a study share a function's machine code, whatever numbers they give it."""

    def __init__(self, factory: Factory, files: Files) -> None:
        self._names = Names(factory)
        self._files = files

    def of_function(self, policy: Policy) -> Score:
        assert policy.score
        function = _function(policy.score, self._files)
        arguments = _arguments(policy, function, self._files)
        with at("score"):
            compiled = self._compiled(function, arguments, attributes=None)
        return Score(compiled, numbers=list(filter(is_number, arguments)))

    def of_method(self, agent_class: Any, agents: int) -> Score:
        attributes = [name for name in dir(agent_class) if is_number(getattr(agent_class, name, None))]
        return Score(self._compiled(agent_class.score, [], tuple(attributes)), numbers=[], agents=agents)

    def _compiled(
        self, function: FunctionType, arguments: list[Any], attributes: Collection[str] | None
    ) -> ScoreFunction:
        forms = tuple(type(argument) if is_number(argument) else repr(argument) for argument in arguments)
        key = ("score", function, forms, attributes, *map(tuple, (self._names.stations, self._names.products)))
        return self._files.once(key, lambda: ScoreFunction(function, arguments, self._names, attributes))
