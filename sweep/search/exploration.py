"""The first phase of a search: a broad look at the space, with a few replications for each design."""

import math
import warnings
from typing import NamedTuple

import numpy as np

from floorsweep.sweep.search.racing import race_share
from floorsweep.sweep.search.round import SearchRound
from floorsweep.sweep.search.samplers import Sampler, sampler_name
from floorsweep.sweep.study.space import Design

_FEWEST = 3  # replications of a design
_MOST_ENUMERATED = 20_000  # designs
_MOST_TRIALS = {"tpe": 300, "cmaes": 3000, "nsga2": 1500, "qmc": 1024, "random": 1000}
_SHARES = {"tpe": 0.25, "cmaes": 0.6, "nsga2": 0.4, "qmc": 0.25, "random": 0.25}  # of the budget


class Exploration(NamedTuple):
    designs: list[Design]  # those tried that did not fail
    replications: int  # that each has at least
    sampler: str | None  # None if every design was tried

    @property
    def method(self) -> str:
        """As the result names it."""
        return f"Optuna ({self.sampler})" if self.sampler else "every design"

    @property
    def is_exhaustive(self) -> bool:
        return self.sampler is None


def explore(search: SearchRound, known: list[Design]) -> Exploration:
    """Try every design if the budget allows it, and otherwise those that Optuna proposes after the `known` ones."""
    space = search.study.space
    affordable = min(search.budget.left(0.4) // _FEWEST, _MOST_ENUMERATED)
    if not space.is_continuous and space.size <= affordable:
        return _enumerate(search)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Optuna's notices about its experimental parts
        return _sample(search, sampler_name(search), known)


def race_share_after(search: SearchRound, exploration: Exploration) -> float:
    """The share of the budget at which the race ends. CMA-ES has taken much more than the others."""
    share = race_share(search, climbs=not exploration.is_exhaustive)
    if exploration.sampler == "cmaes":
        return max(share + 0.1, 0.66)
    return share


def _enumerate(search: SearchRound) -> Exploration:
    space = search.study.space
    count = min(max(_FEWEST, search.budget.left(0.2) // space.size), 50)
    every_design = map(tuple, space.numbered(np.arange(space.size)).tolist())
    designs = search.cache.ensure(every_design, _FEWEST)
    if all(search.ranking.is_exact(design) for design in designs):
        count = _FEWEST
    return Exploration(search.cache.ensure(designs, count), count, sampler=None)


def _most_trials(search: SearchRound, name: str) -> int:
    per_variable = 40 if name == "tpe" else 320
    return min(_MOST_TRIALS[name], per_variable * len(search.study.space.variables))


def _replications_each(search: SearchRound, name: str, known: list[Design]) -> int:
    left = search.budget.left(_SHARES[name])
    fewest = _FEWEST if left >= 30 else 2
    count = min(max(fewest, left // _most_trials(search, name)), 200)
    if known and all(search.ranking.may_win(design) and search.ranking.is_exact(design) for design in known):
        return min(count, _FEWEST)
    return count


def _sample(search: SearchRound, name: str, known: list[Design]) -> Exploration:
    cache = search.cache
    ranking = search.ranking
    count = _replications_each(search, name, known)
    known = [design for design in known if ranking.count(design) >= min(count, _FEWEST)]
    if len(known) > 1:  # those of an earlier round, which would be dear to run further
        count = min(count, *map(ranking.count, known))
    tried = dict.fromkeys(cache.ensure(known, count))
    ranked = ranking.ranked(tried, count)
    leaders = ranked[:1]
    sampler = Sampler(search, name, start=next(iter(leaders), None))
    for design in ranked[:200]:
        sampler.remember(design, count)
    ahead = [sampler.ask()]

    def think_ahead() -> None:
        if name == "tpe":  # the other samplers need a whole generation's results first
            ahead.append(sampler.ask())

    for _ in range(math.ceil(_most_trials(search, name) / sampler.batch_size)):
        batch = ahead.pop() if ahead else sampler.ask()
        while batch and not search.budget.affords({each.design for each in batch}, count, search.stream, _SHARES[name]):
            batch.pop()
        sound = cache.ensure([proposal.design for proposal in batch], count, meanwhile=think_ahead)
        sampler.tell(batch, count)
        tried |= dict.fromkeys(sound)
        leaders = ranking.ranked([*leaders, *sound], count)[:1]
        if leaders:
            search.record_leader(leaders[0], count)
        if len(batch) < sampler.batch_size:
            break
    return Exploration(list(tried), count, name)
