"""Streams of events that misbehave."""

import random

from event_logs import Followed, warehouse


def assert_same_floor(found, expected):
    assert found.finished == expected.finished
    assert found.open_orders == expected.open_orders


def test_duplicate_shuffled_late_and_malformed_events_change_nothing():
    events = warehouse(400)
    draw = random.Random(0)
    late = {id(event) for event in draw.sample(events[:2000], 20)}

    def time_heard(event):
        delay = 60 if id(event) in late else 0
        return event["time"] + draw.uniform(0, 10) + delay

    messy = sorted(events + draw.sample(events, 300), key=time_heard)
    messy[100:100] = [
        b"{broken",
        b"[]",
        b"\xff",
        {"time": "x", "event": "fail", "station": "sort"},
        {"time": 9, "event": "fail", "station": "?"},
        {"time": 1e7, "event": "fail", "station": "sort"},
    ]
    found = Followed(messy)
    assert_same_floor(found, Followed(events))
    assert found.quality["events"] == len(events)
    assert found.quality["duplicate"] == 300
    assert found.quality["malformed"] == len(found.rejected) == 6
    assert found.quality["late"] == 20
    assert found.quality["out of order"] > 1000


def test_missing_events_are_filled_in_and_counted():
    events = warehouse(400)
    draw = random.Random(0)
    found = Followed([event for event in events if draw.random() > 0.02 or event["time"] > 350])
    assert_same_floor(found, Followed(events))
    assert min(found.quality[f"missing {kind}"] for kind in ("arrive", "start", "finish")) > 0
