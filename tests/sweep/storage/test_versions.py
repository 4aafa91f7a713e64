"""The digest by which the nodes of a cluster are seen to have the same code."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT

from floorsweep.sweep.storage.versions import build, code_digest


@pytest.fixture
def copy():
    for layer in ("core", "agents", "sweep"):
        shutil.copytree(ROOT / layer, Path("copy", layer), ignore=shutil.ignore_patterns("__pycache__"))
    return Path("copy")


def test_the_same_code_in_another_place_is_the_same_build(copy):
    assert build().endswith(f"+{code_digest(copy)}")


def test_a_change_in_any_subpackage_makes_another_build(copy):
    packages = {path.parent for path in copy.rglob("*.py")}
    assert copy / "sweep" / "analysis" / "bottleneck" in packages
    digests = {code_digest(copy)}
    for package in packages:
        with max(package.glob("*.py")).open("a") as module:
            module.write("CHANGED = True\n")
        digests.add(code_digest(copy))
    assert len(digests) == len(packages) + 1
