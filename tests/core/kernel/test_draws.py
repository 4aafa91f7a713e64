"""Random draws: their distributions, and what they depend on."""

import pytest
from helpers import Figures, exponential, line
from scipy import stats

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize(
    ("time", "law"),
    [(exponential(2), stats.expon(scale=2)), ({"dist": "normal", "mean": 9, "sd": 1}, stats.norm(9, 1))],
)
def test_draws_follow_their_law_into_the_tails(time, law):
    one_job = {"stations": {"m": {"time": time}}, "run": {"length": "1 orders", "warmup": 0}}
    draws = Figures(one_job, 400_000).column("flow_time")
    assert stats.kstest(draws, law.cdf).pvalue > 0.01
    assert (draws > law.isf(0.001)).sum() == pytest.approx(400, abs=80)


def test_a_wide_normal_is_never_negative_and_keeps_its_mean():
    study = {
        "stations": {"m": {"time": {"dist": "normal", "mean": 1, "sd": 1}}},
        "run": {"length": 30_000, "warmup": 1000},
    }
    Figures(study, 10).agree(throughput=60)


def test_all_designs_meet_the_same_orders():
    def orders_with(buffer):
        study = line((1, 1.2), buffer, demand={"interarrival": exponential(2)}, run={"length": 300, "warmup": 0})
        return Figures(study, 5).column("orders").tolist()

    assert orders_with(0) == orders_with(9)


def test_a_stations_draws_depend_on_its_name_and_not_on_the_others():
    def throughput_of(stations):
        return Figures({"stations": stations, "run": {"length": 50}}, 3)["throughput"]

    alone = {"m": {"time": exponential(1)}}
    joined = {"new": {"time": 0}, "m": {"time": exponential(1), "buffer": 0}}
    assert throughput_of(alone) == throughput_of(joined)
