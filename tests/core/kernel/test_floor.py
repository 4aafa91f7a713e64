"""Each rule of the floor, on a case small enough to work out by hand."""

import numpy as np
import pytest
import yaml
from helpers import Figures, at_once, book, exponential, line, plant

import floorsweep
from floorsweep.core.engine.simulation import Simulation
from floorsweep.sweep.study.study import Study

pytestmark = pytest.mark.kernel
DAY = {"day": {"days": "mon-fri", "from": "06:00", "to": "14:00", "breaks": {"at": "10:00", "for": 30}}}


def test_the_clock_is_exact():
    plant("{stations: {m: {time: 1.1}}, run: {length: 33}}").are(throughput=30 / 33 * 60, utilization=1)


@pytest.mark.parametrize(("ties", "makespan"), [("failure_first", 11), ("completion_first", 8)])
@pytest.mark.parametrize("stop", ["outages: {at: 8, for: 3}", "failures: {between: 8, repair: 3}"])
def test_a_failure_at_the_instant_of_completion(ties, makespan, stop):
    plant(f"{{stations: {{m: {{time: 8, {stop}}}}}, run: {{ties: {ties}}}}}", *at_once(1)).are(makespan=makespan)


def test_overlapping_stops_count_once():
    found = plant(
        "stations: {m: {time: 10, failures: {between: 6, repair: 5}, outages: [{at: 8, for: 6}, {at: 13, for: 2}]}}",
        *at_once(1),
    )
    found.are(makespan=19, stations__m__down=9 / 19)


def test_without_a_buffer_a_job_blocks_until_it_is_started():
    found = plant("stations: {a: {time: 1}, b: {time: 4, buffer: 0}}", *at_once(3))
    found.are(makespan=13, stations__a__blocked=6 / 13, stations__b__queue=0, delivery_time=9)


def test_a_blocked_job_goes_before_the_backlog():
    text = "{stations: {a: {time: 5, buffer: 1}, b: {time: 1}}, products: {x: {route: [a]}, y: {route: [b, a]}}}"
    plant(text, *at_once(3, "x"), "y,y,0").are(products__y__delivery_time=15)


def test_open_orders_count_at_their_age():
    found = plant(
        "{stations: {m: {time: 100}}, demand: {due: {after: 500}}, run: {length: 10, drain: 140}}", *at_once(3)
    )
    found.are(unfinished=2, delivery_time=400 / 3, on_time=1 / 3)


def test_setups_by_pair_and_their_crew():
    text = (
        "{stations: {m: {time: 2, setup: {a: {b: 5}, b: {a: 1}}, crew: team%s}}, crews: {team: {size: 1}, "
        "setters: {size: 1}}, products: {a: , b: }}"
    )
    orders = "1,a,0", "2,b,0", "3,b,0", "4,a,0"
    plant(text % "", *orders).are(makespan=14, stations__m__setup=6 / 14, crews__team__working=1)
    plant(text % ", setup_crew: none", *orders).are(makespan=14, crews__team__working=8 / 14)
    plant(text % ", setup_crew: setters", *orders).are(crews__team__working=8 / 14, crews__setters__working=6 / 14)


@pytest.mark.parametrize(("fate", "makespan", "scrapped"), [("resume", 22, 0), ("restart", 27, 0), ("scrap", 27, 1)])
def test_an_interrupted_job(fate, makespan, scrapped):
    found = plant(
        f"stations: {{m: {{time: 10, scrap: 1.0e-12, failures: {{between: 15, repair: 2, job: {fate}}}}}}}", *at_once(2)
    )
    found.are(makespan=makespan, stations__m__scrapped=60 * scrapped / makespan, throughput=120 / makespan)


def test_maintenance_waits_for_the_job_and_keeps_its_timetable():
    plant("stations: {m: {time: 7, maintenance: {every: 10, for: 2}}}", *at_once(4)).are(
        makespan=32, stations__m__down=4 / 32
    )
    plant("stations: {m: {time: 7, maintenance: {every: 10, for: 2, clock: busy}}}", *at_once(4)).are(makespan=30)


def test_an_operator_who_also_repairs_does_not_wait_for_itself():
    text = (
        "{stations: {m: {time: 10, crew: team, failures: {between: 6, repair: 3, crew: team}}}, crews: {team: "
        "{size: 1}}}"
    )
    plant(text, *at_once(1)).are(makespan=13, crews__team__working=1)


def test_batches():
    orders = "1,part,0", "2,part,1", "3,part,50", "4,part,51", "5,part,52", "6,part,200"
    plant("stations: {oven: {time: 10, batch: {size: 4, min: 3, wait: 20}}}", *orders).are(
        delivery_time=(30 + 29 + 12 + 11 + 10 + 30) / 6
    )
    plant("stations: {oven: {time: 10, batch: {size: 4}}}", *at_once(6)).are(makespan=20)
    plant(
        "{stations: {oven: {time: 10, batch: {size: 2, mix: false}}}, products: {a: , b: }}",
        "1,a,0",
        "2,b,0",
        "3,a,5",
        "4,b,30",
    ).are(makespan=40)
    plant("{stations: {oven: {time: 10, batch: {size: 4}}}, run: {length: 100}}").are(throughput=24)


def test_assembly_waits_for_its_parts():
    text = (
        "{stations: {saw: {time: 2}, weld: {time: 9}, fit: {time: 1}}, products: {leg: {route: [saw]}, top: "
        "{route: [weld]}, table: {parts: {leg: 4, top: 1}, route: [fit]}}}"
    )
    plant(text, *at_once(2, "table")).are(makespan=19, delivery_time=14.5, wip=29 / 19)


def test_alternatives_go_where_they_finish_soonest():
    text = (
        "{stations: {fast: , slow: }, products: {part: {route: [[{station: fast, time: 2}, {station: slow, "
        "time: 5}]]}}}"
    )
    plant(text, *at_once(3)).are(makespan=5, stations__fast__busy=0.8, stations__slow__busy=1)


def test_a_conveyor_accumulates():
    found = plant("stations: {a: {time: 1}, b: {time: 10, conveyor: {transit: 3, capacity: 2}}}", *at_once(4))
    found.are(makespan=44, stations__a__blocked=10 / 44)


def test_pallets_come_back():
    plant(
        "{stations: {a: {time: 1}, b: {time: 2}, c: {time: 1}}, pallets: {p: {count: 1, from: a, to: b, return: 4}}}",
        *at_once(2),
    ).are(makespan=11, pallets__p__taken=1)


def test_quantities_priorities_and_opening_wip():
    header = "order,arrival,quantity,priority,due"
    plant("stations: {m: {time: 2}}", "big,0,5,0,11", "rush,1,1,9,4", header=header).are(
        delivery_time=7.5, on_time=0.5, tardiness=0.5, throughput=30
    )
    text = "{stations: {a: {time: 1}, b: {time: 5}}, demand: {opening_wip: [{station: b, quantity: 2}]}}"
    plant(text, *at_once(1)).are(delivery_time=15, throughput=12)


def test_a_wip_limit_keeps_orders_in_the_backlog():
    plant("{stations: {a: {time: 1}, b: {time: 2}}, demand: {wip_limit: 1}}", *at_once(2)).are(
        delivery_time=4.5, flow_time=3, wip=1
    )


@pytest.mark.parametrize(
    ("rule", "makespan", "overtime"), [("pause", 4 * 1440 + 360 + 50, 0), ("finish", 1440 + 860, 20)]
)
def test_work_in_hand_at_a_shifts_end(rule, makespan, overtime):
    study = {
        "stations": {"m": {"time": 80, "crew": "c"}},
        "shifts": DAY,
        "crews": {"c": {"size": 1, "shifts": "day", "at_shift_end": rule}},
    }
    found = plant("{}", f"1,part,{1440 + 810 - 30 * bool(overtime)}", **study, run={"start": "2027-01-07"})
    found.are(makespan=makespan)
    assert found["crews.c.overtime"] * found["crews.c.on_duty"] * makespan == pytest.approx(overtime)


def test_shifts_breaks_and_weekends():
    found = plant("{stations: {m: {time: 10, shifts: day}}, run: {length: 14 d}}", shifts=DAY)
    found.are(throughput=10 * 45 / 336, stations__m__off=1 - 75 / 336)
    night = {"night": {"days": "sun", "from": "22:00", "to": "06:00"}}
    plant("{stations: {m: {time: 10, shifts: night}}, run: {length: 7 d}}", shifts=night).are(utilization=8 / 168)


def test_skills_speeds_and_walking():
    text = """
    stations: {a: {time: 6, crew: c, position: [0, 0]}, b: {time: 6, crew: c, position: [30, 40]}}
    crews: {c: {walking_speed: 35, members: %s}}
    """
    plant(text % "{ann: {speed: 2}}", *at_once(1)).are(makespan=8, crews__c__walking=0.25, stations__b__waiting=0.25)
    plant(text % "{ann: {skills: [a]}, bo: {skills: {b: 3}}}", *at_once(1)).are(makespan=8, crews__c__walking=0)


def test_one_worker_tends_several_machines():
    text = (
        "{stations: {m: {time: 8, machines: 3, crew: c, load: 1, unload: 1}}, crews: {c: {size: 1}}, run: "
        "{length: 1000, warmup: 100}}"
    )
    plant(text).are(throughput=18, crews__c__working=0.6)


def test_a_job_for_two_waits_for_the_second_worker():
    text = (
        "{stations: {a: {time: 5, crew: c}, b: {time: 2, crew: c, workers: 2}}, crews: {c: {size: 2}}, "
        "products: {x: {route: [a]}, y: {route: [b]}}}"
    )
    plant(text, "1,x,0", "2,y,1", "3,x,2").are(products__y__delivery_time=6, makespan=12)


@pytest.mark.parametrize(
    ("rule", "first"),
    {
        "fifo": "a",
        "spt": "b",
        "lpt": "c",
        "edd": "d",
        "mwkr": "e",
        "slack": "e",
        "critical_ratio": "e",
        "least_setup": "c",
        "atc": "d",
        "covert": "d",
    }.items(),
)
def test_rules(rule, first):
    times = {"a": (4, 1), "b": (1, 1), "c": (9, 1), "d": (2, 1), "e": (8, 40)}
    products = {
        name: {"route": [{"station": "m", "time": own}, {"station": "n", "time": rest}]}
        for name, (own, rest) in times.items()
    }
    setup = {"c": dict.fromkeys("abde", 1e-06)}
    study = {
        "stations": {"m": {"dispatch": rule, "setup": setup}, "n": {"machines": 9}},
        "products": products | {"z": products["c"]},
    }
    dues = {"a": 900, "b": 900, "c": 900, "d": 12, "e": 30}
    found = plant(
        "{}",
        "0,c,0,0",
        *(f"{i},{name},{i},{dues[name]}" for i, name in enumerate(times, 1)),
        header="order,product,arrival,due",
        **study,
    )
    delivery = found[f"products.{first}.delivery_time"] * (1 + (first == "c")) - 10 * (first == "c")
    assert delivery == pytest.approx(9 - ("abcde".index(first) + 1) + sum(times[first]), abs=1e-4)


@pytest.mark.parametrize(("rule", "delivery"), [("fifo", 9), ("longest_queue", 14), ("nearest", 24)])
def test_rules_across_stations(rule, delivery):
    stations = {
        name: {"time": 5, "crew": "c", "position": [x, 0]} for name, x in (("o", 0), ("x", 3), ("y", 2), ("z", 1))
    }
    study = {
        "stations": stations,
        "crews": {"c": {"size": 1, "policy": rule, "walking_speed": 1e6}},
        "products": {name: {"route": [name]} for name in stations},
    }
    found = plant("{}", "0,o,0", "1,x,1", "2,y,1", "3,y,1", "4,z,1", **study)
    assert found["products.x.delivery_time"] == pytest.approx(delivery, abs=1e-3)


@pytest.mark.parametrize(
    ("more", "names"),
    [
        ("{}", ["'a'", "'b'"]),
        ("{demand: {interarrival: 1}}", ["'a'", "'b'"]),
        ("{products: {p: {route: [a, b, a]}, q: {route: [c]}}, demand: {interarrival: 1}}", ["'a', 'b' wait"]),
    ],
)
def test_a_deadlock_is_named(more, names):
    text = (
        "{stations: {a: {time: 1, buffer: 0}, b: {time: 3, buffer: 0}, c: {time: 1}}, products: {p: {route: "
        "[a, b, a]}}, run: {length: 500}}"
    )
    failure = plant(text, **yaml.safe_load(more)).failure
    assert failure.status == "deadlock" and all(name in failure.message for name in names)


def test_an_instant_that_never_ends_is_named():
    assert "'free'" in plant("{stations: {free: {time: 0}, slow: {time: 1}}, run: {length: 5}}").failure.message


def test_all_designs_meet_the_same_orders_and_failures():
    def arrivals_and_work(buffer):
        study = line((1, 1.2), buffer, demand={"interarrival": exponential(2)}, run={"length": 300, "warmup": 0})
        found = Figures(study, 5)
        return found.rows[:, found.metrics.place["orders"]].tolist()

    assert arrivals_and_work(0) == arrivals_and_work(9)


def test_a_stations_draws_depend_on_its_name_and_not_on_the_others():
    alone = Figures({"stations": {"m": {"time": exponential(1)}}, "run": {"length": 50}}, 3)
    joined = Figures(
        {"stations": {"new": {"time": 0}, "m": {"time": exponential(1), "buffer": 0}}, "run": {"length": 50}}, 3
    )
    assert alone["throughput"] == joined["throughput"]


def test_memory_does_not_grow_with_time():
    sizes = []
    for length in (100, 200_000):
        simulation = Simulation(Study(line(run={"length": length})).base_model)
        simulation.replicate(0, 1)
        sizes.append(simulation.block.memory.nbytes)
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("buffer", [0, 1, 4])
@pytest.mark.parametrize("more", [{}, {"crew": "team"}, {"machines": 2}])
def test_rework_at_a_full_station_costs_only_its_time(buffer, more):
    stations = {"feed": {"time": 0.1}, "weld": {"time": 2, "buffer": buffer, "rework": {"share": 0.2}, **more}}
    study = {"stations": stations, "crews": {"team": {"size": 1}}, "run": {"length": 2000, "warmup": 100}}
    found = Figures(study, 20)
    found.agree(throughput=30 * 0.8 * more.get("machines", 1))
    found.are(stations__weld__busy=1)
    assert found["stations.weld.queue"] <= buffer + 1e-9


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
    quick, slow = (Simulation(Figures(study).study.base_model) for _ in range(2))
    assert quick.block["stations"]["sortable"].all()
    slow.block["stations"]["sortable"] = False
    np.testing.assert_array_equal(quick.replicate(0, 3), slow.replicate(0, 3))


@pytest.mark.parametrize("gap", [exponential(6), 6, {"dist": "integer", "min": 3, "max": 9}])
def test_scale_multiplies_the_rate_of_orders(gap):
    study = line((1,), None, demand={"interarrival": gap, "scale": 1.5}, run={"length": 6000, "warmup": 60})
    Figures(study, 20).agree(throughput=15)
    assert floorsweep.check(study)["demand"] == pytest.approx(15)


@pytest.mark.parametrize(("scale", "a", "b"), [(1.2, 24, 12), (0.5, 10, 5), ("300%", 60, 30)])
def test_scale_repeats_or_drops_each_products_orders_evenly(scale, a, b):
    rows = [f"N{n},{'aab'[n % 3]},{10 * n},{10 * n + 7}" for n in range(30)]
    demand = {"orders": book(*rows, header="order,product,arrival,due"), "scale": scale}
    found = Figures({"stations": {"m": {"time": 1}}, "products": {"a": {}, "b": {}}, "demand": demand})
    orders = found.study.base_model.book
    assert (orders.products.count("a"), orders.products.count("b"), len(set(orders.names))) == (a, b, a + b)
    assert (orders.dues - orders.arrivals == 7).all() and abs((orders.arrivals < 150).sum() - (a + b) / 2) <= 1
    assert found["throughput"] * found["makespan"] / 60 == pytest.approx(a + b)


def test_check_counts_setups_per_order():
    study = {
        "stations": {"m": {"time": 1, "setup": 20}},
        "products": {"a": {}, "b": {}},
        "demand": {"interarrival": 50, "quantity": 20},
        "run": {"length": 20_000, "warmup": 0},
    }
    assert floorsweep.check(study)["resources"][0]["load"] == pytest.approx(0.6)
    Figures(study, 10).agree(stations__m__setup=0.2)


def test_a_deadlock_through_rework_names_the_buffer_to_open():
    stations = {"a": {"time": 1}, "b": {"time": 2, "buffer": 1}, "c": {"time": 3, "buffer": 1}}
    stations["c"]["rework"] = {"share": 0.5, "to": "b"}
    study = {"stations": stations, "demand": {"wip_limit": 9}, "run": {"length": 500, "warmup": 0}}
    assert "remove the limit on the buffer of 'b'" in Figures(study).failure.message
    assert Figures(study, **{"stations.b.buffer": "unlimited"}).failure is None
