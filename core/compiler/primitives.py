"""The few operations that Numba cannot translate. Each is a plain function, with its compiled form below it."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from floorsweep.core.compiler.jit import general_accessors
from floorsweep.core.compiler.lowering import WORD, RowType, emit_restart, root_value
from floorsweep.core.compiler.rows import Row
from floorsweep.core.compiler.uncompiled import proxy_class, restart_proxy

R = TypeVar("R", bound=Row)
_WORDS = 1 << 64
_plain_functions: dict[int, Callable[..., int]] = {}  # by the address that stands for each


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


def pair_below(high: int, low: int, other_high: int, other_low: int) -> bool:
    """Compare two pairs of numbers from 0 up, in two instructions and without a branch."""
    return (high, low) < (other_high, other_low)


@type_callable(pair_below)  # type: ignore[untyped-decorator]
def _pair_below_type(_: Any) -> Any:
    return lambda high, low, other_high, other_low: types.boolean(*[types.int64] * 4)


@lower_builtin(pair_below, *[types.int64] * 4)  # type: ignore[untyped-decorator]
def _pair_below(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    wide = ir.IntType(2 * WORD.width)

    def joined(high: Any, low: Any) -> Any:
        return builder.or_(builder.shl(builder.zext(high, wide), wide(WORD.width)), builder.zext(low, wide))

    return builder.icmp_signed("<", joined(*arguments[:2]), joined(*arguments[2:]))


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
    emit_restart(builder, signature.args[0], arguments[0])
    return context.get_dummy_value()


def opener(kind: type[R]) -> Callable[[int], R]:
    """A function for the kernel that turns a `Block.address` into its root row."""

    def root_at(address: int) -> R:
        return proxy_class(kind.__name__).from_address(int(address))  # type: ignore[no-any-return]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        context.add_linking_libs([general_accessors(kind.__name__)])
        return root_value(builder, arguments[0])

    type_callable(root_at)(lambda _: lambda address: RowType(kind.__name__, path=""))
    lower_builtin(root_at, types.Integer)(emit)
    return root_at


def address_of(row: Row) -> int:
    """Of a row of a table."""
    return ctypes.addressof(row)  # type: ignore[arg-type]


@type_callable(address_of)  # type: ignore[untyped-decorator]
def _address_type(_: Any) -> Any:
    return lambda row: types.int64


@lower_builtin(address_of, RowType)  # type: ignore[untyped-decorator]
def _address_of(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ptrtoint(builder.extract_value(arguments[0], 0), WORD)


def plain_address(function: Callable[..., int]) -> int:
    """What `call_at` takes in place of a function's machine code, where nothing is compiled."""
    _plain_functions[id(function)] = function
    return id(function)


def call_at(code: int, arguments: tuple[int, ...]) -> int:
    """Call the function whose machine code is at this address."""
    return _plain_functions[code](*arguments)


@type_callable(call_at)  # type: ignore[untyped-decorator]
def _call_at_type(_: Any) -> Any:
    return lambda code, arguments: types.int64(types.int64, types.UniTuple(types.int64, len(arguments)))


@lower_builtin(call_at, types.int64, types.UniTuple)  # type: ignore[untyped-decorator]
def _call_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kinds = tuple(signature.args[1])
    numbers = cgutils.unpack_tuple(builder, arguments[1])
    callee = builder.inttoptr(arguments[0], context.call_conv.get_function_type(types.int64, kinds).as_pointer())
    status, result = context.call_conv.call_function(builder, callee, types.int64, kinds, numbers)
    if config.BOUNDSCHECK:
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
    return result
