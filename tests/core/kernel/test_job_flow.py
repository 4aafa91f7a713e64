"""Jobs moving between stations: blocking, conveyors, alternatives, pallets, and steps that return to their station."""

import pytest
import yaml
from helpers import Figures, at_once, figures_of

pytestmark = pytest.mark.kernel


def test_without_a_buffer_a_job_blocks_until_it_is_started():
    found = figures_of("stations: {a: {time: 1}, b: {time: 4, buffer: 0}}", *at_once(3))
    found.are(makespan=13, stations__a__blocked=6 / 13, stations__b__queue=0, delivery_time=9)


def test_a_conveyor_accumulates():
    found = figures_of("stations: {a: {time: 1}, b: {time: 10, conveyor: {transit: 3, capacity: 2}}}", *at_once(4))
    found.are(makespan=44, stations__a__blocked=10 / 44)


def test_alternatives_go_where_they_finish_soonest():
    study = """
    stations: {fast: , slow: }
    products:
      part: {route: [[{station: fast, time: 2}, {station: slow, time: 5}]]}
    """
    figures_of(study, *at_once(3)).are(makespan=5, stations__fast__busy=0.8, stations__slow__busy=1)


def test_pallets_come_back():
    study = """
    stations: {a: {time: 1}, b: {time: 2}, c: {time: 1}}
    pallets: {p: {count: 1, from: a, to: b, return: 4}}
    """
    figures_of(study, *at_once(2)).are(makespan=11, pallets__p__taken=1)


@pytest.mark.parametrize("buffer", [0, 1, 4])
@pytest.mark.parametrize("more", [{}, {"crew": "team"}, {"machines": 2}])
def test_rework_at_a_full_station_costs_only_its_time(buffer, more):
    study = {
        "stations": {"feed": {"time": 0.1}, "weld": {"time": 2, "buffer": buffer, "rework": {"share": 0.2}, **more}},
        "crews": {"team": {"size": 1}},
        "run": {"length": 2000, "warmup": 100},
    }
    found = Figures(study, 20)
    found.agree(throughput=30 * 0.8 * more.get("machines", 1))
    found.are(stations__weld__busy=1)
    assert found["stations.weld.queue"] <= buffer + 1e-9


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
    study = {
        "stations": {
            "mill": {"time": 1, "buffer": buffer, **more},
            "shut": {"buffer": 0, "outages": {"at": 0, "for": 9999}},
        },
        "crews": {"team": {"size": 1}},
        "products": yaml.safe_load(products),
        "run": {"length": 600, "warmup": 60},
    }
    found = Figures(study)
    found.are(stations__mill__busy=1)
    assert found["stations.mill.queue"] <= buffer
