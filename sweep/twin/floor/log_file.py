"""Reading an event log that is complete."""

from math import inf
from pathlib import Path
from typing import NamedTuple

from floorsweep.core.errors import InputError
from floorsweep.core.tables.files import decoded
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.floor.ingestion import Ingestion, factory_of

_MOST_UNUSABLE = 0.2  # lines per usable event
_MOST_NAMED = 5  # unusable lines


class ReadLog(NamedTuple):
    """All the events of a log, settled, and what was wrong with them."""

    ingestion: Ingestion
    warnings: list[str]


class _Problems:
    """The lines that were rejected, and why."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.line: int | None = None  # that is being read
        self.texts: list[str] = []

    def add(self, event: str, reason: str) -> None:
        where = event[:200] if self.line is None else f"line {self.line}"
        self.texts.append(f"{self.path}, {where}: {reason}")


def read_log(study: Study, path: Path) -> ReadLog:
    """A log with too many unusable lines is refused."""
    if not path.is_file():
        raise InputError(f"--events {path}: there is no such file. Give the path of a JSON Lines log.")
    problems = _Problems(path)
    with study.locating():
        ingestion = Ingestion(factory_of(study), patience=inf, on_reject=problems.add)
    for number, line in enumerate(decoded(path.read_bytes(), str(path)).split("\n"), 1):
        problems.line = number
        ingestion.take(line.encode())
    problems.line = None
    ingestion.settle_all()

    troubles = ingestion.quality()
    events = troubles.pop("events")
    unusable = len(problems.texts)
    if not events and not unusable:
        raise InputError(f"{path} has no events. Give a log with some.")
    if not events or unusable > max(_MOST_UNUSABLE * events, 1):
        raise InputError(f"{problems.texts[0]} ({unusable:,} lines are unusable.)")
    warnings = []
    if troubles:
        counts = ", ".join(f"{count:,} {trouble}" for trouble, count in troubles.items())
        warnings.append(f"Of the log's events: {counts}.")
    warnings += [f"Skipped {problem}" for problem in problems.texts[:_MOST_NAMED]]
    return ReadLog(ingestion, warnings)
