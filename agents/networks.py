"""Network policies: scoring tasks on the CPU or a GPU, and saving a network as a policy file.

Inputs and weights are rounded to fixed binary places, so every sum is exact in double precision. A choice then
never depends on the batch it was made in, on the BLAS library, or on whether a CPU or a GPU made it.
"""

import json
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.engine.decisions import PendingDecision
from floorsweep.core.engine.lockstep import squashed
from floorsweep.core.errors import SimulationError
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.policies import Network

_WEIGHT_GRID = 2.0**8
NO_GPU = "a network asks for `device: gpu`, and there is none here. Use `cpu`, or a GPU machine with the `gpu` extra."


@cache
def cupy_if_present() -> ModuleType | None:
    """CuPy, if it is installed and finds a GPU."""
    try:
        import cupy

        return cupy if cupy.cuda.runtime.getDeviceCount() > 0 else None
    except (ImportError, RuntimeError):
        return None


def save(network: Network, path: Path) -> None:
    """Write the network as a policy file."""
    content = {**network.model_dump(exclude={"device"}), "weights": network.all_weights}
    path.write_text(json.dumps(content), "utf-8")


class _Layers(NamedTuple):
    """A network's weights, on its device."""

    arrays: ModuleType  # NumPy or CuPy
    to_host: Callable[[Any], Floats]
    hidden: Any  # a row for each feature and then one of biases, with a column for each unit
    output: Any


class Scorer:
    """Scores tasks with one network. The lowest score wins."""

    def __init__(self, network: Network) -> None:
        self.scale = network.scale
        self.feature_count = len(network.features)
        self._network = network

    def __call__(self, inputs: Floats) -> Floats:
        """A score for each row of inputs, which holds a task's squashed features and then a 1."""
        layers = self._layers
        units = layers.arrays.asarray(inputs[:, : self.feature_count + 1]) @ layers.hidden
        layers.arrays.maximum(units, 0.0, out=units)
        return layers.to_host(units @ layers.output)

    def scores(self, decision: PendingDecision) -> Floats:
        """A score for each of its tasks."""
        features = decision.features()
        inputs = np.ones((len(features), self.feature_count + 1))
        inputs[:, :-1] = squashed(features, self.scale)  # type: ignore[arg-type]
        return self(inputs)

    def pick(self, decision: PendingDecision) -> int:
        """The answer to the decision."""
        return int(self.scores(decision).argmin())

    @cached_property
    def _layers(self) -> _Layers:
        """Made on first use, since the process that reads a study may lack the GPU that its workers have."""
        network = self._network
        by_unit = np.reshape(network.all_weights, (network.hidden, -1))
        rounded = np.rint(by_unit * _WEIGHT_GRID) / _WEIGHT_GRID
        hidden = rounded[:, :-1].T.copy()
        output = rounded[:, -1].copy()
        cupy = None if network.device == "cpu" else cupy_if_present()
        if cupy is not None:
            return _Layers(cupy, cupy.asnumpy, cupy.asarray(hidden), cupy.asarray(output))
        if network.device == "gpu":
            raise SimulationError(NO_GPU)
        return _Layers(np, np.asarray, hidden, output)


def scorers_of(factory: Factory) -> dict[int, Scorer]:
    """For each policy that is a network, by its number. Equal networks share a scorer."""
    by_network: dict[str, Scorer] = {}
    by_policy = {}
    for index, policy in enumerate(factory.policies):
        if policy.network:
            by_policy[index] = by_network.setdefault(policy.network.model_dump_json(), Scorer(policy.network))
    return by_policy
