"""Classes and functions that Python gives to a study as objects.

They go into one file of the study, and each is replaced by a reference to it, such as `python-objects.pickle:Foreman`.
From there on the study is plain data, as if they had come from a Python file. It is one file, so that the objects still
share on another machine what they share here.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from floorsweep.agents.object_files import add_object_file
from floorsweep.agents.python_files import READY_AGENTS
from floorsweep.core.errors import InputError, Place, at, dotted
from floorsweep.core.tables.files import Files

Document = dict[str, Any]
_KEYS_FOR_CODE = ("agent", "score", "python")


def store_objects(document: Document, settings: Document, files: Files) -> tuple[Document, Document]:
    """A study and its settings with a reference in place of each object. The objects are added to `files`."""
    found = _Objects()
    for data in (document, settings):
        _replaced(data, (), found.add)
    if found.by_name:
        from floorsweep.sweep.study.pickling import digest_of, pickled

        content = pickled(found.by_name)
        found.file = add_object_file(files, found.by_name, digest_of(found.by_name), content)
    return _replaced(document, (), found.reference), _replaced(settings, (), found.reference)


class _Objects:
    """The objects of one study, each under a name of its own."""

    def __init__(self) -> None:
        self.by_name: dict[str, Any] = {}
        self.file = ""
        self._names: dict[int, str] = {}  # by the object's id

    def add(self, thing: Any, place: Place) -> None:
        name = _name_of(thing)
        if not _takes_code(place):
            raise InputError(
                f"{name} is a class or a function, and only `agent`, `score` and `python` take one. "
                f"Write {{'agent': {name}}} for a policy, and give `params` plain values.",
                *place,
            )
        if _is_ready_agent(thing) or id(thing) in self._names:
            return
        with at(*place):
            _check_picklable(thing, name)
        unique = name
        number = 1
        while unique in self.by_name:
            number += 1
            unique = f"{name}-{number}"
        self.by_name[unique] = thing
        self._names[id(thing)] = unique

    def reference(self, thing: Any, _: Place) -> str:
        if _is_ready_agent(thing):
            return _name_of(thing)
        return f"{self.file}:{self._names[id(thing)]}"


def _replaced(value: Any, place: Place, replace: Callable[[Any, Place], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, (*place, key), replace) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, (*place, index), replace) for index, item in enumerate(value)]
    if callable(value):
        return replace(value, place)
    return value


def _takes_code(place: Place) -> bool:
    """The place may hold dotted paths, and end in a position among the values of `vary`."""
    keys = dotted(tuple(key for key in place if isinstance(key, str))).split(".")
    return keys[-1] in _KEYS_FOR_CODE and "params" not in keys[-2:]


def _name_of(thing: Any) -> str:
    if isinstance(thing, partial):
        return _name_of(thing.func)
    name = getattr(thing, "__name__", type(thing).__name__)
    return re.sub(r"\W", "", name)  # as in <lambda>


def _is_ready_agent(thing: Any) -> bool:
    return isinstance(thing, type) and thing.__name__ in READY_AGENTS and thing.__module__.startswith("floorsweep.")


def _check_picklable(thing: Any, name: str) -> None:
    from floorsweep.sweep.study.pickling import pickled

    try:
        pickled(thing)
    except Exception as error:  # an object's own __reduce__ may raise anything
        raise InputError(
            f"{name} cannot be saved with the study, because of a value that it uses: {error}. "
            "Open files, connections and locks inside the code that needs them, not in a variable outside it."
        ) from None
