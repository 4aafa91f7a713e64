"""floorsweep.json."""

import json
import shutil
from pathlib import Path

from helpers import ROOT

from floorsweep.sweep.storage.folder import MANIFEST, Folder


def test_editing_a_manifest_changes_nothing_else_in_it():
    shutil.copytree(ROOT / "tests" / "format-1", "old")
    path = Path("old", MANIFEST)
    before = json.loads(path.read_text()) | {"of_a_later_version": [1]}
    before["rounds"] += [{"budget": None, "timed": 2.5, "spent": None}, {"budget": 90, "timed": None}]
    path.write_text(json.dumps(before))
    with Folder(Path("old")).editing_manifest() as manifest:
        assert [record.is_under_way for record in manifest.rounds] == [False, False, True]
        manifest.each = 3
    assert json.loads(path.read_text()) == before | {"each": 3}
