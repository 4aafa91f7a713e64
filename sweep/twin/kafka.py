"""A Kafka topic as a source of events, and as a sink."""

import json
import logging
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from floorsweep.core.errors import InputError

SCHEME = "kafka://"
_MOST_AT_ONCE = 5000  # messages read
_MOST_UNSENT = 10_000
_CONSUMER_SETTINGS = {
    "group.id": "floorsweep",
    "enable.auto.commit": False,
    "auto.offset.reset": "earliest",
    "fetch.wait.max.ms": 50,
}
_PRODUCER_SETTINGS = {"enable.idempotence": True, "message.timeout.ms": 0, "linger.ms": 0}


class _Topic(NamedTuple):
    servers: str
    name: str

    @classmethod
    def at(cls, address: str) -> "_Topic":
        servers, _, name = address.removeprefix(SCHEME).partition("/")
        if not servers or not name:
            raise InputError(f"{address} names no broker or no topic. Write it like kafka://127.0.0.1:9092/floor.")
        return cls(servers, name)

    def client_settings(self) -> dict[str, object]:
        quiet = logging.getLogger("floorsweep.kafka")
        quiet.addHandler(logging.NullHandler())
        return {
            "bootstrap.servers": self.servers,
            "logger": quiet,
            "reconnect.backoff.max.ms": 1000,
            "enable.metrics.push": False,
        }


def _library(address: str) -> Any:
    try:
        import confluent_kafka
    except ImportError:
        raise InputError(f"{address} needs confluent-kafka. Install floorsweep with its `kafka` extra.") from None
    return confluent_kafka


class KafkaSource:
    """Its position is the next offset of each partition.

    Offsets are kept with the twin's state, not by the broker, so that the two can never disagree.
    """

    def __init__(self, address: str, position: Mapping[str, int]) -> None:
        self.position = dict(position)
        self.is_connected = True
        self._topic = _Topic.at(address)
        self._library = _library(address)
        self._consumer = self._library.Consumer(self._topic.client_settings() | _CONSUMER_SETTINGS)
        self._partitions = set[int]()
        self._looked_at = 0.0

    def poll(self) -> list[bytes]:
        if time.monotonic() > self._looked_at + 1:
            self._find_partitions()
        lines = []
        for message in self._consumer.consume(_MOST_AT_ONCE, timeout=0.05):
            if not message.error():
                lines.append(message.value() or b"")
                self.position[str(message.partition())] = message.offset() + 1
        return lines

    def _find_partitions(self) -> None:
        """This also tells whether the broker is there."""
        self._looked_at = time.monotonic()
        name = self._topic.name
        try:
            partitions = set(self._consumer.list_topics(name, timeout=1).topics[name].partitions)
        except self._library.KafkaException:
            self.is_connected = False
            return
        self.is_connected = True
        if partitions <= self._partitions:
            return
        self._partitions |= partitions
        starts = []
        for number in self._partitions:
            offset = self.position.get(str(number), self._library.OFFSET_BEGINNING)
            starts.append(self._library.TopicPartition(name, number, offset))
        self._consumer.assign(starts)

    def close(self) -> None:
        self._consumer.close()


class KafkaSink:
    """While the broker is away, messages wait here. Once too many do, so does the caller."""

    def __init__(self, address: str) -> None:
        self._topic = _Topic.at(address)
        self._producer = _library(address).Producer(self._topic.client_settings() | _PRODUCER_SETTINGS)

    def publish(self, key: str, message: object) -> None:
        while len(self._producer) > _MOST_UNSENT:
            self._producer.poll(0.1)
        self._producer.produce(self._topic.name, json.dumps(message).encode(), key.encode())
        self._producer.poll(0)

    def close(self) -> None:
        self._producer.flush(10)
