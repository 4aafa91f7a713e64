"""A job on a machine: setups, batches and assembly."""

import pytest
import yaml
from helpers import Figures, at_once, figures_of

import floorsweep

pytestmark = pytest.mark.kernel


def test_setups_by_pair_and_their_crew():
    def with_setters(**setup_crew):
        study = yaml.safe_load("""
        stations:
          m: {time: 2, setup: {a: {b: 5}, b: {a: 1}}, crew: team}
        crews: {team: {size: 1}, setters: {size: 1}}
        products: {a: , b: }
        """)
        study["stations"]["m"] |= setup_crew
        return figures_of(study, "1,a,0", "2,b,0", "3,b,0", "4,a,0")

    with_setters().are(makespan=14, stations__m__setup=6 / 14, crews__team__working=1)
    with_setters(setup_crew="none").are(makespan=14, crews__team__working=8 / 14)
    with_setters(setup_crew="setters").are(crews__team__working=8 / 14, crews__setters__working=6 / 14)


def test_a_machine_that_last_ran_the_product_goes_before_an_unused_one():
    study = "{stations: {m: {time: 2, machines: 2, setup: 5}}, products: {a: , b: }}"
    figures_of(study, "1,a,0", "2,a,10", "3,b,20").are(makespan=22, stations__m__setup=0)


def test_check_counts_setups_per_order():
    study = {
        "stations": {"m": {"time": 1, "setup": 20}},
        "products": {"a": {}, "b": {}},
        "demand": {"interarrival": 50, "quantity": 20},
        "run": {"length": 20_000, "warmup": 0},
    }
    assert floorsweep.check(study)["resources"][0]["load"] == pytest.approx(0.6)
    Figures(study, 10).agree(stations__m__setup=0.2)


def test_a_batch_starts_when_enough_jobs_wait_or_one_has_waited_too_long():
    orders = "1,part,0", "2,part,1", "3,part,50", "4,part,51", "5,part,52", "6,part,200"
    found = figures_of("stations: {oven: {time: 10, batch: {size: 4, min: 3, wait: 20}}}", *orders)
    found.are(delivery_time=(30 + 29 + 12 + 11 + 10 + 30) / 6)


def test_the_last_batch_of_an_order_book_starts_short():
    figures_of("stations: {oven: {time: 10, batch: {size: 4}}}", *at_once(6)).are(makespan=20)


def test_a_batch_that_must_not_mix_waits_for_its_own_product():
    study = "{stations: {oven: {time: 10, batch: {size: 2, mix: false}}}, products: {a: , b: }}"
    figures_of(study, "1,a,0", "2,b,0", "3,a,5", "4,b,30").are(makespan=40)


def test_endless_supply_fills_every_batch():
    figures_of("{stations: {oven: {time: 10, batch: {size: 4}}}, run: {length: 100}}").are(throughput=24)


@pytest.mark.parametrize("demand", [{}, {"wip_limit": 30}])
@pytest.mark.parametrize("batch", [{"size": 3}, {"size": 3, "min": 1}, {"size": 3, "wait": 5}])
def test_endless_supply_fills_a_batch_without_a_buffer(demand, batch):
    study = {"stations": {"m": {"time": 1, "buffer": 0, "batch": batch}}, "demand": demand, "run": {"length": 100}}
    Figures(study).are(throughput=180, wip=3)


def test_assembly_waits_for_its_parts():
    study = """
    stations: {saw: {time: 2}, weld: {time: 9}, fit: {time: 1}}
    products:
      leg: {route: [saw]}
      top: {route: [weld]}
      table: {parts: {leg: 4, top: 1}, route: [fit]}
    """
    figures_of(study, *at_once(2, "table")).are(makespan=19, delivery_time=14.5, wip=29 / 19)
