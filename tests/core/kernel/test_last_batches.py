"""With an order book, a batch starts short as soon as no other job can reach it."""

import pytest
import yaml
from helpers import at_once, figures_of

from floorsweep import InputError

pytestmark = pytest.mark.kernel

UNMIXED = {"size": 2, "mix": False}


def ovens(products, *orders, **first_oven):
    """Two ovens and a saw. Beside them, one long job keeps the plant from standing still."""
    oven = {"time": 100, "batch": {"size": 2}}
    study = {
        "stations": {"o1": oven | first_oven, "o2": oven, "saw": {"time": 10}, "slow": {"time": 1000}},
        "products": {"long": {"route": ["slow"]}} | yaml.safe_load(products),
    }
    return figures_of(study, "L,long,0", *orders)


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
    found = ovens("{a: {route: [o1]}, b: {route: [o1]}}", "1,a,0", "2,b,0", "3,b,300", batch=UNMIXED)
    found.are(products__a__delivery_time=100, products__b__delivery_time=250)


def test_a_buffer_full_of_short_batches_starts_one():
    orders = "1,a,0", "2,b,0", "3,b,0", "4,a,0"
    found = ovens("{a: {route: [o1]}, b: {route: [o1]}}", *orders, batch=UNMIXED, buffer=2)
    found.are(products__a__delivery_time=200, products__b__delivery_time=200)


@pytest.mark.parametrize("seed", range(8))
def test_a_job_in_random_order_is_waited_for_until_it_has_been_there(seed):
    study = yaml.safe_load("""
    stations: {oven: {time: 100, batch: {size: 2}}, a: {time: 1, machines: 2}, b: {time: 1, machines: 2}}
    products: {part: {route: [a, oven, b], route_order: random}}
    """)
    found = figures_of(study | {"run": {"seed": seed}}, *at_once(2))
    assert found["stations.oven.busy"] * found["makespan"] == pytest.approx(100)


def test_a_kit_fills_a_batch_under_a_wip_limit():
    def kit_of_three(batch_size):
        return {
            "stations": {"a": {"time": 3, "batch": {"size": batch_size}}, "c": {"time": 10}},
            "products": {"x": {"route": ["a"]}, "p": {"parts": {"x": 3}, "route": ["c"]}},
            "demand": {"wip_limit": 1},
        }

    figures_of(kit_of_three(batch_size=3), "1,p,0", "2,p,0").are(makespan=26)
    with pytest.raises(InputError, match="only 3 jobs can wait here"):
        figures_of(kit_of_three(batch_size=4), "1,p,0")
