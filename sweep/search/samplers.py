"""Optuna's samplers, as a source of designs."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.study.space import Design

if TYPE_CHECKING:  # Optuna is slow to import, and a small space does without it
    from optuna.distributions import BaseDistribution
    from optuna.samplers import BaseSampler
    from optuna.trial import Trial

_BATCH = 12  # never depends on the number of workers
_POPULATION = 24  # of NSGA-II
_FAILED = 1e12  # the violation of a design that failed


def sampler_name(search: SearchRound) -> str:
    """The sampler that the study asks for, or the one that suits it."""
    chosen = search.study.plan.search.sampler
    if chosen != "auto":
        return chosen
    if not search.has_one_goal:
        return "nsga2"
    variables = search.study.space.variables
    if not all(variable.is_number for variable in variables):
        return "tpe"
    continuous = [variable for variable in variables if variable.continuous]
    return "cmaes" if len(continuous) >= 4 or len(variables) >= 8 else "tpe"


def _batch_size(name: str, variable_count: int) -> int:
    if name == "cmaes":
        return 8 + 2 * int(3 * np.log(variable_count))
    return _POPULATION if name == "nsga2" else _BATCH


class Proposal(NamedTuple):
    trial: "Trial"
    design: Design


class Sampler:
    """Optuna sees a list of choices as such if its sampler can, and every other variable as a place in the unit cube.

    CMA-ES begins around `start`.
    """

    def __init__(self, search: SearchRound, name: str, start: Design | None) -> None:
        import optuna
        from optuna.distributions import CategoricalDistribution, FloatDistribution

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._search = search
        self._space = search.study.space
        self.batch_size = _batch_size(name, len(self._space.variables))
        self._choices: dict[int, int] = {}  # by variable: how many there are
        self._distributions: dict[str, BaseDistribution] = {}
        for index, variable in enumerate(self._space.variables):
            if variable.is_number or name in {"cmaes", "qmc"}:
                self._distributions[str(index)] = FloatDistribution(0, 1)
            else:
                self._distributions[str(index)] = CategoricalDistribution(range(len(variable.values)))
                self._choices[index] = len(variable.values)
        directions = [optuna.study.StudyDirection.MINIMIZE] * search.ranking.goal_count
        self._optuna = optuna.create_study(sampler=self._optuna_sampler(name, start), directions=directions)

    def _optuna_sampler(self, name: str, start: Design | None) -> "BaseSampler":
        from optuna import samplers

        seed = int(self._search.rng.integers(2**31))
        if name == "cmaes":
            return samplers.CmaEsSampler(
                x0=self._params(start) if start else None,
                sigma0=0.15,
                n_startup_trials=0,
                seed=seed,
                popsize=self.batch_size,
                use_separable_cma=len(self._space.variables) > 40,
                warn_independent_sampling=False,
            )
        if name == "nsga2":
            return samplers.NSGAIISampler(population_size=self.batch_size, seed=seed)
        if name == "tpe":
            return samplers.TPESampler(n_startup_trials=2 * _BATCH, seed=seed)
        if name == "qmc":
            return samplers.QMCSampler(scramble=True, seed=seed)
        return samplers.RandomSampler(seed)

    def _params(self, design: Design) -> dict[str, Any]:
        params: dict[str, Any] = {str(index): place for index, place in enumerate(self._space.encode(design))}
        for index in self._choices:
            params[str(index)] = design[index]
        return params

    def _values(self, design: Design, count: int) -> list[float]:
        """The samplers go by rank, so a design outside the limits gets a loss above all those within."""
        violation = _FAILED
        if design not in self._search.cache.failures:
            standing = self._search.ranking.standing(design, count)
            if standing.is_within_limits:
                return standing.losses
            violation = standing.violation
        return [1e30 * (1 + violation)] * self._search.ranking.goal_count

    def remember(self, design: Design, count: int) -> None:
        """Tell of a design that was not proposed here."""
        from optuna.trial import create_trial

        values = self._values(design, count)
        trial = create_trial(params=self._params(design), distributions=self._distributions, values=values)
        self._optuna.add_trial(trial)

    def ask(self) -> list[Proposal]:
        """The next batch."""
        trials = [self._optuna.ask(self._distributions) for _ in range(self.batch_size)]
        all_params = [trial.params for trial in trials]  # each use of `params` makes a copy
        points = np.array([[params[name] for name in self._distributions] for params in all_params], float)
        for index, choices in self._choices.items():
            points[:, index] = (points[:, index] + 0.5) / choices
        designs = self._space.decode(points).tolist()
        return [Proposal(trial, tuple(design)) for trial, design in zip(trials, designs, strict=True)]

    def tell(self, batch: list[Proposal], count: int) -> None:
        """Report on a batch whose designs have `count` replications."""
        for proposal in batch:
            self._optuna.tell(proposal.trial, self._values(proposal.design, count))
