"""The few operations that Numba cannot translate. Each is a plain function, with its compiled form below it."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.extending import lower_builtin, type_callable

from floorsweep.core.compiler.lowering import WORD, RowType, emit_restart
from floorsweep.core.compiler.rows import ROW_CLASSES, Row
from floorsweep.core.compiler.uncompiled import proxy_class, restart_proxy

R = TypeVar("R", bound=Row)
_WORDS = 1 << 64


def pick(condition: bool, yes: int, no: int) -> int:
    """Never a branch, for a condition that the processor cannot predict."""
    return yes if condition else no


@type_callable(pick)  # type: ignore[untyped-decorator]
def _pick_type(_: Any) -> Any:
    return lambda condition, yes, no: types.int64(types.boolean, types.int64, types.int64)


@lower_builtin(pick, types.boolean, types.int64, types.int64)  # type: ignore[untyped-decorator]
def _pick(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    choice = builder.select(*arguments)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


def unsigned(value: int) -> int:
    """Its lowest 64 bits, as a number from 0 up."""
    return int(value) % _WORDS


def signed(value: int) -> int:
    """Its lowest 64 bits, of which the highest is the sign."""
    return unsigned(value + _WORDS // 2) - _WORDS // 2


@type_callable(unsigned)  # type: ignore[untyped-decorator]
def _unsigned_type(_: Any) -> Any:
    return lambda value: types.uint64


@type_callable(signed)  # type: ignore[untyped-decorator]
def _signed_type(_: Any) -> Any:
    return lambda value: types.int64


@lower_builtin(unsigned, types.Integer)  # type: ignore[untyped-decorator]
@lower_builtin(signed, types.Integer)  # type: ignore[untyped-decorator]
def _same_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.cast(builder, arguments[0], signature.args[0], signature.return_type)


def restart(row: Row) -> None:
    """Give a row, and the rows and tables in it, the values that they are declared to start with."""
    restart_proxy(row)


@type_callable(restart)  # type: ignore[untyped-decorator]
def _restart_type(_: Any) -> Any:
    return lambda row: types.none


@lower_builtin(restart, RowType)  # type: ignore[untyped-decorator]
def _restart(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    emit_restart(builder, ROW_CLASSES[signature.args[0].row], arguments[0])
    return context.get_dummy_value()


def opener(kind: type[R]) -> Callable[[int], R]:
    """A function for the kernel that turns a `Block.address` into its root row."""

    def root_at(address: int) -> R:
        return proxy_class(kind.__name__).from_address(int(address))  # type: ignore[no-any-return]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], WORD.as_pointer())

    type_callable(root_at)(lambda _: lambda address: RowType(kind.__name__))
    lower_builtin(root_at, types.Integer)(emit)
    return root_at
