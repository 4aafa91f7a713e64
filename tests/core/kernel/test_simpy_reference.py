"""The kernel against an independent SimPy model, order for order."""

import random

import numpy as np
import pytest
from helpers import Figures, book, write
from hypothesis import given
from hypothesis import strategies as st
from simpy_reference import Twin

pytestmark = pytest.mark.kernel


@given(st.integers(0, 10**6))
def test_same_deliveries_and_time_shares(seed):
    draw = random.Random(seed)

    def time(mean):
        return round(draw.expovariate(1 / mean) + 0.01, 6)

    policy, workers, names = (
        draw.choice(["fifo", "spt"]),
        draw.randint(1, 3),
        [f"s{i}" for i in range(draw.randint(1, 5))],
    )
    stations = {}
    for name in names:
        manned = draw.random() < 0.5
        failures = (time(30), time(4)) if draw.random() < 0.5 else None
        stations[name] = (
            draw.randint(1, 2),
            draw.choice([1, 2, 1000]),
            policy if manned else draw.choice(["fifo", "spt"]),
            manned,
            failures,
        )
    arrivals = np.cumsum([time(3) for _ in range(60)]).round(6)
    jobs = [
        (arrival, [(name, time(2)) for name in names if draw.random() < 0.8] or [(names[0], time(2))])
        for arrival in arrivals
    ]
    twin = Twin(stations, workers, jobs)

    study = {"stations": {}, "crews": {"team": {"size": workers, "policy": policy}}}
    for name, (machines, buffer, rule, manned, failures) in stations.items():
        study["stations"][name] = {"machines": machines, "buffer": buffer} | (
            {"crew": "team"} if manned else {"dispatch": rule}
        )
        if failures:
            study["stations"][name]["failures"] = {"between": failures[0], "repair": failures[1]}
    steps = (f"j{number},{name},{work:.6f}" for number, (_, route) in enumerate(jobs) for name, work in route)
    study["products"] = write("routings.csv", "\n".join(["product,station,time", *steps]))
    study["demand"] = {"orders": book(*(f"{n},j{n},{arrival:.6f}" for n, arrival in enumerate(arrivals)))}
    found = Figures(study)

    found.are(delivery_time=np.mean(twin.delivery), makespan=twin.env.now)
    assert found["delivery_time_p95"] == pytest.approx(sorted(twin.delivery)[56], rel=0.01)
    for (name, state), minutes in twin.shares.items():
        assert found[f"stations.{name}.{state}"] == pytest.approx(minutes / twin.env.now / stations[name][0], abs=1e-7)
