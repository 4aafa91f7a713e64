"""A plant that cannot go on stops its replication, and the message says where and what helps."""

import pytest
import yaml
from helpers import Figures

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize(
    ("more", "names"),
    [
        ("{}", ["'a'", "'b'"]),
        ("{demand: {interarrival: 1}}", ["'a'", "'b'"]),
        ("{products: {p: {route: [a, b, a]}, q: {route: [c]}}, demand: {interarrival: 1}}", ["'a', 'b' wait"]),
    ],
)
def test_a_deadlock_is_named(more, names):
    study = yaml.safe_load("""
    stations: {a: {time: 1, buffer: 0}, b: {time: 3, buffer: 0}, c: {time: 1}}
    products: {p: {route: [a, b, a]}}
    run: {length: 500}
    """)
    failure = Figures(study | yaml.safe_load(more)).failure
    assert failure.status == "deadlock"
    for name in names:
        assert name in failure.message


def test_a_deadlock_through_rework_names_the_buffer_to_open():
    study = yaml.safe_load("""
    stations:
      a: {time: 1}
      b: {time: 2, buffer: 1}
      c: {time: 3, buffer: 1, rework: {share: 0.5, to: b}}
    demand: {wip_limit: 9}
    run: {length: 500, warmup: 0}
    """)
    assert "remove the limit on the buffer of 'b'" in Figures(study).failure.message
    assert Figures(study, **{"stations.b.buffer": "unlimited"}).failure is None


@pytest.mark.parametrize("buffer", [0, 3])
def test_places_full_of_products_that_share_no_batch_are_a_deadlock(buffer):
    study = {
        "stations": {"m": {"time": 1, "buffer": buffer, "batch": {"size": 3, "mix": False}}},
        "products": {"a": {}, "b": {}},
        "demand": {"wip_limit": 30},
        "run": {"length": 500},
    }
    assert "give batches a longest `wait`" in Figures(study).failure.message
