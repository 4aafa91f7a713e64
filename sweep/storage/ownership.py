"""Which files floorsweep may replace: only those that it wrote itself, and that nobody has changed since."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple
from urllib.parse import quote, unquote

from floorsweep.core.errors import InputError
from floorsweep.sweep.storage.legacy_output import is_legacy_output

REGISTER = ".floorsweep-files"
_OPEN = "open"
_CLOSED = "closed"


def in_the_way(path: Path, why: str = "exists", option: str = "--out") -> InputError:
    """The refusal to overwrite a file."""
    return InputError(f"{path} {why}, and would be overwritten. Give another {option}, or move it away.")


def check_writable(folder: Path, option: str = "--out") -> None:
    """That files can be written there, without making the folder yet. Only trying tells, on any file system."""
    try:
        nearest = next(place for place in (folder, *folder.parents) if place.is_symlink() or place.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is not a folder, so nothing can be written in it. Give another {option}.")
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"nothing can be written in {folder}: {error.strerror}. Give another {option}.") from None


def digest_of(path: Path) -> str:
    if not path.is_file():
        return "no-file"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Entry(NamedTuple):
    mark: str  # a file's digest, or whether a pattern of names is open or closed
    name: str


class Register:
    """What floorsweep has written in one folder, as a hidden file with a line for each digest and name.

    A line is added before its file is put in place, and none is removed. So neither a crash nor a second process
    makes a file of ours look like the user's.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def record(self, name: str, digest: str) -> None:
        """Note that floorsweep is about to write this content under this name."""
        if _Entry(digest, name) not in self._entries():
            self._append(name, digest)

    def _append(self, name: str, mark: str) -> None:
        with (self.folder / REGISTER).open("a", encoding="ascii") as file:
            file.write(f"\n{mark} {quote(name)}")  # the break comes first, since a full disk may cut a line short

    def names(self) -> set[str]:
        return {entry.name for entry in self._entries()}

    def is_changed(self, name: str) -> bool:
        """Whether floorsweep wrote a file of this name, and what is there now is something else."""
        marks = {entry.mark for entry in self._entries() if entry.name == name}
        return bool(marks) and digest_of(self.folder / name) not in marks

    def check(self, name: str) -> None:
        """Refuse, unless writing this file loses nothing of the user's."""
        path = self.folder / name
        if not os.path.lexists(path) or self._is_open(name):
            return
        if self.is_changed(name):
            raise in_the_way(path, "has changed since floorsweep wrote it")
        if name not in self.names() and not is_legacy_output(path):
            raise in_the_way(path, "is not known as a file of floorsweep's")

    @contextmanager
    def opened(self, pattern: str) -> Iterator[None]:
        """Meanwhile, any file with such a name is ours. At the end, each is recorded as it then is."""
        self._append(pattern, _OPEN)
        try:
            yield
        finally:
            for path in self.folder.glob(pattern):
                self.record(path.relative_to(self.folder).as_posix(), digest_of(path))
            self._append(pattern, _CLOSED)

    def _is_open(self, name: str) -> bool:
        states = {entry.name: entry.mark for entry in self._lines() if entry.mark in (_OPEN, _CLOSED)}
        return any(fnmatchcase(name, pattern) for pattern, state in states.items() if state == _OPEN)

    def _entries(self) -> list[_Entry]:
        return [entry for entry in self._lines() if entry.mark not in (_OPEN, _CLOSED)]

    def _lines(self) -> Iterator[_Entry]:
        path = self.folder / REGISTER
        if not path.is_file():
            return
        for line in path.read_text("ascii", errors="replace").splitlines():
            mark, space, name = line.partition(" ")
            if space:
                yield _Entry(mark, unquote(name))
