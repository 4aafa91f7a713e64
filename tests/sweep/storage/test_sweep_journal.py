"""A sweep's journal after a crash."""

from pathlib import Path

import numpy as np

from floorsweep.sweep.storage.folder import Folder
from floorsweep.sweep.storage.replications import FailedDesign, Failure
from floorsweep.sweep.storage.sweep_journal import EncodedSlice, SweepJournal

FAILED = FailedDesign(1, (0, 2), Failure("deadlock", 3, "Stuck."))


def add(journal, number, line, failures=()):
    content = np.frombuffer(line, np.uint8)
    encoded = EncodedSlice(content, content, np.array([float(number)]).tobytes(), list(failures))
    journal.write_replications(encoded, number - 1)
    journal.add(encoded, number)


def test_a_slice_whose_line_of_the_index_was_cut_short_is_done_again():
    folder = Folder(Path())
    journal = SweepJournal(folder, b"header\n")
    add(journal, 1, b"first\n", [FAILED])
    add(journal, 2, b"lost in the crash\n")
    index = Path("parts/index")
    index.write_bytes(index.read_bytes()[:-3])

    journal = SweepJournal(folder, b"header\n")
    assert (journal.done, journal.failures) == (1, [FAILED])
    assert [path.name for path in Path("replications").iterdir()] == ["sweep-00000001.parquet"]
    add(journal, 2, b"second\n")
    assert journal.finish().tolist() == [[1], [2]]
    assert Path("designs.csv").read_text() == "header\nfirst\nsecond\n"
    assert SweepJournal(folder, b"header\n").done == 2
