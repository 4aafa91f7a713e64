"""A twin's folder: its saved state, and the two logs that it appends to.

The logs grow for ever, so their lines tell whose they are, and not a digest.
"""

import json
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from floorsweep.core.errors import InputError
from floorsweep.sweep.storage.folder import MANIFEST, TWIN_FILES, Folder, damaged
from floorsweep.sweep.storage.ownership import check_writable, in_the_way
from floorsweep.sweep.twin.live.twin import SavedTwin
from floorsweep.sweep.twin.streams import FileSink, Position, file_of

_STATE = "state.json"
_LONGEST_REJECTED = 2000  # characters of an event


class TwinFolder:
    """The state is saved together with the source's position and the logs' lengths, so that each event counts once."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.forecasts = FileSink(folder.path / "forecasts.jsonl")
        self._rejected = FileSink(folder.path / "rejected.jsonl")
        self._logs = (self.forecasts.path, self._rejected.path)
        self._adapter = TypeAdapter(SavedTwin)

    def check_addresses(self, events: str, publish: str | None) -> None:
        """That the twin writes neither into its own input, nor into another file of the user's."""
        taken = {(self.folder.path / name).resolve() for name in (MANIFEST, *TWIN_FILES)}
        if log := file_of(events):
            if log.resolve() in taken:
                raise in_the_way(log, "is the input of this command")
            taken.add(log.resolve())
        target = file_of(publish) if publish else None
        if target is None:
            return
        if target.resolve() in taken or target.is_dir():
            raise InputError(
                f"--publish {publish} is the log of events, a folder or a file of the twin's. Give another."
            )
        if not target.exists():
            check_writable(target.parent, "--publish")
        elif _has_foreign_lines(target, target.stat().st_size):
            raise InputError(f"--publish {publish} holds something other than forecasts. Give a new file.")

    def reject(self, event: str, reason: str) -> None:
        self._rejected.publish("", {"event": event[:_LONGEST_REJECTED], "problem": reason})

    def save(self, saved: SavedTwin, position: Position) -> None:
        saved.position = position
        saved.lengths = {log.name: log.stat().st_size for log in self._logs}
        self.folder.write(_STATE, self._adapter.dump_json(saved))

    def restore(self) -> SavedTwin | None:
        """The last save, if there is one. What the logs gained after it will be made again, so it is cut off."""
        saved = self._last_save()
        lengths = saved.lengths if saved else {}
        for log in self._logs:
            if _has_foreign_lines(log, lengths.get(log.name, 0)):
                raise in_the_way(log, "has lines that the twin did not write")
        for log in self._logs:
            with log.open("ab") as file:
                file.truncate(min(lengths.get(log.name, 0), file.tell()))
        return saved

    def _last_save(self) -> SavedTwin | None:
        content = self.folder.read(_STATE)
        if content is None:
            return None
        path = self.folder.path / _STATE
        if not {"progress", "position", "lengths"} <= content.keys():
            raise damaged(path, "it holds no twin's state")
        try:
            return self._adapter.validate_json(path.read_bytes())
        except ValidationError:
            raise damaged(path, "its state cannot be read") from None


def _has_foreign_lines(path: Path, start: int) -> bool:
    """Judged by its first line, and by all that follows `start`."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        first = file.readline()
        file.seek(start)
        return not all(_is_own(line) for line in chain([first], file) if line)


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
