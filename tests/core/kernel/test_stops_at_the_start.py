"""A steady plant is not new: ages, phases and dates at the start of the window."""

import numpy as np
import pytest
from helpers import LOCAL, Figures, book, exponential
from scipy import integrate, optimize, special, stats

import floorsweep
from floorsweep import InputError

pytestmark = pytest.mark.kernel
WEAR = {"dist": "weibull", "mean": 200, "sd": 60}
ROADS = {
    "stations": {"move": {"time": 1, "crew": "agvs", "trip": {"from": "a", "to": "b"}}},
    "crews": {"agvs": {"size": 1}},
}


def weibull(mean, sd):
    def excess_variation(shape):
        return stats.weibull_min.std(shape) / stats.weibull_min.mean(shape) - sd / mean

    shape = optimize.brentq(excess_variation, 0.2, 50)
    return stats.weibull_min(shape, scale=mean / special.gamma(1 + 1 / shape))


def machine(run, demand=None, **station):
    return {"stations": {"m": {"time": 1, **station}}, "demand": demand or {}, "run": run}


def simulated(study, name="stations.m.down"):
    """A metric's mean and half-width from the whole `simulate` command, which settles the automatic warm-up."""
    mean, half_width, _ = floorsweep.simulate(study, **LOCAL).metrics.loc[name]
    return mean, half_width


def assert_agrees(study, truth, name="stations.m.down"):
    mean, half_width = simulated(study, name)
    assert abs(mean - truth) <= 2 * half_width, (mean, half_width, truth)
    assert 2 * half_width <= 0.08 * truth, (mean, half_width, truth)


@pytest.mark.parametrize("clock", ["busy", "calendar"])
@pytest.mark.parametrize(
    "life",
    [
        WEAR,
        {"dist": "weibull", "mean": 200, "sd": 400},
        {"dist": "lognormal", "mean": 200, "sd": 100},
        {"dist": "gamma", "mean": 200, "sd": 50},
        {"dist": "normal", "mean": 200, "sd": 70},
        {"dist": "uniform", "min": 50, "max": 350},
        {"dist": "integer", "min": 50, "max": 350},
        {"dist": "triangular", "min": 50, "mode": 100, "max": 450},
        {"dist": "empirical", "values": [60, 100, 440]},
    ],
    ids=lambda life: life["dist"],
)
def test_a_window_shorter_than_a_life_sees_the_long_run_share_of_downtime(life, clock):
    study = machine({"length": 60, "warmup": 50}, time=10, failures={"between": life, "repair": 50, "clock": clock})
    Figures(study, 20_000).agree(stations__m__down=0.2)


def test_a_machine_that_orders_pace_fails_once_per_life_of_work():
    study = machine({"length": 100, "replications": 20_000}, {"interarrival": 20}, time=5)
    study["stations"]["m"]["failures"] = {"between": WEAR, "repair": 40}
    assert_agrees(study, 0.25 * 40 / 200)


@pytest.mark.parametrize("age", [0, 150])
@pytest.mark.parametrize("warmup", [0, "auto"])
@pytest.mark.parametrize("clock", ["busy", "calendar"])
def test_a_given_age_holds_at_the_start(age, warmup, clock):
    """With a repair that outlasts the window, the machine is down from its first failure on."""
    law = weibull(200, 60)
    up = integrate.quad(lambda time: law.sf(age + time) / law.sf(age), 0, 150)[0]
    failure = {"between": WEAR, "repair": 150, "age": age, "clock": clock}
    study = machine({"length": 150, "warmup": warmup, "replications": 30_000}, time=7, failures=failure)
    assert_agrees(study, 1 - up / 150)


@pytest.mark.parametrize(
    "stop",
    [
        {"maintenance": {"every": 600, "for": 100}},
        {"maintenance": {"every": 500, "for": 100, "clock": "busy"}},
        {"failures": {"between": 500, "repair": 100}},
        {"failures": {"between": exponential(500), "repair": exponential(100)}},
    ],
)
def test_the_automatic_window_falls_anywhere_between_two_stops(stop):
    assert_agrees(machine({"length": 50, "replications": 20_000}, time=5, **stop), 1 / 6)


@pytest.mark.parametrize("length", [1000, "1000 orders"])
@pytest.mark.parametrize(
    ("stop", "minutes"),
    [
        ({"outages": [{"at": 0, "for": 20}, {"at": 500, "for": 30}]}, 50),
        ({"maintenance": {"every": 300, "first": 250, "for": 10}}, 30),
        ({"maintenance": {"every": 100, "first": 750, "for": 10}}, 30),
        ({"maintenance": {"every": 300, "first": 0, "for": 10}}, 40),
        ({"failures": {"between": 2000, "repair": 40, "age": 1900, "clock": "calendar"}}, 40),
    ],
)
def test_under_the_automatic_warmup_dates_count_from_the_window(stop, minutes, length):
    result = floorsweep.simulate(machine({"length": length}, {"interarrival": 1}, time=0.1, **stop), **LOCAL)
    assert result.summary["run"]["warmup"] > 0
    assert result.metrics.loc["stations.m.down", "mean"] == pytest.approx(minutes / 1000)


def test_a_closure_counts_from_the_window_too():
    paths = [{"from": "a", "to": "b", "time": 1, "closures": {"at": 0, "for": 50}}]
    study = ROADS | {"paths": paths, "run": {"length": 110, "replications": 1}}
    assert simulated(study, "throughput")[0] * 110 / 60 == pytest.approx(20, abs=1)


@pytest.mark.parametrize(
    ("study", "place"),
    [
        (machine({"length": 99, "warmup": 50}, outages={"at": 10, "for": 40}), "stations.m.outages.0"),
        (machine({"length": "9 orders", "warmup": "60 orders"}, outages={"at": 10, "for": 40}), "stations.m.outages.0"),
        (
            ROADS
            | {"paths": [{"from": "a", "to": "b", "time": 1, "closures": {"at": 0, "for": 50}}]}
            | {"run": {"length": 99, "warmup": 50}},
            "paths.0.closures.0",
        ),
    ],
)
def test_a_date_within_a_given_warmup_is_refused(study, place):
    with pytest.raises(InputError, match=f"{place}: it is over at 50 min, within the warm-up"):
        floorsweep.check(study)


def test_a_varied_date_within_the_warmup_is_refused_too():
    study = machine({"length": 99, "warmup": 50}, outages=[{"at": 60, "for": 10}])
    with pytest.raises(InputError, match=r"with the value 20, stations\.m\.outages\.0: it is over"):
        floorsweep.check(study | {"vary": {"stations.m.outages.0.at": [20, 60]}})


def test_an_outage_that_reaches_into_the_window_keeps_its_date():
    Figures(machine({"length": 100, "warmup": 50}, outages={"at": 10, "for": 50})).are(stations__m__down=0.1)


@pytest.mark.parametrize("warmup", [0, "auto"])
@pytest.mark.parametrize("first", [{}, {"first": 30}])
def test_machines_are_serviced_in_turn_unless_together(warmup, first):
    def study(**more):
        run = {"length": 2400, "warmup": warmup, "replications": 5}
        plan = {"every": 240, "for": 40, **first, **more}
        return machine(run, {"interarrival": 12}, time=10, machines=4, maintenance=plan)

    assert simulated(study(), "delivery_time")[0] == pytest.approx(10)
    assert simulated(study(together=True), "delivery_time")[0] > 12


def test_machines_take_turns_on_the_busy_clock_too():
    study = machine({"length": 30, "warmup": 0}, machines=2, maintenance={"every": 40, "for": 5, "clock": "busy"})
    Figures(study).are(stations__m__down=5 / 60)


def renewed(run, every, clock, **more):
    """A machine whose wear a service undoes. Each failure scraps a job, so `scrapped` counts the failures."""
    failure = {"name": "wear", "between": WEAR, "repair": 0.1, "job": "scrap"}
    plan = {"every": every, "for": 0, "clock": clock, "renews": "wear"}
    return machine(run, failures=failure, maintenance=plan, **more)


def failures_within(time):
    """The renewal function, from the sum of up to four lives."""
    grid = np.linspace(0, time, 2001)
    step = np.diff(weibull(200, 60).cdf(grid))
    density = step
    total = 0
    for _ in range(4):
        total += density.sum()
        density = np.convolve(density, step)[: len(step)]
    return total


@pytest.mark.parametrize("every", [150, 400])
def test_maintenance_renews_the_failures_that_it_names(every):
    study = renewed({"length": 100, "replications": 40_000}, every, "busy", time=0.5)
    assert_agrees(study, 60 * failures_within(every) / every, "stations.m.scrapped")


def test_maintenance_by_the_calendar_renews_wear_on_the_busy_clock():
    study = renewed({"length": 200, "replications": 40_000}, 600, "calendar", demand={"interarrival": 4})
    assert_agrees(study, 60 * failures_within(150) / 600, "stations.m.scrapped")


def test_a_run_from_empty_starts_with_the_age_since_the_last_service():
    study = renewed({"length": 49.9, "warmup": 0}, 200, "calendar")
    study["stations"]["m"]["maintenance"]["first"] = 50
    failures = failures_within(199.9) - failures_within(150)
    Figures(study, 20_000).agree(stations__m__scrapped=60 * failures / 49.9)


def test_only_the_named_failure_is_renewed():
    failures = [{"name": name, "between": 25, "repair": repair} for name, repair in (("a", 1), ("b", 2))]
    study = machine({}, {"orders": book("1,part,0,60", header="order,product,arrival,quantity")}, failures=failures)
    study["stations"]["m"]["maintenance"] = {"every": 20, "for": 0, "clock": "busy", "renews": ["a"]}
    Figures(study).are(makespan=64)


@pytest.mark.parametrize(("name", "words"), [({}, "Add `name: wear`"), ({"name": "waer"}, "Did you mean 'waer'")])
def test_renewing_an_unknown_failure_is_refused(name, words):
    plan = {"every": 20, "for": 1, "renews": "wear"}
    with pytest.raises(InputError, match=f"maintenance.0.renews: .*{words}"):
        floorsweep.check(machine({"length": 9}, failures={"between": 9, "repair": 1, **name}, maintenance=plan))
