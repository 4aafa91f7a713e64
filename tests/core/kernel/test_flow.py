"""Jobs that could get stuck: last batches, steps that return to their station, and loads on vehicles."""

import pytest
import yaml
from helpers import Figures, at_once, plant

from floorsweep import InputError

pytestmark = pytest.mark.kernel
OVENS = """
stations:
  o1: &oven {time: 100, batch: {size: 2}}
  o2: *oven
  saw: {time: 10}
  slow: {time: 1000}
products:
  long: {route: [slow]}
"""


def ovens(products, *orders, **settings):
    """Beside the ovens, one long job keeps the plant from standing still."""
    study = yaml.safe_load(OVENS)
    study["products"] |= yaml.safe_load(products)
    study["stations"]["o1"] = study["stations"]["o1"] | settings.pop("o1", {})
    return plant("{}", "L,long,0", *orders, **study, **settings)


def test_separate_last_batches_start_at_once():
    found = ovens("{a: {route: [o1]}, b: {route: [o2]}}", "1,a,0", "2,b,0", "3,long,500")
    found.are(products__a__delivery_time=100, products__b__delivery_time=100)


@pytest.mark.parametrize(
    ("products", "orders", "delivery"),
    [
        ("{a: {route: [o1]}, b: {route: [o1]}}", ["2,b,40"], 140),  # for an order still to arrive
        ("{a: {route: [o1]}, b: {route: [saw, saw, o1]}}", ["2,b,0"], 120),  # for a job on its way
        ("{a: {route: [o2]}, b: {route: [o1, o2]}}", ["2,b,0"], 200),  # for the short batch before it
        ("{a: {route: [o1]}, b: {route: [saw, [o1, {station: saw, time: 1}]]}}", ["2,b,0"], 110),  # until it has chosen
        ("{a: {route: [o1]}, x: {route: [saw]}, b: {parts: {x: 3}, route: [o1]}}", ["2,b,0"], 130),  # for an assembly
        ("{a: {route: [o1]}, x: {route: [saw, o1]}, b: {parts: {x: 1}, route: [saw]}}", ["2,b,7"], 117),  # for a part
        ("{a: {route: [o1, saw, o1]}}", [], 210),  # but not for itself
        ("{x: {route: [o1]}, a: {parts: {x: 1}, route: [o1]}}", [], 200),  # nor for what it goes into
    ],
)
def test_a_last_batch_waits_for_what_can_reach_it(products, orders, delivery):
    ovens(products, "1,a,0", *orders).are(products__a__delivery_time=delivery)


def test_last_batches_that_wait_for_each_other():
    found = ovens("{a: {route: [o1, o2]}, b: {route: [o2, o1]}}", "1,a,0", "2,b,0")
    assert sorted(found[f"products.{name}.delivery_time"] for name in "ab") == [200, 300]


def test_a_last_batch_of_one_product_does_not_wait_for_another():
    unmixed = {"batch": {"size": 2, "mix": False}}
    found = ovens("{a: {route: [o1]}, b: {route: [o1]}}", "1,a,0", "2,b,0", "3,b,300", o1=unmixed)
    found.are(products__a__delivery_time=100, products__b__delivery_time=250)


def test_a_buffer_full_of_short_batches_starts_one():
    unmixed = {"batch": {"size": 2, "mix": False}, "buffer": 2}
    found = ovens("{a: {route: [o1]}, b: {route: [o1]}}", "1,a,0", "2,b,0", "3,b,0", "4,a,0", o1=unmixed)
    found.are(products__a__delivery_time=200, products__b__delivery_time=200)


def test_a_job_in_random_order_is_waited_for_until_it_has_been_there():
    text = """
    stations: {oven: {time: 100, batch: {size: 2}}, a: {time: 1, machines: 2}, b: {time: 1, machines: 2}}
    products: {part: {route: [a, oven, b], route_order: random}}
    """
    for seed in range(8):
        found = plant(text, *at_once(2), run={"seed": seed})
        assert found["stations.oven.busy"] * found["makespan"] == pytest.approx(100)


KIT = """
stations: {a: {time: 3, batch: {size: %d}}, c: {time: 10}}
products: {x: {route: [a]}, p: {parts: {x: 3}, route: [c]}}
demand: {wip_limit: 1}
"""


def test_a_kit_fills_a_batch_under_a_wip_limit():
    plant(KIT % 3, "1,p,0", "2,p,0").are(makespan=26)
    with pytest.raises(InputError, match="only 3 jobs can wait here"):
        plant(KIT % 4, "1,p,0")


@pytest.mark.parametrize("buffer", [0, 1])
@pytest.mark.parametrize("more", [{}, {"crew": "team"}, {"machines": 2}, {"batch": {"size": 2, "min": 1}}])
@pytest.mark.parametrize(
    "products",
    [
        "{part: {route: [mill, mill, mill]}}",
        "{part: {route: [mill, mill, mill], route_order: random}}",
        "{part: {route: [mill, [mill, {station: shut, time: 1}], mill]}}",
        "{x: {route: [mill, mill]}, part: {parts: {x: 1}, route: [mill]}}",
    ],
)
def test_steps_in_a_row_on_one_station_cost_only_their_time(buffer, more, products):
    stations = {"mill": {"time": 1, "buffer": buffer, **more}, "shut": {"buffer": 0, "outages": {"at": 0, "for": 9999}}}
    study = {"stations": stations, "crews": {"team": {"size": 1}}, "products": yaml.safe_load(products)}
    found = Figures(study | {"run": {"length": 600, "warmup": 60}})
    found.are(stations__mill__busy=1)
    assert found["stations.mill.queue"] <= buffer


FLEET = """
stations:
  move: {time: 1, machines: 6, crew: agvs, trip: {from: a, to: b}}
  weld: {time: 1, buffer: 0, outages: [{at: 0, for: 100}]}
crews: {agvs: {size: 1, home: a}}
paths: [{from: a, to: b, time: 4}]
"""


def test_a_vehicle_that_cannot_unload_keeps_its_load():
    plant(FLEET, *at_once(2)).are(makespan=110, crews__agvs__working=109 / 110)


def test_it_goes_home_once_the_load_is_off():
    plant(FLEET, "1,part,0", "2,part,200").are(makespan=206)


def test_vehicles_that_all_hold_loads_are_a_deadlock():
    study = yaml.safe_load(FLEET)
    study["stations"]["weld"] = {"time": 20, "buffer": 0}
    study["stations"]["back"] = {"time": 1, "buffer": 0, "crew": "agvs", "trip": {"from": "b", "to": "a"}}
    for demand in ({}, {"interarrival": 5}):
        failure = Figures(study | {"demand": demand, "run": {"length": 500}}).failure
        assert failure.status == "deadlock" and "add vehicles" in failure.message
    assert plant("{}", *at_once(3), **study).failure.status == "deadlock"


@pytest.mark.parametrize("buffer", [0, 3])
def test_places_full_of_products_that_share_no_batch_are_a_deadlock(buffer):
    study = {"stations": {"m": {"time": 1, "buffer": buffer, "batch": {"size": 3, "mix": False}}}}
    study |= {"products": {"a": {}, "b": {}}, "demand": {"wip_limit": 30}, "run": {"length": 500}}
    assert "give batches a longest `wait`" in Figures(study).failure.message


@pytest.mark.parametrize("demand", [{}, {"wip_limit": 30}])
@pytest.mark.parametrize("batch", [{"size": 3}, {"size": 3, "min": 1}, {"size": 3, "wait": 5}])
def test_endless_supply_fills_a_batch_without_a_buffer(demand, batch):
    study = {"stations": {"m": {"time": 1, "buffer": 0, "batch": batch}}, "demand": demand, "run": {"length": 100}}
    Figures(study).are(throughput=180, wip=3)
