"""The digital twin: forecasts, calibration, advice, and streams that misbehave."""

import json
import random
import signal
import subprocess
import sys
import urllib.request
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from confluent_kafka import Consumer, Producer
from helpers import COMMAND, LOCAL, book, cli, exponential, wait_for, write
from hypothesis import assume, given
from hypothesis import strategies as st
from plants import random_plant

import floorsweep
from floorsweep import InputError, SimulationError
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.tracking.stores import client_for, store_uri
from floorsweep.sweep.twin import intake as intake_module
from floorsweep.sweep.twin.estimates import Series, estimate
from floorsweep.sweep.twin.feed import simulated_events
from floorsweep.sweep.twin.intake import Intake
from floorsweep.sweep.twin.service import Twin

QUIET = {"demand": {"interarrival": "100 d"}, "run": {"replications": 2}}


def log(*events):
    """Each as 'time event order station', with '-' for what does not apply."""
    keys = ("time", "event", "order", "station")
    lines = [
        event if isinstance(event, dict) else {k: v for k, v in zip(keys, event.split(), strict=False) if v != "-"}
        for event in events
    ]
    return write("log.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


def warehouse(length, **changes):
    return list(simulated_events(Study("warehouse"), length, changes, length / 2))


def means(forecast, *names):
    return pytest.approx(forecast.metrics["mean"][list(names)].tolist())


def test_queues_blocked_jobs_and_machines_down():
    stations = {"a": {"time": 2}, "b": {"time": 10, "buffer": 1, "failures": {"between": "99 h", "repair": 8}}}
    arrivals = [f"0 arrive {order}" for order in "WXYZ"]
    events = log(
        *arrivals,
        "0 start W a",
        "2 finish W a",
        "2 start W b",
        "2 start X a",
        "4 finish X a",
        "4 start Y a",
        "5 fail - b",
        "6 finish Y a",
    )
    found = floorsweep.forecast(
        {"stations": stations, **QUIET, "demand": {"interarrival": "9 d", "due": {"after": 35}}}, events, 40
    )
    assert means(found, "stations.b.down", "stations.a.blocked", "throughput", "delivery_time") == [
        7 / 40,
        22 / 40,
        4.5,
        35,
    ]
    assert found.at_risk[["order", "late", "delivery"]].values.tolist() == [["Y", 1, 40], ["Z", 1, 50]]


def test_time_left_is_drawn_given_the_time_spent():
    study = {
        "stations": {"m": {"time": {"dist": "uniform", "min": 0, "max": 100}}},
        "demand": {"interarrival": "100 d"},
    }
    found = floorsweep.forecast(
        study, log("0 arrive A", "0 start A m", {"time": 80, "event": "move", "position": "x"}), 100
    )
    assert found.metrics.loc["delivery_time", ["mean", "low", "high"]].tolist() == pytest.approx([90, 81, 99], abs=0.6)


def test_dates_shifts_and_the_rest_of_the_order_book():
    study = {
        "shifts": {"day": {"days": "mon-fri", "from": "06:00", "to": "14:00"}},
        "stations": {"m": {"time": 40, "shifts": "day"}},
    }
    study["demand"] = {"orders": book("A,part,2027-01-08 13:00", "B,part,2027-01-08 13:50")}
    found = floorsweep.forecast(study, log("2027-01-08T13:00 arrive A", "2027-01-08T13:00 start A m"), 120)
    assert means(found, "stations.m.off", "throughput", "unfinished") == [0.5, 0.5, 0]


@pytest.mark.kernel
@given(st.integers(0, 10**9))
def test_the_floor_is_rebuilt_from_the_log_of_any_plant(seed):
    plant = random_plant(seed)
    plant["demand"].pop("opening_wip", None)
    plant["run"]["replications"] = 2
    try:
        study = Study(write("s.yaml", plant))
        events = list(simulated_events(study, 150, {}, 150))
        assume(events and Intake(study.base_model, 1, print))
    except (InputError, SimulationError):
        assume(False)
    try:
        assert floorsweep.forecast("s.yaml", log(*events), 60, calibrate=True).summary["quality"]["events"] == len(
            events
        )
    except SimulationError as error:
        assert "Deadlock" in str(error)


def test_a_forecast_of_a_plant_without_chance_is_exact():
    stations = {
        "a": {"time": 2.1, "machines": 2, "setup": 0},
        "b": {"time": 1.3, "buffer": 2, "crew": "c"},
        "c": {"time": 3.7, "batch": {"size": 3}},
        "d": {"time": 1.1, "conveyor": {"transit": 2, "capacity": 4}},
    }
    study = {
        "stations": stations,
        "crews": {"c": {"size": 1}},
        "demand": {"interarrival": 1.17},
        "run": {"length": 1, "replications": 1},
    }
    events = list(simulated_events(Study(study), 300, {}, 300))
    for cut in (50, 333, 700):
        past = [event for event in events if event["time"] <= events[cut]["time"]]
        parts = sum(
            e["event"] == "finish" and e["station"] == "d" and 0 < e["time"] - past[-1]["time"] <= 60.005
            for e in events
        )
        assert means(floorsweep.forecast(study, log(*past), 60.005), "throughput") == [parts * 60 / 60.005]


def test_a_calibrated_study_takes_its_dataframes_along():
    routings = pd.DataFrame({"product": "p", "station": ["a", "b"], "time": [1, None]})
    study = {
        "stations": {"a": {}, "b": {"time": 2}},
        "products": routings,
        "demand": {"interarrival": 5},
        "run": {"length": 600, "warmup": 0},
    }
    events = simulated_events(Study(study, {"stations.b.time": 3}), 600, {}, 600)
    Path("elsewhere").mkdir()
    floorsweep.calibrate(study, log(*events), "elsewhere/fitted.yaml")
    fitted = floorsweep.simulate("elsewhere/fitted.yaml", **LOCAL)
    assert fitted.metrics.loc["flow_time", "mean"] == pytest.approx(1 + 3)


def test_calibration_recovers_hidden_times_and_flags_drift():
    hidden = Study("warehouse", {"stations.pick.time.mean": 4.6, "stations.sort.failures.between.mean": 60})
    events = simulated_events(hidden, 6000, {"stations.pack.time.mean": 2.1}, 3000)
    found = floorsweep.calibrate("warehouse", log(*events), "fitted.yaml").set_index("path")
    truth = {
        "pick.time": 4.6,
        "sort.time": 0.5,
        "pack.time": 2.1,
        "load.time": 0.6,
        "sort.failures.between": 60,
        "sort.failures.repair": 6,
    }
    for path, mean in truth.items():
        assert abs(found["mean"][f"stations.{path}"] - mean) < 2 * found["half_width"][f"stations.{path}"]
    assert found["drift"].dropna().index.tolist() == ["stations.pack.time"] and found["drift"]["stations.pack.time"][
        "since"
    ] == pytest.approx(3000, abs=60)
    assert Study("fitted.yaml").base_model.plant.stations["pack"].time.mean == pytest.approx(2.1, rel=0.03)


def test_times_per_product_from_a_table_are_fitted_too():
    write("routes.csv", "product,station,time\na,m,2\nb,m,3")
    study = write(
        "s.yaml",
        {
            "stations": {"m": {"setup": 1}},
            "products": "routes.csv",
            "demand": {"interarrival": exponential(9)},
            "run": {"length": 9},
        },
    )
    events = log(*simulated_events(Study(study), 2000, {}, 0))
    write("routes.csv", "product,station,time\na,m,1\nb,m,1")
    assert cli("calibrate", study, "--events", events).returncode == 0
    assert [product.route[0][0].time.average for product in Study("s.fitted.yaml").base_model.products.values()] == [
        2,
        3,
    ]


def test_unfinished_observations_count():
    times = np.random.default_rng(0).gamma(4, 2.5, 4000)
    assert estimate(times[times < 12].tolist(), [12] * (times >= 12).sum(), None).mean == pytest.approx(10, rel=0.03)


def test_drift_is_rarely_flagged_without_cause():
    rng, flagged = np.random.default_rng(1), 0
    for _ in range(20):
        series = Series()
        for time, value in enumerate(rng.exponential(1, 1500)):
            series.add(time, value)
        flagged += series.drift is not None
    assert flagged <= 2


def test_a_change_is_recommended_only_when_its_gain_is_clear():
    packing = floorsweep.forecast(
        "warehouse", log(*warehouse(1200, **{"stations.pack.time.mean": 3.3})), calibrate=True
    ).summary["advice"]
    assert packing["recommended"] and packing["params"]["crews.packers.size"] == 4
    same = {"vary": {"crews.packers.policy": ["fifo", "edd"]}, "constraints": []}
    assert not floorsweep.forecast("warehouse", log(*warehouse(600)), set=same).summary["advice"]["recommended"]


def followed(lines):
    rejected = []
    intake = Intake(Study("warehouse").base_model, 15, lambda *problem: rejected.append(problem))
    for line in lines:
        intake.take(line if isinstance(line, bytes) else json.dumps(line).encode())
    floor = intake.settle_all().floor
    return (
        (floor.finished, {name: [(p.step, p.station) for p in order.parts] for name, order in floor.orders.items()}),
        intake.quality(),
        rejected,
    )


def test_duplicate_shuffled_late_and_malformed_events_change_nothing():
    events, draw = warehouse(400), random.Random(0)
    late = {id(event) for event in draw.sample(events[:2000], 20)}
    messy = sorted(
        events + draw.sample(events, 300),
        key=lambda event: event["time"] + draw.uniform(0, 10) + 60 * (id(event) in late),
    )
    messy[100:100] = [
        b"{broken",
        b"[]",
        b"\xff",
        {"time": "x", "event": "fail", "station": "sort"},
        {"time": 9, "event": "fail", "station": "?"},
        {"time": 1e7, "event": "fail", "station": "sort"},
    ]
    state, quality, rejected = followed(messy)
    assert state == followed(events)[0]
    assert (quality["events"], quality["duplicate"], quality["malformed"], len(rejected)) == (len(events), 300, 6, 6)
    assert quality["late"] == 20 and quality["out of order"] > 1000


def test_missing_events_are_filled_in_and_counted():
    events, draw = warehouse(400), random.Random(0)
    state, quality, _ = followed([event for event in events if draw.random() > 0.02 or event["time"] > 350])
    assert state == followed(events)[0]
    assert min(quality[f"missing {kind}"] for kind in ("arrive", "start", "finish")) > 0


def test_memory_stays_flat_and_a_replayed_log_counts_once(monkeypatch):
    monkeypatch.setattr(intake_module, "REMEMBERED", 2000)
    twin, sizes, lines = (
        Twin(Study("warehouse"), 120, 5, 15, lambda *_: None),
        [],
        [json.dumps(event).encode() for event in warehouse(9000)],
    )
    for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]):
        for line in half:
            twin.take(line)
        sizes.append(len(repr(twin.saved)))
    assert sizes[1] < 1.1 * sizes[0]
    for line in lines[::7]:
        twin.take(line)
    assert twin.intake.quality()["events"] == len(lines)


def forecasts():
    path = Path("out/forecasts.jsonl")
    return (
        [
            message
            for line in path.read_text().split("\n")[:-1]
            if (message := json.loads(line))["command"] == "forecast"
        ]
        if path.exists()
        else []
    )


def twin(*words):
    options = ["--out", "out", "--set", "run.replications=40", "--every", "0.001", *words]
    return subprocess.Popen([*COMMAND, "twin", "warehouse", *options], stdout=subprocess.PIPE, text=True)


def test_a_growing_file_a_restart_the_page_and_mlflow():
    events = warehouse(300)
    text = Path(log(*events)).read_text()
    write("log.jsonl", text[: len(text) // 2])  # it ends within a line
    first = twin("--events", "log.jsonl", "--port", "0", "--tracking", "off")
    page = first.stdout.readline().split()[-1]
    wait_for(forecasts)
    assert (
        b"warehouse" in urllib.request.build_opener(urllib.request.ProxyHandler({})).open(page + "_dash-layout").read()
    )
    first.kill()
    first.wait()
    write("log.jsonl", text)
    assert twin("--events", "log.jsonl", "--no-page", "--idle-exit", "1").wait(90) == 0
    assert forecasts()[-1]["quality"] == {"events": len(events)}
    assert [forecast["id"] for forecast in forecasts()] == list(range(1, len(forecasts()) + 1))
    assert (
        client_for(store_uri(None)).search_runs(["1"])[0].data.metrics["throughput"]
        == forecasts()[-1]["metrics"]["throughput"]["mean"]
    )


BROKER = """
import sys
from confluent_kafka import Producer
owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
broker = next(iter(owner.list_topics(timeout=10).brokers.values()))
print(f"{broker.host}:{broker.port}", flush=True)
sys.stdin.read()
"""


def test_kafka_with_an_outage_and_a_restart():
    broker = subprocess.Popen([sys.executable, "-c", BROKER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    address, events = f"kafka://{broker.stdout.readline().strip()}", warehouse(240)
    producer = Producer({"bootstrap.servers": address[8:], "log_level": 0})
    words = (
        "--events",
        f"{address}/floor",
        "--publish",
        f"{address}/forecasts",
        "--no-page",
        "--tracking",
        "off",
        "--patience",
        "300",
    )

    def send(some):
        for event in some:
            producer.produce("floor", json.dumps(event), event.get("station", ""))
        producer.flush(10)

    def has_seen(count):
        return forecasts() and forecasts()[-1]["quality"]["events"] == count

    send(events[:500])
    process = twin(*words)
    try:
        wait_for(lambda: has_seen(500))
        broker.send_signal(signal.SIGSTOP)
        wait_for(lambda: "cannot be reached" in process.stdout.readline())
        broker.send_signal(signal.SIGCONT)
        send(events[400:1000])
        wait_for(lambda: has_seen(1000))
        process.kill()
        process.wait()
        send(events[1000:])
        process = twin(*words)
        wait_for(lambda: has_seen(len(events)))
        assert forecasts()[-1]["quality"]["duplicate"] == 100 and forecasts()[-1]["open_orders"] == len(
            followed(events)[0][1]
        )
        consumer = Consumer({"bootstrap.servers": address[8:], "group.id": "test", "auto.offset.reset": "earliest"})
        consumer.subscribe(["forecasts"])
        assert "id" in json.loads(wait_for(lambda: consumer.poll(1)).value())
        consumer.close()
    finally:
        process.kill()
        broker.kill()


def test_calibration_does_not_count_a_scaled_demand_twice():
    demand = {"interarrival": {"dist": "exponential", "mean": 6}, "scale": 2}
    study = {"stations": {"m": {"time": 1}}, "demand": demand, "run": {"length": 60}}
    events = log(*simulated_events(Study(study), 6000, {}, 0))
    found = floorsweep.forecast(study, events, 600, calibrate=True).metrics
    assert found.loc["throughput", "mean"] == pytest.approx(20, rel=0.08)


@pytest.mark.parametrize("command", ["twin", "simulate"])
def test_only_a_twin_goes_on_in_the_folder_of_another_engine(command):
    study, folder = Study("warehouse"), Folder(Path("out"))
    with folder.claimed(study, command):
        folder.note(engine=1)
    refusal = pytest.raises(InputError, match="replications differ")
    with nullcontext() if command == "twin" else refusal, folder.claimed(study, command):
        assert folder.manifest()["engine"] == 1
