"""The first phase of a search: a broad look at the space, with Optuna proposing and a few replications each."""

import warnings
from typing import Any

import numpy as np

from floorsweep.sweep.search.ranking import Ranking
from floorsweep.sweep.study.space import Design

EVERY_DESIGN = "every design"
_FEWEST = 3  # replications of a design
_BATCH = 12  # never depends on the number of workers
_MOST_TRIALS = {"tpe": 300, "cmaes": 3000, "nsga2": 1500, "qmc": 1024, "random": 1000}


def sampler_for(ranking: Ranking) -> str:
    chosen, variables = ranking.context.study.plan.search.sampler, ranking.space.variables
    if chosen != "auto":
        return chosen
    if ranking.goals > 1:
        return "nsga2"
    fine = sum(variable.continuous for variable in variables)
    return (
        "cmaes" if all(variable.is_number for variable in variables) and (fine >= 4 or len(variables) >= 8) else "tpe"
    )


class _Proposer:
    """Optuna sees a list of choices as such, and every other variable as a place in the unit cube."""

    def __init__(self, ranking: Ranking, sampler: str, start: Design | None) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.ranking, self.space, self.batch = ranking, ranking.space, _BATCH
        seed, samplers, variables = int(ranking.rng.integers(2**31)), optuna.samplers, ranking.space.variables
        self.distributions: dict[str, Any] = {
            str(index): optuna.distributions.FloatDistribution(0, 1)
            if variable.is_number or sampler in {"cmaes", "qmc"}
            else optuna.distributions.CategoricalDistribution(range(len(variable.values)))
            for index, variable in enumerate(variables)
        }
        made: Any
        if sampler == "cmaes":
            self.batch = 8 + 2 * int(3 * np.log(len(variables)))
            centre = self._params(start) if start else None
            made = samplers.CmaEsSampler(
                x0=centre,
                sigma0=0.15,
                n_startup_trials=0,
                seed=seed,
                popsize=self.batch,
                use_separable_cma=len(variables) > 40,
                warn_independent_sampling=False,
            )
        elif sampler == "nsga2":
            self.batch = 24
            made = samplers.NSGAIISampler(population_size=self.batch, seed=seed)
        elif sampler == "tpe":
            made = samplers.TPESampler(n_startup_trials=2 * _BATCH, seed=seed)
        else:
            made = samplers.QMCSampler(scramble=True, seed=seed) if sampler == "qmc" else samplers.RandomSampler(seed)
        self.study = optuna.create_study(sampler=made, directions=["minimize"] * ranking.goals)

    def _params(self, design: Design) -> dict[str, Any]:
        places = self.space.encode(design)
        return {
            name: design[int(name)] if hasattr(kind, "choices") else places[int(name)]
            for name, kind in self.distributions.items()
        }

    def _values(self, design: Design, count: int) -> list[float]:
        """The samplers go by rank, so a design outside the limits gets a loss above all those within."""
        failed = design in self.ranking.cache.failures
        violation, *losses = (1e12, *[0.0] * self.ranking.goals) if failed else self.ranking.standing(design, count)
        return [1e30 * (1 + violation) if violation else loss for loss in losses]

    def remember(self, design: Design, count: int) -> None:
        from optuna.trial import create_trial

        self.study.add_trial(
            create_trial(
                params=self._params(design), distributions=self.distributions, values=self._values(design, count)
            )
        )

    def ask(self) -> list[tuple[Any, Design]]:
        trials = [self.study.ask(self.distributions) for _ in range(self.batch)]
        points = np.array(
            [[params[name] for name in self.distributions] for params in (trial.params for trial in trials)], float
        )
        for index, kind in enumerate(self.distributions.values()):
            if hasattr(kind, "choices"):
                points[:, index] = (points[:, index] + 0.5) / len(kind.choices)
        return list(zip(trials, map(tuple, self.space.decode(points).tolist()), strict=True))

    def tell(self, batch: list[tuple[Any, Design]], count: int) -> None:
        for trial, design in batch:
            self.study.tell(trial, self._values(design, count))


def explore(ranking: Ranking, known: list[Design]) -> tuple[list[Design], int, str]:
    """Returns the designs tried, the replications that each has at least, and how they were found."""
    cache, space, sampler = ranking.cache, ranking.space, sampler_for(ranking)
    share = {"cmaes": 0.6, "nsga2": 0.4}.get(sampler, 0.25)
    if not space.is_continuous and space.size * _FEWEST <= ranking.left(0.4) and space.size <= 20_000:
        count = min(max(_FEWEST, ranking.left(0.2) // space.size), 50)
        designs = cache.ensure(map(tuple, space.numbered(np.arange(space.size)).tolist()), _FEWEST)
        if all(ranking.is_exact(design) for design in designs):
            count = _FEWEST
        return cache.ensure(designs, count), count, EVERY_DESIGN
    most = min(_MOST_TRIALS[sampler], 40 * len(space.variables) * (1 if sampler == "tpe" else 8))
    count = min(max(_FEWEST if ranking.left(share) >= 30 else 2, ranking.left(share) // most), 200)
    if known and all(ranking.may_win(design) and ranking.is_exact(design) for design in known):
        count = min(count, _FEWEST)
    known = [design for design in known if cache.asked[design, ranking.stream] >= min(count, _FEWEST)]
    count = min([count, *(cache.asked[design, ranking.stream] for design in known)]) if len(known) > 1 else count
    tried = dict.fromkeys(cache.ensure(known, count))
    leader = ranking.ranked(tried, count)[:1]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Optuna's notices about its experimental parts
        proposer = _Proposer(ranking, sampler, leader[0] if leader else None)
        for design in ranking.ranked(tried, count)[:200]:
            proposer.remember(design, count)
        ahead = [proposer.ask()]
        for _ in range(-(-most // proposer.batch)):
            batch = ahead.pop() if ahead else proposer.ask()
            while batch and cache.cost({design for _, design in batch}, count) > ranking.left(share):
                batch.pop()
            sound = cache.ensure(
                [d for _, d in batch],
                count,
                meanwhile=lambda: ahead.append(proposer.ask()) if sampler == "tpe" else None,
            )  # the other samplers need a whole generation's results first
            proposer.tell(batch, count)
            tried |= dict.fromkeys(sound)
            if leader := ranking.ranked([*leader, *sound], count)[:1]:
                ranking.record(leader[0], count)
            if len(batch) < proposer.batch:
                break
    return list(tried), count, f"Optuna ({sampler})"
