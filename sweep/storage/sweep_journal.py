"""How far a sweep has come, kept so that it can go on after any crash."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from floorsweep.core.arrays import Floats
from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.storage.replications import FailedDesign, Failure


class EncodedSlice(NamedTuple):
    """The results of consecutive designs, ready to be written. Ray hands over arrays of bytes without a copy."""

    replications: NDArray[np.uint8]  # a Parquet file
    lines: NDArray[np.uint8]  # of designs.csv
    digests: bytes  # an array with a row of floats for each design
    failures: list[FailedDesign]


class SweepJournal:
    """The slices that are done, in order. designs.csv and the digests grow in place, and a slice counts once the index
    has a line for it. Whatever a crash left beyond that is overwritten."""

    def __init__(self, folder: Folder, header: bytes) -> None:
        self.done = 0  # designs
        self.failures: list[FailedDesign] = []
        self._folder = folder
        self._header = header
        self._parts = folder.sweep_designs_path.parent
        self._lengths = {"index": 0, "designs": 0, "digests": 0}  # of each file, the bytes that count
        self._parts.mkdir(exist_ok=True)
        self._read_index()
        for path in (folder.path / "replications").glob("sweep-*.parquet"):
            if int(path.stem.removeprefix("sweep-")) > self.done:
                path.unlink()

    def _read_index(self) -> None:
        index = self._parts / "index"
        if not index.exists():
            return
        *whole_lines, _ = index.read_bytes().split(b"\n")
        for line in whole_lines:
            self.done, self._lengths["designs"], self._lengths["digests"], failures = json.loads(line)
            self._lengths["index"] += len(line) + 1
            for number, design, failure in failures:
                self.failures.append(FailedDesign(number, tuple(design), Failure(*failure)))

    def _append(self, name: str, content: bytes | memoryview) -> None:
        mode = "r+b" if self._lengths[name] else "wb"
        with (self._parts / name).open(mode) as file:
            file.seek(self._lengths[name])
            file.write(content)
            file.truncate()
        self._lengths[name] += len(content)

    def write_replications(self, encoded: EncodedSlice, start: int) -> None:
        """Call this before `add`. Several threads may call it at once."""
        with self._folder.writing(f"replications/sweep-{start + 1:08}.parquet") as file:
            file.write(encoded.replications.data)

    def add(self, encoded: EncodedSlice, stop: int) -> None:
        """Count the next slice as done. `stop` is the number of its last design."""
        if not self.done:
            self._append("designs", self._header)
        self._append("designs", encoded.lines.data)
        self._append("digests", encoded.digests)
        entry = [stop, self._lengths["designs"], self._lengths["digests"], encoded.failures]
        self._append("index", json.dumps(entry).encode() + b"\n")
        self.done = stop
        self.failures += encoded.failures

    def finish(self) -> Floats:
        """Put designs.csv in its place, and return the digests."""
        if self._folder.sweep_designs_path.exists():
            self._folder.sweep_designs_path.replace(self._folder.path / "designs.csv")
        return np.fromfile(self._parts / "digests").reshape(self.done, -1)
