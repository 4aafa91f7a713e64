"""The `twin` command, on a growing file and on Kafka. Every server here takes a free port."""

import json
import signal
import subprocess
import sys
import urllib.request
from contextlib import nullcontext
from pathlib import Path

import pytest
from confluent_kafka import Consumer, Producer
from event_logs import Followed, log, warehouse
from helpers import COMMAND, wait_for, write

from floorsweep import InputError
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.tracking.stores import client_for, store_uri


def forecasts():
    path = Path("out/forecasts.jsonl")
    if not path.exists():
        return []
    whole_lines = path.read_text().split("\n")[:-1]
    return [message for message in map(json.loads, whole_lines) if message["command"] == "forecast"]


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
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert b"warehouse" in without_proxy.open(page + "_dash-layout").read()
    first.kill()
    first.wait()
    write("log.jsonl", text)
    assert twin("--events", "log.jsonl", "--no-page", "--idle-exit", "1").wait(90) == 0
    assert forecasts()[-1]["quality"] == {"events": len(events)}
    assert [forecast["id"] for forecast in forecasts()] == list(range(1, len(forecasts()) + 1))
    tracked = client_for(store_uri(None)).search_runs(["1"])[0].data.metrics
    assert tracked["throughput"] == forecasts()[-1]["metrics"]["throughput"]["mean"]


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
    servers = broker.stdout.readline().strip()
    address = f"kafka://{servers}"
    events = warehouse(240)
    producer = Producer({"bootstrap.servers": servers, "log_level": 0})
    words = f"--events {address}/floor --publish {address}/forecasts --no-page --tracking off --patience 300".split()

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
        assert forecasts()[-1]["quality"]["duplicate"] == 100
        assert forecasts()[-1]["open_orders"] == len(Followed(events).open_orders)
        consumer = Consumer({"bootstrap.servers": servers, "group.id": "test", "auto.offset.reset": "earliest"})
        consumer.subscribe(["forecasts"])
        assert "id" in json.loads(wait_for(lambda: consumer.poll(1)).value())
        consumer.close()
    finally:
        process.kill()
        broker.kill()


@pytest.mark.parametrize("command", ["twin", "simulate"])
def test_only_a_twin_goes_on_in_the_folder_of_another_engine(command):
    study = Study("warehouse")
    folder = Folder(Path("out"))
    with folder.claimed(study, command), folder.editing_manifest() as manifest:
        manifest.engine = 1
    refusal = pytest.raises(InputError, match="replications differ")
    with nullcontext() if command == "twin" else refusal, folder.claimed(study, command):
        assert folder.read_manifest().engine == 1
