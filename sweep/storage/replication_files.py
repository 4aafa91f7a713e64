"""The numbered Parquet files in which the replication cache keeps what it has run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.storage.replications import Failure, Outcome, ReplicationRange
from floorsweep.sweep.storage.result_tables import ResultTables


class StoredRange(NamedTuple):
    """Replications that were run. `replications` covers only those that `outcome` has rows for."""

    design_number: int
    replications: ReplicationRange
    outcome: Outcome


class ReplicationFiles:
    """Read the files that are there before adding any, since that is how they are counted."""

    def __init__(self, folder: Folder, tables: ResultTables) -> None:
        self._folder = folder
        self._tables = tables
        self._count = 0

    def read(self) -> Iterator[tuple[int, StoredRange]]:
        """Each range, after the number of the round that ran it."""
        paths = sorted((self._folder.path / "replications").glob("round-*.parquet"))
        self._count = len(paths)
        for path in paths:
            rows, notes = self._tables.read_replications(path)
            start = 0
            for number, design, first, length, failure in notes["stretches"]:
                outcome = Outcome(rows[start : start + length], Failure(*failure) if failure else None)
                yield notes["round"], StoredRange(number, ReplicationRange(tuple(design), first, length), outcome)
                start += length

    def add(self, round_number: int, stored: Sequence[StoredRange]) -> None:
        """Write one more file."""
        ranges = [entry.replications for entry in stored]
        lengths = [part.length for part in ranges]
        notes = [(entry.design_number, *entry.replications, entry.outcome.failure) for entry in stored]
        content = self._tables.replications(
            numbers=np.repeat([entry.design_number for entry in stored], lengths),
            designs=np.repeat(self._tables.matrix([part.design for part in ranges]), lengths, axis=0),
            replications=np.concatenate([np.arange(part.first, part.first + part.length) for part in ranges]),
            rows=np.concatenate([entry.outcome.rows for entry in stored]),
            notes={"round": round_number, "stretches": notes},
        )
        self._folder.write(f"replications/round-{self._count:07}.parquet", content)
        self._count += 1
