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
    if not callable(model):
        raise InputError(f"{reference} is neither a function nor a mesa.Model class. Name one that is.", "python")
    try:
        signature = inspect.signature(model)
        signature.bind(**params) if isinstance(model, type) else signature.bind(params, 0)
    except TypeError as error:
        shape = "take its `params` as keyword arguments" if isinstance(model, type) else "take (params, seed)"
        raise InputError(f"{reference} must {shape}: {error}.", "python") from None
    if isinstance(model, type) and _seed_argument(model) is None:
        raise InputError(
            f"{reference} cannot be seeded. Give its __init__ `rng=None`, and pass that to Mesa.", "python"
        )


def _seed_argument(model: type) -> str | None:
    parameters = inspect.signature(model).parameters
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return next((name for name in ("rng", "seed") if name in parameters), "rng" if open_ended else None)


def _run_mesa(kind: type, params: dict[str, Any], seed: int, steps: int) -> dict[str, Any]:
    """The metrics are the last values that its DataCollector's model reporters gave."""
    import mesa

    model = kind(**params, **{str(_seed_argument(kind)): seed})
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
        getattr(mesa.Agent, "_ids", {}).pop(model, None)


def run_model(
    model: Callable[..., Any], params: dict[str, Any], steps: int, seed: int, replication: int, timeout: float
) -> dict[str, float]:
    """One replication of a user's own model. Its seed is the same for every design."""
    own_seed = int(np.random.SeedSequence([seed, replication]).generate_state(1)[0])
    try:
        with time_limit(60 * timeout, replication):
            params = deepcopy(params)
            metrics = _run_mesa(model, params, own_seed, steps) if isinstance(model, type) else model(params, own_seed)
    except SimulationError:
        raise
    except (Exception, SystemExit) as error:
        raise SimulationError(f"Replication {replication} stopped: the model raised {described(error)}.") from error
    numbers = isinstance(metrics, Mapping) and all(
        isinstance(v, Real | np.bool_) and np.isfinite(float(v)) for v in metrics.values()
    )
    if not numbers or not metrics:
        raise SimulationError(
            f"Replication {replication}: the model returned {shown(metrics)}, not a dict of finite numbers."
        )
    return {str(name): float(value) for name, value in metrics.items()}
