"""Orders: how many come, when they enter the floor, and how they count."""

import pytest
from helpers import Figures, at_once, book, exponential, figures_of, line

import floorsweep

pytestmark = pytest.mark.kernel


def test_a_blocked_job_goes_before_the_backlog():
    study = """
    stations: {a: {time: 5, buffer: 1}, b: {time: 1}}
    products: {x: {route: [a]}, y: {route: [b, a]}}
    """
    figures_of(study, *at_once(3, "x"), "y,y,0").are(products__y__delivery_time=15)


def test_a_wip_limit_keeps_orders_in_the_backlog():
    found = figures_of("{stations: {a: {time: 1}, b: {time: 2}}, demand: {wip_limit: 1}}", *at_once(2))
    found.are(delivery_time=4.5, flow_time=3, wip=1)


def test_a_rush_order_overtakes_the_rest_of_a_large_one():
    orders = "big,0,5,0,11", "rush,1,1,9,4"
    found = figures_of("stations: {m: {time: 2}}", *orders, header="order,arrival,quantity,priority,due")
    found.are(delivery_time=7.5, on_time=0.5, tardiness=0.5, throughput=30)


def test_a_rush_order_enters_before_the_parts_of_a_later_assembly():
    study = """
    stations: {saw: {time: 10, buffer: 0}, fit: {time: 1}}
    products: {plank: {route: [saw]}, rush: {route: [saw]}, table: {parts: {plank: 1}, route: [fit]}}
    """
    orders = "1,plank,0,0", "2,rush,1,9", "3,table,2,0"
    found = figures_of(study, *orders, header="order,product,arrival,priority")
    found.are(products__rush__delivery_time=19)


def test_the_backlog_goes_by_arrival_and_not_by_the_rows_of_the_book():
    study = """
    stations: {saw: {time: 10, buffer: 0}, fit: {time: 1}}
    products: {plank: {route: [saw]}, early: {route: [saw]}, table: {parts: {plank: 1}, route: [fit]}}
    """
    figures_of(study, "1,plank,0", "2,plank,2", "3,early,1", "4,table,3").are(products__early__delivery_time=19)


def test_the_backlog_enters_before_a_batch_without_a_buffer_starts():
    study = """
    stations: {saw: {time: 1}, oven: {time: 10, buffer: 0, batch: {size: 2, min: 1}}}
    products: {sawn: {route: [saw, oven]}, raw: {route: [oven]}}
    """
    figures_of(study, "1,raw,0", "2,sawn,1", "3,raw,3").are(makespan=20)


def test_opening_wip_counts_in_throughput_but_not_in_delivery_times():
    study = """
    stations: {a: {time: 1}, b: {time: 5}}
    demand: {opening_wip: [{station: b, quantity: 2}]}
    """
    figures_of(study, *at_once(1)).are(delivery_time=15, throughput=12)


def test_open_orders_count_at_their_age():
    study = """
    stations: {m: {time: 100}}
    demand: {due: {after: 500}}
    run: {length: 10, drain: 140}
    """
    figures_of(study, *at_once(3)).are(unfinished=2, delivery_time=400 / 3, on_time=1 / 3)


@pytest.mark.parametrize("gap", [exponential(6), 6, {"dist": "integer", "min": 3, "max": 9}])
def test_scale_multiplies_the_rate_of_orders(gap):
    study = line((1,), None, demand={"interarrival": gap, "scale": 1.5}, run={"length": 6000, "warmup": 60})
    Figures(study, 20).agree(throughput=15)
    assert floorsweep.check(study)["demand"] == pytest.approx(15)


@pytest.mark.parametrize(("scale", "of_a", "of_b"), [(1.2, 24, 12), (0.5, 10, 5), ("300%", 60, 30)])
def test_scale_repeats_or_drops_each_products_orders_evenly(scale, of_a, of_b):
    rows = [f"N{n},{'aab'[n % 3]},{10 * n},{10 * n + 7}" for n in range(30)]
    demand = {"orders": book(*rows, header="order,product,arrival,due"), "scale": scale}
    found = Figures({"stations": {"m": {"time": 1}}, "products": {"a": {}, "b": {}}, "demand": demand})
    orders = found.study.base_model.book
    total = of_a + of_b
    assert orders.products.count("a") == of_a
    assert orders.products.count("b") == of_b
    assert len(set(orders.names)) == total
    assert (orders.dues - orders.arrivals == 7).all()
    in_first_half = (orders.arrivals < 150).sum()
    assert abs(in_first_half - total / 2) <= 1
    assert found["throughput"] * found["makespan"] / 60 == pytest.approx(total)
