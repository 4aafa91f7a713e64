"""Which job each built-in rule picks. The values behind the picks are in test_task_features.py."""

from typing import NamedTuple

import numpy as np
import pytest
from helpers import events_of, exponential, figures_of, with_orders

from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.model.policies import RULES
from floorsweep.sweep.study.study import Study

pytestmark = pytest.mark.kernel

NOW = 20


class Job(NamedTuple):
    time: float
    next_time: float
    due_in: float


# They wait at one machine at minute 20, in this order. Their mean time is 6.9. The comments give the slack, the
# critical ratio, and the published indices of ATC and COVERT, of which the highest wins.
WAITING = {
    "oldest": Job(5, 5, 500),
    "shortest": Job(1, 6, 500),
    "longest": Job(20, 1, 500),
    "most_work": Job(5, 60, 500),
    "due_first": Job(10, 1, 16),  # 5, 1.45, 0.075, 0.077
    "least_slack": Job(12, 8, 23),  # 3, 1.15, 0.083, 0.077
    "lowest_ratio": Job(12, 38, 54),  # 4, 1.08, 0.083, 0.080
    "highest_atc": Job(2, 10, 26),  # 14, 2.17, 0.374, 0.208
    "highest_covert": Job(3, 30, 50),  # 17, 1.52, 0.333, 0.247
    "no_setup": Job(7, 5, 500),
    "idle_next": Job(3.5, 5, 500),
    "short_in_all": Job(2, 1, 500),
}
PICKS = {
    "fifo": "oldest",
    "spt": "shortest",
    "lpt": "longest",
    "mwkr": "most_work",
    "edd": "due_first",
    "slack": "least_slack",
    "critical_ratio": "lowest_ratio",
    "atc": "highest_atc",
    "covert": "highest_covert",
    "least_setup": "no_setup",
    "winq": "idle_next",
    "2pt+winq+npt": "short_in_all",
    # Within one station, these two see no difference, so the lowest order number wins.
    "longest_queue": "oldest",
    "nearest": "oldest",
}


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_picks_a_job_of_its_own(rule):
    # At `busy`, one long job is at work and one of two minutes waits.
    products = {
        "running": {"route": [{"station": "m", "time": NOW}]},
        "long": {"route": [{"station": "busy", "time": 100}]},
        "queued": {"route": [{"station": "busy", "time": 2}]},
    }
    rows = ["running,running,0,999", "long,long,0,999", "queued,queued,0,999"]
    for arrival, (name, job) in enumerate(WAITING.items(), 1):
        next_station = "idle" if name == "idle_next" else "busy"
        route = [{"station": "m", "time": job.time}, {"station": next_station, "time": job.next_time}]
        products[name] = {"route": route}
        rows.append(f"{name},{name},{arrival},{NOW + job.due_in}")
    setups = {name: 1 for name in WAITING if name != "no_setup"}
    study = {
        "stations": {"m": {"dispatch": rule, "setup": {"running": setups}}, "busy": {}, "idle": {}},
        "products": products,
    }
    starts = events_of(with_orders(study, *rows, header="order,product,arrival,due"), "start")
    assert [event.product for event in starts if event.time == NOW] == [PICKS[rule]]


@pytest.mark.parametrize(("rule", "delivery"), [("fifo", 9), ("longest_queue", 14), ("nearest", 24)])
def test_rules_across_stations(rule, delivery):
    distances = {"o": 0, "x": 3, "y": 2, "z": 1}
    study = {
        "stations": {name: {"time": 5, "crew": "c", "position": [x, 0]} for name, x in distances.items()},
        "crews": {"c": {"size": 1, "policy": rule, "walking_speed": 1e6}},
        "products": {name: {"route": [name]} for name in distances},
    }
    found = figures_of(study, "0,o,0", "1,x,1", "2,y,1", "3,y,1", "4,z,1")
    assert found["products.x.delivery_time"] == pytest.approx(delivery, abs=1e-3)


@pytest.mark.parametrize("policy", ["least_setup", {"weights": {"setup": 2, "waited": -0.3, "queue": -1}}])
def test_sorted_shelves_choose_as_a_look_at_every_job_does(policy):
    station = {"time": exponential(1), "setup": {"a": {"b": 2, "c": 1}, "c": {"a": 3}}, "machines": 2, "crew": "team"}
    study = {
        "stations": {"s1": station, "s2": station | {"setup": 1}},
        "crews": {"team": {"size": 3, "policy": policy}},
        "products": {"a": {}, "b": {}, "c": {"route": ["s2", "s1"]}},
        "demand": {"wip_limit": 60},
        "run": {"length": 500, "warmup": 0, "drain": 0},
    }
    factory = Study(study).base_model
    quick = Simulation(factory)
    assert quick.block["stations"]["sortable"].all()
    slow = Simulation(factory)
    slow.block["stations"]["sortable"] = False
    np.testing.assert_array_equal(quick.replicate(0, 3), slow.replicate(0, 3))
