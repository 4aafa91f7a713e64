"""`check` against arithmetic and against simulation."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import Figures, exponential
from hypothesis import assume, given, settings
from plants import hauling_plants, lean_plants, plants
from scipy import stats

import floorsweep
from floorsweep import InputError
from floorsweep.core.capacity.bounds import capacity, exceeds_capacity
from floorsweep.core.times import WEEK
from floorsweep.sweep.study.study import Study

SHIFTS = {
    "day": {"from": "06:00", "to": "14:00"},
    "late": {"from": "14:00", "to": "22:00"},
    "noon": {"from": "10:00", "to": "18:00"},
}
TRIPS = {"paths": [{"from": "a", "to": "b", "time": 4}]}


def test_check_gives_loads_and_finds_overload():
    stations = {
        "a": {"time": 2, "failures": {"between": 90, "repair": 10}},
        "b": {"time": 3, "machines": 2, "scrap": 0.2, "crew": "c"},
    }
    study = {"stations": stations, "crews": {"c": {"size": 1}}, "demand": {"interarrival": 4}, "run": {"length": 60}}
    facts = floorsweep.check(study)
    assert [r["load"] for r in facts["resources"]] == pytest.approx([2.5 / 0.9 / 4, 3.75 / 8, 3.75 / 4])
    assert facts["bottleneck"]["name"] == "c"
    assert facts["capacity_bound"] == pytest.approx(16)
    assert not facts["overloaded"]
    assert floorsweep.check(study, {"demand.interarrival": 3.7})["overloaded"]


def plant(crew=None, **more):
    """With the stations m, n and n2 that are given, and `crew` as crew c."""
    stations = {key: more.pop(key) for key in list(more) if key in ("m", "n", "n2")}
    crews = {"crews": {"c": crew}} if crew else {}
    return {"stations": stations, "shifts": SHIFTS, **crews, **more}


def members(**groups):
    return {"members": groups}


def failure(between, repair, **more):
    return {"between": between, "repair": repair, **more}


def trip(start, end, machines=6):
    return {"time": 1, "machines": machines, "buffer": 2, "crew": "c", "trip": {"from": start, "to": end}}


EITHER = {"p": {"route": [["m", "n"]]}}
TWO = {"p": {"route": ["m"]}, "q": {"route": ["n"]}}
# By name: a plant, the parts per hour that arithmetic gives it, and the resource that limits it.
EXACT = {
    "a skill that one has": (
        plant(
            members(turners={"skills": "n"}, sawyers={"size": 5, "skills": "m"}),
            m={"time": 8, "crew": "c"},
            n={"time": 12, "machines": 4, "crew": "c", "buffer": 2},
        ),
        5,
        "c at n",
    ),
    "speeds": (plant(members(a={}, b={"speed": 0.5}), m={"time": 6, "machines": 2, "crew": "c"}), 15, "m"),
    "whole teams": (plant({"size": 3}, m={"time": 6, "machines": 2, "crew": "c", "workers": 2}), 10, "c in teams of 2"),
    "a team's slowest": (plant(members(a={}, b={"speed": 0.5}), m={"time": 6, "crew": "c", "workers": 2}), 5, "m"),
    "standing by a failed machine": (
        plant({"size": 1}, m={"time": 6, "machines": 2, "crew": "c", "failures": failure(exponential(40), 10)}),
        8,
        "c",
    ),
    "alternatives with unlike scrap": (plant(m={"time": 1, "scrap": 0.4}, n={"time": 1}, products=EITHER), 96, "m"),
    "alternatives with unlike rework": (
        plant(m={"time": 1, "rework": {"share": 0.5}}, n={"time": 1}, products=EITHER, demand={"wip_limit": 20}),
        90,
        "m",
    ),
    "scrap at a rework bench": (
        plant(m={"time": 1, "rework": {"share": 0.5, "to": "n"}}, n={"time": 0.1, "scrap": 0.5})
        | {"products": {"p": {"route": ["m"]}}},
        30,
        "m",
    ),
    "endless supply that loses its scrap": (
        plant(m={"time": 4, "scrap": 0.5}, n={"time": 1}, products=TWO, demand={"wip_limit": 20}),
        22.5,
        "m",
    ),
    "scrap in random order": (
        plant(m={"time": 4}, n={"time": 0.1, "scrap": 0.5}, demand={"wip_limit": 20})
        | {"products": {"p": {"route": ["m", "n"], "route_order": "random"}}},
        10,
        "m",
    ),
    "shifts that overlap in part": (
        plant({"size": 1, "shifts": "noon"}, m={"time": 2, "shifts": "day", "crew": "c"}),
        5,
        "m",
    ),
    "a crew that is short in the station's shift": (
        plant(
            members(a={"shifts": "day"}, b={"size": 5, "shifts": "late"}),
            m={"time": 2, "machines": 3, "shifts": "day", "crew": "c"},
        ),
        10,
        "c at m",
    ),
    "a station that finishes": (plant(m={"time": 100, "shifts": "day", "at_shift_end": "finish"}), 5 / 24, "m"),
    "a crew that finishes": (
        plant({"size": 1, "shifts": "day", "at_shift_end": "finish"}, m={"time": 200, "machines": 2, "crew": "c"}),
        3 / 24,
        "c",
    ),
    "an unattended run": (plant({"size": 1, "shifts": "day"}, m={"time": 600, "load": 5, "crew": "c"}), 1 / 24, "m"),
    "calendar failures and shifts": (
        plant(m={"time": 1, "shifts": "day", "failures": failure(exponential(40), 10, clock="calendar")}),
        16,
        "m",
    ),
    "maintenance within the shift": (
        plant(m={"time": 1, "shifts": "day", "maintenance": {"every": "1 d", "for": 60, "first": "8 h"}}),
        17.5,
        "m",
    ),
    "maintenance at night": (
        plant(m={"time": 1, "shifts": "day", "maintenance": {"every": "1 d", "for": 60, "first": "22 h"}}),
        20,
        "m",
    ),
    "maintenance that waits for the job": (
        plant(m={"time": 7, "maintenance": {"every": 10, "for": 6, "clock": "busy"}}),
        6,
        "m",
    ),
    "wear that maintenance prevents": (
        plant(
            m={
                "time": 1,
                "failures": failure({"dist": "uniform", "min": 100, "max": 200}, 50, name="wear"),
                "maintenance": {"every": 90, "for": 6, "clock": "busy", "renews": "wear"},
            }
        ),
        60 * 90 / 96,
        "m",
    ),
    "a repair crew": (
        plant({"size": 1}, m={"time": 1, "machines": 20, "failures": failure(exponential(10), 5, crew="c")}),
        120,
        "c",
    ),
    "restarts": (plant(m={"time": 10, "failures": failure(exponential(20), 0, job="restart")}), 3 / np.expm1(0.5), "m"),
    "scrap by failures": (
        plant(m={"time": 10, "failures": failure(exponential(20), 20, job="scrap")}),
        1.5 / np.expm1(0.5),
        "m",
    ),
    "a batch that its buffer limits": (
        plant(m={"time": 0.1}, n={"time": 6, "buffer": 2, "batch": {"size": 8, "min": 1}}),
        20,
        "n",
    ),
    "pallets": (
        plant(m={"time": 2}, n={"time": 3, "machines": 3}, pallets={"p": {"count": 2, "from": "m", "return": 5}}),
        12,
        "p",
    ),
    "the WIP limit": (plant(m={"time": 2}, n={"time": 8, "machines": 3}, demand={"wip_limit": 2}), 12, "wip_limit"),
    "the WIP limit on an assembly": (
        plant(m={"time": 2}, n={"time": 8}, n2={"time": 2}, demand={"wip_limit": 1})
        | {"products": TWO | {"kit": {"parts": {"p": 1, "q": 1}, "route": ["n2"]}}},
        6,
        "wip_limit",
    ),
    "a conveyor": (plant(m={"time": 1}, n={"time": 1, "conveyor": {"transit": 10, "capacity": 3}}), 18, "n"),
    "empty runs": (plant({"size": 3, "home": "a"}, m={"time": 2}, n=trip("a", "b"), **TRIPS), 20, "c"),
    "empty runs that hold a machine": (plant({"size": 3}, m={"time": 2}, n=trip("a", "b", 1), **TRIPS), 60 / 9, "n"),
    "loads both ways": (
        plant({"size": 1, "policy": "nearest"}, m=trip("a", "b"), n=trip("b", "a"), **TRIPS),
        6,
        "c",
    ),
}


def saturated(study, weeks=100, replications=10):
    if "paths" in study:  # vehicles are slow to simulate, and these plants have nothing random
        return Figures(study | {"run": {"length": "2 d", "warmup": 600, "drain": 0}}, 2)
    return Figures(study | {"run": {"length": f"{weeks} w", "warmup": "1 w", "drain": 0}}, replications)


def assert_simulation_gives(found, rate, within):
    mean, half_width = found.estimate("throughput")
    assert half_width < 0.02 * rate
    assert abs(mean - rate) <= 2 * half_width + within * rate


@pytest.mark.parametrize("name", EXACT)
def test_the_bound_is_what_arithmetic_and_simulation_give(name):
    study, rate, limit = EXACT[name]
    found = saturated(study, weeks=4)
    view = capacity(found.study.base_model)
    assert view.bound == pytest.approx(rate)
    assert view.expected == pytest.approx(rate)
    assert view.bottleneck.name == limit
    assert view.bottleneck.load(rate) == pytest.approx(1)
    hours = found.study.run.length.amount / 60
    assert_simulation_gives(found, rate, within=3 / (rate * hours))  # a few jobs straddle the window's ends


WEAR = failure({"dist": "weibull", "mean": 300, "sd": 120}, 60, name="x")
TEETHING = failure({"dist": "weibull", "mean": 300, "sd": 600}, 30, name="x")
APPROXIMATE = {
    "short repairs and shifts": plant(m={"time": 2, "shifts": "day", "failures": failure(exponential(40), 10)}),
    "repairs that run into the night": plant(
        m={"time": 2, "shifts": "day", "failures": failure(exponential(2000), 600)}
    ),
    "repairs that wait for the morning": plant(
        {"size": 1, "shifts": "day"}, m={"time": 2, "failures": failure(exponential(600), exponential(30), crew="c")}
    ),
    "machines that wait for one fitter": plant(
        {"size": 1}, m={"time": 5, "machines": 4, "failures": failure(exponential(40), exponential(10), crew="c")}
    ),
    "operators who also service idle machines": plant(
        {"size": 1}, m={"time": 5, "machines": 4, "crew": "c", "maintenance": {"every": 600, "for": 30, "crew": "c"}}
    ),
    "night maintenance that waits for the job in hand": plant(
        m={"time": exponential(5), "shifts": "day", "maintenance": {"every": "1 d", "for": 60, "first": "22 h"}}
    ),
    "renewed wear": plant(m={"time": 2, "failures": WEAR, "maintenance": {"every": 200, "for": 10, "renews": "x"}}),
    "renewed teething troubles": plant(
        m={"time": 2, "failures": TEETHING, "maintenance": {"every": 100, "for": 5, "clock": "busy", "renews": "x"}}
    ),
    "fast and slow workers in turn": plant(members(a={}, b={"speed": 0.5}), m={"time": 6, "crew": "c"}),
    "random jobs that are finished": plant(m={"time": exponential(60), "shifts": "day", "at_shift_end": "finish"}),
    "batches of unlike jobs": plant(m={"batch": {"size": 3}})
    | {"products": {name: {"route": [{"station": "m", "time": time}]} for name, time in (("p", 10), ("q", 30))}},
    "pallets where only some stations have shifts": plant(
        m={"time": 2, "shifts": "day"}, n={"time": 8, "machines": 3}, pallets={"p": {"count": 2, "from": "m"}}
    ),
}


@pytest.mark.parametrize("name", APPROXIMATE)
def test_the_expected_capacity_is_within_two_percent_of_simulation(name):
    found = saturated(APPROXIMATE[name])
    view = capacity(found.study.base_model)
    assert_simulation_gives(found, view.expected, within=0.02)
    mean, half_width = found.estimate("throughput")
    assert mean - 2 * half_width <= view.bound


def test_workers_who_are_short_only_together_get_a_row():
    crew = members(a={"skills": ["m", "n"]}, b={"skills": ["n2", "n"]}, c={"skills": "n2"}, d={"size": 4, "skills": []})
    stations = {name: {"time": time, "machines": 3, "crew": "c"} for name, time in (("m", 3), ("n", 4), ("n2", 5))}
    facts = floorsweep.check(plant(crew, **stations, run={"length": 60}))
    assert facts["capacity_bound"] == pytest.approx(3 * 60 / 12)
    assert facts["bottleneck"] == {"kind": "skill", "name": "c at m, n, n2"}
    assert [row["name"] for row in facts["resources"][:7]] == ["m", "n", "n2", "c", "c at m", "c at n", "c at n2"]


def test_jobs_that_know_their_times_go_where_they_are_short():
    time = {"dist": "empirical", "values": [1, 9]}
    study = plant(m={"time": time}, n={"time": 6, "machines": 2}, products=EITHER, run={"length": 60})
    assert floorsweep.check(study)["capacity_bound"] == pytest.approx(60 / 5 + 2 * 60 / 6)
    # The short half and a twelfth of all jobs, long ones, fill m as soon as the rest fill n.
    long_at_m = 1 / 12
    assert floorsweep.check(study, {"demand.times_known": True})["capacity_bound"] == pytest.approx(
        60 / (0.5 + 9 * long_at_m)
    )


def test_rework_that_comes_straight_back_needs_no_room_on_the_conveyor():
    station = {"time": 4, "machines": 4, "conveyor": {"transit": 60, "capacity": 5}, "rework": {"share": 0.2}}
    found = saturated(plant(m=station), weeks=20)
    assert 5 * 0.8 < found["throughput"] <= capacity(found.study.base_model).bound


def test_an_outage_costs_only_its_working_hours_and_only_in_the_window():
    outages = [{"at": "1 d", "for": "1 d"}, {"at": "20 d", "for": "1 d"}]
    study = plant(m={"time": 1, "shifts": "day", "outages": outages}, run={"length": "1 w"})
    facts = floorsweep.check(study)
    assert facts["capacity_bound"] == pytest.approx(20)
    assert facts["expected_capacity"] == pytest.approx(20 * 6 / 7)


def test_alternatives_with_time_to_spare_share_their_load():
    study = plant(m={"time": 2}, n={"time": 2}, n2={"time": 4}, run={"length": 60})
    facts = floorsweep.check(study | {"products": {"p": {"route": [["m", "n"], "n2"]}}})
    assert [row["load"] for row in facts["resources"]] == pytest.approx([0.25, 0.25, 1])


def test_a_station_whose_crew_is_never_there_makes_nothing():
    study = plant({"size": 1, "shifts": "late"}, m={"time": 1, "crew": "c", "shifts": "day"})
    with pytest.raises(floorsweep.InputError, match="station 'm' never has time to work"):
        floorsweep.check(study | {"demand": {"interarrival": 60}, "run": {"length": 60}})


def test_a_plain_plant_needs_no_solver():
    study = plant({"size": 2, "shifts": "day"}, m={"time": 1, "crew": "c", "failures": failure(exponential(40), 5)})
    study["run"] = {"length": 60}
    program = f"import floorsweep, sys; floorsweep.check({study}); print('scipy.optimize' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.strip() == "False"


WIP_LIMIT = 12


def simulated(study, weeks, replications, **demand):
    """From an empty floor, so that all the work on the parts counted is done within the window."""
    times_known = study["demand"].get("times_known", False)
    study = study | {
        "demand": {"wip_limit": WIP_LIMIT, "times_known": times_known, **demand},
        "run": {"length": f"{weeks} w", "warmup": 0, "drain": 0},
    }
    try:
        found = Figures(study, replications)
    except InputError:
        assume(False)
    assert found.failure is None or found.failure.status == "deadlock"
    assume(found.failure is None)
    return found


def least_lasting_output(found):
    """Parts per hour that the plant surely makes in the long run, judged by its replications.

    A window has three sources of error. The mean may be too high by chance: 1 in 100,000 is allowed for. The jobs still
    on the floor may be the long ones. And each cause of stops may have had one stop less than its share,
    and none before its first date.
    """
    factory = found.study.base_model
    minutes = found.study.run.length.amount
    count = len(found.rows)
    mean, half_width = found.estimate("throughput")
    by_chance = half_width * stats.t.ppf(1 - 1e-5, count - 1) / stats.t.ppf(0.975, count - 1)
    parts = (mean - by_chance) * minutes / 60 - WIP_LIMIT
    stations = factory.plant.stations.values()
    minutes += sum(failure.repair.average for station in stations for failure in station.failures)
    for service in (service for station in stations for service in station.maintenance):
        minutes += service.duration.average * (1 + (service.first or 0) / service.every)
    return 60 * parts / minutes


@given(plants())
def test_no_plant_beats_its_bound(study):
    found = simulated(study, weeks=1, replications=10)
    assert least_lasting_output(found) <= capacity(found.study.base_model).bound


@given(lean_plants())
def test_no_lean_plant_beats_its_bound(study):
    found = simulated(study, weeks=20, replications=12)
    view = capacity(found.study.base_model)
    assert least_lasting_output(found) <= view.bound
    assert view.expected <= view.bound


@given(hauling_plants())
@settings(max_examples=8)
def test_no_fleet_beats_its_bound(study):
    found = simulated(study, weeks=1, replications=8)
    assert least_lasting_output(found) <= capacity(found.study.base_model).bound


@given(lean_plants())
def test_no_plant_is_called_overloaded_by_a_demand_that_it_keeps_up_with(study):
    """Customers' scrap is made again, so this is another mix of work than that of endless supply."""
    flooded = simulated(study, weeks=8, replications=12, interarrival=exponential(2))
    output = least_lasting_output(flooded)
    assume(output * WEEK / 60 > 1)
    factory = Study("study.yaml", {"demand.interarrival.mean": 60 / output}).base_model
    assert not exceeds_capacity(factory, capacity(factory))


def test_a_crew_that_finishes_in_overtime_can_be_overloaded():
    study, rate, _ = EXACT["a crew that finishes"]
    study = study | {"run": {"length": "1 w"}}
    assert not floorsweep.check(study, {"demand.interarrival": 60 / rate})["overloaded"]
    assert floorsweep.check(study, {"demand.interarrival": 59 / rate})["overloaded"]
