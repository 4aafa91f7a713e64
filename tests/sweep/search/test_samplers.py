"""Optuna's samplers as a source of designs."""

import pytest
from helpers import LOCAL
from study_helpers import noisy_model

import floorsweep


@pytest.mark.parametrize("sampler", ["auto", "cmaes", "qmc", "random", "nsga2"])
def test_every_sampler(sampler):
    vary = {"model.params.x": {"min": -5.0, "max": 5.0}, "model.params.y": {"min": 0.1, "max": 100.0, "log": True}}
    study = noisy_model(
        "{'z': (p['x'] - 1) ** 2 + (p['y'] - 2) ** 2}",
        vary=vary,
        goal={"minimize": "z"},
        budget={"replications": 1500},
        search={"sampler": sampler},
    )
    assert list(floorsweep.optimize(study, **LOCAL).best.values()) == pytest.approx([1, 2], abs=0.15)
