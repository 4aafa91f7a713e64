"""The search against the usual recipe: Optuna's TPE, a fixed number of replications per trial, best mean wins.

The designs that either method returns are judged on 3,000 further common replications.
`python benchmarks/search.py [SEEDS]`; `coverage` instead measures the winner's interval among 200 equal designs.
"""

import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import optuna

import floorsweep
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.study import Study

BUDGET = 1000
RIVALS = [(BUDGET, False), (8 * BUDGET, False), (8 * BUDGET, True)]  # a budget, and whether trials share their seeds
TRIALS = 250  # the most that the usual recipe makes; each has at least 10 replications
OPTIONS = {"workers": 1, "tracking": "off", "progress": False}


def exponential(mean):
    return {"dist": "exponential", "mean": mean}


def unreliable(mean, uptime, repair):
    return {
        "time": {"dist": "lognormal", "mean": mean, "sd": 0.3},
        "buffer": 4,
        "failures": {"between": exponential(uptime), "repair": exponential(repair)},
    }


def problem(stations, vary, goal, length=1000, **more):
    return {"stations": stations, "vary": vary, "goal": goal, "run": {"length": length, "warmup": length / 5}, **more}


PROBLEMS = {
    "24 places in a 6-station line": problem(
        {
            name: unreliable(*spec)
            for name, spec in zip(
                "abcdef",
                [(0.9, 80, 4), (1, 40, 6), (0.8, 150, 9), (1, 60, 3), (0.95, 30, 4), (0.7, 90, 8)],
                strict=True,
            )
        },
        {f"stations.{name}.buffer": {"min": 0, "max": 24} for name in "bcdef"},
        {"maximize": "throughput"},
        constraints=[{"sum": "stations.*.buffer", "equals": 24}],
    ),
    "Sharing work among 4 stations": problem(
        {name: {"time": exponential(1), "buffer": 1} for name in "abcd"},
        {"stations.*.time.mean": {"min": 0.5, "max": 1.5, "step": 0.02}},
        {"maximize": "throughput"},
        constraints=[{"sum": "stations.*.time.mean", "equals": 4}],
    ),
    "Profit from buffers and a WIP limit": problem(
        {
            name: unreliable(*spec)
            for name, spec in zip("abcd", [(0.8, 50, 5), (1, 70, 7), (0.9, 40, 4), (0.85, 100, 10)], strict=True)
        },
        {
            "demand.wip_limit": {"min": 2, "max": 60},
            **{f"stations.{name}.buffer": {"min": 0, "max": 30} for name in "bcd"},
        },
        {"maximize": {"throughput": 1, "wip": -0.15, "stations.*.buffer": -0.08}},
        demand={"wip_limit": 10},
    ),
    "Machines, crew and policy": problem(
        {
            name: {"time": exponential(mean), "machines": 4, "buffer": 5, "crew": "team"}
            for name, mean in zip("abcd", (1.5, 2.4, 0.8, 1.9), strict=True)
        },
        {
            "stations.*.machines": {"min": 1, "max": 7},
            "crews.team.size": {"min": 6, "max": 14},
            "crews.team.policy": ["fifo", "spt", "lpt", "edd", "longest_queue"],
        },
        {"minimize": {"delivery_time": 1, "stations.*.machines": 0.4, "crews.team.size": 0.7}},
        600,
        crews={"team": {"size": 10}},
        demand={"interarrival": exponential(1), "due": {"after": 20}},
    ),
}
PROBLEMS["Machines, crew and policy"]["run"]["drain"] = 300


def suggested_place(trial, variable):
    """Between 0 and 1."""
    if variable.is_number:
        return trial.suggest_float(variable.path, 0, 1)
    choices = len(variable.values)
    return (trial.suggest_categorical(variable.path, range(choices)) + 0.5) / choices


class Judge:
    def __init__(self, document):
        self.study = Study(document)
        self.evaluator = Evaluator(self.study)
        self.conditions = RunConditions(document["run"]["warmup"])
        self.metrics = self.evaluator.metrics(self.conditions)
        self.objectives = self.study.objectives(self.metrics)
        self.true_loss = cache(lambda design: self.loss(design, 10**12, 3000))

    def loss(self, design, first, count):
        rows = self.evaluator.run([ReplicationRange(design, first, count)], self.conditions)[0].rows
        return float(self.objectives.scores(self.metrics, np.array([design]), rows[None]).mean())

    def usual(self, budget, seed, each, shared):
        """Its proposals meet the sums by construction, as floorsweep's do."""
        space = self.study.space
        search = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))

        def objective(trial):
            point = [suggested_place(trial, variable) for variable in space.variables]
            design = space.decode(np.array([point]))[0].tolist()
            trial.set_user_attr("design", design)
            first = seed * 10**7
            if not shared:
                first += trial.number * each
            return self.loss(tuple(design), first, each)

        search.optimize(objective, budget // each)
        return tuple(search.best_trial.user_attrs["design"])

    def ours(self, budget, seed):
        with tempfile.TemporaryDirectory() as out:
            result = floorsweep.optimize(
                self.study.document, {"budget.replications": budget, "run.seed": seed}, out=out, **OPTIONS
            )
            return self.study.space.locate(list(result.best.values()))


def race(seeds, names):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    titles = ["Mean shortfall from the best design known", f"floorsweep, {BUDGET:,}"]
    for budget, shared in RIVALS:
        titles.append(f"Usual, {budget:,}, shared seeds" if shared else f"Usual, {budget:,}")
    print("|", " | ".join(titles), "|")
    for name in names:
        judge = Judge(PROBLEMS[name])
        columns = [[judge.true_loss(judge.ours(BUDGET, seed)) for seed in seeds]]
        for budget, shared in RIVALS:
            columns.append(
                [judge.true_loss(judge.usual(budget, seed, max(budget // TRIALS, 10), shared)) for seed in seeds]
            )
        best = min(map(min, columns))
        print(f"| {name} |", " | ".join(f"{np.mean(column) - best:.3f}" for column in columns), "|", flush=True)


def coverage(searches=300):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "equal.py").write_text(
            "import random\ndef run(p, seed):\n    return {'z': random.Random(f'{seed} {p}').gauss(0, 1)}"
        )
        study = {
            "model": {"python": f"{folder}/equal.py:run", "params": {"x": 1}},
            "vary": {"model.params.x": {"min": 1, "max": 200}},
        }
        study |= {"goal": {"maximize": "z"}, "budget": {"replications": 2000}}
        winners = [
            floorsweep.optimize(study, {"run.seed": seed}, out=f"{folder}/{seed}", **OPTIONS).metrics.loc["z"]
            for seed in range(searches)
        ]
    print(
        "The winner's interval covered the truth in "
        f"{np.mean([abs(z['mean']) <= z['half_width'] for z in winners]):.1%} of {searches} searches."
    )


if __name__ == "__main__":
    if sys.argv[1:] == ["coverage"]:
        coverage()
    else:
        seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 6
        prefixes = tuple(sys.argv[2:]) or ("",)
        race(range(1, seeds + 1), [name for name in PROBLEMS if name.startswith(prefixes)])
