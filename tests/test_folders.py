"""Result folders, and the user's files beside them."""

import shutil
from pathlib import Path

import pytest
from helpers import LOCAL, ROOT, line, write

import floorsweep
from floorsweep import InputError


def test_other_files_are_never_overwritten():
    Path("out").mkdir()
    write("out/designs.csv", "mine")
    with pytest.raises(InputError, match="overwritten"):
        floorsweep.simulate(line(), out="out", **LOCAL)


def test_a_folder_of_format_1_opens_and_replays():
    shutil.copytree(ROOT / "tests" / "format-1", "old")
    result = floorsweep.load("old")
    assert (
        result.best == {"stations.b.buffer": 2}
        and len(result.designs) == 2
        and len(result.replications) == result.summary["replications"]
    )
    assert len(floorsweep.trace("old").events) > 0
