"""SimPy processes beside the plant."""

import pytest
from agent_studies import code
from helpers import LOCAL

import floorsweep


def test_a_process_waits_on_events_adds_orders_stops_machines_and_reports():
    code("""
        def supplier(env, plant, orders):
            for _ in range(orders):
                plant.add_order(due=env.now + 5)
                events = yield plant.wait("deliver")
                assert events[0].time == env.now == plant.now
                yield env.timeout(1)
            plant.report("last", env.now)
        def energy_cap(env, plant):
            yield env.timeout(6)
            plant.stop("m")
            yield env.timeout(10)
            plant.start("m")
    """)
    processes = {
        "supplier": {"python": "agents.py:supplier", "params": {"orders": 3}},
        "cap": {"python": "agents.py:energy_cap"},
    }
    study = {
        "stations": {"m": {"time": 4}},
        "demand": {"external": True},
        "processes": processes,
        "run": {"length": 50, "warmup": 0, "replications": 2},
    }
    means = floorsweep.simulate(study, **LOCAL).metrics["mean"]
    assert means[["last", "stations.m.off", "on_time", "throughput"]].tolist() == pytest.approx([25, 0.2, 2 / 3, 3.6])
