import ast
from importlib.machinery import PathFinder

import pytest
from helpers import ROOT

MAY_IMPORT = {
    "core": {"core"},
    "agents": {"agents", "core"},
    "sweep": {"sweep", "agents", "core"},
    "experiments": {"agents"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_go_one_way(layer):
    nodes = [node for path in (ROOT / layer).rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    names = [
        f"{getattr(node, 'module', '') or ''}.{alias.name}".strip(".")
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    assert {name.split(".")[1] for name in names if name.startswith("floorsweep.")} <= MAY_IMPORT[layer]


def test_the_checkout_does_not_hide_the_installed_package():
    found = PathFinder.find_spec("floorsweep", [str(ROOT)])
    assert found is None or found.loader is None  # a leftover folder without code hides nothing
