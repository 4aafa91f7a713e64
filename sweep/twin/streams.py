"""Where events come from and forecasts go: a file, or a Kafka topic given as kafka://HOST:PORT/TOPIC."""

import hashlib
import json
import time
from pathlib import Path
from typing import Any, Protocol

from floorsweep.sweep.twin import kafka

_CHUNK = 1 << 20  # bytes read at a time
_WAIT = 0.05  # seconds
Position = dict[str, Any]  # how far a source has been read, in a form of its own that can be saved as JSON


class Source(Protocol):
    """A stream of lines."""

    position: Position
    is_connected: bool

    def poll(self) -> list[bytes]:
        """The next lines; none, after a short wait, if there are no more for now."""

    def close(self) -> None: ...


class Sink(Protocol):
    """A stream of JSON messages."""

    def publish(self, key: str, message: object) -> None:
        """Messages with the same key stay in order."""

    def close(self) -> None: ...


class FileSource:
    """A growing file. Its position is an `offset`, and a digest of its first line as `head`."""

    def __init__(self, path: Path, position: Position) -> None:
        self.path = path
        self.position: Position = {"offset": 0, "head": "", **position}
        self.is_connected = True

    def poll(self) -> list[bytes]:
        self.is_connected = self.path.is_file()
        lines = self._read() if self.is_connected else []
        if not lines:
            time.sleep(_WAIT)
        return lines

    def _read(self) -> list[bytes]:
        offset = self.position["offset"]
        with self.path.open("rb") as file:
            head = hashlib.sha256(file.readline(_CHUNK)).hexdigest()
            was_rotated = head != self.position["head"] or offset > self.path.stat().st_size
            if was_rotated:
                offset = 0
            file.seek(offset)
            lines = file.readlines(_CHUNK)
        if lines and not lines[-1].endswith(b"\n"):  # its writer has not finished it
            lines.pop()
        self.position = {"offset": offset + sum(map(len, lines)), "head": head}
        return lines

    def close(self) -> None:
        pass


class FileSink:
    """A JSON Lines file that is appended to."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def publish(self, key: str, message: object) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(message) + "\n")

    def close(self) -> None:
        pass


def file_of(address: str) -> Path | None:
    """None for a Kafka topic."""
    return None if address.startswith(kafka.SCHEME) else Path(address)


def open_source(address: str, position: Position) -> Source:
    """It goes on from `position`, which is empty at first."""
    if path := file_of(address):
        return FileSource(path, position)
    return kafka.KafkaSource(address, position)


def open_sink(address: str) -> Sink:
    if path := file_of(address):
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileSink(path)
    return kafka.KafkaSink(address)
