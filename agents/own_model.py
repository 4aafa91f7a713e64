"""A user's own model in place of a plant: a function, or a Mesa model."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from numbers import Real
from typing import Any

import numpy as np

from floorsweep.agents.faults import described
from floorsweep.agents.time_limit import time_limit
from floorsweep.core.errors import InputError, SimulationError, shown


def check_model(model: Any, reference: str, params: Mapping[str, Any]) -> None:
    """Refuse a model that could not be called with these parameters and a seed."""
    if not callable(model):
        raise InputError(f"{reference} is neither a function nor a mesa.Model class. Name one that is.", "python")
    if not isinstance(model, type):
        _check_call(model, (params, 0), {}, f"{reference} must take (params, seed)")
        return
    _check_call(model, (), params, f"{reference} must take its `params` as keyword arguments")
    if _seed_argument(model) is None:
        raise InputError(
            f"{reference} cannot be seeded. Give its __init__ `rng=None`, and pass that to Mesa.", "python"
        )


def run_model(
    model: Callable[..., Any], params: dict[str, Any], steps: int, seed: int, replication: int, timeout: float
) -> dict[str, float]:
    """The metrics of one replication, whose seed is the same for every design. `timeout` is in minutes."""
    own_seed = int(np.random.SeedSequence([seed, replication]).generate_state(1)[0])
    try:
        with time_limit(60 * timeout, replication):
            if isinstance(model, type):
                metrics = _run_mesa(model, deepcopy(params), own_seed, steps)
            else:
                metrics = model(deepcopy(params), own_seed)
    except SimulationError:
        raise
    except (Exception, SystemExit) as error:
        raise SimulationError(f"Replication {replication} stopped: the model raised {described(error)}.") from error
    if not _are_metrics(metrics):
        raise SimulationError(
            f"Replication {replication}: the model returned {shown(metrics)}, not a dict of finite numbers."
        )
    return {str(name): float(value) for name, value in metrics.items()}


def _check_call(model: Callable[..., Any], arguments: tuple[Any, ...], keywords: Mapping[str, Any], rule: str) -> None:
    try:
        inspect.signature(model).bind(*arguments, **keywords)
    except TypeError as error:
        raise InputError(f"{rule}: {error}.", "python") from None


def _are_metrics(answer: object) -> bool:
    if not isinstance(answer, Mapping) or not answer:
        return False
    return all(isinstance(value, Real | np.bool_) and np.isfinite(float(value)) for value in answer.values())


def _seed_argument(model_class: type) -> str | None:
    """The keyword under which a Mesa model takes its seed."""
    parameters = inspect.signature(model_class).parameters
    for name in ("rng", "seed"):
        if name in parameters:
            return name
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return "rng"
    return None


def _run_mesa(model_class: type, params: dict[str, Any], seed: int, steps: int) -> dict[str, Any]:
    """The metrics are the last values that its DataCollector's model reporters gave."""
    import mesa

    model = model_class(**params, **{str(_seed_argument(model_class)): seed})
    try:
        for _ in range(steps):
            if not model.running:
                break
            model.step()
        collectors = [value for value in vars(model).values() if isinstance(value, mesa.DataCollector)]
        if not collectors:
            raise ValueError("the model has no DataCollector, whose model reporters would be its metrics")
        collectors[0].collect(model)
        return {name: values[-1] for name, values in collectors[0].model_vars.items() if isinstance(values[-1], Real)}
    finally:
        getattr(mesa.Agent, "_ids", {}).pop(model, None)  # or Mesa 3.3 keeps every model for ever
