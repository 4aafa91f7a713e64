"""The public names: their types, their docstrings and their reference."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import tomllib
import typing
from pathlib import Path

import pytest
from helpers import ROOT

import floorsweep
from floorsweep.sweep import api

FUNCTIONS = [name for name in floorsweep.__all__ if name.islower()]
TYPES = [name for name in floorsweep.__all__ if not name.islower()]
REFERENCE = (ROOT / "docs" / "python.md").read_text("utf-8")
SCRIPT = Path(__file__).with_name("user_script.py")
# No public signature has a type of these libraries, and reading them would take most of the time.
MYPY_SETTINGS = """
[mypy]
strict = True
[mypy-dash.*,jinja2.*,mlflow.*,networkx.*,numba.*,optuna.*,plotly.*,pyarrow.*,ray.*,rich.*,scipy.*,simpy.*,matplotlib.*]
follow_imports = skip
follow_imports_for_stubs = True
"""


def install_into(folder):
    """The files in the places where pip puts them."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    for package, source in project["tool"]["setuptools"]["package-dir"].items():
        target = folder.joinpath(*package.split("."))
        shutil.copytree(ROOT / source, target, ignore=shutil.ignore_patterns("__pycache__"))


def test_a_script_that_calls_every_function_passes_strict_mypy():
    script = SCRIPT.read_text("utf-8")
    assert [name for name in FUNCTIONS if f"floorsweep.{name}(" not in script] == []
    install_into(Path("site"))
    Path("script.py").write_text(script, "utf-8")
    Path("mypy.ini").write_text(MYPY_SETTINGS, "utf-8")
    command = [sys.executable, "-m", "mypy", "--cache-dir", ROOT / ".mypy_cache" / "user", "script.py"]
    environment = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr


def arguments_of(function):
    names = list(inspect.signature(function).parameters)
    if "options" in names:
        names.remove("options")
        names += floorsweep.RunOptions.__annotations__
    return names


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_lists_the_arguments(name):
    function = getattr(floorsweep, name)
    listed = re.findall(r"^    (\w+): \S", inspect.getdoc(function), re.MULTILINE)
    assert listed == arguments_of(function)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_reference_has_a_function_with_its_arguments(name):
    (written,) = re.findall(rf"^\| `{name}\((.*?)\)`", REFERENCE, re.MULTILINE)
    assert re.findall(r"\w+", written) == list(inspect.signature(getattr(floorsweep, name)).parameters)


def test_the_reference_has_every_exported_type():
    assert [name for name in TYPES if f"`{name}`" not in REFERENCE] == []


def test_the_reference_has_every_attribute_of_a_result():
    for name in TYPES:
        fields = getattr(getattr(floorsweep, name), "model_fields", {})
        assert [field for field in fields if f"`{field}`" not in REFERENCE] == [], name


def own_types_in(annotation):
    if isinstance(annotation, type) and annotation.__module__.startswith("floorsweep.sweep."):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from own_types_in(argument)


def test_every_type_within_a_result_is_exported():
    exported = [getattr(floorsweep, name) for name in TYPES]
    annotations = [inspect.signature(getattr(floorsweep, name)).return_annotation for name in FUNCTIONS]
    for result in exported:
        for base in getattr(result, "__mro__", ()):
            annotations += inspect.get_annotations(base).values()
    assert {found for annotation in annotations for found in own_types_in(annotation) if found not in exported} == set()


def test_the_sweep_package_stands_in_for_the_function():
    assert floorsweep.sweep.api is api
    assert inspect.signature(floorsweep.sweep) == inspect.signature(api.sweep)
    assert floorsweep.sweep.__doc__ == api.sweep.__doc__


def test_importing_floorsweep_and_its_command_line_loads_no_large_library():
    code = "import sys, floorsweep.sweep.cli; print(*sorted({'numpy', 'pydantic', 'pandas'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
