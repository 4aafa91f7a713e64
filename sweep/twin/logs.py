"""The logs that a twin appends to. They grow for ever, so their lines tell whose they are, and not a digest."""

import json
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from floorsweep.core.errors import InputError
from floorsweep.sweep.storage.folder import MANIFEST, TWIN_FILES
from floorsweep.sweep.storage.ownership import check_writable, in_the_way
from floorsweep.sweep.twin.streams import file_of

NAMES = ("forecasts.jsonl", "rejected.jsonl")


def _is_own(line: bytes) -> bool:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return line.startswith(b'{"') and not line.endswith(b"\n")  # a crash has cut it short
    match message:
        case {"command": "forecast" | "advice", "id": int()}:
            return True
        case {"event": str(), "problem": str(), **more}:
            return not more
    return False


def _has_foreign_lines(path: Path, start: int) -> bool:
    """Judged by its first line, and by all that follows `start`."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        first = file.readline()
        file.seek(start)
        return not all(_is_own(line) for line in chain([first], file) if line)


def check_places(folder: Path, events: str, publish: str | None) -> None:
    """That the twin writes neither into its own input, nor into another file of the user's."""
    taken = {(folder / name).resolve() for name in (MANIFEST, *TWIN_FILES)}
    if log := file_of(events):
        if log.resolve() in taken:
            raise in_the_way(log, "is the input of this command")
        taken.add(log.resolve())
    if publish and (target := file_of(publish)):
        if target.resolve() in taken or target.is_dir():
            raise InputError(
                f"--publish {publish} is the log of events, a folder or a file of the twin's. Give another."
            )
        if not target.exists():
            check_writable(target.parent, "--publish")
        elif _has_foreign_lines(target, target.stat().st_size):
            raise InputError(f"--publish {publish} holds something other than forecasts. Give a new file.")


def cut_back(folder: Path, lengths: Mapping[str, int]) -> None:
    """What the logs gained after the last save will be made again, so it is cut off."""
    for name in NAMES:
        if _has_foreign_lines(folder / name, lengths.get(name, 0)):
            raise in_the_way(folder / name, "has lines that the twin did not write")
    for name in NAMES:
        with (folder / name).open("ab") as file:
            file.truncate(min(lengths.get(name, 0), file.tell()))
