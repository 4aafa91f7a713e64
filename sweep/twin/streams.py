"""Where events come from and forecasts go: a file, or a Kafka topic given as kafka://HOST:PORT/TOPIC."""

import hashlib
import json
import logging
import time
from pathlib import Path
from typing import Any, Protocol

from floorsweep.core.errors import InputError

_CHUNK = 1 << 20
Position = dict[str, Any]


class Source(Protocol):
    position: Position
    is_connected: bool

    def poll(self) -> list[bytes]:
        """The next lines; none, after a short wait, if there are no more for now."""

    def close(self) -> None: ...


class Sink(Protocol):
    def publish(self, key: str, message: Any) -> None: ...
    def close(self) -> None: ...


class FileSource:
    def __init__(self, path: Path, position: Position) -> None:
        self.path, self.position, self.is_connected = path, {"offset": 0, "head": "", **position}, True

    def poll(self) -> list[bytes]:
        self.is_connected, offset = self.path.is_file(), self.position["offset"]
        lines: list[bytes] = []
        if self.is_connected:
            with self.path.open("rb") as file:
                head = hashlib.sha256(file.readline(_CHUNK)).hexdigest()
                if head != self.position["head"] or offset > self.path.stat().st_size:  # the log was rotated
                    offset = 0
                file.seek(offset)
                lines = file.readlines(_CHUNK)
            if lines and not lines[-1].endswith(b"\n"):  # its writer has not finished it
                lines.pop()
            self.position = {"offset": offset + sum(map(len, lines)), "head": head}
        if not lines:
            time.sleep(0.05)
        return lines

    def close(self) -> None: ...


class FileSink:
    def __init__(self, path: Path) -> None:
        self.path = path

    def publish(self, key: str, message: Any) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(message) + "\n")

    def close(self) -> None: ...


def _kafka(address: str) -> tuple[Any, dict[str, Any], str]:
    servers, _, topic = address.removeprefix("kafka://").partition("/")
    if not servers or not topic:
        raise InputError(f"{address} names no broker or no topic. Write it like kafka://127.0.0.1:9092/floor.")
    try:
        import confluent_kafka
    except ImportError:
        raise InputError(f"{address} needs confluent-kafka. Install floorsweep with its `kafka` extra.") from None
    quiet = logging.getLogger("floorsweep.kafka")
    quiet.addHandler(logging.NullHandler())
    return (
        confluent_kafka,
        {"bootstrap.servers": servers, "logger": quiet, "reconnect.backoff.max.ms": 1000, "enable.metrics.push": False},
        topic,
    )


class KafkaSource:
    """Offsets are kept with the twin's state, not by the broker, so that the two can never disagree."""

    def __init__(self, address: str, position: Position) -> None:
        self._library, settings, self._topic = _kafka(address)
        self.position, self.is_connected = dict(position), True
        settings |= {
            "group.id": "floorsweep",
            "enable.auto.commit": False,
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": 50,
        }
        self._consumer, self._partitions, self._looked = self._library.Consumer(settings), set[int](), 0.0

    def _find_partitions(self) -> None:
        self._looked = time.monotonic()
        try:
            partitions = set(self._consumer.list_topics(self._topic, timeout=1).topics[self._topic].partitions)
        except self._library.KafkaException:
            self.is_connected = False
            return
        self.is_connected = True
        if partitions - self._partitions:
            self._partitions |= partitions
            starts = {
                number: self.position.get(str(number), self._library.OFFSET_BEGINNING) for number in self._partitions
            }
            self._consumer.assign(
                [self._library.TopicPartition(self._topic, number, start) for number, start in starts.items()]
            )

    def poll(self) -> list[bytes]:
        if time.monotonic() > self._looked + 1:
            self._find_partitions()
        lines = []
        for message in self._consumer.consume(5000, timeout=0.05):
            if not message.error():
                lines.append(message.value() or b"")
                self.position[str(message.partition())] = message.offset() + 1
        return lines

    def close(self) -> None:
        self._consumer.close()


class KafkaSink:
    def __init__(self, address: str) -> None:
        library, settings, self._topic = _kafka(address)
        self._producer = library.Producer(
            settings | {"enable.idempotence": True, "message.timeout.ms": 0, "linger.ms": 0}
        )

    def publish(self, key: str, message: Any) -> None:
        """While the broker is away, messages wait here; once too many do, so does the caller."""
        while len(self._producer) > 10_000:
            self._producer.poll(0.1)
        self._producer.produce(self._topic, json.dumps(message).encode(), key.encode())
        self._producer.poll(0)

    def close(self) -> None:
        self._producer.flush(10)


def file_of(address: str) -> Path | None:
    return None if address.startswith("kafka://") else Path(address)


def source(address: str, position: Position) -> Source:
    if path := file_of(address):
        return FileSource(path, position)
    return KafkaSource(address, position)


def sink(address: str) -> Sink:
    if path := file_of(address):
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileSink(path)
    return KafkaSink(address)
