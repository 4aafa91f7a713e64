"""The file in which a study keeps the classes and functions that Python gave it as objects.

It has two lines of text, and then the objects by name, pickled. The first line names the Python that wrote it, since no
other can run its bytecode. The second is a digest of the objects. That is needed because the same objects do not give
the same pickle twice.
"""

import pickle
import sys
from collections.abc import Mapping
from typing import Any

from floorsweep.agents.faults import described
from floorsweep.core.errors import InputError
from floorsweep.core.tables.files import Files

SUFFIX = ".pickle"
_TITLE = b"floorsweep objects for "
_THIS_PYTHON = f"{sys.implementation.name} {sys.version_info.major}.{sys.version_info.minor}"


def add_object_file(files: Files, objects: Mapping[str, Any], digest: str, pickled: bytes) -> str:
    """Add it to a study's files, and return its name. This process goes on using the objects themselves."""
    name = f"python-objects{SUFFIX}"
    number = 1
    while files.has(name):
        number += 1
        name = f"python-objects-{number}{SUFFIX}"
    files.contents[name] = b"\n".join([_TITLE + _THIS_PYTHON.encode(), digest.encode(), pickled])
    files.once(("objects", name), lambda: objects)
    return name


def lasting_part(content: bytes) -> bytes:
    """What tells one of a study's files from another: of an object file its first two lines, and else all of it."""
    if content.startswith(_TITLE):
        return b"\n".join(content.split(b"\n", 2)[:2])
    return content


def objects_in(name: str, files: Files) -> Mapping[str, Any]:
    """The objects of that file, by name. This runs the user's code, as importing a Python file does."""
    return files.once(("objects", name), lambda: _unpickled(name, files))


def _unpickled(name: str, files: Files) -> Mapping[str, Any]:
    if not files.has(name):
        raise InputError(
            f"there is no file '{name}'. It holds the objects that Python gave to a study, and lies in that study's "
            "result folder. Give the class or the function itself."
        )
    parts = files.read(name).split(b"\n", 2)
    if len(parts) < 3 or not parts[0].startswith(_TITLE):
        raise InputError(f"{name} is not from floorsweep. Name a Python file, as in agents.py:Picker.")
    title, _, pickled = parts
    python = title.removeprefix(_TITLE).decode(errors="replace")
    if python != _THIS_PYTHON:
        raise InputError(
            f"{name} holds code for {python}, which {_THIS_PYTHON} cannot run. "
            f"Use {python}, or run the study again from Python."
        )
    try:
        objects: Mapping[str, Any] = pickle.loads(pickled)
    except Exception as error:
        raise InputError(
            f"loading {name} raised {described(error)}. "
            "Install the packages that its code uses, or run the study again from Python."
        ) from error
    return objects
