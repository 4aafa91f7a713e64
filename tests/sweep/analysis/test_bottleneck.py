"""The bottleneck, on plants for which theory gives the gain of each addition."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import BUFFERS, LOCAL, ROOT, Figures, book, exponential, line, queue
from hypothesis import given, settings
from plants import finished, plants

import floorsweep
from floorsweep.core.capacity.bounds import capacity
from floorsweep.core.errors import dotted
from floorsweep.sweep.analysis.bottleneck.reliefs import Reliefs
from floorsweep.sweep.analysis.bottleneck.screening import Screen
from floorsweep.sweep.reporting.bottleneck_wording import bottleneck_text, omissions
from floorsweep.sweep.runs import commands

RUN = {"length": 6000, "warmup": 600, "replications": 10}


class Ranking:
    def __init__(self, study, **settings):
        result = floorsweep.simulate({"run": RUN} | study, settings, **LOCAL)
        self.details = result.details
        self.summary = result.summary
        self.floor = self.summary["floor"]
        self.entries = {(entry["kind"], entry["name"]): entry for entry in self.floor["bottlenecks"]}
        self.contenders = {key for key, entry in self.entries.items() if entry["contender"]}
        self.text = bottleneck_text(self.details.bottleneck, self.details.metrics, self.details.units)

    def gains(self, kind, name, expected):
        """Within the interval, or within the part that the window's edges cut, and the interval says something."""
        entry = self.entries[kind, name]
        assert abs(entry["mean"] - expected) <= entry["half_width"] + 0.01 * expected < 0.5 * expected, entry

    def names(self, kind, name, gain):
        assert next(iter(self.entries)) == (kind, name), self.text
        assert self.floor["verdict"] == "clear", self.text
        self.gains(kind, name, gain)


def fixed_line(*times, **station):
    return {"stations": {f"s{index}": {"time": time, **station} for index, time in enumerate(times)}}


@pytest.mark.parametrize("buffer", [0, 3, None])
def test_a_slow_station_gains_until_the_next_slowest_limits(buffer):
    found = Ranking(fixed_line(2, 4, 3, buffer=buffer))
    found.names("station", "s1", 60 / 3 - 60 / 4)
    assert found.text == "The bottleneck is station 's1': adding 1 more machine raises throughput by 5 per h (33%)."


def test_a_large_station_gets_a_tenth_more():
    found = Ranking(fixed_line(0.5, 40, buffer=2), **{"stations.s1.machines": 40})
    found.names("station", "s1", 6)
    assert found.entries["station", "s1"]["set"] == {"stations.s1.machines": 44}


@pytest.mark.parametrize("crew", [{"size": 2}, {"members": {"ann": {}, "bo": {}}}])
def test_a_short_crew(crew):
    study = fixed_line(2, 2, 2, 2, buffer=2, crew="team") | {"crews": {"team": crew}}
    Ranking(study).names("crew", "team", 60 / 8)


def test_a_crew_that_works_in_pairs_gets_a_pair():
    study = fixed_line(2, 2, 2, buffer=2, crew="team", workers=2) | {"crews": {"team": {"size": 2}}}
    Ranking(study).names("crew", "team", 60 / 6)


def test_a_machine_comes_with_an_operator_where_it_has_its_own():
    study = fixed_line(2, 4, buffer=2) | {"crews": {"turners": {"size": 1}}}
    found = Ranking(study, **{"stations.s1.crew": "turners"})
    found.names("station", "s1", 15)
    assert found.entries["station", "s1"]["added"] == "1 more machine and 1 more worker"


def test_a_short_skill_under_overload():
    members = {"packers": {"size": 1, "skills": ["s1"]}, "pickers": {"size": 4, "skills": ["s0"]}}
    study = fixed_line(3, 6, crew="hands", machines=3) | {"crews": {"hands": {"members": members}}}
    found = Ranking(study | {"demand": {"interarrival": exponential(4)}})
    assert found.floor["metric"] == "throughput"
    found.names("skill", "packers", 60 / 4 - 60 / 6)


def test_too_few_repairers():
    """Four machines that are up for as long as a repair takes: the finite-source queue, with one server or two."""
    failures = {"between": exponential(10), "repair": exponential(10), "clock": "calendar", "crew": "fitters"}
    study = fixed_line(1, machines=4, failures=failures) | {"crews": {"fitters": {"size": 1}}}

    def machines_up(repairers):
        odds = np.cumprod([1, *((4 - down) / min(down + 1, repairers) for down in range(4))])
        return odds @ [4, 3, 2, 1, 0] / odds.sum()

    Ranking(study).names("crew", "fitters", 60 * (machines_up(2) - machines_up(1)))


def closed_loop(jobs, stations=6):
    """Parts per hour of equal exponential stations with a fixed number of jobs."""
    return 60 * jobs / (jobs + stations - 1)


def test_too_few_pallets():
    study = line([1] * 6, None, pallets={"carriers": {"count": 2, "from": "s0"}}, run=RUN)
    Ranking(study).names("pallets", "carriers", closed_loop(3) - closed_loop(2))


def test_a_tight_wip_limit():
    study = line([1] * 6, None, demand={"wip_limit": 2}, run=RUN)
    Ranking(study).names("wip_limit", "wip_limit", closed_loop(3) - closed_loop(2))


def test_a_short_conveyor():
    found = Ranking(fixed_line(1, 1), **{"stations.s1.conveyor": {"transit": 12, "capacity": 3}})
    found.names("conveyor", "s1", 60 * 3 / 12)


def test_a_small_buffer_between_stations_that_stop_in_turn():
    """Each works while the other stands, so a day's output is what the buffer and the first machine hold."""
    shifts = {"early": {"from": "06:00", "to": "12:00"}, "late": {"from": "13:00", "to": "19:00"}}
    stations = {"a": {"time": 1, "shifts": "early"}, "b": {"time": 1, "shifts": "late", "buffer": 24}}
    found = Ranking({"shifts": shifts, "stations": stations, "run": {"length": "7 d", "warmup": "7 d"}})
    found.names("buffer", "b", 1)


def test_a_small_buffer_between_unreliable_machines_gains_less_than_a_machine():
    """Buzacott's two equal machines that fail while they work, for a flow of small parts."""
    failures = {"between": exponential(40), "repair": exponential(10)}
    found = Ranking(fixed_line(0.25, 0.25, buffer=40, failures=failures))

    def parts_per_hour(places):
        repairs_held = places * 0.25 / 10
        return 240 / (1.25 + 0.25 / (1 + 1.25 * repairs_held / 2))

    found.gains("buffer", "s1", parts_per_hour(80) - parts_per_hour(40))
    assert {kind for kind, _ in found.contenders} == {"station"}


def test_with_demand_the_gain_is_in_delivery_time():
    found = Ranking(queue(0.7, **RUN))
    assert found.floor["metric"] == "delivery_time"
    found.names("station", "m", 1 / (1 - 0.7) - 1 / (1 - 0.35**2))


def test_a_plant_that_is_only_just_overloaded_still_has_a_bottleneck():
    found = Ranking(fixed_line(1, 2) | {"demand": {"interarrival": exponential(2)}})
    assert found.summary["status"] == "overloaded"
    assert found.contenders == {("station", "s1")}


def test_orders_that_all_wait_at_the_start_are_judged_by_makespan():
    orders = book(*(f"{number},part,0" for number in range(10)))
    found = Ranking(fixed_line(1, 4) | {"demand": {"orders": orders}, "run": {}})
    assert found.floor["metric"] == "makespan"
    found.names("station", "s1", (1 + 10 * 4) - (2 + 5 * 4))


@pytest.mark.parametrize(
    ("objectives", "due", "metric"),
    [
        ({"goal": {"minimize": "tardiness"}}, 5, "tardiness"),
        ({"goal": {"minimize": "tardiness"}}, 500, "delivery_time"),  # nothing is late
        ({"goal": {"maximize": "throughput"}}, 5, "delivery_time"),  # demand sets it
        ({"constraints": [{"metric": "on_time", "min": 0.95}]}, 5, "on_time"),
        ({"constraints": [{"metric": "on_time", "min": 0.5}]}, 5, "delivery_time"),  # it is met
    ],
)
def test_a_goal_or_a_missed_limit_chooses_the_metric(objectives, due, metric):
    found = Ranking(queue(0.7, **RUN) | objectives, **{"demand.due.after": due})
    assert found.floor["metric"] == metric
    assert found.floor["verdict"] == "clear"


def test_equal_stations_tie_whatever_the_seed():
    """Queues of exponential stations in series are independent, so each has the same gain."""
    study = line([1] * 4, None, demand={"interarrival": exponential(1 / 0.7)}, run=RUN | {"length": 2000})
    gain = 1 / (1 - 0.7) - 1 / (1 - 0.35**2)
    rankings = [Ranking(study, **{"run.seed": seed}) for seed in range(6)]
    assert all(found.floor["verdict"] == "tie" and not found.floor["together"] for found in rankings)
    leaders = [found.floor["bottlenecks"][0] for found in rankings]
    assert sum(abs(leader["mean"] - gain) <= leader["half_width"] for leader in leaders) >= 5


def test_equal_fixed_stations_limit_together():
    found = Ranking(fixed_line(3, 1, 3, buffer=1))
    assert found.floor["verdict"] == "none"
    assert [entry["name"] for entry in found.floor["together"]["of"]] == ["s0", "s2"]
    assert found.floor["together"]["mean"] == pytest.approx(20)
    assert "limited by station 's0' and station 's2' together" in found.text


def test_nothing_helps_where_no_job_waits():
    found = Ranking(fixed_line(1, 2, buffer=1) | {"demand": {"interarrival": 10}})
    assert found.text == "There is no single bottleneck: no one addition improves mean delivery time by 1%."
    assert found.floor["bottlenecks"][0]["mean"] == 0


def test_a_relief_that_deadlocks_or_is_invalid_is_reported():
    """With a second job on the floor, two jobs meet head-on between stations that have no buffers."""
    products = {"there": {"route": ["s0", "s1"]}, "back": {"route": ["s1", "s0"]}}
    found = Ranking(fixed_line(1, 2, buffer=0) | {"products": products, "demand": {"wip_limit": 1}})
    assert omissions(found.details.bottleneck, found.details.run) == [
        "With more of the WIP limit, the plant deadlocks."
    ]
    found = Ranking(fixed_line(600, machines=10_000) | {"run": {"length": 600, "warmup": 0, "replications": 2}})
    assert found.floor["failed"] == [{"kind": "station", "name": "s0", "crew": None, "status": "invalid"}]
    assert "not known" in found.text


def test_a_long_line_is_screened_and_its_cost_is_bounded():
    study = line([1] * 200, 3, run={"length": 3000, "warmup": 1000, "replications": 10})
    found = Ranking(study, **{"stations.s137.time.mean": 2.5})
    assert found.contenders == {("station", "s137")}
    assert found.floor["runs"] <= 3 * 10
    assert len(found.entries) + len(found.floor["not_tried"]) + found.floor["cannot_help"] == 400


def test_one_long_replication_is_ranked_on_several_short_ones():
    found = Ranking(queue(0.7, length=3_000_000, warmup=100, replications=1))
    assert found.floor["runs"] * found.floor["length"] <= 4 * 3_000_000
    found.names("station", "m", 1 / (1 - 0.7) - 1 / (1 - 0.35**2))


def test_the_winder_holds_back_the_pump_factory_as_compare_confirms():
    found = floorsweep.simulate("two-shifts", {"run.replications": 30}, **LOCAL).summary["floor"]["bottlenecks"][0]
    change = floorsweep.compare("two-shifts", against=found["set"], progress=False, workers=1).loc["delivery_time"]
    assert found["name"] == "wind"
    assert abs(found["mean"] + change["mean"]) < found["half_width"] + change["half_width"] < found["mean"] / 2


def test_threads_give_the_same_ranking():
    alone = floorsweep.simulate(line(), out="alone", **LOCAL)
    shared = floorsweep.simulate(line(), out="shared", **LOCAL | {"workers": None})
    assert alone.summary["floor"] == shared.summary["floor"]


def test_a_search_ranks_its_best_design_outside_its_budget(monkeypatch):
    study = line(**BUFFERS, budget={"replications": 400})
    summary = floorsweep.optimize(study, **LOCAL).summary
    places = summary["best"]["params"]["stations.s1.buffer"]
    assert {"stations.s1.buffer": 2 * places} in [entry["set"] for entry in summary["floor"]["bottlenecks"]]
    assert summary["replications"] <= 400
    monkeypatch.setattr(commands, "rank", None)  # a finished study is not ranked again
    assert floorsweep.optimize(study, **LOCAL).summary["floor"] == summary["floor"]


def test_a_folder_whose_bottlenecks_are_shares_of_time_loads_and_syncs():
    shutil.copytree(ROOT / "tests" / "format-1", "old")
    stored = json.loads(Path("old/result.json").read_text("utf-8"))["floor"]
    floorsweep.sync("old", f"sqlite:///{Path('store.db').resolve()}")
    assert floorsweep.load("old").summary["floor"] == stored


@settings(max_examples=30)
@given(plants())
def test_what_the_screen_drops_gains_nothing(plant):
    base = finished(plant)
    factory = base.study.base_model
    is_endless = factory.plant.demand.is_endless
    metric = "throughput" if is_endless else "delivery_time"
    means = dict(zip(base.metrics.names, np.nan_to_num(base.rows[0]), strict=False))
    screen = Screen(factory, capacity(factory), means, by_throughput=is_endless)
    for relief in Reliefs(factory):
        if not screen.can_help(relief):
            relieved = Figures(plant, **{dotted(place): value for place, value in relief.changes.items()})
            ratio = np.nan_to_num(np.divide(relieved[metric], base[metric]), nan=1)
            assert ratio < 1.01 if is_endless else ratio > 0.99, relief
