"""How Numba translates access to rows and tables: into calls of accessors, which `accessors.py` defines afterwards.

So the translation knows neither where a field lies nor what it holds, and one translation serves every plant.
A row is a pointer and its index in its table. Calls pass no more than that, and count no references.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model, type_callable

from floorsweep.core.compiler.places import extent_path, within
from floorsweep.core.compiler.rows import ROW_CLASSES, Field, Role

WORD = ir.IntType(64)
_POINTER = WORD.as_pointer()
_ROW = ir.LiteralStructType([_POINTER, WORD])
_SCALAR_TYPES = {int: types.int64, bool: types.boolean, float: types.float64}


class _Located(types.Type):  # type: ignore[misc]
    """Rows of one class have a type for each path to them. So a crew's `free` chain can be empty, and others not."""

    def __init__(self, row: str, path: str) -> None:
        self.row = row
        self.path = path
        super().__init__(f"{type(self).__name__}({row} at {path})")

    @property
    def fields(self) -> dict[str, Field]:
        return ROW_CLASSES[self.row].fields


class RowType(_Located):
    """A row within another has the pointer and the index of the outer one."""


class _TableType(_Located):
    """A table has those of the root row."""


@register_model(RowType)
@register_model(_TableType)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("pointer", types.CPointer(types.int64)), ("index", types.int64)])


def _numba_type(owner: RowType, field: Field) -> Any:
    if field.row is None:
        return _SCALAR_TYPES[field.kind]
    kind = _TableType if field.is_table else RowType
    return kind(field.row.__name__, within(owner.path, field.name))


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = RowType

    def generic_resolve(self, row: RowType, name: str) -> Any:
        field = row.fields.get(name)
        return _numba_type(row, field) if field else None


def _access(builder: Any, accessor: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, accessor), arguments)


def _load(builder: Any, path: str, row: Any) -> Any:
    return _access(builder, f"read {path}", WORD, *cgutils.unpack_tuple(builder, row))


def _store(builder: Any, path: str, row: Any, bits: Any) -> None:
    _access(builder, f"write {path}", ir.VoidType(), builder.extract_value(row, 0), bits)


def _row_value(builder: Any, pointer: Any, index: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [pointer, index], _ROW)


def root_value(builder: Any, address: Any) -> Any:
    """The root row at this address."""
    return _row_value(builder, builder.inttoptr(address, _POINTER), WORD(0))


def _nth(builder: Any, table: _TableType, root: Any, index: Any) -> Any:
    pointer = _access(builder, f"row {table.path}", _POINTER, builder.extract_value(root, 0), index)
    return _row_value(builder, pointer, index)


def _size_of(builder: Any, table: _TableType, root: Any) -> Any:
    return _load(builder, extent_path(table.path, "size"), root)


@lower_getattr_generic(RowType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, row: RowType, value: Any, name: str) -> Any:
    field = row.fields[name]
    if field.row:
        return value
    bits = _load(builder, within(row.path, name), value)
    if field.kind is bool:
        return builder.icmp_signed("!=", bits, WORD(0))
    if field.kind is float:
        return builder.bitcast(bits, ir.DoubleType())
    return bits


@lower_setattr_generic(RowType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    row, given = signature.args
    field = row.fields[name]
    if field.role is Role.DESCRIBES:
        raise TypeError(f"{row.row}.{name} describes the plant. To change it, give it a marker such as `starts`.")
    stored = types.float64 if field.kind is float else types.int64
    bits = builder.bitcast(context.cast(builder, args[1], given, stored), WORD)
    _store(builder, within(row.path, name), args[0], bits)


@type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _row_type(_: Any) -> Any:
    return lambda table, index: RowType(table.row, table.path) if isinstance(table, _TableType) else None


@lower_builtin(operator.getitem, _TableType, types.Integer)  # type: ignore[untyped-decorator]
def _row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table = signature.args[0]
    root, index = args
    if config.BOUNDSCHECK:
        with builder.if_then(builder.icmp_unsigned(">=", index, _size_of(builder, table, root)), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, (f"no such {table.row}",))
    return _nth(builder, table, root, index)


@type_callable(len)  # type: ignore[untyped-decorator]
def _size_type(_: Any) -> Any:
    return lambda table: types.int64 if isinstance(table, _TableType) else None


@lower_builtin(len, _TableType)  # type: ignore[untyped-decorator]
def _size(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _size_of(builder, signature.args[0], args[0])


def emit_restart(builder: Any, row: RowType, value: Any) -> None:
    """The stores that give a row, and the rows and tables in it, their declared values for a start."""
    for field in row.fields.values():
        if not field.restarts:
            continue
        inner = _numba_type(row, field)
        if field.is_table:
            with cgutils.for_range(builder, _size_of(builder, inner, value)) as loop:
                emit_restart(builder, RowType(inner.row, inner.path), _nth(builder, inner, value, loop.index))
        elif field.row:
            emit_restart(builder, inner, value)
        else:
            _store(builder, within(row.path, field.name), value, _start(builder, row, value, field))


def _start(builder: Any, row: RowType, value: Any, field: Field) -> Any:
    if field.role is Role.STARTS_AS:
        return _load(builder, within(row.path, field.initial), value)
    if field.kind is float:
        return builder.bitcast(ir.DoubleType()(float(field.initial)), WORD)
    return WORD(int(field.initial))
