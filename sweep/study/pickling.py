"""Pickling users' classes and functions whole, and telling whether they have changed.

The user's own code is pickled by value, with the variables, functions and modules that it uses, whether it comes from a
notebook, a script or a module beside them. What comes from an installed package is pickled by name.
"""

import dis
import functools
import hashlib
import io
import operator
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

_PROTOCOL = 5
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_CACHED_FUNCTION = type(functools.cache(len))
_OF_THE_IMPORT = {"__builtins__", "__cached__", "__loader__", "__spec__", "__warningregistry__"}  # in a module
_OF_THE_INTERPRETER = {"__annotations__", "__dict__", "__firstlineno__", "__slotnames__", "__weakref__", "_abc_impl"}


def pickled(thing: Any) -> bytes:
    """For `pickle.loads`, which makes new classes and leaves those of its own process alone."""
    return _Pickler.bytes_of(thing)


def digest_of(objects: Mapping[str, Any]) -> str:
    """The same for the same code and values, in any process, and wherever in a file or a notebook the code stands."""
    digest = hashlib.sha256(_Describer.bytes_of(objects))
    for thing in objects.values():
        digest.update(_installed_source(thing))
    return digest.hexdigest()


def _installed_source(thing: Any) -> bytes:
    """An object from an installed package is pickled by name, so only its file tells that it has changed."""
    module = _home_of(thing)
    file = getattr(module, "__file__", None)
    if module is None or file is None or _is_users(module) or _is_floorsweeps(module):
        return b""
    if module.__name__ == "__main__" or not Path(file).is_file():
        return b""
    return Path(file).read_bytes()


def _home_of(thing: Any) -> ModuleType | None:
    return sys.modules.get(getattr(thing, "__module__", None) or "")


def _is_floorsweeps(module: ModuleType) -> bool:
    return module.__name__.partition(".")[0] == "floorsweep"


def _is_users(module: ModuleType) -> bool:
    """Whether it comes from a Python file that is not installed, and that other machines therefore lack."""
    file = getattr(module, "__file__", None)
    if file is None or not file.endswith(".py") or _is_floorsweeps(module):
        return False
    return not _is_installed(file)


@functools.cache
def _is_installed(file: str) -> bool:
    path = Path(file).resolve()
    return path.is_relative_to(_STANDARD_LIBRARY) or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


class _CacheDecorator:
    """Unpickles as `lru_cache(maxsize, typed)`."""

    def __init__(self, maxsize: int | None, typed: bool) -> None:
        self._arguments = (maxsize, typed)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.lru_cache, self._arguments


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """`reducer_override` answers as `__reduce__` does: with a function, its arguments, and a state to set after."""

    @classmethod
    def bytes_of(cls, thing: Any) -> bytes:
        before = cloudpickle.list_registry_pickle_by_value()
        file = io.BytesIO()
        try:
            cls(file, _PROTOCOL).dump(thing)
        finally:
            for name in cloudpickle.list_registry_pickle_by_value() - before:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])
        return file.getvalue()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType) and _is_users(thing):
            content = {name: value for name, value in vars(thing).items() if name not in _OF_THE_IMPORT}
            return ModuleType, (thing.__name__,), content
        if isinstance(thing, functools.cached_property):  # which holds a lock in Python 3.11
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, _CACHED_FUNCTION):  # which would go by name, even from a notebook
            return operator.call, (_CacheDecorator(**thing.cache_parameters()), thing.__wrapped__)
        if isinstance(thing, type | FunctionType):
            home = _home_of(thing)
            if home is not None and _is_users(home):
                cloudpickle.register_pickle_by_value(home)
        reduced = super().reducer_override(thing)
        if isinstance(thing, type) and _is_by_value(reduced):
            return _untracked(reduced)
        return reduced


def _is_by_value(reduced: Any) -> bool:
    """cloudpickle makes a class or a function empty, and then sets its state."""
    return reduced is not NotImplemented and len(reduced) > 2


def _untracked(reduced: tuple[Any, ...]) -> tuple[Any, ...]:
    """A pickled class without cloudpickle's tracking id, which is the last argument but one.

    With it, replaying an old result folder would put the old methods and attributes back into the user's live class.
    """
    make, (*arguments, _, extra), *state = reduced
    return make, (*arguments, None, extra), *state


class _Describer(_Pickler):
    """Writes all that decides what the objects do, and nothing that differs between two runs of a notebook.

    What it writes is never loaded, so `str` stands in for the function that would make a thing.
    """

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:  # or it would matter whether two equal texts are one object
            return bytearray(thing.encode(errors="surrogatepass"))
        if type(thing) in (set, frozenset):  # whose order changes from process to process
            return [type(thing).__name__, *sorted(thing, key=repr)]
        return None

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            return str, (), _code_facts(thing)
        if isinstance(thing, ModuleType) and _is_users(thing):
            return str, (), {name: value for name, value in vars(thing).items() if not name.startswith("__")}
        reduced = super().reducer_override(thing)
        if isinstance(thing, FunctionType) and _is_by_value(reduced):
            return str, (), _function_facts(thing)
        if isinstance(thing, type) and _is_by_value(reduced):
            members = {name: value for name, value in vars(thing).items() if name not in _OF_THE_INTERPRETER}
            return str, (), [thing.__name__, type(thing), thing.__bases__, members]
        return reduced


def _code_facts(code: CodeType) -> list[Any]:
    """Without its file and its lines."""
    arguments = [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags]
    names = [*code.co_names, *code.co_varnames, *code.co_freevars, *code.co_cellvars]
    return [code.co_code.hex(), code.co_exceptiontable.hex(), list(code.co_consts), arguments, names]


def _function_facts(function: FunctionType) -> list[Any]:
    namespace = function.__globals__
    used = {name: namespace[name] for name in _global_names(function.__code__) if name in namespace}
    defaults = [function.__defaults__, function.__kwdefaults__]
    return [function.__code__, defaults, function.__closure__, used, vars(function)]


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in {"LOAD_GLOBAL", "LOAD_NAME"}:
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
