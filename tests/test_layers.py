"""Imports go one way. Those inside functions and under TYPE_CHECKING count too."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.machinery import PathFinder

from helpers import ROOT

# Each may import only from those before it. docs/architecture.md has the same list.
ORDER = [
    *(f"core.{name}" for name in ("arrays", "errors", "compiler", "kernel", "times", "fields")),
    *(f"core.{name}" for name in ("tables", "model", "capacity", "engine", "analysis")),
    "agents",
    "experiments",
    *(f"sweep.{name}" for name in ("results", "study", "storage", "execution", "search", "analysis", "reporting")),
    *(f"sweep.{name}" for name in ("replay", "tracking", "runs", "twin", "arguments", "api", "cli")),
]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for layer in ("core", "agents", "sweep", "experiments")
    for path in (ROOT / layer).rglob("*.py")
}


def imported_by(path):
    names = []
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    ours = [name.removeprefix("floorsweep.") for name in names if name.startswith("floorsweep.")]
    return {name if name in FILES else name.rpartition(".")[0] for name in ours}


IMPORTS = {
    module: imported_by(path) - {module, "core"} for module, path in FILES.items() if module not in ("core", "sweep")
}


def level(module):
    (found,) = [index for index, part in enumerate(ORDER) if f"{module}.".startswith(f"{part}.")]
    return found


def test_imports_go_one_way():
    upward = [(module, other) for module in IMPORTS for other in IMPORTS[module] if level(other) > level(module)]
    assert upward == []


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(IMPORTS).static_order()) >= set(IMPORTS)  # which raises on a cycle


def test_only_core_knows_the_kernels_rows():
    for module in IMPORTS:
        if not module.startswith("core."):
            inside = {other for other in IMPORTS[module] if other.startswith(("core.kernel", "core.compiler"))}
            assert inside <= {"core.kernel.codes"}, module
            assert not re.search(r"\.block\b(?!\()", FILES[module].read_text("utf-8")), module


def test_the_checkout_does_not_hide_the_installed_package():
    found = PathFinder.find_spec("floorsweep", [str(ROOT)])
    assert found is None or found.loader is None  # a leftover folder without code hides nothing
