"""A twin that is handed its events, and its page."""

import json
import urllib.request

from event_logs import warehouse

from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events
from floorsweep.sweep.twin.floor import ingestion
from floorsweep.sweep.twin.live.dashboard import serving
from floorsweep.sweep.twin.live.twin import Schedule, Twin


def take(twin, *events):
    for event in events:
        twin.take(json.dumps(event).encode())


def test_memory_stays_flat_and_a_replayed_log_counts_once(monkeypatch):
    monkeypatch.setattr(ingestion, "REMEMBERED", 2000)
    twin = Twin(Study("warehouse"), Schedule(horizon=120, every=5, patience=15), lambda *_: None)
    events = warehouse(9000)
    half = len(events) // 2
    take(twin, *events[:half])
    size = len(repr(twin.saved))
    take(twin, *events[half:])
    assert len(repr(twin.saved)) < 1.1 * size
    take(twin, *events[::7])
    assert twin.ingestion.quality()["events"] == len(events)


def clockwork():
    """A twin of a machine that finishes a part every 10 minutes, and that machine's events."""
    study = Study({"stations": {"m": {"time": 3}}, "demand": {"interarrival": 10}, "run": {"replications": 2}})
    return Twin(study, Schedule(horizon=60, every=30, patience=0), print), list(simulated_events(study, 200, {}, 200))


def test_a_forecast_is_due_after_its_interval_or_a_failure():
    twin, _ = clockwork()
    assert not twin.is_due
    take(twin, {"time": 0, "event": "arrive", "order": "A"})
    twin.forecast()
    take(twin, {"time": 29, "event": "arrive", "order": "B"})
    assert not twin.is_due
    take(twin, {"time": 30, "event": "arrive", "order": "C"})
    assert twin.is_due
    twin.forecast()
    take(twin, {"time": 31, "event": "fail", "station": "m"})
    assert twin.is_due


def test_the_page_shows_how_past_forecasts_held():
    twin, events = clockwork()
    take(twin, *events[:9])
    twin.forecast()
    take(twin, *events[9:])
    twin.forecast()
    assert [past.actual for past in twin.saved.history] == [6, None]
    outputs = [("top", "children"), ("rest", "children"), ("history", "figure")]
    refresh = {
        "output": "..top.children...rest.children...history.figure..",
        "outputs": [{"id": part, "property": name} for part, name in outputs],
        "inputs": [{"id": "tick", "property": "n_intervals", "value": 1}],
    }
    with serving(twin, 0) as address:
        request = urllib.request.Request(
            address + "_dash-update-component", json.dumps(refresh).encode(), {"Content-Type": "application/json"}
        )
        page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read().decode()
    assert "Of 1 past intervals, 100% held." in page
    assert "90% of outcomes" in page
