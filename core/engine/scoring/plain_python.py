"""Letting Numba compile Python as people write it: with helper functions, and with dicts and lists of constants."""

import dis
import operator
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from numba import njit, types
from numba.core import cgutils, compiler, ir, lowering, typed_passes
from numba.core.compiler_machinery import register_pass
from numba.extending import overload, overload_method

from floorsweep.core.compiler.lowering import WORD
from floorsweep.core.engine.scoring.messages import CALLS_ITSELF, refusal

MOST_JUMPS = 10_000_000  # in one call of one function


class _BoundedLower(lowering.Lower):  # type: ignore[misc]
    """Nothing can interrupt machine code, not even Ctrl-C. So a function counts its jumps, and gives up."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self._jumps: Any = None

    def lower_inst(self, instruction: Any) -> None:
        if isinstance(instruction, ir.Jump | ir.Branch):
            builder = self.builder
            if self._jumps is None:
                self._jumps = cgutils.alloca_once(builder, WORD)
                with builder.goto_block(builder.function.entry_basic_block):
                    builder.position_after(self._jumps)
                    builder.store(WORD(0), self._jumps)
            jumps = builder.add(builder.load(self._jumps), WORD(1))
            builder.store(jumps, self._jumps)
            with cgutils.if_unlikely(builder, builder.icmp_signed(">", jumps, WORD(MOST_JUMPS))):
                self.call_conv.return_user_exc(builder, TimeoutError)
        super().lower_inst(instruction)


@register_pass(mutates_CFG=True, analysis_only=False)
class _BoundedLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "floorsweep_bounded_lowering"
    lowering_class = _BoundedLower


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        for index, (stage, description) in enumerate(manager.passes):
            if stage is typed_passes.NativeLowering:
                manager.passes[index] = (_BoundedLowering, description)
        return [manager]


class _Lookup(NamedTuple):
    """A dict that never changes. Numba has none."""

    labels: tuple[Any, ...]
    entries: tuple[Any, ...]


def _is_lookup(kind: Any) -> bool:
    return getattr(kind, "instance_class", None) is _Lookup


@overload(operator.contains)
def _has(lookup, label):  # type: ignore[no-untyped-def]  # Numba wants the same signature as the lambda's
    if _is_lookup(lookup):
        return lambda lookup, label: label in lookup.labels
    return None


@overload(operator.getitem)
def _item(lookup, label):  # type: ignore[no-untyped-def]
    if _is_lookup(lookup):
        return lambda lookup, label: lookup.entries[lookup.labels.index(label)]
    return None


@overload_method(types.BaseNamedTuple, "get")
def _get(lookup, label, default):  # type: ignore[no-untyped-def]
    if _is_lookup(lookup):
        return lambda lookup, label, default: lookup[label] if label in lookup.labels else default
    return None


class Freezer:
    """Gives a value in the form that Numba takes as a constant. The user's own objects stay as they are."""

    def __init__(self) -> None:
        self._functions: dict[FunctionType, Any] = {}
        self._callers: list[FunctionType] = []

    @property
    def functions(self) -> list[FunctionType]:
        """The user's own, in the order in which they were met."""
        return list(self._functions)

    def frozen(self, value: Any) -> Any:
        value = getattr(value, "py_func", value)  # the user may have decorated it
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, dict):
            return _Lookup(self.frozen(list(value)), self.frozen(list(value.values())))
        if type(value) in (list, set, frozenset, tuple):
            return self._items(value)
        return value

    def _items(self, items: Any) -> tuple[Any, ...]:
        if any(isinstance(item, float) for item in items):  # all must have one type, to be indexed by a variable
            items = [float(item) if isinstance(item, int) else item for item in items]
        return tuple(map(self.frozen, items))

    def _function(self, function: FunctionType) -> Any:
        if function in self._callers:
            raise refusal(function, CALLS_ITSELF)  # without an end, that would crash the process
        if function not in self._functions:
            self._callers.append(function)
            names = dict(function.__globals__)
            cells = tuple(CellType() for _ in function.__closure__ or ())
            copy = FunctionType(function.__code__, names, function.__name__, function.__defaults__, cells)
            copy.__kwdefaults__ = function.__kwdefaults__
            self._functions[function] = njit(pipeline_class=_Pipeline, boundscheck=True)(copy)
            for name in _names_in(function.__code__) & names.keys():
                names[name] = self.frozen(names[name])
            for cell, own in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self.frozen(own.cell_contents)
            self._callers.pop()
        return self._functions[function]


def _names_in(code: CodeType) -> set[str]:
    """The global names that it reads."""
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    own = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return own.union(*inner)
