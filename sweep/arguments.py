"""Checking the arguments of the Python interface, as Typer does those of the command line."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from floorsweep.core.errors import InputError, shown, unknown
from floorsweep.sweep.execution.context import Options
from floorsweep.sweep.tracking.stores import store_uri

_ROLES = ("best", "base", "nearest")


class _Kind(NamedTuple):
    fits: Callable[[Any], bool]
    wanted: str

    def or_none(self) -> "_Kind":
        return _Kind(lambda value: value is None or self.fits(value), self.wanted)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike) and value != ""


def _is_settings(value: Any) -> bool:
    return isinstance(value, Mapping) and all(isinstance(path, str) for path in value)


def _whole_number(least: int) -> _Kind:
    def fits(value: Any) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= 2**60

    return _Kind(fits, f"a whole number, {least} or more")


_PATH = _Kind(_is_path, "a path")
_STUDY = _Kind(lambda value: _is_path(value) or isinstance(value, Mapping), "a path, a ready study's name or a dict")
_SETTINGS = _Kind(_is_settings, "a dict of values by their dotted paths").or_none()
_SWITCH = _Kind(lambda value: isinstance(value, int | np.bool_), "True or False").or_none()
_KINDS = {
    "study": _STUDY,
    "second": _STUDY.or_none(),
    "folder": _PATH,
    "file": _PATH,
    "events": _PATH,
    "out": _PATH.or_none(),
    "set": _SETTINGS,
    "against": _SETTINGS,
    "designs": _Kind(lambda value: isinstance(value, list | tuple), "a list of two designs"),
    "replication": _whole_number(0).or_none(),
    "nth": _whole_number(1),
    "choose": _whole_number(0).or_none(),
    "workers": _whole_number(1).or_none(),
    "cluster": _Kind(lambda value: value is False or isinstance(value, str), "an address").or_none(),
    "progress": _SWITCH,
    "calibrate": _SWITCH,
}


def check_arguments(**arguments: Any) -> None:
    for name, value in arguments.items():
        if not _KINDS[name].fits(value):
            raise InputError(f"{name}={shown(value)} is impossible. Give {_KINDS[name].wanted}.")


def run_options(given: Mapping[str, Any]) -> Options:
    known = [field.name for field in fields(Options)]
    for name in given:
        if name not in known:
            raise InputError(unknown("option", name, known) + " A key of the study is changed with `set`.")
    options = dict(given)
    tracking = options.pop("tracking", None)
    if tracking is not None:
        tracking = store_uri(tracking)
    check_arguments(**options)
    return Options(**options, tracking=tracking)


def checked_design(design: Any) -> int | str | None:
    """A role in a result, or a number of designs.csv, which pandas gives as a NumPy integer."""
    if design is None or (isinstance(design, str) and design in _ROLES):
        return design
    if _whole_number(0).fits(design):
        return int(design)
    raise InputError(f"there is no design {shown(design)}. Give best, base or a number from designs.csv.")


def checked_designs(designs: Sequence[Any]) -> list[int | str]:
    """Those of a comparison, where None stands for design 0, the study as written."""
    return [checked_design(design) or 0 for design in designs]
