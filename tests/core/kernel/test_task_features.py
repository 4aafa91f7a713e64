"""What a policy sees of a task, on one floor whose state at minute 10 is worked out by hand.

The worker is at `lathe` until minute 10, and then chooses among four jobs:

- `lathe` has a, b and c in its full buffer. Two more jobs are blocked at `feeder` and wait for a place there.
- `drill`, two minutes' walk away, has d.

Further on, `press` has two machines at work and three jobs waiting. `cooler` has a free machine and two jobs that
are still on its conveyor.
"""

import itertools
import math
from typing import NamedTuple

import pytest
import yaml
from helpers import events_of, with_orders, write

import floorsweep
from floorsweep.core.kernel.codes import FEATURES

pytestmark = pytest.mark.kernel

NOW = 10
FLOOR = """
stations:
  feeder: {time: 1, machines: 2}
  lathe: {buffer: 3, crew: team, position: [0, 0], setup: {first: {a: 4, b: 7}}}
  drill: {crew: team, position: [30, 40]}
  press: {time: 100, machines: 2}
  cooler: {time: 1, conveyor: {transit: 50, capacity: 5}}
crews:
  team: {size: 1, walking_speed: 35}
products:
  first: {route: [{station: lathe, time: 10}]}
  pressed: {route: [press]}
  cooled: {route: [cooler]}
  a: {route: [{station: lathe, time: 3}, {station: press, time: 5}, {station: cooler, time: 6}]}
  b: {route: [feeder, {station: lathe, time: 2}, {station: cooler, time: 8}]}
  c: {route: [{station: lathe, time: 6}]}
  d: {route: [{station: drill, time: 5}, {station: press, time: 20}]}
  blocked: {route: [feeder, {station: lathe, time: 1}]}
"""
ORDERS = (
    "first,first,0,999",
    *(f"pressed{number},pressed,0,999" for number in range(5)),
    *(f"cooled{number},cooled,0,999" for number in range(2)),
    "a,a,1,40",
    "b,b,2,29",
    "c,c,4,12",
    "d,d,5,200",
    *(f"blocked{number},blocked,6,999" for number in range(2)),
)
JOBS = "abcd"  # in tie order


class Job(NamedTuple):
    time: float
    later_times: list[float]
    due_date: float
    mean_time_in_queue: float


WAITING = [Job(3, [5, 6], 40, 11 / 3), Job(2, [8], 29, 11 / 3), Job(6, [], 12, 11 / 3), Job(5, [20], 200, 5)]


def slack(job):
    return job.due_date - NOW - job.time - sum(job.later_times)


def critical_ratio(job):
    return (job.due_date - NOW) / (job.time + sum(job.later_times))


# The next two are the indices of Vepsalainen and Morton (1987), "Priority rules for job shops with weighted tardiness
# costs", with every weight 1. There, the highest index wins, and an operation is expected to wait b times its length.


def apparent_tardiness_cost(job, k=2, b=1):
    later_lead_time = sum(b * time + time for time in job.later_times)
    local_slack = max(job.due_date - later_lead_time - NOW - job.time, 0)
    return math.exp(-local_slack / (k * job.mean_time_in_queue)) / job.time


def cost_over_time(job, k=2, b=1):
    expected_waiting = sum(b * time for time in [job.time, *job.later_times])
    expected_cost = max(1 - max(slack(job), 0) / (k * expected_waiting), 0)
    return expected_cost / job.time


EXPECTED = {  # of a, b, c and d
    "time": [3, 2, 6, 5],
    "waited": [9, 7, 6, 5],
    "age": [9, 8, 6, 5],
    "due": [30, 19, 2, 190],
    "work_left": [14, 10, 6, 25],
    "steps_left": [3, 2, 1, 2],
    "next_time": [5, 8, 0, 20],
    "total_work": [14, 11, 6, 25],
    "total_steps": [3, 3, 1, 2],
    "quantity": [1, 1, 1, 1],
    "queue_work": [11, 11, 11, 5],
    "next_free": [90, 0, 0, 90],
    "machine_idle": [0, 0, 0, 10],
    "utilization": [1, 1, 1, 0],
    "wip": [13, 13, 13, 13],
    "now": [NOW] * 4,
    "winq": [300, 0, 0, 300],
    "next_queue": [3, 2, 0, 3],
    "starving": [1 / (1 + 5 / 2), 1 / (1 + 2 / 1), 1, 1 / (1 + 5 / 2)],
    "queue": [3, 3, 3, 1],
    "blocking": [2, 2, 2, 0],
    "setup": [4, 7, 0, 0],
    "walk": [0, 0, 0, 2],
    "slack": [slack(job) for job in WAITING],
    "critical_ratio": [critical_ratio(job) for job in WAITING],
    "atc": [-math.log(apparent_tardiness_cost(job)) for job in WAITING],
    "covert": [-cost_over_time(job) for job in WAITING],
}


def floor_under(policy):
    study = yaml.safe_load(FLOOR)
    study["crews"]["team"]["policy"] = policy
    return with_orders(study, *ORDERS, header="order,product,arrival,due")


def scores(study, time=NOW):
    """Of the options of the first decision from this time on, by order."""
    options = floorsweep.explain_decision(study, time).to_dict()["options"]
    return {option["order"]: option["score"] for option in options}


def by_job(values):
    return pytest.approx(dict(zip(JOBS, values, strict=True)))


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_has_the_value_that_the_manual_defines(feature):
    assert scores(floor_under({"weights": {feature: 1}})) == by_job(EXPECTED[feature])


@pytest.mark.parametrize("weight", [1, -1])
@pytest.mark.parametrize("feature", FEATURES)
def test_the_lowest_score_wins_and_ties_go_to_the_lowest_order_number(feature, weight):
    """The kernel scores by other code when nobody asks for its options."""
    weighted = [weight * value for value in EXPECTED[feature]]
    winner = JOBS[weighted.index(min(weighted))]
    starts = events_of(floor_under({"weights": {feature: weight}}), "start")
    assert next(event.product for event in starts if event.time == NOW) == winner


def test_a_formula_and_a_function_read_the_same_values():
    for feature in FEATURES:
        assert scores(floor_under({"formula": feature})) == by_job(EXPECTED[feature]), feature
    weights = dict(zip(FEATURES, itertools.count(1), strict=False))
    total = " + ".join(f"{weight} * task.{feature}" for feature, weight in weights.items())
    write("rules.py", f"def total(task):\n    return {total}")
    values = EXPECTED | {"due": [job.due_date for job in WAITING]}  # a function's `due` is on the clock
    expected = [sum(weight * values[feature][job] for feature, weight in weights.items()) for job in range(len(JOBS))]
    assert scores(floor_under({"score": "rules.py:total"})) == by_job(expected)


def test_quantity_is_that_of_the_whole_order():
    plant = "{stations: {m: {time: 4}}, dispatch: {weights: {quantity: 1}}}"
    study = with_orders(plant, "big,part,0,3", "small,part,0,1", header="order,product,arrival,quantity")
    assert scores(study, time=0) == {"big": 3, "small": 1}


def test_next_free_does_not_give_away_a_time_that_is_not_known():
    plant = """
    stations: {first: {time: 1, dispatch: {weights: {next_free: 1}}}, second: {time: {dist: uniform, min: 20, max: 40}}}
    products: {early: {route: [second]}, part: {route: [first, second]}}
    """
    assert scores(with_orders(plant, "0,early,0", "1,part,5", "2,part,5"), time=5) == {"1": 25, "2": 25}


def test_weighted_features_add_up():
    policy = {"weights": {"time": 2, "steps_left": -1.5, "blocking": 10}}
    assert scores(floor_under(policy)) == by_job([6 - 4.5 + 20, 4 - 3 + 20, 12 - 1.5 + 20, 10 - 3])


@pytest.mark.parametrize(("k", "b"), [(3, 0.5), (0.7, 2), (6, 1.5)])
def test_atc_and_covert_follow_the_published_formulas_for_any_k_and_b(k, b):
    atc = [-math.log(apparent_tardiness_cost(job, k, b)) for job in WAITING]
    covert = [-cost_over_time(job, k, b) for job in WAITING]
    assert scores(floor_under({"rule": "atc", "k": k, "b": b})) == by_job(atc)
    assert scores(floor_under({"rule": "covert", "k": k, "b": b})) == by_job(covert)


def test_an_order_without_a_due_date_is_due_in_a_billion_minutes():
    study = with_orders("{stations: {m: {time: 4}}, dispatch: edd}", "1,part,0", "2,part,0")
    assert scores(study, time=0) == {"1": 1e9, "2": 1e9}


def test_an_agent_reads_the_same_values():
    reader = f"""
from floorsweep.agents import Worker


class Reader(Worker):
    def choose(self, tasks):
        if self.now == {NOW}:
            for task in tasks:
                for feature in {list(FEATURES)}:
                    self.model.report(f"{{feature}}_of_{{task.product}}", getattr(task, feature))
        return tasks[0]
"""
    write("reader.py", reader)
    model = floorsweep.start(floor_under({"agent": "reader.py:Reader"}))
    model.run_to(NOW + 1)
    expected = EXPECTED | {"due": [job.due_date for job in WAITING]}  # an agent's `due` is on the clock
    for feature in FEATURES:
        assert {job: model.reported[f"{feature}_of_{job}"] for job in JOBS} == by_job(expected[feature]), feature
