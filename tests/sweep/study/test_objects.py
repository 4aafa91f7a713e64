"""Agent classes, processes and models that Python gives to a study as objects."""

import functools
import os
import pickle
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pandas as pd
import pytest
from helpers import LOCAL, exponential, line, write

import floorsweep
from floorsweep import InputError, SimulationError
from floorsweep.agents import EasyFirst
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.tracking.stores import client_for

OBJECT_FILE = Path("out/study/python-objects.pickle")

# The process and the agent share a variable, and the model knows the agent's class.
CODE = """
import functools
from dataclasses import dataclass
from floorsweep.agents import FloorModel, Worker

LIMIT = 3
URGENT = {"s0", "s1", "nowhere", "elsewhere"}

@dataclass
class Board:
    is_rush: bool = False

board = Board()

@functools.cache
def weight(station):
    return 2 if station in URGENT else 1

class Foreman(Worker):
    patience = 5

    @functools.cached_property
    def limit(self):
        return LIMIT + self.patience

    def choose(self, tasks):
        if board.is_rush:
            return tasks[-1]
        return min(tasks, key=lambda task: (task.waited < self.limit, task.time / weight(task.station)))

class Shop(FloorModel):
    def finish(self):
        self.report("foremen", sum(isinstance(agent, Foreman) for agent in self.agents))

def rushes(env, plant):
    while True:
        board.is_rush = env.now % 20 >= 10
        yield env.timeout(10)
"""


def cell(text=CODE, above=""):
    """The variables of a notebook that has run this code. They have no source file."""
    variables = {"__name__": "__main__"}
    exec(compile(above + textwrap.dedent(text), "<ipython-input-1>", "exec"), variables)
    return variables


def crewed(agent, **more):
    """Queues build up in it, so the agent's choices matter."""
    study = line(buffer=None, crews={"team": {"size": 1, "policy": {"agent": agent}}}, **more)
    study["demand"] = {"interarrival": exponential(3.3)}
    study["run"] = {"length": 60, "warmup": 0, "replications": 3}
    for station in study["stations"].values():
        station["crew"] = "team"
    return study


def with_all_three(names):
    return crewed(names["Foreman"], mesa={"python": names["Shop"]}, processes={"p": {"python": names["rushes"]}})


def from_a_file():
    write("foreman.py", CODE)
    return with_all_three({name: f"foreman.py:{name}" for name in ("Foreman", "Shop", "rushes")})


def fingerprint(study):
    return Study(study).fingerprint("simulate")


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.replications, other.replications, check_exact=True)


def test_objects_give_the_results_of_a_file_and_so_does_their_stored_study():
    expected = floorsweep.simulate(from_a_file(), **LOCAL)
    assert expected.metrics["mean"]["foremen"] == 1
    without_rushes = floorsweep.simulate(crewed("foreman.py:Foreman"), **LOCAL)
    assert without_rushes.metrics["mean"]["wip"] != expected.metrics["mean"]["wip"]
    assert_same(floorsweep.simulate(with_all_three(cell()), out="out", **LOCAL), expected)
    assert_same(floorsweep.simulate("out/study/study.yaml", **LOCAL), expected)


def test_objects_of_a_script_and_of_a_module_beside_it_give_the_same_results_on_ray():
    study = from_a_file()
    Path("scripts").mkdir()
    write("scripts/rules.py", CODE)
    script = f"""
        import floorsweep, rules
        class Mine(rules.Foreman):
            pass
        def rushes(env, plant):
            yield from timetable(env, plant)
        timetable = rules.rushes
        objects = {{"crews.team.policy.agent": Mine, "mesa.python": rules.Shop, "processes.p.python": rushes}}
        floorsweep.simulate({study!r}, objects, out="out", workers=2, tracking="off", progress=False)
    """
    write("scripts/main.py", textwrap.dedent(script))
    subprocess.run([sys.executable, "scripts/main.py"], check=True, timeout=200)
    assert_same(floorsweep.load("out"), floorsweep.simulate(study, **LOCAL))


def test_classes_vary_under_their_names_and_mlflow_shows_these():
    first = cell()["Foreman"]
    second = cell(CODE.replace("is_rush: bool = False", "is_rush: bool = True"))["Foreman"]
    study = crewed(first, vary={"crews.team.policy.agent": [first, second, EasyFirst]}, goal={"maximize": "throughput"})
    result = floorsweep.sweep(study, **LOCAL | {"tracking": "sqlite:///runs.db"})
    names = ["python-objects.pickle:Foreman", "python-objects.pickle:Foreman-2", "EasyFirst"]
    assert sorted(result.designs["crews.team.policy.agent"]) == sorted(names)
    assert result.designs["wip"].nunique() == 3
    client = client_for("sqlite:///runs.db")
    runs = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    assert {run.data.params.get("crews.team.policy.agent") for run in runs} >= set(names)
    floorsweep.check(study, result.best)


def test_a_model_may_be_any_function_and_the_object_itself_runs():
    seeds = []

    def profit(params, seed, price):
        seeds.append(seed)
        return {"profit": price * params["stock"]}

    for model in (functools.partial(profit, price=3), lambda params, seed: profit(params, seed, 3)):
        seeds.clear()
        result = floorsweep.simulate({"model": {"python": model, "params": {"stock": 2}}}, **LOCAL)
        assert result.metrics["mean"]["profit"] == 6
        assert seeds


def test_an_unchanged_class_goes_on_in_its_folder_and_a_changed_one_is_refused():
    first = floorsweep.simulate(with_all_three(cell()), out="out", **LOCAL).replications
    again = with_all_three(cell(above="import os\ntime = tasks = 'unrelated'\n\n"))
    more = floorsweep.simulate(again, {"run.replications": 4}, out="out", **LOCAL).replications
    pd.testing.assert_frame_equal(more.iloc[:3], first)
    with pytest.raises(InputError, match="differs from this one"):
        floorsweep.simulate(with_all_three(cell(CODE.replace("LIMIT = 3", "LIMIT = 4"))), out="out", **LOCAL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("patience = 5", "patience = 6"),
        ("tasks[-1]", "tasks[0]"),
        ("task.waited <", "task.age <"),
        ("return 2 if", "return 3 if"),
        ('"nowhere"', '"s2"'),
        ("LIMIT + self", "LIMIT - self"),
        ("bool = False", "bool = True"),
    ],
)
def test_a_change_in_anything_that_a_class_uses_makes_another_study(old, new):
    assert fingerprint(crewed(cell(CODE.replace(old, new))["Foreman"])) != fingerprint(crewed(cell()["Foreman"]))


def test_the_same_script_is_the_same_study_in_another_process_until_its_module_changes():
    script = """
        import rules
        from floorsweep.sweep.study.study import Study
        def run(params, seed):
            return {"limit": rules.Foreman.patience}
        print(Study({"model": {"python": run}}).fingerprint("simulate"))
    """
    write("main.py", textwrap.dedent(script))

    def printed(rules, hash_seed):
        write("rules.py", rules)
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "-B", "main.py"], env=environment)

    first = printed(CODE, "1")
    assert printed("# A comment.\n" + CODE, "2") == first
    assert printed(CODE.replace("LIMIT = 3", "LIMIT = 4"), "1") != first


def test_a_folder_replays_the_class_as_it_was_and_leaves_the_live_one_alone():
    notebook = cell()
    foreman = notebook["Foreman"]
    floorsweep.simulate(crewed(foreman), out="out", **LOCAL)
    events = floorsweep.trace(crewed(foreman)).events
    choose = foreman.choose
    foreman.patience = -3
    assert not floorsweep.trace(crewed(foreman)).events.equals(events)
    pd.testing.assert_frame_equal(floorsweep.trace("out").events, events)
    assert foreman.patience == -3
    assert foreman.choose is choose


def test_nothing_is_unpickled_to_load_a_result_or_for_a_study_that_does_not_name_it(monkeypatch):
    floorsweep.simulate(crewed(cell()["Foreman"]), out="out", **LOCAL)
    monkeypatch.setattr(pickle, "loads", lambda content: pytest.fail("it unpickles"))
    result = floorsweep.load("out")
    assert len(result.metrics) and len(result.replications) and len(result.designs)
    Study(line(files=[str(OBJECT_FILE)]))
    with pytest.raises(pytest.fail.Exception):
        floorsweep.trace("out")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda content: content.replace(b" 3.", b" 2.", 1), "holds code for cpython 2."),
        (lambda content: content[:200], "loading python-objects.pickle raised"),
        (lambda content: pickle.dumps({"Foreman": 1}), "is not from floorsweep"),
    ],
)
def test_a_folder_that_cannot_be_replayed_says_why(damage, words):
    floorsweep.simulate(crewed(cell()["Foreman"]), out="out", **LOCAL)
    OBJECT_FILE.write_bytes(damage(OBJECT_FILE.read_bytes()))
    with pytest.raises(InputError, match=words):
        floorsweep.trace("out")


def test_mistakes_with_objects_are_named():
    lock = threading.Lock()

    def locked(params, seed):
        with lock:
            return {"one": 1}

    with pytest.raises(InputError, match=r"model\.python: locked cannot be saved .* '_thread\.lock'"):
        Study({"model": {"python": locked}})
    with pytest.raises(InputError, match=r"crews\.team\.policy: EasyFirst is a class .* \{'agent': EasyFirst\}"):
        Study(crewed("Worker"), {"crews.team.policy": EasyFirst})
    with pytest.raises(InputError, match="Shop is not a subclass of"):
        Study(crewed(cell()["Shop"]))
    faulty = cell(CODE.replace("if board.is_rush:", "if 1 / 0:"))["Foreman"]
    with pytest.raises(SimulationError, match=r"\(Foreman\) raised ZeroDivisionError.*<ipython-input-1>, line 27"):
        floorsweep.simulate(crewed(faulty), **LOCAL)
