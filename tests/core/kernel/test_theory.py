"""The kernel against closed forms and Markov chains."""

import math

import numpy as np
import pytest
from helpers import Figures, exponential, line
from theory import line_throughput

from floorsweep.sweep.study.study import ready_studies

pytestmark = pytest.mark.kernel
LONG = {"length": 30_000, "warmup": 1000}


def one_station(time, gap, **station):
    """Its orders arrive as a Poisson process, `gap` minutes apart on average."""
    return {"stations": {"m": {"time": time, **station}}, "demand": {"interarrival": exponential(gap)}, "run": LONG}


def erlang_wait(servers, load):
    """The mean wait in an M/M/c queue whose mean service time is 1."""
    all_busy = load**servers / math.factorial(servers) / (1 - load / servers)
    some_free = sum(load**k / math.factorial(k) for k in range(servers))
    return all_busy / (some_free + all_busy) / (servers - load)


def test_one_server():
    Figures(one_station(exponential(1), 1.5), 20).agree(
        wip=2, delivery_time=3, utilization=2 / 3, delivery_time_p95=3 * math.log(20)
    )


def test_a_crew_is_a_queue_with_several_servers():
    study = one_station(exponential(1), 0.5, machines=6, crew="team") | {"crews": {"team": {"size": 3}}}
    Figures(study, 20).agree(delivery_time=1 + erlang_wait(3, 2), crews__team__working=2 / 3)


@pytest.mark.parametrize(
    ("time", "mean", "sd"),
    [
        *(
            ({"dist": name, "mean": 2, "sd": sd}, 2, sd)
            for name in ("lognormal", "gamma", "weibull")
            for sd in (0.7, 2.4)
        ),
        ({"dist": "normal", "mean": 2, "sd": 0.4}, 2, 0.4),
        ({"dist": "uniform", "min": 1, "max": 3}, 2, 3**-0.5),
        ({"dist": "integer", "min": 1, "max": 3}, 2, (2 / 3) ** 0.5),
        ({"dist": "triangular", "min": 0, "mode": 1, "max": 5}, 2, (21 / 18) ** 0.5),
        ({"dist": "empirical", "values": [1, 1, "4 min"]}, 2, 2**0.5),
        ({"dist": "exponential", "rate": 30}, 2, 2),
    ],
)
def test_pollaczek_khinchine_for_every_distribution(time, mean, sd):
    Figures(one_station(time, 4), 30).agree(utilization=0.5, delivery_time=mean + (mean**2 + sd**2) / 4)


@pytest.mark.parametrize("buffer", [0, 1, 4])
def test_blocking_between_two_machines(buffer):
    Figures(line((1, 1.3), buffer, run=LONG), 20).agree(throughput=line_throughput((1, 1.3), buffer))


def test_three_machines_without_buffers():
    Figures(line((1, 1, 1), 0, run=LONG), 20).agree(throughput=60 * 22 / 39)


def test_priorities_by_shortest_time():
    """Cobham's formula for two classes, where the first has priority and no job is interrupted."""
    products = {
        "a": {"share": 5, "route": [{"station": "m", "time": exponential(0.5)}]},
        "b": {"share": 2, "route": [{"station": "m", "time": exponential(2)}]},
    }
    rates = np.array([0.5, 0.2])
    means = np.array([0.5, 2])
    residual_work = (rates * means**2).sum()
    loads = np.cumsum(rates * means)
    Figures(one_station(1, 1 / rates.sum().item(), dispatch="spt") | {"products": products}, 30).agree(
        products__a__delivery_time=0.5 + residual_work / (1 - loads[0]),
        products__b__delivery_time=2 + residual_work / (1 - loads[0]) / (1 - loads[1]),
    )


def test_failures_on_both_clocks():
    modes = [
        {"between": exponential(50), "repair": exponential(5)},
        {"between": 100, "repair": exponential(20), "clock": "calendar"},
    ]
    Figures({"stations": {"m": {"time": 1, "failures": modes}}, "run": LONG}, 20).agree(
        throughput=60 / 1.3, stations__m__down=0.3 / 1.3
    )


def test_one_fitter_for_many_machines():
    failures = {"between": exponential(20), "repair": exponential(5), "crew": "fitters"}
    study = {
        "stations": {"m": {"time": 3, "machines": 4, "failures": failures}},
        "crews": {"fitters": {"size": 1}},
        "run": LONG,
    }
    idle = 1 / sum(math.perm(4, k) / 4**k for k in range(5))
    Figures(study, 20).agree(crews__fitters__working=1 - idle, utilization=(1 - idle))


def test_a_restarted_job():
    failures = {"between": exponential(4), "repair": 1, "job": "restart"}
    Figures({"stations": {"m": {"time": 3, "failures": failures}}, "run": LONG}, 20).agree(
        throughput=60 / (5 * math.expm1(0.75))
    )


@pytest.mark.parametrize("loop", [{"demand": {"wip_limit": 5}}, {"pallets": {"p": {"count": 5, "from": "load"}}}])
def test_a_closed_loop(loop):
    study = line((1, 1, 1), None, run=LONG) | loop
    study["stations"] = {"load": {"time": 0}, **study["stations"]}
    Figures(study, 10).agree(throughput=60 * 5 / 7, flow_time=7)


def test_rework_and_scrap_are_a_jackson_network():
    study = one_station(exponential(0.5), 1)
    study["stations"] |= {
        "test": {"time": exponential(0.4), "scrap": 0.1, "rework": {"share": 0.2, "to": "fix"}},
        "fix": {"time": exponential(1)},
    }
    study["products"] = {"p": {"route": ["m", "test"]}}
    loads = np.array([0.5 * 0.8 / 0.7, 0.4 / 0.7, 0.2 / 0.7])
    Figures(study, 20).agree(throughput=60, wip=(loads / (1 - loads)).sum(), stations__test__scrapped=6 / 0.7)


def test_alternatives_without_buffers_pool_their_queue():
    study = {
        "stations": {name: {"time": exponential(1), "buffer": 0} for name in "ab"},
        "products": {"p": {"route": [["a", "b"]]}},
    }
    Figures(one_station(1, 2 / 3) | study, 20).agree(delivery_time=1 + erlang_wait(2, 1.5))


@pytest.mark.parametrize(("buffer", "parts"), [(None, 47.83), (0, 47.42)])
def test_one_shift(buffer, parts):
    buffers = {f"stations.{name}.buffer": buffer for name in ("drill", "assemble", "pack")}
    found = Figures(ready_studies()["one-shift"].read_text(), 20_000, **buffers)
    assert 8 * found["throughput"] == pytest.approx(parts, abs=0.3)


def test_the_percentile_pools_orders_across_replications():
    rng = np.random.default_rng(0)
    delivery = []
    for _ in range(6000):
        arrivals = np.cumsum(rng.exponential(9, 120))
        arrivals = arrivals[arrivals < 480]
        work_before = 8 * np.arange(len(arrivals))
        starts = np.maximum.accumulate(arrivals - work_before) + work_before  # Lindley's recursion
        delivery.extend(starts + 8 - arrivals)
    found = Figures(one_station(8, 9) | {"run": {"length": 480, "warmup": 0}}, 20_000)
    assert found["delivery_time_p95"] == pytest.approx(np.quantile(delivery, 0.95), rel=0.025)
    assert found.column("delivery_time_p95").mean() < 0.8 * found["delivery_time_p95"]


@pytest.mark.parametrize(
    ("rule", "flow_time"), [("fifo", 1030), ("spt", 724), ("edd", 945), ("winq", 809), ("2pt+winq+npt", 707)]
)
def test_dynamic_job_shop(rule, flow_time):
    found = Figures(ready_studies()["job-shop"].read_text(), 200, dispatch=rule)
    assert found["flow_time"] == pytest.approx(flow_time, rel=0.03)
    assert found["orders"] == 2000
