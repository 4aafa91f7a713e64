"""Users' `score` functions and methods, which are compiled into the kernel."""

import math

import pytest
from helpers import LOCAL, Figures, events_of, exponential, line, with_orders, write

import floorsweep
from floorsweep import InputError
from floorsweep.agents.deciders import Deciders
from floorsweep.core.engine.fitting import fitting_for
from floorsweep.core.engine.scoring.functions import ScoreFunction
from floorsweep.sweep.execution import cluster
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import RunConditions

BUSY = line(buffer=20, demand={"interarrival": exponential(1.1), "times_known": True, "due": {"work_factor": 3}})


def rule(code, **params):
    """The policy of the function `rule` in this code, whose first line is line 2 of its file."""
    write("rules.py", f"import math, random\n{code}")
    return {"score": "rules.py:rule", "params": params}


def worker(body):
    write("agents.py", f"from floorsweep.agents import Worker\nclass Picker(Worker):\n{body}")
    return {"agent": "agents.py:Picker"}


def three_orders(policy):
    """They take 1, 2 and 3 minutes, and all arrive at minute 0."""
    products = {name: {"route": [{"station": "m", "time": time}]} for time, name in enumerate("abc", 1)}
    return with_orders({"stations": {"m": {}}, "products": products, "dispatch": policy}, "1,a,0", "2,b,0", "3,c,0")


def sequence(study):
    return "".join(event.product for event in events_of(study, "start"))


@pytest.mark.parametrize(
    ("body", "same"),
    [("task.time", "spt"), ("task.due", "edd"), ("2 * task.time + task.winq + task.next_time", "2pt+winq+npt")],
)
def test_a_function_that_codes_a_rule_gives_its_results(body, same):
    Figures(BUSY, 3, dispatch=rule(f"def rule(task):\n    return {body}")).same_as(Figures(BUSY, 3, dispatch=same))


def test_a_fitted_kernel_calls_it_too():
    found = Figures(BUSY, 3, dispatch=rule("def rule(task, w):\n    return task.time + w * task.slack", w=0.2))
    simulation = Evaluator(found.study).plant((), RunConditions()).simulation
    kernel = fitting_for([simulation.shape()]).wait()
    assert kernel.fits(simulation.block)
    assert (simulation.replicate(0, 3, kernel) == simulation.replicate(0, 3)).all()


def test_helpers_dicts_lists_names_and_defaults_work_as_in_python():
    code = """
WEIGHTS = {"a": 1, "b": 2.5}
FACTORS = [1, 0.5]

def weight(task):
    return WEIGHTS.get(task.product, 4.0)

def rule(task, favourite, bonus, rounds=2, *, on=True):
    score = math.sqrt(task.time) / weight(task)
    for index in range(rounds):
        score *= FACTORS[index]
    if on and task.product == favourite and task.station in bonus and task.kind == "job":
        score -= bonus[task.station]
    return score + task.order + task.priority
"""
    study = three_orders(rule(code, favourite="b", bonus={"m": 10}))
    options = floorsweep.explain_decision(study, 0).decision.options
    assert [option.score for option in options] == pytest.approx([0.5, math.sqrt(2) / 5 - 10 + 1, math.sqrt(3) / 8 + 2])
    assert options[2].features == {"time": 3}


def test_parameters_vary_with_one_compilation_and_without_ray(monkeypatch):
    compilations = []
    compile_it = ScoreFunction._compile
    monkeypatch.setattr(ScoreFunction, "_compile", lambda self: compilations.append(1) or compile_it(self))
    monkeypatch.setattr(cluster, "connected", None)
    study = three_orders(rule("def rule(task, w):\n    return w * task.time", w=1.0))
    result = floorsweep.sweep(study | {"vary": {"dispatch.params.w": [-2.0, 0.5]}}, **LOCAL | {"workers": None})
    assert list(result.designs["delivery_time"]) == pytest.approx([(3 + 5 + 6) / 3, (1 + 3 + 6) / 3])
    assert len(compilations) == 1


@pytest.mark.parametrize(
    ("body", "line_number", "words"),
    [
        ("x = 1\n    return task.tme", 4, "Did you mean 'time'?"),
        ("x = 1\n    return len(open('x').read())", 4, "`open` is not available"),
        ("return helper(task)\ndef helper(task):\n    return math.nothing(1)", 5, "`nothing` is not defined"),
        ("return random.random()", 3, "random numbers"),
        ("return task.setup, task.time", 2, "one number"),
        ("if task.time > 1:\n        return 1", 2, "one number"),
        ("return rule(task)", 2, "calls itself"),
    ],
)
def test_what_cannot_be_compiled_is_refused_with_the_line_and_the_way_out(body, line_number, words):
    with pytest.raises(InputError) as raised:
        Figures(three_orders(rule(f"def rule(task):\n    {body}")))
    for part in ("dispatch.score", f"rules.py, line {line_number}:", words, "def choose(self, tasks)"):
        assert part in str(raised.value)


@pytest.mark.parametrize(
    ("params", "words"),
    [({}, "missing a required argument: 'big'"), ({"big": 1, "bgi": 2}, "params.bgi: unknown argument")],
)
def test_parameters_must_be_the_arguments(params, words):
    with pytest.raises(InputError, match=words):
        Figures(three_orders(rule("def rule(task, big):\n    return big", **params)))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return 1 / (task.time - 2)", "raised ZeroDivisionError: float division by zero (rules.py, line 3)"),
        ("return math.sqrt(1.5 - task.time)", "raised ValueError"),
        ("return (1, 2)[int(task.time)]", "raised IndexError"),
        ("x = task.time\n    while x > 1: x += 1\n    return x", "does not come to an end (rules.py, line 4)"),
    ],
)
def test_an_error_while_it_runs_names_the_task_and_the_line(body, words):
    message = Figures(three_orders(rule(f"def rule(task):\n    {body}"))).failure.message
    assert "for order 2 at m" in message
    assert words in message


def test_a_worker_with_a_score_is_never_asked_and_its_reactions_change_the_score(monkeypatch):
    monkeypatch.setattr(Deciders, "decide", None)
    body = """
    sign = 1

    def setup(self):
        self.subscribe("finish")

    def react(self, events):
        self.sign = -self.sign

    def score(self, task):
        return self.sign * task.time
"""
    assert sequence(three_orders(worker(body))) == "acb"
    assert sequence(three_orders(worker(body) | {"params": {"sign": -1}})) == "cab"


def test_each_worker_of_a_crew_has_its_own_attributes():
    body = """
    wanted = 0

    def setup(self):
        self.wanted = {"team.1": 3, "team.2": 2}[self.name]

    def score(self, task):
        return abs(task.time - self.wanted)
"""
    crews = {"other": {"size": 1}, "team": {"size": 2, "policy": worker(body)}}
    study = three_orders("fifo") | {"stations": {"m": {"machines": 2, "crew": "team"}}, "crews": crews}
    assert sequence(study) == "cba"


def test_a_worker_that_chooses_keeps_score_as_a_method_of_its_own():
    body = """
    def score(self, task):
        return (len(self.name), -task.time)

    def choose(self, tasks):
        return min(tasks, key=self.score)
"""
    assert sequence(three_orders(worker(body))) == "cba"


def test_a_score_method_may_read_only_numbers_of_its_class():
    with pytest.raises(InputError, match=r"agents\.py, line 4: .*`self\.machine` is not a number"):
        Figures(three_orders(worker("    def score(self, task):\n        return self.machine")))


def test_a_finished_study_is_run_again_since_its_file_may_have_read_other_data():
    study = three_orders(rule("def rule(task):\n    return task.time")) | {"name": "plant"}
    folders = {floorsweep.simulate(study, **LOCAL).folder for _ in range(2)}
    assert len(folders) == 2
